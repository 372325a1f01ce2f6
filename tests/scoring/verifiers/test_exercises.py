import pytest

from scoring.core.errors import InputError, SetupError
from tests.in_process import minrank, shell
from tests.support import ROOT, blocks, folder

DOES_AS_TOLD = "exec(open(0).read())"
ANY_DIVISOR = """
print("importing")
def check(given, output, expected):
    print("checking")
    if not output.strip().isdigit():
        return False, "That is no number."
    return int(output) > 1 and int(given) % int(output) == 0
"""
NUMBERS = {"sample1.in": "6", "sample1.out": "3", "2.in": "35", "2.out": "7", "3.in": "9", "3.out": "3"}


def told(cases):
    return {
        f"{name}.{end}": text for name, code in cases.items() for end, text in (("in", code), ("out", "1"))
    }


def test_the_manuals_exercise_needs_its_checker(sandbox, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/tasks/set-an-exercise.md").read_text()
    shell(blocks(page, "sh")[0])
    minrank("score", "divisor", "largest.py", "--min-score", "0.1", status=1)
    folder(tmp_path, {"divisor/checker.py": blocks(page, "python")[0]})
    minrank("score", "divisor", "largest.py", "--min-score", "1")
    assert "checker:" not in minrank("check", "divisor").stdout


def test_an_output_that_ends_early_differs_only_in_what_it_lacks(run):
    scored = run("print('a\\nb')", "a.py", atlas={"1.in": "", "1.out": "a\nb\nc\n"})
    assert scored.judgements["1"].evidence["diff"].splitlines()[1:4] == [" a", " b", "-c"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_from_windows_read_as_clean_ones_but_binary_input_stays(run, encoding):
    files = {f"1.{end}": "é\r\n2\r\n".encode(encoding) for end in ("in", "out")}
    files |= {"2.in": b"\xff\xfe\0\0\r\n", "2.out": b"\xff\xfe\0\0\r\n"}
    echo = "import os; given = os.read(0, 99); os.write(1, given); os.write(2, given.hex().encode())"
    scored = run(echo, "a.py", atlas=files)
    assert scored.report["score"] == 1
    assert [scored.judgements[n].evidence["errors"] for n in "12"] == ["c3a90a320a", "fffe00000d0a"]


def test_the_summary_counts_each_verdict_once_and_tells_a_limit_from_a_crash(sandbox, tmp_path):
    atlas = folder(tmp_path / "p", told({"a": "print(2)"}))
    folder(tmp_path, {"a.py": DOES_AS_TOLD, "b.py": "bytearray(1 << 60)"})
    assert minrank("score", atlas, tmp_path / "a.py").stdout.count("1 wrong output") == 1
    said = minrank("score", atlas, tmp_path / "b.py").stdout
    assert ("1 out of memory" in said, "past a limit on every case" in said) == (True, True)


def test_of_several_python_files_main_runs(run):
    files, atlas = {"week 1/main.py": "import part", "week 1/part.py": "print(1)"}, told({"a": ""})
    assert run(files, atlas=atlas).report["score"] == 1
    with pytest.raises(InputError, match=r"Name the main file main\.py"):
        run({"a.py": "", "b.py": ""}, atlas=atlas)


def test_each_way_to_fail_has_its_verdict(run):
    cases = {
        "right_output": "import sys; print(' 1 '); print('debugging', file=sys.stderr)",
        "wrong_output": "print(2)",
        "crashed": "print(1); exit(3)",
        "timed_out": "while True: pass",
        "out_of_memory": "import os; block = b'x' * (45 << 20); print(1, flush=True); os._exit(0)",
        "out_of_memory.at_once": "bytearray(1 << 60)",
        "too_much_output": "print('1' * (2 << 20))",
    }
    limits = {"program_seconds": 0.5, "program_memory_mb": 48, "output_mb": 1}
    scored = run(DOES_AS_TOLD, "a.py", atlas=told(cases), limits=limits)
    assert scored.verdicts == {name: name.partition(".")[0] for name in cases}
    assert scored.judgements["right_output"].evidence["errors"] == "debugging\n"


def test_a_slow_solution_keeps_the_cases_that_it_can_do(run):
    cases = {"small": "print(1)", **{f"large{n}": "import time; time.sleep(9)" for n in range(3)}}
    limits = {"program_seconds": 0.3, "timeouts_in_a_row": 2}
    assert run(DOES_AS_TOLD, "a.py", atlas=told(cases), limits=limits).report["score"] == 1 / 4


def test_each_group_is_compared_by_its_own_flags(run):
    flags = {
        "usual": "",
        "case": "case_sensitive",
        "space": "space_change_sensitive",
        "near": "float_absolute_tolerance 0 float_relative_tolerance 0",
    }
    files = {"problem.yaml": "validator_flags: float_tolerance 1e-2\nlimits: {code: 1}"}
    for name, text in flags.items():
        files |= {f"data/secret/{name}/deep/1.in": "", f"data/secret/{name}/deep/1.ans": "Yes 1.0\n"}
        files[f"data/secret/{name}/testdata.yaml"] = f"output_validator_flags: {text}"
    verdicts = run("print('YES  1.001')", "a.py", atlas=files).verdicts
    assert [name for name, each in verdicts.items() if each == "right_output"] == ["secret/usual/deep/1"]
    for upload, name in (("#" * 1025, "a.py"), ({"main.py": "#" * 600, "part.py": "#" * 600}, "a.zip")):
        with pytest.raises(InputError, match="limit of 1 KB for source code"):
            run(upload, name, atlas=files)


def test_the_command_obeys_a_packages_time_limit_unless_it_is_given_one(sandbox, tmp_path):
    atlas = folder(tmp_path / "p", told({"a": ""}) | {"problem.yaml": "limits: {time_limit: 0.1}"})
    solution = folder(tmp_path, {"a.py": "import time; time.sleep(0.2); print(1)"}) / "a.py"
    assert '"timed_out": 1' in minrank("score", atlas, solution, "--json").stdout
    assert '"right_output"' in minrank("score", atlas, solution, "--json", "--timeout", "9").stdout


def test_a_checker_decides_and_its_message_is_the_detail(run):
    solution = "print({'6': 2, '35': 4}.get(input(), 'none'))"
    scored = run(solution, "a.py", atlas=NUMBERS | {"checker.py": ANY_DIVISOR}, jobs=2)
    assert scored.verdicts == {"sample1": "right_output", "2": "wrong_output", "3": "wrong_output"}
    assert scored.judgements["3"].detail == "That is no number."
    assert not scored.summary.nondeterministic


@pytest.mark.parametrize(
    ("checker", "cause"),
    [
        ("def check(a, b, c): return int('x')", "ValueError"),
        ("def check(a, b, c): return 'wrong'", "check returned 'wrong'"),
        ("def check(a, b, c): pass", "check returned None"),
        ("import absent\ndef check(a, b, c): pass", "No module named 'absent'"),
    ],
)
def test_a_checkers_failure_is_not_the_entrants(run, checker, cause):
    with pytest.raises(SetupError, match="for its organiser to mend") as raised:
        run("print(2)", "a.py", atlas=NUMBERS | {"checker.py": checker})
    assert cause in raised.value.details
    assert cause not in str(raised.value)
    assert "absent" in cause or "whose output began '2\\n'" in raised.value.details


def test_a_site_never_runs_a_checker_without_isolation(run):
    with pytest.raises(SetupError, match="only in a sandbox"):
        run("print(2)", "a.py", atlas=NUMBERS | {"checker.py": ANY_DIVISOR}, isolated=False)


@pytest.mark.parametrize(
    ("body", "finding"),
    [
        ("return True", "error control: A program that prints nothing scores 1"),
        ("return int(output) == 2", "checker.py rejects the expected output of 3 cases"),
        ("return int(output) == int(expected)", "checker.py fails on a program that prints nothing"),
        ("return 1 / 0", "error checker: checker.py fails on an expected output"),
    ],
)
def test_the_audit_tries_the_checker(sandbox, tmp_path, body, finding):
    atlas = folder(tmp_path / "p", NUMBERS | {"checker.py": f"def check(given, output, expected): {body}"})
    assert finding in minrank("check", atlas, status=int("error" in finding)).stdout


SEARCH = """
import os, sys
seen = [str(os.environ), str(sys.argv), open(0).read()]
system = {"usr", "py", "etc", "dev", "proc", "bin", "lib", "lib64"}
for top in ["/" + name for name in os.listdir("/") if name not in system]:
    seen += [open(f"{at}/{n}", errors="replace").read() for at, _, names in os.walk(top) for n in names
             if not os.path.islink(f"{at}/{n}")]
seen += [open(f"/proc/{n}/cmdline").read() for n in os.listdir("/proc") if n.isdigit()]
print(*[word for word in ("input", "answer", "checker") if "marked-" + word in "".join(seen)])
"""


def test_a_program_finds_its_input_but_no_expected_output_or_checker(run):
    files = {
        f"{n}.{end}": f"marked-{word}" for n in "123" for end, word in (("in", "input"), ("ans", "answer"))
    }
    checker = "def check(given, output, expected): return False, 'marked-checker'"
    assert run(SEARCH, "a.py", atlas=files | {"checker.py": checker}, jobs=2).outputs == ["input\n"] * 3
