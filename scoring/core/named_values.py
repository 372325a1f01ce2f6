"""Settings that are given as NAME=VALUE."""

from scoring.core.errors import InputError


def named_values(flag: str, given: list[str] | None) -> dict[str, str]:
    """What a repeated flag or field of the form NAME=VALUE says."""
    values: dict[str, str] = {}
    for text in given or ():
        name, _, value = (part.strip() for part in text.partition("="))
        if not (name and value):
            raise InputError(f"{flag} takes NAME=VALUE, and {text!r} is not that.")
        if values.setdefault(name, value) != value:
            raise InputError(f"{flag} gives {name} two values.")
    return values
