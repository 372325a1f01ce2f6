"""Reads a submission into one reply for each question and sample."""

import reprlib
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from scoring.core.display import counted
from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.core.usage import Usage
from scoring.inputs import ABSENT, Source, listed
from scoring.inputs.logs.files import LogReader
from scoring.inputs.logs.formats import POSITION, OneEach, find_format
from scoring.inputs.logs.inspect_logs import is_inspect
from scoring.inputs.logs.matching import Asked, Matched, RowMatcher
from scoring.inputs.logs.names import entry_name
from scoring.inputs.logs.options import LogOptions
from scoring.inputs.logs.stops import Unfinished
from scoring.inputs.logs.usage import UsageCounter
from scoring.inputs.loose_rows import LINES

_FILES_DESCRIBED, _QUOTED_CHARACTERS = 3, 80


@dataclass(frozen=True)
class Replies:
    samples: list[list[Any]]
    """For each sample, a reply to each question in the atlas's order.

    A reply is the file's own value, usually text. It is inside an `Unfinished` if the model was cut off,
    and ABSENT if there is none.
    """
    description: str = ""
    """How the files were read."""
    entry_name: str = ""
    usage: Usage | None = None
    warnings: Sequence[str] = ()


def quoted(reply: Any) -> str:
    """A sentence with its end, which is where the answer should be. Empty if it is blank."""
    if isinstance(reply, Unfinished):
        reply = reply.reply or ""
    if not isinstance(reply, str):
        return f"It is {reprlib.repr(reply)}."
    return f"It ends with {reply[-_QUOTED_CHARACTERS:]!r}." if reply.strip() else ""


def read_replies(source: Source, asked: Asked, options: LogOptions, limits: Limits) -> Replies:
    reader = LogReader(source, options, limits, asked)
    files, samples, usage = reader.read(), _Samples(asked.ids, limits), UsageCounter()
    descriptions, names, warnings = [], [], list[str]()
    for rows in files:
        layout = find_format(rows, options, asked.find_fields)
        matcher = RowMatcher(rows, layout, asked, samples=options.samples, alone=len(files) == 1)
        _check_for_answers(matched := asked.review(matcher.match()), asked)
        samples.add(matched)
        usage.add(matched)
        descriptions.append(_description(matched))
        names.append(entry_name(rows, layout))
        warnings += _warnings(matched, options)
    if (count := len(samples.replies)) < asked.required_samples:
        raise InputError(
            f"This atlas requires {asked.required_samples} samples of each question, and {source.name} has "
            f"{count}. Use a log with that many epochs or repeats, or several files with --samples."
        )
    if len(names := list(dict.fromkeys(filter(None, names)))) > 1:
        warnings.append(f"The files name several models or settings: {listed(names)}.")
    return Replies(
        samples.replies,
        " ".join([*descriptions[:_FILES_DESCRIBED], *reader.passed_over[:_FILES_DESCRIBED]])
        + (f" It has {len(files):,} files." * (len(files) > _FILES_DESCRIBED)),
        names[0] if len(names) == 1 else "",
        usage.total(options.cost),
        [*samples.warnings(), *warnings, *usage.unread.values()],
    )


class _Samples:
    """Each file's samples follow those of the earlier files for the same set."""

    def __init__(self, ids: Sequence[str], limits: Limits) -> None:
        self._ids, self._limits = ids, limits
        self._taken: defaultdict[str, int] = defaultdict(int)
        self.replies: list[list[Any]] = []

    def add(self, matched: Matched) -> None:
        ids, limits, name = self._ids, self._limits, matched.rows.name
        first = self._taken[matched.set_name]
        width = 1 if isinstance(matched.answers, OneEach) else max(map(len, matched.answers))
        count = first + width * (1 + max(filter(None, matched.repeats), default=0))
        if count > limits.path_samples or (count > 1 and count * len(ids) > limits.path_answers):
            raise InputError(
                f"{name} brings the samples of a question to {count:,}. The limits are "
                f"{limits.path_samples:,} samples, and {limits.path_answers:,} samples times questions."
            )
        self._taken[matched.set_name] = count
        is_alone = count == 1 and not self.replies and None not in matched.repeats
        self.replies += [[ABSENT] * len(ids) for _ in range(count - len(self.replies))]
        if is_alone and isinstance(matched.answers, OneEach):
            deque(map(self.replies[0].__setitem__, matched.positions, matched.answers.answers), 0)
            return
        for position, repeat, some in zip(matched.positions, matched.repeats, matched.answers, strict=True):
            if repeat is None:
                continue
            for sample, answer in enumerate(some, first + repeat * width):
                if self.replies[sample][position] is not ABSENT:
                    raise InputError(
                        f"{name} answers {ids[position]!r}, as a file for another set does. "
                        "Name each file after its set."
                    )
                self.replies[sample][position] = answer

    def warnings(self) -> Iterator[str]:
        count = len(self.replies)
        by_question = zip(self._ids, zip(*self.replies, strict=True), strict=True) if count > 1 else ()
        if short := [case_id for case_id, some in by_question if 0 < some.count(ABSENT) < count]:
            yield (
                f"Some of the {count} samples are missing for {counted(len(short), 'question')}, "
                f"and count as wrong: {listed(short, 3)}."
            )


def _check_for_answers(matched: Matched, asked: Asked) -> None:
    answers = chain.from_iterable(matched.answers)
    if not any(isinstance(each, Unfinished) or asked.is_answer(each) for each in answers):
        path, first = matched.layout.answer_field, next(chain.from_iterable(matched.answers), None)
        advice = "If it has lists of samples, say so (--samples)."
        if path and first and isinstance(first, dict):
            advice = f"Say which is the answer field: {listed([f'{path}.{name[:80]}' for name in first])}."
        raise InputError(
            f"{matched.rows.name} has no answer{path and f' at {path}'} that is a string, "
            f'such as "{asked.example}". {advice}'
        )


def _description(matched: Matched) -> str:
    rows, layout = matched.rows, matched.layout
    answers = (
        f", with the answers at {layout.answer_field}" if layout.answer_field and rows.form != LINES else ""
    )
    by = layout.id_field or ("question" if matched.is_located else "position" if rows.keys is None else "key")
    within = (
        f" within the set {matched.set_name}" if matched.set_name and by in ("position", POSITION) else ""
    )
    return f"{rows.name} was read as {layout.maker or rows.form}{answers}, and matched by {by}{within}."


def _warnings(matched: Matched, options: LogOptions) -> Iterator[str]:
    rows = matched.rows
    if is_inspect(rows.about) and rows.about.get("status") != "success":
        yield f"{rows.name} is the log of a run that did not finish."
    if matched.layout.answer_field == "generated" and not options.samples:
        lists = (each for each in rows.column("generated") if isinstance(each, list))
        if any(sum(isinstance(item, str) for item in each) > 1 for each in lists):
            yield (
                "Only the first string in each list called generated counts. "
                "If they are samples, say so (--samples)."
            )
