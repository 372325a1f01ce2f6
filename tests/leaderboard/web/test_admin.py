import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from leaderboard.accounts.models import User
from leaderboard.accounts.services import setup_key
from leaderboard.atlases.models import Atlas
from leaderboard.submissions.models import Submission
from scoring.core.errors import InputError
from tests.support import SUITE, confirm, form_at, indexed, press, words, zipped

FIELDS = {"title": "The suite", "slug": "suite", "visibility": "closed", "ranked_by": "best"}


def archive(files=SUITE):
    return SimpleUploadedFile("suite.zip", zipped(files))


def test_an_organiser_uploads_an_atlas_and_sees_what_was_read(as_user, organiser, worker, client):
    admin = as_user(organiser)
    address = admin.post("/admin/atlases/atlas/add/", FIELDS | {"file": archive()}).url
    assert "Version 1: preparing" in words(admin.get(address), "#versions")[0]
    assert client.get("/atlases/suite/").status_code == 404
    worker.work()
    [account] = words(admin.get(address), "#versions")
    for part in ("Version 1: live", "4 valid and 4 invalid cases", "loud (3), quiet (1)", "Two folders"):
        assert part in account
    assert client.get("/atlases/suite/").status_code == 200


@pytest.mark.usefixtures("transactional_db")
def test_a_refused_file_can_be_discarded_and_corrected(as_user, superuser, worker, stored):
    admin = as_user(superuser)
    address = admin.post("/admin/atlases/atlas/add/", FIELDS | {"file": archive({"valid/a": ""})}).url
    worker.work()
    assert "suite.zip has no invalid case" in words(admin.get(address), "#versions")[0]
    confirm(press(admin, address, "Discard"))
    assert stored() == []
    admin.post(address, FIELDS | {"file": archive()})
    worker.work()
    assert Atlas.objects.get().version.number == 2  # A discarded version keeps its number.


def test_an_oversized_file_is_refused_in_the_form(as_user, superuser, settings):
    settings.LIMITS = settings.LIMITS.but(atlas_mb=1)
    file = SimpleUploadedFile("big.zip", bytes(2**20 + 1))
    response = as_user(superuser).post("/admin/atlases/atlas/add/", FIELDS | {"file": file})
    assert words(response, ".errorlist") == ["big.zip is larger than the limit of 1 MB for an atlas."]
    assert not Atlas.objects.exists()


def test_editing_makes_no_version_and_a_draft_is_published_by_a_button(atlas, as_user, superuser, worker):
    admin, address = as_user(superuser), f"/admin/atlases/atlas/{atlas.pk}/change/"
    admin.post(address, FIELDS | {"title": "Renamed"})
    assert (Atlas.objects.get().title, Atlas.objects.get().kind_name, atlas.versions.count()) == (
        "Renamed",
        "verifiers",
        1,
    )
    admin.post(address, FIELDS | {"file": archive(), "draft": "on"})
    worker.work()
    assert Atlas.objects.get().version.number == 1
    confirm(press(admin, address, "Publish"))
    assert Atlas.objects.get().version.number == 2


def test_an_old_tab_does_not_reopen_an_atlas(make_atlas, as_user, superuser):
    admin, address = as_user(superuser), f"/admin/atlases/atlas/{make_atlas(visibility='open').pk}/change/"
    old_tab = form_at(admin, address)
    admin.post(address, old_tab | {"visibility": "closed"})
    admin.post(address, old_tab | {"title": "Renamed"})
    confirm(admin.post(address, form_at(admin, address) | {"archived": "on"}))
    admin.post(address, old_tab | {"title": "Too late"}, follow=True)
    assert Atlas.objects.values_list("title", "visibility", "archived").get() == ("Renamed", "closed", True)
    unticked = {name: value for name, value in form_at(admin, address).items() if name != "archived"}
    confirm(admin.post(address, unticked))
    assert not Atlas.objects.get().archived


def test_a_superuser_names_organisers_and_an_old_tab_does_not_bring_one_back(
    atlas, as_user, superuser, organiser, owner
):
    admin, address = as_user(superuser), f"/admin/atlases/atlas/{atlas.pk}/change/"
    page = admin.post(address, form_at(admin, address) | {"organiser_names": "owner, nobody"})
    assert words(page, ".errorlist") == ["Nobody here is called 'nobody'."]
    confirm(admin.post(address, form_at(admin, address) | {"organiser_names": "OWNER,organiser"}))
    old_tab = form_at(admin, address)
    assert old_tab["organiser_names"] == "organiser, owner"
    asked = admin.post(address, old_tab | {"organiser_names": "organiser"})
    assert "owner will no longer be an organiser." in words(asked, "#confirm")[0]
    confirm(asked)
    admin.post(address, old_tab | {"title": "Renamed"})
    assert (Atlas.objects.get().title, list(atlas.organisers.all())) == ("Renamed", [organiser])
    assert atlas.events.filter(text="Changed the organisers to organiser.").count() == 1

    staff = as_user(organiser)
    asked = staff.post(address, form_at(staff, address) | {"organiser_names": "owner", "title": "Theirs"})
    assert "You will no longer be an organiser" in words(asked, "#confirm")[0]
    assert confirm(asked).wsgi_request.path == "/"
    assert (Atlas.objects.get().title, list(atlas.organisers.all())) == ("Theirs", [owner])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda: {"file": archive(), "draft": "on", "visibility": "open"},
            "would show the live version's cases",
        ),
        (lambda: {"draft": "on"}, "these changes make none"),
        (lambda: {"program_seconds": "1e10"}, "less than or equal to 604800"),
    ],
)
def test_an_edit_that_would_not_do_what_it_seems_to_is_refused(atlas, as_user, superuser, change, message):
    admin, address = as_user(superuser), f"/admin/atlases/atlas/{atlas.pk}/change/"
    page = admin.post(address, form_at(admin, address) | change())
    [error] = words(page, ".form-row:not(.field-file) .errorlist")
    assert message in error
    assert (Atlas.objects.get().visibility, atlas.versions.count()) == ("closed", 1)


