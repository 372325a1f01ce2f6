"""Rows that the release's recorded site does not have."""

import pytest
from django.apps import apps
from django.core.management import call_command

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Member
from leaderboard.backups.tables import applied_migrations, migrate_back_to, models_after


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
