"""The rows layout: JSON Lines in which each row holds its artifact, as data sets are published."""

from collections.abc import Iterator, Sequence
from typing import Any

from scoring.errors import InputError
from scoring.inputs import Tree, listed, mentions, parents, read_json_sequence, read_rows, validate
from scoring.kind import Reading
from scoring.limits import Limits
from scoring.verifiers.artifacts import Artifact, suffix_of
from scoring.verifiers.entries import case_of, origin_of, tracks_of, unknown_keys
from scoring.verifiers.index import CaseFields, Name, relative
from scoring.verifiers.origins import Found

_FIELDS = ("artifact_json", "artifact_files")
JSON_LINES = (".jsonl", ".ndjson")


class _Row(CaseFields, frozen=True):
    artifact_json: Any
    artifact_files: list[str] | None = None
    atlas_version: Name | None = None
    atlas_digest: Name | None = None


def holds_rows(tree: Tree, path: str) -> bool:
    """A file that is alone may have any name."""
    named = len(tree.files) == 1 or path.lower().endswith((*JSON_LINES, ".json"))
    return named and mentions(tree.files[path], _FIELDS)


def read_row_files(tree: Tree, paths: Sequence[str], limits: Limits) -> Found:
    paths = [path for path in paths if path in tree.files]
    rows: list[_Row] = []
    cases, files = [], {}
    places: dict[str, str] = {}
    for path in paths:
        name = path if len(tree.files) == 1 and path in tree.name else f"{tree.name}: {path}"
        found = read_rows(tree.files[path], name, _FIELDS, limits)
        for index, item in enumerate(found.items):
            where = f"{name}, {found.place(index)}"
            row = validate(_Row, item, where)
            if row.id in places:
                raise InputError(f"{where}: the id {row.id!r} is also that of {places[row.id]}.")
            places[row.id] = f"{path}, {found.place(index)}"
            contents = _contents(row, where, limits)
            suffix = suffix_of(next(iter(contents))) if len(contents) == 1 else None
            artifact = Artifact(row.valid, suffix, row.family, row.either_anchor)
            files[row.id] = contents if suffix is None else {artifact.name: contents.popitem()[1]}
            cases.append(case_of(row, artifact))
            rows.append(row.model_copy(update={"artifact_json": ""}))

    digests = sorted({row.atlas_digest.lower() for row in rows if row.atlas_digest})
    if len(digests) > 1:
        raise InputError(f"{tree.name} mixes rows that state different atlas digests: {listed(digests)}.")
    notes = [f"Rows, from {listed(paths)}."]
    if versions := sorted({row.atlas_version for row in rows if row.atlas_version}):
        notes.append(f"The rows call themselves version {listed(versions)}.")
    if digests:
        notes.append("The digest that the rows state cannot be checked from rows, and is taken on trust.")
    if unread := sorted(tree.files.keys() - set(paths)):
        notes.append(f"Not files of these rows, and not read: {listed(unread)}.")
    reading = Reading(cases, files, tracks_of(rows), notes, list(_warnings(rows, unread)))
    return Found(reading, origin_of(rows, "".join(digests)))


def _contents(row: _Row, where: str, limits: Limits) -> dict[str, bytes]:
    texts = row.artifact_json
    if isinstance(texts, str):
        values, _ = read_json_sequence([texts], f"{where}: artifact_json", limits.json_depth)
        texts = values[0] if len(values) == 1 else None
    if not (texts and isinstance(texts, dict) and all(isinstance(text, str) for text in texts.values())):
        raise InputError(f"{where}: artifact_json must map the name of one file or more to its text.")
    if row.artifact_files is not None and sorted(row.artifact_files) != sorted(texts):
        raise InputError(f"{where}: artifact_files and artifact_json name different files.")
    try:
        # Python writes a byte that is not UTF-8 as a lone surrogate.
        contents = {relative(name): text.encode("utf-8", "surrogateescape") for name, text in texts.items()}
    except UnicodeEncodeError:
        raise InputError(f"{where}: artifact_json holds half of a surrogate pair.") from None
    except ValueError as error:
        raise InputError(f"{where}, in artifact_json: {error}.") from None
    folders = {folder for name in contents for folder in parents(name)}
    if len(contents) < len(texts) or not folders.isdisjoint(contents):
        raise InputError(f"{where}: artifact_json uses one path for two things.")
    return dict(sorted(contents.items()))


def _warnings(rows: Sequence[_Row], unread: Sequence[str]) -> Iterator[str]:
    if alike := [path for path in unread if path.lower().endswith(JSON_LINES)]:
        yield f"These are JSON Lines too, but were not read: {listed(alike)}."
    if unknown := unknown_keys(rows):
        yield f"These keys in the rows mean nothing here, and were passed over: {listed(unknown)}."
