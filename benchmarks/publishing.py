"""The example board on toml-test, published twice. It fetches five parsers, and needs Node and npm.

MINRANK_REFERENCE_DATA=... .venv/bin/python -m benchmarks.publishing
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

with tempfile.TemporaryDirectory() as folder:
    shutil.copytree(Path(__file__).parent.parent / "examples/toml-board", folder, dirs_exist_ok=True)
    shutil.copy(Path(os.environ["MINRANK_REFERENCE_DATA"], "suites/toml-test-main.zip"), folder)
    command, seconds = [sys.executable, "-m", "leaderboard", "publish", "board.toml", "--cache", "cache"], []
    for out in ("first", "second"):
        began = time.perf_counter()
        subprocess.run([*command, "--out", out], cwd=folder, check=True)
        seconds.append(time.perf_counter() - began)
    first, second = seconds
    print(f"first publish: {first:.1f} s; second: {second:.1f} s, {first / second:.1f} times as fast")
