import json

import pandas as pd
import pytest

from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.plugins.testing import KindContract
from tests.support import json_lines, write

KEY = "PhotoId,Animal\n1,cat\n2,dog\n3,cat\n4,dog\n5,owl\n"
SAID = {"1": "cat", "2": "cat", "3": "Cat", "4": "", "5": "owl"}
LINES = "".join(f"{key},{label}\n" for key, label in reversed(SAID.items()))
VERDICTS = ["right", "wrong", "right", "unanswered", "right"]


def verdicts(run):
    return [each.verdict for each in run.judgements]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", f"PhotoId,Animal\n{LINES}"),
        ("a.csv", f"id,prediction\n{LINES}".replace("4,\n", "")),
        ("a.csv", f"row,guess\n{LINES}"),
        ("a.csv", LINES),
        ("a.csv", "id,animal,confidence\n" + LINES.replace("\n", ",0.9\n")),
        ("a.csv", "Photo Id;Animal;Pred\n" + "".join(f"{key}.0;dog;{each}\n" for key, each in SAID.items())),
        ("a.csv", ",0\n" + "".join(f"{at},{each}\n" for at, each in enumerate(SAID.values()))),
        ("a.txt", "cat\ncat\nCat\n\nowl\n\n"),
        ("a.csv", 'animal\ncat\ncat\nCat\n""\nowl\n'),
        ("a.json", json.dumps(SAID | {"4": None})),
        ("a.json", json.dumps(list(SAID.values()))),
        ("a.jsonl", json_lines({"photo_id": int(key), "response": each} for key, each in SAID.items())),
    ],
)
def test_predictions_read_alike_however_they_were_saved(load, name, content):
    assert verdicts(load(KEY).score(content, name)) == VERDICTS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,pred\n1,cat\n9,dog\n", "line 3: the id '9' is unknown"),
        ("id,pred\n1,cat\n1,dog\n", "line 3: it repeats the id '1'"),
        ("id,pred\n1,cat\n1,cat\n", "line 3: it repeats the id '1'"),
        ("cat\ndog\ncat\n", "has 3 rows and the atlas has 5 questions"),
        ("id,pred\n1,0.93\n2,1.0\n3,2e-05\n", "has probabilities, and this atlas wants one label"),
        ('id,pred\n1,"[0.9, 0.1]"\n', "has probabilities"),
        ("0\n1\n0\n1\n2\n", "has none of this atlas's labels. It has 0, 1, 2"),
        ("id,cat,dog\n1,0.9,0.1\n", "a column of probabilities for each class"),
        ("id,pred,response\n1,cat,cat\n", "It could be pred, response"),
        ("PhotoId,Animal,gpt4\n1,cat,dog\n", "It could be animal, gpt4"),
        ("0\ncat\ndog\ncat\ndog\nowl\n", "If the first is a heading, call it answer"),
        ("PhotoId\n1\n2\n3\n4\n5\n", "has no one column of answers"),
    ],
)
def test_a_faulty_submission_is_refused_with_the_cause(load, content, message):
    with pytest.raises(InputError, match=message):
        load(KEY).score(content)


def test_missing_ids_and_many_strange_labels_get_a_warning(load):
    warning = load(KEY).score("id,pred\n1,0\n2,1\n3,cat\n").evaluation.report.warning
    assert warning.startswith(
        "There is no answer for 2 of the 5 ids.\n"
        "2 of the 5 answers are none of the key's labels, and count as wrong.\n1: It ends with '0'."
    )


@pytest.mark.parametrize(
    ("key", "said"), [("1\n0\n1", "True\nFalse\nFalse"), ("True\nFalse\nTrue", "1.0\n0\n0")]
)
def test_booleans_are_ones_and_zeros(load, key, said):
    assert verdicts(load(key, "key.txt").score(said)) == ["right", "right", "wrong"]


