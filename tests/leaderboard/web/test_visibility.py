"""Marks are planted in everything that is hidden from somebody, and then looked for on every route.

An answer that a verdict gives away leaves no mark, so `test_closed_cases.py` compares whole sites.
"""

import re

import pytest

from leaderboard.services import moderation, reveal
from tests.leaderboard.walking import everything_seen, never_seen
from tests.leaderboard.web.case_pages import case_pages
from tests.support import indexed, soup

ECHO = """
def verify(path):  # SOURCE-MARK
    text = open(path).read()
    print(text.replace("CONTENT", "OUTPUT"))
    raise SystemExit
"""
PUBLIC = {"OPEN-CONTENT-MARK", "OPEN-ANCHOR-MARK"}
OWNERS = PUBLIC | {
    "OPEN-OUTPUT-MARK",
    "SOURCE-MARK",
    "FILE-MARK",
    "REFUSAL-MARK",
    "COMMAND-MARK",
    "REASON-MARK",
}
VERDICTS = {"PRIVATE-ID-MARK", "PRIVATE-GROUP-MARK"}
EVERYTHING = OWNERS | VERDICTS | {"CLOSED-CONTENT-MARK", "CLOSED-OUTPUT-MARK", "PRIVATE-CONTENT-MARK"}
QUERIES = [
    {"show": "all", "id": "shown"},
    {"group": "hidden", "id": "hidden", "version": 2},
    {"pool": "private", "show": "all", "id": "PRIVATE-ID-MARK"},
    {"id": "PRIVATE-ID-MARK", "by": "family"},
]


def marks_seen(client):
    # An address that is echoed, as in the link that signs in and comes back, tells its sender nothing.
    seen = re.sub(r"id(=|%3D)PRIVATE-ID-MARK", "", everything_seen(client, QUERIES))
    return set(re.findall(r"[A-Z][A-Z-]+-MARK", seen))


@pytest.mark.parametrize("default", ["open", "closed"])
def test_each_reader_sees_exactly_what_they_may(
    default, make_atlas, add_version, score, as_user, owner, rival, organiser, superuser
):
    def case(id_, valid, visibility, **more):
        marks = {"text": f"{visibility.upper()}-CONTENT-MARK", "anchor": f"{visibility.upper()}-ANCHOR-MARK"}
        return {"id": id_, "valid": valid, **marks, **more} | (
            {} if visibility == default else {"visibility": visibility}
        )

    others = [
        case("hidden", False, "closed"),
        case("PRIVATE-ID-MARK", False, "private", defect="PRIVATE-GROUP-MARK", family="PRIVATE-GROUP-MARK"),
        case("fourth", True, "private"),
    ]
    atlas = make_atlas(
        indexed(case("shown", True, "open"), *others), visibility=default, private_seed="SEED-MARK"
    )
    draft = case("shown", True, "open") | {"text": "DRAFT-CONTENT-MARK", "title": "DRAFT-TITLE-MARK"}
    add_version(atlas, indexed(draft, *others), draft=True)
    echo = score(atlas, ECHO, file_name="FILE-MARK.py")
    refused = score(atlas, "raise ValueError('REFUSAL-MARK')\ndef verify(path): pass")
    score(atlas, options={"command": "true COMMAND-MARK"})
    moderation.disqualify(score(atlas).submission, superuser, "REASON-MARK")
    assert refused.status == "refused"
    make_atlas(slug="other").organisers.add(organiser)
    assert marks_seen(as_user(owner)) == OWNERS
    report = as_user(owner).get(f"/api/v1/submissions/{echo.submission_id}/report").json()
    assert {case["id"]: "fingerprint" in case for case in report["cases"]} == {"shown": True, "hidden": False}
    if default == "open":
        return  # The rest turns on who asks, and not on where a case's visibility is stated.
    for user in (None, rival, organiser):
        assert marks_seen(as_user(user)) == PUBLIC, user
    reveal.ask_for_reveal(atlas, superuser, at_once=True)
    assert marks_seen(as_user(owner)) == OWNERS | VERDICTS
    atlas.organisers.add(organiser)
    assert marks_seen(as_user(organiser)) >= EVERYTHING | {"SEED-MARK", "DRAFT-CONTENT-MARK"}


