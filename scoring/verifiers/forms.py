"""Works out how an upload is to be run, and lays its files out for the sandbox."""

import re
import shlex
import shutil
from codecs import BOM_UTF8
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from scoring.errors import InputError
from scoring.inputs import Source, Tree, decode, listed
from scoring.sandbox import Command, Function, Program
from scoring.verifiers.pyfiles import examine

_ENTRY = "verifier.py"
_PLACEHOLDERS = ("{path}", "{family}", "{anchor}")
_SHELL_WORDS = {
    "|",
    "||",
    "&&",
    "&",
    ";",
    "<",
    ">",
    ">>",
    "2>",
    "2>&1",
    ">/dev/null",
    "2>/dev/null",
    "<{path}",
}
_EXECUTABLE = (b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_SHEBANGS = tuple(
    f"{mark}#!".encode(code) for mark in ("", "\ufeff") for code in ("utf-8", "utf-16-le", "utf-16-be")
)


def split_command(command: str) -> tuple[str, ...]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError(f"The command cannot be split into words: {str(error).lower()}.") from None
    if not words or not words[0] or "\0" in command:
        raise InputError("The command does not name a program.")
    for word in words:
        if word in _SHELL_WORDS and f"'{word}'" not in command and f'"{word}"' not in command:
            raise InputError(
                f"The command runs without a shell, so {word} would be passed on as an argument. "
                "Put it in a script, or write: sh -c '...'"
            )
        if re.fullmatch(r"\{\w*\}", word) and word not in _PLACEHOLDERS and "{path}" not in command:
            raise InputError(
                f"The command may use {', '.join(_PLACEHOLDERS)}, but {word} stands for nothing."
            )
    return tuple(words)


class Verifier(NamedTuple):
    program: Program
    form: str
    """How it is run, in a sentence or two for its owner."""


def read_verifier(source: Source, command: str, folder: Path) -> Verifier:
    """Copies the upload into `folder`, which must not exist yet."""
    if command.strip():
        argv = split_command(command)
        # An archive that the command names, such as a jar, is itself the program.
        tree = source.tree(unpacked=source.name not in {PurePosixPath(word).name for word in argv})
        _install(tree.under(_starting_folder(tree, argv)), folder)
        program = Command(folder, argv)
        given = "the case's path" if program.takes_path else "the case on standard input"
        return Verifier(program, f"Run by its command, with {given}. Exit code 0 accepts.")

    tree = source.tree()
    if len(tree.files) == 1:
        [(name, path)] = tree.files.items()
        # Under its own name, a file called json.py would be imported in place of the module that it wants.
        entry = _ENTRY if name.lower().endswith(".py") else PurePosixPath(name).name
        _install({entry: path}, folder)
    elif name := tree.find(_ENTRY) or "":
        # A package is not a mere wrapper: its modules import each other by its name.
        home = next(w for w in reversed(tree.wrappers()) if not w or f"{w}/__init__.py" not in tree.files)
        entry = name.removeprefix(home).lstrip("/")
        _install(tree.under(home), folder)
    else:
        raise InputError(
            f"{tree.name} holds no {_ENTRY}, only {listed(sorted(tree.files))}. "
            f"Name the main file {_ENTRY}, or give the command that runs it."
        )

    as_script = "Run as a script, with the case's path as its argument. Exit code 0 accepts."
    if entry.lower().endswith(".py"):
        found = examine(folder / entry, name)
        if not found.is_function:
            return Verifier(Command(folder, ("python3", entry, "{path}")), as_script)
        form = "Run as a function: verify gets the case's path, and a true result accepts."
        if found.has_main:
            script = PurePosixPath(name).name if len(tree.files) == 1 else entry
            form += (
                f" To run it as a script instead, give the command: python3 {shlex.quote(script)} {{path}}"
            )
        return Verifier(Function(folder, entry, name), form)
    with (folder / entry).open("rb") as file:
        if file.read(4).startswith(_EXECUTABLE):
            return Verifier(Command(folder, (f"./{entry}", "{path}")), as_script)
    raise InputError(
        f"{name} is not a .py file, a script that starts with #!, or an executable. "
        "Give the command that runs it."
    )


def _starting_folder(tree: Tree, argv: tuple[str, ...]) -> str:
    """A folder that merely wraps the files is stepped into, unless the command's words count on it."""
    wrappers = tree.wrappers()
    words = {str(PurePosixPath(word)) for word in argv}
    packages = {word.partition(".")[0] for word in argv}
    for names, known in ((words, tree.files), (words | packages, tree.folders)):
        for wrapper in reversed(wrappers):
            if any(f"{wrapper}/{name}".lstrip("/") in known for name in names):
                return wrapper
    return wrappers[-1]


def _install(files: Mapping[str, Path], folder: Path) -> None:
    """Every file becomes executable, since many archives do not keep that bit."""
    folder.mkdir()
    for name, path in files.items():
        target = folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target)
        _mend_script(target)
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755)


def _mend_script(path: Path) -> None:
    """Undoes a byte-order mark, CRLF and UTF-16, which neither the kernel nor a shell can read."""
    with path.open("rb") as file:
        if not (path.suffix.lower() in (".py", ".sh") or file.read(8).startswith(_SHEBANGS)):
            return
    content = path.read_bytes()
    if b"\0" not in content:
        path.write_bytes(content.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n"))
    elif b"\0" in content[:4]:
        with suppress(InputError):
            path.write_bytes(decode(content, path.name).encode())
