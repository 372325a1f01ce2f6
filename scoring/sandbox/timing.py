"""Counts time against a limit without the wait for a core, so that a busy machine changes no result.

The figures come from Linux's /proc. Where it has none, both timers follow the wall clock.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

WALL_CLOCK_FACTOR = 5
"""Nothing may take more than this many times its limit by the wall clock, whatever was counted."""

# Fields of /proc/PID/stat, counted from the state, which follows the name.
_STATE, _THREADS = 0, 17
_TICKS = slice(11, 15)
"""User and system time, of the process and of the children that it has waited for."""


class ProcessSnapshot(NamedTuple):
    """A sandbox's processes at one moment."""

    processor_seconds: float
    runnable: bool
    """Whether any thread has a core, or is waiting for one."""


class CaseTimer:
    """Counts the processor time of a case's processes, plus the time that all of them are asleep.

    It never runs ahead of the wall clock. It follows the wall clock up to the first sample, so a quick case
    needs none.
    """

    def __init__(self) -> None:
        self.counted = 0.0
        self.elapsed = 0.0
        self._total = 0.0
        self._last: ProcessSnapshot | None = None

    def sample(self, elapsed: float, usage: ProcessSnapshot | None) -> None:
        """Records what the processes are doing, `elapsed` seconds after the start by the wall clock."""
        if usage and self._last:
            self._total += usage.processor_seconds - self._last.processor_seconds
        if not (usage and self._last and usage.runnable):
            self._total += elapsed - self.elapsed
        self.elapsed, self._last = elapsed, usage
        self.counted = min(self._total, elapsed)


def read_snapshot(processes: Iterable[Path]) -> ProcessSnapshot | None:
    """Reads the processes' folders in /proc. Returns None if there is none to read."""
    # Parents first, or a child that was waited for in between would be counted twice.
    oldest_first = sorted(processes, key=lambda process: int(process.name))
    stats = {process: stat for process in oldest_first if (stat := _stat(process))}
    if not stats:
        return None
    ticks = sum(int(field) for stat in stats.values() for field in stat[_TICKS])
    runnable = any(_is_runnable(process, stat) for process, stat in stats.items())
    return ProcessSnapshot(ticks / os.sysconf("SC_CLK_TCK"), runnable)


class ThreadTimes(NamedTuple):
    """One thread's nanoseconds on a core and waiting for one, since it started."""

    ran: int
    waited: int
    runnable: bool


class RunTimer:
    """Estimates how long a run would have taken so far if it had had `cores` cores to itself.

    Adding up processor time would not do, since a run uses several cores, and a sandbox that is stopped takes
    its count with it. So each interval is scaled by how much of the time that they asked for its threads got.
    """

    def __init__(self, cores: int) -> None:
        self.counted = 0.0
        self.elapsed = 0.0
        self._cores = cores
        self._last: dict[int, ThreadTimes] = {}

    def sample(self, elapsed: float, threads: dict[int, ThreadTimes]) -> None:
        ran = waited = 0
        for number, thread in threads.items():
            before = self._last.get(number, ThreadTimes(0, 0, runnable=False))
            ran += max(thread.ran - before.ran, 0)
            waited += max(thread.waited - before.waited, 0)
        speed = 1.0
        if waited and (runnable := sum(thread.runnable for thread in threads.values())):
            # With more threads than cores, some would have waited on an idle machine too.
            speed = min(ran / (ran + waited) * max(runnable / self._cores, 1), 1)
        self.counted += speed * (elapsed - self.elapsed)
        self.elapsed, self._last = elapsed, threads


def read_threads(pid: int) -> dict[int, ThreadTimes]:
    """The threads of a process and of all its descendants, by id."""
    import psutil

    threads = {}
    with suppress(psutil.Error):
        for number in (pid, *(child.pid for child in psutil.Process(pid).children(recursive=True))):
            for thread in _threads(Path("/proc", str(number))):
                with suppress(OSError, IndexError):
                    ran, waited, _ = map(int, (thread / "schedstat").read_bytes().split())
                    threads[int(thread.name)] = ThreadTimes(ran, waited, _stat(thread)[_STATE] == b"R")
    return threads


def _is_runnable(process: Path, stat: list[bytes]) -> bool:
    if stat[_STATE] == b"R":
        return True
    return int(stat[_THREADS]) > 1 and any(
        own[_STATE] == b"R" for own in map(_stat, _threads(process)) if own
    )


def _threads(process: Path) -> list[Path]:
    try:
        return list((process / "task").iterdir())
    except OSError:
        return []


def _stat(folder: Path) -> list[bytes]:
    """Empty for a process or a thread that has ended."""
    try:
        return (folder / "stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return []
