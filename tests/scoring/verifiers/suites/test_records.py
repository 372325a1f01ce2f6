"""Made-up records in the shapes that published suites have, and what each recipe makes of them."""

import json

import pytest

from scoring.atlas.pack import Pack
from scoring.core.errors import InputError
from scoring.evaluation.registry import get_kind

VALID = 'default_label = "valid"\n'
# For each shape: the file, the recipe, and each case's label, input and acceptable outputs.
SHAPES = {
    "comments among records, and an object of fields as the output": (
        ["# One", {"in": "a:1", "host": "a", "port": 1}, {"comment": "Two"}, {"in": ":", "failure": True},
         {"in": "/", "path": "/"}],
        'input_text = "in"\ninvalid_if = "failure = true"\noutput_fields = ["host", "port", "path"]',
        {"a/2": (True, b"a:1", b'{"host": "a", "port": 1}'), "a/4": (False, b":"),
         "a/5": (True, b"/", b'{"path": "/"}')},
    ),
    "two flags": (
        [{"raw": ["1"], "out": 1, "must": False}, {"raw": [""], "must": True}, {"raw": ["01"], "can": True}],
        'input_text = "raw.0"\ninvalid_if = "must = true"\neither_if = "can = true"\noutput_json = "out"',
        {"a/1": (True, b"1", b"1"), "a/2": (False, b""), "a/3": (None, b"01")},
    ),
    "pairs in named groups": (
        {"One": {"vars": {}, "cases": [["{a}", "false"], ["{b}", ["x", "y"]], ["{", False]]}},
        """records = "*.cases"\ncolumns = ["text", "out"]\nfields = ["text", "vars"]\nid = "{key} {text}"
        invalid_if = "out = false"\noutput_text = "out.*" """,
        {
            "One {a}": (True, b'{"text": "{a}", "vars": {}}', b"false"),
            "One {b}": (True, b'{"text": "{b}", "vars": {}}', b"x", b"y"),
            "One {": (False, b'{"text": "{", "vars": {}}'),
        },
    ),
    "a result that is null, and records that have none": (
        [{"given": 1, "cases": [{"e": "a", "result": None},
                                {"e": "b", "bench": 1}, {"e": ".", "error": "x"}]}],
        """records = "cases"\nfields = ["given", "e"]\nskip_if = "no result and no error"
        valid_if = "has result"\noutput_json = "result" """,
        {"a/1/1": (True, b'{"given": 1, "e": "a"}', b"null"), "a/1/3": (False, b'{"given": 1, "e": "."}')},
    ),
    "base64 in records that are an object's values": (
        {"all": {"one": {"in": "/wA=", "out": [], "err": {}}, "two": {"in": "_w", "err": {"line": 1}}}},
        'records = "all.*"\ninput_base64 = "in"\ninvalid_if = "err != {}"\nid = "{key}"\noutput_json = "out"',
        {"one": (True, b"\xff\0", b"[]"), "two": (False, b"\xff")},
    ),
    "each encoding in a list is a case": (
        {"nil.yaml": [{"number": 0, "packed": ["00", "cc-00"]}]},
        VALID + 'records = "*.packed"\ncolumns = "hex"\ninput_hex = "hex"\noutput_json = "number"',
        {"a/1/1/1": (True, b"\0", b"0"), "a/1/1/2": (True, b"\xcc\0", b"0")},
    ),
    "each encoding in a list is acceptable": (
        [{"number": 0, "packed": ["00", "0xCC 0x00"]}, {"string": "", "packed": ["a0"]}],
        VALID + 'optional_fields = ["number", "string"]\noutput_hex = "packed.*"',
        {"a/1": (True, b'{"number": 0}', b"\0", b"\xcc\0"), "a/2": (True, b'{"string": ""}', b"\xa0")},
    ),
    "inputs and outputs by turns": (
        ["odd", [2, 1], "?", None],
        """columns = ["in", "out"]\nflat = true\ninput_text = "in"
        invalid_if = "out = null"\noutput_json = "out" """,
        {"a/1": (True, b"odd", b"[2, 1]"), "a/2": (False, b"?")},
    ),
    "groups at any depth": (
        {"cases": [{"in": 1, "out": 2}, {"cases": [{"cases": [{"in": 0, "out": {"error": "zero"}}]}]}]},
        'records = "cases+"\nfields = "in"\ninvalid_if = "has out.error"\noutput_json = "out"',
        {"a/1": (True, b'{"in": 1}', b"2"), "a/2/1/1": (False, b'{"in": 0}')},
    ),
    "a list of texts for each label": (
        {"valid": ["1.0.0"], "invalid": ["1"]},
        'records = "*"\ncolumns = "text"\ninput_text = "text"\nlabel = "{key}"',
        {"a/1/1": (True, b"1.0.0"), "a/2/1": (False, b"1")},
    ),
    "an object from input to output": (
        {"cats": "cat"},
        VALID + 'records = "*"\ncolumns = "stem"\ninput_text = "key"\noutput_text = "stem"',
        {"a/1": (True, b"cats", b"cat")},
    ),
    "a label that most records lack": (
        [{"in": "a"}, {"in": "b", "ok": False}, {"in": "c", "level": 4}],
        VALID + 'label = "{ok}"\ninput_text = "in"\nskip_if = "level != 3"',
        {"a/1": (True, b"a"), "a/2": (False, b"b")},
    ),
    "lines": (
        '// Domains\r\n\r\n"a.b" b\r\n. null\r\n',
        """separator = " "\ncomment = "//"\ncolumns = ["in", "out"]\ninput_text = "in"
        invalid_if = 'out = "null"'\noutput_text = "out" """,
        {"a/1": (True, b'"a.b"', b"b"), "a/2": (False, b".")},
    ),
    "a table with a header": (
        '\ufeffin, out\n"1,\n2",3\n',
        VALID + 'separator = ","\ninput_text = "in"\noutput_text = "out"',
        {"a/1": (True, b"1,\n2", b"3")},
    ),
    "examples in prose, under headings": (
        "# One\r\nText.\r\n```\r\n→a.\r\n\r\n.\r\n# b\r\n```\r\n# Two\r\n```\r\n.\r\n.\r\n```",
        VALID + """lines = "```\\n{in}\\n.\\n{out}\\n```\\n"\nheading = "# {part}"\nreplace = {"→" = "\\t"}
        input_text = "in"\noutput_text = "out"\nid = "{part}" """,
        {"One": (True, b"\ta.\n\n", b"# b\n"), "Two": (True, b"", b".\n")},
    ),
    "sections that run to the next record, of which one is optional": (
        "#in\na\r\nb\n#out\n1\n\n2\n\n#in\nc\n#mode on\n#out\n3\n",
        VALID + r"""lines = ["#in\n{in}\n#mode {mode}\n#out\n{out}", "#in\n{in}\n#out\n{out}"]
        fields = "in"
        optional_fields = "mode"
        output_text = "out" """,
        {
            "a/1": (True, rb'{"in": "a\r\nb\n"}', b"1\n\n2\n"),
            "a/2": (True, rb'{"in": "c\n", "mode": "on"}', b"3\n"),
        },
    ),
    "calls": (
        "f('a', 'b', 'c');\nf('', null);\n",
        """lines = ["f('{in}', '{out}');", "f('{in}', null);"]\ninput_text = "in"
        valid_if = "has out"\noutput_text = "out" """,
        {"a/1": (True, b"a", b"b', 'c"), "a/2": (False, b"")},
    ),
}  # fmt: skip


