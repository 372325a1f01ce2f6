"""Puts a new site in a folder, which is left with the old site or the new one, whole.

The folder itself stays, since it may be a mount point, a link's target or somebody's working folder. The new
site is copied to the same file system, and then the few names at the folder's top are swapped. A file whose
content is the same is not written again.
"""

import errno
import fcntl
import filecmp
import os
import shutil
import signal
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from scoring.core.errors import InputError, ServerError
from scoring.core.scratch import opened_folder

_LISTING, _WORK = ".minrank-files", ".minrank-new"


def check_replaceable(out: Path) -> None:
    if out.exists() and not (
        out.is_dir()
        and (
            (out / _LISTING).is_file()
            or _names(out) <= {"lost+found", ".git", "history.json", _WORK}
            or any((work / "new" / _LISTING).is_file() for work in _work_folders(out.resolve()))
        )
    ):
        raise InputError(f"{out} exists, and minrank did not write it. Name a new or an empty folder.")


class _Site:
    """A drawn site, whose pages and names may have blanks to be filled."""

    def __init__(self, folder: Path, blanks: Mapping[str, str]) -> None:
        self._blanks = [(blank.encode(), text.encode()) for blank, text in blanks.items()]
        self.files = {self._filled(name.encode()).decode(): folder / name for name in _files(folder)}

    def is_at(self, name: str, path: Path) -> bool:
        if path.is_symlink() or not path.is_file():
            return False
        if name.endswith(".html"):
            return path.read_bytes() == self._filled(self.files[name].read_bytes())
        filecmp.clear_cache()
        return filecmp.cmp(self.files[name], path, shallow=False)

    def write(self, name: str, path: Path) -> None:
        if name.endswith(".html"):
            path.write_bytes(self._filled(self.files[name].read_bytes()))
        else:
            shutil.copyfile(self.files[name], path)

    def _filled(self, content: bytes) -> bytes:
        for blank, text in self._blanks:
            content = content.replace(blank, text)
        return content


def replace(out: Path, drawn: Path, blanks: Mapping[str, str] | None = None) -> tuple[int, int]:
    """Files that somebody else put in `out`, such as a CNAME, stay.

    Returns how many files were written, and how many the site has.
    """
    check_replaceable(out)
    folder, site = out.resolve(), _Site(drawn, blanks or {})
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with opened_folder(folder) as lock:
            with suppress(OSError):  # Not every file system can lock a folder.
                fcntl.flock(lock, fcntl.LOCK_EX)
            for left in _work_folders(folder):
                if (left / "new" / _LISTING).exists():  # The machine stopped during a swap.
                    _swap(left, folder)
                shutil.rmtree(left, ignore_errors=True)
            changed = {name for name in site.files if not site.is_at(name, folder / name)}
            if changed or _listed(folder) != site.files.keys():
                _swap(_stage(folder, site, changed), folder)
    except OSError as error:
        raise ServerError(
            f"the new site cannot be written ({error.strerror}), so {out} is as it was."
        ) from None
    return len(changed), len(site.files)


def _work_folders(out: Path) -> tuple[Path, Path]:
    return out / _WORK, out.parent / f".{out.name}{_WORK}"


def _stage(out: Path, site: _Site, changed: set[str]) -> Path:
    """Gives a folder whose `new` holds each name at the site's top that changes, with all that is in it."""
    work, beside = _work_folders(out)
    work.mkdir()
    # Outside is better, where nothing is served or committed. A mount point does not allow that.
    with suppress(OSError):
        work = work.rename(beside)
    try:
        (work / "old").mkdir()
        files = set(site.files)
        gone = _listed(out) - files
        tops = _tops(changed | gone)
        there = {f"{top}/{name}" for top in tops & _names(out) for name in _files(out / top)}
        kept = (there | {name for name in files if name.partition("/")[0] in tops}) - changed - gone
        for folder in {"", *(name.rpartition("/")[0] for name in changed | kept)}:
            (work / "new" / folder).mkdir(parents=True, exist_ok=True)
        for name in changed:
            site.write(name, work / "new" / name)
        for name in kept:
            try:
                os.link(out / name, work / "new" / name, follow_symlinks=False)
            except OSError:  # Not every file system has hard links.
                shutil.copy2(out / name, work / "new" / name, follow_symlinks=False)
        # It comes last and moves last, so it is in `new` for as long as a swap is due.
        (work / _LISTING).write_text("\n".join(sorted(files)))
        (work / _LISTING).rename(work / "new" / _LISTING)
    except BaseException:
        shutil.rmtree(work, ignore_errors=True)
        raise
    return work


def _swap(work: Path, out: Path) -> None:
    """In a process of its own, which finishes even if this one, or its whole group, is killed."""
    coming, moves = _names(work / "new"), []
    gone = _tops(_listed(out) - _listed(work / "new"))
    going = ((gone | coming) & _names(out)) - _names(work / "old")
    for name in (*(going | coming) - {_LISTING}, _LISTING):
        if name in going:
            moves.append((out / name, work / "old" / name))
        if name in coming:
            moves.append((work / "new" / name, out / name))
    if not (child := os.fork()):
        code = errno.EINTR
        try:
            signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
            os.setsid()
            code = _move_all(moves)
            shutil.rmtree(work, ignore_errors=True)
        finally:
            os._exit(code)
    try:
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    except KeyboardInterrupt:
        with suppress(ChildProcessError):
            os.waitpid(child, 0)
        raise
    if code < 0:
        raise ServerError("the swap of the sites was killed. Run the command again.")
    if code:
        raise OSError(code, os.strerror(code))


def _move_all(moves: list[tuple[Path, Path]]) -> int:
    """All of them, or else none and the number of the error."""
    for done, (source, target) in enumerate(moves):
        try:
            _move(source, target)
        except OSError as error:
            for back, moved in reversed(moves[:done]):
                moved.rename(back)
            return error.errno or errno.EIO
    return 0


def _move(source: Path, target: Path) -> None:
    try:
        source.rename(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        shutil.move(source, target)  # A folder that came with a container's image can only be copied.


def _listed(out: Path) -> set[str]:
    return set((out / _LISTING).read_text().splitlines()) if (out / _LISTING).exists() else set()


def _tops(paths: set[str]) -> set[str]:
    return {path.partition("/")[0] for path in paths}


def _names(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir()}


def _files(folder: Path) -> set[str]:
    """With links, which are not followed."""
    found = set()
    for here, folders, names in os.walk(folder):
        inside = "" if here == str(folder) else f"{os.path.relpath(here, folder)}/"
        found |= {inside + name for name in (*names, *(f for f in folders if Path(here, f).is_symlink()))}
    return found
