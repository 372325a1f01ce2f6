import os
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from leaderboard.storage.cache import LEAST_SIZE, FileCache


@pytest.fixture
def cache(tmp_path):
    """It has room for two small files."""
    return FileCache(tmp_path / "cache", 2 * LEAST_SIZE)


def read(cache, key, fetched=None):
    def fetch(file):
        file.write(key.encode())
        if fetched is not None:
            fetched.append(key)

    with cache.holding(key, fetch) as path:
        return path.read_text()


def kept(cache):
    return "".join(sorted(path.name for path in cache.folder.iterdir()))


def test_a_file_is_fetched_once_and_the_one_read_longest_ago_goes_first(cache):
    fetched = []
    for age, key in enumerate("ab"):
        read(cache, key, fetched)
        os.utime(cache.folder / key, (age, age))
    assert [read(cache, key, fetched) for key in "ac"] == ["a", "c"]
    assert (fetched, kept(cache)) == (["a", "b", "c"], "ac")


def test_a_file_in_use_stays_though_it_is_larger_than_the_cache(cache):
    with cache.holding("a", lambda file: file.write(bytes(3 * LEAST_SIZE))) as path:
        for key in "bcd":
            read(cache, key)
        assert path.stat().st_size == 3 * LEAST_SIZE
    read(cache, "e")
    assert "a" not in kept(cache)


def test_half_a_download_is_never_read(cache):
    def broken(file):
        file.write(b"half")
        raise ConnectionError

    with pytest.raises(ConnectionError), cache.holding("a", broken):
        pass
    assert kept(cache) == ""
    (cache.folder / "a.part").write_text("left by a process that was killed")
    assert (read(cache, "a"), kept(cache)) == ("a", "a")


def test_readers_that_come_together_share_one_download(cache):
    fetched, together = [], threading.Barrier(6)

    def permissions(_):
        together.wait()
        return read(cache, "a", fetched)

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(permissions, range(6))) == {"a"}
    assert fetched == ["a"]


def test_no_reader_is_broken_by_constant_eviction(cache):
    keys = random.Random(7).choices("abcdefgh", k=400)
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda key: read(cache, key), keys)) == keys
