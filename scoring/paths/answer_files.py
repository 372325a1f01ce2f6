"""A submission's replies as routes, and how they follow their questions to another version of the atlas."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from scoring.atlas.pack import Pack
from scoring.core.cases import Judgements
from scoring.core.display import counted
from scoring.core.limits import Limits
from scoring.inputs import ABSENT, Source
from scoring.inputs.logs import (
    Asked,
    LogOptions,
    Matched,
    Replies,
    read_replies,
    required_samples,
)
from scoring.inputs.logs.replies import quoted
from scoring.inputs.logs.sets import SET, qualified
from scoring.inputs.logs.versions import follow_questions
from scoring.kind import Context
from scoring.paths.answers import ParseStatus, as_text
from scoring.paths.embedded_questions import check_embedded_questions
from scoring.paths.judging import MALFORMED_BECAUSE, judge_answers, judge_parsed
from scoring.paths.questions import AnswerKey, Question
from scoring.paths.routes import ParsedAnswers, read_answers

_PPNL_ANSWERS = ("generated", "predicted", "ground_truth", "solution_inspect")
_PPNL_QUESTIONS = frozenset({"english", "nl_description", "world"})
_NO_ROUTE = "Goal not reachable"
"""What PPNL means by an empty string, on a question with several goals."""
_EXAMPLES = 3


@dataclass(frozen=True)
class AnswerFile:
    asked: Pack
    """The version of the atlas that the replies are to."""
    replies: Replies
    limits: Limits

    @cached_property
    def key(self) -> AnswerKey:
        return AnswerKey.from_bytes(self.asked.prepared())

    @cached_property
    def parsed(self) -> list[ParsedAnswers]:
        return [read_answers(answers, self.key.grids.at, self.limits) for answers in self.replies.samples]

    def samples_for(self, atlas: Pack) -> list[list[Any]]:
        """In the atlas's order. An answer keeps its id, and a corrected question is judged afresh."""
        if self.asked.outline.digest == atlas.outline.digest and self.asked.ids == atlas.ids:
            return self.replies.samples
        found = _asked_positions(self.asked, atlas)
        return [[ABSENT if at is None else answers[at] for at in found] for answers in self.replies.samples]

    def judged(self, atlas: Pack, limits: Limits) -> list[Judgements]:
        """Each sample, on all the atlas's questions."""
        samples = self.samples_for(atlas)
        pairs = zip(self.parsed, samples, strict=True)
        if samples is self.replies.samples:
            return [judge_parsed(parsed, answers, self.key) for parsed, answers in pairs]
        # The form is that of the whole upload, whichever of its answers this version has a use for.
        key = AnswerKey.from_bytes(atlas.prepared())
        return [judge_answers(answers, key, limits, parsed.form) for parsed, answers in pairs]

    def warning(self) -> str:
        """Of over a fifth of the answers being malformed, and of whatever reading the files found."""
        status = np.array([[check.status for check in each.checks] for each in self.parsed])
        bad, given = np.argwhere(status > ParseStatus.NOTHING), status != ParseStatus.NOTHING
        lines = []
        if 5 * len(bad) > (count := int(given.sum())):
            lines.append(
                f"{len(bad):,} of the {counted(count, 'answer')} could not be read, and count as malformed."
            )
            for sample, position in bad[:_EXAMPLES].tolist():
                why = MALFORMED_BECAUSE[ParseStatus(status[sample, position])]
                quote = quoted(self.replies.samples[sample][position])
                lines.append(f"{self.asked.ids[position]}: {why} {quote}".rstrip())
        return "\n".join([*lines, *self.replies.warnings])


def read_answer_file(source: Source, context: Context) -> AnswerFile:
    atlas, limits = context.atlas, context.limits
    asked = Asked(
        atlas.ids,
        is_answer=lambda value: as_text(value) is not None,
        example="[(0, 0), (0, 1)]",
        sets=positions_by_set(atlas),
        required_samples=required_samples(context.rules),
        review=partial(_reviewed, atlas),
    )
    return AnswerFile(atlas, read_replies(source, asked, LogOptions.read(context.options), limits), limits)


def _reviewed(atlas: Pack, matched: Matched) -> Matched:
    check_embedded_questions(matched, atlas)
    layout = matched.layout
    is_ppnl = layout.answer_field.partition(".")[0] in _PPNL_ANSWERS and not layout.maker
    if not is_ppnl or _PPNL_QUESTIONS.isdisjoint(matched.rows.names):
        return matched
    goals = AnswerKey.from_bytes(atlas.prepared()).grids.goal_counts.tolist()
    answers = [
        [_NO_ROUTE if answer == "" else answer for answer in some] if goals[position] > 1 else some
        for position, some in zip(matched.positions, matched.answers, strict=True)
    ]
    return matched._replace(answers=answers)


def positions_by_set(atlas: Pack) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    if SET in atlas.outline.facets:
        for position in range(len(atlas.ids)):
            if name := atlas.metadata[position].groups.get(SET):
                found.setdefault(name, []).append(position)
    return found


def _asked_positions(asked: Pack, atlas: Pack) -> list[int | None]:
    """For each of the atlas's questions, its position among those that were asked."""
    if not (_is_numbered(asked) or _is_numbered(atlas) or _is_qualified(asked) != _is_qualified(atlas)):
        by_id = {case_id: position for position, case_id in enumerate(asked.ids)}
        return list(map(by_id.get, atlas.ids))
    # Row numbers shift when a row is added or removed, so here an answer first follows its question.
    return follow_questions(_questions_by_id(asked), _questions_by_id(atlas))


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
