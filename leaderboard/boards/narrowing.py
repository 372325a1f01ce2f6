"""Ranking a board again on one group of cases. No index holds that order, so it is worked out in memory."""

from collections.abc import Iterable
from copy import copy
from functools import lru_cache
from itertools import islice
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
    breakdowns = Breakdown.objects.of([each.run_id for each in standings], pool, facet)
    apart = sides_of_groups(breakdowns.values())
    return ranked(
        narrowed(each, version, breakdowns[each.run_id].read([group])[group], apart) for each in standings
    )


def sides_of_groups(breakdowns: Iterable[Breakdown]) -> set[str]:
    """The names that one facet's groups have if they are sides. Every run has the same groups."""
    return {
        side
        for each in islice(breakdowns, 1)
        for name in each.names
        for side in (name, f"{name} ({each.facet})")
    }


def ranked(standings: Iterable[Standing]) -> list[Row]:
    """Best first."""
    rows = sorted(standings, key=lambda s: (-s.score, -s.tiebreak, s.uploaded_at, s.submission_id))
    return list(map(Row.of, ranks([each.rank_key for each in rows]), rows))


def sorted_by(rows: Iterable[Row], key: str, *, descending: bool) -> list[Row]:
    """By one of `Board.sort_keys`. Rows with no value come last in either direction."""
    pairs = [(sort_value(row.standing, key), row) for row in rows]
    known = sorted((pair for pair in pairs if pair[0] is not None), key=lambda p: p[0], reverse=descending)
    return [row for _, row in known] + [row for value, row in pairs if value is None]


def narrowed(standing: Standing, version: AtlasVersion, group: Totals, apart: set[str]) -> Standing:
    """A copy with the group's figures, which must not be saved. If it has a side among `apart`, as where
    each family is a side, the others of those do not count."""
    # Rejecting everything would otherwise win a group that has only invalid cases.
    whole = {
        name: Tally(side["right"], side["total"])
        for name, side in standing.sides.items()
        if name not in apart or apart.isdisjoint(group.sides)
    }
    row, totals = copy(standing), group.model_copy(update={"sides": whole | group.sides})
    row.score, row.wrong, row.tiebreak = totals.score, totals.wrong, version.atlas.kind.tiebreak(totals)
    row.sides = row.sides | {name: _as_side(own) for name, own in group.sides.items()}
    row.figures = row.figures | version.kind.figures(totals)
    row.intervals = None
    row.borrowed_sides = tuple(name for name in whole if name not in group.sides)
    row.other_groups = frozenset(standing.sides.keys() - totals.sides.keys())
    return row


@lru_cache(maxsize=4096)
def _as_side(tally: Tally) -> dict[str, Any]:
    return Side(**tally._asdict()).model_dump()


def sort_value(row: Standing, key: str) -> Any:
    what, _, name = key.partition(".")
    if name:
        return row.value(name) if what == "side" else row.figures.get(name)
    return {
        "name": row.label.lower(),
        "score": row.rank_key,
        "wrong": row.wrong,
        "uploaded": row.uploaded_at,
    }[key]
