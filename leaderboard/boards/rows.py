"""A board's rows with their ranks. Ranks are not stored: they are counted here, as rows are read."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Func, OuterRef, Q, QuerySet, Subquery

from leaderboard.boards.models import Standing

_UNSHOWN = ("values", "owner__password", "owner__last_login", "owner__date_joined")


class Row(NamedTuple):
    rank: int | None
    """None outside the ranked section."""
    standing: Standing

    @classmethod
    def of(cls, rank: int, standing: Standing) -> "Row":
        return cls(rank if standing.is_ranked else None, standing)


@dataclass(frozen=True)
class Rows:
    """Rows that are still in the database. Count them, take a slice, or go through them all."""

    section: QuerySet[Standing]
    """The standings among which they rank, best first."""
    chosen: QuerySet[Standing]
    """Those to read, in order. Their ranks cost least when this is `section` itself."""
    joined: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()

    def __len__(self) -> int:
        return self.chosen.count()

    def __getitem__(self, window: slice) -> list[Row]:
        """Earlier rows are skipped in an index, without a join."""
        some = Standing.objects.filter(pk__in=self.chosen.values("pk")[window])
        return list(self._read(some.order_by(*self.chosen.query.order_by), window.start or 0))

    def __iter__(self) -> Iterator[Row]:
        """From one query, and so from one moment."""
        return self._read(self.chosen, 0)

    def _read(self, standings: QuerySet[Standing], offset: int) -> Iterator[Row]:
        standings = standings.select_related("owner", "team", *self.joined).defer(*_UNSHOWN, *self.unread)
        if self.chosen is not self.section:
            ahead = ahead_of(self.section, OuterRef("score"), OuterRef("tiebreak")).order_by()
            count = Subquery(ahead.annotate(count=Func("pk", function="COUNT")).values("count"))
            yield from (Row.of(1 + each.ahead, each) for each in standings.annotate(ahead=count))
            return
        rank, rank_key = 0, None
        for place, standing in enumerate(standings.iterator(), start=offset + 1):
            if offset and rank_key is None:
                # Only ties with the first row need a query. One may have arrived since the rows were read.
                rank = max(1, place - equals_before(self.section, standing).count())
            elif standing.rank_key != rank_key:
                rank = place
            rank_key = standing.rank_key
            yield Row.of(rank, standing)


def ahead_of(
    section: QuerySet[Standing], score: float | OuterRef, tiebreak: float | OuterRef
) -> QuerySet[Standing]:
    return section.filter(Q(score__gt=score) | Q(tiebreak__gt=tiebreak), score__gte=score)


def equals_before(section: QuerySet[Standing], row: Standing) -> QuerySet[Standing]:
    earlier = Q(uploaded_at__lt=row.uploaded_at) | Q(submission__lt=row.submission_id)
    return section.filter(earlier, score=row.score, tiebreak=row.tiebreak, uploaded_at__lte=row.uploaded_at)
