"""Teams, picks, moderation and the reveal."""

import pytest

from leaderboard.atlases.models import Atlas
from leaderboard.boards.queries import Board
from leaderboard.services import moderation, reveal, roster, teams, versions
from leaderboard.services.moderation import Scope
from leaderboard.submissions.arrivals import UploadBacklog
from scoring.core.cases import Pool
from scoring.core.errors import InputError
from tests.leaderboard.services.test_admission import refusal, team_up
from tests.support import accepting, indexed, words

# Each private case has the number 3 or 4.
PRIVATE = "valid/plain/3\nvalid/plain/4\ninvalid/loud/3\ninvalid/quiet/1"
OVERFIT = accepting("text in ('good 1', 'good 2')")
STEADY = accepting("text.startswith('good') and '1' not in text")


def rows(atlas, pool=Pool.PUBLIC):
    board = Board(Atlas.objects.get(pk=atlas.pk).version, "default", pool)
    return [(each.entrant, each.name, each.score) for each in board.standings]


def revealed(atlas):
    return Atlas.objects.get(pk=atlas.pk).revealed_at is not None


def test_the_final_upload_is_the_best_public_one_unless_others_are_picked(make_atlas, score, owner, clock):
    atlas = make_atlas(private_cases=PRIVATE, closes_at=clock("03-02 12:00"))
    clock("03-01 12:00")
    overfit, steady, idle = (
        score(atlas, source, name=name).submission
        for name, source in (("overfit", OVERFIT), ("steady", STEADY), ("idle", accepting("False")))
    )
    assert (rows(atlas), rows(atlas, Pool.PRIVATE)) == ([("owner", "overfit", 1)], [("owner", "overfit", 0)])
    for each in (overfit, steady):
        moderation.pick(each, owner, picked=True)
    assert rows(atlas, Pool.PRIVATE) == [("owner", "steady", 1)]
    with pytest.raises(InputError, match="picked 2 final submissions already"):
        moderation.pick(idle, owner, picked=True)
    clock("03-02 12:01")
    for change in (
        lambda: moderation.pick(steady, owner, picked=False),
        lambda: moderation.withdraw(steady, owner),
    ):
        with pytest.raises(InputError, match="closed on 2 March 2031"):
            change()
    assert rows(atlas, Pool.PRIVATE) == [("owner", "steady", 1)]


def test_the_reveal_waits_for_deadlines_and_uploads(make_atlas, upload, settle, worker, superuser, clock):
    atlas, until = make_atlas(private_cases=PRIVATE, closes_at=clock("03-02 12:00")), clock("03-03 12:00")
    clock("03-01 12:00")
    roster.extend(atlas, "owner", until, superuser)
    reveal.ask_for_reveal(atlas, superuser)
    clock("03-03 11:00")
    worker.poll()
    assert not revealed(atlas)
    clock("03-03 12:00:30")
    worker.poll()
    assert not revealed(atlas)
    clock("03-03 11:59")
    upload(atlas)
    clock("03-03 12:02")
    worker.poll()
    assert not revealed(atlas)
    worker.work()
    assert revealed(atlas)


@pytest.mark.parametrize("web_process_lives", [True, False])
def test_the_reveal_waits_for_uploads_in_a_web_process(
    make_atlas, worker, superuser, clock, web_process_lives
):
    atlas = make_atlas(private_cases=PRIVATE, closes_at=clock("03-02 12:00"))
    late, on_time, backlog = clock("03-02 12:01"), clock("03-02 11:59"), UploadBacklog()
    reveal.ask_for_reveal(atlas, superuser)
    clock("03-02 12:05")
    backlog.report(on_time)
    worker.poll()
    assert not revealed(atlas)
    if web_process_lives:
        backlog.report(late)
    else:
        clock("03-02 12:07")
    worker.poll()
    assert revealed(atlas)


def test_an_organiser_can_override_the_wait_and_that_is_logged(make_atlas, upload, superuser):
    upload(atlas := make_atlas(private_cases=PRIVATE))
    reveal.ask_for_reveal(atlas, superuser)
    assert not revealed(atlas)
    reveal.ask_for_reveal(atlas, superuser, at_once=True)
    assert revealed(atlas)
    assert (
        atlas.events.last().text
        == "Revealed the results without waiting for 1 submission still to be scored."
    )
    with pytest.raises(InputError, match="Submissions closed"):
        upload(atlas)


