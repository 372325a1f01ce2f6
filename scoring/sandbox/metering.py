"""Reads what processes use, from Linux's /proc. A process is given by its folder there.

Where `proc` is a descriptor of /proc, the folder is named from there, which is quicker.

A process that has ended, or a system without /proc, reads as nothing. psutil cannot serve: it reads one /proc
for all threads where each sandbox has its own, and it does not tell how long a thread waited for a core.
"""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from scoring.core.limits import KB
from scoring.sandbox.launcher import descendants

_PAGE = os.sysconf("SC_PAGE_SIZE")
# Fields of /proc/PID/stat, counted from the state, which follows the name.
_STATE, _THREADS = 0, 17
_TICKS = slice(11, 15)
"""User and system time, of the process and of the children that it has waited for."""


class ProcessSnapshot(NamedTuple):
    """A sandbox's processes at one moment."""

    processor_seconds: float
    runnable: bool
    """Whether any thread has a core, or is waiting for one."""


class ThreadTimes(NamedTuple):
    """One thread's nanoseconds on a core and waiting for one, since it started."""

    ran: int
    waited: int
    runnable: bool


def numbered(folder: str | int) -> set[str]:
    """The ids in a /proc or in a process's `task`, which is given by its path or a descriptor."""
    try:
        return set(filter(str.isdigit, os.listdir(folder)))  # noqa: PTH208 (a Path cannot be a descriptor)
    except OSError:
        return set()


def read_snapshot(processes: Iterable[str]) -> ProcessSnapshot | None:
    """None if there is no process to read."""
    # Parents first, or a child that was waited for in between would be counted twice.
    oldest_first = sorted(processes, key=lambda process: int(process.rpartition("/")[2]))
    stats = {process: stat for process in oldest_first if (stat := _stat(process))}
    if not stats:
        return None
    ticks = sum(int(field) for stat in stats.values() for field in stat[_TICKS])
    runnable = any(
        stat[_STATE] == b"R"
        or (int(stat[_THREADS]) > 1 and any(map(_is_runnable, _threads(process).values())))
        for process, stat in stats.items()
    )
    return ProcessSnapshot(ticks / os.sysconf("SC_CLK_TCK"), runnable)


def read_threads(pid: int) -> dict[int, ThreadTimes]:
    """The threads of one of the host's processes and of all its descendants, by id."""
    return {
        number: ThreadTimes(int(times[0]), int(times[1]), _is_runnable(thread))
        for process in (pid, *descendants(pid))
        for number, thread in _threads(f"/proc/{process}").items()
        if (times := _read(f"{thread}/schedstat").split())
    }


def read_memory(process: str, proc: int | None = None) -> tuple[int, int]:
    """The bytes that it has in memory, and those that it has asked for as data or stack."""
    pages = _read(f"{process}/statm", proc).split()
    return (int(pages[1]) * _PAGE, int(pages[5]) * _PAGE) if pages else (0, 0)


def read_holdings(processes: Iterable[str], proc: int | None = None) -> list[int]:
    """Their resident bytes and their threads in all, then the most data and open files that any one has."""
    resident = threads = data = open_files = 0
    for process in processes:
        with suppress(OSError):
            in_memory, asked_for = read_memory(process, proc)
            resident, data = resident + in_memory, max(data, asked_for)
            # A folder has two links, and one more for each folder in it.
            threads += os.stat(f"{process}/task", dir_fd=proc).st_nlink - 2
            open_files = max(open_files, _open_files(process, proc))
    return [resident, threads, data, open_files]


def _open_files(process: str, proc: int | None) -> int:
    """Linux counts them from 6.2 on. Before that, it only tells about the most that there have been."""
    if counted := os.stat(f"{process}/fd", dir_fd=proc).st_size:
        return counted
    room = re.search(rb"\nFDSize:\s*(\d+)", _read(f"{process}/status", proc))
    return int(room[1]) if room else 0


def _threads(process: str) -> dict[int, str]:
    return {int(number): f"{process}/task/{number}" for number in numbered(f"{process}/task")}


def _is_runnable(thread: str) -> bool:
    return _stat(thread)[:1] == [b"R"]


def _stat(folder: str) -> list[bytes]:
    return _read(f"{folder}/stat").rpartition(b")")[2].split()


def _read(path: str, proc: int | None = None) -> bytes:
    """Without a file object, since some are read after every case."""
    try:
        descriptor = os.open(path, os.O_RDONLY, dir_fd=proc)
        try:
            return os.read(descriptor, 4 * KB)
        finally:
            os.close(descriptor)
    except OSError:
        return b""
