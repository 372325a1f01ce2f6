"""The API of a live site, through `minrank submit` and through generated requests."""

import json
import os
import pty
import subprocess
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from tests.in_process import minrank
from tests.journeys.clients import add_suite, client_of, report
from tests.journeys.conftest import MINRANK, Machine
from tests.scoring.verifiers.programs.test_wheels import wheel
from tests.services import HOST, free_port
from tests.support import MISSES_QUIET, PERFECT, ROOT, SUITE, folder, write


@pytest.fixture(scope="module")
def machine(tmp_path_factory, ready_made):
    with ExitStack() as stack:
        yield Machine(tmp_path_factory.mktemp("home"), stack, ready_made)


@pytest.fixture(scope="module")
def site(machine, sandbox):
    """The tests share it, each with an atlas and an account of its own."""
    machine.env["MINRANK_LIMIT_UPLOADS_A_MINUTE"] = "1000"
    return machine.serve("serve")


@pytest.fixture(scope="module")
def admin(machine, site):
    with client_of(site.url, machine.run("token", "root", "--admin").stdout.strip()) as client:
        yield client


@pytest.mark.slow
def test_submit_fetches_the_packages_that_a_program_names(machine, site, admin, monkeypatch):
    add_suite(admin, "packages")
    made = wheel(files={"rule.py": PERFECT}, metadata="Metadata-Version: 2.1\n")
    index = write(machine.home / "index/rule-1.0-py3-none-any.whl", made).parent
    files = {"verifier.py": "from rule import verify", "minrank.toml": 'pip = ["rule"]'}
    token = machine.run("token", "packer").stdout
    for name, value in {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(index), "MINRANK_TOKEN": token}.items():
        monkeypatch.setitem(machine.env, name, value)
    done = machine.run(
        "submit", site.url, "packages", folder(machine.home / "named", files), "--wait", "--json"
    )
    assert json.loads(done.stdout)["score"] == 1


def test_from_a_token_to_the_board(machine, site, admin):
    def submit(*arguments, slug="suite", status=0):
        return machine.run("submit", site.url, slug, *arguments, status=status)

    add_suite(admin, "suite", visibility="open")
    quiet = write(machine.home / "quiet.py", MISSES_QUIET)
    assert "Set MINRANK_TOKEN" in submit(quiet, status=2).stderr
    machine.env["MINRANK_TOKEN"] = machine.run("token", "ada").stdout
    assert submit(quiet, slug="nowhere", status=2).stderr.endswith("(unknown_atlas)\n")
    done = submit(quiet, "--min-score", "0.8", status=1)
    for part in ("0.7500", "missed: invalid/quiet/1", "The entry quiet has rank 1."):
        assert part in done.stdout
    assert done.stderr == ""
    assert (
        "line 1, is not valid Python"
        in submit(write(machine.home / "bad.py", "def verify(:"), "--wait", status=2).stderr
    )

    project = folder(machine.home / "project", {"verifier.py": PERFECT, ".env": "SECRET"})
    on_site = json.loads(submit(project, "--wait", "--json").stdout)
    at_home = json.loads(minrank("score", folder(machine.home / "suite", SUITE), project, "--json").stdout)
    assert {name: on_site[name] for name in at_home} == at_home
    assert not any(
        b".env" in path.read_bytes() for path in machine.home.glob("minrank-data/files/submissions/*")
    )
    board = httpx.get(f"{site.url}/api/v1/atlases/suite/board").json()["items"]
    assert [(row["rank"], row["name"], row["score"]) for row in board] == [
        (1, "project", 1),
        (2, "quiet", 0.75),
    ]

    screen, terminal = pty.openpty()
    argv, env = [MINRANK, "submit", site.url, "suite", quiet], machine.env | {"TERM": "xterm"}
    subprocess.run(argv, env=env, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    assert b"Uploading" in os.read(screen, 1 << 16)
    os.close(screen), os.close(terminal)

    nobody = f"http://{HOST}:{free_port()}"
    assert "did not answer" in machine.run("submit", nobody, "suite", quiet, status=3).stderr


@pytest.mark.slow
def test_generated_requests_find_no_fault_and_no_reply_off_the_schema(machine, site, admin):
    add_suite(admin, "fuzzed", visibility="open")
    upload = admin.post("atlases/fuzzed/submissions", files={"file": ("check.py", PERFECT)}).json()["id"]
    report(admin, f"submissions/{upload}")
    # Most requests name things that exist, or they would all end at "not found".
    write(
        machine.home / "schemathesis.toml",
        f"""
        [dictionaries]
        slugs = {{ values = ["fuzzed"] }}
        uploads = {{ values = [{upload}] }}
        ones = {{ values = [1] }}

        [parameters]
        "path.slug" = {{ dictionary = "slugs", probability = 0.8 }}
        "path.pk" = {{ dictionary = "uploads", probability = 0.8 }}
        "path.number" = {{ dictionary = "ones", probability = 0.8 }}
        """,
    )
    # Where this run's own Hypothesis keeps its tables of Unicode, which take seconds to make.
    machine.env["HYPOTHESIS_STORAGE_DIRECTORY"] = str(ROOT / ".hypothesis")
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    machine.run(
        *(
            "run",
            f"{site.url}/api/v1/openapi.json",
            "--header",
            "Authorization: " + admin.headers["Authorization"],
        ),
        *("--seed", "1", "--max-examples", "15", "--phases", "fuzzing", "--checks", checks),
        *("--generation-database", "none", "--suppress-health-check", "all"),
        program=str(Path(MINRANK).with_name("schemathesis")),
    )
    assert "Traceback" not in site.log.read_text()
