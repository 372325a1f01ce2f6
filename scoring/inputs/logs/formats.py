"""Finds the id, the answers and the tokens in the rows that each tool saves."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, groupby
from math import isnan
from typing import Any, NamedTuple

from scoring.core.columns import Column
from scoring.core.display import counted
from scoring.core.errors import InputError
from scoring.inputs import ABSENT, Rows, listed, look_up, with_plain_names
from scoring.inputs.logs.inspect_logs import is_inspect
from scoring.inputs.logs.options import LogOptions
from scoring.inputs.logs.stops import STOP_FIELDS, Unfinished, as_stopped, was_cut_off
from scoring.inputs.rows import NOT_A_ROW

POSITION = "doc_id"
"""The one field that holds a question's place in the atlas, and not its id."""
SAMPLES_FIELD = "generations"
INSPECT_FIELDS = ("id", "epoch", "input", "output", "metadata", "limit")
_IDS = ("id", "custom_id", POSITION)
_ANSWERS = ("answer", "generated_answer", "generated", "predicted", "generation", SAMPLES_FIELD)
_BESIDE_THE_ANSWER = ("metadata", "response_metadata", "meta_info", "response", "response.choices.0")
"""Where else a row may say why the model stopped."""
_WHOLE_NUMBER = re.compile(r"[0-9]{1,9}(?:\.0+)?")
Row = dict[str, Any]
FindFields = Callable[[Rows, str, str], tuple[str, str]]
"""Takes a table, and the id and answer fields that its owner stated, if any. It fills in what it can."""


class Likeliest(NamedTuple):
    """The option to which a model gave the highest log-likelihood."""

    place: int
    options: int
    text: str


@dataclass(frozen=True)
class OneEach(Column[Sequence[Any]]):
    """The samples of rows that have one answer each."""

    answers: Sequence[Any]

    def __len__(self) -> int:
        return len(self.answers)

    def __iter__(self) -> Iterator[Sequence[Any]]:
        return zip(self.answers)

    def at(self, position: int) -> Sequence[Any]:
        return (self.answers[position],)


@dataclass(frozen=True)
class AnswerFormat:
    id_field: str
    """Empty when the rows have no ids."""
    answer_field: str
    """Empty when each item is itself an answer."""
    maker: str = ""
    read: Callable[[Row], list[Any]] | None = None
    """Gives a row's samples, where they are not simply the value of `answer_field`."""
    reply_field: str = ""
    """Where a row has the object with `model` and `usage`. Empty for the row itself."""
    has_epochs: bool = False
    lists_are_samples: bool = False
    stop_paths: tuple[str, ...] = ()
    """The objects that may say why the model stopped, if there is no `read`. Empty is the row itself."""

    def answers(self, rows: Rows, is_answer: Callable[[Any], bool]) -> Sequence[Sequence[Any]]:
        """Each row's samples, of which it may have none. A list that `is_answer` is one sample."""
        if self.answer_field and not (self.read or self.stop_paths or self.id_field == "custom_id"):
            column = rows.column(self.answer_field)
            if set(map(type, column)) <= {str, int, float}:
                return OneEach(column)
        return rows.each(lambda _, item: self._samples(item, is_answer))

    def _samples(self, item: Any, is_answer: Callable[[Any], bool]) -> list[Any]:
        if not self.answer_field:
            answer = item
        elif not isinstance(item, dict):
            raise InputError(NOT_A_ROW)
        elif self.id_field == "custom_id" and _errored(item):
            return []
        elif self.read:
            return self._limited(item, self.read(item))
        elif (answer := look_up(item, self.answer_field)) is ABSENT:
            return []
        answers = [answer]
        if isinstance(answer, list):
            if self.lists_are_samples and not is_answer(answer):
                answers = answer
            elif self.answer_field == "generated":
                answers = [next((each for each in answer if isinstance(each, str)), None)]
        if not self.stop_paths:
            return answers
        stopped = [Unfinished(each) if self._cut_off(item, at) else each for at, each in enumerate(answers)]
        return self._limited(item, stopped)

    def _cut_off(self, row: Row, sample: int) -> bool:
        if (last := self.answer_field.rpartition(".")[2]).isdecimal() and len(last) < 10:
            sample = int(last)
        for path in self.stop_paths:
            # A table has the dotted path as the name of a column.
            if was_cut_off(row, sample, path and f"{path}.") or (
                isinstance(inner := look_up(row, path), dict) and was_cut_off(with_plain_names(inner), sample)
            ):
                return True
        return False

    def _limited(self, row: Row, answers: list[Any]) -> list[Any]:
        """Inspect stops a sample at a limit between two replies, and drops a reply that went past it."""
        if not (self.has_epochs and row.get("limit")):
            return answers
        return [
            each if isinstance(each, Unfinished) else Unfinished(each, mid_reply=False)
            for each in answers or [""]
        ]

    def reply(self, item: Any) -> Mapping[str, Any]:
        found = look_up(item, self.reply_field) if self.reply_field else item
        return found if isinstance(found, dict) else {}


