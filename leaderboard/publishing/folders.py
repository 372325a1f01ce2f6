"""Tells what changed between two published folders. This needs no site."""

from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel

from scoring.core.display import counted, figure
from scoring.core.errors import InputError
from scoring.evaluation.comparison import Change, flips
from scoring.inputs import read_file, read_json, validate
from scoring.reports.markdown import cell, code

_NAMED_CASES = 10
_VERBS, _ON_ADDED = {Change.FIXED: "fixed", Change.BROKEN: "broke"}, "is wrong on the added"


class _Row(BaseModel):
    name: str
    version: str
    rank: int
    score: float
    submission: int

    def __str__(self) -> str:
        return f"{figure(self.score)} (rank {self.rank}{f', {cell(self.version)}' if self.version else ''})"


class _Case(BaseModel):
    id: str
    wrong: set[int]


class _Rows(BaseModel):
    items: list[_Row]


class _Cases(BaseModel):
    items: list[_Case]
    withheld: int = 0


class Published(BaseModel):
    """The board of one track, from a folder's JSON."""

    rows: dict[str, _Row] = {}
    wrong: dict[str, set[int]] = {}
    """For each case, the submissions that are wrong on it."""
    withheld: int = 0
    """The closed cases that the site does not list."""

    @classmethod
    def read(cls, folder: Path) -> list[Self]:
        if not (folder / "board.json").is_file():
            raise InputError(f"{folder} has no board.json, so it is not a published site.")
        boards, tracks = [], [folder / "board.json", *folder.glob("board-[0-9]*.json")]
        for path in sorted(tracks, key=lambda path: (len(path.name), path.name)):
            rows, cases = (
                read_json(read_file(each), str(each), 10)
                for each in (path, path.with_name(path.name.replace("board", "cases")))
            )
            listed = validate(_Cases, cases, str(folder))
            boards.append(
                cls(
                    rows={row.name: row for row in validate(_Rows, rows, str(path)).items},
                    wrong={case.id: case.wrong for case in listed.items},
                    withheld=listed.withheld,
                )
            )
        return boards


def changes(before: Published, after: Published) -> str:
    """Markdown for a pull request."""
    return "\n".join(_changes(before, after))


def _changes(before: Published, after: Published) -> Iterator[str]:
    added, removed = sorted(after.wrong.keys() - before.wrong), sorted(before.wrong.keys() - after.wrong)
    shared = sorted(before.wrong.keys() & after.wrong)
    if withheld := max(before.withheld, after.withheld):
        added, removed = [] if before.withheld else added, [] if after.withheld else removed
        yield f"The scores cover {counted(withheld, 'closed case')} that the counts below leave out.\n"
    for verb, ids in (("added", added), ("removed", removed)):
        if ids:
            yield f"**{counted(len(ids), 'case')} {verb}:** {_named(ids)}\n"
    table, notes = [], []
    for name in after.rows | before.rows:
        old, new = before.rows.get(name), after.rows.get(name)
        found: dict[str, list[str]] = {verb: [] for verb in (*_VERBS.values(), _ON_ADDED)}
        if old and new:
            was = np.array([old.submission in before.wrong[case] for case in shared], bool)
            now = np.array([new.submission in after.wrong[case] for case in shared], bool)
            for change, flipped in flips(was, now).items():
                found[_VERBS[change]] = list(compress(shared, flipped))
            found[_ON_ADDED] = [case for case in added if new.submission in after.wrong[case]]
        if any(found.values()) or str(old) != str(new):
            counts = " | ".join(f"{len(ids):,}" for ids in found.values())
            table.append(f"| {cell(name)} | {old or 'not ranked'} | {new or 'not ranked'} | {counts} |")
            notes += [f"- {code(name)} {verb} {_named(ids)}" for verb, ids in found.items() if ids]
    if table:
        yield "| Entry | Before | After | Fixed | Broken | Wrong on added cases |"
        yield from ("|---|---|---|--:|--:|--:|", *table, "", *notes)
    else:
        yield "No score changed." if withheld else "No entry gained or lost a case."


def _named(ids: Sequence[str]) -> str:
    more = f" and {len(ids) - _NAMED_CASES:,} more" if len(ids) > _NAMED_CASES else ""
    return ", ".join(map(code, ids[:_NAMED_CASES])) + more
