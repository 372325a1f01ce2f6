"""Rules out a lone table, which is what most atlases of other kinds are, without importing the readers."""

from scoring.inputs import Tree, mentions
from scoring.inputs.rows import ROW_SUFFIXES
from scoring.verifiers.artifacts import ROW_FIELDS


def looks_like_atlas(tree: Tree) -> bool:
    whole = tree.whole or tree
    if len(whole.files) == 1 and not whole.folders:
        [(name, path)] = whole.files.items()
        is_table = name.lower().endswith(ROW_SUFFIXES) and name.lower() != "index.json"
        if is_table and not mentions(path, ROW_FIELDS):
            return False
    from scoring.verifiers.suites import detection

    return detection.looks_like_atlas(tree)
