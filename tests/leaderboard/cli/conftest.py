import pytest

from scoring.core.errors import InputError
from tests import in_process


@pytest.fixture
def minrank(tmp_path, monkeypatch):
    """Runs a command in an empty folder. A refusal is raised."""

    def minrank(*arguments):
        done = in_process.run(*arguments)
        if done.returncode == 2:
            raise InputError(done.stderr.strip())
        assert done.returncode < 2, done.stderr
        return done

    monkeypatch.chdir(tmp_path)
    return minrank
