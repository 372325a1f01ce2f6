"""A proposed case, an accepted one, and an entry's response to one."""

import hashlib
from typing import NamedTuple, Self

from pydantic import BaseModel, model_validator

from scoring.core.errors import InputError
from scoring.inputs import parents, split_name

FOUND_BY = "Found by"
"""The heading of the note that names a case's finder."""


class CaseType(NamedTuple):
    """What a program is told about a case, apart from its content."""

    suffix: str | None
    """A file's extension, or None for a folder."""
    family: str | None = None

    def __str__(self) -> str:
        form = "a folder" if self.suffix is None else f"a {self.suffix} file" if self.suffix else "a file"
        return f"{self.family}: {form}" if self.family else form


class NewCase(BaseModel, frozen=True, ser_json_bytes="base64", val_json_bytes="base64"):
    type: CaseType
    content: bytes = b""
    files: dict[str, bytes] = {}
    """A folder has these in place of `content`."""
    anchor: str | None = None

    @model_validator(mode="after")
    def _has_safe_names(self) -> Self:
        """The names are written into a sandbox's folder, and may come from an uploaded source."""
        for name in self.named_files:
            try:
                parts = split_name(name)
            except InputError:
                parts = []
            if not parts or "/".join(parts) != name or (self.type.suffix is not None and len(parts) > 1):
                raise ValueError(f"{name!r} cannot be the name of a case's file")
            if not self.files.keys().isdisjoint(parents(name)):
                raise ValueError(f"{name!r} is inside another file")
        return self

    @property
    def named_files(self) -> dict[str, bytes]:
        """As a pack stores them."""
        single = {f"case{self.type.suffix}": self.content}
        return dict(sorted(self.files.items())) if self.type.suffix is None else single

    @property
    def size(self) -> int:
        return len(self.content) + sum(len(name) + len(data) for name, data in self.files.items())

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr((tuple(self.type), self.anchor, self.named_files)).encode()).hexdigest()

    def files_called(self, stem: str) -> dict[str, bytes]:
        if self.type.suffix is None:
            return {f"{stem}/{name}": data for name, data in self.files.items()}
        return {stem + self.type.suffix: self.content}


class AcceptedCase(BaseModel, frozen=True):
    number: int
    case: NewCase
    valid: bool
    finder: str


class Decisions(BaseModel, frozen=True):
    """What an atlas's organisers made of its challenges."""

    accepted: list[AcceptedCase] = []
    digests: set[str] = set()
    """Of the cases that they accepted or rejected."""


class Response(BaseModel, frozen=True):
    """What an entry made of a proposed case."""

    verdict: str
    right_label: bool | None
    """The label under which that verdict is right. None if it is wrong under both."""
    output: str
    """How it ended, and what it printed. That may quote the submission."""