def test_hidden_results_show_nowhere_until_the_reveal(make_atlas, upload, settle, as_user, owner, superuser):
    files = {f"{label}/{n}.txt": f"{label} {n}" for label in ("valid", "invalid") for n in range(7)}
    atlas = make_atlas(files, results_hidden=True, visibility="open")
    run = settle(upload(atlas), missed=2)
    settle(upload(atlas, owner=superuser), missed=3)
    queries = [{"show": "all", "id": "invalid/0", "pool": "public", "version": 1}, {"pool": "private"}]
    results = {"0.714", "5 of 7", "Rank 1", "missed"}
    everywhere = results | {"5/7", "71%"}
    for user in (None, owner):
        assert never_seen(as_user(user), everywhere, queries) == everywhere, user
    assert never_seen(as_user(superuser), results, queries) == set()
    reveal.ask_for_reveal(atlas, superuser)
    assert never_seen(as_user(None), results, queries) == set()
    assert list(run.submission.runs.all()) == [run]


def test_an_atlas_by_invitation_is_not_there_for_others(make_atlas, upload, settle, as_user, owner, rival):
    atlas = make_atlas(title="TITLE-MARK", invitation_only=True, visibility="open")
    atlas.members.create(user=owner, on_roster=True)
    settle(upload(atlas, name="ENTRY-MARK"))
    hidden = {"TITLE-MARK", "ENTRY-MARK", "good 1"}
    queries = [{"show": "all", "id": "valid/plain/1", "version": 1}, {"pool": "private"}]
    for user in (None, rival):
        assert never_seen(as_user(user), hidden, queries) == hidden, user
    assert never_seen(as_user(owner), hidden, queries) == set()


def test_no_case_shows_before_the_opening(make_atlas, upload, settle, client, superuser, clock):
    atlas = make_atlas(opens_at=clock("03-02 12:00"), visibility="open")
    clock("03-01 12:00")
    settle(upload(atlas, owner=superuser, baseline=True), missed=1)
    queries = [{"id": "invalid/loud/1"}]
    assert "bad loud" not in everything_seen(client, queries)
    clock("03-02 12:00")
    assert never_seen(client, {"bad loud"}, queries) == set()


def test_a_closed_case_shows_its_verdict_but_no_exit_code_or_time(atlas, score, as_user, owner, client):
    run = score(atlas, options={"command": "sh -c 'exit 57'"})
    page = as_user(owner).get(run.submission.get_absolute_url())
    for shown in (soup(page).select_one("#cases"), *(soup(each).main for each in case_pages(page))):
        assert "false alarm" in shown.text
        assert "57" not in shown.text
        assert not shown.select(".listing")
    assert "cannot support a prize" in client.get("/atlases/suite/").text
    assert client.get("/atlases/suite/open-cases/").status_code == 404


def test_peoples_text_stays_text_on_every_page(make_atlas, score, as_user, superuser):
    text = '"><x-planted y="</pre></title>`{{ 7|add:7 }}'
    about = dict.fromkeys(["family", "defect", "severity", "title", "caught_by", "text"], text)
    files = indexed({"id": text, "valid": False, **about}, {"id": "b", "valid": True}, atlas_version=text)
    atlas = make_atlas(files | {"<x-planted>": ""}, title=text, description=text, visibility="open")
    said = {
        "name": text,
        "version": text[:40],
        "notes": text,
        "tags": [text[:30]],
        "file_name": '"><x-planted>.py',
    }
    said["owner"] = superuser
    run = score(atlas, f"def verify(path): print({text!r}); return True", **said)
    refused = score(atlas, options={"command": "'<x-planted>'"}, **said)
    client = as_user(superuser)
    for address in (
        *("/", "/submissions/", "/atlases/suite/", "/atlases/suite/heatmap/", "/atlases/suite/submit/"),
        *(
            f"/atlases/suite/{page}/"
            for page in ("cases", "plots", "mine", "manage", "manage/log", "manage/uploads")
        ),
        "/atlases/suite/case/",
        *(f"{run.submission.get_absolute_url()}{page}/" for page in ("compare", "history")),
        *(run.submission.get_absolute_url(), refused.submission.get_absolute_url()),
        *("/admin/atlases/atlas/", f"/admin/atlases/atlas/{atlas.pk}/change/", "/admin/submissions/run/"),
        f"/admin/submissions/run/{refused.pk}/change/",
    ):
        for query in ({}, {"q": text, "name": text, "group": text, "sort": text}):
            response = client.get(address, {} if "admin" in address else {"id": text, **query})
            page = soup(response)
            assert text in page.text, address
            assert not page.select("x-planted, [style], script:not([src])"), address
            assert "default-src 'none'; script-src 'self';" in response["Content-Security-Policy"]
    download = client.get(f"{run.submission.get_absolute_url()}file/")
    assert download["Content-Disposition"] == 'attachment; filename="\\"><x-planted>.py"'
    download.getvalue()  # The client closes a download once it has been read.
