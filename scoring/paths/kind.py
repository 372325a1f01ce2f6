"""Path planning, as a kind."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from scoring.atlas.cases import Case, Judgement
from scoring.atlas.findings import Finding
from scoring.atlas.outline import Outline
from scoring.atlas.pack import Pack
from scoring.evaluation.totals import Totals
from scoring.inputs import Source, Tree
from scoring.kind import Context, Control, Kind, Reading, SubmissionInfo
from scoring.limits import Limits
from scoring.paths import atlases, audit, compatible, downloads, pages, pictures
from scoring.paths.evidence import route_in, without_text
from scoring.paths.grids import Key
from scoring.paths.judging import OPTIMAL_RATE, UNANSWERED, judge_answers
from scoring.paths.layouts import ANSWER_FIELD, ID_FIELD
from scoring.paths.questions import Question
from scoring.paths.run_files import carried_questions
from scoring.paths.submissions import Sheet, read_sheet
from scoring.paths.versions import answers_for
from scoring.presentation import Content, Presentation, Term
from scoring.reports.blocks import Block, Listing


class PathPresentation(Presentation):
    flags = (UNANSWERED,)
    board_figures = tuple(compatible.FIGURES)
    questions_name = "questions.jsonl"
    example_name = "answers.jsonl"

    def figures(self, totals: Totals) -> dict[str, float | None]:
        return compatible.figures(totals.counters)

    def remarks(self, totals: Totals) -> list[str]:
        return pages.remarks(totals)

    def caveats(self, outline: Outline) -> list[str]:
        return pages.caveats(outline)

    def guide(self, outline: Outline, limits: Limits) -> list[Block]:
        return pages.guide(limits)

    def show_case(self, atlas: Pack, case: Case, evidence: Mapping[str, Any], view: str) -> list[Block]:
        question, reachable = Question.of(case.data), case.data["shortest"] is not None
        picture = pictures.draw(question, reachable, *route_in(evidence, question))
        return [picture, Listing("Answer", evidence["answer"])] if "answer" in evidence else [picture]

    def public_evidence(self, case: Case, evidence: Mapping[str, Any]) -> Mapping[str, Any]:
        return without_text(evidence)

    def questions(self, atlas: Pack) -> Iterator[tuple[str, Content]]:
        yield self.questions_name, downloads.as_lines(map(downloads.question_row, atlas.cases()))

    def example(self, atlas: Pack) -> Content:
        return downloads.as_lines(map(downloads.example_row, atlas.cases()))

    def export(self, atlas: Pack, cases: Iterable[Case]) -> Iterator[tuple[str, Content]]:
        yield self.questions_name, downloads.as_lines(map(downloads.answered_row, cases))


class Paths(Kind[Sheet]):
    name = "paths"
    title = "Path planning"
    looks_like = atlases.LOOKS_LIKE
    glossary = pages.GLOSSARY
    presentation = PathPresentation()
    options = (
        Term(ID_FIELD, "Id field", "Only if the rows have their id under another name. For example: doc.id"),
        Term(ANSWER_FIELD, "Answer field", "The same for the answer. For example: output.choices.0.text"),
    )

    def recognises(self, tree: Tree) -> bool:
        return bool(atlases.question_files(tree))

    def read_atlas(self, tree: Tree, limits: Limits) -> Reading:
        return atlases.read_questions(tree, limits)

    def read_submission(self, source: Source, context: Context) -> Sheet:
        return read_sheet(source, context)

    def judge(self, submission: Sheet, cases: Sequence[Case], context: Context) -> Iterable[Judgement]:
        atlas, limits = context.atlas, context.limits
        answers = answers_for(submission, atlas)
        # The form is that of the whole upload, whichever of its answers this version has a use for.
        form = None if answers is submission.answers else submission.form(limits)
        judgements = judge_answers(answers, Key.from_bytes(atlas.prepared()), limits, form)
        if len(cases) == len(judgements):
            return judgements
        by_id = dict(zip(atlas.ids, judgements, strict=True))
        return [by_id[case.id] for case in cases]

    def stale_cases(self, submission: Sheet, old: Pack, new: Pack) -> Iterable[str]:
        before = dict(zip(old.ids, answers_for(submission, old), strict=True))
        now = zip(new.ids, answers_for(submission, new), strict=True)
        return [case_id for case_id, answer in now if before.get(case_id) is not answer]

    def submission_info(self, submission: Sheet) -> SubmissionInfo:
        return SubmissionInfo(submission.description, submission.name)

    def carried_questions(self, tree: Tree, limits: Limits) -> str | None:
        return carried_questions(tree, limits)

    def tiebreak(self, totals: Totals) -> float:
        return totals.values.get(OPTIMAL_RATE, 0)

    def metrics(self, totals: Totals) -> dict[str, Any]:
        return compatible.as_published(totals.counters)

    def question_and_answer(self, atlas: Pack, case: Case) -> tuple[Any, Any]:
        return audit.question_and_answer(case)

    def controls(self, context: Context) -> Iterable[Control]:
        return audit.controls(context.atlas)

    def audit(self, atlas: Pack) -> Iterable[Finding]:
        return audit.bad_golds(atlas)
