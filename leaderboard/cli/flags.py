"""The flags that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

_READING = "Reading the atlas"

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
Jobs = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Cases to run at once. By default, one for each core.")
]
