"""Runs one task in a child process, so that no upload can exhaust or stall the caller.

The child finds its task in its scratch folder, and leaves its answer there. It writes a line for each step of
progress. It never outlives the caller.
"""

import gc
import os
import resource
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import IO, NoReturn, overload

from pydantic import TypeAdapter

from scoring.atlas.challenges.cases import Response
from scoring.atlas.outline import Outline
from scoring.core.cases import LastCase, StoppedError
from scoring.core.errors import InputError, RecipeChoiceError, ServerError
from scoring.core.limits import MB
from scoring.core.scratch import scratch_folder
from scoring.evaluation.fork_server import ForkServer, serve
from scoring.evaluation.prepare import PrepareTask
from scoring.evaluation.registry import built_in_kinds
from scoring.evaluation.score import Evaluation, Progress, ScoreTask
from scoring.evaluation.slices import SliceResult, SliceTask
from scoring.evaluation.trial import ChallengeTask
from scoring.sandbox.bubblewrap import compiled_filter
from scoring.sandbox.timing import WALL_CLOCK_FACTOR, RunTimer, read_threads

_TASK, _ANSWER, _REFUSAL, _LOG = "task.json", "answer.json", "refusal.json", "log.txt"
_PID, _PRIVATE_CLOCK = "pid", "private"
_POLL_SECONDS = 0.1
_SAMPLES = 1000
"""How often a task is timed, if it takes as long as it may."""
_REFUSED = TypeAdapter(tuple[str, LastCase | None, list[str]])
_TASKS: TypeAdapter[PrepareTask | ScoreTask] = TypeAdapter(
    PrepareTask | ScoreTask | SliceTask | ChallengeTask
)
_SCORED: TypeAdapter[Evaluation | SliceResult] = TypeAdapter(Evaluation | SliceResult)
_COMMAND = (sys.executable, "-P", "-m", "scoring.evaluation.child")
_IMPORTED_LATE = ("encodings.cp437", "numpy.ma", "numpy.random", "psutil")
"""What many tasks would import for themselves. A server that lasts imports them once."""
_fork_server = ForkServer(_COMMAND)


def warm_up() -> None:
    """Starts the imports that the first task would otherwise wait for, and returns at once."""
    _fork_server.start()


def share_imports() -> None:
    """Does the imports in this process and forks the server from it, so that they are done only once.

    It is for a small process with one thread, since every task inherits its memory.
    """
    if sys.platform == "linux":
        gc.freeze()  # Imports make no garbage, so a collection among them would be wasted.
        built_in_kinds()
        _fork_server.start(lambda: serve(_work))


@overload
def in_child(task: PrepareTask, progress: Progress = ..., wanted: Callable[[], bool] = ...) -> Outline: ...
@overload
def in_child(  # type: ignore[overload-overlap]
    task: SliceTask, progress: Progress = ..., wanted: Callable[[], bool] = ...
) -> Evaluation | SliceResult: ...
@overload
def in_child(  # type: ignore[overload-overlap]
    task: ChallengeTask, progress: Progress = ..., wanted: Callable[[], bool] = ...
) -> Response: ...
@overload
def in_child(task: ScoreTask, progress: Progress = ..., wanted: Callable[[], bool] = ...) -> Evaluation: ...
def in_child(
    task: PrepareTask | ScoreTask,
    progress: Progress = lambda done: None,
    wanted: Callable[[], bool] = lambda: True,
) -> Outline | Evaluation | SliceResult | Response:
    """Returns what `task()` returns. Raises InterruptedError soon after `wanted()` turns false."""
    cores, private = task.jobs if isinstance(task, ScoreTask) else 1, False
    began, timer = time.monotonic(), RunTimer(cores)
    with scratch_folder() as scratch, (scratch / _LOG).open("wb") as log:
        if isinstance(task, ScoreTask):
            task = task.model_copy(update={"private_clock": scratch / _PRIVATE_CLOCK})
        (scratch / _TASK).write_bytes(task.model_dump_json().encode())
        with _fork_server.child(scratch, log) as child:
            listener = threading.Thread(target=_listen, args=(child.output, progress))
            listener.start()
            try:
                while listener.is_alive():
                    if not wanted():
                        raise InterruptedError
                    if not private and (private := (scratch / _PRIVATE_CLOCK).exists()):
                        began, timer = time.monotonic(), RunTimer(cores)
                    try:
                        _check_time(task, timer, time.monotonic() - began, scratch)
                    except (InputError, ServerError):
                        if not private:
                            raise
                        # The cases under way are bounded by their own limits.
                        (scratch / _PRIVATE_CLOCK).write_text("stop")
                    listener.join(_POLL_SECONDS)
            finally:
                status = child.end()
                listener.join()
        if (scratch / _REFUSAL).exists():
            message, last_case, recipes = _REFUSED.validate_json((scratch / _REFUSAL).read_bytes())
            if recipes:
                raise RecipeChoiceError(message, recipes)
            raise StoppedError(message, last_case) if last_case else InputError(message)
        if (scratch / _ANSWER).exists():
            answer = (scratch / _ANSWER).read_bytes()
            if isinstance(task, PrepareTask):
                return Outline.model_validate_json(answer)
            if isinstance(task, ChallengeTask):
                return Response.model_validate_json(answer)
            if isinstance(scored := _SCORED.validate_json(answer), SliceResult) and timer.elapsed:
                # The child went by the wall clock, which includes waiting for a core.
                return scored.model_copy(update={"seconds": scored.seconds * timer.counted / timer.elapsed})
            return scored
        log_tail = (scratch / _LOG).read_text("utf-8", "replace")[-4000:].strip()
        ending = "was lost" if status is None else f"ended with status {status}"
        raise ServerError(f"The scoring process {ending}.\n{log_tail}")


