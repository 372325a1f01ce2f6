"""The demo's verifier atlas: hash-chained receipts, some of them forged."""

import hashlib
import json
import random
from collections.abc import Callable, Iterator
from copy import deepcopy
from importlib import resources
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from leaderboard.demo import DemoAtlas, Entry

Receipt = dict[str, Any]

DESCRIPTION = (
    "Each case is a till receipt in JSON, whose entries form a hash chain. "
    "Accept the real ones and reject the forgeries.\n\n"
    "A real receipt has one entry or more. Each has a seq that counts from 1, a time no earlier than the "
    "last, an item and a positive whole number of cents. Its prev is the hash of the entry before, or 64 "
    'zeros, and its hash is the SHA-256 of "prev|seq|time|item|cents". The count, the total and the head, '
    "which is the last hash, agree with the entries, and no key appears twice. "
    "The anchor is the head that the till recorded."
)

_GENESIS = "0" * 64
_ITEMS = ("coffee", "tea", "bread", "soup", "apple", "notebook", "stamp", "ticket")
_ITEMS_BEYOND_ASCII = ("crème brûlée", "jalapeño", "抹茶")
_REAL, _COPIES = 24, 3


def _hash(entry: dict[str, Any]) -> str:
    text = "|".join(str(entry[key]) for key in ("prev", "seq", "time", "item", "cents"))
    return hashlib.sha256(text.encode()).hexdigest()


def _sealed(entries: list[dict[str, Any]], genesis: str = _GENESIS) -> Receipt:
    """A receipt whose chain and summary follow from its entries."""
    head = genesis
    for entry in entries:
        entry["prev"] = head
        head = entry["hash"] = _hash(entry)
    return {
        "entries": entries,
        "count": len(entries),
        "total": sum(e["cents"] for e in entries),
        "head": head,
    }


def _real(rng: random.Random, length: int) -> Receipt:
    times = accumulate(rng.choice((0, *range(1, 12))) for _ in range(length))
    items = _ITEMS * 3 + _ITEMS_BEYOND_ASCII
    opened = rng.randrange(1_700_000_000, 1_800_000_000)
    return _sealed(
        [
            {"seq": seq, "time": opened + time, "item": rng.choice(items), "cents": rng.randrange(50, 2000)}
            for seq, time in enumerate(times, start=1)
        ]
    )


def _text(receipt: Receipt) -> str:
    return json.dumps(receipt, indent=1, ensure_ascii=False)


def _edited(receipt: Receipt, *, rehash: bool = False, **changes: Any) -> Receipt:
    """Changes the second entry and keeps the total true, but leaves the rest of the chain alone."""
    entry = receipt["entries"][1]
    entry.update(changes)
    if rehash:
        entry["hash"] = _hash(entry)
    return receipt | {"total": sum(e["cents"] for e in receipt["entries"])}


def _rewritten(receipt: Receipt, **changes: Any) -> Receipt:
    """Changes the second entry and seals the whole receipt again."""
    return _sealed(_edited(receipt, **changes)["entries"])


def _without_hash(receipt: Receipt) -> Receipt:
    del receipt["entries"][1]["hash"]
    return receipt


class Forgery(NamedTuple):
    defect: str
    severity: str
    title: str
    why_it_looks_valid: str
    caught_by: str
    forge: Callable[[Receipt], Receipt | str]
    tags: tuple[str, ...] = ()


