"""What a reader finds on the board, the Submit page and a result."""

import csv
import io
import re

import pytest

from leaderboard.boards import queries
from leaderboard.services import moderation
from tests.support import SUITE, soup, words

BOARD = "/atlases/suite/"


def test_a_description_is_markdown_with_no_html_script_or_image(make_atlas, client):
    make_atlas(
        description="# Rules\n\nRead **all** & [this](https://example.org).\nNow.\n\n- one\n- `two`\n\n"
        "<script>x</script> [bad](javascript:alert(1)) ![a](https://example.org/a.png)\n\n|a|\n|-:|\n|1|"
    )
    [shown] = soup(client.get(BOARD)).select(".description")
    assert [each.text for each in shown.select("h3, strong, li, td")] == ["Rules", "all", "one", "two", "1"]
    assert [link["href"] for link in shown.select("a")] == [
        "https://example.org",
        "https://example.org/a.png",
    ]
    assert len(shown.select("br")) == 1
    assert not shown.select("script, img, h1, [style]")
    assert "<script>x</script>" in shown.text
    assert "Read all & this." in words(client.get("/"), ".card p")


@pytest.mark.parametrize("page", ["", "heatmap/", "plots/"])
def test_an_earlier_board_has_its_own_number_size_and_digest(atlas, add_version, client, page):
    first = atlas.version.outline
    add_version(atlas, SUITE | {"valid/more.txt": "good too"})
    response = client.get(f"{BOARD}{page}?version=1")
    assert words(response, ".heading .facts span")[1:3] == [f"{first.cases} cases", "version 1"]
    assert words(response, "#about .hash") == ([] if page else [first.digest])
    assert "version 2" in words(client.get(f"{BOARD}submit/?version=1"), ".heading .facts span")


def test_a_rank_leads_to_its_row(atlas, upload, settle, client, monkeypatch):
    monkeypatch.setattr(queries, "PAGE_ROWS", 2)
    runs = [settle(upload(atlas, name=name), missed=name != "A") for name in "ABCDE"]
    for run in runs:
        [link] = soup(client.get(run.submission.get_absolute_url())).select("#rank a")
        address, row = link["href"].split("#")
        assert words(client.get(address), f"#{row} bdi") == [run.submission.name]


def test_a_competition_leads_with_the_entrant(make_atlas, upload, settle, client, rival):
    atlas = make_atlas(team_size=2)
    settle(upload(atlas, name="answers", version="v2"), missed=1)
    run = settle(upload(atlas, name="answers", owner=rival))
    assert words(client.get(BOARD), "#board .who") == ["rival answers", "owner answers · v2"]
    assert words(client.get(f"{BOARD}?sort=name"), "#board bdi") == ["owner", "rival"]
    assert words(client.get(BOARD), ".lead bdi") == ["rival"]
    assert words(client.get("/"), ".podium a") == ["rival", "owner"]
    assert words(client.get(f"/submissions/{run.submission_id}/compare/"), "#ranked bdi")[0] == "owner"


def test_the_boards_download_has_versions_and_baselines(atlas, upload, settle, client, superuser):
    settle(upload(atlas, version="1.2"))
    settle(upload(atlas, name="floor", owner=superuser, baseline=True), missed=1)
    page = client.get(BOARD)
    assert words(page, "#board .who") == ["mine 1.2 · owner"]
    file = client.get(soup(page).find("a", string="CSV")["href"])
    assert "suite-v1-board.csv" in file["Content-Disposition"]
    rows = csv.DictReader(io.StringIO(file.getvalue().decode("utf-8-sig")))
    assert [(row["rank"], row["name"], row["version"], row["section"]) for row in rows] == [
        ("1", "mine", "1.2", "ranked"),
        ("", "floor", "", "baseline"),
    ]
    assert client.get("/api/v1/atlases/suite/board").json()["items"][0]["version"] == "1.2"


def test_a_badge_outlasts_its_submission_while_the_entry_is_ranked(atlas, upload, settle, client, owner):
    first, second = settle(upload(atlas)), settle(upload(atlas), false_alarms=1)
    badge = f"/submissions/{first.submission_id}/badge.svg"
    moderation.withdraw(first.submission, owner)
    assert "0.7500 · rank 1 of 1" in client.get(badge).text
    moderation.withdraw(second.submission, owner)
    assert client.get(badge).status_code == 404


def test_submitting_again_offers_ones_own_details_and_nobody_elses(
    atlas, upload, settle, as_user, owner, rival
):
    details = {"url": "https://example.org/", "tags": ["a", "b"], "options": {"command": "sh secret.sh"}}
    run = settle(upload(atlas, version="1", **details))
    again = soup(as_user(owner).get(run.submission.get_absolute_url())).find("a", string="Submit again")[
        "href"
    ]

    def offered(user):
        page = soup(as_user(user).get(again))
        fields = page.select("#upload input[value]:not([type=hidden])")
        return {each["name"]: each["value"] for each in fields}, page.select_one("#upload details").has_attr(
            "open"
        )

    assert offered(owner) == (
        {"name": "mine", "url": "https://example.org/", "tags": "a, b", "command": "sh secret.sh"},
        True,
    )
    assert offered(rival) == ({}, False)


def test_compare_offers_ones_own_earlier_submissions(atlas, upload, settle, as_user, owner, rival):
    first, second = settle(upload(atlas), missed=1), settle(upload(atlas))
    address = f"/submissions/{second.submission_id}/compare/"
    assert [link["href"] for link in soup(as_user(owner).get(address)).select("#own a")] == [
        f"?to={first.submission_id}"
    ]
    assert not soup(as_user(rival).get(address)).select("#own")


def test_a_result_reads_from_score_to_cases_and_prints_no_figure_in_full(make_atlas, upload, settle, client):
    atlas = make_atlas({f"{label}/{n}": label for label in ("valid", "invalid") for n in range(3)})
    page = client.get(settle(upload(atlas), missed=1).submission.get_absolute_url())
    parts = soup(page).select("#score, .side.weakest, #breakdown, #cases")
    assert [each.get("id", "weakest") for each in parts] == ["score", "weakest", "breakdown", "cases"]
    [text] = words(page, "main")
    assert ("0.6667" in text, re.findall(r"0\.\d{5,}", text)) == (True, [])