def _check_time(task: PrepareTask | ScoreTask, timer: RunTimer, elapsed: float, scratch: Path) -> None:
    seconds = task.limits.run_seconds
    spent = task.seconds_spent if isinstance(task, SliceTask) else 0
    if elapsed - timer.elapsed < seconds / _SAMPLES and spent <= seconds:
        return
    threads = {}
    with suppress(FileNotFoundError, ValueError):  # The child has not started yet.
        threads = read_threads(int((scratch / _PID).read_text()))
    timer.sample(elapsed, threads)
    if spent + timer.counted > seconds:
        raise InputError(f"{task.name} was not finished within the limit of {seconds:g} seconds.")
    if elapsed > WALL_CLOCK_FACTOR * seconds:
        raise ServerError(
            f"This machine is too busy: {task.name} took {WALL_CLOCK_FACTOR} times the limit of {seconds:g} "
            "seconds, mostly waiting for a core."
        )


def _listen(lines: IO[bytes], progress: Progress) -> None:
    for line in lines:
        progress(int(line))


def _work(scratch: Path) -> NoReturn:
    task = _TASKS.validate_json((scratch / _TASK).read_bytes())
    (scratch / _PID).write_text(str(os.getpid()))
    tempfile.tempdir = str(scratch)
    # Reading makes millions of objects and no garbage. At the usual pace the collector takes half the time.
    gc.set_threshold(200_000, 50, 50)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # Whatever a kind prints goes to the log, and cannot be taken for progress.
    steps = os.dup(1)
    os.dup2(2, 1)

    def progress(done: int) -> None:
        with suppress(BrokenPipeError):
            os.write(steps, b"%d\n" % done)

    memory_mb = task.limits.atlas_memory_mb if isinstance(task, PrepareTask) else task.limits.run_memory_mb
    # Only the soft limit, because a sandbox sets its own for the program. Not every system enforces this one.
    with suppress(ValueError, OSError):
        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (memory_mb * MB, hard))
    try:
        name, answer = _ANSWER, task(progress).model_dump_json().encode()
    except InputError as error:
        message = str(error).replace("\0", "\\x00").encode("utf-8", "backslashreplace").decode()
        name, answer = (
            _REFUSAL,
            _REFUSED.dump_json((message, getattr(error, "last_case", None), getattr(error, "recipes", []))),
        )
    except ServerError as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
    except MemoryError:
        message = f"{task.name} needs more than the limit of {memory_mb:,} MB of memory."
        name, answer = _REFUSAL, _REFUSED.dump_json((message, None, []))
    (scratch / "part").write_bytes(answer)
    (scratch / "part").rename(scratch / name)
    os._exit(0)


def _end_with_parent() -> None:
    """Standard input closes when the caller ends. This is for a child whose supervisor was killed."""
    with suppress(ConnectionError):
        os.read(0, 1)
    os._exit(1)


def _work_in_new_interpreter(scratch: Path) -> NoReturn:
    os.execv(sys.executable, [*_COMMAND, str(scratch)])


if __name__ == "__main__":
    if sys.argv[1:]:
        _work(Path(sys.argv[1]))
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