def test_metrics_are_scikit_learns(load):
    """The figures are those of version 1.9.1. `fox` is a class for macro F1, though no case has it."""
    run = load("cat\ndog\ncat\ndog\nowl\ncat\ncat", "key.txt").score("cat\ncat\nfox\ndog\ndog\ncat\ncat")
    assert run.metrics == pytest.approx({"accuracy": 4 / 7, "balanced_accuracy": 5 / 12, "macro_f1": 0.3125})
    assert run.sides == {"cat": 0.75, "dog": 0.5, "owl": 0}


def test_any_of_several_answers_is_right_and_a_column_gives_the_sides(load):
    rows = [
        {"question": "?", "lang": lang, "answers": answers}
        for lang, answers in (("en", ["NYC", "New York"]), ("EN", ["Rome"]), ("fr", ["Londres"]))
    ]
    assert load(rows, sides="Lang").score("new york\nParis\nlondres.").sides == {"en": 0.5, "fr": 1}


def test_rows_without_ids_follow_the_questions_that_they_hold(load):
    key = load(rows := [{"question": f"{n} and {n}?", "answer": f"#### {2 * n}"} for n in range(4)])
    said = [row | {"response": str(each)} for row, each in zip(rows, (0, 2, 4, 7), strict=True)]
    assert verdicts(key.score(said[::-1])) == ["right", "right", "right", "wrong"]
    assert verdicts(run := key.score(said[1:])) == ["unanswered", "right", "right", "wrong"]
    assert "matched by question" in str(run)
    said[0]["question"] = "Reworded"
    assert key.score(said).score == 0.75
    with pytest.raises(InputError, match="line 4: its question is not one of the atlas's"):
        key.score(said[::-1])


def test_a_question_overrules_a_number_that_only_looks_like_an_id(load):
    sums = [{"question": f"{n}+{n}?", "answer": f"#### {2 * n}"} for n in range(1, 6)]
    key = load([{"id": n, **row} for n, row in enumerate(sums, 1)])
    # Inspect numbers the samples from 1 after it has shuffled them.
    samples = [
        {"id": n, "epoch": 1, "input": row["question"], "output": {"completion": row["answer"]}}
        for n, row in enumerate(reversed(sums), 1)
    ]
    log = {"plan": {}, "status": "success", "eval": {"model": "m", "task": "t"}, "samples": samples}
    assert key.score(json.dumps(log), "log.json").score == 1
    from_one = [{"id": n, "question": row["question"], "pred": 2 * n} for n, row in enumerate(sums[:3], 1)]
    assert verdicts(load(sums).score(from_one)) == ["right"] * 3 + ["unanswered"] * 2


def test_a_shuffled_frame_in_parquet_goes_by_its_index(load):
    frame = pd.DataFrame({"pred": ["cat", "dog", "owl"]}).iloc[[2, 0, 1]]
    assert load("cat\ndog\ncat", "key.lst").score(frame.to_parquet(), "a.parquet").sides == {
        "cat": 0.5,
        "dog": 1,
    }


@pytest.mark.parametrize("form", ["csv", "parquet", "json"])
def test_the_index_of_part_of_a_frame_is_not_taken_for_ids_that_begin_at_one(load, form):
    part = getattr(pd.DataFrame({"pred": ["cat", "dog", "cat", "dog", "owl"]}).iloc[2:], f"to_{form}")()
    with pytest.raises(InputError, match=r"either ids or row numbers\. Give it a column called photo_id"):
        load(KEY).score(part, f"a.{form}")
    from_zero = load("id,label\n0,cat\n1,dog\n2,cat\n3,dog\n4,owl\n")
    assert verdicts(from_zero.score(part, f"a.{form}")) == ["unanswered"] * 2 + ["right"] * 3


def test_one_odd_reply_does_not_turn_the_others_commas_into_points(load):
    key = load("answer\n1250\n3400\n7\n", match="number")
    assert verdicts(key.score([{"answer": each} for each in ("1,250", "3,400", "7,8")]))[:2] == ["right"] * 2


