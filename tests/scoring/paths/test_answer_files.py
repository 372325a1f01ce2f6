import csv
import gzip
import io

import pandas as pd
import pytest

from scoring.core.errors import InputError
from tests.support import GRID_ANSWERS, GRID_QUESTIONS, GRID_VERDICTS, json_lines, zipped

ROWS = [{"id": key, "answer": answer} for key, answer in GRID_ANSWERS.items()]
TEXTS = list(GRID_ANSWERS.values())
RUN = [
    {"generated_answer": answer, "start": q["start"], "end": q["goals"], "obs": q["obstacles"], "n": q["n"]}
    for q, answer in zip(GRID_QUESTIONS, TEXTS, strict=True)
]


def table(header=("id", "answer"), rows=None, **dialect):
    csv.writer(out := io.StringIO(), **dialect).writerows([header, *(rows or GRID_ANSWERS.items())])
    return out.getvalue()


def batch(key, answer):
    body = {"choices": [{"message": {"content": answer}}]}
    return {
        "id": f"batch_{key}",
        "custom_id": key,
        "response": {"status_code": 200, "body": body},
        "error": None,
    }


def responses(key, answer):
    thought = {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "Answer: [(9, 9)]"}]}
    said = {"type": "message", "content": [{"type": "output_text", "text": answer}]}
    usage = {"input_tokens": 30, "input_tokens_details": {"cached_tokens": 20}, "output_tokens": 5}
    return {"custom_id": key, "response": {"body": {"model": "m", "output": [thought, said], "usage": usage}}}


def anthropic(key, answer):
    blocks = [{"type": "thinking", "thinking": "Answer: [(9, 9)]"}]
    blocks += ({"type": "text", "text": part} for part in (answer[:1], answer[1:]))
    usage = {"input_tokens": 10, "cache_read_input_tokens": 20, "output_tokens": 5}
    message = {"model": "m", "content": blocks, "usage": usage}
    return {"custom_id": key, "result": {"type": "succeeded", "message": message}}


def harness(position, filter_name):
    doc, resps = GRID_QUESTIONS[position], [[TEXTS[position]]]
    return {
        "doc_id": position,
        "doc": doc,
        "resps": resps,
        "filtered_resps": [filter_name],
        "filter": filter_name,
    }


SAME = {
    "strings.json": TEXTS,
    "strings.jsonl": json_lines(TEXTS),
    "object.json": dict(reversed(GRID_ANSWERS.items())),
    "wrapped.json": {"Model": "x", "Answers": GRID_ANSWERS},
    "keyed rows.json": {row["id"]: {"answer": row["answer"]} for row in ROWS},
    "rows.json": ROWS[::-1],
    "rows with no extension": json_lines(ROWS),
    "repeats.jsonl": json_lines(ROWS + ROWS[:2]),
    "joined.jsonl": "\ufeff" + json_lines(ROWS[:2]) + "\r\n\ufeff" + json_lines(ROWS[2:]),
    "run.json": {"dataset_name": "x", "generations": RUN},
    "with questions.jsonl": json_lines(q | {"Answer": GRID_ANSWERS[q["id"]]} for q in GRID_QUESTIONS[::-1]),
    "generated.json": [{"generated": [text, "other"], "ground_truth": "up"} for text in TEXTS],
    "predicted.json": [{"predicted": text, "n": 1, "start": 1700000000.5} for text in TEXTS],
    "batch.jsonl": json_lines(batch(*pair) for pair in reversed(GRID_ANSWERS.items())),
    "samples.jsonl": json_lines(harness(position, name) for name in "xy" for position in (3, 1, 2, 0)),
    "plain.csv": table(),
    "tabs.tsv": table(delimiter="\t"),
    "semicolons.csv": "sep=;\r\n" + table(delimiter=";"),
    "header.csv": table((" ID ", "Generated Answer")),
    "titled.csv": "[draft] Answers, second try\r\n,\r\n" + table().replace("\r\n", "\r\n\r\n,\r\n"),
    "frame.csv": table(("", "answer", "id", ""), [(i, r["answer"], r["id"], "") for i, r in enumerate(ROWS)]),
    "column.csv": table(["answer"], [[text] for text in TEXTS]),
    "marked.csv": table().encode("utf-8-sig"),
    "wide.txt": table(delimiter="\t").encode("utf-16"),
    "responses.jsonl": json_lines(responses(*pair) for pair in GRID_ANSWERS.items()),
    "completions.jsonl": json_lines(
        batch(key, "") | {"response": {"body": {"choices": [{"text": text}]}}}
        for key, text in GRID_ANSWERS.items()
    ),
    "anthropic.jsonl": json_lines(anthropic(*pair) for pair in GRID_ANSWERS.items()),
    "notebook.zip": zipped({"a.jsonl": json_lines(ROWS), ".ipynb_checkpoints/a-checkpoint.jsonl": "[]"}),
    "twice packed.zip": zipped({"a.csv.gz": gzip.compress(table().encode())}),
    "results_2026-01-01T10-00-00.json": ROWS,
    "packed.csv.gz": gzip.compress(table().encode()),
    "packed.zip": zipped(
        {"run1/a.jsonl": json_lines(ROWS), "run1/README.md": "", "__MACOSX/run1/._a.jsonl": ""}
    ),
}


