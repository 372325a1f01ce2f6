"""A plug-in is edited on disk, as an operator would upgrade it, and real workers score with it."""

import sys

import pytest
from django.core.files.base import ContentFile

from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.atlases.models.version import _outline
from leaderboard.cli.doctor import _revisions
from leaderboard.services import reveal, revisions, versions
from leaderboard.services.atlases import apply_settings, save_atlas
from leaderboard.services.editing import edit_atlas
from leaderboard.storage.files import storing
from leaderboard.submissions.models import Run
from leaderboard.worker.process import WorkerProcess
from scoring.core.errors import ServerError
from scoring.evaluation import registry
from tests.labels import label_atlas, label_rows
from tests.support import SUITE, confirm, json_lines, press, words, zipped

MANAGE = "/atlases/suite/manage/"
RIGHT = json_lines({"id": row["id"], "prediction": row["label"]} for row in label_rows(4))
FAILS_EVERYONE = """
from dataclasses import replace
_judge = Labels.judge
Labels.judge = lambda *given: [
    replace(each, correct=False, sides=dict.fromkeys(each.sides, Tally(0, 1))) for each in _judge(*given)
]
"""


@pytest.fixture
def edit(plug_in, installed_labels):
    sys.modules.pop("minrank_labels", None)
    module = plug_in(installed_labels) / "minrank_labels.py"
    revisions.record_revisions()
    yield lambda text=FAILS_EVERYONE: module.write_text(module.read_text() + text)
    del sys.modules["minrank_labels"]


@pytest.fixture
def worker():
    return WorkerProcess()


@pytest.fixture
def send(upload):
    return lambda atlas, name: upload(Atlas.objects.get(pk=atlas.pk), RIGHT, file_name="a.jsonl", name=name)


@pytest.fixture
def scored(edit, make_atlas, send, worker, organiser):
    def scored(**fields):
        atlas = make_atlas(label_atlas(label_rows(4)), **fields)
        atlas.organisers.add(organiser)
        send(atlas, "before")
        worker.work()
        return atlas

    return scored


def board(client, query=""):
    return words(client.get(f"/atlases/suite/{query}"), "#board tbody :is(bdi, .score data)")


def status(client, run):
    return words(client.get(run.submission.get_absolute_url()), ".status")[0]


def test_identical_files_never_get_two_scores_on_one_board(scored, edit, send, worker, client):
    atlas = scored()
    edit()
    run = send(atlas, "after")
    assert worker.poll() == 0
    worker.work()
    assert "No worker has revision" in status(client, run)
    assert board(client) == ["before", "1.0000"]

    [line] = revisions.record_revisions()
    assert line.startswith("suite: ")
    assert "rescored as version 2" in status(client, run)
    assert "No worker" not in status(client, run)
    assert revisions.record_revisions() == [line]
    worker.work()
    # This scorer fails the right answers too, which the audit finds.
    assert board(client) == ["before", "1.0000"]
    versions.publish(atlas.versions.get(number=2, message__contains="its audit found an error"))
    assert board(client) == ["before", "0.0000", "after", "0.0000"]
    assert board(client, "?version=1") == ["before", "1.0000"]
    assert atlas.events.filter(text__contains="The scorer changed").count() == 1
    assert (revisions.record_revisions(), atlas.versions.count()) == ([], 2)


def test_the_live_file_settings_and_pools_are_rescored_and_a_draft_survives(
    scored, edit, add_version, worker
):
    def contents(version):
        with version.open_pack() as pack:
            return version.import_settings, [(case.id, case.visibility) for case in pack.cases()]

    atlas = scored(private_share=0.5)
    first, atlas.private_share = atlas.version, 0.3
    add_version(atlas, label_atlas(label_rows(6)), draft=True, edited=["private_share"])
    worker.work()
    edit()
    revisions.record_revisions()
    worker.work()
    versions.publish(atlas.versions.get(number=3, draft=True))  # Private cases make it a competition.
    live = Atlas.objects.get().version
    assert (live.number, contents(live)) == (3, contents(first))
    versions.publish(atlas.versions.get(number=2))
    run = Run.objects.live().get()
    assert (run.version.outline.cases, run.report.revision, run.score) == (18, live.revision, 0)


def test_an_open_competition_waits_for_an_organiser(scored, edit, send, worker, client, as_user, organiser):
    atlas, admin = scored(total_quota=5), as_user(organiser)
    edit()
    [line] = revisions.record_revisions()
    run = send(atlas, "after")
    worker.work()
    assert board(client) == ["before", "1.0000"]
    assert "when an organiser publishes" in status(client, run)
    assert "must confirm" in line
    assert line.removeprefix("suite: ") in words(admin.get(MANAGE), "#outdated")[0]
    assert ("warning", "revisions", line) in _revisions()
    page = press(admin, MANAGE, "Publish")
    if words(page, "#confirm"):
        confirm(page)
    assert board(client) == ["before", "0.0000", "after", "0.0000"]
    assert words(admin.get(MANAGE), "#outdated") == []


@pytest.mark.parametrize("final", ["archived", "revealed"])
@pytest.mark.parametrize("already", [True, False], ids=["before the upgrade", "during the rescoring"])
def test_a_final_board_never_changes_by_itself(scored, edit, worker, organiser, client, final, already):
    atlas = scored()
    edit()
    if not already:
        revisions.record_revisions()
    if final == "archived":
        atlas.archived = True
        save_atlas(atlas, ["archived"])
    else:
        reveal.ask_for_reveal(atlas, organiser, at_once=True)
    revisions.record_revisions()
    worker.work()
    assert (board(client), atlas.versions.count()) == (["before", "1.0000"], 1 if already else 2)


