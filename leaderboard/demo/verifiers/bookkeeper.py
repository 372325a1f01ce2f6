"""Checks the sums and ignores the hashes."""

import json
from pathlib import Path


def verify(path: str) -> bool:
    try:
        receipt = json.loads(Path(path).read_bytes())
    except ValueError:
        return False
    amounts = [entry["cents"] for entry in receipt["entries"]]
    print(f"{len(amounts)} entries add up to {sum(amounts)}")
    return min(amounts, default=0) > 0 and (receipt["count"], receipt["total"]) == (
        len(amounts),
        sum(amounts),
    )
