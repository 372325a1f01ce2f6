"""Makes cases from the files that a recipe matched, and gives an account of the other files."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from scoring.atlas.outline import BY_RECIPE
from scoring.core.cases import Case
from scoring.core.display import counted, printable
from scoring.core.errors import InputError
from scoring.core.limits import MB, Limits
from scoring.inputs import ABSENT, decode, listed, parents
from scoring.inputs.trees import as_bytes, size_of
from scoring.kind import Reading
from scoring.verifiers.artifacts import FIELDS, FIXTURES, Artifact, AtlasFacts, expected_names, suffix_of
from scoring.verifiers.exact_json import write_json
from scoring.verifiers.rules.outputs import format_fault, output_formats, usable_modes
from scoring.verifiers.rules.verdicts import NO_OUTPUT, OUTPUT, Rules
from scoring.verifiers.suites.conditions import Conditions
from scoring.verifiers.suites.json_cases import JsonCases
from scoring.verifiers.suites.matching import Match, SuiteFiles
from scoring.verifiers.suites.names import NOT_CASES, hide_telling_extensions, housekeeping_files
from scoring.verifiers.suites.patterns import first_match
from scoring.verifiers.suites.recipe import (
    LABEL_CONDITIONS,
    LABEL_FILE_KEYS,
    OUTPUT_KEYS,
    PLACEHOLDER,
    RAW_INPUT_KEYS,
    RECIPE_FILE,
    UP_TO,
)
from scoring.verifiers.suites.records import Record, RecordReader, raw_bytes

NO_FAMILY = "general"
_LONGEST_NAME, _LONGEST_TITLE = 255, 10_000
# Records inherit fields and cases can share a file, so a small suite could otherwise make a huge atlas.
_MOST_GROWTH, _FREE_BYTES = 64, 32 * MB


class Origin(NamedTuple):
    """The file, or the record in a file, that a case is made from."""

    match: Match
    record: Record | None = None

    @property
    def place(self) -> str:
        return f", record {self.record.number}" if self.record and self.record.number else ""

    @property
    def default_id(self) -> str:
        """The path, without its extension if the pattern spells that out, and then the record's number."""
        path, suffix = self.match.path, self.match.suffix
        stem = path.removesuffix(suffix) if self.match.pattern.endswith(suffix) else path
        return f"{stem}/{self.record.number}".rstrip("/") if self.record else stem

    def field(self, name: str) -> Any:
        """A record's field. One that is a value in an object has its own `key`, unless a field hides that."""
        if not self.record:
            return ABSENT
        value = self.record.get(name)
        return self.record.key if value is ABSENT and name == "key" and self.record.key else value

    def stated(self, name: str) -> Any:
        """A capture, or else a field."""
        return self.match.values[name] if name in self.match.values else self.field(name)

    def value(self, name: str) -> Any:
        """What `{name}` stands for: a capture, or else a field, or else a part of the path."""
        if (value := self.stated(name)) is not ABSENT:
            return value
        match name:
            case "file":
                return self.match.path
            case "folder":
                return self.match.path.rpartition("/")[0]
            case "stem":
                return self.match.path.rpartition("/")[2].removesuffix(self.match.suffix)
            case "number" | "key" if self.record:
                return getattr(self.record, name)
        return ABSENT


@dataclass(slots=True)
class _Draft:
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


