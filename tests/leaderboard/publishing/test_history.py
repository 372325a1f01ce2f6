"""Publishing a board again, with its cache and without. Its entries are answers, which need no sandbox."""

import json
import os
import tomllib
from contextlib import contextmanager
from itertools import count

import pytest
from django.db import transaction

from leaderboard.publishing import replacing
from leaderboard.publishing.board_file import BoardFile
from leaderboard.publishing.building import BoardBuilder
from leaderboard.publishing.export import Exporter
from leaderboard.publishing.history import History
from leaderboard.publishing.kept_pages import pages_of
from leaderboard.submissions.models import Submission
from scoring.core.errors import InputError
from tests.leaderboard.publishing.sites import check_links, files_of, read, texts
from tests.support import json_lines, write

BOARD = """
title = "Grids"
atlas = {path = "q.jsonl", visibility = "open"}
[[entries]]
name = "m"
path = "a.json"
"""
GRID = {"n": 3, "start": [0, 0], "goals": [[0, 2]]}


class Repository:
    def __init__(self, folder, monkeypatch):
        self._folder, self._monkeypatch, self._numbers = folder, monkeypatch, count()
        self.site = folder / "site"
        self.ask("q0", "q1", "q2")

    def ask(self, *ids, **visibilities):
        """Each has a route. One more question in each pool has none."""
        self._ids = ids
        rows = [
            GRID | {"id": each, "obstacles": [], "visibility": visibilities.get(each, "")} for each in ids
        ]
        walled = GRID | {"obstacles": [[0, 1], [1, 0]]}
        rows.append(walled | {"id": "none"})
        if "private" in visibilities.values():
            rows.append(walled | {"id": "none-private", "visibility": "private"})
        self._walled = [row["id"] for row in rows if row["obstacles"]]
        write(self._folder / "q.jsonl", json_lines(rows))

    def answer(self, *wrong):
        answers = {each: "[]" if each in wrong else "[(0, 0), (0, 1), (0, 2)]" for each in self._ids}
        write(self._folder / "a.json", json.dumps(answers | dict.fromkeys(self._walled, "[]")))

    @contextmanager
    def new_cache(self):
        """It is lost when the block ends."""
        self._cache = self._folder / f"cache{next(self._numbers)}"
        self._cache.mkdir()
        self._monkeypatch.setenv("MINRANK_DATA", str(self._cache))
        with transaction.atomic():
            yield
            transaction.set_rollback(True)

    def publish(self, text=BOARD):
        board, self.said = BoardFile.model_validate(tomllib.loads(text)), []
        builder = BoardBuilder(board, self._folder, self._cache, self.said.append, History.read(self.site))
        atlas = builder.build(require_sandbox=True, despite_audit=True)
        return replacing.replace(self.site, *pages_of(atlas, board, builder, self._cache, self.said.append))[
            0
        ]

    def rows(self):
        return texts(self.site / "history/m.html", "#history tbody tr")

    def naming(self, text):
        return sorted(name for name, content in files_of(self.site).items() if text.encode() in content)


@pytest.fixture
def repo(tmp_path, monkeypatch):
    return Repository(tmp_path, monkeypatch)


def test_a_lost_cache_loses_no_history(repo):
    with repo.new_cache():
        for version, wrong in (("1", ["q0", "q1"]), ("2", ["q2"])):
            repo.answer(*wrong)
            repo.publish(f'{BOARD}version = "{version}"')
        assert Submission.objects.count() == 1
        repo.ask("q0", "q1", "q2", "q3")
        repo.answer("q1", "q3")
        repo.publish(f'{BOARD}version = "3"')
    rows, kept = repo.rows(), files_of(repo.site)["history.json"]
    assert [row.partition("UTC")[2] for row in rows] == [
        " 0.5000 1 fixed q2 1 broken q1",
        "on version 1 of the atlas 0.6667+0.3333 2 fixed q0 q1 1 broken q2",
        "on version 1 of the atlas 0.3333 The first submission.",
    ]
    # An earlier version's case leads to what that version did there.
    link = read(repo.site / "history/m.html").select("#history tbody tr:nth-child(2) small a")[-1]["href"]
    page, anchor = link.split("#")
    assert texts(repo.site / "history" / page, f"#{anchor}") == [
        "Broken in 2. The verdict there was: false unreachable."
    ]
    with repo.new_cache():
        repo.publish(f'{BOARD}version = "3"')
        assert (repo.rows(), files_of(repo.site)["history.json"]) == (rows, kept)
    with repo.new_cache():
        repo.answer()
        repo.publish(f'{BOARD}version = "4"')
    assert repo.rows()[1:] == rows
    assert repo.rows()[0].endswith("1.0000+0.5000 2 fixed q1 q3 none")
    check_links(repo.site)


def test_a_stale_cache_a_lost_site_and_an_entry_that_comes_back_lose_none(repo):
    with repo.new_cache():
        repo.answer("q0")
        repo.publish()
        stale = (repo._cache / "history.json").read_text()
        with transaction.atomic():
            repo.answer("q1")
            repo.publish()
            transaction.set_rollback(True)
        (repo._cache / "history.json").write_text(stale)
        repo.answer("q0")
        repo.publish()
        rows = repo.rows()
        assert [row.partition("0.6667 ")[2] for row in rows[:2]] == [
            "1 fixed q1 1 broken q0",
            "1 fixed q0 1 broken q1",
        ]

        repo.publish(BOARD.partition("[[")[0])
        (repo.site / "history.json").unlink()
        repo.publish(BOARD.partition("[[")[0])
        assert "entries" not in json.loads((repo.site / "history.json").read_text())
        repo.publish()
        assert repo.rows() == rows


