"""The prefixed layout, as JSONTestSuite has it: one folder of files that start with `y_`, `n_` or `i_`."""

import re

from scoring.inputs import Tree, composed, joined
from scoring.verifiers.origins import Found
from scoring.verifiers.suites import Member, Words, read_suite

PREFIXES = {"y_": True, "n_": False}
_EITHER = "i_"


def read_prefixed(tree: Tree, folder: str) -> Found:
    members, either = [], []
    for name in (tree.whole or tree).under(folder):
        path = joined(folder, name)
        if "/" in name:
            continue
        if name[:2] in PREFIXES:
            word = re.match(r"[^\W_]+", composed(name)[2:])
            members.append(Member(path, composed(name), PREFIXES[name[:2]], word[0] if word else "general"))
        elif name.startswith(_EITHER) and path in tree.files:
            either.append(path)
    words = Words(
        layout=f"Files that start with y_ or n_, in {f'{folder}/' if folder else 'the top folder'}.",
        unread="Not among those, and not read",
        misplaced="are not y_ or n_ files of that folder",
    )
    reason = f"Skipped {len(either):,} that start with {_EITHER}, for which either answer is right"
    return Found(read_suite(tree, members, {reason: either}, words))
