"""Reads a submission into one answer for each question and sample."""

import reprlib
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from scoring.atlas.pack import Pack
from scoring.core.display import counted
from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.core.usage import Usage
from scoring.inputs import ABSENT, Rows, Source, listed
from scoring.inputs.inspect_logs import is_inspect
from scoring.kind import Context
from scoring.paths.answer_formats import POSITION, AnswerFormat, find_format
from scoring.paths.answer_logs import LogReader
from scoring.paths.answer_matching import RowMatcher
from scoring.paths.answer_names import entry_name
from scoring.paths.answer_stops import Unfinished
from scoring.paths.answers import ParseStatus, as_text
from scoring.paths.judging import MALFORMED_BECAUSE
from scoring.paths.questions import AnswerKey, Question
from scoring.paths.routes import ParsedAnswers
from scoring.paths.sets import positions_by_set, qualified, set_named
from scoring.paths.usage import UsageCounter, stated_cost

SAMPLES, COST = "samples", "cost"
_NO_ROUTE = "Goal not reachable"
"""What PPNL means by an empty string, on a question with several goals."""
_EXAMPLES, _QUOTED_CHARACTERS = 3, 80


class Options(NamedTuple):
    samples: bool
    cost: float | None

    @classmethod
    def read(cls, options: Mapping[str, str]) -> Self:
        if (samples := options.get(SAMPLES, "").strip().lower()) not in ("", "true", "false"):
            raise InputError(f"The option {SAMPLES} must be true or false, and it is {samples[:40]!r}.")
        return cls(samples == "true", stated_cost(options.get(COST, "")))


def required_samples(rules: Mapping[str, str]) -> int:
    text = rules.get(SAMPLES, "").strip() or "1"
    most = Limits.from_environment().path_samples
    if not (text.isdecimal() and len(text) < 10 and 1 <= int(text) <= most):
        raise InputError(f"{SAMPLES} must be a whole number from 1 to {most}, and it is {text[:40]!r}.")
    return int(text)


@dataclass(frozen=True)
class AnswerFile:
    asked: Pack
    samples: list[list[Any]]
    """For each sample, an answer to each question that was asked, in order. ABSENT where there is none."""
    limits: Limits
    description: str = ""
    name: str = ""
    usage: Usage | None = None
    warnings: Sequence[str] = ()

    @cached_property
    def key(self) -> AnswerKey:
        return AnswerKey.from_bytes(self.asked.prepared())

    @cached_property
    def parsed(self) -> list[ParsedAnswers]:
        return [ParsedAnswers.read(answers, self.key.grids, self.limits) for answers in self.samples]

    def warning(self) -> str:
        """Of over a fifth of the answers being malformed, and of samples that are missing."""
        status = np.array([each.status for each in self.parsed])
        bad, given = np.argwhere([each.unreadable for each in self.parsed]), status != ParseStatus.NOTHING
        lines = []
        if 5 * len(bad) > (count := int(given.sum())):
            lines.append(
                f"{len(bad):,} of the {counted(count, 'answer')} could not be read, and count as malformed."
            )
            for sample, position in bad[:_EXAMPLES].tolist():
                why = MALFORMED_BECAUSE[ParseStatus(status[sample, position])]
                lines.append(
                    f"{self.asked.ids[position]}: {why} {_quoted(self.samples[sample][position])}".rstrip()
                )
        if short := [self.asked.ids[at] for at in np.flatnonzero(given.any(axis=0) & ~given.all(axis=0))]:
            lines.append(
                f"Some of the {len(self.samples)} samples are missing for {counted(len(short), 'question')}, "
                f"and count as malformed: {listed(short, 3)}."
            )
        return "\n".join([*lines, *self.warnings])


def _quoted(answer: Any) -> str:
    """Its end, which is where the answer should be."""
    if isinstance(answer, Unfinished):
        answer = as_text(answer)
    if not isinstance(answer, str):
        return f"It is {reprlib.repr(answer)}."
    return f"It ends with {answer[-_QUOTED_CHARACTERS:]!r}." if answer.strip() else ""


