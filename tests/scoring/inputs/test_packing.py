import hashlib
import io
import os
import zipfile

from scoring.inputs.packing import STORED, stream_zip, write_zip
from tests.support import write


def contents(archive):
    with zipfile.ZipFile(archive) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def test_a_zip_keeps_the_bytes_by_which_a_cache_knows_it(tmp_path):
    write_zip(tmp_path / "a.zip", [("café.txt", b"one"), ("empty/", b"")])
    assert hashlib.sha256((tmp_path / "a.zip").read_bytes()).hexdigest()[:16] == "47b954747bb84dc4"


def test_content_comes_as_bytes_as_a_file_or_in_pieces(tmp_path):
    large = os.urandom(3 << 19)
    files = [("a", b"one"), ("b", write(tmp_path / "b", large)), ("c", [b"th", b"ree"]), ("d/", b"")]
    write_zip(tmp_path / "a.zip", files, STORED)
    expected = {"a": b"one", "b": large, "c": b"three", "d/": b""}
    assert contents(tmp_path / "a.zip") == contents(io.BytesIO(b"".join(stream_zip(files)))) == expected


def test_a_stream_starts_before_its_files_have_been_read():
    pieces = iter([os.urandom(100_000)] * 3)
    assert len(next(stream_zip([("a", pieces)]))) > 50_000
    assert len(list(pieces)) == 2
