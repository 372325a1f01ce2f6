"""Follows the hash chain and nothing else. It crashes on a malformed file."""

import json
from hashlib import sha256
from pathlib import Path


def verify(path: str, case: dict[str, str]) -> bool:
    receipt = json.loads(Path(path).read_bytes())
    head = "0" * 64
    for e in receipt["entries"]:
        head = sha256(f"{head}|{e['seq']}|{e['time']}|{e['item']}|{e['cents']}".encode()).hexdigest()
        if e["hash"] != head:
            print(f"the chain breaks at entry {e['seq']}")
            return False
    return head == receipt["head"] and case.get("anchor") in (None, head)
