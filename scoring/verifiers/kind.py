"""The `verifiers` kind, which connects this package to the rest of minrank."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from importlib import resources
from pathlib import Path
from typing import Any, Self

from scoring.atlas.options import ReadOptions
from scoring.atlas.outline import EXERCISE, Outline
from scoring.atlas.pack import Pack
from scoring.core.blocks import Block
from scoring.core.cases import TAG, Case, Judgement
from scoring.core.errors import InputError
from scoring.core.findings import Finding
from scoring.core.languages import LANGUAGES
from scoring.core.limits import Limits
from scoring.core.totals import Totals
from scoring.inputs import Source, Tree
from scoring.kind import (
    UNJUDGED,
    Challenges,
    Context,
    Control,
    Diagnosis,
    Kind,
    Reading,
    SubmissionInfo,
    Term,
)
from scoring.sandbox.packages import submitted_tree
from scoring.verifiers import audit, diagnosis, judging, pages, stated
from scoring.verifiers.artifacts import (
    ANCHORED,
    ARTIFACT_ONLY,
    CHECKER_FILE,
    DETECTION,
    OUTPUT_SIDE,
    OUTPUTS_ONLY,
    PRECISION,
    Artifact,
)
from scoring.verifiers.challenges import VerifierChallenges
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
    EITHER_ACCEPTED,
    EITHER_FAILED,
    EITHER_REJECTED,
    EXERCISE_RULES,
    FAILED,
    MISSED_BY_FAILING,
    NO_ANSWER,
    OUT_OF_MEMORY,
    OUTPUT,
    OUTPUTS_COMPARED,
    REPORTED,
    RIGHT_OUTPUT,
    RULES,
    SIDES,
    TOLERANCE,
    TOO_MUCH_OUTPUT,
    WRONG_OUTPUT,
    Ending,
    Rules,
    was_accepted,
)
from scoring.verifiers.self_reported import SelfReportedRecord, judge_record
from scoring.verifiers.sides import with_sides
from scoring.verifiers.suites.detection import LOOKS_LIKE, looks_like_atlas, read_suite, recipes_for
from scoring.verifiers.suites.export import export
from scoring.verifiers.suites.layouts import NOT_COMPARED

Submission = Verifier | SelfReportedRecord | stated.Stated
_FAILURES = "crashes_and_timeouts"
_ANSWERED = (*ACCEPTING_VERDICTS, "caught", "false_alarm", EITHER_REJECTED)
_FAILURE_FLAGS = tuple(ending.value for ending in NO_ANSWER)
_LIMITS_PASSED = (OUT_OF_MEMORY, TOO_MUCH_OUTPUT)
_OR_CRASH = "Unless the atlas's rules say otherwise, a crash or a timeout counts as a rejection."
_EXAMPLES = {
    "toml-test": "toml_decoder.py",
    "commonmark": "commonmark.py",
    "mustache": "mustache.py",
    "jsonpath": "jsonpath.py",
    "json-patch": "json_patch.py",
}
"""By built-in recipe, or else by the way in which output is compared."""


def _wrong_outputs(totals: Totals) -> dict[str, int]:
    """Empty if no output was compared."""
    return {WRONG_OUTPUT: totals.counts.get(WRONG_OUTPUT, 0)} if OUTPUTS_COMPARED in totals.counters else {}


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
    flags: Sequence[str] = _FAILURE_FLAGS
    board_figures: Sequence[str] = (_FAILURES,)
    options = (
        Term("command", "Command", "Only if the file cannot run as it is. For example: sh check.sh {path}"),
    )
    glossary: Sequence[Term] = (
        Term(DETECTION, "detection", "invalid cases rejected"),
        Term(PRECISION, "precision", "valid cases accepted"),
        Term(OUTPUT_SIDE, "output", "cases with the right output"),
        Term("defect", "defect"),
        Term("family", "family"),
        Term("severity", "severity"),
        Term(TAG, "tag"),
        Term(
            "missed",
            "missed",
            "An invalid artifact was not rejected, so whoever trusts the verifier is misled.",
        ),
        Term("false_alarm", "false alarm", "A valid artifact was not accepted, so good work is turned away."),
        Term(
            WRONG_OUTPUT,
            "wrong output",
            "The program ran to its end, but its output is not the expected one.",
        ),
        Term(
            FAILED, "failed", "The program ended with an error or was stopped, so its output does not count."
        ),
        Term(Ending.CRASHED.value, "crashed", "The program ended with an error, so it gave no answer."),
        Term(Ending.TIMED_OUT.value, "timed out", "The program ran out of time."),
        Term(OUT_OF_MEMORY, "out of memory", "The program needed more memory than the limit."),
        Term(TOO_MUCH_OUTPUT, "too much output", "The program printed more than the limit."),
        Term(UNJUDGED, "not judged", "The checker failed, so the case is wrong until that is mended."),
        Term(_FAILURES, "crashes and timeouts", "cases on which the program gave no answer"),
        Term("caught", "caught", f"An invalid artifact was rejected. {_OR_CRASH}"),
        Term("passed", "passed", "A valid artifact was accepted."),
        Term(RIGHT_OUTPUT, "right output", "The program printed the expected output."),
        Term(EITHER_ACCEPTED, "accepted, either is right", "This case counts toward no side."),
        Term(EITHER_REJECTED, "rejected, either is right", "This case counts toward no side."),
        Term(EITHER_FAILED, "no answer, though either is right", "This case counts toward no side."),
        Term(ARTIFACT_ONLY, "artifact only", "The verifier has the artifact and nothing else."),
        Term(ANCHORED, "anchored", "The verifier also gets a trusted fact, such as the real fingerprint."),
    )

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
        """In a suite of outputs, the share of all cases that are right."""
        if DETECTION in totals.sides:
            return totals.values[DETECTION]
        rights, cases = zip(*totals.sides.values(), strict=True)
        return float(sum(rights) / sum(cases))

    def metrics(self, totals: Totals) -> dict[str, Any]:
        failures = {flag: totals.counts.get(flag, 0) for flag in _FAILURE_FLAGS}
        failures |= {
            verdict: totals.counts[verdict] for verdict in _LIMITS_PASSED if verdict in totals.counts
        }
        sound = {"sound": totals.values[DETECTION] == 1} if DETECTION in totals.sides else {}
        return {**sound, **failures, **_wrong_outputs(totals)}

    def question_and_answer(self, atlas: Pack, case: Case) -> tuple[Any, Any]:
        return audit.question_and_answer(atlas, case)

    def controls(self, context: Context) -> Iterable[Control]:
        return () if OUTPUTS_ONLY in context.atlas.outline.features else audit.controls(context.atlas)

    def audit(self, atlas: Pack) -> Iterable[Finding]:
        how = Rules.read(atlas.outline.rules_in_force(self.rules_in_force or {})).output
        if CHECKER_FILE in atlas.outline.features:
            yield from audit.try_checker(atlas)
        elif how:
            yield from audit.find_conflicting_outputs(atlas, how)
        if how and OUTPUTS_ONLY in atlas.outline.features:
            yield from audit.try_trivial_programs(atlas, how)
        else:
            yield from audit.find_leaks(atlas)

    @property
    def _rules(self) -> Rules:
        return Rules.read(self.rules_in_force or {})

    def with_rules(self, rules: Mapping[str, str]) -> Self:
        bound = super().with_rules(rules)
        extra = [WRONG_OUTPUT] if bound._rules.output else []
        bound.flags, bound.board_figures = (*extra, *_FAILURE_FLAGS), (*extra, _FAILURES)
        if extra:
            precision = Term(PRECISION, "precision", "valid cases accepted with the right output")
            bound.glossary = [precision if term.name == PRECISION else term for term in self.glossary]
        return bound

    def for_atlas(self, outline: Outline) -> Self:
        if EXERCISE not in outline.features:
            return self
        bound, has_checker = copy(self), CHECKER_FILE in outline.features
        bound.title, bound.example_name = "Exercise", "solution.py"
        bound.flags = (*self.flags, *_LIMITS_PASSED)
        bound.rules = [rule for rule in EXERCISE_RULES if rule.name == SIDES.name or not has_checker]
        return bound

    def rule_in_words(self, name: str, value: str) -> str:
        if name != CRASH_IS_WRONG.name:
            return value
        return f"{'Yes' if self._rules.crash_is_wrong else 'No'}. {self._rules.crashes_in_words()}"

    def figures(self, totals: Totals) -> dict[str, float | None]:
        failures = sum(totals.counts.get(flag, 0) for flag in (*_FAILURE_FLAGS, *_LIMITS_PASSED))
        return {**_wrong_outputs(totals), _FAILURES: None if REPORTED in totals.counters else failures}

    def hints(self, totals: Totals) -> list[str]:
        if REPORTED in totals.counters:
            return []
        if DETECTION not in totals.sides:
            return self._hints_on_outputs(totals)
        accepted = sum(totals.counts.get(verdict, 0) for verdict in ACCEPTING_VERDICTS)
        accepted -= int(totals.counters.get(MISSED_BY_FAILING, 0))
        if not accepted:
            return ["It accepted no case at all. Check that it does not fail before it reads one."]
        if accepted == totals.cases:
            codes = self._rules.codes_in_words()
            return [f"It accepted every case. To reject one, return False, or exit a command with {codes}."]
        if totals.counts.get(WRONG_OUTPUT, 0) == totals.counters.get(OUTPUTS_COMPARED):
            return [
                "None of its outputs matched. On this atlas, accepting a valid case is not enough: print its "
                "result on standard output, and nothing else. Whoever sets up the atlas, or scores at home, "
                "can turn that off with --rule output=none."
            ]
        return []

    def _hints_on_outputs(self, totals: Totals) -> list[str]:
        if RIGHT_OUTPUT in totals.counts or UNJUDGED in totals.counts:
            return []
        if totals.counts.keys() & {Ending.TIMED_OUT.value, *_LIMITS_PASSED} and len(totals.counts) == 1:
            return ["It went past a limit on every case. Look for a loop that never ends, or a huge array."]
        if WRONG_OUTPUT not in totals.counts:
            return ["It failed on every case. Check that it can read one, and that it ends without an error."]
        return ["None of its outputs matched. Print the result on standard output, and nothing else."]

    def caveats(self, outline: Outline) -> list[str]:
        caveats = [*outline.caveats, *pages.ceilings(outline)]
        if self.rules_in_force is not None and not self._rules.output and usable_modes(outline.features):
            caveats.append(NOT_COMPARED)
        return caveats

    def remarks(self, totals: Totals) -> list[str]:
        if REPORTED in totals.counters:
            return ["Self-reported: nothing was run here, and the record was only checked to add up."]
        if totals.values.get(DETECTION) == 1 and not self.hints(totals):
            return ["Sound on this atlas: it accepted no invalid case."]
        return []

    def guide(self, outline: Outline, limits: Limits) -> list[Block]:
        return pages.guide(outline, limits, self._rules)

    def example(self, atlas: Pack) -> bytes:
        name = "verdict.py"
        if EXERCISE in atlas.outline.features:
            name = "solution.py"
        elif output := self._rules.output:
            name = _EXAMPLES.get(atlas.outline.built_in_recipe) or _EXAMPLES.get(output.mode, "output.py")
        return resources.files("scoring.verifiers.examples").joinpath(name).read_bytes()

    def export(self, atlas: Pack, cases: Iterable[Case]) -> Iterator[tuple[str, bytes]]:
        return export(atlas, cases, self.rules_in_force or {})

    def show_case(self, atlas: Pack, case: Case, evidence: Mapping[str, Any], view: str) -> list[Block]:
        return pages.show_case(atlas, case, evidence)

    def show_answer(self, atlas: Pack, case: Case) -> list[Block]:
        return [*pages.right_answer(atlas, case), *pages.show_case(atlas, case, {})]

    def case_files(self, atlas: Pack, case: Case) -> Iterable[tuple[str, bytes]]:
        return Artifact.of(case).input_files(atlas.files(case)).items()
