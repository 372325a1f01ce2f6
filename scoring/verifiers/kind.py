"""Verifiers, as a kind."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib import resources
from typing import Any

from scoring.blocks import Block
from scoring.cases import Case, Judgement
from scoring.inputs import Source, Tree
from scoring.kind import Context, Kind, Reading, Term
from scoring.limits import Limits
from scoring.outline import Outline
from scoring.packs import Pack
from scoring.sandbox import Ending
from scoring.totals import Totals
from scoring.verifiers import forms, judging, layouts, pages
from scoring.verifiers.artifacts import ANCHORED, ARTIFACT_ONLY, DETECTION, PRECISION
from scoring.verifiers.forms import Verifier


class Verifiers(Kind[Verifier]):
    name = "verifiers"
    title = "Verifiers"
    looks_like = layouts.LOOKS_LIKE
    runs_programs = True
    heat_side = DETECTION
    lists_uncaught = True
    example_name = "verifier.py"
    flags = (Ending.CRASHED.value, Ending.TIMED_OUT.value)
    options = (
        Term("command", "Command", "Only if the file cannot run as it is. For example: sh check.sh {path}"),
    )
    glossary = (
        Term(DETECTION, "detection", "invalid cases rejected"),
        Term(PRECISION, "precision", "valid cases accepted"),
        Term("defect", "defect"),
        Term("family", "family"),
        Term("severity", "severity"),
        Term(
            "missed", "missed", "An invalid artifact was accepted, so whoever trusts the verifier is misled."
        ),
        Term("false_alarm", "false alarm", "A valid artifact was rejected, so good work is turned away."),
        Term(Ending.CRASHED.value, "crashed", "The program gave no answer, which counts as a rejection."),
        Term(
            Ending.TIMED_OUT.value, "timed out", "The program ran out of time, which counts as a rejection."
        ),
        Term("caught", "caught", "An invalid artifact was rejected."),
        Term("passed", "passed", "A valid artifact was accepted."),
        Term(ARTIFACT_ONLY, "artifact only", "The verifier has the artifact and nothing else."),
        Term(ANCHORED, "anchored", "The verifier also gets a trusted fact, such as the real fingerprint."),
    )

    def recognises(self, tree: Tree) -> bool:
        return bool(layouts.find_layouts(tree))

    def read_atlas(self, tree: Tree, limits: Limits) -> Reading:
        return layouts.read_layout(tree, limits)

    def check_options(self, options: Mapping[str, str]) -> None:
        super().check_options(options)
        if options.get("command", "").strip():
            forms.split_command(options["command"])

    def read_submission(self, source: Source, context: Context) -> Verifier:
        return forms.read_verifier(source, context.options.get("command", ""), context.scratch / "program")

    def judge(self, submission: Verifier, cases: Sequence[Case], context: Context) -> Iterable[Judgement]:
        return judging.judge_program(submission.program, list(cases), context)

    def describe(self, submission: Verifier) -> str:
        return submission.form

    def tiebreak(self, totals: Totals) -> float:
        return totals.values[DETECTION]

    def metrics(self, totals: Totals) -> dict[str, Any]:
        return {"sound": totals.values[DETECTION] == 1} | {
            flag: totals.counts.get(flag, 0) for flag in self.flags
        }

    def remarks(self, totals: Totals) -> list[str]:
        if not totals.counts.keys() & {"passed", "missed"}:
            return ["It accepted no case at all. So does a program that fails before it reads one."]
        if totals.values[DETECTION] == 1:
            return ["Sound on this atlas: it accepted no invalid case."]
        return []

    def guide(self, outline: Outline, limits: Limits) -> list[Block]:
        return pages.guide(outline, limits)

    def example(self, atlas: Pack) -> bytes:
        return resources.files("scoring.verifiers").joinpath("example.py").read_bytes()

    def export(self, atlas: Pack, cases: Iterable[Case]) -> Iterator[tuple[str, bytes]]:
        return layouts.write_layout(atlas, cases)

    def show_case(self, atlas: Pack, case: Case, evidence: Mapping[str, Any], view: str) -> list[Block]:
        return pages.show_case(atlas, case, evidence)