def test_the_correction_of_a_refused_draft_is_a_draft_too(as_user, superuser, worker):
    admin = as_user(superuser)
    address = admin.post(
        "/admin/atlases/atlas/add/", FIELDS | {"file": archive({"a": ""}), "draft": "on"}
    ).url
    worker.work()
    admin.post(address, form_at(admin, address) | {"file": archive()})
    worker.work()
    assert words(admin.get(address), "#versions summary strong") == ["Version 2: draft", "Version 1: refused"]


def test_a_draft_warns_of_scores_that_it_would_cost_and_can_be_discarded_when_superseded(
    atlas, score, add_version, worker, as_user, superuser
):
    admin, address = as_user(superuser), f"/admin/atlases/atlas/{atlas.pk}/change/"
    score(atlas, options={"command": "grep -q good"})
    folders = indexed({"id": "a", "valid": True}, {"id": "b", "valid": False, "path": "b", "text": None})
    add_version(atlas, folders | {"b/inner": ""}, draft=True)
    worker.work()
    assert (
        "1 submission with a score now is refused on this version"
        in words(admin.get(address), "#versions")[0]
    )
    add_version(atlas)
    worker.work()
    assert "Version 2: superseded" in words(admin.get(address), "#versions")[0]
    confirm(press(admin, address, "Discard"))
    assert words(admin.get(address), "#versions summary strong") == ["Version 3: live", "Version 1: replaced"]


def test_a_superuser_cannot_lock_anyone_out_by_a_name_or_give_up_their_rights(
    as_user, superuser, owner, rival
):
    admin = as_user(superuser)
    response = admin.post(
        f"/admin/accounts/user/{rival.pk}/change/", {"username": "OWNER", "is_active": "on"}
    )
    assert words(response, ".errorlist") == ["That username is taken."]
    admin.post(f"/admin/accounts/user/{superuser.pk}/change/", {"username": "renamed"})
    assert User.objects.get(username="renamed").is_superuser
    assert admin.get(f"/admin/accounts/user/{superuser.pk}/delete/").status_code == 403


def test_an_archived_atlas_keeps_its_board_and_takes_no_uploads(
    atlas, upload, settle, as_user, superuser, client
):
    settle(upload(atlas))
    confirm(as_user(superuser).post(f"/admin/atlases/atlas/{atlas.pk}/change/", FIELDS | {"archived": "on"}))
    assert words(client.get("/atlases/suite/"), "#board bdi") == ["mine"]
    with pytest.raises(InputError, match="archived"):
        upload(atlas)


@pytest.mark.usefixtures("transactional_db")
def test_only_an_atlas_without_uploads_can_be_deleted(make_atlas, upload, as_user, superuser, stored):
    admin, used = as_user(superuser), make_atlas()
    upload(used)
    before, unused = stored(), make_atlas(slug="unused")
    assert admin.post(f"/admin/atlases/atlas/{used.pk}/delete/", {"post": "yes"}).status_code == 403
    admin.post(f"/admin/atlases/atlas/{unused.pk}/delete/", {"post": "yes"})
    assert (list(Atlas.objects.all()), stored()) == ([used], before)


def test_staff_cannot_reach_an_atlas_that_they_do_not_organise(
    atlas, add_version, upload, as_user, organiser
):
    admin, draft, run = as_user(organiser), add_version(atlas, draft=True), upload(atlas)
    assert admin.get(f"{draft.get_absolute_url()}source").status_code == 404
    assert admin.post(draft.get_absolute_url(), {"do": "publish"}).status_code == 404
    assert admin.get(f"/admin/atlases/atlas/{atlas.pk}/change/").url == "/admin/"
    assert admin.get(f"/admin/submissions/run/{run.pk}/change/").url == "/admin/"
    assert admin.get("/admin/accounts/user/").status_code == 403


def test_only_a_superuser_releases_a_program(atlas, upload, as_user, organiser, superuser):
    atlas.organisers.add(organiser)
    action = {"action": "release", "_selected_action": upload(atlas).pk}
    assert not words(as_user(organiser).post("/admin/submissions/run/", action), "#confirm")
    asked = as_user(superuser).post("/admin/submissions/run/", action)
    assert not Submission.objects.get().trusted
    confirm(asked)
    assert Submission.objects.get().trusted


def test_a_superuser_manages_people_and_sees_workers(as_user, superuser, owner):
    admin = as_user(superuser)
    for page in ("user/add/", f"user/{owner.pk}/change/", f"user/{owner.pk}/password/"):
        assert admin.get(f"/admin/accounts/{page}").status_code == 200
    assert admin.get("/admin/submissions/worker/").status_code == 200


def test_the_setup_link_makes_one_admin_and_then_stops_working(client, as_user):
    link, form = f"/setup/{setup_key()}/", dict.fromkeys(["password1", "password2"], "a long phrase")
    assert client.post(link[:-2] + "/", form | {"username": "guess"}).status_code == 404
    assert client.post(link, form | {"username": "minrank-demo"}).status_code == 400
    client.post(link, form | {"username": "first"})
    assert client.get("/admin/").status_code == 200
    assert as_user(None).post(link, form | {"username": "second"}).status_code == 404
    assert (list(User.objects.values_list("username", "is_superuser")), setup_key()) == (
        [("first", True)],
        None,
    )
