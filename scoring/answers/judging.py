"""Gives each case its judgement, and works out the figures from their totals."""

import zlib
from array import array
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from math import fsum, nan, sqrt
from statistics import fmean
from typing import Any

from scoring.answers.key import LARGEST_VALUE, Key
from scoring.answers.matches import NUMBER, VALUE, Read, Reply, Unread
from scoring.answers.submissions import Predictions, as_reply
from scoring.atlas.pack import Pack
from scoring.core.cases import Estimate, Estimated, Judgement, Judgements, Pool, Tally
from scoring.core.columns import Categorical, records
from scoring.core.display import abridged
from scoring.core.samples import averaged
from scoring.core.totals import ABSOLUTE_ERROR, SQUARED_ERROR, Totals
from scoring.inputs.logs import Unfinished
from scoring.inputs.logs.formats import Likeliest

RIGHT, WRONG, ESTIMATED, CUT_OFF = "right", "wrong", "estimated", "cut_off"
IS, SAID, HIT = "is\t", "said\t", "hit\t"
"""Before a class, the counters of the cases that have it, that were said to, and both. No side has a tab."""
REPLY, READ = "reply", "read"
_LONGEST_QUOTED = 200


def judge_all(predictions: Predictions, atlas: Pack) -> Sequence[Judgement]:
    key, samples = predictions.for_atlas(atlas)
    if key.match == VALUE:
        return _estimates(key, atlas, samples)
    sides = atlas.metadata.map(lambda case: next(iter(case.sides)))
    cases, judge = key.answers.pair(sides), _Judge(key)

    def judged(replies: Categorical[Reply], reads: Categorical[Read]) -> Judgements:
        said = replies.pair(reads)
        # Many different texts are read alike, and so share their judgements.
        alike = Categorical.of((isinstance(reply, Unfinished), read) for reply, read in said.distinct)
        found = cases.pair(alike.take(said.codes)).map(lambda pair: judge(*pair[0], *pair[1]))
        evidence = said.map(lambda pair: _evidence(*pair, key.match))
        return Judgements(found.map(Judgement.verdict_only), found.map(lambda each: each.detail), evidence)

    return averaged([judged(*sample) for sample in samples])


def single_judge(atlas: Pack) -> Callable[[int, Any], Judgement]:
    key, metadata = Key.from_bytes(atlas.prepared()), atlas.metadata
    judge, read_reply = lru_cache(maxsize=4096)(_Judge(key)), key.matcher.read
    answers, ranges = key.answers.map(tuple), _ranges(key, atlas)

    def judged(position: int, answer: Any) -> Judgement:
        read = read_reply(reply := as_reply(answer), key.options[position])
        if key.match != VALUE:
            each = judge(answers[position], next(iter(metadata[position].sides)), False, read)
            return Judgement(
                each.verdict,
                each.correct,
                each.sides,
                each.flags,
                each.counters,
                each.detail,
                _evidence(reply, read, key.match),
            )
        actual, value = key.values[position], _as_value(read)
        if value != value:
            worst = Estimate(actual, _farthest(actual, ranges[metadata[position].pool]))
            return replace(_not_estimated(read), evidence={READ: None}, estimate=worst)
        return Judgement(ESTIMATED, True, {}, evidence={READ: value}, estimate=Estimate(actual, value))

    return judged


class _Judge:
    def __init__(self, key: Key) -> None:
        self._is_right, self._labels = key.matcher.is_right, set(key.labels)

    def __call__(self, answers: Sequence[str], side: str, cut_off: bool, read: Read) -> Judgement:
        right = isinstance(read, str) and self._is_right(read, answers)
        counters = {RIGHT: 1} if right else {}
        if self._labels:
            counters[IS + answers[0]] = 1
            if right:
                counters |= {SAID + answers[0]: 1, HIT + answers[0]: 1}
            elif isinstance(read, str):
                # A label that the key lacks is a class for macro F1, and the upload's words are not public.
                counters[
                    SAID + (read if read in self._labels else f"\n{zlib.crc32(ascii(read).encode()) % 4096}")
                ] = 1
        if isinstance(read, Unread):
            verdict, detail = read.value
        elif right:
            verdict, detail = RIGHT, ""
        else:
            verdict, detail = (
                WRONG,
                f"It says {_short(read)}, and the answer is {_short(' or '.join(answers))}.",
            )
        return Judgement(verdict, right, {side: Tally(int(right), 1)}, (CUT_OFF,) * cut_off, counters, detail)


