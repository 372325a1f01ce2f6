"""Rules out a lone table, which is what most atlases of other kinds are, without importing the readers."""

from scoring.inputs import Tree, mentions
from scoring.inputs.rows import ROW_SUFFIXES
from scoring.verifiers.artifacts import ROW_FIELDS


def looks_like_atlas(tree: Tree) -> bool:
    table = _lone_table(tree)
    if table and table.lower() != "index.json" and not mentions(tree.files[table], ROW_FIELDS):
        return False
    from scoring.verifiers.suites import detection

    return detection.looks_like_atlas(tree)


def fitting_recipes(tree: Tree) -> list[str]:
    """Of the suites that have a built-in recipe, those that are one table are in JSON."""
    if (table := _lone_table(tree)) and not table.lower().endswith(".json"):
        return []
    from scoring.verifiers.suites import detection

    return detection.recipes_for(tree)


def _lone_table(tree: Tree) -> str:
    """Its name, if that is all that the tree has."""
    if tree.whole or tree.folders or len(tree.files) != 1:
        return ""
    return next((name for name in tree.files if name.lower().endswith(ROW_SUFFIXES)), "")
