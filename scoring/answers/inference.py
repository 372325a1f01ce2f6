"""Works out how a key's answers are matched, and reads them. Where there are two ways, it asks."""

import re
from array import array
from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import NamedTuple

from scoring.answers import names, numbers
from scoring.answers.columns import as_list, ask, cell_text, option_columns, spellings
from scoring.answers.key import LARGEST_VALUE, Layout
from scoring.answers.matches import (
    CHOICE,
    LABEL,
    NO_OPTIONS,
    NUMBER,
    TEXT,
    VALUE,
    Choices,
    Match,
    Numbers,
    Options,
    Texts,
    as_label,
    option_with_text,
)
from scoring.core.columns import Categorical
from scoring.core.display import counted
from scoring.inputs import Rows

MATCH, TOLERANCE, OPTIONS = "match", "tolerance", "options"
BY_LETTER, FROM_0, FROM_1, BY_TEXT = OPTION_FORMS = ("letter", "from_0", "from_1", "text")
MOST_LABELS, LONGEST_LABEL = 10_000, 200
_FEW_LABELS, _FEWEST_COUNTS, _CELLS_SAMPLED = 20, 4, 2000
_LETTER = re.compile(r"\(?([A-Za-z])\)?")
Cells = Categorical[Sequence[str]]
"""Each row's acceptable answers."""


class Answers(NamedTuple):
    match: str
    cells: Cells
    values: "array[float]"
    options: Categorical[Options]


def read_answers(
    rows: Rows, layout: Layout, question: Mapping[str, Sequence[object]], rules: Mapping[str, str]
) -> Answers:
    cells, options = _cells(rows, layout.answer), _options(rows, question)
    match, none = rules.get(MATCH, "").lower(), Categorical.repeat(NO_OPTIONS, len(rows))
    by_options = (
        options
        and match in ("", CHOICE)
        and _by_options(rows, cells, options, rules.get(OPTIONS, "").lower())
    )
    if by_options:
        return by_options
    as_numbers = cells
    if max(map(len, cells.distinct)) == 1:
        written = numbers.with_decimal_points([cell for (cell,) in cells.distinct], rows.separator)
        as_numbers = Categorical(list(zip(written)), cells.codes)
    match = match or _infer(rows, layout, as_numbers, has_tolerance=TOLERANCE in rules)
    cells = as_numbers if match in (NUMBER, VALUE) else cells
    if match == VALUE:
        return Answers(match, Categorical.repeat((), len(rows)), _values(rows, cells), none)
    if match != LABEL:
        matcher = Choices() if match == CHOICE else Numbers() if match == NUMBER else Texts()
        if match == TEXT and not _are_worked([each for some in cells.distinct for each in some]):
            matcher = Texts(one_line=False)
        return Answers(match, _read(rows, cells, matcher, match), array("d"), none)
    labels = spellings(each for some in cells.distinct for each in some)
    if (count := len(set(labels.values()))) > MOST_LABELS or max(map(len, labels)) > LONGEST_LABEL:
        problem = (
            f"has {counted(count, 'label')}. There may be {MOST_LABELS:,}, of {LONGEST_LABEL} characters each"
        )
        raise ask(rows, problem, MATCH, [TEXT, NUMBER, VALUE])
    return Answers(match, cells.map(lambda some: tuple(map(labels.__getitem__, some))), array("d"), none)


