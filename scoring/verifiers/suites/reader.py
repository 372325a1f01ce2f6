"""Reads a suite by its recipe: chooses what is a case, and gives an account of everything else."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from scoring.atlas.outline import BY_RECIPE
from scoring.core.cases import Case
from scoring.core.display import counted
from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.inputs import listed
from scoring.inputs.trees import as_bytes
from scoring.kind import Reading
from scoring.verifiers.artifacts import CHECKER_FILE, FIELDS, FIXTURES, Artifact, AtlasFacts, expected_names
from scoring.verifiers.rules.outputs import format_fault, output_formats, usable_modes
from scoring.verifiers.rules.verdicts import NO_OUTPUT, OUTPUT, Rules
from scoring.verifiers.suites.drafts import Draft, Drafter
from scoring.verifiers.suites.matching import Match, SuiteFiles
from scoring.verifiers.suites.names import NOT_CASES, hide_telling_extensions, housekeeping_files
from scoring.verifiers.suites.patterns import first_match
from scoring.verifiers.suites.recipe import LABEL_FILE_KEYS, OUTPUT_KEYS, RECIPE_FILE
from scoring.verifiers.suites.records import RecordReader
from scoring.verifiers.suites.templates import Origin

NO_FAMILY = "general"


class RecipeReader:
    _why_skipped = "Skipped, as the recipe says"
    _if_ids_clash = "Give the recipe an id that tells them apart."
    _no_mention: Sequence[str] = (RECIPE_FILE,)

    def __init__(self, suite: SuiteFiles, drafter: Drafter, limits: Limits) -> None:
        self._suite, self._recipe, self._drafter, self._limits = suite, suite.recipe, drafter, limits
        self._notes: list[str] = []
        self._warnings: list[str] = []

    def read(self) -> Reading:
        drafts = self._drafts(matches := self._chosen_matches())
        outputs, fixtures = self._outputs(drafts), self._fixtures()
        if self._recipe.tag_folders and not self._drafter.tag_files:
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
            self._drafter.named[name] = "list"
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
            (match.path, self._drafter.templates.path(key, Origin(match), template))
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
        self._drafter.named |= {match.path: "files" for match in suite.matches}
        records = RecordReader(self._recipe, self._limits.json_depth)
        for match in matches:
            for record in records.read(suite.read(match.path), suite.where(match.path)):
                yield Origin(match, record)
        self._notes += records.notes()

    def _drafts(self, matches: Iterable[Match]) -> list[Draft]:
        suite, drafts, places = self._suite, [], dict[str, str]()
        for origin in self._origins(matches):
            if not (draft := self._drafter.draft(origin)):
                continue
            drafts.append(draft)
            if draft.id in places:
                raise InputError(
                    f"{self._drafter.templates.where(origin)} would have the id {draft.id!r}, "
                    f"as {places[draft.id]} has. {self._if_ids_clash}"
                )
            places[draft.id] = origin.match.path + origin.place
            # The number of files has a limit of its own, but one file can hold any number of records.
            if origin.record and len(drafts) > self._limits.cases:
                raise InputError(
                    f"{suite.tree.name} has more than the limit of {self._limits.cases:,} cases."
                )
        self._notes += self._drafter.notes()
        self._warnings += self._drafter.warnings(drafts)
        return drafts

    # The suite as a whole

    def _outputs(self, drafts: list[Draft]) -> Sequence[str]:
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
        secret = {*(match.path for match in self._suite.matches), *self._drafter.named}
        if fixtures := self._suite.fixtures(secret):
            self._notes.append(f"Shared files, which every program can read: {len(fixtures):,}.")
        elif folder := self._recipe.fixtures:
            self._warnings.append(f"The folder of shared files, {folder}, is missing or empty.")
        return fixtures

    def _account_for_files(self, matches: list[Match], *, has_fixtures: bool) -> None:
        suite = self._suite
        self._note(self._why_skipped, sorted(suite.skipped))
        known = {*(match.path for match in suite.matches), *suite.skipped, *self._no_mention}
        known.update(self._drafter.named, self._drafter.tag_files)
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
        if CHECKER_FILE in unread and self._recipe.output_key:
            yield f"{CHECKER_FILE} is not used, since the recipe does not say exercise = true."

    def _note(self, reason: str, paths: list[str]) -> None:
        if paths:
            self._notes.append(f"{reason}: {listed(paths)}.")
