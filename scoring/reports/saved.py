"""The files that need no atlas: a saved report, and a run that carries its questions."""

import re
from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable

from scoring.core.cases import Pool
from scoring.core.errors import InputError
from scoring.core.limits import KB, Limits
from scoring.core.report import Report
from scoring.core.scratch import scratch_folder
from scoring.evaluation.registry import all_kinds
from scoring.evaluation.score import submission_budget
from scoring.inputs import Source, Tree, name_of, preview, read_file, read_json, validate

_REPORT_FIELDS = re.compile(r'\A\s*\{(?=.*?"digest"\s*:)(?=.*?"track"\s*:)(?=.*?"sides"\s*:)', re.DOTALL)


def is_report(path: Path) -> bool:
    """Whether it begins as `minrank score --json` does."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(_REPORT_FIELDS.match(preview(file.read(16 * KB))))


def read_report(path: Path, *, or_partial: bool = False) -> Report:
    """`or_partial` also takes a site's report from which closed cases were withheld."""
    try:
        document = read_json(read_file(path), str(path), Limits.from_environment().json_depth)
        report = validate(Report, document, str(path))
        if not all(report.pool(pool).cases or report.pool(pool).withheld for pool in Pool):
            raise InputError(f"{path} lists no cases.")
    except InputError as error:
        raise InputError(f"{error} A report is what minrank score --json prints.") from None
    if report.withheld and not or_partial:
        raise InputError(
            f"{path} lacks the closed cases. An organiser of the atlas can get the whole report."
        )
    return report


@runtime_checkable
class ReadsRunFiles(Protocol):
    """A kind in which one file can hold both the questions and a model's answers."""

    def carried_questions(self, tree: Tree, limits: Limits) -> tuple[str, object] | None:
        """The `name` and `questions` of `Carried`, or None for any other file."""


class Carried(NamedTuple):
    kind: str
    name: str
    """What the file calls its questions, which may be empty."""
    questions: object
    """If two files' are equal, they make the same atlas."""


def carried_by(path: Path, limits: Limits) -> Carried | None:
    with scratch_folder() as scratch:
        tree = Source(path, name_of(path), submission_budget(limits), scratch).tree()
        for kind in all_kinds():
            if isinstance(kind, ReadsRunFiles) and (found := kind.carried_questions(tree, limits)):
                return Carried(kind.name, *found)
    return None
