"""The commands and examples of docs/reference/traces.md."""

import json
import shlex

from tests.in_process import minrank
from tests.scoring.traces.documents import as_files, base, load, one_panel
from tests.scoring.traces.test_metrics import CASES
from tests.support import ROOT, blocks, folder, zipped

PAGE = (ROOT / "docs/reference/traces.md").read_text()


def test_the_command_scores_a_zip_of_traces(tmp_path, monkeypatch):
    upload = zipped(as_files({"manor.json": base(), "crypt.json": CASES["S2"][0]}))
    files = {"keys/manor.json": base(), "keys/crypt/geometry.json": base(), "traces.zip": upload}
    monkeypatch.chdir(folder(tmp_path, as_files(files)))
    [command] = blocks(PAGE, "sh")
    done = minrank(*shlex.split(command)[1:], "--json")
    cases = json.loads(done.stdout)["cases"]
    assert {case["id"]: case["verdict"] for case in cases} == {"crypt": "inexact", "manor": "exact"}


def test_the_grid_is_valid():
    [grid] = blocks(PAGE, "json")
    assert load(one_panel(json.loads(grid))).panels[0].size == (3, 2)


def test_the_python_example_names_the_imperfect_families(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(folder(tmp_path, as_files({"trace.json": CASES["S2"][0], "key.json": base()})))
    [example] = blocks(PAGE, "python")
    exec(example, {})
    assert capsys.readouterr().out == "1.0 ('doors',)\n"
