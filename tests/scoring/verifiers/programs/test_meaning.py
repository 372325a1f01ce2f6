"""A program's verdict is the one that it meant, or else the refusal names the cause."""

import json
import os
import sys

import pytest

from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.sandbox import Command, Failure, Sandbox, find_command
from tests.in_process import minrank
from tests.scoring.verifiers.helpers import system_tool
from tests.support import SUITE, accepting, folder, write

PAIR = {"valid/a.txt": "good", "invalid/a.txt": "bad"}
DEEP = """
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static long descend(long kilobytes) {
    volatile char frame[1000] = {0};
    return kilobytes ? descend(kilobytes - 1) + frame[0] : 0;
}
static void *work(void *kilobytes) { return (void *)descend((long)kilobytes); }

/* Takes the main stack's kilobytes, a number of threads, and each thread's kilobytes. */
int main(int count, char **words) {
    pthread_t threads[64];
    for (int n = 0; n < atoi(words[2]); n++)
        if (pthread_create(threads + n, NULL, work, (void *)atol(words[3]))) return 2;
    for (int n = 0; n < atoi(words[2]); n++) pthread_join(threads[n], NULL);
    return descend(atol(words[1]));
}
"""


@pytest.fixture(scope="module")
def deep(tmp_path_factory):
    home = tmp_path_factory.mktemp("deep")
    assert os.system(f"{system_tool('cc')} -pthread -o {home}/deep {write(home / 'deep.c', DEEP)}") == 0
    home.chmod(0o755)

    def deep(*argv, isolated):
        with Sandbox(Command(home, argv), Limits(program_memory_mb=128), isolated=isolated) as sandbox:
            return sandbox.run("case", b"", {})

    return deep


@pytest.mark.parametrize("isolated", [True, False])
def test_the_stack_may_use_the_memory_limit_and_no_more(sandbox, deep, isolated):
    assert deep("./deep", "90000", "0", "0", isolated=isolated).exit_code == 0
    assert deep("sh", "-c", "./deep 60000 16 1000; exit $?", isolated=isolated).exit_code == 0
    assert deep("./deep", "2000000", "0", "0", isolated=isolated).failure is Failure.MEMORY_LIMIT


@pytest.mark.parametrize("argv", [("./deep", "0", "4", "6000"), ("sh", "-c", "./deep 0 4 6000; exit $?")])
def test_a_thread_keeps_its_usual_stack(sandbox, deep, argv):
    assert deep(*argv, isolated=True).exit_code == 0


def test_a_function_can_recurse_deeply_through_c(run):
    source = "import json, sys\nsys.setrecursionlimit(10**6)\n"
    source += accepting("json.loads('[' * 200_000 + ']' * 200_000) and 'good' in text")
    assert run(source, "a.py", atlas=PAIR).report["score"] == 1


@pytest.mark.parametrize("home", ["", ".packages/"])
def test_an_entry_may_take_the_names_of_standard_modules(run, home):
    files = {f"{home}{name}.py": f"own = {name!r}" for name in sys.stdlib_module_names}
    files["verifier.py"] = (
        "import ast, inspect, struct, types\n"
        "def verify(path, strict=False):\n"
        "    import dis\n"
        "    assert [each.own for each in (ast, inspect, struct, types, dis)]\n"
        "    return 'good' in open(path).read() or 1 / 0"
    )
    scored = run(files, atlas=PAIR)
    assert (scored.report["score"], "ZeroDivisionError" in scored.outputs[0]) == (1, True)


def test_a_module_of_a_package_leaves_the_standard_one_alone(run):
    files = {"pkg/__init__.py": "", "pkg/types.py": "own = True"}
    files["pkg/verifier.py"] = "import dataclasses\nfrom pkg.types import own\n" + accepting("'good' in text")
    assert run(files, atlas=PAIR).report["score"] == 1


@pytest.mark.parametrize(
    ("result", "persistent"),
    [
        ("(good, None if good else 'why')", "true"),
        ("[good, '' if good else 'why']", "false"),
        ("good or (False, ValueError('why'))", "false"),
        ("(text, None, None) if good else (None, 'why')", "false"),
    ],
)
def test_a_pair_is_a_verdict_and_its_message(run, result, persistent):
    source = f"def verify(path):\n    good = 'good' in (text := open(path).read())\n    return {result}"
    scored = run({"verifier.py": source, "minrank.toml": f"persistent = {persistent}"}, atlas=PAIR)
    assert (scored.report["score"], scored.report["metrics"]["crashed"]) == (1, 0)
    assert scored.outputs == ["why\n", ""]


@pytest.mark.parametrize("result", ["ValueError()", "('why', False)", "(c for c in text)", "text.isdigit"])
def test_what_is_plainly_no_verdict_accepts_nothing(run, result):
    scored = run(accepting(f"'good' in text or {result}"), "a.py", atlas=PAIR)
    assert (scored.verdicts["invalid/a"], scored.report["metrics"]["crashed"]) == ("caught", 1)


