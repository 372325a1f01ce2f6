"""Class lists, links for choosing a password, and one person's page."""

import csv
import io
from importlib import import_module

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from openpyxl import Workbook

from leaderboard.accounts.models import User
from leaderboard.accounts.services import password_link, promote, setup_key
from leaderboard.atlases.models import Atlas, Member
from leaderboard.services import roster as rosters
from leaderboard.services.class_lists import Person
from scoring.core.errors import InputError
from tests.leaderboard.services.test_admission import team_up
from tests.support import confirm, press, press_on, send, soup, words

HOME = "/atlases/suite/"
PEOPLE = f"{HOME}manage/people/"
LINKS = f"{PEOPLE}links/"
PASSWORD = dict.fromkeys(("new_password1", "new_password2"), "a long way round")


@pytest.fixture
def admin(atlas, as_user, organiser):
    atlas.organisers.add(organiser)
    return as_user(organiser)


def preview(admin, text, name="class.csv", **typed):
    file = SimpleUploadedFile(name, text if isinstance(text, bytes) else text.encode())
    return press(admin, PEOPLE, "Preview the list", file=file, **typed)


def downloaded(admin, address=LINKS):
    reply = admin.get(soup(admin.get(address)).select_one("a[href*=download]")["href"])
    rows = csv.DictReader(io.StringIO(reply.getvalue().decode("utf-8-sig")))
    return {row["username"]: row for row in rows}


def links(page, **typed):
    assert press_on(page, "Add to the roster", **typed).wsgi_request.path == LINKS
    return downloaded(page.client)


def load(admin, text):
    return links(preview(admin, text))


def works(link):
    return words(Client().get(link, follow=True), "h1") == ["Choose a password"]


def roster():
    return {each.user.sign_in_name: each.full_name for each in Member.objects.filter(on_roster=True)}


def test_a_rosters_link_works_once(admin, rival):
    Atlas.objects.update(invitation_only=True)
    text = "Class of 2031\r\n\r\nName; Email\r\n=Ada;ada@example.org\r\nR;RIVAL\r\n"
    page = preview(admin, text.encode("utf-16"))
    assert "1 username has an account already" in words(page, ".notice")[0]
    assert not User.called("ada@example.org").exists()
    rows = links(page)
    assert {name: row["name"] for name, row in rows.items()} == {"ada@example.org": "'=Ada"}
    ada, link = Client(), rows["ada@example.org"]["link"]
    assert ada.get(HOME).status_code == 404
    ada.post(ada.get(link).url, PASSWORD)
    assert ada.get(HOME).status_code == 200
    assert not works(link)
    assert load(admin, "email\nada@example.org\n")["ada@example.org"]["link"] == ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Email Address,First Name,Last Name\nal@example.org,Ada,Lane\n", {"al@example.org": "Ada Lane"}),
        (
            "First name,Surname,ID number,Email address\nAda,Lane,7,al@example.org",
            {"al@example.org": "Ada Lane"},
        ),
        (
            '"Last Name"\t"First Name"\t"Username"\t"Student ID"\n"Lane"\t"Ada"\t"al"\t"7"\n',
            {"al": "Ada Lane"},
        ),
        (
            "OrgDefinedId,Username,Last Name,First Name,End-of-Line Indicator\n#7,#al,Lane,Ada,#",
            {"al": "Ada Lane"},
        ),
        (
            'Student,ID,SIS Login ID,Quiz\n,,,Manual Posting\n  Points Possible,,,9\n"Lane, Ada",7,al,8\n',
            {"al": "Lane, Ada"},
        ),
        ("Name,Surname,Login\nAda,Lane,al\n", {"al": "Ada Lane"}),
        ("Full name,Last name,Login\nAda Lane,Lane,al\n", {"al": "Ada Lane"}),
        ("username,email\nal,a@example.org\n,b@example.org\n", {"al": "", "b@example.org": ""}),
        ("email\nsean.o'brien@example.org\n", {"sean.o'brien@example.org": ""}),
        ("username,name,section\nal,Ada,1\nAL,Ada,2\n", {"al": "Ada"}),
        ('username\nzoe\u0308\n""\n  \nbob\n', {"zo\u00eb": "", "bob": ""}),
        ("username,name\nali,\u0639\u0644\u06cc\u200c\u0631\n", {"ali": "\u0639\u0644\u06cc\u200c\u0631"}),
    ],
)
def test_class_lists_are_read_as_they_are_exported(admin, text, expected):
    assert set(load(admin, text)) == set(expected)
    assert roster() == expected


