import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from leaderboard.accounts.models import User
from leaderboard.submissions.models import Run, Submission
from tests.leaderboard.web.case_pages import case_pages
from tests.support import PERFECT, indexed, soup, words

SUBMIT = "/atlases/suite/submit/"
MOODY = """
import time

def verify(path):
    text = open(path).read()
    print("saw", text)
    if text == "hang":
        time.sleep(60)
    return 1 / 0 if text == "crash" else text in ("good", "sly")
"""


def post(client, content=PERFECT, **fields):
    return client.post(
        SUBMIT, {"file": SimpleUploadedFile("check.py", content.encode()), "name": "mine", **fields}
    )


def test_the_page_lists_each_kind_of_failure_with_what_explains_it(make_atlas, score, as_user, owner):
    sly = {"defect": "forgery", "severity": "grave", "title": "A fake", "caught_by": "Looking twice"}
    files = indexed(
        {"id": "boom", "valid": False, "text": "crash"},
        {"id": "fine", "valid": True},
        {"id": "slipped", "valid": False, "text": "sly", **sly},
        {"id": "slow", "valid": True, "text": "hang"},
    )
    run = score(make_atlas(files, visibility="open", program_seconds=2), MOODY)
    page = as_user(owner).get(run.submission.get_absolute_url())
    assert words(page, "#cases .case > summary") == [
        "missed slipped A fake",
        "false alarm timed out slow",
        "caught crashed boom",
    ]
    slipped, slow, boom = (words(each, "#case")[0] for each in case_pages(page))
    assert words(page, ".case[open] .detail") == [slipped]
    for part in ("Why it matters", "Severity grave", "Caught by Looking twice", "3 bytes sly", "saw sly"):
        assert part in slipped
    assert "saw hang" in slow
    assert "ran past the time limit of 2 s" in slow
    assert "saw crash" in boom
    assert "ZeroDivisionError" in boom
    assert words(page, ".side.weakest strong") == ["Detection", "Precision"]
    assert words(page, "#breakdown tbody tr") == [
        "(no defect) 1 n/a 1/2 0.5000 0 1",
        "forgery grave A fake 1 0/1 0.0000 n/a 0 0",
        "boom 0 1/1 1.0000 n/a 1 0",
    ]
    ungrouped = soup(page).select_one("#breakdown tbody a")["href"]
    assert words(
        as_user(owner).get(run.submission.get_absolute_url() + ungrouped), "#cases summary code"
    ) == ["slow"]
    assert "Run as a function" in words(page, ".verdict")[0]
    passed = as_user(owner).get(run.submission.get_absolute_url(), {"show": "passed"})
    assert words(passed, "#cases summary") == ["passed fine"]


@pytest.mark.parametrize("visibility", ["open", "closed"])
def test_a_run_that_timeouts_stop_shows_its_owner_the_output_of_an_open_case(
    make_atlas, score, as_user, owner, rival, settings, visibility
):
    settings.LIMITS = settings.LIMITS.but(timeouts_in_a_row=2)
    atlas = make_atlas(visibility=visibility, program_seconds=1)
    address = score(
        atlas, options={"command": "sh -c 'echo last words; sleep 60'"}
    ).submission.get_absolute_url()
    [owners], [rivals] = (words(as_user(user).get(address), "#result") for user in (owner, rival))
    assert "time limit of 1 s on 2 cases in a row" in owners
    assert ("last words" in owners, "last words" in rivals) == (visibility == "open", False)


def test_an_id_of_any_size_is_merely_not_found(client):
    assert client.get(f"/submissions/{10**30}/").status_code == 404


def test_cases_are_paged_with_the_wrong_ones_first(make_atlas, upload, settle, client):
    atlas = make_atlas({f"{label}/{n:02}": label for label in ("valid", "invalid") for n in range(21)})
    address = settle(upload(atlas), false_alarms=1).submission.get_absolute_url()
    pages = [words(client.get(address, {"show": "all", "page": n}), "#cases summary code") for n in (1, 2, 3)]
    assert pages[0][:2] == ["valid/00", "invalid/00"]
    assert ([len(page) for page in pages], len({id_ for page in pages for id_ in page})) == ([20, 20, 2], 42)


def test_reading_names_or_labels_gains_nothing_on_the_site(atlas, score):
    by_name = "def verify(path, case): return '/valid' in path or 'plain' in str(case)"
    by_label = "def verify(path, case): return case['valid']"
    assert [score(atlas, source).score for source in (by_name, by_label)] == [0, 0]


