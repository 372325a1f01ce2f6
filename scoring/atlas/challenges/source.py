"""An atlas's files with its accepted cases, as one source.

The files lie unchanged in a folder, beside a list of the cases. So they are read with the same settings as
before, and no layout has to be written back.
"""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import TypeAdapter, ValidationError

from scoring.atlas.challenges.cases import AcceptedCase, Decisions
from scoring.core.errors import InputError
from scoring.inputs import Source, Tree
from scoring.inputs.packing import Files

NAME_END = ".challenges.zip"
_LIST, _FOLDER = "minrank-challenges.json", "source"
_ACCEPTED = TypeAdapter(list[AcceptedCase])


def split_source(source: Source, decisions: Decisions) -> tuple[Tree, Sequence[AcceptedCase]]:
    """The atlas's own files, and the cases to add. `decisions` overrule the source's own list."""
    if _LIST not in (tree := source.tree()).files:
        return tree, decisions.accepted
    if not (inner := tree.under(_FOLDER)):
        raise InputError(f"{source.name} has {_LIST}, so the atlas's files must be in its folder {_FOLDER}.")
    try:
        listed = _ACCEPTED.validate_json(tree.files[_LIST].read_bytes())
    except ValidationError as error:
        raise InputError(f"{source.name}: {_LIST} cannot be read. {error.errors()[0]['msg']}.") from None
    # The source may have come from another site, with the cases that were accepted there.
    accepted = [*(each for each in listed if each.case.digest not in decisions.digests), *decisions.accepted]
    if len(inner) == 1 and "/" not in (name := next(iter(inner))):
        return replace(source, path=inner[name], name=name).tree(), accepted  # It may be an archive.
    return replace(tree.within(_FOLDER), rooted=False), accepted


def joined_source(source: Source, decisions: Decisions) -> Files:
    """What `split_source` reads as the source under those decisions."""
    tree, accepted = split_source(source, decisions)
    yield _LIST, _ACCEPTED.dump_json(list(accepted), indent=1)
    yield from ((f"{_FOLDER}/{name}", tree.content(name)) for name in tree.files)
    yield from ((f"{_FOLDER}/{name}/", b"") for name in tree.empty_folders)
