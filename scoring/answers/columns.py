"""Works out what each of a key's columns is: the id, the answer, a part of the question, or a breakdown."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from scoring.answers import names
from scoring.answers.key import NONE, Layout
from scoring.answers.matches import as_label
from scoring.core.columns import Categorical
from scoring.core.errors import InputError, RuleChoiceError
from scoring.inputs import ABSENT, Rows, listed, plain_name
from scoring.inputs.columns import texts
from scoring.inputs.fields import Respelt
from scoring.inputs.loose_rows import is_id_name

ID, ANSWER, QUESTION = "id", "answer", "question"
_MOST_GROUPS, _MOST_NUMBERED_GROUPS, _LONGEST_GROUP = 200, 20, 100
_MOST_BREAKDOWNS, _MOST_COMBINATIONS = 8, 10_000
_ROWS_SAMPLED = 20_000
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""", re.DOTALL)
_OBJECT = re.compile(r"""\[\s*\{\s*['"]|\{\s*(?!'(?:text|label)': )['"]""")
"""Options written as objects may mark the right one. ARC's, as pandas writes them, are texts and letters."""


def ask(rows: Rows, problem: str, rule: str, choices: Sequence[str]) -> RuleChoiceError:
    offered = listed([f"--rule {rule}={each}" for each in choices], 8)
    return RuleChoiceError(f"{rows.name} {problem}. Say which: {offered}.", rule, list(choices))


def named(rows: Rows, rule: str, value: str) -> str:
    """In a list of names, a question mark stands for a name's own comma."""
    for column in map(plain_name, (value, value.replace("?", ","))):
        if column in rows.names:
            return column
    raise ask(rows, f"has no column called {value[:80]!r}, which the rule {rule} names", rule, rows.names)


def find_layout(rows: Rows, rules: Mapping[str, str]) -> Layout:
    stated_id = "" if rules.get(ID, NONE).lower() == NONE else named(rows, ID, rules[ID])
    asked = [named(rows, QUESTION, each) for each in rules.get(QUESTION, "").split(",") if each.strip()]
    free = [name for name in rows.names if name not in (stated_id, *asked, names.USAGE, names.VISIBILITY)]
    answer = (
        named(rows, ANSWER, rules[ANSWER])
        if ANSWER in rules
        else _usual_answer(rows, free) or _usual_answer(rows, asked)
    )
    id_column = (
        stated_id if ID in rules else _id_column(rows, [name for name in free if name != answer], answer)
    )
    usual = [name for name in free if name in (*names.QUESTIONS, *names.OPTIONS, *option_columns(rows.names))]
    if not answer:
        rest = [name for name in free if name != id_column]
        if len(others := [name for name in rest if name not in usual] or rest) != 1:
            raise ask(rows, "has no column with an answer's usual name", ANSWER, others or rows.names)
        [answer] = others
    if telling := [name for name in (stated_id, *asked) if name in (answer, names.USAGE, names.VISIBILITY)]:
        raise InputError(
            f"{rows.name}: the column {telling[0]} tells an answer or a pool, so it is kept back."
        )
    question = [name for name in rows.names if name in (*usual, *asked) and name not in (id_column, answer)]
    written = {str(name): name.written for name in rows.names if isinstance(name, Respelt)}
    return Layout(id_column, answer, question, written)


def _usual_answer(rows: Rows, free: Sequence[str]) -> str:
    found = [name for name in free if name in names.ANSWERS] or [
        name for name in free if name in names.OTHER_ANSWERS
    ]
    if len(found) > 1:
        raise ask(rows, "has several columns that could be the answer", ANSWER, found)
    return "".join(found)


def _id_column(rows: Rows, free: Sequence[str], answer: str) -> str:
    """One with a few repeats counts, so that they are refused, and rows do not silently go by position."""

    def is_mostly_unique(name: str) -> bool:
        return 10 * len(set(map(str, cells := rows.column(name)[:_ROWS_SAMPLED]))) >= 9 * len(cells) - 10

    if ID in free:
        return ID
    usual = [name for name in names.IDS if name in free and is_mostly_unique(name)][:1]
    if len(found := usual or [name for name in filter(is_id_name, free) if is_mostly_unique(name)]) > 1:
        raise ask(rows, "has several columns that could be the id", ID, [*found, NONE])
    if found or rows.keys or free[:1] != rows.names[:1] or (len(free) == 1 and not answer):
        return "".join(found)
    first = free[0]
    is_other = first in (*names.QUESTIONS, *names.GROUPS) or names.is_about_the_answer(first)
    cells = rows.column(first)[:_ROWS_SAMPLED]
    is_plain = not any(re.search(r"\s\S+\s|^-?[0-9]*\.[0-9]*[1-9]$", str(cell).strip()) for cell in cells)
    return first if is_plain and not is_other and is_mostly_unique(first) else ""


def option_columns(columns: Sequence[str]) -> list[str]:
    """Such as A, B and C, or option1 and option2, in order."""
    found = {"".join(each.groups("")): name for name in columns if (each := names.ONE_OPTION.fullmatch(name))}
    in_a_run = len(found) > 1 and any(
        run.startswith("".join(sorted(found))) for run in ("abcdefghij", "0123456789", "123456789")
    )
    return [found[mark] for mark in sorted(found)] if in_a_run else []


