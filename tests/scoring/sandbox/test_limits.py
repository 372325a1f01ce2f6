"""Real programs that misbehave are stopped or denied, and the next case is unaffected."""

import socket
from contextlib import suppress

import psutil
import pytest

from scoring.errors import InputError, ServerError
from scoring.sandbox import Failure, isolation_problem
from tests.scoring.sandbox.conftest import succeeded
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
    execution = run(FINDS_ALL_WELL)
    assert succeeded(execution)
    assert execution.stdout == b"all is well\n"


@either_form
@either_way
def test_a_hang_times_out_and_keeps_what_was_printed(start, form, isolated):
    run = start(form, isolated=isolated, program_seconds=1)
    execution = run("print('so far')\nimport signal; signal.pause()")
    assert (execution.failure, execution.excerpt(4096)) == (Failure.TIME_LIMIT, "so far\n")
    assert execution.cause == "ran past the time limit of 1 s"
    assert_unaffected(run)


@either_form
@either_way
def test_a_segmentation_fault_is_a_crash_and_keeps_what_was_printed(start, form, isolated):
    run = start(form, isolated=isolated)
    execution = run("print('so far'); import ctypes; ctypes.string_at(0)")
    assert (execution.failure, execution.cause, execution.excerpt(4096)) == (
        Failure.SIGNAL,
        "was ended by signal SIGSEGV",
        "so far\n",
    )
    assert_unaffected(run)


@either_form
@either_way
def test_a_flood_of_output_is_stopped_and_its_start_is_kept(start, form, isolated):
    run = start(form, isolated=isolated)
    execution = run("while True: os.write(1, b'x' * 65536)")
    assert (execution.failure, execution.cause) == (
        Failure.OUTPUT_LIMIT,
        "wrote more than the output limit of 16 MB",
    )
    assert execution.stdout == b"x" * (16 << 20)
    assert succeeded(run("sys.stdout.write('x' * 16 * 1024 * 1024)"))
    assert_unaffected(run)


@either_form
def test_children_that_detach_are_gone_when_the_case_ends(start, form, marker):
    run = start(form)
    code = f"""
import subprocess
subprocess.Popen(["sleep", "{marker}"], start_new_session=True, stdout=-3, stderr=-3)
"""
    assert succeeded(run(code))
    assert not running(marker)
    assert_unaffected(run)


@either_form
def test_children_left_behind_are_ended_without_isolation_too(start, form, marker):
    run = start(form, isolated=False)
    assert succeeded(run(f"import subprocess; subprocess.Popen(['sleep', '{marker}'])"))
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
    assert run(code).excerpt(4096) == "8\n"
    assert_unaffected(run)


@either_form
@either_way
def test_one_process_cannot_take_more_than_its_memory(start, form, isolated):
    run = start(form, isolated=isolated, program_memory_mb=128)
    assert succeeded(run("x = b'x' * (64 << 20)"))
    execution = run("x = b'x' * (200 << 20)")
    assert (execution.failure, execution.exit_code) == (
        (Failure.EXCEPTION, None) if form == "function" else (None, 1)
    )
    assert "MemoryError" in execution.excerpt(4096)
    assert_unaffected(run)


@either_form
def test_several_processes_cannot_either(start, form):
    run = start(form, program_memory_mb=128)
    execution = run("import signal\nos.fork(); os.fork()\nx = b'x' * (64 << 20)\nsignal.pause()")
    assert (execution.failure, execution.cause) == (
        Failure.MEMORY_LIMIT,
        "used more than the memory limit of 128 MB",
    )
    assert_unaffected(run)


def test_what_the_import_holds_is_counted_once(start):
    source = "import time\ntable = b'x' * (80 << 20)\ndef verify(path): return not time.sleep(0.3)"
    assert succeeded(start(source=source, program_memory_mb=128)())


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
    assert succeeded(run("import mmap; mmap.mmap(-1, 8 << 30, mmap.MAP_PRIVATE, 0)"))


