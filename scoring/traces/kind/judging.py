"""Judges one map."""

from scoring.atlas.cases import Case, Judgement, Tally
from scoring.display import amount
from scoring.kind import Context
from scoring.traces.kind import counters, findings
from scoring.traces.kind.atlases import stored_key
from scoring.traces.kind.counters import AFTER, BEFORE
from scoring.traces.kind.files import GEOMETRY, folded
from scoring.traces.kind.submissions import Upload, read_trace
from scoring.traces.kind.words import EXACT, INEXACT, INVALID, MINOR_FAULTS, MISSING
from scoring.traces.preparation import PreparedDocument, compare
from scoring.traces.ranking import tallies
from scoring.traces.scorer import score_sets


def judge_map(upload: Upload, case: Case, context: Context) -> Judgement:
    name = folded(case.id)
    if name in upload.problems:
        return _unscored(case, INVALID, upload.problems[name])
    if name not in upload.traces:
        return _unscored(case, MISSING, "The upload has no trace of this map.")

    key = PreparedDocument(stored_key(context.atlas.read(case, GEOMETRY)))
    trace = read_trace(upload.traces[name], context.limits)
    counted: dict[str, float] = {}
    scores, evidence = {}, {}
    for stage, document in ((AFTER, trace), (BEFORE, trace.before_repair)):
        if document:
            comparison = compare(PreparedDocument(document), key)
            scores[stage] = score_sets(comparison)
            counted |= counters.count(stage, scores[stage], case.data)
            evidence[stage] = findings.gather(comparison, scores[stage][0])

    sides = tallies(scores[AFTER][0], case.sides)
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
    return Judgement(verdict, False, sides, counters=counters.count(AFTER, None, case.data), detail=detail)
