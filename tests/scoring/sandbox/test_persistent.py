"""A persistent program takes case after case, and a failure costs only the case that caused it."""

import json

import pytest

from scoring.core.errors import InputError
from scoring.sandbox import Failure
from tests.scoring.sandbox.conftest import either_form, either_way
from tests.support import write

# Each case is a piece of Python. It may change `answer`, and `seen` counts the cases of this process.
OBEY = """
import json, os, sys
seen = 0

def obey(path):
    global seen
    seen += 1
    names = {"os": os, "sys": sys, "path": path, "seen": seen, "answer": {"accept": True}}
    exec(open(path).read(), names)
    return names["answer"]

def verify(path):
    return obey(path)["accept"]

if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(obey(json.loads(line)["path"])))
"""
COUNT = "print(seen, os.listdir(os.path.dirname(path)), file=sys.stderr)"


@pytest.fixture
def persistent(start):
    return lambda form="command", source=OBEY, **options: start(form, source, persistent=True, **options)


def cases_seen(run):
    execution = run(COUNT)
    assert execution.returned is True
    count, files = execution.stderr.decode().split(maxsplit=1)
    assert files == "['case.txt']\n"
    return int(count)


@either_form
@either_way
def test_one_process_takes_every_case_and_sees_one_at_a_time(persistent, form, isolated):
    run = persistent(form, isolated=isolated)
    assert cases_seen(run) == 1
    assert run("answer['accept'] = False; open(os.environ['TMPDIR'] + '/cache', 'w')").returned is False
    assert cases_seen(run) == 3


@either_form
@pytest.mark.parametrize(
    ("code", "failure"),
    [
        ("os.abort()", Failure.SIGNAL),
        ("os._exit(0)", Failure.NO_RETURN),
        ("import signal; signal.pause()", Failure.TIME_LIMIT),
        ("while True: os.write(2, b'x' * 65536)", Failure.OUTPUT_LIMIT),
    ],
)
def test_a_failure_costs_one_case_and_restarts_the_program(persistent, form, code, failure):
    run = persistent(form, program_seconds=0.5)
    assert cases_seen(run) == 1
    execution = run(f"print('so far', file=sys.stderr)\n{code}")
    assert (execution.failure, execution.stderr[:7]) == (failure, b"so far\n")
    assert cases_seen(run) == 1


def test_an_exception_restarts_a_function(persistent):
    run = persistent("function")
    assert run("1 / 0").failure is Failure.EXCEPTION
    assert cases_seen(run) == 1


@either_form
def test_a_crash_that_earlier_cases_caused_is_not_charged_to_this_one(persistent, form):
    run = persistent(form)
    assert [run("if seen == 2: os.abort()").returned for _ in range(3)] == [True] * 3


@either_form
def test_time_and_output_are_limited_for_each_case_and_not_in_total(persistent, form):
    run = persistent(form, program_seconds=0.5, output_mb=1)
    for _ in range(3):
        execution = run("import time; time.sleep(0.2); sys.stderr.write('x' * 600_000)")
        assert (execution.returned, len(execution.stderr)) == (True, 600_000)
    assert cases_seen(run) == 4


def test_memory_is_checked_even_if_every_case_is_brief(persistent):
    run = persistent("function", program_memory_mb=100)
    hoard = "import signal\nif os.fork() == 0:\n  x = b'x' * (2 << 20)\n  signal.pause()\nprint(seen)"
    assert max(int(run(hoard).stdout) for _ in range(150)) < 150


def test_files_that_pile_up_do_not_fail_a_later_case(persistent):
    run = persistent("function", program_scratch_mb=4)
    code = "with open(f'/tmp/{seen}', 'wb') as file: file.write(bytes(1 << 20))"
    assert [run(code).returned for _ in range(6)] == [True] * 6


def test_a_function_has_its_own_output_for_each_case(persistent):
    run = persistent("function", "print('importing')\n" + OBEY)
    assert [run("print(seen)").stdout for _ in range(2)] == [b"1\n", b"2\n"]


def test_a_function_that_cannot_be_imported_is_refused(persistent):
    with pytest.raises(InputError, match=r"(?s)mine\.py could not be imported.*No module named 'absent'"):
        persistent("function", "import absent")()


def test_a_command_that_cannot_be_started_is_refused(persistent):
    with pytest.raises(InputError, match="absent could not be started"):
        persistent(("absent",))()


