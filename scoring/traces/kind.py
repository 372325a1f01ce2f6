"""Map tracing as a kind, with its report metrics and the audit's control entries."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from scoring.atlas.outline import Outline
from scoring.atlas.pack import Pack
from scoring.core.blocks import Block
from scoring.core.cases import Case, Judgement, Tally
from scoring.core.limits import Limits
from scoring.core.totals import Totals
from scoring.inputs import Source, Tree
from scoring.inputs.given import MAPPING
from scoring.kind import Content, Context, Control, Kind, Reading, SubmissionInfo, Term
from scoring.traces import atlases, downloads
from scoring.traces.document import stored_key
from scoring.traces.files import GEOMETRY, SKELETON, holds_keys
from scoring.traces.judging import judge_map, judge_trace, trace_json
from scoring.traces.metrics.counters import AFTER, BEFORE, SETS, Counters, family_tallies, figures
from scoring.traces.metrics.sides import EXACT, INEXACT, INVALID, MINOR_FAULTS, MISSING, VERDICTS
from scoring.traces.pages.evidence import public_evidence, show_evidence, show_key
from scoring.traces.pages.words import VIEWS, guide, remarks, show_counts
from scoring.traces.submissions import TraceFiles, find_traces

GLOSSARY = (
    Term("floor", "floor", "cells right"),
    Term("edges", "edges", "edges right"),
    Term("doors", "doors", "doors right"),
    Term("areas", "areas", "rooms right"),
    Term("links", "links", "links right"),
    Term("verdicts", "verdicts", "verdicts right"),
    Term("keys", "keys", "room numbers right"),
    Term("connections", "connections", "connections right"),
    Term(INEXACT, "inexact", "The trace differs from the key in a way that lowers a side."),
    Term(INVALID, "invalid", "The trace cannot be read, so the map scores nothing. Its owner is told why."),
    Term(MISSING, "missing", "No file is named after this map, so it scores nothing."),
    Term(MINOR_FAULTS, "minor faults", "The trace is perfect on every side, but not in every family."),
    Term(EXACT, "exact", "The trace agrees with the key in all thirteen families."),
)


class Traces(Kind[TraceFiles]):
    name = "traces"
    title = "Map tracing"
    revision = 2
    verdict_tells_answer = False  # A map's verdict does not give the map.
    optional_sides = ("keys", "connections")
    looks_like = atlases.LOOKS_LIKE
    glossary = GLOSSARY
    views = VIEWS
    unanswered = MISSING
    heat_measure = "the weakest side"
    questions_name = "maps.zip"
    example_name = "example.zip"

    def recognises(self, tree: Tree) -> bool:
        return holds_keys(tree)

    def read_atlas(self, tree: Tree, limits: Limits) -> Reading:
        return atlases.read_keys(tree, limits)

    def read_submission(self, source: Source, context: Context) -> TraceFiles:
        return find_traces(source.tree(), context.atlas.ids, context.limits)

    def judge(self, submission: TraceFiles, cases: Sequence[Case], context: Context) -> Iterable[Judgement]:
        for done, case in enumerate(cases, start=1):
            yield judge_map(submission, case, context.atlas, context.limits)
            context.progress(done)

    def write_answers(self, answers: Mapping[str, Any], folder: Path) -> Path:
        for map_id, trace in answers.items():
            (own := folder / MAPPING / map_id).mkdir(parents=True)
            (own / GEOMETRY).write_bytes(trace_json(trace, map_id))
        return folder / MAPPING

    def answer_judge(self, atlas: Pack, limits: Limits) -> Callable[[int, Any], Judgement]:
        return partial(judge_trace, atlas, limits)

    def stale_cases(self, submission: TraceFiles, old: Pack, new: Pack) -> Iterable[str]:
        """A map's verdict depends on which sides the atlas has."""
        return () if old.outline.side_names == new.outline.side_names else new.ids

    def submission_info(self, submission: TraceFiles) -> SubmissionInfo:
        return SubmissionInfo(submission.description)

    def metrics(self, totals: Totals) -> dict[str, Any]:
        counters = totals.counters
        maps = {verdict: totals.counts.get(verdict, 0) for verdict in VERDICTS}
        return {"maps": maps | {"with_before_repair": int(counters.get(BEFORE, 0))}} | {
            view: _set_metrics(counters, view) if view.startswith(AFTER) or BEFORE in counters else None
            for view in SETS
        }

    def question_and_answer(self, atlas: Pack, case: Case) -> tuple[Any, Any]:
        """The question is the files that entrants get, or the key itself if they get only a skeleton."""
        handed_out = {name: digest for name, digest in atlas.hashes(case).items() if name != GEOMETRY}
        key = json.loads(atlas.read(case, GEOMETRY))
        return key if handed_out.keys() == {SKELETON} else handed_out, key

    def controls(self, context: Context) -> Iterable[Control]:
        atlas = context.atlas
        yield Control("an empty trace", _submission(context, lambda case: _empty(atlas.read(case, SKELETON))))
        yield Control("the keys", _submission(context, lambda case: atlas.read(case, GEOMETRY)), right=True)

    def remarks(self, totals: Totals) -> list[str]:
        return remarks(totals)

    def heat_cell(self, totals: Totals) -> tuple[Tally, str]:
        if weakest := totals.weakest:
            return totals.sides[weakest[0]], weakest[0]
        return Tally(len(totals.sides), len(totals.sides)), "sides"

    def aspects(self, totals: Totals, view: str) -> dict[str, Tally]:
        return family_tallies(totals.counters, view)

    def guide(self, outline: Outline, limits: Limits) -> list[Block]:
        return guide(limits)

    def show_verdict(self, judgement: Judgement, view: str) -> list[Block]:
        return show_counts(judgement.counters, view)

    def show_case(self, atlas: Pack, case: Case, evidence: Mapping[str, Any], view: str) -> list[Block]:
        return show_evidence(evidence, view)

    def show_answer(self, atlas: Pack, case: Case) -> list[Block]:
        return show_key(stored_key(atlas.read(case, GEOMETRY)))

    def public_evidence(self, case: Case, evidence: Mapping[str, Any]) -> Mapping[str, Any]:
        return public_evidence(evidence)

    def questions(self, atlas: Pack) -> Iterator[tuple[str, Content]]:
        return downloads.questions(atlas)

    def example(self, atlas: Pack) -> Content:
        return downloads.example(atlas)

    def export(self, atlas: Pack, cases: Iterable[Case]) -> Iterator[tuple[str, Content]]:
        return downloads.export(atlas, cases)


def _set_metrics(counters: Counters, view: str) -> dict[str, Any]:
    return {
        family: {
            "right": _plain(tally.right),
            "total": _plain(tally.total),
            "value": tally.value,
            "counts": {name: _plain(value) for name, value in figures(counters, view, family).items()},
        }
        for family, tally in family_tallies(counters, view).items()
    }


def _plain(number: float) -> float:
    return int(number) if number == int(number) else number


def _empty(skeleton: bytes) -> bytes:
    """The smallest valid trace, in which every level is a fallback."""
    given_up = {"verdict": "fallback", "reason": "Nothing was traced."}
    dungeons = [
        {"id": each["id"], "name": each["id"], "levels": [level | given_up for level in each["levels"]]}
        for each in json.loads(skeleton)["dungeons"]
    ]
    return json.dumps({"dungeons": dungeons}).encode()


def _submission(context: Context, trace_of: Callable[[Case], bytes]) -> TraceFiles:
    folder, files = Path(mkdtemp(dir=context.scratch)), {}
    for number, case in enumerate(context.atlas.cases()):
        files[f"{case.id}/{GEOMETRY}"] = path = folder / str(number)
        path.write_bytes(trace_of(case))
    return find_traces(Tree("the control", files), context.atlas.ids, context.limits)
