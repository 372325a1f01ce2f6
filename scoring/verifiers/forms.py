"""Works out how an upload is to be run, and lays its files out for the sandbox."""

import shlex
import shutil
import symtable
import warnings
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import decode_source
from pathlib import Path, PurePosixPath

from scoring.errors import InputError
from scoring.inputs import Source, Tree, decode, listed
from scoring.sandbox import Command, Function, Program

_ENTRY = "verifier.py"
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
    return tuple(words)


def read_program(source: Source, command: str, folder: Path) -> Program:
    """Copies the upload into `folder`, which must not exist yet."""
    if command.strip():
        argv = split_command(command)
        # An archive that the command names, such as a jar, is itself the program.
        tree = source.tree(unpacked=source.name not in {PurePosixPath(word).name for word in argv})
        _install(tree.under(_starting_folder(tree, argv)), folder)
        return Command(folder, argv)

    tree = source.tree()
    if len(tree.files) == 1:
        [(name, path)] = tree.files.items()
        # Under its own name, a file called json.py would be imported in place of the module that it wants.
        entry = _ENTRY if name.lower().endswith(".py") else PurePosixPath(name).name
        _install({entry: path}, folder)
    elif name := tree.find(_ENTRY) or "":
        home, _, entry = name.rpartition("/")
        _install(tree.under(home), folder)
    else:
        raise InputError(
            f"{tree.name} holds no {_ENTRY}, only {listed(sorted(tree.files))}. "
            f"Name the main file {_ENTRY}, or give the command that runs it."
        )

    if entry.lower() == _ENTRY:
        if _defines_verify(folder / entry, name):
            return Function(folder, entry, name)
        return Command(folder, ("python3", entry, "{path}"))
    with (folder / entry).open("rb") as file:
        if file.read(4).startswith(_EXECUTABLE):
            return Command(folder, (f"./{entry}", "{path}"))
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
    """Saves a script as UTF-8 with LF. The kernel and shells take nothing else, nor Python UTF-16."""
    with path.open("rb") as file:
        first_line = file.readline(1024)
    if not (path.suffix.lower() in (".py", ".sh") or first_line.startswith(_SHEBANGS)):
        return
    if first_line.startswith(b"\xef\xbb\xbf") or b"\0" in first_line or b"\r" in first_line:
        # What is not Unicode stays as it is: it may name its own encoding, or carry binary data.
        with suppress(InputError):
            path.write_bytes(decode(path.read_bytes(), path.name).encode())


def _defines_verify(path: Path, name: str) -> bool:
    """Looks at the names that the file binds. None of it is run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            table = symtable.symtable(decode_source(path.read_bytes()), name, "exec")
    except SyntaxError as error:
        line = f", line {error.lineno}," if error.lineno else ""
        raise InputError(f"{name}{line} is not valid Python: {error.msg}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{name} is not valid UTF-8. Save it as UTF-8.") from None
    except (ValueError, LookupError, RecursionError) as error:
        raise InputError(f"{name} is not valid Python: {error}.") from None
    return any(s.get_name() == "verify" and (s.is_assigned() or s.is_imported()) for s in table.get_symbols())