@either_form
def test_scratch_space_fills_up_and_is_empty_for_the_next_case(start, form):
    run = start(form, program_scratch_mb=4)
    execution = run(
        "for n in range(9):\n  with open(f'/tmp/{n}', 'wb') as f: f.write(bytes(1 << 20))\n  print(n)"
    )
    assert execution.excerpt(4096).startswith("0\n1\n2\n3\nTraceback")
    assert "No space left on device" in execution.excerpt(4096)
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
    execution = start(form)(f"open({target}, 'w')")
    assert "Read-only file system" in execution.excerpt(4096)


@either_form
def test_a_file_outside_is_out_of_reach(start, form, tmp_path):
    code = f"print(open({str(write(tmp_path / 'answers', 'the answers'))!r}).read())"
    assert start(form, isolated=False)(code).excerpt(4096) == "the answers\n"
    assert "FileNotFoundError" in start(form)(code).excerpt(4096)


@either_form
def test_a_loopback_port_is_out_of_reach(start, form):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        code = f"import socket; socket.create_connection({listener.getsockname()})"
        assert "PermissionError" in start(form)(code).excerpt(4096)
        with pytest.raises(BlockingIOError):
            listener.accept()
        assert succeeded(start(form, isolated=False)(code))
        listener.accept()[0].close()


@either_way
def test_the_environment_and_the_sites_packages_are_out_of_reach(start, isolated, monkeypatch):
    monkeypatch.setenv("MINRANK_SECRET_KEY", "the key")
    run = start(isolated=isolated)
    assert run("print(os.environ.get('MINRANK_SECRET_KEY'))").excerpt(4096) == "None\n"
    assert "ModuleNotFoundError" in run("import leaderboard").excerpt(4096)


@either_way
@pytest.mark.parametrize(
    "code", ["print('T', end=''); os._exit(0)", "sys.exit(0)", "raise KeyboardInterrupt"]
)
def test_a_function_that_does_not_return_has_accepted_nothing(start, isolated, code):
    assert start(isolated=isolated)(code).failure in (Failure.EXCEPTION, Failure.NO_RETURN)


@either_way
def test_a_shell_script_can_write_to_dev_stderr(start, isolated):
    execution = start(("sh", "-c", "echo oops >/dev/stderr; exit 3"), isolated=isolated)()
    assert (execution.exit_code, execution.cause, execution.stderr) == (3, "exited with code 3", b"oops\n")


def test_output_that_is_not_text_is_harmless(start):
    assert start()("os.write(1, b'\\xff\\x00ok')").excerpt(4096) == "\\xff\\x00ok"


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


@either_form
@either_way
def test_standard_output_is_whole_and_apart_from_standard_error(start, form, isolated):
    execution = start(form, isolated=isolated)(
        "print('warning', file=sys.stderr); sys.stdout.buffer.write(bytes(range(256)) * 8192)"
    )
    assert (execution.stdout, execution.stderr) == (bytes(range(256)) * 8192, b"warning\n")
    assert execution.excerpt(100).endswith("warning\n")


def test_the_output_limit_counts_both_streams(start):
    execution = start(output_mb=1)("for stream in (sys.stdout, sys.stderr): stream.write('x' * 600_000)")
    assert execution.failure is Failure.OUTPUT_LIMIT


@either_way
def test_fixtures_can_be_read_by_every_case(start, isolated, tmp_path):
    shared = write(tmp_path / "shared/note", "for all").parent
    source = "def verify(path, case): print(open(case['fixtures'] + '/note').read(), end='')"
    for run in (
        start(source=source, isolated=isolated, fixtures=shared),
        start(("cat", "{fixtures}/note"), source, isolated=isolated, fixtures=shared),
    ):
        assert run().stdout == run().stdout == b"for all"


def test_fixtures_cannot_be_changed(start, tmp_path):
    shared = write(tmp_path / "shared/note", "for all").parent
    shared.chmod(0o777)
    assert b"Read-only file system" in start(("touch", "{fixtures}/new"), fixtures=shared)().stderr
