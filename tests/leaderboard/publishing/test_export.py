"""What `minrank export` writes."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from leaderboard.publishing.export import Exporter, export_site
from tests.in_process import minrank
from tests.leaderboard.publishing.sites import check_links, files_of, read, texts
from tests.support import eventually, indexed

IDS = ["a", "A", "a.html", "index", "_a", ".a", "../a", "a?b#c", "名前", "名", "x" * 190, "x" * 189 + "y"]


def test_each_case_and_entry_has_files_of_its_own_that_any_host_serves(make_atlas, upload, settle, tmp_path):
    cases = [{"id": each, "valid": n % 2 == 0, "text": f"case {n}"} for n, each in enumerate(IDS)]
    atlas = make_atlas(indexed(*cases), visibility="open")
    names = ["C++", "C", "c", "_x", "名前", "名", "a/b.c"]
    for name in names * 2:
        settle(upload(atlas, name=name), missed=1)
    export_site("suite", site := tmp_path / "site", print)
    check_links(site)
    links = read(site / "cases/index.html").select("li a")
    assert sorted(texts(site / "cases" / link["href"], "h2 code")[0] for link in links) == sorted(IDS)
    assert sorted(texts(page, "h1")[0] for page in site.glob("entries/*")) == sorted(names)
    assert [texts(site / f"entries/{name}.html", "h1")[0] for name in ("c", "x", "a-b-c")] == [
        "c",
        "_x",
        "a/b.c",
    ]
    assert len(files_of(site)) <= len(IDS) + 5 * len(names) + 25
    # Others link to a case's page, so its name must not change.
    assert len(read(site / "cases/a-559aead082.html").select(".bug-report")) == len(names)


def test_an_atlas_with_hidden_results_or_no_entry_names_no_closed_case(make_atlas, upload, settle, tmp_path):
    atlas = make_atlas(visibility="closed")
    export_site("suite", tmp_path / "empty", print)
    settle(upload(atlas), missed=1)
    type(atlas).objects.update(results_hidden=True)
    export_site("suite", tmp_path / "hidden", print)
    for site, says in (
        ("empty", "No entry is ranked yet"),
        ("hidden", "Results are hidden until the reveal"),
    ):
        check_links(tmp_path / site)
        assert texts(tmp_path / site / "index.html", ".empty h2") == [says]
        assert [name for name, text in files_of(tmp_path / site).items() if b"loud" in text] == []


def test_uploads_that_arrive_meanwhile_are_on_no_page(
    transactional_db, atlas, upload, settle, tmp_path, monkeypatch
):
    def arrive():
        for name in ("mine", "late"):
            settle(upload(atlas, name=name))
        connection.close()

    def draw_board(exporter, board, draw=Exporter._draw_board):
        with ThreadPoolExecutor() as pool:
            pool.submit(arrive).result()
        draw(exporter, board)

    settle(upload(atlas), missed=1)
    minrank("export", "suite", "--out", tmp_path / "before")
    with monkeypatch.context() as patch:
        patch.setattr(Exporter, "_draw_board", draw_board)
        minrank("export", "suite", "--out", tmp_path / "during")
    assert files_of(tmp_path / "during") == files_of(tmp_path / "before")
    minrank("export", "suite", "--out", tmp_path / "during")
    assert json.loads((tmp_path / "during/board.json").read_text())["count"] == 2


def test_long_work_says_how_far_it_has_come(atlas, upload, settle, tmp_path, monkeypatch):
    def draw_cases(exporter):
        eventually(lambda: said)

    settle(upload(atlas))
    monkeypatch.setattr("leaderboard.publishing.progress._SECONDS", 0.01)
    monkeypatch.setattr(Exporter, "_draw_cases", draw_cases)
    said = []
    export_site("suite", tmp_path / "site", said.append)
    assert re.fullmatch(r"Drawn \d+ files, for 8 cases\.", said[-1])
