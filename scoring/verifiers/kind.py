"""The `verifiers` kind, which connects this package to the rest of minrank."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib import resources
from typing import Any

from scoring.atlas.cases import TAG, Case, Judgement
from scoring.atlas.findings import Finding
from scoring.atlas.outline import Outline
from scoring.atlas.pack import Pack
from scoring.evaluation.totals import Totals
from scoring.inputs import Source, Tree
from scoring.kind import Context, Control, Kind, Reading, SubmissionInfo
from scoring.limits import Limits
from scoring.presentation import Presentation, Term
from scoring.reports.blocks import Block
from scoring.verifiers import audit, judging, pages
from scoring.verifiers.artifacts import ANCHORED, ARTIFACT_ONLY, DETECTION, PRECISION
from scoring.verifiers.layouts.detection import LOOKS_LIKE, find_layouts, read_layout, write_layout
from scoring.verifiers.programs.loading import Verifier, read_upload
from scoring.verifiers.programs.manifest import split_command
from scoring.verifiers.rules import CRASH_IS_WRONG, MISSED_BY_FAILING, REJECT_CODES, REPORTED, Ending, Rules
from scoring.verifiers.self_reported import Record, judge_record

_FAILURES = "crashes_and_timeouts"
_COUNTS_AS = "which counts as a rejection unless the atlas's rules make it wrong"


class VerifierPresentation(Presentation):
    heat_side = DETECTION
    lists_uncaught = True
    example_name = "verifier.py"
    flags = (Ending.CRASHED.value, Ending.TIMED_OUT.value)
    board_figures = (_FAILURES,)

    def figures(self, totals: Totals) -> dict[str, float | None]:
        failures = sum(totals.counts.get(flag, 0) for flag in self.flags)
        return {_FAILURES: None if REPORTED in totals.counters else failures}

    def hints(self, totals: Totals) -> list[str]:
        not_rejected = totals.counts.get("passed", 0) + totals.counts.get("missed", 0)
        if REPORTED in totals.counters or not_rejected != totals.counters.get(MISSED_BY_FAILING, 0):
            return []
        return ["It accepted no case at all. Check that it does not fail before it reads one."]

    def caveats(self, outline: Outline) -> list[str]:
        return pages.caveats(outline)

    def remarks(self, totals: Totals) -> list[str]:
        if REPORTED in totals.counters:
            return ["Self-reported: nothing was run here, and the record was only checked to add up."]
        if totals.values[DETECTION] == 1 and not self.hints(totals):
            return ["Sound on this atlas: it accepted no invalid case."]
        return []

    def guide(self, outline: Outline, limits: Limits) -> list[Block]:
        return pages.guide(outline, limits)

    def example(self, atlas: Pack) -> bytes:
        return resources.files("scoring.verifiers").joinpath("example.py").read_bytes()

    def export(self, atlas: Pack, cases: Iterable[Case]) -> Iterator[tuple[str, bytes]]:
        return write_layout(atlas, cases)

    def show_case(self, atlas: Pack, case: Case, evidence: Mapping[str, Any], view: str) -> list[Block]:
        return pages.show_case(atlas, case, evidence)


class Verifiers(Kind[Verifier | Record]):
    name = "verifiers"
    title = "Verifiers"
    looks_like = LOOKS_LIKE
    runs_programs = True
    presentation = VerifierPresentation()
    rules = (REJECT_CODES, CRASH_IS_WRONG)
    options = (
        Term("command", "Command", "Only if the file cannot run as it is. For example: sh check.sh {path}"),
    )
    glossary = (
        Term(DETECTION, "detection", "invalid cases rejected"),
        Term(PRECISION, "precision", "valid cases accepted"),
        Term("defect", "defect"),
        Term("family", "family"),
        Term("severity", "severity"),
        Term(TAG, "tag"),
        Term(
            "missed",
            "missed",
            "An invalid artifact was not rejected, so whoever trusts the verifier is misled.",
        ),
        Term("false_alarm", "false alarm", "A valid artifact was rejected, so good work is turned away."),
        Term(Ending.CRASHED.value, "crashed", f"The program gave no answer, {_COUNTS_AS}."),
        Term(Ending.TIMED_OUT.value, "timed out", f"The program ran out of time, {_COUNTS_AS}."),
        Term(_FAILURES, "crashes and timeouts", "cases on which the program gave no answer"),
        Term("caught", "caught", "An invalid artifact was rejected."),
        Term("passed", "passed", "A valid artifact was accepted."),
        Term(ARTIFACT_ONLY, "artifact only", "The verifier has the artifact and nothing else."),
        Term(ANCHORED, "anchored", "The verifier also gets a trusted fact, such as the real fingerprint."),
    )

    def recognises(self, tree: Tree) -> bool:
        return bool(find_layouts(tree))

    def read_atlas(self, tree: Tree, limits: Limits) -> Reading:
        return read_layout(tree, limits)

    def check_options(self, options: Mapping[str, str]) -> None:
        super().check_options(options)
        if options.get("command", "").strip():
            split_command(options["command"])

    def check_rules(self, rules: Mapping[str, str]) -> None:
        super().check_rules(rules)
        Rules.read(rules)

    def read_submission(self, source: Source, context: Context) -> Verifier | Record:
        return read_upload(source, context)

    def judge(
        self, submission: Verifier | Record, cases: Sequence[Case], context: Context
    ) -> Iterable[Judgement]:
        if isinstance(submission, Record):
            return judge_record(submission, cases, context)
        return judging.judge_program(submission.program, list(cases), context)

    def submission_info(self, submission: Verifier | Record) -> SubmissionInfo:
        if not isinstance(submission, Record):
            return SubmissionInfo(submission.form)
        claims = submission.claims
        return SubmissionInfo(submission.form, claims.verifier or "", claims.track or "", self_reported=True)

    def tiebreak(self, totals: Totals) -> float:
        return totals.values[DETECTION]

    def metrics(self, totals: Totals) -> dict[str, Any]:
        return {"sound": totals.values[DETECTION] == 1} | {
            flag: totals.counts.get(flag, 0) for flag in self.presentation.flags
        }

    def question_and_answer(self, atlas: Pack, case: Case) -> tuple[Any, Any]:
        return audit.question_and_answer(atlas, case)

    def controls(self, context: Context) -> Iterable[Control]:
        return audit.controls(context.atlas)

    def audit(self, atlas: Pack) -> Iterable[Finding]:
        return audit.find_leaks(atlas)