def _cells(rows: Rows, column: str) -> Cells:
    """Text is taken for a list only if every cell is one, since [0, 1] may well be an answer."""
    raw = rows.column(column)
    is_text = set(map(type, raw)) == {str}
    values = Categorical.of(raw) if is_text else Categorical.each(raw)
    if is_text and not all(as_list(each) is not None for each in values.distinct):
        cells: Cells = values.map(lambda each: (cell_text(each),))
    else:
        lists = values.map(lambda each: [each] if isinstance(each, str) and not is_text else as_list(each))
        if nested := values.where(_is_nested):
            raise rows.fault(
                nested[0],
                f"its {column} is nested, and an answer is a text, a number or a list of those. "
                "Save the key as a table with a row for each case",
            )
        pairs = zip(lists.distinct, values.distinct, strict=True)
        distinct = (dict.fromkeys(map(cell_text, [each] if some is None else some)) for some, each in pairs)
        filled: list[Sequence[str]] = [tuple(filter(None, some)) for some in distinct]
        cells = Categorical.of(filled).take(values.codes)
    if () in cells.distinct or ("",) in cells.distinct:
        raise rows.fault(cells.where(lambda some: not any(some))[0], f"it has no {column}")
    return cells


def _is_nested(cell: object) -> bool:
    """Apart from the objects in which data sets hold the texts of answers."""
    if isinstance(cell, dict):
        return as_list(cell) is None
    return isinstance(cell, list) and any(isinstance(each, dict) and "text" not in each for each in cell)


def _options(rows: Rows, question: Mapping[str, Sequence[object]]) -> list[Options] | None:
    """ARC's `choices` give each text a label."""
    if columns := option_columns(list(question)):
        found = [
            Options([str(each) for each in some])
            for some in zip(*map(question.__getitem__, columns), strict=True)
        ]
    elif column := next((name for name in names.OPTIONS if isinstance(question.get(name, [0])[0], list)), ""):
        found = []
        for texts, cell in zip(question[column], rows.column(column), strict=True):
            assert isinstance(texts, list)
            labels = as_list(cell.get("label")) if isinstance(cell, dict) else None
            found.append(
                Options(texts, [each for each in map(cell_text, labels or ()) if not each.isalpha()])
            )
    else:
        return None
    return (
        found if all(len(each.names) <= len(each.texts) <= len(ascii_uppercase) for each in found) else None
    )


def _by_options(rows: Rows, cells: Cells, options: list[Options], stated: str) -> Answers | None:
    """The answers as letters, if all the rows name their options in one way."""

    def named(each: Options, form: str) -> Options:
        if form not in (FROM_0, FROM_1):
            return each
        return each._replace(names=[str(at + (form == FROM_1)) for at in range(len(each.texts))])

    def letter(cell: str, each: Options, form: str) -> str | None:
        if form == BY_TEXT:
            return option_with_text(cell, each.texts)
        if (name := as_label(cell)) in each.names:
            return ascii_uppercase[each.names.index(name)]
        found = _LETTER.fullmatch(cell) if form == BY_LETTER else None
        return found[1].upper() if found and found[1].upper() in ascii_uppercase[: len(each.texts)] else None

    fits: dict[str, list[Sequence[str]]] = {}
    misfits = []
    for form in (stated, BY_LETTER) if stated else OPTION_FORMS:
        letters: list[Sequence[str]] = [
            tuple(letter(cell, named(each, form), form) or "" for cell in some)
            for some, each in zip(cells, options, strict=True)
        ]
        misfits.append([at for at, some in enumerate(letters) if not all(some)])
        if not misfits[-1] and letters not in fits.values():
            fits[form] = letters
    if not fits:
        fewest = min(misfits, key=len)
        if stated or 2 * len(fewest) <= len(options):
            raise rows.fault(fewest[0], "its answer is not one of its options, in the way that others are")
        return None
    if len(fits) > 1 and not stated and BY_LETTER not in fits:
        raise ask(rows, "has answers that name their options in more than one way", OPTIONS, list(fits))
    form = next(iter(fits))
    return Answers(
        CHOICE,
        Categorical.of(fits[form]),
        array("d"),
        Categorical.each([named(each, form) for each in options]),
    )


def _are_worked(cells: Sequence[str]) -> bool:
    some = cells[:_CELLS_SAMPLED]
    return 2 * sum(Texts().marked_in(cell) is not None for cell in some) > len(some)


