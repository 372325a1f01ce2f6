"""What `minrank publish` takes and writes, as whole commands.

MINRANK_REFERENCE_DATA=... .venv/bin/python -m benchmarks.publishing [BOARD ...] [--minrank PROGRAM]

A board is CASESxENTRIES, made of copies of toml-test's cases, or `example`, which fetches five parsers and
needs Node and npm. `--minrank` measures another release.
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from itertools import cycle
from pathlib import Path

SUITE = Path(os.environ["MINRANK_REFERENCE_DATA"], "suites/toml-test-main.zip")
# Each entry is wrong on its own few cases in a hundred.
ENTRY = """
import tomllib, zlib
def verify(path):
    content = open(path, "rb").read()
    flawed = zlib.crc32(content, {seed}) % 100 < 1 + {seed} % 9
    try:
        tomllib.loads(content.decode())
    except ValueError as error:
        return flawed, str(error)
    return not flawed
"""


def make(folder: Path, name: str) -> None:
    if name == "example":
        shutil.copytree(Path(__file__).parent.parent / "examples/toml-board", folder, dirs_exist_ok=True)
        shutil.copy(SUITE, folder)
        return
    cases, entries = map(int, name.split("x"))
    with zipfile.ZipFile(SUITE) as suite, zipfile.ZipFile(folder / "suite.zip", "w") as made:
        listed = suite.read("toml-test-main/tests/files-toml-1.0.0").decode().split()
        for number, path in zip(range(cases), cycle(each for each in listed if each.endswith(".toml"))):
            content = b"# %d\n" % number + suite.read(f"toml-test-main/tests/{path}")
            made.writestr(f"{path.removesuffix('.toml')}-{number}.toml", content)
    board = 'title = "TOML parsers"\natlas = {path = "suite.zip", visibility = "open"}\n'
    for seed in range(entries):
        (folder / f"e{seed}").mkdir()
        (folder / f"e{seed}/verifier.py").write_text(ENTRY.format(seed=seed))
        (folder / f"e{seed}/minrank.toml").write_text('function = "verifier:verify"\npersistent = true\n')
        board += f'[[entries]]\nname = "entry {seed}"\npath = "e{seed}"\nshare_output = true\n'
    (folder / "board.toml").write_text(board)


def measure(folder: Path, minrank: list[str]) -> None:
    board = folder / "board.toml"
    for step, old, new in (
        ("first", "", ""),
        ("unchanged", "", ""),
        ("a new title", "TOML parsers", "Parsers of TOML"),
        ("every page drawn again", "share_output = true", 'share_output = true\nnotes = "New."'),
    ):
        board.write_text(board.read_text().replace(old, new))
        began, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        command = [*minrank, "publish", "board.toml", "--out", "site", "--cache", "cache"]
        if (
            done := subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        ).returncode:
            sys.exit(done.stderr)
        used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
        print(
            f"  {step}: {time.perf_counter() - began:.2f} s, and {used:.2f} s of processor time", flush=True
        )
    sizes = [path.stat().st_size for path in (folder / "site").rglob("*") if path.is_file()]
    print(f"  {len(sizes):,} files, {sum(sizes) / 1e6:.1f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("boards", nargs="*", default=["example", "709x5", "19044x5", "709x50"])
    parser.add_argument("--minrank")
    given = parser.parse_args()
    for name in given.boards:
        with tempfile.TemporaryDirectory() as scratch:
            print(name, flush=True)
            make(Path(scratch), name)
            measure(
                Path(scratch), [given.minrank] if given.minrank else [sys.executable, "-m", "leaderboard"]
            )
