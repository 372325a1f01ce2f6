"""A run on this machine, with all that its reports are made from."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from textwrap import indent
from typing import Any

from scoring.atlas.outline import Outline
from scoring.atlas.pack import Pack
from scoring.core.blocks import Listing
from scoring.core.cases import Case, Judgement, Judgements, Pool, positions_in
from scoring.core.display import metric, printable
from scoring.core.report import CaseReport, PoolReport, Report
from scoring.core.totals import Breakdowns
from scoring.evaluation.registry import get_kind
from scoring.evaluation.score import Evaluation
from scoring.kind import Kind
from scoring.reports.text import LISTED_CASES, NONDETERMINISTIC, CaseListing, report_text

_SHOWN_LINES = 20


@dataclass(frozen=True)
class LocalRun:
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
        judged = zip(self.pack.cases(), self.judgements, strict=True)
        return [(case, judgement) for case, judgement in judged if case.pool is self.pool]

    @cached_property
    def report(self) -> Report:
        """As the API gives it: the private pool is added under its own key, and only when it is asked for."""
        pools = Pool.PUBLIC, self.pool
        judged = {pool: self._verdicts(positions_in(self.pack.metadata, pool)) for pool in pools}
        return self.evaluation.report.with_cases(self.kind.metrics, judged, self.pack.fingerprints())

    def _verdicts(self, positions: Iterable[int]) -> Iterator[tuple[str, Judgement]]:
        """Each case's id and its judgement, without the evidence."""
        ids, outcomes, details = self.pack.ids, self.judgements.outcomes, self.judgements.details
        return ((ids[at], replace(outcomes[at], detail=details[at])) for at in positions)

    def _wrong(self, comes_first: Callable[[Judgement], bool]) -> Iterator[int]:
        """The positions of the pool's wrong cases."""
        outcomes = self.judgements.outcomes
        first = outcomes.where(lambda each: not each.correct and comes_first(each))
        last = outcomes.where(lambda each: not each.correct and not comes_first(each))
        return (at for at in chain(first, last) if self.pack.metadata[at].pool is self.pool)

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
        """It looks only at the few cases that it shows, since there may be a million."""
        sides = self.result.sides
        wrong = self._wrong(
            lambda each: any(total and name in sides for name, (_, total) in each.sides.items())
        )
        listed = [
            CaseReport.of(id_, each, sides) for id_, each in self._verdicts(islice(wrong, LISTED_CASES))
        ]
        at = next(self._wrong(lambda each: bool(each.sides)), None)
        shown = () if at is None else excerpts(self.pack, self.pack.cases()[at], self.judgements[at])
        report = self.evaluation.report
        return report_text(
            report if self.pool is Pool.PRIVATE else report.model_copy(update={"private": None}),
            self.pool,
            listing=CaseListing(self.result.totals.cases, self.result.totals.wrong, listed),
            remarks=[*self._figures(), *self.remarks],
            closing=[*shown, "", *self.notes],
        )

    def _figures(self) -> Iterator[str]:
        kind, totals = self.kind, self.result.totals
        for name, value in kind.figures(totals).items():
            if isinstance(value, float):
                yield f"{name} {metric(value)}"
            elif value and name in kind.metrics(totals):  # Any other count only adds up the flags below.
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
