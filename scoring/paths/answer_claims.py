"""Tells whether English text asserts that there is no route. A wording that is not known here does not.

The text is in lower case and without markup, so an apostrophe may have become a space. Only the last few
mentions are examined, each in a window of fixed size, so the work beyond one search is bounded.
"""

import re
from collections import deque
from itertools import islice

_MENTIONS, _WINDOW = 20, 300
_SO = (
    r"(?<!if )\b(?:so|therefore|thus|hence|because|since|making|meaning|which means(?: that)?|which makes)\b"
)
_CLAUSE_END = re.compile(rf"[.!?;](?![0-9])|\n(?<!\bis\n)(?<!that\n)(?<!ther\n)|\s[-\u2013]\s|\u2014|{_SO}")
_ADVERB = r"(?:(?:clear|unfortunate|consequent|complete|simp|definite|tru|actual)ly|indeed|still|also|no)"
_LEAD_IN = (
    rf"(?:(?:{_ADVERB}|either way|there is no doubt|it (?:appears|seems|follows|turns out|is clear)"
    r"|(?:i|we|one|it)(?: can| have| must)?(?: be)? (?:conclude|find|found|see|think|believe|determine)d?"
    r"|i\W(?:a?m) afraid|(?:this|that|(?:the )?(?:bfs|search)) (?:means|shows|confirms))(?: that)?\W+){0,3}"
)
_CELL = r"[(\[][0-9, ]+[)\]]"
_GOAL = (
    r"(?:(?:the|an?|one of the) )?(?:goals?|target|destination|end)(?: (?:cell|position|point))?"
    rf"(?:,? (?:at )?{_CELL},?)?"
)
_IS = rf"(?:\W*(?:is|are|s|remains|(?:appears|seems) to be|{_ADVERB})\b){{0,3}}"
_RESULT = r"(?:answer|result|output|status|verdict|conclusion|path|route|list)"
_ASSERTION = re.compile(
    rf"(?:(?:^[\W0-9]*?|(?:,|\b(?:and|but|as)|{_RESULT} ?:) ){_LEAD_IN}(?:{_GOAL}|{_CELL}){_IS}"
    rf"|(?:^\W*|, ){_LEAD_IN}it{_IS}|^\W*(?:but ?)?{_LEAD_IN}{_IS}|^{_GOAL} is [\w ]+ and{_IS}"
    rf"|(?:^\W*|, )(?:(?:here is|the|my|an|final|shortest|empty|{_RESULT} is) )*{_RESULT}(?: is| ?:)"
    r"|(?:^\W*|, )(?:i|we)(?: will| should| must)? (?:return|output|answer|get)(?: an empty list)?)[^\w/=]*$"
)
_CONDITION = re.compile(
    r"\b(?:(?<!even )(?<!checking )if|unless|when(?:ever)?|whether(?! we| you)|once|suppose|assume|provided"
    r"|in case|event|maybe|perhaps|possibly)\b|^\W*should\b|\bthat\b.* and "
)
_ENDING = re.compile(
    r"(?![^.!\n]{0,200}\?|[\s,(]*+(?:/|or\b|but\b|if\b))[ \t]*+(?:[^\w \t]|$|(?:because|since|as|due|given"
    r"|unless|and|so|with|when only|after all|(?:in|on|under) th[ie]s|from\s++(?:\(|\[|(?:the )?start)))"
)
_TAKEN_BACK = re.compile(
    r"\b(?:reachable(?<!not reachable)|wait|oops|there is a (?:way|path|route)(?: a?round)?"
    r"|i (?:cannot|can\Wt|do not|don\Wt) (?:tell|know|say)(?: for sure)?)\b"
)


def asserts(text: str, claim: re.Pattern[str], start: int = 0) -> bool:
    """Whether some match of `claim` is stated plainly, and not taken back."""
    for found in reversed(deque(claim.finditer(text, start), _MENTIONS)):
        if is_plain(found):
            return not any(map(is_plain, islice(_TAKEN_BACK.finditer(text, found.end()), _MENTIONS)))
    return False


def is_plain(found: re.Match[str]) -> bool:
    """Whether it ends a known form of assertion, under no condition."""
    text, (start, end) = found.string, found.span()
    clause = " ".join(_CLAUSE_END.split(text[max(0, start - _WINDOW) : start])[-1].split())
    return bool(_ENDING.match(text, end) and _ASSERTION.search(clause) and not _CONDITION.search(clause))
