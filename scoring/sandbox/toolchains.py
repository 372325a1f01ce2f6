"""The folders beyond the system's own that programs may use, from `MINRANK_TOOLCHAINS`."""

import os
import tempfile
from pathlib import Path

from scoring.errors import ServerError

_SETTING = "MINRANK_TOOLCHAINS"


def find_toolchains() -> list[Path]:
    """Raises ServerError for one that is missing, or through which a program could read the answers."""
    data = Path(os.environ.get("MINRANK_DATA") or "minrank-data").expanduser().resolve()
    scratch = Path(tempfile.gettempdir()).resolve()
    folders = []
    for name in filter(None, map(str.strip, os.environ.get(_SETTING, "").split(os.pathsep))):
        folder = Path(name).expanduser()
        if not (folder.is_absolute() and folder.is_dir()):
            raise ServerError(f"{_SETTING} names {name}, which is not the full path of a folder")
        folder = folder.resolve()
        if data.is_relative_to(folder) or folder.is_relative_to(data) or scratch.is_relative_to(folder):
            raise ServerError(
                f"{_SETTING} names {name}, which would let programs read the data folder or the temporary one"
            )
        folders.append(folder)
    return list(dict.fromkeys(folders))
