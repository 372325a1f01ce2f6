"""Keeps the entries' packages for a while, since fetching them is most of what an edit of a board costs."""

import json
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any

from leaderboard.publishing.fingerprints import file_digest, fingerprint
from scoring.core.errors import InputError
from scoring.inputs import Source
from scoring.sandbox.packages import Bundle

_KEPT_SECONDS = 3600


class Fetched:
    """Whoever publishes the same board again wants its packages' new releases, and so gets nothing kept."""

    def __init__(self, folder: Path, board: Any) -> None:
        self._folder, self._board, self._lock = folder, fingerprint(board), Lock()
        self._kept: dict[str, Any] = {}
        self._used: dict[str, Any] = {}
        with suppress(FileNotFoundError, ValueError):
            last_board, kept = json.loads((folder / "index").read_text())
            if last_board != self._board:
                self._kept = {
                    key: each for key, each in kept.items() if 0 <= time.time() - each[0] < _KEPT_SECONDS
                }
        folder.mkdir(exist_ok=True)

    def bundle(self, entry: Any, source: Source | None, make: Callable[[], Bundle]) -> Bundle:
        """An `entry` that was edited gets nothing kept. Several threads may ask at once."""
        try:
            tree = source and source.tree(unpacked=False, personal=False)
        except InputError:
            return make()
        facts = [entry, source and source.name, tree and [sorted(tree.empty_folders), tree.omissions]]
        key = fingerprint(facts, tree.files.items() if tree else ())
        if key in self._kept:
            _, digest, fields = self._kept[key]
            if (path := self._folder / key).is_file() and file_digest(path) == digest:
                self._used[key] = self._kept[key]
                return Bundle(path, *fields)
        if (made := make()).versions:
            with self._lock:
                shutil.copyfile(made.path, self._folder / key)
                self._used[key] = [time.time(), file_digest(made.path), made[1:]]
        return made

    def finish(self) -> str:
        """Forgets what was not asked for. Gives a sentence, if anything was not fetched."""
        for path in self._folder.iterdir():
            if path.name not in self._used:
                path.unlink()
        (self._folder / "index").write_text(json.dumps([self._board, self._used]))
        if any(each is self._kept.get(key) for key, each in self._used.items()):
            return "Using packages that were fetched in the last hour. Publish once more to fetch them again."
        return ""