def workbook(text):
    book, saved = Workbook(), io.BytesIO()
    for line in text.splitlines():
        book.active.append([int(cell) if cell.isdigit() else cell for cell in line.split(";")])
    book.save(saved)
    return saved.getvalue()


GERMAN = "Name;Vorname;Matrikelnummer;E-Mail-Adresse\nMüller;Jörg;7;jm@example.org\n"
CANVAS = f"""Student,ID,SIS User ID,SIS Login ID,Section,Quiz (12)
    Points Possible,,,,,10.00
"Müller, Jörg",5501,7,jm@example.org,A,8.00
"Student, Test",5599,,{"4c" * 20},A,
"""
CLASSROOM = """Last Name,First Name,Email Address,Essay
Date,,,5 Sep
Points,,,100
,,Points,100
Müller,Jörg,jm@example.org,88
Class Average,,,88
"""
MOODLE = """"First name","Last name","ID number",Institution,Department,"Email address","Course total"
Jörg,Müller,7,,,jm@example.org,-
"""


@pytest.mark.parametrize(
    ("content", "encoding", "expected"),
    [
        (CANVAS, "", ("Müller, Jörg", "7")),
        (CANVAS.replace(",7,", ",,"), "", ("Müller, Jörg", "5501")),
        (CLASSROOM, "", ("Jörg Müller", "")),
        (MOODLE, "", ("Jörg Müller", "7")),
        (workbook(GERMAN), "", ("Jörg Müller", "7")),
        (GERMAN.encode("cp1252"), "cp1252", ("Jörg Müller", "7")),
    ],
    ids=range(6),
)
def test_a_course_systems_export_gives_its_people_and_their_ids(admin, content, encoding, expected):
    links(preview(admin, content, encoding=encoding))
    load(admin, "email\njm@example.org\n")
    assert Member.objects.values_list("user__address", "full_name", "student_id").get() == (
        "jm@example.org",
        *expected,
    )


def test_someone_with_an_apostrophe_can_sign_in(admin, client):
    name = "sean.o'brien@example.org"
    client.post(client.get(load(admin, f"email\n{name}\n")[name]["link"]).url, PASSWORD)
    reply = Client().post("/accounts/login/", {"login": name, "password": PASSWORD["new_password1"]})
    assert reply.status_code == 302
    assert f"They sign in as {name}." in words(admin.get(PEOPLE, {"name": name}), "#person")[0]


@pytest.mark.parametrize("saved", [str, workbook])
def test_the_organiser_picks_the_columns_and_the_rows_to_leave_out(admin, saved):
    page = preview(
        admin, saved("Tunnus;Etunimi;Sukunimi;Rooli\nal;Ada;Lane;Student\n;Cy;Hill;\nbo;Bo;Moor;\n")
    )
    assert words(page, ".notice")[0].startswith("Choose the column")
    page = press_on(page, "Update the preview", username="column 1", name="column 2", last_name="column 3")
    assert "line 3: it has no username" in words(press_on(page, "Add to the roster"), ".notice")[0]
    links(page, leave_out=["line 1", "line 3"])
    assert roster() == {"al": "Ada Lane", "bo": "Bo Moor"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("username\nada\nb o b\n", "line 3: 'b o b' cannot be a username"),
        ("username,name\nada,Ada\n,Bob\n", "line 3: it has no username or email"),
        (
            "username,name\njsmith,John Smith\nJSmith,Jane Smith\n",
            "line 3: line 2 gives the username jsmith to someone else (John Smith)",
        ),
        ("login,student id\nal,1E+09\nbo,1E+09\n", "line 2 gives the student id 1E+09 to someone else"),
        ("username\nminrank-demo\n", "is reserved"),
        ("\n\n", "has no rows"),
        ("username\n" + "a\n" * 5001, "has 5,001 rows, and the limit is 5,000"),
    ],
    ids=range(7),
)
def test_a_list_with_a_bad_row_adds_nobody(admin, text, message):
    page = preview(admin, text)
    assert message in words(page, ".notice")[0]
    for button in soup(page).select("[value=enrol]"):
        assert message in words(send(page, button), ".notice")[0]
    assert User.objects.count() == 1


