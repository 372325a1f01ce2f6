"""Marks are planted in everything that is hidden from somebody, and then looked for on every route."""

import io
import re
import zipfile

import pytest

from leaderboard.web.urls import urlpatterns
from tests.support import indexed, soup

ECHO = """
def verify(path):  # SOURCE-MARK
    text = open(path).read()
    print(text.replace("CONTENT", "OUTPUT"))
    raise SystemExit
"""
PUBLIC = {"OPEN-CONTENT-MARK", "OPEN-ANCHOR-MARK"}
OWNERS = PUBLIC | {"OPEN-OUTPUT-MARK", "SOURCE-MARK", "FILE-MARK", "REFUSAL-MARK", "COMMAND-MARK"}
EVERYTHING = OWNERS | {"CLOSED-CONTENT-MARK", "CLOSED-OUTPUT-MARK"}


def everything_seen(client, submissions):
    seen = ""
    for pattern in urlpatterns:
        route = re.sub(r"<\w+:(slug|key)>", "suite", str(pattern.pattern))
        for address in {re.sub(r"<int:pk>", str(submission.pk), route) for submission in submissions}:
            assert "<" not in address, f"the walk does not know how to fill in {address}"
            for query in ("", "?show=all", "?group=hidden", "?id=hidden", "?id=shown"):
                content = client.get(f"/{address}{query}").getvalue()
                if content.startswith(b"PK"):
                    archive = zipfile.ZipFile(io.BytesIO(content))
                    content = b"\n".join(map(archive.read, archive.namelist()))
                seen += content.decode()
    return set(re.findall(r"[A-Z-]+-MARK", seen))


@pytest.mark.parametrize("default", ["open", "closed"])
def test_each_reader_sees_exactly_what_they_may(
    default, make_atlas, add_version, score, as_user, owner, rival, organiser, superuser
):
    def case(id_, valid, visibility):
        marks = {"text": f"{visibility.upper()}-CONTENT-MARK", "anchor": f"{visibility.upper()}-ANCHOR-MARK"}
        return {
            "id": id_,
            "valid": valid,
            **marks,
            **({} if visibility == default else {"visibility": visibility}),
        }

    atlas = make_atlas(
        indexed(case("shown", True, "open"), case("hidden", False, "closed")), visibility=default
    )
    draft = case("shown", True, "open") | {"text": "DRAFT-CONTENT-MARK", "title": "DRAFT-TITLE-MARK"}
    add_version(atlas, indexed(draft, case("hidden", False, "closed")), draft=True)
    runs = [
        score(atlas, ECHO, file_name="FILE-MARK.py"),
        score(atlas, "raise ValueError('REFUSAL-MARK')\ndef verify(path): pass"),
        score(atlas, options={"command": "true COMMAND-MARK"}),
    ]
    submissions = [run.submission for run in runs]
    make_atlas(slug="other").organisers.add(organiser)
    for user, allowed in (
        (None, PUBLIC),
        (rival, PUBLIC),
        (organiser, PUBLIC),
        (owner, OWNERS),
        (superuser, EVERYTHING),
    ):
        assert everything_seen(as_user(user), submissions) == allowed, user
    atlas.organisers.add(organiser)
    assert everything_seen(as_user(organiser), submissions) == EVERYTHING


def test_a_closed_case_shows_its_verdict_but_no_exit_code_or_time(atlas, score, as_user, owner, client):
    run = score(atlas, options={"command": "sh -c 'exit 57'"})
    cases = soup(as_user(owner).get(run.submission.get_absolute_url())).select_one("#cases")
    assert "false alarm" in cases.text
    assert "57" not in cases.text
    assert not cases.select(".listing")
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
        "tags": [text],
        "file_name": '"><x-planted>.py',
    }
    said["owner"] = superuser
    run = score(atlas, f"def verify(path): print({text!r}); return True", **said)
    refused = score(atlas, options={"command": "'<x-planted>'"}, **said)
    client = as_user(superuser)
    for address in (
        *("/", "/submissions/", "/atlases/suite/", "/atlases/suite/heatmap/", "/atlases/suite/submit/"),
        *(run.submission.get_absolute_url(), refused.submission.get_absolute_url()),
        *("/admin/atlases/atlas/", f"/admin/atlases/atlas/{atlas.pk}/change/", "/admin/submissions/run/"),
        f"/admin/submissions/run/{refused.pk}/change/",
    ):
        for query in ({}, {"q": text, "name": text, "group": text, "sort": text}):
            response = client.get(address, {} if "admin" in address else query)
            page = soup(response)
            assert text in page.text, address
            assert not page.select("x-planted, [style], script:not([src])"), address
            assert "default-src 'none'; script-src 'self';" in response["Content-Security-Policy"]
    download = client.get(f"{run.submission.get_absolute_url()}file/")
    assert download["Content-Disposition"] == 'attachment; filename="\\"><x-planted>.py"'
    download.close()
