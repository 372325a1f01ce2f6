"""What anyone may know of a result. All of it comes from the counters."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from scoring.atlas.cases import Tally
from scoring.display import amount, counted, figure
from scoring.evaluation.totals import Totals
from scoring.reports.blocks import Block, Paragraph, Table
from scoring.traces import FAMILIES
from scoring.traces.kind.counters import (
    AFTER,
    BEFORE,
    SETS,
    WHOLE,
    Counters,
    family_parts,
    family_tallies,
    figures,
    uncompared,
)
from scoring.traces.kind.words import INVALID, MISSING, VERDICTS

_UNREPAIRED = (
    "This trace has no `before_repair`, so there is no first reading to compare it with. It is shown as "
    "uploaded."
)
_DOORS = {"door": "plain", "locked": "locked", "secret": "secret"}


def metrics(totals: Totals) -> dict[str, Any]:
    counters = totals.counters
    maps = {verdict: totals.counts.get(verdict, 0) for verdict in VERDICTS}
    return {"maps": maps | {"with_before_repair": int(counters.get(BEFORE, 0))}} | {
        view: _set_metrics(counters, view) if view.startswith(AFTER) or BEFORE in counters else None
        for view in SETS
    }


def _set_metrics(counters: Counters, view: str) -> dict[str, Any]:
    return {
        family: {
            "right": _plain(tally.right),
            "total": _plain(tally.total),
            "value": tally.value,
            "counts": {name: _plain(value) for name, value in figures(counters, view, family).items()},
        }
        for family, tally in family_tallies(counters, view).items()
    }


def _plain(number: float) -> float:
    return int(number) if number == int(number) else number


def remarks(totals: Totals) -> list[str]:
    said = [
        f"{counted(count, 'map')} scored nothing, for {why}."
        for verdict, why in ((MISSING, "want of a trace"), (INVALID, "a trace that cannot be read"))
        if (count := totals.counts.get(verdict))
    ]
    right, total = family_tallies(totals.counters, AFTER)["repairs"]
    if total:
        said.append(f"Its repairs changed {counted(int(total), 'edge')}, and got {amount(right)} right.")
    return said


def show_counts(counters: Counters, view: str) -> list[Block]:
    if AFTER not in counters:
        return []
    whole, repaired = WHOLE if view.endswith(WHOLE) else "", BEFORE in counters
    view = view if repaired else AFTER + whole
    after, before = (dict(_rows(counters, stage + whole)) for stage in (AFTER, BEFORE))
    gains = {
        name: _share(after[name]) - _share(before[name]) for name in (after.keys() & before) - {"repairs"}
    }
    rows = tuple(
        (
            name.capitalize(),
            figure(Tally(row.right, sum(row)).value),
            *([_signed(gains.get(name, 0))] if repaired else []),
            *map(amount, row),
        )
        for name, row in _rows(counters, view)
        if name in FAMILIES or any(row) or (repaired and gains.get(name))
    )
    header = ("Family", "Share", *(["Change by repairs"] if repaired else []), "Right", "Missed", "Extra")
    return [
        Table("Figures for each family", header, rows, numeric=tuple(range(1, len(header)))),
        Paragraph(" ".join([*_notes(counters, view), _effect(gains) if repaired else _UNREPAIRED])),
    ]


class _Row(NamedTuple):
    right: float
    missed: float
    extra: float = 0


def _rows(counters: Counters, view: str) -> Iterator[tuple[str, _Row]]:
    """Each family, and under it its parts."""
    for family in FAMILIES:
        right, in_key, extra = family_parts(counters, view, family)
        yield family, _Row(right, in_key - right, extra)
        found = figures(counters, view, family)
        if family == "doors":
            for kind, title in _DOORS.items():
                key, trace, matched = (found[f"{kind}.{name}"] for name in ("key", "trace", "matched"))
                yield f"doors, {title}", _Row(matched, key - matched, trace - matched)
        elif family == "edges" and found["cave.total"]:
            for part in ("straight", "cave"):
                right = found[f"{part}.right"]
                yield f"edges, {part}", _Row(right, found[f"{part}.total"] - right)
        elif family == "verdicts":
            for part in ("regions", "levels"):
                yield f"verdicts, {part}", _Row(found[f"{part}_right"], found[part] - found[f"{part}_right"])


def _notes(counters: Counters, view: str) -> Iterator[str]:
    edges, areas = (figures(counters, view, family) for family in ("edges", "areas"))
    opened, blocked = (int(edges[f"all.{name}"]) for name in ("walls_read_as_open", "open_read_as_blocked"))
    if opened or blocked:
        yield f"It read {counted(opened, 'wall')} as open, and {counted(blocked, 'open edge')} as blocked."
    if areas["exact"] < areas["areas"]:
        exact = f"{amount(areas['exact'])} of {amount(areas['areas'])}"
        yield f"Each area counts by its overlap, and it got {exact} exactly."
    if lost := [family for family in FAMILIES if uncompared(counters, view, family)]:
        yield f"What lies on a panel or level that it left out counts as missed, in: {', '.join(lost)}."
    if records := int(figures(counters, view, "repairs")["records"]):
        yield f"It records {counted(records, 'repair')}, and an edge that one got wrong counts as extra."


def _share(row: _Row) -> float:
    """A family with nothing in it is perfect."""
    return row.right / sum(row) if any(row) else 1


def _signed(gain: float) -> str:
    return ("+" if gain > 0 else "\N{MINUS SIGN}") + figure(abs(gain)) if gain else ""


def _effect(gains: dict[str, float]) -> str:
    better = ", ".join(family for family in FAMILIES if gains.get(family, 0) > 0)
    worse = ", ".join(family for family in FAMILIES if gains.get(family, 0) < 0)
    return f"The repairs raised {better or 'no family'} and lowered {worse or 'none'}."
