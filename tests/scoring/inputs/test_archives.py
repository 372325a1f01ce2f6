import bz2
import gzip
import io
import lzma
import os
import stat
import tarfile
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.core.errors import InputError
from scoring.core.limits import KB, MB
from scoring.inputs import Budget, Source
from tests.support import folder, tarred, write, zipped

FILES = {"run1/a.txt": b"alpha", "run1/deep/é.txt": b"\xff\x00beta"}
BUDGET = Budget("a test", packed_mb=2, unpacked_mb=3, files=20)


def tree_of(path):
    return Source(path, path.name, BUDGET, path.parent).tree()


@pytest.fixture
def read(tmp_path):
    def read(content, name="up.zip"):
        path = content if isinstance(content, Path) else write(tmp_path / name, content)
        return {name: file.read_bytes() for name, file in tree_of(path).files.items()}

    return read


def zip_with_link(target):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("a.txt", "alpha")
        link = zipfile.ZipInfo("link")
        link.external_attr = (stat.S_IFLNK | 0o777) << 16
        archive.writestr(link, target)
    return buffer.getvalue()


@pytest.mark.parametrize("compression", ["", "gz", "bz2", "xz"])
def test_a_tar_archive_is_known_by_its_content(read, compression):
    assert read(tarred(FILES, compression=compression), "download") == FILES


def test_a_zip_and_a_folder_read_alike(read, tmp_path):
    assert read(zipped(FILES)) == read(folder(tmp_path / "folder", FILES)) == FILES


@pytest.mark.parametrize("compressor", [gzip, bz2, lzma])
def test_a_compressed_file_is_that_file(read, compressor):
    assert read(compressor.compress(b"print()"), "check.py.gz") == {"check.py": b"print()"}


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_what_file_managers_leave_is_ignored(read, pack):
    clutter = [".DS_Store", "__MACOSX/run1/._a.txt", "run1/._a.txt", "run1/Thumbs.db", "run1/.git/HEAD"]
    assert read(pack(FILES | dict.fromkeys(clutter, b"x"))) == FILES


def test_backslashes_and_leading_dots_are_ordinary_paths(read):
    assert read(zipped({"run1\\a.txt": b"1", "./run1/b.txt": b"2"})) == {
        "run1/a.txt": b"1",
        "run1/b.txt": b"2",
    }


def test_utf8_names_that_a_zip_does_not_declare_are_read_as_utf8(read):
    assert read(zipped({"XX.txt": b"1"}).replace(b"XX", "é".encode())) == {"é.txt": b"1"}


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize("name", ["../out.txt", "a/../../out.txt", "/abs.txt", "C:\\out.txt", "..\\out.txt"])
def test_a_path_that_leaves_the_archive_is_refused_by_name(read, pack, name):
    with pytest.raises(InputError) as refusal:
        read(pack({name: b"x"}))
    assert str(refusal.value) == f"up.zip: {name!r} is a path that leads outside it."


@pytest.mark.parametrize("target", ["../secret", "/secret", "a/../../secret"])
@pytest.mark.parametrize("link_type", [tarfile.SYMTYPE, tarfile.LNKTYPE])
def test_a_link_that_leaves_a_tar_archive_is_refused(read, target, link_type):
    with pytest.raises(InputError, match="'link' is a link that leads outside it"):
        read(tarred({"a/b": b"x"}, {"link": target}, link_type=link_type))


def test_a_link_that_leaves_by_way_of_another_is_refused(read):
    with pytest.raises(InputError, match="'out' is a link that leads outside it"):
        read(tarred({"top/x": b"x"}, {"out": "a/b/in/../..", "a/b/in": "../../top"}))


def test_a_link_that_leaves_a_zip_or_a_folder_is_refused(read, tmp_path):
    inside = folder(tmp_path / "inside", {"a.txt": "alpha"})
    (inside / "link").symlink_to(write(tmp_path / "secret", "secret"))
    for source in (inside, zip_with_link("../secret")):
        with pytest.raises(InputError, match="'link' is a link that leads outside it"):
            read(source)


def test_links_that_stay_inside_are_followed(read):
    links = {"b/file": "../a/x", "b/again": "file", "c": "a"}
    assert read(tarred({"a/x": b"1"}, links)) == dict.fromkeys(["a/x", "b/file", "b/again", "c/x"], b"1")
    assert read(tarred({"a/x": b"1"}, {"b/y": "a/x"}, link_type=tarfile.LNKTYPE))["b/y"] == b"1"
    assert read(zip_with_link("a.txt"))["link"] == b"alpha"


@pytest.mark.parametrize(
    ("links", "problem"),
    [({"p": "q", "q": "p"}, "in a circle"), ({"a/up": ".."}, "in a circle"), ({"p": "nothing"}, "not there")],
)
def test_a_link_that_leads_nowhere_is_refused(read, links, problem):
    with pytest.raises(InputError, match=problem):
        read(tarred({"a/x": b"1"}, links))


def test_links_cannot_multiply_a_file_past_the_limit(read):
    with pytest.raises(InputError, match="limit of 3 MB"):
        read(tarred({"big": bytes(MB)}, {f"copy{n}": "big" for n in range(4)}))


def test_a_name_that_is_there_twice_or_as_file_and_folder_is_refused(read):
    with pytest.raises(InputError, match="is there twice"):
        read(tarred({"a": b"1", "./a": b"2"}))
    with pytest.raises(InputError, match="takes 'a' for a folder"):
        read(zipped({"a": b"1", "a/b": b"2"}))


