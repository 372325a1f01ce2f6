"""For a kind whose atlas and submissions are each one table with an id in every row."""

from collections.abc import Collection, Sequence
from typing import Any

from scoring.core.cases import Visibility
from scoring.core.limits import Limits
from scoring.inputs import Tree, has_columns, read_columns
from scoring.inputs.given import MAPPING


def read_table(
    tree: Tree, columns: Sequence[str], limits: Limits, *, ids: Collection[str] | None = None
) -> dict[str, dict[str, Any]]:
    """What `read_columns` reads, as a dict for each id. An atlas's row also has its `visibility`, or None."""
    is_bare = tree.name == MAPPING and len(columns) == 1 and not has_columns(tree, columns)
    table = read_columns(tree, ["answer"] if is_bare else columns, limits, ids=ids)
    if ids is None:
        stated = zip(table.ids, table.visibility, strict=True)
        tree.marked_hidden.update(id_ for id_, each in stated if each not in (None, Visibility.OPEN))
    cells: dict[str, Sequence[Any]] = {
        **dict(zip(columns, table.cells.values(), strict=True)),
        **({"visibility": table.visibility} if ids is None else {}),
    }
    return {
        case_id: {name: column[index] for name, column in cells.items()}
        for index, case_id in enumerate(table.ids)
    }
