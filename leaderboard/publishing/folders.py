"""A published folder: replacing it safely, and telling what changed between two. This needs no site."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from scoring.display import counted, figure
from scoring.errors import InputError
from scoring.inputs import read_file, read_json, validate
from scoring.reports.markdown import cell, code

_LISTING = ".minrank-files"
_NAMED_CASES = 10


def check_replaceable(out: Path) -> None:
    if out.exists() and not (out.is_dir() and ((out / _LISTING).is_file() or not any(out.iterdir()))):
        raise InputError(f"{out} exists, and minrank did not write it. Name a new or an empty folder.")


def replace(out: Path, site: Path) -> int:
    """Files that somebody else put in `out`, such as a CNAME, stay. Returns how many the site has."""
    check_replaceable(out)
    out.mkdir(parents=True, exist_ok=True)
    listing, new = out / _LISTING, _files(site)
    old = set(listing.read_text().splitlines()) & _files(out) if listing.exists() else set()
    listing.write_text("\n".join(sorted(old | new)))  # So that an interrupted copy can still be replaced.
    for name in old:
        (out / name).unlink()
    shutil.copytree(site, out, copy_function=shutil.copyfile, dirs_exist_ok=True)
    listing.write_text("\n".join(sorted(new)))
    return len(new)


def _files(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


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


class Published(BaseModel):
    """The board of one track, from a folder's JSON."""

    rows: dict[str, _Row] = {}
    wrong: dict[str, set[int]] = {}
    """For each case, the submissions that are wrong on it."""

    @classmethod
    def read(cls, folder: Path) -> list[Self]:
        if not (folder / "board.json").is_file():
            raise InputError(f"{folder} has no board.json, so it is not a published site.")
        boards = []
        for path in sorted(folder.glob("board*.json"), key=lambda path: (len(path.name), path.name)):
            rows, cases = (
                read_json(read_file(each), str(each), 10)
                for each in (path, path.with_name(path.name.replace("board", "cases")))
            )
            boards.append(
                cls(
                    rows={row.name: row for row in validate(_Rows, rows, str(path)).items},
                    wrong={case.id: case.wrong for case in validate(_Cases, cases, str(folder)).items},
                )
            )
        return boards


def changes(before: Published, after: Published) -> str:
    """Markdown for a pull request."""
    return "\n".join(_changes(before, after))


def _changes(before: Published, after: Published) -> Iterator[str]:
    added, removed = sorted(after.wrong.keys() - before.wrong), sorted(before.wrong.keys() - after.wrong)
    shared = sorted(before.wrong.keys() & after.wrong)
    for verb, ids in (("added", added), ("removed", removed)):
        if ids:
            yield f"**{counted(len(ids), 'case')} {verb}:** {_named(ids)}\n"
    table, notes = [], []
    for name in after.rows | before.rows:
        old, new = before.rows.get(name), after.rows.get(name)
        found: dict[str, list[str]] = {"fixed": [], "broke": [], "is wrong on the added": []}
        if old and new:
            for case in shared:
                was, now = old.submission in before.wrong[case], new.submission in after.wrong[case]
                if was != now:
                    found["broke" if now else "fixed"].append(case)
            found["is wrong on the added"] = [case for case in added if new.submission in after.wrong[case]]
        if any(found.values()) or str(old) != str(new):
            counts = " | ".join(f"{len(ids):,}" for ids in found.values())
            table.append(f"| {cell(name)} | {old or 'not ranked'} | {new or 'not ranked'} | {counts} |")
            notes += [f"- {code(name)} {verb} {_named(ids)}" for verb, ids in found.items() if ids]
    if table:
        yield "| Entry | Before | After | Fixed | Broken | Wrong on added cases |"
        yield from ("|---|---|---|--:|--:|--:|", *table, "", *notes)
    else:
        yield "No entry gained or lost a case."


def _named(ids: Sequence[str]) -> str:
    more = f" and {len(ids) - _NAMED_CASES:,} more" if len(ids) > _NAMED_CASES else ""
    return ", ".join(map(code, ids[:_NAMED_CASES])) + more
