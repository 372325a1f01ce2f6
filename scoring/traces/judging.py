"""Judges one map."""

from scoring.core.cases import Case, Judgement, Tally
from scoring.core.display import amount
from scoring.kind import Context
from scoring.traces.alignment import PreparedDocument, align_documents
from scoring.traces.document import read_geometry, stored_key
from scoring.traces.files import GEOMETRY, normalised
from scoring.traces.metrics import counters
from scoring.traces.metrics.counters import AFTER, BEFORE
from scoring.traces.metrics.scores import score_sets
from scoring.traces.metrics.sides import EXACT, INEXACT, INVALID, MINOR_FAULTS, MISSING, tallies
from scoring.traces.pages.evidence import gather_evidence
from scoring.traces.submissions import TraceFiles


def judge_map(submission: TraceFiles, case: Case, context: Context) -> Judgement:
    name = normalised(case.id)
    if name in submission.problems:
        return _unscored(case, INVALID, submission.problems[name])
    if name not in submission.traces:
        return _unscored(case, MISSING, "The submission has no trace of this map.")

    key = PreparedDocument(stored_key(context.atlas.read(case, GEOMETRY)))
    file = submission.traces[name]
    trace = read_geometry(file.content(context.limits), file.name, context.limits)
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

    correct = all(sides[side].right == sides[side].total for side in context.atlas.outline.side_names)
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
