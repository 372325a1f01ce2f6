"""`minrank generate`."""

import secrets
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from scoring.core.errors import InputError

app = typer.Typer(help="Make an atlas: fresh path questions, or a small quiz to try.", no_args_is_help=True)


@app.command()
def paths(
    out: Annotated[Path | None, typer.Option(help="A new file. By default, standard output.")] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, help="By default a random one, which is printed.")
    ] = None,
    count: Annotated[int, typer.Option(help="How many questions.")] = 500,
    min_size: Annotated[int, typer.Option("--min-size", "--min-side", help="Rows in the smallest grid.")] = 5,
    max_size: Annotated[int, typer.Option("--max-size", "--max-side", help="Rows in the largest grid.")] = 10,
    max_goals: Annotated[int, typer.Option(help="A question has from 1 to this many goals.")] = 1,
    density: Annotated[float, typer.Option(help="Obstacles cover from a third of this share to all.")] = 0.3,
    unreachable: Annotated[float, typer.Option(help="The share of questions with no route.")] = 0.1,
    ordered: Annotated[
        float, typer.Option(help="The share of those with several goals that have an order.")
    ] = 0.5,
    prompts: Annotated[
        bool, typer.Option("--prompts", help="Give each question a prompt for a model.")
    ] = False,
) -> None:
    """Write path-planning questions as JSON Lines. The same options and seed give the same file.

    For example: minrank generate paths --count 200 --max-goals 3 --out questions.jsonl
    """
    from scoring.core.limits import Limits
    from scoring.paths.generator import GeneratorOptions, generate

    chosen = secrets.randbits(48) if seed is None else seed
    options = GeneratorOptions(chosen, count, min_size, max_size, max_goals, density, unreachable, ordered)
    pieces = generate(options, Limits.from_environment(), prompts=prompts)
    if out is None:
        sys.stdout.buffer.writelines(pieces)
    else:
        try:
            file = out.open("xb")
        except OSError as error:
            raise InputError(f"{out} cannot be made: {error.strerror}.") from None
        with file:
            file.writelines(pieces)
    if seed is None:
        print(f"To make these questions again, add --seed {chosen}", file=sys.stderr)


@app.command()
def quiz(out: Annotated[Path, typer.Option(help="A new folder.")]) -> None:
    """Write a small answer key, and the logs of two mock models that answer it.

    For example: minrank generate quiz --out paper
    """
    try:
        out.mkdir()
    except OSError as error:
        raise InputError(f"{out} cannot be made: {error.strerror}.") from None
    shutil.copytree(Path(__file__).parents[1] / "demo/quiz", out, dirs_exist_ok=True)
