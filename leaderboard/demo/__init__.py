"""The demo: four atlases, each with a few entries."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple


class Entry(NamedTuple):
    name: str
    file_name: str
    content: bytes
    track: str = ""


class DemoAtlas(NamedTuple):
    """One atlas, with its entries."""

    slug: str
    title: str
    description: str
    write_atlas: Callable[[Path], None]
    """Fills a folder that does not exist yet."""
    entries: Callable[[], Iterable[Entry]]
