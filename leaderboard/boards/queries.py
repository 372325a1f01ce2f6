"""Reading a board."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import F, FloatField, Func, OuterRef, Q, QuerySet, Subquery
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast, Lower

from leaderboard.atlases.models import AtlasVersion
from leaderboard.boards.models import BOARD_ORDER, Coverage, Standing
from scoring.ranking import ranks
from scoring.registry import get_kind


@dataclass(frozen=True)
class Board:
    version: AtlasVersion
    track: str

    @property
    def standings(self) -> QuerySet[Standing]:
        """Best first."""
        rows = Standing.objects.filter(version=self.version, track=self.track)
        return rows.select_related("owner").order_by(*BOARD_ORDER)

    @property
    def sort_keys(self) -> dict[str, Any]:
        keys = {"name": Lower("name"), "score": F("score"), "wrong": F("wrong"), "uploaded": F("uploaded_at")}
        for side in self.version.outline.side_names:
            keys[f"side.{side}"] = Cast(KeyTextTransform(side, "sides"), FloatField())
        for name in get_kind(self.version.outline.kind).board_figures:
            keys[f"figure.{name}"] = Cast(KeyTextTransform(name, "figures"), FloatField())
        return keys

    def arranged(self, sort: str, *, descending: bool, search: str) -> QuerySet[Standing]:
        rows = self.standings
        for word in search.split():
            rows = rows.filter(Q(name__icontains=word) | Q(owner__username__icontains=word))
        if (sort, descending) == ("score", True):
            return rows
        key = self.sort_keys[sort]
        return rows.order_by((key.desc if descending else key.asc)(nulls_last=True), *BOARD_ORDER)

    def rank_of(self, standing: Standing) -> int:
        return 1 + self._ahead_of(standing.score, standing.tiebreak).count()

    def ranks_of_stretch(self, rows: Sequence[Standing], offset: int) -> list[int]:
        """For consecutive rows of `standings`, from one count."""
        first_rank = self.rank_of(rows[0]) if rows else 1
        return ranks([row.merit for row in rows], first_rank=first_rank, offset=offset)

    def ranks_of(self, rows: Sequence[Standing]) -> list[int]:
        """For any rows, from one query."""
        ahead = self._ahead_of(OuterRef("score"), OuterRef("tiebreak"))
        count = Subquery(ahead.annotate(count=Func("pk", function="COUNT")).values("count"))
        chosen = Standing.objects.filter(pk__in=[row.pk for row in rows]).annotate(ahead=count)
        found = dict(chosen.values_list("pk", "ahead"))
        # A row that has just been replaced is counted on its own.
        return [1 + found[row.pk] if row.pk in found else self.rank_of(row) for row in rows]

    def coverage(self) -> dict[str, int]:
        """By group, the entries scoring above 0 that get it wholly right."""
        return dict(
            Coverage.objects.filter(version=self.version, track=self.track).values_list("group", "entries")
        )

    def _ahead_of(self, score: float | OuterRef, tiebreak: float | OuterRef) -> QuerySet[Standing]:
        rivals = Standing.objects.filter(version=self.version, track=self.track, score__gte=score)
        return rivals.filter(Q(score__gt=score) | Q(tiebreak__gt=tiebreak))
