"""From a board.toml, or from a live site, to a folder that a browser opens with no server."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from tests.journeys.conftest import MINRANK
from tests.journeys.test_pages import faults_wide_and_narrow
from tests.leaderboard.publishing.sites import all_text, check_links
from tests.scoring.verifiers.programs.test_wheels import wheel
from tests.support import (
    GRID_ANSWERS,
    GRID_QUESTIONS,
    MISSES_QUIET,
    PERFECT,
    ROOT,
    SUITE,
    eventually,
    folder,
    indexed,
    need,
    running,
    write,
)

pytestmark = pytest.mark.slow
BOARD = """
title = "The suite"
[atlas]
path = "suite"
visibility = "open"
[[entries]]
name = "good"
path = "good.py"
[[entries]]
name = "lax"
path = "lax.py"
version = "1"
"""


@pytest.fixture
def publish(machine):
    machine.env |= {"XDG_CACHE_HOME": str(machine.home / "caches"), "DATABASE_URL": "not this one"}
    folder(machine.home / "repo/suite", SUITE)
    folder(machine.home / "repo", {"good.py": PERFECT, "lax.py": MISSES_QUIET, "board.toml": BOARD})
    return lambda *flags, **how: machine.run("publish", "repo/board.toml", "--out", "site", *flags, **how)


def ranking(site):
    return [(row["name"], row["score"]) for row in json.loads((site / "board.json").read_text())["items"]]


def test_a_board_is_published_and_follows_its_files(machine, publish, person, sandbox):
    repo, site = machine.home / "repo", machine.home / "site"
    write(repo / "board.toml", f'{BOARD}[[entries]]\nname = "<b>lost</b>"\npath = "lost.py"')
    assert "<b>lost</b> is not on the board. There is no lost.py." in publish(status=1).stderr
    assert ranking(site) == [("good", 1), ("lax", 0.75)]
    assert "0.7500" in (site / "badges/lax.svg").read_text()
    check_links(site)

    page, found = person().page, []
    page.goto((site / "index.html").as_uri())
    expect(page.locator("#unscored")).to_contain_text("<b>lost</b>")
    page.get_by_role("link", name="Cases", exact=True).click()
    page.get_by_label("Search by id or title").fill("QUIET")
    page.keyboard.press("Enter")
    page.wait_for_url("**/cases.html?q=QUIET")
    expect(page.locator("#cases tbody a")).to_have_count(1)
    page.locator("#cases tbody a").click()
    expect(page.locator("#verdicts .chip")).to_have_text(["caught", "missed"])
    with page.expect_download() as download:
        page.locator("#reproduce a").click()
    assert page.inner_text("#command").startswith(f"minrank score {download.value.suggested_filename} ")
    names = ("index", "heatmap", "cases", "entries/lax", "history/lax")
    for address in (page.url, *((site / f"{name}.html").as_uri() for name in names)):
        found += faults_wide_and_narrow(page, address)
    assert found == []
    assert "invalid/quiet/1" in (site / "comparisons/lax.html").read_text()

    write(site / "CNAME", "mine")
    (site / "index.html").unlink()
    said = publish("--against", "site", status=1)
    assert ("Scoring" in said.stderr, said.stdout) == (False, "No entry gained or lost a case.\n")
    assert (site / "index.html").exists()

    write(repo / "suite/invalid/quiet/2.txt", "good, or so it seems")
    write(repo / "lax.py", PERFECT)
    write(repo / "board.toml", BOARD.replace('"1"', '"2"'))
    said = publish("--against", "site")
    assert ("Scoring lax" in said.stderr, "Scoring good" in said.stderr) == (True, False)
    assert ranking(site) == [("good", 0.8), ("lax", 0.8)]
    for line in (
        "**1 case added:** `invalid/quiet/2`",
        "| `lax` | 0.7500 (rank 2, `1`) | 0.8000 (rank 1, `2`) | 1 | 0 | 1 |",
        "- `lax` fixed `invalid/quiet/1`",
    ):
        assert line in said.stdout
    assert "1 fixed" in (site / "history/lax.html").read_text()

    # An entry that breaks does not keep the rank of its last good version.
    write(repo / "lax.py", "def verify(:")
    assert "lax is not on the board" in publish(status=1).stderr
    assert ranking(site) == [("good", 0.8)]
    assert not (site / "entries/lax.html").exists()
    assert (site / "CNAME").read_text() == "mine"
    check_links(site)


def test_a_command_that_is_stopped_says_one_line_and_keeps_the_old_site(machine, publish, sandbox, marker):
    def site():
        return {path: path.read_bytes() for path in (machine.home / "site").rglob("*") if path.is_file()}

    repo, command = machine.home / "repo", ("publish", "repo/board.toml", "--out", "site")
    write(repo / "board.toml", BOARD.partition("[[")[0] + '[[entries]]\nname = "a"\npath = "a"')
    folder(repo / "a", {"verifier.py": "exec(open('.rule').read())\ndef verify(path): return judge(path)"})
    folder(repo / "a", {".rule": PERFECT.replace("verify", "judge"), ".env": "SECRET"})
    assert "a: Left out as version control, secrets or caches: .env." in publish().stderr
    assert ranking(machine.home / "site") == [("a", 1)]
    before = site()
    said = machine.run(
        "-c", 'ulimit -f 16; exec "$@"', "sh", MINRANK, *command, program="sh", status=3
    ).stderr
    assert (said.count("\n"), site()) == (1, before)

    write(repo / "a/minrank.toml", f'command = "sleep {marker}"')
    process = machine.start(*command)
    eventually(lambda: running(f"sleep {marker}"))
    assert machine.stop(process) == 130
    assert process.log.read_text() == "Scoring a.\nInterrupted. Nothing in site is half written.\n"
    assert site() == before
    (repo / "a/minrank.toml").unlink()
    publish()
    assert ranking(machine.home / "site") == [("a", 1)]


def test_answers_are_scored_against_the_questions_as_they_are_now(machine, publish):
    repo, site = machine.home / "repo", machine.home / "site"
    write(
        repo / "board.toml",
        'title = "Grids"\natlas.path = "q.json"\nentries = [{name = "m", path = "a.json"}]',
    )
    write(repo / "a.json", json.dumps(GRID_ANSWERS))
    for questions in (GRID_QUESTIONS, GRID_QUESTIONS[::-1]):
        write(repo / "q.json", json.dumps(questions))
        publish()
        expected = json.loads(machine.run("score", "repo/q.json", "repo/a.json", "--json").stdout)
        assert ranking(site) == [("m", expected["score"])]
    check_links(site)


def test_closed_and_private_cases_are_in_no_file(machine, publish, sandbox):
    cases = [
        {"id": f"{name}{n}", "valid": n == 0, "text": f"good {name}-CONTENT {n}", "visibility": visibility}
        for name, visibility in (("SHOWN", "open"), ("SHUT", "closed"), ("SECRET", "private"))
        for n in range(2)
    ]
    shutil.rmtree(machine.home / "repo/suite")
    folder(machine.home / "repo/suite", indexed(*cases))
    write(machine.home / "repo/lax.py", "def verify(path):  # SOURCE\n    print(open(path).read().lower())")
    write(
        machine.home / "repo/board.toml", f'{BOARD}share_output = true\noptions.command = "env A=SOURCE true"'
    )
    publish()
    write(machine.home / "repo/board.toml", f"{BOARD}share_output = true")
    everything = all_text(machine.home / "site")
    publish()
    everything += all_text(machine.home / "site")
    marks = (
        "SHOWN-CONTENT",
        "shown-content",
        "SHUT0",
        "SHUT-CONTENT",
        "shut-content",
        "SECRET",
        "secret",
        "SOURCE",
    )
    assert [mark for mark in marks if mark in everything] == list(marks[:3])


def test_a_live_atlas_is_exported_as_a_visitor_sees_it(machine):
    machine.stop(machine.serve("serve", "--demo"))
    machine.run("export", "demo-maps", "--out", "maps")
    check_links(machine.home / "maps")
    assert len(ranking(machine.home / "maps")) > 2

    folder(machine.home / "suite", {name: f"{text} MARKER" for name, text in SUITE.items()})
    machine.run("atlas", "add", "suite", "--slug", "closed")
    machine.run("export", "closed", "--out", "maps")
    assert not any(b"MARKER" in path.read_bytes() for path in (machine.home / "maps").rglob("*.*"))
    assert not list((machine.home / "maps").glob("entries/*"))
    assert "no atlas 'other'" in machine.run("export", "other", "--out", "x", status=2).stderr


def test_packages_are_fetched_for_an_entry_and_their_versions_kept(machine, publish, sandbox):
    repo, site = machine.home / "repo", machine.home / "site"
    machine.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(machine.home / "index")}
    write(repo / "good.py", "from rule import verify")
    write(repo / "board.toml", BOARD.replace('"good.py"', '"good.py"\npip = ["Rule"]') + 'pip = ["absent"]')
    for version, source, score in (("1.0", PERFECT, 1), ("2.0", MISSES_QUIET, 0.75)):
        made = wheel(files={"rule.py": source}, version=version, metadata="Metadata-Version: 2.1\n")
        write(machine.home / f"index/rule-{version}-py3-none-any.whl", made)
        assert "No matching distribution found for absent" in publish(status=1).stderr
        [row] = json.loads((site / "board.json").read_text())["items"]
        assert (row["version"], row["score"]) == (version, score)

    # An edit of the board fetches nothing that it has, and publishing the same board again does.
    shutil.rmtree(machine.home / "index")
    write(repo / "board.toml", (repo / "board.toml").read_text().replace("The suite", "Another title"))
    assert "fetched in the last hour" in publish(status=1).stderr
    assert ranking(site) == [("good", 0.75)]
    assert "No matching distribution found for Rule" in publish(status=1).stderr

    # An entry that is edited may be given the number of a release that came a minute ago.
    write(machine.home / f"index/rule-{version}-py3-none-any.whl", made)
    publish(status=1)
    shutil.rmtree(machine.home / "index")
    write(repo / "board.toml", (repo / "board.toml").read_text().replace('"Rule"]', '"Rule"]\nversion = "3"'))
    assert "No matching distribution found for Rule" in publish(status=1).stderr


def test_the_example_scores_five_parsers_from_the_registries(machine, sandbox):
    need(shutil.which("npm"), "npm is not on PATH")
    shutil.copytree(ROOT / "examples/toml-board", machine.home, dirs_exist_ok=True)
    tests = {
        "valid/integer/one.toml": "a = 1",
        "valid/integer/one.json": '{"a": {"type": "integer", "value": "1"}}',
        "invalid/key/none.toml": "= 1",
        "files-toml-1.0.0": "valid/integer/one.toml\nvalid/integer/one.json\ninvalid/key/none.toml\n",
    }
    folder(machine.home / "download/toml-test-main/tests", tests)
    shutil.make_archive(machine.home / "toml-test-main", "zip", machine.home / "download")
    machine.run("publish", "board.toml", "--out", "site", "--cache", "cache")
    assert dict(ranking(machine.home / "site")) == dict.fromkeys(
        ("tomlkit", "rtoml", "toml", "smol-toml", "j-toml"), 1
    )
    check_links(machine.home / "site")
