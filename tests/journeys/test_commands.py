import hashlib
import json
import os
import re
import socket
import subprocess

import httpx
import pytest

from tests.in_process import minrank
from tests.journeys.conftest import MINRANK
from tests.support import MISSES_QUIET, ROOT, SUITE, folder, soup, words, write


@pytest.fixture(autouse=True)
def _files(machine, monkeypatch):
    monkeypatch.chdir(machine.home)
    folder(machine.home / "suite", SUITE)
    write(machine.home / "check.py", MISSES_QUIET)


def test_score_prints_the_report_and_makes_no_site(machine, sandbox):
    report = json.loads(machine.run("score", "suite", "check.py", "--json").stdout)
    assert len(report.pop("digest")) == 64
    case = report.pop("cases")[3]
    assert len(case.pop("fingerprint")) == 16
    assert case == {
        "id": "invalid/quiet/1",
        "verdict": "missed",
        "correct": False,
        "flags": [],
        "sides": {"detection": {"right": 0, "total": 1}},
        "detail": "The program returned a true value.",
        "groups": {"defect": "quiet", "family": "quiet"},
        "answer": True,
    }
    assert report.pop("intervals")["sides"]["detection"] == pytest.approx([0.30064, 0.95441], abs=1e-5)
    assert report == {
        "kind": "verifiers",
        "revision": "2",
        "track": "default",
        "isolated": True,
        "score": 0.75,
        "sides": {
            "detection": {"right": 3, "total": 4, "value": 0.75},
            "precision": {"right": 4, "total": 4, "value": 1.0},
        },
        "metrics": {"sound": False, "crashed": 0, "timed_out": 0},
    }
    assert not (machine.home / "minrank-data").exists()


def test_score_names_the_weakest_side_and_can_gate_on_it():
    printed = minrank("score", "suite", "check.py", "--min-score", "0.75").stdout
    assert "detection  0.7500  (95%: 0.3006 to 0.9544)  3 of 4, the weakest side" in printed
    assert "missed: invalid/quiet/1" in printed
    minrank("score", "suite", "check.py", "--min-score", "0.76", status=1)


def test_score_shows_warnings_and_the_output_of_the_first_wrong_case(machine):
    write(machine.home / "suite/valid/odd.md", "About")
    write(machine.home / "check.py", "def verify(path): return open(path).read().startwith('good')")
    done = minrank("score", "suite", "check.py")
    assert "valid/odd.md" in done.stderr
    assert "It accepted no case at all" in done.stdout
    assert "has no attribute 'startwith'" in done.stdout


def test_a_kind_from_another_package_is_scored_by_the_same_code(machine):
    plug_in = {
        "guesses-1.dist-info/METADATA": "Name: guesses\nVersion: 1\n",
        "guesses-1.dist-info/entry_points.txt": "[minrank.kinds]\nguesses = guesses:Guesses\n",
        "guesses.py": """
            from scoring.core.cases import Case, Judgement, Tally
            from scoring.kind import Kind, Reading

            class Guesses(Kind):
                name = title = "guesses"
                looks_like = "a numbers.txt"

                def recognises(self, tree):
                    return "numbers.txt" in tree.files

                def read_atlas(self, tree, limits):
                    words = tree.files["numbers.txt"].read_text().split()
                    sides = [{"even": 1}, {"odd": 1}]
                    return Reading([Case(w, {"n": int(w)}, sides[int(w) % 2]) for w in words])

                def read_submission(self, source, context):
                    return [int(word) for word in source.path.read_text().split()]

                def judge(self, submission, cases, context):
                    for guess, case in zip(submission, cases):
                        off = abs(guess - case.data["n"])
                        sides = dict.fromkeys(case.sides, Tally(not off, 1))
                        yield Judgement("wrong" if off else "right", not off, sides, counters={"off": off})

                def metrics(self, totals):
                    return {"mean_error": totals.counters["off"] / totals.cases}
        """,
    }
    machine.env["PYTHONPATH"] = str(folder(machine.home / "plug-in", plug_in))
    folder(machine.home, {"numbers.txt": "1 2 3 4", "mine.txt": "1 2 9 4"})
    report = json.loads(machine.run("score", "numbers.txt", "mine.txt", "--json").stdout)
    assert (report["kind"], report["score"], report["isolated"]) == ("guesses", 0.5, None)
    assert (list(report["sides"]), report["metrics"]) == (["even", "odd"], {"mean_error": 1.5})


