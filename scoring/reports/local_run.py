"""A run on this machine, with all that its reports are made from."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from textwrap import indent
from typing import Any

from scoring.atlas.outline import Outline
from scoring.atlas.pack import Pack
from scoring.core.blocks import Listing
from scoring.core.cases import Case, Judgement, Pool
from scoring.core.display import metric, printable
from scoring.core.report import PoolReport, Report
from scoring.core.totals import Breakdowns
from scoring.evaluation.registry import get_kind
from scoring.evaluation.score import Evaluation
from scoring.kind import Kind
from scoring.reports.text import NONDETERMINISTIC, report_text

_SHOWN_LINES = 20


@dataclass(frozen=True)
class LocalRun:
    atlas_name: str
    submission_name: str
    pack: Pack
    evaluation: Evaluation
    judged: list[tuple[Case, Judgement]]
    """Of both pools."""
    pool: Pool
    """The one to report on."""

    @property
    def kind(self) -> Kind[Any]:
        return get_kind(self.pack.outline.kind)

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
        return [(case, judgement) for case, judgement in self.judged if case.pool is self.pool]

    @cached_property
    def report(self) -> Report:
        """As the API gives it: the private pool is added under its own key, and only when it is asked for."""
        judged = {
            pool: [(case.id, judgement) for case, judgement in self.judged if case.pool is pool]
            for pool in (Pool.PUBLIC, self.pool)
        }
        return self.evaluation.report.with_cases(self.kind.metrics, judged, self.pack.fingerprints())

    @property
    def remarks(self) -> list[str]:
        kind, totals = self.kind, self.result.totals
        report = self.evaluation.report
        hints = [
            *kind.with_rules(report.rules).hints(totals),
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
        caveats = self.kind.with_rules(self.evaluation.report.rules).caveats(self.outline)
        return [*self.outline.notes, *caveats, *left_out]

    def text(self) -> str:
        wrong = (pair for pair in self.cases if not pair[1].correct)
        first_wrong = min(wrong, key=lambda pair: not pair[1].sides, default=None)
        return report_text(
            self.report,
            self.pool,
            remarks=[*self._figures(), *self.remarks],
            closing=[*(excerpts(self.pack, *first_wrong) if first_wrong else ()), "", *self.notes],
        )

    def _figures(self) -> Iterator[str]:
        kind, totals = self.kind, self.result.totals
        for name, value in kind.figures(totals).items():
            if isinstance(value, float):
                yield f"{name} {metric(value)}"
            elif value and name != kind.sum_of_flags:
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
