"""Builds an untrusted program, runs it on one case after another, and reports what it did.

programs     what can be run, and the result of running it
runner       `Sandbox`, which runs a program on cases
persistent   talks to a command that takes case after case
endings      reads how a program ended
connection   starts one sandbox, talks to it and enforces the limits
backend      a sandbox's files, environment and processes, without isolation
bubblewrap   the backend that isolates
toolchains   which of the machine's programs a sandbox has
launcher     starts and ends every process: a sandbox, a fork server and its children
fork_server  runs our own code on an upload in a child process, within a limit on memory
usage        reads what processes use
timing       counts time without the wait for a core
building     runs a build
probes       finds out whether isolation works, and which runtimes a program has
server       runs inside the sandbox, and loads or executes the program
builder      runs inside the sandbox, and runs a build script
"""

from scoring.sandbox.building import build
from scoring.sandbox.probes import describe_platform, isolation_advice, isolation_problem
from scoring.sandbox.programs import PACKAGES, Command, Execution, Failure, Function, Program, fill
from scoring.sandbox.runner import Sandbox
from scoring.sandbox.toolchains import PYTHON, find_command, path_warning

__all__ = [
    "PACKAGES",
    "PYTHON",
    "Command",
    "Execution",
    "Failure",
    "Function",
    "Program",
    "Sandbox",
    "build",
    "describe_platform",
    "fill",
    "find_command",
    "isolation_advice",
    "isolation_problem",
    "path_warning",
]
