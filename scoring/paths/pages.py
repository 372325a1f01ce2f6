"""What pages say about path atlases and their results, and the files that entrants download."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from scoring.atlas.outline import Outline
from scoring.core.blocks import Block, Listing, Paragraph, Table
from scoring.core.cases import Case
from scoring.core.display import amount, counted
from scoring.core.limits import Limits
from scoring.core.samples import INCONSISTENT, SampleFigures
from scoring.core.totals import AVERAGED, Totals
from scoring.inputs.logs.formats import SAMPLES_FIELD
from scoring.inputs.logs.sets import SET
from scoring.kind import Term
from scoring.paths import pictures
from scoring.paths.answers import AnswerForm
from scoring.paths.atlas import GOALS, GRID_SIZE, OBSTACLES, ROUTE_LENGTH
from scoring.paths.judging import (
    BLANK,
    CUT_OFF,
    DECLARATIONS,
    OPTIMAL_RATE,
    UNANSWERED,
    UNREACHABLE_F1,
    route_in,
)
from scoring.paths.question_formats import prompt, question_fields
from scoring.paths.questions import Question, format_cells
from scoring.reply_kind import SAMPLE_TERMS

_FEW = 30
_FORMS = {AnswerForm.CELLS: "lists of cells", AnswerForm.ACTIONS: "actions, such as up and left"}
_LOST = {BLANK: "blank", CUT_OFF: "cut off"}
GLOSSARY = (
    Term(OPTIMAL_RATE, "optimal rate", "shortest routes found"),
    Term(UNREACHABLE_F1, "unreachable F1", "saying “no route” rightly"),
    Term(SET, "set"),
    Term(GRID_SIZE, "grid size"),
    Term(OBSTACLES, "obstacle count"),
    Term(GOALS, "goal count"),
    Term(ROUTE_LENGTH, "shortest route length"),
    Term("malformed", "malformed", "The answer is neither a route nor a statement that there is none."),
    Term(UNANSWERED, "unanswered", "The upload left this question out."),
    Term(BLANK, "blank", "The reply is empty, apart from any reasoning."),
    Term(CUT_OFF, "cut off", "The model was stopped early. Only an answer that it had stated counts."),
    Term(INCONSISTENT, "inconsistent", "Some samples of this question are right, and some wrong."),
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
    *SAMPLE_TERMS,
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
    ("Rows of `id` and `answer`, as JSON, JSON Lines, CSV, TSV, `.xlsx` or Parquet", "By id, in any order"),
    ("A JSON object from id to answer", "By id"),
    ("An Inspect log, as `.eval` or JSON", "By the sample's id"),
    ("OpenAI or Anthropic batch output", "By `custom_id`"),
    ("An lm-evaluation-harness output folder or sample log", "By `doc_id`, which is the position"),
    (
        "A JSON list of strings, a GeoBenchLLM run file or a PPNL output file",
        "By position, one for each question",
    ),
)


def guide(limits: Limits, samples: int) -> list[Block]:
    return [
        Paragraph(
            "Download the questions, give each one's `prompt` to your model, and upload its answers as they "
            "came. The file may be gzipped or zipped."
        ),
        Table("Ways to upload answers", ("You upload", "How answers are matched"), _FILES),
        Paragraph(
            (f"This atlas requires at least {samples} samples of each question. " if samples > 1 else "")
            + "Epochs, repeats and choices in a log are samples, and so is a list called `generations` in "
            "a row. They are averaged. For a file from each seed, zip them and say that repeats are samples."
        ),
        Paragraph(
            "An answer is a list of cells from the start on, such as `[(0, 0), (0, 1)]`, or moves, such as "
            "`right down inspect`. With several goals, moves must `inspect` each one. `[]` in cells, or "
            "`Goal not reachable` in either, says that there is no route. All the answers are read in the "
            "form that most of them have."
        ),
        Paragraph(
            "Reasoning, such as `<think>…</think>`, is dropped. If the text marks its final answer with a "
            "tag, a box or `Answer:`, that counts. Otherwise the last list does, or the moves after the last "
            "colon. A reply that was cut off counts only if it had stated its answer, and a doubt is not an "
            "answer. A question with no answer, or with one of more than "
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
    sampled = SampleFigures.of(totals)
    lines = sampled.sentences() if sampled else []
    if UNREACHABLE_F1 in totals.sides:
        unreachable, right, wrong = _declarations(totals)
        lines.append(
            f"{counted(unreachable, 'question')} {_have(unreachable)} no route. "
            f"{'On average it' if sampled else 'It'} said so of {amount(right)} of them, "
            f"and of {amount(wrong)} that {_have(wrong)} one."
        )
        lines += _if_few(unreachable)
    if missing := totals.counts.get(UNANSWERED):
        lines.append(
            f"{counted(missing, 'question')} {_have(missing)} no answer{' in a sample' if sampled else ''}"
            ", which counts as malformed."
        )
    if lost := [f"{totals.counts[flag]:,} {words}" for flag, words in _LOST.items() if flag in totals.counts]:
        whose = (
            f"{counted(totals.cases, 'question')}, in some sample" if sampled else f"{totals.cases:,} replies"
        )
        lines.append(f"Of the {whose}: {' and '.join(lost)}.")
    forms = " and as ".join(words for form, words in _FORMS.items() if form in totals.counters)
    return [*lines, f"The answers were read as {forms or _FORMS[AnswerForm.CELLS]}."]


def _declarations(totals: Totals) -> tuple[int, float, float]:
    """The questions with no route, and the right and the wrong answers that say that there is none."""
    counts = totals.counters if AVERAGED in totals.counters else totals.counts
    right, wrong = (counts.get(verdict, 0) for verdict in DECLARATIONS)
    return round(totals.sides[UNREACHABLE_F1].total - right - wrong), right, wrong


def _have(count: float) -> str:
    return "has" if count == 1 else "have"


def _if_few(unreachable: int) -> list[str]:
    caveat = f"With fewer than {_FEW} questions that have no route, a few answers can swing the score."
    return [caveat] if 0 < unreachable < _FEW else []


def _set_of(case: Case) -> dict[str, str]:
    return {SET: case.groups[SET]} if SET in case.groups else {}


def question_rows(cases: Sequence[Case]) -> Iterator[dict[str, Any]]:
    """They name their sets, unless one set's name would say that its questions have no route."""
    with_routes = {case.groups.get(SET) for case in cases if OPTIMAL_RATE in case.side_names}
    named = all(case.groups.get(SET) in with_routes for case in cases)
    for case in cases:
        question = Question.of(case.data)
        yield (
            question_fields(case.id, question)
            | (_set_of(case) if named else {})
            | {"prompt": prompt(question)}
        )


