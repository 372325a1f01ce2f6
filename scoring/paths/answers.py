"""Finds the answer in a model's text. Nothing here raises, evaluates the text or takes more than linear time.

No choice between candidates depends on whether one of them is right.
"""

import re
from collections.abc import Callable, Sequence
from enum import IntEnum, StrEnum, auto
from functools import partial
from numbers import Real
from typing import Any

from scoring.inputs import ABSENT, unboxed
from scoring.paths.answer_text import after_reasoning, marked_parts, with_plain_lists, without_markup
from scoring.paths.questions import Cell, Grids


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
    EMPTY_MARK = auto()


ParsedAnswer = str | ParseStatus
"""A route is the text of its list or of its moves, which holds nothing else."""

# No two neighbouring parts can match the same text, and no list can begin inside a match that fails.
_PAIR = r"\s*+-?+[0-9]{1,9}+\s*+,\s*+-?+[0-9]{1,9}+\s*+"
_CELL = rf"(?:\({_PAIR}\)|\[{_PAIR}\])\s*+"
_LIST = re.compile(rf"\[\s*+(?:({_CELL})(?:,\s*+{_CELL})*(?:,\s*+)?)?\]")
_TUPLE = re.compile(rf"\(\s*+({_CELL})(?:,\s*+{_CELL})++(?:,\s*+)?\)")
_OPENING = re.compile(r"\[\s*+[(\[]")
_NUMBER = re.compile("-?[0-9]+")
_PHRASE = re.compile(r"(?:not\s++|un)reachable")
_LEADING_PHRASE = re.compile(r"\s*+(?:the\s++)?(?:goal\s++)?(?:is\s++)?(?:not\s++|un)reachable")
_BEFORE_A_LIST = re.compile(r"[\s:>]*+(?:(?:np\.)?array\(|\[\s*+(?=\[\s*+[(\[\]]))?")
_MOVE = "(?:up|down|left|right|inspect)"
_MOVES = re.compile(rf"[\s,.]*+(?:{_MOVE}[\s,.]*+)++")
_LEADING_MOVES = re.compile(rf"[\s,.]*+(?:{_MOVE}[\s,.]*+)*{_MOVE}[ \t\r]*+[.\n]")
_BETWEEN_MOVES = re.compile(
    r"(?<=[a-z,])[ \t]++(?:#|//)[^\n]*+|^[ \t]*+(?:[-+>]|[0-9]{1,4}[.)]) |->|[\[\];→]", re.MULTILINE
)
_STEP = re.compile(rf"\s*+(?:{_MOVE}\s*+|{_CELL})", re.IGNORECASE)


def says_unreachable(text: str) -> bool:
    text = text.lower()
    return "reachable" in text and _PHRASE.search(text) is not None


def as_text(answer: Any) -> str | None:
    """A string, or an array of cells or moves written out. None for anything else."""
    if hasattr(answer, "tolist"):
        answer = answer.tolist()
    if isinstance(answer, list | tuple):
        steps = [_as_step(item) for item in answer]
        if all(map(_STEP.fullmatch, steps)):
            return f"[{', '.join(steps)}]"
    return text if isinstance(text := unboxed(answer), str) else None


def _as_step(item: Any) -> str:
    if hasattr(item, "tolist"):
        item = item.tolist()
    if isinstance(item, list | tuple) and len(item) == 2:
        whole = (int(n) for n in item if isinstance(n, Real) and abs(n) < 1e9 and n % 1 == 0)  # type: ignore
        return str(tuple(whole))
    return item if isinstance(item, str) else ""


def texts_of(answers: Sequence[Any], most_bytes: int) -> list[ParsedAnswer]:
    """Each answer's text, or why it has none to read."""

    def text_of(answer: Any) -> ParsedAnswer:
        if answer is ABSENT:
            return ParseStatus.NOTHING
        if (text := answer if isinstance(answer, str) else as_text(answer)) is None:
            return ParseStatus.NOT_TEXT
        if len(text) * 4 > most_bytes and len(text.encode("utf-8", "surrogatepass")) > most_bytes:
            return ParseStatus.TOO_LONG
        return text

    return [text_of(answer) for answer in answers]


