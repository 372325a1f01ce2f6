"""The names of a question's fields. Every atlas is searched for them, so this module needs no NumPy."""

from scoring.inputs import Tree, files_with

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


def question_files(tree: Tree) -> list[str]:
    return list(files_with(tree, QUESTION_MARKERS))
