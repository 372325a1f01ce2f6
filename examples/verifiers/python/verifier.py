"""Accepts a receipt whose hashes, links and summary are right."""

import json
from hashlib import sha256
from pathlib import Path


def verify(path: str, case: dict[str, str | None]) -> bool:
    try:
        receipt = json.loads(Path(path).read_bytes())
        entries, head = receipt["entries"], "0" * 64
        for entry in entries:
            text = "{prev}|{seq}|{time}|{item}|{cents}".format(**entry)
            if entry["prev"] != head or entry["hash"] != sha256(text.encode()).hexdigest():
                return False
            head = entry["hash"]
        summary = (len(entries), sum(entry["cents"] for entry in entries), case.get("anchor") or head)
        return receipt["head"] == head and (receipt["count"], receipt["total"], head) == summary
    except (ValueError, KeyError):
        return False
