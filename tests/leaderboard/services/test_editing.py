"""A rule that the atlas refuses is not saved, whether that is found at once or by a worker."""

import pytest
from django.core.files.base import ContentFile

from leaderboard.atlases.models import Atlas
from leaderboard.services import versions
from leaderboard.services.editing import edit_atlas
from tests.support import SUITE, press, words, zipped

SETTINGS = "/atlases/suite/manage/settings/"
NO_FAMILIES = {"a.ok": "good", "b.fail": "bad"}
RECIPE = 'files = "*.{label}"\nvalid = "ok"\ninvalid = "fail"'


def states():
    return list(Atlas.objects.get().versions.order_by("number").values_list("status", "rules"))


@pytest.mark.parametrize("draft", [False, True], ids=["live", "never live"])
def test_a_rule_that_does_not_fit_saves_nothing(add_version, as_user, superuser, draft):
    add_version(Atlas(slug="suite", title="Old"), draft=draft)
    page = press(as_user(superuser), SETTINGS, "Save", title="New", rule_output="json")
    assert "needs expected outputs" in words(page)[0]
    assert (Atlas.objects.values_list("title", "rules").get(), states()) == (("Old", {}), [("ready", {})])


def test_a_rule_that_a_worker_refuses_is_taken_back_and_spares_the_next_file(
    make_atlas, add_version, as_user, superuser, worker
):
    atlas, good = make_atlas(NO_FAMILIES, recipe=RECIPE), {"crash_is_wrong": "true"}
    atlas.rules = good
    edit_atlas(atlas, ["rules"], None, draft=True)
    press(as_user(superuser), SETTINGS, "Save", rule_sides="family"), worker.work()
    assert states() == [("ready", {}), ("ready", good), ("refused", good | {"sides": "family"})]
    assert "needs families" in as_user(superuser).get("/atlases/suite/manage/").text
    assert add_version(Atlas.objects.get(), NO_FAMILIES).rules == good


def test_a_rule_that_came_with_a_refused_file_is_taken_back_but_its_private_share_stays(
    atlas, superuser, worker
):
    atlas.rules, atlas.private_share = {"output": "json"}, 0.5
    file, edited = ContentFile(zipped(SUITE), "a.zip"), ["rules", "private_share"]
    versions.upload_version(atlas, file, draft=False, by=superuser, edited=edited), worker.work()
    assert Atlas.objects.values_list("rules", "private_share").get() == ({}, 0.5)


def test_a_draft_of_settings_gives_way_once_the_next_is_read(atlas, as_user, superuser, worker):
    atlas.rules = {"crash_is_wrong": "true"}
    edit_atlas(atlas, ["rules"], None, draft=True)
    press(as_user(superuser), SETTINGS, "Save", private_share="0.5"), worker.work()
    assert list(atlas.versions.order_by("number").values_list("number", flat=True)) == [1, 3]