def test_a_split_that_leaves_a_pool_without_a_side_is_refused(make_atlas):
    with pytest.raises(InputError, match="no private case counts toward detection"):
        make_atlas(private_cases="valid/plain/1")


def test_a_version_that_would_expose_private_cases_is_held_as_a_draft(make_atlas, add_version):
    cases = [{"id": f"{valid}{n}", "valid": valid} for valid in (True, False) for n in range(2)]
    split = [case | ({"visibility": "private"} if "1" in case["id"] else {}) for case in cases]
    atlas = make_atlas(indexed(*split))
    assert not add_version(atlas, indexed(*split, {"id": "new", "valid": True})).draft
    assert (add_version(atlas, indexed(*cases)).draft, atlas.version.number) == (True, 2)
    assert atlas.events.last().text == "Held version 3 as a draft: it makes 2 private cases public."


def test_a_version_is_also_held_for_the_private_cases_of_one_that_goes_live_before_it(
    make_atlas, add_version, score, worker
):
    cases = [{"id": f"{valid}{n}", "valid": valid} for valid in (True, False) for n in range(2)]
    split = [case | ({"visibility": "private"} if "1" in case["id"] else {}) for case in cases]
    score(atlas := make_atlas(indexed(*cases[::2])))
    add_version(atlas, indexed(*split))
    assert not add_version(atlas, indexed(*cases)).draft
    worker.work()
    atlas.refresh_from_db()
    assert atlas.version.number == 2
    assert atlas.events.last().text == "Held version 3 as a draft: it makes 2 private cases public."


@pytest.mark.parametrize(("private_in_second", "live"), [("1", 3), ("12", 2)])
def test_a_published_version_is_held_again_only_for_cases_that_nobody_agreed_to_expose(
    make_atlas, add_version, score, worker, superuser, private_in_second, live
):
    def with_private(numbers):
        return indexed(
            *(
                {"id": f"{valid}{n}", "valid": valid, "visibility": "private" if n in numbers else "closed"}
                for valid in (True, False)
                for n in "012"
            )
        )

    score(atlas := make_atlas(with_private("1")))
    add_version(atlas, with_private(private_in_second))
    third = add_version(atlas, with_private(""))
    assert third.draft
    versions.publish(third, superuser)
    worker.work()
    atlas.refresh_from_db()
    assert atlas.version.number == live


def test_a_team_has_one_row_and_is_joined_only_by_invitation(make_atlas, upload, settle, owner, mate, rival):
    atlas = make_atlas(team_size=2)
    settle(upload(atlas), missed=2)
    settle(upload(atlas, owner=mate, name="theirs"), missed=1)
    assert rows(atlas) == [("mate", "theirs", 0.75), ("owner", "mine", 0.5)]
    team_up(atlas, owner, mate)
    assert rows(atlas) == [("team Us", "theirs", 0.75)]
    for change, message in (
        (lambda: teams.answer(atlas, rival, "Us", accept=True), "no longer stands"),
        (lambda: teams.invite(atlas, owner, "rival"), "is full"),
        (lambda: teams.create(atlas, rival, " us "), "already"),
        (lambda: teams.leave(atlas, mate), "Nobody can leave"),
    ):
        with pytest.raises(InputError, match=message):
            change()


def test_joining_cannot_gather_more_attempts_than_a_team_has(make_atlas, upload, owner, mate):
    atlas = make_atlas(team_size=2, total_quota=1)
    upload(atlas), upload(atlas, owner=mate)
    with pytest.raises(InputError, match="Together you have used 2 attempts, and a team has 1"):
        team_up(atlas, owner, mate)


