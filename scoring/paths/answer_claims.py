"""Tells whether English text asserts that there is no route, or only mentions it.

The text is in lower case and without markup, so an apostrophe may have become a space. Only the last few
mentions are examined, each in a window of fixed size, so the work beyond one search is bounded.
"""

import re
from collections import deque
from itertools import islice

_MENTIONS, _WINDOW = 20, 300
_NOT = r"(?:\b(?:not|cannot|never|unable|impossible|hard|difficult)|n[ \u2019]t)\b"
_CLAUSE_END = re.compile(
    r"""[.!?;](?![0-9])|\s[-\u2013]\s|\u2014
    |\n(?<!\bis\n)(?<!\bbe\n)(?<!\bor\n)(?<!\bif\n)(?<!\bthe\n)(?<!\bwhether\n)(?<!\bthat\n)(?<!\bgoal\n)
    |\b(?:(?<!if\ )so|therefore|thus|hence|but|because|since|as(?=\ the\ |\ it\ )|making|meaning)\b""",
    re.VERBOSE,
)
_PAUSE = re.compile(r",(?!\s*+[0-9])|:|\band(?= the | it )")
_CONDITION = re.compile(
    rf"""\A\W*+(?:(?:and|now|note|only)\W++)?(?:if|unless|suppose|in\ case|maybe|perhaps)\b
    |(?:{_NOT}(?:\ \w++){{1,3}}|unsure|unclear)\ whether\b""",
    re.VERBOSE,
)
"""These govern the rest of their clause, and the doubts below only the words up to the next pause."""
_DOUBT = re.compile(
    rf"""\b(?:whether|(?<!even\ )if|unless|suppose|assum(?:e|ing)|maybe|perhaps|possibly|potentially|might
        |may(?!\ conclude)|could(?:\ \w++)?\ (?:be|make|mean)|(?:possible|possibility|chance)\ that
        |unsure|uncertain|unclear|doubt(?<!no\ doubt)|either$|^or)\b
    |\b(?:check|checking|test|testing)\ (?:for|that)\b
    |{_NOT}(?:\ \w++){{0,3}}\ (?:tell|say|know|sure|certain|clear|think|believe|mean|true|claim|call|declare
        |make|decide|determine|confirm|conclude|prove|verify|guarantee|rule)\b(?!\ a\ |\ any\ )
    |\bno\ (?:idea|evidence|reason|way\ (?:to|of)\ (?:tell|know))
    |(?:{_NOT}(?:\ (?:be|necessarily|really|actually))*+|reachable\W*+(?:or|nor|vs|versus)\b.{{0,20}})$
    |reachable\ ?/$
    |\b(?:(?:none|neither)\ of\ the\ goals|no\ goals?|neither\ goal|nothing)\ (?:is|are)$
    |\b(?:network|host|server|service|endpoint|api|model)(?:\ is|\ was)?(?:\ \w+ly)?$""",
    re.VERBOSE,
)
_LEFT_OPEN = re.compile(
    r"""[ \t]*+(?:\?|/\ ?reachable|(?:cells|squares|nodes|states|areas|regions|goals)\b(?!\s*+:)
        |(?:only\ ++)?(?:if|in\ case|when(?:ever)?\ ++(?:there|no|it|the\ goal))\b)
    |[\s,(]*+or\ ++(?:not|reachable|maybe|perhaps|it|is|a\ (?:route|path|list))\b""",
    re.VERBOSE,
)
_TAKEN_BACK = re.compile(
    r"""(?:the\ goal|the\ target|\bit)\ is\ (?:actually\ |in\ fact\ |indeed\ )?reachable
        (?!\ only|\ from|\ by\ diag)
    |\bi(?:\ cannot|\ can[ \u2019]t|\ do\ not|\ don[ \u2019]t)\ (?:tell|know|say)
        (?=\s*+(?:[.!]|$|whether|for\ sure))""",
    re.VERBOSE,
)
_SECOND_THOUGHTS = re.compile(
    r"\b(?:wait|hmm+|oops|actually|maybe|perhaps|unless)\b|[.!\n][ \t]*+(?:but|however|no,|or|instead)(?!\w)"
)


def asserts(text: str, claim: re.Pattern[str], start: int = 0) -> bool:
    """Whether some match of `claim` is stated plainly, and not taken back."""
    for found in reversed(deque(claim.finditer(text, start), _MENTIONS)):
        if is_plain(found):
            return not any(map(is_plain, islice(_TAKEN_BACK.finditer(text, found.end()), _MENTIONS)))
    return False


def is_plain(found: re.Match[str]) -> bool:
    """Whether the words around it make it no question, condition, guess or denial."""
    text, (start, end) = found.string, found.span()
    clause = _CLAUSE_END.split(text[max(0, start - _WINDOW) : start])[-1]
    words = " ".join(_PAUSE.split(clause)[-1].split())
    return not (_CONDITION.search(clause) or _DOUBT.search(words) or _LEFT_OPEN.match(text, end))


def has_second_thoughts(text: str, start: int) -> bool:
    return _SECOND_THOUGHTS.search(text, start) is not None
