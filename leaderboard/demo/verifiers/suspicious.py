"""Rejects whatever looks unusual, such as an accent or two sales in one second, real or not."""

import json
from hashlib import sha256
from itertools import pairwise
from pathlib import Path


def verify(path: str) -> bool:
    text = Path(path).read_bytes()
    if not text.isascii() or not text.endswith(b"}") or text.count(b'"hash"') != text.count(b'"prev"'):
        print("the file looks odd")
        return False
    receipt = json.loads(text)
    entries = receipt["entries"]
    signed = ["{prev}|{seq}|{time}|{item}|{cents}".format(**entry).encode() for entry in entries]
    return (
        receipt["count"] == len(entries) > 0
        and all(entry["cents"] > 0 for entry in entries)
        and [entry["hash"] for entry in entries] == [sha256(line).hexdigest() for line in signed]
        and all(a["time"] < b["time"] and a["hash"] == b["prev"] for a, b in pairwise(entries))
        and receipt["total"] == sum(entry["cents"] for entry in entries)
        and receipt["head"] == entries[-1]["hash"]
    )
