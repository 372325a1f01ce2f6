"""Scores a trace against its key, in thirteen families."""

from scoring.traces.document import GeometryTruth
from scoring.traces.families.areas import AreasScore, score_areas
from scoring.traces.families.base import Result
from scoring.traces.families.doors import DoorsScore, score_doors
from scoring.traces.families.edges import EdgesScore, score_edges
from scoring.traces.families.floor import FloorScore, score_floor
from scoring.traces.families.halves import HalvesScore, score_halves
from scoring.traces.families.joins import JoinsScore, score_joins
from scoring.traces.families.keys import KeysScore, score_keys
from scoring.traces.families.placements import PlacementScore, score_placements
from scoring.traces.families.reachability import ReachabilityScore, score_reachability
from scoring.traces.families.repairs import RepairsScore, score_repairs
from scoring.traces.families.verdicts import VerdictsScore, score_verdicts
from scoring.traces.preparation import Comparison, PreparedDocument, compare


class ScoreSet(Result, frozen=True):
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


class TraceScore(Result, frozen=True):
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
    after, after_whole = score_sets(compare(PreparedDocument(trace), prepared))
    before = before_whole = None
    if trace.before_repair:
        before, before_whole = score_sets(compare(PreparedDocument(trace.before_repair), prepared))
    return TraceScore(after=after, after_whole=after_whole, before=before, before_whole=before_whole)


def score_sets(comparison: Comparison) -> tuple[ScoreSet, ScoreSet]:
    """With the key's partial cells, and then without them."""
    panels, trace, key = comparison.read_panels, comparison.trace.source, comparison.key.source
    counted = ScoreSet(
        floor=score_floor(panels, whole=False),
        areas=score_areas(comparison),
        keys=score_keys(comparison),
        joins=score_joins(comparison),
        doors=score_doors(panels, whole=False),
        edges=score_edges(panels, whole=False),
        reachability=score_reachability(comparison),
        entrance=score_placements(comparison, "entrance"),
        transitions=score_placements(comparison, "transitions"),
        passages=score_placements(comparison, "passages"),
        halves=score_halves(trace, key),
        verdicts=score_verdicts(trace, key),
        repairs=score_repairs(comparison),
    )
    masked = {
        "floor": score_floor(panels, whole=True),
        "doors": score_doors(panels, whole=True),
        "edges": score_edges(panels, whole=True),
    }
    return counted, counted.model_copy(update=masked)
