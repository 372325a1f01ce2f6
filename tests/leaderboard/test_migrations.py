"""Rows that the release's recorded site does not have."""

import pytest
from django.core.management import call_command

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Member
from leaderboard.backups.tables import applied_migrations, migrate_back_to, models_after


@pytest.mark.slow
@pytest.mark.usefixtures("transactional_db")
def test_bans_and_the_makers_of_accounts_are_kept(atlas, upload, organiser):
    upload(atlas)
    early = [each for each in applied_migrations() if each[0] not in ("accounts", "atlases", "submissions")]
    early += [("accounts", "0001_initial"), ("atlases", "0001_initial"), ("atlases", "0002_import_settings")]
    early += [("submissions", "0001_initial"), ("submissions", "0002_one_report")]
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
