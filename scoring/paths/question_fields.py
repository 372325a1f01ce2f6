"""The names of a question's fields. Every atlas is searched for them, so this module needs no NumPy."""

import re
from contextlib import suppress

from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.inputs import Tree, files_with, mentions, read_rows

# Ours first, then those of GeoBenchLLM's run files and data set, then PPNL's.
SIZE = ("n", "matrix_size")
GOALS = ("goals", "goal", "end", "ends")
OBSTACLES = ("obstacles", "obs", "obstacles_coords")
REFERENCE = ("gold", "gold_path", "path", "solution_coordinates")
ENGLISH = ("nl_description", "world_description", "english")

QUESTION_MARKERS = frozenset({"goals", "world", *OBSTACLES, *ENGLISH})
"""A row with one of these states a question. Others, such as `start` and `n`, may mean something else."""
FIELDS = tuple(dict.fromkeys(("id", "n", "start", *GOALS, *SIZE, *REFERENCE, *QUESTION_MARKERS)))
"""A message names the first four."""
_PLAINLY_OF_A_GRID = {"start", *SIZE, *QUESTION_MARKERS} - {"n", "goals", "world", "english", "obs"}
_GRID = re.compile(r"[0-9] by [0-9]|[(\[]\s*[0-9]+[, ]")


def question_files(tree: Tree) -> list[str]:
    return list(files_with(tree, QUESTION_MARKERS))


def holds_questions(tree: Tree) -> bool:
    """An answer key may have a label such as World, or a column of goals, so such a word is not enough."""
    names = question_files(tree)
    return any(mentions(tree.files[name], _PLAINLY_OF_A_GRID) for name in names) or any(
        _states_a_grid(tree, name) for name in names
    )


def _states_a_grid(tree: Tree, name: str) -> bool:
    """By its size, its cells or its description."""
    with suppress(InputError):
        first = read_rows(tree.files[name], name, FIELDS, Limits.from_environment()).items[0]
        row = first if isinstance(first, dict) else {}
        return "n" in row or any(_GRID.search(str(row.get(field))) for field in QUESTION_MARKERS)
    return False
