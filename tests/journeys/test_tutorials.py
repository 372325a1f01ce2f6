"""Each tutorial, followed from the text of its page."""

import csv
import json
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatchcase

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.in_process import minrank
from tests.journeys.conftest import PASSWORD
from tests.journeys.manual import follow, page, shell_on
from tests.support import blocks, unzipped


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
    follow(page("tutorials/make-a-table.md"), shell_on(machine))
    table = (machine.home / "paper/table.tex").read_text()
    assert r"mock/large & \textbf{0.8750}" in table
    assert r"& 0.7083 & 0.8750 \\" in table
    assert "File exists" in minrank("generate", "quiz", "--out", str(machine.home), status=2).stderr


@pytest.mark.slow
def test_a_solution_file_becomes_a_class_contest_with_the_right_final_board(machine, person):
    def press(*labels):
        for label in labels:
            assert f"**{label}**" in " ".join(tutorial.split())
            browser.locator("main").locator("a, button, summary").get_by_text(label, exact=True).first.click()

    def downloaded_by(label):
        with browser.expect_download() as download:
            press(label)
        return list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))

    def r_squared(student, usage):
        key = pd.read_csv(machine.home / "solution.csv", index_col="Id").query("Usage == @usage").sales
        errors = pd.read_csv(machine.home / f"{student}.csv", index_col="Id").sales[key.index] - key
        return 1 - (errors**2).mean() / key.var(ddof=0)

    def expect_board(usage, *students):
        ada.goto(f"{site.url}/atlases/sales/")
        expect(ada.locator("#board .who bdi")).to_have_text(list(students))
        scores = [f"{r_squared(student, usage):.4f}" for student in students]
        expect(ada.locator("#board .score data")).to_have_text(scores)

    tutorial = page("tutorials/run-a-class-contest.md")
    _, setting, _, _, entering, marking = tutorial.split("\n## ")
    follow(setting, shell_on(machine))
    site, teacher = machine.serve("serve"), person()
    browser = teacher.page
    browser.goto(site.setup)
    teacher.register("teacher")
    press("Add an atlas")
    browser.set_input_files("[type=file]", [machine.home / "solution.csv", machine.home / "train.csv"])
    press("Read the file")
    browser.get_by_role("radio", name="sales").check()
    press("Go on")

    for name in ("temperature", "train.csv"):
        browser.get_by_role("checkbox", name=name).check()
    expect(browser.locator("#naming button")).to_be_disabled()
    press("Hand out what is ticked")
    expect(browser.locator("#handed-out")).to_contain_text("15,24.5")
    press("Settings", "Competition")
    closing = f"{datetime.now(UTC) + timedelta(days=1):%Y-%m-%dT%H:%M}"
    fields = {"Title": "Ice-cream sales", "Address": "sales", "Closes": closing, "Attempts a day": "5"}
    for label, value in fields.items():
        browser.get_by_label(label).fill(value)
    browser.get_by_label("Invitation only").check()
    press("Save", "Overview", "See what was read, and publish", "Publish", "Manage", "People")
    browser.set_input_files("[type=file]", machine.home / "class.csv")
    press("Preview the list", "Add to the roster")
    links = {row["username"]: row["link"] for row in downloaded_by("Download the links")}

    saving, sending = entering.split("Ben uses")
    follow(saving, shell_on(machine))
    ada = (student := person()).page
    ada.goto(links["ada"])
    for field in ada.locator("[type=password]").all():
        field.fill(PASSWORD)
    ada.click("main button")
    ada.goto(f"{site.url}/atlases/sales/submit/")
    files = unzipped(ada.request.get(f"{site.url}/atlases/sales/questions/").body())
    assert set(files) == {"questions.csv", "sample_submission.csv", "train.csv"}
    assert files["questions.csv"].lower().split()[:2] == [b"id,temperature", b"1,14"]
    student.upload(machine.home / "ada.csv", "line")
    expect(ada.locator("#score")).to_be_visible()
    printed = follow(sending, shell_on(machine, site))
    assert "private" not in printed
    assert "  on 4 cases\n" in printed
    expect_board("Public", "ada", "ben")

    press("Manage")
    for label in ("Reveal when ready", "Reveal now, without waiting"):
        press(label)
        assert browser.inner_text("#confirm").count("cannot be undone") == 1
        browser.click("#confirm button")
        expect(browser.locator("#confirm")).to_have_count(0)
    expect_board("Private", "ben", "ada")
    shown = csv.DictReader(blocks(marking, "csv")[0].splitlines())
    for row, wanted in zip(downloaded_by("Download the marks"), shown, strict=True):
        assert all(fnmatchcase(row[column], cell.replace("…", "*")) for column, cell in wanted.items()), row
