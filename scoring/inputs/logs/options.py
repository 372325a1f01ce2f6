"""What an entrant may say about a file of replies, and what an atlas may require of it."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple, Self

from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.inputs import plain_name

ID_FIELD, ANSWER_FIELD, SAMPLES, COST = "id_field", "answer_field", "samples", "cost"
_LARGEST_AMOUNT = 1e12


class LogOptions(NamedTuple):
    id_field: str = ""
    answer_field: str = ""
    samples: bool = False
    """Whether lists of answers, rows that share an id and the files of an archive are samples."""
    cost: float | None = None

    @classmethod
    def read(cls, options: Mapping[str, str]) -> Self:
        if (samples := options.get(SAMPLES, "").strip().lower()) not in ("", "true", "false"):
            raise InputError(f"The option {SAMPLES} must be true or false, and it is {samples[:40]!r}.")
        id_field, answer_field = (plain_name(options.get(name, "")) for name in (ID_FIELD, ANSWER_FIELD))
        return cls(id_field, answer_field, samples == "true", _stated_cost(options.get(COST, "")))


def _stated_cost(text: str) -> float | None:
    cost = as_amount(text.strip().removeprefix("$"))
    if cost is None and text.strip():
        raise InputError(f"The cost must be a number of US dollars, such as 12.50, and it is {text[:40]!r}.")
    return cost


def as_amount(text: str) -> float | None:
    """A number of tokens or dollars, or None for any other text."""
    with suppress(ValueError):
        return number if 0 <= (number := float(text)) < _LARGEST_AMOUNT else None
    return None


def required_samples(rules: Mapping[str, str]) -> int:
    text = rules.get(SAMPLES, "").strip() or "1"
    most = Limits.from_environment().path_samples
    if not (text.isdecimal() and len(text) < 10 and 1 <= int(text) <= most):
        raise InputError(f"{SAMPLES} must be a whole number from 1 to {most}, and it is {text[:40]!r}.")
    return int(text)
