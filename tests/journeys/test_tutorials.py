"""Each tutorial, followed from the text of its page."""

import csv
import json
import re

import pytest
from playwright.sync_api import expect

from tests.journeys.manual import follow, page, shell_on
from tests.support import ROOT, blocks


@pytest.mark.slow
def test_a_suites_maintainer_gets_a_published_board(machine, sandbox):
    def scores():
        board = json.loads((machine.home / "site/board.json").read_text())
        return [(row["name"], row["score"]) for row in board["items"]]

    machine.env["XDG_CACHE_HOME"] = str(machine.home / "caches")
    publishing, adding = page("tutorials/publish-a-board.md").split("## 4.")
    follow(publishing, shell_on(machine))
    assert scores() == [("strict", 1), ("lax", 1 / 2)]
    assert "invalid/underscore" in (machine.home / "site/cases.html").read_text()
    follow(adding, shell_on(machine))
    assert scores() == [("strict", 2 / 3), ("lax", 1 / 3)]


def test_a_researcher_gets_a_papers_table(machine):
    (machine.home / "examples").symlink_to(ROOT / "examples")
    follow(page("tutorials/make-a-table.md"), shell_on(machine))
    table = (machine.home / "paper/table.tex").read_text()
    assert r"mock/large & \textbf{0.8750}" in table
    assert r"& 0.7083 & 0.8750 \\" in table


@pytest.mark.slow
def test_an_organiser_runs_a_class_contest_to_its_marks(machine, person, sandbox):
    def press(*labels):
        for label in labels:
            browser.locator("main").locator("a, button").get_by_text(label, exact=True).first.click()

    def downloaded_by(label):
        with browser.expect_download() as download:
            press(label)
        return list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))

    _, setting, _, admitting, entering, marking = page("tutorials/run-a-class-contest.md").split("\n## ")
    follow(setting, shell_on(machine))
    site, teacher = machine.serve("serve"), person()
    browser = teacher.page
    browser.goto(site.setup)
    teacher.register("teacher")

    follow(admitting, shell_on(machine))
    manage, people, *loading, downloading = re.findall(r"\*\*(.+?)\*\*", admitting)
    browser.goto(f"{site.url}/atlases/leap/")
    press(manage, people)
    browser.set_input_files("[type=file]", machine.home / "class.csv")
    press(*loading)
    assert {row["username"] for row in downloaded_by(downloading) if row["link"]} == {"ada", "ben"}

    assert "private" not in follow(entering, shell_on(machine, site))

    manage, revealing, downloading = re.findall(r"\*\*(.+?)\*\*", marking)
    press(manage, revealing)
    browser.click("#confirm button")
    expect(browser.locator("#confirm")).to_have_count(0)
    shown = list(csv.DictReader(blocks(marking, "csv")[0].splitlines()))
    assert [{column: row[column] for column in shown[0]} for row in downloaded_by(downloading)] == shown
