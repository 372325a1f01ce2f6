"""Archives, folders and text as people really save them, within limits."""

from scoring.inputs.sources import Source, name_of
from scoring.inputs.text import decode, listed, read_json, validate
from scoring.inputs.trees import Budget, Tree, is_clutter, outermost, split_name

__all__ = [
    "Budget",
    "Source",
    "Tree",
    "decode",
    "is_clutter",
    "listed",
    "name_of",
    "outermost",
    "read_json",
    "split_name",
    "validate",
]
