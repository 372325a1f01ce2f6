"""Which groups' totals can be shown without giving back the verdict of a case that is withheld.

A reader knows the other cases' verdicts, so each total is in effect a sum over withheld cases. Sums can be
subtracted from each other, also across facets, so it is not enough to look at each group's size. What they
tell of one case is its leverage in a regression on the groups: 1/n in a lone group of n, and at least 1/n if
any combination of totals is about n cases only.
"""

from collections import defaultdict
from collections.abc import Sequence

from scoring.core.cases import CaseMetadata

FEWEST_CASES = 3
"""The total of two cases is as likely as not the verdict of both."""
MOST_GROUPS = 1000
"""Only the largest are examined, since the work grows with the cube of their number."""
_ROUNDING = 1e-7


def telling_groups(
    withheld: Sequence[tuple[CaseMetadata, int]], facets: Sequence[str]
) -> set[tuple[str, str]]:
    """The facet and name of each group to leave out. `withheld` has the number of cases of each metadata."""
    sides: defaultdict[str, list[int]] = defaultdict(list)
    groups: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for at, (case, _) in enumerate(withheld):
        for side in case.side_names:
            sides[side].append(at)
        for facet in facets:
            for group in case.groups_in(facet):
                groups[facet, group].append(at)
    counts = [count for _, count in withheld]
    sizes = {key: sum(counts[at] for at in members) for key, members in groups.items()}
    large = (key for key in groups if sizes[key] >= FEWEST_CASES)
    examined = sorted(large, key=lambda key: (-sizes[key], key))[:MOST_GROUPS]
    if not examined:
        return set(groups)
    # The whole and the sides are shown in any case, so the groups have to fit in with them.
    shown = [list(range(len(counts))), *(sides[side] for side in sorted(sides))]
    safe = _safe_in_turn([*shown, *(groups[key] for key in examined)], counts)[len(shown) :]
    return groups.keys() - {key for key, is_safe in zip(examined, safe, strict=True) if is_safe}


def _safe_in_turn(sums: Sequence[Sequence[int]], counts: Sequence[int]) -> list[bool]:
    """Whether each sum is safe beside the safe ones before it, by Gram-Schmidt. A sum lists its metadata."""
    import numpy as np  # It is slow to import.

    member = np.concatenate(sums)
    of_sum = np.repeat(np.arange(len(sums)), list(map(len, sums)))
    weights = np.array(counts, float)
    basis, rank = np.zeros((len(sums), len(sums))), 0  # Each row is a combination of the sums.
    leverage, safe = np.zeros(len(counts)), []
    for at, members in enumerate(sums):
        own = np.zeros(len(counts))
        own[members] = weights[members]
        combination = -(basis[:rank] @ np.bincount(of_sum, own[member])) @ basis[:rank]
        combination[at] += 1
        news = np.bincount(member, combination[of_sum])
        if (length := weights @ news**2) < _ROUNDING:
            safe.append(True)  # It follows from the earlier ones.
            continue
        raised = leverage + news**2 / length
        safe.append(bool(raised.max() < 1 / (FEWEST_CASES - 1) - _ROUNDING))
        if safe[-1]:
            basis[rank], rank, leverage = combination / length**0.5, rank + 1, raised
    return safe
