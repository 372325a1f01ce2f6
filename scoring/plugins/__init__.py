"""All that a plug-in kind should import. `scoring.plugins.testing` has the checks that it should pass."""

from scoring.blocks import Listing, Paragraph, Table
from scoring.cases import Case, Judgement, Tally, Visibility
from scoring.errors import InputError
from scoring.findings import Finding
from scoring.kind import Control, Kind, Reading, Term
from scoring.plugins.tables import has_columns, json_lines, read_table

__all__ = [
    "Case",
    "Control",
    "Finding",
    "InputError",
    "Judgement",
    "Kind",
    "Listing",
    "Paragraph",
    "Reading",
    "Table",
    "Tally",
    "Term",
    "Visibility",
    "has_columns",
    "json_lines",
    "read_table",
]
