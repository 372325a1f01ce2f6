"""Finds and reads a programming exercise: its samples, statement, checker and settings, beside its cases."""

import ast
import hashlib
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from scoring.atlas.outline import EXERCISE
from scoring.core.cases import Case, Visibility
from scoring.core.display import counted
from scoring.core.errors import InputError
from scoring.core.limits import KB, Limits
from scoring.inputs import Tree, decode, listed
from scoring.inputs.trees import as_bytes, size_of
from scoring.kind import Reading
from scoring.verifiers.artifacts import CHECKER_FILE, EXPECTED, SAMPLE, Artifact, AtlasFacts
from scoring.verifiers.rules.validator_flags import rules_of_flags
from scoring.verifiers.rules.verdicts import OUTPUT, TOLERANCE
from scoring.verifiers.suites.drafts import Drafter
from scoring.verifiers.suites.matching import Match, SuiteFiles
from scoring.verifiers.suites.problem_package import PROBLEM_FILE, ProblemPackage
from scoring.verifiers.suites.reader import RecipeReader
from scoring.verifiers.suites.recipe import RECIPE_FILE, built_in_recipes
from scoring.verifiers.suites.templates import Origin

PACKAGE, FOLDER = "problem-package", "in-out"
"""The names of the built-in recipes."""
_SECRET = "data/secret/"
_ANSWERS = (".ans", ".out", ".ANS", ".OUT")
_IN_PACKAGE = re.compile(r"((?:.*?/)??)data/(?:sample|secret)/.*\.(?:in|interaction)$")
_SAMPLE = re.compile(r"(?:^|/)\d*[-_. ]?(?:sample|example)s?[-_. ]?\d*(?:/|$)", re.IGNORECASE)
_KEPT_BACK = re.compile("secret|hidden|private", re.IGNORECASE)
_STATEMENT = re.compile(
    r"(?:(?:problem_)?statement/)?(?:problem|statement)(\.[a-zA-Z-]{2,8})?\.(md|tex|pdf)", re.IGNORECASE
)
_NO_POINTS = "The statement's points do not apply here: every case counts alike."
_CHECKED = (
    "A checker judges each output here. Downloads lack it, so at home only the expected output is right."
)
_SHOWN_SAMPLES, _SHOWN_BYTES = 5, 2 * KB
_NOT_IN_TEXT = re.compile(rb"[\0-\x08\x0e-\x19]")


def find_packages(tree: Tree) -> list[str]:
    """The top folders of the problem packages among these files."""
    tops = {found[1] for path in tree.files if (found := _IN_PACKAGE.match(path))}
    # The legacy version needs no problem.yaml, but does need its two groups.
    return [
        top.rstrip("/")
        for top in sorted(tops)
        if f"{top}{PROBLEM_FILE}" in (tree.whole or tree).files
        or all(f"{top}data/{group}" in tree.folders for group in ("sample", "secret"))
    ]


def locate_package(tree: Tree, tops: list[str]) -> SuiteFiles:
    if len(tops) > 1:
        raise InputError(
            f"{tree.name} holds several problems, and an atlas is one. "
            f"Name it as the folder to read (--root): {listed(tops)}."
        )
    return SuiteFiles(tree, tops[0], built_in_recipes()[PACKAGE], f"The recipe {PACKAGE}", PACKAGE)


def has_inputs_and_answers(tree: Tree) -> bool:
    whole = (tree.whole or tree).files
    stems = (path[:-3] for path in tree.files if path.endswith((".in", ".IN")))
    return any(stem + ending in whole for stem in stems for ending in _ANSWERS)


def _plain_text(file: Path | bytes) -> Path | bytes:
    """Without the byte-order mark, UTF-16 or CRLF of Windows, on which right solutions would fail."""
    content = text = as_bytes(file)
    if text.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        with suppress(UnicodeDecodeError):
            text = text.decode("utf-16").encode()
    text = text.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")
    return file if text == content or _NOT_IN_TEXT.search(text) else text