def as_list(value: Any) -> list[Any] | None:
    """A list of a cell's texts, as data sets hold them, or as pandas writes one in CSV."""
    if isinstance(value, str):
        if not value.startswith(("[", "{")):
            return None
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            value = _from_python(value)
    if isinstance(value, dict):
        if "aliases" in value and isinstance(value["aliases"], list):
            return [*filter(None, [value.get("value")]), *value["aliases"]]
        value = value.get(
            "text", list(value.values()) if option_columns([str(key).lower() for key in value]) else None
        )
    if not isinstance(value, list):
        return None
    return [each.get("text") if isinstance(each, dict) else each for each in value]


def _from_python(text: str) -> list[str] | None:
    """NumPy leaves out the commas."""
    from ast import literal_eval

    with suppress(ValueError, SyntaxError):
        if re.fullmatch(r"\[[\s,]*\]", _QUOTED.sub("", text)):
            return list(map(literal_eval, _QUOTED.findall(text)))
    return None


def question_cells(rows: Rows, column: str) -> Sequence[Any]:
    """As JSON values. Only the texts of options are kept, since the rest may mark the right one."""
    cells = rows.column(column)
    if column in names.OPTIONS and None not in (lists := list(map(as_list, cells))):
        return [[cell_text(each) for each in some or ()] for some in lists]
    with suppress(InputError):
        found = texts(rows, column)
        if column not in names.OPTIONS or not any(map(_OBJECT.match, found)):
            return found
    if column in names.OPTIONS:
        raise rows.fault(lists.index(None), f"its {column} is not a list of texts")
    return [None if cell is ABSENT else json.loads(json.dumps(cell, default=str)) for cell in cells]


def cell_text(value: Any) -> str:
    """A float keeps its point, which tells a value from a label."""
    if isinstance(value, str):
        return value.strip().encode("utf-8", "replace").decode().replace("\0", "\ufffd")
    if value is ABSENT or value is None or value != value:
        return ""
    if not isinstance(value, int | float):
        return str(value) if not isinstance(value, list | dict) else json.dumps(value, default=str)
    return json.dumps(value)


def spellings(cells: Iterable[str]) -> dict[str, str]:
    """For each cell, the one spelling of all those that are the same label."""
    labels, chosen = {cell: as_label(cell) for cell in cells}, dict[str, str]()
    for label in sorted(labels.values(), reverse=True):
        chosen.setdefault(label.casefold(), label)
    return {cell: chosen[label.casefold()] for cell, label in labels.items()}


def groups_in(rows: Rows, column: str) -> Categorical[str]:
    cells = Categorical.of(texts(rows, column))
    return cells.map(spellings(cells.distinct).__getitem__)


def few_valued(rows: Rows, columns: Iterable[str]) -> dict[str, Categorical[str]]:
    """Those that could be breakdowns: first those with a usual name, then those with the fewest groups."""
    found = {}
    for name in columns:
        if (
            names.is_about_the_answer(name)
            or len(set(map(str, rows.column(name)[:_ROWS_SAMPLED]))) > 2 * _MOST_GROUPS
        ):
            continue
        with suppress(InputError):
            groups = set((cells := groups_in(rows, name)).distinct)
            is_numeric = all(re.fullmatch(r"[-0-9.,]*", group) for group in groups)
            most = _MOST_NUMBERED_GROUPS if is_numeric and name not in names.GROUPS else _MOST_GROUPS
            if 1 < len(groups) <= min(most, len(rows) // 2) and max(map(len, groups)) <= _LONGEST_GROUP:
                found[name] = cells
    return dict(sorted(found.items(), key=lambda each: (each[0] not in names.GROUPS, len(each[1].distinct))))


def breakdowns(
    candidates: Mapping[str, Categorical[str]], secrets: Sequence[Sequence[Hashable]]
) -> list[str]:
    """Those that tell none of the `secrets`, which are columns too, as far as totals stay few."""
    chosen: list[str] = []
    combined: Sequence[int] = range(1)
    for name, cells in candidates.items():
        some = sampled(cells)
        if len(chosen) == _MOST_BREAKDOWNS or any(tells(some, sampled(secret)) for secret in secrets):
            continue
        together = Categorical.of(zip(combined, some, strict=True) if chosen else some)
        if len(together.distinct) <= _MOST_COMBINATIONS // 2:
            chosen, combined = [*chosen, name], together.codes
    return chosen


def sampled(column: Sequence[Any]) -> list[Any]:
    """Evenly spread, by a step that no usual cycle of labels shares a factor with."""
    if len(column) <= _ROWS_SAMPLED:
        return list(column)
    return [column[at * 1_000_003 % len(column)] for at in range(_ROWS_SAMPLED)]


def tells(column: Sequence[Hashable], secret: Sequence[Hashable]) -> bool:
    """Whether nearly every row has the commonest secret of its group, far more often than by chance."""
    groups: defaultdict[Hashable, Counter[Hashable]] = defaultdict(Counter)
    for group, value in zip(column, secret, strict=True):
        groups[group][value] += 1
    # Each group's first row would fit in any case, so it counts neither way.
    tested = len(secret) - len(groups)
    missed = len(secret) - sum(max(counts.values()) for counts in groups.values())
    by_chance = 1 - max(Counter(secret).values()) / len(secret)
    return 2 * tested >= len(secret) and 10 * missed < by_chance * tested
