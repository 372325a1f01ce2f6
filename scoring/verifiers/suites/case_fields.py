"""The fields that describe a case in `index.json` or in a row."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, StringConstraints, model_validator

from scoring.core.cases import Visibility
from scoring.core.errors import InputError
from scoring.inputs import composed, split_name, validate


def relative(path: str) -> str:
    try:
        parts = split_name(path)
    except InputError as error:
        raise ValueError(f"{path!r} is not a path in the atlas: it {error}") from None
    if not parts:
        raise ValueError("The whole atlas cannot be a case")
    return "/".join(parts)


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("Text cannot hold a NUL character")
    return text


def _normalised(name: str) -> str:
    return composed(name.strip())


def _not_empty(name: str) -> str:
    if not name:
        raise ValueError("It cannot be empty")
    return name


def _lower(value: Any) -> Any:
    return (value.strip().lower() or None) if isinstance(value, str) else value


Name = Annotated[
    str, StringConstraints(max_length=255), AfterValidator(_storable), AfterValidator(_normalised)
]
Text = Annotated[str, StringConstraints(max_length=10_000), AfterValidator(_storable)]


class _CaseInsensitiveKeys(
    BaseModel, frozen=True, coerce_numbers_to_str=True, extra="allow", defer_build=True
):
    """`Visibility` must mean `visibility`: to pass over it as an unknown key could show a closed case."""

    @model_validator(mode="before")
    @classmethod
    def _fold_keys(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        folded: dict[str, Any] = {}
        for key, value in fields.items():
            plain = key.strip().lower().encode("utf-8", "replace").decode().replace("\0", "")
            if plain in folded and folded[plain] != value:
                raise ValueError(f"The key {key!r} is given two values")
            folded[plain] = value
        return folded


class CaseFields(_CaseInsensitiveKeys, frozen=True):
    id: Annotated[Name, AfterValidator(_not_empty)]
    family: Annotated[Name, AfterValidator(_not_empty)]
    valid: bool
    defect: Name | None = None
    severity: Name | None = None
    title: Text | None = None
    caught_by: Text | None = None
    why_it_looks_valid: Text | None = None
    tags: list[Name] | None = None
    visibility: Annotated[Visibility | None, BeforeValidator(_lower)] = None
    anchor: Text | None = None
    expected_fingerprint: Text | None = None

    @model_validator(mode="after")
    def _one_anchor(self) -> Self:
        if self.anchor and self.anchor != self.stated_anchor:
            raise ValueError("anchor and expected_fingerprint are two names for one thing, and they differ")
        return self

    @property
    def stated_anchor(self) -> str | None:
        return self.expected_fingerprint or self.anchor or None


class IndexEntry(CaseFields, frozen=True):
    path: Annotated[str, AfterValidator(relative)]


class Index(_CaseInsensitiveKeys, frozen=True):
    atlas_version: Name | None = None
    digest: Name | None = None
    n_cases: int | None = None
    n_valid: int | None = None
    n_invalid: int | None = None
    families: list[Name] | None = None
    cases: list[IndexEntry]


def parse_index(document: Any, name: str) -> Index:
    """Refuses repeated ids, and counts that are stated and wrong."""
    index = validate(Index, document, name)
    seen: set[str] = set()
    for entry in index.cases:
        if entry.id in seen:
            raise InputError(f"{name} repeats the id {entry.id!r}.")
        seen.add(entry.id)
    valid = sum(entry.valid for entry in index.cases)
    for key, found in (("n_cases", len(seen)), ("n_valid", valid), ("n_invalid", len(seen) - valid)):
        if (stated := getattr(index, key)) not in (None, found):
            raise InputError(f"{name} says that {key} is {stated}, but its cases make it {found}.")
    return index


NOTES = {"why_it_looks_valid": "Why it looks valid", "caught_by": "Caught by"}
