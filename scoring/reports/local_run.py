"""A run on this machine, with all that its reports are made from."""

import json
import os
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, count, islice
from textwrap import indent
from typing import Any

from scoring.atlas.outline import Outline
from scoring.atlas.pack import Pack
from scoring.core.blocks import Block, Listing
from scoring.core.cases import Case, CaseMetadata, Estimated, Judgement, Judgements, Pool, positions_in
from scoring.core.display import counted, figure, metric, printable
from scoring.core.report import CaseReport, PoolReport, Report
from scoring.core.statistics import Interval
from scoring.core.totals import Breakdowns
from scoring.evaluation.registry import get_kind
from scoring.evaluation.score import Evaluation
from scoring.kind import Kind
from scoring.reports.text import (
    LISTED_CASES,
    NONDETERMINISTIC,
    CaseListing,
    report_text,
    shown_sides,
    side_tally,
    weakest_failed,
)

_SHOWN_LINES, _CASES_IN_A_NOTEBOOK, _CASES_IN_A_PIECE = 20, 10, 10_000


@dataclass(frozen=True, repr=False, eq=False)
class LocalRun:
    """The results of `Atlas.score`, on the public cases unless the private ones were asked for."""

    atlas_name: str
    submission_name: str
    pack: Pack
    evaluation: Evaluation
    judgements: Judgements
    """Of both pools."""
    pool: Pool
    """The one to report on."""
    warnings: Sequence[str] = ()

    @property
    def score(self) -> float:
        """The lowest side."""
        return self.result.score

    @property
    def interval(self) -> Interval:
        """The score's 95% interval."""
        return self.result.intervals.score

    @property
    def sides(self) -> dict[str, float]:
        return {name: side.value for name, side in self.result.sides.items()}

    @property
    def metrics(self) -> dict[str, Any]:
        """The kind's other figures."""
        return self.kind.metrics(self.result.totals)

    def rows(self) -> list[dict[str, Any]]:
        """For each case in order: its id, verdict, correct, groups, answer as read, flags and detail."""
        kind, groups = self.kind, self.pack.metadata.map(lambda case: case.labels)
        return [
            {
                "id": case_id,
                "verdict": judgement.verdict,
                "correct": judgement.correct,
                "groups": dict(labels),
                "answer": kind.answer_as_read(judgement) if judgement.evidence else None,
                "flags": list(judgement.flags),
                "detail": judgement.detail,
            }
            for (case_id, case, judgement), labels in zip(self._all(), groups, strict=True)
            if case.pool is self.pool
        ]

    def as_json(self) -> dict[str, Any]:
        """What `minrank score --json` prints."""
        return self.report.public_json()

    def json_pieces(self) -> Iterator[str]:
        """`as_json` as indented text, with no more than a few thousand cases in memory at once."""
        pools = dict.fromkeys((Pool.PUBLIC, self.pool), ())
        document, mark = (
            self.evaluation.report.with_cases(self.kind, pools).public_json(),
            os.urandom(16).hex(),
        )
        for part in filter(None, (document, document.get("private"))):
            part["cases"] = [mark]
            del part["withheld"]
        first, *rest = json.dumps(document, indent=2).split(f'"{mark}"')
        yield first
        for pool, after in zip(pools, rest, strict=True):
            cases = self._cases_as_json(pool, "\n" + " " * (4 if pool is Pool.PUBLIC else 6))
            yield from iter(lambda: "".join(islice(cases, _CASES_IN_A_PIECE)), "")  # noqa: B023 (used at once)
            yield after

    def _cases_as_json(self, pool: Pool, newline: str) -> Iterator[str]:
        """Cases that differ only in their id and fingerprint are written out once."""
        metadata, judged, sides = self.pack.metadata, self.judgements, self.evaluation.report.pool(pool).sides
        columns = (metadata, judged.outcomes, judged.details, judged.evidence)
        is_alike, written, comma = not isinstance(judged.outcomes, Estimated), dict[Any, str](), ""
        codes = zip(*(column.codes for column in columns), strict=True)
        rows = zip(count(), self.pack.ids, self.pack.fingerprints().values(), codes)
        for at, case_id, fingerprint, code in compress(rows, metadata.map(lambda case: case.pool is pool)):
            if (middle := written.get(code)) is None:
                case = CaseReport.of("", metadata[at], judged[at], sides, self.kind).model_dump(mode="json")
                middle = json.dumps(case, indent=2).removeprefix('{\n  "id": ""')[:-2].replace("\n", newline)
                if is_alike and len(written) < _CASES_IN_A_PIECE:
                    written[code] = middle
            yield (
                f'{comma}{{{newline}  "id": {json.dumps(case_id)}{middle},'
                f'{newline}  "fingerprint": "{fingerprint}"{newline}}}'
            )
            comma = f",{newline}"

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        cases = counted(self.result.totals.cases, "case")
        return printable(
            f"<Report of {self.submission_name} on {self.atlas_name}: {figure(self.score)}, {cases}>"
        )

    def _repr_html_(self) -> str:
        from scoring.reports.markup import templates  # Jinja is slow to import.

        usage = self.evaluation.report.usage
        remarks = [*self._figures(), *self.remarks, *([usage.sentence()] if usage else []), *self.warnings]
        return templates.get_template("notebook.html").render(
            run=self,
            result=self.result,
            sides=shown_sides(self.result),
            side_tally=side_tally,
            remarks=dict.fromkeys(remarks),
            cases=self._listed(self.wrong()[:_CASES_IN_A_NOTEBOOK]),
        )

    @cached_property
    def kind(self) -> Kind[Any]:
        outline = self.pack.outline
        return get_kind(outline.kind).with_rules(self.evaluation.report.rules).for_atlas(outline)

    @property
    def outline(self) -> Outline:
        return self.pack.outline.of(self.pool)

    @property
    def result(self) -> PoolReport:
        return self.evaluation.report.pool(self.pool)

    @property
    def breakdowns(self) -> Breakdowns:
        return self.evaluation.breakdowns[self.pool]

    @cached_property
    def cases(self) -> list[tuple[Case, Judgement]]:
        judged = zip(self.pack.cases(), self.judgements, strict=True)
        return [(case, judgement) for case, judgement in judged if case.pool is self.pool]

    @cached_property
    def report(self) -> Report:
        """As the API gives it: the private pool is added under its own key, and only when it is asked for."""
        judged = {
            pool: self._judged(positions_in(self.pack.metadata, pool)) for pool in (Pool.PUBLIC, self.pool)
        }
        return self.evaluation.report.with_cases(self.kind, judged, self.pack.fingerprints())

    def _all(self) -> Iterator[tuple[str, CaseMetadata, Judgement]]:
        return zip(self.pack.ids, self.pack.metadata, self.judgements, strict=True)

    def _judged(self, positions: Iterable[int]) -> Iterator[tuple[str, CaseMetadata, Judgement]]:
        ids, metadata = self.pack.ids, self.pack.metadata
        return ((ids[at], metadata.at(at), self.judgements.at(at)) for at in positions)

    def _listed(self, positions: Iterable[int]) -> list[CaseReport]:
        return [CaseReport.of(*each, self.result.sides, self.kind) for each in self._judged(positions)]

    def pictures(self) -> list[Block]:
        return self.kind.show_results(
            self.judgements.outcomes.take(positions_in(self.pack.metadata, self.pool))
        )

    def wrong(self) -> list[int]:
        """The positions of the pool's wrong cases, from the weakest side."""
        outcomes, sides = self.judgements.outcomes, self.result.sides
        found = outcomes.where(lambda each: not each.correct)
        if self.pack.outline.has_private_cases:
            found = list(
                compress(found, self.pack.metadata.map(lambda case: case.pool is self.pool).take(found))
            )
        ranks = list(outcomes.map(lambda each: weakest_failed(each, sides)))
        return sorted(found, key=ranks.__getitem__)

    @property
    def remarks(self) -> list[str]:
        kind, totals = self.kind, self.result.totals
        report = self.evaluation.report
        hints = [
            *kind.hints(totals),
            *report.hints,
            NONDETERMINISTIC if report.nondeterministic else "",
        ]
        return list(filter(None, [*hints, *kind.remarks(totals), report.read_as]))

    @property
    def notes(self) -> list[str]:
        """About the atlas."""
        private = self.pack.outline.pools.get(Pool.PRIVATE) if self.pool is Pool.PUBLIC else None
        left_out = (
            [f"Private cases, left out unless --private is given: {private.cases:,}."] if private else []
        )
        caveats = self.kind.caveats(self.outline)
        return [*self.outline.notes, *caveats, *left_out]

    def text(self, known_failures: Container[str] = ()) -> str:
        """It looks only at the few cases that it shows, since there may be a million."""
        wrong, ids = self.wrong(), self.pack.ids
        if known_failures:
            wrong = [at for at in wrong if ids[at] not in known_failures]
        at = next((at for at in wrong if self.judgements.outcomes[at].sides), None)
        shown = () if at is None else excerpts(self.pack, self.pack.cases()[at], self.judgements[at])
        report = self.evaluation.report
        return report_text(
            report if self.pool is Pool.PRIVATE else report.model_copy(update={"private": None}),
            self.pool,
            listing=CaseListing(self.result.totals.cases, len(wrong), self._listed(wrong[:LISTED_CASES])),
            remarks=[*self._figures(), *self.remarks],
            closing=[*shown, "", *self.notes],
        )

    def _figures(self) -> Iterator[str]:
        kind, totals = self.kind, self.result.totals
        for name, value in kind.figures(totals).items():
            if isinstance(value, float):
                yield f"{name} {metric(value)}"
            # Any other count is one of the flags below, or their sum.
            elif value and name in kind.metrics(totals) and name not in kind.flags:
                yield f"{value:,} {kind.term(name).title}"
        for flag in kind.flags:
            if flag in totals.counts:
                yield f"{totals.counts[flag]:,} {kind.term(flag).title}"


def excerpts(pack: Pack, case: Case, judgement: Judgement) -> Iterator[str]:
    """The start of what the site would show of one case."""
    kind = get_kind(pack.outline.kind)
    blocks = kind.show_case(pack, case, judgement.evidence, kind.view())
    for at, block in enumerate(blocks):
        # The first block is the case itself, and its being empty may be the whole point of it.
        if isinstance(block, Listing) and (block.text or at == 0):
            yield f"\n{case.id}, {block.caption}" + (f" ({block.note})" if block.note else "")
            yield indent("\n".join(block.text.split("\n")[:_SHOWN_LINES]).rstrip(), "    ")


def case_text(pack: Pack, case: Case, judgement: Judgement) -> str:
    verdict = get_kind(pack.outline.kind).term(judgement.verdict).title
    first = f"{case.id}: {'right' if judgement.correct else 'wrong'} ({verdict}). {judgement.detail}"
    return printable("\n".join([first.strip(), *excerpts(pack, case, judgement)]))