@pytest.fixture
def read(load):
    def read(records, recipe):
        text = records if isinstance(records, str) else json.dumps(records)
        return load({"a.json": text}, recipe=f'files = "a.json"\n{recipe}')

    return read


def contents(loaded):
    return {id_: (case.data["valid"], *loaded.contents[id_].values()) for id_, case in loaded.cases.items()}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_is_read_and_so_is_its_export(read, load, shape):
    records, recipe, cases = SHAPES[shape]
    loaded = read(records, recipe)
    assert (contents(loaded), loaded.outline.warnings) == (cases, [])
    with Pack(loaded.pack) as pack:
        exported = load(dict(get_kind("verifiers").export(pack, pack.cases()))).outline
    assert (exported.digest, exported.rules) == (loaded.outline.digest, loaded.outline.rules)


def test_records_in_toml(load):
    text = "[[test]]\nin = [1_0.50, +inf, 0x10, 2024-02-29]\nout = 'a'"
    recipe = VALID + 'files = "a.toml"\nrecords = "test"\nfields = "in"\noutput_text = "out"'
    assert contents(load({"a.toml": text}, recipe=recipe)) == {
        "a/1": (True, b'{"in": [10.50, Infinity, 16, "2024-02-29"]}', b"a")
    }


def test_what_is_no_case_is_counted_and_may_be_faulty(read):
    text = '["a", {"comment": "b"}, {"in": {"k": 1, "k": 2}, "off": true}, {"in": 1, "out": 1}]'
    notes = read(text, VALID + 'fields = "in"\noutput_json = "out"\nskip_if = "off = true"').outline.notes
    assert "Items that are only comments, and not cases: 2." in notes
    assert "Skipped by skip_if = 'off = true' (1): a/3." in notes