def answered_row(case: Case) -> dict[str, Any]:
    answer = {name: case.data[name] for name in ("gold", "shortest")}
    return question_fields(case.id, Question.of(case.data)) | _set_of(case) | answer


def example_row(case: Case, samples: int = 1) -> dict[str, Any]:
    """Heads straight for each goal in turn, and gives up if that meets an obstacle."""
    question = Question.of(case.data)
    route = [question.start or (0, 0)]
    for goal in question.visit_first + question.visit_later or question.goals:
        while (here := route[-1]) != goal:
            down, right = ((there > at) - (there < at) for at, there in zip(here, goal, strict=True))
            route.append((here[0] + down, here[1] + (0 if down else right)))
    clear = set(question.obstacles).isdisjoint(route)
    answer = f"[{format_cells(route if clear else ())}]"
    return (
        {"id": case.id, SAMPLES_FIELD: [answer] * samples}
        if samples > 1
        else {"id": case.id, "answer": answer}
    )


def side_in_words(totals: Totals, side: str) -> str:
    if side != UNREACHABLE_F1 or side not in totals.sides:
        return ""
    unreachable, right, wrong = _declarations(totals)
    return (
        f"“no route” on {amount(right)} of the {counted(unreachable, 'question')} with none, "
        f"and on {amount(wrong)} with one"
    )


def show_case(case: Case, evidence: Mapping[str, Any]) -> list[Block]:
    question, reachable = Question.of(case.data), case.data["shortest"] is not None
    picture = pictures.draw(question, reachable, *route_in(evidence, question))
    blocks: list[Block] = [picture]
    if "answer" in evidence:
        note = f"sample {evidence['sample']}" if "sample" in evidence else ""
        blocks.append(Listing("Answer", evidence["answer"], note))
    if verdicts := evidence.get("verdicts"):
        blocks.append(Paragraph(f"The samples in order: {', '.join(verdicts).replace('_', ' ')}."))
    return blocks