def _short(text: str) -> str:
    return " ".join(text[:_LONGEST_QUOTED].split()) + "…" * (len(text) > _LONGEST_QUOTED)


def _evidence(reply: Reply, read: Read, match: str) -> Mapping[str, Any]:
    """The reply is kept only if it is more than the answer."""
    evidence: dict[str, Any] = {}
    if isinstance(read, str):
        evidence[READ] = _as_json(read) if match == NUMBER else abridged(read)
    text = (
        reply.reply
        if isinstance(reply, Unfinished)
        else reply.text
        if isinstance(reply, Likeliest)
        else reply
    )
    if isinstance(text, str) and text and text != read:
        evidence[REPLY] = abridged(text)
    return evidence


def _as_json(number: str) -> int | float | str:
    return number if len(number) > _LONGEST_QUOTED else float(number) if "." in number else int(number)


def _as_value(read: Read) -> float:
    return value if isinstance(read, str) and abs(value := float(read)) <= LARGEST_VALUE else nan


def _not_estimated(read: Read) -> Judgement:
    verdict, detail = (read if isinstance(read, Unread) else Unread.NONE_FOUND).value
    return Judgement(verdict, False, {}, detail=detail)


def _ranges(key: Key, atlas: Pack) -> dict[Pool, tuple[float, float]]:
    values: dict[Pool, list[float]] = {}
    for pool, value in zip(atlas.metadata.map(lambda case: case.pool), key.values, strict=False):
        values.setdefault(pool, []).append(value)
    return {pool: (min(some), max(some)) for pool, some in values.items()}


def _farthest(actual: float, ends: tuple[float, float]) -> float:
    """A missing prediction counts as the worst within its pool's range, so that it never pays."""
    low, high = ends
    return low - 1 if low == high else low if actual - low > high - actual else high


def _estimates(
    key: Key, atlas: Pack, samples: Sequence[tuple[Categorical[Reply], Categorical[Read]]]
) -> Judgements:
    """The prediction is the mean of the samples."""
    columns = [reads.map(_as_value) for _, reads in samples]
    predicted = array("d", columns[0] if len(columns) == 1 else map(fmean, zip(*columns, strict=True)))
    said: Sequence[float | None] = predicted
    found, codes = [Judgement(ESTIMATED, True, {})], bytearray(len(predicted))
    if lacking := [at for at, value in enumerate(predicted) if value != value]:
        ranges, said = _ranges(key, atlas), [value if value == value else None for value in predicted]
        whys = (
            Categorical.of(
                next(
                    reads[at]
                    for (_, reads), values in zip(samples, columns, strict=True)
                    if values[at] != values[at]
                )
                for at in lacking
            )
            .map(_not_estimated)
            .merged(lambda each: each.detail)
        )
        found += whys.distinct
        for at, code in zip(lacking, whys.codes, strict=True):
            predicted[at], codes[at] = _farthest(key.values[at], ranges[atlas.metadata[at].pool]), code + 1
    outcomes = Estimated([each.verdict_only() for each in found], bytes(codes), key.values, predicted)
    details = Categorical([each.detail for each in found], outcomes.codes)
    return Judgements(outcomes, details, records({READ: Categorical.each(said)}))


def figures(totals: Totals) -> dict[str, Any]:
    """As scikit-learn has them. A case with no answer is said to be of no class."""
    counters, cases = totals.counters, totals.cases
    if SQUARED_ERROR in counters:
        return {"rmse": sqrt(counters[SQUARED_ERROR] / cases), "mae": counters[ABSOLUTE_ERROR] / cases}
    found = {"accuracy": counters.get(RIGHT, 0) / max(1, cases)}
    have, said, hits = (by_class(counters, prefix) for prefix in (IS, SAID, HIT))
    if have:
        classes = have.keys() | said.keys()
        found["balanced_accuracy"] = fmean(hits.get(name, 0) / count for name, count in have.items())
        found["macro_f1"] = fsum(2 * count / (have[name] + said[name]) for name, count in hits.items()) / len(
            classes
        )
    return found


def by_class(counters: Mapping[str, float], prefix: str) -> dict[str, float]:
    return {name[len(prefix) :]: count for name, count in counters.items() if name.startswith(prefix)}
