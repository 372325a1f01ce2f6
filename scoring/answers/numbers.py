"""Numbers as people and models write them. Each is given as plain text, such as -1234.5, and is exact."""

import re
from collections.abc import Callable, Sequence
from decimal import Context, Decimal
from typing import Any, NamedTuple, Self

from scoring.core.errors import InputError
from scoring.inputs.logs.final_answers import without_markup

PLAIN = re.compile(r"[-+]?(?:[0-9]{1,60}+\.?+[0-9]{0,60}+|\.[0-9]{1,60}+)(?:[eE][-+]?[0-9]{1,3})?")
_EXACT = Context(prec=130)
_GAP = r"(?:\\,|[ '\u00a0\u2009\u202f\u2019])"


def _digits_only(found: re.Match[str]) -> str:
    return re.sub("[^0-9]", "", found[0])


_MEANINGS: dict[str, str | Callable[[re.Match[str]], str]] = {
    r"\\?[$€£¥₹]|\b(?:USD|EUR|GBP|Rs)(?=[0-9])|\^\{?\\circ\}?": "",
    r"\{,\}|,\\!": ",",
    rf"(?<![0-9.,])[0-9]{{1,3}}(?:{_GAP}[0-9]{{3}}(?![0-9])){{1,20}}+": _digits_only,
    r"\\[dt]?frac(?:\{(-?)([0-9]++)\}|([0-9]))(?:\{([0-9]++)\}|([0-9]))": r" \1\2\3/\4\5",
    r"- (?=[0-9]++/)": "-",
    r" ?(?:\\times|\\cdot|[x\u00d7*]) ?10\^\{?([-+]?[0-9]{1,3})\}?": r"e\1",
    # Such a term states no plain number, so none of its digits may pass for one.
    r"[0-9.]{0,20}+ ?(?:\\sqrt|\\pi\b|[√π]|(?<=[0-9])\^)[^\s=]{0,20}+": " ? ",
    r"\^\{": "^",
}
_SPELLINGS = [(re.compile(written), meant) for written, meant in _MEANINGS.items()]
IN_TEXT = re.compile(
    r"""(?:(?<![\w)%])(?P<sign>-))?(?<![A-Za-z0-9^])(?<![0-9]\.)(?<!\^-)
    (?:(?:(?P<whole>[0-9]{1,20}+)\ )?(?P<above>[0-9]{1,20}+)\ ?/\ ?(?P<below>[1-9][0-9]{0,20}+)(?![.,]?[0-9])
    |(?P<digits>(?:(?:[0-9]{1,3}(?:,[0-9]{2,3}){0,20},[0-9]{3}(?![0-9])|[0-9]{1,60}+)(?:\.[0-9]{1,60}+)?
        |(?<!\.)\.[0-9]{1,60}+)(?:[eE][-+]?[0-9]{1,3})?)(?![0-9]))""",
    re.VERBOSE,
)
"""A number in a text that is `cleaned`."""
_DECIMAL_COMMA = re.compile(r"-?(?:[0-9]{1,3}(?:\.[0-9]{3})+|[0-9]+),[0-9]+(?:[eE][-+]?[0-9]+)?")
_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2},[0-9]{3}")


def cleaned(text: str) -> str:
    for written, meant in _SPELLINGS:
        text = written.sub(meant, text)
    return without_markup(text)


def value_of(found: re.Match[str]) -> str:
    if found["digits"]:
        number = Decimal(found["digits"].replace(",", ""))
    else:
        number = _EXACT.add(
            Decimal(found["whole"] or 0), _EXACT.divide(*map(Decimal, found.group("above", "below")))
        )
    return _written(number.copy_negate() if found["sign"] else number)


def _written(number: Decimal) -> str:
    return format(number.normalize(_EXACT), "f") if number else "0"


def bare_number(text: str) -> str | None:
    """For a text that is only a number, perhaps with a currency or a percent sign."""
    if PLAIN.fullmatch(text):
        return _written(Decimal(text))
    if (
        _DECIMAL_COMMA.fullmatch(text)
        and not _THOUSANDS.fullmatch(text)
        and PLAIN.fullmatch(_with_point(text))
    ):
        return _written(Decimal(_with_point(text)))
    found = IN_TEXT.fullmatch(cleaned(text).strip(" %")) if len(text) < 100 else None
    return found and value_of(found)


def with_decimal_points(cells: Sequence[Any], separator: str) -> Sequence[Any]:
    """In a column of numbers, 1,250 has a decimal comma if another cell has, or the separator is ;."""
    commas = {cell for cell in cells if isinstance(cell, str) and "," in cell}
    if not commas or (separator != ";" and all(map(_THOUSANDS.fullmatch, commas))):
        return cells
    if not all(map(_DECIMAL_COMMA.fullmatch, commas)) or any(
        "." in str(cell) for cell in cells if str(cell) not in commas
    ):
        return cells
    return [_with_point(cell) if str(cell) in commas else cell for cell in cells]


def _with_point(text: str) -> str:
    return text.replace(".", "").replace(",", ".")


class Tolerance(NamedTuple):
    amount: Decimal = Decimal(0)
    relative: bool = False

    @classmethod
    def read(cls, text: str) -> Self:
        amount = text.removesuffix("%").strip() or "0"
        if not PLAIN.fullmatch(amount) or amount.startswith("-"):
            raise InputError(
                f"tolerance must be a number such as 0.5, or a share such as 1%, and it is {text[:40]!r}."
            )
        return cls(Decimal(amount), text.endswith("%"))

    def allows(self, said: str, answer: str) -> bool:
        if said == answer or not self.amount:
            return said == answer
        right = Decimal(answer)
        most = (
            _EXACT.multiply(self.amount, right.copy_abs()).scaleb(-2, _EXACT)
            if self.relative
            else self.amount
        )
        return _EXACT.subtract(Decimal(said), right).copy_abs() <= most
