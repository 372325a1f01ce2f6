"""What the API takes and gives."""

from datetime import datetime
from typing import Annotated, Any, Literal

from ninja import Field, Schema
from ninja.orm.fields import get_schema_field
from pydantic import BaseModel, ConfigDict, create_model

from leaderboard.atlases.models import Atlas as AtlasRow
from leaderboard.atlases.states import State
from leaderboard.boards.cases import Filter
from leaderboard.services.atlases import SETTINGS, TIMES
from scoring.core.findings import Finding
from scoring.core.report import Side
from scoring.core.statistics import Intervals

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
    url: str


class Atlases(BaseModel):
    items: list[Atlas]
    count: int


def _columns(*, given: bool) -> Any:
    """A field for each of an atlas's settings, but for those that the API names differently."""
    fields: dict[str, Any] = {}
    for name in SETTINGS:
        if name not in ("kind_name", "rules"):
            column = getattr(AtlasRow, name).field
            choices = tuple(str(value) for value, _ in column.choices or ())
            value_type: Any = Literal[choices] if choices else get_schema_field(column)[0]
            text = str(column.help_text)
            if given and name in TIMES:
                value_type, text = (
                    str,
                    "Such as 2031-03-01T18:30. With no offset, it is in the atlas's time zone.",
                )
            elif given and column.null:
                value_type |= Literal[""]
            optional = given or column.null
            fields[name] = (value_type | None if optional else value_type, Field(None, description=text))
    return create_model("Columns", __base__=Schema, **fields)


class NewVersion(_columns(given=True)):  # type: ignore[misc]
    """A field that is left out stays as it is, and an empty one is cleared."""

    model_config = ConfigDict(allow_inf_nan=False)

    kind: str | None = Field(None, description="By default, worked out from the file.")
    rule: list[str] = Field([], description="NAME=VALUE, once for each rule. They replace all the rules.")
    organisers: str | None = Field(None, description="Usernames, separated by commas. They replace the list.")
    draft: bool = False
    despite_audit: bool = Field(False, description="Let it go live even if its audit finds an error.")


class NewSettings(NewVersion):
    slug: str | None = None


class Settings(_columns(given=False)):  # type: ignore[misc]
    slug: str
    kind: str
    rules: dict[str, str]
    organisers: list[str]
    versions: list[int] = Field([], description="Those that were just made to carry the changes.")
    warnings: list[str] = []


class NewAtlas(NewVersion):
    slug: str


class Publishing(BaseModel):
    despite_audit: bool = Field(False, description="Publish it even if its audit found an error.")
    expose_private_cases: bool = Field(False, description="Publish it even if private cases become public.")


class Version(BaseModel):
    slug: str
    number: int
    status: Literal["preparing", "ready", "refused", "failed"]
    message: Annotated[str, Field(description="Why it was refused, or is held as a draft.")]
    fitting_recipes: Annotated[
        list[str], Field(description="If it was refused, the recipes that fit it.")
    ] = []
    rule_choices: Annotated[
        dict[str, list[str]], Field(description="If it was refused for want of a rule, the values that fit.")
    ] = {}
    draft: bool
    live: bool
    digest: str | None = None
    cases: int | None = None
    notes: list[str] = []
    warnings: list[str] = []
    findings: list[Finding] = []
    url: str


class Place(BaseModel):
    rank: int | None
    score: float
    submission: int
    name: str
    entrant: str
    section: str


class Move(BaseModel):
    before: Place | None
    after: Place | None


class Preview(BaseModel):
    """What publishing a version would change."""

    warnings: list[str]
    cases: Annotated[dict[str, list[str]], Field(description="The ids that were added, removed and so on.")]
    unscored: Annotated[int, Field(description="Submissions still to be rescored, which `moves` lacks.")]
    moves: Annotated[list[Move], Field(description="The entries whose score or rank would change.")]


class NewSubmission(Schema):
    """A kind's own options, such as id_field and answer_field, are further fields."""

    name: str = Field("", description="The entry. By default, the file gives the name.")
    track: str = ""
    command: str = Field("", description="How to run a program.")
    version: str = ""
    url: str = ""
    tags: str = Field("", description="Separated by commas.")
    notes: str = ""
    baseline: bool = Field(
        default_factory=bool, description="For organisers. In a competition, true by default."
    )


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
    cases_done: Annotated[int, Field(description="The public cases that have been judged.")]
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
    intervals: Annotated[Intervals | None, Field(description="Null on a narrowed board.")]
    figures: Annotated[dict[str, float | None], Field(description="The board's columns that do not rank.")]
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
    withheld: Annotated[int, Field(description="The pool's cases that only organisers can list.")] = 0
