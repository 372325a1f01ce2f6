"""`minrank backup` and `minrank restore`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from leaderboard.cli.flags import Data
from leaderboard.cli.site import choose_site, has_site, load_site, open_site
from leaderboard.storage.datafolder import data_folder
from scoring.core.display import counted
from scoring.core.errors import InputError, ServerError

if TYPE_CHECKING:
    from leaderboard.backups.archive import Manifest


def backup(file: Annotated[Path, typer.Argument(help="A new file.")], data: Data = None) -> None:
    """Save the site's database and files in one file. The site can keep running."""
    choose_site(data)
    if not has_site():
        raise InputError(f"{data_folder()} holds no site. Name one with --data.")
    # It does not migrate, so that a site can be saved just before an upgrade's migration.
    with load_site(data):
        from leaderboard.backups.archive import back_up

        _report(back_up(file), f"Saved to {file}")


def restore(file: Annotated[Path, typer.Argument(help="From minrank backup.")], data: Data = None) -> None:
    """Check a backup, and restore it onto an empty site."""
    if not file.is_file():
        raise InputError(f"There is no file {file}.")
    open_site(data)
    with load_site(data):
        from leaderboard.backups import archive

        manifest = archive.restore(file)
    _report(manifest, f"Restored the site as it was at {manifest.made_at:%Y-%m-%d %H:%M:%S} UTC")


def _report(manifest: "Manifest", done: str) -> None:
    rows = sum(table.rows for table in manifest.tables.values())
    print(f"{done}: {counted(rows, 'row')} and {counted(len(manifest.files), 'file')}.")
    if manifest.lost:
        raise ServerError(
            f"the backup holds all but {counted(len(manifest.lost), 'file')} that the site's storage had "
            f"lost or damaged: {', '.join(manifest.lost)}"
        )
