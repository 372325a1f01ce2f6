"""Reads a submission to a key, and follows its replies to another version of the key."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from scoring.answers import names, numbers
from scoring.answers.atlas import COLUMN
from scoring.answers.columns import cell_text
from scoring.answers.key import Key
from scoring.answers.matches import CHOICE, LABEL, NUMBER, UNANSWERED, VALUE, Read, Reply, Unread, as_label
from scoring.atlas.pack import Pack
from scoring.core.columns import Categorical, sorted_json
from scoring.core.display import counted, natural
from scoring.core.errors import InputError
from scoring.inputs import ABSENT, IdIndex, Rows, Source, listed, look_up, unboxed, with_plain_names
from scoring.inputs.fields import as_python
from scoring.inputs.ids import may_be_row_numbers
from scoring.inputs.logs import (
    Asked,
    LogOptions,
    Matched,
    Replies,
    Unfinished,
    read_replies,
    required_samples,
)
from scoring.inputs.logs.formats import POSITION, AnswerFormat, Likeliest, OneEach
from scoring.inputs.logs.replies import quoted
from scoring.inputs.logs.versions import follow_questions
from scoring.inputs.loose_rows import INDEX, is_id_name
from scoring.inputs.rows import FRAME
from scoring.kind import Context

_NOT_ANSWERS = re.compile(r"usage|cost_usd|\w+_tokens|\w+_reasons?|status|model|model_name|set")
_REMARKS = re.compile(
    r"reasoning|explanation|confidence|prob(?:a|ability)?|score|(?:is_)?correct|latency|time"
)
_PROBABILITY = re.compile(r"0?[.,][0-9]*[1-9][0-9]*|[0-9.]+[eE]-[0-9]+")
_PROBABILITIES = re.compile(r"\[\s*-?[0-9]*\.[0-9][-0-9.,eE\s]+\]")
_ROWS_LOOKED_AT, _EXAMPLES, _FEWEST_REFUSED = 50, 3, 5
NO_LABEL = "?"
"""What a sample submission says, where any answer might tell one."""


def as_reply(value: Any) -> Reply:
    """Any value from a file, or from Python."""
    if isinstance(value, str):
        return cell_text(value)
    if isinstance(value, Likeliest):
        return value
    if isinstance(value, Unfinished):
        return replace(
            value,
            reply=value.reply.encode("utf-8", "replace").decode() if isinstance(value.reply, str) else "",
        )
    if value is ABSENT:
        return Unread.MISSING
    if (value := unboxed(as_python(value))) is None:
        return ""
    return cell_text(value) if isinstance(value, str | int | float) else Unread.NOT_TEXT


def as_replies(values: Sequence[Any]) -> Categorical[Reply]:
    are_text = set(map(type, values)) <= {str, type(ABSENT)}
    return Categorical.of(values).map(as_reply) if are_text else Categorical.of(map(as_reply, values))


def read_all(replies: Categorical[Reply], key: Key) -> Categorical[Read]:
    if key.match == VALUE:  # A plain number needs no one spelling here, since it is never compared.
        is_plain, read = numbers.PLAIN.fullmatch, key.matcher.read
        return replies.map(lambda each: each if isinstance(each, str) and is_plain(each) else read(each))
    if len(key.options.distinct) == 1:
        return replies.map(partial(key.matcher.read, options=key.options[0]))
    return replies.pair(key.options).map(lambda pair: key.matcher.read(*pair))


@dataclass(frozen=True)
class Predictions:
    asked: Pack
    """The version of the key that the replies are to."""
    key: Key
    replies: Replies
    """To each of that version's rows, the ignored ones too."""

    def for_atlas(self, atlas: Pack) -> tuple[Key, list[tuple[Categorical[Reply], Categorical[Read]]]]:
        """That atlas's key, and each sample's replies to its cases, with what they were read as."""
        if atlas is self.asked or (
            atlas.ids == self.asked.ids
            and atlas.outline == self.asked.outline
            and atlas.prepared() == self.asked.prepared()
        ):
            return self.key, self._own
        key = Key.from_bytes(atlas.prepared())
        return key, self._read(atlas, key)

    @cached_property
    def _own(self) -> list[tuple[Categorical[Reply], Categorical[Read]]]:
        return self._read(self.asked, self.key)

    def _read(self, atlas: Pack, key: Key) -> list[tuple[Categorical[Reply], Categorical[Read]]]:
        samples = self.replies.samples
        if atlas is not self.asked or key.ignored:
            positions = self._asked_positions(atlas, key)
            samples = [[ABSENT if at is None else sample[at] for at in positions] for sample in samples]
        replies = [as_replies(sample) for sample in samples]
        return [(each, read_all(each, key)) for each in replies]

    def _asked_positions(self, atlas: Pack, key: Key) -> list[int | None]:
        """Row numbers shift when a row is added or removed, so without ids a reply follows its question."""
        old_ids, columns = self.key.asked_ids(self.asked.ids), key.layout.question
        shared = [column for column in columns if column in self.key.layout.question]
        if atlas is self.asked or not shared or (key.layout.id and self.key.layout.id):
            return list(map(dict(zip(old_ids, range(len(old_ids)), strict=True)).get, atlas.ids))

        def texts(rows: Sequence[Mapping[str, Any]]) -> Iterator[str]:
            return (sorted_json([row[column] for column in shared]) for row in rows)

        old = dict(zip(old_ids, texts(question_rows(self.asked, self.key)), strict=True))
        return follow_questions(
            old, dict(zip(atlas.ids, texts([case.data for case in atlas.cases()]), strict=True))
        )

    @cached_property
    def _to_all_rows(self) -> tuple[list[str], Categorical[Read]]:
        """The first sample. Ignored rows count in what an entrant is told, or that would tell them apart."""
        key = self.key
        if not key.ignored:
            return self.asked.ids, self._own[0][1]
        replies = as_replies(self.replies.samples[0])
        options = Categorical.of(key.asked(key.options, [key.options[0]] * len(key.ignored)), id)
        return key.asked_ids(self.asked.ids), read_all(replies, replace(key, options=options))

    def check_labels(self, name: str) -> None:
        """Codes in place of names would score 0, and use up an attempt."""
        if self.key.match != LABEL or not set(self.key.labels).isdisjoint(
            (reads := self._to_all_rows[1]).distinct
        ):
            return
        others = {
            read: times for read, times in reads.counted() if isinstance(read, str) and read != NO_LABEL
        }
        if sum(others.values()) >= _FEWEST_REFUSED:
            raise InputError(
                f"{name} has none of this atlas's labels. It has {listed(sorted(others, key=natural))}. "
                "Write them as the sample submission does."
            )

    def warning(self) -> str:
        """Of missing answers, and of over a fifth being of no use."""
        (ids, reads), lines = self._to_all_rows, []
        labels = set(self.key.labels) if self.key.match == LABEL else None

        def is_of_no_use(read: Read) -> bool:
            if isinstance(read, Unread):
                return read.value[0] != UNANSWERED
            return labels is not None and read not in labels

        if Unread.MISSING in reads.distinct:
            missing = len(reads.where(lambda read: read is Unread.MISSING))
            lines.append(f"There is no answer for {missing:,} of the {counted(len(ids), 'id')}.")
        if any(map(is_of_no_use, reads.distinct)) and 5 * len(bad := reads.where(is_of_no_use)) > len(reads):
            what = "are none of the key's labels" if labels else "could not be read"
            lines.append(f"{len(bad):,} of the {counted(len(reads), 'answer')} {what}, and count as wrong.")
            for at in sorted(bad, key=lambda at: (len(ids[at]), ids[at]))[:_EXAMPLES]:
                lines.append(f"{ids[at]}: {quoted(self.replies.samples[0][at])}".rstrip())
        return "\n".join([*lines, *self.replies.warnings])


