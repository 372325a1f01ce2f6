"""Archives, folders, text and tables as people really save them, within limits."""

from scoring.inputs.archives import Source, name_of, read_file
from scoring.inputs.columns import Columns, files_with, has_columns, read_columns
from scoring.inputs.fields import ABSENT, look_up, plain_name, unboxed, with_plain_names
from scoring.inputs.ids import IdIndex, as_id, check_id
from scoring.inputs.rows import Rows, mentions, only_file, read_rows, read_rows_without_header, row_files
from scoring.inputs.text import decode, json_lines, listed, preview, read_json, read_json_sequence, validate
from scoring.inputs.trees import Budget, Tree, composed, is_clutter, joined, outermost, parents, split_name

__all__ = [
    "ABSENT",
    "Budget",
    "Columns",
    "IdIndex",
    "Rows",
    "Source",
    "Tree",
    "as_id",
    "check_id",
    "composed",
    "decode",
    "files_with",
    "has_columns",
    "is_clutter",
    "joined",
    "json_lines",
    "listed",
    "look_up",
    "mentions",
    "name_of",
    "only_file",
    "outermost",
    "parents",
    "plain_name",
    "preview",
    "read_columns",
    "read_file",
    "read_json",
    "read_json_sequence",
    "read_rows",
    "read_rows_without_header",
    "row_files",
    "split_name",
    "unboxed",
    "validate",
    "with_plain_names",
]
