"""Whole `minrank score` commands, sandboxed, beside what a maintainer would run instead, which is not.

    uv tool install --python 3.13 bowtie-json-schema    # so that `bowtie` is on PATH
    MINRANK_REFERENCE_DATA=... .venv/bin/python -m benchmarks.peers [bowtie] [pytest] [imports]

Both sides read the same unpacked suite, and use the same version of the library under test. Each of our runs
reads the atlas and installs the program's wheels anew, since minrank keeps nothing between commands.

The commands of a group take turns, after a round that is not timed and that leaves Python's bytecode. Each
figure is the median of 15 rounds, or of as many as ROUNDS says. The group ends with an error if its commands
disagree about a case.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median
from typing import NamedTuple

MINRANK = Path(sys.executable).with_name("minrank")
SUITES = Path(os.environ.get("MINRANK_REFERENCE_DATA", ""), "suites")
ROUNDS = int(os.environ.get("ROUNDS", "15"))
PERSISTENT = {"minrank.toml": "persistent = true"}
JSONSCHEMA = """\
import json, pathlib
import jsonschema, referencing, referencing.jsonschema

def verify(path, case):
    def retrieve(uri):
        text = pathlib.Path(case["fixtures"], uri.removeprefix("http://localhost:1234/")).read_text()
        return referencing.Resource.from_contents(json.loads(text), referencing.jsonschema.DRAFT7)

    with open(path, "rb") as file:
        test = json.load(file)
    registry = referencing.Registry(retrieve=retrieve)
    return jsonschema.Draft7Validator(test["schema"], registry=registry).is_valid(test["data"])
"""
TOMLLIB = """\
import tomllib

def verify(path):
    with open(path, "rb") as file:
        try:
            tomllib.load(file)
        except ValueError:
            return False
    return True
"""
PYTEST_MODULE = f"""\
import pathlib, pytest
{TOMLLIB}
TESTS = pathlib.Path(__file__).with_name("toml-test-main") / "tests"
NAMES = [name for name in (TESTS / "files-toml-1.0.0").read_text().split() if name.endswith(".toml")]

@pytest.mark.parametrize("name", NAMES)
def test_case(name):
    assert verify(TESTS / name) == name.startswith("valid/")