def test_what_is_nested_or_binary_is_refused_with_the_remedy(load):
    rows = [{"id": at, "output": {"label": "cat", "p": 0.5}} for at in range(1, 6)]
    with pytest.raises(InputError, match=r"answer field: output\.label, output\.p"):
        load(KEY).score(rows)
    with pytest.raises(InputError, match="If the rows are nested, save them alone"):
        load(KEY).score(json.dumps({"model": "m", "out": {"test": rows}}), "a.json")
    with pytest.raises(InputError, match="line 1: its output is nested"):
        load(rows)
    with pytest.raises(InputError, match="row 1: its paragraphs is nested"):
        load(json.dumps({"data": [{"title": each, "paragraphs": [{"qas": []}]} for each in "ab"]}), "a.json")
    with pytest.raises(InputError, match="is a NumPy array"):
        load(b"\x93NUMPY\1\0" + bytes(300), "key.npy")


def test_samples_are_averaged(load):
    rows = [{"id": key, "generations": ["cat", "dog"], "cost_usd": 0.5} for key in "12345"]
    run = load(KEY, samples="2").score(rows)
    assert (run.sides, run.metrics["pass@2"]) == ({"cat": 0.5, "dog": 0.5, "owl": 0}, 0.8)
    assert (run.metrics["accuracy"], run.evaluation.report.usage.cost_usd) == (0.4, 2.5)


def test_a_site_takes_no_bare_lines_if_the_download_has_another_order(load):
    key = load("id,label\nb,cat\na,dog\nc,cat\n")
    with pytest.raises(InputError, match="Give each answer its id"):
        key.score("cat\ndog\ncat", local=False)
    run = key.score("cat\ndog\ncat")
    assert (run.score, "in the key's order" in run.evaluation.report.warning) == (1, True)


def test_replies_follow_their_ids_or_their_questions_to_a_later_version(load):
    old = load("id,label,usage\n1,cat,public\n2,dog,ignored\n3,dog,public\n")
    new = load("id,label\n3,cat\n2,dog\n4,dog\n")
    assert verdicts(new.score("cat\ndog\ndog", made_for=old)) == ["wrong", "right", "unanswered"]
    old, new = (
        load([{"question": f"{n}+{n}?", "answer": f"#### {2 * n}"} for n in some])
        for some in ((1, 2, 3), (2, 3))
    )
    assert verdicts(new.score("2\n4\n7", made_for=old)) == ["right", "wrong"]


@pytest.mark.parametrize("log", ["harness-quiz", "harness-facts", "harness-sums", "inspect-quiz"])
def test_real_logs_are_matched_by_their_rows_and_questions(load, recorded, log):
    """The tools were given the questions in reverse, and the harness one subject at a time."""
    run = load(recorded / f"{log.partition('-')[2]}.jsonl").score(recorded / log)
    assert verdicts(run) == ["right", "right", "right", "wrong"] * 3
    assert run.evaluation.report.entry_name.startswith(("mock/m", "mockllm/m"))


@pytest.mark.parametrize(
    ("key", "rules"),
    [(KEY, {}), ("id,y\n" + "".join(f"{n},{n}.5\n" for n in range(1, 6)), {"match": "value"})],
)
def test_one_answer_is_judged_as_in_a_batch(load, key, rules):
    said, key = ["I say cat.", 2.5, None, ["a", "b"], "\ud800"], load(key, **rules)
    judge = key.kind.answer_judge(key.pack, Limits())
    batch = key.score([{"id": at, "answer": each} for at, each in enumerate(said, 1)]).judgements
    assert [judge(at, each) for at, each in enumerate(said)] == list(batch)


class TestContract(KindContract):
    kind, answer_marker, upload_marker = "answers", "Hidden reason", "ferret"

    @pytest.fixture(autouse=True)
    def files(self, tmp_path):
        rows = (f"q{n},Text {n},{'xy'[n % 2]},Hidden reason,g{n // 6}\n" for n in range(12))
        self.atlas = write(tmp_path / "key.csv", "".join(["id,text,label,explanation,group\n", *rows]))
        self.submission = write(tmp_path / "mine.csv", "id,pred\nq0,x\nq1,y\nq2,ferret\nq3,x\n")