def test_any_acceptable_output_is_right(read, run):
    records = [{"in": n, "outs": [[1], [2]]} for n in ("[1]", "[2.0]", "[3]")]
    atlas = read(records, VALID + 'input_text = "in"\noutput_json = "outs.*"')
    scored = run("cat", "a.txt", command="cat", atlas=atlas)
    assert list(scored.verdicts.values()) == ["right_output", "right_output", "wrong_output"]
    assert scored.judgements["a/3"].detail.endswith("got 3. It matches none of the 2 acceptable outputs.")


def test_a_stream_of_json_values(load):
    files = {"a.in": "", "a.out": '{"a": 1}\n2\n', "b.in": "1", "b.out": ""}
    recipe = VALID + 'files = "*.in"\noutput_file = "{stem}.out"\n'
    assert load(files, recipe=recipe, rules={"output": "json-stream"}).outline.rules == {"output": "text"}
    with pytest.raises(InputError, match="expected output of b is not in the format json-stream: Expecting"):
        load(files | {"b.out": "1 ]"}, recipe=recipe + 'rules.output = "json-stream"')


QUERIES = [*({"q": n, "doc": [n], "out": n} for n in range(5)), *({"q": -n, "bad": True} for n in (1, 2, 3))]
BY_QUERY = 'fields = "q"\ninvalid_if = "has bad"\noutput_json = "out"\n'


def test_a_case_with_a_stand_in_shows_nothing_of_another_and_does_not_depend_on_any(read):
    recipe = BY_QUERY + 'id = "{q}"\nstand_ins.doc = ["[0]", "[1]", "[2]"]'
    loaded = read(QUERIES, recipe)
    documents = [json.loads(files["case.json"])["doc"] for files in loaded.contents.values()]
    assert documents[:5] == [[n] for n in range(5)]
    assert all(each in documents[:3] for each in documents[5:])
    assert "Cases with a stand-in for doc: 3." in loaded.outline.notes
    secrets = [{"q": n, "doc": "secret", "out": n} for n in range(10, 60)]
    assert read([*secrets, *QUERIES[::-1]], recipe).contents.items() >= loaded.contents.items()


def test_a_capture_can_be_a_field_unless_it_is_the_label(load):
    files = {"abs-valid.json": '[{"x": 1}]', "abs-invalid.json": '[{"x": "a"}]'}
    recipe = 'files = "{call}-{label}.json"\nfields = ["call", "x"]\n'
    loaded = load(files, recipe=recipe + 'optional_fields = "label"')
    assert contents(loaded)["abs-valid/1"] == (True, b'{"call": "abs", "x": 1}')


def test_lines_that_are_no_record_are_counted(read):
    recipe = VALID + 'lines = "{in} => {out}"\nheading = "# {family}"\ninput_text = "in"\noutput_text = "out"'
    loaded = read("# Sums\n\n1+1 => 2\n1+2 -> 3\n", recipe)
    assert "Lines that are neither a heading nor in a record: 1." in loaded.outline.notes
    assert loaded.cases["a/1"].groups == {"family": "Sums"}


def test_a_line_within_a_quoted_cell_is_no_comment(read):
    recipe = VALID + 'separator = ","\ncomment = "#"\ninput_text = "in"\noutput_text = "out"'
    loaded = read('# "a\nin,out\n\n# b\n"c\n# d\n",e\n# f\n', recipe)
    assert contents(loaded) == {"a/1": (True, b"c\n# d\n", b"e")}
    assert "Items that are only comments, and not cases: 3." in loaded.outline.notes


def test_of_two_texts_to_replace_the_longer_goes_first(read):
    recipe = VALID + 'separator = ";"\ninput_text = "in"\noutput_text = "out"\nreplace = {_ = " ", __ = "_"}'
    assert contents(read("in;out\na_b__c;d", recipe)) == {"a/1": (True, b"a b_c", b"d")}


def test_a_checker_that_the_recipe_does_not_use_gets_a_warning(load):
    recipe = VALID + 'files = "*.md"\noutput_file = "{stem}.html"'
    [warning] = load({"a.md": "a", "a.html": "b", "checker.py": ""}, recipe=recipe).outline.warnings
    assert warning.startswith("checker.py is not used")


def test_a_misspelt_name_among_the_outputs_gets_a_warning(read):
    loaded = read([{"in": 1, "a": 1, "b": 2}], VALID + 'fields = "in"\noutput_fields = ["a", "bb"]')
    assert loaded.outline.warnings == ["No record has the field 'bb', which the recipe names."]


