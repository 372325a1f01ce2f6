"""Fetching, from registries that these tests serve themselves."""

import json
import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from pydantic import ValidationError

from scoring.core.errors import InputError
from scoring.inputs import Budget, Source
from scoring.sandbox.packages import Packages, pack
from tests.in_process import minrank
from tests.scoring.verifiers.programs.test_wheels import wheel
from tests.support import SUITE, folder, need, tarred, unzipped, write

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


@pytest.mark.parametrize(
    ("named", "files", "place"),
    [
        ({"pip": ["Rule[x]>=2, <3"]}, ["wheels/rule-1.0-py3-none-any.whl"], "wheels/rule-1.0-py3"),
        (
            {"pip": ["rule==2"]},
            ["wheels/rule-2.0-py3-none-any.whl", "rule-1.0.dist-info/METADATA"],
            "rule-1.0.dist",
        ),
        ({"npm": ["@s/rule@^2"]}, ["node_modules/@s/rule/package.json"], "node_modules/@s/rule"),
        ({"npm": ["rule@1", "rule@2"]}, ["node_modules/rule/package.json"], "node_modules/rule"),
    ],
)
def test_a_site_refuses_another_version_than_the_pin(tmp_path, named, files, place):
    with pytest.raises(InputError, match=rf"is asked for, but {place}.* is version 1\.0"):
        Packages(**named).check_fetched(dict.fromkeys(files, write(tmp_path / "a", '{"version": "1.0.0"}')))


@pytest.mark.parametrize(
    ("wanted", "inside", "outside"),
    [
        (">= 1 <3 || 4.x", "2.9.9 4.1.0", "3.0.0 1.3.0-beta banana"),
        ("next", "1.0.0 2.0.0-rc.1", ""),
    ],
)
def test_an_npm_pin_is_a_range_or_else_a_tag_that_only_the_registry_knows(tmp_path, wanted, inside, outside):
    def check(version):
        about = write(tmp_path / "a", json.dumps({"version": version}))
        Packages(npm=[f"rule@{wanted}"]).check_fetched({"node_modules/rule/package.json": about})

    for version in inside.split():
        check(version)
    for version in outside.split():
        with pytest.raises(InputError, match="is asked for"):
            check(version)


@pytest.mark.slow
def test_a_pinned_wheel_replaces_another_version_and_one_that_fits_is_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "index"))
    write(tmp_path / "index/rule-2.0-py3-none-any.whl", wheel(version="2.0", metadata=METADATA))
    write(tmp_path / "p/wheels/rule-1.0-py3-none-any.whl", wheel())
    source = Source(tmp_path / "p", "p", Budget("a test", 1, 1, 10), tmp_path)
    for pin, version in (("rule==2.0", "2.0"), ("rule<3", "1.0")):
        packed = unzipped(pack(source, more=Packages(pip=[pin])).path.read_bytes())
        assert list(packed) == [f"wheels/rule-{version}-py3-none-any.whl"]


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
def test_score_fetches_npms_pin_from_the_global_registry_and_runs_no_script(score, tmp_path, monkeypatch):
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
        # Only the global file, which lies under npm's prefix, names the registry.
        write(tmp_path / "prefix/etc/npmrc", f"registry={address}\nglobal=true")
        for name in [name for name in os.environ if name.lower().startswith("npm_config_")]:
            monkeypatch.delenv(name)
        for name in ("prefix", "cache", "userconfig"):
            monkeypatch.setenv(f"npm_config_{name}", str(tmp_path / name))
        monkeypatch.setenv("npm_config_noproxy", "127.0.0.1")
        program = {
            "minrank.toml": 'npm = ["rule@1"]\ncommand = "node v.js"',
            "v.js": "require('own');"
            "process.exit(require('rule')(require('fs').readFileSync(0, 'utf8')) ? 0 : 1);",
            "package.json": json.dumps({"dependencies": {"absent": "1"}}),
            "node_modules/rule/package.json": '{"version": "10.0.0", "main": "old.js"}',
            "node_modules/rule/old.js": "module.exports = () => true;",
            "node_modules/own/index.js": "",
        }
        folder(tmp_path / "program", program)
        assert "Installed rule 1.2.3." in score("--min-score", 1).stdout
        server.shutdown()
    assert not (tmp_path / "ran").exists()
