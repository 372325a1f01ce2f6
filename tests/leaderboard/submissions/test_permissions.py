"""The rules themselves. That every route obeys them is shown by the tests that walk the site."""

import pytest
from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied

from leaderboard.services import moderation, reveal
from leaderboard.submissions.permissions import AtlasPermissions, NotFoundError
from scoring.core.cases import CaseMetadata, Pool, Visibility
from tests.leaderboard.services.test_admission import team_up
from tests.leaderboard.services.test_finals import PRIVATE
from tests.support import json_lines, write

VISITOR = AnonymousUser()


def of(user):
    return AtlasPermissions.of_atlas(user, "suite")


def seen(rule):
    """The visibilities of the cases for which it holds. None is a case that states none."""
    return {each for each in (None, *Visibility) if rule(CaseMetadata({}, {}, each))}


@pytest.mark.parametrize(("default", "shown"), [("open", {None, "open"}), ("closed", {"open"})])
def test_only_organisers_see_the_content_of_a_case_that_is_not_open(
    make_atlas, owner, organiser, superuser, default, shown
):
    atlas, every = make_atlas(visibility=default), {None, *Visibility}
    make_atlas(slug="other").organisers.add(organiser)
    assert [seen(of(user).sees_content) for user in (VISITOR, owner, organiser)] == [shown] * 3
    assert seen(of(VISITOR).sees_verdict) == every
    atlas.organisers.add(organiser)
    assert [seen(of(user).sees_content) for user in (organiser, superuser)] == [every] * 2


def test_a_verdict_that_tells_the_answer_is_withheld_and_all_are_before_the_opening(
    labels_kind, make_atlas, superuser, clock, tmp_path
):
    rows = [
        {
            "id": f"c{n}",
            "text": f"About {n}",
            "group": "north",
            "label": "ab"[n % 2],
            "visibility": "open" if n < 2 else "closed",
        }
        for n in range(6)
    ]
    atlas = make_atlas(write(tmp_path / "atlas.jsonl", json_lines(rows)), opens_at=clock("03-02 12:00"))
    for moment, shown, withheld in (("03-01 12:00", set(), 6), ("03-02 12:00", {"open"}, 4)):
        clock(moment)
        assert seen(of(VISITOR).sees_verdict) == seen(of(VISITOR).sees_content) == shown
        assert [of(user).withheld(atlas.version, Pool.PUBLIC) for user in (VISITOR, superuser)] == [
            withheld,
            0,
        ]


@pytest.mark.parametrize(("hidden", "before"), [(False, ["public"]), (True, [])])
def test_the_reveal_shows_the_private_pool_first(make_atlas, owner, superuser, hidden, before):
    atlas = make_atlas(private_cases=PRIVATE, results_hidden=hidden)
    assert [of(user).pools(atlas.version) for user in (VISITOR, owner)] == [before] * 2
    assert of(superuser).pools(atlas.version) == ["public", "private"]
    with pytest.raises(PermissionDenied):
        of(owner).pool(atlas.version, "private")
    reveal.ask_for_reveal(atlas, superuser, at_once=True)
    assert (of(VISITOR).pools(atlas.version), of(VISITOR).pool(atlas.version)) == (
        ["private", "public"],
        "private",
    )


def test_a_submission_belongs_to_its_team_who_may_share_its_output(
    make_atlas, upload, owner, mate, rival, superuser
):
    atlas = make_atlas(team_size=2)
    team_up(atlas, owner, mate)
    pk, users = upload(atlas).submission_id, (VISITOR, rival, mate, owner, superuser)

    def allowed(rule):
        found = (AtlasPermissions.of_submission(user, pk, or_removed=True) for user in users)
        return [reader.user for reader, run in found if rule(reader, run.submission)]

    assert allowed(AtlasPermissions.owns) == [mate, owner]
    assert allowed(AtlasPermissions.sees_output) == [mate, owner, superuser]
    assert [user for user in users if of(user).runs()] == [mate, owner, superuser]
    moderation.share_output(atlas.submissions.get(), shared=True)
    assert allowed(AtlasPermissions.sees_output) == allowed(AtlasPermissions.sees_submission) == list(users)
    assert allowed(AtlasPermissions.sees_file) == [mate, owner, superuser]
    moderation.withdraw(atlas.submissions.get(), owner)
    assert allowed(AtlasPermissions.sees_submission) == [mate, owner, superuser]
    with pytest.raises(NotFoundError):
        AtlasPermissions.of_submission(rival, pk)


def test_a_draft_is_for_organisers_and_an_earlier_version_for_anyone(atlas, add_version, superuser):
    add_version(atlas), add_version(atlas, draft=True)
    numbers = [[each.number for each in of(user).versions()] for user in (VISITOR, superuser)]
    assert numbers == [[2, 1], [3, 2, 1]]
    assert [of(VISITOR).version(number).number for number in ("", "1")] == [2, 1]
    for number in ("3", "4", "x", "9" * 30):
        with pytest.raises(NotFoundError):
            of(VISITOR).version(number)


def test_an_atlas_by_invitation_is_unknown_to_visitors(make_atlas, upload, owner, rival):
    atlas = make_atlas(invitation_only=True)
    atlas.members.create(user=owner, on_roster=True)
    run = upload(atlas)
    assert AtlasPermissions.of_submission(owner, run.submission_id)[1] == run
    for user, code in ((VISITOR, "unknown_atlas"), (rival, "not_invited")):
        with pytest.raises(NotFoundError) as raised:
            of(user)
        assert raised.value.code == code
        with pytest.raises(NotFoundError):
            AtlasPermissions.of_submission(user, run.submission_id, or_removed=True)
