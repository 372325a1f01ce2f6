"""What the sandbox costs on toml-test, beside a fresh, unsandboxed interpreter for each case.

    MINRANK_REFERENCE_DATA=... .venv/bin/python -m benchmarks.verifiers [JOBS]

All three call `tomllib`, with the same interpreter and as many jobs as there are cores. They take turns, and
each time is the best of its rounds. A sandboxed time covers the whole run, as a worker does it.
"""

import json
import os
import sys
import tempfile
import time
import venv
from collections.abc import Callable
from pathlib import Path

from scoring.atlas.pack import Pack
from scoring.atlas.prepare import PrepareTask
from scoring.evaluation.child import in_child
from scoring.evaluation.results import read_results
from scoring.evaluation.score import ScoreTask, usable_cores
from scoring.limits import Limits
from scoring.sandbox import isolation_problem
from scoring.verifiers import command_verifier, score

ROUNDS = 3
VERIFIER = """\
import sys
import tomllib

def verify(path):
    with open(path, "rb") as file:
        try:
            tomllib.load(file)
        except ValueError:
            return False
    return True

if __name__ == "__main__":
    sys.exit(not verify(sys.argv[1]))
"""

Work = Callable[[], list[bool]]
"""Gives whether each case was judged rightly."""


def unsandboxed(pack: Path, program: Path, jobs: int) -> Work:
    (folder := pack.with_name("indexed")).mkdir()
    entries = []
    with Pack(pack) as atlas:
        for number, case in enumerate(atlas.cases()):
            (folder / f"{number}.toml").write_bytes(atlas.read(case, "case.toml"))
            entries.append(
                {"id": case.id, "family": "toml", "valid": case.data["valid"], "path": f"{number}.toml"}
            )
    (folder / "index.json").write_text(json.dumps({"atlas_version": "1", "cases": entries}))
    # With no packages, as in the sandbox, since those that are installed can slow every start.
    venv.create(bare := pack.with_name("venv"), symlinks=True)
    verifier = command_verifier([str(bare / "bin/python"), str(program), "{path}"])
    return lambda: [row["correct"] for row in score(folder, verifier, jobs=jobs)["rows"]]


def sandboxed(pack: Path, program: Path, jobs: int, command: str = "") -> Work:
    task = ScoreTask(
        path=program,
        name=program.name,
        pack=pack,
        results=pack.with_name("results"),
        limits=Limits(),
        options={"command": command},
        jobs=jobs,
    )

    def work() -> list[bool]:
        in_child(task)
        return [judgement.correct for judgement in read_results(task.results)]

    return work


def best_times(works: list[Work]) -> list[float]:
    times: list[list[float]] = [[] for _ in works]
    results = set()
    for _ in range(ROUNDS):
        for work, taken in zip(works, times, strict=True):
            began = time.perf_counter()
            results.add(tuple(work()))
            taken.append(time.perf_counter() - began)
    if len(results) > 1:
        sys.exit("The runs disagree about a case.")
    return [min(taken) for taken in times]


def main() -> None:
    suite = Path(os.environ.get("MINRANK_REFERENCE_DATA", ""), "verifiers/toml-test.tar.gz")
    if not suite.is_file():
        sys.exit("MINRANK_REFERENCE_DATA does not name a folder that holds verifiers/toml-test.tar.gz.")
    if problem := isolation_problem():
        sys.exit(f"There is no sandbox: {problem}.")
    jobs = int(sys.argv[1]) if sys.argv[1:] else usable_cores()
    with tempfile.TemporaryDirectory() as scratch:
        pack, program = Path(scratch, "pack"), Path(scratch, "check.py")
        program.write_text(VERIFIER)
        cases = in_child(PrepareTask(path=suite, name=suite.name, pack=pack, limits=Limits())).cases
        baseline, function, command = best_times(
            [
                unsandboxed(pack, program, jobs),
                sandboxed(pack, program, jobs),
                sandboxed(pack, program, jobs, "python3 check.py {path}"),
            ]
        )
    print(f"{cases} cases, {jobs} at once")
    print(f"an interpreter a case, unsandboxed {baseline:6.2f} s")
    print(f"verify(), sandboxed                {function:6.2f} s, {baseline / function:.1f} times as fast")
    print(f"a command, sandboxed               {command:6.2f} s, {command / baseline:.2f} times as long")


if __name__ == "__main__":
    main()
