"""The thirteen families of metrics, and the ranked sides and public counters that are made from them."""

from pydantic import BaseModel


class Metric(BaseModel, frozen=True, extra="forbid"):
    pass


class Share(Metric, frozen=True):
    """How many of the key's items the trace has right."""

    total: int
    right: int

    @property
    def perfect(self) -> bool:
        return self.right == self.total


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