def test_a_file_that_the_new_scorer_refuses_leaves_the_old_board(scored, edit, worker, client):
    scored()
    edit(
        "\nfrom scoring.evaluation import registry as r\nLabels.read_atlas = lambda *_: r.get_kind('none')\n"
    )
    revisions.record_revisions()
    worker.work()
    [line] = revisions.record_revisions()
    assert "could not read the live file" in line
    assert (board(client), AtlasVersion.objects.count()) == (["before", "1.0000"], 2)


def test_rescore_asks_first_and_reuses_nothing(scored, worker, add_version, as_user, organiser):
    atlas, admin = scored(), as_user(organiser)
    add_version(atlas, label_atlas(label_rows(4)))
    worker.work()
    assert Run.objects.live().get().report.cases_reused == 12
    asked = press(admin, MANAGE, "Rescore")
    assert atlas.versions.count() == 2
    confirm(asked)
    assert "is a rescoring already" in words(confirm(asked), ".notice")[0]
    worker.work()
    run = Run.objects.live().get()
    assert (run.version.number, run.score, run.report.cases_reused) == (3, 1, 0)


@pytest.mark.usefixtures("transactional_db")
def test_discarding_a_rescoring_keeps_the_live_file(atlas, upload, settle, organiser, stored):
    settle(upload(atlas))
    before = stored()
    versions.discard(revisions.rescore(atlas, organiser))
    assert stored() == before


def test_a_command_with_another_revision_adds_no_version(scored, edit, add_version):
    atlas = scored()
    edit()
    with pytest.raises(ServerError, match="minrank manage migrate"):
        add_version(atlas, label_atlas())
    assert atlas.versions.count() == 1


def test_a_worker_without_the_plug_in_leaves_its_jobs_to_one_that_has_it(
    scored, send, worker, monkeypatch, organiser, as_user
):
    atlas, admin = scored(), as_user(organiser)
    run = send(atlas, "after")
    for each, files in ((atlas, label_atlas()), (Atlas(slug="new", title="New"), SUITE)):
        versions.upload_version(each, ContentFile(zipped(files), "a.zip"), draft=True, by=organiser)
    with monkeypatch.context() as without:
        without.setattr(registry, "_plugins", dict)
        assert worker.poll() == 0
        worker.work()
    assert (Run.objects.get(pk=run.pk).token, AtlasVersion.objects.filter(token__gt=0).count()) == (0, 0)
    for page in (run.submission.get_absolute_url(), MANAGE, "/atlases/new/versions/1/"):
        assert "No worker has the plug-in for the kind labels" in words(admin.get(page))[0]
    worker.work()
    assert Run.objects.get(pk=run.pk).score == 1
    assert set(AtlasVersion.objects.values_list("status", flat=True)) == {"ready"}


def test_an_upload_during_rescoring_says_when_no_worker_has_the_plug_in(
    scored, edit, send, worker, monkeypatch, client
):
    atlas = scored()
    edit()
    revisions.record_revisions()
    run = send(atlas, "after")
    with monkeypatch.context() as without:
        without.setattr(registry, "_plugins", dict)
        assert worker.poll() == 0
    assert "rescored as version 2" in status(client, run)
    assert "No worker has the plug-in for the kind labels" in status(client, run)


def test_rules_that_a_later_release_adds_are_held_for_an_organiser(make_atlas, add_version):
    recipe = 'files = "{label}/**/*.txt"\n[rules]\ncrash_is_wrong = true\n'
    atlas = make_atlas(SUITE | {"atlas.toml": recipe})
    as_released = atlas.version.outline.model_copy(update={"revision": "1", "rules": {}})
    atlas.versions.update(outline_json=as_released.model_dump(mode="json"))
    _outline.cache_clear()
    held = add_version(atlas, SUITE | {"atlas.toml": recipe})
    assert (held.draft, "(crash_is_wrong=true)" in held.message) == (True, True)
    atlas.rules = {"crash_is_wrong": "false"}
    assert not add_version(atlas, SUITE | {"atlas.toml": recipe}, edited=["rules"]).draft


def test_a_stored_versions_cases_are_not_replaced_by_those_of_a_later_reader(atlas, organiser, worker):
    """The stored file stands for one in which a later release finds another case."""
    with storing("atlases", ContentFile(zipped(SUITE | {"valid/plain/5.txt": "good 5"}))) as source:
        atlas.versions.update(source=source, file_name="suite.zip")

    def edited(**settings):
        atlas = Atlas.objects.get()
        edit_atlas(atlas, apply_settings(atlas, **settings), organiser)
        worker.work()
        return atlas.versions.latest("number")

    rescored = revisions.rescore(atlas, organiser)
    ruled = edited(rules={"crash_is_wrong": "true"})
    assert Atlas.objects.get().version == ruled
    assert [each.outline.digest for each in (rescored, ruled)] == [atlas.version.outline.digest] * 2
    split = edited(private_share=0.5)
    assert (split.outline.cases, split.draft) == (9, True)
    assert "now read as other cases" in split.message
    versions.discard(split)
    versions.new_version(ruled.atlas, organiser, file_name=ruled.file_name, source=ruled.source)
    worker.work()
    assert Atlas.objects.get().version.outline.cases == 9