@pytest.mark.parametrize("isolated", [True, False])
def test_score_is_blind_with_or_without_a_sandbox(machine, request, path_without_bubblewrap, isolated):
    if isolated:
        request.getfixturevalue("sandbox")
    else:
        machine.env["PATH"] = path_without_bubblewrap
    write(machine.home / "peek.py", "def verify(path, case): return '/valid' in path or case.get('valid')")
    done = machine.run("score", "suite", "peek.py", "--no-sandbox")
    first_line = done.stdout.splitlines()[0]
    assert first_line == "score      0.0000  (95%: 0.0000 to 0.4899)" + ("" if isolated else "  not isolated")
    assert done.stderr == ("" if isolated else "The program was not isolated: bubblewrap is not installed.\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("score nowhere check.py", "nowhere does not exist."),
        ("score check.py suite", "check.py does not look like an atlas."),
        ("score suite check.py --no-sandbox --track x", "This atlas has no track 'x'. It has: default."),
        ("score suite check.py --timeout 0", "--timeout must be a number of seconds above 0"),
        ("score suite check.py --min-score nan", "--min-score must be from 0 to 1."),
        ("atlas add suite --slug s --kind x", "There is no kind called 'x'."),
        ("atlas add . --slug s", "The site's folder, "),
        ("token caf\udce9", "The argument caf\\udce9 is not valid UTF-8."),
        ("token a/b", "'a/b' cannot be a username."),
        ("worker", "The database is not up to date. Run: minrank manage migrate"),
    ],
)
def test_refused_input_exits_with_2_and_one_line(machine, path_without_bubblewrap, arguments, message):
    machine.env["PATH"] = path_without_bubblewrap
    done = machine.run(*arguments.split(), status=2)
    assert (done.stdout, done.stderr.count("\n"), done.stderr[: len(message)]) == ("", 1, message)


def test_atlas_add_makes_an_atlas_and_then_versions_of_it(machine):
    added = machine.run("atlas", "add", "suite", "--slug", "s", "--title", "Mine").stdout
    assert "Version 1 of s: 8 cases (Verifiers).\n4 valid and 4 invalid cases." in added
    assert "It is live at /atlases/s/, with 0 cases open." in added
    assert "It is a draft" in machine.run("atlas", "add", "suite", "--slug", "s", "--draft").stdout
    assert "Version 3 of s" in machine.run("atlas", "add", "suite", "--slug", "s").stdout
    assert (
        "is closed"
        in machine.run("atlas", "add", "suite", "--slug", "s", "--visibility", "open", status=2).stderr
    )
    assert machine.query("SELECT title, visibility, live_version_id FROM atlases_atlas") == [
        ("Mine", "closed", 3)
    ]


def test_token_prints_only_the_token_and_stores_only_its_hash(machine):
    tokens = [machine.run("token", *arguments).stdout for arguments in (["ann"], ["ANN", "--admin"])]
    hashes = [(hashlib.sha256(token.removesuffix("\n").encode()).hexdigest(),) for token in tokens]
    assert machine.query("SELECT sha256 FROM accounts_token ORDER BY id") == hashes
    assert machine.query("SELECT username, is_superuser FROM accounts_user") == [("ann", 1)]


def test_a_command_says_when_it_makes_a_site(machine):
    """From the wrong folder, it would otherwise seem to have worked on the site that is running."""
    said = [machine.run("token", "ann", "--data", "stray").stderr for _ in range(2)]
    assert said == [f"Making a new site. Its folder is {machine.home / 'stray'}.\n", ""]


