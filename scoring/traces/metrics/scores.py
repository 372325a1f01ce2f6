"""Scores a trace against its key, in thirteen families."""

from scoring.traces.alignment import Alignment, PreparedDocument, align_documents
from scoring.traces.document import GeometryTruth
from scoring.traces.metrics import Metric
from scoring.traces.metrics.areas import (
    AreasScore,
    JoinsScore,
    KeysScore,
    score_areas,
    score_joins,
    score_keys,
)
from scoring.traces.metrics.links import (
    PlacementScore,
    ReachabilityScore,
    score_placements,
    score_reachability,
)
from scoring.traces.metrics.panels import (
    DoorsScore,
    EdgesScore,
    FloorScore,
    score_doors,
    score_edges,
    score_floor,
)
from scoring.traces.metrics.statements import (
    HalvesScore,
    RepairsScore,
    VerdictsScore,
    score_halves,
    score_repairs,
    score_verdicts,
)


class ScoreSet(Metric, frozen=True):
    floor: FloorScore
    areas: AreasScore
    keys: KeysScore
    joins: JoinsScore
    doors: DoorsScore
    edges: EdgesScore
    reachability: ReachabilityScore
    entrance: PlacementScore
    transitions: PlacementScore
    passages: PlacementScore
    halves: HalvesScore
    verdicts: VerdictsScore
    repairs: RepairsScore

    def imperfect_families(self) -> tuple[str, ...]:
        """In the order of `FAMILIES`. A family with nothing in it is perfect."""
        return tuple(family for family in FAMILIES if not getattr(self, family).perfect)


FAMILIES: tuple[str, ...] = tuple(ScoreSet.model_fields)


class TraceScore(Metric, frozen=True):
    """`after` scores the trace, and `before` its `before_repair`, if it has one.

    The `_whole` sets leave the key's partial cells, and their edges, out of `floor`, `doors` and `edges`.
    """

    after: ScoreSet
    after_whole: ScoreSet
    before: ScoreSet | None = None
    before_whole: ScoreSet | None = None


def score_trace(trace: GeometryTruth, key: GeometryTruth) -> TraceScore:
    """Compares a trace with its key. Panels are paired by id, and levels by dungeon id and number."""
    prepared = PreparedDocument(key)
    after, after_whole = score_sets(align_documents(PreparedDocument(trace), prepared))
    before = before_whole = None
    if trace.before_repair:
        before, before_whole = score_sets(align_documents(PreparedDocument(trace.before_repair), prepared))
    return TraceScore(after=after, after_whole=after_whole, before=before, before_whole=before_whole)


def score_sets(alignment: Alignment) -> tuple[ScoreSet, ScoreSet]:
    """Returns the scores with the key's partial cells, and the scores without them."""
    panels, trace, key = alignment.scored_panels, alignment.trace.source, alignment.key.source
    counted = ScoreSet(
        floor=score_floor(panels, whole=False),
        areas=score_areas(alignment),
        keys=score_keys(alignment),
        joins=score_joins(alignment),
        doors=score_doors(panels, whole=False),
        edges=score_edges(panels, whole=False),
        reachability=score_reachability(alignment),
        entrance=score_placements(alignment, "entrance"),
        transitions=score_placements(alignment, "transitions"),
        passages=score_placements(alignment, "passages"),
        halves=score_halves(trace, key),
        verdicts=score_verdicts(trace, key),
        repairs=score_repairs(alignment),
    )
    masked = {
        "floor": score_floor(panels, whole=True),
        "doors": score_doors(panels, whole=True),
        "edges": score_edges(panels, whole=True),
    }
    return counted, counted.model_copy(update=masked)
