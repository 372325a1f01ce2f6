"""Whatever is done to a file, it is either refused in our own words, or read, scored and shown."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, note, settings
from hypothesis import strategies as st

from scoring.atlas.options import ReadOptions
from scoring.atlas.pack import Pack
from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.core.scratch import scratch_folder
from scoring.evaluation.prepare import PrepareTask
from scoring.evaluation.registry import get_kind
from scoring.evaluation.score import ScoreTask, submission_budget
from scoring.inputs import Source
from scoring.kind import Context
from scoring.reports.markup import blocks_html
from scoring.sandbox.backend import write_case
from scoring.verifiers.artifacts import Artifact
from scoring.verifiers.programs.wheels import install_wheels
from tests.scoring.evaluating import evaluate
from tests.scoring.mangling import mangled
from tests.scoring.traces.documents import changed, full
from tests.support import (
    GRID_ANSWERS,
    GRID_QUESTIONS,
    PERFECT,
    SUITE,
    as_bytes,
    indexed,
    json_lines,
    write,
    zipped,
)

DIGEST = "ab" * 32
DESCRIBED = {"defect": "torn", "severity": "high", "title": "Torn", "tags": ["requires-anchor"]}
INDEXED = indexed(
    {"id": "a", "valid": True, "anchor": "f00", "visibility": "open"},
    {"id": "b", "valid": False, "path": "b", "text": None, **DESCRIBED},
    n_cases=2,
) | {"b/one.json": '{"valid": false}', "b/deep/two": ""}
ROWS = [
    {
        "id": id_,
        "family": "f",
        "valid": id_ == "a",
        "artifact_json": json.dumps(files),
        "atlas_digest": DIGEST,
    }
    | {"artifact_files": list(files)}
    for id_, files in (("a", {"a.json": "{}"}), ("b", {"x/a": "1", "b": "2"}))
]
RECORD = {"format": "cert-atlas-submission/1", "atlas_digest": DIGEST, "verifier": "mine", "track": "default"}
RECORD |= {"detection": 0, "precision": 1, "atlas_score": 0, "missed": ["b"], "false_alarms": []}
RECORD |= {"n_cases": 2, "sound": False, "per_defect": {"b": "missed"}}
ENGLISH = (
    "You are in a 3 by 3 world. There are obstacles that you have to avoid at: (1,1). You are at (0,0). "
    "p0 is located at (0,2) and p1 is located at (2,0). Visit p1 before p0"
)
PPNL = {
    "world": [[2, 0, 3], [0, 1, 0], [3, 0, 0]],
    "nl_description": ENGLISH,
    "solution_coordinates": [[0, 0]],
}
RUN = {
    "model_name": "m",
    "think_mode": True,
    "generations": [
        {
            "generated_answer": answer,
            "gold_path": gold,
            "obs": [[1, 0]],
            "start": [0, 0],
            "end": [[0, 1]],
            "n": 2,
        }
        for answer, gold in (("[(0,0),(0,1)]", [[0, 0], [0, 1]]), ("[]", []))
    ],
}
BATCH = [
    {
        "custom_id": id_,
        "response": {"status_code": 200, "body": {"choices": [{"message": {"content": text}}]}},
    }
    for id_, text in GRID_ANSWERS.items()
]
HARNESS = [
    {"doc_id": at, "doc": row, "resps": [["So: right, down"]]} for at, row in enumerate(GRID_QUESTIONS)
]
QUESTIONS, MAP = {"q.jsonl": json_lines(GRID_QUESTIONS)}, {"a.json": json.dumps(full())}
FIVE_FOOT = {"a.json": json.dumps(changed(full(), {"panels[0].scale_feet": 5}))}
MAPS = {"a/geometry.json": MAP["a.json"], "a/r1.png": "picture", "a/notes.txt": "", "b.json": MAP["a.json"]}

# An atlas, and an upload that can be scored against it without running a program.
PAIRS = {
    "an index": (INDEXED, None),
    "two folders": (SUITE | {"valid/plain/1.json": "{}", "files-1": "valid/plain\ninvalid\n"}, None),
    "prefixes": ({"t/y_a_b.json": "1", "t/n_a.json": "", "t/i_c.json": "2"}, None),
    "rows and a record": ({"r.jsonl": json_lines(ROWS)}, {"record.json": json.dumps(RECORD)}),
    "questions and an object": (QUESTIONS, {"a.json": json.dumps(GRID_ANSWERS)}),
    "questions and batch output": (QUESTIONS, {"a.jsonl": json_lines(BATCH)}),
    "questions and a harness log": (QUESTIONS, {"a.jsonl": json_lines(HARNESS)}),
    "tables": (
        {"q.csv": 'id,n,start,goals,obstacles,gold\n1,3,0 0,"[[0, 1]]",[],"(0,0), (0,1)"\n2,2,0 0,1 1,,\n'},
        {"a.tsv": 'Answers\nid\tanswer\n1\t"[(0,0),\n(0,1)]"\n2\tunreachable\n'},
    ),
    "a run file": ({"run.json": json.dumps(RUN)}, {"run.json": json.dumps(RUN)}),
    "PPNL": (
        {"q.json": json.dumps([PPNL])},
        {"a.json": json.dumps([{"english": ENGLISH, "generated": ["down down inspect"]}])},
    ),
    "a map": (MAP, FIVE_FOOT),
    "a 5-foot map": (FIVE_FOOT, MAP),
    "maps in folders": (MAPS, MAPS),
}
PROGRAMS = {
    "a function": {"check.py": "# coding: utf-8\nimport os\n" + PERFECT},
    "a script": {"check": "#!/bin/sh\ngrep -q good $1\n"},
    "a binary": {"check": b"\x7fELF\2\1\1" + bytes(9) + b"\2\0\x3e\0" + bytes(44)},
    "a command": {
        "p/minrank.toml": "command = \"sh 'a b.sh' {path}\"\naccept_returncode = 3\n",
        "p/a b.sh": "",
    },
    "a named function": {"minrank.toml": 'function = "lib/a.py:verify"\n', "lib/a.py": PERFECT},
    "a package": {"p/__init__.py": "", "p/verifier.py": PERFECT, "README": ""},
}
WHEEL = {
    "a-1.dist-info/WHEEL": "Wheel-Version: 1.0\nTag: py2.py3-none-any\n",
    "a-1.dist-info/METADATA": (
        "Name: a\nVersion: 1\nRequires-Python: >=3.8\nRequires-Dist: a[x]>=1; python_version >= '3'\n"
        "Requires-Dist: b; extra == 'y'\n"
    ),
    "a-1.dist-info/entry_points.txt": "[console_scripts]\ncheck = a.cli:main\n",
    "a-1.data/scripts/run": "#!python\n",
    "a/cli.py": "",
}

SEEDS = st.integers(0, 2**32)
fewer = settings(max_examples=settings().max_examples // 8)


def saved(path, files, seed=None):
    """Gives the path and the name of one file as it is, or of several as a zip."""
    files = {name: as_bytes(content) for name, content in files.items()}
    if seed is not None:
        note(files := mangled(files, Random(seed)))
    [(name, content)] = files.items() if len(files) == 1 else [("files.zip", zipped(files))]
    return {"path": write(path, content), "name": name}


@contextmanager
def refusing_plainly() -> Iterator[Path]:
    with TemporaryDirectory() as work:
        try:
            yield Path(work)
        except InputError as error:
            assert str(error).strip()  # noqa: PT017
            assert "Traceback" not in str(error)  # noqa: PT017


def whole_journey(work, atlas, upload):
    outline = PrepareTask(**atlas, pack=work / "pack", limits=Limits(), audit=True)()
    kind = get_kind(outline.kind)
    with Pack(work / "pack") as pack:
        # The audit turns an error of its own into this finding.
        assert [finding for finding in pack.findings() if finding.code == "unchecked"] == []
        for case in pack.cases() if kind.runs_programs else ():
            artifact, files = Artifact.of(case), pack.files(case)
            content = files if artifact.suffix is None else files[artifact.name]
            with scratch_folder() as cases:
                write_case(cases, artifact.name, content)
        for _, content in [
            *kind.questions(pack),
            *kind.export(pack, pack.cases()),
            ("", kind.example(pack)),
        ]:
            assert isinstance(content, bytes) or all(isinstance(piece, bytes) for piece in content)
        if upload is None:
            return len([blocks_html(kind.show_case(pack, case, {}, "")).encode() for case in pack.cases()])
    return score_and_show(work, work / "pack", upload)


def score_and_show(work, atlas, upload):
    with Pack(atlas) as pack:
        kind = get_kind(pack.outline.kind)
        task = ScoreTask(**upload, pack=atlas, results=work / "results", limits=Limits())
        evaluation, judgements, report = evaluate(task)
        evaluation.model_dump_json()
        json.dumps(report, allow_nan=False)
        for case, judgement in zip(pack.cases(), judgements.values(), strict=True):
            shown = kind.show_case(pack, case, judgement.evidence, kind.view())
            blocks_html([*shown, *kind.show_verdict(judgement.verdict_only(), kind.view())]).encode()
        assert 0 <= report["score"] <= 1
        return len(judgements)


def read_program(work, pack, upload):
    with Pack(pack) as atlas:
        context = Context(atlas, "default", {}, Limits(), work, True, 1, print)
        source = Source(**upload, budget=submission_budget(Limits()), scratch=work)
        return get_kind("verifiers").read_submission(source, context)


def install(work, upload):
    source = Source(**upload, budget=submission_budget(Limits()), scratch=work)
    return install_wheels({"a.whl": source.path}, work, source)


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    work = tmp_path_factory.mktemp("suite")
    PrepareTask(**saved(work / "atlas", SUITE), pack=work / "pack", limits=Limits())()
    return work / "pack"


@pytest.mark.parametrize("pair", PAIRS)
def test_each_sample_is_sound_to_begin_with(pair, tmp_path):
    atlas, upload = PAIRS[pair]
    upload = upload and saved(tmp_path / "upload", upload)
    assert whole_journey(tmp_path, saved(tmp_path / "atlas", atlas), upload) > 0


def test_so_is_each_program(suite, tmp_path_factory):
    for files in (files for name, files in PROGRAMS.items() if name != "a binary"):
        work = tmp_path_factory.mktemp("program")
        assert read_program(work, suite, saved(work / "upload", files)).form.startswith("Run ")
    assert install(work, saved(work / "wheel", WHEEL)) == ["a 1"]


@pytest.mark.parametrize("pair", PAIRS)
@fewer
@given(seed=SEEDS)
def test_a_mangled_atlas(pair, seed):
    atlas, upload = PAIRS[pair]
    with refusing_plainly() as work:
        upload = upload and saved(work / "upload", upload)
        whole_journey(work, saved(work / "atlas", atlas, seed), upload)


@pytest.fixture(scope="module", params=[name for name, (_, upload) in PAIRS.items() if upload])
def pack_and_upload(request, tmp_path_factory):
    (atlas, upload), work = PAIRS[request.param], tmp_path_factory.mktemp("pair")
    PrepareTask(**saved(work / "atlas", atlas), pack=work / "pack", limits=Limits())()
    return work / "pack", upload


@fewer
@given(seed=SEEDS)
def test_a_mangled_upload(pack_and_upload, seed):
    pack, upload = pack_and_upload
    with refusing_plainly() as work:
        score_and_show(work, pack, saved(work / "upload", upload, seed))


@pytest.mark.parametrize("program", PROGRAMS)
@fewer
@given(seed=SEEDS)
def test_a_mangled_program_which_is_read_and_not_run(suite, program, seed):
    with refusing_plainly() as work:
        read_program(work, suite, saved(work / "upload", PROGRAMS[program], seed))


@given(seed=SEEDS)
def test_a_mangled_wheel(seed):
    with refusing_plainly() as work:
        install(work, saved(work / "wheel", WHEEL, seed))


@given(seed=SEEDS)
def test_a_mangled_root_list_and_rule(seed):
    given = {"root": b"v/", "only": b"v/list", "v/list": b"# Some\nvalid/plain/1.txt\ninvalid\n"}
    given |= {"reject_returncodes": b"[1, 64-78]", "command": b"sh 'a b' {path}"}
    given = {
        name: mangled({name: text}, Random(seed + at))[name] if seed % 5 == at else text
        for at, (name, text) in enumerate(given.items())
    }
    files = {f"v/{name}": text for name, text in SUITE.items()} | {"v/list": given.pop("v/list")}
    root, only, codes, command = (text.decode("utf-8", "replace") for text in given.values())
    with refusing_plainly() as work:
        get_kind("verifiers").check_rules({"reject_returncodes": codes})
        get_kind("verifiers").check_options({"command": command})
        PrepareTask(
            **saved(work / "atlas", files),
            pack=work / "pack",
            limits=Limits(),
            options=ReadOptions(root=root, only=only),
        )()
