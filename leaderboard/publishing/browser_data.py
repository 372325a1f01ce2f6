"""What `static.js` needs to sort, filter, search and page one board, from what its visitor sees.

Every figure and verdict is drawn here by the live site's templates, once for each distinct value. The script
chooses among these pieces of HTML and puts them in order.
"""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from jinja2 import Environment

from leaderboard.boards import narrowing
from leaderboard.boards.cases import CaseTable, Filter, verdicts_in
from leaderboard.boards.models import Standing
from leaderboard.boards.queries import Board
from leaderboard.boards.rows import Row
from leaderboard.publishing.addresses import BrowserQuery, case_page
from leaderboard.submissions import breakdowns
from leaderboard.submissions.models import Run
from leaderboard.web.pages.board import LISTED_GROUPS, BoardTable, Lead
from leaderboard.web.pages.cases import ROOMY_COLUMNS, verdict_cell
from leaderboard.web.pages.heat_map import LONGEST_LEVEL_HEADING, HeatTable
from leaderboard.web.pages.result import Breakdown, group_value
from scoring.core.columns import Categorical
from scoring.core.display import verbatim
from scoring.core.totals import Totals
from scoring.reports.result import verdict_counts

Json = dict[str, Any]


class _Numbering(dict[Hashable, int]):
    """Gives each value the next number, the first time that it is looked up."""

    def __missing__(self, value: Hashable) -> int:
        return self.setdefault(value, len(self))


class Parts:
    """The templates' macros, outside any page."""

    def __init__(self, templates: Environment, variables: Json) -> None:
        self.show: Any = templates.get_template("reports/result.html").module
        self.ui: Any = templates.get_template("macros.html").make_module(variables)
        self._templates, self._variables = templates, variables | {"ui": self.ui, "show": self.show}
        self.standings: Any = templates.get_template("parts/standings.html").make_module(self._variables)

    def draw(self, template: str, **variables: Any) -> str:
        return self._templates.get_template(template).render(self._variables | variables)