def test_a_command_is_told_of_the_case_and_answers_with_output_and_a_message(persistent, tmp_path):
    source = """
    import json
    for line in open("/dev/stdin"):
        print(json.dumps({"accept": False, "output": line, "message": "caf\\u00e9"}), end="\\r\\n")
    """
    run = persistent(source=source, fixtures=write(tmp_path / "shared/note", "").parent)
    facts = {"family": "two\nlines", "anchor": "x" * 200_000}
    execution = run("", facts)
    told = json.loads(execution.stdout)
    assert told.pop("id") != json.loads(run("", facts).stdout)["id"]
    assert told == {**facts, "path": "/case/1/case.txt", "fixtures": "/fixtures"}
    assert (execution.returned, execution.stderr.decode()) == (False, "café")


@pytest.mark.parametrize(
    ("code", "problem"),
    [
        ("print('debugging')", "not JSON"),
        ("print('[' * 100_000)", "not JSON"),
        ("answer = True", "neither true nor false"),
        ("answer['accept'] = 'false'", "neither true nor false"),
        ("answer['output'] = {}", "not a string"),
        ("answer['id'] = 'mine'", "not that of the case"),
        ("answer['ouptut'] = ''", "a key other than"),
    ],
)
def test_a_bad_line_accepts_nothing_and_restarts_the_command(persistent, code, problem):
    run = persistent()
    execution = run(code)
    assert (execution.failure, execution.returned) == (Failure.BAD_ANSWER, None)
    assert problem in execution.cause
    assert cases_seen(run) == 1


def test_a_second_answer_is_not_taken_for_the_next_cases(persistent):
    run = persistent()
    assert run("""os.write(1, b'{"accept": false}\\n' * 2)""").returned is False
    assert cases_seen(run) == 1


def test_a_command_that_exits_after_each_answer_loses_no_case(persistent):
    run = persistent(("sh", "-c", """read line; echo '{"accept": true}'"""))
    assert [run().returned for _ in range(4)] == [True] * 4


@pytest.mark.parametrize("late", ["{'id': case['id'], 'accept': False}", "{'accept': False}"])
def test_a_late_second_answer_is_never_used_by_a_command_that_repeats_ids(persistent, late):
    source = f"""
    import json, sys, time
    for case in map(json.loads, sys.stdin):
        print(json.dumps({{"id": case["id"], "accept": True}}))
        time.sleep(0.05)
        print(json.dumps({late}))
        time.sleep(0.05)
    """
    run = persistent(source=source)
    assert [run().returned for _ in range(3)] == [True] * 3


# Each keeps something, needs more of it for a moment, and takes the lack of it for a fault in the case.
LEAKS = {
    "memory": "kept.append(bytearray(3 << 20)); bytearray(30 << 20)",
    "untouched memory": "kept.append(bytes(3 << 20)); bytes(30 << 20)",
    "open files": "kept += [open(path) for _ in range(40)]; [open(path) for _ in range(700)]",
    "threads": "import threading as t; t.stack_size(1 << 16); t.Thread(target=t.Event().wait).start()",
    "scratch space": "with open(f'/tmp/{seen}', 'wb') as f: f.write(bytes(1 << 17))\n"
    " with open('/tmp/big', 'wb') as f: f.write(bytes(3 << 20))\n os.remove('/tmp/big')",
}


@either_form
@pytest.mark.parametrize("leak", LEAKS)
def test_a_leak_costs_no_case_even_if_the_program_catches_the_error(persistent, form, leak):
    run = persistent(form, program_memory_mb=64, program_processes=10, program_scratch_mb=4)
    code = f"kept = vars(sys).setdefault('kept', [])\ntry:\n {LEAKS[leak]}\n"
    code += "except Exception:\n answer['accept'] = False"
    assert [run(code).returned for _ in range(12)] == [True] * 12


def test_an_exception_that_earlier_cases_caused_is_not_charged_to_this_one(persistent):
    run = persistent("function")
    assert [run("if seen == 2: raise MemoryError").returned for _ in range(3)] == [True] * 3


@either_form
def test_what_a_program_loads_for_its_first_case_is_not_a_leak(persistent, form):
    run = persistent(form, program_memory_mb=64)
    assert run("sys.table = bytearray(30 << 20)").returned
    assert [cases_seen(run) for _ in range(3)] == [2, 3, 4]


@either_form
def test_no_path_comes_twice_and_no_earlier_case_is_left(persistent, form):
    run = persistent(form)
    said = [run("print(path, os.listdir('/case'), file=sys.stderr)").stderr for _ in range(2)]
    assert said == [b"/case/1/case.txt ['1']\n", b"/case/2/case.txt ['2']\n"]
