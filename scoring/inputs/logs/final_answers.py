"""Finds the answer in what a model wrote, past its reasoning, the marks of a final answer and any markup.

Nothing here knows the question, and everything takes linear time. A search is several times as fast when
each branch of its pattern begins with a literal, so those that run on every answer are written that way.
"""

import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple, TypeVar

Answer = TypeVar("Answer")


class NoAnswer(Enum):
    STILL_THINKING = auto()
    BLANK = auto()
    NONE_FOUND = auto()
    EMPTY_MARK = auto()
    """Something is marked as the final answer, and holds none."""


def final_answer(
    reply: str, find: Callable[[str, bool], Answer | None], *, short: bool = False
) -> Answer | NoAnswer:
    """Drops the reasoning, and takes the last marked part that holds an answer. With no mark, it is all read.

    `find` takes a text, and whether it is marked. It must not know which answer is right.

    A `short` answer, such as a letter, is not known by its shape as a route is. So it has more marks, and
    `find` must take only an answer with which a marked text begins. A correction comes first.
    """
    if (text := after_reasoning(reply)) is None:
        return NoAnswer.STILL_THINKING
    if not text or text.isspace():
        return NoAnswer.BLANK
    if short and (retractions := deque(_RETRACTION.finditer(text), 1)):
        corrected = _in_reply(text[retractions[0].end() :], find, short)
        if not isinstance(corrected, NoAnswer):
            return corrected
    return _in_reply(text, find, short)


def _in_reply(text: str, find: Callable[[str, bool], Answer | None], short: bool) -> Answer | NoAnswer:
    parts = _parts(text)
    for _, part, is_firm in reversed(_with_loose_parts(text, parts) if short else parts):
        found = find(part, True)
        if found is not None or (short and is_firm and (found := find(part, False)) is not None):
            return found
    if parts:
        return NoAnswer.EMPTY_MARK
    return NoAnswer.NONE_FOUND if (found := find(text, False)) is None else found


_RETRACTION = re.compile(r"(?:Wait|Actually|Sorry|Oops),? (?:no[,.:!]|I meant?) (?=\S)")
_THINK = r"(?:[a-z]{1,12}[:_])?(?:think|thinking|thought|reasoning)"
_REASONING = {
    rf"<{_THINK}>": rf"</{_THINK}>",  # DeepSeek, Qwen, GLM, Seed, EXAONE and most others
    r"\[THINK\]": r"\[/THINK\]",  # Mistral
    "◁think▷": "◁/think▷",  # Kimi
    r"<\|START_THINKING\|>": r"<\|END_THINKING\|>",  # Cohere
    r"<\|begin_of_thought\|>": r"<\|end_of_thought\|>",  # OpenThinker
    r"<\|channel>": r"<channel\|>",  # Gemma
    r"<\|channel\|>analysis": r"<\|channel\|>final",  # gpt-oss
    r"\Aanalysis[^\s:]": "assistantfinal",  # gpt-oss, with its special tokens stripped
    r"\AHere(?: is|'s) my thought process:": r"Here(?: is|'s) my response:",  # Granite
    r"\AHere are my reasoning steps:": r"\[BEGIN FINAL RESPONSE\]",  # Apriel
}
_REASONING_START = re.compile("|".join(start for start in _REASONING if not start.startswith(r"\A")))
_REASONING_FIRST_WORDS = re.compile("|".join(start for start in _REASONING if start.startswith(r"\A")))
_REASONING_END = re.compile("|".join(_REASONING.values()))


def after_reasoning(text: str) -> str | None:
    """None if the reasoning is unfinished. A chat template often opens it, so only its end is needed."""
    end = max((found.end() for found in _REASONING_END.finditer(text)), default=0)
    unfinished = _REASONING_FIRST_WORDS.match(text, end) or _REASONING_START.search(text, end)
    return None if unfinished else text[end:]


_TAG = r"(?:final[_ ]?)?answer|solution"
_EMPHASIS = r"[*_\"'}]{0,4}+"
_MARK = re.compile(
    rf"""(?P<end></(?:{_TAG})>|<\|end_of_box\|>)
    |<(?:{_TAG})>|<\|begin_of_box\|>
    |(?P<box>\\(?:boxed|fbox)\s?\{{)
    |(?:^|(?<=[.!?,>{{])|\b(?=final|my|the))[ \t#*_"']{{0,12}}+
     (?:(?:final|my)[ _]answer(?:\ is)?|the\ answer\ is|answer){_EMPHASIS}\ ?(?::|\r?$)
    |\bfinal\ answer\ is\b""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_BRACE = re.compile("[{}]")


_LOOSE_MARK = re.compile(
    rf"""(?:answer|correct\ (?:option|choice)|best\ (?:option|choice)){_EMPHASIS}
     (?:\ ?:|\ (?:is|would\ be|must\ be|should\ be)\b(?!\ (?:not|(?:in)?correct|wrong)\b))
    |答案[是为]?[:\uff1a]?
    |\#\#\#\#(?=[^\#\n]{{1,200}}+\s*+\Z|[ $-]{{0,3}}+[0-9]\S{{0,30}}+[ \r]*+\n)""",
    re.IGNORECASE | re.VERBOSE,
)
"""Words that mark a short answer if one follows at once. #### is a heading, unless it has that place."""
_LOOSE_MARKS_READ, _LONGEST_LOOSE_PART, _LONGEST_LEAD = 20, 1000, 30
_OR = re.compile(
    r"\bor\W{1,8}(?:boxed|(?:the )?answer(?: is)?)\W{0,4}\Z|(?<=\})[$, ]*+(?:and[$ ]++)?\\boxed\{\Z",
    re.IGNORECASE,
)
_GOES_ON = re.compile(r"(?:\}|</\w{1,20}+>)(?:[$*,.( ]|\\[)\]])*+((?i:or|but|(?:al)?though)\b.{0,200})")


