"""Tells when a persistent program has leaked enough to fail a case that a new process would pass.

A program may catch the error and just reject the case, so it is restarted long before it meets a limit.
"""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scoring.core.limits import KB, Limits

OPEN_FILES = 1024
_SHARE = 1 / 16
"""How much may leak, of the room that a program had left after its first case."""
_FIELDS = re.compile(rb"\n(FDSize|VmRSS|VmData|Threads):\s*(\d+)")


class Holding(NamedTuple):
    used: int
    limit: int


def read_holdings(processes: Iterable[Path | str], limits: Limits) -> list[Holding]:
    """From the processes' folders in /proc. It is read after every case, so it makes no file objects."""
    found: dict[bytes, list[int]] = {b"FDSize": [0], b"VmRSS": [0], b"VmData": [0], b"Threads": [0]}
    open_files = 0
    for process in processes:
        with suppress(OSError):
            # Linux counts them here from 6.2 on. FDSize only tells the most that there have been.
            open_files = max(open_files, os.stat(f"{process}/fd").st_size)  # noqa: PTH116
            descriptor = os.open(f"{process}/status", os.O_RDONLY)
            try:
                for name, value in _FIELDS.findall(os.read(descriptor, 4 * KB)):
                    found[name].append(int(value))
            finally:
                os.close(descriptor)
    return [
        Holding(open_files, OPEN_FILES),
        Holding(max(found[b"FDSize"]), OPEN_FILES),
        Holding(max(found[b"VmData"]), limits.program_memory_mb * KB),
        Holding(sum(found[b"VmRSS"]), limits.program_memory_mb * KB),
        Holding(sum(found[b"Threads"]), limits.program_processes),
    ]


def has_leaked(first: Sequence[Holding], now: Sequence[Holding]) -> bool:
    return any(
        new.used - old.used > _SHARE * (old.limit - old.used) for old, new in zip(first, now, strict=False)
    )
