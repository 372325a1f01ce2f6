"""Does one piece of work in a child process, so that no upload can exhaust or stall the process that asked.

The child reads its task from standard input and writes a line for each step of progress. It leaves its
answer in its scratch folder. It ends when its standard input closes, so it never outlives its parent.
"""

import gc
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, overload

from pydantic import TypeAdapter

from scoring.cases import LastCase, StoppedError
from scoring.errors import InputError, ServerError
from scoring.limits import MB
from scoring.outline import Outline
from scoring.pipeline import Progress, Score, Summary
from scoring.preparing import Prepare

_ANSWER, _REFUSAL, _LOG = "answer.json", "refusal.json", "log.txt"
_GLANCE_SECONDS = 0.1
_REFUSED = TypeAdapter(tuple[str, LastCase | None])


@overload
def in_child(task: Prepare, progress: Progress = ..., wanted: Callable[[], bool] = ...) -> Outline: ...
@overload
def in_child(task: Score, progress: Progress = ..., wanted: Callable[[], bool] = ...) -> Summary: ...
def in_child(
    task: Prepare | Score,
    progress: Progress = lambda done: None,
    wanted: Callable[[], bool] = lambda: True,
) -> Outline | Summary:
    """What `task()` gives. Raises InterruptedError soon after `wanted()` turns false."""
    deadline = time.monotonic() + task.limits.run_seconds
    with tempfile.TemporaryDirectory(prefix="minrank-") as name, (Path(name) / _LOG).open("wb") as log:
        scratch = Path(name)
        with subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,
            # NumPy would start a thread for each core, whose buffers count toward the memory limit.
            env={"OPENBLAS_NUM_THREADS": "1"} | dict(os.environ),
        ) as child:
            assert child.stdin
            listener = threading.Thread(target=_listen, args=(child.stdout, progress))
            listener.start()
            try:
                child.stdin.write(task.model_dump_json().encode() + b"\n")
                child.stdin.flush()
                while listener.is_alive():
                    if not wanted():
                        raise InterruptedError
                    if time.monotonic() > deadline:
                        limit = f"{task.limits.run_seconds:g} seconds"
                        raise InputError(f"{task.name} was not finished within the limit of {limit}.")
                    listener.join(_GLANCE_SECONDS)
            finally:
                child.kill()
                listener.join()
        if (scratch / _REFUSAL).exists():
            message, last_case = _REFUSED.validate_json((scratch / _REFUSAL).read_bytes())
            raise StoppedError(message, last_case) if last_case else InputError(message)
        if (scratch / _ANSWER).exists():
            answer = (scratch / _ANSWER).read_bytes()
            return (Outline if isinstance(task, Prepare) else Summary).model_validate_json(answer)
        last_words = (scratch / _LOG).read_text("utf-8", "replace")[-4000:].strip()
        raise ServerError(f"The scoring process ended with status {child.returncode}.\n{last_words}")


def _listen(lines: IO[bytes], progress: Progress) -> None:
    for line in lines:
        progress(int(line))


def _work(scratch: Path) -> None:
    task: Prepare | Score = TypeAdapter(Prepare | Score).validate_json(sys.stdin.buffer.readline())
    tempfile.tempdir = str(scratch)
    # Reading makes millions of objects and no garbage. At the usual pace the collector takes half the time.
    gc.set_threshold(200_000, 50, 50)
    threading.Thread(target=_end_with_parent, args=(scratch,), daemon=True).start()
    # Whatever a kind prints goes to the log, and cannot be taken for progress.
    steps = os.dup(1)
    os.dup2(2, 1)

    def progress(done: int) -> None:
        with suppress(BrokenPipeError):
            os.write(steps, b"%d\n" % done)

    # Only the soft limit, because a sandbox sets its own for the program. Not every system enforces this one.
    with suppress(ValueError, OSError):
        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (task.limits.run_memory_mb * MB, hard))
    try:
        name, answer = _ANSWER, task(progress).model_dump_json().encode()
    except InputError as error:
        message = str(error).replace("\0", "\\x00").encode("utf-8", "backslashreplace").decode()
        name, answer = _REFUSAL, _REFUSED.dump_json((message, getattr(error, "last_case", None)))
    except ServerError as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
    except MemoryError:
        message = f"{task.name} needs more than the limit of {task.limits.run_memory_mb:,} MB of memory."
        name, answer = _REFUSAL, _REFUSED.dump_json((message, None))
    (scratch / "part").write_bytes(answer)
    (scratch / "part").rename(scratch / name)
    os._exit(0)


def _end_with_parent(scratch: Path) -> None:
    os.read(0, 1)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)


if __name__ == "__main__":
    _work(Path(sys.argv[1]))
