"""Makes cases from the files that a recipe matched, and gives an account of the other files."""

from collections.abc import Iterable, Iterator, Sequence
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
from scoring.verifiers.artifacts import EXPECTED, FIXTURES, Artifact, AtlasFacts, suffix_of
from scoring.verifiers.exact_json import write_json
from scoring.verifiers.rules.outputs import output_formats
from scoring.verifiers.rules.verdicts import NO_OUTPUT, OUTPUT
from scoring.verifiers.suites.matching import Match, SuiteFiles
from scoring.verifiers.suites.names import NOT_CASES, hide_telling_extensions, housekeeping_files
from scoring.verifiers.suites.patterns import first_match
from scoring.verifiers.suites.recipe import LABEL_FILE_KEYS, OUTPUT_KEYS, PLACEHOLDER, RECIPE_FILE
from scoring.verifiers.suites.records import Record, read_records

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

    def value(self, name: str) -> Any:
        """What `{name}` stands for: a capture, or else a field, or else a part of the path."""
        if name in self.match.values:
            return self.match.values[name]
        if self.record and (value := self.record.get(name)) is not ABSENT:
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
    expected: Path | bytes | None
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
            if draft.expected is not None:
                files[draft.id][EXPECTED] = draft.expected
        reading = Reading(
            cases,
            files,
            notes=self._notes,
            warnings=self._warnings,
            prepared=AtlasFacts().stored,
            shared_files=fixtures,
            features=[BY_RECIPE, *(f"output={each}" for each in outputs), *([FIXTURES] if fixtures else [])],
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
        keys = [key for key in (*LABEL_FILE_KEYS, "title_file", "output_file") if getattr(self._recipe, key)]
        named = ((match.path, self._path(key, Origin(match))) for match in matches for key in keys)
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
        for match in matches:
            content, where = suite.read(match.path), suite.where(match.path)
            for record in read_records(content, where, self._recipe.records, self._limits.json_depth):
                yield Origin(match, record)

    def _drafts(self, matches: Iterable[Match]) -> list[_Draft]:
        suite, drafts, places = self._suite, [], dict[str, str]()
        for origin in self._origins(matches):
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
        for (key, name), resolved in self._resolved.items():
            if not resolved and key in self._recipe.model_fields_set:
                raise InputError(f"{suite.name}: {key} uses {{{name}}}, for which no case has a value.")
        return drafts

    # The parts of one case

    def _draft(self, origin: Origin) -> _Draft:
        valid = self._label(origin)
        suffix, content = self._input(origin)
        title = self._title(origin)
        return _Draft(
            id=self._id(origin),
            valid=valid,
            suffix=suffix,
            content=content,
            expected=self._expected(origin) if valid else None,
            title=title,
            family=self._family(origin),
            defect=self._name("defect", self._fill("defect", origin), origin) if valid is False else "",
            tags=self._tags(origin),
        )

    def _id(self, origin: Origin) -> str:
        return self._name("id", self._fill("id", origin) if self._recipe.id else _default_id(origin), origin)

    def _family(self, origin: Origin) -> str:
        return self._name("family", self._fill("family", origin), origin)

    def _title(self, origin: Origin) -> str:
        recipe = self._recipe
        title = self._file_text("title_file", origin) if recipe.title_file else self._fill("title", origin)
        return printable(title.strip()[:_LONGEST_TITLE])

    def _input(self, origin: Origin) -> tuple[str, Path | bytes]:
        """The extension and the content of what a program gets."""
        suite, recipe = self._suite, self._recipe
        if recipe.fields:
            return ".json", self._json({name: self._field(name, origin) for name in recipe.fields})
        path = self._path("input_file", origin) if recipe.input_file else origin.match.path
        if path not in suite.paths:
            raise InputError(f"{self._where(origin)}: its input_file, {path}, is not in the suite.")
        if (key := self._named.setdefault(path, "input_file")) in ("files", *LABEL_FILE_KEYS):
            raise InputError(f"{suite.name}: {path} is a case, and {key} takes a label from it.")
        content = suite.content(path)
        if recipe.input_file:
            self._spend(size_of(content))
        return suffix_of(path), content

    def _label(self, origin: Origin) -> bool | None:
        recipe = self._recipe
        if recipe.default_label and not recipe.has_label:
            return self._labels[recipe.default_label]
        if recipe.valid_if_exists:
            return self._file("valid_if_exists", origin) is not None
        if recipe.invalid_if_exists:
            return self._file("invalid_if_exists", origin) is None
        key = "label_file" if recipe.label_file else "label"
        word = self._file_text(key, origin) if recipe.label_file else self._fill(key, origin)
        if (word := word.strip().lower()) not in self._labels:
            found = f"the label {word[:80]!r}" if word else "no label"
            raise InputError(
                f"{self._where(origin)} has {found}, by {key} = {getattr(recipe, key)!r}. "
                f"The recipe's valid, invalid and either allow: {', '.join(map(repr, self._labels))}."
            )
        return self._labels[word]

    def _expected(self, origin: Origin) -> Path | bytes | None:
        recipe = self._recipe
        if recipe.output_file:
            return self._file("output_file", origin)
        name = recipe.output_text or recipe.output_json
        if not (name and origin.record) or (value := origin.record.get(name)) is ABSENT:
            return None
        if recipe.output_json or isinstance(value, bytes | bool):
            return self._json(value)
        if isinstance(value, dict | list):
            raise InputError(f"{self._where(origin)}: {name} is not text. Use output_json, not output_text.")
        self._spend(len(value or ""))
        return None if value is None else value.encode("utf-8", "surrogatepass")

    def _tags(self, origin: Origin) -> Sequence[str]:
        if not (self._folder_tags or self._recipe.tags):
            return ()
        found: dict[str, str] = {}
        for path in (origin.match.path, *parents(origin.match.path)):
            found |= self._folder_tags.get(path, {})
        self._tag_files.update(found)
        tags = sorted(set(found.values()))
        for template in self._recipe.tags:
            whole = PLACEHOLDER.fullmatch(template)
            if whole and isinstance(items := self._value("tags", whole[1], origin), list):
                tags += map(self._text, items)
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
        for name, following in placeholders:
            value = self._value(key, name, origin)
            text += ("null" if value is None and key == "label" else self._text(value)) + following
        return text

    def _text(self, value: Any) -> str:
        if value is ABSENT or value is None:
            text = ""
        elif isinstance(value, str):
            text = value
        else:
            text = (value if isinstance(value, bytes) else self._json(value)).decode()
        self._spend(len(text) + 1)
        return text

    def _name(self, key: str, text: str, origin: Origin) -> str:
        if len(text := text.strip()) > _LONGEST_NAME or (key == "id" and not text):
            problem = f"is longer than {_LONGEST_NAME} characters" if text else "is empty"
            raise InputError(f"{self._where(origin)}: what the recipe's {key} gives {problem}.")
        return printable(text)

    def _field(self, name: str, origin: Origin) -> Any:
        if not origin.record or (value := origin.record.get(name)) is ABSENT:
            raise InputError(f"{self._where(origin)} has no field {name!r}, which the recipe's fields names.")
        return value

    def _json(self, value: Any) -> bytes:
        content = write_json(value)
        self._spend(len(content))
        return content

    def _path(self, key: str, origin: Origin) -> str:
        return self._suite.relative(self._fill(key, origin), key)

    def _file(self, key: str, origin: Origin) -> Path | bytes | None:
        if (path := self._path(key, origin)) not in self._suite.paths:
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

    def _outputs(self, drafts: list[_Draft]) -> Sequence[str]:
        """The formats that all the expected outputs are in."""
        keys = self._recipe.model_fields_set & set(OUTPUT_KEYS)
        outputs = [draft.expected for draft in drafts if draft.expected is not None]
        if lacking := keys and [draft.id for draft in drafts if draft.valid and draft.expected is None]:
            self._warnings.append(
                f"The recipe's {min(keys)} finds no output for {counted(len(lacking), 'valid case')}, "
                f"which only have to be accepted: {listed(lacking)}."
            )
        if outputs:
            self._notes.append(f"Expected outputs: {len(outputs):,}.")
        return output_formats(map(as_bytes, outputs))

    def _rules(self, outputs: Sequence[str]) -> dict[str, str]:
        """Expected outputs are compared unless the recipe says not to, by default in their own format."""
        recipe, rules = self._recipe, dict(self._recipe.rules)
        if outputs:
            richest = outputs[-1]
            rules.setdefault(
                OUTPUT.name, "text" if recipe.output_text else "json" if recipe.output_json else richest
            )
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


def _default_id(origin: Origin) -> str:
    """The path, without its extension if the pattern spells that out, and then the record's number."""
    path, suffix = origin.match.path, origin.match.suffix
    stem = path.removesuffix(suffix) if origin.match.pattern.endswith(suffix) else path
    return f"{stem}/{origin.record.number}".rstrip("/") if origin.record else stem