class BrowserData:
    def __init__(
        self,
        board: Board,
        rows: Sequence[Row],
        parts: Callable[[Board, BrowserQuery], Parts],
        url: Callable[..., str],
    ) -> None:
        """`rows` has the ranked entries first."""
        self._board, self._rows, self._parts_for, self._url = board, rows, parts, url
        self._parts = parts(board, BrowserQuery())
        self._kind, self._standings = board.version.kind, [row.standing for row in rows]
        self._ranked = [row for row in rows if row.rank]
        self._groups = {facet: board.groups(facet) for facet in board.outline.facets}
        self._totals = {facet: self._totals_by(facet) for facet in self._groups}

    def _totals_by(self, facet: str) -> tuple[list[Totals], list[list[int]]]:
        """The distinct totals, and for each entry and group the place of its own."""
        runs, names = [each.run for each in self._standings], self._groups[facet]
        Run.load_breakdowns(runs, self._board.pool, facet)
        numbers, codes = _Numbering(), []
        for run in runs:
            own = Categorical.of(run.breakdown(self._board.pool, facet, names).values(), id)
            places = [numbers[each.model_dump_json()] for each in own.distinct]
            codes.append([places[code] for code in own.codes])
        return [Totals.model_validate_json(str(each)) for each in numbers], codes

    def _facets(self, more: Callable[[str], Json]) -> list[Json]:
        return [
            {"name": facet, "title": self._kind.term(facet).title, "groups": names}
            | {"shown": {name: shown for name in names if (shown := verbatim(name)) != name}}
            | more(facet)
            for facet, names in self._groups.items()
        ]

    def board(self, table: BoardTable) -> Json:
        """The board's rows are all in its page. This has their values, and their cells on each group."""
        board, parts, pieces = self._board, self._parts.standings, _Numbering()
        keys = ["name", *(column.key for column in table.columns)]
        variants: list[Json] = []

        def values(standing: Standing) -> list[Any]:
            found = {key: narrowing.sort_value(standing, key) for key in keys}
            return list(
                (found | {"score": standing.score, "uploaded": standing.uploaded_at.timestamp()}).values()
            )

        def narrowed_by(facet: str) -> Json:
            (totals, codes), on_group = self._totals[facet], replace(board, facet=facet, group="")
            stored = breakdowns.Breakdown.objects.of([self._standings[0].run_id], board.pool, facet)
            apart = narrowing.sides_of_groups(stored.values())

            @cache
            def variant(entry: int, code: int) -> tuple[int, Standing]:
                standing = narrowing.narrowed(self._standings[entry], board.version, totals[code], apart)
                cells = re.split("(?=<td)", parts.cells(table, board, standing))[1:]
                variants.append({"cells": [pieces[each] for each in cells], "values": values(standing)})
                return len(variants) - 1, standing

            def ranking(column: tuple[int, ...]) -> Json:
                numbers, standings = zip(*map(variant, range(len(column)), column), strict=True)
                places: dict[int, tuple[int, int | None]] = {}
                found = {}
                for section in dict.fromkeys(each.section for each in standings):
                    rows = narrowing.ranked(each for each in standings if each.section == section)
                    places |= {row.standing.pk: (place, row.rank) for place, row in enumerate(rows)}
                    if rows[0].rank:
                        lead = Lead(self._kind, *(row.standing for row in rows[:2]))
                        found["lead"] = pieces[parts.lead(on_group, lead)]
                        found["hint"] = pieces[parts.hint(table, on_group, lead)]
                return found | {"rows": [[n, *places[s.pk]] for n, s in zip(numbers, standings, strict=True)]}

            columns = Categorical.of(zip(*codes, strict=True))
            return {"rankings": list(map(ranking, columns.distinct)), "codes": columns.codes}

        entries = [
            {
                "submission": each.submission_id,
                "searched": [each.name, each.owner.username, each.team.name if each.team else ""],
                "tags": each.tag_list,
                "values": values(each),
            }
            for each in self._standings
        ]
        data = {"keys": keys, "entries": entries, "facets": self._facets(narrowed_by), "variants": variants}
        return data | {"pieces": list(pieces), "listedGroups": LISTED_GROUPS}

    def heat_map(self) -> Json:
        ui, cells = self._parts.ui, _Numbering()

        def by(facet: str) -> Json:
            query = BrowserQuery(by=facet, whole=True)
            table = HeatTable(self._board, query.paged(self._ranked, 1), query)
            places = {name: place for place, name in enumerate(self._groups[facet])}
            return {
                "order": [places[name] for name in table.groups],
                "columns": [[places[c.group], c.side and c.side.title, c.caught_by] for c in table.columns],
                "cells": [[cells[each] for each in row] for row in table.cells],
                "counted": table.uncaught is not None,
            }

        facets = self._facets(by)
        return {
            "facets": facets,
            "entries": [
                {
                    "cells": ui.heat_entry(rank, standing),
                    "page": self._url("submission", standing.submission_id, pool=self._board.pool),
                }
                for rank, standing in self._ranked
            ],
            "pieces": [ui.heat_cell(*each, "") for each in list[Any](cells)],
            "board": self._url("board", track=self._board.track, pool=self._board.pool),
            "measure": self._kind.heat_measure,
            "longestLevel": LONGEST_LEVEL_HEADING,
        }

    def groups(self) -> Json:
        """For an entry's page. Each breakdown is drawn with one row for each of the distinct totals."""
        board, run, show = self._board, self._standings[0].run, self._parts.show

        def by(facet: str) -> Json:
            (totals, codes), sections = self._totals[facet], {}
            for view in [each.name for each in self._kind.views] or [""]:
                query = BrowserQuery(by=facet, view=view)
                breakdown = Breakdown(board, run, query)
                (drawn := copy(breakdown)).table = breakdown.table_of(("", each) for each in totals)
                drawn.about = {}
                sections[view] = self._parts_for(board, query).draw(
                    "parts/breakdown.html", result={"breakdown": drawn}, view=view, atlas=board.version.atlas
                )
            counts = (verdict_counts(self._kind, each) for each in totals if board.withheld)
            return {
                "sections": sections,
                "codes": codes,
                "keys": breakdown.sort_keys,
                "values": [[group_value(each, key) for key in breakdown.sort_keys] for each in totals],
                "counts": [show.figures(each, "Cases by verdict", id="verdict-counts") for each in counts],
                "about": [
                    [name, text]
                    for name in self._groups[facet]
                    if (text := self._parts.ui.about_group(breakdown.about.get(name)))
                ],
            }

        return {"facets": self._facets(by), "submissions": [each.submission_id for each in self._standings]}

    def cases(self, reasons: Mapping[int, Mapping[str, str]]) -> Json:
        """For the Cases tab and an entry's page, in atlas order."""
        board, kind, parts = self._board, self._kind, self._parts
        index, outcomes = (table := CaseTable(board)).index, _Numbering()
        positions = np.flatnonzero(table.seen)
        ids = [index.ids[at] for at in positions]
        places = {facet: {name: at for at, name in enumerate(names)} for facet, names in self._groups.items()}
        # Which groups a case is in, and whether it counts toward a side.
        sorts = Categorical.of(
            (
                bool(case.sides),
                *(
                    tuple(some[g] for g in case.groups_in(facet) if g in some)
                    for facet, some in places.items()
                ),
            )
            for case in map(index.metadata.at, positions.tolist())
        )

        def entry(rank: int | None, standing: Standing) -> Json:
            verdicts = verdicts_in(standing.run.results)
            own = Categorical.of(verdicts.codes[positions].tolist())
            found = (verdicts.distinct[code] for code in own.distinct)
            numbers = [outcomes[each.verdict, each.correct, each.flags] for each in found]
            known = reasons.get(standing.submission_id, {})
            return {
                "submission": standing.submission_id,
                "label": standing.label,
                "version": standing.entry_version,
                "ranked": bool(rank),
                "counted": bool(rank and standing.score),
                "verdicts": [numbers[code] for code in own.codes],
                "known": {
                    at: parts.ui.known_failure(known[case]) for at, case in enumerate(ids) if case in known
                },
            }

        def outcome(verdict: str, correct: bool, flags: tuple[str, ...]) -> Json:
            cells = (verdict_cell(kind, verdict, correct, marked=marked) for marked in (False, True))
            return {
                "names": [verdict, *flags],
                "correct": correct,
                "chips": parts.show.verdict_chips(correct, kind.term(verdict), list(map(kind.term, flags))),
                "cells": [parts.ui.verdict_cell(*each) for each in cells],
            }

        entries = [entry(*row) for row in self._rows]
        distinct = [outcome(*each) for each in list[Any](outcomes)]
        names = kind.in_order(sorted({name for each in distinct for name in each["names"]}))
        titles = Categorical.of(verbatim(index.titles[at]) for at in positions)
        return {
            "ids": list(map(verbatim, ids)),
            "pages": [case_page(each).removeprefix("cases/").removesuffix(".html") for each in ids],
            "titles": vars(titles),
            "sorts": vars(sorts),
            "disputed": table.passing(Filter.DISPUTED)[positions].astype(int).tolist(),
            "facets": self._facets(lambda _: {}),
            "entries": entries,
            "outcomes": distinct,
            "terms": [[name, kind.term(name).title] for name in names],
            "track": board.track if board.track != board.outline.tracks[0] else "",
            "roomyColumns": ROOMY_COLUMNS,
            "listedGroups": LISTED_GROUPS,
        }
