"""Real keys and predictions, against figures that scikit-learn or a direct count gave."""

import gzip
import json
import re
from collections import Counter

import pytest

from scoring.core.cases import Pool


@pytest.mark.parametrize(
    ("task", "classes", "accuracy", "macro_f1", "worst"),
    [
        ("hate", 2, 0.5768, 0.5547, 526 / 1718),
        ("emotion", 4, 0.8339, 0.7983, 76 / 123),
        ("emoji", 20, 0.4602, 0.3155, 14 / 1010),
    ],
)
def test_tweeteval(load, reference_keys, task, classes, accuracy, macro_f1, worst):
    key, predictions = (reference_keys / f"tweeteval/{task}-{each}.txt" for each in ("labels", "predictions"))
    run = load(key).score(predictions)
    assert (len(run.sides), run.score) == (classes, worst)
    assert [round(run.metrics[name], 4) for name in ("accuracy", "macro_f1")] == [accuracy, macro_f1]


def test_gsm8k_has_its_authors_verdicts(load, reference_keys):
    key = load(reference_keys / "gsm8k/test.jsonl.gz", audit=True)
    assert key.findings == []
    for model, right in (("6b_finetuning", 286), ("175b_verification", 742)):
        run = key.score(reference_keys / f"gsm8k/{model}.jsonl.gz")
        verdicts = "".join(str(int(each.correct)) for each in run.judgements)
        assert verdicts == (reference_keys / f"gsm8k/{model}-correct.txt").read_text().strip()
        assert run.score == right / 1319


@pytest.mark.parametrize(
    ("model", "right", "engineering", "blank"),
    [("Phi-3-mini-4k-instruct", 4991, 218, 1855), ("Meta-Llama-3_1-70B-Instruct", 7556, 444, 0)],
)
def test_mmlu_pro_letters(load, reference_keys, model, right, engineering, blank):
    key = load(reference_keys / "mmlu-pro/key.csv", sides="category")
    totals = key.score(reference_keys / f"mmlu-pro/{model}-letters.csv").result.totals
    assert (totals.correct, totals.sides["engineering"]) == (right, (engineering, 969))
    assert totals.counts.get("unanswered", 0) == blank


@pytest.mark.parametrize(
    ("model", "by_pattern", "category", "missing", "right", "differences"),
    [
        ("Llama-2-7b-hf", (2207, 2061), ("math", 113), 0, 2209, {"unmarked": 39, "hedged": 19}),
        (
            "gemini-1.5-pro-002",
            (8636, 23),
            ("law", 607),
            12,
            8639,
            {"unmarked": 7, "hedged": 1, "word": 6, "boxed": 3},
        ),
    ],
)
def test_mmlu_pro_texts_differ_from_the_benchmarks_pattern_only_in_known_ways(
    load, reference_keys, model, by_pattern, category, missing, right, differences
):
    """The benchmark takes the last match of one pattern. The differences are:

    - unmarked: it finds nothing, and the last candidate counts. That is a letter stated in other words, as in
      "The most effective program is (G)", or one that a reply mentions before it breaks off;
    - hedged: it takes the first of "The answer is (A), (B) and (C)";
    - word: it takes the C of "The answer is (Cannot be determined)";
    - boxed: it misses a later "The final answer is \\boxed{F}".
    """
    key, path = load(reference_keys / "mmlu-pro/key.csv"), reference_keys / f"mmlu-pro/{model}.jsonl.gz"
    run, answers = key.score(path), key.answers
    texts = {
        str(row["question_id"]): row["generation"]
        for row in map(json.loads, gzip.decompress(path.read_bytes()).splitlines())
    }
    theirs = {id_: [None, *re.findall(r"answer is \(?([A-J])\)?", text)][-1] for id_, text in texts.items()}
    agreed = [id_ for id_, letter in theirs.items() if letter == answers[id_]]
    assert (len(agreed), list(theirs.values()).count(None)) == by_pattern
    rows, found = {row["id"]: row for row in run.rows()}, Counter()
    assert sum(rows[id_]["groups"]["category"] == category[0] for id_ in agreed) == category[1]
    assert len(rows) - len(texts) == missing
    for id_, text in texts.items():
        if (ours := rows[id_]["answer"]) != theirs[id_]:
            found[
                "unmarked" if not theirs[id_]
                else "hedged" if rows[id_]["verdict"] == "hedged"
                else "word" if "answer is (Cannot" in text
                else "boxed" if f"\\boxed{{{ours}}}" in text
                else id_
            ] += 1  # fmt: skip
    assert (run.result.totals.correct, found) == (right, differences)


@pytest.mark.parametrize(
    ("pool", "figures", "within_50"),
    [
        (Pool.PUBLIC, (0.4583, 55.9581, 44.868), (167, 273)),
        (Pool.PRIVATE, (0.5464, 53.5272, 43.9182), (90, 148)),
    ],
)
def test_regression(load, reference_keys, pool, figures, within_50):
    key, predictions = (reference_keys / f"regression/{each}.csv" for each in ("solution", "submission"))
    run = load(key).score(predictions, pool=pool)
    assert tuple(round(each, 4) for each in (run.score, run.metrics["rmse"], run.metrics["mae"])) == figures
    assert (
        load(key, tolerance="50").score(predictions, pool=pool).result.totals.sides["accuracy"] == within_50
    )
