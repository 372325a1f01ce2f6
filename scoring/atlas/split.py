"""Which cases are private. They make the final board, and the others make the public one."""

import hmac
from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import floor
from typing import Annotated

from pydantic import BaseModel, Field

from scoring.core.cases import CaseMetadata, Cases, Pool, Visibility, positions_in
from scoring.core.columns import Categorical
from scoring.core.display import counted
from scoring.core.errors import InputError
from scoring.inputs import listed

MOST_PRIVATE = 0.95


class Split(BaseModel, frozen=True, extra="forbid"):
    """The cases to make private, beside those that say so themselves."""

    ids: tuple[str, ...] = ()
    share: Annotated[float, Field(ge=0, le=MOST_PRIVATE)] = 0
    """Of the cases that are not named here and state no visibility."""
    seed: str = ""
    """Secret, since the pools can be computed from it and the ids."""

    def apply(
        self, cases: Cases, facet: str, earlier: Mapping[str, bool], optional: Sequence[str] = ()
    ) -> Cases:
        """`earlier` maps the previous version's ids to whether they were private. Those keep their pools.

        `optional` is the kind's `optional_sides`.
        """
        private, metadata = set(self.ids), cases.metadata
        if unknown := sorted(private.difference(cases.ids)):
            raise InputError(f"These cases are to be private, but are not in the atlas: {listed(unknown)}.")
        if self.share:
            unstated = metadata.where(lambda case: case.visibility is None)
            free = cases.take([at for at in unstated if cases.ids[at] not in private])
            private |= self._draw(free, facet, earlier, optional)
            if not private and all(case.pool is Pool.PUBLIC for case, _ in metadata.counted()):
                raise InputError(
                    f"A private share of {self.share:g} makes no case private. It is drawn from the "
                    f"{counted(len(free), 'case')} with no stated visibility."
                )
        if private:
            chosen = metadata.pair(Categorical.of(map(private.__contains__, cases.ids)))
            metadata = chosen.map(lambda pair: _made_private(pair[0]) if pair[1] else pair[0])
        for side in optional:
            metadata = _in_both_pools(metadata, side)
        return Cases(cases.ids, cases.data, metadata, cases.descriptions)

    def _draw(
        self, cases: Cases, facet: str, earlier: Mapping[str, bool], optional: Sequence[str]
    ) -> set[str]:
        """A sample that is stratified by side and group, to within one case. Only new cases are drawn."""

        def keyed_hash(text: str) -> bytes:
            return hmac.digest(self.seed.encode(), text.encode("utf-8", "surrogatepass"), "sha256")

        def stratum_of(case: CaseMetadata) -> tuple[tuple[str, ...], str]:
            return tuple(side for side in case.side_names if side not in optional), case.groups.get(facet, "")

        strata: defaultdict[tuple[tuple[str, ...], str], list[str]] = defaultdict(list)
        for case_id, stratum in zip(cases.ids, cases.metadata.map(stratum_of), strict=True):
            strata[stratum].append(case_id)
        private: set[str] = set()
        passed = 0
        for sides, group in sorted(strata, key=lambda stratum: (stratum[0], keyed_hash(stratum[1]))):
            ids = strata[sides, group]
            # Rounding the running count carries each group's remainder on to the next.
            quota = floor((passed + len(ids)) * self.share + 0.5) - floor(passed * self.share + 0.5)
            passed += len(ids)
            kept = [case_id for case_id in ids if earlier.get(case_id)]
            new = sorted((case_id for case_id in ids if case_id not in earlier), key=keyed_hash)
            private.update(kept, new[: max(0, quota - len(kept))])
        return private


def _made_private(case: CaseMetadata) -> CaseMetadata:
    return case._replace(visibility=Visibility.PRIVATE)


def _in_both_pools(metadata: Categorical[CaseMetadata], side: str) -> Categorical[CaseMetadata]:
    """If one pool has the side and the other lacks it, each case of the other gets a total of 1 there."""
    if not (having := {case.pool for case, _ in metadata.counted() if side in case.side_names}):
        return metadata
    return metadata.map(lambda c: c if c.pool in having else c._replace(sides={**c.sides, side: 1}))


def by_pool(cases: Cases) -> dict[Pool, Cases]:
    """Empty if no case is private. Refuses a pool that could not be scored on every side."""
    present = [case for case, _ in cases.metadata.counted()]
    if all(case.pool is Pool.PUBLIC for case in present):
        return {}
    pools = {pool: cases.take(positions_in(cases.metadata, pool)) for pool in Pool}
    sides = {side for case in present for side in case.side_names}
    for pool in Pool:
        own = {side for case in present if case.pool is pool for side in case.side_names}
        if lacking := sorted(sides - own):
            raise InputError(
                f"With {len(pools[Pool.PRIVATE]):,} of {len(cases):,} cases private, no {pool} case counts "
                f"toward {' or '.join(lacking)}. Both pools need every side."
            )
    return pools
