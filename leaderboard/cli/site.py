"""Gets Django ready for a command that works on the site."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from leaderboard.cli.terminal import warn
from leaderboard.storage.datafolder import data_folder, make_data_folder
from scoring.core.errors import InputError, ServerError


def choose_site(data: Path | None) -> None:
    """Through the environment, which the settings read and child processes inherit."""
    if data:
        os.environ["MINRANK_DATA"] = str(data)
    os.environ["MINRANK_DATA"] = str(data_folder())
    os.environ["DJANGO_SETTINGS_MODULE"] = "leaderboard.config.settings"


def has_site() -> bool:
    """Whether the chosen folder, or the environment, has a database to look at."""
    return bool(os.environ.get("DATABASE_URL")) or (data_folder() / "database").exists()


def refuse_if_it_holds_the_site(path: Path, data: Path | None) -> None:
    """An atlas's folder is stored whole, and the site's secret key and database must not go with it."""
    choose_site(data)
    if data_folder().resolve().is_relative_to(path.resolve()):
        raise InputError(
            f"The site's folder, {data_folder()}, would be inside the atlas. Name another with --data."
        )


@contextmanager
def load_site(data: Path | None) -> Iterator[None]:
    """Sets Django up, and puts it plainly if the block cannot reach the database."""
    import django
    from django.db import OperationalError

    _make_site(data)
    django.setup()
    try:
        yield
    except OperationalError as error:
        raise ServerError(f"the database cannot be used ({error})") from None


def open_site(data: Path | None, *, migrate: bool = True, quiet: bool = False) -> None:
    from django.core.management import call_command
    from django.db import connection

    with load_site(data):
        if pending_migrations():
            if not migrate:
                raise InputError("The database is not up to date. Run: minrank manage migrate")
            with (data_folder() / "database" / "migration.lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not (quiet or connection.introspection.table_names()):
                    warn(f"Making a new site. Its folder is {data_folder()}.")
                call_command("migrate", verbosity=0)


def manage(arguments: list[str], data: Path | None = None) -> None:
    from django.core.management import execute_from_command_line

    _make_site(data)
    execute_from_command_line(["minrank manage", *arguments])


def pending_migrations() -> int:
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    executor = MigrationExecutor(connection)
    return len(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def _make_site(data: Path | None) -> None:
    choose_site(data)
    try:
        make_data_folder()
    except OSError as error:
        raise InputError(f"{data_folder()} cannot be the site's folder: {error.strerror}.") from None
