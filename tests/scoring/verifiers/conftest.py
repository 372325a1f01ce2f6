import tarfile
from itertools import count
from pathlib import Path
from typing import NamedTuple

import pytest

from scoring.atlas.options import ReadOptions
from scoring.atlas.pack import Pack
from scoring.core.limits import Limits
from scoring.core.report import Report
from scoring.evaluation.prepare import PrepareTask
from scoring.evaluation.score import ScoreTask
from tests.scoring.evaluating import evaluate
from tests.support import SUITE, write, zipped


class Loaded(NamedTuple):
    pack: Path
    outline: object
    cases: dict
    contents: dict


class Scored(NamedTuple):
    summary: Report
    report: dict
    judgements: dict
    breakdowns: dict

    @property
    def outputs(self):
        return [each.evidence.get("output") for each in self.judgements.values()]

    @property
    def verdicts(self):
        return {case["id"]: case["verdict"] for case in self.report["cases"]}


@pytest.fixture
def load(tmp_path):
    """Prepares an atlas from a path, or from {name: content} as a zip."""
    numbers = count()

    def load(atlas, rules=(), **choices):
        work = tmp_path / f"loaded{next(numbers)}"
        work.mkdir()
        path = atlas if isinstance(atlas, Path) else write(work / "suite.zip", zipped(atlas))
        how = {"options": ReadOptions.from_text(**choices), "rules": dict(rules)}
        PrepareTask(path=path, name=path.name, pack=work / "pack", limits=Limits(), **how)()
        with Pack(work / "pack") as pack:
            cases = {case.id: case for case in pack.cases()}
            return Loaded(
                work / "pack", pack.outline, cases, {id_: pack.files(c) for id_, c in cases.items()}
            )

    return load


@pytest.fixture
def run(tmp_path, load, request):
    """Scores a path, a file's content, or {name: content} as a zip. Unless told not to, it isolates."""

    def run(upload, name="a.zip", *, atlas=SUITE, command="", limits=None, **choices):
        if choices.get("isolated", True):
            request.getfixturevalue("sandbox")
        loaded = atlas if isinstance(atlas, Loaded) else load(atlas)
        if isinstance(upload, Path):
            path, name = upload, upload.name
        else:
            path = write(tmp_path / "upload", zipped(upload) if isinstance(upload, dict) else upload)
        results = tmp_path / "results"
        task = ScoreTask(
            path=path,
            name=name,
            pack=loaded.pack,
            results=results,
            limits=Limits(**limits or {}),
            options={"command": command},
            **choices,
        )
        evaluation, judgements, report = evaluate(task)
        return Scored(evaluation.report, report, judgements, evaluation.breakdowns["public"])

    return run


@pytest.fixture(scope="session")
def toml_test(reference):
    """Its cases, as {name: content}."""
    with tarfile.open(reference / "toml-test.tar.gz") as archive:
        members = [member for member in archive if member.name.endswith(".toml")]
        return {m.name.removeprefix("toml-test/"): archive.extractfile(m).read() for m in members}


@pytest.fixture(scope="session")
def repository(toml_test):
    """Laid out as toml-test's repository is."""
    twins = {name.removesuffix("toml") + "json": "{}" for name in toml_test if name.startswith("valid/")}
    newer = {"valid/spec-1.1.0/a.toml": "a = {b = 1,}", "valid/spec-1.1.0/a.json": "{}"}
    tests = toml_test | twins | newer | {"invalid/bool/bool.multi": "a = tru", ".gitattributes": "* -text"}
    tests["files-toml-1.0.0"] = "\n".join(sorted(toml_test | twins)) + "\n"
    tests["files-toml-1.1.0"] = "\n".join([*newer, min(toml_test)]) + "\n"
    files = {f"tests/{name}": content for name, content in tests.items()}
    return {
        f"toml-test-main/{name}": text for name, text in (files | {"README.md": "", "go.mod": ""}).items()
    }
