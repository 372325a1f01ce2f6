"""The Celery app and a folder broker. Celery is slow to import, so import this only where it is used."""

import logging
import time
from pathlib import Path
from queue import Empty
from typing import Any
from uuid import uuid4

from celery import Celery
from django.conf import settings
from kombu.exceptions import KombuError
from kombu.transport import filesystem
from kombu.utils.json import dumps, loads

TASK = "minrank.work"
logger = logging.getLogger(__name__)

# Celery's fix-up for Django would put the working folder first on sys.path, and a submission may lie there.
app = Celery("minrank", fixups=[])
app.config_from_object(settings.CELERY)
# Threads other than the one that made the app look for the default one.
app.set_default()


def send(how_many: int = 1) -> None:
    try:
        for _ in range(how_many):
            app.send_task(TASK, ignore_result=True)
    except _failures() as error:
        logger.warning("The broker cannot be reached (%s). A worker's next poll will find the work.", error)


def _failures() -> tuple[type[Exception], ...]:
    # Here, since importing it takes a tenth of a second that a site without Redis need not spend.
    from redis import RedisError

    return KombuError, RedisError, OSError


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
