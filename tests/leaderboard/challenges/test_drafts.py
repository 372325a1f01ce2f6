"""The draft is the live version under the decisions, whatever came before."""

import pytest

from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.atlases.models.version import _outline
from leaderboard.services import versions
from leaderboard.services.editing import edit_atlas
from leaderboard.storage.files import storing
from scoring.core.errors import RecipeChoiceError
from tests.leaderboard.challenges.conftest import TAB
from tests.scoring.verifiers.suites.test_built_in_recipes import SUITES, TOML
from tests.support import SUITE, confirm, indexed, press, soup, unzipped, words, write, zipped

SETTINGS = "/atlases/suite/manage/settings/"
NEWER = SUITE | {"valid/newer.txt": "good and newer"}


def ids(version):
    with version.open_pack() as pack:
        return set(pack.ids)


@pytest.fixture
def draft(worker):
    """Once it has been prepared."""

    def draft():
        worker.work()
        return Atlas.objects.get().challenge_draft()

    return draft


@pytest.fixture
def manager(as_user, organiser):
    return as_user(organiser)


def test_a_rejected_challenge_leaves_the_draft_and_the_last_takes_the_draft_along(
    challenged, send, review, draft, upload, settle
):
    own = ids((atlas := challenged()).version)
    settle(upload(atlas))
    send("one"), send("two"), review(1, "invalid"), review(2, "invalid")
    # Even a draft that has been published, and is still being rescored.
    AtlasVersion.objects.filter(from_challenges=True).update(draft=False)
    review(1, "reject", "No.")
    assert (ids(draft()) - own, draft().draft) == ({"invalid/challenges/2"}, True)
    assert "draft" not in review(2, "reject", "No.").select_one(".notice").text
    assert list(atlas.versions.all()) == [atlas.version]


@pytest.mark.parametrize("discarded", [False, True])
def test_the_draft_is_not_built_on_another_file(challenged, send, review, draft, add_version, discarded):
    own = ids((atlas := challenged()).version)
    other = add_version(atlas, NEWER, draft=True)
    send("one"), send("two"), review(1, "invalid")
    if discarded:
        versions.discard(other)
    review(2, "invalid")
    assert ids(draft()) - own == {"invalid/challenges/1", "invalid/challenges/2"}
    versions.publish(draft())
    assert list(Atlas.objects.get().ready_later_versions()) == [other] * (not discarded)


def test_the_draft_follows_a_new_live_file_and_ends_when_that_has_its_cases(
    challenged, send, review, draft, add_version
):
    own = ids((atlas := challenged()).version)
    send("one"), review(1, "invalid")
    add_version(atlas, NEWER)
    assert ids(draft()) - own == {"valid/newer", "invalid/challenges/1"}
    add_version(atlas, SUITE | {"invalid/upstream.txt": "one"})
    assert draft() is None


@pytest.mark.parametrize("first", ["rule", "challenge"])
def test_a_rule_and_a_challenge_that_wait_together_both_go_live(
    challenged, send, review, draft, worker, first
):
    atlas = challenged()
    atlas.rules = {"crash_is_wrong": "true"}
    edit_atlas(atlas, ["rules"], None, draft=True)
    send("one"), review(1, "invalid")
    assert draft().rules == {}
    for each in sorted(("rule", "challenge"), key=first.__ne__):
        worker.work()
        versions.publish(draft() if each == "challenge" else Atlas.objects.get().waiting_copies().get())
    atlas = Atlas.objects.get()
    assert (atlas.version.rules, atlas.rules) == ({"crash_is_wrong": "true"},) * 2
    assert ("invalid/challenges/1" in ids(atlas.version), atlas.later_versions().count()) == (True, 0)


def test_a_draft_keeps_the_cases_that_an_earlier_release_read_by_a_layout(
    challenged, make_atlas, send, review, draft, tmp_path
):
    """Today, this file fits several recipes, and each finds other cases than the layout did."""
    atlas = challenged({name: text for name, text in SUITES[TOML].items() if name.endswith(".toml")})
    newer = {"tests/files-toml-1.1.0": "valid/a.toml\nvalid/a.json\ninvalid/a.toml\n"}
    file = write(tmp_path / "toml-test.zip", zipped(SUITES[TOML] | newer))
    with pytest.raises(RecipeChoiceError):
        make_atlas(file, slug="today")
    with storing("atlases", file) as source:
        outline = atlas.version.outline_json | {"revision": "1"}
        atlas.versions.update(source=source, file_name=file.name, outline_json=outline)
    _outline.cache_clear()

    send("one"), review(1, "invalid")
    changes = versions.differences(atlas.version, draft()).cases
    assert {change: found for change, found in changes.items() if found} == {
        "added": ["invalid/challenges/1"]
    }
    assert draft().rules_in_force == {}
    versions.publish(draft())
    review(1, "reject", "No.")
    assert draft().outline.digest == atlas.version.outline.digest


