"""A first verifier. It accepts whatever is well formed, so it misses every defect that lies deeper."""

import json
import tomllib
from pathlib import Path


def verify(path: str, case: dict[str, str | None]) -> bool:
    """Return True to accept the artifact at `path`, which is a file or a folder."""
    artifact = Path(path)
    files = [file for file in artifact.rglob("*") if file.is_file()] if artifact.is_dir() else [artifact]
    for file in files:
        try:
            text = file.read_bytes().decode()
            if file.suffix == ".json":
                json.loads(text)
            elif file.suffix == ".toml":
                tomllib.loads(text)
        except ValueError as error:
            print(f"{file.name}: {error}")
            return False
    return True
