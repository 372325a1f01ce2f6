"""Forms that are sent from a stale tab, refused or cancelled."""

import pytest

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, Member
from leaderboard.services import moderation, roster, teams
from leaderboard.web.atlas_form import form_class
from scoring.core.errors import InputError
from tests.support import confirm, form_at, form_values, press, press_on, soup, words, write

HOME = "/atlases/suite/"
SETTINGS, PERSON = f"{HOME}manage/settings/", f"{HOME}manage/people/?name=owner"
ADMIN = "/admin/atlases/atlas/{}/change/"


@pytest.fixture
def atlas(make_atlas, clock, owner):
    clock("03-01 12:00")
    atlas = make_atlas(closes_at="2031-03-10T12:00:30", team_size=2)
    atlas.members.create(user=owner, on_roster=True)
    return atlas


@pytest.fixture
def admin(atlas, as_user, superuser):
    return as_user(superuser)


def shown(page, selector="#atlas_form"):
    return form_values(soup(page).select_one(selector))


def closing():
    return f"{Atlas.objects.get().closes_at:%d %H:%M:%S}"


def test_a_stale_tab_saves_only_what_was_changed_in_it(admin):
    old = admin.get(SETTINGS)
    press(admin, SETTINGS, "Save", description="One\r\nTwo", intervals=None, daily_quota="3")
    press_on(old, "Save", title="Ours")
    assert Atlas.objects.values_list("title", "intervals", "daily_quota").get() == ("Ours", False, 3)
    assert (Atlas.objects.get().description.split(), closing()) == (["One", "Two"], "10 12:00:30")


def test_a_setting_that_the_page_leaves_out_is_not_cleared(make_atlas, as_user, superuser, tmp_path):
    make_atlas(write(tmp_path / "key.csv", "id,answer\n1,a\n2,b\n"), program_seconds=7)
    page = as_user(superuser).get(SETTINGS)
    assert "program_seconds" not in shown(page)
    press_on(page, "Save", title="Ours")
    assert Atlas.objects.values_list("title", "program_seconds").get() == ("Ours", 7)


def test_a_change_to_what_has_changed_is_refused_once_and_loses_nothing(admin):
    old = admin.get(SETTINGS)
    press(admin, SETTINGS, "Save", daily_quota="3", total_quota="9")
    refused = press_on(old, "Save", daily_quota="5", title="Ours")
    assert words(refused, "details[open] .error") == [
        "This was changed to “3” after you opened the page. Save again to replace that."
    ]
    assert Atlas.objects.values_list("title", "daily_quota").get() == ("The suite", 3)
    press_on(refused, "Save")
    assert Atlas.objects.values_list("title", "daily_quota", "total_quota").get() == ("Ours", 5, 9)


def test_a_new_zone_from_a_stale_tab_does_not_bring_back_the_old_deadline(admin):
    old = admin.get(SETTINGS)
    press(admin, SETTINGS, "Save", closes_at="2031-03-20T12:00")
    refused = press_on(old, "Save", time_zone="UTC+2")
    assert "changed to “2031-03-20T12:00”" in words(refused, "#id_closes_at_error")[0]
    asked = press_on(refused, "Save")
    assert "It will close on 20 March 2031, 12:00 UTC+2 (10:00 UTC)" in words(asked, "#confirm")[0]
    assert closing() == "20 12:00:00"
    confirm(asked)
    assert closing() == "20 10:00:00"


def test_a_time_that_was_typed_for_an_earlier_zone_is_refused(admin):
    old = admin.get(SETTINGS)
    Atlas.objects.update(time_zone="Asia/Tokyo")
    assert "Asia/Tokyo" in words(press_on(old, "Save", opens_at="2031-02-01T12:00"), ".error")[0]
    assert Atlas.objects.get().opens_at is None


def test_a_change_just_before_the_lock_is_not_overwritten(admin, rf):
    data = form_at(admin, SETTINGS) | {"title": "Ours"}
    form = form_class(atlas := Atlas.objects.get(), rf.get("/"))(data, instance=atlas)
    assert form.is_valid()
    Atlas.objects.update(title="Theirs")
    with pytest.raises(InputError, match="at that moment"):
        form.refuse_if_overtaken(Atlas.objects.get(), form.edited)


