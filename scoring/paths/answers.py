"""Finds the answer in a model's text. Nothing here raises, evaluates the text or takes more than linear time.

No choice between candidates depends on whether one of them is right.
"""

import re
from collections import deque
from collections.abc import Callable
from enum import IntEnum, StrEnum, auto
from functools import partial
from numbers import Real
from typing import Any

from scoring.inputs.fields import ABSENT, as_python, unboxed
from scoring.inputs.logs.final_answers import (
    NoAnswer,
    after_reasoning,
    final_answer,
    has_second_thoughts,
    marked_parts,
    without_markup,
)
from scoring.inputs.logs.stops import Unfinished
from scoring.paths.answer_claims import asserts, is_plain
from scoring.paths.answer_notation import with_plain_lists
from scoring.paths.questions import Cell, Grid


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
    HEDGED = auto()
    UNSTATED = auto()


ParsedAnswer = str | ParseStatus
"""A route is the text of its list or of its moves, which holds nothing else."""
Text = str | Unfinished | ParseStatus
"""What there is to read, or why there is nothing."""
_WHY_NO_ANSWER = {
    NoAnswer.STILL_THINKING: ParseStatus.STILL_THINKING,
    NoAnswer.BLANK: ParseStatus.BLANK,
    NoAnswer.EMPTY_MARK: ParseStatus.EMPTY_MARK,
}

# No two neighbouring parts can match the same text, and no list can begin inside a match that fails.
_PAIR = r"\s*+-?+[0-9]{1,9}+\s*+,\s*+-?+[0-9]{1,9}+\s*+"
_CELL = rf"(?:\({_PAIR}\)|\[{_PAIR}\])\s*+"
_LIST = re.compile(rf"\[\s*+(?:({_CELL})(?:,\s*+{_CELL})*(?:,\s*+)?)?\]")
_TUPLE = re.compile(rf"\(\s*+({_CELL})(?:,\s*+{_CELL})++(?:,\s*+)?\)")
_OPENING = re.compile(r"\[\s*+[(\[]")
_NUMBER = re.compile("-?[0-9]+")
_PHRASE = re.compile(r"(?:not\s++|un)reachable")
_LEADING_PHRASE = re.compile(r"\s*+(?:the\s++)?(?:goal\s++)?(?:is\s++)?(?:not\s++|un)reachable")
_CONCLUSION = re.compile(r"[^.\n]{0,80}?\b(?:so|therefore|thus|hence)\b[^.\n]{1,80}?reachable")
_EMPTY = re.compile(r"\[\s*+\]")
_OR_LIST = re.compile(r"\W{0,4}or\W{0,4}\[\s*+[(\[]", re.IGNORECASE)
_OR_EMPTY = re.compile(r"\W{0,4}or\W{0,4}\[\s*+\]", re.IGNORECASE)
_EMPTY_OR = re.compile(r"\[\s*+\]\W{0,4}or\W{0,4}$", re.IGNORECASE)
_BEFORE_A_LIST = re.compile(r"[\s:>]*+(?:(?:np\.)?array\(|\[\s*+(?=\[\s*+[(\[\]]))?")
_MOVE = "(?:up|down|left|right|inspect)"
_MOVES = re.compile(rf"[\s,.]*+(?:{_MOVE}[\s,.]*+)++")
_LEADING_MOVES = re.compile(rf"[\s,.]*+(?:{_MOVE}[\s,.]*+)*{_MOVE}[ \t\r]*+[.\n]")
_BETWEEN_MOVES = re.compile(
    r"(?<=[a-z,])[ \t]++(?:#|//)[^\n]*+|^[ \t]*+(?:[-+>]|[0-9]{1,4}[.)]) |->|[\[\];→]", re.MULTILINE
)
_STEP = re.compile(rf"\s*+(?:{_MOVE}\s*+|{_CELL})", re.IGNORECASE)
_BREAK = "\N{HORIZONTAL ELLIPSIS}"
"""Stands for the rest of a reply that was cut off."""
_STATEMENT = re.compile(
    rf"""(?:[.!\n]|,(?=\ so\ ))[ \t\#>]*+(?:(?:so|thus|therefore|hence)[, ]++)?
    (?:(?:(?:since|because)\ [^.\n]{{1,200}}?,\ )?(?:the\ )?(?:(?:goal|target)\ ++(?:at\ )?(?:{_CELL})?)?
        (?:is\ ++)?(?=(?:not\s++|un)reachable)
    |(?:here\ is\ )?(?:(?:the|an?|my|shortest|optimal|final)\ ++)*+(?:route|path|moves)
        (?:\ (?:from|to)\ [^.:\n\[]{{1,60}}?)?(?:\ is\b|\ are\b|\ *+:))""",
    re.VERBOSE,
)
_STATEMENT_END = re.compile(
    rf"[ \t\r]*+(?:[.!\n{_BREAK}]|$|,?\ ?(?:because|since|as|which|from the start)\b)"
)
_MORE_MOVES = re.compile(rf"(?:[\s,.]*+{_MOVE})*+[\s,.]*+(?:u|do?w?|le?f?|ri?g?h?|in?s?p?e?c?)?{_BREAK}")
_STATEMENTS_READ = 20


