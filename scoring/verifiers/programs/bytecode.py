"""Compiles a program's packages. They are read-only later, so each start would have to compile them again."""

import sys
import time
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from scoring.core.limits import MB
from scoring.kind import Context
from scoring.sandbox import Execution, Function
from scoring.sandbox.backend import write_case
from scoring.sandbox.building import build_limits
from scoring.verifiers.running import Input, run_program

# Nobody's source is compiled outside the sandbox. The format is PEP 552's, with a hash that is checked.
_COMPILER = b"""
import importlib.util, marshal

def verify(path, case):
    with open(path, "rb") as file:
        source = file.read()
    try:
        code = compile(source, case["name"], "exec")
    except (SyntaxError, ValueError):
        return False
    header = importlib.util.MAGIC_NUMBER + (3).to_bytes(4, "little") + importlib.util.source_hash(source)
    with open(1, "wb", closefd=False) as output:
        return output.write(header + marshal.dumps(code))
"""


def compile_packages(packages: Path, context: Context) -> None:
    """Within a build's limits. Python compiles what is left out, such as their tests, if it is imported."""
    limits = build_limits(context.limits)
    deadline, room = time.monotonic() + limits.build_seconds, limits.build_disk_mb * MB
    sizes = {
        path.relative_to(packages): path.stat().st_size for path in packages.rglob("*.py") if path.is_file()
    }
    # The largest go first, so that the jobs end together.
    names = [
        name
        for name in sorted(sizes, key=sizes.__getitem__, reverse=True)
        if "tests" not in name.parts and sizes[name] <= limits.output_mb * MB
    ]

    def keep(at: int, compiled: Execution) -> None:
        nonlocal room
        target = (
            packages
            / names[at].parent
            / "__pycache__"
            / f"{names[at].stem}.{sys.implementation.cache_tag}.pyc"
        )
        if compiled.returned and (room := room - len(compiled.stdout)) > 0:
            # The name may be too long, or a wheel may have a folder there.
            with suppress(OSError):
                target.parent.mkdir(exist_ok=True)
                target.write_bytes(compiled.stdout)

    write_case(context.scratch, "compiler", {"compiler.py": _COMPILER})
    compiler = Function(context.scratch / "compiler", "compiler.py", "The compiler", persistent=True)
    wanted = takewhile(lambda _: room > 0 and time.monotonic() < deadline, names)
    inputs = (Input("source", (packages / name).read_bytes(), {"name": str(name)}) for name in wanted)
    run_program(compiler, inputs, replace(context, limits=limits), keep)
