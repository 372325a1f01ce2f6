"""Looks for ways in which what entrants get tells the answers or the pools."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from math import sqrt
from pathlib import Path
from statistics import StatisticsError, correlation
from tempfile import TemporaryDirectory
from typing import Any

from scoring.answers import names
from scoring.answers.columns import cell_text, option_columns, sampled, tells
from scoring.answers.key import CLASS, Key
from scoring.answers.matches import CHOICE, LABEL, VALUE
from scoring.answers.numbers import PLAIN
from scoring.answers.submissions import Predictions, in_download_order, question_rows
from scoring.atlas.pack import Pack
from scoring.core.cases import Pool
from scoring.core.errors import InputError
from scoring.core.findings import Finding
from scoring.core.limits import Limits
from scoring.inputs import ABSENT, IdIndex
from scoring.inputs.logs import Replies
from scoring.inputs.loose_rows import read_loose_rows
from scoring.inputs.rows import ROW_SUFFIXES
from scoring.kind import Control

_FEWEST_CASES, _MOST_TEXTS_READ = 10, 500
_BEYOND_LUCK = 4
"""Standard deviations."""


def controls(atlas: Pack) -> Iterator[Control]:
    key = Key.from_bytes(atlas.prepared())
    right = list(map(repr, key.values)) or [some[0] for some in key.answers]
    for title, replies in (("no answers", [ABSENT] * len(right)), ("the key's answers", right)):
        sample = key.asked(replies, [ABSENT] * len(key.ignored))
        yield Control(title, Predictions(atlas, key, Replies([sample])), right=replies is right)


def questions_asked(atlas: Pack) -> Sequence[Any] | None:
    """For each case, what tells it from the others. None if that is in an attached file, or nowhere."""
    key = Key.from_bytes(atlas.prepared())
    if set(key.layout.question).isdisjoint(names.QUESTIONS) or atlas.shared_files():
        return None
    ignored = {each.row for each in key.ignored}
    return [repr(row) for at, row in enumerate(question_rows(atlas, key)) if at not in ignored]


def leaks(atlas: Pack) -> Iterator[Finding]:
    key = Key.from_bytes(atlas.prepared())
    if len(atlas.ids) < _FEWEST_CASES:
        return
    pools = list(atlas.metadata.map(lambda case: case.pool))
    positions, cases = sampled(range(len(pools))), atlas.cases()
    rows = [cases[at].data for at in positions] if key.layout.question else []
    columns = {
        f"The column {name}": (positions, [row[name] for row in rows])
        for name in key.layout.question
        if name not in (*names.OPTIONS, *option_columns(key.layout.question))
    }
    for where, (some, cells) in (columns | _attached_columns(atlas, key)).items():
        texts = list(map(cell_text, cells))
        if _tells_answers(key, some, texts):
            yield Finding.error("answer_leak", f"{where} gives the answers away, and entrants get it.")
        elif tells(texts, [pools[at] for at in some]):
            yield Finding.error("pool_leak", f"{where} tells which cases are private, and entrants get it.")
    yield from _in_ids(atlas, key, pools, positions)
    yield from _in_groups(atlas, key)


def _attached_columns(atlas: Pack, key: Key) -> dict[str, tuple[list[int], list[Any]]]:
    """Those of each attached table that has rows for the key's cases, with those cases' positions."""
    if not (files := atlas.shared_files()):
        return {}
    columns, index = {}, IdIndex(atlas.ids)
    for name, content in files.items():
        if not name.lower().endswith((*ROW_SUFFIXES, ".txt")):
            continue
        with TemporaryDirectory(prefix="minrank-") as scratch, suppress(InputError):
            (path := Path(scratch, "table")).write_bytes(content)
            rows = read_loose_rows(
                path, name, [key.layout.id or "id", *names.FIELDS], Limits.from_environment()
            )
            asked = key.asked_ids(atlas.ids)
            ids = (
                rows.column(key.layout.id)
                if key.layout.id in rows.names
                else asked * (len(asked) == len(rows))
            )
            found = [
                (row, at) for row, id_ in enumerate(ids) if (at := index.find(cell_text(id_))) is not None
            ]
            for column in rows.names if len(found := sampled(found)) >= _FEWEST_CASES else ():
                cells = rows.column(column)
                if column not in (key.layout.id, *key.layout.question):
                    columns[f"The column {column} of {name}"] = (
                        [at for _, at in found],
                        [cells[row] for row, _ in found],
                    )
    return columns


def _tells_answers(key: Key, positions: Sequence[int], cells: Sequence[str]) -> bool:
    """By standing for them, by stating them, or in a regression by following them in a straight line."""
    if key.match == VALUE:
        pairs = [
            (float(cell), key.values[at])
            for at, cell in zip(positions, cells, strict=True)
            if PLAIN.fullmatch(cell)
        ]
        with suppress(StatisticsError, OverflowError, ValueError):
            return 2 * len(pairs) > len(cells) and abs(correlation(*zip(*pairs, strict=True))) > 0.999
        return False
    answers = [tuple(key.answers[at]) for at in positions]
    if tells(cells, answers):
        return True
    some = list(zip(positions, cells, strict=True))[:_MOST_TEXTS_READ]
    reads = [key.matcher.read(cell, key.options[at]) for at, cell in some]

    def share_right(shift: int) -> float:
        pairs = zip(reads, answers[shift : len(some)] + answers[:shift], strict=True)
        return sum(
            isinstance(read, str) and key.matcher.is_right(read, right) for read, right in pairs
        ) / len(some)

    by_chance = max(share_right(len(some) // 2 + 1), max(Counter(answers).values()) / len(answers))
    return share_right(0) > by_chance + 0.6 * (1 - by_chance) and by_chance < 1


def _in_ids(atlas: Pack, key: Key, pools: Sequence[Pool], positions: Sequence[int]) -> Iterator[Finding]:
    order = in_download_order(atlas.ids)
    what, remedy = (
        ("The ids", "Give the cases ids at random.")
        if key.layout.id
        else ("The rows' places", "Shuffle the rows.")
    )
    ids = [atlas.ids[at] for at in positions]
    if key.match == VALUE:
        rises = sum(key.values[one] < key.values[other] for one, other in pairwise(order))
        falls = sum(key.values[one] > key.values[other] for one, other in pairwise(order))
        told = rises + falls >= _FEWEST_CASES and 20 * min(rises, falls) < rises + falls
    else:
        words = [re.sub(r"[0-9]+", "", each) for each in ids]
        answers = [tuple(key.answers[at]) for at in positions]
        told = _comes_in_runs([key.answers.codes[at] for at in order]) or tells(words, answers)
    if told:
        yield Finding.error(
            "answer_leak", f"{what} tell the answers, which follow their order or their words. {remedy}"
        )
    if _comes_in_runs([pools[at] for at in order]) or tells(
        [re.sub(r"[0-9]+", "", each) for each in ids], [pools[at] for at in positions]
    ):
        yield Finding.warning(
            "pool_leak", f"{what} tell which cases are private, since those come together. {remedy}"
        )


def _comes_in_runs(values: Sequence[Any]) -> bool:
    """Whether neighbours differ less than a quarter as often as they would at random."""
    by_chance = len(values) - sum(count * count for count in Counter(values).values()) / len(values)
    changes = sum(one != other for one, other in pairwise(values))
    return 4 * changes < by_chance and by_chance - changes > _BEYOND_LUCK * sqrt(by_chance / 2)


def _in_groups(atlas: Pack, key: Key) -> Iterator[Finding]:
    if key.match not in (LABEL, CHOICE):
        return
    if len(key.answers.distinct) == 1:
        yield Finding.error("answer_leak", "Every case has the same answer, so one guess gets them all.")
        return
    found: Mapping[tuple[str, str], set[str]] = defaultdict(set)
    for (case, answers), _ in atlas.metadata.pair(key.answers).counted():
        for facet, group in case.groups.items():
            found[facet, group].add(answers[0])
    if pure := {each for each, answers in found.items() if len(answers) == 1 and each[0] != CLASS}:
        positions = atlas.metadata.where(lambda case: not pure.isdisjoint(case.groups.items()))
        message = "Each of these shares its answer with its whole group, whose total tells that answer."
        yield Finding.warning("label_leak", message, (atlas.ids[at] for at in positions))
