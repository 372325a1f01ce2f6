"""A first patcher. It only adds, replaces and removes members of objects, so put your own in `apply`."""

import json
import sys
from pathlib import Path
from typing import Any


def apply(document: Any, patch: list[dict[str, Any]]) -> Any:
    """Return the patched document, and raise an error if the patch cannot be applied."""
    for operation in patch:
        _, *path, last = (key.replace("~1", "/").replace("~0", "~") for key in operation["path"].split("/"))
        parent = document
        for key in path:
            parent = parent[key]
        if operation["op"] not in ("add", "replace", "remove"):
            raise ValueError(f"cannot {operation['op']}")
        if operation["op"] != "add":
            del parent[last]
        if operation["op"] != "remove":
            parent[last] = operation["value"]
    return document


def verify(path: str) -> bool:
    case = json.loads(Path(path).read_bytes())
    try:
        print(json.dumps(apply(case["doc"], case["patch"])))
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        print(repr(error), file=sys.stderr)
        return False
    return True
