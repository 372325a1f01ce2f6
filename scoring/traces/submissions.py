"""Finds each map's trace in a submission."""

import filecmp
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from scoring.core.display import counted, printable
from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.inputs import Tree, listed
from scoring.traces.document import read_geometry
from scoring.traces.files import GEOMETRY, SKELETON, InputFile, files_of, normalised

_MOST_NAMED, _MOST_PROBLEMS = 20, 100


@dataclass(frozen=True)
class TraceFiles:
    """Each map's file, by normalised id. Documents are read one at a time, to bound memory."""

    traces: Mapping[str, InputFile]
    problems: Mapping[str, str]
    """Why a map's trace cannot be read."""
    description: str


def find_traces(tree: Tree, map_ids: Sequence[str], limits: Limits) -> TraceFiles:
    ids = {normalised(map_id): map_id for map_id in map_ids}
    files = files_of(tree)
    named = _by_map(files, ids)
    traces, problems = {}, {}
    for name, map_id in ids.items():
        if name in named:
            file = _only_trace(tree, map_id, named[name])
            try:
                read_geometry(file.content(limits), file.name, limits)
                traces[name] = file
            except InputError as error:
                problems[name] = printable(str(error))
    matched = {file.name for some in named.values() for file in some}
    unused = [file for file in files if file.name not in matched and not file.is_skeleton]
    missing = [map_id for name, map_id in ids.items() if name not in named]
    report = list(_report_lines(list(problems.values()), unused, missing))
    if not traces:
        if skeletons := [file.name for file in files if file.is_skeleton]:
            report.append(f"These are skeletons that have not been filled in: {listed(skeletons)}.")
        hint = "" if problems else f" A trace is called NAME.json or NAME/{GEOMETRY}, after its map."
        raise InputError("\n".join([f"No map's trace could be read from {tree.name}.{hint}", *report]))
    return TraceFiles(traces, problems, "\n".join(report))


def _by_map(files: Sequence[InputFile], ids: Mapping[str, str]) -> dict[str, list[InputFile]]:
    documents = [
        file for file in files if file.may_be_document and not (file.is_called(SKELETON) and file.is_skeleton)
    ]
    named: defaultdict[str, list[InputFile]] = defaultdict(list)
    for file in documents:
        # A skeleton that was filled in where it lay is a trace like any other.
        by_folder = file.is_called(GEOMETRY) or file.is_called(SKELETON)
        names = map(normalised, [file.folder_name, file.stem] if by_folder else [file.stem])
        if name := next((name for name in names if name in ids), None):
            named[name].append(file)
    if len(ids) == 1 and all(file.is_skeleton for some in named.values() for file in some):
        traces = [file for file in documents if file.looks_like_document and not file.is_skeleton]
        if len(only := traces or documents) == 1:
            return dict.fromkeys(ids, only)
    return named


def _only_trace(tree: Tree, map_id: str, files: Sequence[InputFile]) -> InputFile:
    """Picks the map's trace from the files named after it. Two different traces are an error."""
    meant = [
        file
        for file in files
        if not file.is_skeleton and (file.looks_like_document or file.is_called(GEOMETRY))
    ]
    first, *others = meant or files[:1]
    for other in others:
        if not filecmp.cmp(first.path, other.path, shallow=False):
            raise InputError(
                f"{tree.name} holds two traces of {map_id}: {first.name} and {other.name}. Keep only one."
            )
    return first


def _report_lines(
    problems: Sequence[str], unused: Sequence[InputFile], missing: Sequence[str]
) -> Iterator[str]:
    yield from problems[:_MOST_PROBLEMS]
    if len(problems) > _MOST_PROBLEMS:
        yield f"{counted(len(problems) - _MOST_PROBLEMS, 'more trace')} could not be read either."
    if unmatched := [file.name for file in unused if file.may_be_document]:
        yield f"Named after no map, and not scored: {listed(unmatched, _MOST_NAMED)}."
    if missing:
        yield f"No trace was found for: {listed(missing, _MOST_NAMED)}."
    if others := [file.name for file in unused if not file.may_be_document]:
        yield f"Not read, being hidden or not named .json: {listed(others)}."
