"""The two-folder layout of conformance suites: `valid/` and `invalid/`."""

from collections.abc import Sequence

from scoring.inputs import Tree, composed
from scoring.verifiers.origins import Found
from scoring.verifiers.suites import Member, Words, read_suite

LABELS = {"valid": True, "invalid": False}


def read_folders(tree: Tree, folders: Sequence[str]) -> Found:
    """`folders` are the paths of the label folders, whose own names may be in any letter case."""
    members, hidden = [], []
    for folder in folders:
        label = folder.rpartition("/")[2].lower()
        for name in (tree.whole or tree).under(folder):
            parts = composed(name).split("/")
            if any(part.startswith(".") for part in parts):
                hidden.append(f"{folder}/{name}")
            else:
                family = parts[0] if len(parts) > 1 else "general"
                members.append(Member(f"{folder}/{name}", "/".join([label, *parts]), LABELS[label], family))
    words = Words(
        layout=f"Two folders: {' and '.join(f'{folder}/' for folder in folders)}.",
        unread="Outside those folders, and not read",
        misplaced="are in neither folder",
    )
    return Found(read_suite(tree, members, {"Hidden files are not cases": hidden}, words))
