"""Runs one task in a child process, so that no upload can exhaust or stall the caller.

The child never outlives the caller.
"""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn, Protocol, TypeVar, cast

from scoring.core.cases import StoppedError
from scoring.core.display import storable
from scoring.core.errors import InputError, RecipeChoiceError, RuleChoiceError, ServerError, SetupError
from scoring.core.limits import MB, Limits
from scoring.core.scratch import scratch_folder
from scoring.evaluation.prepare import PrepareInMemoryTask
from scoring.evaluation.registry import built_in_kinds
from scoring.evaluation.score import Progress, ScoreTask
from scoring.evaluation.slices import SliceResult, SliceTask
from scoring.sandbox.bubblewrap import compiled_filter
from scoring.sandbox.fork_server import OUT_OF_MEMORY, ForkServer, Tell, answer, serve
from scoring.sandbox.metering import read_threads
from scoring.sandbox.timing import WALL_CLOCK_FACTOR, RunTimer

_Answer_co = TypeVar("_Answer_co", covariant=True)
_POLL_SECONDS = 0.1
_SAMPLES = 1000
"""How often a task is timed, if it takes as long as it may."""
_COMMAND = (sys.executable, "-P", "-m", "scoring.evaluation.child")
_IMPORTED_LATE = (
    "scoring.evaluation.trial",
    *("encodings.cp437", "numpy.ma", "numpy.random", "psutil"),
)
"""What many tasks would import for themselves. A server that lasts imports them once."""
_fork_server = ForkServer(_COMMAND)


class Task(Protocol[_Answer_co]):
    """Work for a child process. It and its answer must be fit to be pickled."""

    @property
    def name(self) -> str: ...
    @property
    def limits(self) -> Limits: ...
    def __call__(self, progress: Progress, /) -> _Answer_co: ...


def warm_up() -> None:
    """Starts the imports that the first task would otherwise wait for, and returns at once."""
    _fork_server.start()


def share_imports() -> None:
    """Has children forked from this process, with what it has imported. It is for a command's own process."""
    if sys.platform == "linux":
        _fork_server.fork_from_here(_attempt)


def in_child(
    task: Task[_Answer_co],
    progress: Progress | None = None,
    wanted: Callable[[], bool] = lambda: True,
    on_kind: Callable[[str], object] = lambda name: None,
) -> _Answer_co:
    """Returns what `task()` returns. Raises InterruptedError soon after `wanted()` turns false.

    `on_kind` gets the name of an atlas's kind while the atlas is still being read.
    """

    def hear(news: int | str) -> None:
        if isinstance(news, str):
            on_kind(news)
        elif progress:
            progress(news)

    cores, memory_mb, private = 1, task.limits.atlas_memory_mb, False
    with scratch_folder() as scratch, (scratch / "log.txt").open("w+b") as log:
        private_clock = scratch / "private"
        if isinstance(task, ScoreTask):
            cores, memory_mb = task.jobs, task.limits.run_memory_mb
            task = task.model_copy(update={"private_clock": private_clock})
        began, timer = time.monotonic(), RunTimer(cores)
        with _fork_server.child((task, bool(progress)), memory_mb * MB, hear, scratch, log) as child:
            while not child.done.is_set():
                if not wanted():
                    raise InterruptedError
                if not private and (private := private_clock.exists()):
                    began, timer = time.monotonic(), RunTimer(cores)
                if error := _overrun(task, timer, time.monotonic() - began, child.pid):
                    if not private:
                        raise error
                    private_clock.write_text("stop")  # The cases under way are bounded by their own limits.
                child.done.wait(_POLL_SECONDS)
        if child.answer is None:
            if child.status == OUT_OF_MEMORY:
                raise InputError(f"{task.name} needs more than the limit of {memory_mb:,} MB of memory.")
            log.seek(0)
            log_tail = log.read().decode("utf-8", "replace")[-4000:].strip()
            ending = "was lost" if child.status is None else f"ended with status {child.status}"
            raise ServerError(f"The scoring process {ending}.\n{log_tail}")
    result, refusal = child.answer
    if refusal:
        sort, message, details = refusal
        raise sort(message, **details)
    if isinstance(result, SliceResult) and timer.elapsed:
        # The child went by the wall clock, which includes waiting for a core.
        result = result.model_copy(update={"seconds": result.seconds * timer.counted / timer.elapsed})
    return cast(_Answer_co, result)


def _overrun(task: Task[object], timer: RunTimer, elapsed: float, pid: int | None) -> Exception | None:
    """The error to raise if the task has had its time."""
    seconds = task.limits.run_seconds
    spent = task.seconds_spent if isinstance(task, SliceTask) else 0
    if elapsed - timer.elapsed < seconds / _SAMPLES and spent <= seconds:
        return None
    timer.sample(elapsed, read_threads(pid) if pid else {})
    if spent + timer.counted > seconds:
        return InputError(f"{task.name} was not finished within the limit of {seconds:g} seconds.")
    if elapsed > WALL_CLOCK_FACTOR * seconds:
        return ServerError(
            f"This machine is too busy: {task.name} took {WALL_CLOCK_FACTOR} times the limit of {seconds:g} "
            "seconds, mostly waiting for a core."
        )
    return None


def _attempt(request: tuple[Task[object], bool], tell: Tell) -> tuple[object, tuple[Any, ...] | None]:
    """The task's result, or else the parts of its refusal."""
    task, is_watched = request
    try:
        if isinstance(task, PrepareInMemoryTask):
            return task(on_kind=tell), None
        return task(lambda done: tell(int(done)) if is_watched else None), None
    except InputError as error:
        if type(error) in (StoppedError, RecipeChoiceError, RuleChoiceError):
            return None, (type(error), storable(str(error)), vars(error))
        return None, (InputError, storable(str(error)), {})
    except SetupError as error:
        return None, (SetupError, storable(str(error)), vars(error))
    except ServerError as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(1)


def _work() -> NoReturn:
    answer(_attempt)


def _work_in_new_interpreter() -> NoReturn:
    os.execv(sys.executable, [*_COMMAND, "work"])


if __name__ == "__main__":
    if sys.argv[1:]:
        _work()
    elif sys.platform == "linux":
        built_in_kinds()
        for name in _IMPORTED_LATE:
            import_module(name)
        with suppress(ServerError):
            compiled_filter()
        serve(_work)
    else:
        # The system libraries of macOS, which NumPy and SQLite use, may crash in a fork.
        serve(_work_in_new_interpreter)
