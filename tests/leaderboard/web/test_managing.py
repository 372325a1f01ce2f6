import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from leaderboard.atlases.models import Atlas
from leaderboard.submissions.models import Run, Submission
from tests.leaderboard.services.test_admission import team_up
from tests.support import SUITE, accepting, confirm, form_at, press, soup, words, zipped

PEOPLE = "/atlases/suite/manage/people/"


@pytest.fixture
def admin(atlas, as_user, organiser):
    atlas.organisers.add(organiser)
    return as_user(organiser)


def edit(admin, atlas, **fields):
    address = f"/admin/atlases/atlas/{atlas.pk}/change/"
    return admin.post(address, form_at(admin, address) | fields)


def test_an_extension_is_typed_in_the_atlass_zone(admin, atlas, owner, as_user):
    edit(admin, atlas, closes_at="2031-03-01T18:30", time_zone="europe/paris")
    press(admin, PEOPLE, "Move their deadline", name="owner", until="2031-07-01T10:00")
    assert words(as_user(owner).get("/atlases/suite/"), "#deadline") == [
        "closes 1 July 2031, 10:00 Europe/Paris (08:00 UTC), for you"
    ]


def test_times_survive_an_edit_and_follow_their_zone(admin, atlas):
    edit(admin, atlas, closes_at="2031-03-01T18:30", time_zone="UTC-3")
    edit(admin, atlas, title="Renamed")
    assert Atlas.objects.get().closes_at.isoformat() == "2031-03-01T21:30:00+00:00"
    confirm(edit(admin, atlas, time_zone="UTC+5:30"))
    assert Atlas.objects.get().closes_at.isoformat() == "2031-03-01T13:00:00+00:00"
    for fields, message in (
        ({"time_zone": "Mars"}, "Give a zone"),
        ({"time_zone": "Europe/Paris", "closes_at": "2031-03-30T02:30"}, "The clocks change"),
        ({"opens_at": "2031-04-01T00:00"}, "It must close after it opens"),
        ({"rule_reject_returncodes": "x"}, "takes exit codes"),
    ):
        assert message in words(edit(admin, atlas, **fields), ".errorlist")[0]


def test_a_form_with_an_error_asks_for_its_file_again(admin, atlas):
    page = edit(admin, atlas, time_zone="Mars", file=SimpleUploadedFile("new.zip", zipped(SUITE)))
    assert words(page, ".field-file .errorlist") == ["Nothing was saved, so choose the file again."]


def test_a_new_rule_makes_a_version_and_rescores(admin, atlas, score, worker):
    run = score(atlas, accepting("text.startswith('good') or 1 / 0"))
    assert run.score == 1
    confirm(edit(admin, atlas, rule_crash_is_wrong="true"))
    worker.work()
    rescored = Run.objects.live().get()
    assert (rescored.version.number, rescored.score) == (2, 0)
    assert "--rule crash_is_wrong=true" in words(admin.get(run.submission.get_absolute_url()), "#command")[0]


def test_a_draft_shows_what_a_split_changes_and_takes_it_along_when_discarded(
    admin, atlas, score, worker, add_version
):
    score(atlas), score(atlas, accepting("False"), name="idle")
    edit(admin, atlas, private_share="0.5", draft="on")
    worker.work()
    preview = admin.get("/atlases/suite/versions/2/")
    assert words(preview, "#moves tbody tr") == ["idle owner 0.0000 none 2"]
    assert not words(preview, "#exposed")
    press(admin, "/atlases/suite/versions/2/", "Publish")

    edit(admin, atlas, private_share="", draft="on")
    worker.work()
    assert words(admin.get("/atlases/suite/versions/3/"), "#exposed")[0].startswith("4 private cases would")
    confirm(press(admin, "/atlases/suite/versions/3/", "Discard"))
    assert add_version(Atlas.objects.get()).outline.pools["private"].cases == 4


def test_teams_cannot_be_made_smaller_than_they_are(admin, atlas, owner, mate):
    edit(admin, atlas, team_size=3)
    team_up(atlas, owner, mate)
    assert words(edit(admin, atlas, team_size=""), ".errorlist") == ["The team Us has 2 members already."]
    assert edit(admin, atlas, team_size=2).status_code == 302


def test_a_refused_file_is_read_again_when_its_folder_is_named(admin, atlas, worker):
    files = {f"{folder}/{name}": text for folder in ("old", "new") for name, text in SUITE.items()}
    edit(admin, atlas, root="nowhere", file=SimpleUploadedFile("both.zip", zipped(files)))
    worker.work()
    assert "has no folder called 'nowhere'" in words(admin.get("/atlases/suite/manage/"), "#versions")[0]
    confirm(edit(admin, atlas, root="new", only="valid/plain/1.txt\r\ninvalid/loud"))
    worker.work()
    assert Atlas.objects.get().version.outline.cases == 4


def test_only_changed_cases_are_judged_again(atlas, score, add_version, worker):
    score(atlas)
    add_version(atlas, SUITE | {"valid/plain/1.txt": "bad now", "valid/plain/5.txt": "good 5"})
    worker.work()
    run = Run.objects.live().get()
    assert (run.report.cases_reused, run.score) == (7, 0.8)


def test_withdrawing_is_for_the_owner_alone(admin, atlas, upload, settle, as_user, owner, rival, client):
    address = settle(upload(atlas)).submission.get_absolute_url()
    assert as_user(rival).post(f"{address}withdraw/", {"do": "withdraw"}).status_code == 403
    press(as_user(owner), f"{address}withdraw/", "Withdraw it")
    assert not words(client.get("/atlases/suite/"), "#board")
    assert (client.get(address).status_code, admin.get(address).status_code) == (404, 200)


def test_the_leader_is_disqualified_and_reinstated(admin, atlas, upload, settle, as_user, owner, client):
    address = settle(upload(atlas)).submission.get_absolute_url()
    before, kept = words(client.get("/atlases/suite/"), "#board"), list(Submission.objects.values())
    press(admin, f"{address}moderate/", "Disqualify", reason="It is not their work.")
    assert not words(client.get("/atlases/suite/"), "#board")
    assert "It is not their work." in words(as_user(owner).get(address))[0]
    press(admin, f"{address}moderate/", "Reinstate")
    assert (words(client.get("/atlases/suite/"), "#board"), list(Submission.objects.values())) == (
        before,
        kept,
    )
    assert words(admin.get("/atlases/suite/manage/log/"), "#log .actor")[:2] == ["organiser"] * 2


def test_nobody_else_can_manage_it(atlas, make_atlas, upload, as_user, organiser, owner):
    make_atlas(slug="other").organisers.add(organiser)
    address, events = upload(atlas).submission.get_absolute_url(), atlas.events.count()
    for client in map(as_user, (organiser, owner)):
        for page, do in (
            ("/atlases/suite/manage/", "reveal"),
            (PEOPLE, "add"),
            ("/atlases/suite/versions/1/", "again"),
            (f"{address}moderate/", "baseline"),
        ):
            assert client.post(page, {"do": do, "name": "owner"}).status_code in (403, 404)
    assert atlas.events.count() == events
    assert not soup(as_user(owner).get("/atlases/suite/")).select("a[href$='manage/']")
