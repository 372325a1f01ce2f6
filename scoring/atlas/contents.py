"""A prepared atlas in memory. A command scores against it as it is, and a site writes it to a file."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import islice
from json.encoder import encode_basestring_ascii
from pathlib import Path
from typing import Any, NamedTuple, Self

from scoring.atlas.outline import Outline
from scoring.core.cases import CaseMetadata, Cases, Description
from scoring.core.columns import Categorical, Column, decoded, encoded, sorted_json
from scoring.core.errors import InputError
from scoring.core.findings import Finding
from scoring.inputs import read_file

DIGEST_BYTES, FINGERPRINT_BYTES = 32, 8
_SORTED_AS_AN_ARRAY = 200_000
"""With more cases than this, it pays to import NumPy."""


class File(NamedTuple):
    """A file of the atlas. One that is on disk stays there, since an atlas may be larger than memory."""

    content: Path | bytes
    size: int
    sha256: str

    @classmethod
    def of(cls, content: Path | bytes, lasting: Sequence[Path]) -> Self:
        """A file that is under none of the `lasting` paths may be removed, so its bytes are kept."""
        whole = content if isinstance(content, bytes) else read_file(content)
        lasts = isinstance(content, Path) and any(map(content.is_relative_to, lasting))
        return cls(content if lasts else whole, len(whole), hashlib.sha256(whole).hexdigest())

    def read(self) -> bytes:
        if isinstance(self.content, bytes):
            return self.content
        if hashlib.sha256(whole := read_file(self.content)).hexdigest() != self.sha256:
            raise InputError(f"{self.content} was changed after the atlas was read.")
        return whole


class Hashes(NamedTuple):
    """The first two are joined, in atlas order."""

    digests: bytes
    """Of each case's id, question, answer and files."""
    fingerprints: bytes
    """The same without the id, and shorter."""
    whole: str
    """Covers ids, questions, answers and files; not their order, descriptions or visibility."""

    @classmethod
    def of(cls, cases: Cases, files: Mapping[str, Mapping[str, File]], shared: Mapping[str, File]) -> Self:
        """What is hashed is the JSON of `[id, data, the files' hashes]`, and then the shared files' hash."""

        def hashes(some: Mapping[str, File]) -> str:
            return sorted_json({name: file.sha256 for name, file in some.items()})

        # Shared files are part of every case, so a change to one has all cases judged again.
        end = f', "{hashlib.sha256(hashes(shared).encode()).hexdigest()}"]' if shared else "]"
        texts, sha256 = encoded(cases.data, sort_keys=True), hashlib.sha256
        if files:
            own = (hashes(files.get(case_id, {})) for case_id in cases.ids)
            texts = Categorical.each(list(map("{}, {}".format, texts, own)))
        else:
            end = f", {hashes({})}{end}"
        fingerprints = texts.map(lambda text: sha256(f"[{text}{end}".encode()).digest()[:FINGERPRINT_BYTES])
        digests = _joined(
            sha256(f"[{case_id}, {text}{end}".encode()).digest()
            for case_id, text in zip(map(encode_basestring_ascii, cases.ids), texts, strict=True)
        )
        return cls(digests, _joined(iter(fingerprints)), sha256(_sorted(digests)).hexdigest())


def _joined(parts: Iterator[bytes]) -> bytes:
    """`join` would hold them all at once, and 80 bytes more for each."""
    return b"".join(iter(lambda: b"".join(islice(parts, 4096)), b""))


def _sorted(digests: bytes) -> bytes:
    if len(digests) > _SORTED_AS_AN_ARRAY * DIGEST_BYTES:
        import numpy as np

        rows = np.frombuffer(digests, ">u8").reshape(-1, DIGEST_BYTES // 8)
        rows = rows[np.argsort(rows[:, 0].astype(np.uint64))]
        if (rows[1:, 0] != rows[:-1, 0]).all():
            return rows.tobytes()
    return b"".join(sorted(digests[at : at + DIGEST_BYTES] for at in range(0, len(digests), DIGEST_BYTES)))


class _Joined(Column[str]):
    """Texts that travel as one, and are parted only if they are asked for. None of them holds a NUL."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._joined, self._count = "\0".join(texts), len(texts)

    def __len__(self) -> int:
        return self._count

    @cached_property
    def _texts(self) -> list[str]:
        return self._joined.split("\0")

    def at(self, position: int) -> str:
        return self._texts[position]


class _Ids(list[str]):
    """It is unpickled as a plain list."""

    def __reduce__(self) -> tuple[Any, ...]:
        joined = "\0".join(self)
        return (str.split, (joined, "\0")) if joined.count("\0") == len(self) - 1 else (list, (list(self),))


@dataclass(frozen=True, repr=False)
class Contents:
    """Read it through a `Pack`. `PackFile` has the same members, for a stored atlas."""

    outline: Outline
    ids: list[str]
    data: Categorical[str]
    """As JSON, so that a kind gets the same values here as from a file."""
    metadata: Categorical[CaseMetadata]
    descriptions: Categorical[Description]
    digests: bytes
    fingerprints: bytes
    prepared: bytes
    own_files: Mapping[str, Mapping[str, File]]
    """By case id, then by name."""
    shared: Mapping[str, File]
    findings: Sequence[Finding] = ()

    def __getstate__(self) -> dict[str, Any]:
        """Pickle notes every string in case it comes again, which for a million takes most of its time."""
        state = {each.name: getattr(self, each.name) for each in fields(self)}
        return state | {
            "ids": _Ids(self.ids),
            "data": Categorical(_Joined(self.data.distinct), self.data.codes),
        }

    @property
    def cases(self) -> Cases:
        return Cases(self.ids, decoded(self.data), self.metadata, self.descriptions)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {case_id: position for position, case_id in enumerate(self.ids)}

    def position(self, case_id: str) -> int | None:
        return self._positions.get(case_id)

    def shared_files(self) -> dict[str, bytes]:
        return {name: file.read() for name, file in self.shared.items()}

    def _own(self, case_id: str) -> list[tuple[str, File]]:
        return sorted(self.own_files.get(case_id, {}).items())

    def sizes(self, case_id: str) -> dict[str, int]:
        return {name: file.size for name, file in self._own(case_id)}

    def read(self, case_id: str, name: str, size: int) -> bytes:
        return self.own_files[case_id][name].read()[: None if size < 0 else size]

    def files(self, case_id: str) -> dict[str, bytes]:
        return {name: file.read() for name, file in self._own(case_id)}

    def hashes(self, case_id: str) -> dict[str, str]:
        return {name: file.sha256 for name, file in self._own(case_id)}

    def files_of_sizes(self, sizes: Sequence[int]) -> Iterator[tuple[str, bytes]]:
        for case_id, files in self.own_files.items():
            yield from ((case_id, file.read()) for file in files.values() if file.size in sizes)

    def close(self) -> None:
        """It holds nothing open."""