@pytest.mark.parametrize("name", SAME)
def test_every_way_of_saving_the_answers_scores_the_same(marked, name):
    report = marked(SAME[name], name)
    assert report["verdicts"] == GRID_VERDICTS
    assert report["score"] == 1 / 3


def test_fields_can_be_named_by_dotted_paths(marked):
    rows = [
        {"Meta": {"Key": row["id"]}, "out": [{"text": row["answer"]}], "answer": "[]"} for row in ROWS[::-1]
    ]
    report = marked(rows, id_field="meta.key", answer_field="out.0.text")
    assert report["verdicts"] == GRID_VERDICTS
    assert "with the answers at out.0.text, and matched by meta.key" in report["summary"].read_as
    flat = marked(table(("meta.key", "Reply")), "a.csv", id_field="meta.key", answer_field="reply")
    assert flat["verdicts"] == GRID_VERDICTS


def test_a_missing_or_errored_row_is_malformed_and_counted(marked):
    failed = {"custom_id": "b", "response": None, "error": {"code": "server_error"}}
    limited = batch("c", "[]") | {"response": {"status_code": 429, "body": {}}}
    retried = failed | {"custom_id": "a"}
    report = marked(json_lines([batch("a", TEXTS[0]), retried, failed, limited]), "out.jsonl")
    assert report["verdicts"] == ["optimal", "malformed", "malformed", "malformed"]
    assert report["summary"].totals.counts["unanswered"] == 3
    assert marked(json_lines(ROWS[2:3]), "one.jsonl")["verdicts"][2:] == ["correct_unreachable", "malformed"]


def test_an_answer_that_a_data_frame_wrote_as_nan_is_only_malformed(marked):
    rows = [{"ID": "a", "Answer": TEXTS[0]}, *[{"ID": "b", "Answer": float("nan")}] * 2]
    assert marked(rows)["verdicts"][:2] == ["optimal", "malformed"]


def test_an_empty_answer_keeps_its_place_in_a_column(marked):
    report = marked('answer\n""\n[(0, 0), (1, 0)]\n\n[]\n""\n', "a.csv")
    assert report["verdicts"] == ["malformed", "hit_obstacle", "correct_unreachable", "malformed"]


def test_numbers_match_ids_however_they_are_typed(questions, marked):
    pack = questions([{name: value for name, value in q.items() if name != "id"} for q in GRID_QUESTIONS])
    rows = [{"id": key, "answer": text} for key, text in zip((0, 1.0, " 2", "3.0"), TEXTS, strict=True)]
    assert marked(rows[::-1], pack=pack)["verdicts"] == GRID_VERDICTS


@pytest.mark.parametrize(
    ("about", "name"),
    [({}, "org/m"), ({"think_mode": False}, "org/m"), ({"think_mode": True}, "org/m, thinking")],
)
def test_a_run_file_names_itself(marked, about, name):
    assert marked({"generations": RUN, "model_name": "org/m", **about})["summary"].entry_name == name


@pytest.mark.parametrize("row", [responses, anthropic])
def test_a_batch_gives_its_model_and_its_tokens(marked, row):
    expired = (
        {"custom_id": "d", "result": {"type": "expired"}}
        if row is anthropic
        else batch("d", "") | {"error": "x"}
    )
    report = marked(json_lines([*map(row, "abc", TEXTS), expired]), "out.jsonl", cost="$0.06")
    assert report["summary"].entry_name == "m"
    assert report["cases"][3]["flags"] == ["unanswered"]
    tokens = {"input_tokens": 90, "output_tokens": 15, "tokens_per_answer": 35}
    assert report["usage"] == tokens | {"cost_usd": 0.06, "cost_usd_per_1000": 20}


