"""What a kind puts on a page, as data. The site escapes all of it."""

from dataclasses import dataclass
from typing import ClassVar, Literal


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
    extension: str = ""
    """Such as ".toml". The text is highlighted as a file of that type."""


@dataclass(frozen=True)
class Table:
    form: ClassVar[str] = "table"
    caption: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    """Cells are written as a paragraph's text is."""
    numeric: tuple[int, ...] = ()
    """The columns that hold numbers, counted from 0."""


Ink = Literal["plain", "faint", "blue", "orange"]


@dataclass(frozen=True)
class Layer:
    """Everything in a picture that is drawn one way. Two layers should differ in more than their ink."""

    meaning: str
    """What the legend calls it. Empty leaves it out of the legend."""
    path: str
    """SVG path data. An empty layer is neither drawn nor listed."""
    ink: Ink = "plain"
    fill: Literal["none", "tint", "solid", "hatched", "dotted"] = "none"
    width: float = 0
    """Of its line, in cells."""
    dashes: tuple[float, ...] = ()
    sample: str = ""
    """The legend's path, within one cell at 0,0. By default a square if it is filled, or else a line."""


@dataclass(frozen=True)
class Label:
    """Text that is centred on a point."""

    x: float
    y: float
    text: str
    ink: Ink = "plain"
    size: float = 0.4


@dataclass(frozen=True)
class Picture:
    """A drawing on a grid. Its unit is one cell, with x to the right and y downward."""

    form: ClassVar[str] = "picture"
    caption: str
    description: str
    """Stands in for the picture, for a reader who cannot see it."""
    box: tuple[float, float, float, float]
    """What is shown: left, top, width and height."""
    layers: tuple[Layer, ...]
    """From the bottom up."""
    labels: tuple[Label, ...] = ()


Block = Paragraph | Listing | Table | Picture