def test_a_page_says_what_is_live_and_what_waits(challenged, send, review, draft, manager, as_user, rival):
    challenged()

    def said(client=manager):
        return " ".join(words(client.get(f"{TAB}1/"), "#live, #repeat")).replace(" .", ".")

    send("one"), review(1, "invalid", "The first reason.")
    assert (
        said() == "Version 1, which is live, does not have it. Its addition waits for version 2 to go live."
    )
    assert soup(manager.get(f"{TAB}1/")).select_one("#reason").text == ""
    versions.publish(draft())
    live = "Version 2, which is live, has it as invalid: invalid/challenges/1."
    assert said() == live
    review(1, "valid", "It is fine.")
    assert said() == f"{live} Its new label waits for version 3 to go live."
    assert words(as_user(None).get(TAB), "#accepted .chip") == ["valid", "still invalid in version 2"]
    review(1, "reject", "It is unclear.")
    assert said(as_user(rival)) == f"{live} Its removal waits for an organiser to publish another version."
    review(1, "invalid")
    assert (said(), draft()) == (live, None)


@pytest.mark.parametrize("rule", [{"daily_quota": "3"}, {"private_share": "0.5"}])
def test_a_competition_ends_challenges_after_a_warning_and_finders_keep_their_pages(
    challenged, send, review, worker, manager, as_user, upload, settle, rival, mate, rule
):
    settle(upload(challenged(), name="The leader"))
    send("one"), send("two", user=mate), review(2, "invalid")
    asked = press(manager, SETTINGS, "Save", **rule)
    assert "ends its challenges" in words(asked, "#confirm")[0]
    confirm(asked), worker.work()
    tab, page = (as_user(rival).get(TAB + end) for end in ("", "1/"))
    assert "is a competition" in tab.text
    assert words(tab, ".case a") == ["Challenge 1"]
    assert words(page, "#case pre") == ["one"]
    assert "The leader" not in tab.text + page.text
    assert "Challenges" in words(as_user(rival).get("/atlases/suite/"), ".tabs a")
    assert [as_user(None).get(TAB).status_code, as_user(rival).get(f"{TAB}2/").status_code] == [404, 404]


def test_a_file_with_private_cases_warns_that_it_ends_challenges(challenged, add_version, manager):
    cases = [
        {"id": f"{valid}{n}", "valid": valid, "text": f"{valid}{n}"} for valid in (True, False) for n in "ab"
    ]
    cases[0]["visibility"] = cases[2]["visibility"] = "private"
    version = add_version(challenged(), indexed(*cases), draft=True)
    assert "ends its challenges" in press(manager, version.get_absolute_url(), "Publish").text


def test_the_source_has_one_level_however_often_challenges_are_published(
    challenged, send, review, draft, manager, add_version, tmp_path
):
    atlas = challenged(write(tmp_path / "suite.zip", zipped(SUITE)))
    for number in (1, 2):
        send(f"case {number}"), review(number, "invalid")
        versions.publish(version := draft())
        source = manager.get(f"{version.get_absolute_url()}source").getvalue()
        assert set(unzipped(source)) == {"minrank-challenges.json", *(f"source/{name}" for name in SUITE)}
        again = add_version(Atlas.objects.get(), write(tmp_path / f"{number}.challenges.zip", source))
        assert again.outline.digest == version.outline.digest
    review(1, "reject", "No.")
    assert ids(draft()) - ids(atlas.version) == {"invalid/challenges/2"}


def test_a_version_that_is_imported_again_follows_the_present_decisions(
    challenged, send, review, draft, manager
):
    own = ids(challenged().version)
    send("one"), send("two"), review(1, "invalid"), review(2, "invalid")
    versions.publish(old := draft())
    review(1, "reject", "No.")
    versions.publish(draft())
    press(manager, old.get_absolute_url(), "Re-import, as a draft"), draft()
    assert ids(Atlas.objects.get().waiting_files().get()) - own == {"invalid/challenges/2"}


def test_the_tab_and_manage_count_what_waits_for_organisers(
    challenged, send, review, manager, as_user, rival
):
    challenged()
    send("one"), send("two"), send("three"), review(1, "reject", "No.")
    page = manager.get("/atlases/suite/manage/")
    assert "Challenges (2)" in words(page, ".tabs a")
    assert words(page, "#waiting-challenges") == ["2 challenges wait for a decision. Review them"]
    assert "Challenges" in words(as_user(rival).get(TAB), ".tabs a")


def test_a_case_counts_toward_its_familys_side(challenged, send, review, draft):
    cases = {"id": "a", "valid": True}, {"id": "b", "valid": False}
    challenged(indexed(*cases), rules={"sides": "family"})
    send("one"), review(1, "invalid")
    assert dict(draft().outline.sides) == {"detection": 2, "precision": 1, "notes": 3}


def test_an_atlas_of_outputs_alone_takes_no_challenges(make_atlas, as_user, superuser):
    make_atlas(
        {"a.in": "1", "a.out": "2"}, recipe='files = "*.in"\nlabel = "true"\noutput_file = "{stem}.out"'
    )
    page = as_user(superuser).post(f"{TAB}manage/", {"do": "on"}, follow=True)
    assert ("judges only outputs" in page.text, Atlas.objects.get().takes_challenges) == (True, False)
