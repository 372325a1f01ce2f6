"""Map tracing, as a kind."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from scoring.atlas.cases import Case, Judgement, Tally
from scoring.atlas.outline import Outline
from scoring.atlas.pack import Pack
from scoring.evaluation.totals import Totals
from scoring.inputs import Source, Tree
from scoring.kind import Context, Control, Kind, Reading, SubmissionInfo
from scoring.limits import Limits
from scoring.presentation import Content, Presentation
from scoring.reports.blocks import Block
from scoring.traces.kind import atlases, audit, counters, downloads, findings, judging, results, words
from scoring.traces.kind.submissions import Upload, read_upload


class TracePresentation(Presentation):
    views = words.VIEWS
    questions_name = "maps.zip"
    example_name = "example.zip"

    def remarks(self, totals: Totals) -> list[str]:
        return results.remarks(totals)

    def aspects(self, totals: Totals, view: str) -> dict[str, Tally]:
        return counters.family_tallies(totals.counters, view)

    def guide(self, outline: Outline, limits: Limits) -> list[Block]:
        return words.guide(limits)

    def show_verdict(self, judgement: Judgement, view: str) -> list[Block]:
        return results.show_counts(judgement.counters, view)

    def show_case(self, atlas: Pack, case: Case, evidence: Mapping[str, Any], view: str) -> list[Block]:
        return findings.show(evidence, view)

    def public_evidence(self, case: Case, evidence: Mapping[str, Any]) -> Mapping[str, Any]:
        return findings.public(evidence)

    def questions(self, atlas: Pack) -> Iterator[tuple[str, Content]]:
        return downloads.questions(atlas)

    def example(self, atlas: Pack) -> Content:
        return downloads.example(atlas)

    def export(self, atlas: Pack, cases: Iterable[Case]) -> Iterator[tuple[str, Content]]:
        return downloads.export(atlas, cases)


class Traces(Kind[Upload]):
    name = "traces"
    title = "Map tracing"
    looks_like = atlases.LOOKS_LIKE
    glossary = words.GLOSSARY
    presentation = TracePresentation()

    def recognises(self, tree: Tree) -> bool:
        return atlases.holds_keys(tree)

    def read_atlas(self, tree: Tree, limits: Limits) -> Reading:
        return atlases.read_keys(tree, limits)

    def read_submission(self, source: Source, context: Context) -> Upload:
        return read_upload(source.tree(), context.atlas.ids, context.limits)

    def judge(self, submission: Upload, cases: Sequence[Case], context: Context) -> Iterable[Judgement]:
        for done, case in enumerate(cases, start=1):
            yield judging.judge_map(submission, case, context)
            context.progress(done)

    def stale_cases(self, submission: Upload, old: Pack, new: Pack) -> Iterable[str]:
        """A map's verdict goes by the sides that the atlas has."""
        return () if old.outline.side_names == new.outline.side_names else new.ids

    def submission_info(self, submission: Upload) -> SubmissionInfo:
        return SubmissionInfo(submission.description)

    def metrics(self, totals: Totals) -> dict[str, Any]:
        return results.metrics(totals)

    def question_and_answer(self, atlas: Pack, case: Case) -> tuple[Any, Any]:
        return audit.question_and_answer(atlas, case)

    def controls(self, context: Context) -> Iterable[Control]:
        return audit.controls(context)
