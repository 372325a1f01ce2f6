"""Finds the id and the answer in the rows that each tool saves."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from scoring.errors import InputError
from scoring.inputs import ABSENT, Rows, listed, look_up, plain_name

ID_FIELD, ANSWER_FIELD = "id_field", "answer_field"
POSITION = "doc_id"
"""The one field that holds a question's place in the atlas, and not its id."""
_IDS = ("id", "custom_id", POSITION)
_ANSWERS = ("answer", "generated_answer", "generated", "predicted", "generation", "generations")
_PPNL_ANSWERS = ("generated", "predicted", "ground_truth", "solution_inspect")
_PPNL_QUESTIONS = frozenset({"english", "nl_description", "world"})
_BATCH_ANSWER, _HARNESS_ANSWER = "response.body.choices.0.message.content", "resps.0.0"


@dataclass(frozen=True)
class AnswerFormat:
    id_field: str
    """Empty when the rows have no ids."""
    answer_field: str
    """Empty when each item is itself an answer."""
    maker: str = ""
    is_ppnl: bool = False

    def answer(self, item: Any) -> Any:
        """ABSENT if the row has none."""
        if not self.answer_field:
            return item
        if not isinstance(item, dict):
            raise InputError("it is not an object, as the other rows are")
        if self.id_field == "custom_id" and _errored(item):
            return ABSENT
        answer = look_up(item, self.answer_field)
        if self.answer_field == "generated" and isinstance(answer, list):
            return next((each for each in answer if isinstance(each, str)), None)
        return answer


def stated_fields(options: Mapping[str, str]) -> tuple[str, str]:
    id_field, answer_field = (plain_name(options.get(name, "")) for name in (ID_FIELD, ANSWER_FIELD))
    return id_field, answer_field


def marking_fields(options: Mapping[str, str]) -> list[str]:
    """The fields by which a header, or a lone row, is known."""
    return [*filter(None, stated_fields(options)), _ANSWERS[0], *_IDS, *_ANSWERS[1:]]


def has_answers(rows: Rows) -> bool:
    return any(isinstance(item, dict) and not item.keys().isdisjoint(_ANSWERS) for item in rows.items)


def find_layout(rows: Rows, options: Mapping[str, str]) -> AnswerFormat:
    id_field, answer_field = stated_fields(options)
    objects = [item for item in rows.items if isinstance(item, dict)]
    names = list(
        dict.fromkeys(name for fields in dict.fromkeys(map(tuple, objects)) for name in fields if name)
    )
    has = f"Its rows have: {listed(names, 12)}." if names else "Its items are not rows with fields."
    for what, path in (("id", id_field), ("answer", answer_field)):
        if path and not _any_has(rows, path):
            raise InputError(f"{rows.name} has no row with the {what} field {path!r}. {has}")
    if not objects:
        return AnswerFormat("", "")
    if "custom_id" in names and ("response" in names or "error" in names) and not {*_ANSWERS} & {*names}:
        return AnswerFormat(id_field or "custom_id", answer_field or _BATCH_ANSWER, "OpenAI batch output")
    if POSITION in names and "resps" in names:
        return AnswerFormat(
            id_field or POSITION, answer_field or _HARNESS_ANSWER, "an lm-evaluation-harness log"
        )
    found = [answer_field] if answer_field else [name for name in _ANSWERS if name in names]
    if not found:
        raise InputError(f"{rows.name} has no field called answer. {has} Say which is the answer field.")
    if len(found) > 1:
        raise InputError(f"{rows.name} has both {found[0]} and {found[1]}. Say which is the answer field.")
    is_ppnl = found[0].partition(".")[0] in _PPNL_ANSWERS and not _PPNL_QUESTIONS.isdisjoint(names)
    id_field = id_field or next((name for name in _IDS if name in names), "")
    return AnswerFormat(id_field, found[0], is_ppnl=is_ppnl)


def _any_has(rows: Rows, path: str) -> bool:
    return any(rows.each(lambda _, item: isinstance(item, dict) and look_up(item, path) is not ABSENT))


def _errored(row: Mapping[str, Any]) -> bool:
    return bool(row.get("error")) or look_up(row, "response.status_code") not in (ABSENT, 200, "200")