def test_a_pipe_in_a_folder_is_refused_and_not_waited_on(read, tmp_path):
    os.mkfifo(folder(tmp_path / "inside", FILES) / "pipe")
    with pytest.raises(InputError, match="'pipe' is neither a file, a folder nor a link"):
        read(tmp_path / "inside")


def test_an_encrypted_zip_is_refused(read):
    content = bytearray(zipped({"a.txt": b"1"}))
    content[content.index(b"PK\x01\x02") + 8] |= 1
    with pytest.raises(InputError, match=r"up\.zip: 'a\.txt' is encrypted"):
        read(bytes(content))


@pytest.mark.parametrize(
    ("content", "name", "problem"),
    [
        (b"", "up.zip", "is empty"),
        (b"<html>Sign in</html>", "up.zip", "is named like an archive but is not one"),
        (zipped(FILES)[:-30], "up.zip", "is damaged or cut short"),
        (tarred(FILES)[:-6], "up.tgz", "is damaged or cut short"),
        (tarred(FILES, compression="")[:1024], "up.tar", "is damaged or cut short"),
        (zipped({}), "up.zip", "holds no files"),
        (b"7z\xbc\xaf\x27\x1c", "up.7z", "is a 7-Zip archive"),
    ],
    ids=range(7),
)
def test_a_broken_archive_is_refused_with_its_name_and_the_cause(read, content, name, problem):
    with pytest.raises(InputError, match=f"^{name} {problem}"):
        read(content, name)


@pytest.mark.parametrize("damage", [b"garbage!", bytes(512)], ids=["overwritten", "zeroed"])
def test_a_damaged_header_does_not_drop_the_files_after_it(read, damage):
    content = tarred({"a": b"1", "b": b"2", "c": b"3"}, compression="")
    with pytest.raises(InputError, match="damaged"):
        read(content[:1024] + damage + content[1024 + len(damage) :], "up.tar")


@pytest.mark.parametrize("pack", [zipped, tarred, lambda files: gzip.compress(files["big"])])
def test_the_unpacked_size_is_limited(read, pack):
    assert sum(map(len, read(pack({"big": bytes(3 * MB)})).values())) == 3 * MB
    with pytest.raises(InputError, match="unpacks to more than the limit of 3 MB for a test"):
        read(pack({"big": bytes(3 * MB + 1)}))


def test_so_is_what_a_tar_archive_holds_beside_its_files(read):
    with pytest.raises(InputError, match="unpacks to more than the limit of 3 MB"):
        read(tarred({"a": b"1", ".git/big": bytes(3 * MB)}))


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_small_files_stay_off_the_disk_until_a_path_is_wanted(tmp_path, pack):
    # Twelve fill the share of the budget that may be kept in memory.
    files = {f"{n:02}": bytes([n]) * 16 * KB for n in range(14)}
    tree = tree_of(write(tmp_path / "up", pack(files)))
    assert [tree.content(name) == content for name, content in files.items()] == [True] * 12 + [False] * 2
    assert ("00" in tree.files, list(tree.under("")), len(list(tmp_path.glob("*/*")))) == (True, [*files], 2)
    assert {name: path.read_bytes() for name, path in tree.files.items()} == files


def test_a_small_member_with_a_wrong_checksum_is_refused(read):
    content = bytearray(zipped({"a.txt": b"1"}))
    content[content.index(b"PK\x01\x02") + 16] ^= 1
    with pytest.raises(InputError, match="damaged"):
        read(bytes(content))


def test_the_packed_size_and_the_number_of_files_are_limited(read):
    assert len(read(b"x" * 2 * MB, "big.py")["big.py"]) == 2 * MB
    with pytest.raises(InputError, match=r"big\.py is larger than the limit of 2 MB"):
        read(b"x" * (2 * MB + 1), "big.py")
    assert len(read(zipped({str(n): b"" for n in range(20)}))) == 20
    with pytest.raises(InputError, match="more than the limit of 20 files"):
        read(zipped({str(n): b"" for n in range(21)}))


def test_a_file_is_found_at_any_depth_but_two_are_refused(tmp_path):
    def find(*names):
        return tree_of(write(tmp_path / "up.zip", zipped(dict.fromkeys(names, b"x")))).find("answers.jsonl")

    assert find("run1/Answers.JSONL", "README") == "run1/Answers.JSONL"
    assert find("answers.jsonl", "old/answers.jsonl") == "answers.jsonl"
    assert find("other.jsonl") is None
    with pytest.raises(InputError, match=r"both a/answers\.jsonl and b/answers\.jsonl"):
        find("a/answers.jsonl", "b/answers.jsonl")


@given(
    st.sampled_from([zipped(FILES), *(tarred(FILES, compression=c) for c in ("", "gz", "bz2", "xz"))]),
    st.lists(st.tuples(st.floats(0, 1, exclude_max=True), st.integers(0, 255)), min_size=1, max_size=4),
)
def test_a_mangled_archive_raises_only_our_own_error(archive, changes):
    content = bytearray(archive)
    for place, value in changes:
        content[int(place * min(len(content), 3000))] = value
    with tempfile.TemporaryDirectory() as scratch, suppress(InputError):
        files = tree_of(write(Path(scratch, "up.zip"), bytes(content))).files
        assert all(path.is_relative_to(scratch) and path.is_file() for path in files.values())
