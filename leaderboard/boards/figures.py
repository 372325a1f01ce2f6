"""The columns that only some boards have: a score for each set, a kind's optional figures, and usage."""

from typing import NamedTuple

from leaderboard.atlases.models import AtlasVersion
from leaderboard.submissions.models import Run
from scoring.core.cases import Pool
from scoring.core.usage import Usage

_MOST_SETS = 12


class Figure(NamedTuple):
    key: str
    """In `Standing.figures`. A set goes by its place, since a query cannot hold just any name."""
    name: str
    """In exports and the API."""
    title: str


TOKENS = Figure("tokens", "self_reported_tokens_per_answer", "self-reported mean tokens")
COST = Figure("cost", "self_reported_usd_per_1000", "self-reported US$ for 1,000")


def question_set_columns(version: AtlasVersion, pool: Pool) -> dict[str, Figure]:
    """By group. There are none where they would be too many to read."""
    outline, facet = version.outline.of(pool), version.kind.board_facet
    if outline.facets[:1] != [facet] or not 1 < len(outline.groups) <= _MOST_SETS:
        return {}
    return {
        group.name: Figure(f"set_{place}", f"{facet}:{group.name}", f"{facet} {group.name}")
        for place, group in enumerate(outline.groups)
    }


def optional_columns(version: AtlasVersion) -> list[Figure]:
    """A board has each of these only if some entry has a value for it."""
    kind = version.kind
    own = [Figure(name, name, kind.term(name).title) for name in kind.optional_figures]
    return [*own, TOKENS, COST] if kind.shows_usage else own


def usage_figures(usage: Usage | None) -> dict[str, float | None]:
    tokens = usage.tokens_per_answer if usage else None
    return {
        TOKENS.key: None if tokens is None else round(tokens),
        COST.key: usage.cost_usd_per_1000 if usage else None,
    }


def figures_of(version: AtlasVersion, run: Run, pool: Pool) -> dict[str, float]:
    """What `Standing.figures` holds. A set's score is the one on the board that is narrowed to it."""
    totals = run.report.pool(pool).totals
    figures = version.kind.figures(totals) | usage_figures(run.report.usage)
    if columns := question_set_columns(version, pool):
        for name, group in run.breakdown(pool, version.kind.board_facet, list(columns)).items():
            figures[columns[name].key] = min((totals.values | group.values).values())
    return {key: value for key, value in figures.items() if value is not None}
