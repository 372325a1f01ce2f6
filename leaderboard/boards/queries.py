"""A board as one reader sees it. Pages, the API and exports all read its rows through `Board.rows`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from django.contrib.auth.models import AnonymousUser
from django.db.models import Count, F, FloatField, JSONField, Q, QuerySet, TextField
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast, Coalesce, Lower

from leaderboard.atlases.models import AtlasVersion, Participant
from leaderboard.boards.figures import Figure, optional_columns, question_set_columns
from leaderboard.boards.models import BOARD_ORDER, Coverage, Section, Standing
from leaderboard.boards.narrowing import ranked_on_group, sorted_by
from leaderboard.boards.rows import Row, Rows, ahead_of, equals_before
from leaderboard.boards.standings import row_key
from leaderboard.submissions.breakdowns import Breakdown
from leaderboard.submissions.models import Run
from leaderboard.submissions.permissions import AtlasPermissions, NotFoundError
from scoring.atlas.outline import Group, Outline
from scoring.core.cases import Pool

PAGE_ROWS = 50


@dataclass(frozen=True)
class Board:
    version: AtlasVersion
    track: str
    pool: Pool
    permissions: AtlasPermissions | None = field(default=None, compare=False)
    """Its reader's. Without them, it shows the cases and groups that a visitor sees."""
    facet: str = ""
    group: str | None = None
    """With one, `rows` are ranked on that group's cases. All else is still of the whole board."""

    @classmethod
    def seen_by(
        cls, permissions: AtlasPermissions, *, track: str = "", pool: str = "", version: str = ""
    ) -> Self | None:
        """None while its results are hidden from the reader. Raises Http404 if they cannot know of it."""
        chosen = permissions.version(version)
        tracks, pools = chosen.outline.tracks, permissions.pools(chosen)
        if track not in ("", *tracks):
            raise NotFoundError(
                "unknown_track", f"This atlas has no such track. It has: {', '.join(tracks)}."
            )
        return cls(chosen, track or tracks[0], permissions.pool(chosen, pool), permissions) if pools else None

    def narrowed(self, facet: str, group: str | None) -> Self:
        """With no facet, it takes the first that has such a group. With no group, the board stays whole."""
        if group is None:
            return self
        for each in self.outline.facets:
            if facet in ("", each) and group in self.groups(each):
                return replace(self, facet=each, group=group)
        hidden = ", or they would tell a closed case's verdict" if self.withheld else ""
        raise NotFoundError("unknown_group", f"This board has no results for such a group of cases{hidden}.")

    @property
    def is_narrowed(self) -> bool:
        return self.group is not None

    @property
    def outline(self) -> Outline:
        return self.version.outline.of(self.pool)

    @cached_property
    def reader(self) -> AtlasPermissions:
        return self.permissions or AtlasPermissions(AnonymousUser(), self.version.atlas)

    @property
    def withheld(self) -> int:
        """The number of its cases whose verdicts the reader does not see."""
        return self.reader.withheld(self.version, self.pool)

    @property
    def lists_cases(self) -> bool:
        return self.withheld < self.outline.cases

    @cached_property
    def described_groups(self) -> list[Group]:
        return self.reader.described_groups(self.version, self.pool)

    def groups(self, facet: str) -> list[str]:
        """Those that the reader sees, in natural order. Every run has the same, so any one of them tells."""
        found = Breakdown.objects.of(self._all.values_list("run", flat=True)[:1], self.pool, facet)
        names = (name for each in found.values() for name in each.names)
        return self.reader.groups(self.version, self.pool, facet, names)

    @property
    def ranks_participants(self) -> bool:
        return self.version.atlas.ranks_participants(self.version)

    @cached_property
    def figures(self) -> list[Figure]:
        """The columns that do not rank."""
        kind, optional = self.version.atlas.kind, optional_columns(self.version)
        # Keys are plain words, so the text of the JSON can be searched without parsing every row.
        rows = self._all.annotate(text=Cast("figures", TextField()))
        found = rows.aggregate(
            **{f"has_{f.key}": Count("pk", filter=Q(text__contains=f'"{f.key}"')) for f in optional}
        )
        sets = question_set_columns(self.version, self.pool)
        shown = self.reader.groups(self.version, self.pool, self.version.kind.board_facet, sets)
        return [
            *(sets[name] for name in shown),
            *(each for each in optional if found[f"has_{each.key}"]),
            *(Figure(name, name, kind.term(name).title) for name in self.version.kind.board_figures),
        ]

    @property
    def sort_keys(self) -> dict[str, Any]:
        label = Coalesce("team__name", "owner__username") if self.ranks_participants else F("name")
        keys = {"name": Lower(label), "score": F("score"), "wrong": F("wrong"), "uploaded": F("uploaded_at")}
        for place, side in enumerate(self.version.outline.side_names):
            keys[f"side.{side}"] = Cast(
                KeyTextTransform(str(place), Cast("values", JSONField())), FloatField()
            )
        for name, *_ in self.figures:
            keys[f"figure.{name}"] = Cast(KeyTextTransform(name, Cast("figures", JSONField())), FloatField())
        return keys

    def rows(
        self,
        section: str = Section.RANKED,
        *,
        sort: str = "score",
        descending: bool = True,
        search: str = "",
        tag: str = "",
        among: Q | None = None,
        joined: tuple[str, ...] = (),
        unread: tuple[str, ...] = (),
    ) -> Rows | list[Row]:
        """Each keeps the rank that it has in its whole section, however they are chosen and sorted.

            for rank, standing in board.rows(search="parser", sort="name", descending=False)[:50]:

        `sort` is one of `sort_keys`. `joined` names the relations to read with them, such as "run",
        and `unread` the fields that are not needed, since with many sides some are long.
        """
        conditions = [
            Q(name__icontains=word) | Q(owner__username__icontains=word) | Q(team__name__icontains=word)
            for word in search.split()
        ]
        if tag:
            conditions.append(Q(tags__contains=f",{tag.lower()},"))
        if among:
            conditions.append(among)
        whole = self._section(section)
        chosen = whole.filter(*conditions) if conditions else whole
        best_first = (sort, descending) == ("score", True)
        if self.is_narrowed:
            rows = self._ranked_on_group(section)
            if conditions:
                found = set(chosen.values_list("pk", flat=True))
                rows = [row for row in rows if row.standing.pk in found]
            return rows if best_first else sorted_by(rows, sort, descending=descending)
        if not best_first:
            key = self.sort_keys[sort]
            chosen = chosen.order_by((key.desc if descending else key.asc)(nulls_last=True), *BOARD_ORDER)
        return Rows(whole, chosen, joined, unread)

    @property
    def standings(self) -> QuerySet[Standing]:
        """The ranked ones, best first, for a query that needs no ranks."""
        return self._section(Section.RANKED).select_related("owner", "team")

    def unranked_sections(self) -> list[str]:
        """The unranked sections that have an entry."""
        rows = self._all.filter(section__in=[Section.BASELINE, Section.SELF_REPORTED])
        return sorted(rows.values_list("section", flat=True).distinct())

    def coverage(self) -> dict[str, int]:
        """By group, the entries scoring above 0 that get it wholly right."""
        return dict(
            Coverage.objects.filter(version=self.version, track=self.track, pool=self.pool).values_list(
                "group", "entries"
            )
        )

    def standing_for(self, run: Run) -> Standing | None:
        """The row that the run competes for, whichever submission holds it."""
        where = row_key(Participant.of(run.submission.atlas, run.submission.owner_id), self.version, run)
        return self._section(where.section).filter(row_id=where.row_id).first()

    def entry_runs(self, run: Run) -> QuerySet[Run]:
        """The scored runs that compete for the same row as this one."""
        submission, participant = run.submission, Participant.of(self.version.atlas, run.submission.owner_id)
        runs = Run.objects.counted().filter(version=self.version, track=self.track, status=Run.Status.SCORED)
        runs = runs.filter(self_reported=run.self_reported, submission__baseline=submission.baseline)
        if row_key(participant, self.version, run).section == Section.RANKED and self.ranks_participants:
            return runs.filter(submission__owner__in=participant.user_ids)
        return runs.filter(submission__owner=submission.owner_id, submission__name=submission.name)

    def rank_of(self, standing: Standing) -> int | None:
        """None outside the ranked section."""
        if not standing.is_ranked:
            return None
        return 1 + ahead_of(self.standings, standing.score, standing.tiebreak).count()

    def page_number(self, standing: Standing, rank: int) -> int:
        """The page of the board that shows it."""
        return 1 + (rank - 1 + equals_before(self.standings, standing).count()) // PAGE_ROWS

    def ranks_of_runs(self, runs: Sequence[Run]) -> dict[int, int]:
        """By run id, the rank of the row that each competes for, if it has one."""
        atlas, owners = self.version.atlas, {run.submission.owner_id for run in runs}
        teams = {
            each.user_id: each.team for each in atlas.members.filter(user__in=owners).select_related("team")
        }
        entries = {}
        for run in runs:
            owner = run.submission.owner_id
            where = row_key(Participant(atlas, teams.get(owner), (owner,), None), self.version, run)
            if where.section == Section.RANKED:
                entries[run.pk] = where.row_id
        found = self.ranks_of_entries(set(entries.values()))
        return {pk: found[entry] for pk, entry in entries.items() if entry in found}

    def ranks_of_entries(self, entries: Iterable[str]) -> dict[str, int]:
        """For those of the entries that are on this board."""
        return {row.row_id: rank for rank, row in self.rows(among=Q(row_id__in=list(entries))) if rank}

    @cached_property
    def _all(self) -> QuerySet[Standing]:
        return Standing.objects.filter(version=self.version, track=self.track, pool=self.pool)

    def _section(self, section: str) -> QuerySet[Standing]:
        return self._all.filter(section=section).order_by(*BOARD_ORDER)

    def _ranked_on_group(self, section: str) -> list[Row]:
        if section not in self._narrowed_rows:
            standings = list(self._section(section).select_related("owner", "team"))
            rows = ranked_on_group(standings, self.version, self.pool, self.facet, self.group or "")
            self._narrowed_rows[section] = rows
        return self._narrowed_rows[section]

    @cached_property
    def _narrowed_rows(self) -> dict[str, list[Row]]:
        return {}
