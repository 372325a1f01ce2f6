"""The long-running processes: the pages, a worker, or both."""

import os
import signal
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from ipaddress import ip_address
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from leaderboard.cli.flags import Data
from leaderboard.cli.site import open_site
from scoring.core.display import printable
from scoring.core.errors import InputError, ServerError

if TYPE_CHECKING:
    import socket

_RESTART_PAUSE_SECONDS, _DATABASE_WAIT_SECONDS = 1, 60

Host = Annotated[str, typer.Option(help="The address to listen on. 0.0.0.0 lets other machines in.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on. 0 picks a free one.")]
Workers = Annotated[
    int, typer.Option(min=1, help="How many programs run at once. Answer files get one more.")
]


def serve(
    demo: Annotated[bool, typer.Option("--demo", help="Add a demo atlas with scored entries.")] = False,
    host: Host = "127.0.0.1",
    port: Port = 8000,
    data: Data = None,
    workers: Workers = 2,
) -> None:
    """Run the whole site on this machine: the pages and a worker."""
    with suppress(KeyboardInterrupt), _listen(host, port) as listener:
        open_site(data)
        from leaderboard.services.revisions import record_revisions

        for line in record_revisions():
            print(printable(line), flush=True)
        with _worker_beside(workers):
            if demo:
                from leaderboard.demo.install import finish_demo, install_demo

                if added := install_demo():
                    print("Scoring the demo's entries...", flush=True)
                    finish_demo(added)
            _answer(listener)


def web(host: Host = "127.0.0.1", port: Port = 8000, data: Data = None) -> None:
    """Run the pages alone. Run `minrank manage migrate` first."""
    with suppress(KeyboardInterrupt), _listen(host, port) as listener:
        _join_site(data)
        _answer(listener)


def worker(
    data: Data = None,
    workers: Workers = 2,
    heartbeat: Annotated[Path | None, typer.Option(help="A file to touch while it is healthy.")] = None,
    tethered: Annotated[bool, typer.Option("--tethered", hidden=True)] = False,
) -> None:
    """Run a worker alone. Run `minrank manage migrate` first."""
    if tethered:  # It stops when its standard input closes, which it does when the parent is gone.
        # Until Celery handles it there is no work to hand back, and an exception could be lost in an import.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        threading.Thread(target=_stop_at_end_of_input, daemon=True).start()
    _join_site(data)
    from celery.exceptions import SecurityWarning

    from leaderboard.queueing.celery import app
    from leaderboard.worker.poller import Poller
    from leaderboard.worker.process import worker

    # Celery objects to root because of what messages could make it run. Ours carry nothing.
    warnings.simplefilter("ignore", SecurityWarning)
    worker.slots, Poller.heartbeat = workers, heartbeat
    app.steps["worker"].add(Poller)
    # Threads are enough, since each only waits for a child process, and they work on every system.
    celery = app.Worker(
        pool_cls="threads",
        concurrency=worker.threads,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    celery.start()
    sys.exit(celery.exitcode)


def _join_site(data: Path | None) -> None:
    """Waits a while for a database that is itself still starting."""
    import logging

    deadline = time.monotonic() + _DATABASE_WAIT_SECONDS
    for tries in count():
        try:
            open_site(data, migrate=False)
            return
        except ServerError as error:
            if time.monotonic() > deadline:
                raise
            if not tries:
                logging.getLogger(__name__).warning(
                    "Waiting for up to %d seconds, because %s", _DATABASE_WAIT_SECONDS, error
                )
            time.sleep(_RESTART_PAUSE_SECONDS)


def _stop_at_end_of_input() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


@contextmanager
def _worker_beside(slots: int) -> Iterator[None]:
    """Keeps a worker process running, and starts another if it dies."""
    argv = [sys.executable, "-P", "-m", "leaderboard", "worker", "--tethered", f"--workers={slots}"]
    tether, held = os.pipe()
    over = threading.Event()

    def keep() -> None:
        while not over.is_set():
            status = subprocess.call(argv, stdin=tether, start_new_session=True)
            if not over.wait(_RESTART_PAUSE_SECONDS):
                print(f"The worker ended with status {status}. Starting another.", file=sys.stderr)

    keeper = threading.Thread(target=keep, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        over.set()
        os.close(held)
        keeper.join()


def _listen(host: str, port: int) -> "socket.socket":
    """Takes the port before anything slow is done."""
    import socket

    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise InputError(
            f"Cannot listen on {host}, port {port}: {reason}. Try another --host or --port."
        ) from None
    # On loopback only this machine's own names are answered, so that no other site can pose as this one.
    loopback = ip_address(listener.getsockname()[0]).is_loopback
    if not (os.environ.get("MINRANK_HOSTS") or os.environ.get("MINRANK_URL")):
        os.environ["MINRANK_HOSTS"] = host if loopback else "*"
    return listener


def _answer(listener: "socket.socket") -> None:
    import logging

    from django.conf import settings
    from django.urls import reverse

    from leaderboard.accounts.services import setup_key
    from leaderboard.config.wsgi import application
    from leaderboard.storage.files import storage_problem
    from leaderboard.web.server import WebServer

    key = setup_key()
    # These load the broker's client, the pages and the storage's, which the first submission would wait for.
    import_module("leaderboard.queueing.celery")
    setup_path = reverse("setup", args=[key or "none"])
    if problem := storage_problem():
        logging.getLogger(__name__).warning("%s Submissions get a 503 until it can.", problem)
    host, port = listener.getsockname()[:2]
    host = "localhost" if ip_address(host).is_unspecified else f"[{host}]" if ":" in host else host
    server = WebServer(application, listener)
    lines = [f"minrank is running at http://{host}:{port}/"]
    if key:
        site = settings.PUBLIC_URL or f"http://{host}:{port}"
        lines.append(f"To make the admin's account, open {site}{setup_path}")
    print(*lines, sep="\n", flush=True)
    server.run()
