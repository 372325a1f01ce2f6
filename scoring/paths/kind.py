"""Path planning, as a kind."""

from collections.abc import Iterable, Sequence
from typing import Any

from scoring.atlas.cases import Case, Judgement
from scoring.atlas.findings import Finding
from scoring.atlas.pack import Pack
from scoring.evaluation.totals import Totals
from scoring.inputs import Source, Tree
from scoring.kind import Context, Control, Kind, Reading, SubmissionInfo
from scoring.limits import Limits
from scoring.paths import geobench, pages
from scoring.paths.answer_files import AnswerFile, answers_for, read_answer_file
from scoring.paths.answer_formats import ANSWER_FIELD, ID_FIELD
from scoring.paths.atlas import (
    LOOKS_LIKE,
    carried_questions,
    controls,
    question_and_answer,
    question_files,
    read_questions,
    reference_faults,
)
from scoring.paths.judging import OPTIMAL_RATE, judge_answers, judge_parsed
from scoring.paths.questions import AnswerKey
from scoring.presentation import Term


class Paths(Kind[AnswerFile]):
    name = "paths"
    title = "Path planning"
    looks_like = LOOKS_LIKE
    revision = 2
    glossary = pages.GLOSSARY
    presentation = pages.PathPresentation()
    options = (
        Term(ID_FIELD, "Id field", "Only if the rows have their id under another name. For example: doc.id"),
        Term(ANSWER_FIELD, "Answer field", "The same for the answer. For example: output.choices.0.text"),
    )

    def recognises(self, tree: Tree) -> bool:
        return bool(question_files(tree))

    def read_atlas(self, tree: Tree, limits: Limits) -> Reading:
        return read_questions(tree, limits)

    def read_submission(self, source: Source, context: Context) -> AnswerFile:
        return read_answer_file(source, context)

    def judge(self, submission: AnswerFile, cases: Sequence[Case], context: Context) -> Iterable[Judgement]:
        atlas, limits = context.atlas, context.limits
        answers = answers_for(submission, atlas)
        if answers is submission.answers:
            judgements = judge_parsed(submission.parsed, answers, submission.key)
        else:
            # The form is that of the whole upload, whichever of its answers this version has a use for.
            key = AnswerKey.from_bytes(atlas.prepared())
            judgements = judge_answers(answers, key, limits, submission.parsed.form)
        if len(cases) == len(judgements):
            return judgements
        by_id = dict(zip(atlas.ids, judgements, strict=True))
        return [by_id[case.id] for case in cases]

    def stale_cases(self, submission: AnswerFile, old: Pack, new: Pack) -> Iterable[str]:
        before = dict(zip(old.ids, answers_for(submission, old), strict=True))
        now = zip(new.ids, answers_for(submission, new), strict=True)
        return [case_id for case_id, answer in now if before.get(case_id) is not answer]

    def submission_info(self, submission: AnswerFile) -> SubmissionInfo:
        return SubmissionInfo(submission.description, submission.name, warning=submission.warning())

    def carried_questions(self, tree: Tree, limits: Limits) -> str | None:
        return carried_questions(tree, limits)

    def tiebreak(self, totals: Totals) -> float:
        return totals.values.get(OPTIMAL_RATE, 0)

    def metrics(self, totals: Totals) -> dict[str, Any]:
        return geobench.as_published(totals.counters)

    def question_and_answer(self, atlas: Pack, case: Case) -> tuple[Any, Any]:
        return question_and_answer(case)

    def controls(self, context: Context) -> Iterable[Control]:
        return controls(context.atlas, context.limits)

    def audit(self, atlas: Pack) -> Iterable[Finding]:
        return reference_faults(atlas)
