"""The commands and their exit codes. Each imports what it needs when it runs, so that help is quick."""

import atexit
import gc
import io
import os
import re
import signal
import sys
import traceback
from pkgutil import resolve_name
from typing import Annotated

import typer

from leaderboard import cli
from leaderboard.cli.flags import Data
from leaderboard.cli.terminal import warn
from scoring.core.errors import InputError, NoSandboxError, ServerError, SetupError

_NO_SERVER = "With no server"
_COMMANDS = {
    "serve": ("servers:serve", None),
    "web": ("servers:web", None),
    "worker": ("servers:worker", None),
    "export": ("publish:export", None),
    "backup": ("backup:backup", None),
    "restore": ("backup:restore", None),
    "doctor": ("doctor:doctor", None),
    "score": ("score:score", _NO_SERVER),
    "compare": ("compare:compare", _NO_SERVER),
    "table": ("table:table", _NO_SERVER),
    "check": ("check:check", _NO_SERVER),
    "hunt": ("hunt:hunt", _NO_SERVER),
    "publish": ("publish:publish", _NO_SERVER),
    "submit": ("submit:submit", "With a site elsewhere"),
    "token": ("main:token", None),
    "atlas": ("atlas_add:atlas_add", None),
    "generate": ("generate:app", _NO_SERVER),
}
"""Each one's function or group in this folder, and its panel in the help."""


def make_app(wanted: str = "") -> typer.Typer:
    """With the `wanted` command alone if there is one, since each takes time to import and to set up."""
    app = typer.Typer(
        help="A leaderboard that ranks each entry by its weakest side.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        callback=_before_any_command,
    )
    for name in [wanted] if wanted in _COMMANDS else _COMMANDS:
        place, panel = _COMMANDS[name]
        command = resolve_name(f"leaderboard.cli.{place}")
        if name == "atlas":
            group = typer.Typer(help="Work with the site's atlases.", no_args_is_help=True)
            group.command("add")(command)
            app.add_typer(group, name="atlas")
        elif isinstance(command, typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=panel)
        else:
            app.command(name, rich_help_panel=panel)(command)
    passes_on = {"allow_extra_args": True, "ignore_unknown_options": True}
    app.command(context_settings=passes_on, add_help_option=False)(manage)
    return app


def _print_release(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"minrank {version('minrank')}")
        raise typer.Exit


def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", help="Print minrank's version.", callback=_print_release)
    ] = False,
) -> None:
    """Only declares the flag, whose own callback does the work."""


def token(
    username: Annotated[str, typer.Argument(help="Whom the token acts for.")],
    admin: Annotated[bool, typer.Option("--admin", help="Make the user a superuser.")] = False,
    data: Data = None,
) -> None:
    """Print a new token for a user, who is created if need be."""
    from leaderboard.cli import site

    site.open_site(data)
    from leaderboard.accounts.services import issue_token

    print(issue_token(username, admin=admin))


def manage(context: typer.Context, data: Data = None) -> None:
    """Run one of Django's management commands, such as changepassword."""
    from leaderboard.cli import site

    site.manage(context.args, data)


def tune_garbage_collector() -> None:
    """Imports and pages make many objects and little garbage. Nothing need be collected on the way out."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def _end_at_once(statuses: list[int]) -> None:
    """Python would next free its objects one by one, and after a fork each page of them costs a fault."""
    for status in statuses:
        try:
            for stream in filter(None, (sys.stderr, sys.stdout)):
                stream.flush()
        except OSError:
            os._exit(3)
        os._exit(status)


def main() -> None:
    tune_garbage_collector()
    statuses: list[int] = []
    if _COMMANDS.get("".join(sys.argv[1:2]), ("", None))[1] == _NO_SERVER:
        gc.set_threshold(300_000)  # More than its imports make. After a fork, a collection copies every page.
        atexit.register(_end_at_once, statuses)  # Before any that the command registers, so it runs after.
    cli.is_own_process = True
    # Or pydantic would search every installed package for plug-ins of its own.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # No work here gains from NumPy's threads, and their buffers count toward a task's memory limit.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # So that SIGTERM, like Ctrl-C, stops workers and removes temporary files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # So that a failed write is met while it can still be answered.
        sys.stdout.reconfigure(line_buffering=True)
    try:
        run(sys.argv[1:])
    except SystemExit as ending:
        if isinstance(ending.code, int):
            statuses.append(ending.code)
        raise


def run(arguments: list[str]) -> None:
    """Always ends by raising SystemExit."""
    try:
        for argument in arguments:
            if re.search(r"[\ud800-\udfff]", argument):
                raise InputError(f"The argument {argument} is not valid UTF-8.")
        make_app(*arguments[:1])(arguments, prog_name="minrank")
    except SystemExit as ending:
        # Typer and Rich answer a closed pipe with 1, which says that a score is too low.
        if isinstance(ending.__context__, BrokenPipeError):
            sys.exit(3)
        raise
    except InputError as error:
        warn(str(error))
        sys.exit(2)
    except SetupError as error:
        warn(f"{error}\n{error.details}".strip())
        sys.exit(3)
    except NoSandboxError as error:
        warn(str(error))
        sys.exit(3)
    except (ServerError, OSError) as error:
        warn(f"minrank could not finish, through no fault of the input: {error}")
        sys.exit(3)
    except Exception:  # noqa: BLE001 (Python would exit with 1, which says that a score is too low)
        traceback.print_exc()
        sys.exit(3)
