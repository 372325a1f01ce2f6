"""The commands and their exit codes. Each imports what it needs when it runs, so that help is quick."""

import atexit
import gc
import io
import os
import re
import signal
import sys
import traceback
from typing import Annotated

import typer

from leaderboard import cli
from leaderboard.cli import generate, site
from leaderboard.cli.atlas_add import atlas_add
from leaderboard.cli.backup import backup, restore
from leaderboard.cli.check import check
from leaderboard.cli.compare import compare
from leaderboard.cli.doctor import doctor
from leaderboard.cli.flags import Data
from leaderboard.cli.hunt import hunt
from leaderboard.cli.publish import export, publish
from leaderboard.cli.score import score
from leaderboard.cli.servers import serve, web, worker
from leaderboard.cli.submit import submit
from leaderboard.cli.table import table
from leaderboard.cli.terminal import warn
from scoring.core.errors import InputError, NoSandboxError, ServerError, SetupError

_NO_SERVER = "With no server"

app = typer.Typer(
    help="A leaderboard that ranks each entry by its weakest side.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
atlas_app = typer.Typer(help="Work with the site's atlases.", no_args_is_help=True)
atlas_app.command("add")(atlas_add)
app.add_typer(atlas_app, name="atlas")
app.add_typer(generate.app, name="generate", rich_help_panel=_NO_SERVER)
for on_site in (serve, web, worker, export, backup, restore, doctor):
    app.command()(on_site)
for local in (score, compare, table, check, hunt, publish):
    app.command(rich_help_panel=_NO_SERVER)(local)
app.command(rich_help_panel="With a site elsewhere")(submit)


def _print_release(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"minrank {version('minrank')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", help="Print minrank's version.", callback=_print_release)
    ] = False,
) -> None:
    """Only declares the flag, whose own callback does the work."""


@app.command()
def token(
    username: Annotated[str, typer.Argument(help="Whom the token acts for.")],
    admin: Annotated[bool, typer.Option("--admin", help="Make the user a superuser.")] = False,
    data: Data = None,
) -> None:
    """Print a new token for a user, who is created if need be."""
    site.open_site(data)
    from leaderboard.accounts.services import issue_token

    print(issue_token(username, admin=admin))


@app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True}, add_help_option=False
)
def manage(context: typer.Context, data: Data = None) -> None:
    """Run one of Django's management commands, such as changepassword."""
    site.manage(context.args, data)


def tune_garbage_collector() -> None:
    """Imports and pages make many objects and little garbage. Nothing need be collected on the way out."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def main() -> None:
    tune_garbage_collector()
    cli.is_own_process = True
    # No work here gains from NumPy's threads, and their buffers count toward a task's memory limit.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # So that SIGTERM, like Ctrl-C, stops workers and removes temporary files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # So that a failed write is met while it can still be answered.
        sys.stdout.reconfigure(line_buffering=True)
    run(sys.argv[1:])


def run(arguments: list[str]) -> None:
    """Always ends by raising SystemExit."""
    try:
        for argument in arguments:
            if re.search(r"[\ud800-\udfff]", argument):
                raise InputError(f"The argument {argument} is not valid UTF-8.")
        app(arguments, prog_name="minrank")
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
