"""A first decoder. It reads TOML 1.0 with Python's own parser, and prints toml-test's tagged JSON."""

import datetime
import json
import sys
import tomllib
from pathlib import Path

TYPES = {bool: "bool", int: "integer", float: "float", str: "string"}


def tagged(value: object) -> object:
    if isinstance(value, dict):
        return {key: tagged(each) for key, each in value.items()}
    if isinstance(value, list):
        return [tagged(each) for each in value]
    if isinstance(value, datetime.date | datetime.time):
        local = "" if getattr(value, "tzinfo", None) else "-local"
        return {"type": type(value).__name__ + local, "value": value.isoformat()}
    return {"type": TYPES[type(value)], "value": str(value)}


def verify(path: str) -> bool:
    """Print the document at `path` and return True, or return False if it is not TOML."""
    try:
        document = tomllib.loads(Path(path).read_bytes().decode())
    except ValueError as error:
        print(error, file=sys.stderr)
        return False
    print(json.dumps(tagged(document)))
    return True
