"""What a verifier atlas stores: each case's artifact with its label, and a few facts about the whole."""

from collections.abc import Collection, Mapping
from typing import NamedTuple, Self, TypeVar

from pydantic import BaseModel

from scoring.core.cases import Case

DETECTION, PRECISION = "detection", "precision"
OUTPUT_SIDE = "output"
"""The side of a suite of outputs."""
OUTPUTS_ONLY = "outputs-only"
"""The feature of a suite of outputs, which is an atlas with no invalid case."""
ARTIFACT_ONLY, ANCHORED = "artifact-only", "anchored"
ROW_FIELDS = ("artifact_json", "artifact_files")
"""A table's row that has one of these holds an artifact."""
FIXTURES = "fixtures"
"""The feature of an atlas that has shared files."""
FIELDS = "field="
"""With a name after it, the feature of an atlas whose cases are JSON objects with that key."""
CHECKER_FILE = "checker.py"
"""Also the feature of an exercise that has one."""
SAMPLE = "sample"
"""Among the facts that a case of an exercise has in its data, if it is one."""
EXPECTED = "expected"
"""The name under which a file case's expected output is stored beside it. Other acceptable ones follow
as expected.2 and so on."""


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
        """A case of an exercise has more data, which no program is told."""
        return cls(*map(case.data.get, cls._fields))

    @property
    def name(self) -> str:
        """All that a verifier learns of the artifact's name, and the name under which a file is stored."""
        return f"case{self.suffix or ''}"

    @property
    def sides(self) -> dict[str, float]:
        """By its label. `with_sides` may give a case others."""
        return {} if self.valid is None else {PRECISION if self.valid else DETECTION: 1}

    def input_files(self, files: Mapping[str, _File]) -> Mapping[str, _File]:
        """Of a case's stored files, those that a verifier gets: all but the expected output."""
        return files if self.suffix is None else {self.name: files[self.name]}

    def output_names(self, files: Collection[str]) -> list[str]:
        """Of the names of a case's stored files, those of its acceptable outputs, in order."""
        return [] if self.suffix is None else expected_names(sum(n.startswith(EXPECTED) for n in files))

    def facts(self, track: str) -> Mapping[str, str | None]:
        """All that a verifier is told beside the artifact."""
        if track == ANCHORED:
            return {"family": self.family, "anchor": self.anchor, "expected_fingerprint": self.anchor}
        return {"family": self.family}


def expected_names(count: int) -> list[str]:
    return [f"{EXPECTED}.{number}" if number > 1 else EXPECTED for number in range(1, count + 1)]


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
    checker: str = ""
    """An exercise's checker.py. It is kept here, since programs and downloads get a case's files."""
    checker_limits: dict[str, float] = {}
    source_kb: int = 0
    """The most that a source file may have, or 0 for no limit of its own."""

    @classmethod
    def read(cls, prepared: bytes) -> Self:
        return cls.model_validate_json(prepared or b"{}")

    @property
    def stored(self) -> bytes:
        return self.model_dump_json().encode()
