"""scripts/setup, with stand-ins for the tools that would change the machine."""

import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT, folder, write

# It fails with the first line of `failures`, and uses that line up.
APT_GET = """
if [ -s failures ]; then sed -n 1p failures >&2; sed -i 1d failures; exit 100; fi
case "$*" in *install*bubblewrap*) ln -s id tools/bwrap ;; esac
"""
LOCKED = "E: Could not get lock /var/lib/dpkg/lock-frontend. It is held by process 7\n"
UV = f"""
mkdir -p .venv/bin
printf '#!/bin/sh\\nexec {sys.executable} "$@"\\n' >.venv/bin/python; chmod +x .venv/bin/python
"""


@pytest.fixture
def setup(tmp_path):
    folder(tmp_path, dict.fromkeys(("requirements.lock", "requirements-dev.lock", "pyproject.toml"), ""))
    script = write(tmp_path / "scripts/setup", (ROOT / "scripts/setup").read_bytes())
    stand_ins = {"apt-get": APT_GET, "id": "echo 0", "uname": "echo Linux", "sleep": "", "uv": UV}
    for name, body in stand_ins.items():
        write(tmp_path / "tools" / name, f"#!/bin/sh\n{body}").chmod(0o755)
    for name in ("cat", "chmod", "cksum", "dirname", "ln", "mkdir", "sed", "seq"):
        (tmp_path / "tools" / name).symlink_to(shutil.which(name))

    def setup(failures):
        write(tmp_path / "failures", failures)
        environment = {"PATH": str(tmp_path / "tools")}
        done = subprocess.run(
            ["/bin/sh", script], env=environment, capture_output=True, text=True, check=True
        )
        return (tmp_path / "tools/bwrap").exists(), done.stderr

    return setup


def test_it_waits_while_apt_is_locked(setup):
    installed, _ = setup(LOCKED * 5)
    assert installed


def test_it_says_why_there_is_no_sandbox_and_tries_again_on_the_next_run(setup):
    installed, said = setup("E: No network\n" * 2)
    assert not installed
    assert "No network" in said
    assert "libseccomp" in said or "AppArmor" in said
    installed, said = setup("")
    assert installed
    assert ".venv" not in said