def says_unreachable(text: str) -> bool:
    return _first_phrase(text.lower()) is not None


def _first_phrase(text: str) -> re.Match[str] | None:
    """A search for one word is many times as fast as one for the pattern."""
    at = text.find("reachable")
    return None if at < 0 else _PHRASE.search(text, len(text[:at].rstrip()) - len("not"))


def _declares(text: str) -> bool:
    if not (first := _first_phrase(text)):
        return False
    return bool(_LEADING_PHRASE.fullmatch(text)) or asserts(text, _PHRASE, first.start())


def as_text(answer: Any) -> str | None:
    """A string, or an array of cells or moves written out. None for anything else."""
    if isinstance(answer, Unfinished):
        return as_text(answer.reply) or ""
    if isinstance(answer := as_python(answer), list | tuple):
        steps = [_as_step(item) for item in answer]
        if all(map(_STEP.fullmatch, steps)):
            return f"[{', '.join(steps)}]"
    return text if isinstance(text := unboxed(answer), str) else None


def _as_step(item: Any) -> str:
    if isinstance(item := as_python(item), list | tuple) and len(item) == 2:
        whole = (int(n) for n in item if isinstance(n, Real) and abs(n) < 1e9 and n % 1 == 0)  # type: ignore
        return str(tuple(whole))
    return item if isinstance(item, str) else ""


def text_of(answer: Any, most_bytes: int) -> Text:
    if answer is ABSENT:
        return ParseStatus.NOTHING
    if (text := answer if isinstance(answer, str) else as_text(answer)) is None:
        return ParseStatus.BLANK if answer is None else ParseStatus.NOT_TEXT
    if len(text) * 4 > most_bytes and len(text.encode("utf-8", "surrogatepass")) > most_bytes:
        return ParseStatus.TOO_LONG
    return Unfinished(text, answer.mid_reply) if isinstance(answer, Unfinished) else text


_AS_CELLS, _EMPTY_LIST = AnswerForm.CELLS, ParseStatus.EMPTY_LIST  # A member takes a while to look up.


def parse(text: Text, form: AnswerForm, grid_at: Callable[[int], Grid], position: int) -> ParsedAnswer:
    if not isinstance(text, str):
        return _stated_answer(text, form) if isinstance(text, Unfinished) else text
    if form is not _AS_CELLS:
        found = final_answer(text, _moves_in)
    elif bare := _LIST.fullmatch(text):
        return text if bare.lastindex else _EMPTY_LIST
    else:
        found = final_answer(text, partial(_cells_in, grid=partial(grid_at, position)))
    if isinstance(found, NoAnswer):
        return _WHY_NO_ANSWER.get(found, ParseStatus.NO_LIST if form is _AS_CELLS else ParseStatus.NO_MOVES)
    return found


def _cells_in(text: str, marked: bool, grid: Callable[[], Grid]) -> ParsedAnswer | None:
    text = with_plain_lists(text)
    if marked and (before := _BEFORE_A_LIST.match(text)):
        if first := _LIST.match(text, before.end()):
            return _route(first)
        if (leading := _LEADING_PHRASE.match(text.lower())) and is_plain(leading):
            return ParseStatus.EMPTY_LIST if "[]" in text else ParseStatus.PHRASE
    lowered, lists, end = text.lower(), list(_LIST.finditer(text)), len(text)
    mentions = _first_phrase(lowered) is not None
    if not all(found.lastindex for found in lists) and not asserts(lowered, _EMPTY):
        mentions, lists = True, [found for found in lists if found.lastindex]
    if not lists and mentions and _declares(lowered):
        return ParseStatus.CUT_OFF if _OPENING.search(text) else ParseStatus.PHRASE
    if lists and mentions and lists[-1].lastindex:
        rest = text[lists[-1].end() :].lower()
        if _CONCLUSION.match(rest) and _declares(rest) and not _OPENING.search(rest):
            return ParseStatus.PHRASE
    lists = lists or list(_TUPLE.finditer(text))
    obstacles, goals = grid().obstacles_and_goals() if lists and len(lists) + mentions > 1 else (None, set())
    for found in reversed(lists):
        if _OPENING.search(text, found.end(), end):
            return ParseStatus.CUT_OFF
        if obstacles is None or not _repeats(found[0], obstacles, goals):
            return _route(found)
        end = found.start() + 1
    if _OPENING.search(text, 0, end):
        return ParseStatus.CUT_OFF
    if lists and not (mentions and lists[-1].lastindex):
        return _route(lists[-1])
    return _no_route_in(lowered) if mentions else None


