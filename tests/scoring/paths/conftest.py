import json
from itertools import count
from pathlib import Path

import pytest

from scoring.core.limits import Limits
from scoring.evaluation.prepare import PrepareTask
from scoring.evaluation.score import EarlierRun, ScoreTask
from tests.scoring.evaluating import evaluate
from tests.support import GRID_QUESTIONS, json_lines, write


@pytest.fixture
def as_file(tmp_path):
    """Takes a path, bytes or text as they are, and writes anything else as JSON."""
    numbers = count()

    def as_file(content, name):
        if isinstance(content, Path):
            return content
        text = content if isinstance(content, bytes | str) else json.dumps(content)
        return write(
            tmp_path / f"file{next(numbers)}" / name, text.encode() if isinstance(text, str) else text
        )

    return as_file


@pytest.fixture
def questions(prepare, as_file):
    """Prepares an atlas, and gives the pack's path."""
    return lambda content, name="questions.json", **limits: prepare(as_file(content, name), **limits)


@pytest.fixture(scope="session")
def four_questions(tmp_path_factory):
    """The pack of GRID_QUESTIONS."""
    path = write(tmp_path_factory.mktemp("grids") / "questions.json", json_lines(GRID_QUESTIONS))
    PrepareTask(path=path, name=path.name, pack=path.with_name("pack"), limits=Limits())()
    return path.with_name("pack")


@pytest.fixture
def marked(tmp_path, four_questions, as_file):
    """Scores answers, by default to GRID_QUESTIONS. The report gains `verdicts`, `summary` and `run`."""
    numbers = count()

    def marked(
        content,
        name="answers.json",
        *,
        pack=None,
        made_for=None,
        earlier=None,
        limits=None,
        rules=None,
        **options,
    ):
        pack, path = pack or four_questions, as_file(content, name)
        results = tmp_path / f"results{next(numbers)}"
        task = {"path": path, "name": path.name, "results": results, "options": options, "rules": rules or {}}
        task |= {"pack": pack, "made_for": made_for, "earlier": earlier, "limits": limits or Limits()}
        evaluation, _, report = evaluate(ScoreTask(**task))
        verdicts = [case["verdict"] for case in report["cases"]]
        return report | {"verdicts": verdicts, "summary": evaluation.report, "run": EarlierRun(pack, results)}

    return marked
