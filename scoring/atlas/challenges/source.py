"""The source file that adds accepted cases to an atlas.

It is a zip of the atlas's own file, unchanged, and a list of the cases. So it is read with the same settings
as before, and no layout has to be written back.
"""

import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from scoring.atlas.challenges.cases import AcceptedCase
from scoring.core.errors import InputError
from scoring.inputs import Source, Tree
from scoring.inputs.packing import STORED, write_zip

NAME_END = ".challenges.zip"
_LIST, _FOLDER = "minrank-challenges.json", "source"
_ACCEPTED = TypeAdapter(list[AcceptedCase])


class SourceParts(NamedTuple):
    own: Source
    """The atlas's own file."""
    accepted: list[AcceptedCase]


def split_source(source: Source, tree: Tree) -> SourceParts:
    """`tree` holds the source's files. An ordinary source is its own file, with no accepted cases."""
    if _LIST not in tree.files:
        return SourceParts(source, [])
    if len(inner := tree.under(_FOLDER)) != 1:
        raise InputError(f"{source.name} has {_LIST}, so its folder {_FOLDER} must hold exactly one file.")
    [(name, path)] = inner.items()
    try:
        accepted = _ACCEPTED.validate_json(tree.files[_LIST].read_bytes())
    except ValidationError as error:
        raise InputError(f"{source.name}: {_LIST} cannot be read. {error.errors()[0]['msg']}.") from None
    return SourceParts(replace(source, path=path, name=name), accepted)


def read_parts(source: Source) -> SourceParts:
    """As `split_source`, but it does not unpack an ordinary source."""
    if zipfile.is_zipfile(source.path):
        with zipfile.ZipFile(source.path) as archive:
            if _LIST in archive.namelist():
                return split_source(source, source.tree())
    return SourceParts(source, [])


def write_source(own: Source, accepted: Sequence[AcceptedCase], out: Path) -> str:
    """Returns a name for the file."""
    listing = _ACCEPTED.dump_json(list(accepted), indent=1)
    write_zip(out, [(_LIST, listing), (f"{_FOLDER}/{own.name}", own.path)], STORED)
    return own.name.partition(".")[0][:200] + NAME_END
