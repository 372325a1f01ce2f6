"""What anyone may know of a result. All of it comes from the counters."""

from typing import Any

from scoring.blocks import Block, Paragraph, Table
from scoring.cases import Tally
from scoring.display import amount, counted, figure
from scoring.totals import Totals
from scoring.traces.families.placements import PLACEMENTS
from scoring.traces.kind.counters import (
    AFTER,
    BEFORE,
    SETS,
    WHOLE,
    Counters,
    family_tallies,
    figures,
    uncompared,
)
from scoring.traces.kind.words import INVALID, MISSING, VERDICTS

_UNREPAIRED = (
    "This trace has no `before_repair`, so there is no earlier reading to compare it with. Every view "
    "shows it as uploaded."
)
_DOORS = {"door": "Plain", "locked": "Locked", "secret": "Secret"}
# Each sentence is said if any of its figures is not zero.
_SENTENCES = {
    "floor": ["{key_cells} cells in the key, {trace_cells} in the trace, {both} in both."],
    "areas": ["{exact} of {areas} rooms exact, {extra} extra."],
    "keys": ["{right} of {total} room numbers in the right room."],
    "joins": ["{matched} of {key_joins} joins between rooms found, {extra} extra."],
    "doors": [
        f"{title}: {{{kind}_matched}} of {{{kind}_key}} found, {{{kind}_trace}} drawn."
        for kind, title in _DOORS.items()
    ],
    "edges": [
        "{all_walls_read_as_open} blocked read as open, {all_open_read_as_blocked} open read as blocked.",
        "Straight: {straight_right} of {straight_total}.",
        "Cave: {cave_right} of {cave_total}.",
    ],
    "reachability": ["The same rooms can be reached in {right} of {total} dungeons."],
    **{family: ["{right} of {total} found, {extra} extra."] for family in PLACEMENTS},
    "halves": ["{right} of {total} split maps put together right."],
    "verdicts": ["{regions_right} of {regions} regions and {levels_right} of {levels} levels."],
    "repairs": ["{records} recorded; {edges_matching} of {edges} changed edges are as in the key."],
}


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
    whole = WHOLE if view.endswith(WHOLE) else ""
    after, before = (family_tallies(counters, stage + whole) for stage in (AFTER, BEFORE))
    gains = {family: _gain(before[family], after[family]) for family in after if family != "repairs"}
    repaired = BEFORE in counters
    if not repaired:
        view = AFTER + whole
    rows = tuple(
        (
            family.capitalize(),
            f"{amount(tally.right)} of {amount(tally.total)}" if tally.total else "none",
            figure(tally.value),
            *([_change(gains.get(family, 0))] if repaired else []),
            _in_words(counters, view, family),
        )
        for family, tally in family_tallies(counters, view).items()
    )
    header = ("Family", "Right", "Share", *(["Change by repairs"] if repaired else []), "Counts")
    table = Table("Figures for each family", header, rows, numeric=tuple(range(1, len(header) - 1)))
    return [table, Paragraph(_effect(gains) if repaired else _UNREPAIRED)]


def _gain(before: Tally, after: Tally) -> float:
    """A family with nothing in it is perfect."""
    old, new = (1 if tally.value is None else tally.value for tally in (before, after))
    return new - old


def _change(gain: float) -> str:
    return ("+" if gain > 0 else "\N{MINUS SIGN}") + figure(abs(gain)) if gain else ""


def _effect(gains: dict[str, float]) -> str:
    better = ", ".join(family for family, gain in gains.items() if gain > 0)
    worse = ", ".join(family for family, gain in gains.items() if gain < 0)
    if not (better or worse):
        return "The repairs gained nothing and cost nothing."
    gained = f"gained in {better}" if better else "gained nothing"
    return f"The repairs {gained}. They cost {f'something in {worse}' if worse else 'nothing'}."


def _in_words(counters: Counters, view: str, family: str) -> str:
    found = {name.replace(".", "_"): value for name, value in figures(counters, view, family).items()}
    said = [
        sentence.format_map({name: amount(value) for name, value in found.items()})
        for sentence in _SENTENCES[family]
        if any(value and f"{{{name}}}" in sentence for name, value in found.items())
    ]
    if left_out := uncompared(counters, view, family):
        said.append(f"{amount(left_out)} lost with a panel or level that was not traced.")
    return " ".join(said)
