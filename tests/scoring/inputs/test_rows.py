"""A large file is read in pieces, and reads as a small one does wherever they end."""

import json

import pytest

from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.inputs import read_rows, text
from tests.support import json_lines, write

ROWS = [{"id": str(n), "answer": f"é\n{n}"} for n in range(4)]
FORMS = {
    "lines": ("a.jsonl", json_lines(ROWS).replace("\n", "\n\n"), [1, 3, 5, 7]),
    "spread": ("a.jsonl", "".join(json.dumps(row, indent=0) + "\n" for row in ROWS), [1, 5, 9, 13]),
    "a list": ("a.json", "\n" * 30 + json.dumps(ROWS, indent=0), []),
    "a table": ("a.csv", "id,answer\n" + "".join(f'{n},"é\n{n}"\n' for n in range(4)), [2, 4, 6, 8]),
}


@pytest.fixture(params=[2, 40, 1000])
def read(request, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_PIECE", request.param)
    return lambda name, content, **limits: read_rows(
        write(tmp_path / name, content), name, ["id", "answer"], Limits(**limits)
    )


@pytest.mark.parametrize("form", FORMS)
def test_rows_and_their_lines(read, form):
    name, content, lines = FORMS[form]
    for saved in (content.encode(), content.replace("\n", "\r\n").encode("utf-16")):
        rows = read(name, saved, cases=4)
        assert (list(rows.items), list(rows.lines)) == (ROWS, lines)
        with pytest.raises(InputError, match="has too many rows: the limit is 3 cases"):
            read(name, saved, cases=3)


@pytest.mark.parametrize(
    ("fifth", "message"),
    [
        (b'{"id" 1}\n{}', "not valid JSON at line 5, column 7"),
        (b'{\n"id": 1,\n', "not valid JSON at line 7, column 1"),
        (b'{"id": "\xff"}', "line 5, is not valid UTF-8"),
    ],
)
def test_a_fault_is_placed_in_the_whole_file(read, fifth, message):
    with pytest.raises(InputError, match=message):
        read("a.jsonl", json_lines(ROWS).encode() + fifth)


def test_too_many_lines_are_refused_before_they_are_parsed(read):
    with pytest.raises(InputError, match="too many rows"):
        read("a.jsonl", b"{?}\r\n" * 4, cases=3)
