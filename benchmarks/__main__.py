"""Runs the benchmarks that are named, or else all of them, each in a process of its own.

MINRANK_REFERENCE_DATA=... .venv/bin/python -m benchmarks [NAME...]
"""

import subprocess
import sys

NAMES = (
    "peers",
    "verifiers",
    "hunt",
    "publishing",
    "paths",
    "judge",
    "labels",
    "traces",
    "uploads",
    "overhead",
    "pages",
    "lists",
    "crowd",
    "workers",
    "slices",
    "faults",
    "intervals",
    "limits",
)

failed = []
for name in sys.argv[1:] or NAMES:
    print(f"\n== {name}", flush=True)
    if subprocess.call([sys.executable, "-u", "-m", f"benchmarks.{name}"]):
        failed.append(name)
sys.exit(f"These did not finish: {', '.join(failed)}." if failed else 0)