def read_answer_file(source: Source, context: Context) -> AnswerFile:
    options, collector = Options.read(context.options), _Collector(context)
    sets = list(collector.sets)
    reader = LogReader(source, context.options, context.limits, sets, samples=options.samples)
    files = reader.read()
    for rows in files:
        layout = find_format(rows, context.options, samples=options.samples)
        collector.add(rows, layout, samples=options.samples, alone=len(files) == 1)
    if (count := len(collector.samples)) < (required := required_samples(context.rules)):
        raise InputError(
            f"This atlas requires {required} samples of each question, and {source.name} has {count}. Use a "
            "log with that many epochs or repeats, or several files with --samples."
        )
    names = list(dict.fromkeys(filter(None, collector.models)))
    if len(names) > 1:
        collector.warnings.append(f"The files name several models or settings: {listed(names)}.")
    return AnswerFile(
        context.atlas,
        collector.samples,
        context.limits,
        " ".join([*collector.descriptions[:_EXAMPLES], *reader.passed_over[:_EXAMPLES]])
        + (f" It has {len(files):,} files." * (len(files) > _EXAMPLES)),
        names[0] if len(names) == 1 else "",
        collector.usage.total(options.cost),
        [*collector.warnings, *collector.usage.unread.values()],
    )


class _Collector:
    """Each file's samples follow those of the earlier files for the same set."""

    def __init__(self, context: Context) -> None:
        self._atlas, self._limits = context.atlas, context.limits
        self._taken: defaultdict[str, int] = defaultdict(int)
        self.sets = positions_by_set(context.atlas)
        self.samples: list[list[Any]] = []
        self.usage = UsageCounter()
        self.descriptions: list[str] = []
        self.models: list[str] = []
        self.warnings: list[str] = []

    def add(self, rows: Rows, layout: AnswerFormat, *, samples: bool, alone: bool) -> None:
        everything, set_name = range(len(self._atlas.ids)), set_named(rows.name, self.sets)
        if alone and _count_questions(rows, layout) == len(everything):
            set_name = ""
        scope = self.sets[set_name] if set_name else everything
        matcher = RowMatcher(rows, layout, self._atlas, set_name, scope, samples=samples)
        for index, count in matcher.match().items():
            self.usage.add(rows, layout, index, count)
        if all(as_text(answer) is None for some in matcher.answers.values() for answer in some):
            where = f" at {layout.answer_field}" if layout.answer_field else ""
            raise InputError(
                f'{rows.name} has no answer{where} that is a string, such as "[(0, 0), (0, 1)]". '
                "If it has lists of samples, say so (--samples)."
            )
        self._place(rows.name, set_name, matcher.answers, is_ppnl=layout.is_ppnl)
        self.descriptions.append(_description(rows, layout, set_name))
        self.models.append(entry_name(rows, layout))
        if is_inspect(rows.about) and rows.about.get("status") != "success":
            self.warnings.append(f"{rows.name} is the log of a run that did not finish.")
        if layout.answer_field == "generated" and not samples and any(map(_has_more, rows.items)):
            self.warnings.append(
                "Only the first string in each list called generated counts. "
                "If they are samples, say so (--samples)."
            )

    def _place(
        self, name: str, set_name: str, answers: Mapping[tuple[int, int], list[Any]], *, is_ppnl: bool
    ) -> None:
        ids, limits = self._atlas.ids, self._limits
        first, width = self._taken[set_name], max(map(len, answers.values()))
        self._taken[set_name] = count = first + width * (1 + max(repeat for _, repeat in answers))
        if count > limits.path_samples or (count > 1 and count * len(ids) > limits.path_answers):
            raise InputError(
                f"{name} brings the samples of a question to {count:,}. The limits are "
                f"{limits.path_samples:,} samples, and {limits.path_answers:,} samples times questions."
            )
        self.samples += [[ABSENT] * len(ids) for _ in range(count - len(self.samples))]
        goals = AnswerKey.from_bytes(self._atlas.prepared()).grids.goal_counts.tolist() if is_ppnl else []
        for (position, repeat), some in answers.items():
            for sample, answer in enumerate(some, first + repeat * width):
                if self.samples[sample][position] is not ABSENT:
                    raise InputError(
                        f"{name} answers {ids[position]!r}, as a file for another set does. "
                        "Name each file after its set."
                    )
                means_no_route = is_ppnl and answer == "" and goals[position] > 1
                self.samples[sample][position] = _NO_ROUTE if means_no_route else answer


