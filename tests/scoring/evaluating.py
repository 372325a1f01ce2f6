"""Runs a scoring task in this process."""

from typing import NamedTuple

from scoring.atlas.pack import Pack
from scoring.core.cases import Pool
from scoring.evaluation.registry import get_kind
from scoring.evaluation.results import read_results
from scoring.evaluation.score import Evaluation


class Evaluated(NamedTuple):
    evaluation: Evaluation
    judgements: dict
    """By case id."""
    report: dict
    """As `minrank score --json` prints it, with every case in one list."""


def evaluate(task):
    evaluation = task()
    with Pack(task.pack) as atlas:
        judgements = dict(zip(atlas.ids, read_results(task.results), strict=True))
        cases = zip(atlas.ids, atlas.metadata, judgements.values(), strict=True)
    report = evaluation.report.with_cases(get_kind(evaluation.report.kind), {Pool.PUBLIC: cases})
    return Evaluated(evaluation, judgements, report.public_json())
