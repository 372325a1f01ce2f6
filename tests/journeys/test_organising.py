"""Versions, challenges and a contest, on a site whose processes share only PostgreSQL, Redis and S3."""

import csv
import json
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.in_process import minrank
from tests.journeys.clients import add_suite, client_of, report, slowly
from tests.services import Redis
from tests.support import MISSES_QUIET, PERFECT, SUITE, accepting, write, zipped

NAMES = ("admin", "ann", "bob", "cy")
TOKENS = f"""
from leaderboard.accounts.services import issue_token
print(*(issue_token(name, admin=False) for name in {NAMES}))
"""
RELABELLED = {name.replace("invalid/quiet", "valid/quiet"): text for name, text in SUITE.items()}


class Site:
    """The organiser has a browser, and everyone has a client of the API."""

    def __init__(self, url, page, clients):
        self.url, self.page, self.clients = url, page, clients

    def open(self, address):
        self.page.goto(f"{self.url}/atlases/{address}")

    def press(self, *labels):
        for label in labels:
            self.page.locator("main").locator("a, button").get_by_text(label, exact=True).first.click()

    def download(self, label):
        with self.page.expect_download() as download:
            self.press(label)
        return download.value.path()

    def send(self, who, slug, source):
        return self.clients[who].post(
            f"atlases/{slug}/submissions", files={"file": ("a.py", source.encode())}
        )

    def score(self, who, slug, source):
        number = self.send(who, slug, source).raise_for_status().json()["id"]
        report(self.clients[who], f"submissions/{number}")
        return number

    def board(self, slug, version):
        """As an entrant sees it, once that version is live."""
        client = self.clients["cy"]
        slowly(lambda: client.get(f"atlases/{slug}").json()["version"] == version)
        return [(row["owner"], row["score"]) for row in client.get(f"atlases/{slug}/board").json()["items"]]


@pytest.mark.slow
def test_an_organiser_on_postgresql_redis_and_s3(machine, person, postgresql, s3, sandbox):
    """One journey, so that its parts share the servers however the tests are dealt out."""
    with Redis() as redis:
        machine.use(postgresql, redis, s3)
        machine.env["MINRANK_SECRET_KEY"] = "only for tests"
        machine.run("manage", "migrate", "--skip-checks")
        web = machine.serve("web", "--data", "web")
        workers = [machine.start("worker", "--data", name) for name in ("one", "other")]
        organiser = person()
        organiser.page.goto(web.setup)
        organiser.register("admin")
        tokens = machine.run("manage", "shell", "-v0", "-c", TOKENS).stdout.split()
        clients = {name: client_of(web.url, token) for name, token in zip(NAMES, tokens, strict=True)}
        site = Site(web.url, organiser.page, clients)
        try:
            change_versions(site, machine.home)
            take_challenges(site, machine.home)
            run_a_contest(site)
        finally:
            for client in clients.values():
                client.close()
        assert "Traceback" not in "".join(each.log.read_text() for each in (web, *workers))
        assert list(machine.home.glob("*/files/*/*")) == []
        assert [machine.stop(each) for each in (web, *workers)] == [0, 0, 0]


def change_versions(site, home):
    page = site.page
    add_suite(site.clients["admin"], "suite", visibility="open")
    site.score("ann", "suite", PERFECT), site.score("bob", "suite", MISSES_QUIET)
    assert site.board("suite", 1) == [("ann", 1), ("bob", 0.75)]

    site.open("suite/manage/")
    page.get_by_label("File").set_input_files(write(home / "relabelled.zip", zipped(RELABELLED)))
    site.press("Read the file")
    expect(page.locator("#versions")).to_contain_text("2 of 2 submissions")
    expect(page.locator("#moves tbody .score")).to_have_text(["1.0000", "0.8000"])
    assert site.board("suite", 1) == [("ann", 1), ("bob", 0.75)]
    site.press("Publish")
    assert site.board("suite", 2) == [("bob", 1), ("ann", 0.8)]

    admin, settings = site.clients["admin"], "atlases/suite/settings"
    assert "needs expected outputs" in admin.post(settings, data={"rule": "output=json"}).text
    assert admin.post(settings, data={"private_cases": "no/such/case"}).json()["versions"] == [3]
    slowly(lambda: admin.get("atlases/suite/versions/3").json()["status"] == "refused")
    kept = admin.get(settings).json()
    assert (kept["rules"], kept["private_cases"]) == ({}, "")


