"""Cases across entries, narrowed boards and an entry's history."""

import csv
import io
import json

import pytest
from markdown_it import MarkdownIt

from tests.in_process import minrank
from tests.support import MISSES_QUIET, SUITE, accepting, folder, indexed, soup, words, write

HOME, API = "/atlases/suite/", "/api/v1/atlases/suite/"
FILES = SUITE | {"invalid/quiet/2.txt": "bad hush", "valid/rare/1.txt": "good rare"}
TALKS = """
def verify(path):
    text = open(path).read()
    print("I read", text.upper())
    return "loud" not in text
"""


@pytest.fixture
def entries(make_atlas, score):
    """Both that count miss quiet/1. `strict` alone rejects rare/1, and `lax` alone misses quiet/2."""
    atlas = make_atlas(FILES, visibility="open")
    programs = {
        "strict": accepting("text.startswith(('good ', 'bad quiet')) and 'rare' not in text"),
        "lax": MISSES_QUIET,
        "never": accepting("False"),
    }
    return {
        name: score(atlas, source, name=name, version="1.0").submission_id
        for name, source in programs.items()
    }


def test_the_cases_tab_and_its_api_filter_alike(entries, client):
    def ids(**query):
        listed = [each["id"] for each in client.get(f"{API}cases", query).json()["items"]]
        assert words(client.get(f"{HOME}cases/", query), "#cases tbody bdi") == listed
        exported = csv.DictReader(
            io.StringIO(client.get(f"{API}cases.csv", query).getvalue().decode("utf-8-sig"))
        )
        assert [row["id"] for row in exported] == listed
        return listed

    assert ids()[:4] == ["invalid/quiet/1", "invalid/quiet/2", "valid/rare/1", "invalid/loud/1"]
    assert ids(filter="all-wrong") == ["invalid/quiet/1"]
    assert ids(filter="disputed") == ["invalid/quiet/2", "valid/rare/1"]
    assert ids(filter="only", submission=entries["strict"]) == ["valid/rare/1"]
    assert ids(filter="only", submission=entries["never"]) == [f"valid/plain/{n}" for n in (1, 2, 3, 4)]
    assert ids(filter="disputed", by="family", group="quiet") == ["invalid/quiet/2"]
    assert ids(q="LOUD /2") == ["invalid/loud/2"]
    assert ids(q="nothing") == []

    page = client.get(f"{HOME}cases/")
    assert words(page, ".toolbar .pills a") == ["All 10", "Everyone is wrong 1", "Entries disagree 2"]
    assert words(page, "#cases tbody tr")[1] == "invalid/quiet/2 1 caught missed caught"
    reply = client.get(f"{API}cases", {"limit": 1, "offset": 2}).json()
    assert reply["count"] == 10
    assert reply["items"][0]["wrong"] == [entries["strict"], entries["never"]]
    verdicts = {"strict": "false_alarm", "lax": "passed", "never": "false_alarm"}
    assert reply["items"][0]["verdicts"] == {str(entries[name]): each for name, each in verdicts.items()}
    for query, status in (("filter=x", 400), ("filter=only", 400), ("by=family", 400), ("group=x", 404)):
        assert client.get(f"{API}cases?{query}").status_code == status


def test_a_narrowed_board_ranks_again_and_keeps_the_sides_that_its_group_lacks(entries, client):
    def board(**query):
        rows = client.get(f"{API}board", query).json()["items"]
        shown = words(client.get(HOME, query), "#board tbody .name")
        assert shown == [f"{row['rank']} {row['name']} 1.0 · owner" for row in rows]
        return [(row["name"], row["score"]) for row in rows]

    assert board() == [("strict", 0.8), ("lax", 0.6), ("never", 0)]
    assert board(by="family", group="loud") == [("lax", 1), ("strict", 0.8), ("never", 0)]
    assert board(group="rare") == [("lax", 0.6), ("never", 0), ("strict", 0)]
    page = client.get(HOME, {"by": "family", "group": "loud", "sort": "-name", "q": "r t"})
    assert words(page, "#board tbody bdi") == ["strict"]
    assert words(page, "#board .rank") == ["2"]
    assert "no cases for precision" in words(page, ".hint.under")[0]
    file = client.get(soup(page).find("a", string="JSON")["href"])
    assert [row["score"] for row in json.loads(file.getvalue())] == [1, 0.8, 0]
    assert words(client.get(HOME, {"by": "family"}), "#groups a") == ["loud", "plain", "quiet", "rare"]


def test_the_heat_map_shows_valid_cases_and_leads_to_them(entries, client):
    page = client.get(f"{HOME}heatmap/", {"by": "family"})
    assert words(page, "#heat thead a") == [
        "loud detection",
        "plain precision",
        "quiet detection",
        "rare precision",
    ]
    assert words(page, "#heat tbody tr:first-child .cell") == ["3/3", "4/4", "1/2", "0/1"]
    cell = soup(page).select("#heat tbody tr:first-child .cell a")[-1]
    assert words(client.get(cell["href"]), "#cases summary code") == ["valid/rare/1"]
    assert words(client.get(f"{HOME}heatmap/"), "#heat tbody tr:first-child .cell")[0] == "4/5"


