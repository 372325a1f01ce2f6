"""Inspects a program without running it: is it a Python function or a script, and for which platform?"""

import ast
import os
import platform
import re
import symtable
import warnings
from collections.abc import Sequence
from functools import cache
from importlib.util import decode_source
from pathlib import Path
from typing import Literal, NamedTuple

from scoring.core.errors import InputError
from scoring.core.limits import KB
from scoring.sandbox import PYTHON

_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class PythonFile(NamedTuple):
    is_function: bool
    has_main: bool
    """Whether it looks at `__name__`, as a script does."""


def inspect_python(path: Path, name: str) -> PythonFile:
    try:
        with warnings.catch_warnings(action="ignore"):
            source = decode_source(path.read_bytes())
            statements = ast.parse(source).body
            symbols = {s.get_name(): s for s in symtable.symtable(source, name, "exec").get_symbols()}
    except SyntaxError as error:
        line = f", line {error.lineno}," if error.lineno else ""
        raise InputError(f"{name}{line} is not valid Python: {error.msg.rstrip('.?')}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{name} is not valid UTF-8. Save it as UTF-8.") from None
    except (ValueError, LookupError, RecursionError) as error:
        raise InputError(f"{name} is not valid Python: {error}.") from None
    verify = symbols.get("verify")
    is_function = bool(verify and (verify.is_assigned() or verify.is_imported()))
    # As a script, a file that does nothing would accept every case. Importing it finds a `verify` that a
    # star import brought in, or else says that there is none.
    return PythonFile(is_function or all(map(_does_nothing, statements)), "__name__" in symbols)


def _does_nothing(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Expr | ast.Assign | ast.AnnAssign):
        return not any(isinstance(node, ast.Call) for node in ast.walk(statement))
    return isinstance(statement, _DEFINITIONS)


_ELF_SYSTEMS = {2: "NetBSD", 6: "Solaris", 9: "FreeBSD", 12: "OpenBSD"}
_ELF_PROCESSORS = {
    3: "32-bit x86",
    8: "MIPS",
    20: "32-bit PowerPC",
    21: "64-bit PowerPC",
    22: "s390",
    40: "32-bit Arm",
    62: "x86-64",
    183: "Arm64",
    243: "RISC-V",
    258: "LoongArch",
}
_MACH_PROCESSORS = {7: "32-bit x86", 0x1000007: "x86-64", 0x100000C: "Arm64"}
_WINDOWS_PROCESSORS = {0x14C: "32-bit x86", 0x8664: "x86-64", 0xAA64: "Arm64"}
_OLDEST_JAVA_CLASS = 45


class _Platform(NamedTuple):
    system: str
    processor: str = ""

    def __str__(self) -> str:
        return " on ".join(filter(None, self))


def is_executable(path: Path) -> bool:
    """Whether it is a script with #!, or a binary for any platform."""
    head = _head(path)
    return head.startswith(b"#!") or _platform_of(head) is not None


def interpreter_of(path: Path) -> str:
    """The command that a script's `#!/usr/bin/env` line looks up on PATH, if it has one."""
    found = re.match(rb"#! ?/usr/bin/env +(?:-S +)?(\w[\w.+-]{0,99})\s", _head(path))
    return found[1].decode() if found else ""


def check_platform(word: str, folders: Sequence[Path]) -> None:
    """Refuses a command whose first word is a binary in one of `folders` that this machine cannot run."""
    for folder in folders:
        path = Path(os.path.normpath(folder / word))
        if path.is_relative_to(folder) and os.path.isfile(path):  # noqa: PTH113 (Path's raises on a long name)
            head, here = _head(path), _this_platform()
            target = _platform_of(head)
            # macOS has ways to run a binary for its other processor.
            if target and target != here and not target.system == here.system == "macOS":
                raise InputError(
                    f"{path.name} is a program for {target}, and this machine is {here}. "
                    "Compile it for this machine, or upload its source with a build step."
                )
            if target and b"/lib/ld-musl-" in head and not any(Path("/lib").glob("ld-musl-*")):
                raise InputError(f"{path.name} needs musl, which this machine lacks. Link it statically.")


@cache
def _this_platform() -> _Platform:
    return _platform_of(_head(PYTHON)) or _Platform(platform.system(), platform.machine())


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4 * KB)


def _platform_of(head: bytes) -> _Platform | None:
    def number(start: int, size: int, order: Literal["little", "big"] = "little") -> int:
        return int.from_bytes(head[start : start + size], order)

    if head.startswith(b"\x7fELF"):
        machine = number(18, 2, "big" if number(5, 1) == 2 else "little")
        processor = _ELF_PROCESSORS.get(machine, f"the processor that ELF numbers {machine}")
        return _Platform(_ELF_SYSTEMS.get(number(7, 1), "Linux"), processor)
    if head.startswith((b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe")):
        return _Platform("macOS", _MACH_PROCESSORS.get(number(4, 4), ""))
    # A Java class starts the same way, and has its version where this has a count of processors.
    if head.startswith(b"\xca\xfe\xba\xbe") and number(4, 4, "big") < _OLDEST_JAVA_CLASS:
        return _Platform("macOS")
    if head.startswith(b"MZ") and head[number(60, 4) :].startswith(b"PE\0\0"):
        return _Platform("Windows", _WINDOWS_PROCESSORS.get(number(number(60, 4) + 4, 2), ""))
    return None
