import json
from math import comb

import pytest

from scoring.atlas.pack import Pack
from scoring.core.cases import Pool
from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.evaluation.comparison import compare
from scoring.evaluation.prepare import PrepareTask
from scoring.evaluation.results import Results
from scoring.evaluation.score import ScoreTask
from tests.scoring.evaluating import evaluate
from tests.support import GRID_ANSWERS, GRID_QUESTIONS, folder, json_lines, run_file, write


def report(rights, total=1, **changes):
    """With one side, and a case for each number."""
    cases = [
        {
            "id": f"c{n}",
            "verdict": "right" if right == total else "not_right",
            "correct": right == total,
            "sides": {"side": {"right": right, "total": total}},
            "detail": "Why\x1b.",
        }
        for n, right in enumerate(rights)
    ]
    side = {"right": sum(rights), "total": total * len(rights)}
    score = side["right"] / side["total"]
    return {"digest": "d", "track": "t", "score": score, "sides": {"side": side}, "cases": cases} | changes


@pytest.fixture
def compared(minrank, tmp_path):
    def compared(before, after, *flags):
        for name, content in (("a.json", before), ("b.json", after)):
            write(tmp_path / name, content if isinstance(content, bytes) else json.dumps(content))
        return minrank("compare", "a.json", "b.json", *flags)

    return compared


def test_reports_with_different_sides_are_compared_on_those_that_both_have(compared):
    after = report([1, 0], score=0)
    after["sides"]["added"] = {"right": 0, "total": 2}
    for case in after["cases"]:
        case["sides"]["added"], case["correct"] = {"right": 0, "total": 1}, False
    done = compared(report([1, 1]), after, "--json")
    found = json.loads(done.stdout)
    assert (found["score"], list(found["sides"])) == ({"before": 1, "after": 0.5}, ["side"])
    assert ([case["id"] for case in found["broken"]], found["tested"]) == (["c1"], "score")
    assert "Only one report has added" in done.stderr
    assert compared(report([1, 0]), after).returncode == 0


def test_reports_of_two_revisions_are_compared_with_a_warning(compared):
    """A report of the first release states no revision."""
    assert "revisions differ: 1 and 2" in compared(report([1]), report([1], revision="2")).stderr
    assert not compared(report([1]), report([1], revision="1")).stderr


def test_it_lists_what_was_broken_and_fixed_whatever_the_order_of_cases(compared):
    before = report([1, 0, 0, 1])
    before["cases"].reverse()
    done = compared(json.dumps(before).encode("utf-16"), report([0, 1, 1, 1]))
    assert done.stdout.splitlines() == [
        "score  0.5000 -> 0.7500  +0.2500",
        "side   0.5000 -> 0.7500  +0.2500",
        "",
        "broken: c0  right -> not right  Why\\x1b.",
        "",
        "fixed: c1  not right -> right",
        "fixed: c2  not right -> right",
        "",
        "Of 4 cases: 1 broken, 2 fixed.",
        "Paired test of the score: p is about 1. The gap is no more than chance could explain.",
        "The score rose, but 1 case broke.",
        "A regression, by --fail-on any.",
    ]


@pytest.mark.parametrize(
    ("before", "after", "codes"),
    [
        ([2, 0], [2, 0], [0, 0, 0]),
        ([0] * 20, [2] * 20, [0, 0, 0]),
        ([2, 0, 0], [0, 2, 2], [1, 0, 0]),
        ([1, 0], [0, 2], [1, 0, 0]),
        ([2, 2, 0], [2, 0, 0], [1, 1, 0]),
        ([2] * 20, [0] * 20, [1, 1, 1]),
    ],
)
def test_what_counts_as_a_regression(compared, before, after, codes):
    levels = ([], ["--fail-on", "score"], ["--fail-on", "significant"])
    assert [compared(report(before, 2), report(after, 2), *flags).returncode for flags in levels] == codes


@pytest.mark.parametrize("tested", ["score", "cases right"])
def test_with_one_plain_side_or_no_tallies_the_test_is_mcnemars(compared, tested):
    before, after = report([1] * 9 + [0] * 3 + [1] * 5), report([0] * 9 + [1] * 3 + [1] * 5)
    if tested != "score":
        del after["cases"][0]["sides"]
    found = json.loads(compared(before, after, "--json").stdout)
    assert found["p_value"] == pytest.approx(2 * sum(comb(12, k) for k in range(4)) / 2**12, abs=0.02)
    assert (found["tested"], found["regression"], len(found["broken"])) == (tested, True, 9)
    assert found["fixed"][0] == {"id": "c9", "before": "not_right", "after": "right"}


def test_reports_give_the_same_test_as_the_stored_results(compared, tmp_path):
    rows = [row | {"id": f"{row['id']}{n}"} for n in range(6) for row in GRID_QUESTIONS]
    pack, limits, reports = tmp_path / "pack", Limits(), []
    PrepareTask(path=write(tmp_path / "q", json_lines(rows)), name="q.jsonl", pack=pack, limits=limits)()
    good = list(GRID_ANSWERS.values()) * 6
    for name, answers in (("1", good), ("2", ["[]"] * 9 + ["?"] * 3 + good[12:])):
        path, results = write(tmp_path / "answers", json.dumps(answers)), tmp_path / name
        task = ScoreTask(path=path, name="a.json", pack=pack, results=results, limits=limits)
        reports.append(evaluate(task).report)
    with Pack(pack) as atlas, Results(tmp_path / "1") as first, Results(tmp_path / "2") as second:
        stored = compare(atlas.metadata, first.verdicts_only, second.verdicts_only, Pool.PUBLIC, "")
    found = json.loads(compared(*reports, "--json").stdout)
    assert (found["tested"], found["p_value"], len(found["broken"])) == ("score", stored.chance, 4)


