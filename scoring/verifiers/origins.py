"""What reading a layout gives, and the part of it that is kept beside the cases."""

from typing import NamedTuple, Self

from pydantic import BaseModel

from scoring.atlas.pack import Pack
from scoring.kind import Reading

REQUIRES_ANCHOR = "requires-anchor"


class Origin(BaseModel, frozen=True):
    """What an atlas said of itself that is no part of any case's question or answer."""

    stated_digest: str = ""
    requires_anchor: list[str] = []
    """The ids of the cases that have that tag."""

    @classmethod
    def of(cls, atlas: Pack) -> Self:
        return cls.model_validate_json(atlas.prepared() or b"{}")


class Found(NamedTuple):
    reading: Reading
    origin: Origin = Origin()
