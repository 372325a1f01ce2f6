"""`minrank.toml`, and what a build can and cannot do."""

import pytest

from scoring.core.errors import InputError
from tests.support import PERFECT, write

SHELL = '#!/bin/sh\ngrep -q ^good "$1"\n'
NAMED = PERFECT.replace("verify", "accepts")
MANIFESTS = {
    "a command": {"p/minrank.toml": 'command = "sh src/c.sh {path}"', "p/src/c.sh": SHELL},
    "another code accepts": {"minrank.toml": 'command = "grep -q ^bad"\naccept_returncode = 1'},
    "a file": {"minrank.toml": 'function = "src/c.py"', "src/c.py": PERFECT},
    "a file and a name": {"minrank.toml": 'function = "c.py:accepts"', "c.py": NAMED},
    "a name": {"minrank.toml": 'function = "accepts"', "verifier.py": NAMED},
    "a module": {"minrank.toml": 'function = "p.c:accepts"', "p/c.py": "from .d import *", "p/d.py": NAMED},
    "only a build": {"minrank.toml": 'build = "mv a b.py"', "a": PERFECT, "verifier.py": "from b import *"},
    "saved on Windows": {"MinRank.toml": 'command = "./c {path}"\r\n'.encode("utf-16"), "c": SHELL},
    "another program's": {"verifier.py": PERFECT, "examples/minrank.toml": 'command = "false"'},
    "beside other things": {"README": "", "entry/minrank.toml": 'command = "./c {path}"', "entry/c": SHELL},
}


def building(script, command="./check {path}"):
    return {"minrank.toml": f"command = '{command}'\nbuild = '''\n{script}\n'''", "source": SHELL}


@pytest.mark.parametrize("files", MANIFESTS.values(), ids=MANIFESTS)
def test_a_manifest_is_followed(run, files):
    assert run(files).report["score"] == 1


def test_a_given_command_wins_and_the_build_still_runs(run):
    assert run(building("cp source check", "false"), command="./check {path}").report["score"] == 1


@pytest.mark.parametrize("isolated", [True, False])
def test_a_build_runs_once_where_the_program_will_be_and_its_links_are_kept(run, isolated):
    script = """
        mkdir out && echo once >>out/count && ln source out/hard && ln -s "$PWD/out/hard" soft
        ln -s "$(command -v cat)" mine && ln -s nowhere dangling && ln -s . circle
        printf '#!/bin/sh\\n./mine out/count; exec %s/soft "$1"' "$PWD" >check
    """
    scored = run(building(script), isolated=isolated)
    assert (scored.report["score"], set(scored.outputs)) == (1, {"once\n"})


def test_a_build_sees_no_case_and_nothing_of_the_host_and_its_result_is_read_only(run, tmp_path):
    secret = write(tmp_path / "answers", "the answers")
    script = f"find /case /tmp -type f | sort >seen\nln -s {secret} link\ntest ! -e link"
    [output] = set(run(building(script, 'sh -c "cat seen; ls; touch new"')).outputs)
    *listing, error = output.splitlines()
    assert listing == ["/case/build/builder.py", "/case/build/script", "minrank.toml", "seen", "source"]
    assert "Read-only file system" in error


@pytest.mark.parametrize(
    ("script", "limits", "message"),
    [
        ("echo no good >&2; (exit 3); cp source check", {}, r"^The build exited with code 3\.\n\nno good$"),
        ("echo first; seq 50000; echo last; false", {}, r"(?s)\n\nfirst\n.{8000,17000}\nlast$"),
        ("sleep 60", {"build_seconds": 0.5}, r"The build ran past the time limit of 0\.5 s"),
        ("for n in 1 2 3; do head -c 900000 /dev/zero >$n; done", {"build_disk_mb": 2}, "files is 2 MB"),
        ("touch $(seq 20)", {"files": 10}, "What the build left holds more than the limit of 10 files"),
        ("true", {}, r"\./check could not be started"),
    ],
    ids=range(6),
)
def test_a_build_that_fails_is_refused_with_what_it_said(run, script, limits, message):
    with pytest.raises(InputError, match=message):
        run(building(script), limits=limits)


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ("command = ./c", "minrank.toml is not valid TOML: Invalid value (at line 1, column 11)"),
        ('comand = "./c"', "has the key 'comand'. Its keys are: accept_returncode, build, command,"),
        ('command = ["./c"]', "at command: Input should be a valid string"),
        ('command = "./c"\nfunction = "c.py"', "a command or a function, and not both"),
        ('command = "./c"\naccept_returncode = 256', "at accept_returncode"),
        ('function = "c.py"\naccept_returncode = 1', "a function has no exit code"),
        ('function = "d.py"', "names d.py, which is not among the program's files"),
        ('function = "../c.py"', "has a path that leads outside it"),
        ('function = "c.py:other"', "It defines no function called other"),
        ('function = "d:verify"', "No module named 'd'"),
        ('function = "c.py:verify()"', "function should be like"),
        ('build = "true"', "has neither a command nor a function"),
    ],
    ids=range(12),
)
def test_a_faulty_manifest_is_refused_with_the_cause(run, manifest, message):
    with pytest.raises(InputError) as refusal:
        run({"minrank.toml": manifest, "c.py": PERFECT})
    assert message in str(refusal.value)
