"""Reads a file of answers, and binds each to its question."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from scoring.display import counted
from scoring.errors import InputError
from scoring.inputs import (
    ABSENT,
    Rows,
    Source,
    as_id,
    listed,
    look_up,
    only_file,
    read_rows,
    row_files,
    with_plain_names,
)
from scoring.kind import Context
from scoring.limits import Limits
from scoring.packs import Pack
from scoring.paths.answers import Answers
from scoring.paths.formats import TELLING_FIELDS, first_difference, stated
from scoring.paths.grids import Key
from scoring.paths.layouts import POSITION, Layout, find_layout, marking_fields
from scoring.paths.questions import Question
from scoring.paths.reading import Form
from scoring.paths.values import as_number


@dataclass(frozen=True)
class Sheet:
    asked: Pack
    answers: list[Any]
    """One for each of the questions that were asked, in their order. ABSENT where there is none."""
    description: str = ""
    name: str = ""

    def form(self, limits: Limits) -> Form:
        return Answers.read(self.answers, Key.from_bytes(self.asked.prepared()).grids, limits).form


def read_sheet(source: Source, context: Context) -> Sheet:
    tree = source.tree()
    name = only_file(tree, row_files(tree), "answers")
    rows = read_rows(tree.files[name], name, marking_fields(context.options), context.limits.json_depth)
    layout = find_layout(rows, context.options)
    answers = _Binder(rows, layout, context.atlas).bind()
    if not any(isinstance(answer, str) for answer in answers):
        where = f" at {layout.answer_field}" if layout.answer_field else ""
        raise InputError(f'{name} has no answer{where} that is a string, such as "[(0, 0), (0, 1)]".')
    return Sheet(context.atlas, answers, _description(rows, layout), _model(rows.about))


class _Binder:
    def __init__(self, rows: Rows, layout: Layout, atlas: Pack) -> None:
        self._rows, self._layout, self._atlas = rows, layout, atlas
        self._answers: list[Any] = [ABSENT] * len(atlas.ids)
        self._sources: dict[int, int] = {}

    def bind(self) -> list[Any]:
        if not self._layout.id_field and self._rows.keys is None:
            self._check_that_order_can_tell()
        self._rows.each(self._take)
        return self._answers

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {case_id: position for position, case_id in enumerate(self._atlas.ids)}

    @cached_property
    def _questions(self) -> list[Question]:
        return [Question.of(case.data) for case in self._atlas.cases()]

    def _check_that_order_can_tell(self) -> None:
        rows, ids = self._rows, self._atlas.ids
        if len(rows.items) != len(ids):
            raise InputError(
                f"{rows.name} has {counted(len(rows.items), 'row')} and the atlas has "
                f"{counted(len(ids), 'question')}. Rows without ids go by position, "
                "so there must be one for each."
            )
        for field in rows.items[0] if isinstance(rows.items[0], dict) else ():
            if (values := self._as_ids(field)) and values != ids and set(values) == set(ids):
                raise InputError(
                    f"{rows.name} has no field called id, but {field or 'a column with no name'} holds the "
                    "atlas's ids in another order. Call it id, or say that it is the id field."
                )

    def _as_ids(self, field: str) -> list[str]:
        with suppress(InputError, AttributeError):
            if as_id(self._rows.items[0][field]) in self._positions:
                return [as_id(item.get(field)) for item in self._rows.items]
        return []

    def _take(self, index: int, item: Any) -> None:
        answer = self._layout.answer(item)
        position = self._position(index, item)
        if isinstance(item, dict):
            self._check_question(item, position)
        if answer is ABSENT:
            return
        earlier = self._sources.setdefault(position, index)
        if earlier != index and self._answers[position] != answer:
            case_id, place = self._atlas.ids[position], self._rows.place(earlier)
            raise InputError(f"it repeats the id {case_id!r} of {place}, with another answer")
        self._answers[position] = answer

    def _position(self, index: int, item: Any) -> int:
        field, ids = self._layout.id_field, self._atlas.ids
        if not field and self._rows.keys is None:
            return index
        value = look_up(item, field) if field else self._rows.keys and self._rows.keys[index]
        if value is ABSENT or value is None or value == "":
            raise InputError(f"it has no {field or 'id'}, though other rows have")
        if field == POSITION:
            if not 0 <= (position := as_number(value, field)) < len(ids):
                raise InputError(f"its {field} is {position}, and the atlas's go from 0 to {len(ids) - 1}")
            return position
        if (case_id := as_id(value)) not in self._positions:
            raise InputError(f"the id {case_id[:80]!r} is unknown. The atlas's ids are {listed(ids, 3)}")
        return self._positions[case_id]

    def _check_question(self, row: Mapping[str, Any], position: int) -> None:
        if isinstance(row.get("doc"), dict):
            row = with_plain_names(row["doc"])
        if TELLING_FIELDS.isdisjoint(row):
            return
        if difference := first_difference(stated(row), self._questions[position]._asdict()):
            case_id = self._atlas.ids[position]
            raise InputError(
                f"it carries another question than the atlas's {case_id!r}: see the {difference}"
            )


def _description(rows: Rows, layout: Layout) -> str:
    answers = f", with the answers at {layout.answer_field}" if layout.answer_field else ""
    matched = layout.id_field or ("position" if rows.keys is None else "key")
    return f"{rows.name} was read as {layout.maker or rows.form}{answers}, and matched by {matched}."


def _model(about: Mapping[str, Any]) -> str:
    model, mode = about.get("model_name"), about.get("think_mode")
    if not isinstance(model, str) or not model.isprintable():
        return ""
    if isinstance(mode, str) and mode.isprintable() and mode.strip().lower() not in ("true", "false", ""):
        return f"{model}, {mode}"
    return f"{model}, thinking" if str(mode).strip().lower() in ("true", "1") else model
