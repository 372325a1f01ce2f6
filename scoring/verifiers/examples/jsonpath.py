"""A first evaluator. It knows only `.name`, `[0]` and `[*]`, so put your own in `find`."""

import json
import re
import sys
from pathlib import Path
from typing import Any

STEP = r"\.([^\W\d]\w*)|\[(0|-?[1-9][0-9]{0,14})\]|\.\*|\[\*\]"


def find(selector: str, document: Any) -> list[Any]:
    """Return the values that are selected, and raise ValueError if the selector is not valid."""
    if not re.fullmatch(rf"\$({STEP})*", selector):
        raise ValueError(f"cannot read {selector!r}")
    found = [document]
    for name, index in re.findall(STEP, selector):
        objects = [each for each in found if isinstance(each, dict)]
        lists = [each for each in found if isinstance(each, list)]
        if name:
            found = [each[name] for each in objects if name in each]
        elif index:
            found = [each[int(index)] for each in lists if -len(each) <= int(index) < len(each)]
        else:
            found = [item for each in objects for item in each.values()]
            found += [item for each in lists for item in each]
    return found


def verify(path: str) -> bool:
    case = json.loads(Path(path).read_bytes())
    try:
        print(json.dumps(find(case["selector"], case["document"])))
    except ValueError as error:
        print(error, file=sys.stderr)
        return False
    return True
