"""Where SQLite and PostgreSQL would differ."""

from django.apps import apps
from django.db import models

from leaderboard.atlases.fields import JSONText


def test_json_comes_back_as_it_was_written(atlas):
    written = {"precision": 1e22, "b": "a\0b", "a": -0.0}
    atlas.rules = written
    atlas.save()
    atlas.refresh_from_db()
    assert repr(atlas.rules) == repr(written)
    fields = [field for model in apps.get_models() for field in model._meta.fields]
    assert {type(field) for field in fields if isinstance(field, models.JSONField)} == {JSONText}
