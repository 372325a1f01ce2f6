"""The flags that several commands share."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import permutations
from pathlib import Path
from typing import Annotated

import typer

from scoring.core.errors import InputError
from scoring.core.named_values import named_values

_READING = "Reading the atlas"
SUBMITTING = "Reading the submission"
JUDGING = "Judging"

Data = Annotated[Path | None, typer.Option(help="The site's folder. Else MINRANK_DATA, else ./minrank-data.")]
Atlas = Annotated[Path, typer.Argument(help="The cases and their answers: a file, a folder or an archive.")]
Kind = Annotated[
    str,
    typer.Option(help="The atlas's kind. By default, worked out from its files.", rich_help_panel=_READING),
]
Root = Annotated[
    str, typer.Option(metavar="FOLDER", help="The folder in the atlas to read.", rich_help_panel=_READING)
]
Only = Annotated[
    str,
    typer.Option(
        metavar="FILE", help="A list of the paths to keep, in the atlas or on disk.", rich_help_panel=_READING
    ),
]
Recipe = Annotated[
    str,
    typer.Option(
        metavar="NAME|FILE",
        help="How to read a test suite: a built-in recipe, such as toml-test:1.0.0, or a recipe file.",
        rich_help_panel=_READING,
    ),
]
PrivateShare = Annotated[
    float,
    typer.Option(
        metavar="X", help="Make this share of the cases private, such as 0.3.", rich_help_panel=_READING
    ),
]
Seed = Annotated[
    str,
    typer.Option(help="Any text. It decides which cases that share falls on.", rich_help_panel=_READING),
]
PrivateCases = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="The ids of cases to make private, one on a line.", rich_help_panel=_READING
    ),
]
Rules = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=VALUE",
        help="A rule of the atlas, such as crash_is_wrong=true or output=json. Can be repeated.",
        rich_help_panel=JUDGING,
    ),
]
Track = Annotated[
    str, typer.Option(help="The track to enter. By default, the atlas's first.", rich_help_panel=JUDGING)
]
Timeout = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="A program's time for each case.", rich_help_panel=JUDGING),
]
Memory = Annotated[
    int | None, typer.Option(metavar="MB", help="A program's memory for each case.", rich_help_panel=JUDGING)
]
RequireSandbox = Annotated[
    bool,
    typer.Option(
        "--require-sandbox/--no-sandbox",
        help="Where a program cannot be isolated: exit with 3, or run it unprotected.",
        rich_help_panel=JUDGING,
    ),
]
Jobs = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Cases to run at once. By default, one for each core.")
]
Command = Annotated[
    str, typer.Option(help="How to run it, such as 'sh check.sh {path}'.", rich_help_panel=SUBMITTING)
]
IdField = Annotated[
    str, typer.Option(help="Where a row of answers has its id, such as doc.id.", rich_help_panel=SUBMITTING)
]
AnswerField = Annotated[
    str, typer.Option(help="Where it has its answer, such as resps.0.0.", rich_help_panel=SUBMITTING)
]
Samples = Annotated[
    bool,
    typer.Option(
        "--samples",
        help="Average several files of answers, or rows that share an id, as samples of one model.",
        rich_help_panel=SUBMITTING,
    ),
]
Options = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=VALUE",
        help="Any option of the atlas's kind, such as a plug-in's. Can be repeated.",
        rich_help_panel=SUBMITTING,
    ),
]


def kind_options(given: list[str] | None, **with_own_flags: str) -> dict[str, str]:
    """Those of `--option`, and those that have a flag of their own."""
    options = named_values("--option", given)
    for name, value in with_own_flags.items():
        if value and options.setdefault(name, value) != value:
            raise InputError(f"--option and --{name.replace('_', '-')} give {name} two values.")
    return options


@contextmanager
def as_one(paths: list[Path], *, samples: bool) -> Iterator[Path]:
    """The one submission, or a temporary folder with copies of several, under their own names."""
    from scoring.core.scratch import scratch_folder
    from scoring.inputs import name_of
    from scoring.inputs.rows import PACKED_SUFFIXES, ROW_SUFFIXES

    if len(paths) == 1:
        yield paths[0]
        return
    if not samples:
        raise InputError(
            "Give one submission, or add --samples if these are samples of one model. Files for an atlas's "
            "sets go in one folder."
        )
    for path in paths:
        if not (name_of(path).lower().endswith(ROW_SUFFIXES + PACKED_SUFFIXES) or path.is_dir()):
            raise InputError(f"{path} needs a suffix that says what it is, such as .jsonl or .csv.")
    real = [path.resolve() for path in paths]
    if any(one.is_relative_to(other) for one, other in permutations(real, 2)):
        raise InputError("The same file is given twice.")
    whole = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 (a link keeps its own name)
    top = Path(os.path.commonpath(whole))
    with scratch_folder() as scratch:
        folder = scratch / (top.name or "samples")
        for path in whole:
            # A hidden file or folder would be passed over.
            copy = folder.joinpath(*(re.sub(r"^\.", "_.", part) for part in path.relative_to(top).parts))
            copy.parent.mkdir(parents=True, exist_ok=True)
            (shutil.copytree if path.is_dir() else shutil.copyfile)(path, copy)
        yield folder


def check_min_score(min_score: float | None) -> None:
    if min_score is not None and not 0 <= min_score <= 1:
        raise InputError("--min-score must be from 0 to 1.")