def test_text_on_either_side_of_a_tool_call_is_kept_apart(marked):
    row = anthropic("a", "")
    row["result"]["message"]["content"] = [
        {"type": "text", "text": "I will search first"},
        {"type": "server_tool_use", "name": "code_execution"},
        {"type": "text", "text": "Answer: right right"},
    ]
    assert marked([row])["verdicts"][0] == "optimal"


def test_responses_name_the_settings_that_all_of_them_state(marked):
    rows = [responses(*pair) for pair in GRID_ANSWERS.items()]
    for number, row in enumerate(rows):
        row["response"]["body"] |= {"reasoning": {"effort": "low"}, "top_p": 1.0, "max_output_tokens": number}
    assert marked(rows)["summary"].entry_name == "m, reasoning_effort=low, top_p=1"


def test_litellms_prompt_tokens_already_hold_the_cached_ones(marked):
    usage = {"prompt_tokens": 30, "completion_tokens": 5}
    usage |= {"cache_read_input_tokens": 15, "cache_creation_input_tokens": 5}
    assert marked([row | {"usage": usage} for row in ROWS])["usage"]["tokens_per_answer"] == 35


def test_one_choice_of_two_is_not_charged_for_both(marked):
    rows = [row | {"choices": [{"text": "[]"}] * 2, "usage": {"completion_tokens": 8}} for row in ROWS]
    assert marked(rows, answer_field="choices.0.text")["usage"]["tokens_per_answer"] == 4


def test_a_data_frames_index_is_never_lost(questions, marked):
    pack = questions([{name: value for name, value in q.items() if name != "id"} for q in GRID_QUESTIONS])
    frame = pd.DataFrame({"answer": TEXTS})[::-1]
    assert marked(frame.rename_axis("id").to_parquet(), "a.parquet", pack=pack)["verdicts"] == GRID_VERDICTS
    for unnamed in (frame.to_parquet(), frame.to_json(orient="split")):
        with pytest.raises(InputError, match="index holds the atlas's ids in another order"):
            marked(unnamed, "answers", pack=pack)
        assert marked(unnamed, "answers", pack=pack, id_field="index")["verdicts"] == GRID_VERDICTS


def test_a_table_may_have_tokens_and_dollars_but_a_plain_cost_is_not_money(marked):
    rows = [(*pair, 4, 7, "0.5") for pair in GRID_ANSWERS.items()]
    rows[0] = (*rows[0][:3], "nan", "")
    usage = marked(table(("id", "answer", "cost", "Output Tokens", "cost_usd"), rows), "a.csv")["usage"]
    assert (usage["tokens_per_answer"], usage["cost_usd"], usage["cost_usd_per_1000"]) == (7, 1.5, 500)
    assert "usage" not in marked([row | {"cost": 4} for row in ROWS])


@pytest.mark.parametrize("tokens", ["1,200", "1.200", "1 200", "#DIV/0!"])
def test_tokens_that_are_not_plain_numbers_are_not_averaged_without_the_large_ones(marked, tokens):
    rows = [(*pair, tokens if pair[0] == "b" else 7, "$0.500") for pair in GRID_ANSWERS.items()]
    report = marked(table(("id", "answer", "output_tokens", "cost_usd"), rows), "a.csv")
    assert (report["usage"]["tokens_per_answer"], report["usage"]["cost_usd"]) == (None, 2)
    assert f"output_tokens is {tokens!r}, so all token counts are left out" in report["summary"].warning


def test_a_cost_that_is_not_a_plain_number_is_named(marked):
    rows = [
        row | {"output_tokens": 7, "cost_usd": cost}
        for row, cost in zip(ROWS, [1, "0,5", None, 1], strict=True)
    ]
    report = marked(rows)
    assert (report["usage"]["tokens_per_answer"], report["usage"]["cost_usd"]) == (7, None)
    assert "row 2: cost_usd is '0,5', so all costs are left out" in report["summary"].warning
    assert marked(rows, cost="3")["usage"]["cost_usd"] == 3