def _errored(row: Row) -> bool:
    return bool(row.get("error")) or look_up(row, "response.status_code") not in (ABSENT, 200, "200")


def _objects(value: Any) -> list[Row]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _text_of(content: Any, joint: str = "") -> Any:
    """A message's content, without its blocks of reasoning and tool calls.

    Citations split a sentence into neighbouring blocks, but text on either side of a tool call is apart.
    """
    if not isinstance(content, list):
        return None if content is ABSENT else content
    runs = groupby(
        _objects(content),
        lambda block: block.get("type") in ("text", "output_text") and isinstance(block.get("text"), str),
    )
    return "\n\n".join(joint.join(block["text"] for block in run) for is_text, run in runs if is_text)


def _openai(row: Row) -> list[Any]:
    if not isinstance(body := look_up(row, "response.body"), dict):
        return []
    if isinstance(output := look_up(body := with_plain_names(body), "output"), list):
        messages = [item for item in _objects(output) if item.get("type") == "message"]
        texts = (_text_of(message.get("content")) for message in messages)
        return [as_stopped("\n".join(text for text in texts if isinstance(text, str)), body, *messages[-1:])]
    return [
        as_stopped(_text_of(look_up(each, "message.content" if "message" in each else "text")), each)
        for each in _objects(look_up(body, "choices"))
    ]


def _anthropic(row: Row) -> list[Any]:
    message = look_up(row, "result.message")
    if not isinstance(message, dict) or "content" not in (message := with_plain_names(message)):
        return []
    return [as_stopped(_text_of(message["content"]), message)]


def _harness(row: Row, repeats: int = 0) -> list[Any]:
    requests = row.get("resps")
    if not (isinstance(requests, list) and requests and isinstance(found := requests[0], list)):
        return []
    if len(requests) > 1 and found and isinstance(found[0], list):
        return [_likeliest(requests, row.get("arguments"))]
    return found[:repeats] if repeats and len(found) % repeats == 0 else found


def _likeliest(requests: list[Any], arguments: Any) -> Likeliest | None:
    """A task of multiple choice has a request for each option, and its reply begins with a log-likelihood."""

    def items(value: Any) -> list[Any]:
        return list(value.values() if isinstance(value, dict) else value)

    try:
        asked = list(map(items, items(arguments))) if arguments else [["", ""]] * len(requests)
        # For acc_mutual_info, each option is asked again with no context.
        asked = [each for each in asked if each[0]] or asked
        scores = [float(request[0][0]) for request in requests[: len(asked)]]
        place = scores.index(max(scores))
        return (
            None if any(map(isnan, scores)) else Likeliest(place, len(scores), str(asked[place][1]).strip())
        )
    except (TypeError, ValueError, LookupError, OverflowError):
        raise InputError("its resps are not a log-likelihood for each of its arguments") from None


def _without_padding(rows: Rows) -> AnswerFormat:
    """On several GPUs, one that has fewer questions asks its last again. The first is never among those."""
    objects = _objects(list(rows.items))
    numbered = (row for row in objects if _WHOLE_NUMBER.fullmatch(str(row.get(POSITION))))
    first = min(numbered, key=lambda row: float(row[POSITION]), default={})
    read = partial(_harness, repeats=len(_harness(first)))
    padded = sum(len(read(row)) < len(_harness(row)) for row in objects)
    without = f", less the padding of {counted(padded, 'row')}" if padded else ""
    return AnswerFormat(POSITION, "resps.0", f"an lm-evaluation-harness log{without}", read=read)


