"""Reduces an input while a test holds, toward one spelling, so that inputs with one cause come out alike."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from scoring.hunt.mutations import keys_of, read_value, slots_of, tokens_of
from scoring.inputs import ABSENT
from scoring.verifiers.exact_json import write_json

_PLAINEST = (b"0", b"a", b"1")
_RANKS = bytes(_PLAINEST.index(byte) if (byte := bytes([code])) in _PLAINEST else 3 for code in range(256))
_LONGEST_RUN = 4


class OutOfTriesError(Exception):
    """A test raises this to end the shrinking with the best input so far."""


def simplicity(data: bytes) -> tuple[int, bytes, bytes]:
    """A sort key that puts shorter inputs first, and then those with plainer characters."""
    return len(data), data.translate(_RANKS), data


def shrink(data: bytes, holds: Callable[[bytes], bool]) -> bytes:
    """`holds` is true of `data` and of the result."""
    shrinker = _Shrinker(data, holds)
    with suppress(OutOfTriesError):
        shrinker.run()
    return shrinker.best


class _Shrinker:
    def __init__(self, data: bytes, holds: Callable[[bytes], bool]) -> None:
        self.best, self._holds = data, holds

    def run(self) -> None:
        before = None
        while before != self.best:
            before = self.best
            self._simplify_values()
            self._delete_chunks(self.best.splitlines(keepends=True))
            self._delete_chunks(tokens_of(self.best))
            self._replace_tokens()
            if before == self.best:
                self._delete_chunks([bytes([code]) for code in self.best])

    def _try(self, candidate: bytes) -> bool:
        if better := simplicity(candidate) < simplicity(self.best) and self._holds(candidate):
            self.best = candidate
        return better

    def _delete_chunks(self, parts: list[bytes]) -> None:
        """Tries without each half, then each quarter, and so on down to each part."""
        size = len(parts)
        while size > 1:
            size = (size + 1) // 2
            for at in reversed(range(0, len(parts), size)):
                if self._try(b"".join(rest := parts[:at] + parts[at + size :])):
                    parts = rest

    def _replace_tokens(self) -> None:
        at = 0
        while at < len(tokens := tokens_of(self.best)):
            if not any(map(self._try, _replacements(tokens, at))):
                at += 1

    def _simplify_values(self) -> None:
        at = 0
        while (value := read_value(self.best)) is not ABSENT and at < len(list(slots_of([value]))):
            if not any(map(self._try, _simpler_values(self.best, at))):
                at += 1


def _replacements(tokens: list[bytes], at: int) -> Iterator[bytes]:
    """With a few tokens from `at` deleted or replaced, or with that token changed wherever it occurs."""
    before = b"".join(tokens[:at])
    for new in (b"", *_PLAINEST):
        if tokens.count(tokens[at]) > 1:
            yield b"".join(new if token == tokens[at] else token for token in tokens)
        for length in range(_LONGEST_RUN, 0, -1):
            yield before + new + b"".join(tokens[at + length :])
    # A number often has to keep its width, as in a date.
    for last in (b"0", b"1") if tokens[at].isdigit() else ():
        yield before + last.zfill(len(tokens[at])) + b"".join(tokens[at + 1 :])


def _simpler_values(data: bytes, at: int) -> Iterator[bytes]:
    """With the JSON value in the slot numbered `at` deleted, made plain, or replaced by one that it holds."""
    top = [read_value(data)]
    parent, key = list(slots_of(top))[at]
    old = parent[key]
    for new in (b"0", "", [], {}, *(old[inner] for inner in keys_of(old))):
        parent[key] = new
        yield write_json(top[0])
    if parent is not top:
        del parent[key]
        yield write_json(top[0])
