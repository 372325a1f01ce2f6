"""The recipe format, which says how to read a suite, and its path patterns (docs/reference/recipes.md)."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import cache
from importlib import resources
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, StringConstraints, model_validator

from scoring.core.errors import InputError
from scoring.inputs import composed, split_name, validate
from scoring.verifiers.rules import RULES, Rules

RECIPE_FILE = "atlas.toml"
PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_LONGEST_RECIPE = 10_000
_EXCLUSIVE_KEYS = (
    ("label", "label_file", "valid_if_exists", "invalid_if_exists"),
    ("title", "title_file"),
    ("fields", "input_file"),
    ("extension", "keep_extensions"),
    ("output_file", "output_text", "output_json"),
)


def _inside_suite(path: str) -> str:
    try:
        return composed("/".join(split_name(path)))
    except InputError as error:
        raise ValueError(f"{path!r} is not a path in the suite: it {error}") from None


def _checked_pattern(pattern: str) -> str:
    if pattern.count("**") != pattern.split("/").count("**") or pattern.count("**") > 1:
        raise ValueError(f"In {pattern!r}, ** must stand alone between slashes, and only once")
    for name in PLACEHOLDER.findall(pattern):
        if not name.isidentifier():
            raise ValueError(f"{{{name}}} is not a name. For alternatives, give a list of patterns")
    return pattern


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _as_word(value: Any) -> Any:
    return str(value).strip().lower() if isinstance(value, str | int) else value


def _as_rule(value: Any) -> Any:
    """A rule is text, as it is on the command line."""
    items = list(map(_as_word, _as_list(value)))
    return ", ".join(items) if all(isinstance(item, str) for item in items) else value


def _checked_rules(rules: dict[str, str]) -> dict[str, str]:
    known = [rule.name for rule in RULES]
    if others := [name for name in rules if name not in known]:
        raise ValueError(
            f"There is no rule {others[0][:80]!r}. The rules are: {', '.join(known)}. "
            "The recipe's other keys go above [rules]"
        )
    try:
        Rules.read(rules)
    except InputError as error:
        raise ValueError(str(error).removesuffix(".")) from None
    return {name: value for name, value in rules.items() if value}


_Text = Annotated[str, StringConstraints(max_length=300, pattern=r"^[^\x00]*$")]
_Path = Annotated[_Text, AfterValidator(_inside_suite)]
_Pattern = Annotated[_Path, AfterValidator(_checked_pattern)]
_Patterns = Annotated[list[_Pattern], BeforeValidator(_as_list), Field(max_length=16)]
_Texts = Annotated[list[_Text], BeforeValidator(_as_list), Field(max_length=32)]
_Words = Annotated[
    list[Annotated[_Text, BeforeValidator(_as_word)]], BeforeValidator(_as_list), Field(max_length=8)
]
_Rules = Annotated[dict[str, Annotated[str, BeforeValidator(_as_rule)]], AfterValidator(_checked_rules)]


class Recipe(BaseModel, frozen=True, strict=True):
    # Which files
    root: _Path = ""
    files: Annotated[_Patterns, Field(min_length=1)]
    skip: _Patterns = []
    list_file: Annotated[_Path, Field(alias="list")] = ""
    variants: _Pattern = ""
    variant: _Text = ""
    known_by: _Pattern = ""
    # Records
    records: _Text = ""
    fields: _Texts = []
    input_file: _Path = ""
    # The label
    label: _Text = "{label}"
    label_file: _Path = ""
    valid_if_exists: _Path = ""
    invalid_if_exists: _Path = ""
    valid: _Words = ["valid", "true"]
    invalid: _Words = ["invalid", "false"]
    either: _Words = ["either", "null"]
    # The description
    id: _Text = ""
    title: _Text = ""
    title_file: _Path = ""
    family: _Text = "{family}"
    defect: _Text = "{defect}"
    tags: _Texts = []
    tag_folders: _Pattern = ""
    # What the program gets, and what it should print
    extension: Annotated[str, StringConstraints(pattern=r"^(\.?[\w+-]{1,20})?$")] | None = None
    keep_extensions: bool = False
    fixtures: _Text = ""
    output_file: _Path = ""
    output_text: _Text = ""
    output_json: _Text = ""
    rules: _Rules = {}

    @property
    def has_records(self) -> bool:
        return bool(self.fields or self.input_file)

    @property
    def labels(self) -> dict[str, bool | None]:
        """The label that each word stands for. A word that the recipe states overrides a default one."""
        keys = sorted(("valid", "invalid", "either"), key=lambda key: key in self.model_fields_set)
        meanings = {"valid": True, "invalid": False, "either": None}
        return {word: meanings[key] for key in keys for word in getattr(self, key)}

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        given = self.model_fields_set
        for keys in _EXCLUSIVE_KEYS:
            if len(both := [key for key in keys if key in given]) > 1:
                raise ValueError(f"Give {both[0]} or {both[1]}, and not both")
        words = [word for key in given & {"valid", "invalid", "either"} for word in set(getattr(self, key))]
        if len(set(words)) < len(words):
            raise ValueError("valid, invalid and either cannot share a word")
        for key, pattern, name in (
            ("variants", self.variants, "variant"),
            ("tag_folders", self.tag_folders, "tag"),
        ):
            if pattern and f"{{{name}}}" not in pattern:
                raise ValueError(f"{key} must contain {{{name}}}")
        for key in ("tag_folders", "known_by"):
            if "**" in getattr(self, key):
                raise ValueError(f"{key} cannot contain **")
        if self.fixtures and not _inside_suite(self.fixtures):
            raise ValueError("fixtures cannot be the whole suite, which holds the cases")
        if not self.has_records and (keys_given := given & {"records", "output_text", "output_json"}):
            raise ValueError(f"{min(keys_given)} needs fields, which names what the program gets of a record")
        if not self.has_records and given.isdisjoint(_EXCLUSIVE_KEYS[0]):
            for pattern in self.files:
                if "{label}" not in pattern:
                    raise ValueError(
                        f"Nothing gives the label of {pattern!r}. Put {{label}} in files, "
                        "or give label_file, valid_if_exists or invalid_if_exists"
                    )
        self._check_answers_are_hidden()
        return self

    def _check_answers_are_hidden(self) -> None:
        def parts(name: str) -> list[str]:
            return re.sub(r"^(parent\.)+", "", name).split(".")

        captured = set.intersection(*(set(PLACEHOLDER.findall(pattern)) for pattern in self.files))
        hidden = dict.fromkeys(set(PLACEHOLDER.findall(self.label)) - captured, "the label")
        hidden |= dict.fromkeys(filter(None, (self.output_text, self.output_json)), "the expected output")
        hidden |= dict.fromkeys(filter(None, self.records.split(".")), "the records")
        for field in self.fields:
            for name, what in hidden.items():
                if all(a == b for a, b in zip(parts(field), parts(name), strict=False)):
                    raise ValueError(f"fields names {field!r}, which would show the program {what}")


def parse_recipe(text: str, name: str) -> Recipe:
    """`name` is what errors call it."""
    if len(text) > _LONGEST_RECIPE:
        raise InputError(f"{name} is longer than the limit of {_LONGEST_RECIPE:,} characters.")
    try:
        document = tomllib.loads(text.lstrip("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid TOML: {error}.") from None
    known = [field.alias or key for key, field in Recipe.model_fields.items()]
    for key in document:
        if key not in known:
            close = get_close_matches(key.lower()[:80], known, n=2)
            advice = f"Did you mean {' or '.join(close)}?" if close else f"The keys are: {', '.join(known)}."
            raise InputError(f"{name} has the unknown key {key[:80]!r}. {advice}")
    return validate(Recipe, document, name)


@cache
def built_in_recipes() -> dict[str, Recipe]:
    files = resources.files("scoring.verifiers").joinpath("recipes").iterdir()
    return {
        file.name.removesuffix(".toml"): parse_recipe(file.read_text("utf-8"), file.name)
        for file in sorted(files, key=lambda file: file.name)
    }


class Pattern:
    """A glob in which `{name}` captures part of a name. Wildcards do not match a leading dot.

    Every wildcard but the last in a name takes the shortest match and never backtracks, as in `fnmatch`,
    so no pattern can make matching slow.
    """

    def __init__(self, text: str, fixed: Mapping[str, str] | None = None) -> None:
        """`fixed` gives the placeholders that match only one word, in any letter case."""
        self.text, self._fixed = text, dict(fixed or {})
        self._names: list[str] = []
        *folders, last = (f"{text}/*" if text.endswith("**") else text).split("/")
        self._regex = re.compile("".join(map(self._folder, folders)) + self._name(last))

    def match(self, path: str) -> dict[str, str] | None:
        """What the placeholders matched. What `**` matched is under `subfolder`."""
        if not (match := self._regex.fullmatch(path)):
            return None
        values: dict[str, str] = {}
        for name, value in zip(self._names, match.groups(), strict=True):
            if values.setdefault(name, value.rstrip("/")) != value.rstrip("/"):
                return None
        return self._fixed | values

    def _folder(self, text: str) -> str:
        if text != "**":
            return f"{self._name(text)}/"
        self._names.append("subfolder")
        return "((?:[^/.][^/]*+/)*)"

    def _name(self, text: str) -> str:
        wildcards, literals = [], [""]
        for token in re.findall(r"\{\w+\}|.", text):
            if len(token) > 1 and token[1:-1] in self._fixed:
                literals[-1] += f"(?i:{re.escape(self._fixed[token[1:-1]])})"
            elif len(token) > 1 or token == "*":
                self._names += [token[1:-1]] if token != "*" else []
                wildcards.append("[^/]*?" if token == "*" else "([^/]+?)")
                literals.append("")
            else:
                literals[-1] += "[^/]" if token == "?" else re.escape(token)
        steps = [wildcard + literal for wildcard, literal in zip(wildcards, literals[1:], strict=True)]
        start = "" if text.startswith(".") else r"(?!\.)"
        return start + literals[0] + "".join([*(f"(?>{step})" for step in steps[:-1]), *steps[-1:]])


def first_match(patterns: Iterable[Pattern], path: str) -> tuple[Pattern, dict[str, str]] | None:
    for pattern in patterns:
        if (values := pattern.match(path)) is not None:
            return pattern, values
    return None
