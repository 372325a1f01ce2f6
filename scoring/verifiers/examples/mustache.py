"""A first renderer. It knows only comments and plain variables, so put your own in `render`."""

import html
import json
import re
import sys
from pathlib import Path
from typing import Any


def render(template: str, data: Any, partials: dict[str, str]) -> str:
    def replace(tag: re.Match[str]) -> str:
        value = data
        for name in filter(None, tag[2].strip().split(".")):
            value = value.get(name) if isinstance(value, dict) else None
        if tag[1] == "!" or value is None:
            return ""
        return str(value) if tag[1] else html.escape(str(value))

    return re.sub(r"(?s)\{\{([!&{]?)(.*?)\}?\}\}", replace, template)


def verify(path: str) -> bool:
    case = json.loads(Path(path).read_bytes())
    # Not print(), which adds a newline.
    sys.stdout.write(render(case["template"], case["data"], case.get("partials", {})))
    return True
