"""Counts one letter in a pair of panels, as `floor` and `doors` do."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from scoring.traces.grids import Letters, Mask, count
from scoring.traces.preparation import PanelPair


class Layer(NamedTuple):
    """The cells of a pair of panels, or their edges along one axis."""

    key: Letters
    trace: Letters
    aligned: Letters
    masked: Mask
    """The positions on the key's grid that count for neither side."""


def masked_cells(pair: PanelPair, whole: bool) -> Mask:
    """If only whole cells count, the key's partial ones. The trace has no say in this."""
    return pair.key.partial if whole else np.zeros_like(pair.key.partial)


def count_letter(layers: Iterable[Layer], letter: int) -> tuple[int, int, int]:
    """How many the key has, how many the trace has (even off the key's grid), and how many coincide."""
    key = trace = both = 0
    for layer in layers:
        in_key, in_trace = (layer.key == letter) & ~layer.masked, layer.aligned == letter
        key += count(in_key)
        trace += count(layer.trace == letter) - count(in_trace & layer.masked)
        both += count(in_key & in_trace)
    return key, trace, both
