"""Which cases are private. They make the final board, and the others make the public one."""

import hmac
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import floor
from typing import Annotated

from pydantic import BaseModel, Field

from scoring.core.cases import Case, Pool, Visibility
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
        self, cases: Sequence[Case], facet: str, earlier: Mapping[str, bool], optional: Sequence[str] = ()
    ) -> list[Case]:
        """`earlier` maps the previous version's ids to whether they were private. Those keep their pools.

        `optional` is the kind's `optional_sides`.
        """
        private = set(self.ids)
        if unknown := sorted(private - {case.id for case in cases}):
            raise InputError(f"These cases are to be private, but are not in the atlas: {listed(unknown)}.")
        if self.share:
            free = [case for case in cases if case.visibility is None and case.id not in private]
            private |= self._draw(free, facet, earlier, optional)
            if not private and all(case.pool is Pool.PUBLIC for case in cases):
                raise InputError(
                    f"A private share of {self.share:g} makes no case private. It is drawn from the "
                    f"{counted(len(free), 'case')} with no stated visibility."
                )
        split = [
            replace(case, visibility=Visibility.PRIVATE) if case.id in private else case for case in cases
        ]
        for side in optional:
            if having := {case.pool for case in split if side in case.side_names}:
                split = [c if c.pool in having else replace(c, sides={**c.sides, side: 1}) for c in split]
        return split

    def _draw(
        self, cases: Sequence[Case], facet: str, earlier: Mapping[str, bool], optional: Sequence[str]
    ) -> set[str]:
        """A sample that is stratified by side and group, to within one case. Only new cases are drawn."""

        def keyed_hash(text: str) -> bytes:
            return hmac.digest(self.seed.encode(), text.encode("utf-8", "surrogatepass"), "sha256")

        strata: defaultdict[tuple[tuple[str, ...], str], list[str]] = defaultdict(list)
        for case in cases:
            required = tuple(side for side in case.side_names if side not in optional)
            strata[required, case.groups.get(facet, "")].append(case.id)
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


def by_pool(cases: Sequence[Case]) -> dict[Pool, list[Case]]:
    """Empty if no case is private. Refuses a pool that could not be scored on every side."""
    pools = {pool: [case for case in cases if case.pool is pool] for pool in Pool}
    if not pools[Pool.PRIVATE]:
        return {}
    sides = {side for case in cases for side in case.side_names}
    for pool, members in pools.items():
        if lacking := sorted(sides - {side for case in members for side in case.side_names}):
            raise InputError(
                f"With {len(pools[Pool.PRIVATE]):,} of {len(cases):,} cases private, no {pool} case counts "
                f"toward {' or '.join(lacking)}. Both pools need every side."
            )
    return pools
