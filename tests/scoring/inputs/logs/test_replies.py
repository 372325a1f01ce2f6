import csv
import gzip
import io

import pandas as pd
import pytest

from scoring.core.errors import InputError
from scoring.inputs import ABSENT
from tests.support import GRID_ANSWERS, GRID_QUESTIONS, json_lines, zipped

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
def test_every_way_of_saving_the_answers_reads_the_same(replies, name):
    assert replies(SAME[name], name).samples == [TEXTS]


def test_fields_can_be_named_by_dotted_paths(replies):
    rows = [
        {"Meta": {"Key": row["id"]}, "out": [{"text": row["answer"]}], "answer": "[]"} for row in ROWS[::-1]
    ]
    found = replies(rows, id_field="meta.key", answer_field="out.0.text")
    assert found.samples == [TEXTS]
    assert "with the answers at out.0.text, and matched by meta.key" in found.description
    flat = replies(table(("meta.key", "Reply")), "a.csv", id_field="meta.key", answer_field="reply")
    assert flat.samples == [TEXTS]


def test_a_missing_or_errored_row_has_no_reply(replies):
    failed = {"custom_id": "b", "response": None, "error": {"code": "server_error"}}
    limited = batch("c", "[]") | {"response": {"status_code": 429, "body": {}}}
    retried = failed | {"custom_id": "a"}
    found = replies(json_lines([batch("a", TEXTS[0]), retried, failed, limited]), "out.jsonl")
    assert found.samples == [[TEXTS[0], ABSENT, ABSENT, ABSENT]]
    assert replies(json_lines(ROWS[2:3]), "one.jsonl").samples == [[ABSENT, ABSENT, TEXTS[2], ABSENT]]


def test_an_empty_answer_keeps_its_place_in_a_column(replies):
    assert replies('answer\n""\none, two\n\n[]\n""\n', "a.csv").samples == [["", "one, two", "[]", ""]]


def test_numbers_match_ids_however_they_are_typed(replies):
    rows = [{"id": key, "answer": text} for key, text in zip((0, 1.0, " 2", "3.0"), TEXTS, strict=True)]
    assert replies(rows[::-1], ids="0123").samples == [TEXTS]


@pytest.mark.parametrize(
    ("about", "name"),
    [({}, "org/m"), ({"think_mode": False}, "org/m"), ({"think_mode": True}, "org/m, thinking")],
)
def test_a_run_file_names_itself(replies, about, name):
    assert replies({"generations": RUN, "model_name": "org/m", **about}).entry_name == name


@pytest.mark.parametrize("row", [responses, anthropic])
def test_a_batch_gives_its_model_and_its_tokens(replies, row):
    expired = (
        {"custom_id": "d", "result": {"type": "expired"}}
        if row is anthropic
        else batch("d", "") | {"error": "x"}
    )
    found = replies(json_lines([*map(row, "abc", TEXTS), expired]), "out.jsonl", cost="$0.06")
    assert found.entry_name == "m"
    assert found.samples[0][3] is ABSENT
    tokens = {"input_tokens": 90, "output_tokens": 15, "tokens_per_answer": 35}
    assert found.usage.model_dump() == tokens | {"cost_usd": 0.06, "cost_usd_per_1000": 20}


def test_text_on_either_side_of_a_tool_call_is_kept_apart(replies):
    row = anthropic("a", "")
    row["result"]["message"]["content"] = [
        {"type": "text", "text": "I will search first"},
        {"type": "server_tool_use", "name": "code_execution"},
        {"type": "text", "text": "Answer: right right"},
    ]
    assert replies([row]).samples[0][0] == "I will search first\n\nAnswer: right right"


def test_responses_name_the_settings_that_all_of_them_state(replies):
    rows = [responses(*pair) for pair in GRID_ANSWERS.items()]
    for number, row in enumerate(rows):
        row["response"]["body"] |= {"reasoning": {"effort": "low"}, "top_p": 1.0, "max_output_tokens": number}
    assert replies(rows).entry_name == "m, reasoning_effort=low, top_p=1"


def test_litellms_prompt_tokens_already_hold_the_cached_ones(replies):
    usage = {"prompt_tokens": 30, "completion_tokens": 5}
    usage |= {"cache_read_input_tokens": 15, "cache_creation_input_tokens": 5}
    assert replies([row | {"usage": usage} for row in ROWS]).usage.tokens_per_answer == 35


def test_one_choice_of_two_is_not_charged_for_both(replies):
    rows = [row | {"choices": [{"text": "[]"}] * 2, "usage": {"completion_tokens": 8}} for row in ROWS]
    assert replies(rows, answer_field="choices.0.text").usage.tokens_per_answer == 4


def test_a_data_frames_index_is_never_lost(replies):
    frame = pd.DataFrame({"answer": TEXTS})[::-1]
    assert replies(frame.rename_axis("id").to_parquet(), "a.parquet", ids="0123").samples == [TEXTS]
    for unnamed in (frame.to_parquet(), frame.to_json(orient="split")):
        with pytest.raises(InputError, match="index holds the atlas's ids in another order"):
            replies(unnamed, "answers", ids="0123")
        assert replies(unnamed, "answers", ids="0123", id_field="index").samples == [TEXTS]


def test_a_table_may_have_tokens_and_dollars_but_a_plain_cost_is_not_money(replies):
    rows = [(*pair, 4, 7, "0.5") for pair in GRID_ANSWERS.items()]
    rows[0] = (*rows[0][:3], "nan", "")
    usage = replies(table(("id", "answer", "cost", "Output Tokens", "cost_usd"), rows), "a.csv").usage
    assert (usage.tokens_per_answer, usage.cost_usd, usage.cost_usd_per_1000) == (7, 1.5, 500)
    assert replies([row | {"cost": 4} for row in ROWS]).usage is None


@pytest.mark.parametrize("tokens", ["1,200", "1.200", "1 200", "#DIV/0!"])
def test_tokens_that_are_not_plain_numbers_are_not_averaged_without_the_large_ones(replies, tokens):
    rows = [(*pair, tokens if pair[0] == "b" else 7, "$0.500") for pair in GRID_ANSWERS.items()]
    found = replies(table(("id", "answer", "output_tokens", "cost_usd"), rows), "a.csv")
    assert (found.usage.tokens_per_answer, found.usage.cost_usd) == (None, 2)
    assert f"output_tokens is {tokens!r}, so all token counts are left out" in found.warnings[0]


def test_a_cost_that_is_not_a_plain_number_is_named(replies):
    rows = [
        row | {"output_tokens": 7, "cost_usd": cost}
        for row, cost in zip(ROWS, [1, "0,5", None, 1], strict=True)
    ]
    found = replies(rows)
    assert (found.usage.tokens_per_answer, found.usage.cost_usd) == (7, None)
    assert "row 2: cost_usd is '0,5', so all costs are left out" in found.warnings[0]
    assert replies(rows, cost="3").usage.cost_usd == 3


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
def test_a_refusal_names_the_row_and_the_cause(replies, name):
    content, message = REFUSED[name]
    with pytest.raises(InputError, match=f"^{name}.*{message}"):
        replies(content, name)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"id_field": "key"}, "no row with the id field 'key'"),
        ({"cost": "-1"}, "number of US dollars"),
        ({"samples": "3"}, "true or false"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(replies, options, message):
    with pytest.raises(InputError, match=message):
        replies(ROWS, **options)
