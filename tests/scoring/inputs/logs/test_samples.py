import json
from itertools import combinations
from random import Random
from statistics import fmean, stdev

import pytest

from scoring.core.errors import InputError
from scoring.core.limits import Limits
from tests.in_process import minrank
from tests.support import GRID_ANSWERS, GRID_QUESTIONS, json_lines, write, zipped

SEEDS = [GRID_ANSWERS, dict.fromkeys("abcd", "[]"), GRID_ANSWERS | {"c": "?"}]
ROWS = [{"id": key, "answer": text} for seed in SEEDS for key, text in seed.items()]
LISTS = {key: [seed[key] for seed in SEEDS] for key in "abcd"}
FILES = zipped({f"seed{number}.json": json.dumps(seed) for number, seed in enumerate(SEEDS)})


def harness(filters):
    return json_lines(
        {"doc_id": at, "resps": [some], "filter": name}
        for name in filters
        for at, some in enumerate(LISTS.values())
    )


def choices(key):
    return {
        "custom_id": key,
        "response": {"body": {"choices": [{"message": {"content": t}} for t in LISTS[key]]}},
    }


SAME = {
    "files.zip": (FILES, "true"),
    "rows.jsonl": (json_lines(ROWS), "true"),
    "lists.json": (LISTS, "true"),
    "generated.json": ([{"generated": some} for some in LISTS.values()], "true"),
    "generations.json": ([{"id": key, "generations": some} for key, some in LISTS.items()], ""),
    "harness.jsonl": (harness("xy"), ""),
    "harness with the flag.jsonl": (harness("xy"), "true"),
    "choices.jsonl": (json_lines(map(choices, "abcd")), ""),
}


@pytest.mark.parametrize("name", SAME)
def test_samples_are_averaged_within_the_case_however_they_come(marked, name):
    content, samples = SAME[name]
    report = marked(content, name, samples=samples)
    assert report["sides"]["optimal_rate"]["right"] == 2 / 3
    assert report["sides"]["optimal_rate"]["total"] == 3
    assert report["sides"]["unreachable_f1"]["value"] == pytest.approx(2 * 2 / (3 + 2 + 3))
    assert report["verdicts"] == ["false_unreachable", "hit_obstacle", "malformed", "order_violation"]
    assert [case["flags"] for case in report["cases"]] == [["inconsistent"], [], ["inconsistent"], []]
    assert not any(case["correct"] for case in report["cases"])


def test_the_spread_and_pass_at_k_are_those_of_the_samples_scored_alone(marked):
    random = Random(1)
    seeds = [{key: random.choice([text, "[]", "?"]) for key, text in GRID_ANSWERS.items()} for _ in range(6)]
    alone = list(map(marked, seeds))
    metrics = marked({key: [seed[key] for seed in seeds] for key in "abcd"}, samples="true")["metrics"]
    assert metrics["sample_scores"] == [each["score"] for each in alone]
    assert metrics["sample_sd"] == stdev(metrics["sample_scores"]) > 0
    assert metrics["optimal_ratio"] == pytest.approx(
        fmean(each["metrics"]["optimal_ratio"] for each in alone)
    )
    for k in range(1, 7):
        passes = [
            any(each["cases"][at]["correct"] for each in some)
            for some in combinations(alone, k)
            for at in range(4)
        ]
        assert metrics[f"pass@{k}"] == pytest.approx(fmean(passes))


def test_equal_means_give_exactly_equal_scores(marked, questions):
    pack = questions([GRID_QUESTIONS[0] | {"id": f"q{number}"} for number in range(8)])

    def score(rights):
        rights += [0] * (8 - len(rights))
        return marked([[GRID_ANSWERS["a"]] * n + ["?"] * (3 - n) for n in rights], pack=pack, samples="true")[
            "score"
        ]

    assert score([1] * 7) == score([3, 3, 1]) == score([2, 2, 2, 1])


@pytest.mark.parametrize("name", ["files.zip", "rows.jsonl", "lists.json"])
def test_other_repeats_are_refused_with_the_remedy(marked, name):
    with pytest.raises(InputError, match="--samples"):
        marked(SAME[name][0], name)


def test_taking_only_the_first_of_a_list_is_announced(marked):
    assert "Only the first string" in marked(SAME["generated.json"][0])["summary"].warning


def test_leaving_out_a_wrong_sample_gains_nothing(marked):
    report = marked([row for row in ROWS if row != {"id": "a", "answer": "[]"}], samples="true")
    assert report["sides"]["optimal_rate"]["right"] == 2 / 3
    assert "missing for 1 question, and count as wrong: a." in report["summary"].warning


def test_an_atlas_can_require_samples(marked):
    assert marked(harness("x"), rules={"samples": "3"})["rules"] == {"samples": "3"}
    with pytest.raises(InputError, match=r"requires 4 samples of each question, and answers\.json has 3"):
        marked(harness("x"), rules={"samples": "4"})
    with pytest.raises(InputError, match="samples must be a whole number from 1 to 256"):
        marked(harness("x"), rules={"samples": "0"})


@pytest.mark.parametrize("limits", [Limits(path_samples=2), Limits(path_answers=11)])
def test_too_many_samples_are_refused(marked, limits):
    with pytest.raises(InputError, match="brings the samples of a question to 3"):
        marked(FILES, "a.zip", samples="true", limits=limits)


def test_samples_follow_their_questions_to_a_later_version(marked, questions, four_questions):
    first = marked(harness("x"))
    later = questions([*GRID_QUESTIONS[:0:-1], GRID_QUESTIONS[0] | {"id": "new"}])
    report = marked(harness("x"), pack=later, made_for=four_questions, earlier=first["run"])
    assert report["cases"][:3] == first["cases"][:0:-1]
    assert (report["summary"].cases_reused, report["metrics"]["samples"]) == (3, 3)


def test_the_command_takes_several_files_only_as_samples(tmp_path):
    atlas = write(tmp_path / "q.jsonl", json_lines(GRID_QUESTIONS))
    files = [
        write(tmp_path / name / "a.json", json.dumps(s))
        for name, s in zip(("1", ".2", "3"), SEEDS, strict=True)
    ]

    assert "Each question's 3 samples are averaged" in minrank("score", atlas, "--samples", *files).stdout
    for arguments, message in (
        (files, "add --samples"),
        ([*files, files[0], "--samples"], "given twice"),
        ([*files, write(tmp_path / "b.txt", "[]"), "--samples"], "needs a suffix"),
    ):
        assert message in minrank("score", atlas, *arguments, status=2).stderr
