"""Every limit on what is uploaded and run."""

import os
from typing import Annotated, Self, cast

from pydantic import BaseModel, Field, PositiveInt, ValidationError

from scoring.core.errors import InputError

KB = 1024
MB = 1024 * KB
MOST_SECONDS = 7 * 24 * 3600
MOST_MEMORY_MB = 1024 * 1024
# A pack is an SQLite file, whose rows hold a billion bytes at most.
_LARGEST_CASE_MB = 950

Seconds = Annotated[float, Field(gt=0, le=MOST_SECONDS)]
Megabytes = Annotated[int, Field(gt=0, le=MOST_MEMORY_MB)]


class Limits(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    submission_mb: PositiveInt = 200
    submission_unpacked_mb: PositiveInt = 1024
    atlas_mb: PositiveInt = 1024
    atlas_unpacked_mb: PositiveInt = 4096
    files: PositiveInt = 200_000
    cases: PositiveInt = 1_000_000
    case_mb: Annotated[int, Field(gt=0, le=_LARGEST_CASE_MB)] = 256
    table_mb: PositiveInt = 512
    json_depth: PositiveInt = 100

    atlas_memory_mb: Megabytes = 8192
    run_memory_mb: Megabytes = 2048
    run_seconds: Seconds = 3600

    program_seconds: Seconds = 30
    program_memory_mb: Megabytes = 2048
    program_processes: PositiveInt = 256
    program_scratch_mb: PositiveInt = 256
    output_kept_kb: PositiveInt = 16
    output_mb: PositiveInt = 16
    timeouts_in_a_row: PositiveInt = 10

    build_seconds: Seconds = 600
    build_memory_mb: Megabytes = 2048
    build_disk_mb: PositiveInt = 1024

    path_side: PositiveInt = 1000
    path_goals: PositiveInt = 12
    path_work: PositiveInt = 10**9
    path_answer_kb: PositiveInt = 1024
    path_samples: PositiveInt = 256
    path_answers: PositiveInt = 5_000_000

    trace_mb: PositiveInt = 64
    trace_cells: PositiveInt = 4_000_000

    uploads_a_minute: PositiveInt = 60
    waiting_uploads: PositiveInt = 20
    entry_names: PositiveInt = 50
    challenge_kb: Annotated[int, Field(gt=0, le=1024)] = 64
    challenges_a_day: PositiveInt = 20

    @classmethod
    def from_environment(cls) -> Self:
        """The defaults, each replaced by its `MINRANK_LIMIT_<NAME>` variable if that is set."""
        prefix = "MINRANK_LIMIT_"
        given = {k.removeprefix(prefix).lower(): v for k, v in os.environ.items() if k.startswith(prefix)}
        try:
            return cls.model_validate(given)._having_chosen(set())
        except ValidationError as error:
            first = error.errors()[0]
            problem = "There is no such limit" if first["type"] == "extra_forbidden" else first["msg"]
            raise InputError(f"{prefix}{str(first['loc'][0]).upper()}: {problem}.") from None

    def but(self, **changes: float | None) -> Self:
        """A copy with other values, which `model_fields_set` then has as chosen. None changes nothing."""
        chosen = {name: value for name, value in changes.items() if value is not None}
        return self.model_validate(dict(self) | chosen)._having_chosen(self.model_fields_set | chosen.keys())

    def _having_chosen(self, names: set[str]) -> Self:
        return cast(Self, type(self).model_construct(names, **dict(self)))
