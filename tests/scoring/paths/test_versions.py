"""Later versions of an atlas, and its private cases."""

import random

import pytest

from scoring.atlas.pack import Pack
from scoring.evaluation.registry import get_kind
from scoring.evaluation.results import read_results
from tests.support import GRID_ANSWERS, GRID_QUESTIONS

KIND = get_kind("paths")
TEXTS = list(GRID_ANSWERS.values())
UNNAMED = [{name: value for name, value in q.items() if name != "id"} for q in GRID_QUESTIONS]


def test_correcting_a_question_leaves_its_twin_alone(questions, marked):
    a, b, c, _ = UNNAMED
    report = marked(["[]", TEXTS[0], TEXTS[1]], pack=questions([c, a, b]), made_for=questions([a, a, b]))
    assert report["verdicts"] == ["correct_unreachable", "optimal", "hit_obstacle"]


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("texts", [[*TEXTS, "[]"], ["right right", "down", "Not reachable", TEXTS[0]]])
def test_rescoring_in_part_gives_what_scoring_afresh_does(questions, marked, named, texts):
    dice, reused = random.Random(3), 0
    for _ in range(8):
        rows = dice.choices(UNNAMED, k=6)
        answers, packs = dice.choices(texts, k=6), []
        for _ in range(3):
            packs.append(questions([row | {"id": f"q{i}"} for i, row in enumerate(rows)] if named else rows))
            rows[dice.randrange(5)] = dice.choice(UNNAMED)
            rows.insert(dice.randrange(6), rows.pop())
        asked, old, new = packs
        earlier = marked(answers, pack=old, made_for=asked)["run"]
        whole, part = (marked(answers, pack=new, made_for=asked, earlier=run) for run in (None, earlier))
        assert list(read_results(part["run"].results)) == list(read_results(whole["run"].results))
        reused += part["summary"].cases_reused
    assert 8 < reused < 48


def test_nothing_that_entrants_get_marks_the_private_cases(questions, marked):
    def seen(visibilities):
        rows = zip(UNNAMED * 2, visibilities, strict=True)
        pack = questions([row | {"visibility": visibility} for row, visibility in rows])
        with Pack(pack) as atlas:
            files = [b"".join(content) for _, content in KIND.questions(atlas)]
            example = b"".join(KIND.example(atlas))
        return files, example, marked({"0": TEXTS[0], "5": "?"}, pack=pack)["summary"].read_as

    assert seen(["closed"] * 8) == seen(["private"] * 4 + ["open"] * 4)