def test_a_name_that_is_taken_after_the_preview_is_shown_first(admin):
    page = preview(admin, "username\nada\n")
    User.objects.create_user("Ada")
    assert "would differ from the preview" in words(press_on(page, "Add to the roster"), ".notice")[0]
    assert roster() == {}


@pytest.mark.parametrize("name", ["jsmith", "jsmith@example.org"])
@pytest.mark.parametrize("alone", [False, True], ids=["in a list", "added alone"])
def test_a_stranger_with_a_students_name_is_admitted_only_if_ticked(admin, as_user, name, alone):
    Atlas.objects.update(invitation_only=True)
    stranger = as_user(User.objects.create_user(name.upper()))

    def page():
        return press(admin, PEOPLE, "Preview", name=name) if alone else preview(admin, f"login\n{name}\n")

    assert f"not admitted: {name.upper()}" in words(press_on(page(), "Add to the roster"), ".notice")[0]
    assert (roster(), stranger.get(HOME).status_code) == ({}, 404)
    assert links(page(), admit=name.upper())[name.upper()]["link"] == ""
    assert stranger.get(HOME).status_code == 200
    assert not soup(page()).select("[name=admit]")


def test_accounts_are_ticked_one_by_one_or_all_at_once(admin, owner, rival, mate):
    links(preview(admin, text := "username\nowner\nrival\nmate\n"), admit="rival")
    assert list(roster()) == ["rival"]
    links(preview(admin, text), admit_all="on")
    assert sorted(roster()) == ["mate", "owner", "rival"]


def test_a_student_who_takes_a_classmates_username_is_not_taken_for_them(admin):
    load(admin, "email\nada@example.org\n")
    User.called("ada@example.org").update(username="jsmith")
    assert "jsmith" not in load(admin, "username,name\njsmith,J Smith\n")
    assert roster() == {"ada@example.org": ""}


def test_a_sign_up_during_a_load_adds_nobody(atlas, organiser):
    rows = rosters.preview(atlas, [Person("ada", ""), Person("bob", "")], organiser)
    User.objects.create_user("Ada")
    with pytest.raises(rosters.StalePreviewError):
        rosters.enrol(atlas, rows, organiser, ticked={"ada", "Ada"})
    assert (roster(), User.called("bob").exists()) == ({}, False)


def test_a_long_list_is_loaded_in_few_queries(atlas, organiser, django_assert_max_num_queries):
    atlas.organisers.add(organiser)
    people = [Person(f"s{n}@example.org", f"Student {n}") for n in range(2000)]
    for _ in ("new", "again"):
        with django_assert_max_num_queries(70):
            rows = rosters.preview(atlas, people, organiser)
            rosters.enrol(atlas, rows, organiser, ticked=())
            rows = rosters.links(atlas, organiser)
        assert (atlas.members.count(), len({row.link for row in rows})) == (2000, 2000)
        assert works(rows[-1].link)


