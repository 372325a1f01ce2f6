"""Compares the files that rows name with those in the storage. It changes nothing."""

from collections.abc import Iterable
from datetime import timedelta
from typing import NamedTuple

from django.apps import apps
from django.db.models import Model
from django.utils import timezone

from leaderboard.atlases.fields import StoredName
from leaderboard.storage.files import names_in_storage, stored_before

# A file is stored before its row, by a submission for a moment and by a restore for as long as that takes.
_IN_FLIGHT = timedelta(days=1)


class Inventory(NamedTuple):
    used: int
    missing: list[str]
    unused: list[str]


def take_inventory() -> Inventory:
    """The site may be running, so rows are read both before the storage is listed and after."""
    before = stored_names(apps.get_models())
    present = names_in_storage()
    after = stored_names(apps.get_models())
    unnamed = sorted(present - before - after)
    return Inventory(
        used=len(after),
        missing=sorted((before & after) - present),
        unused=[name for name in unnamed if stored_before(name, timezone.now() - _IN_FLIGHT)],
    )


def stored_names(models: Iterable[type[Model]]) -> set[str]:
    """The names of the stored files that these models' rows refer to."""
    return {
        name
        for model in models
        for field in model._meta.local_fields
        if isinstance(field, StoredName)
        for name in model._base_manager.values_list(field.attname, flat=True)
        if name
    }
