"""A start for an atlas that compares output. It only repeats its input, until you write `convert`."""

import sys
from pathlib import Path


def convert(text: str) -> str:
    """Return the expected output. If the atlas has invalid cases, raise ValueError for those."""
    return text


def verify(path: str) -> bool:
    try:
        result = convert(Path(path).read_bytes().decode())
    except ValueError as error:
        print(error, file=sys.stderr)  # Messages go to standard error, which is not compared.
        return False
    sys.stdout.write(result)  # Standard output has the result and nothing else.
    return True