class _Part(NamedTuple):
    start: int
    text: str
    is_firm: bool


def marked_parts(text: str) -> list[str]:
    """What each tag, box or "Answer:" introduces, in order. A part ends at the next mark, if not before."""
    return [part.text for part in _parts(text)]


def _marks(pattern: re.Pattern[str], words: Sequence[str], text: str) -> Iterator[re.Match[str]]:
    """Each mark has one of the words near its start. They are far quicker to look for than it is."""
    lowered = text.lower()
    if not (found := [at for word in words if (at := lowered.find(word)) >= 0]):
        return iter(())
    return pattern.finditer(text, max(0, min(found) - _LONGEST_LEAD - (len(lowered) - len(text))))


def _parts(text: str) -> list[_Part]:
    parts = []
    for mark, following in pairwise([*_marks(_MARK, ("answer", "box", "<solution>"), text), None]):
        if mark and not mark["end"]:
            part = text[mark.end() : following.start() if following else None]
            parts.append(_Part(mark.end(), _up_to_closing_brace(part) if mark["box"] else part, True))
    return parts


def _with_loose_parts(text: str, firm: list[_Part]) -> list[_Part]:
    """In order. The last is joined with what may be an alternative to it, for `find` to see that."""
    marks = _marks(_LOOSE_MARK, ("answer", "correct ", "best ", "答案", "####"), text)
    ends = {mark.end() for mark in deque(marks, _LOOSE_MARKS_READ)}
    starts = {part.start for part in firm}
    loose = [
        _Part(at, text[at : at + _LONGEST_LOOSE_PART], False)
        for at in ends - starts - {at - 1 for at in starts}
    ]
    parts = sorted(firm + loose)
    if len(parts) > 1 and (
        joint := _OR.search(text, max(parts[-2].start, parts[-1].start - 40), parts[-1].start)
    ):
        one = parts[-2].text[: joint.start() - parts[-2].start]
        parts[-1] = parts[-1]._replace(text=f"{one} or {parts[-1].text}")
    elif parts and (more := _GOES_ON.match(text, parts[-1].start + len(parts[-1].text))):
        parts[-1] = parts[-1]._replace(text=f"{parts[-1].text}\n{more[1]}")
    return parts


def _up_to_closing_brace(text: str) -> str:
    depth = 1
    for brace in _BRACE.finditer(text):
        if not (depth := depth + (1 if brace[0] == "{" else -1)):
            return text[: brace.start()]
    return text


_PUNCTUATION = "*_`$&~{}\"'"
_MARKUP = re.compile(
    r"""````*+(?:[\w+\#-]*+[ \t\r]*+\n)?                            # a code fence, with its language
    |</?[a-zA-Z_]{1,20}+>|<[|\uff5c][^<>]{1,40}+>|\[END\ FINAL\ RESPONSE\]  # a tag or a special token
    |\\(?:begin|end)\{[a-z*]{1,20}+\}(?:\{[lcr]{1,9}+\})?          # a LaTeX environment
    |\\\[(?=\s)|\\\](?<=\s\\\])                                    # displayed mathematics
    |\\(?:[a-zA-Z]++|[(),;:!\\])?                                  # a command, or the backslash of an escape
    |"""
    + "|".join(f"{re.escape(first)}[{re.escape(_PUNCTUATION)}]*+" for first in _PUNCTUATION),
    re.VERBOSE,
)
_SYNONYMS = {r"\lbrack": "[", r"\rbrack": "]", "\N{MINUS SIGN}": "-"}


def without_markup(text: str) -> str:
    """Markdown, LaTeX, tags and quotes become spaces, so that no two numbers or words are joined."""
    for written, meant in _SYNONYMS.items():
        text = text.replace(written, meant)
    return _MARKUP.sub(" ", text)


_SECOND_THOUGHTS = re.compile(
    r"\b(?:wait|hmm+|oops|actually|maybe|perhaps|unless)\b|[.!\n][ \t]*+(?:but|however|no,|or|instead)(?!\w)"
)


def has_second_thoughts(text: str, start: int) -> bool:
    return _SECOND_THOUGHTS.search(text, start) is not None
