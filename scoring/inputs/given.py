"""Makes one submission of what is given on this machine: several paths, or answers from Python."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import permutations
from pathlib import Path
from typing import Any

from scoring.core.errors import InputError
from scoring.core.scratch import scratch_folder
from scoring.inputs.archives import name_of
from scoring.inputs.fields import as_python
from scoring.inputs.rows import PACKED_SUFFIXES, ROW_SUFFIXES

MAPPING, DATA_FRAME = "the mapping", "the frame"
"""The names of a submission that holds answers from Python."""


def write_rows(answers: Mapping[str, Any], folder: Path) -> Path:
    """JSON Lines, with an `id` and an `answer`. An answer that is a mapping gives its row's fields itself."""
    with (path := folder / MAPPING).open("w") as file:
        for case_id, answer in answers.items():
            fields = answer if isinstance(answer, Mapping) else {"answer": answer}
            if (own := str(fields.get("id", case_id))) != case_id:
                raise InputError(
                    f"The answer to {case_id!r} has the id {own[:80]!r}. "
                    "Give a mapping from id to answer, or a data frame."
                )
            file.write(as_json({**fields, "id": case_id}, case_id) + "\n")
    return path


def write_frame(frame: Any, folder: Path) -> Path:
    """A pandas DataFrame as JSON Lines. Its index is a column, unless it only counts the rows."""
    names = [str(name or "index") for name in frame.index.names]
    is_count = frame.index.names == [None] and frame.index.tolist() == list(range(len(frame)))
    if not is_count and set(names).isdisjoint(frame.columns):
        frame = frame.reset_index(names=None if len(names) > 1 else names)
    columns = list(map(str, frame.columns))
    if len(set(columns)) < len(columns):
        raise InputError("The frame has two columns of one name.")
    # Columns beside the answers may hold anything, such as dates.
    encode = json.JSONEncoder(
        default=lambda each: str(each) if (own := as_python(each)) is each else own
    ).encode
    rows = (dict(zip(columns, row, strict=True)) for row in frame.itertuples(index=False, name=None))
    with (path := folder / DATA_FRAME).open("w") as file:
        file.writelines(encode(row) + "\n" for row in rows)
    return path


def as_json(answer: Any, case_id: str) -> str:
    try:
        return _encode(answer)
    except (TypeError, ValueError) as error:
        raise InputError(f"The answer to {case_id!r} cannot be read: {error}.") from None


def _plain(value: Any) -> Any:
    if (plain := as_python(value)) is value:
        raise TypeError(f"it holds a {type(value).__name__}, which is not text, a number, a list or a dict")
    return plain


_encode = json.JSONEncoder(default=_plain).encode


@contextmanager
def as_one(paths: Sequence[Path], *, samples: bool) -> Iterator[Path]:
    """The one submission, or a temporary folder with copies of several, under their own names."""
    if len(paths) == 1:
        yield paths[0]
        return
    if not samples:
        raise InputError(
            "Give one submission, or add --samples if these are samples of one model. Files for an atlas's "
            "sets go in one folder."
        )
    for path in paths:
        if not (name_of(path).lower().endswith(ROW_SUFFIXES + PACKED_SUFFIXES) or path.is_dir()):
            raise InputError(f"{path} needs a suffix that says what it is, such as .jsonl or .csv.")
    real = [path.resolve() for path in paths]
    if any(one.is_relative_to(other) for one, other in permutations(real, 2)):
        raise InputError("The same file is given twice.")
    whole = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 (a link keeps its own name)
    top = Path(os.path.commonpath(whole))
    with scratch_folder() as scratch:
        folder = scratch / (top.name or "samples")
        for path in whole:
            # A hidden file or folder would be passed over.
            copy = folder.joinpath(*(re.sub(r"^\.", "_.", part) for part in path.relative_to(top).parts))
            copy.parent.mkdir(parents=True, exist_ok=True)
            (shutil.copytree if path.is_dir() else shutil.copyfile)(path, copy)
        yield folder