def test_private_cases_change_no_count_order_or_filter(
    make_atlas, upload, settle, client, as_user, superuser
):
    cases = [{"id": f"c{n}", "valid": n % 2 == 0} for n in range(4)]
    hidden = [
        {"id": f"p{n}", "valid": n % 2 == 0, "visibility": "private", "family": "secret"} for n in range(2)
    ]
    atlas = make_atlas(indexed(*hidden, *cases))
    settle(upload(atlas), missed=2)
    for query, count in (("", 4), ("filter=all-wrong", 1), ("q=p", 0), ("q=c", 4)):
        reply = client.get(f"{API}cases?{query}").json()
        assert reply["count"] == len(reply["items"]) == count
    assert words(client.get(f"{HOME}cases/"), ".toolbar .count") == ["4", "1", "0"]
    for address in (
        "case/?id=p0",
        "case/download/?id=p0",
        "case/download/?id=c0",
        "cases/?group=secret",
        "?group=secret",
    ):
        assert client.get(HOME + address).status_code == 404
    assert client.get(f"{API}cases?pool=private").status_code == 403
    assert words(as_user(superuser).get(f"{HOME}cases/?pool=private"), "#cases tbody bdi") == ["p0", "p1"]


def test_a_closed_case_is_not_named_before_any_entry_is_ranked(atlas, client):
    assert client.get(f"{API}cases").json() == {"items": [], "count": 0, "withheld": 0}
    assert client.get(f"{HOME}case/?id=invalid/quiet/1").status_code == 404


def test_a_case_page_has_its_answer_and_every_verdict(entries, client):
    page = client.get(f"{HOME}case/", {"id": "invalid/quiet/2"})
    assert "the right answer is to reject it" in words(page, "#case")[0]
    assert words(page, "#case pre") == ["bad hush"]
    assert words(page, ".entry .chip") == ["caught", "missed", "caught"]
    assert words(page, ".entry bdi")[:2] == ["strict", "1.0 · owner"]
    download = client.get(soup(page).find("a", string="Download")["href"])
    assert download.getvalue() == b"bad hush"
    assert download["Content-Disposition"] == 'attachment; filename="invalid-quiet-2.txt"'


def test_an_owner_can_show_an_entrys_output_on_open_cases_only(
    make_atlas, score, client, as_user, owner, rival
):
    cases = [
        {"id": "open", "valid": False, "text": "first ```\n@all <b>", "visibility": "open"},
        {"id": "closed", "valid": False, "text": "second"},
        {"id": "valid", "valid": True, "visibility": "open"},
    ]
    atlas = make_atlas(indexed(*cases))
    address = score(atlas, TALKS).submission.get_absolute_url()

    def outputs():
        pages = [f"{at}case/?id={case}" for at in (HOME, address) for case in ("open", "closed")]
        text = "".join(client.get(each).text for each in pages)
        return [word for word in ("FIRST", "SECOND") if f"I read {word}" in text]

    assert outputs() == []
    assert as_user(rival).post(f"{address}share-output/", {"do": "share"}).status_code == 403
    for _ in range(2):
        page = as_user(owner).post(f"{address}share-output/", {"do": "share"}, follow=True)
    assert words(page, "#sharing button") == ["Hide it again"]
    assert outputs() == ["FIRST"]
    assert client.get(f"{address}file/").status_code == 403

    [report] = soup(client.get(f"{HOME}case/?id=open")).select(".bug-report pre")
    fences = [token.content for token in MarkdownIt().parse(report.text) if token.type == "fence"]
    assert fences[1:] == [
        "first ```\n@all <b>\n",
        "I read FIRST ```\n@ALL <B>\n",
        "minrank score suite-v1.zip SUBMISSION --case open\n",
    ]
    assert not soup(client.get(f"{HOME}case/?id=closed")).select(".bug-report")
    as_user(owner).post(f"{address}share-output/", {"do": "hide"})
    assert outputs() == []


def test_an_entrys_history_says_what_each_version_fixed_and_broke(atlas, upload, settle, client, rival):
    first = settle(upload(atlas, version="1"), missed=2)
    settle(upload(atlas, name="other"))
    settle(upload(atlas, owner=rival))
    settle(upload(atlas, version="2"), missed=1, false_alarms=1)
    page = client.get(f"{first.submission.get_absolute_url()}history/")
    assert words(page, "#history tbody bdi") == ["2", "1"]
    assert words(page, "#history td") == [
        *("0.7500 +0.2500", "1 fixed invalid/loud/2", "1 broken valid/plain/1"),
        *("0.5000", "The first submission."),
    ]


def test_an_atlas_can_hide_intervals_and_p_values(make_atlas, upload, settle, client):
    atlas = make_atlas(visibility="open")
    first, second = (settle(upload(atlas), missed=n).submission for n in (1, 2))
    pages = [HOME, first.get_absolute_url(), f"{first.get_absolute_url()}compare/?to={second.pk}"]

    def seen():
        text = " ".join(words(client.get(each))[0] for each in pages)
        return [word for word in ("interval", "paired test", "open book", "\u2013") if word in text]

    assert len(seen()) == 4
    atlas.intervals = False
    atlas.save()
    assert seen() == []


def test_an_unknown_case_is_refused_with_the_nearest_id(tmp_path):
    for name, content in SUITE.items():
        write(tmp_path / "suite" / name, content)
    words = "score", tmp_path / "suite", write(tmp_path / "v.py", MISSES_QUIET), "--case"
    assert "Did you mean 'invalid/quiet/1'?" in minrank(*words, "invalid/quite/1", status=2).stderr
    assert "cannot go with --case" in minrank(*words, "invalid/quiet/1", "--html", "a", status=2).stderr
    assert "missed" in minrank(*words, "invalid/quiet/1", "--min-score", 1, status=1).stdout


def test_an_empty_case_is_shown_as_empty_and_empty_output_is_left_out(sandbox, tmp_path):
    suite = folder(tmp_path / "suite", SUITE | {"invalid/empty.txt": ""})
    shown = minrank("score", suite, write(tmp_path / "v.py", MISSES_QUIET), "--case", "invalid/empty").stdout
    assert ("Artifact: case.txt (0 bytes)" in shown, "Output" in shown) == (True, False)
