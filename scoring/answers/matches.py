"""The ways to match: how an answer is found in a text, and when it is the key's.

Finding never looks at the case's answer, and takes linear time.
"""

import re
import unicodedata
from collections import deque
from collections.abc import Iterator, Sequence
from enum import Enum
from functools import cached_property, partial
from itertools import islice
from string import ascii_uppercase
from typing import NamedTuple

from scoring.answers import numbers
from scoring.inputs.logs import NoAnswer, Unfinished, final_answer
from scoring.inputs.logs.final_answers import has_second_thoughts, without_markup
from scoring.inputs.logs.formats import Likeliest

LABEL, CHOICE, NUMBER, TEXT, VALUE = MATCHES = ("label", "choice", "number", "text", "value")
UNANSWERED, UNREADABLE, HEDGED = "unanswered", "unreadable", "hedged"


class Unread(Enum):
    """Why a reply gives no answer: a verdict, and a sentence."""

    MISSING = UNANSWERED, "The upload has no answer to this case."
    BLANK = UNANSWERED, "The answer is blank."
    NOT_TEXT = UNREADABLE, "The answer is neither text nor a number."
    STILL_THINKING = UNREADABLE, "The model's reasoning is unfinished."
    NONE_FOUND = UNREADABLE, "The text states no answer of the sort that is wanted."
    EMPTY_MARK = UNREADABLE, "What is marked as the final answer holds none."
    UNSTATED = UNREADABLE, "The reply was cut off before it had stated its answer."
    SEVERAL = HEDGED, "The text offers more than one answer."


Reply = str | Unfinished | Likeliest | Unread
Read = str | Unread


class Options(NamedTuple):
    """Those of one question."""

    texts: Sequence[str] = ()
    names: Sequence[str] = ()
    """What the key calls each, if not by its letter."""


NO_OPTIONS = Options()


class _Candidate(NamedTuple):
    value: str
    start: int
    end: int


