"""Tells from its text alone whether a Python file is a function or a script. None of it is run."""

import ast
import symtable
import warnings
from importlib.util import decode_source
from pathlib import Path
from typing import NamedTuple

from scoring.errors import InputError

_INERT = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class PythonFile(NamedTuple):
    is_function: bool
    has_main: bool
    """Whether it looks at `__name__`, as a script does."""


def examine(path: Path, name: str) -> PythonFile:
    try:
        with warnings.catch_warnings(action="ignore"):
            source = decode_source(path.read_bytes())
            statements = ast.parse(source).body
            symbols = {s.get_name(): s for s in symtable.symtable(source, name, "exec").get_symbols()}
    except SyntaxError as error:
        line = f", line {error.lineno}," if error.lineno else ""
        raise InputError(f"{name}{line} is not valid Python: {error.msg}.") from None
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
    return isinstance(statement, _INERT)