"""

Verdicts = Mapping[str, bool]
"""Whether each case was judged rightly, by its id."""


class Command(NamedTuple):
    argv: list[str | Path]
    verdicts: Callable[[str], Verdicts] | None = None
    """Reads them from what it prints, in the round that is not timed."""
    listing: tuple[str, ...] = ()
    """The further arguments with which it prints every case."""

    def run(self, scratch: Path, *more: str) -> tuple[str, float]:
        """What it printed, and its seconds by the clock."""
        environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")}
        # As in an environment that has pytest alone.
        environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        began = time.perf_counter()
        done = subprocess.run(
            [*self.argv, *more], cwd=scratch, env=environment, capture_output=True, text=True, check=False
        )
        seconds = time.perf_counter() - began
        if done.returncode not in (0, 1):
            sys.exit(f"{self.argv[0]} exited with {done.returncode}.\n{done.stderr}")
        return done.stdout, seconds


def scoring(*arguments: str | Path) -> Command:
    def verdicts(printed: str) -> Verdicts:
        return {case["id"]: case["correct"] for case in json.loads(printed)["cases"]}

    return Command([MINRANK, "score", *arguments, "--require-sandbox"], verdicts, ("--json",))


def compare(scratch: Path, commands: Mapping[str, Command], rounds: int = ROUNDS) -> None:
    """The first is the baseline."""
    printed = [(each.verdicts, each.run(scratch, *each.listing)[0]) for each in commands.values()]
    first, *others = [read(text) for read, text in printed if read]
    for other in others:
        if differences := first.items() ^ other.items():
            sys.exit(f"The commands disagree about {min(differences)[0]}.")
    taken = [[each.run(scratch)[1] for each in commands.values()] for _ in range(rounds)]
    medians = [median(column) for column in zip(*taken, strict=True)]
    print(f"{sum(first.values())} of {len(first)} cases right, median of {rounds} rounds")
    for name, seconds in zip(commands, medians, strict=True):
        ratio = seconds / medians[0]
        print(f"  {name:<32}{seconds:7.3f} s, {1 / ratio:5.2f} times as fast, {ratio:5.2f} times as long")


def unpacked(name: str, scratch: Path) -> Path:
    if not (SUITES / f"{name}.zip").is_file():
        sys.exit(f"MINRANK_REFERENCE_DATA does not name a folder that holds suites/{name}.zip.")
    with zipfile.ZipFile(SUITES / f"{name}.zip") as archive:
        archive.extractall(scratch)
    return scratch / name


def program(folder: Path, files: Mapping[str, str]) -> Path:
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def against_bowtie(scratch: Path) -> None:
    if not (bowtie := shutil.which("bowtie")):
        sys.exit("bowtie is not on PATH.")
    suite = unpacked("JSON-Schema-Test-Suite-main", scratch)

    def verdicts(printed: str) -> Verdicts:
        """Bowtie gives no ids, so a test is known by its schema and its instance."""
        lines = [json.loads(line) for line in printed.splitlines()]
        cases = {line["seq"]: line["case"] for line in lines if "case" in line}
        said = {
            json.dumps([cases[line["seq"]]["schema"], test["instance"]]): result.get("valid")
            for line in lines
            if "results" in line
            for test, result in zip(cases[line["seq"]]["tests"], line["results"], strict=True)
        }
        return {
            f"{file.stem}/{i}/{j}": said.get(json.dumps([case["schema"], test["data"]])) == test["valid"]
            for file in suite.glob("tests/draft7/*.json")
            for i, case in enumerate(json.loads(file.read_bytes()), 1)
            for j, test in enumerate(case["tests"], 1)
        }

    theirs = Command([bowtie, "suite", "-i", "direct:python-jsonschema", suite / "tests/draft7"], verdicts)
    header = json.loads(theirs.run(scratch)[0].partition("\n")[0])
    about = header["implementations"]["python-jsonschema"]
    library = f"jsonschema=={about['version']}"
    print(f"Bowtie {header['bowtie_version']} on Python {about['language_version']}, with {library}")
    plain = program(scratch / "plain", {"verifier.py": JSONSCHEMA})
    download = "download", "--quiet", "--only-binary=:all:", "--dest", plain / "wheels"
    subprocess.run([sys.executable, "-m", "pip", *download, library], check=True)
    persistent = program(shutil.copytree(plain, scratch / "persistent"), PERSISTENT)
    ours = {"a persistent verify()": persistent, "a plain verify()": plain}
    commands = {name: scoring(suite, each, "--recipe", "json-schema:7") for name, each in ours.items()}
    compare(scratch, {"bowtie suite": theirs, **commands})


def against_pytest(scratch: Path) -> None:
    def verdicts(printed: str) -> Verdicts:
        found = re.findall(r"^(PASSED|FAILED) \S+\[(\S+)\.toml\]", printed, re.MULTILINE)
        return {name: outcome == "PASSED" for outcome, name in found}

    suite = unpacked("toml-test-main", scratch)
    (scratch / "test_toml.py").write_text(PYTEST_MODULE)
    theirs = Command([sys.executable, "-m", "pytest", "-q", "--tb=no", "test_toml.py"], verdicts, ("-rA",))
    entry = program(scratch / "entry", {"verifier.py": TOMLLIB} | PERSISTENT)
    ours = scoring(suite, entry, "--recipe", "toml-test:1.0.0", "--rule", "output=none")
    compare(scratch, {"a parametrised pytest module": theirs, "a persistent verify()": ours})


def against_imports(scratch: Path) -> None:
    questions, answers = scratch / "questions.jsonl", scratch / "answers.json"
    grid = {"n": 4, "start": [0, 0], "obstacles": []}
    questions.write_text("\n".join(json.dumps({"id": y, "goals": [[1, y]], **grid}) for y in range(4)))
    answers.write_text(json.dumps({y: [[0, 0], *([1, at] for at in range(y + 1))] for y in range(4)}))
    imports = Command([sys.executable, "-c", "import numpy, pydantic.main"])
    compare(scratch, {"import numpy, pydantic.main": imports, "four answers": scoring(questions, answers)})


def run_groups(groups: Mapping[str, Callable[[Path], None]]) -> None:
    """Those that the command line names, or else all."""
    for name in sys.argv[1:] or groups:
        with tempfile.TemporaryDirectory() as scratch:
            groups[name](Path(scratch))


if __name__ == "__main__":
    run_groups({"bowtie": against_bowtie, "pytest": against_pytest, "imports": against_imports})