@pytest.mark.usefixtures("transactional_db")
def test_links_can_be_had_until_they_are_used(admin, client):
    page = preview(admin, "username\nada\nbob\n")
    first = links(page)
    again = press_on(page, "Add to the roster")
    assert (len(words(again, "#links code")), User.objects.count()) == (2, 3)
    client.post(client.get(first["ada"]["link"]).url, PASSWORD)
    later = load(admin, "username\nada\nbob\n")
    assert (later["ada"]["link"], works(later["bob"]["link"]), works(first["bob"]["link"])) == (
        "",
        True,
        True,
    )


def test_a_second_organiser_replaces_a_lost_link(admin, atlas, rival, as_user):
    old, second = load(admin, "username\nada\nbob\n"), as_user(rival)
    assert second.get(LINKS).status_code == 403
    atlas.organisers.add(rival)
    [address] = [each["href"] for each in soup(second.get(f"{PEOPLE}?name=ada")).select("#person a")]
    [new] = words(confirm(press(second, address, "Replace it")), "#links code")
    assert [works(link) for link in (new, old["ada"]["link"], old["bob"]["link"])] == [True, False, True]
    assert {"Replaced the links of ada.", "Was shown the link of ada."} <= set(
        atlas.events.filter(actor="rival").values_list("text", flat=True)
    )


def test_no_organiser_gets_the_link_of_an_account_that_is_not_theirs(admin, atlas, organiser, rival, mate):
    link = load(admin, "username\nada\n")["ada"]["link"]
    (other := Atlas.objects.create(slug="other")).organisers.add(mate)
    atlas.organisers.add(rival)
    User.objects.create_user("unused")

    def gets(by, on):
        return [each.username for each in rosters.links(on, by) if each.link]

    assert gets(rival, atlas) == ["ada"]
    found = rosters.preview(other, [Person("ada", ""), Person("unused", "")], mate)
    rosters.enrol(other, found, mate, ticked={"ada", "unused"})
    assert (gets(mate, other), gets(rival, atlas), gets(organiser, atlas)) == ([], [], ["ada"])
    with pytest.raises(InputError, match="yours to replace"):
        rosters.replace_links(other, mate)
    assert works(link)
    atlas.organisers.remove(organiser)
    other.organisers.add(organiser)
    assert gets(organiser, other) == []
    atlas.members.all().delete()
    assert gets(mate, other) == []


def test_the_migration_finds_the_roster_that_made_an_account(admin, organiser):
    load(admin, "username\nada\n")
    (later := Atlas.objects.create(slug="later")).organisers.add(organiser)
    later.members.create(user=User.objects.get(username="ada"), on_roster=True)
    later.members.create(user=organiser, on_roster=True)
    Member.objects.update(made_account=False)
    import_module("leaderboard.atlases.migrations.0015_marks_and_links").note_who_made_accounts(apps, None)
    assert Member.objects.get(made_account=True).atlas.slug == "suite"


def test_a_link_lasts_fourteen_days(admin, clock, as_user, organiser):
    clock("03-01 12:00")
    link = load(as_user(organiser), "username\nada\n")["ada"]["link"]
    clock("03-15 11:59")
    assert works(link)
    clock("03-15 12:01")
    assert "more than 14 days old" in words(Client().get(link, follow=True))[0]


def test_a_link_ends_when_its_account_gains_rights(admin):
    link = load(admin, "username\nada\n")["ada"]["link"]
    promote(User.objects.get(username="ada"))
    assert "Ask a superuser" in words(Client().get(link, follow=True), "#new-rights")[0]
    assert load(admin, "username\nada\n")["ada"]["link"] == ""


def test_a_superuser_issues_a_reset_link(as_user, superuser, owner):
    data = {"action": "reset_link", "_selected_action": owner.pk}
    [said] = words(as_user(superuser).post("/admin/accounts/user/", data, follow=True), ".messagelist li")
    (client := Client()).post(client.get(said.removeprefix("For owner: ")).url, PASSWORD)
    assert Client().login(username="owner", password="a long way round")