def _count_questions(rows: Rows, layout: AnswerFormat) -> int:
    if layout.id_field != POSITION:
        return 0 if layout.id_field or rows.keys else len(rows.items)
    return len({str(item.get(POSITION)) for item in rows.items if isinstance(item, dict)})


def _has_more(item: Any) -> bool:
    return isinstance(found := item.get("generated"), list) and sum(isinstance(s, str) for s in found) > 1


def _description(rows: Rows, layout: AnswerFormat, set_name: str) -> str:
    answers = f", with the answers at {layout.answer_field}" if layout.answer_field else ""
    matched = layout.id_field or ("position" if rows.keys is None else "key")
    within = f" within the set {set_name}" if set_name and matched in ("position", POSITION) else ""
    return f"{rows.name} was read as {layout.maker or rows.form}{answers}, and matched by {matched}{within}."


def answers_for(answer_file: AnswerFile, atlas: Pack) -> list[list[Any]]:
    """By sample, in the atlas's order. An answer keeps its id, and a corrected question is judged afresh."""
    asked = answer_file.asked
    if asked.outline.digest == atlas.outline.digest and asked.ids == atlas.ids:
        return answer_file.samples
    found = _asked_positions(asked, atlas)
    return [[ABSENT if at is None else answers[at] for at in found] for answers in answer_file.samples]


def _asked_positions(asked: Pack, atlas: Pack) -> list[int | None]:
    """For each of the atlas's questions, its position among those that were asked."""
    if not (_is_numbered(asked) or _is_numbered(atlas) or _is_qualified(asked) != _is_qualified(atlas)):
        by_id = {case_id: position for position, case_id in enumerate(asked.ids)}
        return list(map(by_id.get, atlas.ids))
    # Row numbers shift when a row is added or removed, so here an answer first follows its question.
    old, new = _questions_by_id(asked), _questions_by_id(atlas)
    # Questions may repeat, so those that have not moved are paired first.
    places: defaultdict[Question, deque[int]] = defaultdict(deque)
    kept = {}
    for position, (case_id, question) in enumerate(old.items()):
        if new.get(case_id) == question:
            kept[case_id] = position
        else:
            places[question].append(position)
    for case_id, question in new.items():
        if case_id not in kept and places[question]:
            kept[case_id] = places[question].popleft()
    left = {asked.ids[position]: position for same in places.values() for position in same}
    return [kept.get(case_id, left.get(case_id)) for case_id in atlas.ids]


def _is_numbered(atlas: Pack) -> bool:
    """Whether the ids are row numbers, in the whole atlas or in one of its sets."""
    return all(case_id == str(position) for position, case_id in enumerate(atlas.ids)) or any(
        all(atlas.ids[position] == qualified(name, str(row)) for row, position in enumerate(positions))
        for name, positions in positions_by_set(atlas).items()
    )


def _is_qualified(atlas: Pack) -> bool:
    """Adding a set can put each set's name before the ids."""
    sets = positions_by_set(atlas).items()
    return any(atlas.ids[positions[0]].startswith(qualified(name, "")) for name, positions in sets)


def _questions_by_id(atlas: Pack) -> dict[str, Question]:
    return {case.id: Question.of(case.data).with_goals_sorted() for case in atlas.cases()}
