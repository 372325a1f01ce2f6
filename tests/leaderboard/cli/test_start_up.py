"""What a command imports is most of what a small run costs. Import a slow module where it is needed."""

import json
import subprocess
import sys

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
