"""What the database itself sees to, and where SQLite and PostgreSQL would differ."""

import pytest
from django.apps import apps
from django.db import IntegrityError, models, transaction
from django.utils import timezone

from leaderboard.atlases.fields import JSONText
from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.submissions.models import Run, Submission


def test_json_comes_back_as_it_was_written(atlas):
    written = {"precision": 1e22, "b": "a\0b", "a": -0.0}
    atlas.rules = written
    atlas.save()
    atlas.refresh_from_db()
    assert repr(atlas.rules) == repr(written)
    fields = [field for model in apps.get_models() for field in model._meta.fields]
    assert {type(field) for field in fields if isinstance(field, models.JSONField)} == {JSONText}


def test_rows_that_make_no_sense_are_refused(atlas, upload):
    upload(atlas)
    for model, fields, constraint in [
        (Atlas, {"visibility": "private"}, "an_atlas_is_closed_or_open"),
        (Atlas, {"ranked_by": "first"}, "the_best_or_the_latest_counts"),
        (AtlasVersion, {"pack": ""}, "a_ready_version_is_prepared"),
        (AtlasVersion, {"draft": True}, "a_published_version_is_ready"),
        (AtlasVersion, {"lease_until": timezone.now()}, "only_preparing_has_a_lease"),
        (Submission, {"picked": True, "withdrawn": True}, "a_final_upload_competes"),
        (Run, {"score": 1}, "only_scored_has_a_score"),
        (Run, {"status": "scored", "score": 1.5}, "only_scored_has_a_score"),
        (Run, {"private_score": 1}, "only_scored_has_a_private_score"),
        (Run, {"status": "running"}, "only_running_has_a_lease"),
        (Run, {"status": "lost"}, "only_running_has_a_lease"),
    ]:
        with pytest.raises(IntegrityError, match=constraint), transaction.atomic():
            model.objects.update(**fields)
