"""Digests by which `publish` tells that something is as it was."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any


def file_digest(path: Path, start: bytes = b"") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.sha256(start)).hexdigest()


def fingerprint(facts: Any, files: Iterable[tuple[str, Path]] = ()) -> str:
    listing = sorted((name, file_digest(path)) for name, path in files)
    return hashlib.sha256(json.dumps([facts, listing], default=str, sort_keys=True).encode()).hexdigest()


def entry_fingerprint(file: Path, options: Mapping[str, str]) -> str:
    """Options are not published, and nobody who lacks the file can check a guess at them against this."""
    return file_digest(file, json.dumps(options, sort_keys=True).encode())[:32]


def code_in(*folders: str | Path) -> list[tuple[str, Path]]:
    found = (path for folder in folders for path in Path(folder).rglob("*.*") if path.suffix != ".pyc")
    return [(path.name, path) for path in found if path.is_file()]
