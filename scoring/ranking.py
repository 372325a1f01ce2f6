"""Places on a board."""

from collections.abc import Sequence
from typing import NamedTuple


class Merit(NamedTuple):
    """What an entry is ranked by, unrounded. More is better."""

    score: float
    tiebreak: float


def ranks(merits: Sequence[Merit], *, first_rank: int = 1, offset: int = 0) -> list[int]:
    """Ranks for a stretch of a board that has `offset` entries before it. Equals share one: 1, 1, 3."""
    found: list[int] = []
    for index, merit in enumerate(merits):
        if index == 0:
            found.append(first_rank)
        else:
            found.append(found[-1] if merit == merits[index - 1] else offset + index + 1)
    return found