def test_the_private_cases_are_compared_only_when_asked(compared):
    before, after = report([1], private=report([1])), report([1], private=report([0]), track="u")
    assert [compared(before, after, *flags).returncode for flags in ([], ["--private"])] == [0, 1]
    assert compared(before, after).stderr == "The tracks differ: t and u.\n"
    with pytest.raises(InputError, match=r"a\.json has no private cases"):
        compared(report([1]), after, "--private")


@pytest.mark.parametrize(
    ("after", "message"),
    [
        (report([1], digest="e"), "are of different atlases"),
        (report([1, 1]), "do not cover the same cases"),
        (report([1], score=7), r"b\.json, at score: "),
        (report([1], sides={"side": {"right": 2, "total": 1}}), "right is more than total"),
        (b"", r"b\.json is empty\. A report is what minrank score --json prints"),
        (b"score 0.5", r"b\.json is not valid JSON at line 1"),
        ([], "should be an object"),
    ],
)
def test_reports_that_cannot_be_compared_are_refused(compared, after, message):
    with pytest.raises(InputError, match=message):
        compared(report([1]), after)


def test_reports_without_fingerprints_are_matched_by_id_only_when_that_is_asked_for(compared):
    before, after = report([1, 1, 0]), report([1, 0, 1, 0, 0], digest="other")
    del before["cases"][0]
    before |= {"score": 0.5, "sides": {"side": {"right": 1, "total": 2}}}
    with pytest.raises(InputError, match=r"a\.json lacks fingerprints .* or add --by-id"):
        compared(before, after, "--shared-cases")
    done = compared(before, after, "--by-id", "--json")
    found = json.loads(done.stdout)
    assert found["score"] == {"before": 0.5, "after": 0.5}
    assert [[case["id"] for case in found[each]] for each in ("broken", "fixed")] == [["c1"], ["c2"]]
    assert "leaves out 0 of a.json and 3 of b.json" in done.stderr


def test_cases_are_shared_by_their_content_when_an_insertion_moves_their_ids(minrank, tmp_path):
    questions = [{key: value for key, value in each.items() if key != "id"} for each in GRID_QUESTIONS]
    answers = list(GRID_ANSWERS.values())

    def scored(name, questions, answers):
        write(tmp_path / "atlas.jsonl", json_lines(questions))
        write(tmp_path / "answers.jsonl", json_lines({"answer": each} for each in answers))
        write(tmp_path / name, minrank("score", "atlas.jsonl", "answers.jsonl", "--json").stdout)

    def changes(after):
        done = minrank("compare", "before.json", after, "--shared-cases", "--json")
        found = json.loads(done.stdout)
        return (
            done.returncode,
            [[case["id"] for case in found[each]] for each in ("broken", "fixed")],
            done.stderr,
        )

    scored("before.json", questions, answers)
    scored("inserted.json", [questions[0] | {"n": 7}, *questions], ["banana", *answers])
    status, cases, said = changes("inserted.json")
    assert (status, cases) == (0, [[], []])
    assert "the 4 cases with the same content" in said

    scored("broken.json", [questions[0] | {"n": 7}, *questions], [answers[0], "banana", *answers[1:]])
    assert changes("broken.json")[:2] == (1, [["1"], []])

    scored("edited.json", [questions[0] | {"obstacles": [[0, 1]]}, *questions[1:]], answers)
    status, cases, said = changes("edited.json")
    assert cases == [[], []]
    assert "leaves out 1 of before.json and 1 of edited.json" in said


def test_two_run_files_compare_as_their_reports_do(minrank, tmp_path):
    runs = {"old.json": GRID_ANSWERS, "new.json": GRID_ANSWERS | {"a": "[]"}}
    folder(tmp_path, {"q.jsonl": json_lines(GRID_QUESTIONS)} | {k: json.dumps(v) for k, v in runs.items()})
    for name in runs:
        write(tmp_path / f"report-{name}", minrank("score", "q.jsonl", name, "--json").stdout)
    expected = minrank("compare", "report-old.json", "report-new.json").stdout
    assert "broken: a  optimal -> false unreachable" in expected
    for before in ("old.json", "report-old.json"):
        done = minrank("compare", before, "new.json", "--atlas", "q.jsonl")
        assert (done.returncode, done.stdout) == (1, expected)
    with pytest.raises(InputError, match="To score a run, add --atlas"):
        minrank("compare", *runs)


def test_runs_that_carry_their_questions_need_no_atlas(compared):
    before, after, other = (run_file("S", "m", *how).encode() for how in (("ac", "a"), ("ac",), ("bc",)))
    assert "fixed: 0  malformed -> optimal" in compared(before, after).stdout
    with pytest.raises(InputError, match="are of different atlases"):
        compared(before, other)
