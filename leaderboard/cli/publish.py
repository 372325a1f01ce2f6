"""`minrank publish` and `minrank export`."""

import fcntl
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from leaderboard.cli import flags
from leaderboard.cli.site import choose_site, has_site, open_site
from leaderboard.cli.terminal import warn
from leaderboard.storage.datafolder import data_folder
from scoring.core.display import counted
from scoring.core.errors import InputError, ServerError
from scoring.core.scratch import scratch_folder

if TYPE_CHECKING:
    from leaderboard.publishing.board_file import BoardFile
    from leaderboard.publishing.folders import Published

_Out = Annotated[Path, typer.Option(metavar="FOLDER", help="A new folder, or one that minrank wrote.")]
_Against = Annotated[
    Path | None,
    typer.Option(metavar="OLD_SITE", help="Print what changed since this published folder, as Markdown."),
]
# Whatever would lead to the database, queue or files of a site that runs on this machine.
_OTHER_SITE = ("DATABASE_URL", "REDIS_URL", "MINRANK_S3_BUCKET", "MINRANK_URL")
_INTERRUPTED = 130
_NO_QUOTAS = {f"MINRANK_LIMIT_{name}": "100000" for name in ("UPLOADS_A_MINUTE", "ENTRY_NAMES")}


def publish(
    board_file: Annotated[Path, typer.Argument(metavar="BOARD", help="A board.toml.")],
    out: _Out,
    against: _Against = None,
    cache: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Where results are kept. By default, in ~/.cache/minrank."),
    ] = None,
    require_sandbox: flags.RequireSandbox = True,
    despite_audit: Annotated[
        bool, typer.Option("--despite-audit", help="Publish an atlas whose audit has an error.")
    ] = False,
) -> None:
    """Score the entries of a board.toml, and write their board as a static site.

    An entry that cannot be scored is listed with its reason. The rest are published, and it exits with 1.
    """
    from leaderboard.publishing import folders, replacing
    from leaderboard.publishing.board_file import BoardFile

    board = BoardFile.read(board_file)
    replacing.check_replaceable(out)
    before = folders.Published.read(against) if against else []
    cache = _cache_folder(board_file, board, cache)
    inputs = [
        board_file.parent / name for name in (board.atlas.path, *(e.path for e in board.entries)) if name
    ]
    for inner, outer in (
        (cache, out),
        (out, cache),
        *((own, each) for own in (out, cache) for each in inputs),
    ):
        if inner.resolve().is_relative_to(outer.resolve()):
            raise InputError(f"{inner} would be inside {outer}. Name another --out or --cache.")
    cache.mkdir(parents=True, exist_ok=True)
    with _failing_in_one_line(out), (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        (cache / ".gitignore").write_text("*\n")  # It holds closed and private cases.
        how = {"require_sandbox": require_sandbox, "despite_audit": despite_audit}
        site, blanks, complete = _build(board, board_file.parent, cache, [out, *filter(None, [against])], how)
        _hand_over(site, out, before, blanks)
    if not complete:
        raise typer.Exit(1)


@contextmanager
def _failing_in_one_line(out: Path) -> Iterator[None]:
    from django.db import OperationalError

    try:
        yield
    except KeyboardInterrupt:
        warn(f"Interrupted. Nothing in {out} is half written.")
        raise typer.Exit(_INTERRUPTED) from None
    except OperationalError as error:
        raise ServerError(f"the database cannot be used ({error})") from None


def _cache_folder(board_file: Path, board: "BoardFile", chosen: Path | None) -> Path:
    """It holds a site, whose atlas cannot change its kind. A chosen one also serves a moved checkout."""
    if chosen:
        return chosen / f"site-{board.atlas.kind}".rstrip("-")
    key = hashlib.sha256(os.fsencode(f"{board_file.resolve()} {board.atlas.kind}")).hexdigest()[:16]
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "minrank", key)


def _build(
    board: "BoardFile", folder: Path, cache: Path, published: list[Path], how: dict[str, bool]
) -> tuple[Path, dict[str, str], bool]:
    """The folder with the pages, what fills their blanks, and whether every entry is on them."""
    for name in _OTHER_SITE:
        os.environ.pop(name, None)
    os.environ.update(_NO_QUOTAS)
    open_site(cache / "data", quiet=True)

    import logging

    from leaderboard.publishing.building import BoardBuilder
    from leaderboard.publishing.history import History
    from leaderboard.publishing.kept_pages import pages_of

    logging.getLogger("leaderboard").setLevel(logging.CRITICAL)
    with scratch_folder() as scratch:
        builder = BoardBuilder(board, folder, scratch, warn, History.read(*published))
        atlas = builder.build(**how)
    for name, reason in builder.unscored:
        warn(f"{name} is not on the board. {reason}")
    return *pages_of(atlas, board, builder, cache, warn), not builder.unscored


def export(
    slug: Annotated[str, typer.Argument(help="The atlas's name in its address.")],
    out: _Out,
    against: _Against = None,
    data: flags.Data = None,
) -> None:
    """Write one of the site's atlases as a static site, as a visitor sees it."""
    from leaderboard.publishing import folders, replacing

    replacing.check_replaceable(out)
    before = folders.Published.read(against) if against else []
    choose_site(data)
    if not has_site():
        raise InputError(f"There is no site in {data_folder()}. Name its folder with --data.")
    with _failing_in_one_line(out), scratch_folder() as scratch:
        open_site(data, migrate=False)
        from leaderboard.backups.tables import snapshot
        from leaderboard.publishing.export import export_site

        with snapshot():
            export_site(slug, scratch / "site", warn)
        _hand_over(scratch / "site", out, before, {})


def _hand_over(site: Path, out: Path, before: "list[Published]", blanks: dict[str, str]) -> None:
    from leaderboard.publishing import folders, replacing

    written, files = replacing.replace(out, site, blanks)
    same = f", and left {files - written:,} as they were" if written < files else ""
    warn(f"Wrote {counted(written, 'file')}{same}. Open {out / 'index.html'}")
    for place, (old, new) in enumerate(
        zip(before, folders.Published.read(site) if before else [], strict=False)
    ):
        if not place or old.rows or new.rows:
            print(f"\n### Track {place + 1}\n" if place else "", folders.changes(old, new), sep="")
