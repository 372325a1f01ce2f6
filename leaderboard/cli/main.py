"""The commands and their flags. Each imports what it needs when it runs, so that help is quick."""

import atexit
import gc
import io
import os
import re
import signal
import sys
import traceback
from pathlib import Path
from typing import Annotated

import typer

from leaderboard import cli
from leaderboard.cli import generate
from leaderboard.cli.atlas_add import atlas_add
from leaderboard.cli.check import check
from leaderboard.cli.compare import compare
from leaderboard.cli.flags import Data
from leaderboard.cli.hunt import hunt
from leaderboard.cli.publish import export, publish
from leaderboard.cli.score import score
from leaderboard.cli.submit import submit
from leaderboard.cli.table import table
from scoring.core.display import printable
from scoring.core.errors import InputError, NoSandboxError, ServerError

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

Host = Annotated[str, typer.Option(help="The address to listen on. 0.0.0.0 lets other machines in.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on. 0 picks a free one.")]
Workers = Annotated[
    int, typer.Option(min=1, help="How many programs run at once. Answer files get one more.")
]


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
def serve(
    demo: Annotated[bool, typer.Option("--demo", help="Add a demo atlas with scored entries.")] = False,
    host: Host = "127.0.0.1",
    port: Port = 8000,
    data: Data = None,
    workers: Workers = 2,
) -> None:
    """Run the whole site on this machine: the pages and a worker."""
    from leaderboard.cli import servers

    servers.serve(data, host, port, workers=workers, demo=demo)


@app.command()
def web(host: Host = "127.0.0.1", port: Port = 8000, data: Data = None) -> None:
    """Run the pages alone. Run `minrank manage migrate` first."""
    from leaderboard.cli import servers

    servers.web(data, host, port)


@app.command()
def worker(
    data: Data = None,
    workers: Workers = 2,
    heartbeat: Annotated[Path | None, typer.Option(help="A file to touch while it is healthy.")] = None,
    tethered: Annotated[bool, typer.Option("--tethered", hidden=True)] = False,
) -> None:
    """Run a worker alone. Run `minrank manage migrate` first."""
    from leaderboard.cli import servers

    servers.worker(data, workers, tethered=tethered, heartbeat=heartbeat)


for command in (score, compare, table, check, hunt, publish):
    app.command(rich_help_panel=_NO_SERVER)(command)
app.command(rich_help_panel="With a site elsewhere")(submit)
app.command()(export)


@app.command()
def token(
    username: Annotated[str, typer.Argument(help="Whom the token acts for.")],
    admin: Annotated[bool, typer.Option("--admin", help="Make the user a superuser.")] = False,
    data: Data = None,
) -> None:
    """Print a new token for a user, who is created if need be."""
    from leaderboard.cli.site import open_site

    open_site(data)
    from leaderboard.accounts.services import issue_token

    print(issue_token(username, admin=admin))


@app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True}, add_help_option=False
)
def manage(context: typer.Context, data: Data = None) -> None:
    """Run one of Django's management commands, such as changepassword."""
    from leaderboard.cli import site

    site.manage(context.args, data)


@app.command()
def backup(file: Annotated[Path, typer.Argument(help="A new file.")], data: Data = None) -> None:
    """Save the site's database and files in one file. The site can keep running."""
    from leaderboard.cli.backup import make_backup

    make_backup(file, data)


@app.command()
def restore(file: Annotated[Path, typer.Argument(help="From minrank backup.")], data: Data = None) -> None:
    """Check a backup, and restore it onto an empty site."""
    from leaderboard.cli.backup import restore_backup

    restore_backup(file, data)


@app.command()
def doctor(data: Data = None) -> None:
    """Check this machine and the site on it, and say how to mend what is wrong."""
    from leaderboard.cli.doctor import examine

    findings = list(examine(data))
    for finding in findings:
        print(printable(f"{finding.level:<8}{finding.topic:<10}{finding.text}"))
    if any(finding.level == "error" for finding in findings):
        raise typer.Exit(1)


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
        print(printable(str(error)), file=sys.stderr)
        sys.exit(2)
    except NoSandboxError as error:
        print(printable(str(error)), file=sys.stderr)
        sys.exit(3)
    except (ServerError, OSError) as error:
        print(printable(f"minrank could not finish, through no fault of the input: {error}"), file=sys.stderr)
        sys.exit(3)
    except Exception:  # noqa: BLE001 (Python would exit with 1, which says that a score is too low)
        traceback.print_exc()
        sys.exit(3)
