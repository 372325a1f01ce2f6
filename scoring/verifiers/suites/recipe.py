"""The recipe format, which says how to read a suite. docs/reference/recipes.md describes it."""

import re
import tomllib
from difflib import get_close_matches
from functools import cache
from importlib import resources
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, StringConstraints, model_validator

from scoring.core.errors import InputError
from scoring.inputs import composed, split_name, validate
from scoring.verifiers.exact_json import parse_json
from scoring.verifiers.rules.verdicts import RULES, Rules
from scoring.verifiers.suites.conditions import read_condition
from scoring.verifiers.suites.text_records import checked_template

RECIPE_FILE = "atlas.toml"
PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
UP_TO = "|"
"""In a template, `{name|,}` is the text of `name` up to its first comma."""
_LONGEST_RECIPE = 10_000
LABEL_FILE_KEYS = ("label_file", "valid_if_exists", "invalid_if_exists")
RAW_INPUT_KEYS = ("input_text", "input_hex", "input_base64")
OUTPUT_KEYS = {
    "output_file": "",
    "output_text": "text",
    "output_json": "json",
    "output_fields": "json",
    "output_hex": "bytes",
    "output_base64": "bytes",
}
"""Each with the way in which it is compared by default."""
LABEL_CONDITIONS = {"either_if": None, "invalid_if": False, "valid_if": True}
"""In the order in which they are tried."""
_LABEL_KEYS = ("label", *LABEL_FILE_KEYS)
_FIELD_KEYS = ("fields", "optional_fields", "stand_ins")
_RECORD_KEYS = {"records", "columns", "separator", "lines", *OUTPUT_KEYS} - {"output_file"}
_NEEDED_KEYS = {
    "flat": ["columns"],
    "comment": ["separator"],
    "heading": ["lines"],
    "replace": ["lines", "separator"],
}
_EXCLUSIVE_KEYS = (
    _LABEL_KEYS,
    ("title", "title_file"),
    *((key, "input_file", *RAW_INPUT_KEYS) for key in _FIELD_KEYS),
    ("records", "separator", "lines"),
    ("columns", "lines"),
    ("extension", "keep_extensions"),
    tuple(OUTPUT_KEYS),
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


def _checked_condition(text: Any) -> Any:
    if not isinstance(text, str):
        raise ValueError('A condition is text, such as "has error" or "disabled = true"')
    read_condition(text)
    return text


def _checked_json(text: Any) -> Any:
    try:
        parse_json(text.encode())
    except (AttributeError, ValueError):
        raise ValueError("A stand-in is JSON in a string, such as '[1, 2]'") from None
    return text


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _as_word(value: Any) -> Any:
    return str(value).strip().lower() if isinstance(value, str | int) else value


def _as_rule(value: Any) -> Any:
    """A rule is text, as it is on the command line."""
    items = [str(item) if isinstance(item, float) else _as_word(item) for item in _as_list(value)]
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
_Paths = Annotated[list[_Path], BeforeValidator(_as_list)]
_Conditions = Annotated[
    list[Annotated[_Text, BeforeValidator(_checked_condition)]],
    BeforeValidator(_as_list),
    Field(max_length=16),
]
_Template = Annotated[_Text, AfterValidator(checked_template)]
_Mark = Annotated[str, StringConstraints(min_length=1, max_length=8)]
_StandIns = Annotated[list[Annotated[str, BeforeValidator(_checked_json)]], BeforeValidator(_as_list)]
_Words = Annotated[
    list[Annotated[_Text, BeforeValidator(_as_word)]], BeforeValidator(_as_list), Field(max_length=8)
]
_Rules = Annotated[dict[str, Annotated[str, BeforeValidator(_as_rule)]], AfterValidator(_checked_rules)]


class Recipe(BaseModel, frozen=True, strict=True, defer_build=True):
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
    columns: _Texts = []
    flat: bool = False
    separator: Annotated[str, StringConstraints(max_length=8)] = ""
    comment: Annotated[list[Annotated[_Text, Field(min_length=1)]], BeforeValidator(_as_list)] = []
    lines: Annotated[list[_Template], BeforeValidator(_as_list), Field(max_length=8)] = []
    heading: _Text = ""
    replace: Annotated[dict[_Mark, Annotated[str, Field(max_length=8)]], Field(max_length=16)] = {}
    skip_if: _Conditions = []
    # What the program gets of a record
    fields: _Texts = []
    optional_fields: _Texts = []
    stand_ins: Annotated[dict[_Text, _StandIns], Field(max_length=32)] = {}
    input_file: _Path = ""
    input_text: _Text = ""
    input_hex: _Text = ""
    input_base64: _Text = ""
    # The label
    label: _Text = "{label}"
    label_file: _Path = ""
    valid_if_exists: _Path = ""
    invalid_if_exists: _Path = ""
    valid_if: _Conditions = []
    invalid_if: _Conditions = []
    either_if: _Conditions = []
    default_label: Annotated[_Text, BeforeValidator(_as_word)] = ""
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
    output_file: _Paths = []
    output_text: _Texts = []
    output_json: _Texts = []
    output_fields: _Texts = []
    output_hex: _Texts = []
    output_base64: _Texts = []
    exercise: bool = False
    rules: _Rules = {}

    @property
    def has_records(self) -> bool:
        return bool(self.input_fields or self.input_file)

    @property
    def json_fields(self) -> list[str]:
        """The keys of the object that a program gets."""
        return list(dict.fromkeys(name for key in _FIELD_KEYS for name in getattr(self, key)))

    @property
    def input_fields(self) -> list[str]:
        return self.json_fields or [getattr(self, key) for key in RAW_INPUT_KEYS if getattr(self, key)]

    @property
    def output_key(self) -> str:
        return next((key for key in OUTPUT_KEYS if any(getattr(self, key))), "")

    @property
    def output_names(self) -> list[str]:
        """The fields that hold expected outputs."""
        return [] if self.output_key in ("", "output_file") else getattr(self, self.output_key)

    @property
    def reads_label(self) -> bool:
        """Whether a template or a file gives labels. Unless another key does, the template is `{label}`."""
        given = self.model_fields_set
        is_stated = not given.isdisjoint(_LABEL_KEYS) or "{label}" in "".join(self.files)
        return is_stated or given.isdisjoint((*LABEL_CONDITIONS, "default_label"))

    @property
    def label_names(self) -> set[str]:
        """The fields and captures from which the label comes."""
        names = {name.partition(UP_TO)[0] for name in PLACEHOLDER.findall(self.label) if self.reads_label}
        conditions = (text for key in LABEL_CONDITIONS for text in getattr(self, key))
        return names | {test.field for text in conditions for test in read_condition(text)}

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
        if not self.has_records and (keys_given := given & _RECORD_KEYS):
            raise ValueError(
                f"{min(keys_given)} needs fields, which names what the program gets of a record, "
                f"or else one of {', '.join(RAW_INPUT_KEYS)}"
            )
        for key, needed in _NEEDED_KEYS.items():
            if getattr(self, key) and not any(getattr(self, each) for each in needed):
                raise ValueError(f"{key} needs {' or '.join(needed)}")
        if self.default_label and self.default_label not in self.labels:
            raise ValueError(f"default_label must be one of: {', '.join(self.labels)}")
        if not self.has_records and given.isdisjoint((*_LABEL_KEYS, *LABEL_CONDITIONS, "default_label")):
            for pattern in self.files:
                if "{label}" not in pattern:
                    raise ValueError(
                        f"Nothing gives the label of {pattern!r}. Put {{label}} in files, or give "
                        'label_file, valid_if_exists or invalid_if_exists, or default_label = "valid"'
                    )
        self._check_answers_are_hidden()
        return self

    def _check_answers_are_hidden(self) -> None:
        def parts(name: str) -> list[str]:
            return re.sub(r"^(parent\.)+|\.\*$", "", name).split(".")

        captured = set.intersection(*(set(PLACEHOLDER.findall(pattern)) for pattern in self.files))
        hidden = dict.fromkeys(self.label_names - captured, "the label")
        hidden |= dict.fromkeys(self.output_names, "the expected output")
        steps = {step.removesuffix("+") for step in self.records.split(".")} - {""}
        lists = dict.fromkeys(steps, "the records")
        for field in self.input_fields:
            for name, what in (lists | hidden).items():
                if all(a == b for a, b in zip(parts(field), parts(name), strict=False)):
                    key = next(key for key in (*_FIELD_KEYS, *RAW_INPUT_KEYS) if field in getattr(self, key))
                    raise ValueError(f"{key} names {field!r}, which would show the program {what}")


_Format = TypeVar("_Format", bound=Recipe)


def parse_recipe(model: type[_Format], text: str, name: str) -> _Format:
    """`name` is what errors call it."""
    if len(text) > _LONGEST_RECIPE:
        raise InputError(f"{name} is longer than the limit of {_LONGEST_RECIPE:,} characters.")
    try:
        document = tomllib.loads(text.lstrip("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid TOML: {error}.") from None
    known = [field.alias or key for key, field in model.model_fields.items()]
    for key in document:
        if key not in known:
            close = get_close_matches(key.lower()[:80], known, n=2)
            advice = f"Did you mean {' or '.join(close)}?" if close else f"The keys are: {', '.join(known)}."
            raise InputError(f"{name} has the unknown key {key[:80]!r}. {advice}")
    return validate(model, document, name)


def read_built_in(model: type[_Format], folder: str, only: str | None = None) -> dict[str, _Format]:
    files = resources.files("scoring.verifiers").joinpath(folder).iterdir()
    return {
        file.name.removesuffix(".toml"): parse_recipe(model, file.read_text("utf-8"), file.name)
        for file in sorted(files, key=lambda file: file.name)
        if file.name.endswith(".toml") and only in (None, file.name.removesuffix(".toml"))
    }


@cache
def built_in_recipes(only: str | None = None) -> dict[str, Recipe]:
    """Those of published suites, by the name that --recipe takes."""
    return read_built_in(Recipe, "recipes", only)
