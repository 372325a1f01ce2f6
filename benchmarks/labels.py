"""Labels from two CSV files, as whole commands: the example plug-in, a kind of columns, and pandas.

    .venv/bin/python -m benchmarks.labels [ROWS]

Memory is the peak of all of a command's processes together, with shared pages counted once. It needs Linux.
The rows for pandas need scikit-learn too.
"""

import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import psutil

from scoring.core.limits import MB

ROOT = Path(__file__).parents[1]
KINDS = {
    "labels": (ROOT / "tests/labels_plugin/minrank_labels.py", "Labels"),
    "label_columns": (ROOT / "benchmarks/label_columns.py", "LabelColumns"),
}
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
    tables = {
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


def install_kinds(folder: Path) -> None:
    """As a package installer would, for a Python that has the folder on its path."""
    for name, (module, class_name) in KINDS.items():
        shutil.copy(module, folder)
        (info := folder / f"{name}-1.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (info / "RECORD").write_text(f"{module.name},,\n")
        (info / "entry_points.txt").write_text(f"[minrank.kinds]\n{name} = {module.stem}:{class_name}\n")


def measure(title: str, command: list[str], folder: Path) -> None:
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    began, before, peak = time.perf_counter(), processor_seconds(), 0
    process = psutil.Popen(
        command, cwd=folder, env=os.environ | {"PYTHONPATH": path}, stdout=subprocess.DEVNULL
    )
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
    score = [str(Path(sys.executable).with_name("minrank")), "score"]
    with tempfile.TemporaryDirectory() as scratch:
        write_tables(folder := Path(scratch), rows)
        install_kinds(folder)
        print(f"{f'{rows:,} labels':<26}{'clock':>10}{'processor':>12}{'memory':>11}")
        for key, columns in (("key.csv", "id and label"), ("texts.csv", "id, text, label and group")):
            print(f"A key with {columns}")
            files = [key, "predictions.csv"]
            if key == "texts.csv":
                measure("the example plug-in", [*score, *files, "--kind", "labels"], folder)
            measure("a kind of columns", [*score, *files, "--kind", "label_columns"], folder)
            if find_spec("pandas") and find_spec("sklearn"):
                measure("pandas and scikit-learn", [sys.executable, "-c", PANDAS, *files], folder)


if __name__ == "__main__":
    main()
