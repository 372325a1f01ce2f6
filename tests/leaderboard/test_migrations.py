"""Rows that the release's recorded site does not have."""

from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.auth.hashers import make_password
from django.core.management import call_command
from django.db.migrations.loader import MigrationLoader
from django.utils.html import linebreaks

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, Event, Member
from leaderboard.backups.tables import applied_migrations, migrate_back_to, models_after
from leaderboard.challenges.models import Challenge
from leaderboard.submissions.models import Submission
from leaderboard.web.descriptions import description
from scoring.atlas.options import ReadOptions, TextFile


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


PLAIN = "# of rows is a*b*c\n- <b>__init__</b> &amp; [a](b)\n\n1. `x` | \\y\n===\n> ~~z~~"


@pytest.mark.slow
@pytest.mark.usefixtures("transactional_db")
def test_versions_are_read_as_before_and_a_plain_description_keeps_its_look(atlas, add_version):
    add_version(atlas)
    Atlas.objects.create(slug="other")
    later = MigrationLoader(None).graph.backwards_plan(("atlases", "0012_read_options"))
    early = [each for each in applied_migrations() if each not in later]
    migrate_back_to(early)
    try:
        old = {table: model._base_manager for table, model in models_after(early).items()}
        versions, atlases = old["atlases_atlasversion"], old["atlases_atlas"]
        versions.filter(number=1).update(root="tests", only="list", recipe="toml-test", private_seed="")
        split = {"private_share": 0.5, "private_seed": "s", "private_cases": "a\r\nb"}
        versions.filter(number=2).update(only="a\nb", recipe='files = "*"', **split)
        atlases.update(plain_description=PLAIN, description=PLAIN.replace("\n", "\r\n"))
        atlases.filter(slug="other").update(description="Since *changed*.")
    finally:
        call_command("migrate", verbosity=0)
    split["seed"] = split.pop("private_seed")
    assert [each.options for each in atlas.versions.order_by("number")] == [
        ReadOptions(root="tests", only="list", recipe="toml-test", private_share=None),
        ReadOptions(only_file=TextFile("only.txt", "a\nb"), recipe_text='files = "*"', **split),
    ]
    shown = description(Atlas.objects.get(pk=atlas.pk).description)
    assert shown.replace("\n", "") == linebreaks(PLAIN, autoescape=True).replace("\n", "")
    assert Atlas.objects.get(slug="other").description == "Since *changed*."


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
