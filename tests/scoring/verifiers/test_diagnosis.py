import pytest

from scoring.verifiers.repeats import CHANGED
from tests.in_process import minrank
from tests.support import MISSES_QUIET, SUITE, accepting, folder, write

READS_INPUT = "import sys\nsys.exit(not sys.stdin.read().startswith('good'))"
MANY = {f"{label}/{n}": f"{label} {n}" for label in ("valid", "invalid") for n in range(12)}


@pytest.mark.parametrize(
    ("source", "command", "hint"),
    [
        (READS_INPUT, "", "give a command without {path}, such as: python3 "),
        ("import sys\ndef verify(path): return bool(sys.stdin.read())", "", "verify gets the case's path"),
        (accepting("'valid' if 'good' in text else 'invalid'"), "", "returned a value of type str"),
        (accepting("None"), "", "returned None"),
        ("def verify(path):\n    assert open(path).read().startswith('good')", "", "returns True to accept"),
        ("def verify(path):\n    import absent_module", "", "No module named 'absent_module'"),
        ("def verify(path):\n    path.read_text()", "", "AttributeError"),
        ("import sys\nopen(sys.argv[1])", "python3 a.py", "add {path} to the command"),
    ],
    ids=["script-stdin", "function-stdin", "text", "none", "no-return", "import", "exception", "no-path"],
)
def test_a_plain_mistake_gets_a_hint(run, source, command, hint):
    report = run(source, "a.py", command=command).summary
    [given] = report.hints
    assert (report.score, hint in given) == (0, True), given


def test_the_command_in_the_hint_mends_the_mistake(sandbox, tmp_path):
    words = ["score", folder(tmp_path / "suite", SUITE), write(tmp_path / "my decoder.py", READS_INPUT)]
    command = minrank(*words).stdout.partition("such as: ")[2].splitlines()[0]
    minrank(*words, "--command", command, "--min-score", 1)


def test_a_sound_program_gets_no_hint_and_no_mark(run):
    report = run(MISSES_QUIET, "a.py").summary
    assert (report.hints, report.nondeterministic) == ([], False)


def test_a_hint_quotes_nothing_that_was_said_on_a_case(run):
    [hint] = run("def verify(path):\n    raise ValueError(open(path).read())", "a.py").summary.hints
    assert "This case is made up" in hint


def test_private_cases_decide_neither_hints_nor_the_mark(run, load):
    secrets = {name.replace("/", "/secret"): f"secret {text}" for name, text in MANY.items()}
    atlas = load(SUITE | secrets, private_cases="\n".join(secrets))
    source = "import os\n" + accepting("os.urandom(1)[0] % 2 if 'secret' in text else None")
    report = run(source, "a.py", atlas=atlas).summary
    assert (len(report.hints), report.nondeterministic) == (1, False)


def test_random_verdicts_are_marked(sandbox, tmp_path):
    """Twenty cases are run again, so this fails by chance once in a million times."""
    coin = write(tmp_path / "coin.py", "import os\ndef verify(path): return os.urandom(1)[0] < 128")
    assert "Nondeterministic" in minrank("score", folder(tmp_path / "suite", MANY), coin).stdout


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("spoils", [False, True])
def test_a_program_that_spoils_as_it_runs_is_marked(run, load, jobs, spoils):
    atlas = load({f"{label}/{n}": f"{label} {n}" for label in ("valid", "invalid") for n in range(60)})
    source = f"""
import itertools, time
calls = itertools.count()
def verify(path):
    time.sleep(0.005)
    return open(path).read().startswith("valid") != ({spoils} and next(calls) >= 20)
"""
    scored = run(
        {"verifier.py": source, "minrank.toml": "persistent = true"}, "a.zip", atlas=atlas, jobs=jobs
    )
    assert scored.summary.nondeterministic == spoils
    swapped = [case for case, each in scored.judgements.items() if CHANGED in each.evidence]
    assert bool(swapped) == (jobs == 2)