@pytest.mark.parametrize(
    ("scope", "left"),
    [
        (Scope.SUBMISSION, [("owner", "mine", 0.75), ("owner", "other", 0.5)]),
        (Scope.ENTRY, [("owner", "other", 0.5)]),
        (Scope.PARTICIPANT, []),
    ],
)
def test_a_disqualification_can_be_undone_whole(atlas, upload, settle, superuser, rival, scope, left):
    best = settle(upload(atlas)).submission
    settle(upload(atlas), missed=1)
    settle(upload(atlas, name="other"), missed=2)
    before = rows(atlas)
    with pytest.raises(InputError, match="Only an organiser"):
        moderation.disqualify(best, rival, "I do not like it.", scope)
    moderation.disqualify(best, superuser, "It reads the answers.", scope)
    assert rows(atlas) == left
    moderation.reinstate(best, superuser, scope)
    assert rows(atlas) == before


def test_a_banned_entrant_and_their_team_submit_no_more_until_the_ban_is_lifted(
    make_atlas, upload, superuser, owner, mate, rival, as_user
):
    atlas = make_atlas(team_size=3)
    team_up(atlas, owner, mate)
    teams.invite(atlas, owner, "rival")
    mine, theirs = upload(atlas).submission, upload(atlas, owner=mate).submission
    for scope in (Scope.SUBMISSION, Scope.ENTRY):
        moderation.disqualify(upload(atlas, name=scope).submission, superuser, "A slip.", scope)
    moderation.disqualify(mine, superuser, "It reads the answers.", Scope.PARTICIPANT)
    assert upload(atlas)
    moderation.set_ban(atlas, owner, superuser, "It reads the answers.")
    assert atlas.events.last().text == "Banned the team Us from submitting: It reads the answers."
    assert [refusal(upload, atlas, owner=user).code for user in (owner, mate)] == ["disqualified"] * 2
    assert "It reads the answers." in words(as_user(mate).get("/atlases/suite/submit/"))[0]
    with pytest.raises(InputError, match="nor be joined"):
        teams.answer(atlas, rival, "Us", accept=True)
    assert upload(atlas, owner=rival)
    assert upload(make_atlas(slug="other"))
    moderation.reinstate(theirs, superuser)
    assert list(atlas.submissions.filter(disqualified_for="It reads the answers.")) == [mine]
    assert refusal(upload, atlas).code == "disqualified"
    moderation.set_ban(atlas, mate, superuser, None)
    assert upload(atlas)


def test_a_banned_entrant_cannot_bring_the_ban_into_a_team(make_atlas, upload, superuser, owner, mate):
    atlas = make_atlas(team_size=2)
    moderation.set_ban(atlas, mate, superuser, "Two accounts.")
    with pytest.raises(InputError, match="can neither join a team"):
        team_up(atlas, owner, mate)
    assert upload(atlas)


def test_no_more_than_two_picks_count_when_a_version_merges_tracks(
    make_atlas, add_version, score, worker, owner
):
    def cases(**anchor):
        private = {"visibility": "private"}
        return indexed(
            {"id": "a", "valid": True, "text": "good 1", **anchor},
            {"id": "b", "valid": False, "text": "bad 1"},
            {"id": "c", "valid": True, "text": "good 3", **private},
            {"id": "d", "valid": False, "text": "bad 3", **private},
        )

    atlas = make_atlas(cases(anchor="x"))
    first, second, steady = (
        score(atlas, source, name=name, track=track).submission
        for name, source, track in (
            ("first", OVERFIT, "anchored"),
            ("second", OVERFIT, "anchored"),
            ("steady", STEADY, "artifact-only"),
        )
    )
    for each in (first, second, steady):
        moderation.pick(each, owner, picked=True)
    add_version(atlas, cases())
    worker.work()
    assert rows(atlas, Pool.PRIVATE) == [("owner", "first", 0)]
    moderation.pick(second, owner, picked=False)
    assert rows(atlas, Pool.PRIVATE) == [("owner", "steady", 1)]
    with pytest.raises(InputError, match="picked 2 final submissions already"):
        moderation.pick(second, owner, picked=True)
    Atlas.objects.update(archived=True)
    with pytest.raises(InputError, match="archived"):
        moderation.pick(steady, owner, picked=False)


def test_an_invitation_ends_with_the_teams_last_account(make_atlas, owner, mate):
    teams.create(atlas := make_atlas(team_size=2), owner, "Us")
    teams.invite(atlas, owner, "mate")
    owner.delete()
    with pytest.raises(InputError, match="no longer stands"):
        teams.answer(atlas, mate, "Us", accept=True)
