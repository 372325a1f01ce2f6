"""A folder as Celery's broker."""

import time
from pathlib import Path
from queue import Empty
from typing import Any
from uuid import uuid4

from kombu.transport import filesystem
from kombu.utils.json import dumps, loads


class Channel(filesystem.Channel):
    """kombu's own writes a message in place, so a reader can meet half of one and take the worker down."""

    supports_fanout = False

    def _put(self, queue: str, payload: Any, **kwargs: Any) -> None:  # type: ignore[override]
        part = Path(self.data_folder_out, f"{time.time_ns()}_{uuid4()}")
        part.write_text(dumps(payload))
        part.rename(f"{part}.{queue}.msg")

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for path in sorted(Path(self.data_folder_in).glob(f"*.{queue}.msg")):
            try:
                text = path.read_bytes()
                path.unlink()  # Of several workers, only one gets past this.
                return loads(text)
            except (FileNotFoundError, ValueError):
                continue  # Taken by another, or emptied by a power cut. A lost message changes nothing.
        raise Empty


class Transport(filesystem.Transport):
    Channel = Channel