class _ExerciseDrafter(Drafter):
    def __init__(self, suite: SuiteFiles) -> None:
        super().__init__(suite)
        self.inputs: dict[str, str] = {}
        """The path of each case's input, by id."""

    def _id(self, origin: Origin) -> str:
        is_package = self._suite.built_in == PACKAGE
        case_id = super()._id(origin).removeprefix("data/" if is_package else "")
        if is_package and not case_id.startswith(("sample/", "secret/")):
            raise InputError(f"{self.templates.where(origin)} is in neither data/sample nor data/secret.")
        self.inputs[case_id] = self._input_path(origin)
        return case_id

    def _input(self, origin: Origin, valid: bool | None) -> tuple[str, Path | bytes]:
        suffix, content = super()._input(origin, valid)
        return suffix, _plain_text(content) if self._suite.built_in else content

    def _expected(self, origin: Origin) -> Sequence[Path | bytes]:
        if not self._suite.built_in:
            return super()._expected(origin)
        stem = self._recipe.output_file[0].removesuffix(".ans")
        files = (self._file("output_file", origin, stem + ending) for ending in _ANSWERS)
        return next(([_plain_text(file)] for file in files if file is not None), [])


class ExerciseReader(RecipeReader):
    def __init__(self, suite: SuiteFiles, limits: Limits) -> None:
        super().__init__(suite, drafter := _ExerciseDrafter(suite), limits)
        self._package, self._is_package = ProblemPackage(suite, limits), suite.built_in == PACKAGE
        self._inputs = drafter.inputs

    def read(self) -> Reading:
        package, reading = self._package, super().read()
        if lacking := [case.id for case in reading.cases if EXPECTED not in reading.files[case.id]]:
            raise InputError(
                f"{self._suite.tree.name} has no expected output for {listed(lacking)}. In an exercise, each "
                "case needs one, as NAME.ans or NAME.out beside NAME.in. With a checker it may be empty."
            )
        rules = {**reading.rules, **self._rules_of(_SECRET)}
        cases = [self._case(case, rules) for case in reading.cases]
        samples = [case for case in cases if case.visibility]
        facts = AtlasFacts(
            checker=self._checker, checker_limits=package.checker_limits, source_kb=package.source_kb
        )
        return replace(
            reading,
            cases=cases,
            notes=[*self._findings(cases, samples), *reading.notes],
            warnings=[*package.warnings, *reading.warnings],
            prepared=facts.stored,
            caveats=[
                text for text, holds in ((_NO_POINTS, package.has_points), (_CHECKED, self._checker)) if holds
            ],
            features=[*reading.features, EXERCISE, *([CHECKER_FILE] if self._checker else [])],
            rules=rules,
            limits=package.limits,
            description=self._description(reading, samples),
            built_in_recipe="",  # With one, the cases would be taken for a published suite's, and shown.
        )

    def _findings(self, cases: list[Case], samples: list[Case]) -> Iterator[str]:
        shown = (
            listed([case.id for case in samples]) or "none, unless it is called sample1.in or lies in sample/"
        )
        yield f"An exercise: cases arrive on standard input. Open to all: {shown}."
        if self._checker:
            yield f"{CHECKER_FILE} decides whether an output is right."
        yield from self._package.notes
        if own := [case.id for case in cases if "flags" in case.data[EXERCISE]]:
            yield f"Compared by validator flags of their own, whatever the rules: {listed(own)}."
        if unused := self._package.settings_not_applied():
            yield (
                f"Every case is run and counts alike, so these are not applied: {', '.join(unused)}. "
                "To rank by the weakest subtask, set the rule sides=family."
            )

    def _account_for_files(self, matches: list[Match], *, has_fixtures: bool) -> None:
        for path in self._inputs.values():
            self._package.flags(path)
        if self._statement or self._checker:
            self._no_mention = (RECIPE_FILE, CHECKER_FILE)
        self._no_mention = (*self._no_mention, *self._package.files_read)
        super()._account_for_files(matches, has_fixtures=has_fixtures)

    def _flags(self, path: str) -> str | None:
        """A checker takes none."""
        flags = self._package.flags(path)
        if flags and self._checker:
            note = f"{CHECKER_FILE} is not given the validator's flags: {flags[:100]}."
            self._package.warnings += [note] * (note not in self._package.warnings)
        return None if self._checker else flags

    def _rules_of(self, path: str) -> dict[str, str]:
        """Empty unless the package states flags, for this path or for its secret cases."""
        if (flags := self._flags(path)) is None and self._flags(_SECRET) is None:
            return {}
        try:
            return rules_of_flags(flags or "")
        except InputError as error:
            raise InputError(f"{self._suite.where(path)}: {error}") from None

    def _case(self, case: Case, rules: dict[str, str]) -> Case:
        """Whatever decides its verdict is in its data, so that a change has it judged again."""
        path, facts = self._inputs[case.id], dict[str, str | bool]()
        if self._checker:
            facts["checker"] = self._checker_digest
        own = self._rules_of(path)
        if own and any(own.get(rule.name) != rules.get(rule.name) for rule in (OUTPUT, TOLERANCE)):
            facts["flags"] = self._flags(path) or ""
        by_folder = self._is_package or _KEPT_BACK.search(case.id)
        if case.id.startswith("sample/") if by_folder else _SAMPLE.search(case.id):
            facts[SAMPLE] = True
        is_open = SAMPLE in facts or self._package.has_full_feedback(path)
        return replace(
            case, data={**case.data, EXERCISE: facts}, visibility=Visibility.OPEN if is_open else None
        )

    @cached_property
    def _checker(self) -> str:
        """Its source, or nothing."""
        suite, where = self._suite, self._suite.where(CHECKER_FILE)
        if CHECKER_FILE not in suite.paths:
            found = [path for path in suite.whole.files if path.lower().rpartition("/")[2] == CHECKER_FILE]
            if found and not self._is_package:
                raise InputError(f"{suite.tree.name} has {found[0]}. To be used, it must be {where}.")
            return ""
        source = decode(suite.read(CHECKER_FILE), where)
        try:
            statements = ast.parse(source, CHECKER_FILE).body
        except (SyntaxError, ValueError, RecursionError) as error:
            raise InputError(f"{where} is not valid Python: {error}.") from None
        if not any(isinstance(each, ast.FunctionDef) and each.name == "check" for each in statements):
            raise InputError(f"{where} must define check(input, output, expected).")
        return source

    @cached_property
    def _checker_digest(self) -> str:
        return hashlib.sha256(self._checker.encode()).hexdigest()

    @cached_property
    def _statement(self) -> str:
        """In Markdown. The English one, if there are several."""
        from scoring.verifiers.suites.statements import Statement

        found = filter(None, map(_STATEMENT.fullmatch, self._suite.paths))
        ordered = sorted(found, key=lambda m: (m[2].lower() == "pdf", m[1] not in (None, ".en"), m[0]))
        if not ordered:
            return ""
        path, form, statement = ordered[0][0], ordered[0][2].lower(), Statement(self._package.constants)
        try:
            convert = {"md": statement.from_markdown, "tex": statement.from_latex}[form]
            text = convert(self._package.text(path))
        except (KeyError, RecursionError, InputError) as error:
            remedy = error if isinstance(error, InputError) else "Write a description."
            self._warnings.append(f"The statement {path} cannot be shown. {remedy}")
            return ""
        if statement.pictures:
            self._warnings.append(
                f"The statement is shown without its pictures: {listed(statement.pictures)}."
            )
        if statement.included:
            self._warnings.append(
                f"The statement is shown without the files that it includes: {listed(statement.included)}."
            )
        return text

    def _description(self, reading: Reading, samples: list[Case]) -> str:
        """The statement, and then its samples, which the format leaves to the judge."""
        from scoring.verifiers.suites.statements import fenced

        if not self._statement:
            return ""
        parts = [f"# {self._package.name}" if self._package.name else "", self._statement]
        pairs = ([reading.files[c.id][name] for name in (Artifact.of(c).name, EXPECTED)] for c in samples)
        shown = [pair for pair in pairs if max(map(size_of, pair)) <= _SHOWN_BYTES][:_SHOWN_SAMPLES]
        for number, pair in enumerate(shown, start=1):
            given, wanted = (fenced(as_bytes(each).decode(errors="replace").rstrip("\r\n")) for each in pair)
            parts.append(f"## Sample {number}\n\nInput{given}Output{wanted.rstrip()}")
        if rest := len(samples) - len(shown):
            parts.append(f"The Cases tab has {counted(rest, 'more sample')}.")
        return "\n\n".join(filter(None, [*parts, self._package.credits])).replace("\0", "")
