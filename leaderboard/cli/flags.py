"""The flags that several commands share. A command takes a whole group of them as one parameter."""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, is_dataclass
from functools import cache, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

from leaderboard import cli
from leaderboard.cli.terminal import progress_bar
from scoring.atlas.options import Flag, ReadOptions
from scoring.core.errors import InputError
from scoring.core.named_values import named_values

if TYPE_CHECKING:
    from scoring.evaluation.local import LocalRunner

READING, SUBMITTING, JUDGING = "Reading the atlas", "Reading the submission", "Judging"


def described(panel: str | None, metavar: str | None, text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel)


Data = Annotated[Path | None, typer.Option(help="The site's folder. Else MINRANK_DATA, else ./minrank-data.")]
Atlas = Annotated[Path, typer.Argument(help="The cases and their answers: a file, a folder or an archive.")]
Rule = Annotated[
    list[str] | None,
    described(
        JUDGING,
        "NAME=VALUE",
        "A rule of the atlas, such as crash_is_wrong=true or output=json. Can be repeated.",
    ),
]
RequireSandbox = Annotated[
    bool,
    typer.Option(
        "--require-sandbox/--no-sandbox",
        help="Where a program cannot be isolated: exit with 3, or run it unprotected.",
        rich_help_panel=JUDGING,
    ),
]


@dataclass(frozen=True)
class Judging:
    track: Annotated[str, described(JUDGING, None, "The track to enter. By default, the atlas's first.")] = ""
    rule: Rule = None
    timeout: Annotated[float | None, described(JUDGING, "SECONDS", "A program's time for each case.")] = None
    memory: Annotated[int | None, described(JUDGING, "MB", "A program's memory for each case.")] = None
    jobs: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Cases to run at once. By default, one for each core."),
    ] = None
    require_sandbox: RequireSandbox = True

    @contextmanager
    def runner(self) -> "Iterator[LocalRunner]":
        """A packed atlas's files last until the block ends."""
        from scoring.core.scratch import scratch_folder
        from scoring.evaluation.child import share_imports
        from scoring.evaluation.local import LocalRunner, local_limits
        from scoring.sandbox import isolation_problem

        limits, rules = local_limits(self.timeout, self.memory), named_values("--rule", self.rule)
        if cli.is_own_process:
            share_imports()
        with scratch_folder() as scratch:
            yield LocalRunner(
                limits,
                self.track,
                rules,
                self.jobs,
                self.require_sandbox,
                progress_bar if sys.stderr.isatty() else None,
                scratch,
                cache(isolation_problem),
            )


@dataclass(frozen=True)
class Submitting:
    """A submission's options. Every field but `option` is short for `--option NAME=VALUE`."""

    command: Annotated[str, described(SUBMITTING, None, "How to run it, such as 'sh check.sh {path}'.")] = ""
    id_field: Annotated[
        str, described(SUBMITTING, None, "Where a row of answers has its id, such as doc.id.")
    ] = ""
    answer_field: Annotated[
        str, described(SUBMITTING, None, "Where it has its answer, such as resps.0.0.")
    ] = ""
    samples: Annotated[
        bool,
        described(
            SUBMITTING,
            None,
            "Average several files of answers, or rows that share an id, as samples of one model.",
            "--samples",
        ),
    ] = False
    option: Annotated[
        list[str] | None,
        described(
            SUBMITTING, "NAME=VALUE", "Any option of the atlas's kind, such as a plug-in's. Can be repeated."
        ),
    ] = None

    def options(self) -> dict[str, str]:
        options = named_values("--option", self.option)
        for name, given in vars(self).items():
            value = "true" if given is True else given
            if name != "option" and value and options.setdefault(name, value) != value:
                raise InputError(f"--option and --{name.replace('_', '-')} give {name} two values.")
        return options


class Without:
    """Annotates a group, for a command that has no use for these of its flags."""

    def __init__(self, *names: str) -> None:
        self.names = names


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the flags of each parameter that is a dataclass, and calls the command with that dataclass.

    Such a parameter is keyword-only. If it has a default, the flags take theirs from that.
    """
    parameters: list[inspect.Parameter] = []
    groups: dict[str, tuple[Any, list[str]]] = {}
    for parameter in inspect.signature(command).parameters.values():
        group, without = get_args(parameter.annotation) or (parameter.annotation, Without())
        if is_dataclass(group):
            defaults = group if parameter.default is parameter.empty else parameter.default
            own = [flag for flag in _flags(defaults) if flag.name not in without.names]
            make = ReadOptions.from_flags if group is ReadOptions else group
            groups[parameter.name] = make, [flag.name for flag in own]
            parameters += own
        else:
            parameters.append(parameter)

    @wraps(command)
    def run(**given: Any) -> None:
        for name, (make, flags) in groups.items():
            given[name] = make(**{flag: given.pop(flag) for flag in flags})
        command(**given)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _flags(defaults: Any) -> Iterator[inspect.Parameter]:
    for field in fields(defaults):
        annotation, default = field.type, getattr(defaults, field.name)
        match get_args(annotation):
            case (value_type, Flag() as flag):
                if flag.from_file:
                    value_type, default = Path | None, None
                annotation = Annotated[value_type, described(READING, flag.metavar, flag.help)]
            case (_, typer.models.OptionInfo()):
                pass
            case _:
                continue
        yield inspect.Parameter(
            field.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
        )


def check_min_score(min_score: float | None) -> None:
    if min_score is not None and not 0 <= min_score <= 1:
        raise InputError("--min-score must be from 0 to 1.")
