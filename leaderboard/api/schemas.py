"""What the API takes and gives."""

from datetime import datetime
from typing import Annotated, Any, Literal

from ninja import Field, Schema
from ninja.orm.fields import get_schema_field
from pydantic import BaseModel, ConfigDict, create_model

from leaderboard.atlases.models.import_settings import IMPORT_FIELDS
from leaderboard.atlases.states import State
from leaderboard.boards.cases import Filter
from scoring.atlas.findings import Finding
from scoring.evaluation.statistics import Intervals
from scoring.reports.model import Side

Form = Literal["csv", "json"]


class Paging(Schema):
    limit: int = Field(100, ge=1, le=1000)
    offset: int = Field(0, ge=0, le=10**9)

    @property
    def window(self) -> slice:
        return slice(self.offset, self.offset + self.limit)


class WhichCases(Schema):
    track: str = Field("", description="By default, the atlas's first.")
    pool: Literal["", "public", "private"] = Field("", description="By default, private after the reveal.")
    by: str = Field("", description="The group's facet, such as family. By default, the first that has it.")
    group: str | None = Field(None, description="Only the cases of this group.")


class CaseChoice(WhichCases):
    filter: Filter | None = None
    submission: int | None = Field(None, description="With filter=only, the entry that alone is wrong.")
    q: str = Field("", max_length=100, description="Words that the id or title must have.")


class WhichBoard(WhichCases):
    version: str = Field("", description="The number of an earlier version.")


class BoardChoice(WhichBoard):
    section: Literal["ranked", "baseline", "self-reported"] = "ranked"


class BoardFileChoice(WhichBoard):
    section: Literal["ranked", "baseline", "self-reported", "all"] = "ranked"


class Atlas(BaseModel):
    slug: str
    title: str
    kind: str
    digest: str
    tracks: list[str]
    version: int
    cases: int
    description: str
    opens_at: datetime | None
    closes_at: datetime | None
    state: Annotated[State, Field(description="For you, so with your extension if you have one.")]
    deadline: Annotated[datetime | None, Field(description="The last moment at which you can submit.")]
    upload_mb: Annotated[int, Field(description="The limit on a submission's size.")]
    idempotency_hours: Annotated[int, Field(description="How long an upload's Idempotency-Key is kept.")]
    url: str


class Atlases(BaseModel):
    items: list[Atlas]
    count: int


def _import_settings() -> Any:
    """An optional field for each import setting, except the rules and the choice of private cases."""
    fields: dict[str, Any] = {}
    for name, column in IMPORT_FIELDS.items():
        if name not in ("rules", "private_seed", "private_cases"):
            value_type = get_schema_field(column)[0]
            fields[name] = (value_type | None, Field(None, description=str(column.help_text)))
    return create_model("ImportSettings", __base__=Schema, **fields)


class NewVersion(_import_settings()):  # type: ignore[misc]
    model_config = ConfigDict(allow_inf_nan=False)

    title: str | None = None
    description: str | None = None
    kind: str | None = Field(None, description="By default, worked out from the file.")
    visibility: Literal["open", "closed"] | None = None
    draft: bool = False


class NewAtlas(NewVersion):
    slug: str


class Version(BaseModel):
    slug: str
    number: int
    status: Literal["preparing", "ready", "refused", "failed"]
    message: Annotated[str, Field(description="Why it was refused.")]
    fitting_recipes: Annotated[
        list[str], Field(description="If it was refused, the recipes that fit it.")
    ] = []
    draft: bool
    live: bool
    digest: str | None = None
    cases: int | None = None
    notes: list[str] = []
    warnings: list[str] = []
    findings: list[Finding] = []
    url: str


class NewSubmission(Schema):
    """A kind's own options, such as id_field and answer_field, are further fields."""

    name: str = Field("", description="The entry. By default, the file gives the name.")
    track: str = ""
    command: str = Field("", description="How to run a program.")
    version: str = ""
    url: str = ""
    tags: str = Field("", description="Separated by commas.")
    notes: str = ""
    baseline: bool = Field(False, description="For organisers.")


class Result(BaseModel):
    score: float | None = None
    sides: dict[str, Side] | None = None
    rank: Annotated[int | None, Field(description="Its entry's, which another submission may hold.")] = None


class Submission(Result):
    """It has no score until it is scored, nor while results are hidden."""

    id: int
    name: str
    owner: str
    atlas: str
    atlas_version: int
    track: str
    status: Literal["queued", "running", "scored", "refused", "failed"]
    message: str
    cases_done: int
    withdrawn: bool
    disqualified: bool
    uploaded_at: datetime
    private: Result | None = None
    url: str


class Submissions(BaseModel):
    items: list[Submission]
    count: int


class Row(BaseModel):
    rank: int | None
    name: str
    version: Annotated[str, Field(description="The version that the submission states.")]
    owner: str
    team: str | None
    submission: int
    score: float
    sides: dict[str, Side]
    intervals: Annotated[Intervals | None, Field(description="Null only on a board narrowed to a group.")]
    nondeterministic: Annotated[bool, Field(description="A case got another verdict when it was run again.")]
    uploaded_at: datetime


class Rows(BaseModel):
    items: list[Row]
    count: int


class Case(BaseModel):
    id: str
    title: str
    groups: dict[str, str]
    verdicts: Annotated[dict[int, str], Field(description="By the id of each ranked entry's submission.")]
    wrong: Annotated[list[int], Field(description="The submissions whose verdict is wrong.")]


class Cases(BaseModel):
    items: list[Case]
    count: int
