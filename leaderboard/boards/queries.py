"""Queries for a board, and for the people on an atlas."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from django.contrib.auth.models import AnonymousUser
from django.db.models import (
    Count,
    F,
    FilteredRelation,
    FloatField,
    Func,
    JSONField,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    TextField,
)
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast, Coalesce, Lower

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, AtlasVersion, Participant
from leaderboard.boards.figures import Figure, optional_columns, question_set_columns
from leaderboard.boards.models import BOARD_ORDER, Coverage, Section, Standing
from leaderboard.boards.standings import row_key
from leaderboard.submissions.breakdowns import Breakdown
from leaderboard.submissions.models import Run
from leaderboard.submissions.permissions import AtlasPermissions, NotFoundError
from scoring.atlas.outline import Group, Outline
from scoring.core.cases import Pool
from scoring.evaluation.comparison import ranks

PAGE_ROWS = 50
_UNSHOWN = ("owner__password", "owner__last_login", "owner__date_joined")


@dataclass(frozen=True)
class Board:
    version: AtlasVersion
    track: str
    pool: Pool
    permissions: AtlasPermissions | None = field(default=None, compare=False)
    """Its reader's. Without them, it shows the cases and groups that a visitor sees."""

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
        found = Breakdown.objects.of(self.all_rows.values_list("run", flat=True)[:1], self.pool, facet)
        names = (name for each in found.values() for name in each.names)
        return self.reader.groups(self.version, self.pool, facet, names)

    @property
    def ranks_participants(self) -> bool:
        return self.version.atlas.ranks_participants(self.version)

    def standing_for(self, run: Run) -> Standing | None:
        """The row that the run competes for, whichever submission holds it."""
        where = row_key(Participant.of(run.submission.atlas, run.submission.owner_id), self.version, run)
        return self._rows(where.section).filter(row_id=where.row_id).first()

    def entry_runs(self, run: Run) -> QuerySet[Run]:
        """The scored runs that compete for the same row as this one."""
        submission, participant = run.submission, Participant.of(self.version.atlas, run.submission.owner_id)
        runs = Run.objects.counted().filter(version=self.version, track=self.track, status=Run.Status.SCORED)
        runs = runs.filter(self_reported=run.self_reported, submission__baseline=submission.baseline)
        if row_key(participant, self.version, run).section == Section.RANKED and self.ranks_participants:
            return runs.filter(submission__owner__in=participant.user_ids)
        return runs.filter(submission__owner=submission.owner_id, submission__name=submission.name)

    def section(self, section: str) -> QuerySet[Standing]:
        """Best first."""
        return self._rows(section).select_related("owner", "team").order_by(*BOARD_ORDER)

    @property
    def standings(self) -> QuerySet[Standing]:
        return self.section(Section.RANKED)

    def unranked_sections(self) -> list[str]:
        """The unranked sections that have an entry."""
        rows = self.all_rows.filter(section__in=[Section.BASELINE, Section.SELF_REPORTED])
        return sorted(rows.values_list("section", flat=True).distinct())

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
        rows = list(self.standings.filter(row_id__in=list(entries)))
        return {row.row_id: rank for row, rank in zip(rows, self.ranks_of(rows), strict=True)}

    @cached_property
    def all_rows(self) -> QuerySet[Standing]:
        return Standing.objects.filter(version=self.version, track=self.track, pool=self.pool)

    def _rows(self, section: str) -> QuerySet[Standing]:
        return self.all_rows.filter(section=section)

    @cached_property
    def figures(self) -> list[Figure]:
        """The columns that do not rank."""
        kind, optional = self.version.atlas.kind, optional_columns(self.version)
        # Keys are plain words, so the text of the JSON can be searched without parsing every row.
        rows = self.all_rows.annotate(text=Cast("figures", TextField()))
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

    def arranged(self, sort: str, *, descending: bool, search: str, tag: str) -> QuerySet[Standing]:
        rows = self.standings.filter(tags__contains=f",{tag.lower()},") if tag else self.standings
        for word in search.split():
            rows = rows.filter(
                Q(name__icontains=word) | Q(owner__username__icontains=word) | Q(team__name__icontains=word)
            )
        if (sort, descending) == ("score", True):
            return rows
        key = self.sort_keys[sort]
        return rows.order_by((key.desc if descending else key.asc)(nulls_last=True), *BOARD_ORDER)

    def rank_of(self, standing: Standing) -> int:
        return 1 + self._ahead_of(standing.score, standing.tiebreak).count()

    def page_number(self, standing: Standing, rank: int) -> int:
        """The page of the board that shows it."""
        return 1 + (rank - 1 + self._equals_before(standing)) // PAGE_ROWS

    def _equals_before(self, row: Standing) -> int:
        equals = self._rows(Section.RANKED).filter(score=row.score, tiebreak=row.tiebreak)
        earlier = Q(uploaded_at__lt=row.uploaded_at) | Q(submission__lt=row.submission_id)
        return equals.filter(earlier, uploaded_at__lte=row.uploaded_at).count()

    def ranks_of_page(self, rows: Sequence[Standing], offset: int) -> list[int]:
        """For consecutive rows of `standings`. Only ties with the first row need a query."""
        if not rows:
            return []
        # A tied row may have arrived since the rows were read.
        first_rank = max(1, offset + 1 - self._equals_before(rows[0]))
        return ranks([row.rank_key for row in rows], first_rank=first_rank, offset=offset)

    def ranks_of(self, rows: Sequence[Standing]) -> list[int]:
        """For any rows, from one query."""
        ahead = self._ahead_of(OuterRef("score"), OuterRef("tiebreak"))
        count = Subquery(ahead.annotate(count=Func("pk", function="COUNT")).values("count"))
        chosen = Standing.objects.filter(pk__in=[row.pk for row in rows]).annotate(ahead=count)
        found = dict(chosen.values_list("pk", "ahead"))
        # A row that has just been replaced is counted on its own.
        return [1 + found[row.pk] if row.pk in found else self.rank_of(row) for row in rows]

    def everyone(self, section: str) -> Iterator[tuple[int | None, Standing]]:
        """All of a section with their ranks, from one query and so from one moment."""
        rank, rank_key = 0, None
        for place, row in enumerate(self.section(section).iterator(), start=1):
            rank, rank_key = rank if row.rank_key == rank_key else place, row.rank_key
            yield rank if section == Section.RANKED else None, row

    def coverage(self) -> dict[str, int]:
        """By group, the entries scoring above 0 that get it wholly right."""
        return dict(
            Coverage.objects.filter(version=self.version, track=self.track, pool=self.pool).values_list(
                "group", "entries"
            )
        )

    def _ahead_of(self, score: float | OuterRef, tiebreak: float | OuterRef) -> QuerySet[Standing]:
        rivals = self._rows(Section.RANKED).filter(score__gte=score)
        return rivals.filter(Q(score__gt=score) | Q(tiebreak__gt=tiebreak))


