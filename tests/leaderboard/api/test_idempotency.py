from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from django.db import OperationalError, connection

from leaderboard.accounts.services import make_token
from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.cli import submit
from leaderboard.services import submissions
from leaderboard.submissions.models import Submission
from tests.in_process import minrank
from tests.support import MISSES_QUIET, PERFECT, SUITE, write, zipped


@pytest.fixture
def keyed(api):
    def keyed(user, key="one"):
        (caller := api(user)).defaults["HTTP_IDEMPOTENCY_KEY"] = key
        return caller

    return keyed


def test_a_repeat_gets_the_first_submission_even_when_no_more_are_taken(atlas, keyed, owner):
    first = keyed(owner).send()
    Atlas.objects.update(archived=True)
    again = keyed(owner).send()
    assert (again.status_code, again.json()) == (202, first.json())
    assert [reply.get("Idempotent-Replayed") for reply in (first, again)] == [None, "true"]


def test_a_key_holds_for_one_request_of_one_account(atlas, api, keyed, owner, rival):
    assert keyed(owner).send(track="none such").status_code == 400
    for caller in (keyed(owner), keyed(owner, "two"), keyed(rival), api(owner), api(owner)):
        caller.send()
    for other in ({"content": MISSES_QUIET}, {"name": "another"}):
        assert keyed(owner).send(**other).json()["code"] == "key_reused"
    assert keyed(owner, "x" * 256).send().json()["code"] == "invalid"
    assert Submission.objects.count() == 5


def test_an_atlas_and_a_version_are_each_made_once(keyed, superuser):
    content = zipped(SUITE)
    for key, route, fields in (("a", "atlases", {"slug": "new"}), ("b", "atlases/new/versions", {})):
        first, again = (keyed(superuser, key).send(route, content, "a.zip", **fields) for _ in range(2))
        assert (again.status_code, again.json()) == (202, first.json())
    assert AtlasVersion.objects.count() == 2


@pytest.mark.parametrize("quota", [None, 1])
def test_twins_at_one_moment_make_one_submission(transactional_db, make_atlas, keyed, owner, quota):
    make_atlas(total_quota=quota)

    def send(caller):
        try:
            return caller.send().json().get("id")
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        assert set(pool.map(send, [keyed(owner) for _ in range(4)])) == {Submission.objects.get().pk}


@pytest.mark.parametrize("fails_in", ["enqueue", "notify_workers"], ids=["before the commit", "after it"])
def test_a_retry_after_a_fault_leaves_one_submission(atlas, keyed, owner, monkeypatch, fails_in):
    def fail(*_, **__):
        raise OperationalError

    with monkeypatch.context() as patch:
        patch.setattr(submissions, fails_in, fail)
        assert keyed(owner).send().status_code == 503
    assert keyed(owner).send().json()["id"] == Submission.objects.get().pk


@pytest.mark.parametrize(("lost", "status"), [(2, 0), (99, 3)])
def test_the_command_retries_and_stores_one_submission(
    atlas, owner, client, monkeypatch, tmp_path, lost, status
):
    posts = []

    def answer(_, request):
        kind = request.headers.get("Content-Type")
        reply = client.generic(
            request.method, request.url.path, request.read(), kind, headers=request.headers
        )
        if request.method == "POST":
            posts.append(request)
            if len(posts) <= lost:
                raise httpx.ReadTimeout("The answer was lost.")
        return httpx.Response(reply.status_code, json=reply.json())

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", answer)
    monkeypatch.setattr(submit, "_RETRY_PAUSES", (0, 0, 0))
    monkeypatch.setenv("MINRANK_TOKEN", make_token(owner, ""))
    minrank("submit", "http://testserver", "suite", write(tmp_path / "a.py", PERFECT), status=status)
    assert (len(posts), Submission.objects.count()) == (min(lost + 1, 4), 1)
