"""What each way of running a program costs, as whole `minrank score` commands on toml-test, with one job.

    MINRANK_REFERENCE_DATA=... .venv/bin/python -m benchmarks.verifiers [python] [node]

The commands of a group take turns, as in `peers`.
"""

from collections.abc import Mapping
from pathlib import Path

from benchmarks.peers import TOMLLIB, compare, program, run_groups, scoring, unpacked

SCRIPT = f"{TOMLLIB}\nif __name__ == '__main__':\n    import sys\n    sys.exit(not verify(sys.argv[1]))\n"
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


def compare_manifests(scratch: Path, files: Mapping[str, str], manifests: Mapping[str, str]) -> None:
    suite, commands = unpacked("toml-test-main", scratch), {}
    for name, manifest in manifests.items():
        entry = program(scratch / f"entry{len(commands)}", {**files, "minrank.toml": manifest})
        commands[name] = scoring(suite, entry, "--recipe=toml-test:1.0.0", "--rule=output=none", "--jobs=1")
    compare(scratch, commands, rounds=1)


def python(scratch: Path) -> None:
    manifests = {
        "verify(), persistent": "persistent = true",
        "verify()": "",
        "a command": 'command = "python3 verifier.py {path}"',
    }
    compare_manifests(scratch, {"verifier.py": SCRIPT}, manifests)


def node(scratch: Path) -> None:
    manifests = {
        "Node, persistent": 'command = "node verify.js"\npersistent = true',
        "Node, started for each case": 'command = "node verify.js {path}"',
    }
    compare_manifests(scratch, {"verify.js": NODE_VERIFIER}, manifests)


if __name__ == "__main__":
    run_groups({"python": python, "node": node})
