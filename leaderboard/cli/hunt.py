"""`minrank hunt`, which looks for the cases that an atlas lacks."""

import json
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from leaderboard.cli import flags
from leaderboard.cli.terminal import warn
from scoring.atlas.options import ReadOptions
from scoring.core.errors import InputError

if TYPE_CHECKING:
    from scoring.hunt.search import Hunt

_DEFAULT_MUTANTS, _INTERRUPTED = 10_000, 130
_JUDGING = flags.Judging(timeout=2)


@flags.grouped
def hunt(
    atlas: flags.Atlas,
    programs: Annotated[list[Path], typer.Argument(help="Two or more verifiers, as score takes them.")],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="A new or empty folder for the inputs and report.")
    ],
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="The same seed makes the same mutants.")] = 0,
    mutants: Annotated[
        int | None,
        typer.Option(
            min=0, max=10**12, metavar="N", help="How many to try: 10,000, unless --seconds is given."
        ),
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(metavar="S", help="Stop this long after the first mutant.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    *,
    reading: Annotated[ReadOptions, flags.Without("kind", "private_share", "seed", "private_cases")],
    judging: flags.Judging = _JUDGING,
) -> None:
    """Edit an atlas's cases to find inputs on which verifiers disagree.

    For example: minrank hunt suite.zip one.py other.py --out found

    Ctrl-C stops the hunt and keeps what was found.
    """
    from scoring.hunt.report import write_report
    from scoring.hunt.search import Hunt

    if len(programs) < 2:
        raise InputError("A hunt compares programs, so give at least two.")
    if seconds is not None and not seconds > 0:
        raise InputError("--seconds must be a number above 0.")
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(
            f"{out} is not an empty folder. Give --out a new one, so that nothing is overwritten."
        )
    if mutants is None and seconds is None:
        mutants = _DEFAULT_MUTANTS

    with judging.runner() as runner, ExitStack() as stack:
        prepared = runner.prepare(atlas, reading)
        if prepared.outline.kind != Hunt.kind:
            raise InputError(
                f"A hunt needs a verifier atlas, and {atlas} is of the kind {prepared.outline.kind}."
            )
        tasks, said = zip(*(stack.enter_context(runner.task(prepared, p)) for p in programs), strict=True)
        names = _distinct([task.name for task in tasks], programs)
        loaded = {name: stack.enter_context(t.load()) for name, t in zip(names, tasks, strict=True)}
        search = Hunt(loaded, seed)
        try:
            out.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{out} cannot be made: {error.strerror}.") from None
        with _interruptible(search), _progress(search, mutants):
            search.run(mutants, seconds)
        report, text = write_report(search, out)
    warn(*prepared.outline.warnings, *search.warnings)
    for (name, each), lines in zip(loaded.items(), said, strict=True):
        warn(*(f"{name}: {line}" for line in (each.info.warning, *lines) if line))
    print(
        json.dumps(report, indent=2) if as_json else f"{text}\nThe inputs and the full report are in {out}."
    )
    if report["interrupted"]:
        raise typer.Exit(_INTERRUPTED)


def _distinct(names: Sequence[str], paths: Sequence[Path]) -> list[str]:
    """Programs are called by their file names, or else by their paths, or else by their positions too."""
    choices = (list(names), list(map(str, paths)), [f"{name} ({n})" for n, name in enumerate(names, start=1)])
    return next(each for each in choices if len(set(each)) == len(each))


@contextmanager
def _interruptible(search: "Hunt") -> Iterator[None]:
    """The first Ctrl-C or SIGTERM lets the hunt finish early, and a second one has its usual effect."""

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def interrupt(*_: object) -> None:
        search.interrupted.set()
        restore()

    before = {number: signal.signal(number, interrupt) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        restore()


@contextmanager
def _progress(search: "Hunt", mutants: int | None) -> Iterator[None]:
    """A line on a terminal that Rich redraws by itself."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.live import Live

    def line() -> str:
        if search.interrupted.is_set():
            return "Confirming what was found. Press Ctrl-C again to discard it."
        total = f" of {mutants:,}" if mutants else ""
        return (
            f"{search.step}: {search.mutants_run:,}{total} mutants run, {len(search.findings):,} inputs kept"
        )

    with Live(get_renderable=line, console=Console(stderr=True), transient=True, redirect_stdout=False):
        yield
