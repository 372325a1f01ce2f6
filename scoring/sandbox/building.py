"""Runs a program's build, in a sandbox that is never given a case."""

from pathlib import Path

from scoring.core.display import storable
from scoring.core.errors import InputError
from scoring.core.limits import KB, Limits
from scoring.sandbox.bubblewrap import SOURCE
from scoring.sandbox.programs import Build
from scoring.sandbox.runner import Sandbox
from scoring.sandbox.toolchains import advice_if_not_found


def build(folder: Path, script: str, product: Path, limits: Limits, *, isolated: bool) -> None:
    """Runs a shell script among the files of `folder`, and writes the files that result to `product`.

    That is a tar archive, and deserves no more trust than an upload. Raises InputError if the build fails.
    """
    argv = ("python3", "-I", "{path}/builder.py", SOURCE if isolated else ".", "{path}/script")
    files = {"builder.py": Path(__file__).with_name("builder.py").read_bytes(), "script": script.encode()}
    with (
        product.open("wb") as file,
        Sandbox(Build(folder, argv), build_limits(limits), isolated=isolated, stdin=file.fileno()) as sandbox,
    ):
        execution = sandbox.run("build", files, {})
    if execution.exit_code != 0:
        output = _start_and_end(storable(execution.stdout + execution.stderr), limits.output_kept_kb * KB)
        if "No space left on device" in output or "File too large" in output:
            output += f"\nThe limit on a build's files is {limits.build_disk_mb:,} MB."
        raise InputError(f"The build {execution.cause}.\n\n{output}".strip() + advice_if_not_found(output))


def build_limits(limits: Limits) -> Limits:
    return limits.but(
        program_seconds=limits.build_seconds,
        program_memory_mb=limits.build_memory_mb,
        program_scratch_mb=limits.build_disk_mb,
    )


def _start_and_end(text: str, most: int) -> str:
    """A compiler's first error is at the start, and a long build's is at the end."""
    return text if len(text) <= most else f"{text[: most // 2]}\n[...]\n{text[-(most // 2) :]}"
