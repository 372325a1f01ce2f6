import json

import pytest

from scoring.atlas.options import ReadOptions
from scoring.atlas.pack import Pack
from scoring.core.cases import Pool
from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.evaluation.prepare import PrepareTask
from scoring.paths.generator import GeneratorOptions, generate
from tests.support import GRID_ANSWERS, GRID_QUESTIONS, GRID_VERDICTS, json_lines, zipped

TEXTS = list(GRID_ANSWERS.values())
NUMBERED = [{name: value for name, value in q.items() if name != "id"} for q in GRID_QUESTIONS]


def two_files(rows, first="easy.json", second="hard.json"):
    return zipped({f"x/{first}": json.dumps(rows[:2]), f"x/{second}": json.dumps(rows[2:])})


def groups(pack, facet):
    with Pack(pack) as atlas:
        return {case.id: case.groups.get(facet) for case in atlas.cases()}


def test_files_are_sets_and_keep_their_ids_unless_they_share_one(questions):
    sets = ["easy", "easy", "hard", "hard"]
    assert groups(questions(two_files(GRID_QUESTIONS), "q.zip"), "set") == dict(
        zip("abcd", sets, strict=True)
    )
    assert list(groups(questions(two_files(NUMBERED), "q.zip"), "set")) == [
        "easy/0",
        "easy/1",
        "hard/0",
        "hard/1",
    ]
    column = [q | {"id": at % 2, "Set": sets[at]} for at, q in enumerate(NUMBERED)]
    assert list(groups(questions(column), "set")) == ["easy/0", "easy/1", "hard/0", "hard/1"]


def test_a_set_column_changes_no_id_digest_or_private_draw(as_file, tmp_path):
    rows = [
        json.loads(line) for line in b"".join(generate(GeneratorOptions(1, count=40), Limits())).splitlines()
    ]
    rows.append(rows[0])
    odd = ["seen", "unseen", 3.0, None, ["x", "y"], "a\nb", "other"]
    found = []
    for number, content in enumerate((rows, [row | {"set": odd[at % 7]} for at, row in enumerate(rows)])):
        path, pack = as_file(content, "q.json"), tmp_path / f"pack{number}"
        outline = PrepareTask(
            path=path, name="q", pack=pack, limits=Limits(), options=ReadOptions(private_share=0.4, seed="s")
        )()
        with Pack(pack) as atlas:
            found.append((atlas.ids, outline.digest, atlas.ids_in(Pool.PRIVATE)))
    assert found[0] == found[1]
    assert {group.name for group in outline.groups} == {"seen", "unseen", "3", "a b", "other"}
    assert "in several sets count in the first" in outline.warnings[0]


def harness(texts):
    return json_lines({"doc_id": at, "resps": [[text]]} for at, text in enumerate(texts))


ANSWERS = {
    "whole_easy.json": TEXTS,
    "ids.json": dict(zip(["easy/0", "easy/1", "hard/0", "hard/1"], TEXTS, strict=True)),
    "column.json": [
        {"set": "hard" if at > 1 else "easy", "id": at % 2, "answer": t} for at, t in enumerate(TEXTS)
    ],
    "files.zip": two_files(TEXTS, "gpt_easy.json", "hard/gpt.json"),
    "bare ids.zip": two_files([{"id": at % 2, "answer": text} for at, text in enumerate(TEXTS)]),
    "harness.zip": zipped(
        {
            "m/samples_easy_2026-01-01T10-00-00.1.jsonl": harness(TEXTS[:2]),
            "m/samples_hard_2026-01-01T10-00-00.1.jsonl": harness(TEXTS[2:]),
            "m/results_2026-01-01T10-00-00.1.json": "{}",
        }
    ),
}


@pytest.mark.parametrize("name", ANSWERS)
def test_answers_find_their_sets(questions, marked, name):
    assert (
        marked(ANSWERS[name], name, pack=questions(two_files(NUMBERED), "q.zip"))["verdicts"] == GRID_VERDICTS
    )


def test_one_set_can_be_answered_alone_and_each_can_have_samples(questions, marked):
    pack = questions(two_files(NUMBERED), "q.zip")
    assert marked(TEXTS[2:], "gpt-hard.json", pack=pack)["verdicts"] == ["malformed"] * 2 + GRID_VERDICTS[2:]
    seeds = {
        f"{seed}/{name}.json": json.dumps(some)
        for seed in "12"
        for name, some in (("easy", TEXTS[:2]), ("hard", TEXTS[2:]))
    }
    report = marked(zipped(seeds), "a.zip", pack=pack, samples="true")
    assert (report["verdicts"], report["metrics"]["samples"]) == (GRID_VERDICTS, 2)


def test_files_that_name_no_set_or_answer_another_are_refused(questions, marked):
    pack = questions(two_files(GRID_QUESTIONS), "q.zip")
    with pytest.raises(InputError, match="or name each after its set"):
        marked(two_files(TEXTS, "easy.json", "other.json"), "a.zip", pack=pack)
    with pytest.raises(InputError, match="answers 'a', as a file for another set does"):
        marked(two_files([{"id": "a", "answer": "[]"}] * 4), "a.zip", pack=pack)


def test_answers_stay_with_their_questions_when_a_set_is_added_or_loses_a_row(questions, marked):
    both = questions(two_files(NUMBERED), "q.zip")
    shorter = questions(
        zipped({"easy.json": json.dumps(NUMBERED[1:2]), "hard.json": json.dumps(NUMBERED[2:])}), "q.zip"
    )
    assert marked(TEXTS, pack=shorter, made_for=both)["verdicts"] == GRID_VERDICTS[1:]
    added = marked(TEXTS[:2], pack=both, made_for=questions(NUMBERED[:2]))
    assert added["verdicts"] == [*GRID_VERDICTS[:2], "malformed", "malformed"]


def test_questions_are_grouped_by_their_shortest_route(questions):
    long = {"id": "e", "n": 30, "start": [0, 0], "goals": [[29, 7]], "obstacles": []}
    found = groups(questions([*GRID_QUESTIONS, long]), "route_length")
    assert (found["a"], found["c"], found["e"]) == ("2", "no route", "30 to 39")