@dataclass(frozen=True)
class StandingPages:
    """Pages of ordered standings. Earlier rows are skipped in an index, without a join."""

    rows: QuerySet[Standing]
    joined: tuple[str, ...] = ()

    def __len__(self) -> int:
        return self.rows.count()

    def __getitem__(self, window: slice) -> list[Standing]:
        chosen = Standing.objects.filter(pk__in=self.rows.values("pk")[window])
        chosen = chosen.select_related("owner", "team", *self.joined).defer("values", *_UNSHOWN)
        return list(chosen.order_by(*self.rows.query.order_by))


def people_of(atlas: Atlas) -> QuerySet[Any]:
    """Users by name, with their `Member`'s fields, the name of their `team` and a count of `uploads`."""
    uploads = atlas.submissions.filter(owner=OuterRef("pk")).annotate(count=Func("pk", function="COUNT"))
    involved = Q(pk__in=atlas.members.values("user")) | Q(pk__in=atlas.submissions.values("owner"))
    return (
        User.objects.filter(involved)
        .annotate(here=FilteredRelation("memberships", condition=Q(memberships__atlas=atlas)))
        .annotate(
            full_name=F("here__full_name"),
            on_roster=F("here__on_roster"),
            team=F("here__team__name"),
            extension=F("here__extension"),
            banned_for=F("here__banned_for"),
            uploads=Subquery(uploads.values("count")),
        )
        .order_by(Lower("username"))
    )
