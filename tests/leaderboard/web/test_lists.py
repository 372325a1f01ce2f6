"""A small form of `benchmarks.lists`: what the lists ask of the database."""

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from leaderboard.accounts.models import User
from leaderboard.accounts.services import make_token
from leaderboard.submissions.models import Run
from leaderboard.submissions.queue import place_in_queue
from tests.leaderboard.services.test_admission import team_up
from tests.leaderboard.web.lists import API, WIDE_EXPORT, WITH_DEFECTS, WITHOUT_DEFECTS, fetch, suite


def signed_in(user):
    client = Client(headers={"Authorization": f"Bearer {make_token(user, 'lists')}"})
    client.force_login(user)
    return client


def test_no_list_queries_for_each_row_or_loads_what_it_does_not_show(make_atlas, upload, settle, superuser):
    atlas, client = make_atlas(suite(defects=6, invalid=6)), signed_in(superuser)

    def add_rows(number):
        for user in (superuser, User.objects.create_user(f"entrant{number}")):
            run = settle(upload(atlas, owner=user), missed=number)
        upload(atlas, owner=run.submission.owner)
        return run.submission_id

    def queries(address):
        fetch(client, address.format(pk=first))  # A process keeps some things from its first request.
        with CaptureQueriesContext(connection) as captured:
            fetch(client, address.format(pk=first))
        return [each["sql"] for each in captured]

    first = add_rows(1)
    addresses = [*WITHOUT_DEFECTS.values(), *WITH_DEFECTS.values(), WIDE_EXPORT]
    few = {address: len(queries(address)) for address in addresses}
    for number in range(2, 5):
        add_rows(number)
    many = {address: queries(address) for address in addresses}
    assert {address: len(each) for address, each in many.items()} == few

    def reading(column):
        return {address for address, each in many.items() if column in "".join(each)}

    assert reading('"outline_json"') == reading('"submissions_grouplist"."names"') == set()
    assert reading('"submissions_breakdown"') & {*WITHOUT_DEFECTS.values(), WIDE_EXPORT} == {WIDE_EXPORT}


def test_the_apis_list_has_each_rank_and_place(make_atlas, upload, settle, superuser, owner, mate, rival):
    atlas = make_atlas(team_size=2)
    team_up(atlas, owner, mate)
    for user, missed in ((owner, 2), (rival, 1), (mate, 0)):
        settle(upload(atlas, owner=user), missed=missed)
    settle(upload(atlas, owner=superuser, baseline=True))
    for user in (rival, rival, owner, rival, superuser):
        upload(atlas, owner=user)
    client = signed_in(superuser)
    items = client.get(f"{API}/submissions").json()["items"][::-1]
    assert [item["rank"] for item in items[:4]] == [1, 2, 1, None]
    assert [place_in_queue(Run.objects.get(submission=item["id"])) for item in items[4:]] == [1, 4, 2, 5, 3]
    for offset, places in ((0, [3, 5, 2, 4, 1]), (1, [5, 2, 4]), (3, [4])):
        page = client.get(f"{API}/submissions", {"offset": offset, "limit": len(places)}).json()["items"]
        assert [int(item["message"].split("number ")[1].split()[0]) for item in page] == places
