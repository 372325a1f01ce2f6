"""Replies that were cut off, and replies that only mention an answer."""

import pytest

from scoring.core.limits import MB
from scoring.inputs.logs.stops import Unfinished
from scoring.paths import compute
from scoring.paths.answers import AnswerForm, ParseStatus
from tests.scoring.paths.test_answers import CELLS, DRAFT, ROUTE, WALLS, read

NO_ROUTE = (ParseStatus.PHRASE, ParseStatus.EMPTY_LIST)
PLAIN = [
    "Unreachable",
    "Result: **not reachable**",
    "Sorry, the goal is unreachable.",
    "I'm afraid that (1, 1) is not reachable from the start.",
    "I cannot find a path because the goal is unreachable.",
    "I could not find any route, the goal is unreachable.",
    "I can't determine a valid path and the goal is unreachable.",
    "I think the goal is unreachable.",
    "It appears that the goal is unreachable.",
    "There is no doubt that it is unreachable.",
    "Is the goal reachable? No. It is unreachable.",
    "Let me check whether it is unreachable.\nBoth ways are blocked\nGoal not reachable",
    "If we go right, we hit a wall, so the goal is unreachable.",
    "If we go right we hit a wall, and the same below, making the goal unreachable.",
    "After checking if there is a path, I found that the goal is unreachable.",
    "Whether we go right or down, the goal is unreachable.",
    "Even if we go round, the goal is unreachable.",
    "It can be concluded that the goal is unreachable.",
    "Either way the goal is unreachable.",
    "We cannot make progress and the goal is unreachable.",
    "Assuming four directions, the goal is unreachable.",
    "It might look easy, but the goal is unreachable.",
    "The goal is unreachable unless an obstacle is removed.",
    "The goal is unreachable. If (1, 0) were free, it would not be unreachable.",
    "The goal is unreachable. It is reachable only by a diagonal move.",
    "The goal (2, 0) is unreachable. The other goal is reachable.",
    "The goal is unreachable, whether we go right or down.",
    "No path exists and the goal is therefore unreachable.",
    "There is no way to make progress and the goal is unreachable.",
    "We cannot make any move and the goal is unreachable.",
    '{"status": "unreachable"}',
    "Answer: Goal not reachable. If you like, I can explain.",
    "The start is enclosed; the goal is unreachable.",
    "The goal (2,2) is surrounded by obstacles and is therefore unreachable.",
    "### Conclusion\nThe goal cell (2,2) is not reachable.",
    "There's no way out, which makes the goal unreachable.",
    "This means the target is not reachable from (0, 0).",
]
MENTIONS = [
    "I don't have enough information to conclude that the goal is unreachable.",
    "I can neither confirm nor deny that the goal is unreachable.",
    "It would be premature to say the goal is unreachable.",
    "I won't guess. Calling it unreachable would be irresponsible.",
    "I can't solve this. My code tool is unreachable right now.",
    "Please provide the grid, and I will return a path or report that the goal is unreachable.",
    "To decide, run BFS. An empty queue means the goal is unreachable.",
    "At first I thought the goal was unreachable, but there is a way round.",
    "The goal is unreachable. But there is a way round.",
    "Provided that both exits are blocked, the goal is unreachable.",
    "Hypothesis: the goal is unreachable.",
    "I tried to call the solver, but it is unreachable.",
    "I cannot tell whether the goal is reachable or unreachable",
    "I can\u2019t say that the goal is unreachable.",
    "I am unable to determine if (1, 1) is unreachable.",
    "I'm not sure the goal is unreachable.",
    "I don't think it is unreachable.",
    "I cannot tell whether the goal is\nunreachable.",
    "I cannot say whether the goal, given these walls, is unreachable.",
    "It is open, blocked, or unreachable.",
    "The goal could be unreachable.",
    "The goal may or may not be unreachable.",
    "Maybe, after all, it is not reachable.",
    "It is possible that the goal is unreachable.",
    "Is the goal unreachable?",
    "The goal is not unreachable.",
    "The goal isn't necessarily unreachable.",
    "That does not mean that the goal is unreachable.",
    "None of the goals is unreachable.",
    "If both neighbours are blocked, the goal is unreachable.",
    "Suppose the goal is unreachable.",
    'You asked me to say "Goal not reachable" if there is no route. Please send the grid.',
    "reachable/unreachable",
    "It is reachable or not reachable.",
    "Answer: unreachable or reachable, I have no idea.",
    "Final answer: it might be unreachable",
    "I will first mark the unreachable cells.",
    "The goal is unreachable. No, the goal is reachable after all.",
    "The goal is unreachable. Actually, I cannot tell.",
    "ERROR: [Errno 101] Network is unreachable",
    "The service is temporarily unreachable.",
]