FORGERIES = (
    Forgery(
        "cut_short",
        "format",
        "The file ends in mid-entry",
        "What is there is real.",
        "Parsing the file.",
        lambda r: _text(r)[:300],
    ),
    Forgery(
        "missing_hash",
        "format",
        "An entry has no hash",
        "Every other entry is intact.",
        "Requiring each field.",
        _without_hash,
    ),
    Forgery(
        "repeated_key",
        "format",
        "The total is stated twice",
        "Most parsers keep the last value, which is right. A person reads the first.",
        "Refusing an object that repeats a key.",
        lambda r: _text(r).replace("{", '{\n "total": 1,', 1),
    ),
    Forgery(
        "edited_amount",
        "integrity",
        "An amount was changed, and the total to match",
        "The sums add up and the links join.",
        "Computing each entry's hash again.",
        lambda r: _edited(r, cents=1),
    ),
    Forgery(
        "edited_item",
        "integrity",
        "An item was renamed",
        "No number has changed.",
        "Computing each entry's hash again.",
        lambda r: _edited(r, item="champagne"),
    ),
    Forgery(
        "broken_link",
        "integrity",
        "An entry was changed and hashed again",
        "Each entry matches its own hash.",
        "Comparing each prev with the hash before it.",
        lambda r: _edited(r, cents=1, rehash=True),
    ),
    Forgery(
        "wrong_genesis",
        "integrity",
        "The chain starts in the middle of another",
        "Every link after the first joins.",
        "Requiring the first prev to be 64 zeros.",
        lambda r: _sealed(r["entries"], r["head"]),
    ),
    Forgery(
        "stale_head",
        "integrity",
        "The head is not the last hash",
        "It is a real hash from the chain.",
        "Comparing the head with the last entry.",
        lambda r: r | {"head": r["entries"][-2]["hash"]},
    ),
    Forgery(
        "wrong_total",
        "soundness",
        "The total is too high",
        "The chain is intact, and does not cover the total.",
        "Adding the entries up.",
        lambda r: r | {"total": r["total"] + 900},
    ),
    Forgery(
        "wrong_count",
        "soundness",
        "The count is one too many",
        "The chain is intact, and does not cover the count.",
        "Counting the entries.",
        lambda r: r | {"count": r["count"] + 1},
    ),
    Forgery(
        "dropped_entry",
        "soundness",
        "An entry was removed and the chain rebuilt",
        "Every hash and sum is right.",
        "Requiring seq to count from 1 with no gap.",
        lambda r: _sealed(r["entries"][:1] + r["entries"][2:]),
    ),
    Forgery(
        "backdated",
        "soundness",
        "An entry is older than the one before it",
        "Every hash and sum is right.",
        "Requiring that time never goes back.",
        lambda r: _rewritten(r, time=r["entries"][0]["time"] - 3600),
    ),
    Forgery(
        "negative_amount",
        "soundness",
        "An entry pays money out",
        "Every hash and sum is right.",
        "Requiring each amount to be positive.",
        lambda r: _rewritten(r, cents=-500),
    ),
    Forgery(
        "rewritten_history",
        "soundness",
        "An amount was changed and everything sealed again",
        "It is a flawless receipt, only not the one that was issued.",
        "Comparing the head with the anchor. The artifact alone cannot tell.",
        lambda r: _rewritten(r, cents=r["entries"][1]["cents"] + 1),
        tags=("requires-anchor",),
    ),
    Forgery(
        "empty",
        "vacuity",
        "There are no entries",
        "Every check over the entries passes, since there are none.",
        "Requiring one entry or more.",
        lambda r: _sealed([]),
    ),
)


def write_atlas(folder: Path) -> None:
    """The same atlas every time."""
    rng = random.Random(1)
    (folder / "receipts").mkdir(parents=True)
    cases: list[dict[str, Any]] = []

    def add(receipt: Receipt | str, anchor: str, **fields: Any) -> None:
        path = f"receipts/{len(cases) + 1}.json"
        (folder / path).write_text(receipt if isinstance(receipt, str) else _text(receipt), "utf-8")
        cases.append({"family": "receipt", "path": path, "anchor": anchor, **fields})

    for number in range(1, _REAL + 1):
        real = _real(rng, rng.randint(1, 6))
        add(real, real["head"], id=f"real-{number}", valid=True)
    for forgery in FORGERIES:
        about = {key: value for key, value in forgery._asdict().items() if key != "forge"}
        for number in range(1, _COPIES + 1):
            real = _real(rng, rng.randint(3, 6))
            add(
                forgery.forge(deepcopy(real)),
                real["head"],
                id=f"{forgery.defect}-{number}",
                valid=False,
                **about,
            )
    (folder / "index.json").write_text(json.dumps({"atlas_version": "1", "cases": cases}, indent=1))


def challenges() -> Iterator[tuple[str, str, str]]:
    """Two forgeries that the atlas lacks, each with its anchor and the reason why it is invalid."""
    entry = {"seq": 1, "time": 1_750_000_000, "item": "tea"}
    fraction, flag = _sealed([entry | {"cents": 249.5}]), _sealed([entry | {"cents": 250}]) | {"count": True}
    yield _text(fraction), fraction["head"], "An amount must be a whole number of cents, and this is 249.5."
    yield (
        _text(flag),
        str(flag["head"]),
        "The count must be a number. Here it is true, which Python takes for 1.",
    )


def _entries() -> Iterator[Entry]:
    for name, file, track in (
        ("Thorough", "thorough.py", "artifact-only"),
        ("Suspicious", "suspicious.py", "artifact-only"),
        ("Chain only", "chain.py", "artifact-only"),
        ("Bookkeeper", "bookkeeper.py", "artifact-only"),
        ("Rejects everything", "reject.sh", "artifact-only"),
        ("Thorough", "thorough.py", "anchored"),
        ("Chain only", "chain.py", "anchored"),
    ):
        yield Entry(
            name, file, resources.files("leaderboard.demo.verifiers").joinpath(file).read_bytes(), track
        )


ATLAS = DemoAtlas("demo-receipts", "Forged receipts", DESCRIPTION, write_atlas, _entries)
