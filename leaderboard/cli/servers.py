"""The long-running processes: the pages, a worker, or both."""

import os
import signal
import socket
import subprocess
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ipaddress import ip_address
from pathlib import Path

from leaderboard.cli.site import open_site
from scoring.errors import InputError
from scoring.limits import MB

_RESTART_PAUSE_SECONDS = 1


def serve(data: Path | None, host: str, port: int, *, workers: int, demo: bool) -> None:
    with suppress(KeyboardInterrupt), _listen(host, port) as listener:
        open_site(data)
        with _worker_beside(workers):
            if demo:
                from leaderboard.demo.install import await_scores, install_demo

                if install_demo():
                    print("Scoring the demo's entries...", flush=True)
                    await_scores()
            _answer(listener)


def web(data: Path | None, host: str, port: int) -> None:
    with suppress(KeyboardInterrupt), _listen(host, port) as listener:
        open_site(data, migrate=False)
        _answer(listener)


def worker(data: Path | None, slots: int, *, tethered: bool, heartbeat: Path | None) -> None:
    """`tethered` stops it when its standard input closes, which it does when the parent is gone."""
    if tethered:
        threading.Thread(target=_stop_at_end_of_input, daemon=True).start()
    open_site(data, migrate=False)
    from celery.exceptions import SecurityWarning

    from leaderboard.config.celery import app
    from leaderboard.workflows.station import SPARE_SLOTS, station
    from leaderboard.workflows.sweeper import Sweeper

    # Celery objects to root because of what messages could make it run. Ours carry nothing.
    warnings.simplefilter("ignore", SecurityWarning)
    station.slots, Sweeper.heartbeat = slots, heartbeat
    app.steps["worker"].add(Sweeper)
    # Threads are enough, since each only waits for a child process, and they work on every system.
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.worker_main(["--quiet", "worker", "--pool=threads", f"--concurrency={slots + SPARE_SLOTS}", *quiet])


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


def _listen(host: str, port: int) -> socket.socket:
    """Takes the port before anything slow is done."""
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


def _answer(listener: socket.socket) -> None:
    from django.conf import settings
    from django.urls import reverse
    from waitress.server import create_server

    from leaderboard.accounts.services import setup_key
    from leaderboard.config.wsgi import application

    host, port = listener.getsockname()[:2]
    host = "localhost" if ip_address(host).is_unspecified else f"[{host}]" if ":" in host else host
    server = create_server(
        application,
        sockets=[listener],
        threads=8,
        asyncore_use_poll=True,
        # The settings decide whether a proxy's headers are believed.
        clear_untrusted_proxy_headers=False,
        # A little over the limits, so that the form can name the one that was passed.
        max_request_body_size=(max(settings.LIMITS.atlas_mb, settings.LIMITS.submission_mb) + 64) * MB,
    )
    lines = [f"minrank is running at http://{host}:{port}/"]
    if key := setup_key():
        site = settings.PUBLIC_URL or f"http://{host}:{port}"
        lines.append(f"To make the admin's account, open {site}{reverse('setup', args=[key])}")
    print(*lines, sep="\n", flush=True)
    server.run()
