"""All that a plug-in kind should import. `scoring.plugins.testing` has the checks that it should pass."""

from scoring.atlas.outline import Outline
from scoring.atlas.pack import Pack
from scoring.core.blocks import Block, Listing, Paragraph, Table
from scoring.core.cases import Case, Judgement, Tally, Visibility
from scoring.core.errors import InputError
from scoring.core.findings import Finding
from scoring.core.limits import Limits
from scoring.core.totals import Totals
from scoring.inputs import Source, Tree, has_columns, json_lines
from scoring.kind import Context, Control, Kind, Reading, SubmissionInfo, Term
from scoring.plugins.tables import read_table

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
    "SubmissionInfo",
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
