"""Pages, and the framed drawings printed on them."""

from typing import Literal, Self

from pydantic import StrictBool, model_validator

from scoring.traces.compass import PageSide
from scoring.traces.document.fields import Count, Integer, Many, Number, Ordinal, Part, Text, refuse

Style = Literal[
    "tsr_blue",
    "black_white",
    "dark_rock",
    "cave",
    "hex",
    "isometric",
    "side_view",
    "outdoor",
    "town",
    "no_grid",
]
SymbolKind = Literal[
    "stairs",
    "ladder",
    "trapdoor",
    "hinged_floor",
    "chute",
    "slide",
    "pit",
    "cave_mouth",
    "pillar",
    "statue",
    "pool",
    "steps",
    "bridge",
    "footing",
    "locked_door",
]


class PageImage(Part, frozen=True):
    """An image on a page. The file is only a name, and is never opened."""

    file: Text
    hidden: StrictBool = False


class Page(Part, frozen=True):
    """A printed page. `spread_with` is a facing page that shares an image with it."""

    number: Ordinal
    images: Many[PageImage] = ()
    blanked: StrictBool = False
    spread_with: Integer | None = None


class Scale(Part, frozen=True):
    """The feet to a printed square, normally 5 or 10."""

    feet: Integer | None = None
    printed: StrictBool
    text: Text | None = None


class Compass(Part, frozen=True):
    """Where north is on the page. `angle` is in degrees, clockwise from the top."""

    north: PageSide
    printed: StrictBool
    angle: Number | None = None

    @model_validator(mode="after")
    def _check_angle(self) -> Self:
        if self.angle is None:
            return self
        if not self.printed:
            refuse(("angle",), "Only a printed compass has an angle")
        if not 0 <= self.angle < 360:
            refuse(("angle",), "The angle should be at least 0 and less than 360")
        north = ("top", "right", "bottom", "left", "top")[sum(self.angle > a for a in (45, 135, 225, 315))]
        if self.north != north:
            refuse(("north",), f"At an angle of {self.angle}, north should be {north!r}")
        return self


class Legend(Part, frozen=True):
    """A drawing's legend. `from_page` is the page that it is borrowed from."""

    printed: StrictBool
    from_page: Integer | None = None
    symbols: Many[SymbolKind] = ()


class Registration(Part, frozen=True):
    """The position in pixels of each grid corner, row by row."""

    corners: Many[Many[tuple[Number, Number]]]


class Region(Part, frozen=True):
    """One framed drawing, measured in printed squares. It has a `registration` or else a `reason`."""

    id: Text
    page: Ordinal
    image: Text
    style: Style
    columns: Count
    rows: Count
    scale: Scale
    compass: Compass
    legend: Legend
    cut_off: Many[PageSide] = ()
    verdict: Literal["registered", "unregistered", "refused"]
    reason: Text | None = None
    registration: Registration | None = None

    @model_validator(mode="after")
    def _check_verdict(self) -> Self:
        needed, barred = "registration", "reason"
        if self.verdict != "registered":
            needed, barred = barred, needed
        if getattr(self, needed) is None:
            refuse((needed,), f"A region that is {self.verdict} needs a {needed}")
        if getattr(self, barred) is not None:
            refuse((barred,), f"A region that is {self.verdict} may not have a {barred}")
        return self

    @model_validator(mode="after")
    def _check_corners(self) -> Self:
        if self.registration is None:
            return self
        path, corners = ("registration", "corners"), self.registration.corners
        if not self.rows or not self.columns:
            refuse(path, "A registration has at least 2 by 2 corners, so the region needs a row and a column")
        if len(corners) != self.rows + 1:
            refuse(path, f"The number of rows should be {self.rows + 1}, not {len(corners)}")
        for index, row in enumerate(corners):
            if len(row) != self.columns + 1:
                refuse((*path, index), f"The number of points should be {self.columns + 1}, not {len(row)}")
        return self


class HalfPair(Part, frozen=True):
    """One map split over two regions, in page order. `rows` and `columns` shift the second half."""

    regions: tuple[Text, Text]
    joined: StrictBool
    rows: Integer
    columns: Integer | None = None

    @model_validator(mode="after")
    def _check_columns(self) -> Self:
        if self.joined != (self.columns is not None):
            refuse(("columns",), "This should be set if the halves are joined, and only then")
        return self
