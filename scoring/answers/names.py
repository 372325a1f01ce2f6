"""The usual names of a key's file and columns, and how such a file is found."""

import re
from collections.abc import Sequence
from contextlib import suppress

from scoring.core.errors import InputError
from scoring.inputs import Tree, mentions, plain_name, row_files
from scoring.inputs.logs.sets import set_of_file
from scoring.inputs.rows import PACKED_SUFFIXES, ROW_SUFFIXES, table_start

IDS = ("id", "question_id", "qid", "uid", "uuid", "unique_id", "row_id", "task_id", "idx", "index")
ANSWERS = (
    *("answer", "answer_key", "correct_answer", "final_answer", "answers", "label", "labels", "target"),
    *(
        "gold",
        "gold_label",
        "gold_answer",
        "ground_truth",
        "truth",
        "expected",
        "true_label",
        "y_true",
        "ideal",
    ),
)
OTHER_ANSWERS = ("solution", "class", "y", "answer_index", "answer_idx", "correct", "output", "reference")
"""These hold the answer only where none of the others is there."""
CLASSES = ("label", "labels", "class", "gold_label", "true_label")
OPTIONS = ("choices", "options", "endings")
ONE_OPTION = re.compile(r"(?:(?:option|choice|ending|sol)_?([a-j0-9])|([a-j]))")
PROBLEMS = ("question", "problem", "prompt", "question_stem", "query", "instruction")
QUESTIONS = (
    *PROBLEMS,
    *(
        "input",
        "text",
        "sentence",
        "sentence1",
        "sentence2",
        "question1",
        "question2",
        "premise",
        "hypothesis",
    ),
    *("passage", "context", "ctx", "article", "body", "goal", "tweet", "review"),
)
GROUPS = ("subject", "category", "task", "set", "group", "language", "domain", "topic", "difficulty", "level")
PREDICTIONS = (
    *("prediction", "predictions", "pred", "preds", "predicted", "y_pred", "predicted_label", "pred_label"),
    *("predicted_answer", "model_answer", "generated_answer", "generated", "generation", "generations"),
    *("response", "completion", "output", "model_output", "model_outputs", "prediction_text"),
)
USAGE, VISIBILITY = "usage", "visibility"
FIELDS = (*IDS[:1], *ANSWERS, *OTHER_ANSWERS, *IDS[1:], *QUESTIONS, *OPTIONS, USAGE, VISIBILITY)
ATTACHMENTS = "attachments"
_ABOUT_THE_ANSWER = re.compile(
    r"(?:^|_)(?:answers?|labels?|target|class|gold|truth|solution|correct|expected|explanation|rationale|cot"
    r"|pred\w*|usage|split|pool|private|public|visibility|weight)(?:_|$)"
)
_KEY_FILES = (
    re.compile(r"(?:^|_)(?:solutions?|key|answers|labels|gold|truth|targets)(?:_|$)"),
    re.compile(r"^test(?:_|$)"),
)
_NOT_A_KEY = re.compile(r"sample|submission|example|pred|train|(?:^|_)(?:val|valid|validation|dev)(?:_|$)")
_LINES = (".txt", ".labels", ".label", ".gold", ".lst")
_LONGEST_LINE = 200


def is_about_the_answer(column: str) -> bool:
    return _ABOUT_THE_ANSWER.search(column) is not None


def tables(tree: Tree) -> list[str]:
    """The files that an organiser may name as the key."""
    attached = f"{tree.wrappers()[-1]}/{ATTACHMENTS}/".lstrip("/")
    return [name for name in row_files(tree, _LINES) if not name.lower().startswith(attached.lower())]


def is_named_as_key(name: str) -> bool:
    return _KEY_FILES[0].search(plain_name(set_of_file(name).replace(".", "_"))) is not None


def key_files(tree: Tree) -> list[str]:
    """The files that could be the key. Any that is named as one goes before the others."""
    names = tables(tree)
    stems = {name: plain_name(set_of_file(name).replace(".", "_")) for name in names}
    likely = [name for name in names if not _NOT_A_KEY.search(stems[name])]
    for pattern in _KEY_FILES:
        if found := [name for name in likely if pattern.search(stems[name])]:
            return _nearest_the_top(found)
    return _nearest_the_top([name for name in likely if name.lower().endswith(ROW_SUFFIXES)] or names)


def _nearest_the_top(names: Sequence[str]) -> list[str]:
    depth = min((name.count("/") for name in names), default=0)
    return [name for name in names if name.count("/") == depth]


def holds_key(tree: Tree) -> bool:
    """A lone table or list is taken for one. Among other files, it needs a key's name or a key's column."""
    for name in list(dict.fromkeys([*key_files(tree), *_nearest_the_top(tables(tree))]))[:20]:
        path, lower = tree.files[name], name.lower()
        if mentions(path, (*ANSWERS, USAGE)) and lower.endswith((*ROW_SUFFIXES, *_LINES)):
            return True
        if len(tree.files) > 1 and not is_named_as_key(name):
            continue
        if lower.endswith(ROW_SUFFIXES):
            return True
        with suppress(InputError):
            if lower.endswith(_LINES + PACKED_SUFFIXES) or "." not in lower.rpartition("/")[2]:
                lines = (table_start(path, name, ()) or "").strip().split("\n")
                if len(lines) > 1 and max(map(len, lines)) <= _LONGEST_LINE:
                    return True
    return False
