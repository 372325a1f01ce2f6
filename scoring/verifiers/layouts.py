"""Reads the one atlas in a tree of files by its layout, and writes cases out again."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from scoring.atlas.cases import Case
from scoring.atlas.pack import Pack
from scoring.errors import InputError
from scoring.inputs import Tree, listed
from scoring.kind import Reading
from scoring.limits import Limits
from scoring.verifiers.artifacts import Artifact
from scoring.verifiers.ceilings import find_ceilings
from scoring.verifiers.finding import Form, Layout, find_layouts
from scoring.verifiers.folders import LABELS, read_folders
from scoring.verifiers.indexed import read_indexed, write_indexed
from scoring.verifiers.origins import Found
from scoring.verifiers.prefixed import read_prefixed
from scoring.verifiers.rows import read_row_files
from scoring.verifiers.suites import write_suite

LOOKS_LIKE = (
    "an index.json, or the two folders valid/ and invalid/, or files that start with y_ and n_, "
    "or JSON Lines with artifact_json"
)


def read_layout(tree: Tree, limits: Limits) -> Reading:
    layouts = find_layouts(tree)
    if not layouts:
        raise InputError(f"{tree.name} is not a verifier atlas, which has {LOOKS_LIKE}.")
    if len(layouts) > 1:
        folders = sorted({layout.folder or "." for layout in layouts})
        remedy = (
            f"Give the folder of one as the root (--root): {listed(folders)}."
            if len(folders) > 1
            else "Keep one, or give a list of the files to read (--only)."
        )
        places = listed([layout.paths[0] for layout in layouts])
        raise InputError(f"{tree.name} holds more than one atlas: {places}. {remedy}")
    reading, origin = _read(tree, layouts[0], limits)
    count = Counter(Artifact.of(case).valid for case in reading.cases)
    if missing := [label for label, valid in LABELS.items() if not count[valid]]:
        raise InputError(
            f"{tree.name} has no {' and no '.join(missing)} case. An atlas needs one of each at least."
        )
    return replace(
        reading,
        notes=[f"{count[True]:,} valid and {count[False]:,} invalid cases.", *reading.notes],
        ceilings=find_ceilings(reading, set(origin.requires_anchor)),
        prepared=origin.model_dump_json().encode(),
    )


def _read(tree: Tree, layout: Layout, limits: Limits) -> Found:
    match layout.form:
        case Form.INDEXED:
            return read_indexed(tree, layout.paths[0], limits)
        case Form.FOLDERS:
            return read_folders(tree, layout.paths)
        case Form.PREFIXED:
            return read_prefixed(tree, layout.folder)
        case Form.ROWS:
            return read_row_files(tree, layout.paths, limits)


def write_layout(atlas: Pack, cases: Iterable[Case]) -> Iterator[tuple[str, bytes]]:
    """The cases in a layout that tells a verifier the same about them. Rows come out with an index."""
    tells_family = Artifact.of(atlas.cases()[0]).family is not None
    return write_indexed(atlas, cases) if tells_family else write_suite(atlas, cases)
