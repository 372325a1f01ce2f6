"""The last step of the page on verifiers: from a suite's zip to a board."""

import re
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest

from leaderboard.cli import site
from tests.scoring.verifiers.test_docs import PAGE
from tests.support import PERFECT, SUITE, blocks, eventually, folder, write, zipped

pytestmark = pytest.mark.usefixtures("transactional_db")


def test_the_suite_goes_on_a_site_and_the_entry_is_ranked(
    minrank, live_server, worker, client, tmp_path, monkeypatch
):
    monkeypatch.setattr(site, "open_site", lambda data: None)
    cases = {name.replace(".txt", ".toml"): text for name, text in SUITE.items()}
    listing = "\n".join(name for name in cases if "loud" not in name)
    write(tmp_path / "toml-test-main.zip", zipped(cases | {"files-toml-1.0.0": listing}))
    folder(tmp_path / "entry", {"verifier.py": PERFECT})
    script = blocks(PAGE, "sh")[1].replace("http://127.0.0.1:8000", live_server.url)
    adding, token, submitting = map(shlex.split, re.findall(r"minrank ([^)\n]*)", script))

    assert "4 valid and 1 invalid cases" in minrank(*adding).stdout
    monkeypatch.setenv("MINRANK_TOKEN", minrank(*token).stdout.strip())
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(minrank, *submitting)
        eventually(lambda: worker.work() or waiting.done())
    assert "The entry tomlkit has rank 1." in waiting.result().stdout
    assert b"tomlkit" in client.get("/atlases/toml/").content
