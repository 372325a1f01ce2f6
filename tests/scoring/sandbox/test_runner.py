"""Real programs that misbehave are stopped or denied, and the next case is unaffected."""

from contextlib import suppress

import psutil
import pytest

from scoring.core.errors import InputError
from scoring.sandbox import Failure
from tests.scoring.sandbox.conftest import assert_unaffected, either_form, either_way, succeeded
from tests.support import eventually, running, write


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
def test_children_left_behind_are_ended_without_isolation_too(start, form, marker):
    run = start(form, isolated=False)
    assert succeeded(run(f"import subprocess; subprocess.Popen(['sleep', '{marker}'])"))
    eventually(lambda: not running(marker))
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