def _infer(rows: Rows, layout: Layout, cells: Cells, *, has_tolerance: bool) -> str:
    if has_tolerance:
        return NUMBER
    distinct = list(dict.fromkeys(each for some in cells.distinct for each in some))
    some, is_class = distinct[:_CELLS_SAMPLED], layout.answer in names.CLASSES
    if worked := _are_worked(some):
        some = [Texts().marked_in(cell) or cell for cell in some]
    if all(map(_LETTER.fullmatch, some)):
        letters = {each.strip("()").upper() for each in some}
        if worked or (not is_class and 2 * len(letters) > ord(max(letters)) - ord("A")):
            return CHOICE
    values = [value for value in map(numbers.bare_number, some) if value]
    if worked:
        return NUMBER if len(values) == len(some) else TEXT
    count = len(set(spellings(distinct).values())) if len(distinct) <= 2 * MOST_LABELS else len(distinct)
    is_problem = any(name in names.PROBLEMS for name in layout.question)
    repeats = 2 * count <= len(rows)
    if len(values) == len(some):
        fractions = sum("." in value for value in values)
        # The answers to "how many?" are few and repeat too, and are no classes.
        are_counts = count >= _FEWEST_COUNTS and (is_problem or "input" in layout.question)
        if not fractions and (
            (
                count <= _FEW_LABELS
                and ((repeats and not are_counts) or all(0 <= float(each) <= count for each in values))
            )
            or (is_class and repeats)
        ):
            return LABEL
        if is_problem and 2 * fractions < len(some):
            return NUMBER
        if 2 * sum("." in cell for cell in some) >= len(some) and (count > _FEW_LABELS or not repeats):
            return VALUE
        problem = f"has {count:,} different numbers, which may be values to estimate, exact numbers or labels"
        raise ask(rows, problem, MATCH, [VALUE, NUMBER, LABEL])
    if len(values) > max(_FEW_LABELS, 0.9 * len(some)):
        odd = next(cell for cell in some if not numbers.bare_number(cell))
        place = rows.place(cells.where(lambda each: odd in each)[0])
        raise ask(
            rows,
            f"has numbers as answers, but {odd[:40]!r} at {place}. Mend that, or match them otherwise",
            MATCH,
            [TEXT, LABEL],
        )
    if is_class or (count <= _FEW_LABELS and (repeats or (count < len(rows) and not is_problem))):
        return LABEL
    if is_problem or not repeats or max(map(len, cells.distinct)) > 1:
        return TEXT
    if 5 * count <= len(rows):
        return LABEL
    raise ask(
        rows,
        f"has {count:,} different answers, some of them rare. They may be labels or texts",
        MATCH,
        [LABEL, TEXT],
    )


def _read(rows: Rows, cells: Cells, matcher: Match, what: str) -> Cells:
    found = cells.map(lambda some: tuple(map(matcher.read, some)))
    if unread := found.where(lambda some: not all(isinstance(each, str) for each in some)):
        quoted = ", ".join(cells[unread[0]])[-60:]
        raise rows.fault(
            unread[0], f"its answer, {quoted!r}, states no one {'option letter' if what == CHOICE else what}"
        )
    return found.map(lambda some: tuple(dict.fromkeys(map(str, some))))


def _values(rows: Rows, cells: Cells) -> "array[float]":
    if max(map(len, cells.distinct)) > 1:
        raise rows.fault(
            cells.where(lambda some: len(some) > 1)[0], "it has several answers, and a regression takes one"
        )
    if not all(numbers.PLAIN.fullmatch(cell) for (cell,) in cells.distinct):
        cells = _read(rows, cells, Numbers(), NUMBER)
    values = cells.map(lambda some: float(some[0]))
    if max(map(abs, values.distinct)) > LARGEST_VALUE:
        raise rows.fault(
            values.where(lambda each: abs(each) > LARGEST_VALUE)[0], f"its answer is over {LARGEST_VALUE:g}"
        )
    return array("d", values)
