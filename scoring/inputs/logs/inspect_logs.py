"""What Inspect's logs say of a run: which attempt at its task it is, and which calls its solver made."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from scoring.core.limits import Limits
from scoring.inputs.fields import look_up
from scoring.inputs.text import read_json
from scoring.inputs.trees import Tree, as_bytes

Log = TypeVar("Log")
DATE = r"([0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9.+-]+)"
INSPECT_LOG = re.compile(rf"\.eval$|(?:^|/){DATE}_[^/]+\.json$")
"""The names that Inspect gives to its logs."""
_HEADERS = ("header.json", "_journal/start.json")


def is_inspect(about: Mapping[str, Any]) -> bool:
    return isinstance(about.get("eval"), dict) and "plan" in about


def object_in(tree: Tree, name: str, limits: Limits) -> dict[str, Any]:
    """Empty if the file holds JSON of another sort."""
    found = read_json(as_bytes(tree.content(name)), f"{tree.name}: {name}", limits.json_depth)
    return found if isinstance(found, dict) else {}


def eval_header(tree: Tree, limits: Limits) -> dict[str, Any]:
    """Empty unless the tree is an .eval log, which is a zip file. An unfinished one has no header.json."""
    name = next((name for name in _HEADERS if name in tree.files), None)
    return header if name and is_inspect(header := object_in(tree, name, limits)) else {}


def retried(headers: Mapping[Log, Mapping[str, Any]]) -> dict[Log, Log]:
    """Each log that another replaces, and that other. A retry keeps the task's id and its samples so far."""

    def age(log: Log) -> tuple[bool, str]:
        # Times are only to the second, so one that succeeded is taken for the last.
        return headers[log].get("status") == "success", str(headers[log]["eval"].get("created"))

    tasks = {
        log: str(task)
        for log, header in headers.items()
        if is_inspect(header) and (task := header["eval"].get("task_id"))
    }
    last = {tasks[log]: log for log in sorted(tasks, key=age)}
    return {log: last[task] for log, task in tasks.items() if last[task] != log}


def solver_usage(sample: Mapping[str, Any], model: str) -> list[Any]:
    """The usage of each call before scoring began. A sample's own total includes a grader's calls."""
    if not (events := sample.get("events")) or not isinstance(events, list):
        totals = sample.get("model_usage")
        last = look_up(sample, "output.usage")
        return [totals.get(model, last) if isinstance(totals, dict) else last]
    calls = []
    for event in (each for each in events if isinstance(each, dict)):
        if event.get("event") in ("span_begin", "step") and event.get("type") in ("scorers", "scorer"):
            break
        if event.get("event") == "model":
            calls.append(look_up(event, "output.usage"))
    return calls
