"""A file of the cases that are known to fail: one id on a line, with an optional `# reason`.

A `#` begins a reason unless it is inside a word. An id that could not be read back by that rule
is written in double quotes, as in JSON.
"""

import json
import re
import shutil
from collections.abc import Container, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from scoring.core.display import counted
from scoring.core.errors import InputError
from scoring.inputs import decode, read_file
from scoring.reports.local_run import LocalRun

_QUOTED = re.compile(r'\s*+("(?:[^"\\]|\\.)*+")\s*+(?:#(.*))?')
_REASON = re.compile(r"(?<!\S)#|#(?!\S)")
_LISTED = 40
PASSES, GONE = "passes, and is listed", "is listed, and is not in the atlas"


class _Line(NamedTuple):
    text: str
    case_id: str
    """Empty for a comment or a blank line."""
    reason: str


def read_known_failures(path: Path, ids: Container[str] = ()) -> dict[str, str]:
    """Each listed id with its reason, which may be empty. An id that is listed twice gets both reasons.

    With the atlas's `ids`, one that has such a `#` is found without quotes too.
    """
    reasons: dict[str, dict[str, None]] = {}
    for line in _lines(read_file(path), path, ids):
        if line.case_id:
            reasons.setdefault(line.case_id, {})[line.reason] = None
    return {case_id: "; ".join(filter(None, some)) for case_id, some in reasons.items()}


def _lines(content: bytes, path: Path, ids: Container[str]) -> Iterator[_Line]:
    whole = decode(content, str(path))
    for number, text in enumerate(whole.removesuffix("\n").split("\n") if whole else (), start=1):
        ends = [*(found.start() for found in _REASON.finditer(text)), len(text)]
        end = next((at for at in reversed(ends[:10]) if text[:at].strip() in ids), None)
        if end is None and (quoted := _QUOTED.fullmatch(text)):
            try:
                yield _Line(text, json.loads(quoted[1]), (quoted[2] or "").strip())
            except ValueError:
                raise InputError(f"{path}, line {number}: the id in quotes is not valid JSON.") from None
        else:
            end = ends[0] if end is None else end
            yield _Line(text, text[:end].strip(), text[end + 1 :].strip())


def _rewrite(path: Path, ids: Container[str], removed: Container[str], added: Sequence[str]) -> None:
    """Comments and the other ids' lines stay as they are, unless they only repeat one."""
    content, texts, seen = read_file(path) if path.exists() else b"", [], set()
    for text, case_id, reason in _lines(content, path, ids):
        if not (case_id and (case_id in removed or (case_id, reason) in seen)):
            texts.append(text)
            seen |= {(case_id, reason), (case_id, "")}
    ending, path = "\r\n" if b"\r\n" in content else "\n", path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.new")  # So that a full disk costs no reasons.
    draft.write_bytes("".join(text + ending for text in (*texts, *map(_written, added))).encode())
    if path.exists():
        shutil.copymode(path, draft)
    draft.replace(path)


def _written(case_id: str) -> str:
    if not case_id.isprintable():
        return json.dumps(case_id)
    is_plain = case_id == case_id.strip() and not (_REASON.search(case_id) or case_id.startswith('"'))
    return case_id if is_plain else json.dumps(case_id, ensure_ascii=False)


class KnownFailures(NamedTuple):
    """How a run differs from such a file."""

    path: Path
    expected: dict[str, str]
    """The listed cases that failed, with their reasons."""
    new: list[str]
    """Cases that failed, and are not listed."""
    passing: list[str]
    gone: list[str]
    """Listed, and not in the atlas."""

    @classmethod
    def of(cls, run: LocalRun, path: Path, listed: Mapping[str, str]) -> Self:
        """A listed case of the other pool is none of these."""
        ids, judged = run.pack.ids, set(run.pack.ids_in(run.pool))
        failing = dict.fromkeys(ids[at] for at in sorted(run.wrong()))
        return cls(
            path,
            {case_id: listed[case_id] for case_id in failing if case_id in listed},
            [case_id for case_id in failing if case_id not in listed],
            [case_id for case_id in listed if case_id in judged and case_id not in failing],
            [case_id for case_id in listed if run.pack.position(case_id) is None],
        )

    @property
    def as_expected(self) -> bool:
        return not (self.new or self.passing or self.gone)

    def update(self, ids: Container[str]) -> str:
        """Makes the file agree with the run, and says what changed."""
        removed = {*self.passing, *self.gone}
        _rewrite(self.path, ids, removed, self.new)
        return f"Wrote {self.path}: {len(self.new):,} added and {len(removed):,} removed."

    def lines(self) -> Iterator[str]:
        for fault, ids in {
            "fails, and is not listed": self.new,
            PASSES: self.passing,
            GONE: self.gone,
        }.items():
            yield from (f"{fault}: {case_id}" for case_id in ids[:_LISTED])
            if len(ids) > _LISTED:
                yield f"and {len(ids) - _LISTED:,} more"
        known = f"{self.path}: {counted(len(self.expected), 'known failure')}"
        if self.as_expected:
            yield f"{known}, and no other."
        else:
            yield (
                f"{known}, {len(self.new):,} new, {len(self.passing):,} passing and {len(self.gone):,} not "
                "in the atlas. If that is meant, add --update-known-failures."
            )
