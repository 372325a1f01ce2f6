"""What isolation denies a program, and what it must not deny."""

import shutil
import socket

import pytest

from scoring.core.errors import ServerError
from scoring.sandbox import Failure, isolation_problem
from tests.scoring.sandbox.conftest import assert_unaffected, either_form, either_way, succeeded
from tests.support import need, running, write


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


@either_form
def test_scratch_space_fills_up_and_is_empty_for_the_next_case(start, form):
    run = start(form, program_scratch_mb=4)
    execution = run(
        "for n in range(9):\n  with open(f'/tmp/{n}', 'wb') as f: f.write(bytes(1 << 20))\n  print(n)"
    )
    assert execution.excerpt(4096).startswith("0\n1\n2\n3\nTraceback")
    assert "No space left on device" in execution.excerpt(4096)
    assert_unaffected(run)


@either_form
@pytest.mark.parametrize("target", ["'/program/new'", "'/new'", "'/dev/new'", "'/case/new'", "'/etc/passwd'"])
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


def test_a_sandbox_that_does_not_start_is_our_fault(start, tmp_path, monkeypatch):
    run = start()
    write(tmp_path / "tools/bwrap", "#!/bin/sh\necho 'bwrap: no namespaces here' >&2; exit 1").chmod(0o755)
    for tool in ("unshare", "setpriv"):
        write(tmp_path / "tools" / tool, f"#!/bin/sh\nexec {tmp_path}/tools/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "tools"), prepend=":")
    with pytest.raises(ServerError, match="no namespaces here"):
        run()
    assert isolation_problem() == "the sandbox did not start (bwrap: no namespaces here)"


@pytest.mark.parametrize("name", ["two words", "tab\tand\nline", "#a,b=c\\040", "é" * 100])
def test_a_folder_is_bound_whatever_its_name(start, tmp_path, name):
    shared = write(tmp_path.joinpath(*[name] * 5, "note"), "for all").parent
    assert start(("cat", "{fixtures}/note"), fixtures=shared)().stdout == b"for all"


def test_a_folder_that_cannot_be_bound_stops_the_sandbox(start, tmp_path):
    with pytest.raises(ServerError, match="did not start"):
        start(("true",), fixtures=tmp_path / "missing")()


def test_fixtures_cannot_be_changed(start, tmp_path):
    shared = write(tmp_path / "shared/note", "for all").parent
    shared.chmod(0o777)
    assert b"Read-only file system" in start(("touch", "{fixtures}/new"), fixtures=shared)().stderr


POOLS = """
import multiprocessing, sys
from concurrent.futures import ProcessPoolExecutor

def square(number):
    return number * number

def verify(path):
    context = multiprocessing.get_context(open(path).read())
    with context.Pool(1) as pool, ProcessPoolExecutor(1, context) as executor:
        return pool.map(square, [2, 3]) == list(executor.map(square, [2, 3])) == [4, 9]

if __name__ == "__main__":
    sys.exit(not verify(sys.argv[1]))
"""


@either_form
def test_process_pools_work_by_every_start_method(start, form):
    run = start(form, POOLS, file="check.py")
    for method in ("fork", "forkserver", "spawn"):
        execution = run(method)
        assert succeeded(execution), execution


def test_the_program_has_a_user_and_sees_none_of_the_hosts(start):
    code = "from grp import *; from pwd import *\n"
    code += "print(getpwuid(os.getuid())[0], getgrgid(os.getgid())[0], len(getpwall()))"
    assert start()(code).stdout == b"nobody nobody 1\n"


def test_node_finds_its_user(start):
    need(shutil.which("node", path="/usr/bin"), "node is not installed")
    assert start(("node", "-p", "os.userInfo().homedir"))().stdout == b"/tmp\n"


def test_shared_memory_is_limited_and_empty_for_the_next_case(start):
    run = start(program_scratch_mb=4)
    execution = run("for n in range(5):\n  with open(f'/dev/shm/{n}', 'wb') as f: f.write(bytes(1 << 20))")
    assert b"No space left on device" in execution.stderr
    assert run("print(os.listdir('/dev/shm'))").stdout == b"[]\n"


@pytest.mark.parametrize("abstract", [True, False])
def test_a_local_socket_of_the_hosts_is_out_of_reach(start, abstract, tmp_path_factory, marker):
    address = f"\0{marker}" if abstract else str(tmp_path_factory.mktemp("s") / "s")
    with socket.create_server(address, family=socket.AF_UNIX):
        code = f"import socket; socket.socket(socket.AF_UNIX).connect({address!r})"
        assert (b"ConnectionRefusedError" if abstract else b"FileNotFoundError") in start()(code).stderr
        assert succeeded(start(isolated=False)(code))


def test_no_program_runs_while_the_data_folder_is_one_that_it_could_read(sandbox, monkeypatch):
    monkeypatch.setenv("MINRANK_DATA", "/usr/lib")
    assert "programs can read all of /usr/lib" in isolation_problem()