@pytest.mark.parametrize(
    ("records", "recipe", "warning"),
    [
        ([*QUERIES, {"q": 9, "out": 9}], 'optional_fields = "doc"', "3 of 3 invalid cases and 1 of 6 valid"),
        (QUERIES, 'optional_fields = "dok"', "No record has the field 'dok'"),
        (QUERIES, 'skip_if = "q = 7"', "skip_if has 'q = 7', which fits no case"),
        ([*QUERIES, {"q": 9, "bad": False}], "", "holds even where that field is false"),
    ],
)
def test_a_doubtful_recipe_gets_a_warning(read, records, recipe, warning):
    [found] = read(records, BY_QUERY + recipe).outline.warnings
    assert warning in found


@pytest.mark.parametrize(
    ("records", "recipe", "message"),
    [
        (QUERIES, BY_QUERY + 'optional_fields = "doc"', "can tell the label .* stand_ins"),
        (QUERIES, BY_QUERY + 'stand_ins.doc = "{}"', "0 of 5 valid ones have a stand-in .* can tell"),
        (QUERIES, BY_QUERY + 'stand_ins.doc = [1]', "A stand-in is JSON in a string"),
        ("a; b\n", """separator = ";"\ncolumns = ["i", "o"]\nfields = "i"\nvalid_if = "o = b" """,
         'fits no case .o has values such as " b"'),
        ("#a\n1\n#a\n2\n#b\n", VALID + r'lines = "#a\n{a}\n#b"' + '\nfields = "a"', "line 1, starts a"),
        ("", VALID + 'lines = "{a}"\nfields = "a"', "first line needs text"),
        ("", VALID + r'lines = "#\n{a}\n{b}"' + '\nfields = "a"', "need a line of text between"),
        ("", VALID + 'heading = "# {a}"\nfields = "a"', "heading needs lines"),
        (QUERIES, BY_QUERY + 'optional_fields = "bad"', "would show the program the label"),
        (QUERIES, BY_QUERY + 'stand_ins.out = "1"', "would show the program the expected output"),
        (QUERIES, VALID + 'input_text = "out.0"\noutput_text = "out.*"', "the program the expected output"),
        (QUERIES, 'input_text = "q"\nlabel = "{q|-}"', "input_text names 'q', which would show"),
        (QUERIES, BY_QUERY.replace("has bad", "has bda"), "'has bda', which fits no case"),
        (QUERIES, BY_QUERY.replace("has bad", "bad"), "is not a condition. Write has FIELD"),
        (QUERIES, BY_QUERY + 'valid_if = "out = 0"', "record 2 fits neither .* default_label"),
        (QUERIES, 'fields = "q"', 'record 1 has no label.*default_label = "valid"'),
        (QUERIES, 'fields = "q"\ndefault_label = "good"', "default_label must be one of"),
        (QUERIES, VALID + 'fields = "doc"', 'record 6 has no field .* It has: q, bad.*skip_if = "no doc"'),
        (QUERIES, VALID + 'input_text = "doc"', "doc, which input_text names, is a list"),
        (QUERIES, VALID + 'fields = "q"\noutput_text = "doc"', r"Use output_json, or doc\.\* if"),
        (QUERIES, VALID + 'fields = "q"\ninput_hex = "q"', "Give fields or input_hex"),
        ({"all": QUERIES}, BY_QUERY, 'within it, set records = "all"'),
        (QUERIES, BY_QUERY + "skip_if = {off = true}", "A condition is text, such as"),
        ([{"in": "abc"}], VALID + 'input_hex = "in"', "is not hex: 'abc'"),
        ([{"in": "a!"}], VALID + 'input_base64 = "in"', "is not base64"),
        ([[1, 2]], VALID + 'fields = "a"', "name its items as the recipe's columns"),
        ([[1, 2, 3]], VALID + 'fields = "a"\ncolumns = ["a", "b"]', "has 3 items, and there are names for 2"),
        ([1, 2, 3], VALID + 'fields = "a"\ncolumns = ["a", "b"]\nflat = true', "columns do not divide"),
        ('a\n"b', VALID + 'fields = "a"\nseparator = ","', "is not valid CSV"),
        ("a,b,a\n1,2,3", VALID + 'fields = "a"\nseparator = ","', "the key 'a' two values"),
        ('[{"a": [{"k": 1, "k": 2}]}]', VALID + 'fields = "a"', "record 1: it gives the key 'k' two values"),
        ('[{"a": 1, "label": true, "label": false}]', 'fields = "a"', "the key 'label' two values"),
        ('[{"a": "1", "a": "2"}]', VALID + 'input_text = "a"', "the key 'a' two values"),
        ('{"t": [], "t": [1]}', VALID + 'fields = "a"\nrecords = "t"', "the key 't' two values"),
    ],
)  # fmt: skip
def test_a_faulty_recipe_is_refused_with_the_cause_and_the_remedy(read, records, recipe, message):
    with pytest.raises(InputError, match=message):
        read(records, recipe)