def test_a_removed_entry_is_not_named_and_comes_back_with_its_history_after_a_lost_cache(repo):
    both = f'{BOARD}[[entries]]\nname = "GONE"\npath = "a.json"'
    with repo.new_cache():
        for wrong in ("q0", "q1"):
            repo.answer(wrong)
            repo.publish(both)
        rows = texts(page := repo.site / "history/gone.html", "#history tbody tr")
        repo.publish()
    with repo.new_cache():
        repo.publish()
    assert repo.naming("GONE") == []
    with repo.new_cache():
        repo.publish(both)
    assert (len(rows), texts(page, "#history tbody tr")) == (2, rows)
    assert len(History.read(repo.site).entries) == 2


def test_a_new_version_is_not_blamed_for_what_the_atlas_changed(repo, tmp_path):
    def move_a_goal(*, of):
        questions = [json.loads(line) for line in (tmp_path / "q.jsonl").read_text().splitlines()]
        questions[of]["goals"] = [[2, 2]]
        write(tmp_path / "q.jsonl", json_lines(questions))

    with repo.new_cache():
        repo.answer("q0")
        repo.publish()
        move_a_goal(of=2)
        repo.answer()
        repo.publish()
        assert repo.rows()[0].endswith("1 fixed q0 none")
    with repo.new_cache():
        move_a_goal(of=0)
        repo.answer("q2")
        repo.publish()
    assert repo.rows()[0].endswith("1 broken q0 The atlas changed too, which may be why.")


def test_the_history_forgets_a_case_that_is_closed_or_made_private_later(repo):
    ids = ["OPEN", "SHUT", "SECRET", *(f"q{n}" for n in range(4))]
    with repo.new_cache():
        repo.ask(*ids)
        for wrong in (ids[:3], []):
            repo.answer(*wrong)
            repo.publish()
    assert "history.json" in repo.naming("SECRET")
    repo.ask(*ids, SHUT="closed", SECRET="private")
    repo.answer(*ids[:3])
    with repo.new_cache():
        repo.publish(f'{BOARD}[[entries]]\nname = "other"\npath = "a.json"')
    # Private cases do not make it a competition, in which all of one owner's entries would share a row.
    assert texts(repo.site / "index.html", "#board bdi") == ["m", "other"]
    assert repo.naming("SHUT") == repo.naming("SECRET") == []
    assert "1 broken OPEN Closed cases were not compared." in repo.rows()[0]
    assert "3 fixed OPEN" in repo.rows()[1]


def test_a_damaged_history_is_refused(repo):
    write(repo.site / "history.json", "<html>Not found</html>")
    with repo.new_cache(), pytest.raises(InputError, match=r"history\.json is not a history"):
        repo.publish()


def test_an_edit_reaches_every_page_and_rewrites_no_other(repo, monkeypatch):
    def times():
        return {name: os.stat(repo.site / name)[1::7] for name in files_of(repo.site)}  # noqa: PTH116

    repo.answer("q0")
    with repo.new_cache():
        repo.publish(f'{BOARD}version = "OLD"\ntags = ["OLD"]\nnotes = "OLD"')
        repo.publish(edited := f'{BOARD}version = "NEW"\ntags = ["NEW"]')
        assert (repo.naming("OLD"), texts(repo.site / "index.html", "#board .tags")) == ([], ["new"])
        before = times()
        assert (repo.publish(edited), times()) == (0, before)
        assert repo.publish(f'{edited}\nnotes = "More."') == 1
        assert [name for name, now in times().items() if now != before[name]] == [
            name for name in before if name in ("entries/m.html", ".minrank-files")
        ]

        retitled = f'{edited}\nnotes = "More."'.replace("Grids", "<Mazes> & `more`")
        with monkeypatch.context() as patch:
            patch.setattr(Exporter, "run", None)
            repo.publish(retitled)
        assert repo.naming("Grids") == repo.naming("grids") == []
    assert texts(repo.site / "index.html", "h1") == ["<Mazes> & `more`"]
    [report] = [text for page in repo.site.glob("cases/q0-*") for text in texts(page, ".bug-report pre")]
    assert "of `` <Mazes> & `more` ``" in report
    assert "minrank score mazes-more-v1.zip" in report
    check_links(repo.site)


def test_known_failures_are_shown_beside_open_cases_and_change_no_score(repo, tmp_path):
    repo.ask("q0", "q1", "q2", "q3", q1="closed")
    repo.answer("q0", "q1")
    write(tmp_path / "known.txt", "q0  # <i>See</i> 12\nq1 # HIDDEN\nq2 # HIDDEN\ngone\n")
    with repo.new_cache():
        with pytest.raises(InputError, match=r"There is no lost\.txt"):
            repo.publish(f'{BOARD}known_failures = "lost.txt"')
        repo.publish(f'{BOARD}known_failures = "known.txt"')
    assert texts(repo.site / "index.html", "#board .score data") == ["0.5000"]
    for page in (repo.site / "cases.html", repo.site / "entries/m.html", *repo.site.glob("cases/q0-*")):
        assert texts(page, ".known") == ["Known failure: <i>See</i> 12"]
    assert repo.naming("HIDDEN") == []
    assert any("pass, or that the atlas lacks" in line and "gone" in line for line in repo.said)
