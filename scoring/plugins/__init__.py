"""All that a plug-in kind should import. `scoring.plugins.testing` has the checks that it should pass."""

from scoring.blocks import Block, Listing, Paragraph, Table
from scoring.cases import Case, Judgement, Tally, Visibility
from scoring.errors import InputError
from scoring.findings import Finding
from scoring.inputs import Source, Tree
from scoring.kind import Context, Control, Kind, Reading, Term
from scoring.limits import Limits
from scoring.outline import Outline
from scoring.packs import Pack
from scoring.plugins.tables import has_columns, json_lines, read_table
from scoring.totals import Totals

__all__ = [
    "Block",
    "Case",
    "Context",
    "Control",
    "Finding",
    "InputError",
    "Judgement",
    "Kind",
    "Limits",
    "Listing",
    "Outline",
    "Pack",
    "Paragraph",
    "Reading",
    "Source",
    "Table",
    "Tally",
    "Term",
    "Totals",
    "Tree",
    "Visibility",
    "has_columns",
    "json_lines",
    "read_table",
]
