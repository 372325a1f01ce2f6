"""How a key is read, and what entrants get of it."""

import gzip
import io
import json
import random

import pytest
from openpyxl import Workbook

from scoring.core.errors import InputError, RuleChoiceError
from tests.support import json_lines, zipped

PETS = {"a1": "cat", "a2": "dog", "a3": "cat", "a4": "dog"}
ROWS = [{"id": key, "label": label} for key, label in PETS.items()]
CSV = "id,label\n" + "".join(f"{key},{label}\n" for key, label in PETS.items())
SHUFFLED = random.Random(0).sample(range(60), 60)


def workbook(rows):
    book, file = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(list(row))
    book.save(file)
    return file.getvalue()


def table(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)])


def column(name, cells):
    return table(f"id,{name}", enumerate(cells))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("key.csv", "\ufeffMy key\r\n\r\nID; Label\r\na1; cat\r\n;\r\na2;dog \r\na3;CAT\r\na4;dog\r\n"),
        ("key.txt", CSV.replace(",", "\t").encode("utf-16")),
        ("key.csv.gz", gzip.compress(CSV.encode())),
        (
            "key.zip",
            zipped({"task/solution.csv": CSV, "task/train.csv": CSV, "task/sample_submission.csv": CSV}),
        ),
        ("key.xlsx", workbook([("Id", "Label"), *PETS.items()])),
        ("key.xlsx", workbook([("Photo", "Animal"), *PETS.items()])),
        ("key.jsonl", json_lines(ROWS)),
        ("key.tsv", 'id\ttext\tlabel\na1\t"So\tcat\na2\tx\tdog\na3\t"Hi," I say\tcat\na4\tx\tdog\n'),
        ("key.tsv", 'id\ttext\tlabel\na1\t"So\non"\tcat\na2\tx\t"dog"\na3\tx\tcat\na4\tx\tdog\n'),
        ("key.json", json.dumps(PETS)),
        ("key.json", json.dumps({"data": ROWS})),
        ("key.csv", CSV.replace("id,label", "PhotoId,Animal")),
        ("key.csv", CSV.replace("id,label", "photo,animal")),
        ("key.csv", CSV.replace("id,label", ",animal")),
        ("key.csv", CSV.removeprefix("id,label\n")),
    ],
    ids=lambda value: value if isinstance(value, str) and value.startswith("key") else "",
)
def test_a_key_reads_alike_however_it_was_saved(load, name, content):
    key = load(content, name)
    assert (key.answers, key.outline.rules) == (PETS, {"match": "label", "sides": "class"})


@pytest.mark.parametrize(
    ("name", "content", "labels"),
    [
        ("labels.txt", "1\r\n0\r\n\r\n1.0\r\n", ["1", "0", "1"]),
        ("labels.txt", "en\nid\nen\nid", ["en", "id", "en", "id"]),
        ("labels.txt", "en\nid\nen", ["en", "id", "en"]),
        ("labels", "yes, so\nno\nno\n", ["yes, so", "no", "no"]),
        ("y.csv", "Survived\n1\n0\n1\n", ["1", "0", "1"]),
        ("y.csv", ",label\n0,cat\n1,dog\n2,cat\n", ["cat", "dog", "cat"]),
        ("y.json", "[true, false, true]", ["true", "false", "true"]),
    ],
)
def test_without_ids_rows_go_by_position(load, name, content, labels):
    assert load(content, name).answers == {str(at): label for at, label in enumerate(labels)}


def test_counts_that_repeat_are_not_taken_for_classes(load):
    rows = [("How many?", count) for count in (2, 3, 5, 8)] * 3
    assert load(table("question,answer", rows)).outline.rules == {"match": "number", "sides": "none"}
    assert load(table("question,label", rows)).outline.rules["match"] == "label"
    with pytest.raises(RuleChoiceError, match="match=number"):
        load(table("input,target", rows))