@pytest.mark.parametrize("address", [SETTINGS, ADMIN])
def test_cancel_keeps_what_was_typed(admin, atlas, address):
    address, typed = address.format(atlas.pk), {"title": "Ours", "visibility": "open", "archived": "on"}
    asked = admin.post(address, form_at(admin, address) | typed)
    Atlas.objects.update(title="Theirs", daily_quota=4)
    again = shown(press_on(asked, "Cancel"))
    assert again.items() >= (typed | {"daily_quota": "4"}).items()
    assert (Atlas.objects.get().visibility, form_at(admin, address)["title"]) == ("closed", "Theirs")
    assert "changed to “Theirs”" in admin.post(address, again).text


def test_a_form_for_an_earlier_state_keeps_what_was_typed(admin, clock):
    old = admin.get(SETTINGS)
    clock("03-11 12:00")
    assert shown(press_on(old, "Save", description="Long."))["description"] == "Long."
    assert not Atlas.objects.get().description


def test_naming_from_a_stale_tab_does_not_open_an_atlas(add_version, as_user, superuser):
    draft = add_version(Atlas(slug="new", title="New", visibility="open"), draft=True)
    old = as_user(superuser).get(draft.get_absolute_url())
    Atlas.objects.update(visibility="closed", title="Theirs")
    refused = press_on(old, "Publish", title="Ours")
    assert "“Theirs”" in words(refused, ".error")[0]
    press_on(refused, "Publish")
    assert Atlas.objects.published().values_list("title", "visibility").get() == ("Ours", "closed")


def test_a_stale_tab_in_the_admin_gives_no_rights_back(as_user, superuser, organiser):
    admin, address = as_user(superuser), f"/admin/accounts/user/{organiser.pk}/change/"
    old = shown(admin.get(address), "#user_form")
    User.objects.filter(pk=organiser.pk).update(is_staff=False)
    admin.post(address, old | {"username": "renamed"})
    assert User.objects.values_list("username", "is_staff").get(pk=organiser.pk) == ("renamed", False)


def test_a_newer_extension_is_not_replaced_unseen(admin, atlas, superuser, clock):
    until = clock("03-12 12:00")
    clock("03-01 12:00")
    old = admin.get(PERSON)
    roster.extend(atlas, "owner", until, superuser)
    refused = press_on(old, "Move their deadline", until="2031-03-11T12:00")
    assert "Their extension was changed to “12 March 2031, 12:00 UTC”" in words(refused, ".notice")[0]
    asked = press(
        admin, f"{HOME}manage/people/", "Move their deadline", name="owner", until="2031-03-11T09:00"
    )
    assert "replaces their extension to 12 March" in words(asked, "#confirm")[0]
    assert shown(press_on(asked, "Cancel"), "#extension")["until"] == "2031-03-11T09:00"
    assert Member.objects.get().extension == until
    press_on(refused, "Move their deadline")
    assert f"{Member.objects.get().extension:%d %H}" == "11 12"


def test_a_newer_ban_or_disqualification_is_not_undone_unseen(admin, atlas, upload, settle, owner, superuser):
    submission = settle(upload(atlas)).submission
    before = admin.get(address := f"{submission.get_absolute_url()}moderate/")
    moderation.disqualify(submission, superuser, "Late.")
    moderation.set_ban(atlas, owner, superuser, "Late.")
    for button in ("Disqualify", "Ban from submitting"):
        [said] = words(press_on(before, button, reason="Mine."))
        assert ("was changed to “Late.”" in said, "Mine." in said) == (True, True)
    old = admin.get(address)
    atlas.submissions.update(disqualified_for="Copied.")
    atlas.members.update(banned_for="Copied.")
    for button in ("Reinstate", "Lift the ban"):
        assert "was changed to “Copied.”" in words(press_on(old, button), ".notice")[0]
    assert (atlas.submissions.get().disqualified_for, Member.objects.get().banned_for) == ("Copied.",) * 2


def test_a_button_for_an_earlier_team_does_nothing(admin, atlas, owner, as_user):
    teams.create(atlas, owner, "First")
    theirs, ours = as_user(owner).get(f"{HOME}mine/"), admin.get(PERSON)
    teams.leave(atlas, owner), teams.create(atlas, owner, "Second")
    for page, button in ((theirs, "Leave"), (ours, "Take out of the team")):
        assert "team was changed to “Second" in words(press_on(page, button), ".notice")[0]
    assert Member.objects.get().team.name == "Second"
    assert shown(press(theirs.client, f"{HOME}mine/", "Invite", name="nobdy"), "form.line")["name"] == "nobdy"