class RecipeReader:
    _why_skipped = "Skipped, as the recipe says"
    _if_ids_clash = "Give the recipe an id that tells them apart."
    _no_mention: Sequence[str] = (RECIPE_FILE,)

    def __init__(self, suite: SuiteFiles, limits: Limits) -> None:
        self._suite, self._recipe, self._limits = suite, suite.recipe, limits
        self._labels, self._folder_tags = suite.recipe.labels, suite.tags_by_path()
        self._spent = 0
        self._named: dict[str, str] = {}
        """The files that the recipe's keys led to, each with the key."""
        self._tag_files: set[str] = set()
        """The files in tag folders that gave a case a tag."""
        self._resolved: dict[tuple[str, str], bool] = {}
        """For each key and placeholder, whether any case had a value for it."""
        keys = ("skip_if", *LABEL_CONDITIONS)
        self._conditions = {key: Conditions(key, getattr(self._recipe, key)) for key in keys}
        self._json_cases, self._label_names = JsonCases(self._recipe), self._recipe.label_names
        outputs = [name.removesuffix(".*") for name in self._recipe.output_names]
        self._unseen = dict.fromkeys([*self._recipe.json_fields, *(outputs if outputs[1:] else ())])
        """The fields that a record may lack, less those that one has had. A misspelt name stays."""
        self._notes: list[str] = []
        self._warnings: list[str] = []

    def read(self) -> Reading:
        drafts = self._drafts(matches := self._chosen_matches())
        outputs, fixtures = self._outputs(drafts), self._fixtures()
        if self._recipe.tag_folders and not self._tag_files:
            self._warnings.append(
                f"The recipe's tag_folders gives no case a tag. Each folder {self._recipe.tag_folders} "
                "must repeat the whole paths of its cases."
            )
        self._account_for_files(matches, has_fixtures=bool(fixtures))

        cases, files = [], {}
        has_families, stated = any(draft.family for draft in drafts), self._recipe.extension
        suffix = stated and f".{stated.lstrip('.')}"
        for draft in drafts:
            artifact = Artifact(draft.valid, draft.suffix if suffix is None else suffix)
            groups = {"family": draft.family or NO_FAMILY} if has_families else {}
            if draft.valid is False:
                groups["defect"] = draft.defect or groups.get("family", draft.id)
            cases.append(
                Case(draft.id, artifact._asdict(), artifact.sides, groups, draft.title, tags=draft.tags)
            )
            files[draft.id] = {artifact.name: draft.content}
            files[draft.id] |= zip(expected_names(len(draft.expected)), draft.expected, strict=True)
        features = [BY_RECIPE, *(f"output={each}" for each in outputs), *([FIXTURES] if fixtures else [])]
        reading = Reading(
            cases,
            files,
            notes=self._notes,
            warnings=self._warnings,
            prepared=AtlasFacts().stored,
            shared_files=fixtures,
            features=[*features, *(FIELDS + name for name in self._recipe.json_fields)],
            rules=self._rules(outputs),
            built_in_recipe=self._suite.choice,
        )
        return reading if self._recipe.keep_extensions else hide_telling_extensions(reading)

    # Which files and records are cases

    def _chosen_matches(self) -> list[Match]:
        """Less the files that are no cases, and those that a list leaves out."""
        suite, recipe = self._suite, self._recipe
        matches = [match for match in suite.matches if match.path != RECIPE_FILE]
        matches = matches if recipe.has_records else self._case_files(matches)
        variant = f", for {recipe.variant}," if recipe.variant else ""
        top = suite.top or "the top folder"
        self._notes.append(f"{suite.name}{variant} matched {counted(len(matches), 'file')} in {top}.")
        if recipe.list_file:
            name, wanted = suite.listed_paths()
            self._named[name] = "list"
            if missing := sorted(wanted - suite.paths.keys()):
                self._warnings.append(f"{name} lists files that are not in the suite: {listed(missing)}.")
            self._note(f"Not in the list {name}", [each.path for each in matches if each.path not in wanted])
            matches = [match for match in matches if match.path in wanted]
        return list(filter(suite.is_kept, matches))

    def _case_files(self, matches: list[Match]) -> list[Match]:
        """Less the files that belong to another case, and those such as a README."""
        templates = [(key, getattr(self._recipe, key)) for key in (*LABEL_FILE_KEYS, "title_file")]
        templates += [("output_file", template) for template in self._recipe.output_file]
        named = (
            (match.path, self._path(key, Origin(match), template))
            for match in matches
            for key, template in templates
            if template
        )
        companions = {path for own, path in named if path != own}
        others = housekeeping_files([match.path for match in matches if match.path not in companions])
        self._note(NOT_CASES, sorted(others))
        left_out = companions | others
        return [match for match in matches if match.path not in left_out]

    def _origins(self, matches: Iterable[Match]) -> Iterator[Origin]:
        suite = self._suite
        if not self._recipe.has_records:
            yield from map(Origin, matches)
            return
        self._named |= {match.path: "files" for match in suite.matches}
        records = RecordReader(self._recipe, self._limits.json_depth)
        for match in matches:
            for record in records.read(suite.read(match.path), suite.where(match.path)):
                yield Origin(match, record)
        self._notes += records.notes()

    def _drafts(self, matches: Iterable[Match]) -> list[_Draft]:
        suite, drafts, places = self._suite, [], dict[str, str]()
        for origin in self._origins(matches):
            if self._holds("skip_if", origin):
                continue
            drafts.append(draft := self._draft(origin))
            if draft.id in places:
                raise InputError(
                    f"{self._where(origin)} would have the id {draft.id!r}, as {places[draft.id]} has. "
                    + self._if_ids_clash
                )
            places[draft.id] = origin.match.path + origin.place
            # The number of files has a limit of its own, but one file can hold any number of records.
            if origin.record and len(drafts) > self._limits.cases:
                raise InputError(
                    f"{suite.tree.name} has more than the limit of {self._limits.cases:,} cases."
                )
        self._account_for_names(drafts)
        self._account_for_conditions()
        return drafts

    def _holds(self, key: str, origin: Origin) -> bool:
        if not (conditions := self._conditions[key]):
            return False
        with self._about(origin):
            return conditions.hold(origin.stated, origin.default_id)

    # The parts of one case

    def _draft(self, origin: Origin) -> _Draft:
        valid = self._label(origin)
        suffix, content = self._input(origin, valid)
        return _Draft(
            id=self._id(origin),
            valid=valid,
            suffix=suffix,
            content=content,
            expected=self._expected(origin) if valid else (),
            title=self._title(origin),
            family=self._family(origin),
            defect=self._name("defect", self._fill("defect", origin), origin) if valid is False else "",
            tags=self._tags(origin),
        )

    def _id(self, origin: Origin) -> str:
        return self._name("id", self._fill("id", origin) if self._recipe.id else origin.default_id, origin)

    def _family(self, origin: Origin) -> str:
        return self._name("family", self._fill("family", origin), origin)

    def _title(self, origin: Origin) -> str:
        recipe = self._recipe
        title = self._file_text("title_file", origin) if recipe.title_file else self._fill("title", origin)
        return printable(title.strip()[:_LONGEST_TITLE])

    def _input(self, origin: Origin, valid: bool | None) -> tuple[str, Path | bytes]:
        """The extension and the content of what a program gets."""
        suite, recipe = self._suite, self._recipe
        if recipe.json_fields:
            for name in recipe.fields:
                if name not in (*recipe.optional_fields, *recipe.stand_ins):
                    self._required("fields", name, origin)
            with self._about(origin):
                made = self._json_cases.make(lambda name: self._field(name, origin), valid)
            return ".json", self._json(made, origin)
        for key in RAW_INPUT_KEYS:
            if name := getattr(recipe, key):
                content = self._raw(key, name, self._required(key, name, origin), origin)
                return ".txt" if key == "input_text" else ".bin", content
        path = self._path("input_file", origin) if recipe.input_file else origin.match.path
        if path not in suite.paths:
            raise InputError(f"{self._where(origin)}: its input_file, {path}, is not in the suite.")
        if (key := self._named.setdefault(path, "input_file")) in ("files", *LABEL_FILE_KEYS):
            raise InputError(f"{suite.name}: {path} is a case, and {key} takes a label from it.")
        if recipe.input_file:
            self._spend(size_of(suite.content(path)))
        return suffix_of(path), suite.content(path)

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
                f"{self._where(origin)} fits neither valid_if nor invalid_if. "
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
        word = self._file_text(key, origin) if recipe.label_file else self._fill(key, origin)
        if (word := word.strip().lower()) not in self._labels:
            if not word and recipe.default_label:
                return self._labels[recipe.default_label]
            found = f"the label {word[:80]!r}" if word else "no label"
            remedy = "" if word else ' If that means one of them, say so, as in default_label = "valid".'
            raise InputError(
                f"{self._where(origin)} has {found}, by {key} = {getattr(recipe, key)!r}. "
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
            return [self._json(found, origin)] if found else []
        values = [
            (name, item)
            for name, value in found.items()
            for item in (value if name.endswith(".*") and isinstance(value, list) else [value])
        ]
        if key == "output_json":
            return [self._json(value, origin) for _, value in values]
        return [self._raw(key, name, value, origin) for name, value in values if value is not None]

    def _tags(self, origin: Origin) -> Sequence[str]:
        if not (self._folder_tags or self._recipe.tags):
            return ()
        found: dict[str, str] = {}
        for path in (origin.match.path, *parents(origin.match.path)):
            found |= self._folder_tags.get(path, {})
        self._tag_files.update(found)
        tags = sorted(set(found.values()))
        for template in self._recipe.tags:
            whole = UP_TO not in template and PLACEHOLDER.fullmatch(template)
            if whole and isinstance(items := self._value("tags", whole[1], origin), list):
                tags += (self._text(item, origin) for item in items)
            else:
                tags += self._fill("tags", origin, template).replace(",", " ").split()
        return list(dict.fromkeys(filter(None, (self._name("tags", tag, origin) for tag in tags))))

    # Templates

    def _value(self, key: str, name: str, origin: Origin) -> Any:
        value = self._recipe.variant if name == "variant" and self._recipe.variant else origin.value(name)
        self._resolved[key, name] = self._resolved.get((key, name), False) or value is not ABSENT
        return value

    def _fill(self, key: str, origin: Origin, template: str = "") -> str:
        text, placeholders = _parts(template or getattr(self._recipe, key))
        for placeholder, following in placeholders:
            name, _, end = placeholder.partition(UP_TO)
            value = self._value(key, name, origin)
            whole = "null" if value is None and key == "label" else self._text(value, origin)
            text += (whole.partition(end)[0] if end else whole) + following
        return text

    def _text(self, value: Any, origin: Origin) -> str:
        if value is ABSENT or value is None:
            text = ""
        elif isinstance(value, str):
            text = value
        else:
            text = (value if isinstance(value, bytes) else self._json(value, origin)).decode()
        self._spend(len(text) + 1)
        return text

    def _name(self, key: str, text: str, origin: Origin) -> str:
        if len(text := text.strip()) > _LONGEST_NAME or (key == "id" and not text):
            problem = f"is longer than {_LONGEST_NAME} characters" if text else "is empty"
            raise InputError(f"{self._where(origin)}: what the recipe's {key} gives {problem}.")
        return printable(text)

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
                f"{self._where(origin)} has no field {name!r}, which the recipe's {key} names. "
                f"It has: {listed([each[:40] for each in own], 12)}. {remedy}"
            )
        return value

    def _json(self, value: Any, origin: Origin) -> bytes:
        with self._about(origin):
            content = write_json(value)
        self._spend(len(content))
        return content

    def _raw(self, key: str, name: str, value: Any, origin: Origin) -> bytes:
        try:
            content = raw_bytes(value, key.partition("_")[2])
        except ValueError as error:
            remedy = "Use fields, or name one item"
            if key in OUTPUT_KEYS:
                remedy = f"Use output_json, or {name}.* if each item is acceptable"
            remedy = f" {remedy}." if isinstance(value, dict | list) else ""
            raise InputError(f"{self._where(origin)}: {name}, which {key} names, {error}.{remedy}") from None
        self._spend(len(content))
        return content

    @contextmanager
    def _about(self, origin: Origin) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise InputError(
                f"{self._where(origin)}: {error}. Mend it, or leave it out with skip_if."
            ) from None

    def _path(self, key: str, origin: Origin, template: str = "") -> str:
        return self._suite.relative(self._fill(key, origin, template), key)

    def _file(self, key: str, origin: Origin, template: str = "") -> Path | bytes | None:
        if (path := self._path(key, origin, template)) not in self._suite.paths:
            return None
        if key in LABEL_FILE_KEYS or path not in self._named:
            self._named[path] = key
        self._spend(size_of(content := self._suite.content(path)))
        return content

    def _file_text(self, key: str, origin: Origin) -> str:
        if (content := self._file(key, origin)) is None:
            return ""
        return decode(as_bytes(content), self._suite.where(self._path(key, origin)))

    def _spend(self, size: int) -> None:
        self._spent += size
        if self._spent > _FREE_BYTES and self._spent > _FREE_BYTES + _MOST_GROWTH * self._suite.size:
            raise InputError(
                f"{self._suite.name} would make cases of over {_MOST_GROWTH} times the suite's size. "
                "Put what many cases share in a folder, and name it as the recipe's fixtures."
            )

    def _where(self, origin: Origin) -> str:
        return self._suite.where(origin.match.path) + origin.place

    # The suite as a whole

    def _account_for_names(self, drafts: list[_Draft]) -> None:
        """The placeholders and fields that cases lack."""
        for (key, name), resolved in self._resolved.items():
            if not resolved and key in self._recipe.model_fields_set:
                raise InputError(f"{self._suite.name}: {key} uses {{{name}}}, for which no case has a value.")
        self._notes += self._json_cases.notes()
        doubts = list(self._json_cases.warnings(Counter(draft.valid for draft in drafts)))
        # They are about the recipe, and nobody who runs a built-in one can mend it.
        if drafts and not self._suite.built_in:
            self._warnings += doubts
            self._warnings += map(
                "No record has the field {!r}, which the recipe names.".format, self._unseen
            )

    def _account_for_conditions(self) -> None:
        suite, outputs = self._suite, {name.removesuffix(".*") for name in self._recipe.output_names}
        self._notes += [f"Skipped by {each}." for each in self._conditions["skip_if"].account()]
        for key, conditions in self._conditions.items():
            # A copy of a published suite, or a part of any, need not have every sort of record.
            for problem in () if suite.built_in or suite.tree.whole else conditions.idle():
                if key in ("valid_if", "invalid_if"):
                    raise InputError(
                        f"{suite.name}: {problem}. Check the field's name and value, or remove it."
                    )
                self._warnings.append(f"The recipe's {problem}.")
            self._warnings += [
                f"The recipe's {key} has 'has {name}', which holds even where that field is false, null or "
                f"empty. To go by its value, write a condition such as '{name} = true' or '{name} != null'."
                for name in sorted(conditions.blank - outputs)
            ]

    def _outputs(self, drafts: list[_Draft]) -> Sequence[str]:
        """The formats that all the expected outputs are in."""
        key, counts = self._recipe.output_key, Counter(len(draft.expected) for draft in drafts)
        if lacking := key and [draft.id for draft in drafts if draft.valid and not draft.expected]:
            self._warnings.append(
                f"The recipe's {key} finds no output for {counted(len(lacking), 'valid case')}, "
                f"which only have to be accepted: {listed(lacking)}."
            )
        if having := len(drafts) - counts[0]:
            several = f" Cases with several that are acceptable: {having - counts[1]:,}."
            self._notes.append(f"Expected outputs: {having:,}.{several if having > counts[1] else ''}")
        formats = output_formats(as_bytes(each) for draft in drafts for each in draft.expected)
        stated = Rules.read(self._recipe.rules).output
        mode = stated.mode if stated else "json-stream"
        if not formats or mode in usable_modes([f"output={each}" for each in formats]):
            return formats
        faults = (
            f"the expected output of {draft.id} is not in the format {mode}: {fault}"
            for draft in drafts
            for each in draft.expected
            if (fault := format_fault(mode, as_bytes(each)))
        )
        if (first := next(faults, None)) and stated:
            raise InputError(
                f"{self._suite.name}: {first}. Mend it, skip the case, or give another rule {OUTPUT.name}."
            )
        return formats if first else [mode, *formats]

    def _rules(self, outputs: Sequence[str]) -> dict[str, str]:
        """Expected outputs are compared unless the recipe says not to, by default in their own format."""
        rules = dict(self._recipe.rules)
        if outputs:
            rules.setdefault(OUTPUT.name, OUTPUT_KEYS[self._recipe.output_key] or outputs[-1])
        elif self._suite.built_in and OUTPUT.name in rules:
            # This copy of the suite was made without them, and has a warning for that.
            rules[OUTPUT.name] = NO_OUTPUT
        return rules

    def _fixtures(self) -> dict[str, Path | bytes]:
        fixtures = self._suite.fixtures({*(match.path for match in self._suite.matches), *self._named})
        if fixtures:
            self._notes.append(f"Shared files, which every program can read: {len(fixtures):,}.")
        elif folder := self._recipe.fixtures:
            self._warnings.append(f"The folder of shared files, {folder}, is missing or empty.")
        return fixtures

    def _account_for_files(self, matches: list[Match], *, has_fixtures: bool) -> None:
        suite = self._suite
        self._note(self._why_skipped, sorted(suite.skipped))
        known = {*(match.path for match in suite.matches), *self._named, *suite.skipped, *self._tag_files}
        known.update(self._no_mention)
        shared = f"{self._recipe.fixtures.strip('/')}/" if has_fixtures else "/"
        unread = [path for path in suite.paths if path not in known and not path.startswith(shared)]
        self._note("Not matched, and not read", unread)
        outside = sorted(suite.whole.files.keys() - set(suite.paths.values()))
        self._note(f"Outside {suite.top or 'the top folder'}, and not read", outside)
        self._warnings += self._doubts(matches, unread)

    def _doubts(self, matches: list[Match], unread: list[str]) -> Iterator[str]:
        """Warnings about files that may have been taken for what they are not."""
        loose = self._suite.patterns(self._recipe.files, any_label=True)
        if alike := [path for path in unread if first_match(loose, path)]:
            yield f"These look like cases, but have no label that the recipe knows: {listed(alike)}."

    def _note(self, reason: str, paths: list[str]) -> None:
        if paths:
            self._notes.append(f"{reason}: {listed(paths)}.")


@lru_cache
def _parts(template: str) -> tuple[str, list[tuple[str, str]]]:
    """The text that it starts with, and each placeholder's name with the text that follows it."""
    start, *rest = PLACEHOLDER.split(template)
    return start, list(zip(rest[::2], rest[1::2], strict=True))
