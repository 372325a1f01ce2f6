"""Accepts a receipt whose links and summary are right. One process takes every case."""

import json
from pathlib import Path


def verify(path: str) -> bool:
    # An exception would restart the program, which takes far longer than a case.
    try:
        receipt = json.loads(Path(path).read_bytes())
        entries = receipt["entries"]
        hashes = ["0" * 64, *(entry["hash"] for entry in entries)]
        linked = bool(entries) and [*(entry["prev"] for entry in entries), receipt["head"]] == hashes
        total = sum(entry["cents"] for entry in entries)
        return linked and (receipt["count"], receipt["total"]) == (len(entries), total)
    except (ValueError, KeyError, TypeError):
        return False
