"""Real questions and real models' answers, against figures from an independent implementation."""

import gzip
import hashlib
import json
from collections import Counter
from itertools import pairwise

import pytest

from scoring.atlas.pack import Pack
from scoring.core.limits import Limits
from scoring.evaluation.prepare import PrepareTask
from scoring.paths import compute
from scoring.paths.judging import build_key, faulty_references
from scoring.paths.questions import Grids, Question
from scoring.paths.solver import shortest_route
from tests.scoring.paths.plain import MOVES

REFERENCE_FAULTS = {
    "reachability_wrong": "wrong about whether there is a route",
    "illegal": "not a legal route",
    "incomplete_or_misordered": "short of a goal, or out of order",
    "longer_than_shortest": "longer than the shortest route",
}
"""Our words for what the reference data counts."""
RUNS = ["Qwen3-8B_think", "gpt-oss-120b", "Qwen3-0.6B_think", "Qwen3-8B", "Qwen3-0.6B"]
QUESTION_SETS = [
    "test_seen",
    "ICL_test_set_moreobsts_updated",
    "ICL_test_set_multigoal_updated",
    "2_goals_test_seen_6x6more_obstacles_samples",
    "4_goals_test_seen_6x6more_obstacles_samples",
    "6_goals_test_seen_6x6_samples",
]


@pytest.fixture(scope="module")
def expected(reference_paths):
    files = json.loads((reference_paths / "expected.json").read_text())["files"]
    assert len(files) == len(RUNS) + len(QUESTION_SETS)
    return files


def load(path):
    return json.loads(gzip.decompress(path.read_bytes()))


def data_of(pack):
    with Pack(pack) as atlas:
        return [case.data for case in atlas.cases()]


def audit(pack):
    data = data_of(pack)
    golds = [each["gold"] for each in data]
    faults = faulty_references(build_key(Grids.of([Question.of(each) for each in data]), golds), golds)
    return {fault: len(faults[words]) for fault, words in REFERENCE_FAULTS.items()}


def assert_matches(report, expected):
    strict, counters = expected["strict"], report["summary"].totals.counters
    assert repr(report["metrics"]) == repr(expected["compatible"])
    assert {name: counters.get(name, 0) for name in expected["counts"]} == expected["counts"]
    assert counters[expected["form"]] == expected["rows"]
    assert Counter(report["verdicts"]) == Counter(strict["verdicts"])
    assert hashlib.sha256("\n".join(report["verdicts"]).encode()).hexdigest() == strict["verdicts_sha256"]
    assert report["score"] == strict["score"]
    for side in ("optimal_rate", "unreachable_f1"):
        assert report["sides"][side]["value"] == strict[side]


@pytest.fixture(scope="module")
def single(reference_paths, tmp_path_factory):
    path, pack = (
        reference_paths / f"runs/{RUNS[1]}_PPNL_single.json.gz",
        tmp_path_factory.mktemp("run") / "pack",
    )
    PrepareTask(path=path, name=path.name, pack=pack, limits=Limits())()
    return pack


@pytest.mark.parametrize("run", RUNS)
def test_a_models_run(reference_paths, expected, single, marked, run):
    name = f"runs/{run}_PPNL_single.json.gz"
    assert_matches(marked(reference_paths / name, pack=single), expected[name])
    rows = load(reference_paths / name)["generations"]
    columns = ([row[field] for row in rows] for field in ("generated_answer", "gold_path", "obs", "end", "n"))
    assert repr(compute(*columns)) == repr(expected[name]["compatible"])


def test_the_runs_golds_and_constant_answers(expected, single, marked):
    assert audit(single) == expected[f"runs/{RUNS[1]}_PPNL_single.json.gz"]["gold_audit"]
    data = data_of(single)
    for answers, figures in (
        (["[]"] * len(data), (0, 1, 0)),
        (["garbage"] * len(data), (0, 1, 0)),
        ([str([each["start"], *each["goals"]]) for each in data], (0.102, 0, 0)),
        ([str(each["gold"]) for each in data], (1, 1, 1)),
    ):
        report = marked(answers, pack=single)
        metrics = report["metrics"]
        assert (round(metrics["optimal_ratio"], 3), metrics["unreachable_acc"], report["score"]) == figures


@pytest.mark.parametrize("questions_set", QUESTION_SETS)
def test_a_question_set_with_its_own_moves(reference_paths, expected, questions, marked, questions_set):
    name = f"questions/{questions_set}.json.gz"
    pack, rows = questions(reference_paths / name), load(reference_paths / name)
    output = [
        {
            "english": row["nl_description"],
            "generated": [row.get("solution_inspect", row["agent_as_a_point"])],
        }
        for row in rows
    ]
    assert_matches(marked(output, pack=pack), expected[name])
    data = data_of(pack)
    assert sum(each["shortest"] or 0 for each in data) == expected[name]["shortest_moves_sum"]
    assert sum(bool(each["visit_first"]) for each in data) == expected[name]["rows_with_order"]


def test_visiting_the_later_goals_first_is_a_violation(reference_paths, expected, questions, marked):
    name = "questions/ICL_test_set_multigoal_updated.json.gz"
    pack, answers = questions(reference_paths / name), {}
    words = {step: word for word, step in MOVES.items()}
    for position, data in enumerate(data_of(pack)):
        question, moves = Question.of(data), []
        if question.visit_first and data["shortest"]:
            for start, goal in pairwise((question.start, *question.visit_later, *question.visit_first)):
                leg = shortest_route(Question(question.n, start, (goal,), question.obstacles))
                moves += [*(words[b[0] - a[0], b[1] - a[1]] for a, b in pairwise(leg)), "inspect"]
            answers[position] = " ".join(moves)
    verdicts = marked(answers, pack=pack)["verdicts"]
    assert (
        Counter(verdicts[position] for position in answers) == expected[name]["order_probe"]["spec_verdicts"]
    )


def test_answers_as_models_and_tools_write_them(reference_paths, questions, marked):
    folder = reference_paths.with_name("answers")
    pack = questions(folder / "atlas.jsonl")
    files = [path for path in folder.iterdir() if path.stem not in ("atlas", "SOURCE")]
    scores = {path.stem: marked(path, pack=pack)["score"] for path in files}
    imperfect = {"cut-off-channels": 0, "cut-off-brackets": 0, "three-samples": pytest.approx(2 / 3)}
    imperfect |= {"token-limit": 0, "refusal": 0}
    assert scores == dict.fromkeys(scores, 1) | imperfect
