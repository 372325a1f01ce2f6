"""Whole tables, as a header and rows, holding only what their reader may see."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from leaderboard.boards.cases import CaseTable, Mask
from leaderboard.boards.figures import COST, TOKENS, usage_figures
from leaderboard.boards.models import Section, Standing
from leaderboard.boards.queries import Board
from leaderboard.boards.rows import Row
from leaderboard.boards.standings import heat
from leaderboard.submissions.models import Run
from leaderboard.submissions.people import people_of
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.submissions.visible_results import VisibleResults
from scoring.core.cases import Pool
from scoring.core.display import MANY_SIDES
from scoring.core.totals import SQUARED_ERROR, Judged

_PREFIXES = {Pool.PUBLIC: "", Pool.PRIVATE: "private_"}
_BATCH, _CELLS_AT_ONCE = 100, 200_000
_NO_INTERVAL = (None, None)


class Export(NamedTuple):
    header: list[str]
    rows: Iterable[list[Any]]

    def with_distinct_header(self) -> "Export":
        """An organiser may call a side what another column is called."""
        names: dict[str, None] = {}
        for name in self.header:
            while name in names:
                name += "_"
            names[name] = None
        return Export(list(names), self.rows)


def board_export(board: Board, section: str) -> Export:
    sides, figures = board.outline.side_names, board.version.kind.board_figures
    header = ["rank", "name", "owner", "team", "submission"]
    header += (name + end for name in ("score", *sides) for end in ("", "_low", "_high"))
    header += [*figures, "wrong", "uploaded_at", "atlas_version", "track", "pool", "version", "section"]
    # These come last, so that the other columns have the same places on every board of a kind.
    extra = [each for each in board.figures if each.key not in figures]
    header += (each.name for each in extra)
    rows = (
        [
            *(rank, row.name, row.owner.username, row.team and row.team.name, row.submission_id),
            *_scores(row, sides),
            *map(row.figures.get, figures),
            *(row.wrong, row.uploaded_at.isoformat(), board.version.number, row.track, row.pool),
            *(row.entry_version, row.section),
            *(row.figures.get(figure.key) for figure in extra),
        ]
        for each in (Section if section == "all" else [section])
        for rank, row in board.rows(each)
    )
    return Export(header, rows)


def _scores(row: Standing, sides: list[str]) -> Iterator[float | None]:
    """The score and each side, each followed by the ends of its interval."""
    yield from (row.score, *(row.intervals["score"] if row.intervals else _NO_INTERVAL))
    for side in sides:
        yield from (row.value(side), *(row.intervals["sides"][side] if row.intervals else _NO_INTERVAL))


def submissions_export(permissions: AtlasPermissions) -> Export:
    """With the share that was right in each group of the first facet, or a regression's score there."""
    atlas, version = permissions.atlas, permissions.atlas.version
    outlines = {pool: version.outline.of(pool) for pool in Pool if pool in permissions.pools(version)}
    groups = {pool: [each.name for each in permissions.described_groups(version, pool)] for pool in outlines}
    teams = dict(atlas.members.values_list("user", "team__name"))
    header = ["id", "name", "owner", "team", "uploaded_at", "status", "atlas_version", "track", "sha256"]
    header += ["baseline", "self_reported", "picked", "withdrawn", "disqualified_for"]
    for pool, outline in outlines.items():
        columns = (f"{outline.facets[0]}:{name}" for name in groups[pool])
        header += (_PREFIXES[pool] + name for name in ("score", *outline.side_names, *columns))
    kind = version.kind
    usage = [TOKENS, COST] if kind.shows_usage else []
    header += (each.name for each in usage)

    def figures(run: Run) -> Iterator[float | None]:
        for pool, outline in outlines.items():
            totals = run.report.pool(pool).totals
            yield from (totals.score, *map(totals.values.get, outline.side_names))
            if groups[pool] and kind.counts_wrong:
                shares = heat(atlas, run, pool, outline.facets[0])
                yield from (shares[name].value for name in groups[pool])
            elif groups[pool]:
                found = run.breakdown(pool, outline.facets[0])
                yield from (found[name].score for name in groups[pool])
        yield from (usage_figures(run.report.usage)[each.key] for each in usage)

    def row(run: Run) -> list[Any]:
        submission = run.submission
        cells = [
            *(submission.pk, submission.name, submission.owner.username, teams.get(submission.owner_id)),
            *(submission.uploaded_at.isoformat(), run.status, version.number, run.track, submission.sha256),
            *(submission.baseline, run.self_reported, submission.picked, submission.withdrawn),
            submission.disqualified_for,
            *(figures(run) if run.status == Run.Status.SCORED else ()),
        ]
        return cells + [None] * (len(header) - len(cells))

    def rows() -> Iterator[list[Any]]:
        runs = permissions.runs().select_related("submission__owner").order_by("submission").iterator(_BATCH)
        while batch := list(islice(runs, _BATCH)):
            for pool, outline in outlines.items():
                if groups[pool]:
                    Run.load_breakdowns(batch, pool, outline.facets[0])
            yield from map(row, batch)

    return Export(header, rows())


