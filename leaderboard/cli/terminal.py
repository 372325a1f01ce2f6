"""What a command shows on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from scoring.core.display import printable


def warn(*lines: str) -> None:
    """Passes over empty lines. Give warnings when the work is done, so that a refusal is the one message."""
    for line in filter(None, lines):
        print(printable(line), file=sys.stderr)


@contextmanager
def progress_bar(title: str, cases: int | None = None) -> Iterator[Callable[[int], None]]:
    """A transient progress bar. Rich's own terminal check is not used, since FORCE_COLOR fools it."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn("{task.completed:,} of {task.total:,} cases"),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        # It pulses until the first case is counted, since a build or a large file can take a while.
        task = bar.add_task(printable(title), total=None)
        yield lambda done: bar.update(task, completed=done, total=cases)
