"""How figures and other people's text are written out, so that every page and terminal agrees."""

import codecs
import re
from math import floor, log10

MANY_SIDES = 8
"""With more sides than this, boards and summaries name the weakest, and have no column for each."""
KEPT_CHARACTERS = 4000
MARKS = {
    r"⟨\\\w+⟩": "An escape between ⟨ and ⟩ stands for one character that cannot be shown.",
    r"⟨0x\w\w⟩": "A number between ⟨ and ⟩ stands for one byte that is not UTF-8.",
    "␍": "␍ stands for the carriage return of a CRLF line end.",
}
"""By its pattern, the meaning of each mark, which keeps an escape from being taken for content."""
_DIGITS = re.compile("[0-9]+")


def figure(value: float | None) -> str:
    """Four decimals. Only exactly 0 shows as 0.0000, and only exactly 1 as 1.0000."""
    if value is None:
        return "n/a"
    return f"{min(max(value, 0.0001), 0.9999) if 0 < value < 1 else value:.4f}"


def metric(value: float | None) -> str:
    """One of a kind's other figures, which may be a count, or an error on any scale."""
    if value and 0 < value < 0.00005:
        return f"{value:.2e}"
    return f"{value:,}" if isinstance(value, int) else figure(value)


def amount(value: float) -> str:
    """One number of a tally, which may be fractional."""
    return f"{value:,.2f}".removesuffix(".00")


def dollars(value: float | None) -> str:
    """Cents, or two significant digits below ten cents."""
    if value is None:
        return "n/a"
    return f"{value:,.{1 - floor(log10(value)) if 0 < value < 0.1 else 2}f}"


def counted(count: int, noun: str) -> str:
    """As in "1 case" and "2,000 cases"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def an_atlas(kind: str, *, capital: bool = False) -> str:
    """As in "a paths atlas" and "an answers atlas"."""
    return f"{'A' if capital else 'a'}{'n' * kind.startswith(tuple('aeiou'))} {kind} atlas"


def abridged(text: str) -> str:
    """A long text without its middle."""
    if (left_out := len(text) - KEPT_CHARACTERS) <= 0:
        return text
    half = KEPT_CHARACTERS // 2
    return f"{text[:half]}\n[{counted(left_out, 'character')} left out]\n{text[-half:]}"


def natural(name: str) -> str:
    """A key that sorts "9" before "10", whatever the letter case."""
    return _DIGITS.sub(_by_length, name.casefold())


def _by_length(number: re.Match[str]) -> str:
    digits = number[0].lstrip("0")
    return f"\0{len(digits):9}{digits}"


def storable(text: str | bytes) -> str:
    """Escapes what a database or a file may refuse: NUL, half a character, and bytes that are not UTF-8."""
    content = text if isinstance(text, bytes) else text.encode("utf-8", "backslashreplace")
    return content.decode("utf-8", "backslashreplace").replace("\0", "\\x00")


def printable(text: str) -> str:
    """Writes what cannot be seen, or would steer a terminal, as an escape. Line feeds and tabs stay."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\n\t" else c.encode("unicode_escape").decode() for c in text)


def verbatim(text: str) -> str:
    """For a page that shows a file or an output as it is. What cannot be seen gets one of the `MARKS`."""
    if text.isprintable():
        return text
    text = text.replace("\r\n", "␍\n")
    return "".join(c if c.isprintable() or c in "\n\t" else f"⟨{printable(c)}⟩" for c in text)


def as_text(content: bytes, *, whole: bool = True) -> str:
    """A file or its start, to be shown. A byte that is not UTF-8 gets one of the `MARKS`."""
    text = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(content, whole)
    return re.sub("[\udc80-\udcff]", lambda found: f"⟨{ord(found[0]) - 0xDC00:#x}⟩", text)
