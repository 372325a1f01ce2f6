"""Real programs that misbehave are stopped or denied, and the next case is unaffected."""

import socket
from contextlib import suppress

import psutil
import pytest

from scoring.errors import InputError, ServerError
from scoring.sandbox import Ending, isolation_problem
from tests.support import eventually, running, write

either_form = pytest.mark.parametrize("form", ["function", "command"])
either_way = pytest.mark.parametrize("isolated", [True, False], ids=["isolated", "not isolated"])

FINDS_ALL_WELL = """
scratch = os.environ["TMPDIR"]
assert os.listdir(scratch) == [] and os.listdir(os.path.dirname(path)) == ["case.txt"]
open(scratch + "/note", "w").write("x" * 100_000)
os.remove(scratch + "/note")
if os.fork() == 0:
    os._exit(0)
os.wait()
print("all is well")
"""


def assert_unaffected(run):
    outcome = run(FINDS_ALL_WELL)
    assert (outcome.ending, outcome.output) == (Ending.ACCEPTED, "all is well\n")


@either_form
@either_way
def test_a_hang_times_out_and_keeps_what_was_printed(start, form, isolated):
    run = start(form, isolated=isolated, program_seconds=1)
    outcome = run("print('so far')\nimport signal; signal.pause()")
    assert (outcome.ending, outcome.output) == (Ending.TIMED_OUT, "so far\n")
    assert outcome.cause == "ran past the time limit of 1 s"
    assert_unaffected(run)


@either_form
@either_way
def test_a_segmentation_fault_is_a_crash_and_keeps_what_was_printed(start, form, isolated):
    run = start(form, isolated=isolated)
    outcome = run("print('so far'); import ctypes; ctypes.string_at(0)")
    assert (outcome.ending, outcome.cause, outcome.output) == (
        Ending.CRASHED,
        "was ended by signal SIGSEGV",
        "so far\n",
    )
    assert_unaffected(run)


@either_form
@either_way
def test_a_flood_of_output_is_stopped_and_its_start_is_kept(start, form, isolated):
    run = start(form, isolated=isolated)
    outcome = run("while True: os.write(1, b'x' * 65536)")
    assert (outcome.ending, outcome.cause) == (Ending.CRASHED, "wrote more than the output limit of 16 MB")
    assert outcome.output == "x" * 16 * 1024
    assert run("sys.stdout.write('x' * 16 * 1024 * 1024)").ending is Ending.ACCEPTED
    assert_unaffected(run)


@either_form
def test_children_that_detach_are_gone_when_the_case_ends(start, form, marker):
    run = start(form)
    code = f"""
import subprocess
subprocess.Popen(["sleep", "{marker}"], start_new_session=True, stdout=-3, stderr=-3)
"""
    assert run(code).ending is Ending.ACCEPTED
    assert not running(marker)
    assert_unaffected(run)


@either_form
def test_children_left_behind_are_ended_without_isolation_too(start, form, marker):
    run = start(form, isolated=False)
    assert run(f"import subprocess; subprocess.Popen(['sleep', '{marker}'])").ending is Ending.ACCEPTED
    eventually(lambda: not running(marker))
    assert_unaffected(run)


@either_form
def test_the_number_of_processes_is_limited(start, form):
    run = start(form, program_processes=8)
    code = """
import signal
for count in range(1, 30):
    try:
        if os.fork() == 0:
            signal.pause()
    except BlockingIOError:
        break
print(count)
"""
    assert run(code).output == "8\n"
    assert_unaffected(run)


@either_form
@either_way
def test_one_process_cannot_take_more_than_its_memory(start, form, isolated):
    run = start(form, isolated=isolated, program_memory_mb=128)
    assert run("x = b'x' * (64 << 20)").ending is Ending.ACCEPTED
    outcome = run("x = b'x' * (200 << 20)")
    assert outcome.ending is (Ending.CRASHED if form == "function" else Ending.REJECTED)
    assert "MemoryError" in outcome.output
    assert_unaffected(run)


@either_form
def test_several_processes_cannot_either(start, form):
    run = start(form, program_memory_mb=128)
    outcome = run("import signal\nos.fork(); os.fork()\nx = b'x' * (64 << 20)\nsignal.pause()")
    assert (outcome.ending, outcome.cause) == (Ending.CRASHED, "used more than the memory limit of 128 MB")
    assert_unaffected(run)


def test_what_the_import_holds_is_counted_once(start):
    source = "import time\ntable = b'x' * (80 << 20)\ndef verify(path): return not time.sleep(0.3)"
    assert start(source=source, program_memory_mb=128)().ending is Ending.ACCEPTED


