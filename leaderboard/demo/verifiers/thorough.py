"""Checks the chain, the summary, each entry and the anchor. It trusts the JSON parser with repeated keys."""

import json
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any


def problems(receipt: dict[str, Any], anchor: str | None) -> Iterator[str]:
    entries = receipt["entries"]
    last = {"hash": "0" * 64, "time": 0}
    for seq, entry in enumerate(entries, start=1):
        if entry["hash"] != sha256("{prev}|{seq}|{time}|{item}|{cents}".format(**entry).encode()).hexdigest():
            yield f"entry {seq} does not match its hash"
        if entry["prev"] != last["hash"]:
            yield f"entry {seq} is not linked to the one before"
        if entry["seq"] != seq or entry["time"] < last["time"]:
            yield f"entry {seq} is out of order"
        if entry["cents"] <= 0:
            yield f"entry {seq} is not a payment"
        last = entry
    if not entries:
        yield "there are no entries"
    if (receipt["count"], receipt["total"]) != (len(entries), sum(entry["cents"] for entry in entries)):
        yield "the count or the total is wrong"
    if receipt["head"] != last["hash"] or anchor not in (None, receipt["head"]):
        yield "the head is wrong"


def verify(path: str, case: dict[str, str]) -> bool:
    try:
        found = list(problems(json.loads(Path(path).read_bytes()), case.get("anchor")))
    except (ValueError, KeyError) as error:
        found = [f"malformed: {error!r}"]
    print("\n".join(found) or "no problem found")
    return not found