REFUSED = {
    "short.json": (TEXTS[:3], "has 3 rows and the atlas has 4 questions"),
    "twice.jsonl": (
        json_lines([*ROWS, {"id": "b", "answer": "[]"}]),
        "line 5: it repeats the id 'b' of line 2",
    ),
    "twice.json": ('{"a": "[]", "a": "x"}', "gives the key 'a' two values"),
    "unknown.csv": (table() + "e,[]\r\n", "line 7: the id 'e' is unknown. The atlas's ids are a, b, c and 1"),
    "some ids.json": ([ROWS[0], {"answer": "[]"}], "row 2: it has no id"),
    "mixed.json": ([*ROWS[:3], "[]"], "row 4: it is not an object"),
    "shuffled.json": (RUN[::-1], "row 1: it carries another question than the atlas's 'a': see the start"),
    "other.json": (
        [*RUN[:3], RUN[3] | {"obs": [[0, 0]]}],
        "row 4: .* than the atlas's 'd': see the obstacles",
    ),
    "english.json": (
        [{"english": "You are in a 3 by 3 world. Go from (0,0) to (0,2)", "predicted": "up"}] * 4,
        "row 2: .* see the goals",
    ),
    "other doc.jsonl": (json_lines([harness(0, "x") | {"doc_id": 1}]), "line 1: it carries another question"),
    "far doc.jsonl": (
        json_lines([harness(0, "x") | {"doc_id": 4}]),
        "its doc_id is 4, and the atlas's go from",
    ),
    "hidden ids.csv": (table(("question", "answer"), list(GRID_ANSWERS.items())[::-1]), "question holds the"),
    "both.json": ([row | {"predicted": "[]"} for row in ROWS], "has both answer and predicted"),
    "columns.csv": ("id,answer,Answer\na,[],x\n", "line 2: it has two fields called answer"),
    "questions.json": (GRID_QUESTIONS, "no field called answer. Its rows have: id, n, start"),
    "numbers.json": ({"a": 4}, "has no answer that is a string"),
    "unquoted.csv": ("id,answer\na,[(0,0),(0,1)]\n", "line 2, has more cells than the header's 2"),
    "quote.csv": ('id,answer\na,"[]\nb,[]\n', "line 2, has a double quote out of place"),
    "headless.csv": ("a,[]\nb,[]\n", "has no header row with a column such as answer, id"),
    "bare.csv": ("id,answer\n", "has no rows"),
    "cut.jsonl": (json_lines(ROWS)[:-9], "is not valid JSON at line 4"),
    "deep.json": ("[" * 101 + "]" * 101, "nested more deeply than the limit"),
    "two.zip": (zipped({"a/x.jsonl": "[]", "b/x.jsonl": "[]"}), "of answers: a/x.jsonl, b/x.jsonl"),
    "book.xlsx": (zipped({"xl/workbook.xml": "", "[Content_Types].xml": ""}), "cannot be read as an Excel"),
    "old.csv": ("id,answer\na,é\n".encode("cp1252"), "line 2, is not valid UTF-8"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_row_and_the_cause(marked, name):
    content, message = REFUSED[name]
    with pytest.raises(InputError, match=f"^{name}.*{message}"):
        marked(content, name)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"id_field": "key"}, "no row with the id field 'key'"),
        ({"command": "sh"}, "takes no command"),
        ({"cost": "-1"}, "number of US dollars"),
        ({"samples": "3"}, "true or false"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(marked, options, message):
    with pytest.raises(InputError, match=message):
        marked(ROWS, **options)


def test_on_a_later_version_answers_stay_with_their_ids(questions, marked):
    a, b, _, d = GRID_QUESTIONS
    later = questions([d, b | {"obstacles": []}, a | {"id": "new"}])
    report = marked(TEXTS, pack=later, made_for=questions(GRID_QUESTIONS))
    assert report["verdicts"] == ["order_violation", "optimal", "malformed"]
    assert report["cases"][2]["flags"] == ["unanswered"]


def test_where_ids_are_row_numbers_answers_stay_with_their_questions(questions, marked):
    a, b, c, d = ({name: value for name, value in q.items() if name != "id"} for q in GRID_QUESTIONS)
    asked = questions([a, b, c, d])
    assert marked(TEXTS, pack=questions([b, c, d]), made_for=asked)["verdicts"] == GRID_VERDICTS[1:]
    corrected = marked(TEXTS, pack=questions([d, b | {"obstacles": []}, c, a, a]), made_for=asked)
    assert corrected["verdicts"] == [
        "order_violation",
        "optimal",
        "correct_unreachable",
        "optimal",
        "malformed",
    ]