def take_challenges(site, home):
    page = site.page
    site.open("suite/challenges/")
    site.press("Turn challenges on")
    for text, fooled in (("bad, and not l-o-u-d", 1), ("good, but forged", 2)):
        page.get_by_label("Paste the case").fill(text)
        page.get_by_label("The case is").select_option("invalid")
        page.get_by_label("Why").fill("It is bad.")
        site.press("Send the challenge")
        expect(page.locator("#trials h2")).to_have_text(f"It fooled {fooled} of 2 entries")
        site.press("Accept as invalid")
    site.press("Challenge 2")
    page.get_by_label("Reason").fill("It is not forged after all.")
    site.press("Reject")

    # The draft follows a rule that goes live before it.
    site.clients["admin"].post(
        "atlases/suite/settings", data={"rule": "crash_is_wrong=true"}
    ).raise_for_status()
    assert site.board("suite", 7) == [("bob", 1), ("ann", 0.8)]
    page.reload()
    site.press("Preview and publish it")
    expect(page.locator("#versions")).to_contain_text("2 of 2 submissions")
    source = write(home / "source.zip", site.download("Download the file").read_bytes())
    site.press("Publish")
    assert site.board("suite", 8) == [("ann", 0.8), ("bob", 0.75)]
    at_home = json.loads(minrank("score", source, write(home / "bob.py", MISSES_QUIET), "--json").stdout)
    assert (at_home["digest"], at_home["score"]) == (
        site.clients["cy"].get("atlases/suite").json()["digest"],
        0.75,
    )


def run_a_contest(site):
    def in_hours(hours):
        return f"{datetime.now(UTC) + timedelta(hours=hours):%Y-%m-%dT%H:%M}"

    page, admin = site.page, site.clients["admin"]
    private = "valid/plain/1\ninvalid/loud/1\ninvalid/quiet/1"
    add_suite(admin, "contest", private_cases=private, closes_at=in_hours(1))
    site.score("ann", "contest", MISSES_QUIET)
    cheat = site.score("cy", "contest", PERFECT)
    admin.post("atlases/contest/settings", data={"closes_at": in_hours(-1)}).raise_for_status()
    assert site.send("bob", "contest", PERFECT).json()["code"] == "closed"

    site.open("contest/manage/people/")
    page.locator("#extended").fill("bob")
    page.get_by_label("Their deadline").fill(in_hours(2))
    site.press("Move their deadline")
    expect(page.locator("main table")).to_contain_text("bob")
    site.score("bob", "contest", accepting("text.startswith('good') and text != 'good 2'"))
    page.goto(f"{site.url}/submissions/{cheat}/moderate/")
    page.get_by_label("Reason, which the entrant sees").fill("Copied.")
    site.press("Disqualify")
    expect(page.locator("main")).to_contain_text("Copied.")
    assert site.board("contest", 1) == [("ann", 1), ("bob", 2 / 3)]

    site.open("contest/manage/")
    site.press("Reveal when ready", "Reveal")
    expect(page.locator("#reveal")).to_contain_text("It waits for the last deadline")
    site.press("Reveal now, without waiting", "Reveal")
    expect(page.locator("#reveal")).to_contain_text("The results were revealed")
    assert site.board("contest", 1) == [("bob", 1), ("ann", 0.5)]
    marks = csv.DictReader(site.download("Download the marks").read_text("utf-8-sig").splitlines())
    assert [(row["username"], row["state"], row["score"], row["rank"]) for row in marks] == [
        ("ann", "ranked", "0.5", "2"),
        ("bob", "ranked", "1.0", "1"),
        ("cy", "disqualified", "", ""),
    ]
