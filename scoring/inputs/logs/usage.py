"""Adds up the tokens and the cost that rows of answers report. Nothing checks them."""

import re
import reprlib
from collections.abc import Mapping
from itertools import compress, repeat
from typing import Any

from scoring.core.usage import Usage
from scoring.inputs import Rows, unboxed
from scoring.inputs.logs.formats import AnswerFormat, OneEach
from scoring.inputs.logs.matching import Matched
from scoring.inputs.logs.options import as_amount

CALLS = "usage of calls"
"""The field in which a sample of Inspect's is given the usage of each call that its solver made."""

# Anthropic and Inspect count cached tokens apart from the other input. OpenAI includes them,
# and so does LiteLLM, which reports them under Anthropic's names too.
_CACHED = (
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
    "input_tokens_cache_read",
    "input_tokens_cache_write",
)
_INCLUSIVE = ("prompt_tokens", "input_tokens_details")
_INPUT, _OUTPUT = ("prompt_tokens", "input_tokens"), ("output_tokens", "completion_tokens")
_COLUMNS = frozenset({"usage", "cost_usd", *_INPUT, *_OUTPUT})
_TOKENS, _COST = "token counts", "costs"
_NOT_STATED = ("", "none", "null", "nan", "na", "n/a")
_POINT_FOR_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")


class UsageCounter:
    def __init__(self) -> None:
        self._input = self._output = self._cost = 0.0
        self._answers = self._with_tokens = self._with_cost = 0
        self.unread: dict[str, str] = {}
        """For tokens and for costs, a warning if any value is not a number. That total is then left out."""

    def add(self, matched: Matched) -> None:
        rows, layout, counts = matched.rows, matched.layout, [each is not None for each in matched.repeats]
        sizes = repeat(1) if isinstance(matched.answers, OneEach) else map(len, matched.answers)
        self._answers += sum(compress(sizes, counts))
        if layout.reply_field or not _COLUMNS.isdisjoint(rows.names):
            for index in compress(range(len(rows)), counts):
                self._add_row(rows, layout, index, len(matched.answers[index]))

    def _add_row(self, rows: Rows, layout: AnswerFormat, index: int, answers: int) -> None:
        reply = layout.reply(item := rows.items[index])

        def first(what: str, fields: Mapping[str, Any], *names: str) -> float | None:
            for name in filter(fields.__contains__, names):
                value = unboxed(fields[name])
                if (text := str(value).strip()).lower() in _NOT_STATED:
                    continue
                amount = as_amount(text.removeprefix("$") if what == _COST else text)
                in_doubt = what == _TOKENS and type(value) is str and _POINT_FOR_THOUSANDS.fullmatch(text)
                if amount is not None and not in_doubt:
                    return amount
                self.unread.setdefault(
                    what,
                    f"{rows.name}, {rows.place(index)}: {name} is {reprlib.repr(value)}, so all {what} "
                    "are left out. Write plain numbers, such as 1200 or 0.25.",
                )
            return None

        calls = item[CALLS] if layout.has_epochs else [reply.get("usage")]
        usages: list[Mapping[str, Any]] = [each for each in calls if isinstance(each, dict)]
        # A column called "cost" may well be part of the answer.
        costs = [first(_COST, reply, "cost_usd")]
        if costs == [None]:
            costs = [first(_COST, usage, "total_cost", "cost") for usage in usages]
        has_tokens = False
        for usage in usages or [reply]:
            read, written = first(_TOKENS, usage, *_INPUT), first(_TOKENS, usage, *_OUTPUT)
            if read is not None or written is not None:
                apart = () if any(map(usage.get, _INCLUSIVE)) else _CACHED
                self._input += (read or 0) + sum(first(_TOKENS, usage, name) or 0 for name in apart)
                self._output += written or 0
                has_tokens = True
        # One count covers all of a request's choices, whichever are scored. A failed request is paid for too.
        paid_for = max(1, answers, len(choices) if isinstance(choices := reply.get("choices"), list) else 0)
        self._with_tokens += paid_for * has_tokens
        if known := [cost for cost in costs if cost is not None]:
            self._cost += sum(known)
            self._with_cost += paid_for

    def total(self, cost: float | None) -> Usage | None:
        """`cost` is the one that the entrant states for all the answers. None if nothing is known."""
        known: dict[str, Any] = {}
        if self._with_tokens and _TOKENS not in self.unread:
            known = {"input_tokens": round(self._input) or None, "output_tokens": round(self._output) or None}
            known["tokens_per_answer"] = (self._input + self._output) / self._with_tokens
        with_cost = 0 if _COST in self.unread else self._with_cost
        cost, answers = (self._cost, with_cost) if cost is None else (cost, self._answers)
        if answers:
            known |= {"cost_usd": round(cost, 9), "cost_usd_per_1000": round(1000 * cost / answers, 9)}
        return Usage(**known) if known else None
