"""A crowd at one site on loopback. It needs Debian's nginx.

    .venv/bin/python -m benchmarks.crowd [readers rush class] [--proxies N ...] [--server 'COMMAND {port}']

`--server` runs another WSGI server in place of minrank's.
"""

import argparse
import shlex
import statistics
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

import httpx

from benchmarks.live import percentile
from scoring.core.limits import MB
from tests.journeys.conftest import PASSWORD, Machine
from tests.journeys.crowd import BOARD, NO_ANSWER, Crowd
from tests.services import Server

IDLE, DOWNLOADS, WAITING, ENTRANTS, CLASS = 500, 50, 200, 200, 100
PATIENCE_SECONDS = 10


class OtherServer(Server):
    def argv(self) -> list[str]:
        return shlex.split(self.command.format(port=self.port))


def board_times(crowd: Crowd, seconds: float) -> list[float]:
    browser, times, end = crowd.browser(timeout=PATIENCE_SECONDS), [], time.monotonic() + seconds
    while time.monotonic() < end:
        began = time.perf_counter()
        assert browser.ask(BOARD).status == 200
        times.append((time.perf_counter() - began) * 1000)
        time.sleep(0.05)
    return times


def readers(crowd: Crowd) -> None:
    """No worker runs, so the waiting pages go on waiting."""
    board_times(crowd, 1)
    alone = percentile(board_times(crowd, 5), 95)
    try:
        crowd.idle(IDLE, timeout=PATIENCE_SECONDS)
        with crowd.waiting_and_downloading(WAITING, DOWNLOADS, opened_in=15) as (polls, read):
            before, times = list(read), board_times(crowd, 15)
            moving = sum(now > was for now, was in zip(read, before, strict=True))
    except NO_ANSWER:
        print(f"the board's p95: {alone:.0f} ms alone; in the crowd, no answer in {PATIENCE_SECONDS} s")
        return
    crowded = percentile(times, 95)
    print(
        f"the board's p95: {alone:.0f} ms alone, {crowded:.0f} ms in the crowd, {crowded / alone:.1f} times",
        f"({len(times)} readings); {moving} of {DOWNLOADS} downloads moving; polls {dict(Counter(polls))}",
    )


def rush(crowd: Crowd) -> None:
    crowd.machine.start("worker")
    uploads = crowd.rush(seconds=4, padding=MB)
    with crowd.database() as database:
        rows = database.execute("SELECT id, uploaded_at FROM submissions_submission")
        stamps = {f"/submissions/{pk}/": datetime.fromisoformat(f"{at}Z").timestamp() for pk, at in rows}
    lags = [stamps[each.address] - each.sent for each in uploads if each.address]
    print(
        f"{len(lags)} of {len(uploads)} uploads accepted;",
        f"the slowest answer took {max(each.answered - each.sent for each in uploads):.1f} s;",
        f"timed {statistics.median(lags):.3f} s after the last byte left, and {max(lags):.3f} s at most",
    )


def one_class(crowd: Crowd) -> None:
    names = [f"pupil{n}" for n in range(CLASS)]
    new = [{"username": name, "password1": PASSWORD, "password2": PASSWORD} for name in names]
    for what, address, forms in (
        ("sign-ups", "signup", new),
        ("wrong passwords", "login", [{"login": name, "password": "mistyped"} for name in names[:30]]),
        ("sign-ins", "login", [{"login": name, "password": PASSWORD} for name in names]),
    ):
        began, statuses = time.monotonic(), crowd.together(f"/accounts/{address}/", forms)
        print(f"{len(forms)} {what} at once: {dict(Counter(statuses))} in {time.monotonic() - began:.0f} s")


PARTS = {"readers": readers, "rush": rush, "class": one_class}


def measure(parts: list[str], proxies: int, command: str | None) -> None:
    with tempfile.TemporaryDirectory() as home, ExitStack() as stack:
        machine = Machine(Path(home), stack)
        crowd = Crowd(machine, stack, people=ENTRANTS, entries=50, megabytes=40)

        def start() -> int:
            if not command:
                return httpx.URL(machine.serve("web").url).port
            server = OtherServer()
            server.command, server.options = (
                command,
                {"env": machine.env | {"MINRANK_DATA": f"{home}/minrank-data"}},
            )
            return stack.enter_context(server).port

        crowd.open_site(start, proxies)
        for part in parts:
            with ExitStack() as crowd.stack:
                PARTS[part](crowd)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--proxies", type=int, nargs="+", default=[0, 1])
    parser.add_argument("--server")
    given = parser.parse_args()
    for number in given.proxies:
        print(f"Proxies: {number}", flush=True)
        measure(given.parts, number, given.server)
