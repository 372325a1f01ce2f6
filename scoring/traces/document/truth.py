"""A whole document."""

from typing import Annotated, Literal, Self

from pydantic import field_validator, model_validator

from scoring.traces.document.dungeons import Dungeon, Level, LevelId
from scoring.traces.document.fields import ONLY_INTEGERS, Many, Part, Some, refuse
from scoring.traces.document.panels import Panel
from scoring.traces.document.references import check_references, levels_of
from scoring.traces.document.regions import HalfPair, Page, Region
from scoring.traces.document.repairs import Repair


class GeometryTruth(Part, frozen=True):
    """A reading of a set of printed dungeon maps: a trace, or the key that traces are scored against.

    Regions and panels say what is printed. Dungeons and their levels say what was built from that. A cell's
    address is `x,y`, counted from 0 at the top left, and an edge's is `x,y:side`. `before_repair` is the
    trace as it stood before its `repairs`. Both are ignored in a key.
    """

    schema_version: Annotated[Literal[1], ONLY_INTEGERS] = 1
    pages: Many[Page] = ()
    regions: Many[Region] = ()
    panels: Many[Panel] = ()
    half_pairs: Many[HalfPair] = ()
    dungeons: Some[Dungeon]
    repairs: Many[Repair] = ()
    before_repair: "GeometryTruth | None" = None

    def levels(self) -> dict[LevelId, Level]:
        """Every dungeon's levels, in file order."""
        return levels_of(self.dungeons)

    @field_validator("before_repair", mode="before")
    @classmethod
    def _check_unrepaired(cls, earlier: object) -> object:
        """Comes first, so that a deep nest of documents is refused without being read."""
        fields = dict(earlier) if isinstance(earlier, dict | GeometryTruth) else {}
        if fields.get("repairs"):
            refuse(("repairs",), "An unrepaired trace may not have repairs")
        if fields.get("before_repair") is not None:
            refuse(("before_repair",), "An unrepaired trace may not have a before_repair of its own")
        return earlier

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        check_references(self.regions, self.panels, self.half_pairs, self.dungeons)
        return self