def _inspect(row: Row) -> list[Any]:
    """Choices are samples, unless a solver has rewritten `completion`. Older logs lack that."""
    choices = _objects(look_up(row, "output.choices"))
    texts = [_text_of(look_up(each, "message.content"), "\n") for each in choices]
    if (completion := look_up(row, "output.completion")) and isinstance(completion, str):
        is_first = bool(texts) and str(texts[0]).split() == completion.split()
        texts = [completion, *(texts[1:] if is_first else ())]
    return [as_stopped(text, *choices[at : at + 1]) for at, text in enumerate(texts)]


_OPENAI = AnswerFormat(
    "custom_id", "response.body", "OpenAI batch output", read=_openai, reply_field="response.body"
)
_ANTHROPIC = AnswerFormat(
    "custom_id", "result.message", "Anthropic batch output", read=_anthropic, reply_field="result.message"
)
_INSPECT = AnswerFormat(
    "id", "output", "an Inspect log", read=_inspect, reply_field="output", has_epochs=True
)


def marking_fields(options: LogOptions) -> list[str]:
    """The fields by which a header, or a lone row, is known."""
    return [*filter(None, (options.id_field, options.answer_field)), _ANSWERS[0], *_IDS, *_ANSWERS[1:]]


def has_answers(rows: Rows) -> bool:
    return any(name in rows.names for name in _ANSWERS)


def find_format(rows: Rows, options: LogOptions, find_fields: FindFields | None = None) -> AnswerFormat:
    id_field, answer_field = options.id_field, options.answer_field
    samples, names = options.samples, rows.names
    has = f"Its rows have: {listed(names, 12)}." if names else "Its items are not rows with fields."
    for what, path in (("id", id_field), ("answer", answer_field)):
        if path and not _any_has(rows, path):
            raise InputError(f"{rows.name} has no row with the {what} field {path!r}. {has}")
    if not any(isinstance(item, dict) for item in rows.items):
        return AnswerFormat("", "", lists_are_samples=samples)
    if tool := _tool(rows):
        tool = replace(tool, id_field=id_field or tool.id_field, lists_are_samples=samples)
        if answer_field in ("", tool.answer_field):
            return tool
        stop_paths = _stop_paths(answer_field, names)
        if tool.has_epochs and not answer_field.startswith("output.choices."):
            stop_paths += ("output.choices.0",)
        return replace(tool, answer_field=answer_field, read=None, stop_paths=stop_paths)
    if find_fields:
        id_field, answer_field = find_fields(rows, id_field, answer_field)
    found = [answer_field] if answer_field else [name for name in _ANSWERS if name in names]
    if not found:
        raise InputError(f"{rows.name} has no field called answer. {has} Say which is the answer field.")
    if len(found) > 1:
        raise InputError(f"{rows.name} has both {found[0]} and {found[1]}. Say which is the answer field.")
    return AnswerFormat(
        id_field or next((name for name in _IDS if name in names), ""),
        found[0],
        lists_are_samples=samples or found[0] == SAMPLES_FIELD,
        stop_paths=_stop_paths(found[0], names),
    )


def _stop_paths(answer_field: str, names: list[str]) -> tuple[str, ...]:
    """The objects on the way to the answer, and those beside it, as far as the rows have them."""
    on_the_way = list(accumulate(answer_field.split(".")[:-1], "{}.{}".format))
    return tuple(
        path
        for path in ("", *(on_the_way or _BESIDE_THE_ANSWER))
        if (path and path.partition(".")[0] in names)
        or any(f"{path}.{field}".removeprefix(".") in names for field in STOP_FIELDS)
    )


def _tool(rows: Rows) -> AnswerFormat | None:
    names = rows.names
    if is_inspect(rows.about):
        return _INSPECT
    if "custom_id" in names and not has_answers(rows):
        if "response" in names or "error" in names:
            return _OPENAI
        if "result" in names and _any_has(rows, "result.type"):
            return _ANTHROPIC
    return _without_padding(rows) if POSITION in names and "resps" in names else None


def _any_has(rows: Rows, path: str) -> bool:
    return any(value is not ABSENT for value in rows.column(path))
