"""`minrank doctor`: tries each part that the site needs, and leaves each as it was."""

import os
import platform
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import typer

from leaderboard.cli.flags import Data
from leaderboard.cli.site import choose_site, has_site, pending_migrations
from leaderboard.storage.datafolder import data_folder
from scoring.core.display import counted, printable

_MOST_NAMED = 20


class Check(NamedTuple):
    level: Literal["ok", "warning", "error"]
    topic: str
    text: str


def doctor(data: Data = None) -> None:
    """Check this machine and the site on it, and say how to mend what is wrong."""
    checks = list(_examine(data))
    for check in checks:
        print(printable(f"{check.level:<8}{check.topic:<10}{check.text}"))
    if any(check.level == "error" for check in checks):
        raise typer.Exit(1)


def _examine(data: Path | None) -> Iterator[Check]:
    from importlib.metadata import version

    choose_site(data)
    yield Check("ok", "minrank", f"{version('minrank')} on Python {platform.python_version()}")
    yield _sandbox()
    yield from _languages()
    folder = data_folder()
    yield (found := _folder(folder))
    if found.level != "error" and has_site():
        import django

        django.setup()
        yield (storage := _storage())
        yield _broker()
        yield (database := _database())
        if database.level != "error":
            yield from _queue()
            yield from _revisions()
            if storage.level != "error":
                yield from _files()


def _sandbox() -> Check:
    from scoring.sandbox import isolation_advice, isolation_problem

    if not (problem := isolation_problem()):
        return Check("ok", "sandbox", "bubblewrap isolated a test program")
    return Check(
        "warning",
        "sandbox",
        f"{problem}. Uploaded programs wait until a superuser releases them, and score, table, hunt and "
        f"publish run none without --no-sandbox. {isolation_advice(problem)}",
    )


def _languages() -> Iterator[Check]:
    """This machine's. The Submit page has those of the site's workers."""
    from scoring.core.languages import LANGUAGES
    from scoring.sandbox import describe_platform

    here = [describe_platform()]
    for language in LANGUAGES:
        title = f"{language.name} ({', '.join(language.extensions)})"
        if versions := language.versions(here):
            yield Check("ok", "language", f"{title}: {versions[0]}")
            continue
        advice = f"Install {language.tool} to take such files."
        if found := shutil.which(language.tool):
            folder = (
                "the folder that `rustc --print sysroot` gives" if language.tool == "rustc" else "its folder"
            )
            advice = f"A sandbox cannot run {found}. Name {folder} in MINRANK_TOOLCHAINS."
        yield Check("warning", "language", f"{title}: missing. {advice}")


def _folder(folder: Path) -> Check:
    from scoring.core.limits import MB, Limits

    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        return Check("error", "data", f"{nearest} is not a folder that this user can write to.")
    free = shutil.disk_usage(nearest).free // MB
    state = "" if has_site() else " holds no site yet; `minrank serve` makes one"
    roomy = free > Limits.from_environment().atlas_unpacked_mb
    return Check("ok" if roomy else "warning", "data", f"{folder}{state} ({free:,} MB free)")


def _storage() -> Check:
    from leaderboard.storage.files import storage_problem

    if problem := storage_problem():
        return Check("error", "storage", problem)
    if not (bucket := os.environ.get("MINRANK_S3_BUCKET")):
        return Check("ok", "storage", "a folder")
    if os.environ.get("MINRANK_SECRET_KEY"):
        return Check("ok", "storage", f"the bucket {bucket}")
    advice = "Set MINRANK_SECRET_KEY, or each machine makes its own and refuses the others' sessions."
    return Check("warning", "storage", f"the bucket {bucket}. {advice}")


def _broker() -> Check:
    import ssl

    from kombu.exceptions import KombuError

    from leaderboard.queueing.celery import app

    if not os.environ.get("REDIS_URL"):
        queue = data_folder() / "queue"
        if os.access(queue, os.W_OK):
            return Check("ok", "broker", "a folder")
        return Check("error", "broker", f"{queue} is missing or cannot be written to.")
    try:
        with app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
    except (KombuError, OSError) as error:
        return Check("error", "broker", f"Redis cannot be reached ({error}). Check REDIS_URL.")
    if isinstance(broker.ssl, dict) and broker.ssl.get("ssl_cert_reqs") == ssl.CERT_NONE:
        return Check(
            "warning",
            "broker",
            "Redis, over TLS, but REDIS_URL turns the check of its certificate off. Take ssl_cert_reqs out, "
            "and for a private authority add ?ssl_ca_certs=/path/to/ca.pem",
        )
    return Check("ok", "broker", "Redis")


def _database() -> Check:
    from django.db import Error, connection

    try:
        pending = pending_migrations()
    except Error as error:
        return Check("error", "database", f"{connection.display_name} cannot be used ({error}).")
    if pending:
        return Check("error", "database", f"{pending} migrations are missing. Run: minrank manage migrate")
    return Check("ok", "database", f"{connection.display_name}, up to date")


def _queue() -> Iterator[Check]:
    from leaderboard.submissions.models import Run, Worker

    alive = Worker.objects.alive()
    counts = f"{alive.count()} running, {alive.filter(isolation_problem='').count()} with a sandbox"
    yield Check("ok" if alive else "warning", "workers", counts)
    failed = Run.objects.live().filter(status=Run.Status.FAILED).count()
    advice = ". Retry them in the admin." if failed else ""
    waiting = Run.objects.unfinished().count()
    yield Check("warning" if failed else "ok", "queue", f"{waiting} unfinished, {failed} failed{advice}")


def _revisions() -> Iterator[Check]:
    from leaderboard.atlases.models import KindRevision
    from leaderboard.services.revisions import outdated_atlases
    from scoring.evaluation.registry import installed_revisions

    here, recorded = installed_revisions(), KindRevision.recorded()
    differences = [
        f"{kind} is {here.get(kind, 'missing')} here and {recorded.get(kind, 'not recorded')} on the site"
        for kind in here | recorded
        if here.get(kind) != recorded.get(kind)
    ]
    if differences:
        advice = "If this machine's code is right, run: minrank manage migrate"
        yield Check("warning", "revisions", f"{'; '.join(differences)}. {advice}")
    else:
        yield Check("ok", "revisions", ", ".join(f"{kind} {revision}" for kind, revision in here.items()))
    for line in outdated_atlases():
        yield Check("warning", "revisions", line)


def _files() -> Iterator[Check]:
    from leaderboard.backups.inventory import take_inventory
    from leaderboard.storage.files import StorageError

    try:
        used, missing, unused = take_inventory()
    except StorageError as error:
        yield Check("error", "files", f"They could not be listed. {error}")
        return
    if missing:
        yield Check("error", "files", _naming(missing, "missing, to be copied back from a backup"))
    else:
        yield Check("ok", "files", f"{used:,} in use, none missing")
    if unused:
        yield Check("warning", "files", _naming(unused, "over a day old that this database does not use"))


def _naming(files: list[str], state: str) -> str:
    more = ["..."] if len(files) > _MOST_NAMED else []
    return "\n    ".join([f"{counted(len(files), 'file')} {state}:", *files[:_MOST_NAMED], *more])
