"""What a verifier atlas stores: each case's artifact with its label, and a few facts about the whole."""

from collections.abc import Mapping
from typing import NamedTuple, Self, TypeVar

from pydantic import BaseModel

from scoring.core.cases import Case

DETECTION, PRECISION = "detection", "precision"
ARTIFACT_ONLY, ANCHORED = "artifact-only", "anchored"
FIXTURES = "fixtures"
"""The feature of an atlas that has shared files."""
EXPECTED = "expected"
"""The name under which a file case's expected output is stored beside it."""


_File = TypeVar("_File")


class Artifact(NamedTuple):
    """What a case's `data` holds."""

    valid: bool | None
    """None if either answer is right."""
    suffix: str | None
    """A file's extension, which may be empty. None for a folder."""
    family: str | None = None
    """The family that a verifier is told. None where the family would give the defect away."""
    anchor: str | None = None

    @classmethod
    def of(cls, case: Case) -> Self:
        return cls(**case.data)

    @property
    def name(self) -> str:
        """All that a verifier learns of the artifact's name, and the name under which a file is stored."""
        return f"case{self.suffix or ''}"

    @property
    def side(self) -> str:
        return PRECISION if self.valid else DETECTION

    @property
    def sides(self) -> dict[str, float]:
        return {} if self.valid is None else {self.side: 1}

    def input_files(self, files: Mapping[str, _File]) -> Mapping[str, _File]:
        """Of a case's stored files, those that a verifier gets: all but the expected output."""
        return files if self.suffix is None else {self.name: files[self.name]}

    def facts(self, track: str) -> Mapping[str, str | None]:
        """All that a verifier is told beside the artifact."""
        if track == ANCHORED:
            return {"family": self.family, "anchor": self.anchor, "expected_fingerprint": self.anchor}
        return {"family": self.family}


def suffix_of(path: str) -> str:
    """The extension. Python 3.14's pathlib counts a trailing dot as one, which would change case ids."""
    stem, dot, extension = path.rpartition("/")[2].rpartition(".")
    return dot + extension if stem and extension else ""


REQUIRES_ANCHOR = "requires-anchor"


class AtlasFacts(BaseModel, frozen=True):
    """Facts that are stored once for the whole atlas."""

    stated_digest: str = ""
    requires_anchor: list[str] = []
    """The ids of the cases that have that tag."""

    @classmethod
    def read(cls, prepared: bytes) -> Self:
        return cls.model_validate_json(prepared or b"{}")

    @property
    def stored(self) -> bytes:
        return self.model_dump_json().encode()
