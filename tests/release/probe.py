"""A script that describes the minrank of the Python that runs it, as JSON: its names, calls and settings.

It runs in a process of its own, so that record.py can run it on a release. Standard input says what to
look at.
"""

import inspect
import io
import json
import os
import re
import runpy
import sys
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from pathlib import Path


def signature(function):
    def default(value):
        if value is inspect.Parameter.empty:
            return "required"
        return repr(value) if isinstance(value, str | int | float | tuple | None) else "optional"

    return [
        [p.name, p.kind.name, default(p.default)] for p in inspect.signature(function).parameters.values()
    ]


def members(owner):
    annotated = {name for base in owner.__mro__ for name in inspect.get_annotations(base)}
    return annotated | set(dir(owner))


def describe(path):
    """`path` is "module:name" or "module:class.member". None if it is gone, else its signature or True."""
    module, _, names = path.partition(":")
    name, _, member = names.partition(".")
    if not hasattr(module := import_module(module), name):
        return None
    found = getattr(module, name)
    if member == "__call__":
        return signature(found)
    if member:
        if member not in members(found):
            return None
        found = getattr(found, member, None)
    return signature(found) if inspect.isfunction(found) or inspect.ismethod(found) else True


def exported(module):
    """Each name that the module exports, with the public members of those that are classes."""
    module = import_module(module)
    found = {name: getattr(module, name) for name in module.__all__}
    return {
        name: sorted(each for each in members(value) if each[0] != "_") if inspect.isclass(value) else []
        for name, value in found.items()
    }


def command(arguments):
    """Runs the installed `minrank` script here, since a process for each help page would take seconds."""
    sys.argv = [str(Path(sys.executable).with_name("minrank")), *arguments]
    with redirect_stdout(output := io.StringIO()), redirect_stderr(output):
        try:
            runpy.run_path(sys.argv[0], run_name="__main__")
        except SystemExit as ending:
            return [ending.code or 0, output.getvalue()]
    return [0, output.getvalue()]


def setting(variable, value, name):
    """With the variable set, whether Django's setting `name` holds the value. With no name, whether the
    value is refused by a message that names the variable."""
    if not (child := os.fork()):
        held = False
        try:
            os.environ[variable] = value
            text = repr(getattr(import_module("leaderboard.config.settings"), name, None))
            held = bool(name) and re.split(r"[/,]", value)[-1] in text
        except Exception as error:  # noqa: BLE001 (the class of the error is not public)
            held = not name and variable in str(error)
        finally:
            os._exit(0 if held else 1)
    return os.waitpid(child, 0)[1] == 0


def calls(path):
    return runpy.run_path(path)["results"]


def wsgi(address):
    from wsgiref.util import setup_testing_defaults

    setup_testing_defaults(request := {"PATH_INFO": address})
    statuses = []
    import_module("leaderboard.config.wsgi").application(request, lambda status, *_: statuses.append(status))
    return int(statuses[0][:3])


if __name__ == "__main__":
    json.dump([globals()[name](*arguments) for name, *arguments in json.load(sys.stdin)], sys.stdout)
