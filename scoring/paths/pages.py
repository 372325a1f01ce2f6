"""What the site says about path atlases and their results."""

from scoring.atlas.outline import Outline
from scoring.display import counted
from scoring.evaluation.totals import Totals
from scoring.limits import Limits
from scoring.paths.atlases import GOALS, GRID_SIZE, OBSTACLES
from scoring.paths.judging import OPTIMAL_RATE, UNANSWERED, UNREACHABLE_F1
from scoring.paths.reading import Form
from scoring.presentation import Term
from scoring.reports.blocks import Block, Paragraph, Table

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
            "Reasoning may come first. What counts is the last list, or the moves after the last colon, and "
            "nothing before `</think>`. A question with no answer, or with one of more than "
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
    said = []
    if UNREACHABLE_F1 in totals.sides:
        unreachable = round(totals.sides[UNREACHABLE_F1].total) - right - wrong
        said.append(
            f"{counted(unreachable, 'question')} {_have(unreachable)} no route. It said so of {right:,} of "
            f"them, and of {wrong:,} that {_have(wrong)} one."
        )
        said += _if_few(unreachable)
    if missing := counts.get(UNANSWERED):
        said.append(f"{counted(missing, 'question')} {_have(missing)} no answer, which counts as malformed.")
    form = "actions, such as up and left" if Form.ACTIONS in totals.counters else "lists of cells"
    return [*said, f"The answers were read as {form}."]


def _have(count: int) -> str:
    return "has" if count == 1 else "have"


def _if_few(unreachable: int) -> list[str]:
    return [f"That is under {_FEW}, so a few answers can swing the score."] if 0 < unreachable < _FEW else []
