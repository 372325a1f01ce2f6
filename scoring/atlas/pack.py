"""A prepared atlas: one immutable SQLite file, from which any case can be read without loading the rest."""

import hashlib
import json
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from scoring.atlas.outline import Outline
from scoring.core.cases import Case, CaseMetadata, Categorical, Pool, Visibility
from scoring.core.errors import ServerError
from scoring.core.findings import Finding
from scoring.inputs.trees import as_bytes

FORMAT = 1
_SHARED = "shared/"
_FINGERPRINT_BYTES = 8
_SCHEMA = f"""
    PRAGMA user_version = {FORMAT};
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    CREATE TABLE parts (name TEXT PRIMARY KEY, content BLOB NOT NULL);
    CREATE TABLE cases (position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, json TEXT NOT NULL);
    CREATE TABLE files (id TEXT NOT NULL, name TEXT NOT NULL, content BLOB NOT NULL, PRIMARY KEY (id, name));
"""


class PackWriter:
    def __init__(self, path: Path, shared_files: Mapping[str, Path | bytes] | None = None) -> None:
        self._db = sqlite3.connect(path)
        self._db.executescript(_SCHEMA)
        hashes = {}
        for name, file in (shared_files or {}).items():
            content = as_bytes(file)
            hashes[name] = hashlib.sha256(content).hexdigest()
            self._db.execute("INSERT INTO parts VALUES (?, ?)", (_SHARED + name, content))
        # Shared files are part of every case, so a change to one has all cases judged again.
        shared = hashlib.sha256(json.dumps(hashes, sort_keys=True).encode()).hexdigest()
        self._shared_digest = [shared] if hashes else []
        self._digests: list[bytes] = []
        self._fingerprints = bytearray()
        self._cases: list[Case] = []

    def add(self, case: Case, files: Mapping[str, Path | bytes]) -> None:
        hashes = {}
        for name, file in files.items():
            content = as_bytes(file)
            hashes[name] = hashlib.sha256(content).hexdigest()
            self._db.execute("INSERT INTO files VALUES (?, ?, ?)", (case.id, name, content))
        row = [case.data, case.sides, case.groups, case.title, case.notes, case.visibility, *case.tags]
        self._db.execute("INSERT INTO cases VALUES (?, ?, ?)", (len(self._digests), case.id, json.dumps(row)))
        self._cases.append(case)
        content = json.dumps([case.data, hashes, *self._shared_digest], sort_keys=True).encode()
        self._fingerprints += hashlib.sha256(content).digest()[:_FINGERPRINT_BYTES]
        # The same list with the id in front.
        self._digests.append(hashlib.sha256(f"[{json.dumps(case.id)}, ".encode() + content[1:]).digest())

    @property
    def digest(self) -> str:
        """Covers ids, questions, answers and files; not their order, descriptions or visibility."""
        return hashlib.sha256(b"".join(sorted(self._digests))).hexdigest()

    def finish(self, outline: Outline, prepared: bytes) -> None:
        metadata = Categorical.of((case.metadata for case in self._cases), json.dumps)
        parts = {
            "outline": outline.model_dump_json().encode(),
            "ids": json.dumps([case.id for case in self._cases]).encode(),
            "profiles": json.dumps([metadata.distinct, metadata.codes]).encode(),
            "digests": b"".join(self._digests),
            "fingerprints": bytes(self._fingerprints),
            "prepared": prepared,
            "findings": b"[]",
        }
        self._db.executemany("INSERT INTO parts VALUES (?, ?)", parts.items())
        self._db.commit()

    def close(self) -> None:
        self._db.close()


def add_findings(path: Path, findings: Sequence[Finding]) -> None:
    """The last step in writing a pack, since the audit reads the rest."""
    content = json.dumps([finding.model_dump() for finding in findings]).encode()
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE parts SET content = ? WHERE name = 'findings'", (content,))


