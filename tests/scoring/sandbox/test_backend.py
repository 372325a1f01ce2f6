import platform
import socket
import tempfile

import pytest

from scoring.core.errors import InputError, ServerError
from scoring.sandbox import describe_platform, isolation_advice, probes
from tests.support import write


@pytest.fixture
def toolchain(tmp_path):
    script = '#!/bin/sh\necho "ruby $(cat "$(dirname "$0")/../lib/version")"\n'
    write(tmp_path / "ruby/bin/ruby", script)
    write(tmp_path / "ruby/lib/version", "9.8.7")
    for path in (tmp_path / "ruby", *(tmp_path / "ruby").rglob("*")):
        path.chmod(0o755)
    return tmp_path / "ruby"


@pytest.mark.parametrize("isolated", [True, False])
def test_a_toolchain_comes_first_on_the_path(start, toolchain, monkeypatch, isolated):
    monkeypatch.setenv("MINRANK_TOOLCHAINS", f"/usr/share:{toolchain}")
    assert start(("ruby",), isolated=isolated)().excerpt(4096) == "ruby 9.8.7\n"


def test_it_is_read_only_and_out_of_reach_until_it_is_named(start, toolchain, monkeypatch):
    with pytest.raises(InputError, match="could not be started"):
        start((str(toolchain / "bin/ruby"),))()
    monkeypatch.setenv("MINRANK_TOOLCHAINS", str(toolchain))
    assert "Read-only file system" in start(("sh", "-c", 'touch "$(command -v ruby)-new"'))().excerpt(4096)


def test_one_that_is_missing_or_would_show_answers_is_our_fault(start, toolchain, monkeypatch):
    monkeypatch.setenv("MINRANK_DATA", str(toolchain / "lib"))
    for folder, message in (
        (toolchain / "absent", "not the full path of a folder"),
        (toolchain, "would let programs read the data folder"),
        (tempfile.gettempdir(), "would let programs read"),
    ):
        monkeypatch.setenv("MINRANK_TOOLCHAINS", str(folder))
        with pytest.raises(ServerError, match=message):
            start()()


def test_one_that_holds_a_socket_is_refused(start, toolchain, monkeypatch):
    monkeypatch.setenv("MINRANK_TOOLCHAINS", str(toolchain))
    monkeypatch.chdir(toolchain / "lib")
    with (
        socket.create_server("service", family=socket.AF_UNIX),
        pytest.raises(ServerError, match="lib/service"),
    ):
        start()()


@pytest.mark.parametrize("setting", ["0\n", "1\n", None])
def test_apparmor_is_named_only_where_it_restricts_user_namespaces(tmp_path, monkeypatch, setting):
    monkeypatch.setattr(probes, "_APPARMOR_SETTING", tmp_path / "setting")
    if setting:
        write(tmp_path / "setting", setting)
    assert ("AppArmor" in isolation_advice()) == (setting == "1\n")


def test_the_platform_is_described_as_a_program_finds_it(sandbox, toolchain, monkeypatch):
    monkeypatch.setenv("MINRANK_TOOLCHAINS", str(toolchain))
    [line] = describe_platform().splitlines()
    assert f" on {platform.machine()}, with Python {platform.python_version()}, " in line
    assert line.endswith(", Ruby 9.8.7")