@pytest.mark.parametrize(
    ("rows", "match", "answers"),
    [
        ([{"question": "?", "choices": ["x", "y", "z"], "answer": n} for n in (0, 2)], "choice", ["A", "C"]),
        ([{"question": "?", "options": ["x", "y"], "answer": n} for n in "yx"], "choice", ["B", "A"]),
        (
            [{"sentence": "_", "option1": "x", "option2": "y", "answer": n} for n in "21"],
            "choice",
            ["B", "A"],
        ),
        ([{"ctx": "?", "endings": ["x", "y"], "label": n} for n in "01"], "choice", ["A", "B"]),
        (
            [
                {
                    "question": "?",
                    "choices": {"text": ["x", "y"], "label": list(names)},
                    "answerKey": names[1],
                }
                for names in ("AB", "12")
            ],
            "choice",
            ["B", "B"],
        ),
        ([{"input": "?", "target": f"({n})"} for n in "CAB"], "choice", ["C", "A", "B"]),
        ([{"label": n} for n in "ABAB"], "label", ["A", "B", "A", "B"]),
        ([{"answer": n} for n in "MFMF"], "label", ["M", "F", "M", "F"]),
        (
            [{"question": "?", "answer": f"So 2 + 2.\n#### {n}"} for n in ("1,000", "4")],
            "number",
            ["1000", "4"],
        ),
        ([{"problem": "?", "answer": n} for n in (204, 33)], "number", ["204", "33"]),
        (
            [{"problem": "?", "solution": rf"Thus $\boxed{{{n}}}$."} for n in ("x^{2}", 3)],
            "text",
            ["x^{2}", "3"],
        ),
        (
            [{"problem": "?", "solution": "Thus.", "answer": n} for n in ("[0, 1]", "p")],
            "text",
            ["[0, 1]", "p"],
        ),
        (
            [
                {"question": "?", "answers": {"text": n, "answer_start": [4]}}
                for n in (["x", "y"], ["z", "z"])
            ],
            "text",
            [["x", "y"], "z"],
        ),
        ([{"question": "?", "answer": n} for n in ("['x' \"y's\"]", '["z"]')], "text", [["x", "y's"], "z"]),
        ([{"target": n} for n in (1.5, 208500.0)], "value", [1.5, 208500.0]),
        ([{"target": n} for n in ("1,5", "1.208,25")], "value", [1.5, 1208.25]),
    ],
)
def test_the_match_is_inferred(load, rows, match, answers):
    key = load(rows)
    assert (key.outline.rules["match"], list(key.answers.values())) == (match, answers)


