"""A file of the cases that are known to fail: one id on a line, with an optional `# reason`.

A `#` begins a reason at the start of a line or after white space. An id that could not be read back by that
rule is written in double quotes, as in JSON.
"""

import json
import re
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from scoring.core.display import counted
from scoring.core.errors import InputError
from scoring.inputs import decode, read_file

_QUOTED = re.compile(r'\s*+("(?:[^"\\]|\\.)*+")\s*+(?:#(.*))?')
_REASON = re.compile(r"(?<!\S)#")
_LISTED = 40


class _Line(NamedTuple):
    text: str
    case_id: str
    """Empty for a comment or a blank line."""
    reason: str


def read_known_failures(path: Path, ids: Container[str] = ()) -> dict[str, str]:
    """Each listed id with its reason, which may be empty. An id that is listed twice gets both reasons.

    With the atlas's `ids`, one that has a `#` at its start or after a space is found without quotes too.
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


def updated_known_failures(
    path: Path, ids: Container[str], failing: Sequence[str], keep: Container[str]
) -> bytes:
    """The file's new content, which lists the `failing` cases, and those of `keep` that it lists already.

    Lines that stay are kept as they are, with their reasons, and so are comments. New ids go at the end.
    """
    content, new = read_file(path) if path.exists() else b"", dict.fromkeys(failing)
    lines = [
        line
        for line in _lines(content, path, ids)
        if not line.case_id or line.case_id in new or line.case_id in keep
    ]
    listed, ending = {line.case_id for line in lines}, "\r\n" if b"\r\n" in content else "\n"
    texts = [*(line.text for line in lines), *(_written(each) for each in new if each not in listed)]
    return "".join(text + ending for text in texts).encode()


def _written(case_id: str) -> str:
    if not case_id.isprintable():
        return json.dumps(case_id)
    is_plain = case_id == case_id.strip() and not (_REASON.search(case_id) or case_id.startswith('"'))
    return case_id if is_plain else json.dumps(case_id, ensure_ascii=False)


class KnownFailures(NamedTuple):
    """How a run differs from such a file."""

    name: str
    expected: dict[str, str]
    """The listed cases that failed, with their reasons."""
    new: list[str]
    """Cases that failed, and are not listed."""
    passing: list[str]
    gone: list[str]
    """Listed, and not in the atlas."""

    @classmethod
    def of(
        cls,
        name: str,
        listed: Mapping[str, str],
        ids: Container[str],
        judged: Collection[str],
        failing: Sequence[str],
    ) -> Self:
        """A listed case that is in the atlas and was not `judged`, as one of the other pool, is no fault."""
        wrong = set(failing)
        return cls(
            name,
            {case_id: listed[case_id] for case_id in failing if case_id in listed},
            [case_id for case_id in failing if case_id not in listed],
            [case_id for case_id in listed if case_id in judged and case_id not in wrong],
            [case_id for case_id in listed if case_id not in ids],
        )

    @property
    def as_expected(self) -> bool:
        return not (self.new or self.passing or self.gone)

    def lines(self) -> Iterator[str]:
        faults = {"fails, and is not listed": self.new, "is listed, and passes": self.passing}
        for fault, ids in (faults | {"is listed, and is not in the atlas": self.gone}).items():
            yield from (f"{case_id} {fault}" for case_id in ids[:_LISTED])
            if len(ids) > _LISTED:
                yield f"and {len(ids) - _LISTED:,} more"
        known = f"{self.name}: {counted(len(self.expected), 'known failure')}"
        if self.as_expected:
            yield f"{known}, and no other."
        else:
            yield (
                f"{known}, {len(self.new):,} new, {len(self.passing):,} passing and {len(self.gone):,} not "
                "in the atlas. If that is meant, add --update-known-failures."
            )
