import re

import pytest

from scoring.inputs.logs import NoAnswer, final_answer
from scoring.inputs.logs.final_answers import without_markup

REASONING = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("analysis", "assistantfinal"),
    ("Here is my thought process:", "Here is my response:"),
    ("Here are my reasoning steps:", "[BEGIN FINAL RESPONSE]"),
]


def number(text, marked):
    """The first in a marked part, and otherwise the last."""
    found = re.findall("[0-9]+", text)
    return int(found[0 if marked else -1]) if found else None


@pytest.mark.parametrize(("start", "end"), REASONING)
def test_reasoning_is_dropped_and_unfinished_reasoning_is_no_answer(start, end):
    for opening in (start, ""):
        assert final_answer(f"{opening}Maybe \\boxed{{7}}{end}8", number) == 8
        assert without_markup(
            final_answer(f"{opening}Maybe{end}8<|return|>", lambda text, _: text)
        ).split() == ["8"]
    assert final_answer(f"{start}Maybe 8", number) is NoAnswer.STILL_THINKING


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("1, or rather 0", 0),
        ("Answer: 1\nNo. Final answer: 0, after 2 tries", 0),
        ("<answer>1</answer> <answer>as above</answer> 2", 1),
        ("1 <answer>I give up</answer>", NoAnswer.EMPTY_MARK),
        ("I give up", NoAnswer.NONE_FOUND),
        ("<think>1</think>\n", NoAnswer.BLANK),
    ],
)
def test_the_last_mark_that_holds_an_answer_counts(text, answer):
    assert final_answer(text, number) == answer


@pytest.mark.parametrize("before", ["So it goes. " * 50, "\N{LATIN CAPITAL LETTER I WITH DOT ABOVE}" * 99])
@pytest.mark.parametrize("mark", ["\n### ** _ \"' final answer:", "<|begin_of_box|>", "the best choice is"])
def test_a_mark_is_found_after_any_text(before, mark):
    found = final_answer(f"{before} {mark} B", lambda text, marked: (text.strip(), marked), short=True)
    assert found == ("B", True)
