"""Path planning, as a kind."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from operator import is_
from typing import Any

from scoring.atlas.outline import Outline
from scoring.atlas.pack import Pack
from scoring.core.blocks import Block
from scoring.core.cases import Case, Judgement
from scoring.core.findings import Finding
from scoring.core.limits import Limits
from scoring.core.samples import averaged
from scoring.core.totals import Totals
from scoring.inputs import Source, Tree, json_lines
from scoring.inputs.logs.sets import SET
from scoring.kind import Content, Context, Control, Reading
from scoring.paths import geobench, pages
from scoring.paths.answer_files import AnswerFile, read_answer_file
from scoring.paths.atlas import carried_questions, controls, read_questions, reference_faults
from scoring.paths.judging import DECLARATIONS, OPTIMAL_RATE, UNANSWERED, answer_judge, as_read, without_text
from scoring.paths.question_fields import holds_questions
from scoring.paths.questions import AnswerKey, Question
from scoring.reply_kind import ReplyKind


class Paths(ReplyKind[AnswerFile]):
    name = "paths"
    title = "Path planning"
    looks_like = "a JSON, JSON Lines or CSV file of questions, with n, start, goals and obstacles"
    revision = 4
    keeps_cases_of = ("3",)
    glossary = pages.GLOSSARY
    flags = (UNANSWERED,)
    unanswered = UNANSWERED
    board_figures = tuple(geobench.FIGURES)
    board_facet = SET
    ratios = board_figures
    higher_is_better = tuple(name for name in geobench.FIGURES if name != "distance")
    questions_name = "questions.jsonl"
    example_name = "answers.jsonl"

    def recognises(self, tree: Tree) -> bool:
        return holds_questions(tree)

    def read_atlas(self, tree: Tree, limits: Limits) -> Reading:
        return read_questions(tree, limits)

    def read_submission(self, source: Source, context: Context) -> AnswerFile:
        return read_answer_file(source, context)

    def judge_all(self, submission: AnswerFile, context: Context) -> Sequence[Judgement]:
        return averaged(submission.judged(context.atlas, context.limits), counted=DECLARATIONS)

    def answer_judge(self, atlas: Pack, limits: Limits) -> Callable[[int, Any], Judgement]:
        return answer_judge(AnswerKey.from_bytes(atlas.prepared()), limits)

    def answer_as_read(self, judgement: Judgement) -> str | None:
        return as_read(judgement)

    def stale_cases(self, submission: AnswerFile, old: Pack, new: Pack) -> Iterable[str]:
        before, now = (
            dict(zip(atlas.ids, zip(*submission.samples_for(atlas), strict=True), strict=True))
            for atlas in (old, new)
        )
        return [id_ for id_, some in now.items() if id_ not in before or not all(map(is_, before[id_], some))]

    def carried_questions(self, tree: Tree, limits: Limits) -> tuple[str, object] | None:
        return carried_questions(tree, limits)

    def tiebreak(self, totals: Totals) -> float:
        return totals.values.get(OPTIMAL_RATE, 0)

    def metrics(self, totals: Totals) -> dict[str, Any]:
        return geobench.as_published(totals.counters) | super().metrics(totals)

    def question_and_answer(self, atlas: Pack, case: Case) -> tuple[Any, Any]:
        return Question.of(case.data).with_goals_sorted(), case.data["shortest"]

    def controls(self, context: Context) -> Iterable[Control]:
        return controls(context.atlas, context.limits)

    def audit(self, atlas: Pack) -> Iterable[Finding]:
        return reference_faults(atlas)

    def figures(self, totals: Totals) -> dict[str, float | None]:
        return geobench.figures(totals.counters) | super().figures(totals)

    def remarks(self, totals: Totals) -> list[str]:
        return pages.remarks(totals)

    def side_in_words(self, totals: Totals, side: str) -> str:
        return pages.side_in_words(totals, side)

    def caveats(self, outline: Outline) -> list[str]:
        return pages.caveats(outline)

    def guide(self, outline: Outline, limits: Limits) -> list[Block]:
        return pages.guide(limits, self.samples_required)

    def show_case(self, atlas: Pack, case: Case, evidence: Mapping[str, Any], view: str) -> list[Block]:
        return pages.show_case(case, evidence)

    def public_evidence(self, case: Case, evidence: Mapping[str, Any]) -> Mapping[str, Any]:
        return without_text(evidence)

    def questions(self, atlas: Pack) -> Iterator[tuple[str, Content]]:
        yield self.questions_name, json_lines(pages.question_rows(atlas.cases()))

    def example(self, atlas: Pack) -> Content:
        samples = self.samples_required
        return json_lines(pages.example_row(case, samples) for case in atlas.cases())

    def export(self, atlas: Pack, cases: Iterable[Case]) -> Iterator[tuple[str, Content]]:
        yield self.questions_name, json_lines(map(pages.answered_row, cases))
