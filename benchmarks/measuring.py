"""What a piece of work costs in this process."""

import gc
import json
import math
import time
import tracemalloc
from collections.abc import Callable

from scoring.core.limits import MB


def milliseconds(work: Callable[[], object], runs: int) -> float:
    """The best of several runs. Freeing the result is not counted."""
    best = math.inf
    for _ in range(runs):
        began = time.perf_counter()
        kept = work()
        best = min(best, time.perf_counter() - began)
        del kept
    return best * 1000


def json_milliseconds(content: bytes) -> float:
    """What `json.loads` takes, with the garbage collector off."""
    gc.disable()
    try:
        return milliseconds(lambda: json.loads(content), 7)
    finally:
        gc.enable()


def megabytes(work: Callable[[], object]) -> float:
    """The peak that tracemalloc sees."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / MB
    finally:
        tracemalloc.stop()
