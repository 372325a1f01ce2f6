"""Reads back a report that `minrank score --json` or the API gave."""

from pathlib import Path

from scoring.core.cases import Pool
from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.core.report import Report
from scoring.inputs import read_file, read_json, validate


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
