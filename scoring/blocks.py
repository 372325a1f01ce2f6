"""What a kind puts on a page, as data. The site escapes all of it."""

from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class Paragraph:
    form: ClassVar[str] = "paragraph"
    text: str
    """Words between backticks are set as code."""


@dataclass(frozen=True)
class Listing:
    form: ClassVar[str] = "listing"
    caption: str
    text: str
    note: str = ""


@dataclass(frozen=True)
class Table:
    form: ClassVar[str] = "table"
    caption: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    """Cells are written as a paragraph's text is."""


Block = Paragraph | Listing | Table
