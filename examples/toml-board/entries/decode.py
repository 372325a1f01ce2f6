"""Reads TOML on standard input with the module that its argument names, and prints toml-test's JSON."""

import datetime
import importlib
import json
import sys

TYPES = {bool: "bool", int: "integer", float: "float", str: "string"}


def tagged(value):
    if isinstance(value, dict):
        return {key: tagged(each) for key, each in value.items()}
    if isinstance(value, list):
        return [tagged(each) for each in value]
    if isinstance(value, datetime.datetime):
        return {"type": "datetime" if value.tzinfo else "datetime-local", "value": value.isoformat()}
    if isinstance(value, datetime.date | datetime.time):
        return {"type": f"{type(value).__name__}-local", "value": value.isoformat()}
    return {"type": TYPES[type(value)], "value": str(value)}


document = importlib.import_module(sys.argv[1]).loads(sys.stdin.buffer.read().decode())
print(json.dumps(tagged(document.unwrap() if hasattr(document, "unwrap") else document), indent=1))