def test_the_example_from_the_atlas_page_works(atlas, client, as_user, owner, worker):
    link = soup(client.get("/atlases/suite/submit/")).find("a", string="Download a working example")["href"]
    post(as_user(owner), client.get(link).getvalue().decode())
    worker.work()
    assert Run.objects.get().report.totals.counts == {"passed": 4, "missed": 4}


def test_the_form_keeps_what_the_entrant_says_of_the_upload(atlas, as_user, owner):
    said = {
        "version": "2.0",
        "url": "example.org/mine",
        "tags": "c, fast,, c",
        "notes": "Notes",
        "command": "true",
    }
    page = as_user(owner).get(post(as_user(owner), **said).url)
    submission = Submission.objects.get()
    assert (submission.url, submission.tags) == ("https://example.org/mine", ["c", "fast"])
    assert (submission.version, submission.notes, submission.options) == ("2.0", "Notes", {"command": "true"})
    assert words(page, "#result h2") == ["Queued"]
    assert words(as_user(owner).get("/submissions/"), "tbody .score") == ["queued"]


def test_the_form_says_what_is_wrong_and_stores_nothing(atlas, as_user, owner):
    client = as_user(owner)
    for fields, message in (
        ({"content": ""}, "The submitted file is empty"),
        ({"name": "\u200d"}, "needs a name"),
        ({"url": "javascript:alert(1)"}, "Enter a valid URL"),
        ({"command": "a > b"}, "runs without a shell"),
    ):
        response = post(client, **fields)
        assert (response.status_code, message in words(response, "#upload")[0]) == (400, True)
    assert not Submission.objects.exists()


def test_a_visitor_is_sent_to_sign_in_and_can_sign_up_with_no_mail(atlas, client):
    assert post(client).url == f"/accounts/login/?next={SUBMIT}"
    password = dict.fromkeys(["password1", "password2"], "a long phrase")
    assert client.post(f"/accounts/signup/?next={SUBMIT}", {"username": "new", **password}).url == SUBMIT
    assert (
        post(client).url == Submission.objects.get(owner=User.objects.get(username="new")).get_absolute_url()
    )
    assert client.get("/accounts/password/change/").status_code == 200
    client.post("/accounts/logout/")
    assert client.post("/accounts/login/", {"login": "NEW", "password": "a long phrase"}).url == "/"


def test_signing_in_from_a_case_comes_back_to_that_case(atlas, upload, settle, client, owner):
    owner.set_password("a long phrase")
    owner.save()
    case = case_pages(client.get(settle(upload(atlas), missed=1).submission.get_absolute_url()))[0]
    link = soup(case).find("a", string="Sign in")["href"]
    back = client.post(link, {"login": "owner", "password": "a long phrase"}, follow=True)
    assert words(back, "h1") == ["Case invalid/loud/1"]


def test_a_poll_leaves_the_rest_of_the_page_alone_until_the_end(atlas, upload, settle, client):
    def polled():
        page = soup(client.get(run.submission.get_absolute_url(), headers={"HX-Request": "true"}))
        return [(part["id"], part.has_attr("hx-get")) for part in page.select("#heading, #result, #receipt")]

    run = upload(atlas)
    assert polled() == [("result", True)]
    settle(run)
    assert polled() == [("heading", False), ("result", False), ("receipt", False)]


def test_the_pages_of_refusal_are_ours_and_say_why(atlas, as_user, owner):
    client = as_user(owner)
    for page, status, part in (
        (client.post("/atlases/suite/mine/", {"do": "juggle"}), 400, "Nothing was stored"),
        (client.get("/atlases/suite/?pool=private"), 403, "hidden until the reveal"),
        (client.get("/atlases/suite/manage/"), 403, "Your account, owner, is not an organiser"),
        (client.get("/add-atlas/"), 403, "Only staff can add an atlas"),
        (client.get("/nothing/"), 404, "There is no such page"),
    ):
        assert (page.status_code, part in words(page, "main .empty")[0]) == (status, True)


def test_a_refusal_that_asks_for_a_command_opens_that_field(atlas, score, as_user, owner):
    refused = score(atlas, "some words", file_name="check.txt")
    assert "ive the command" in refused.message
    for query, count in (({}, 0), ({"like": refused.submission_id}, 1)):
        page = as_user(owner).get("/atlases/suite/submit/", query)
        assert len(soup(page).select("details[open] [name=command]")) == count
