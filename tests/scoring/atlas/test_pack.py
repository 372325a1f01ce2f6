import hashlib
import json

import pytest

from scoring.atlas.contents import File, Hashes
from scoring.atlas.options import ReadOptions
from scoring.atlas.pack import Pack
from scoring.atlas.pack_file import write_pack
from scoring.core.cases import Case, Cases
from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.evaluation.prepare import PrepareInMemoryTask
from scoring.evaluation.results import read_results
from scoring.evaluation.score import ScoreTask
from tests.support import SUITE, folder, json_lines, write

GRIDS = {
    "grids.jsonl": json_lines(
        {"id": f"q{n}", "n": 4, "start": [0, 0], "goals": [[n % 3, 2]], "obstacles": [[3, 3]]}
        for n in range(6)
    )
}


@pytest.fixture
def in_memory(tmp_path):
    def in_memory(files):
        path, options = folder(tmp_path / "atlas", files), ReadOptions(private_share=0.5)
        return PrepareInMemoryTask(
            path=path, name="atlas", scratch=tmp_path, limits=Limits(), options=options, audit=True
        )()

    return in_memory


def everything(pack):
    cases = list(pack.cases())
    files = [pack.files(case) for case in cases]
    return [
        *(pack.outline, pack.ids, pack.metadata, pack.digests(), pack.fingerprints(), pack.prepared()),
        *(pack.findings(), pack.shared_files(), pack.position("none"), cases, files),
        [(pack.case(case.id), pack.sizes(case), pack.hashes(case)) for case in cases],
        [pack.read(case, name, size) for case in cases for name in pack.sizes(case) for size in (-1, 0, 2)],
        pack.files_equal_to(list(files[0].values())),
    ]


@pytest.mark.parametrize("files", [SUITE, GRIDS], ids=["suite", "grids"])
def test_an_atlas_reads_the_same_from_memory_as_from_its_file(in_memory, tmp_path, files):
    write_pack(tmp_path / "pack", atlas := in_memory(files))
    with Pack(tmp_path / "pack") as stored:
        assert everything(Pack(atlas)) == everything(stored)


def test_judgements_are_the_same_in_memory_as_in_their_file(in_memory, tmp_path):
    answers = json_lines({"id": f"q{n}", "answer": [[0, 0], [0, 1], [0, 2]]} for n in range(5))
    path = write(tmp_path / "a.jsonl", answers)
    task = ScoreTask(path=path, name=path.name, pack=in_memory(GRIDS), limits=Limits())
    kept, written = task(), task.model_copy(update={"results": tmp_path / "results"})()
    assert list(kept.judgements) == list(read_results(tmp_path / "results"))
    assert (kept.report, kept.breakdowns) == (written.report, written.breakdowns)
    assert 0 < sum(each.correct for each in kept.judgements) < 6


def test_a_file_that_is_edited_during_a_run_is_kept_as_it_was_or_refused(in_memory, tmp_path):
    pack = Pack(in_memory(SUITE | {"valid/plain/1.txt": "large " * 1000, "valid/plain/2.txt": "small"}))
    for name in ("1.txt", "2.txt"):
        (tmp_path / "atlas/valid/plain" / name).write_text("edited")
    assert pack.files(pack.case("valid/plain/2")) == {"case.txt": b"small"}
    with pytest.raises(InputError, match=r"1\.txt was changed after the atlas was read"):
        pack.files(pack.case("valid/plain/1"))


def test_a_file_that_a_kind_made_elsewhere_outlasts_its_folder(tmp_path):
    file = File.of(path := write(tmp_path / "made", "content"), lasting=[tmp_path / "atlas"])
    path.unlink()
    assert file.read() == b"content"


@pytest.mark.parametrize("own", [{}, {"b": b"2", "a": b"1"}])
@pytest.mark.parametrize("shared", [{}, {"s": b"3"}])
def test_hashes_are_those_of_the_cases_json(own, shared):
    def sha256(value):
        return hashlib.sha256(json.dumps(value, sort_keys=True).encode())

    def hashes(files):
        return {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}

    def kept(files):
        return {name: File.of(content, []) for name, content in files.items()}

    cases = [Case('é"', {"z": (1, 2.0), "a": {10: "ü", 9: None}}, {}), Case("plain", {}, {})]
    end = [sha256(hashes(shared)).hexdigest()] if shared else []
    rows = [[cases[0].id, cases[0].data, hashes(own), *end], ["plain", {}, {}, *end]]
    digests = [sha256(row).digest() for row in rows]
    assert Hashes.of(Cases.of(cases), {cases[0].id: kept(own)} if own else {}, kept(shared)) == (
        b"".join(digests),
        b"".join(sha256(row[1:]).digest()[:8] for row in rows),
        hashlib.sha256(b"".join(sorted(digests))).hexdigest(),
    )
