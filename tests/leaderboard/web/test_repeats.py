"""A form that is sent twice acts once."""

import copy
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.utils import timezone

from leaderboard.accounts.models import SentRequest, User
from leaderboard.atlases.models import Atlas
from leaderboard.submissions.models import Submission
from tests.support import MISSES_QUIET, PERFECT, SUITE, form_at, soup, words, zipped

# A request has acted only if it commits.
pytestmark = pytest.mark.usefixtures("transactional_db")
SUBMIT, SIGN_UP, MANAGE = "/atlases/suite/submit/", "/accounts/signup/", "/atlases/suite/manage/"
NEW_ACCOUNT = {"username": "ann", "password1": "a long phrase", "password2": "a long phrase"}


def browser(user=None):
    client = Client(enforce_csrf_checks=True)
    if user:
        client.force_login(user)
    return client


def twin(client):
    """The same browser, which has not seen the next response to `client`."""
    other = browser()
    other.cookies = copy.deepcopy(client.cookies)
    return other


def hidden(page, form="main form"):
    return {each["name"]: each["value"] for each in soup(page).select(f"{form} input[type=hidden]")}


def token(page):
    return {"csrfmiddlewaretoken": hidden(page)["csrfmiddlewaretoken"]}


def send(client, form, source=PERFECT):
    return client.post(SUBMIT, form | {"file": SimpleUploadedFile("check.py", source.encode())}, follow=True)


def said_so(page):
    return "not carried out a second time" in " ".join(words(page, ".notice"))


def test_uploads_that_overlap_spend_one_attempt_and_end_on_one_page(make_atlas, owner):
    make_atlas(total_quota=1)
    form = hidden((client := browser(owner)).get(SUBMIT))

    def click(client):
        try:
            return send(client, form)
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        pages = list(pool.map(click, [twin(client) for _ in range(3)]))
    assert {page.request["PATH_INFO"] for page in pages} == {Submission.objects.get().get_absolute_url()}
    assert sorted(map(said_so, pages)) == [False, True, True]


def test_another_file_or_a_fresh_page_is_no_repeat(atlas, owner):
    form = hidden((client := browser(owner)).get(SUBMIT))
    send(client, form)
    send(client, form, PERFECT.replace("good", "fine"))
    send(client, hidden(client.get(SUBMIT)))
    assert Submission.objects.count() == 3


def test_a_refused_form_can_be_sent_again(atlas, owner):
    form = hidden((client := browser(owner)).get(SUBMIT))
    Atlas.objects.update(archived=True)
    assert not any(said_so(send(client, form, MISSES_QUIET)) for _ in range(2))
    Atlas.objects.update(archived=False)
    send(client, form, MISSES_QUIET)
    assert Submission.objects.count() == 1


@pytest.mark.parametrize("first_response_arrived", [False, True])
def test_signing_up_twice_makes_one_account_and_signs_it_in(first_response_arrived):
    form = hidden((client := browser()).get(f"{SIGN_UP}?next=/accounts/?secret")) | NEW_ACCOUNT
    again = client if first_response_arrived else twin(client)
    client.post(SIGN_UP, form)
    page = again.post(SIGN_UP, form, follow=True)
    assert (page.wsgi_request.user, page.redirect_chain) == (User.objects.get(), [("/accounts/?secret", 302)])
    assert said_so(page)
    assert "secret" not in str(SentRequest.objects.values().get())


def test_a_repeat_signs_nobody_in_later_or_from_another_browser(time_machine):
    form = hidden((client := browser()).get(SIGN_UP)) | NEW_ACCOUNT
    late = twin(client)
    client.post(SIGN_UP, form)
    assert browser().post(SIGN_UP, form, follow=True).wsgi_request.user.is_anonymous
    assert browser().post(SIGN_UP, form | {"username": "bob"}).status_code == 403
    time_machine.move_to(timezone.now() + timedelta(minutes=2))
    assert late.post(SIGN_UP, form, follow=True).wsgi_request.user.is_anonymous


def test_a_wrong_password_is_named_each_time(owner):
    form = hidden((client := browser()).get("/accounts/login/")) | {"login": "owner", "password": "wrong"}
    assert all("not correct" in client.post("/accounts/login/", form).text for _ in range(2))


def test_a_reload_makes_no_second_token_and_cannot_show_the_first(owner):
    form = token((client := browser(owner)).get("/accounts/")) | {"name": "laptop"}
    first, second = (client.post("/accounts/", form, follow=True) for _ in range(2))
    secret = words(first, "#secret")[0].partition("=")[2]
    assert (owner.tokens.count(), said_so(second)) == (1, True)
    assert secret not in second.text + str(SentRequest.objects.values().get())


def test_a_question_is_asked_each_time_and_its_answer_acts_once(make_atlas, organiser):
    atlas = make_atlas(results_hidden=True)
    atlas.organisers.add(organiser)
    form = token((client := browser(organiser)).get(MANAGE)) | {"do": "reveal"}
    answers = [hidden(client.post(MANAGE, form), "#confirm") for _ in range(2)]
    assert all("confirmed" in answer for answer in answers)
    assert [said_so(client.post(MANAGE, answers[0], follow=True)) for _ in range(2)] == [False, True]
    assert Atlas.objects.get().state() == "revealed"


@pytest.mark.parametrize(("button", "versions_left"), [("publish", [1, 2]), ("discard", [1])])
def test_a_draft_is_saved_once_and_published_or_discarded_once(
    atlas, superuser, worker, button, versions_left
):
    client, address = browser(superuser), f"/admin/atlases/atlas/{atlas.pk}/change/"
    form = form_at(client, address) | {"draft": "on"}
    content = zipped(SUITE)
    saved = [client.post(address, form | {"file": SimpleUploadedFile("a.zip", content)}) for _ in range(2)]
    assert (saved[0].url, atlas.versions.count()) == (saved[1].url, 2)

    worker.work()
    address = "/atlases/suite/versions/2/"
    form = token(client.get(address)) | {"do": button}
    if asked := hidden(first := client.post(address, form, follow=True), "#confirm"):
        first = client.post(address, form := asked, follow=True)
    second = client.post(address, form, follow=True)
    assert (second.status_code, second.redirect_chain, said_so(second)) == (200, first.redirect_chain, True)
    assert sorted(atlas.versions.filter(draft=False).values_list("number", flat=True)) == versions_left


def test_a_form_whose_first_request_never_ended_is_not_carried_out_until_it_is_forgotten(atlas, owner):
    form = hidden((client := browser(owner)).get(SUBMIT))
    send(client, form)
    SentRequest.objects.update(result="", sent_at=timezone.now() - timedelta(hours=23))
    assert "has not finished" in words(send(client, form), ".notice")[0]
    assert Submission.objects.count() == 1
    SentRequest.objects.update(sent_at=timezone.now() - timedelta(hours=25))
    send(client, form)
    assert Submission.objects.count() == 2
