"""Reads the folder that `minrank hunt` writes."""

from typing import NamedTuple

from pydantic import BaseModel

from scoring.atlas.challenges.cases import CaseType, NewCase
from scoring.core.display import printable
from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.inputs import Tree, joined, read_json, validate
from scoring.inputs.trees import as_bytes

_REPORT = "report.json"


class _Finding(BaseModel, frozen=True):
    file: str
    accepted_by: list[str]
    rejected_by: list[str]
    origin: str = ""


class _Report(BaseModel, frozen=True):
    findings: list[_Finding]


class HuntFinding(NamedTuple):
    name: str
    content: bytes | dict[str, bytes]
    """A file's bytes, or a folder's files by name."""
    origin: str
    """The id of the case that it was made from, if the report gives one."""
    summary: str

    def as_case(self, case_type: CaseType, anchor: str | None) -> NewCase | None:
        """None if it cannot be of that type."""
        if isinstance(self.content, dict):
            return (
                NewCase(type=case_type, files=self.content, anchor=anchor)
                if case_type.suffix is None
                else None
            )
        fits = case_type.suffix is not None and self.name.endswith(case_type.suffix)
        return NewCase(type=case_type, content=self.content, anchor=anchor) if fits else None


def read_findings(tree: Tree, limits: Limits, most: int) -> list[HuntFinding]:
    if not (path := tree.find(_REPORT)):
        raise InputError(
            f"{tree.name} has no {_REPORT}. Upload an archive of the folder that the hunt wrote."
        )
    name = f"{tree.name}: {path}"
    report = validate(_Report, read_json(as_bytes(tree.content(path)), name, limits.json_depth), name)
    if len(report.findings) > most:
        raise InputError(f"{name} lists {len(report.findings):,} findings, and the limit is {most:,}.")
    if len({each.file for each in report.findings}) < len(report.findings):
        raise InputError(f"{name} lists a file twice.")
    return [_read(finding, tree, path.rpartition("/")[0]) for finding in report.findings]


def _read(finding: _Finding, tree: Tree, folder: str) -> HuntFinding:
    path = joined(folder, finding.file)
    content: bytes | dict[str, bytes]
    if path in tree.files:
        content = as_bytes(tree.content(path))
    elif not (content := {name: file.read_bytes() for name, file in tree.under(path).items()}):
        raise InputError(f"{tree.name} lacks {finding.file[:200]!r}, which its {_REPORT} lists.")
    accepted, rejected = (", ".join(each) or "none" for each in (finding.accepted_by, finding.rejected_by))
    summary = f"In the hunt, it was accepted by {accepted}, and rejected by {rejected}."
    return HuntFinding(finding.file, content, printable(finding.origin), summary)
