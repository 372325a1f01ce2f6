"""The same table, as spreadsheets, pandas and R save it."""

import json
import random
import re
import sys
import zipfile

import pandas as pd
import pytest
from openpyxl import Workbook

from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.inputs import Budget, IdIndex, Source, has_columns, read_columns, read_rows, tables
from scoring.plugins.tables import read_table
from tests.support import zipped

COLUMNS = {"ID": [1.0, 2.0], "Label": ["=cat", 'a "dog",\nwet']}
FRAME = pd.DataFrame(COLUMNS)
EXPECTED = {"1": {"label": "=cat"}, "2": {"label": 'a "dog",\nwet'}}


def workbook(path, *sheets):
    book = Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        for cell in sheet["B"]:
            cell.data_type = "s"
    book.save(path)


ROWS = [list(COLUMNS), *zip(*COLUMNS.values(), strict=True)]
WRITERS = {
    "pandas.csv": FRAME.to_csv,
    "pandas.json": FRAME.to_json,
    "filtered.json": FRAME.set_axis([7, 3]).to_json,
    "split.json": lambda path: FRAME.to_json(path, orient="split"),
    "pandas.parquet": FRAME.to_parquet,
    "range.parquet": FRAME[["Label"]].set_axis(pd.RangeIndex(1, 3, name="ID"))[::-1].to_parquet,
    "columns.json": lambda path: path.write_text(json.dumps(COLUMNS)),
    "boxed.json": lambda path: path.write_text(json.dumps([{"id": [i], "label": [v]} for i, v in ROWS[1:]])),
    "titled.xlsx": lambda path: workbook(path, [["Notes"]], [["Labels"], [], ROWS[0], ROWS[1], [], ROWS[2]]),
    "hidden.zip": lambda path: path.write_bytes(
        zipped({"a.csv": FRAME.to_csv(), ".ipynb_checkpoints/a.csv": "id,label\n1,old", "~$a.xlsx": "lock"})
    ),
    "copy.zip": lambda path: path.write_bytes(zipped({"a.csv": FRAME.to_csv(), "a.xlsx": "not read"})),
}


@pytest.fixture
def tree(tmp_path):
    def tree(name, write=None):
        (write or WRITERS[name])(tmp_path / name)
        return Source(tmp_path / name, name, Budget("a test", 9, 9, 99), tmp_path).tree()

    return tree


@pytest.mark.parametrize("name", WRITERS)
def test_a_table_reads_the_same_however_it_was_saved(tree, name):
    assert read_table(tree(name), ["label"], Limits(), ids=["1", "2"]) == EXPECTED


@pytest.mark.parametrize("name", ["pandas.json", "split.json", "pandas.parquet", "titled.xlsx"])
def test_a_table_is_recognised_by_its_columns(tree, name):
    assert has_columns(tree(name), ["label"])
    assert not has_columns(tree(name), ["colour"])


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("two.xlsx", lambda path: workbook(path, ROWS, ROWS), "a table on several sheets: Sheet1, Sheet2"),
        ("none.xlsx", lambda path: workbook(path, [["a", "b"]]), "no sheet with a header"),
        ("wide.xlsx", lambda path: workbook(path, [*ROWS, [3, "a", "b"]]), "line 4, has more cells"),
        ("big.xlsx", lambda path: workbook(path, [[f"{i}" * 9999 for i in range(99)]]), "limit of 1 MB"),
        ("big.parquet", pd.DataFrame({"id": ["x" * 9999] * 999}).to_parquet, "limit of 1 MB"),
        ("cut.parquet", lambda path: path.write_bytes(FRAME.to_parquet()[:-9]), "cannot be read as Parquet"),
        ("old.xls", lambda path: path.write_bytes(b"\xd0\xcf\x11\xe0"), "Save it as .xlsx"),
    ],
)
def test_a_table_that_cannot_be_read_is_refused(tree, name, write, message):
    with pytest.raises(InputError, match=f"^{name}.*{message}"):
        read_table(tree(name, write), ["label"], Limits(table_mb=1), ids=["1", "2"])


def test_a_range_index_counts_as_a_column(tree):
    assert has_columns(tree("range.parquet"), ["id", "label"])


def with_formula(cell, calculation):
    """A workbook whose cell B2 is this XML. Its other sheet has a formula that nothing needs."""

    def write(path):
        book = Workbook()
        book.active.append(["id", "label"])
        book.active.append([1, "=1"])
        book.create_sheet().append(["=2"])
        book.save(path)
        with zipfile.ZipFile(path) as archive:
            parts = {name: archive.read(name).decode() for name in archive.namelist()}
        sheet = "xl/worksheets/sheet1.xml"
        parts[sheet] = re.sub('<c r="B2">.*?</c>', cell, parts[sheet])
        parts["xl/workbook.xml"] = parts["xl/workbook.xml"].replace('fullCalcOnLoad="1"', calculation)
        path.write_bytes(zipped(parts))

    return write


