"""Ranking a board again on one group of cases. No index holds that order, so it is worked out in memory."""

from collections.abc import Iterable
from typing import Any

from leaderboard.atlases.models import AtlasVersion
from leaderboard.boards.models import Standing
from leaderboard.boards.rows import Row
from leaderboard.submissions.breakdowns import Breakdown
from scoring.core.cases import Pool, Tally
from scoring.core.report import Side
from scoring.core.totals import Totals
from scoring.evaluation.comparison import ranks


def ranked_on_group(
    standings: list[Standing], version: AtlasVersion, pool: Pool, facet: str, group: str
) -> list[Row]:
    """Best first. The standings are changed to hold the group's figures, and must not be saved."""
    breakdowns = Breakdown.objects.of([each.run_id for each in standings], pool, facet)
    tiebreak, figures = version.atlas.kind.tiebreak, version.kind.figures
    for each in standings:
        totals = _narrow(each, breakdowns[each.run_id].read([group])[group])
        each.tiebreak = tiebreak(totals)
        each.figures |= figures(totals)
    standings.sort(key=lambda each: (-each.score, -each.tiebreak, each.uploaded_at, each.submission_id))
    return list(map(Row.of, ranks([each.rank_key for each in standings]), standings))


def sorted_by(rows: Iterable[Row], key: str, *, descending: bool) -> list[Row]:
    """By one of `Board.sort_keys`. Rows with no value come last in either direction."""
    pairs = [(_sort_value(row.standing, key), row) for row in rows]
    known = sorted((pair for pair in pairs if pair[0] is not None), key=lambda p: p[0], reverse=descending)
    return [row for _, row in known] + [row for value, row in pairs if value is None]


def _narrow(row: Standing, group: Totals) -> Totals:
    """Gives the row the group's sides, and returns its totals on them."""
    # Rejecting everything would otherwise win a group that has only invalid cases.
    whole = {name: Tally(side["right"], side["total"]) for name, side in row.sides.items()}
    totals = group.model_copy(update={"sides": whole | group.sides})
    row.score, row.wrong = totals.score, totals.wrong
    row.sides = {name: Side(**tally._asdict()).model_dump() for name, tally in totals.sides.items()}
    row.intervals = None
    row.borrowed_sides = tuple(name for name in whole if name not in group.sides)
    return totals


def _sort_value(row: Standing, key: str) -> Any:
    what, _, name = key.partition(".")
    if name:
        return row.value(name) if what == "side" else row.figures.get(name)
    return {
        "name": row.label.lower(),
        "score": row.rank_key,
        "wrong": row.wrong,
        "uploaded": row.uploaded_at,
    }[key]
