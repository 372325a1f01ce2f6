"""A run's totals for each group of cases, stored apart from the run so that no list loads them.

An atlas may have thousands of groups. Every run on a version has the same group names, so those are stored
once. Most groups of a run have equal totals, so a row holds the distinct totals and a code for each group.
"""

import hashlib
import json
import struct
import zlib
from collections.abc import Iterable, Mapping
from functools import lru_cache

from django.db import models

from leaderboard.atlases.fields import JSONText
from leaderboard.atlases.models import AtlasVersion
from scoring.core.cases import Pool
from scoring.core.columns import Categorical
from scoring.core.display import natural
from scoring.core.totals import Breakdowns, Totals

_CODE = struct.Struct("<I")
# The entries on a board repeat each other's totals too.
_parse_totals = lru_cache(maxsize=1024)(Totals.model_validate_json)


class GroupList(models.Model):
    """The names of one facet's groups, in the order of a breakdown's codes."""

    version = models.ForeignKey(AtlasVersion, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, help_text="The SHA-256 of the names as JSON.")
    names = JSONText()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "digest"], name="one_group_list_a_digest")]

    def __str__(self) -> str:
        return self.digest


class Groups:
    """A group list as it is read. It never changes, so a process keeps it."""

    def __init__(self, pk: int, digest: str) -> None:
        names = GroupList.objects.get(pk=pk, digest=digest).names
        self.places: dict[str, int] = {name: place for place, name in enumerate(names)}
        self.in_order = tuple(sorted(names, key=natural))


_groups = lru_cache(maxsize=64)(Groups)


class BreakdownQuerySet(models.QuerySet["Breakdown"]):
    def of(self, run_ids: Iterable[int], pool: Pool, facet: str) -> dict[int, "Breakdown"]:
        """By run id, in one query. For a whole board, pass `standings.values_list("run", flat=True)`."""
        found = self.filter(run__in=run_ids, pool=pool, facet=facet)
        found = found.select_related("groups").defer("groups__names")
        return {each.run_id: each for each in found}

    def store(self, run_id: int, version_id: int, pools: Mapping[Pool, Breakdowns]) -> None:
        """Replaces the run's breakdowns. The caller holds the atlas's lock."""
        self.filter(run=run_id).delete()
        for pool, facets in pools.items():
            for facet, groups in facets.items():
                names = list(groups)
                group_list, _ = GroupList.objects.only("pk").get_or_create(
                    version_id=version_id,
                    digest=hashlib.sha256(json.dumps(names).encode()).hexdigest(),
                    defaults={"names": names},
                )
                column = Categorical.of((totals.model_dump_json() for totals in groups.values()), str)
                self.create(
                    run_id=run_id,
                    pool=pool,
                    facet=facet,
                    groups=group_list,
                    totals=zlib.compress("\n".join(column.distinct).encode()),
                    codes=zlib.compress(b"".join(map(_CODE.pack, column.codes))),
                )


class Breakdown(models.Model):
    """One run's totals on one pool, for each group of one facet."""

    run = models.ForeignKey("submissions.Run", models.CASCADE, related_name="+", db_index=False)
    pool = models.CharField(max_length=10)
    facet = models.TextField()
    groups = models.ForeignKey(GroupList, models.CASCADE, related_name="+")
    totals = models.BinaryField(help_text="Compressed: a line of JSON for each of the distinct totals.")
    codes = models.BinaryField(help_text="Compressed: each group's line number, in four bytes.")

    objects = BreakdownQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "pool", "facet"], name="one_breakdown_a_facet")]

    def __str__(self) -> str:
        return f"run {self.run_id} by {self.facet}"

    @property
    def names(self) -> tuple[str, ...]:
        """Of its groups, in natural order."""
        return _groups(self.groups_id, self.groups.digest).in_order

    def read(self, only: Iterable[str] | None = None) -> dict[str, Totals]:
        """Totals by group: of every group, or of those in `only` that exist."""
        places = _groups(self.groups_id, self.groups.digest).places
        lines, codes = zlib.decompress(self.totals).split(b"\n"), zlib.decompress(self.codes)
        return {
            name: _parse_totals(lines[_CODE.unpack_from(codes, places[name] * _CODE.size)[0]])
            for name in (places if only is None else only)
            if name in places
        }
