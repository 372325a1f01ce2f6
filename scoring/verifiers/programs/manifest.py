"""How an upload says what to run: `minrank.toml`, or a command."""

import re
import shlex
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from scoring.core.errors import InputError
from scoring.inputs import split_name, validate
from scoring.sandbox import Function
from scoring.sandbox.packages import MANIFEST, Packages, manifest_document

_Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=100_000, pattern=r"^[^\x00]*$")]


class Manifest(Packages, frozen=True, strict=True):
    command: _Text = ""
    function: Annotated[_Text, StringConstraints(max_length=900)] = ""
    build: _Text = ""
    accept_returncode: Annotated[int, Field(ge=0, le=255)] = 0
    persistent: bool = False

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.command and self.function:
            raise ValueError("Give a command or a function, and not both")
        if self.persistent and self.accept_returncode:
            raise ValueError("A persistent program answers without exiting, so it has no accept_returncode")
        return self

    def find_function(self, folder: Path, default_file: str) -> Function:
        """`function` is a file or a module, then a colon and a name. Either part may stand alone."""
        place, colon, attribute = self.function.partition(":")
        if not colon:
            is_name = place.isidentifier() and not (folder / f"{place[:200]}.py").is_file()
            is_name = is_name and (folder / default_file).is_file()
            place, attribute = (default_file, place) if is_name else (place, "verify")
        is_file = place.lower().endswith(".py")
        if not (attribute.isidentifier() and (is_file or all(map(str.isidentifier, place.split("."))))):
            raise InputError(
                f'{MANIFEST}: function should be like "check.py:verify" or "package.module:verify".'
            )
        if is_file:
            try:
                place = "/".join(split_name(place))
            except InputError as error:
                raise InputError(f"{MANIFEST}: function has a path that {error}.") from None
            if not (folder / place).is_file():
                raise InputError(f"{MANIFEST} names {place}, which is not among the program's files.")
        return Function(folder, place, place, attribute)


def read_manifest(path: Path) -> Manifest:
    document = manifest_document(path)
    if unknown := [key for key in document if key not in Manifest.model_fields]:
        known = ", ".join(sorted(Manifest.model_fields))
        raise InputError(f"{MANIFEST} has the key {unknown[0][:80]!r}. Its keys are: {known}.")
    return validate(Manifest, document, MANIFEST)


_PLACEHOLDERS = ("{path}", "{family}", "{anchor}", "{fixtures}")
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


def split_command(command: str) -> tuple[str, ...]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError(f"The command cannot be split into words: {str(error).lower()}.") from None
    if not words or not words[0] or "\0" in command:
        raise InputError("The command does not name a program.")
    if re.search(r"[^\S ]", words[0]):
        raise InputError("The command has a no-break space, or the like, where a plain space should be.")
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
