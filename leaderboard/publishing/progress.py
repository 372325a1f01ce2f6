"""Says how far long work has come."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from django.db import DatabaseError, connection

_SECONDS = 10


@contextmanager
def progress(say: Callable[[str], None], so_far: Callable[[], str]) -> Iterator[None]:
    """Work that takes a few seconds says nothing."""
    done = Event()

    def tell() -> None:
        try:
            while not done.wait(_SECONDS):
                if line := so_far():
                    say(line)
        except DatabaseError:
            return  # The work itself will say what is wrong.
        finally:
            connection.close()

    (thread := Thread(target=tell, name="progress", daemon=True)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()
