"""Judges one map."""

from typing import Any

from scoring.atlas.pack import Pack
from scoring.core.cases import Case, Judgement, Tally
from scoring.core.display import amount, printable
from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.inputs.given import as_json
from scoring.traces.alignment import PreparedDocument, align_documents
from scoring.traces.document import GeometryTruth, read_geometry, stored_key
from scoring.traces.files import GEOMETRY, normalised
from scoring.traces.metrics import counters
from scoring.traces.metrics.counters import AFTER, BEFORE
from scoring.traces.metrics.scores import score_sets
from scoring.traces.metrics.sides import EXACT, INEXACT, INVALID, MINOR_FAULTS, MISSING, tallies
from scoring.traces.pages.evidence import gather_evidence
from scoring.traces.submissions import TraceFiles


def judge_map(submission: TraceFiles, case: Case, atlas: Pack, limits: Limits) -> Judgement:
    name = normalised(case.id)
    if name in submission.problems:
        return _unscored(case, INVALID, submission.problems[name])
    if name not in submission.traces:
        return _unscored(case, MISSING, "The submission has no trace of this map.")
    file = submission.traces[name]
    return _judged(read_geometry(file.content(limits), file.name, limits), case, atlas)


def judge_trace(atlas: Pack, limits: Limits, position: int, answer: Any) -> Judgement:
    case = atlas.cases()[position]
    try:
        trace = read_geometry(trace_json(answer, case.id), "The trace", limits)
    except InputError as error:
        return _unscored(case, INVALID, printable(str(error)))
    return _judged(trace, case, atlas)


def trace_json(answer: Any, map_id: str) -> bytes:
    """From a document, or its JSON."""
    return (answer if isinstance(answer, str) else as_json(answer, map_id)).encode(
        "utf-8", "backslashreplace"
    )


def _judged(trace: GeometryTruth, case: Case, atlas: Pack) -> Judgement:
    key = PreparedDocument(stored_key(atlas.read(case, GEOMETRY)))
    counted: dict[str, float] = {}
    sides, evidence = {}, {}
    for stage, document in ((AFTER, trace), (BEFORE, trace.before_repair)):
        if document:
            alignment = align_documents(PreparedDocument(document), key)
            scores = score_sets(alignment)
            counted |= counters.counters_of(stage, scores, case.data)
            evidence[stage] = gather_evidence(alignment, scores[0])
            if stage == AFTER:
                sides = tallies(alignment, scores[0], case.sides)

    correct = all(sides[side].right == sides[side].total for side in atlas.outline.side_names)
    short = [
        f"{family} {amount(right)} of {amount(total)}"
        for family, (right, total) in counters.family_tallies(counted, AFTER).items()
        if right < total
    ]
    verdict = INEXACT if not correct else MINOR_FAULTS if short else EXACT
    detail = f"It falls short in: {', '.join(short)}." if short else ""
    return Judgement(verdict, correct, sides, counters=counted, detail=detail, evidence=evidence)


def _unscored(case: Case, verdict: str, detail: str) -> Judgement:
    sides = {side: Tally(0, least) for side, least in case.sides.items()}
    return Judgement(
        verdict, False, sides, counters=counters.counters_of(AFTER, None, case.data), detail=detail
    )