def test_a_reset_link_lasts_fourteen_days_and_the_setup_link_one(clock, owner):
    clock("03-01 12:00")
    reset, setup = password_link(owner), f"/setup/{setup_key()}/"
    for time, usable in (
        ("03-02 11:59", (True, True)),
        ("03-02 12:01", (True, False)),
        ("03-15 11:59", (True, False)),
        ("03-15 12:01", (False, False)),
    ):
        clock(time)
        assert (works(reset), Client().get(setup).status_code == 200) == usable


def test_one_late_person_gets_an_account_and_a_link(admin):
    assert works(links(press(admin, PEOPLE, "Preview", name="late", full_name="Lee Late"))["late"]["link"])
    assert roster() == {"late": "Lee Late"}


def test_removal_says_what_stays_and_no_list_undoes_it(admin, atlas, upload, settle):
    links(preview(admin, "username\nowner\n"), admit="owner")
    settle(upload(atlas))
    asked = press(admin, f"{PEOPLE}?name=owner", "Take off the roster")
    assert "nothing off the board, where they have 1 submission" in words(asked, "#confirm")[0]
    press_on(confirm(asked), "Disqualify their submissions", reason="They left the class.")
    assert not words(admin.get(HOME), "#board")
    assert (
        "stay off" in words(press_on(preview(admin, "username\nowner\n"), "Add to the roster"), ".notice")[0]
    )
    assert roster() == {}
    press(admin, f"{PEOPLE}?name=owner", "Put on the roster")
    assert roster() == {"owner": ""}


def test_enter_never_removes_an_extension_and_the_button_warns_of_the_reveal(
    admin, owner, clock, as_user, organiser
):
    Atlas.objects.update(closes_at=clock("03-01 12:00"), results_hidden=True)
    clock("03-02 12:00")
    admin = as_user(organiser)
    press(admin, PEOPLE, "Move their deadline", name="owner", until="2031-03-05T12:00")
    confirm(press(admin, f"{HOME}manage/", "Reveal when ready"))
    page = admin.get(PEOPLE)
    for form in soup(page).select("form:has([name=name])"):
        send(page, form.button, name="owner")
    assert Member.objects.get().extension
    asked = press(admin, f"{PEOPLE}?name=owner", "Remove the extension")
    assert "reveals the results at once" in words(asked, "#confirm")[0]
    assert Member.objects.get().extension
    confirm(asked)
    assert Member.objects.get().extension is None


def test_an_organiser_takes_someone_out_of_a_team(admin, atlas, owner, mate, upload, settle):
    Atlas.objects.update(team_size=2)
    team_up(atlas, owner, mate)
    settle(upload(atlas)), settle(upload(atlas, owner=mate, name="theirs"), missed=1)
    confirm(press(admin, f"{PEOPLE}?name=mate", "Take out of the team"))
    rows = atlas.version.standings.values_list("name", "team__name")
    assert set(rows) == {("mine", "Us"), ("theirs", None)}


def test_a_ban_is_its_own_switch(admin, atlas, upload, settle, as_user, owner):
    address = f"{settle(upload(atlas)).submission.get_absolute_url()}moderate/"
    press(admin, address, "Ban from submitting", reason="Two accounts.")
    assert "banned by an organiser: Two accounts." in words(as_user(owner).get(f"{HOME}submit/"))[0]
    assert words(admin.get(HOME), "#board")
    press(admin, address, "Lift the ban")
    assert upload(atlas)


@pytest.mark.parametrize(
    ("until", "reason"),
    [("01", "after the closing time, 2 March 2031, 12:00 UTC"), ("03", "3 March 2031, 12:00 UTC has passed")],
)
def test_an_extension_that_gives_no_time_is_refused(atlas, owner, superuser, as_user, clock, until, reason):
    Atlas.objects.update(closes_at=clock("03-02 12:00"))
    clock("03-04 12:00")
    page = press(
        as_user(superuser), PEOPLE, "Move their deadline", name="owner", until=f"2031-03-{until}T12:00"
    )
    assert reason in words(page, ".notice")[0]
    assert not Member.objects.exists()
