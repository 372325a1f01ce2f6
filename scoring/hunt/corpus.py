"""The atlas's cases as inputs to edit, and the mutants that are made from them."""

import hashlib
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple, Self

from scoring.atlas.outline import BY_RECIPE
from scoring.core.cases import Case, Pool
from scoring.core.limits import KB
from scoring.hunt.mutations import mutate, read_value
from scoring.inputs import ABSENT
from scoring.kind import Context
from scoring.verifiers.artifacts import Artifact
from scoring.verifiers.running import Input

LARGEST_CASE_KB = 256
_TRIES_FOR_A_MUTANT = 1000


class Sample(NamedTuple):
    """An input, and the one file of it that is edited."""

    input: Input
    file: str
    """Its name in a folder, or else the input's own."""
    origin: str
    """The id of the case that it was made from."""

    @property
    def data(self) -> bytes:
        content = self.input.content
        return content if isinstance(content, bytes) else content[self.file]

    def with_data(self, data: bytes) -> Self:
        content = self.input.content
        edited = data if isinstance(content, bytes) else {**content, self.file: data}
        return self._replace(input=self.input._replace(content=edited))

    @property
    def digest(self) -> bytes:
        """It is equal for samples that a program cannot tell apart."""
        return hashlib.sha256(repr(self.input).encode()).digest()


class Corpus:
    """Private cases are left out, since findings resemble their cases and are meant to be shared."""

    def __init__(self, context: Context) -> None:
        self._context, atlas = context, context.atlas
        public = [case for case in atlas.cases() if case.metadata.pool is Pool.PUBLIC]
        sizes = (sum(Artifact.of(case).input_files(atlas.sizes(case)).values()) for case in public)
        small = [case for case, size in zip(public, sizes, strict=True) if size <= LARGEST_CASE_KB * KB]
        self.cases = [case for case in small if self.samples(case)]
        self._seen: set[bytes] = set()
        self._json_keys: dict[str, set[str] | None] = {}
        """For each file name, the keys that a mutant must keep, or None if it need not be JSON."""
        for sample in (sample for case in self.cases for sample in self.samples(case)):
            self._seen.add(sample.digest)
            value = read_value(sample.data)
            keys = set(value) if isinstance(value, dict) and BY_RECIPE in atlas.outline.features else set()
            so_far = self._json_keys.get(sample.file, keys)
            self._json_keys[sample.file] = None if value is ABSENT or so_far is None else so_far & keys

    def samples(self, case: Case) -> list[Sample]:
        """One for each of its files."""
        given = Input.of(case, self._context)
        names = [given.name] if isinstance(given.content, bytes) else sorted(given.content)
        return [Sample(given, name, case.id) for name in names if not name.endswith("/")]

    def is_well_formed(self, sample: Sample) -> bool:
        """Where every case is JSON, programs may count on that, and on the fields that a recipe names."""
        if (keys := self._json_keys[sample.file]) is None:
            return True
        value = read_value(sample.data)
        return value is not ABSENT and keys <= set(value if isinstance(value, dict) else ())

    def mutants(self, parents: Sequence[Case], seed: int) -> Iterator[Sample]:
        """Mutants that are all different, and are not cases. They end only if no new one turns up."""
        random, failures = Random(seed), 0

        def other() -> bytes:
            return random.choice(self.samples(random.choice(self.cases))).data

        while parents and failures < _TRIES_FOR_A_MUTANT:
            parent = random.choice(self.samples(random.choice(parents)))
            mutant = parent.with_data(mutate(parent.data, random, other))
            failures += 1
            if mutant.digest not in self._seen and self.is_well_formed(mutant):
                self._seen.add(mutant.digest)
                failures = 0
                yield mutant
