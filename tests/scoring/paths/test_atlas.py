import json

import pytest

from scoring.atlas.pack import Pack
from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.evaluation.registry import get_kind
from scoring.paths.generator import GeneratorOptions, generate
from scoring.paths.questions import Question
from tests.scoring.paths import plain
from tests.support import GRID_QUESTIONS, SUITE, json_lines, zipped

ROW = {"n": 3, "start": [0, 0], "goals": [[2, 0], [0, 2]], "obstacles": [[1, 0], [2, 2]]}
WORLD = [[2, 0, 3], [1, 0, 0], [3, 0, 1]]
ENGLISH = (
    "You are in a 3 by 3 world. There are obstacles that you have to avoid at: (2,2) and (1,0). You are at "
    "(0,0). You have to visit p0 and p1. p0 is located at (2, 0) and p1 is located at (0,2). "
)
QUESTION = Question(3, (0, 0), ((2, 0), (0, 2)), ((1, 0), (2, 2)))


def read(pack):
    with Pack(pack) as atlas:
        return atlas.outline, list(atlas.cases())


def files(pieces):
    return {name: b"".join(content) for name, content in pieces}


SAME = {
    "plain.json": [ROW],
    "one.jsonl": json_lines([ROW]),
    "run.json": {"generations": [{"n": 3, "start": [0, 0], "end": ROW["goals"], "obs": ROW["obstacles"]}]},
    "no start.json": [{"n": 3, "gold_path": [[0, 0], [0, 1]], "end": ROW["goals"], "obs": ROW["obstacles"]}],
    "data set.jsonl": json_lines(
        [
            {
                "matrix_size": 3,
                "start": [0, 0],
                "end": ROW["goals"],
                "obstacles_coords": [[2, 2], [1, 0], [1, 0]],
            }
        ]
    ),
    "ppnl.json": [{"world": WORLD, "nl_description": ENGLISH}],
    "tuples.csv": 'N;Start;Goals;Obstacles;Gold\r\n3.0;(0, 0);[(2, 0), (0, 2)];"(1,0); (2,2)";\r\n'.encode(
        "utf-16"
    ),
    "arrays.csv": 'Mine\n\nn,start,goals,obs\n3E+00,"0,0","[array([2, 0]) array([0, 2])]",[[1 0] [2 2]]\n',
    "packed.zip": zipped({"set/questions.json": json.dumps([ROW]), "set/about.json": '{"by": "x"}'}),
}


@pytest.mark.parametrize("name", SAME)
def test_every_way_of_stating_a_question_gives_the_same_case(questions, name):
    outline, [case] = read(questions(SAME[name], name))
    assert (outline.kind, case.id, Question.of(case.data), case.data["shortest"]) == (
        "paths",
        "0",
        QUESTION,
        6,
    )


def test_an_order_makes_the_shortest_route_longer(questions):
    for row in (
        ROW | {"visit_first": [[2, 0]]},
        {"world": WORLD, "nl_description": ENGLISH + "Visit p0 before p1"},
    ):
        _, [case] = read(questions([row]))
        assert (case.data["visit_first"], case.data["shortest"]) == ([[2, 0]], 8)


def test_repeats_collapse_with_ids_and_are_kept_without(questions):
    assert read(questions([ROW | {"id": 7}] * 2))[0].cases == 1
    assert read(questions([ROW] * 2))[0].cases == 2


def test_a_side_with_no_question_is_left_out(questions, marked):
    report = marked({"a": "[(0,0),(0,1),(0,2)]", "b": "[]"}, pack=questions(GRID_QUESTIONS[:2]))
    assert (report["score"], list(report["sides"])) == (0.5, ["optimal_rate"])


