"""What an audit finds in an atlas."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Self

from pydantic import BaseModel


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"


class Finding(BaseModel, frozen=True):
    """For the organiser alone, since it may give answers and pools away."""

    code: str
    severity: Severity
    message: str
    cases: list[str] = []
    """The ids of all the cases concerned, which the message does not repeat."""

    @classmethod
    def error(cls, code: str, message: str, cases: Iterable[str] = ()) -> Self:
        return cls(code=code, severity=Severity.ERROR, message=message, cases=list(cases))

    @classmethod
    def warning(cls, code: str, message: str, cases: Iterable[str] = ()) -> Self:
        return cls(code=code, severity=Severity.WARNING, message=message, cases=list(cases))
