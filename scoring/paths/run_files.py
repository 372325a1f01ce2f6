"""Files that hold both questions and a model's answers."""

from scoring.inputs import Tree, read_rows
from scoring.limits import Limits
from scoring.paths.atlases import question_files
from scoring.paths.formats import FIELDS, TELLING_FIELDS
from scoring.paths.layouts import has_answers


def carried_questions(tree: Tree, limits: Limits) -> str | None:
    """The file's `dataset_name`, if any. None if it is not such a file."""
    if len(tree.files) != 1 or not question_files(tree):
        return None
    [(name, path)] = tree.files.items()
    rows = read_rows(path, name, FIELDS, limits)
    asks = any(isinstance(item, dict) and not TELLING_FIELDS.isdisjoint(item) for item in rows.items)
    if not (asks and has_answers(rows)):
        return None
    dataset = rows.about.get("dataset_name")
    return dataset.strip() if isinstance(dataset, str) else ""
