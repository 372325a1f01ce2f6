"""What the audit needs of map atlases: when two maps are alike, and the control entries."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from scoring.atlas.cases import Case
from scoring.atlas.pack import Pack
from scoring.inputs import Tree
from scoring.kind import Context, Control
from scoring.traces.kind.files import GEOMETRY, SKELETON
from scoring.traces.kind.submissions import Upload, read_upload


def question_and_answer(atlas: Pack, case: Case) -> tuple[Any, Any]:
    """Where entrants get only a skeleton, they have the pages from elsewhere, and only the key can tell."""
    handed_out = {name: digest for name, digest in atlas.hashes(case).items() if name != GEOMETRY}
    key = json.loads(atlas.read(case, GEOMETRY))
    return key if handed_out.keys() == {SKELETON} else handed_out, key


def controls(context: Context) -> Iterator[Control]:
    atlas = context.atlas
    yield Control("an empty trace", _upload(context, lambda case: _empty(atlas.read(case, SKELETON))))
    yield Control("the keys", _upload(context, lambda case: atlas.read(case, GEOMETRY)), right=True)


def _empty(skeleton: bytes) -> bytes:
    """It gives up on every level, which is the least that a trace can say."""
    given_up = {"verdict": "fallback", "reason": "Nothing was traced."}
    dungeons = [
        {"id": each["id"], "name": each["id"], "levels": [level | given_up for level in each["levels"]]}
        for each in json.loads(skeleton)["dungeons"]
    ]
    return json.dumps({"dungeons": dungeons}).encode()


def _upload(context: Context, trace_of: Callable[[Case], bytes]) -> Upload:
    folder, files = Path(mkdtemp(dir=context.scratch)), {}
    for number, case in enumerate(context.atlas.cases()):
        files[f"{case.id}/{GEOMETRY}"] = path = folder / str(number)
        path.write_bytes(trace_of(case))
    return read_upload(Tree("the control", files), context.atlas.ids, context.limits)
