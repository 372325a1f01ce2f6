"""Columns that behave the same on every database, and that a backup understands."""

import json
from typing import Any

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper


class JSONText(models.JSONField[Any, Any]):
    """JSON as it was written. PostgreSQL's own type reorders keys, and refuses a NUL in a string.

    To look inside it in a query, cast it to a JSONField first.
    """

    def db_type(self, connection: BaseDatabaseWrapper) -> str:
        return "text"

    def get_db_prep_value(self, value: Any, connection: BaseDatabaseWrapper, prepared: bool = False) -> str:
        return json.dumps(value)


class StoredName(models.CharField[str, str]):
    """The name that `files.storing` gave. A backup takes the files that these columns name."""
