"""Parses the text of an answer. Nothing here raises, evaluates the text or takes more than linear time."""

import re
from collections.abc import Sequence
from enum import IntEnum, StrEnum, auto
from typing import Any

from scoring.inputs import ABSENT


class AnswerForm(StrEnum):
    CELLS = "cells"
    ACTIONS = "actions"


class ParseStatus(IntEnum):
    """What an answer is when it is not a route. All but the first two are malformed."""

    EMPTY_LIST = auto()
    PHRASE = auto()
    NOTHING = auto()
    NOT_TEXT = auto()
    TOO_LONG = auto()
    STILL_THINKING = auto()
    BLANK = auto()
    CUT_OFF = auto()
    NO_LIST = auto()
    NO_MOVES = auto()


ParsedAnswer = str | ParseStatus
"""A route is the text of its list or of its moves, which holds nothing else."""

# No two neighbouring parts can match the same text, and no list can begin inside a match that fails.
_PAIR = r"\s*+-?+[0-9]{1,9}+\s*+,\s*+-?+[0-9]{1,9}+\s*+"
_CELL = rf"(?:\({_PAIR}\)|\[{_PAIR}\])\s*+"
_LIST = re.compile(rf"\[\s*+(?:({_CELL})(?:,\s*+{_CELL})*(?:,\s*+)?)?\]")
_OPENING = re.compile(r"\[\s*+[(\[]")
_PHRASE = re.compile(r"(?:not\s++|un)reachable")
_FENCE = re.compile(r"```++(?:[\w+#-]*+[ \t\r]*+\n)?")
_MOVES = re.compile(r"[\s,.]*+(?:(?:up|down|left|right|inspect)[\s,.]*+)+")


def says_unreachable(text: str) -> bool:
    text = text.lower()
    return "reachable" in text and _PHRASE.search(text) is not None


def final_texts(answers: Sequence[Any], most_bytes: int) -> list[ParsedAnswer]:
    """What follows each answer's reasoning, before either form is read."""

    def final(answer: Any) -> ParsedAnswer:
        if not isinstance(answer, str):
            return ParseStatus.NOTHING if answer is ABSENT else ParseStatus.NOT_TEXT
        if len(answer) * 4 > most_bytes and len(answer.encode("utf-8", "surrogatepass")) > most_bytes:
            return ParseStatus.TOO_LONG
        if "think>" in answer:
            answer = answer.rpartition("</think>")[2]
            if "<think>" in answer:
                return ParseStatus.STILL_THINKING
        return answer if answer and not answer.isspace() else ParseStatus.BLANK

    return [final(answer) for answer in answers]


def read(texts: Sequence[ParsedAnswer], form: AnswerForm) -> list[ParsedAnswer]:
    """`texts` come from `final_texts`."""
    reader = _as_cells if form is AnswerForm.CELLS else _as_actions
    return [reader(text) if isinstance(text, str) else text for text in texts]


def _as_cells(text: str) -> ParsedAnswer:
    if not (last := _LIST.fullmatch(text)):
        for last in _LIST.finditer(text):  # noqa: B007
            pass
        if _OPENING.search(text, last.end() if last else 0):
            return ParseStatus.CUT_OFF
        if not last:
            return ParseStatus.PHRASE if says_unreachable(text) else ParseStatus.NO_LIST
    return last[0] if last.lastindex else ParseStatus.EMPTY_LIST


def _as_actions(text: str) -> ParsedAnswer:
    text = _FENCE.sub(" ", text.lower()).rpartition(":")[2]
    if says_unreachable(text):
        return ParseStatus.PHRASE
    return text if _MOVES.fullmatch(text) else ParseStatus.NO_MOVES