def test_the_grid_outranks_a_faulty_gold_and_the_organiser_is_told(questions, marked):
    row = {"n": 2, "start": [0, 0], "goals": [[0, 1]], "obstacles": []}
    golds = [
        "Goal not reachable",
        [[0, 0], [1, 1]],
        [[0, 0]],
        [[0, 0], [1, 0], [1, 1], [0, 1]],
        [[0, 0], [0, 1]],
    ]
    pack = questions([row | {"gold": gold} for gold in golds])
    assert [warning.partition(". ")[0] for warning in read(pack)[0].warnings] == [
        "The reference route of 1 question is wrong about whether there is a route: 0",
        "The reference route of 1 question is not a legal route: 1",
        "The reference route of 1 question is short of a goal, or out of order: 2",
        "The reference route of 1 question is longer than the shortest route: 3",
    ]
    assert marked(["right"] * 5, pack=pack)["score"] == 1


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (ROW | {"start": [3, 0]}, r"its start \(3, 0\) is off the 3 by 3 grid"),
        (ROW | {"start": None}, "it has no 'start'"),
        (ROW | {"goals": [[0, 2], [0, 2]]}, "it has the same goal twice"),
        (ROW | {"goals": "(0, 2), (1"}, "its goals is '.*', which is not cells"),
        (ROW | {"n": True}, "its grid size holds True"),
        (ROW | {"n": 1001}, "its grid size is 1,001, and must be from 1 to the limit of 1,000"),
        (ROW | {"n": 4, "goals": [divmod(i, 4) for i in range(13)]}, "it has 13 goals, and the limit is 12"),
        (ROW | {"gold": [[0, 10**30]]}, "its gold holds 1000.*not a whole number of up to nine digits"),
        (ROW | {"visit_first": [[1, 1]]}, r"it has \(1, 1\) to visit first, which is not a goal"),
        (ROW | {"visibility": "secret"}, "its visibility is 'secret'"),
        (ROW | {"id": "first", "n": 4}, "its id 'first' is also that of row 1"),
        (ROW | {"id": ""}, "it has no id"),
        ({"n": 3, "start": [0, 0], "goals": [[0, 1]], "walls": []}, "it has no 'obstacles'"),
        ({"world": [[2, 3]]}, "its world is not a square matrix"),
        ({"world": WORLD, "nl_description": ENGLISH.replace("(1,0)", "(1,1)")}, "its world .* the obstacles"),
        ({"world": WORLD, "nl_description": ENGLISH + "Visit p7 before p1"}, "its order names p7"),
    ],
)
def test_a_bad_question_is_refused_with_its_row(questions, row, message):
    with pytest.raises(InputError, match=f"^questions.json, row 2: {message}"):
        questions([ROW | {"id": "first"}, {"id": "second"} | row])


def test_too_much_searching_is_refused_before_it_begins(questions):
    with pytest.raises(InputError, match="add up to 1,002,000,000, and the limit is 1,000,000,000"):
        questions([ROW | {"n": 1000}] * 501)


def test_a_verifier_atlas_whose_cases_are_questions_is_still_one(prepare):
    assert read(prepare(SUITE | {"valid/q.json": json.dumps(ROW)}))[0].kind == "verifiers"


def test_the_questions_give_no_answer_away_and_the_export_is_the_same_atlas(questions):
    rows = [GRID_QUESTIONS[0] | {"gold": [[0, 0], [0, 1], [0, 2]], "visibility": "Open"}, *GRID_QUESTIONS[1:]]
    with Pack(questions(rows)) as atlas:
        [asked] = files(get_kind("paths").questions(atlas)).values()
        [exported] = files(get_kind("paths").export(atlas, atlas.cases())).values()
        assert read(questions(exported))[0].digest == atlas.outline.digest
    rows = [json.loads(line) for line in asked.splitlines()]
    prompts = [row.pop("prompt") for row in rows]
    assert rows == GRID_QUESTIONS
    assert (
        "The obstacles are: (1, 0). You start at (0, 0). Find a shortest route that ends at (2, 0)."
        in prompts[1]
    )
    assert "Visit (1, 2) before (1, 0)." in prompts[3]


def generated(**options):
    return b"".join(
        generate(GeneratorOptions(**{"seed": 1, "count": 60, "max_goals": 3} | options), Limits())
    )


def test_a_generated_set_follows_its_recipe_and_its_seed(questions):
    content = generated(unreachable=0.25, min_size=4, max_size=6)
    outline, cases = read(questions(content))
    found = [Question.of(case.data) for case in cases]
    assert (len(set(found)), outline.warnings) == (60, [])
    assert sum(plain.shortest(question) is None for question in found) == 15
    assert ({q.n for q in found}, {len(q.goals) for q in found}) == ({4, 5, 6}, {1, 2, 3})
    assert any(question.visit_later for question in found)
    assert content == generated(unreachable=0.25, min_size=4, max_size=6)
    assert set(generated().splitlines()).isdisjoint(generated(seed=2).splitlines())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": 0}, "The count must be"),
        ({"min_size": 11}, "Grid sizes must be"),
        ({"max_goals": 13}, "Goals must be"),
        ({"density": float("nan")}, "The density must be"),
        (
            {"min_size": 3, "max_size": 3, "max_goals": 1, "density": 0, "count": 100},
            "Only 72 of 90 different",
        ),
    ],
)
def test_a_recipe_that_cannot_work_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        generated(**options)
