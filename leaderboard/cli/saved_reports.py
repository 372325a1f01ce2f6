"""Reads a JSON report back."""

from math import fsum, isclose
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, Field, NonNegativeFloat, PositiveFloat, model_validator

from leaderboard.cli.bench import read_file
from scoring.errors import InputError
from scoring.inputs import read_json, validate
from scoring.limits import Limits


class _Part(BaseModel, frozen=True, allow_inf_nan=False):
    pass


class SavedTally(_Part, frozen=True):
    right: NonNegativeFloat
    total: PositiveFloat

    @model_validator(mode="after")
    def _is_a_share(self) -> Self:
        if self.right > self.total:
            raise ValueError("right is more than total")
        return self

    @property
    def value(self) -> float:
        return self.right / self.total


class SavedCase(_Part, frozen=True):
    id: str
    verdict: str
    correct: bool
    sides: dict[str, SavedTally] = {}
    detail: str | None = ""


class SavedPool(_Part, frozen=True):
    score: Annotated[float, Field(ge=0, le=1)]
    sides: Annotated[dict[str, SavedTally], Field(min_length=1)]
    cases: Annotated[list[SavedCase], Field(min_length=1)]

    @property
    def adds_up(self) -> bool:
        """Whether the cases account for the sides. A kind may leave a tally out where nothing was right."""
        return all(
            isclose(fsum(case.sides[name].total for case in self.cases if name in case.sides), side.total)
            for name, side in self.sides.items()
        )


class SavedReport(SavedPool, frozen=True):
    digest: str
    track: str
    rules: dict[str, str] = {}
    private: SavedPool | None = None


def read_report(path: Path) -> SavedReport:
    try:
        document = read_json(read_file(path), str(path), Limits.from_environment().json_depth)
        return validate(SavedReport, document, str(path))
    except InputError as error:
        raise InputError(f"{error} A report is what minrank score --json prints.") from None
