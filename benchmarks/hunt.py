"""A hunt on toml-test among three parsers. Each group's input is then given to the parsers without minrank.

    MINRANK_REFERENCE_DATA=... .venv/bin/python -m benchmarks.hunt [MUTANTS]

It downloads tomlkit and rtoml with pip.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PARSERS = {"tomllib": "", "tomlkit": "tomlkit==0.13.2", "rtoml": "rtoml==0.14.0"}
VERIFIER = """\
import sys
import {module}

def verify(path):
    try:
        {module}.loads(open(path, "rb").read().decode())
    except Exception as error:
        print(type(error).__name__, error, file=sys.stderr)
        return False
    return True

if __name__ == "__main__":
    sys.exit(not verify(sys.argv[1]))
"""


def write_program(scratch: Path, module: str) -> Path:
    (folder := scratch / module).mkdir()
    (folder / "verifier.py").write_text(VERIFIER.format(module=module))
    (folder / "minrank.toml").write_text("persistent = true\n")
    if requirement := PARSERS[module]:
        for words in (
            ["download", "--dest", folder / "wheels"],
            ["install", "--target", scratch / "packages"],
        ):
            subprocess.run([sys.executable, "-m", "pip", "-qq", *words, requirement], check=True)
    return folder


def accepts(program: Path, file: Path) -> bool:
    environment = {"PYTHONPATH": str(program.parent / "packages")}
    argv = [sys.executable, "-SB", program / "verifier.py", file]
    return subprocess.run(argv, env=environment, capture_output=True, check=False).returncode == 0


def main() -> None:
    suite = Path(os.environ.get("MINRANK_REFERENCE_DATA", ""), "suites/toml-test-main.zip")
    if not suite.is_file():
        sys.exit("MINRANK_REFERENCE_DATA does not name a folder that holds suites/toml-test-main.zip.")
    mutants = sys.argv[1] if sys.argv[1:] else "20000"
    with tempfile.TemporaryDirectory() as scratch:
        programs, out = [write_program(Path(scratch), module) for module in PARSERS], Path(scratch, "found")
        flags = [
            "--recipe",
            "toml-test:1.0.0",
            "--rule",
            "output=none",
            "--mutants",
            mutants,
            "--require-sandbox",
            "--json",
        ]
        argv = [Path(sys.executable).with_name("minrank"), "hunt", suite, *programs, "--out", out, *flags]
        began = time.perf_counter()
        report = json.loads(subprocess.check_output(argv))
        seconds = time.perf_counter() - began
        for group in report["findings"]:
            accepted_by = [each.name for each in programs if accepts(each, out / group["file"])]
            print(f"{group['preview']:44} accepted by {', '.join(accepted_by)}")
            if accepted_by != group["accepted_by"]:
                sys.exit(f"The hunt says that it is accepted by {group['accepted_by']}.")
    new, known = len(report["findings"]), len(report["known"])
    print(f"{report['mutants']:,} mutants in {seconds:.0f} s: {new} new groups, and {known} known")


if __name__ == "__main__":
    main()
