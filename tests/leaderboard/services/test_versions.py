import pytest

from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.services import versions
from leaderboard.submissions.models import Run
from scoring.core.errors import InputError
from tests.support import MISSES_QUIET, SUITE, indexed, words

CORRECTED = {name.replace("invalid/quiet", "valid/quiet"): text for name, text in SUITE.items()}


def board(client):
    return words(client.get("/atlases/suite/"), "#board tbody :is(bdi, .score data)")


def test_the_old_board_stays_up_until_the_new_version_is_rescored(atlas, score, add_version, worker, client):
    run = score(atlas, MISSES_QUIET)
    add_version(atlas, CORRECTED)
    assert (atlas.version.number, board(client)) == (1, ["mine", "0.7500"])
    worker.work()
    assert board(client) == ["mine", "1.0000"]
    assert "version 2, digest" in words(client.get(run.submission.get_absolute_url()))[0]
    assert Run.objects.get(pk=run.pk).score == 0.75


def test_an_upload_made_during_rescoring_ends_up_on_the_new_version(
    atlas, upload, settle, add_version, client
):
    settle(upload(atlas, name="old"))
    second = add_version(atlas, CORRECTED)
    upload(atlas, name="new")
    settle(second.runs.get(submission__name="old"))
    waiting = Run.objects.unfinished().get()
    assert (waiting.version, waiting.submission.name, waiting.rescoring) == (second, "new", False)
    settle(waiting, missed=3)
    assert board(client) == ["old", "1.0000", "new", "0.0000"]


def test_a_draft_waits_to_be_published(atlas, score, add_version, worker, client):
    score(atlas, MISSES_QUIET)
    draft = add_version(atlas, CORRECTED, draft=True)
    worker.work()
    assert board(client) == ["mine", "0.7500"]
    versions.publish(draft)
    assert board(client) == ["mine", "1.0000"]
    with pytest.raises(InputError, match="has been live"):
        versions.discard(draft)


def test_a_fault_of_ours_in_rescoring_does_not_drop_an_entry_unless_the_organiser_insists(
    atlas, upload, settle, add_version, client
):
    settle(upload(atlas))
    second = add_version(atlas, CORRECTED)
    second.runs.update(status="failed")
    versions.publish(second)
    assert board(client) == ["mine", "1.0000"]
    versions.publish(second, at_once=True)
    assert board(client) == []


@pytest.mark.usefixtures("transactional_db")
def test_a_discarded_draft_leaves_nothing(atlas, score, add_version, worker, stored):
    score(atlas)
    before = stored()
    draft = add_version(atlas, CORRECTED, draft=True)
    worker.work()
    versions.discard(draft)
    assert (stored(), Run.objects.count(), AtlasVersion.objects.count()) == (before, 1, 1)


def test_an_entry_whose_track_is_gone_moves_to_the_default_one(atlas, score, add_version, worker, client):
    score(atlas)
    add_version(atlas, indexed({"id": "a", "valid": True, "anchor": "x"}, {"id": "b", "valid": False}))
    worker.work()
    assert (Run.objects.live().get().track, board(client)) == ("artifact-only", ["mine", "1.0000"])


def test_a_refused_import_saves_nothing(make_atlas, stored):
    with pytest.raises(InputError, match="has no invalid case"):
        make_atlas({"valid/a": "x"})
    with pytest.raises(InputError, match=r"address cannot be used\. Enter a valid address"):
        make_atlas(slug="two words")
    assert (Atlas.objects.count(), stored()) == (0, [])


def test_an_import_keeps_what_others_changed_meanwhile(make_atlas, add_version):
    stale = make_atlas(visibility="open")
    add_version(Atlas.objects.get(), CORRECTED)
    Atlas.objects.update(visibility="closed")
    stale.title = "Renamed"
    add_version(stale, draft=True, edited=["title"])
    assert Atlas.objects.values_list("title", "visibility", "live_version__number").get() == (
        "Renamed",
        "closed",
        2,
    )


def test_publishing_during_a_first_run_frees_its_worker_and_keeps_its_place(atlas, upload, add_version):
    outdated = upload(atlas)
    assert outdated.claim()
    second = add_version(atlas, CORRECTED)
    assert not outdated.renew()
    assert list(Run.objects.values_list("version", "status", "rescoring")) == [(second.pk, "queued", False)]
