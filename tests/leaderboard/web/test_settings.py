"""Adding an atlas, and changing its settings and versions, in Manage."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from leaderboard.atlases.models import Atlas
from leaderboard.services import reveal, roster, versions
from tests.scoring.verifiers.suites.test_recipes import SCHEMAS
from tests.support import SUITE, confirm, press, press_on, soup, words, zipped

MANAGE, SETTINGS = "/atlases/suite/manage/", "/atlases/suite/manage/settings/"
LARGER = SUITE | {"valid/plain/5.txt": "good 5"}
CONTRADICTORY = SUITE | {"invalid/loud/4.txt": "good 1"}


def archive(files=SUITE, name="suite.zip"):
    return SimpleUploadedFile(name, zipped(files))


@pytest.fixture
def manager(atlas, as_user, mate):
    """An organiser who is not staff."""
    atlas.organisers.add(mate)
    return as_user(mate)


@pytest.fixture
def add(as_user, organiser, worker):
    """Chooses a file for a new atlas, and gives the page that shows what was read."""

    def add(file):
        page = press(as_user(organiser), "/add-atlas/", "Read the file", file=file)
        worker.work()
        return reloaded(page)

    return add


def reloaded(page):
    return page.client.get(page.wsgi_request.get_full_path())


def states(client):
    return words(client.get(MANAGE), "#versions summary strong")


def test_a_file_is_read_then_named_and_published(add, client, as_user, owner):
    page = add(archive(name="my_suite-main.zip"))
    assert "4 valid and 4 invalid cases" in words(page, "#versions")[0]
    assert words(page, ".finding strong") == ["Warning: small_side."]
    assert len(words(page, "#samples .case")) == 3
    assert [each["value"] for each in soup(page).select("#id_title, #id_slug")] == ["my suite", "my-suite"]
    assert words(page, "label[for=id_slug]")[0].startswith("Address")
    assert words(page.client.get("/"), "#not-live a") == ["my suite"]
    assert "my suite" not in client.get("/").text
    assert words(press_on(page, "Publish", slug="a b"), ".error")[0].startswith("Enter a valid address")
    press_on(page, "Publish", title="Ours", slug="ours")
    assert words(client.get("/atlases/ours/"), "h1") == ["Ours"]
    assert as_user(owner).get("/add-atlas/").status_code == 403


def test_a_taken_address_is_not_suggested(atlas, add):
    assert add(archive()).wsgi_request.path == "/atlases/suite-2/versions/1/"


def test_a_wrong_kind_or_recipe_is_mended_without_another_upload(add, worker):
    page = add(archive(SCHEMAS | {"tests/draft4/a.json": SCHEMAS["tests/draft7/const.json"]}))
    page = press_on(page, "Read it again", kind_name="paths")
    worker.work()
    page = reloaded(page)
    assert words(page, "#versions summary strong") == ["Version 1: refused"]
    assert soup(page).select_one("#id_kind_name [selected]")["value"] == "paths"
    page = press_on(page, "Read it again", kind_name="")
    worker.work()
    page = press_on(reloaded(page), "Read it as json-schema:draft7")
    worker.work()
    press_on(reloaded(page), "Publish")
    assert (Atlas.objects.get().kind_name, Atlas.objects.get().version.outline.cases) == ("verifiers", 3)


def test_going_live_over_an_audit_error_asks_first(add):
    asked = press_on(add(archive(CONTRADICTORY)), "Publish", title="Ours")
    assert "Its audit found an error" in words(asked, "#confirm")[0]
    assert Atlas.objects.values_list("title", "live_version").get() == ("suite", None)
    confirm(asked)
    assert (Atlas.objects.get().title, Atlas.objects.get().version.number) == ("Ours", 1)


def test_the_admin_holds_a_file_with_an_audit_error_as_a_draft(as_user, organiser, worker):
    fields = {"title": "A", "slug": "suite", "visibility": "closed", "ranked_by": "best"}
    (admin := as_user(organiser)).post("/admin/atlases/atlas/add/", fields | {"file": archive(CONTRADICTORY)})
    worker.work()
    assert states(admin) == ["Version 1: draft"]


def test_an_organiser_who_is_not_staff_does_everything(manager, worker, rival, as_user):
    press(manager, SETTINGS, "Save", title="Renamed", ranked_by="latest", intervals=None)
    assert Atlas.objects.values_list("title", "ranked_by", "intervals").get() == ("Renamed", "latest", False)
    page = press(manager, MANAGE, "Read the file", file=archive(LARGER))
    worker.work()
    page = reloaded(page)
    assert words(page, "#changed p") == ["1 added."]
    press_on(page, "Publish")
    assert Atlas.objects.get().version.outline.cases == 9
    assert as_user(rival).get(SETTINGS).status_code == 403
    confirm(press(manager, SETTINGS, "Save", organiser_names="mate, rival"))
    asked = press(as_user(rival), SETTINGS, "Save", archived="on")
    assert not Atlas.objects.get().archived
    confirm(asked)
    assert Atlas.objects.get().archived
    assert "at least one organiser" in words(press(manager, SETTINGS, "Save", organiser_names=""))[0]


def test_emptying_the_closing_time_says_that_it_reveals(manager, atlas, mate, clock):
    Atlas.objects.update(closes_at=clock("04-01 12:00"), results_hidden=True)
    now = clock("03-01 12:00")
    manager.force_login(mate)
    reveal.ask_for_reveal(atlas, mate)
    clock("03-08 12:00")
    asked = press(manager, SETTINGS, "Save", closes_at="")
    assert "this reveals the results at once" in words(asked, "#confirm")[0]
    reveal.reveal_due_atlases()
    assert Atlas.objects.get().state() == "open"
    confirm(asked)
    reveal.reveal_due_atlases()
    assert (Atlas.objects.get().state(), (Atlas.objects.get().deadline() - now).days) == ("revealed", 7)


def test_an_earlier_closing_time_says_that_later_submissions_count(
    manager, atlas, upload, mate, rival, clock
):
    Atlas.objects.update(closes_at=clock("03-09 12:00"))
    until = clock("03-10 12:00")
    clock("03-01 11:00")
    atlas.refresh_from_db()
    roster.extend(atlas, "rival", until, mate)
    upload(atlas)
    clock("03-01 13:00")
    upload(atlas), upload(atlas, owner=rival)
    manager.force_login(mate)
    [asked] = words(press(manager, SETTINGS, "Save", closes_at="2031-03-01T12:00"), "#confirm")
    assert "after the new deadline still counts: 1 submission." in asked
    assert not words(press(manager, SETTINGS, "Save", closes_at="2031-03-01T14:00"), "#confirm")


@pytest.mark.parametrize("change", [{"closes_at": "2041-01-01T00:00"}, {"results_hidden": "on"}])
def test_the_rules_are_fixed_after_the_reveal(manager, atlas, mate, change):
    reveal.ask_for_reveal(atlas, mate)
    assert "the results have been revealed" in words(press(manager, SETTINGS, "Save", **change), ".error")[0]
    assert Atlas.objects.values_list("closes_at", "results_hidden").get() == (None, False)


def test_a_new_rule_on_a_final_board_waits_as_a_draft(manager, atlas, mate, worker):
    reveal.ask_for_reveal(atlas, mate)
    page = press(manager, SETTINGS, "Save", rule_crash_is_wrong="true")
    worker.work()
    assert "replaces its published board" in words(press_on(reloaded(page), "Publish"), "#confirm")[0]
    assert Atlas.objects.get().version.number == 1


def test_a_rule_reaches_the_live_file_past_a_refused_one_and_outlasts_it(manager, worker):
    press(manager, MANAGE, "Read the file", file=archive({"a": ""}))
    worker.work()
    confirm(press(manager, SETTINGS, "Save", rule_crash_is_wrong="true"))
    worker.work()
    confirm(press(manager, "/atlases/suite/versions/2/", "Discard"))
    atlas = Atlas.objects.get()
    assert atlas.rules == atlas.version.rules == {"crash_is_wrong": "true"}
    assert any("Refused version 2" in line for line in words(manager.get(f"{MANAGE}log/"), "#log .text"))


def test_a_new_share_leaves_a_draft_a_draft(manager, atlas, add_version, worker):
    add_version(atlas, LARGER, draft=True)
    confirm(press(manager, SETTINGS, "Save", private_share="0.5"))
    worker.work()
    assert states(manager) == ["Version 4: draft", "Version 3: live", "Version 1: replaced"]
    live, draft = Atlas.objects.get().versions_in_order().exclude(number=1)
    shares = [(each.outline.cases, each.options.private_share) for each in (live, draft)]
    assert shares == [(8, 0.5), (9, 0.5)]


def test_the_page_of_a_discarded_draft_publishes_nothing(manager, atlas, add_version):
    old_tab = manager.get((draft := add_version(atlas, draft=True)).get_absolute_url())
    versions.discard(draft)
    add_version(Atlas.objects.get(), LARGER, draft=True)
    assert "Version 2 was discarded" in words(press_on(old_tab, "Publish"), ".notice")[0]
    assert states(manager) == ["Version 3: draft", "Version 1: live"]


def test_a_preview_says_what_was_relabelled_and_moves_baselines_too(
    manager, atlas, score, add_version, worker, mate
):
    score(atlas, owner=mate, baseline=True)
    moved = {name.replace("invalid/quiet", "valid/quiet"): text for name, text in SUITE.items()}
    draft = add_version(atlas, moved, draft=True)
    worker.work()
    page = manager.get(draft.get_absolute_url())
    assert words(page, "#changed p") == ["1 relabelled."]
    assert words(page, "#moves tbody tr") == ["mine mate baseline 1.0000 0.8000"]


def test_the_log_names_each_rule_and_never_the_seed(manager):
    confirm(press(manager, SETTINGS, "Save", rule_crash_is_wrong="true", private_seed="pepper"))
    log = words(manager.get(f"{MANAGE}log/"), "#log")[0]
    assert "Changed the rule crash_is_wrong from nothing to true." in log
    assert "pepper" not in log


def test_only_staff_delete_an_atlas_and_they_are_asked_first(manager, atlas, as_user, organiser):
    assert manager.post(MANAGE, {"do": "delete"}).status_code == 403
    atlas.organisers.add(organiser)
    asked = press(as_user(organiser), MANAGE, "Delete the atlas")
    assert Atlas.objects.exists()
    confirm(asked)
    assert not Atlas.objects.exists()


def test_a_team_size_that_takes_rows_off_the_board_asks_first(manager, atlas, upload, settle):
    settle(upload(atlas)), settle(upload(atlas, name="other"))
    asked = press(manager, SETTINGS, "Save", team_size="2")
    assert "1 row will leave it" in words(asked, "#confirm")[0]
    assert atlas.version.standings.count() == 2
    confirm(asked)
    assert atlas.version.standings.count() == 1
