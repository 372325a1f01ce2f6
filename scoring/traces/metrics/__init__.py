"""The thirteen families of metrics, and the ranked sides and public counters that are made from them."""

from pydantic import BaseModel


class Metric(BaseModel, frozen=True, extra="forbid"):
    pass


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