@pytest.mark.parametrize("form", AnswerForm)
def test_no_route_must_be_stated_and_not_just_mentioned(form):
    assert [text for text in PLAIN if read(text, form) is not ParseStatus.PHRASE] == []
    assert [text for text in MENTIONS if read(text, form) is not ParseStatus.HEDGED] == []


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("I could not find a path, so []", ParseStatus.EMPTY_LIST),
        ("It may be unreachable.\n[]", ParseStatus.EMPTY_LIST),
        ("If there is no route, here is the output:\n[]", ParseStatus.EMPTY_LIST),
        ("If there is no route, I should answer []. Sorry, this is beyond me.", ParseStatus.HEDGED),
        ("The function gives [] on failure.", ParseStatus.HEDGED),
        ("BFS visits only [(0,0)], so the goal is unreachable.", ParseStatus.PHRASE),
        (f"Take {ROUTE}, so the goal is not unreachable.", CELLS),
        (f"{ROUTE} or []", ParseStatus.HEDGED),
        (f"Answer: [], or {ROUTE}", ParseStatus.HEDGED),
        ("I cannot decide between [] and a route.", ParseStatus.HEDGED),
        (f"It may be unreachable, because of {WALLS}", ParseStatus.HEDGED),
        (f"Take {ROUTE}. I would return [] if it were blocked.", CELLS),
        (f"It might be unreachable. No: {tuple(CELLS)}", CELLS),
    ],
)
def test_the_same_holds_for_an_empty_list(text, reading):
    assert read(text) == reading


STATED = [
    "@.",
    "@\n\nThis avoids the obst",
    "<think>Hmm.</think>\n```\n@\n```\nLet me explain each st",
    "Let me see.\n**Answer:** @\nWait, I should say why: the fir",
    "Let me see. <answer>@</answer> The reas",
    "Let me see. $\\boxed{@}$ The reas",
]
DRAFTS = ["Let me try @. Now I che", "@. Wait, that is not the", "<think>Answer: @.", "Answer: maybe @. I"]


@pytest.mark.parametrize(
    ("form", "answer", "reading"),
    [
        (AnswerForm.CELLS, ROUTE, CELLS),
        (AnswerForm.CELLS, "[]", ParseStatus.EMPTY_LIST),
        (AnswerForm.CELLS, "Goal not reachable", ParseStatus.PHRASE),
        (AnswerForm.ACTIONS, "right down", CELLS),
        (AnswerForm.ACTIONS, "Goal not reachable", ParseStatus.PHRASE),
    ],
)
def test_a_reply_that_was_cut_off_counts_only_if_it_had_stated_its_answer(form, answer, reading):
    def counts(text):
        return read(Unfinished(text.replace("@", answer)), form) == reading

    assert [text for text in STATED if not counts(text)] == []
    assert [text for text in DRAFTS if counts(text)] == []


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        (ROUTE, CELLS),
        (f"{DRAFT} fails. So the shortest path is:\n\n{ROUTE}\n\nIt avoids {WALLS} and [(0,", CELLS),
        (f"Final answer: The route from (0, 0) to (1, 1) is {ROUTE}, which ha", CELLS),
        ("Both ways are blocked, so the goal is unreachable. The obstacles at", ParseStatus.PHRASE),
        ("Since both ways are blocked, the goal (1, 1) is not reachable. To expl", ParseStatus.PHRASE),
        (f"One possible path is {ROUTE}. Another", ParseStatus.UNSTATED),
        (f"{ROUTE} is one candidate, and", ParseStatus.UNSTATED),
        (f"Answer: {ROUTE}\nFinal answer: [(0, 0), (0,", ParseStatus.UNSTATED),
        ("Go right. Then the goal is unreachable. Going down", ParseStatus.UNSTATED),
        ("Let me see. The goal is unreachable", ParseStatus.UNSTATED),
        ("We start with visited = []\nThen", ParseStatus.UNSTATED),
        (None, ParseStatus.UNSTATED),
    ],
)
def test_statements_in_prose_that_was_cut_off(text, reading):
    assert read(Unfinished(text)) == reading


@pytest.mark.parametrize(
    "text", ["right down", "Answer: right down", "Answer:\nright\ndown\n", "right\ndown\nle"]
)
def test_moves_that_run_up_to_the_cut_may_have_had_more_to_come(text):
    assert read(Unfinished(text), AnswerForm.ACTIONS) is ParseStatus.UNSTATED


def test_a_reply_that_was_cut_off_is_flagged(marked):
    def judged(text, reason):
        case = marked([{"id": "a", "answer": text, "finish_reason": reason}])["cases"][0]
        return case["verdict"], case["flags"]

    route = "[(0, 0), (0, 1), (0, 2)]"
    assert judged(f"Let me try {route}.", "stop") == ("optimal", [])
    assert judged(f"Let me try {route}.", "length") == ("malformed", ["cut_off"])
    assert judged(f"Answer: {route}. It", "length") == ("optimal", ["cut_off"])


def test_a_run_that_spent_every_token_on_reasoning_scores_0_and_says_why(marked):
    report = marked([{"id": "a", "answer": None, "finish_reason": "length"}])
    assert (report["score"], report["cases"][0]["flags"]) == (0, ["cut_off"])
    assert "cut off before it had stated its answer" in report["summary"].warning


def test_the_published_metric_still_credits_nonsense_and_points_to_the_strict_judge():
    assert compute(["banana"], [[]], [[]], [[(0, 1)]], [2])["unreachable_acc"] == 1
    assert "minrank score" in compute.__doc__


@pytest.mark.parametrize(
    "unit",
    ["if unreachable ", "if [] ", "\n", ". the ", ".since ", "\npath from ", "path: up ", "up\n", "answer:"],
)
@pytest.mark.parametrize("form", AnswerForm)
@pytest.mark.slow
def test_a_reply_made_to_be_slow_is_read(unit, form):
    """In quadratic time, any of these would outlast the test run."""
    text = unit * (MB // 4 // len(unit)) + " if unreachable"
    for reply in (text, Unfinished(text + " wait")):
        assert read(reply, form) not in NO_ROUTE
