import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.core.spreadsheets import csv_lines


def read_back(header, rows, separator=","):
    saved = "".join(csv_lines(header, rows)).encode()
    return list(csv.reader(io.StringIO(saved.decode("utf-8-sig"), newline=""), delimiter=separator))


def test_numbers_keep_every_digit_and_text_keeps_every_letter():
    rows = [['Zoë, "the 2nd"', 1 / 3], ["a-b\nc", -2], [None, -1e-20], ["", float("nan")]]
    assert list(csv_lines(["name", "score"], rows)) == [
        "\ufeffname,score\r\n",
        '"Zoë, ""the 2nd""",0.3333333333333333\r\n',
        '"a-b\nc",-2\r\n',
        ",-1e-20\r\n",
        ",\r\n",
    ]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "  =1", "\tx", "\rx", "\uff1d1", '"=1'])
def test_text_that_could_start_a_formula_gets_an_apostrophe(text):
    assert read_back([text], [[text]]) == [[f"'{text}"]] * 2


@given(st.lists(st.text('=+-@;,"\t\r\n a'), min_size=1, max_size=3), st.sampled_from(",;\t"))
def test_no_cell_is_a_formula_whichever_separator_the_spreadsheet_expects(row, separator):
    cells = [cell for line in read_back(row, [row], separator) for cell in line]
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]


def test_what_cannot_be_saved_is_written_as_an_escape():
    assert read_back(["a"], [["x\0\udce9"]])[1] == ["x\\x00\\udce9"]