_LEAD_IN = re.compile(
    r"(?:[\s:=≈(\[>]++|(?:therefore|thus|clearly|then|about|approximately|exactly|option|choice|letter)\b,?)*+",
    re.IGNORECASE,
)
_ALTERNATIVE = re.compile(
    r"[ ()\[\],;/\u2013-]*+(?:(?:and|to)\b[ (\[]*+)?"
    r"|(?:[^.\n]{0,60}?|[.\n] *+)\bor\b(?:[ (\[]|maybe|perhaps|possibly)*+",
    re.IGNORECASE,
)
_OFFERED_BEFORE = re.compile(
    r"""(?:[,;.(\n]|\b(?:but|(?:al)?though|however))[\s,]*+
    (?:maybe|perhaps|possibly|alternatively|(?:it|the\ answer)\ (?:could|might|may)\ (?:also\ |well\ )?be)
    [ ,(]*+(?:(?:option|an?)\ [ (]*+)?\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_OFFERED_AFTER = re.compile(
    r"""[ )]*+(?:(?:is|seems)\ (?:also\ |equally\ |still\ )?(?:possible|plausible)
    |(?:is\ also|(?:could|might|may)\ (?:also\ |well\ )?be)\ (?:right|correct|valid))
    (?:\ too|\ as\ well)?\ *+(?:[.!)\r\n]|\Z)""",
    re.VERBOSE,
)
_CLAUSE_END = re.compile(r"[ )]*+(?:[a-z]++ ?){0,2}+(?:[.,;!?)\r\n]|\Z)")
_ANOTHER = re.compile(r"\s*+(?:or|but|(?:al)?though|however|maybe|perhaps|alternatively)\b", re.IGNORECASE)
_DENIED_BEFORE = re.compile(
    r"(?:\bnot|n[ \u2019]t|\bnor|\bneither|rather than|instead of)(?: be)?[ (]++\Z", re.IGNORECASE
)
_DENIED_AFTER = re.compile(r"[ )]*+is (?:not|wrong|incorrect)\b")
_BOLD = re.compile(r"(?<=[\w=] )(?<!\bor )(?<!\band )(?<!\bnot )(?<!\bto )(?<!east |most |than )\*\*")
_CANDIDATES_READ, _LONGEST_SENTENCE, _LONGEST_GAP = 20, 300, 100
_FULL_WIDTH = {0xFEE0 + code: code for code in range(ord("!"), ord("~") + 1)}


class Match:
    def read(self, reply: Reply, options: Options = NO_OPTIONS) -> Read:
        if isinstance(reply, str):
            return self._bare(reply, options) or self._in_text(reply, options, whole=True)
        if isinstance(reply, Unfinished):
            text = self._before_the_cut(reply.reply) if reply.mid_reply else reply.reply
            found = self._in_text(text, options, whole=False)
            return Unread.UNSTATED if found in (Unread.BLANK, Unread.NONE_FOUND, Unread.EMPTY_MARK) else found
        return self._likeliest(reply, options) if isinstance(reply, Likeliest) else reply

    def is_right(self, read: str, answers: Sequence[str]) -> bool:
        return read in answers

    def _in_text(self, text: str, options: Options, *, whole: bool) -> Read:
        found = final_answer(text, partial(self._find if whole else self._find_stated, options), short=True)
        return Unread[found.name] if isinstance(found, NoAnswer) else found

    def _find(self, options: Options, text: str, marked: bool) -> Read | None:
        """The first candidate after a mark, or else the last. Bold type in the last clause is a mark."""
        line = text.lstrip(" \t\r\n:*").partition("\n")[0] if marked else text
        if found := self._bare(line.strip(), options) or self._bare(unwrapped(line), options):
            more = text.partition(line)[2] if marked else ""
            if _ANOTHER.match(more):
                joined = f"{found}{more[:_LONGEST_SENTENCE]}"
                return Unread.SEVERAL if self._candidate(joined, True) is Unread.SEVERAL else found
            return found
        if not marked and "**" in text:
            end = re.split(r"\n|[.,] ", text.rstrip()[-_LONGEST_SENTENCE:])[-1]
            bold = _BOLD.search(end) if end.count("**") == 2 else None
            if bold and (stressed := self._find(options, end[bold.start() :], True)):
                return stressed
        return self._candidate(text, marked)

    def _candidate(self, text: str, marked: bool) -> Read | None:
        text = self._cleaned(text)
        if marked:
            start = lead_in.end() if (lead_in := _LEAD_IN.match(text)) else 0
            some = list(islice(self._candidates(text, start, marked), 2))
            if not some or some[0].start > start:
                return None
            chosen = some[0]
        else:
            last = deque(self._candidates(text, 0, marked), _CANDIDATES_READ)
            if not (some := [each for each in last if not _is_denied(text, each)][-2:]):
                return None
            chosen = some[-1]
        is_hedge = some[0].value != some[-1].value and self._are_alternatives(text, some[0], some[-1], marked)
        return Unread.SEVERAL if is_hedge or self._is_a_bound(text, chosen) else chosen.value

    def _are_alternatives(self, text: str, first: _Candidate, second: _Candidate, marked: bool) -> bool:
        """As in "B or C", "B, but it could be C" and "B, though C is possible"."""
        if _ALTERNATIVE.fullmatch(text, first.end, second.start):
            return True
        return second.start - first.end <= _LONGEST_GAP and bool(
            _OFFERED_AFTER.match(text, second.end)
            or (_OFFERED_BEFORE.search(text, first.end, second.start) and _CLAUSE_END.match(text, second.end))
        )

    def _is_a_bound(self, text: str, candidate: _Candidate) -> bool:
        return False

    def _find_stated(self, options: Options, text: str, marked: bool) -> Read | None:
        """The end of a reply that was cut off may be a draft. So this takes a mark, or a bare first line."""
        if marked:
            return self._find(options, text, marked)
        line, _, rest = text.strip().partition("\n")
        return None if has_second_thoughts(rest.lower(), 0) else self._bare(unwrapped(line), options)

    def _bare(self, text: str, options: Options) -> str | None:
        """The answer, if the text is nothing else."""
        return None

    def _cleaned(self, text: str) -> str:
        return without_markup(text)

    def _candidates(self, text: str, start: int, marked: bool) -> Iterator[_Candidate]:
        return iter(())

    def _before_the_cut(self, text: str) -> str:
        """Without an end that might have gone on to be another answer."""
        return text

    def _likeliest(self, option: Likeliest, options: Options) -> Read:
        return self.read(option.text, options)


def _is_denied(text: str, each: _Candidate) -> bool:
    return bool(
        _DENIED_BEFORE.search(text, max(0, each.start - 20), each.start)
        or _DENIED_AFTER.match(text, each.end)
    )


_TOKENS = re.compile(r"\*\*|</s>|<[|\uff5c][^<>]{1,40}+>")
_WRAPPED = re.compile(
    r"""([*_`"'$])(.*)\1|\\[(\[](.*)\\[)\]]|“(.*)”|\\(?:text|textbf|mathrm)\{([^{}]*)\}""", re.DOTALL
)


def unwrapped(text: str) -> str:
    """Without a final full stop, and the quotes, emphasis or dollar signs around it."""
    text = _TOKENS.sub("", text)
    for _ in range(4):
        text = text.strip().removesuffix(".").removesuffix("。").rstrip()
        if not (found := _WRAPPED.fullmatch(text)):
            break
        text = found[found.lastindex or 0]
    return text


def as_label(text: str) -> str:
    """A data frame or NumPy may have turned 7 into 7.0, 7,0 or 7.000e+00."""
    if (
        "." in text
        and numbers.PLAIN.fullmatch(text)
        and "." not in (number := numbers.bare_number(text) or ".")
    ):
        return number
    if text.endswith(",0") and text[:-2].removeprefix("-").isdecimal():
        return text[:-2]
    return " ".join(unicodedata.normalize("NFC", text).translate(_FULL_WIDTH).split())


class Labels(Match):
    _SYNONYMS = ({"true": "yes", "false": "no"}, {"yes": "true", "no": "false"})
    _BOOLEANS = ({"true": "1", "false": "0"}, {"1": "true", "0": "false"})
    """A data frame writes either for the other. In a sentence, they need not mean the same."""
    _LONGEST_UNKNOWN = 60
    _OPENING = re.compile(r"[\s*]*+([^\W\d][\w -]{1,60}+)\**+[,.!\r\n]")
    _DETERMINER = re.compile(r"(?<=[a-z] )no (?!(?:or|and|because|since|as|it)\b)[a-z]")

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels, self._known = labels, {label.casefold(): label for label in labels}
        for synonyms in self._SYNONYMS:
            if synonyms.keys() == self._known.keys():
                self._known |= {other: self._known[word] for word, other in synonyms.items()}
        self._in_a_cell = dict(self._known)
        for same in self._BOOLEANS:
            if len(labels) == len(same) and same.keys() <= self._known.keys():
                self._in_a_cell |= {other: self._known[word] for word, other in same.items()}

    def _bare(self, text: str, options: Options) -> str | None:
        return self._in_a_cell.get(text) or self._in_a_cell.get(as_label(text).casefold())

    def _find(self, options: Options, text: str, marked: bool) -> Read | None:
        """A word or two that the key lacks is another label: "very positive" is not "positive".

        A reply may also open with its label and then explain it, as in "Yes, there is no doubt".
        """
        opening = None if marked else self._OPENING.match(text)
        if opening and self._bare(opening[1], options) and not has_second_thoughts(text.lower(), 0):
            return super()._find(options, text, True)
        label = as_label(unwrapped(text)) if not marked and len(text) <= self._LONGEST_UNKNOWN else ""
        if not label or label.count(" ") > 1 or re.search(r"[:<{(\[`]|, |/", label):
            return super()._find(options, text, marked)
        return self._bare(text.strip(), options) or self._bare(label, options) or label.casefold()

    @cached_property
    def _in_prose(self) -> dict[str, str]:
        """Markup is taken out of a text, so it is taken out of the labels too. A lone letter is a capital."""
        found = {" ".join(without_markup(word).split()): label for word, label in self._known.items()}
        return (
            {words: label for words, label in found.items() if words}
            if len(found) == len(self._known)
            else {}
        )

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        words = sorted(self._in_prose, key=len, reverse=True)
        any_label = "|".join(
            re.escape(each) if each[1:] else f"(?-i:{re.escape(each.upper())})" for each in words
        )
        return re.compile(
            rf"(?<![\w-])(?<![0-9]\.)(?:{any_label or '(?!)'})(?![\w-]|\.0*+[1-9])", re.IGNORECASE
        )

    def _candidates(self, text: str, start: int, marked: bool) -> Iterator[_Candidate]:
        for found in self._pattern.finditer(text, start):
            is_determiner = found[0] == "no" and self._DETERMINER.match(text, found.start())
            if not is_determiner and (label := self._in_prose.get(found[0].casefold())):
                yield _Candidate(label, *found.span())

    def _likeliest(self, option: Likeliest, options: Options) -> Read:
        """A key that numbers its labels numbers the options, whatever words the task gives them."""
        if known := self._known.get(option.text.casefold()):
            return known
        if option.options == len(self._labels) and all(map(str.isdecimal, self._labels)):
            return self._labels[option.place]
        return self.read(option.text)


class Choices(Match):
    _LETTER = re.compile(r"[(\[]?([A-Za-z])[)\].:]?")
    _AFTER_A_MARK = re.compile(
        r"""(?<![\w.-])(?:(?![AI]\ (?!(?:because|since|as|or|and|is|which)\b)[a-z])
            [A-Z](?![\w-]|\.[A-Za-z]\b)
        |[a-z](?=\)|[.,]?[ \r]*+(?:\n|\Z)|\ or\b))""",
        re.VERBOSE,
    )
    _IN_PROSE = re.compile(
        r"""(?<![\w)])[(\[]\ *+([A-Z])\ *+[)\]]
        |\b(?:[Oo]ption|[Cc]hoice|[Aa]nswer|[Ll]etter)\ ++([A-Z])(?![\w-])
        |^[ >\#-]*+([A-Z])(?=\ *+(?:[.):](?!\w)|\r?$))
        |(?:\b(?:is|be|s|[Ss]o|choose|pick|select|with|or|and)|[:,])\ *+\b([A-Z])(?=\ *+(?:[.!](?!\w)|\r?$))
        |\b([A-Z])(?=\ *+(?:(?:or|and|,)\ *+[A-Z]\ *+(?:[.!]|is\b|\r?$)
            |is\ (?:the\ )?(?:correct|right|best)\b))""",
        re.VERBOSE | re.MULTILINE,
    )

    def __init__(self, letters: int = len(ascii_uppercase)) -> None:
        self._letters = ascii_uppercase[:letters]

    def _bare(self, text: str, options: Options) -> str | None:
        if found := self._LETTER.fullmatch(text):
            return found[1].upper()
        if options.names and (name := as_label(text)) in options.names:
            return ascii_uppercase[options.names.index(name)]
        return option_with_text(text, options.texts)

    def _candidates(self, text: str, start: int, marked: bool) -> Iterator[_Candidate]:
        for found in (self._AFTER_A_MARK if marked else self._IN_PROSE).finditer(text, start):
            if (
                letter := found[at := found.lastindex or 0].upper()
            ) in self._letters or found.start() == start > 0:
                yield _Candidate(letter, *found.span(at))

    def _are_alternatives(self, text: str, first: _Candidate, second: _Candidate, marked: bool) -> bool:
        """A text that ends in going through the options, one on each line, has chosen none."""
        before = (text[max(0, each.start - 9) : each.start].rstrip(" (-") for each in (first, second))
        is_list = ord(second.value) == ord(first.value) + 1 and all(each[-1:] in "\n" for each in before)
        return (is_list and not marked) or super()._are_alternatives(text, first, second, marked)

    def _likeliest(self, option: Likeliest, options: Options) -> Read:
        if letter := option_with_text(option.text, options.texts) if option.text[1:] else None:
            return letter
        return ascii_uppercase[option.place] if option.place < len(ascii_uppercase) else Unread.NONE_FOUND


def option_with_text(text: str, texts: Sequence[str]) -> str | None:
    """Its letter, if there is just one."""
    if not texts or len(text) > 2 * max(map(len, texts)) + 20:
        return None
    wanted = as_label(text).casefold().removesuffix(".")
    found = [at for at, each in enumerate(texts) if as_label(each).casefold().removesuffix(".") == wanted]
    return ascii_uppercase[found[0]] if len(found) == 1 and wanted else None


class Numbers(Match):
    _WORKING = re.compile(r"(?:[-+x\u00d7÷/().,% 0-9]{1,200}+=|[a-zA-Z] ?=){1,20}+ *+")
    _BOUND_BEFORE = re.compile(
        r"""(?:^|[:=]|\b(?:is|are|be|was|were))\ *+
        (?:at\ (?:least|most)|(?:no\ )?(?:more|less|fewer|greater)\ than|over|under|above|below|up\ to|[≥≤])
        \ *+\Z""",
        re.IGNORECASE | re.MULTILINE | re.VERBOSE,
    )
    _BOUND_AFTER = re.compile(r" *+or (?:more|less|fewer|higher|lower|above|below)\b")

    def __init__(self, tolerance: numbers.Tolerance = numbers.Tolerance()) -> None:  # noqa: B008 (a tuple)
        self._tolerance = tolerance

    def is_right(self, read: str, answers: Sequence[str]) -> bool:
        return any(self._tolerance.allows(read, answer) for answer in answers)

    def _bare(self, text: str, options: Options) -> str | None:
        return None if "<" in text else numbers.bare_number(text)  # A tag may mark it as reasoning.

    def _cleaned(self, text: str) -> str:
        return numbers.cleaned(text)

    def _find(self, options: Options, text: str, marked: bool) -> Read | None:
        """After a mark, a sum stands for its result."""
        if (
            marked
            and "=" in text
            and (working := self._WORKING.match(plain := self._cleaned(text).lstrip(": ")))
        ):
            text = plain[working.end() :]
        return super()._find(options, text, marked)

    def _candidates(self, text: str, start: int, marked: bool) -> Iterator[_Candidate]:
        found = numbers.IN_TEXT.finditer(text)
        some = islice(found, 2) if marked else deque(found, 2)
        return (_Candidate(numbers.value_of(each), *each.span()) for each in some)

    def _before_the_cut(self, text: str) -> str:
        return text.rstrip("0123456789.,/ ")

    def _is_a_bound(self, text: str, candidate: _Candidate) -> bool:
        """As in "It is at least 18". "She needs at least 18 tickets" states the least that will do."""
        return bool(
            self._BOUND_BEFORE.search(text, max(0, candidate.start - 30), candidate.start)
            or self._BOUND_AFTER.match(text, candidate.end)
        )


class Texts(Match):
    _SENTENCE_END = re.compile(r"(?:(?<=[a-z]{4})|(?<=[0-9$)*\"]))\. (?=[A-Z])")
    _SPELLINGS = re.compile(
        r"\\(?:left|right)\b|(?<!\\)\\[!,; ]|(?<![0-9])\s|\s(?![0-9])|(?<=\\)[dt](?=frac)"
        r"|\^\{?\\circ\}?|°|\A[a-z] ?=(?=[-+0-9. ]++\Z)"
        r"|(?:(?<=[0-9}])|(?<=[0-9}] ))\\(?:text|mbox)\{ ?[a-z]{2,20}+\}(?:\^[23])?\Z"
    )
    _NEEDLESS_BRACES = re.compile(r"\{(\w)\}")
    _NUMBER = re.compile(r"(?:[-+0-9./{}]|,(?=\}?[0-9]{3}(?![0-9]))|\\[$%]|\\frac)++")

    def __init__(self, *, one_line: bool = True) -> None:
        self._one_line = one_line

    def is_right(self, read: str, answers: Sequence[str]) -> bool:
        return read in answers or self._plain(read) in map(self._plain, answers)

    def _plain(self, text: str) -> str:
        plain = self._SPELLINGS.sub("", " ".join(unicodedata.normalize("NFC", text).split()))
        number = numbers.bare_number(plain) if self._NUMBER.fullmatch(plain) else None
        return number or as_label(self._NEEDLESS_BRACES.sub(r"\1", plain)).casefold().replace("\u2019", "'")

    def _find(self, options: Options, text: str, marked: bool) -> Read | None:
        """The sentence after a mark, or else the last line."""
        if marked:
            text = text.lstrip(" \t\r\n:").removeprefix("**").lstrip(" \t\r\n:")
        if "\\begin" in text[:100] if marked else not self._one_line:
            return unwrapped(text) or None
        lines = [line for line in text.split("\n") if line.strip(" \t\r`")] or [""]
        line, *rest = self._SENTENCE_END.split(lines[0], 1) if marked else lines[-1:]
        if rest and rest[0].startswith(("Or maybe", "Or perhaps", "Or possibly")):
            return Unread.SEVERAL
        return unwrapped(line) or (None if marked else line.strip() or None)

    def _find_stated(self, options: Options, text: str, marked: bool) -> Read | None:
        return self._find(options, text, marked) if marked else None

    def _before_the_cut(self, text: str) -> str:
        return text if text.rstrip().endswith((".", ">", "}")) else text.rpartition("\n")[0]

    def marked_in(self, text: str) -> str | None:
        """The final answer of a worked solution."""
        found = self._in_text(text, NO_OPTIONS, whole=False)
        return found if isinstance(found, str) else None
