"""Which cases are private. They make the final board, and the others make the public one."""

import hmac
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import floor
from typing import Annotated

from pydantic import BaseModel, Field

from scoring.cases import Case, Pool, Visibility
from scoring.errors import InputError
from scoring.inputs import listed

MOST_PRIVATE = 0.95


class Split(BaseModel, frozen=True, extra="forbid"):
    """The cases to make private, beside those that say so themselves."""

    ids: tuple[str, ...] = ()
    share: Annotated[float, Field(ge=0, le=MOST_PRIVATE)] = 0
    """Of the cases that are not named here and state no visibility."""
    seed: str = ""

    def apply(self, cases: Sequence[Case], facet: str, earlier: Mapping[str, bool]) -> list[Case]:
        """`earlier` says of each case of the version before whether it was private, and it stays so."""
        private = set(self.ids)
        if unknown := sorted(private - {case.id for case in cases}):
            raise InputError(f"These cases are to be private, but are not in the atlas: {listed(unknown)}.")
        if self.share:
            free = [case for case in cases if case.visibility is None and case.id not in private]
            private |= {case.id for case in free if earlier.get(case.id)}
            private |= self._draw([case for case in free if case.id not in earlier], facet)
        return [
            replace(case, visibility=Visibility.PRIVATE) if case.id in private else case for case in cases
        ]

    def _draw(self, cases: Sequence[Case], facet: str) -> set[str]:
        """At even steps through the cases, by sides and by group, so each gets its share to within one."""

        def lot(text: str) -> bytes:
            return hmac.digest(self.seed.encode(), text.encode("utf-8", "surrogatepass"), "sha256")

        lined_up = sorted(cases, key=lambda c: (c.side_names, lot(c.groups.get(facet, "")), lot(c.id)))
        return {
            case.id
            for place, case in enumerate(lined_up)
            if floor((place + 1) * self.share + 0.5) > floor(place * self.share + 0.5)
        }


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
