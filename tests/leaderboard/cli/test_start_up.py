"""What a command imports is most of what a small run costs. Import a slow module where it is needed."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import GRID_ANSWERS, GRID_QUESTIONS, MISSES_QUIET, SUITE, folder, json_lines

NOT_FOR_SCORING = (
    *("django", "celery", "httpx", "rich", "jinja2", "markdown_it", "pygments", "psutil", "packaging"),
    *("yaml", "openpyxl", "pyarrow", "asyncio", "multiprocessing", "scoring.hunt", "leaderboard.cli.publish"),
    "scoring.traces.document",
)
NOT_FOR_TABLES = (*NOT_FOR_SCORING, "scoring.verifiers.suites.recipe")


@pytest.mark.parametrize(
    ("words", "needed", "unwanted"),
    [
        ("--help", "rich", ("django", "celery", "numpy", "pydantic")),
        ("score suite check.py --no-sandbox", "scoring.verifiers.judging", (*NOT_FOR_SCORING, "numpy")),
        (
            "score q.jsonl a.json",
            "scoring.paths.judging",
            NOT_FOR_TABLES,
        ),
        ("score key.csv key.csv", "scoring.answers.judging", (*NOT_FOR_TABLES, "numpy")),
    ],
    ids=["help", "a program", "routes", "answers"],
)
def test_a_command_and_its_children_import_only_what_they_need(tmp_path, words, needed, unwanted):
    folder(tmp_path / "suite", SUITE)
    files = {"q.jsonl": json_lines(GRID_QUESTIONS), "a.json": json.dumps(GRID_ANSWERS)}
    folder(tmp_path, files | {"check.py": MISSES_QUIET, "key.csv": "id,answer\n1,A\n2,B\n3,C\n4,A\n"})
    # A child's standard error is not shown, so each process adds what it looks for to a file.
    program = """if True:
        import sys
        class Recorder:
            def find_spec(name, *_):
                with open("imported", "a") as file:
                    print(name, file=file)
        sys.meta_path.insert(0, Recorder)
        from leaderboard.cli.main import main
        main()
    """
    subprocess.run([sys.executable, "-c", program, *words.split()], cwd=tmp_path, check=True)
    imported = set((tmp_path / "imported").read_text().split())
    assert needed in imported
    assert imported.intersection(unwanted) == set()


def test_a_local_command_frees_nothing_as_it_ends_but_keeps_its_status_exit_handlers_and_output():
    program = """if True:
        import atexit, os, sys
        from leaderboard.cli import main
        class Held:
            def __del__(self, write=os.write):
                write(1, b" freed")
        sys.held = Held()
        def run(arguments):
            atexit.register(print, "handled", end="")
            sys.exit(2)
        main.run = run
        main.main()
    """
    for command, printed in {"score": b"handled", "serve": b"handled freed"}.items():
        done = subprocess.run([sys.executable, "-c", program, command], capture_output=True, check=False)
        assert (done.returncode, done.stdout) == (2, printed)


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full")
def test_a_report_that_meets_a_full_disk_exits_with_3(tmp_path):
    folder(tmp_path, {"key.csv": "id,answer\n1,A\n2,B\n3,C\n4,A\n"})
    argv = [sys.executable, "-m", "leaderboard", "score", tmp_path / "key.csv", tmp_path / "key.csv"]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(argv, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 3
    assert done.stderr.endswith("No space left on device\n")
    assert "Exception ignored" not in done.stderr
