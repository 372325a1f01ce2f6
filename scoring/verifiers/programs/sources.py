"""Builds a lone source file, by the table of languages."""

import re
import shlex
from contextlib import suppress
from pathlib import Path

from scoring.core.errors import InputError, SetupError
from scoring.core.languages import Language
from scoring.inputs import Source, decode
from scoring.kind import Context
from scoring.sandbox import fill, find_command
from scoring.sandbox.toolchains import NOT_FOUND_ADVICE
from scoring.verifiers.programs.file_types import inspect_python
from scoring.verifiers.programs.installing import run_build

_BESIDE_HEAP_MB = 64
_JAVA_TOKENS = re.compile(
    r'//[^\n]*+|/\*.*?(?:\*/|\Z)|""".*?(?:"""|\Z)|"(?:\\.|[^"\\\n])*+"?|\'(?:\\.|[^\'\\\n])*+\'?|([\w$]++|[{};])',
    re.DOTALL,
)
_JAVA_PUBLIC_TYPE = re.compile(r" public (?:\w+ ){0,5}?(?:class|enum|interface|record) ([\w$]{1,80}) ")
# As a class file's constant pool spells them.
_MAIN, _TAKES_ARGUMENTS = b"\x01\x00\x04main", b"([Ljava/lang/String;)V"


def build_source(language: Language, path: Path, name: str, upload: Source, context: Context) -> list[str]:
    """Builds the file at `path`, which its owner calls `name`, and returns the command that runs it.

    Raises InputError with the compiler's words, or SetupError if there is no compiler.
    """
    if not find_command(language.tool, isolated=context.isolated):
        raise SetupError(f"{language.name} needs {language.tool}, which is not installed. {NOT_FOUND_ADVICE}")
    folder, file = path.parent, f"main{language.extensions[0]}"
    if language.name == "Python":
        inspect_python(path, name)
    else:
        text = _text(path)
        path.write_text(text, "utf-8")
        file = f"{_public_class(text)}.java" if language.name == "Java" else file
    path.rename(folder / file)
    start = ["env", *language.settings.split()] if language.settings else []

    def command(line: str, megabytes: int, main: str = "") -> list[str]:
        heap = str(max(megabytes - _BESIDE_HEAP_MB, megabytes // 2))
        return [*start, *fill(line.split(), {"file": file, "main": main, "heap": heap})]

    if language.build:
        script = shlex.join(command(language.build, context.limits.build_memory_mb // 2))
        try:
            run_build(folder, script, upload, context)
        except InputError as error:
            said = str(error).replace(file, name[-100:])
            raise InputError(f"{name} could not be compiled. {said}") from None
    main = _main_class(folder, file, name) if language.name == "Java" else ""
    return command(language.run, context.limits.program_memory_mb, main)


def _text(path: Path) -> str:
    """Compilers refuse a byte-order mark, UTF-16, or a comment in the code page of a Windows editor."""
    with suppress(InputError):
        return decode(path.read_bytes(), path.name)
    return path.read_bytes().decode("cp1252", "replace")


def _public_class(source: str) -> str:
    """The name that javac wants the file to have."""
    depth, outermost = 0, []
    for token in filter(None, _JAVA_TOKENS.findall(source)):
        depth += (token == "{") - (token == "}")
        if depth == 0:
            outermost.append(token)
    found = _JAVA_PUBLIC_TYPE.search(f" {' '.join(outermost)} ")
    return found[1] if found else "Main"


def _main_class(folder: Path, file: str, name: str) -> str:
    """Of the classes that have a `main`, the public one or else `Main` comes first."""
    found = [
        (_TAKES_ARGUMENTS not in content, path.stem != file.removesuffix(".java"), path.relative_to(folder))
        for path in folder.rglob("*.class")
        if _MAIN in (content := path.read_bytes())
    ]
    if not found:
        raise InputError(f"{name} has no class with public static void main(String[] args).")
    return ".".join(min(found)[2].with_suffix("").parts)
