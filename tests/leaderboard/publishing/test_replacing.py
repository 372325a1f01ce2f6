"""Whatever stops it, the folder holds the old site or the new one, with others' files."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from leaderboard.publishing.replacing import replace
from scoring.core.errors import ServerError
from tests.support import folder

OLD = {"index.html": "old", "gone/a.html": "old", "cases/old.html": "old"}
NEW = {"index.html": "new", "added/a.html": "new", "cases/new.html": "new"}
THEIRS = {"CNAME": "mine", ".git/HEAD": "mine", "cases/notes/mine.txt": "mine", "gone/mine.txt": "mine"}
REPLACE = """
import sys
from pathlib import Path
from leaderboard.publishing.replacing import replace
replace(*map(Path, sys.argv[1:]))
"""


@pytest.fixture(autouse=True)
def _fresh_site():
    """These need no database."""


def held(out):
    files = (path for path in out.rglob("*") if path.is_file() and path.name != ".minrank-files")
    return {path.relative_to(out).as_posix(): path.read_text() for path in files}


@pytest.fixture
def out(tmp_path):
    replace(tmp_path / "home/out", folder(tmp_path / "old", OLD))
    return folder(tmp_path / "home/out", THEIRS)


@pytest.mark.parametrize("named", ["out", "link", "."])
def test_the_folder_itself_and_others_files_stay(out, tmp_path, monkeypatch, named):
    (link := out.with_name("link")).symlink_to(out)
    monkeypatch.chdir(out if named == "." else out.parent)
    before = out.stat().st_ino
    assert replace(Path(named), folder(tmp_path / "new", NEW)) == (3, 3)
    assert (held(out), out.stat().st_ino, link.is_symlink()) == (NEW | THEIRS, before, True)
    assert sorted(out.parent.iterdir()) == [link, out]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.parametrize("moment", ["copying", "swapping"])
def test_a_kill_leaves_one_whole_site(out, tmp_path, number, moment):
    new = NEW | {f"page{n}.html": "new" for n in range(400)}
    sign = out.with_name(".out.minrank-new") / ("new" if moment == "copying" else "old/gone")
    argv = [sys.executable, "-c", REPLACE, out, folder(tmp_path / "new", new)]
    with subprocess.Popen(argv, start_new_session=True, stderr=subprocess.PIPE) as process:
        while not sign.exists() and process.poll() is None:
            pass
        if process.poll() is None:
            os.killpg(process.pid, number)
        process.communicate()
    assert held(out) in ([OLD | THEIRS] if moment == "copying" else []) + [new | THEIRS]
    replace(out, tmp_path / "old")
    assert (held(out), list(out.parent.iterdir())) == (OLD | THEIRS, [out])


@pytest.mark.parametrize("moves", range(9))
@pytest.mark.parametrize("stop", ["an error", "a power cut"])
def test_a_swap_that_stops_is_undone_or_finished_later(out, tmp_path, monkeypatch, moves, stop):
    rename, done = Path.rename, []

    def failing(source, target):
        done.append(source)
        if len(done) == moves + 3:  # Two come before the swap.
            if stop == "a power cut":
                os.kill(os.getpid(), signal.SIGKILL)
            raise PermissionError(13, "Permission denied")
        return rename(source, target)

    with monkeypatch.context() as patch, pytest.raises(ServerError, match=r"is as it was|was killed"):  # noqa: PT012
        patch.setattr(Path, "rename", failing)
        replace(out, folder(tmp_path / "new", NEW))
    if stop == "an error":
        assert held(out) == OLD | THEIRS
    replace(out, tmp_path / "old")
    assert held(out) == OLD | THEIRS


@pytest.mark.parametrize("fits", [True, False])
def test_a_mount_point_keeps_its_old_site_when_the_disk_fills(out, tmp_path, sandbox, fits):
    new = NEW | {"large.html": "x" * (10 if fits else 2 << 20)}
    (mount := tmp_path / "mount").mkdir()
    script = 'cp -a "$1/." "$2"; "$4" -c "$0" "$2" "$3"; cp -a "$2" "$2-after"'
    argv = ["bwrap", "--dev-bind", "/", "/", "--size", str(1 << 20), "--tmpfs", mount, "sh", "-c", script]
    argv += [REPLACE, out, mount, folder(tmp_path / "new", new), sys.executable]
    said = subprocess.run(argv, capture_output=True, text=True, check=True).stderr
    assert held(tmp_path / "mount-after") == (new if fits else OLD) | THEIRS
    assert (f"(No space left on device), so {mount} is as it was." in said) != fits
