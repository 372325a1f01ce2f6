"""Makes one case of a file or a record, as the recipe says: its label, input, outputs and names."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scoring.core.display import printable
from scoring.core.errors import InputError
from scoring.inputs import ABSENT, decode, listed, parents
from scoring.inputs.trees import as_bytes, size_of
from scoring.verifiers.artifacts import suffix_of
from scoring.verifiers.suites.conditions import Conditions
from scoring.verifiers.suites.json_cases import JsonCases
from scoring.verifiers.suites.matching import SuiteFiles
from scoring.verifiers.suites.recipe import (
    LABEL_CONDITIONS,
    LABEL_FILE_KEYS,
    OUTPUT_KEYS,
    PLACEHOLDER,
    RAW_INPUT_KEYS,
    UP_TO,
)
from scoring.verifiers.suites.records import raw_bytes
from scoring.verifiers.suites.templates import Origin, Templates

_LONGEST_TITLE = 10_000


@dataclass(slots=True)
class Draft:
    """A case, before the facts that depend on all cases are known."""

    id: str
    valid: bool | None
    suffix: str
    content: Path | bytes
    expected: Sequence[Path | bytes]
    """The acceptable outputs."""
    title: str
    family: str
    defect: str
    tags: Sequence[str]


class Drafter:
    def __init__(self, suite: SuiteFiles) -> None:
        self._suite, self._recipe, self.templates = suite, suite.recipe, Templates(suite)
        self._labels, self._folder_tags = suite.recipe.labels, suite.tags_by_path()
        self.named: dict[str, str] = {}
        """The files that the recipe's keys led to, each with the key."""
        self.tag_files: set[str] = set()
        """The files in tag folders that gave a case a tag."""
        keys = ("skip_if", *LABEL_CONDITIONS)
        self._conditions = {key: Conditions(key, getattr(self._recipe, key)) for key in keys}
        self._json_cases, self._label_names = JsonCases(self._recipe), self._recipe.label_names
        outputs = [name.removesuffix(".*") for name in self._recipe.output_names]
        self._unseen = dict.fromkeys([*self._recipe.json_fields, *(outputs if outputs[1:] else ())])
        """The fields that a record may lack, less those that one has had. A misspelt name stays."""

    def draft(self, origin: Origin) -> Draft | None:
        """None if the recipe skips it."""
        if self._holds("skip_if", origin):
            return None
        valid = self._label(origin)
        suffix, content = self._input(origin, valid)
        return Draft(
            id=self._id(origin),
            valid=valid,
            suffix=suffix,
            content=content,
            expected=self._expected(origin) if valid else (),
            title=self._title(origin),
            family=self._family(origin),
            defect=self._filled_name("defect", origin) if valid is False else "",
            tags=self._tags(origin),
        )

    def _holds(self, key: str, origin: Origin) -> bool:
        if not (conditions := self._conditions[key]):
            return False
        with self.templates.about(origin):
            return conditions.hold(origin.stated, origin.default_id)

    def _id(self, origin: Origin) -> str:
        text = self.templates.fill("id", origin) if self._recipe.id else origin.default_id
        return self.templates.name("id", text, origin)

    def _family(self, origin: Origin) -> str:
        return self._filled_name("family", origin)

    def _filled_name(self, key: str, origin: Origin) -> str:
        return self.templates.name(key, self.templates.fill(key, origin), origin)

    def _title(self, origin: Origin) -> str:
        if self._recipe.title_file:
            title = self._file_text("title_file", origin)
        else:
            title = self.templates.fill("title", origin)
        return printable(title.strip()[:_LONGEST_TITLE])

    def _input(self, origin: Origin, valid: bool | None) -> tuple[str, Path | bytes]:
        """The extension and the content of what a program gets."""
        suite, recipe = self._suite, self._recipe
        if recipe.json_fields:
            for name in recipe.fields:
                if name not in (*recipe.optional_fields, *recipe.stand_ins):
                    self._required("fields", name, origin)
            with self.templates.about(origin):
                made = self._json_cases.make(lambda name: self._field(name, origin), valid)
            return ".json", self.templates.json(made, origin)
        for key in RAW_INPUT_KEYS:
            if name := getattr(recipe, key):
                content = self._raw(key, name, self._required(key, name, origin), origin)
                return ".txt" if key == "input_text" else ".bin", content
        if (path := self._input_path(origin)) not in suite.paths:
            raise InputError(f"{self.templates.where(origin)}: its input_file, {path}, is not in the suite.")
        if (key := self.named.setdefault(path, "input_file")) in ("files", *LABEL_FILE_KEYS):
            raise InputError(f"{suite.name}: {path} is a case, and {key} takes a label from it.")
        if recipe.input_file:
            self.templates.spend(size_of(suite.content(path)))
        return suffix_of(path), suite.content(path)

    def _input_path(self, origin: Origin) -> str:
        return self.templates.path("input_file", origin) if self._recipe.input_file else origin.match.path

    def _label(self, origin: Origin) -> bool | None:
        recipe = self._recipe
        for key, label in LABEL_CONDITIONS.items():
            if self._holds(key, origin):
                return label
        if recipe.reads_label:
            return self._stated_label(origin)
        if recipe.default_label:
            return self._labels[recipe.default_label]
        if recipe.valid_if and recipe.invalid_if:
            raise InputError(
                f"{self.templates.where(origin)} fits neither valid_if nor invalid_if. "
                "Give it a default_label, or leave it out with skip_if."
            )
        return not recipe.valid_if

    def _stated_label(self, origin: Origin) -> bool | None:
        """By a template or a file."""
        recipe = self._recipe
        if recipe.valid_if_exists:
            return self._file("valid_if_exists", origin) is not None
        if recipe.invalid_if_exists:
            return self._file("invalid_if_exists", origin) is None
        key = "label_file" if recipe.label_file else "label"
        word = self._file_text(key, origin) if recipe.label_file else self.templates.fill(key, origin)
        if (word := word.strip().lower()) not in self._labels:
            if not word and recipe.default_label:
                return self._labels[recipe.default_label]
            found = f"the label {word[:80]!r}" if word else "no label"
            remedy = "" if word else ' If that means one of them, say so, as in default_label = "valid".'
            raise InputError(
                f"{self.templates.where(origin)} has {found}, by {key} = {getattr(recipe, key)!r}. "
                f"The recipe's valid, invalid and either allow: {', '.join(map(repr, self._labels))}.{remedy}"
            )
        return self._labels[word]

    def _expected(self, origin: Origin) -> Sequence[Path | bytes]:
        recipe, key = self._recipe, self._recipe.output_key
        if key == "output_file":
            files = (self._file(key, origin, template) for template in recipe.output_file)
            return [file for file in files if file is not None]
        found = {name: self._field(name.removesuffix(".*"), origin) for name in recipe.output_names}
        found = {name: value for name, value in found.items() if value is not ABSENT}
        if key == "output_fields":
            return [self.templates.json(found, origin)] if found else []
        values = [
            (name, item)
            for name, value in found.items()
            for item in (value if name.endswith(".*") and isinstance(value, list) else [value])
        ]
        if key == "output_json":
            return [self.templates.json(value, origin) for _, value in values]
        return [self._raw(key, name, value, origin) for name, value in values if value is not None]

    def _tags(self, origin: Origin) -> Sequence[str]:
        if not (self._folder_tags or self._recipe.tags):
            return ()
        found: dict[str, str] = {}
        for path in (origin.match.path, *parents(origin.match.path)):
            found |= self._folder_tags.get(path, {})
        self.tag_files.update(found)
        tags = sorted(set(found.values()))
        for template in self._recipe.tags:
            whole = UP_TO not in template and PLACEHOLDER.fullmatch(template)
            if whole and isinstance(items := self.templates.value("tags", whole[1], origin), list):
                tags += (self.templates.text(item, origin) for item in items)
            else:
                tags += self.templates.fill("tags", origin, template).replace(",", " ").split()
        return list(dict.fromkeys(filter(None, (self.templates.name("tags", tag, origin) for tag in tags))))

    def _field(self, name: str, origin: Origin) -> Any:
        """For an input or an output: a record's field, or else a capture that does not give the label."""
        if (value := origin.field(name)) is ABSENT and name not in self._label_names:
            value = origin.stated(name)
        if value is not ABSENT:
            self._unseen.pop(name, None)
        return value

    def _required(self, key: str, name: str, origin: Origin) -> Any:
        if (value := self._field(name, origin)) is ABSENT:
            own = origin.record.levels[0] if origin.record else {}
            optional = "move it to optional_fields, or " if key == "fields" else ""
            remedy = (
                f'If only some records have it, {optional}leave the others out with skip_if = "no {name}".'
            )
            for holder, inner in own.items():
                if isinstance(inner, list) and any(isinstance(each, dict) and name in each for each in inner):
                    steps = ".".join(filter(None, [self._recipe.records, holder[:40]]))
                    remedy = f'To read the records within it, set records = "{steps}".'
            raise InputError(
                f"{self.templates.where(origin)} has no field {name!r}, which the recipe's {key} names. "
                f"It has: {listed([each[:40] for each in own], 12)}. {remedy}"
            )
        return value

    def _raw(self, key: str, name: str, value: Any, origin: Origin) -> bytes:
        try:
            content = raw_bytes(value, key.partition("_")[2])
        except ValueError as error:
            remedy = "Use fields, or name one item"
            if key in OUTPUT_KEYS:
                remedy = f"Use output_json, or {name}.* if each item is acceptable"
            remedy = f" {remedy}." if isinstance(value, dict | list) else ""
            raise InputError(
                f"{self.templates.where(origin)}: {name}, which {key} names, {error}.{remedy}"
            ) from None
        self.templates.spend(len(content))
        return content

    def _file(self, key: str, origin: Origin, template: str = "") -> Path | bytes | None:
        if (path := self.templates.path(key, origin, template)) not in self._suite.paths:
            return None
        if key in LABEL_FILE_KEYS or path not in self.named:
            self.named[path] = key
        self.templates.spend(size_of(content := self._suite.content(path)))
        return content

    def _file_text(self, key: str, origin: Origin) -> str:
        if (content := self._file(key, origin)) is None:
            return ""
        return decode(as_bytes(content), self._suite.where(self.templates.path(key, origin)))

    # Once every case is made

    def notes(self) -> Iterator[str]:
        yield from self._json_cases.notes()
        yield from (f"Skipped by {each}." for each in self._conditions["skip_if"].account())

    def warnings(self, drafts: Sequence[Draft]) -> Iterator[str]:
        """Of what the recipe names and no case has. Raises InputError for the worst of that."""
        self.templates.check_placeholders()
        doubts = list(self._json_cases.warnings(Counter(draft.valid for draft in drafts)))
        # They are about the recipe, and nobody who runs a built-in one can mend it.
        if drafts and not self._suite.built_in:
            yield from doubts
            yield from map("No record has the field {!r}, which the recipe names.".format, self._unseen)
        yield from self._doubts_on_conditions()

    def _doubts_on_conditions(self) -> Iterator[str]:
        suite, outputs = self._suite, {name.removesuffix(".*") for name in self._recipe.output_names}
        for key, conditions in self._conditions.items():
            # A copy of a published suite, or a part of any, need not have every sort of record.
            for problem in () if suite.built_in or suite.tree.whole else conditions.idle():
                if key in ("valid_if", "invalid_if"):
                    raise InputError(
                        f"{suite.name}: {problem}. Check the field's name and value, or remove it."
                    )
                yield f"The recipe's {problem}."
            for name in sorted(conditions.blank - outputs):
                yield (
                    f"The recipe's {key} has 'has {name}', which holds even where that field is false, null "
                    f"or empty. To go by its value, write a condition such as '{name} = true' or "
                    f"'{name} != null'."
                )
