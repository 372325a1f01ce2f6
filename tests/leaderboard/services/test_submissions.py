import hashlib

import pytest

from leaderboard.boards.models import Standing
from leaderboard.services.atlases import save_atlas
from leaderboard.submissions.models import Submission
from scoring.core.errors import InputError
from tests.support import MISSES_QUIET, zipped


def test_an_upload_is_stored_whole_with_its_hash(atlas, upload, settings):
    content = bytes(range(256)) * 1000
    submission = upload(atlas, content, name="  two   words ").submission
    assert (settings.MEDIA_ROOT / submission.file).read_bytes() == content
    assert (submission.sha256, submission.size) == (hashlib.sha256(content).hexdigest(), len(content))
    assert submission.name == "two words"
    assert upload(atlas, name="👩\u200d💻").submission.name == "👩\u200d💻"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"track": "anchored"}, "no track 'anchored'"),
        ({"options": {"command": "sh 'x"}}, "no closing quotation"),
        ({"name": "\u200d\u3164"}, "needs a name"),
        ({"name": "a\u202eb"}, "needs a name"),
        ({"name": "\u0958" * 80}, "up to 80 characters"),
        ({"source": bytes(2**20 + 1)}, "check.py is larger than the limit of 1 MB"),
    ],
    ids=["track", "command", "blank name", "steering name", "name that grows", "size"],
)
def test_an_upload_that_is_refused_at_once_leaves_nothing(atlas, upload, stored, settings, fields, message):
    settings.LIMITS = settings.LIMITS.but(submission_mb=1)
    before = stored()
    with pytest.raises(InputError, match=message):
        upload(atlas, **fields)
    assert (stored(), Submission.objects.count()) == (before, 0)


def test_waiting_uploads_and_entry_names_are_limited_for_each_owner(atlas, upload, settle, rival, settings):
    settings.LIMITS = settings.LIMITS.but(waiting_uploads=2, entry_names=2)
    first, _ = upload(atlas, name="a"), upload(atlas, name="b")
    with pytest.raises(InputError, match="2 submissions waiting"):
        upload(atlas, name="a")
    settle(first)
    with pytest.raises(InputError, match="2 entry names"):
        upload(atlas, name="c")
    assert upload(atlas, name="a").status == upload(atlas, name="c", owner=rival).status == "queued"


@pytest.mark.parametrize(
    ("source", "file_name", "reason"),
    [
        ("import missing\ndef verify(path): pass", "check.py", "No module named 'missing'"),
        (zipped({"a.txt": "", "b.txt": ""}), "check.zip", "check.zip holds no verifier.py"),
        (zipped({"a.txt": ""})[:40], "check.zip", "check.zip is damaged"),
    ],
    ids=["import", "no program", "damaged"],
)
def test_a_refused_upload_has_no_score_and_the_earlier_one_keeps_its_place(
    make_atlas, score, source, file_name, reason
):
    atlas = make_atlas(ranked_by="latest")
    good = score(atlas, MISSES_QUIET)
    refused = score(atlas, source, file_name=file_name)
    assert (refused.status, refused.score) == ("refused", None)
    assert reason in refused.message
    assert (Standing.objects.get().run, good.score) == (good, 0.75)


def test_an_entry_is_ranked_by_its_best_upload_or_its_latest_as_the_atlas_says(atlas, upload, settle):
    weak, best, equal, latest = (upload(atlas) for _ in range(4))
    for run, missed in ((latest, 2), (equal, 1), (best, 1), (weak, 3)):
        settle(run, missed)
    assert Standing.objects.get().run == best
    atlas.ranked_by = "latest"
    save_atlas(atlas, ["ranked_by"])
    assert Standing.objects.get().run == latest


def test_an_atlas_sets_its_own_limits_for_programs(make_atlas, score):
    run = score(make_atlas(program_seconds=0.1), options={"command": "sleep 20"})
    assert run.report.totals.counts["timed_out"] == 8
