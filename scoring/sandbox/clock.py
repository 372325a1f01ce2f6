"""The time that counts against a program, which is not to depend on what else the machine is doing."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

# Places in /proc/PID/stat, counted from the state, which follows the name.
_STATE, _THREADS = 0, 17
_TICKS = slice(11, 15)
"""User and system time, of the process and of the children that it has waited for."""


class Usage(NamedTuple):
    """A sandbox's processes at one moment."""

    processor_seconds: float
    runnable: bool
    """Whether any thread has a core, or is waiting for one."""


class Clock:
    """Counts processor time and time asleep, and so leaves out the wait for a core.

    It never runs ahead of the wall clock. It is the wall clock until the first look, so that a quick case
    needs none, and for as long as looks find nothing.
    """

    def __init__(self) -> None:
        self.counted = 0.0
        self.elapsed = 0.0
        self._total = 0.0
        self._last: Usage | None = None

    def look(self, elapsed: float, usage: Usage | None) -> None:
        """Takes what the processes are doing, `elapsed` seconds after the start by the wall clock."""
        if usage and self._last:
            self._total += usage.processor_seconds - self._last.processor_seconds
        if not (usage and self._last and usage.runnable):
            self._total += elapsed - self.elapsed
        self.elapsed, self._last = elapsed, usage
        self.counted = min(self._total, elapsed)


def read_usage(processes: Iterable[Path]) -> Usage | None:
    """From their folders in Linux's /proc. None if there is none to be read."""
    # Parents first, or a child that was waited for in between would be counted twice.
    oldest_first = sorted(processes, key=lambda process: int(process.name))
    stats = {process: stat for process in oldest_first if (stat := _stat(process))}
    if not stats:
        return None
    ticks = sum(int(field) for stat in stats.values() for field in stat[_TICKS])
    runnable = any(_is_runnable(process, stat) for process, stat in stats.items())
    return Usage(ticks / os.sysconf("SC_CLK_TCK"), runnable)


def _is_runnable(process: Path, stat: list[bytes]) -> bool:
    if stat[_STATE] == b"R":
        return True
    if int(stat[_THREADS]) > 1:
        with suppress(OSError):
            return any(own[_STATE] == b"R" for own in map(_stat, (process / "task").iterdir()) if own)
    return False


def _stat(folder: Path) -> list[bytes]:
    """Empty for a process or a thread that has ended."""
    try:
        return (folder / "stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return []
