"""A pipe that the host reads without blocking, keeping only the start of what comes."""

import os
from contextlib import suppress

from scoring.limits import KB
from scoring.sandbox.programs import printable


class Pipe:
    def __init__(self, keep: int) -> None:
        self.read_end, self.write_end = os.pipe()
        os.set_blocking(self.read_end, False)
        # Lets a program that runs as another user open /dev/stdout and /dev/stderr.
        with suppress(OSError):
            os.fchmod(self.write_end, 0o622)
        self._keep = keep
        self._writing = True
        self.kept = bytearray()
        self.size = 0
        self.ended = False

    @property
    def text(self) -> str:
        return printable(bytes(self.kept))

    def drain(self, most: int) -> None:
        enough = self.size + most
        with suppress(BlockingIOError):
            while not self.ended and self.size <= enough:
                chunk = os.read(self.read_end, 64 * KB)
                self.kept += chunk[: self._keep - len(self.kept)]
                self.size += len(chunk)
                self.ended = not chunk

    def close_write_end(self) -> None:
        if self._writing:
            self._writing = False
            os.close(self.write_end)

    def close(self) -> None:
        self.close_write_end()
        os.close(self.read_end)
