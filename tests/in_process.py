"""The commands that need no site, run in this process, since starting one costs more than most of them do."""

import os
import subprocess
from contextlib import redirect_stderr, redirect_stdout
from io import BytesIO, TextIOWrapper
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from leaderboard.cli import main
from tests.support import need_sandbox_if_refused

_MINRANK_FOR_A_SHELL = """
exec 3>&1 >"$0/printed"
minrank() { printf '%s\\n' "$@" >"$0/words"; echo >&3; read -r status; cat "$0/said"; return "$status"; }
"""


def run(*arguments):
    words = list(map(str, arguments))
    stdout, stderr = (TextIOWrapper(BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with redirect_stdout(stdout), redirect_stderr(stderr), pytest.raises(SystemExit) as ended:
        main.run(words)
    said = (stream.buffer.getvalue().decode() for stream in (stdout, stderr))
    done = subprocess.CompletedProcess(words, ended.value.code, *said)
    need_sandbox_if_refused(done, os.environ["PATH"])
    return done


def minrank(*arguments, status=0):
    done = run(*arguments)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def shell(script, status=0):
    """What a real shell prints for `script`, in which `minrank` asks this process to do the work."""
    with TemporaryDirectory() as name:
        scratch, errors = Path(name), ""
        argv = ["env", f"TMPDIR={name}", "sh", "-ec", _MINRANK_FOR_A_SHELL + script, name]
        with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as sh:
            for _ in sh.stdout:
                done = run(*(scratch / "words").read_text().splitlines())
                errors += done.stderr
                (scratch / "said").write_text(done.stdout)
                print(done.returncode, file=sh.stdin, flush=True)
        printed = (scratch / "printed").read_text()
    assert sh.returncode == status, printed + errors
    return printed