@pytest.mark.parametrize(
    ("cell", "label"),
    [
        ('<c r="B2" t="str"><f>C2</f><v>cat</v></c>', "cat"),
        ('<c r="B2" t="str"><f>""</f><v></v></c>', ""),
        ('<c r="B2"><f>1-1</f><v>0</v></c>', "0"),
    ],
)
def test_a_formula_gives_its_stored_value(tree, cell, label):
    files = tree("a.xlsx", with_formula(cell, ""))
    assert read_table(files, ["label"], Limits(), ids=["1"]) == {"1": {"label": label}}


@pytest.mark.parametrize("value", ["<v />", "<v>0</v>"], ids=["openpyxl", "XlsxWriter"])
def test_a_formula_with_no_stored_value_is_refused(tree, value):
    files = tree("a.xlsx", with_formula(f'<c r="B2"><f>C2</f>{value}</c>', 'fullCalcOnLoad="1"'))
    with pytest.raises(InputError, match=r"^a\.xlsx, cell B2, has a formula with no stored value"):
        read_table(files, ["label"], Limits(), ids=["1"])


def test_parquet_names_the_extra_that_it_needs(tree, monkeypatch):
    files = tree("pandas.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r"minrank\[parquet\]"):
        has_columns(files, ["label"])


def test_an_id_with_decimals_matches_only_where_it_can_mean_one_id():
    index = IdIndex(["1", "2.0", "3", "3.0", "04"])
    wanted = ["1.0", "2", "3", "3.0", "3.00", "4", "1.5"]
    assert [index.find(each) for each in wanted] == [0, 1, 2, 3, None, None, None]


def test_an_atlas_and_a_submission_are_read_as_columns(tree):
    key = "id,label,visibility\n1, cat ,\n2,dog,Private\n1,cat,\nID , Label,visibility\n3,a\0b\n"
    atlas = read_columns(tree("key.csv", lambda path: path.write_text(key)), ["label"], Limits())
    assert (atlas.ids, atlas["label"]) == (["1", "2", "3"], ["cat", "dog", "a\ufffdb"])
    assert atlas.visibility == [None, "private", None]
    files = tree("said.csv", lambda path: path.write_text("id,label\n3.0,x\n1,y\n3,x\n"))
    said = read_columns(files, ["label"], Limits(), ids=atlas.ids)
    assert (said.ids, said.positions, said.in_order("label", 3)) == (["3", "1"], [2, 0], ["y", "", "x"])


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        ("7,dog,dog,", "it repeats the id '7', with other values"),
        ("7,cat,cat,closed", "it repeats the id '7', with other values"),
        ("x,,,", "it has no label"),
        ("x,cat,dog,", "it has two fields called label"),
        (",cat,cat,", "its id is not 1 to 200 characters"),
        ("x,cat,cat,secret", "its visibility is 'secret'"),
    ],
)
def test_a_fault_in_a_column_names_its_line(tree, last, cause):
    text = "id,label,Label,visibility\n" + "".join(f"{n},cat,cat,\n\n" for n in range(600)) + last
    with pytest.raises(InputError, match=rf"^a\.csv, line 1202: {cause}"):
        read_columns(tree("a.csv", lambda path: path.write_text(text)), ["label"], Limits())


def test_plain_lines_are_split_at_once_as_they_would_be_one_by_one(tmp_path, monkeypatch):
    def read():
        try:
            rows = read_rows(path, "a.csv", ["id"], Limits())
        except InputError as error:
            return str(error)
        return list(rows.items), list(rows.lines)

    draw, path = random.Random(0), tmp_path / "a.csv"
    odd = ["", ",", "1", "1,2,3", "1,2,", " 1, 2", "ID,Label", '"1\n2",x', "1, ", ",x"]
    monkeypatch.setattr(tables, "_BLOCK", 12)
    for _ in range(200):
        lines = [draw.choice(odd) if draw.random() < 0.1 else f"{n},x{n % 3}" for n in range(20)]
        path.write_text("\n".join(["A title", "id,label", *lines]))
        at_once = read()
        with monkeypatch.context() as patch:
            patch.setattr(tables._Growing, "add_plain", lambda *_: False)
            assert at_once == read()