def test_a_wrong_verdict_that_was_taken_from_a_values_truth_is_pointed_out(run):
    scored = run(accepting("'too quiet' if 'quiet' in text else 'good' in text"), "a.py")
    assert scored.judgements["invalid/quiet/1"].detail.endswith("of type str.")
    assert "neither True nor False" in scored.summary.hints[0]


def persistent(source, command="python3 a.py"):
    return {"a.py": source, "minrank.toml": f"persistent = true\ncommand = '{command}'"}


def test_a_command_that_does_not_flush_is_told_so(run):
    source = """import sys
with open(1, "w") as out:
    for line in sys.stdin: print('{"accept": true}', file=out)"""
    with pytest.raises(InputError, match="does not flush standard output after each answer"):
        run(persistent(source), atlas=PAIR, limits={"program_seconds": 1})


def test_one_that_is_only_slow_is_not(run):
    source = "import sys, time\nfor line in sys.stdin: time.sleep(0.3); print('{\"accept\": true}')"
    scored = run(persistent(source), atlas=PAIR, limits={"program_seconds": 0.25}, jobs=2)
    assert scored.report["metrics"]["timed_out"] == 2


def test_late_second_answers_without_ids_change_no_verdict(run):
    source = """import json, sys, time
for line in sys.stdin:
    good = "good" in open(json.loads(line)["path"]).read()
    print(json.dumps({"accept": good}))
    time.sleep(0.02)
    print(json.dumps({"accept": not good}))
    time.sleep(0.02)"""
    summary = run(persistent(source)).summary
    assert (summary.score, summary.nondeterministic) == (1, False)


@pytest.mark.parametrize(
    ("command", "megabytes"), [("java -version", 32), ("node -e 0", 16), ("python3 -c 0", 2)]
)
def test_a_runtime_that_cannot_start_within_the_memory_limit_is_refused(run, command, megabytes):
    system_tool(command.split()[0])
    with pytest.raises(InputError, match=f"could not start within the memory limit of {megabytes} MB"):
        run("unused", "a", command=command, atlas=PAIR, limits={"program_memory_mb": megabytes})


def test_an_import_that_lacks_memory_is_told_the_limit(run):
    with pytest.raises(InputError, match="The memory limit is 64 MB"):
        run("table = bytes(1 << 30)\n" + accepting("True"), "a.py", limits={"program_memory_mb": 64})


def test_runtimes_size_their_heaps_by_the_limit(sandbox, tmp_path):
    def heap(*argv):
        system_tool(argv[0])
        tmp_path.chmod(0o755)
        with Sandbox(Command(tmp_path, argv), Limits(program_memory_mb=1024), isolated=True) as box:
            return box.run("case", b"", {}).stdout.decode()

    node = heap("node", "-p", "v8.getHeapStatistics().heap_size_limit")
    java = heap("java", "-XX:+PrintFlagsFinal", "-version").partition(" MaxHeapSize ")[2].split()[1]
    assert [512 < int(size) >> 20 < 1024 for size in (node, java)] == [True, True]


@pytest.fixture
def own_grep(tmp_path, monkeypatch):
    """First on this process's PATH, and not on the sandbox's."""
    script = write(tmp_path / "tools/grep", "#!/bin/sh\nexit 0\n")
    for path in (script, script.parent):
        path.chmod(0o755)
    monkeypatch.setenv("PATH", str(script.parent), prepend=os.pathsep)
    return script


def test_the_result_names_the_file_that_ran_and_a_difference_is_warned_of(sandbox, own_grep, tmp_path):
    words = folder(tmp_path / "suite", SUITE), write(tmp_path / "unused", "x"), "--command", "grep -q good"
    done = minrank("score", *words, "--min-score", 1)
    assert "grep is /usr/bin/grep." in done.stdout
    assert f"your PATH has {own_grep} first" in done.stderr


def test_a_sites_paths_are_not_told_to_an_entrant(run, own_grep, monkeypatch):
    summary = run("#!/usr/bin/env grep\n", "check", atlas=PAIR).summary
    assert ("grep is /usr/bin/grep." in summary.read_as, summary.warning) == (True, "")
    monkeypatch.setenv("MINRANK_TOOLCHAINS", str(own_grep.parent))
    assert find_command("grep") == own_grep
    for local in (True, False):
        summary = run("unused", "a", command="grep", atlas=PAIR, local=local).summary
        assert (str(own_grep.parent) in json.dumps(summary.model_dump(mode="json")), summary.warning) == (
            local,
            "",
        )


def test_an_entrys_own_file_that_a_system_command_hides_is_warned_of(run):
    summary = run("#!/bin/sh\ngrep -q good", "test", command="test", atlas=PAIR).summary
    assert summary.warning.endswith("To run yours, write ./test")


@pytest.mark.parametrize(
    "manifest", ["command = 'absent'", "command = 'sh -c absent'", "command = 'true'\nbuild = 'absent'"]
)
def test_not_found_names_the_setting_that_adds_commands(run, manifest):
    with pytest.raises(InputError, match="MINRANK_TOOLCHAINS"):
        run({"minrank.toml": manifest}, atlas=PAIR)
