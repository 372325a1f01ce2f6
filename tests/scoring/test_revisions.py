"""A built-in kind's judgements cannot change unless its revision does.

revisions.tar.gz holds atlases and submissions for each kind, most of them made by the demo's code. They
are frozen, so that only a change of the scorer can change a digest.
"""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from scoring.core.limits import Limits
from scoring.evaluation.registry import built_in_kinds
from scoring.evaluation.score import ScoreTask
from tests.scoring.evaluating import evaluate

# Add a line for a new revision. Never change one that has been released.
DIGESTS = {
    ("verifiers", 1): "019334d09fb14aa6",
    ("verifiers", 2): "019334d09fb14aa6",
    ("paths", 1): "dfcb3e59af04d6f7",
    ("paths", 2): "dfcb3e59af04d6f7",
    ("paths", 3): "8df1d85066c83965",
    ("paths", 4): "2d39079ac8229dd0",
    ("answers", 1): "0d7cf2a38bbefbc8",
    ("traces", 2): "8c257bcaa6db1876",
}


@pytest.mark.parametrize("kind", built_in_kinds(), ids=lambda kind: kind.name)
def test_judgements_change_only_with_the_revision(kind, prepare, can_isolate, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("revisions.tar.gz"), tmp_path)
    packs, found = {each: prepare(each / "atlas") for each in tmp_path.glob(f"{kind.name}*")}, []
    for path in sorted(tmp_path.glob(f"{kind.name}*/submissions/*")):
        places = {"path": path, "pack": packs[path.parents[1]], "results": tmp_path / "results"}
        evaluation, judgements, _ = evaluate(
            ScoreTask(**places, name=path.name, limits=Limits(), isolated=can_isolate)
        )
        assert evaluation.report.revision == str(kind.revision)
        found.append([round(evaluation.report.score, 9), round(evaluation.report.tiebreak, 9)])
        found.append({id_: [each.verdict, each.correct, each.sides] for id_, each in judgements.items()})
    digest = hashlib.sha256(json.dumps(found, sort_keys=True).encode()).hexdigest()[:16]
    assert digest == DIGESTS.get((kind.name, kind.revision)), (
        f"If the judgements were meant to change, raise the kind's revision and add {digest} to DIGESTS."
    )
