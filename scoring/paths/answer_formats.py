"""Finds the id, the answers, the model and the tokens in the rows that each tool saves."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from scoring.errors import InputError
from scoring.inputs import ABSENT, Rows, listed, look_up, plain_name
from scoring.paths.answers import as_text

ID_FIELD, ANSWER_FIELD = "id_field", "answer_field"
POSITION = "doc_id"
"""The one field that holds a question's place in the atlas, and not its id."""
SAMPLES_FIELD = "generations"
INSPECT_FIELDS = ("id", "epoch", "output", "metadata", "model_usage")
_IDS = ("id", "custom_id", POSITION)
_ANSWERS = ("answer", "generated_answer", "generated", "predicted", "generation", SAMPLES_FIELD)
_PPNL_ANSWERS = ("generated", "predicted", "ground_truth", "solution_inspect")
_PPNL_QUESTIONS = frozenset({"english", "nl_description", "world"})
Row = dict[str, Any]


@dataclass(frozen=True)
class AnswerFormat:
    id_field: str
    """Empty when the rows have no ids."""
    answer_field: str
    """Empty when each item is itself an answer."""
    maker: str = ""
    is_ppnl: bool = False
    read: Callable[[Row], list[Any]] | None = None
    """Gives a row's samples, where they are not simply the value of `answer_field`."""
    reply_field: str = ""
    """Where a row has the object with `model` and `usage`. Empty for the row itself."""
    has_epochs: bool = False
    lists_are_samples: bool = False

    def answers(self, item: Any) -> list[Any]:
        """The row's samples. There are none if it has no answer."""
        if not self.answer_field:
            answer = item
        elif not isinstance(item, dict):
            raise InputError("it is not an object, as the other rows are")
        elif self.id_field == "custom_id" and _errored(item):
            return []
        elif self.read:
            return self.read(item)
        elif (answer := look_up(item, self.answer_field)) is ABSENT:
            return []
        if isinstance(answer, list):
            if self.lists_are_samples and as_text(answer) is None:
                return answer
            if self.answer_field == "generated":
                return [next((each for each in answer if isinstance(each, str)), None)]
        return [answer]

    def reply(self, item: Any) -> Mapping[str, Any]:
        found = look_up(item, self.reply_field) if self.reply_field else item
        return found if isinstance(found, dict) else {}


def _errored(row: Row) -> bool:
    return bool(row.get("error")) or look_up(row, "response.status_code") not in (ABSENT, 200, "200")


def _objects(value: Any) -> list[Row]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _text_of(content: Any) -> Any:
    """A message's content, without its blocks of reasoning and tool calls."""
    if not isinstance(content, list):
        return None if content is ABSENT else content
    blocks = (block for block in _objects(content) if block.get("type") in ("text", "output_text"))
    return "".join(text for block in blocks if isinstance(text := block.get("text"), str))


def _openai(row: Row) -> list[Any]:
    if isinstance(output := look_up(row, "response.body.output"), list):
        texts = (_text_of(item.get("content")) for item in _objects(output) if item.get("type") == "message")
        return ["\n".join(text for text in texts if isinstance(text, str))]
    choices = _objects(look_up(row, "response.body.choices"))
    return [_text_of(look_up(each, "message.content" if "message" in each else "text")) for each in choices]


def _anthropic(row: Row) -> list[Any]:
    content = look_up(row, "result.message.content")
    return [] if content is ABSENT else [_text_of(content)]


def _harness(row: Row) -> list[Any]:
    repeats = look_up(row, "resps.0")
    return repeats if isinstance(repeats, list) else []


def _inspect(row: Row) -> list[Any]:
    """A solver may have rewritten `completion`, which older logs lack."""
    if (completion := look_up(row, "output.completion")) and isinstance(completion, str):
        return [completion]
    content = look_up(row, "output.choices.0.message.content")
    return [] if content is ABSENT else [_text_of(content)]


_OPENAI = AnswerFormat(
    "custom_id", "response.body", "OpenAI batch output", read=_openai, reply_field="response.body"
)
_ANTHROPIC = AnswerFormat(
    "custom_id", "result.message", "Anthropic batch output", read=_anthropic, reply_field="result.message"
)
_HARNESS = AnswerFormat(POSITION, "resps.0", "an lm-evaluation-harness log", read=_harness)
_INSPECT = AnswerFormat(
    "id", "output", "an Inspect log", read=_inspect, reply_field="output", has_epochs=True
)


def is_inspect(about: Mapping[str, Any]) -> bool:
    return isinstance(about.get("eval"), dict) and "plan" in about


def stated_fields(options: Mapping[str, str]) -> tuple[str, str]:
    id_field, answer_field = (plain_name(options.get(name, "")) for name in (ID_FIELD, ANSWER_FIELD))
    return id_field, answer_field


def marking_fields(options: Mapping[str, str]) -> list[str]:
    """The fields by which a header, or a lone row, is known."""
    return [*filter(None, stated_fields(options)), _ANSWERS[0], *_IDS, *_ANSWERS[1:]]


def has_answers(rows: Rows) -> bool:
    return any(isinstance(item, dict) and not item.keys().isdisjoint(_ANSWERS) for item in rows.items)


def find_format(rows: Rows, options: Mapping[str, str], *, samples: bool) -> AnswerFormat:
    """`samples` says that any list of answers holds samples."""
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
        return AnswerFormat("", "", lists_are_samples=samples)
    if tool := _tool(rows, names):
        tool = replace(tool, id_field=id_field or tool.id_field, lists_are_samples=samples)
        return replace(tool, answer_field=answer_field, read=None) if answer_field else tool
    found = [answer_field] if answer_field else [name for name in _ANSWERS if name in names]
    if not found:
        raise InputError(f"{rows.name} has no field called answer. {has} Say which is the answer field.")
    if len(found) > 1:
        raise InputError(f"{rows.name} has both {found[0]} and {found[1]}. Say which is the answer field.")
    is_ppnl = found[0].partition(".")[0] in _PPNL_ANSWERS and not _PPNL_QUESTIONS.isdisjoint(names)
    id_field = id_field or next((name for name in _IDS if name in names), "")
    return AnswerFormat(
        id_field, found[0], is_ppnl=is_ppnl, lists_are_samples=samples or found[0] == SAMPLES_FIELD
    )


def _tool(rows: Rows, names: list[str]) -> AnswerFormat | None:
    if is_inspect(rows.about):
        return _INSPECT
    if "custom_id" in names and not {*_ANSWERS} & {*names}:
        if "response" in names or "error" in names:
            return _OPENAI
        if "result" in names and _any_has(rows, "result.type"):
            return _ANTHROPIC
    return _HARNESS if POSITION in names and "resps" in names else None


def _any_has(rows: Rows, path: str) -> bool:
    return any(rows.each(lambda _, item: isinstance(item, dict) and look_up(item, path) is not ABSENT))


def model_name(rows: Rows, layout: AnswerFormat) -> str:
    """Empty if the file names no model, or several."""
    about = rows.about
    model, mode = about.get("model_name"), about.get("think_mode")
    if is_inspect(about):
        model = about["eval"].get("model")
    elif layout.reply_field:
        models = {name for item in rows.items if isinstance(name := layout.reply(item).get("model"), str)}
        model = models.pop() if len(models) == 1 else model
    if not isinstance(model, str) or not model.isprintable():
        return ""
    if isinstance(mode, str) and mode.isprintable() and mode.strip().lower() not in ("true", "false", ""):
        return f"{model}, {mode}"
    return f"{model}, thinking" if str(mode).strip().lower() in ("true", "1") else model