@either_way
def test_a_sandbox_that_is_ended_from_outside_is_not_the_programs_crash(start, isolated):
    run = start(isolated=isolated)
    before = set(psutil.Process().children(recursive=True))
    run()
    started = set(psutil.Process().children(recursive=True)) - before
    for process in started:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    assert started
    assert_unaffected(run)


def test_address_space_that_is_only_reserved_is_not_counted(start):
    run = start(program_memory_mb=128)
    assert run("import mmap; mmap.mmap(-1, 8 << 30, mmap.MAP_PRIVATE, 0)").ending is Ending.ACCEPTED


@either_form
def test_scratch_space_fills_up_and_is_empty_for_the_next_case(start, form):
    run = start(form, program_scratch_mb=4)
    outcome = run(
        "for n in range(9):\n  with open(f'/tmp/{n}', 'wb') as f: f.write(bytes(1 << 20))\n  print(n)"
    )
    assert outcome.output.startswith("0\n1\n2\n3\nTraceback")
    assert "No space left on device" in outcome.output
    assert_unaffected(run)


@either_way
@pytest.mark.parametrize(
    "mischief",
    [
        "os.chmod(os.environ['TMPDIR'], 0)",
        "os.kill(os.getppid(), 9)",
        "os.kill(os.getppid(), 19)",
        "import builtins; builtins.print = None",
        "os.chdir('/'); os.environ.clear()",
    ],
)
def test_a_case_cannot_spoil_the_next(start, isolated, mischief):
    run = start(isolated=isolated, program_seconds=1)
    run(mischief)
    assert_unaffected(run)


@either_form
@pytest.mark.parametrize("target", ["'/program/new'", "'/new'", "'/dev/shm/new'", "'/case/new'"])
def test_only_the_scratch_folder_takes_files(start, form, target):
    outcome = start(form)(f"open({target}, 'w')")
    assert "Read-only file system" in outcome.output


@either_form
def test_a_file_outside_is_out_of_reach(start, form, tmp_path):
    code = f"print(open({str(write(tmp_path / 'answers', 'the answers'))!r}).read())"
    assert start(form, isolated=False)(code).output == "the answers\n"
    assert "FileNotFoundError" in start(form)(code).output


@either_form
def test_a_loopback_port_is_out_of_reach(start, form):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        code = f"import socket; socket.create_connection({listener.getsockname()})"
        assert "PermissionError" in start(form)(code).output
        with pytest.raises(BlockingIOError):
            listener.accept()
        assert start(form, isolated=False)(code).ending is Ending.ACCEPTED
        listener.accept()[0].close()


@either_way
def test_the_environment_and_the_sites_packages_are_out_of_reach(start, isolated, monkeypatch):
    monkeypatch.setenv("MINRANK_SECRET_KEY", "the key")
    run = start(isolated=isolated)
    assert run("print(os.environ.get('MINRANK_SECRET_KEY'))").output == "None\n"
    assert "ModuleNotFoundError" in run("import leaderboard").output


@either_way
@pytest.mark.parametrize(
    "code", ["print('T', end=''); os._exit(0)", "sys.exit(0)", "raise KeyboardInterrupt"]
)
def test_a_function_that_does_not_return_has_accepted_nothing(start, isolated, code):
    assert start(isolated=isolated)(code).ending is Ending.CRASHED


@either_way
def test_a_shell_script_can_write_to_dev_stderr(start, isolated):
    outcome = start(("sh", "-c", "echo oops >/dev/stderr; exit 3"), isolated=isolated)()
    assert (outcome.ending, outcome.cause, outcome.output) == (
        Ending.REJECTED,
        "exited with code 3",
        "oops\n",
    )


def test_output_that_is_not_text_is_harmless(start):
    assert start()("os.write(1, b'\\xff\\x00ok')").output == "\\xff\\x00ok"


def test_an_import_that_floods_is_refused(start):
    with pytest.raises(
        InputError, match=r"mine\.py could not be imported\. It wrote more than the output limit"
    ):
        start(source="while True: print('x' * 65536)")()


def test_a_sandbox_that_does_not_start_is_our_fault(start, tmp_path, monkeypatch):
    run = start()
    write(tmp_path / "tools/bwrap", "#!/bin/sh\necho 'bwrap: no namespaces here' >&2; exit 1").chmod(0o755)
    for tool in ("unshare", "setpriv"):
        write(tmp_path / "tools" / tool, f"#!/bin/sh\nexec {tmp_path}/tools/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "tools"), prepend=":")
    with pytest.raises(ServerError, match="no namespaces here"):
        run()
    assert isolation_problem() == "the sandbox did not start (bwrap: no namespaces here)"