@pytest.mark.parametrize(
    ("content", "rule", "choices"),
    [
        (column("SalePrice", (1000 * n for n in SHUFFLED)), "match", ["value", "number", "label"]),
        (column("rating", [0.5, 1.5, 2] * 9), "match", ["value", "number", "label"]),
        (column("target", [*(n + 0.5 for n in SHUFFLED), "NA"]), "match", ["text", "label"]),
        ("id,label,target\n1,a,b\n2,b,a", "answer", ["label", "target"]),
        ("PassengerId,Age,Survived\n1,22,0\n2,38,1", "answer", ["age", "survived"]),
        ("user_id,item_id,label\n1,7,a\n2,8,b", "id", ["user_id", "item_id", "none"]),
        ("id,label,Usage\n1,x,Public\n2,x,Private\n3,y,Private", "sides", ["none"]),
        ([{"choices": ["x", "y", "z"], "answer": n} for n in (1, 2)], "options", ["from_0", "from_1"]),
        ({"a/labels.csv": CSV, "b/labels.csv": CSV}, "key", ["a/labels.csv", "b/labels.csv"]),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isalpha() else "",
)
def test_it_asks_where_there_are_two_ways_and_each_choice_settles_it(load, content, rule, choices):
    with pytest.raises(RuleChoiceError, match=f"--rule {rule}={choices[0]}") as asked:
        load(content)
    assert (asked.value.rule, asked.value.choices) == (rule, choices)
    assert load(content, **{rule: choices[-1]}).outline.cases > 1


@pytest.mark.parametrize(
    ("content", "rules", "message"),
    [
        (CSV + "a2,dog\n", {}, "line 6: it repeats the id 'a2' of line 3"),
        (CSV + "a5,\n", {}, "line 6: it has no label"),
        ("id,label,usage\n1,a,Public\n2,a,\n", {}, "line 3: its Usage is '', and must be Public, Private or"),
        (CSV, {"question": "Label"}, "label tells an answer or a pool"),
        ("id,label,usage\n1,a,public\n2,b,public", {"sides": "usage"}, "cannot give the sides"),
        (CSV, {"sides": "topic"}, "no column called 'topic'"),
        (CSV, {"match": "number"}, "line 2: its answer, 'cat', states no one number"),
        (CSV, {"match": "label", "tolerance": "1"}, "A tolerance goes with match=number"),
        (CSV, {"tolerance": "-1"}, "tolerance must be a number"),
        (CSV, {"match": "fuzzy"}, "match must be one of label, choice"),
        ([{"choices": ["x", "y"], "answer": n} for n in "ABC"], {}, "line 3: its answer is not one of its"),
        ({"solution.csv": CSV, "attachments/test.csv": CSV}, {}, "test.csv is a copy of the key"),
        (
            {"solution.csv": CSV, "a.txt": "a"},
            {"files": "solution.csv"},
            "no file 'solution.csv' to hand out",
        ),
    ],
)
def test_a_faulty_key_or_rule_is_refused_with_the_cause(load, content, rules, message):
    with pytest.raises(InputError, match=message):
        load(content, **rules)


@pytest.mark.parametrize(
    "content",
    [
        "id,text,label\n1,Peace,World\n2,Goal,Sports\n",
        "english,answer\nYes,Oui\nNo,Non\n",
        "id,goals,label\n1,3,w\n2,0,l",
    ],
)
def test_a_key_with_words_of_a_path_atlas_is_a_key(load, content):
    assert load(content).outline.kind == "answers"


def contest(order=SHUFFLED, shift=0):
    """With a shift, the same questions have other answers and pools."""
    rows = [
        (
            n,
            f"Text {n}",
            "xy"[n // 30],
            label := (n + shift) % 2,
            ("no", "yes")[label],
            "nm"[label],
            f"Since {label}",
            ("PUBLIC", "private", "Public", "Ignored", "Private")[(n + shift) % 5],
            n % 7,
        )
        for n in order
    ]
    return table("Id,text,topic,label,label_name,mood,explanation,Usage,stars", rows)


def test_usage_is_obeyed_and_no_breakdown_tells_an_answer_or_a_pool(load):
    outline = load(contest()).outline
    assert {pool: part.cases for pool, part in outline.pools.items()} == {"public": 24, "private": 24}
    assert outline.visibilities == {"private": 24}
    assert outline.facets == ["topic", "stars", "class"]


def test_downloads_depend_on_no_answer_pool_or_order_of_rows(load):
    found = load(contest()).downloads
    assert found == load(contest(range(60), shift=1)).downloads
    assert found["questions.csv"].split("\r\n") == ["Id,text", *(f"{n},Text {n}" for n in range(60)), ""]
    assert found["sample_submission.csv"].split() == ["Id,label", *(f"{n},0" for n in range(60))]
    assert (
        load(contest(), question="Stars").downloads["questions.csv"].startswith("Id,text,stars\r\n0,Text 0,0")
    )


def test_only_the_texts_of_options_are_handed_out(load):
    rows = [
        {"options": [{"text": "x", "ok": n == 0}, {"text": "y", "ok": n == 1}], "answer": n} for n in (0, 1)
    ]
    assert load(rows).downloads["questions.jsonl"].split("\n")[0] == '{"id": "0", "options": ["x", "y"]}'


def test_text_stays_text_in_the_downloads_and_the_sample_is_accepted(load):
    key = load("id,text,label\n@ann,=1+1,-1\n-7,fine,1\n3,fine,-1\n4,fine,-1\n")
    assert '"text": "=1+1"' in key.downloads["questions.jsonl"]
    assert key.downloads["sample_submission.csv"].split() == ["id,label", "3,-1", "4,-1", "-7,-1", "'@ann,-1"]
    assert key.score(key.downloads["sample_submission.csv"]).sides == {"-1": 1, "1": 0}


def test_files_are_handed_out_only_where_the_organiser_says_so(load):
    files = {"solution.csv": CSV, "train.csv": "id,label\nb1,cat", "test.csv": "id\na1", "img/1.png": "x"}
    key = load(files | {"attachments/read me.txt": "Hello"})
    assert list(key.downloads)[2:] == ["attachments/read me.txt"]
    assert "neither read nor handed out: img/1.png, test.csv, train.csv" in key.outline.warnings[0]
    assert list(load(files, files="t*.csv, img/").downloads)[2:] == ["img/1.png", "test.csv", "train.csv"]


def with_hint(label, hint, name="hint"):
    draw = random.Random(1)
    values = [draw.randrange(3) for _ in range(60)]
    return table(
        f"id,{name},answer", ((n, hint(n, value), label(n, value)) for n, value in enumerate(values))
    )


def letter(_, value):
    return "ABC"[value]


@pytest.mark.parametrize(
    ("content", "rules", "findings"),
    [
        (with_hint(letter, lambda n, _: f"Question {n}", "text"), {}, []),
        (with_hint(letter, lambda n, _: n % 4), {"question": "hint"}, []),
        (with_hint(letter, lambda _, v: f"kind{v}"), {}, []),
        (with_hint(letter, lambda _, v: f"kind{v}"), {"question": "hint"}, [("error", "answer_leak")]),
        (with_hint(letter, lambda n, v: f"Q{n}. Answer: {'ABC'[v]}", "text"), {}, [("error", "answer_leak")]),
        (
            with_hint(lambda n, v: n * v + 0.5, lambda n, v: 2 * n * v),
            {"question": "hint"},
            [("error", "answer_leak")],
        ),
        (column("label", sorted("xyz" * 20)), {}, [("error", "answer_leak")]),
        (column("target", (n + 0.5 for n in range(60))), {}, [("error", "answer_leak")]),
        (
            table("id,label", ((f"{n}_{'xy'[n % 2]}.png", "xy"[n % 2]) for n in SHUFFLED)),
            {},
            [("error", "answer_leak")],
        ),
        (
            table(
                "id,label,Usage",
                ((n, "xy"[SHUFFLED[n] % 2], ("Public", "Private")[n > 25]) for n in range(60)),
            ),
            {},
            [("warning", "pool_leak")],
        ),
        (
            {
                "solution.csv": with_hint(letter, lambda *_: 1),
                "attachments/test.csv": with_hint(letter, lambda *_: 2),
            },
            {},
            [("error", "answer_leak")],
        ),
        ("id,text,label\n1,same,x\n2,same,y\n3,other,x\n4,more,y", {}, [("error", "contradiction")]),
    ],
    ids=range(12),
)
def test_the_audit_finds_what_gives_answers_away(load, content, rules, findings):
    assert load(content, audit=True, **rules).findings == findings


@pytest.mark.parametrize(
    "options", ["[{'text': 'Rome', 'correct': True}, {'text': 'Bern'}]", '{""Rome"": 1, ""Bern"": 0}']
)
def test_options_that_were_saved_with_their_marks_are_not_handed_out(load, options):
    with pytest.raises(InputError, match="line 2: its options is not a list of texts"):
        load(f'question,options,answer\nItaly?,"{options}",A\nLazio?,"{options}",A\n')
