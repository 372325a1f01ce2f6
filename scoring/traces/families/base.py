"""What the families' results share."""

from pydantic import BaseModel


class Result(BaseModel, frozen=True, extra="forbid"):
    pass


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
