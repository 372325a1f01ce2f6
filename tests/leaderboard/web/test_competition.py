"""A whole competition, through the pages alone."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from leaderboard.accounts.services import make_token
from leaderboard.atlases.models import Atlas
from tests.leaderboard.web import contests
from tests.support import confirm, form_at, press, soup, words

HOME = "/atlases/cup/"
SETTINGS = {
    "title": "The cup",
    "slug": "cup",
    "opens_at": "2031-03-01T09:00",
    "closes_at": "2031-03-03T18:30",
    "time_zone": "utc-03:00",
    "daily_quota": 2,
    "team_size": 2,
    "private_share": 0.5,
    "private_seed": "fixed",
}


@pytest.fixture(params=[contests.Verifiers, contests.Paths, contests.Traces, contests.Labels])
def contest(request):
    if request.param is contests.Labels:
        request.getfixturevalue("labels_kind")
    return request.param()


def test_from_the_opening_to_the_reveal(contest, as_user, organiser, owner, mate, rival, worker, clock):
    clock("03-01 08:00")
    admin, ours, mates, theirs, visitor = map(as_user, (organiser, owner, mate, rival, None))
    adding = "/admin/atlases/atlas/add/"
    file = SimpleUploadedFile(*contest.atlas(corrected=False))
    editing = admin.post(adding, form_at(admin, adding) | SETTINGS | {"file": file}).url
    worker.work()
    assert "small_side" in words(admin.get(editing), "#versions")[0]

    def enter(client, name, *, well):
        download = client.get(f"{HOME}{contest.download}/").getvalue()
        file = SimpleUploadedFile(*contest.answers(download, well=well))
        return client.post(f"{HOME}submit/", {"file": file, "name": name})

    def board(client, query=""):
        return words(client.get(HOME + query), "#board tbody .name")

    # It opens, and a team forms.
    assert ours.get(f"{HOME}{contest.download}/").status_code == 403
    assert "open on 1 March 2031, 09:00 UTC-3 (12:00 UTC)" in words(ours.get(f"{HOME}submit/"))[0]
    clock("03-01 12:00")
    press(ours, f"{HOME}mine/", "Create the team", name="Us")
    press(ours, f"{HOME}mine/", "Invite", name="mate")
    assert [bool(words(each.get(HOME), "#invited")) for each in (mates, ours)] == [True, False]
    confirm(press(mates, f"{HOME}mine/", "Join"))
    assert not words(mates.get(HOME), "#invited")

    # The team spends its day's attempts.
    poor, good = enter(mates, "poor", well=False).url, enter(ours, "good", well=True).url
    assert "It is number 2 in the queue" in words(ours.get(good))[0]
    assert "Your team has used today's 2 attempts" in words(enter(mates, "more", well=True))[0]
    worker.work()
    assert board(visitor) == ["1 team Us good"]

    # A case is corrected in a draft. The rival's upload arrives meanwhile.
    file = SimpleUploadedFile(*contest.atlas(corrected=True))
    admin.post(editing, form_at(admin, editing) | {"file": file, "draft": "on"})
    worker.work()
    theirs_at = enter(theirs, "late", well=True).url
    worker.work()
    preview = admin.get(f"{HOME}versions/2/")
    assert words(preview, "#changed li") == [f"{contest.corrected} corrected"]
    moved = [
        words(admin.get(f"{HOME}versions/2/?pool={pool}"), "#moves tbody .name")
        for pool in ("public", "private")
    ]
    assert sorted(moved[0] + moved[1]) == ["good team Us", "late rival"]
    assert visitor.get(f"{HOME}?version=2").status_code == 404
    old = words(visitor.get(HOME), "#board data")
    press(admin, f"{HOME}versions/2/", "Publish")
    assert "version 2" in words(theirs.get(theirs_at), "#receipt")[0]
    assert words(visitor.get(f"{HOME}?version=1"), "#board data") == old
    assert board(visitor) == ["1 team Us good", "1 rival late"]

    # The team picks its poor upload, and that is locked at closing.
    press(mates, f"{HOME}mine/", f"Pick submission {poor.split('/')[2]}")
    confirm(press(admin, f"{HOME}manage/", "Reveal when ready"))
    clock("03-03 21:30:01")
    assert "Submissions closed on 3 March 2031, 18:30 UTC-3" in words(enter(theirs, "later", well=True))[0]
    assert not soup(ours.get(f"{HOME}mine/")).select("#submissions button")
    assert words(ours.get(good), "#heading .button") == ["History and sharing"]
    [notice] = words(visitor.get(f"{HOME}submit/"), "main .notice")
    assert notice.startswith("Submissions closed on 3 March 2031, 18:30 UTC-3")
    assert visitor.get(f"{HOME}?pool=private").status_code == 403

    clock("03-03 21:31:01")
    worker.poll()
    assert board(visitor) == ["1 rival late", "2 team Us poor"]
    assert words(visitor.get(HOME), ".lead")[0].startswith("rival comes first with")
    assert words(visitor.get(HOME), "#board .score + .move") == ["same was 1", "▼ 1 down was 1"]
    assert words(visitor.get(HOME), "#board thead th")[2] == "Moved from public"
    assert board(visitor, "?pool=public") == ["1 team Us good", "1 rival late"]
    log = words(admin.get(f"{HOME}manage/log/"), "#log td.text")
    assert (log[0], log[-1]) == ("Revealed the results.", "Made the atlas.")


def test_an_organisers_upload_to_a_contest_is_a_baseline_unless_they_say_otherwise(
    atlas, as_user, superuser, owner
):
    def sent(user, by_api=False, **fields):
        fields["file"] = SimpleUploadedFile("check.py", b"pass")
        if by_api:
            bearer = {"Authorization": f"Bearer {make_token(user, '')}"}
            Client().post("/api/v1/atlases/suite/submissions", fields, headers=bearer)
        else:
            press(as_user(user), "/atlases/suite/submit/", "Submit and score", **fields)
        return atlas.submissions.latest("pk").baseline

    assert (sent(superuser), sent(superuser, True)) == (False, False)
    Atlas.objects.update(total_quota=9)
    assert (sent(superuser), sent(superuser, baseline=None), sent(owner)) == (True, False, False)
    assert [sent(superuser, True), sent(superuser, True, baseline="false"), sent(owner, True)] == [
        True,
        False,
        False,
    ]
    assert atlas.submissions.count() == 8
