"""Archives, folders, text and tables as people really save them, within limits."""

from scoring.inputs.building import Budget
from scoring.inputs.documents import read_json
from scoring.inputs.fields import ABSENT, as_id, look_up, plain_name, same_value, with_plain_names
from scoring.inputs.names import is_clutter, outermost, split_name
from scoring.inputs.rows import Rows, mentions, only_file, read_rows, row_files
from scoring.inputs.sources import Source, name_of, read_file
from scoring.inputs.text import decode, listed, validate
from scoring.inputs.trees import Tree

__all__ = [
    "ABSENT",
    "Budget",
    "Rows",
    "Source",
    "Tree",
    "as_id",
    "decode",
    "is_clutter",
    "listed",
    "look_up",
    "mentions",
    "name_of",
    "only_file",
    "outermost",
    "plain_name",
    "read_file",
    "read_json",
    "read_rows",
    "row_files",
    "same_value",
    "split_name",
    "validate",
    "with_plain_names",
]
