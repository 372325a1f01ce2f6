"""A program that uses the documented Python calls. It runs among the inputs, and leaves `results`."""

import json
from pathlib import Path

from scoring.paths import compute
from scoring.traces import (
    ALIGNMENT_SEARCH,
    FAMILIES,
    Panel,
    convert_five_foot,
    load_geometry_truth,
    score_trace,
)
from scoring.verifiers import command_verifier, format_report, load_index, score


def refused(call, *arguments):
    try:
        call(*arguments)
    except ValueError:
        return True
    return False


scored = score("notes", command_verifier(["grep", "-q", "good", "{path}"]), families=["notes"], jobs=2)
traced = score_trace(load_geometry_truth("trace.json"), load_geometry_truth("key.json"))
panel = Panel.model_validate(json.loads(Path("panel.json").read_text()))
results = {
    "score": scored,
    "score of a function": score("notes", lambda path, case: case["valid"])["atlas_score"],
    "format_report": "missed-1" in format_report(scored, show_rows=False),
    "load_index": load_index("notes"),
    "compute": compute(
        generations=["[(0, 0), (0, 1), (0, 2)]", "[(0, 0), (1, 0), (2, 0)]", "[]"],
        golds=[[(0, 0), (0, 1), (0, 2)], [(0, 0), (0, 1), (1, 1), (2, 1), (2, 0)], []],
        obstacles=[[], [(1, 0)], [(0, 1), (1, 0)]],
        ends=[[(0, 2)], [(2, 0)], [(1, 1)]],
        n=[3, 3, 2],
    ),
    "score_trace": traced.model_dump(mode="json"),
    "derived": [traced.after.floor.overlap, list(traced.after.imperfect_families())],
    "convert_five_foot": convert_five_foot(panel).model_dump(mode="json"),
    "constants": [list(FAMILIES), ALIGNMENT_SEARCH],
    "refusals": [refused(load_geometry_truth, "notes/index.json"), refused(compute, ["[]"], [], [], [], [])],
}
