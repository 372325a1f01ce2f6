"""A whole document, and the checks that its parts refer to each other correctly."""

from collections.abc import Container, Mapping, Sequence
from typing import Annotated, Literal, Self

from pydantic import field_validator, model_validator

from scoring.traces.coordinates import ROTATIONS, PageSide
from scoring.traces.document.dungeons import Dungeon, Level, LevelId, Passage, Repair, Transition, destination
from scoring.traces.document.fields import (
    ONLY_INTEGERS,
    FieldPath,
    Many,
    Some,
    StrictModel,
    check_unique,
    quoted,
    refuse,
)
from scoring.traces.document.panels import HalfPair, Page, Panel, Region


class GeometryTruth(StrictModel, frozen=True):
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
        return {LevelId(each.id, level.number): level for each in self.dungeons for level in each.levels}

    @field_validator("before_repair", mode="before")
    @classmethod
    def _check_unrepaired(cls, earlier: object) -> object:
        """Runs before other validation, so that deeply nested documents are refused without being read."""
        fields = dict(earlier) if isinstance(earlier, dict | GeometryTruth) else {}
        if fields.get("repairs"):
            refuse(("repairs",), "An unrepaired trace may not have repairs")
        if fields.get("before_repair") is not None:
            refuse(("before_repair",), "An unrepaired trace may not have a before_repair of its own")
        return earlier

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        for name in ("regions", "panels", "dungeons"):
            check_unique((each.id for each in getattr(self, name)), name, "id")
        _check_regions_named({region.id for region in self.regions}, self.panels, self.half_pairs)

        dungeon_ids, levels = {dungeon.id for dungeon in self.dungeons}, self.levels()
        _check_outlines(self.panels, dungeon_ids, levels)
        norths = _norths(self.regions, self.half_pairs)
        panel_norths = {panel.id: norths[panel.regions[0].region] for panel in self.panels}
        for d, dungeon in enumerate(self.dungeons):
            for n, level in enumerate(dungeon.levels):
                path = ("dungeons", d, "levels", n)
                _check_placements(path, level, panel_norths)
                for name in ("transitions", "passages"):
                    for index, link in enumerate(getattr(level, name)):
                        _check_destination((*path, name, index), link, dungeon.id, dungeon_ids, levels)
        return self


def _check_known(path: FieldPath, noun: str, name: str, known: Container[str]) -> None:
    if name not in known:
        refuse(path, f"There is no {noun} {quoted(name)}")


def _check_regions_named(known: Container[str], panels: Sequence[Panel], pairs: Sequence[HalfPair]) -> None:
    for p, panel in enumerate(panels):
        for index, part in enumerate(panel.regions):
            _check_known(("panels", p, "regions", index, "region"), "region", part.region, known)
    for p, pair in enumerate(pairs):
        for index, region in enumerate(pair.regions):
            _check_known(("half_pairs", p, "regions", index), "region", region, known)


def _check_outlines(panels: Sequence[Panel], dungeons: Container[str], levels: Container[LevelId]) -> None:
    for p, panel in enumerate(panels):
        for index, outline in enumerate(panel.outlines):
            path = ("panels", p, "outlines", index)
            _check_known((*path, "dungeon"), "dungeon", outline.dungeon, dungeons)
            if LevelId(outline.dungeon, outline.level) not in levels:
                refuse((*path, "level"), f"Dungeon {quoted(outline.dungeon)} has no level {outline.level}")


def _norths(regions: Sequence[Region], pairs: Sequence[HalfPair]) -> dict[str, PageSide]:
    """A region without a printed compass follows the first of its other halves that has one."""
    own = {region.id: region.compass.north for region in regions}
    printed = {region.id: region.compass.north for region in regions if region.compass.printed}
    borrowed: dict[str, PageSide] = {}
    for pair in pairs:
        for half, partner in (pair.regions, pair.regions[::-1]):
            if partner in printed:
                borrowed.setdefault(half, printed[partner])
    return own | borrowed | printed


def _check_placements(path: FieldPath, level: Level, norths: Mapping[str, PageSide]) -> None:
    for index, placed in enumerate(level.panels):
        _check_known((*path, "panels", index, "panel"), "panel", placed.panel, norths)
        north = norths[placed.panel]
        if placed.rotation != ROTATIONS[north]:
            problem = f"North is at the {north} of this panel, so its rotation should be {ROTATIONS[north]}"
            refuse((*path, "panels", index, "rotation"), problem)


def _check_destination(
    path: FieldPath,
    link: Transition | Passage,
    home: str,
    dungeons: Container[str],
    levels: Mapping[LevelId, Level],
) -> None:
    if link.to_dungeon is not None:
        _check_known((*path, "to_dungeon"), "dungeon", link.to_dungeon, dungeons)
        if isinstance(link, Transition):
            return
    target = destination(link, home)
    if target not in levels:
        refuse((*path, "to_level"), f"Dungeon {quoted(target.dungeon)} has no level {target.number}")
    if not levels[target].traced:
        if isinstance(link, Passage):
            refuse((*path, "to_level"), "A passage may not lead to a fallback level")
    elif levels[target].letter_at(link.to_cell) == "#":
        refuse((*path, "to_cell"), f"Cell {link.to_cell} is neither floor nor water on that level")
