import os
import subprocess
import sys
import tempfile

import pytest

from scoring.core.scratch import scratch_folder
from tests.support import write

KILLED = """
import os
from scoring.core.scratch import scratch_folder
with scratch_folder() as folder:
    (folder / "file").touch()
    os.kill(os.getpid(), 9)
"""


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def left_after_a_while(tmp_path):
    for path in tmp_path.iterdir():
        os.utime(path, (0, 0))
    with scratch_folder():
        pass
    return set(tmp_path.iterdir())


def test_the_folder_of_a_killed_process_is_removed_by_the_next(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED], check=False)
    assert len(list(tmp_path.glob("*/file"))) == 1
    assert left_after_a_while(tmp_path) == set()


def test_a_folder_in_use_and_other_peoples_files_stay(tmp_path):
    data = write(tmp_path / "minrank-data/file", "").parent
    (link := tmp_path / "minrank-link.scratch").symlink_to(data)
    with scratch_folder() as in_use:
        assert left_after_a_while(tmp_path) == {data, link, in_use}
    assert (data / "file").exists()