def cases_export(permissions: AtlasPermissions, run: Run, pool: Pool) -> Export:
    outline = run.version.outline.of(pool)
    header = ["id", *(f"by_{facet}" for facet in outline.facets), "verdict", "correct", "flags"]
    has_tallies = SQUARED_ERROR not in run.report.totals.counters
    sides = outline.side_names if has_tallies and len(outline.sides) <= MANY_SIDES else []
    header += [*(side + end for side in sides for end in ("_right", "_total")), "detail"]
    rows = (
        [
            *(case_id, *map(metadata.labels.get, outline.facets)),
            *(judgement.verdict, judgement.correct, " ".join(judgement.flags)),
            *(count for side in sides for count in Judged(metadata, judgement).tally(side)),
            judgement.detail,
        ]
        for case_id, metadata, judgement in VisibleResults(permissions).verdicts(run, pool)
    )
    return Export(header, rows)


def case_table_export(table: CaseTable, chosen: Mask) -> Export:
    """With a column for each ranked entry, which is named for its submission and the entry."""
    facets, positions = table.board.outline.facets, table.hardest_first(chosen)
    names = dict(table.board.standings.values_list("submission", "name"))
    header = ["id", "title", *(f"by_{facet}" for facet in facets), "entries_wrong"]
    header += (f"{entry.submission}:{names.get(entry.submission, '')}" for entry in table.entries)
    step = max(_BATCH, _CELLS_AT_ONCE // len(header))
    rows = (
        [
            row.id,
            row.title,
            *map(row.metadata.labels.get, facets),
            row.wrong,
            *(j.verdict for j in row.judgements),
        ]
        for start in range(0, len(positions), step)
        for row in table.rows(positions[start : start + step], table.entries)
    )
    return Export(header, rows)


def best_rows(board: Board) -> dict[int | str, Row]:
    """The best row of each team, by its id, and of each other entrant, by their username."""
    best: dict[int | str, Row] = {}
    for row in board.rows(unread=("sides", "intervals", "figures")):
        best.setdefault(row.standing.team_id or row.standing.owner.username, row)
    return best


def people_export(permissions: AtlasPermissions, track: str) -> Export:
    """Everyone, with or without a submission, and the best row that they or their team hold on each board."""
    version = permissions.atlas.version
    pools = [pool for pool in Pool if pool in permissions.pools(version)]
    boards = [best_rows(Board(version, track, pool)) for pool in pools]
    header = ["username", "name", "team", "on_roster", "uploads", "extension"]
    header += (_PREFIXES[pool] + name for pool in pools for name in ("rank", "score", "submission"))

    def cells(person: Any) -> Iterator[Any]:
        yield from (person.sign_in_name, person.full_name, person.team, bool(person.on_roster))
        yield from (person.uploads, person.extension and person.extension.isoformat())
        for board in boards:
            row = board.get(person.team_id or person.username)
            yield from (row.rank, row.standing.score, row.standing.submission_id) if row else [None] * 3
        yield person.username

    people = people_of(permissions.atlas).iterator()
    return Export([*header, "shown_as"], (list(cells(person)) for person in people))
