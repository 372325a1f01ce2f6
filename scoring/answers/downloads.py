"""The files that entrants download, and the export of cases with their answers."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from scoring.answers.atlas import EXPORTED
from scoring.answers.key import Key
from scoring.answers.matches import CHOICE, LABEL, TEXT
from scoring.answers.numbers import PLAIN
from scoring.answers.submissions import NO_LABEL, in_download_order, question_rows
from scoring.atlas.disclosure import FEWEST_CASES
from scoring.atlas.pack import Pack
from scoring.core.cases import Case
from scoring.core.spreadsheets import csv_lines, is_kept_in_csv
from scoring.inputs import json_lines
from scoring.kind import Content

EXAMPLE = "sample_submission.csv"
_ROWS_IN_A_PIECE = 500


def questions(atlas: Pack, samples: int) -> Iterator[tuple[str, Content]]:
    """The questions are CSV, unless that would change a cell."""
    key = Key.from_bytes(atlas.prepared())
    ids, asked = key.asked_ids(atlas.ids), question_rows(atlas, key)
    header, attached = _header(key, key.layout.question), atlas.shared_files()
    rows = [(ids[at], *asked[at].values()) for at in in_download_order(ids)]
    files: dict[str, Content] = {EXAMPLE: example(atlas, samples)}
    if all(isinstance(cell, str) and is_kept_in_csv(_as_cell(cell)) for row in rows for cell in row):
        files = {"questions.csv": _csv(header, rows)} | files
    else:
        files = {"questions.jsonl": json_lines(dict(zip(header, row, strict=True)) for row in rows)} | files
    yield from (files | attached).items()


def example(atlas: Pack, samples: int) -> Content:
    """Every row has the same answer. It is no label that only a case or two have."""
    key = Key.from_bytes(atlas.prepared())
    ids, answer = key.asked_ids(atlas.ids), {CHOICE: "A", LABEL: NO_LABEL, TEXT: NO_LABEL}.get(key.match, "0")
    if key.match == LABEL:
        common = {some[0] for some, times in key.answers.counted() if times >= FEWEST_CASES}
        answer = next(
            (label for label in key.labels if label in common and is_kept_in_csv(_as_cell(label))), answer
        )
    rows = ((ids[at], answer) for at in in_download_order(ids) for _ in range(samples))
    return _csv(_header(key, [key.layout.answer]), rows)


def export(atlas: Pack, cases: Iterable[Case]) -> Iterator[tuple[str, Content]]:
    """The key has the file's own names for its columns, so the same rules read it."""
    layout = Key.from_bytes(atlas.prepared()).layout
    rows = (
        {
            layout.id or "id": case.id,
            **{name: case.groups.get(name, "") for name in layout.breakdowns},
            **case.data,
        }
        for case in cases
    )
    yield EXPORTED, json_lines(rows)


def _header(key: Key, columns: Sequence[str]) -> list[str]:
    """As the organiser spells them, and so as the organiser's other files do."""
    return [key.layout.written.get(name, name) for name in (key.layout.id or "id", *columns)]


def _as_cell(text: str) -> Any:
    """A number, such as -1, is no formula."""
    if not (text.startswith("-") and PLAIN.fullmatch(text)):
        return text
    number = int(text) if text[1:].isdecimal() else float(text)
    return number if str(number) == text else text


def _csv(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[bytes]:
    """These are for programs, so they have no byte-order mark."""
    lines = csv_lines(header, (list(map(_as_cell, row)) for row in rows))
    yield next(lines).removeprefix("\ufeff").encode()
    while piece := "".join(islice(lines, _ROWS_IN_A_PIECE)):
        yield piece.encode()