@pytest.mark.parametrize("arguments", [["--version"], ["--help"]], ids=["printed", "through rich"])
def test_a_closed_pipe_does_not_exit_as_a_low_score_does(machine, arguments):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        done = subprocess.run([MINRANK, *arguments], stdout=pipe, stderr=subprocess.PIPE, env=machine.env)
    assert (done.returncode, done.stderr) == (3, b"")


@pytest.mark.slow
def test_doctor_changes_nothing_and_says_what_to_mend(machine, path_without_bubblewrap):
    machine.env["PATH"] = path_without_bubblewrap
    printed = machine.run("doctor").stdout
    assert "warning sandbox   bubblewrap is not installed" in printed
    assert not (machine.home / "minrank-data").exists()
    machine.run("manage", "check")
    assert "Run: minrank manage migrate" in machine.run("doctor", status=1).stdout
    machine.run("manage", "migrate", "--no-input")
    assert "warning workers   0 running" in machine.run("doctor").stdout


def test_serve_names_a_port_that_is_taken(machine):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert (
            "Address already in use"
            in machine.run("serve", "--port", taken.getsockname()[1], status=2).stderr
        )


@pytest.mark.parametrize(("host", "status"), [("127.0.0.1", 400), ("0.0.0.0", 200)])
@pytest.mark.slow
def test_other_host_names_are_answered_only_when_other_machines_are_let_in(machine, host, status):
    site = machine.serve("serve", "--host", host, "--data", "elsewhere")
    assert httpx.get(f"{site.url}/healthz").text == "ok\n"
    assert httpx.get(site.url, headers={"Host": "board.example"}).status_code == status
    assert (machine.home / "elsewhere/secret-key").stat().st_mode & 0o077 == 0


@pytest.mark.slow
def test_the_demo_is_safe_to_run_twice_and_scores_the_same_at_home(machine):
    """The site that it starts on is a copy of one that has run the demo."""
    board = f"{machine.serve('serve', '--demo').url}/atlases/demo-receipts/"
    assert machine.query("SELECT status, count(*) FROM submissions_run") == [("scored", 26)]
    routes = httpx.get(board.replace("receipts", "routes"))
    assert words(routes, "#board .score data") == ["0.9333", "0.5944", "0.3306", "0.3226"]
    assert words(httpx.get(board), "#board .score data") == ["0.8478", "0.5000", "0.4565", "0.3261", "0.0000"]
    held_back = [cell["data-weakest"] for cell in soup(httpx.get(board)).select("#board .score")]
    assert held_back == ["detection", "precision", "detection", "detection", "precision"]
    assert "The ceiling of the artifact-only track is 0.9348" in words(httpx.get(board), "#caveats")[0]
    assert words(httpx.get(f"{board}heatmap/?track=anchored"), "#uncaught h3") == [
        "repeated_key format",
        "challenges",
    ]
    write(machine.home / "cases.zip", httpx.get(f"{board}open-cases/").content)
    thorough = ROOT / "leaderboard/demo/verifiers/thorough.py"
    report = json.loads(machine.run("score", "cases.zip", thorough, "--json").stdout)
    assert (report["score"], report["digest"] in httpx.get(board).text) == (39 / 46, True)


def test_generated_questions_can_be_scored_at_once(machine):
    made = minrank("generate", "paths", "--count", "20", "--out", "q.jsonl")
    again = minrank("generate", "paths", "--count", "20", *made.stderr.split()[-2:]).stdout
    assert (machine.home / "q.jsonl").read_text() == again
    assert "File exists" in minrank("generate", "paths", "--out", "q.jsonl", status=2).stderr
    rows = "".join(f"{json.loads(line)['id']};[]\n" for line in again.splitlines())
    write(machine.home / "a.csv", f"Key;Reply\n{rows}")
    printed = minrank("score", "q.jsonl", "a.csv", "--id-field", "key", "--answer-field", "reply").stdout
    assert re.search(r"unreachable_f1  0.1818  \(.*\)  4 of 22", printed)
    assert "optimal_rate    0.0000  (95%: 0.0000 to 0.1759)  0 of 18, the weakest side" in printed
