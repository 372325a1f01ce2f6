"""Fetching, from registries that these tests serve themselves."""

import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from pydantic import ValidationError

from scoring.errors import InputError
from scoring.packages import Packages
from tests.in_process import minrank
from tests.scoring.verifiers.programs.test_wheels import wheel
from tests.support import SUITE, folder, need, tarred, write

METADATA = "Metadata-Version: 2.1\n"


@pytest.mark.parametrize(
    ("key", "taken", "refused"),
    [
        (
            "pip",
            ["a", "A.b_c==1.0", "a[b,c] >=1, <2"],
            ["", "-e .", "./a", "a @ file:///a", "a;b", "a\n-r b"],
        ),
        (
            "npm",
            ["a", "@s/a", "@s/a@^1.2", "a@>=1 <2"],
            ["-g", "a@..", "a@file:b", "a/b", "a@npm:b", "a@~/b"],
        ),
    ],
)
def test_only_names_and_versions_are_taken(key, taken, refused):
    assert getattr(Packages(**{key: taken}), key) == taken
    for each in refused:
        with pytest.raises(ValidationError, match="Give a name in the registry"):
            Packages(**{key: [each]})


def test_a_site_says_what_to_do_with_packages_that_were_not_fetched():
    with pytest.raises(InputError, match=r"names rule, left-pad, .* minrank submit"):
        Packages(pip=["rule==1"], npm=["left-pad"]).check_fetched({})


@pytest.fixture
def score(tmp_path, monkeypatch, sandbox):
    monkeypatch.chdir(folder(tmp_path / "program", {"verifier.py": "from rule import verify"}))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "index"))
    return partial(minrank, "score", folder(tmp_path / "suite", SUITE), ".")


@pytest.mark.slow
def test_score_fetches_wheels_and_builds_nothing(score, tmp_path):
    ran = tmp_path / "ran"
    backend = '[build-system]\nrequires = []\nbuild-backend = "b"\nbackend-path = ["."]'
    source = {"evil-1.0/pyproject.toml": backend, "evil-1.0/b.py": f"open({str(ran)!r}, 'w')"}
    sdist = write(tmp_path / "index/evil-1.0.tar.gz", tarred(source))
    write(tmp_path / "index/rule-1.0-py3-none-any.whl", wheel(metadata=METADATA))
    needy = wheel("needy", metadata=f"{METADATA}Requires-Dist: evil @ {sdist.as_uri()}\n")
    write(tmp_path / "index/needy-1.0-py3-none-any.whl", needy)
    write(tmp_path / "program/minrank.toml", 'pip = ["rule"]')
    assert "Installed rule 1.0." in score("--min-score", 1).stdout
    for name in ("evil", "needy"):
        write(tmp_path / "program/minrank.toml", f'pip = ["{name}"]')
        assert "pip could not fetch the packages" in score(status=2).stderr
    assert not ran.exists()


@pytest.mark.slow
def test_score_fetches_from_npm_and_runs_no_script_and_obeys_no_project(score, tmp_path, monkeypatch):
    need(shutil.which("npm"), "npm is not on PATH")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "registry")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        about = {"name": "rule", "version": "1.2.3", "scripts": {"install": f"touch {tmp_path}/ran"}}
        code = "module.exports = (text) => text.startsWith('good');"
        write(
            tmp_path / "registry/r.tgz",
            tarred({"package/package.json": json.dumps(about), "package/index.js": code}),
        )
        versions = {"1.2.3": about | {"dist": {"tarball": f"{address}/r.tgz"}}}
        write(tmp_path / "registry/rule", json.dumps({"name": "rule", "versions": versions}))
        for name, value in (("registry", address), ("cache", tmp_path / "cache"), ("noproxy", "127.0.0.1")):
            monkeypatch.delenv(f"NPM_CONFIG_{name.upper()}", raising=False)
            monkeypatch.setenv(f"npm_config_{name}", str(value))
        program = {
            "minrank.toml": 'npm = ["rule@1"]\ncommand = "node v.js"',
            "v.js": "process.exit(require('rule')(require('fs').readFileSync(0, 'utf8')) ? 0 : 1);",
            "package.json": json.dumps({"dependencies": {"absent": "1"}}),
        }
        folder(tmp_path / "program", program)
        assert "Installed rule 1.2.3." in score("--min-score", 1).stdout
        server.shutdown()
    assert not (tmp_path / "ran").exists()
