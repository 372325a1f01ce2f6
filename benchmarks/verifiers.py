"""What `minrank score` costs, start-up included, beside a baseline from the same run.

    MINRANK_REFERENCE_DATA=... .venv/bin/python -m benchmarks.verifiers [start] [python] [node]

Programs judge toml-test with one job. The commands of a group take turns, and each time is the best of its
rounds. The group ends with an error if they disagree about a case.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable, Mapping
from pathlib import Path

from scoring.atlas.pack import Pack
from scoring.core.limits import Limits
from scoring.evaluation.prepare import PrepareTask
from scoring.sandbox import isolation_problem
from scoring.verifiers import command_verifier, score

MINRANK = Path(sys.executable).with_name("minrank")
SUITE = Path(os.environ.get("MINRANK_REFERENCE_DATA", ""), "verifiers/toml-test.tar.gz")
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
# Node has no TOML parser of its own, so this one only checks the encoding and looks for control characters.
NODE_VERIFIER = r"""
const { isUtf8 } = require("node:buffer");
const { readFileSync } = require("node:fs");

function verify(path) {
  const content = readFileSync(path);
  return isUtf8(content) && !/[\0-\b\v\f\x0e-\x1f\x7f]|\r(?!\n)/.test(content.toString());
}

if (process.argv[2]) process.exit(verify(process.argv[2]) ? 0 : 1);
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  console.log(JSON.stringify({ accept: verify(JSON.parse(line).path) }));
});
"""

Work = Callable[[], list[bool] | None]
"""Gives whether each case was judged rightly, if it judges any."""


def unsandboxed(scratch: Path, program: Path) -> Work:
    PrepareTask(path=SUITE, name=SUITE.name, pack=scratch / "pack", limits=Limits())()
    (folder := scratch / "indexed").mkdir()
    entries = []
    with Pack(scratch / "pack") as atlas:
        for number, case in enumerate(atlas.cases()):
            (folder / f"{number}.toml").write_bytes(atlas.read(case, "case.toml"))
            entries.append(
                {"id": case.id, "family": "toml", "valid": case.data["valid"], "path": f"{number}.toml"}
            )
    (folder / "index.json").write_text(json.dumps({"atlas_version": "1", "cases": entries}))
    # With no packages, as in the sandbox, since those that are installed can slow every start.
    venv.create(bare := scratch / "venv", symlinks=True)
    verifier = command_verifier([str(bare / "bin/python"), str(program), "{path}"])
    return lambda: [row["correct"] for row in score(folder, verifier, jobs=1)["rows"]]


def scoring(atlas: Path, submission: Path) -> Work:
    argv = [str(MINRANK), "score", str(atlas), str(submission), "--jobs", "1", "--require-sandbox", "--json"]
    return lambda: [case["correct"] for case in json.loads(subprocess.check_output(argv))["cases"]]


def with_manifest(program: Path, manifest: str) -> Work:
    folder = Path(tempfile.mkdtemp(dir=program.parent))
    (folder / program.name).write_bytes(program.read_bytes())
    (folder / "minrank.toml").write_text(manifest)
    return scoring(SUITE, folder)


def compare(works: Mapping[str, Work], rounds: int) -> None:
    """The first is the baseline."""
    times: dict[str, list[float]] = {name: [] for name in works}
    results = set()
    for _ in range(rounds):
        for name, work in works.items():
            began = time.perf_counter()
            correct = work()
            times[name].append(time.perf_counter() - began)
            if correct is not None:
                results.add(tuple(correct))
    if len(results) != 1:
        sys.exit("The runs disagree about a case.")
    print(f"{len(results.pop())} cases, best of {rounds} rounds")
    baseline = min(next(iter(times.values())))
    for name, taken in times.items():
        ratio = min(taken) / baseline
        against = f"{ratio:.2f} times as long" if ratio >= 1 else f"{1 / ratio:.1f} times as fast"
        print(f"  {name:<44}{min(taken):7.3f} s, {against}")


def start(scratch: Path) -> None:
    questions, answers = scratch / "questions.jsonl", scratch / "answers.json"
    grid = {"n": 4, "start": [0, 0], "obstacles": []}
    questions.write_text("\n".join(json.dumps({"id": y, "goals": [[1, y]], **grid}) for y in range(4)))
    answers.write_text(json.dumps({y: [[0, 0], *([1, at] for at in range(y + 1))] for y in range(4)}))

    def imports() -> None:
        subprocess.check_call([sys.executable, "-c", "import numpy, pydantic.main"])

    compare({"import numpy, pydantic.main": imports, "four answers": scoring(questions, answers)}, 15)


def python(scratch: Path) -> None:
    (program := scratch / "verifier.py").write_text(VERIFIER)
    works = {
        "an interpreter for each case, unsandboxed": unsandboxed(scratch, program),
        "verify()": scoring(SUITE, program),
        "verify(), persistent": with_manifest(program, "persistent = true"),
        "a command": with_manifest(program, 'command = "python3 verifier.py {path}"'),
    }
    compare(works, 2)


def node(scratch: Path) -> None:
    (program := scratch / "verify.js").write_text(NODE_VERIFIER)
    works = {
        "Node, started for each case": with_manifest(program, 'command = "node verify.js {path}"'),
        "Node, persistent": with_manifest(program, 'command = "node verify.js"\npersistent = true'),
    }
    compare(works, 2)


def main() -> None:
    if not SUITE.is_file():
        sys.exit("MINRANK_REFERENCE_DATA does not name a folder that holds verifiers/toml-test.tar.gz.")
    if problem := isolation_problem():
        sys.exit(f"There is no sandbox: {problem}.")
    groups = {group.__name__: group for group in (start, python, node)}
    for name in sys.argv[1:] or groups:
        with tempfile.TemporaryDirectory() as scratch:
            groups[name](Path(scratch))


if __name__ == "__main__":
    main()
