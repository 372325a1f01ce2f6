"""`board.toml`, which describes a whole board. Reading it needs no site."""

import tomllib
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, StringConstraints, create_model, model_validator

from scoring.atlas.options import FLAGS, ReadOptions
from scoring.core.errors import InputError
from scoring.inputs import decode, read_file, validate
from scoring.sandbox.packages import Packages

_Text = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[^\x00]*$")]
_Needed = Annotated[_Text, Field(min_length=1)]


class _Table(BaseModel, frozen=True, strict=True, extra="forbid"):
    pass


_READING_KEYS: dict[str, Any] = {
    name: (_Text if value_type is str else value_type, getattr(ReadOptions, name))
    for name, (value_type, flag) in FLAGS.items()
    if not flag.from_file
}


class AtlasTable(create_model("Reading", __base__=_Table, **_READING_KEYS)):  # type: ignore[misc]
    """It also has the flags of `ReadOptions`."""

    path: _Needed
    rules: dict[str, str | bool | int | float] = {}
    visibility: Literal["open", "closed"] | None = None
    """By default it is closed, unless a built-in recipe read it. Those are for suites that are public."""
    seed: Annotated[_Text | int, AfterValidator(str)] = ""
    timeout: float | None = None
    memory: int | None = None

    @model_validator(mode="after")
    def _same_draw_everywhere(self) -> Self:
        if self.private_share and self.seed == "":
            raise ValueError("private_share needs a seed, or each machine would hide other cases")
        return self


class EntryTable(_Table, Packages, frozen=True):
    name: _Needed
    path: _Text = ""
    command: _Text = ""
    options: dict[str, _Text] = {}
    track: _Text = ""
    version: Annotated[_Text, Field(max_length=40)] = ""
    url: Annotated[_Text, Field(max_length=200, pattern=r"^(https?://[^\s\x00]+)?$")] = ""
    notes: Annotated[_Text, Field(max_length=1000)] = ""
    tags: list[_Text] = []
    share_output: bool = False
    known_failures: _Text = ""

    @property
    def all_options(self) -> dict[str, str]:
        return {key: value for key, value in ({"command": self.command} | self.options).items() if value}

    @model_validator(mode="after")
    def _has_files(self) -> Self:
        if not (self.path or self.pip or self.npm):
            raise ValueError("Give a path, or packages and the command that runs them")
        return self


class BoardFile(_Table, frozen=True):
    title: Annotated[_Needed, Field(max_length=120)]
    description: _Text = ""
    intervals: bool = True
    atlas: AtlasTable
    entries: Annotated[list[EntryTable], Field(max_length=1000)] = []

    @model_validator(mode="after")
    def _distinct_entries(self) -> Self:
        for (name, _), count in Counter((each.name, each.track) for each in self.entries).items():
            if count > 1:
                raise ValueError(f"{count} entries are named {name!r}")
        return self

    @classmethod
    def read(cls, path: Path) -> Self:
        text = decode(read_file(path), path.name)
        try:
            document = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path.name} is not valid TOML: {error}.") from None
        return validate(cls, document, path.name)


def existing(folder: Path, name: str) -> Path:
    """A path that the `board.toml` in this folder names."""
    if not (path := folder / name).exists():
        raise InputError(f"There is no {name}.")
    return path
