"""Which cases are private. They make the final board, and the others make the public one."""

import hmac
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import floor
from typing import Annotated

from pydantic import BaseModel, Field

from scoring.atlas.cases import Case, Pool, Visibility
from scoring.display import counted
from scoring.errors import InputError
from scoring.inputs import listed

MOST_PRIVATE = 0.95


class Split(BaseModel, frozen=True, extra="forbid"):
    """The cases to make private, beside those that say so themselves."""

    ids: tuple[str, ...] = ()
    share: Annotated[float, Field(ge=0, le=MOST_PRIVATE)] = 0
    """Of the cases that are not named here and state no visibility."""
    seed: str = ""
    """A secret, since it and the ids give the pools."""

    def apply(self, cases: Sequence[Case], facet: str, earlier: Mapping[str, bool]) -> list[Case]:
        """`earlier` says of each case of the version before whether it was private, and it stays so."""
        private = set(self.ids)
        if unknown := sorted(private - {case.id for case in cases}):
            raise InputError(f"These cases are to be private, but are not in the atlas: {listed(unknown)}.")
        if self.share:
            free = [case for case in cases if case.visibility is None and case.id not in private]
            private |= self._draw(free, facet, earlier)
            if not private and all(case.pool is Pool.PUBLIC for case in cases):
                raise InputError(
                    f"A private share of {self.share:g} makes no case private. It is drawn from the "
                    f"{counted(len(free), 'case')} with no stated visibility."
                )
        return [
            replace(case, visibility=Visibility.PRIVATE) if case.id in private else case for case in cases
        ]

    def _draw(self, cases: Sequence[Case], facet: str, earlier: Mapping[str, bool]) -> set[str]:
        """Each side, and each group in it, gets its share to within one. New cases make up what it lacks."""

        def lot(text: str) -> bytes:
            return hmac.digest(self.seed.encode(), text.encode("utf-8", "surrogatepass"), "sha256")

        strata: defaultdict[tuple[tuple[str, ...], str], list[str]] = defaultdict(list)
        for case in cases:
            strata[tuple(case.side_names), case.groups.get(facet, "")].append(case.id)
        private: set[str] = set()
        passed = 0
        for sides, group in sorted(strata, key=lambda stratum: (stratum[0], lot(stratum[1]))):
            ids = strata[sides, group]
            # Rounding the running count carries each group's remainder on to the next.
            due = floor((passed + len(ids)) * self.share + 0.5) - floor(passed * self.share + 0.5)
            passed += len(ids)
            kept = [case_id for case_id in ids if earlier.get(case_id)]
            new = sorted((case_id for case_id in ids if case_id not in earlier), key=lot)
            private.update(kept, new[: max(0, due - len(kept))])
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
