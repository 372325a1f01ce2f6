"""What pages say about path atlases and their results, and the files that entrants download."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from scoring.atlas.cases import Case
from scoring.atlas.outline import Outline
from scoring.atlas.pack import Pack
from scoring.display import counted
from scoring.evaluation.totals import Totals
from scoring.limits import Limits
from scoring.paths import geobench, pictures
from scoring.paths.answers import AnswerForm
from scoring.paths.atlas import GOALS, GRID_SIZE, OBSTACLES
from scoring.paths.judging import OPTIMAL_RATE, UNANSWERED, UNREACHABLE_F1, route_in, without_text
from scoring.paths.question_formats import json_pieces, prompt, question_fields
from scoring.paths.questions import Question, format_cells
from scoring.presentation import Content, Presentation, Term
from scoring.reports.blocks import Block, Listing, Paragraph, Table

_FEW = 30
GLOSSARY = (
    Term(OPTIMAL_RATE, "optimal rate", "shortest routes found"),
    Term(UNREACHABLE_F1, "unreachable F1", "points for “no route”"),
    Term(GRID_SIZE, "grid size"),
    Term(OBSTACLES, "obstacle count"),
    Term(GOALS, "goal count"),
    Term("malformed", "malformed", "The answer is neither a route nor a statement that there is none."),
    Term(UNANSWERED, "unanswered", "The upload left this question out."),
    Term("missed_unreachable", "missed unreachable", "A route was given where none exists."),
    Term("false_unreachable", "false unreachable", "A goal that can be reached was given up."),
    Term("wrong_start", "wrong start", "The route does not begin at the start."),
    Term("jump", "jump", "A step skips a cell or goes diagonally."),
    Term("out_of_bounds", "out of bounds", "The route leaves the grid."),
    Term("hit_obstacle", "hit obstacle", "The route enters an obstacle."),
    Term("order_violation", "order violation", "A goal was visited only before its turn."),
    Term("missed_goal", "missed goal", "The route is legal, but does not end on the goal or serve them all."),
    Term("suboptimal", "suboptimal", "The route works, but there is a shorter one."),
    Term("optimal", "optimal", "The route is a shortest one."),
    Term("correct_unreachable", "correct unreachable", "There is no route, and the answer says so."),
    Term("compliance_ratio", "compliance", "The share of answers that are in the form asked for."),
    Term("success_ratio", "success", "The share of reachable questions with a legal, complete route."),
    Term("optimal_ratio", "optimal", "The same, for routes no longer than the question set's own."),
    Term("feasible_ratio", "feasible", "The share of reachable questions with a legal route."),
    Term("distance", "distance", "The mean moves left to go, for legal routes that fall short."),
    Term(
        "unreachable_acc",
        "unreachable",
        "The share of unreachable questions with no route, garbage included.",
    ),
)
_FILES = (
    ("Rows of `id` and `answer`, as JSON, JSON Lines, CSV or TSV", "By id, in any order"),
    ("A JSON object from id to answer", "By id"),
    ("OpenAI batch output", "By `custom_id`"),
    ("An lm-evaluation-harness sample log", "By `doc_id`, which is the position"),
    (
        "A JSON list of strings, a GeoBenchLLM run file or a PPNL output file",
        "By position, one for each question",
    ),
)


def guide(limits: Limits) -> list[Block]:
    return [
        Paragraph(
            "Download the questions, give each one's `prompt` to your model, and upload its answers as they "
            "came. The file may be gzipped or zipped."
        ),
        Table("Ways to upload answers", ("You upload", "How answers are matched"), _FILES),
        Paragraph(
            "An answer is a list of cells from the start on, such as `[(0, 0), (0, 1)]`, or moves, such as "
            "`right down inspect`. With several goals, moves must `inspect` each one. `[]` in cells, or "
            "`Goal not reachable` in either, says that there is no route. All the answers are read in the "
            "form that most of them have."
        ),
        Paragraph(
            "Reasoning, such as `<think>…</think>`, is dropped. If the text marks its final answer with a "
            "tag, a box or `Answer:`, that counts. Otherwise the last list does, or the moves after the last "
            "colon. A question with no answer, or with one of more than "
            f"{limits.path_answer_kb:,} KB, is malformed."
        ),
    ]


def caveats(outline: Outline) -> list[str]:
    unreachable = dict(outline.sides).get(UNREACHABLE_F1, 0)
    return [
        "Anyone can compute these answers with a short program, so this board trusts that each entry came "
        "from the model that it names.",
        f"{unreachable:,} of the {counted(outline.cases, 'question')} {_have(unreachable)} no route.",
        *_if_few(unreachable),
    ]


def remarks(totals: Totals) -> list[str]:
    counts = totals.counts
    right, wrong = counts.get("correct_unreachable", 0), counts.get("false_unreachable", 0)
    lines = []
    if UNREACHABLE_F1 in totals.sides:
        unreachable = round(totals.sides[UNREACHABLE_F1].total) - right - wrong
        lines.append(
            f"{counted(unreachable, 'question')} {_have(unreachable)} no route. It said so of {right:,} of "
            f"them, and of {wrong:,} that {_have(wrong)} one."
        )
        lines += _if_few(unreachable)
    if missing := counts.get(UNANSWERED):
        lines.append(f"{counted(missing, 'question')} {_have(missing)} no answer, which counts as malformed.")
    form = "actions, such as up and left" if AnswerForm.ACTIONS in totals.counters else "lists of cells"
    return [*lines, f"The answers were read as {form}."]


def _have(count: int) -> str:
    return "has" if count == 1 else "have"


def _if_few(unreachable: int) -> list[str]:
    return [f"That is under {_FEW}, so a few answers can swing the score."] if 0 < unreachable < _FEW else []


def question_row(case: Case) -> dict[str, Any]:
    question = Question.of(case.data)
    return question_fields(case.id, question) | {"prompt": prompt(question)}


def answered_row(case: Case) -> dict[str, Any]:
    answer = {name: case.data[name] for name in ("gold", "shortest")}
    return question_fields(case.id, Question.of(case.data)) | answer


def example_row(case: Case) -> dict[str, Any]:
    """Heads straight for each goal in turn, and gives up if that meets an obstacle."""
    question = Question.of(case.data)
    route = [question.start or (0, 0)]
    for goal in question.visit_first + question.visit_later or question.goals:
        while (here := route[-1]) != goal:
            down, right = ((there > at) - (there < at) for at, there in zip(here, goal, strict=True))
            route.append((here[0] + down, here[1] + (0 if down else right)))
    clear = set(question.obstacles).isdisjoint(route)
    return {"id": case.id, "answer": f"[{format_cells(route if clear else ())}]"}


class PathPresentation(Presentation):
    flags = (UNANSWERED,)
    board_figures = tuple(geobench.FIGURES)
    questions_name = "questions.jsonl"
    example_name = "answers.jsonl"

    def figures(self, totals: Totals) -> dict[str, float | None]:
        return geobench.figures(totals.counters)

    def remarks(self, totals: Totals) -> list[str]:
        return remarks(totals)

    def caveats(self, outline: Outline) -> list[str]:
        return caveats(outline)

    def guide(self, outline: Outline, limits: Limits) -> list[Block]:
        return guide(limits)

    def show_case(self, atlas: Pack, case: Case, evidence: Mapping[str, Any], view: str) -> list[Block]:
        question, reachable = Question.of(case.data), case.data["shortest"] is not None
        picture = pictures.draw(question, reachable, *route_in(evidence, question))
        return [picture, Listing("Answer", evidence["answer"])] if "answer" in evidence else [picture]

    def public_evidence(self, case: Case, evidence: Mapping[str, Any]) -> Mapping[str, Any]:
        return without_text(evidence)

    def questions(self, atlas: Pack) -> Iterator[tuple[str, Content]]:
        yield self.questions_name, json_pieces(map(question_row, atlas.cases()))

    def example(self, atlas: Pack) -> Content:
        return json_pieces(map(example_row, atlas.cases()))

    def export(self, atlas: Pack, cases: Iterable[Case]) -> Iterator[tuple[str, Content]]:
        yield self.questions_name, json_pieces(map(answered_row, cases))
