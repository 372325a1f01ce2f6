"""Reads a file of answers, and binds each to its question."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from scoring.atlas.pack import Pack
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
    same_value,
    with_plain_names,
)
from scoring.kind import Context
from scoring.limits import Limits
from scoring.paths.answers import Answers
from scoring.paths.copies import surely_copies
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
    rows = read_rows(tree.files[name], name, marking_fields(context.options), context.limits)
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
        self._check_questions(self._rows.each(self._take))
        return self._answers

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {case_id: position for position, case_id in enumerate(self._atlas.ids)}

    def _check_that_order_can_tell(self) -> None:
        rows, ids = self._rows, self._atlas.ids
        if len(rows.items) != len(ids):
            raise InputError(
                f"{rows.name} has {counted(len(rows.items), 'row')} and the atlas has "
                f"{counted(len(ids), 'question')}. Rows without ids go by position, "
                "so there must be one for each."
            )
        for field in rows.items[0] if isinstance(rows.items[0], dict) else ():
            if len(found := self._ids_in(field)) == len(ids) and found != ids:
                raise InputError(
                    f"{rows.name} has no field called id, but {field or 'a column with no name'} holds the "
                    "atlas's ids in another order. Call it id, or say that it is the id field."
                )

    def _ids_in(self, field: str) -> list[str]:
        """A column's values, for as long as each is another of the atlas's ids."""
        found: dict[str, None] = {}
        with suppress(InputError, AttributeError):
            for item in self._rows.items:
                if (value := as_id(item.get(field))) in found or value not in self._positions:
                    break
                found[value] = None
        return list(found)

    def _take(self, index: int, item: Any) -> int:
        """Gives the position of the row's question."""
        answer = self._layout.answer(item)
        position = self._position(index, item)
        if answer is ABSENT:
            return position
        earlier = self._sources.setdefault(position, index)
        if earlier != index and not same_value(self._answers[position], answer):
            case_id, place = self._atlas.ids[position], self._rows.place(earlier)
            raise InputError(f"it repeats the id {case_id!r} of {place}, with another answer")
        self._answers[position] = answer
        return position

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

    def _check_questions(self, positions: list[int]) -> None:
        carried = [_carried(item) for item in self._rows.items]
        if not any(carried) or surely_copies(
            carried, positions, Key.from_bytes(self._atlas.prepared()).grids
        ):
            return
        asked = [Question.of(case.data) for case in self._atlas.cases()]

        def check(index: int, _: Any) -> None:
            position = positions[index]
            if difference := first_difference(stated(carried[index]), asked[position]._asdict()):
                case_id = self._atlas.ids[position]
                raise InputError(
                    f"it carries another question than the atlas's {case_id!r}: see the {difference}"
                )

        self._rows.each(check)


def _carried(item: Any) -> Mapping[str, Any]:
    """The part of a row that states a question, which is empty if none does."""
    if not isinstance(item, dict):
        return {}
    row = with_plain_names(item["doc"]) if isinstance(item.get("doc"), dict) else item
    return {} if TELLING_FIELDS.isdisjoint(row) else row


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
