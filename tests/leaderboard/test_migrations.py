"""Rows that the release's recorded site does not have."""

from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.auth.hashers import make_password
from django.core.management import call_command

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Event, Member
from leaderboard.backups.tables import applied_migrations, migrate_back_to, models_after
from leaderboard.challenges.models import Challenge
from leaderboard.submissions.models import Submission


def is_ours(app):
    return apps.get_app_config(app).name.startswith("leaderboard.")


@pytest.mark.slow
@pytest.mark.usefixtures("transactional_db")
def test_bans_and_the_makers_of_accounts_are_kept(atlas, upload, organiser):
    upload(atlas)
    early = [(app, name) for app, name in applied_migrations() if not is_ours(app)]
    early += [(app, "0001_initial") for app in ("accounts", "atlases", "submissions", "boards")]
    early += [("atlases", "0002_import_settings"), ("submissions", "0002_one_report")]
    migrate_back_to(early)
    try:
        old = {table: model._base_manager for table, model in models_after(early).items()}
        old["submissions_submission"].update(disqualified_for="Two accounts.", bans_participant=True)
        ada = old["accounts_user"].create(username="ada")
        old["atlases_member"].create(atlas_id=atlas.pk, user=ada, made_here=True)
        old["atlases_event"].create(atlas_id=atlas.pk, actor="organiser", text="Loaded a roster of 1, and")
    finally:
        call_command("migrate", verbosity=0)
    assert User.objects.get(username="ada").enrolled_by == organiser
    assert set(Member.objects.values_list("user__username", "banned_for", "removed")) == {
        ("owner", "Two accounts.", False),
        ("ada", "", True),
    }


def migrate_data(name):
    [step] = import_module(f"leaderboard.challenges.migrations.{name}").Migration.operations
    step.code(apps, None)


def stored_challenge(atlas, number, finder_name, finder=None):
    return atlas.challenges.create(number=number, finder=finder, finder_name=finder_name, trusted=True)


def test_only_what_was_released_or_is_the_demos_stays_trusted(atlas, upload, superuser, settings):
    demo = User.objects.create_user(settings.DEMO_USERNAME)
    for name, owner in (("unasked", superuser), ("released", superuser), ("demo", demo)):
        upload(atlas, owner=owner, name=name, trusted=True)
    label = Submission.objects.get(name="released").label
    Event.note(atlas, superuser, f"Released {label} to run without isolation.")
    stored_challenge(atlas, 1, "superuser"), stored_challenge(atlas, 2, demo.username)
    migrate_data("0002_only_released_is_trusted")
    assert set(Submission.objects.filter(trusted=True).values_list("name", flat=True)) == {"released", "demo"}
    assert Challenge.objects.get(trusted=True).number == 2


def test_a_stored_address_is_hidden_and_still_signs_in(atlas, client):
    [ada] = User.objects.bulk_create([User(username="Ada@example.org", password=make_password("a phrase"))])
    stored_challenge(atlas, 1, ada.username, ada), stored_challenge(atlas, 2, "gone@example.org")
    migrate_data("0003_no_public_addresses")
    ada.refresh_from_db()
    credits = [each.credit for each in atlas.challenges.order_by("number")]
    assert (credits[0], [name[:5] for name in credits]) == (ada.username, ["user-"] * 2)
    client.post("/accounts/login/", {"login": "ada@example.org", "password": "a phrase"})
    assert client.session["_auth_user_id"] == str(ada.pk)