class Pack:
    """Reads a prepared atlas. Several threads may read files at once."""

    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(
            f"{path.resolve().as_uri()}?immutable=1", uri=True, check_same_thread=False
        )
        self._lock = threading.Lock()
        [(found,)] = self._db.execute("PRAGMA user_version")
        if found != FORMAT:
            self._db.close()
            raise ServerError(f"The prepared atlas has format {found}, and this release reads {FORMAT}.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    @cached_property
    def outline(self) -> Outline:
        return Outline.model_validate_json(self._part("outline"))

    @cached_property
    def ids(self) -> list[str]:
        """In atlas order."""
        ids: list[str] = json.loads(self._part("ids"))
        return ids

    @cached_property
    def metadata(self) -> Categorical[CaseMetadata]:
        distinct, codes = json.loads(self._part("profiles"))
        return Categorical([CaseMetadata(*row) for row in distinct], codes)

    def ids_in(self, pool: Pool) -> list[str]:
        return [case_id for at, case_id in enumerate(self.ids) if self.metadata[at].pool is pool]

    def digests(self) -> list[bytes]:
        """Of each case's id, question, answer and files, in atlas order."""
        joined, size = self._part("digests"), hashlib.sha256().digest_size
        return [joined[start : start + size] for start in range(0, len(joined), size)]

    def fingerprints(self) -> dict[str, str]:
        """By id, a hash of the case's question, answer and files. Empty if the pack was stored without them.

        A guess at a case can be checked against its hash, so it is as secret as the case.
        """
        row = self._db.execute("SELECT content FROM parts WHERE name = 'fingerprints'").fetchone()
        return dict(zip(self.ids, row[0].hex(" ", _FINGERPRINT_BYTES).split(), strict=True)) if row else {}

    def prepared(self) -> bytes:
        """What the kind worked out once for all cases, when it read the atlas."""
        return self._part("prepared")

    def shared_files(self) -> dict[str, bytes]:
        """The files that belong to every case, by name."""
        with self._lock:
            rows = self._db.execute("SELECT name, content FROM parts WHERE name GLOB ?", (f"{_SHARED}*",))
            return {name.removeprefix(_SHARED): content for name, content in rows}

    def findings(self) -> list[Finding]:
        """What the audit found, errors first. Empty if it was not audited."""
        return [Finding(**fields) for fields in json.loads(self._part("findings"))]

    def _part(self, name: str) -> bytes:
        [(content,)] = self._db.execute("SELECT content FROM parts WHERE name = ?", (name,))
        return bytes(content)

    def cases(self) -> Sequence[Case]:
        """Every case, in atlas order. Each is read when it is asked for."""
        [(count,)] = self._db.execute("SELECT coalesce(max(position) + 1, 0) FROM cases")
        return _Cases(self._db, count)

    def position(self, case_id: str) -> int | None:
        row = self._db.execute("SELECT position FROM cases WHERE id = ?", (case_id,)).fetchone()
        return row[0] if row else None

    def case(self, case_id: str) -> Case:
        [row] = self._db.execute("SELECT id, json FROM cases WHERE id = ?", (case_id,))
        return _case(*row)

    def sizes(self, case: Case) -> dict[str, int]:
        """The names of the case's files, sorted, with their lengths."""
        query = "SELECT name, length(content) FROM files WHERE id = ? ORDER BY name"
        with self._lock:
            return dict(self._db.execute(query, (case.id,)))

    def read(self, case: Case, name: str, size: int = -1) -> bytes:
        """One of the case's files, or its first `size` bytes."""
        with self._lock:
            [(rowid,)] = self._db.execute(
                "SELECT rowid FROM files WHERE id = ? AND name = ?", (case.id, name)
            )
            with self._db.blobopen("files", "content", rowid, readonly=True) as blob:
                return blob.read(size)

    def files(self, case: Case) -> dict[str, bytes]:
        query = "SELECT name, content FROM files WHERE id = ? ORDER BY name"
        with self._lock:
            return dict(self._db.execute(query, (case.id,)))

    def files_equal_to(self, contents: Sequence[bytes]) -> set[tuple[str, bytes]]:
        """The id of each case that has a file with one of these contents, and that content."""
        # SQLite knows a blob's length without reading it.
        query = "SELECT id, content FROM files WHERE length(content) IN (SELECT value FROM json_each(?))"
        wanted = set(contents)
        with self._lock:
            rows = self._db.execute(query, (json.dumps(list(map(len, wanted))),))
            return {(case_id, content) for case_id, content in rows if content in wanted}

    def hashes(self, case: Case) -> dict[str, str]:
        """The SHA-256 of each of the case's files."""
        return {name: hashlib.sha256(content).hexdigest() for name, content in self.files(case).items()}


class _Cases(Sequence[Case]):
    def __init__(self, db: sqlite3.Connection, count: int) -> None:
        self._db = db
        self._positions = range(count)

    def __len__(self) -> int:
        return len(self._positions)

    def __iter__(self) -> Iterator[Case]:
        for row in self._db.execute("SELECT id, json FROM cases ORDER BY position"):
            yield _case(*row)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self[position] for position in self._positions[index]]
        [row] = self._db.execute("SELECT id, json FROM cases WHERE position = ?", (self._positions[index],))
        return _case(*row)


def _case(case_id: str, text: str) -> Case:
    data, sides, groups, title, notes, visibility, *tags = json.loads(text)
    visibility = Visibility(visibility) if visibility else None
    return Case(case_id, data, sides, groups, title, notes, visibility, tuple(tags))


class Changes(NamedTuple):
    """Each is a list of ids."""

    added: list[str]
    removed: list[str]
    corrected: list[str]
    """Their question, answer, files or sides differ."""
    visibility_changed: list[str]
    """Their stated visibility differs."""

    @classmethod
    def between(cls, old: Pack, new: Pack) -> Self:
        before, after = _states(old), _states(new)
        kept = [case_id for case_id in after if case_id in before]
        return cls(
            added=[case_id for case_id in after if case_id not in before],
            removed=[case_id for case_id in before if case_id not in after],
            corrected=[case_id for case_id in kept if before[case_id][0] != after[case_id][0]],
            visibility_changed=[case_id for case_id in kept if before[case_id][1] != after[case_id][1]],
        )


def _states(pack: Pack) -> dict[str, tuple[Any, str | None]]:
    metadata = pack.metadata
    return {
        case_id: ((digest, metadata[position].sides), metadata[position].visibility)
        for position, (case_id, digest) in enumerate(zip(pack.ids, pack.digests(), strict=True))
    }