def _no_route_in(text: str) -> ParseStatus:
    return ParseStatus.PHRASE if _declares(text) else ParseStatus.HEDGED


def _route(found: re.Match[str]) -> ParsedAnswer:
    """One that is offered together with "no route" is neither."""
    text = found.string
    if not found.lastindex:
        return ParseStatus.HEDGED if _OR_LIST.match(text, found.end()) else ParseStatus.EMPTY_LIST
    before = text[max(0, found.start() - 20) : found.start()]
    return ParseStatus.HEDGED if _OR_EMPTY.match(text, found.end()) or _EMPTY_OR.search(before) else found[0]


def _repeats(listed: str, obstacles: set[Cell], goals: set[Cell]) -> bool:
    numbers = list(map(int, _NUMBER.findall(listed)))
    cells = set(zip(numbers[::2], numbers[1::2], strict=True))
    return (cells <= obstacles or cells <= goals) if cells else not obstacles


def _plain_moves(text: str) -> str:
    return _BETWEEN_MOVES.sub(" ", without_markup(text).lower())


def _moves_in(written: str, marked: bool) -> ParsedAnswer | None:
    text = _plain_moves(written)
    if marked and not _MOVES.fullmatch(text):
        if leading := _LEADING_MOVES.match(text):
            return leading[0]
        if (leading := _LEADING_PHRASE.match(text)) and is_plain(leading):
            return ParseStatus.PHRASE
    last = text.rpartition(":")[2]
    if says_unreachable(last):
        return _no_route_in(without_markup(written).lower())
    return last if _MOVES.fullmatch(last) else None


def _stated_answer(unfinished: Unfinished, form: AnswerForm) -> ParsedAnswer:
    """What comes last in such a reply may be a draft, so only an answer that is put forward as one counts.

    That is one directly after a mark, at the start, or in a sentence that says nothing else.
    """
    if (text := after_reasoning(unfinished.reply)) is None:
        return ParseStatus.STILL_THINKING
    marked = marked_parts(text := text + _BREAK * unfinished.mid_reply)
    for part in reversed(marked or [text]):
        part = "\n" + (with_plain_lists(part).lower() if form is AnswerForm.CELLS else _plain_moves(part))
        starts = [each.end() for each in deque(_STATEMENT.finditer(part), _STATEMENTS_READ)]
        for start in (0, *reversed(starts)) if marked else (*reversed(starts), 0):
            found, end = _answer_at(part, start, form)
            if marked and found is not None:
                return found
            if found is not None and (found is ParseStatus.UNSTATED or _STATEMENT_END.match(part, end)):
                return ParseStatus.UNSTATED if has_second_thoughts(part, end) else found
    return ParseStatus.UNSTATED


def _answer_at(text: str, start: int, form: AnswerForm) -> tuple[ParsedAnswer | None, int]:
    """The answer that begins there, if any, and where it ends."""
    start = before.end() if (before := _BEFORE_A_LIST.match(text, start)) else start
    if found := _LEADING_PHRASE.match(text, start):
        # Cut off here, a sentence might have gone on to say "from the left".
        is_whole = not (text.startswith(_BREAK, found.end()) and text[:start].strip())
        return ParseStatus.PHRASE if is_whole and is_plain(found) else None, found.end()
    if form is AnswerForm.CELLS:
        if found := _LIST.match(text, start) or _TUPLE.match(text, start):
            return _route(found) if found.lastindex or is_plain(found) else None, found.end()
        return ParseStatus.UNSTATED if _OPENING.match(text, start) else None, start
    if found := _MOVES.fullmatch(text, start) or _LEADING_MOVES.match(text, start):
        end = start + len(found[0].rstrip().removesuffix("."))
        goes_on = not found[0].endswith(".") and _MORE_MOVES.match(text, end)
        return ParseStatus.UNSTATED if goes_on else found[0], end
    is_cut_short = _MORE_MOVES.match(text, start) and _MOVES.match(text, start)
    return ParseStatus.UNSTATED if is_cut_short else None, start
