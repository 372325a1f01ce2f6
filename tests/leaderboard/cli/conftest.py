import pytest
from typer.testing import CliRunner

from leaderboard.cli.main import app


@pytest.fixture
def minrank(tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder. A refusal is raised."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
