"""A prepared atlas, as kinds and pages read it, and the changes between two."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from scoring.atlas.contents import DIGEST_BYTES, FINGERPRINT_BYTES, Contents
from scoring.atlas.outline import Outline
from scoring.atlas.pack_file import PackFile
from scoring.core.cases import Case, CaseMetadata, Pool, positions_in
from scoring.core.columns import Categorical
from scoring.core.findings import Finding


class Pack:
    """Reads a prepared atlas, which is stored or in memory. Several threads may read files at once."""

    def __init__(self, source: Path | Contents) -> None:
        self._source = source if isinstance(source, Contents) else PackFile(source)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._source.close()

    @property
    def outline(self) -> Outline:
        return self._source.outline

    @property
    def ids(self) -> list[str]:
        """In atlas order."""
        return self._source.ids

    @property
    def metadata(self) -> Categorical[CaseMetadata]:
        return self._source.metadata

    def ids_in(self, pool: Pool) -> list[str]:
        return list(map(self.ids.__getitem__, positions_in(self.metadata, pool)))

    def digests(self) -> list[bytes]:
        """Of each case's id, question, answer and files, in atlas order."""
        joined = self._source.digests
        return [joined[start : start + DIGEST_BYTES] for start in range(0, len(joined), DIGEST_BYTES)]

    def fingerprints(self) -> dict[str, str]:
        """By id, a hash of the case's question, answer and files. Empty if the pack was stored without them.

        A guess at a case can be checked against its hash, so it is as secret as the case.
        """
        found = self._source.fingerprints.hex(" ", FINGERPRINT_BYTES).split()
        return dict(zip(self.ids, found, strict=True)) if found else {}

    def prepared(self) -> bytes:
        """What the kind worked out once for all cases, when it read the atlas."""
        return self._source.prepared

    def shared_files(self) -> dict[str, bytes]:
        """The files that belong to every case, by name."""
        return self._source.shared_files()

    def findings(self) -> list[Finding]:
        """What the audit found, errors first. Empty if it was not audited."""
        return list(self._source.findings)

    def cases(self) -> Sequence[Case]:
        """Every case, in atlas order. Each is made when it is asked for."""
        return self._source.cases

    def position(self, case_id: str) -> int | None:
        return self._source.position(case_id)

    def case(self, case_id: str) -> Case:
        if (position := self.position(case_id)) is None:
            raise ValueError(f"There is no case {case_id!r}.")
        return self.cases()[position]

    def sizes(self, case: Case) -> dict[str, int]:
        """The names of the case's files, sorted, with their lengths."""
        return self._source.sizes(case.id)

    def read(self, case: Case, name: str, size: int = -1) -> bytes:
        """One of the case's files, or its first `size` bytes."""
        return self._source.read(case.id, name, size)

    def files(self, case: Case) -> dict[str, bytes]:
        return self._source.files(case.id)

    def files_equal_to(self, contents: Sequence[bytes]) -> set[tuple[str, bytes]]:
        """The id of each case that has a file with one of these contents, and that content."""
        wanted = set(contents)
        return {each for each in self._source.files_of_sizes(list(map(len, wanted))) if each[1] in wanted}

    def hashes(self, case: Case) -> dict[str, str]:
        """The SHA-256 of each of the case's files."""
        return self._source.hashes(case.id)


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
