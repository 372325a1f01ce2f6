"""Finds out whether programs can be isolated on this machine, by isolating one."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from scoring.errors import InputError, ServerError
from scoring.limits import KB, Limits
from scoring.sandbox.programs import Command
from scoring.sandbox.session import Sandbox


def isolation_problem() -> str | None:
    """Why programs cannot be isolated here, or None if they can."""
    if sys.platform != "linux":
        return "bubblewrap only runs on Linux"
    with TemporaryDirectory(prefix="minrank-") as name:
        script = Path(name, "check")
        script.write_text('#!/bin/sh\ncat "$1"\n')
        for path in (script, script.parent):
            path.chmod(0o755)
        try:
            with Sandbox(Command(Path(name), ("./check", "{path}")), Limits(), isolated=True) as sandbox:
                execution = sandbox.run("case", b"seen", {})
        except (InputError, ServerError, OSError) as error:
            return str(error)
    if (execution.exit_code, execution.stdout) != (0, b"seen"):
        return f"a test program in the sandbox {execution.cause} ({execution.excerpt(KB).strip()})"
    return None