def question_rows(atlas: Pack, key: Key) -> list[Mapping[str, Any]]:
    """What is asked in each of the key's rows."""
    columns = key.layout.question
    own = (
        [{name: case.data[name] for name in columns} for case in atlas.cases()]
        if columns
        else [{}] * len(atlas.ids)
    )
    return key.asked(own, [each.question for each in key.ignored])


def in_download_order(ids: Sequence[str]) -> list[int]:
    """A key's own order may tell answers or pools, so entrants get its rows by id."""
    if all(map(str.isdecimal, ids)):
        return sorted(range(len(ids)), key=lambda at: (int(ids[at]), ids[at]))
    return sorted(range(len(ids)), key=lambda at: (natural(ids[at]), ids[at]))


def read_predictions(source: Source, context: Context) -> Predictions:
    atlas, options = context.atlas, LogOptions.read(context.options)
    key = Key.from_bytes(atlas.prepared())
    reader = _Reader(atlas, key, key.asked_ids(atlas.ids), context.local, options)
    asked = Asked(
        reader.ids,
        is_answer=lambda value: as_reply(value) is not Unread.NOT_TEXT,
        example={CHOICE: "B", LABEL: "a label"}.get(key.match, "42"),
        sets=reader.sets(),
        required_samples=required_samples(context.rules),
        review=reader.review,
        fields=[
            *filter(None, (key.layout.id, key.layout.answer)),
            *names.PREDICTIONS,
            *names.ANSWERS,
            *names.IDS,
        ],
        find_fields=reader.find_fields,
        locate=reader.locate,
    )
    replies = read_replies(source, asked, options, context.limits)
    warnings = [*replies.warnings, *dict.fromkeys(reader.warnings)]
    (found := Predictions(atlas, key, replace(replies, warnings=warnings))).check_labels(source.name)
    return found


