"""Rows in a form that any database takes. The tables come from the migrations, so none can be forgotten."""

import json
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

Model = type[models.Model]
Migrations = Sequence[tuple[str, str]]
_BATCH = 200


def known_migrations() -> set[tuple[str, str]]:
    return set(MigrationLoader(None).graph.nodes)


def applied_migrations() -> list[tuple[str, str]]:
    loader = MigrationLoader(connection)
    # The migrations that a squashed one replaces are recorded beside it.
    replaced = {key for each in loader.graph.nodes.values() for key in each.replaces}
    return sorted(set(loader.applied_migrations) - replaced)


def models_after(migrations: Migrations) -> dict[str, Model]:
    """By table, as they were when the database had those migrations."""
    apps = MigrationLoader(None).project_state(list(migrations)).apps
    found = apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in found if model._meta.managed and not model._meta.proxy}


def migrate_back_to(migrations: Migrations) -> None:
    executor = MigrationExecutor(connection)
    history = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
    if plan := [
        (each, True) for each, _ in reversed(history) if (each.app_label, each.name) not in migrations
    ]:
        executor.migrate(None, plan)


@contextmanager
def snapshot() -> Iterator[None]:
    """Every query sees the database as it was at the first, and no writer has to wait."""
    with connection.cursor() as cursor:
        sqlite = connection.vendor == "sqlite"
        cursor.execute("BEGIN DEFERRED" if sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def columns(model: Model) -> list[str]:
    return [field.attname for field in _fields(model)]


def dump(model: Model) -> Iterator[bytes]:
    """A line of JSON for each row."""
    for row in model._base_manager.order_by("pk").values_list(*columns(model)).iterator(_BATCH):
        yield json.dumps(row, default=_as_text).encode() + b"\n"


@contextmanager
def replacing(tables: Iterable[Model]) -> Iterator[None]:
    """Empties the tables for `load`. Either all of it happens or none does."""
    tables = list(tables)
    with transaction.atomic(), connection.cursor() as cursor:
        for statement in connection.ops.sql_flush(no_style(), [model._meta.db_table for model in tables]):
            cursor.execute(statement)
        yield
        for statement in connection.ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)


def load(model: Model, names: Sequence[str], lines: Iterable[bytes]) -> None:
    """Not through the model, which would stamp some rows with the time of the restore."""
    by_name = {field.attname: field for field in _fields(model)}
    fields, quote = [by_name[name] for name in names], connection.ops.quote_name
    insert = (
        f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(quote(field.column) for field in fields)}) "
        f"VALUES ({', '.join(['%s'] * len(fields))})"
    )
    rows = (
        [
            field.get_db_prep_save(field.to_python(value), connection)
            for field, value in zip(fields, json.loads(line), strict=True)
        ]
        for line in lines
    )
    with connection.cursor() as cursor:
        while batch := list(islice(rows, _BATCH)):
            cursor.executemany(insert, batch)


def _fields(model: Model) -> list[Any]:
    return [field for field in model._meta.local_fields if field.concrete and not field.generated]


def _as_text(value: object) -> str:
    """As each field's `to_python` reads it. Django's own encoder would round times to milliseconds."""
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)
