"""A command as somebody typed it."""

import re
import shlex

from scoring.errors import InputError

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
