"""The `verifiers` kind, which connects this package to the rest of minrank."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any, Self

from scoring.atlas.options import ReadOptions
from scoring.atlas.outline import EXERCISE, Outline
from scoring.atlas.pack import Pack
from scoring.core.blocks import Block
from scoring.core.cases import Case, Judgement
from scoring.core.errors import InputError
from scoring.core.findings import Finding
from scoring.core.languages import LANGUAGES
from scoring.core.limits import Limits
from scoring.core.totals import Totals
from scoring.inputs import Source, Tree
from scoring.kind import Challenges, Context, Control, Diagnosis, Kind, Reading, SubmissionInfo, Term
from scoring.sandbox.packages import submitted_tree
from scoring.verifiers import audit, diagnosis, judging, pages, stated, summaries
from scoring.verifiers.artifacts import CHECKER_FILE, DETECTION, OUTPUTS_ONLY, PRECISION, Artifact
from scoring.verifiers.challenges import VerifierChallenges
from scoring.verifiers.glossary import FAILURES, GLOSSARY
from scoring.verifiers.programs.loading import Verifier, is_record, read_upload
from scoring.verifiers.programs.manifest import split_command
from scoring.verifiers.programs.saving import restore_verifier, save_verifier
from scoring.verifiers.rules.outputs import usable_modes
from scoring.verifiers.rules.verdicts import (
    ACCEPTING_VERDICTS,
    BY_FAMILY,
    BY_LABEL,
    CRASH_IS_WRONG,
    DEFAULT_RULES,
    EITHER_REJECTED,
    EXERCISE_RULES,
    OUTPUT,
    OUTPUTS_COMPARED,
    RULES,
    SIDES,
    TOLERANCE,
    WRONG_OUTPUT,
    Rules,
    was_accepted,
)
from scoring.verifiers.self_reported import SelfReportedRecord, judge_record
from scoring.verifiers.sides import with_sides
from scoring.verifiers.suites.detection import LOOKS_LIKE, looks_like_atlas, read_suite, recipes_for
from scoring.verifiers.suites.export import export
from scoring.verifiers.suites.layouts import NOT_COMPARED

Submission = Verifier | SelfReportedRecord | stated.Stated
_ANSWERED = (*ACCEPTING_VERDICTS, "caught", "false_alarm", EITHER_REJECTED)


class Verifiers(Kind[Submission]):
    name = "verifiers"
    title = "Verifiers"
    looks_like = LOOKS_LIKE
    revision = 2
    keeps_cases_of = ("1",)
    runs_programs = True
    languages = LANGUAGES
    verdict_tells_answer = False  # A program is never told a case's id.
    challenges: Challenges[Any] = VerifierChallenges()
    rules: Sequence[Term] = RULES
    reading_rules = (SIDES.name,)
    default_rules = DEFAULT_RULES
    heat_side = DETECTION
    heat_measure = "cases right on each side"
    example_name = "verifier.py"
    flags: Sequence[str] = summaries.FAILURE_FLAGS
    board_figures: Sequence[str] = (FAILURES,)
    options = (
        Term("command", "Command", "Only if the file cannot run as it is. For example: sh check.sh {path}"),
    )
    glossary: Sequence[Term] = GLOSSARY

    def recognises(self, tree: Tree) -> bool:
        return looks_like_atlas(tree)

    def read_atlas(self, tree: Tree, limits: Limits) -> Reading:
        return self._with_sides(read_suite(tree, limits))

    def fitting_recipes(self, tree: Tree) -> list[str]:
        return recipes_for(tree)

    def read_by_recipe(self, tree: Tree, options: ReadOptions, limits: Limits) -> Reading:
        return self._with_sides(read_suite(tree, limits, options))

    def _with_sides(self, reading: Reading) -> Reading:
        rules = Rules.read({**reading.rules, **(self.rules_in_force or {})})
        return with_sides(reading, rules.sides, {term.name for term in self.glossary})

    def is_program(self, source: Source, options: Mapping[str, str]) -> bool:
        command = options.get("command", "")
        return not is_record(submitted_tree(source, command), command)

    def check_options(self, options: Mapping[str, str]) -> None:
        super().check_options(options)
        if options.get("command", "").strip():
            split_command(options["command"])

    def check_rules(self, rules: Mapping[str, str]) -> None:
        super().check_rules(rules)
        Rules.read(rules)

    def check_rules_fit(self, rules: Mapping[str, str], outline: Outline) -> None:
        Rules.read(rules).check_fit(outline)
        for name in (OUTPUT.name, TOLERANCE.name) if CHECKER_FILE in outline.features else ():
            if rules.get(name) != outline.rules.get(name):
                raise InputError(
                    f"This atlas's {CHECKER_FILE} judges each output, so it takes no rule {name}."
                )

    def rule_choices(self, name: str, outline: Outline) -> Sequence[str]:
        if name == SIDES.name and "family" in outline.facets:
            return BY_LABEL, BY_FAMILY
        return usable_modes(outline.features) if name == OUTPUT.name else ()

    def read_submission(self, source: Source, context: Context) -> Submission:
        if context.local and source.name == stated.FILE:
            return stated.Stated.read(source.path)
        return read_upload(source, context)

    def write_answers(self, answers: Mapping[str, Any], folder: Path) -> Path:
        return stated.Stated(answers).write(folder)

    def answer_judge(self, atlas: Pack, limits: Limits) -> Callable[[int, Any], Judgement] | None:
        if CHECKER_FILE in atlas.outline.features:
            return None
        return stated.answer_judge(atlas, self.rules_in_force or {}, limits)

    def answer_as_read(self, judgement: Judgement) -> str | bool | None:
        """The output where that is compared, or else whether the case was accepted."""
        if OUTPUTS_COMPARED in judgement.counters:
            return str(judgement.evidence["output"])
        return was_accepted(judgement) if judgement.verdict in _ANSWERED and not judgement.flags else None

    def judge(self, submission: Submission, cases: Sequence[Case], context: Context) -> Iterable[Judgement]:
        if isinstance(submission, SelfReportedRecord):
            return judge_record(submission, cases, context)
        if isinstance(submission, stated.Stated):
            return submission.judge(cases, context)
        judgements = judging.judge_until(submission.program, cases, context, lambda _: False)
        return [judgements[case.id] for case in cases]

    def judge_until(
        self, submission: Submission, cases: Sequence[Case], context: Context, stop: Callable[[int], bool]
    ) -> Mapping[str, Judgement] | None:
        if not isinstance(submission, Verifier):
            return None
        return judging.judge_until(submission.program, cases, context, stop)

    def save_submission(self, submission: Submission, path: Path) -> None:
        assert isinstance(submission, Verifier)
        save_verifier(submission, path)

    def restore_submission(self, path: Path, context: Context) -> Verifier:
        return restore_verifier(path, context.scratch)

    def diagnose(
        self, submission: Submission, judgements: Sequence[Judgement], context: Context
    ) -> Diagnosis:
        if not isinstance(submission, Verifier):
            return Diagnosis()
        return diagnosis.diagnose(submission, judgements, context)

    def submission_info(self, submission: Submission) -> SubmissionInfo:
        if isinstance(submission, stated.Stated):
            return SubmissionInfo(self_reported=True)
        if not isinstance(submission, SelfReportedRecord):
            return SubmissionInfo(submission.form, warning=submission.warning)
        claims = submission.claims
        return SubmissionInfo(submission.form, claims.verifier or "", claims.track or "", self_reported=True)

    def stale_cases(self, submission: Submission, old: Pack, new: Pack) -> Iterable[str]:
        """A case's digest does not cover its sides."""
        if (OUTPUTS_ONLY in old.outline.features) != (OUTPUTS_ONLY in new.outline.features):
            return new.ids
        before = dict(zip(old.ids, old.metadata, strict=True))
        pairs = zip(new.ids, new.metadata, strict=True)
        return (case_id for case_id, now in pairs if before.get(case_id, now).sides != now.sides)

    def tiebreak(self, totals: Totals) -> float:
        return summaries.tiebreak(totals)

    def metrics(self, totals: Totals) -> dict[str, Any]:
        return summaries.metrics(totals)

    def question_and_answer(self, atlas: Pack, case: Case) -> tuple[Any, Any]:
        return audit.question_and_answer(atlas, case)

    def controls(self, context: Context) -> Iterable[Control]:
        return () if OUTPUTS_ONLY in context.atlas.outline.features else audit.controls(context.atlas)

    def audit(self, atlas: Pack) -> Iterable[Finding]:
        rules = Rules.read(atlas.outline.rules_in_force(self.rules_in_force or {}))
        return audit.findings(atlas, rules.output)

    @property
    def _rules(self) -> Rules:
        return Rules.read(self.rules_in_force or {})

    def with_rules(self, rules: Mapping[str, str]) -> Self:
        bound = super().with_rules(rules)
        extra = [WRONG_OUTPUT] if bound._rules.output else []
        bound.flags, bound.board_figures = (*extra, *summaries.FAILURE_FLAGS), (*extra, FAILURES)
        if extra:
            precision = Term(PRECISION, "precision", "valid cases accepted with the right output")
            bound.glossary = [precision if term.name == PRECISION else term for term in self.glossary]
        return bound

    def for_atlas(self, outline: Outline) -> Self:
        if EXERCISE not in outline.features:
            return self
        bound, has_checker = copy(self), CHECKER_FILE in outline.features
        bound.title, bound.example_name = "Exercise", "solution.py"
        bound.flags = (*self.flags, *summaries.LIMITS_PASSED)
        bound.rules = [rule for rule in EXERCISE_RULES if rule.name == SIDES.name or not has_checker]
        return bound

    def rule_in_words(self, name: str, value: str) -> str:
        if name != CRASH_IS_WRONG.name:
            return value
        return f"{'Yes' if self._rules.crash_is_wrong else 'No'}. {self._rules.crashes_in_words()}"

    def figures(self, totals: Totals) -> dict[str, float | None]:
        return summaries.figures(totals)

    def hints(self, totals: Totals) -> list[str]:
        return summaries.hints(totals, self._rules)

    def caveats(self, outline: Outline) -> list[str]:
        caveats = [*outline.caveats, *pages.ceilings(outline)]
        if self.rules_in_force is not None and not self._rules.output and usable_modes(outline.features):
            caveats.append(NOT_COMPARED)
        return caveats

    def remarks(self, totals: Totals) -> list[str]:
        return summaries.remarks(totals, self._rules)

    def guide(self, outline: Outline, limits: Limits) -> list[Block]:
        return pages.guide(outline, limits, self._rules)

    def example(self, atlas: Pack) -> bytes:
        return pages.example(atlas.outline, self._rules)

    def export(self, atlas: Pack, cases: Iterable[Case]) -> Iterator[tuple[str, bytes]]:
        return export(atlas, cases, self.rules_in_force or {})

    def show_case(self, atlas: Pack, case: Case, evidence: Mapping[str, Any], view: str) -> list[Block]:
        return pages.show_case(atlas, case, evidence)

    def show_answer(self, atlas: Pack, case: Case) -> list[Block]:
        return [*pages.right_answer(atlas, case), *pages.show_case(atlas, case, {})]

    def case_files(self, atlas: Pack, case: Case) -> Iterable[tuple[str, bytes]]:
        return Artifact.of(case).input_files(atlas.files(case)).items()
