import subprocess
import sys

from tests.support import eventually, running


def test_a_program_that_is_not_isolated_ends_when_its_host_is_killed(marker, tmp_path):
    host = (
        "import pathlib, sys; from scoring.core.limits import Limits; from scoring.sandbox import *\n"
        "program = Command(pathlib.Path(sys.argv[1]), ('sh', '{path}'))\n"
        "Sandbox(program, Limits(), isolated=False).run('case', sys.stdin.buffer.read(), {})"
    )
    with subprocess.Popen([sys.executable, "-c", host, tmp_path], stdin=subprocess.PIPE) as process:
        process.stdin.write(f"sleep {marker} & wait".encode())
        process.stdin.close()
        eventually(lambda: running(f"sleep {marker}"))
        process.kill()
    eventually(lambda: not running(f"sleep {marker}"))
