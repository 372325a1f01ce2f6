"""A stored atlas: one immutable SQLite file, from which any case can be read without loading the rest."""

import hashlib
import json
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cached_property
from itertools import count
from pathlib import Path

from scoring.atlas.contents import Contents
from scoring.atlas.outline import Outline
from scoring.core.cases import Case, CaseMetadata, Description, Visibility
from scoring.core.columns import Categorical, Column
from scoring.core.errors import ServerError
from scoring.core.findings import Finding

FORMAT = 1
_SHARED = "shared/"
_SCHEMA = f"""
    PRAGMA user_version = {FORMAT};
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    CREATE TABLE parts (name TEXT PRIMARY KEY, content BLOB NOT NULL);
    CREATE TABLE cases (position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, json TEXT NOT NULL);
    CREATE TABLE files (id TEXT NOT NULL, name TEXT NOT NULL, content BLOB NOT NULL, PRIMARY KEY (id, name));
"""


def write_pack(path: Path, atlas: Contents) -> None:
    parts = {
        **{_SHARED + name: content for name, content in atlas.shared_files().items()},
        "outline": atlas.outline.model_dump_json().encode(),
        "ids": json.dumps(atlas.ids).encode(),
        "profiles": json.dumps([atlas.metadata.distinct, atlas.metadata.codes]).encode(),
        "digests": atlas.digests,
        "fingerprints": atlas.fingerprints,
        "prepared": atlas.prepared,
        "findings": json.dumps([finding.model_dump() for finding in atlas.findings]).encode(),
    }
    rests = atlas.metadata.pair(atlas.descriptions).map(lambda pair: _after_data(*pair))
    rows = zip(count(), atlas.ids, map("[{}, {}".format, atlas.data, rests))
    files = ((id_, name, file.read()) for id_, own in atlas.own_files.items() for name, file in own.items())
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(_SCHEMA)
        db.executemany("INSERT INTO files VALUES (?, ?, ?)", files)
        db.executemany("INSERT INTO cases VALUES (?, ?, ?)", rows)
        db.executemany("INSERT INTO parts VALUES (?, ?)", parts.items())


def _after_data(metadata: CaseMetadata, description: Description) -> str:
    """The rest of a case's row, which is a JSON array that starts with its data."""
    sides, groups, visibility, tags = metadata
    return json.dumps([sides, groups, *description, visibility, *tags]).removeprefix("[")


def _case(case_id: str, row: str) -> Case:
    data, sides, groups, title, notes, visibility, *tags = json.loads(row)
    visibility = Visibility(visibility) if visibility else None
    return Case(case_id, data, sides, groups, title, notes, visibility, tuple(tags))


class PackFile:
    """Read it through a `Pack`. It has the members of `Contents`, and reads each when it is asked for."""

    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(
            f"{path.resolve().as_uri()}?immutable=1", uri=True, check_same_thread=False
        )
        self._lock = threading.Lock()
        [(found,)] = self._db.execute("PRAGMA user_version")
        if found != FORMAT:
            self._db.close()
            raise ServerError(f"The prepared atlas has format {found}, and this release reads {FORMAT}.")

    def close(self) -> None:
        self._db.close()

    def _part(self, name: str) -> bytes:
        """Empty if the release that stored the atlas had no such part."""
        row = self._db.execute("SELECT content FROM parts WHERE name = ?", (name,)).fetchone()
        return bytes(row[0]) if row else b""

    @cached_property
    def outline(self) -> Outline:
        return Outline.model_validate_json(self._part("outline"))

    @cached_property
    def ids(self) -> list[str]:
        ids: list[str] = json.loads(self._part("ids"))
        return ids

    @cached_property
    def metadata(self) -> Categorical[CaseMetadata]:
        distinct, codes = json.loads(self._part("profiles"))
        return Categorical([CaseMetadata(*row) for row in distinct], codes)

    @property
    def digests(self) -> bytes:
        return self._part("digests")

    @property
    def fingerprints(self) -> bytes:
        return self._part("fingerprints")

    @property
    def prepared(self) -> bytes:
        return self._part("prepared")

    @property
    def findings(self) -> list[Finding]:
        return [Finding(**fields) for fields in json.loads(self._part("findings"))]

    @cached_property
    def cases(self) -> Sequence[Case]:
        return _Rows(self._db)

    def position(self, case_id: str) -> int | None:
        row = self._db.execute("SELECT position FROM cases WHERE id = ?", (case_id,)).fetchone()
        return row[0] if row else None

    def shared_files(self) -> dict[str, bytes]:
        with self._lock:
            rows = self._db.execute("SELECT name, content FROM parts WHERE name GLOB ?", (f"{_SHARED}*",))
            return {name.removeprefix(_SHARED): content for name, content in rows}

    def sizes(self, case_id: str) -> dict[str, int]:
        query = "SELECT name, length(content) FROM files WHERE id = ? ORDER BY name"
        with self._lock:
            return dict(self._db.execute(query, (case_id,)))

    def read(self, case_id: str, name: str, size: int) -> bytes:
        query = "SELECT rowid FROM files WHERE id = ? AND name = ?"
        with self._lock:
            [(rowid,)] = self._db.execute(query, (case_id, name))
            with self._db.blobopen("files", "content", rowid, readonly=True) as blob:
                return blob.read(size)

    def files(self, case_id: str) -> dict[str, bytes]:
        query = "SELECT name, content FROM files WHERE id = ? ORDER BY name"
        with self._lock:
            return dict(self._db.execute(query, (case_id,)))

    def hashes(self, case_id: str) -> dict[str, str]:
        return {name: hashlib.sha256(content).hexdigest() for name, content in self.files(case_id).items()}

    def files_of_sizes(self, sizes: Sequence[int]) -> Iterator[tuple[str, bytes]]:
        # SQLite knows a blob's length without reading it.
        query = "SELECT id, content FROM files WHERE length(content) IN (SELECT value FROM json_each(?))"
        with self._lock:
            yield from self._db.execute(query, (json.dumps(sizes),))


class _Rows(Column[Case]):
    def __init__(self, db: sqlite3.Connection) -> None:
        [(cases,)] = db.execute("SELECT coalesce(max(position) + 1, 0) FROM cases")
        self._db, self._positions = db, range(cases)

    def __len__(self) -> int:
        return len(self._positions)

    def __iter__(self) -> Iterator[Case]:
        for row in self._db.execute("SELECT id, json FROM cases ORDER BY position"):
            yield _case(*row)

    def at(self, position: int) -> Case:
        [row] = self._db.execute(
            "SELECT id, json FROM cases WHERE position = ?", (self._positions[position],)
        )
        return _case(*row)
