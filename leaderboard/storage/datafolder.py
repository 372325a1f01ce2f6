"""The folder that holds an embedded site: its database, files, queue and secret key."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile


def data_folder() -> Path:
    return Path(os.environ.get("MINRANK_DATA") or "minrank-data").expanduser().absolute()


def secret_key() -> str:
    """Empty until the folder has been made."""
    path = data_folder() / "secret-key"
    return os.environ.get("MINRANK_SECRET_KEY") or (path.read_text().strip() if path.exists() else "")


def make_data_folder() -> None:
    """Safe to repeat, and to run in several processes at once."""
    data = data_folder()
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in ("database", "files", "queue", "incoming"):
        (data / name).mkdir(mode=0o700, exist_ok=True)
    if not secret_key():
        with NamedTemporaryFile("w", dir=data) as file:
            file.write(secrets.token_urlsafe(50))
            file.flush()
            os.fsync(file.fileno())
            with suppress(FileExistsError):
                (data / "secret-key").hardlink_to(file.name)