class _Reader:
    """What `read_replies` asks of this kind. No refusal depends on a case's answer or pool."""

    def __init__(self, atlas: Pack, key: Key, ids: list[str], local: bool, options: LogOptions) -> None:
        self._atlas, self._key, self.ids, self._local, self._options = atlas, key, ids, local, options
        self.warnings: list[str] = []

    @cached_property
    def _index(self) -> IdIndex:
        return IdIndex(self.ids)

    def sets(self) -> dict[str, list[int]]:
        """A harness writes a file for each subject. A file's name may hold a number or a letter by chance."""
        facet = next((name for name in self._key.layout.breakdowns if name in names.GROUPS), "")
        found = defaultdict(list)
        if facet and not self._key.ignored:
            for at, group in enumerate(self._atlas.metadata.map(lambda case: case.groups.get(facet, ""))):
                found[group].append(at)
        return {
            group: positions for group, positions in found.items() if len(group) > 1 and not group.isdecimal()
        }

    def find_fields(self, rows: Rows, id_field: str, answer_field: str) -> tuple[str, str]:
        """A file may hold the key's columns beside its own, so a prediction's usual names come first."""
        layout, columns = self._key.layout, rows.names
        usual = [layout.id, "id", "custom_id", *names.IDS] if layout.id else ["id", "custom_id", INDEX]
        id_field = id_field or next((name for name in usual if name in columns), "")
        if not id_field and len(columns) > 1 and self._holds_ids(rows, columns[0]):
            id_field = columns[0]
        free = [
            name for name in columns if name not in (id_field, POSITION, *layout.question, *layout.breakdowns)
        ]
        others = [
            name
            for name in free
            if not (_NOT_ANSWERS.fullmatch(name) or is_id_name(name) or name in names.IDS)
        ]
        # Beside a column that the key lacks, one with an answer's name may be a copy of the right answers.
        features = self._atlas.outline.features
        added = [name for name in others if not (COLUMN + name in features or _REMARKS.fullmatch(name))]
        usual = [name for name in free if name == layout.answer] or [
            name for name in free if name in names.ANSWERS
        ]
        found = (
            [answer_field] * bool(answer_field)
            or [name for name in free if name in names.PREDICTIONS and name != layout.answer]
            or (list(dict.fromkeys(usual + added)) if usual else others)
        )
        if len(found) == 1:
            return id_field, found[0]
        if (
            self._key.labels
            and len(found) > 1
            and all(self._are_probabilities(rows.column(name), 0) for name in found)
        ):
            raise InputError(
                f"{rows.name} has a column of probabilities for each class. Give one label for each case."
            )
        has = f"It could be {listed(found, 12)}" if found else f"It has only {listed(columns, 12)}"
        raise InputError(
            f"{rows.name} has no one column of answers. {has}. "
            "Call it prediction, or say which is the answer field."
        )

    def _holds_ids(self, rows: Rows, column: str) -> bool:
        cells = [cell_text(cell) for cell in rows.column(column)[:_ROWS_LOOKED_AT]]
        is_unique = len(set(cells)) == len(cells) and column not in (
            *names.PREDICTIONS,
            self._key.layout.answer,
        )
        return is_unique and (
            all(self._index.find(cell) is not None for cell in cells)
            or bool(self._key.layout.id and is_id_name(column))
        )

    def locate(self, rows: Rows, layout: AnswerFormat) -> Sequence[int] | None:
        """A tool numbers the cases in its own way, and a table may lack ids. Both may hold questions."""
        column, id_field = self._key.layout.id, layout.id_field
        if not layout.maker:
            if id_field == column == POSITION:
                return self._by_ids(rows.column(POSITION)) or None
            # Where the key has no ids, a table's own may count from 1, or in another order.
            return None if rows.keys or (column and id_field) else self._by_questions(rows, layout) or None
        if id_field == POSITION:
            found = column and self._by_ids(rows.column(f"doc.{column}"))
        elif layout.has_epochs and id_field == "id":
            found = column and self._by_ids(rows.column(f"metadata.{column}"))
        else:
            return None
        return found or self._by_questions(rows, layout) or None

    def _by_ids(self, ids: Sequence[Any]) -> list[int]:
        found = [self._index.find(cell_text(each)) for each in ids]
        return [] if None in found else [at for at in found if at is not None]

    def _by_questions(self, rows: Rows, layout: AnswerFormat) -> list[int]:
        """Empty if the file has few of the key's questions. Copies of one are paired in their order."""
        columns = [name for name in self._key.layout.question if name in names.QUESTIONS]
        if not (layout.maker or set(columns) & set(rows.names)):
            return []
        if layout.has_epochs:
            columns = sorted(columns, key=names.QUESTIONS.index)[:1]
            stated = [[_last_message(item.get("input"))] for item in rows.items]
        else:
            docs = [
                with_plain_names(doc) if isinstance(doc, dict) else {}
                for doc in (rows.column("doc") if layout.maker else rows.items)
            ]
            columns = [
                name
                for name in self._key.layout.question
                if name in docs[0] and (name in columns or isinstance(docs[0][name], list))
            ]
            stated = [[look_up(doc, name) for name in columns] for doc in docs]
        if not columns:
            return []
        asked = [_words([row[name] for name in columns]) for row in question_rows(self._atlas, self._key)]
        ids = rows.column(layout.id_field) if layout.id_field else range(len(rows))
        own = [(str(id_), _words(each)) for id_, each in zip(ids, stated, strict=True)]
        places = defaultdict[str, deque[int]](deque)
        for at, words in enumerate(asked):
            places[words].append(at)
        by_ids = self._by_ids(ids) if layout.id_field not in ("", POSITION) else []
        if by_ids and not any(
            words != asked[at] and words in places for (_, words), at in zip(own, by_ids, strict=True)
        ):
            return []  # No row has another case's question, so the ids are the key's.
        paired = {
            pair: places[pair[1]].popleft()
            for pair in sorted(set(own), key=lambda pair: natural(pair[0]))
            if places[pair[1]]
        }
        if 2 * len(paired) <= len(set(own)):
            return []
        is_whole = not layout.maker and len(own) == len(self.ids)
        if is_whole and len(paired) < len(own) and all(id_ == str(at) for (id_, _), at in paired.items()):
            return []  # They are in order, so it does no harm that a few were reworded.
        if lost := [index for index, pair in enumerate(own) if pair not in paired]:
            raise rows.fault(lost[0], "its question is not one of the atlas's, though most of the others are")
        return [paired[pair] for pair in own]

    def review(self, matched: Matched) -> Matched:
        rows, layout = matched.rows, matched.layout
        if not (layout.maker or self._options.samples) and None in matched.repeats:
            at = matched.repeats.index(None)
            raise rows.fault(at, f"it repeats the id {self.ids[matched.positions[at]]!r}")
        if self._key.labels and self._are_probabilities(
            [some[0] for some in matched.answers[:1000] if some], 0.5
        ):
            raise InputError(f"{rows.name} has probabilities, and this atlas wants one label for each case.")
        self._check_order(matched)
        # JSON is written alike in every country, and a model's one odd reply must not change the others.
        is_numeric = self._key.match in (NUMBER, VALUE) and "JSON" not in rows.form
        if is_numeric and isinstance(cells := matched.answers, OneEach):
            return matched._replace(
                answers=OneEach(numbers.with_decimal_points(cells.answers, rows.separator))
            )
        return matched

    def _check_order(self, matched: Matched) -> None:
        """Of rows that have no column of ids."""
        rows, id_field, own = matched.rows, matched.layout.id_field, self._key.layout.id
        if matched.is_located or not own:
            return
        index: Sequence[Any] | None = rows.keys if rows.form == FRAME and not id_field else None
        if id_field == INDEX and INDEX not in (own, self._options.id_field):
            index = rows.column(INDEX)
        if index and may_be_row_numbers(index, self.ids):
            raise InputError(
                f"{rows.name} has no column of ids, and its index may hold either ids or row numbers. "
                f"Give it a column called {own}."
            )
        by_position = id_field in ("", POSITION) and rows.keys is None
        if by_position and in_download_order(self.ids) != list(range(len(self.ids))):
            problem = f"{rows.name} has no ids, and the key and the download are in different orders"
            if not self._local:
                raise InputError(f"{problem}. Give each answer its id.")
            self.warnings.append(f"{problem}. The answers were taken in the key's order.")

    def _are_probabilities(self, values: Sequence[Any], share: float) -> bool:
        """Whether more than this share are, and are not the key's own labels."""
        texts = [cell_text(value) for value in values[:1000]]
        found = [text for text in texts if _PROBABILITY.fullmatch(text) or _PROBABILITIES.fullmatch(text)]
        known = (
            {*self._key.labels, *(text for each in self._key.options.distinct for text in each.texts)}
            if found
            else ()
        )
        return sum(as_label(text) not in known for text in found) > share * sum(
            text not in ("", "0", "1", "0.0", "1.0") for text in texts
        )


def _last_message(value: Any) -> Any:
    return (
        value[-1].get("content")
        if isinstance(value, list) and value and isinstance(value[-1], dict)
        else value
    )


def _words(values: Sequence[Any]) -> str:
    return " ".join(
        " ".join(_words(each) if isinstance(each, list) else cell_text(each) for each in values).split()
    )
