"""Does one piece of work in a child process, so that no upload can exhaust or stall the process that asked.

The child finds its task in its scratch folder, and leaves its answer there. It writes a line for each step of
progress. It ends when its standard input closes, so it never outlives the process that asked.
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
from pathlib import Path
from typing import IO, NoReturn, overload

from pydantic import TypeAdapter

from scoring.atlas.cases import LastCase, StoppedError
from scoring.atlas.outline import Outline
from scoring.atlas.prepare import PrepareTask
from scoring.errors import InputError, ServerError
from scoring.evaluation.forking import Nursery, serve
from scoring.evaluation.score import Evaluation, Progress, ScoreTask
from scoring.limits import MB
from scoring.registry import built_in_kinds
from scoring.sandbox.seccomp import compiled_filter

_TASK, _ANSWER, _REFUSAL, _LOG = "task.json", "answer.json", "refusal.json", "log.txt"
_GLANCE_SECONDS = 0.1
_REFUSED = TypeAdapter(tuple[str, LastCase | None])
_TASKS: TypeAdapter[PrepareTask | ScoreTask] = TypeAdapter(PrepareTask | ScoreTask)
_COMMAND = (sys.executable, "-P", "-m", "scoring.evaluation.child")
_nursery = Nursery(_COMMAND)


def warm_up() -> None:
    """Starts the imports that the first task would otherwise wait for, and returns at once."""
    _nursery.open()


@overload
def in_child(task: PrepareTask, progress: Progress = ..., wanted: Callable[[], bool] = ...) -> Outline: ...
@overload
def in_child(task: ScoreTask, progress: Progress = ..., wanted: Callable[[], bool] = ...) -> Evaluation: ...
def in_child(
    task: PrepareTask | ScoreTask,
    progress: Progress = lambda done: None,
    wanted: Callable[[], bool] = lambda: True,
) -> Outline | Evaluation:
    """What `task()` gives. Raises InterruptedError soon after `wanted()` turns false."""
    deadline = time.monotonic() + task.limits.run_seconds
    with tempfile.TemporaryDirectory(prefix="minrank-") as name, (Path(name) / _LOG).open("wb") as log:
        scratch = Path(name)
        (scratch / _TASK).write_bytes(task.model_dump_json().encode())
        with _nursery.child(scratch, log) as child:
            listener = threading.Thread(target=_listen, args=(child.output, progress))
            listener.start()
            try:
                while listener.is_alive():
                    if not wanted():
                        raise InterruptedError
                    if time.monotonic() > deadline:
                        limit = f"{task.limits.run_seconds:g} seconds"
                        raise InputError(f"{task.name} was not finished within the limit of {limit}.")
                    listener.join(_GLANCE_SECONDS)
            finally:
                status = child.end()
                listener.join()
        if (scratch / _REFUSAL).exists():
            message, last_case = _REFUSED.validate_json((scratch / _REFUSAL).read_bytes())
            raise StoppedError(message, last_case) if last_case else InputError(message)
        if (scratch / _ANSWER).exists():
            answer = (scratch / _ANSWER).read_bytes()
            return (Outline if isinstance(task, PrepareTask) else Evaluation).model_validate_json(answer)
        last_words = (scratch / _LOG).read_text("utf-8", "replace")[-4000:].strip()
        ending = "was lost" if status is None else f"ended with status {status}"
        raise ServerError(f"The scoring process {ending}.\n{last_words}")


def _listen(lines: IO[bytes], progress: Progress) -> None:
    for line in lines:
        progress(int(line))


def _work(scratch: Path) -> NoReturn:
    task = _TASKS.validate_json((scratch / _TASK).read_bytes())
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
        name, answer = _REFUSAL, _REFUSED.dump_json((message, getattr(error, "last_case", None)))
    except ServerError as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
    except MemoryError:
        message = f"{task.name} needs more than the limit of {memory_mb:,} MB of memory."
        name, answer = _REFUSAL, _REFUSED.dump_json((message, None))
    (scratch / "part").write_bytes(answer)
    (scratch / "part").rename(scratch / name)
    os._exit(0)


def _end_with_parent() -> None:
    """In case the keeper, which would see to that, is gone."""
    with suppress(ConnectionError):
        os.read(0, 1)
    os._exit(1)


def _work_afresh(scratch: Path) -> NoReturn:
    os.execv(sys.executable, [*_COMMAND, str(scratch)])


if __name__ == "__main__":
    if sys.argv[1:]:
        _work(Path(sys.argv[1]))
    elif sys.platform == "linux":
        built_in_kinds()
        with suppress(ServerError):
            compiled_filter()
        serve(_work)
    else:
        # The system libraries of macOS, which NumPy and SQLite use, may crash in a fork.
        serve(_work_afresh)