def read(texts: Sequence[ParsedAnswer], form: AnswerForm, grids: Grids) -> list[ParsedAnswer]:
    """`texts` come from `texts_of`, one for each of the grids."""

    def as_cells(position: int, text: str) -> ParsedAnswer:
        if bare := _LIST.fullmatch(text):
            return text if bare.lastindex else ParseStatus.EMPTY_LIST
        return _final_answer(text, partial(_cells_in, given=partial(grids.obstacles_and_goals, position)))

    if form is AnswerForm.CELLS:
        return [as_cells(at, text) if isinstance(text, str) else text for at, text in enumerate(texts)]
    return [_final_answer(text, _moves_in) if isinstance(text, str) else text for text in texts]


def _final_answer(whole: str, find: Callable[[str, bool], ParsedAnswer]) -> ParsedAnswer:
    """`find` takes a text, and whether it is marked as the answer."""
    if (text := after_reasoning(whole)) is None:
        return ParseStatus.STILL_THINKING
    if not text or text.isspace():
        return ParseStatus.BLANK
    if not (parts := marked_parts(text)):
        return find(text, False)
    for part in reversed(parts):
        if (found := find(part, True)) not in (ParseStatus.NO_LIST, ParseStatus.NO_MOVES):
            return found
    return ParseStatus.EMPTY_MARK


def _cells_in(text: str, marked: bool, given: Callable[[], tuple[set[Cell], set[Cell]]]) -> ParsedAnswer:
    """`given` gives the question's obstacles and goals."""
    text = with_plain_lists(text)
    if marked and (before := _BEFORE_A_LIST.match(text)):
        if first := _LIST.match(text, before.end()):
            return _route(first)
        if _LEADING_PHRASE.match(text.lower()):
            return ParseStatus.EMPTY_LIST if "[]" in text else ParseStatus.PHRASE
    declares = says_unreachable(text)
    lists = list(_LIST.finditer(text)) or ([] if declares else list(_TUPLE.finditer(text)))
    end = len(text)
    obstacles, goals = given() if len(lists) + declares > 1 else (None, set())
    for found in reversed(lists):
        if _OPENING.search(text, found.end(), end):
            return ParseStatus.CUT_OFF
        if obstacles is None or not _repeats(found[0], obstacles, goals):
            return _route(found)
        end = found.start() + 1
    if _OPENING.search(text, 0, end):
        return ParseStatus.CUT_OFF
    if lists and not (declares and lists[-1].lastindex):
        return _route(lists[-1])
    return ParseStatus.PHRASE if declares else ParseStatus.NO_LIST


def _route(found: re.Match[str]) -> ParsedAnswer:
    return found[0] if found.lastindex else ParseStatus.EMPTY_LIST


def _repeats(listed: str, obstacles: set[Cell], goals: set[Cell]) -> bool:
    numbers = list(map(int, _NUMBER.findall(listed)))
    cells = set(zip(numbers[::2], numbers[1::2], strict=True))
    return (cells <= obstacles or cells <= goals) if cells else not obstacles


def _moves_in(text: str, marked: bool) -> ParsedAnswer:
    text = _BETWEEN_MOVES.sub(" ", without_markup(text).lower())
    if marked and not _MOVES.fullmatch(text):
        if leading := _LEADING_MOVES.match(text):
            return leading[0]
        if _LEADING_PHRASE.match(text):
            return ParseStatus.PHRASE
    text = text.rpartition(":")[2]
    if says_unreachable(text):
        return ParseStatus.PHRASE
    return text if _MOVES.fullmatch(text) else ParseStatus.NO_MOVES
