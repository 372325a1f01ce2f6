"""Labels from two CSV files, as whole commands: minrank, and pandas with scikit-learn.

    .venv/bin/python -m benchmarks.labels [ROWS]

Memory is the peak of all of a command's processes together, with shared pages counted once. It needs Linux.
The rows for pandas need scikit-learn too.
"""

import random
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import psutil

from scoring.core.limits import MB

PANDAS = """
import sys, pandas
from sklearn.metrics import classification_report
both = pandas.read_csv(sys.argv[1]).merge(pandas.read_csv(sys.argv[2]), on="id", how="left")
print(classification_report(both["label"], both["prediction"]))
"""


def write_tables(folder: Path, rows: int) -> None:
    """The predictions are right four times in five, and in another order than the key."""
    draw, names = random.Random(0), [f"class{number}" for number in range(10)]
    labels = list(enumerate(draw.choices(names, k=rows)))
    values = [draw.gauss(100, 10) for _ in range(rows)]
    tables = {
        "values.csv": ("id,target", (f"q{at},{value}" for at, value in enumerate(values))),
        "estimates.csv": ("id,target", (f"q{at},{draw.gauss(value, 5)}" for at, value in enumerate(values))),
        "key.csv": ("id,label", (f"q{at},{label}" for at, label in labels)),
        "texts.csv": ("id,text,label,group", (f"q{at},text {at},{label},g{at % 5}" for at, label in labels)),
        "predictions.csv": (
            "id,prediction",
            (
                f"q{at},{label if draw.random() < 0.8 else draw.choice(names)}"
                for at, label in draw.sample(labels, rows)
            ),
        ),
    }
    for name, (header, lines) in tables.items():
        (folder / name).write_text("\n".join([header, *lines, ""]))


def measure(title: str, command: list[str], folder: Path) -> None:
    began, before, peak = time.perf_counter(), processor_seconds(), 0
    process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_full_info().pss for each in family))
        time.sleep(0.05)
    if process.returncode:
        sys.exit(f"{title} failed.")
    clock, processor = time.perf_counter() - began, processor_seconds() - before
    print(f"  {title:<24}{clock:>8.1f} s{processor:>10.1f} s{peak / MB:>8,.0f} MB")


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    rows = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    minrank = str(Path(sys.executable).with_name("minrank"))
    with tempfile.TemporaryDirectory() as scratch:
        write_tables(folder := Path(scratch), rows)
        print(f"{f'{rows:,} labels':<26}{'clock':>10}{'processor':>12}{'memory':>11}")
        for key, columns in (("key.csv", "id and label"), ("texts.csv", "id, text, label and group")):
            print(f"A key with {columns}")
            files = [key, "predictions.csv"]
            measure("minrank score", [minrank, "score", *files], folder)
            if find_spec("pandas") and find_spec("sklearn"):
                measure("pandas and scikit-learn", [sys.executable, "-c", PANDAS, *files], folder)
        measure("minrank score --json", [minrank, "score", *files, "--json"], folder)
        measure("minrank check", [minrank, "check", key], folder)
        print("A regression, in which no two values are equal")
        measure("minrank score", [minrank, "score", "values.csv", "estimates.csv"], folder)


if __name__ == "__main__":
    main()
