from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pytest

from scoring.atlas.pack import Pack
from scoring.core.cases import Pool
from scoring.core.limits import Limits
from scoring.core.report import Report
from scoring.evaluation.prepare import PrepareTask
from scoring.evaluation.registry import get_kind
from scoring.evaluation.score import EarlierRun, ScoreTask
from tests.scoring.evaluating import evaluate
from tests.scoring.traces.documents import as_files, base
from tests.support import folder, write, zipped

KIND = get_kind("traces")


@dataclass
class Scored:
    pack: Path
    summary: Report
    breakdowns: dict
    judgements: dict
    report: dict
    run: EarlierRun

    @property
    def verdicts(self):
        return {name: judgement.verdict for name, judgement in self.judgements.items()}

    def shown(self, name="crypt", view="after", public=False):
        with Pack(self.pack) as atlas:
            case, evidence = atlas.case(name), self.judgements[name].evidence
            return KIND.show_case(
                atlas, case, KIND.public_evidence(case, evidence) if public else evidence, view
            )


@pytest.fixture
def keys(prepare):
    """Prepares an atlas from {name: document or content}, and gives the pack's path."""
    return lambda files, **limits: prepare(as_files(files), **limits)


@pytest.fixture(scope="session")
def crypt(tmp_path_factory):
    """The pack of an atlas whose one map is the base document."""
    work = tmp_path_factory.mktemp("crypt")
    atlas = folder(work / "atlas", as_files({"crypt.json": base()}))
    PrepareTask(path=atlas, name=atlas.name, pack=work / "pack", limits=Limits())()
    return work / "pack"


@pytest.fixture
def scored(tmp_path, crypt):
    """Scores a zip of files, or one file's bytes. By default the atlas is the base document, as `crypt`."""
    numbers = count()

    def scored(upload, name="traces.zip", *, pack=None, made_for=None, earlier=None, **limits):
        work, pack = tmp_path / f"upload{next(numbers)}", pack or crypt
        path = write(work / name, upload if isinstance(upload, bytes) else zipped(as_files(upload)))
        task = ScoreTask(
            path=path,
            name=name,
            pack=pack,
            made_for=made_for,
            earlier=earlier,
            results=work / "results",
            limits=Limits(**limits),
        )
        evaluation, judgements, report = evaluate(task)
        return Scored(
            pack,
            evaluation.report,
            evaluation.breakdowns[Pool.PUBLIC],
            judgements,
            report,
            EarlierRun(pack, task.results),
        )

    return scored
