"""What changed between two reports."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from math import fsum
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Any, NamedTuple, Self

from scoring.core.cases import CaseMetadata, Estimate, Judgement, Pool, Tally
from scoring.core.display import MANY_SIDES, counted, figure
from scoring.core.errors import InputError
from scoring.core.report import CaseReport, PoolReport, Report, Side, tallies_by_side
from scoring.core.statistics import ALPHA
from scoring.evaluation.comparison import Change, compare
from scoring.evaluation.differences import take_pairs
from scoring.evaluation.results import outcomes_of
from scoring.reports.text import WEAKEST_SIDES, in_words

_LISTED_CASES = 40
_WORST_FIRST = (Change.BROKEN, Change.WORSE, Change.FIXED, Change.BETTER)


class Pair(NamedTuple):
    before: CaseReport
    after: CaseReport


@dataclass(frozen=True)
class Differences:
    before: PoolReport
    after: PoolReport
    changes: dict[Change, list[Pair]]
    chance: float | None
    """None if the site withheld cases from a report."""
    tested: str
    """What the chance is about: the "score", or else the "cases right" where they have no full tallies."""
    warnings: list[str]

    @classmethod
    def between(
        cls,
        paths: Sequence[Path],
        reports: Sequence[Report],
        *,
        private: bool,
        shared_cases: bool,
        by_id: bool,
    ) -> Self:
        """The reports, with their cases, before and after. Messages call them by the paths."""
        (first, second), (old, new) = paths, reports
        if old.digest != new.digest and not shared_cases:
            raise InputError(
                f"{first} and {second} are of different atlases, with the digests {old.digest[:12]} and "
                f"{new.digest[:12]}. Score both against the same one, or add --shared-cases."
            )
        before, after = _pool(old, first, private), _pool(new, second, private)
        same_cases = sorted(case.id for case in before.cases) == sorted(case.id for case in after.cases)
        warnings, names = [], f"{first} and {second}"
        if partial := bool(before.withheld or after.withheld):
            before, after, warning = _on_listed_cases(before, after, names, old.digest == new.digest)
            warnings.append(warning)
        elif shared_cases and (old.digest != new.digest or not same_cases):
            by_id |= old.digest == new.digest
            before, after, warning = _on_shared_cases(before, after, first, second, by_id=by_id)
            warnings.append(warning)
        elif not same_cases:
            raise InputError(
                f"{first} and {second} do not cover the same cases. Score both with the same private cases."
            )
        if unshared := sorted(before.sides.keys() ^ after.sides.keys()):
            if not (shared := before.sides.keys() & after.sides.keys()):
                raise InputError(f"{first} and {second} have no side in common. Score both again.")
            before, after = _narrowed(before, shared), _narrowed(after, shared)
            warnings.append(
                f"Only one report has {' or '.join(unshared)}, so the scores and cases are compared on the "
                "sides that both have. Score both again to compare them in full."
            )
        earlier = {case.id: case for case in before.cases}
        pairs = [Pair(earlier[case.id], case) for case in after.cases]
        add_up = partial or (before.cases_add_up and after.cases_add_up)
        tallied = add_up and _shared_sides(pairs) == after.sides.keys()
        estimated = bool(pairs) and all(case.estimate for pair in pairs for case in pair)
        olds = outcomes_of(_judgement(pair.before, tallied=tallied, estimated=estimated) for pair in pairs)
        news = outcomes_of(_judgement(pair.after, tallied=tallied, estimated=estimated) for pair in pairs)
        found = compare(olds.pair(news).map(lambda both: _metadata(*both)), olds, news, Pool.PUBLIC, "")
        changes: dict[Change, list[Pair]] = {change: [] for change in _WORST_FIRST}
        for position, change in found.changes.items():
            changes[change].append(pairs[position])
        settings = {
            "tracks": (old.track, new.track),
            "rules": (old.rules, new.rules),
            "scorer's revisions": (old.revision, new.revision),
        }
        warnings += [f"The {name} differ: {a} and {b}." for name, (a, b) in settings.items() if a != b]
        chance = None if partial else found.chance
        return cls(
            before, after, changes, chance, "score" if tallied or estimated else "cases right", warnings
        )

    @property
    def score_fell(self) -> bool:
        return self.after.score < self.before.score

    @property
    def a_case_got_worse(self) -> bool:
        return bool(self.changes[Change.BROKEN] or self.changes[Change.WORSE])

    @property
    def mixed_news(self) -> str:
        """A sentence, if the score rose or held although cases got worse."""
        if self.score_fell or not self.a_case_got_worse:
            return ""
        worse = {"broke": self.changes[Change.BROKEN], "got worse": self.changes[Change.WORSE]}
        cases = " and ".join(f"{counted(len(pairs), 'case')} {how}" for how, pairs in worse.items() if pairs)
        return f"The score {'rose' if self.after.score > self.before.score else 'is the same'}, but {cases}."

    @property
    def significant(self) -> bool:
        if self.chance is None:
            raise InputError(
                "A paired test needs every case, and the site withheld some. Use --fail-on score."
            )
        return self.chance < ALPHA

    def as_json(self) -> dict[str, Any]:
        return {
            "score": {"before": self.before.score, "after": self.after.score},
            "sides": {
                name: {"before": self.before.sides[name].value, "after": side.value}
                for name, side in self.after.sides.items()
            },
            "p_value": self.chance,
            "tested": self.tested,
            **{
                change.value: [{"id": a.id, "before": a.verdict, "after": b.verdict} for a, b in pairs]
                for change, pairs in self.changes.items()
            },
        }

    def lines(self) -> Iterator[str]:
        values = [("score", self.before.score, self.after.score)]
        sides = [(name, self.before.sides[name].value, side.value) for name, side in self.after.sides.items()]
        if is_cut := len(sides) > MANY_SIDES:
            moved = sorted(
                (each for each in sides if each[1] != each[2]), key=lambda each: -abs(each[2] - each[1])
            )
            weakest = (min(sides, key=itemgetter(column)) for column in (2, 1))
            sides = list(dict.fromkeys([*weakest, *moved[:WEAKEST_SIDES]]))
        values += sides
        width = max(len(name) for name, _, _ in values) + 2
        for name, old, new in values:
            gap = ("+" if new > old else "-") + figure(abs(new - old)) if new != old else "the same"
            yield f"{name:<{width}}{figure(old)} -> {figure(new)}  {gap}"
        if is_cut:
            yield f"Of {len(self.after.sides):,} sides, these are the weakest and the most changed."
        for change, pairs in self.changes.items():
            if pairs:
                yield ""
            for a, b in pairs[:_LISTED_CASES]:
                detail = "" if b.correct else b.detail
                yield f"{change}: {b.id}  {_result(a)} -> {_result(b)}  {detail}".rstrip()
            if len(pairs) > _LISTED_CASES:
                yield f"and {len(pairs) - _LISTED_CASES:,} more {change}; --json lists every case"
        counts = ", ".join(
            f"{len(pairs):,} {change}"
            for change, pairs in self.changes.items()
            if pairs or change in (Change.BROKEN, Change.FIXED)
        )
        if self.after.cases:
            yield ""
            yield f"Of {counted(len(self.after.cases), 'case')}: {counts}."
        if self.chance is None:
            return
        chance = "p is under 0.001" if self.chance < 0.001 else f"p is about {self.chance:.2g}"
        verdict = "more than chance explains" if self.significant else "no more than chance could explain"
        yield f"Paired test of the {self.tested}: {chance}. The gap is {verdict}."


def _pool(report: Report, path: Path, private: bool) -> PoolReport:
    if not private:
        return report
    if not report.private:
        raise InputError(f"{path} has no private cases. Make it with minrank score --private --json.")
    return report.private


def _on_listed_cases(
    before: PoolReport, after: PoolReport, names: str, same_atlas: bool
) -> tuple[PoolReport, PoolReport, str]:
    """For reports from which a site withheld cases. The scores stay, and a sentence says what is left out."""
    sizes = {len(report.cases) + report.withheld for report in (before, after)}
    if not same_atlas or len(sizes) > 1:
        raise InputError(
            f"{names} do not cover the same cases, and the site withheld the closed ones. "
            "Fetch both reports again, so that they are on the atlas's live version."
        )
    listed = {case.id for case in before.cases} & {case.id for case in after.cases}
    before, after = (
        report.model_copy(update={"cases": [case for case in report.cases if case.id in listed]})
        for report in (before, after)
    )
    warning = (
        f"The site withheld {counted(sizes.pop() - len(listed), 'closed case')}. The scores cover "
        "every case, but the changes do not. For a paired test, compare the two on the site."
    )
    return before, after, warning


def _on_shared_cases(
    before: PoolReport, after: PoolReport, first: Path, second: Path, *, by_id: bool
) -> tuple[PoolReport, PoolReport, str]:
    """Adds both up again, under the later ids. A case that has moved to another side is not shared."""
    for path, report in ((first, before), (second, after)):
        if not (by_id or all(case.fingerprint for case in report.cases)):
            raise InputError(
                f"{path} lacks fingerprints of its cases, so it cannot show which are unchanged. "
                "Make it again with minrank score --json, or add --by-id if no id has changed its meaning."
            )
    names = f"{first} and {second}"
    if not (before.cases_add_up and after.cases_add_up):
        raise InputError(f"{names} do not give each case's tallies, so a part of them cannot be added up.")
    # An id may be a position. It only chooses among cases whose content is equal.
    keys = [attrgetter("id")] if by_id else [attrgetter("id", "fingerprint"), attrgetter("fingerprint")]
    olds, news = ({case.id: case for case in report.cases} for report in (before, after))
    pairs = [
        (old.model_copy(update={"id": new.id}), new)
        for key in keys
        for old, new in take_pairs(olds, news, key)
        if old.sides.keys() == new.sides.keys() or old.sides.keys() & new.sides.keys()
    ]

    def part(report: PoolReport, cases: list[CaseReport]) -> PoolReport:
        by_side = tallies_by_side(cases)
        sides = {
            name: Side(right=fsum(each.right for each in tallies), total=fsum(each.total for each in tallies))
            for name in report.sides
            if (tallies := by_side[name])
        }
        if not sides:
            raise InputError(f"{names} share no case that counts toward a side.")
        return _rescored(report, sides, cases)

    kept, same = len(pairs), "id" if by_id else "content"
    warning = (
        f"Compared on the {counted(kept, 'case')} with the same {same} and sides in both. That leaves out "
        f"{len(before.cases) - kept:,} of {first} and {len(after.cases) - kept:,} of {second}."
    )
    return part(before, [old for old, _ in pairs]), part(after, [new for _, new in pairs]), warning


def _narrowed(report: PoolReport, kept: Set[str]) -> PoolReport:
    """Keeps only the given sides. A case that was wrong only on the others counts as right."""

    def narrow(case: CaseReport) -> CaseReport:
        failed = {name for name, tally in case.sides.items() if tally.right < tally.total}
        correct = case.correct or (bool(failed) and failed.isdisjoint(kept))
        sides = {name: tally for name, tally in case.sides.items() if name in kept}
        return case.model_copy(update={"sides": sides, "correct": correct})

    sides = {name: side for name, side in report.sides.items() if name in kept}
    return _rescored(report, sides, list(map(narrow, report.cases)))


def _rescored(report: PoolReport, sides: dict[str, Side], cases: list[CaseReport]) -> PoolReport:
    score = min(side.value for side in sides.values())
    return report.model_copy(update={"score": score, "sides": sides, "cases": cases})


def _shared_sides(pairs: list[Pair]) -> set[str]:
    return {side for before, after in pairs for side in before.sides if side in after.sides}


def _result(case: CaseReport) -> str:
    if case.estimate and case.correct:
        return f"off by {abs(case.estimate.predicted - case.estimate.actual):.6g}"
    return in_words(case.verdict)


def _judgement(case: CaseReport, *, tallied: bool, estimated: bool) -> Judgement:
    if estimated and (found := case.estimate):
        estimate = Estimate(found.actual, found.predicted)
        return Judgement(case.verdict, case.correct, {found.side: Tally(0, 1)}, estimate=estimate)
    if tallied:
        return case.outcome()
    return Judgement(case.verdict, case.correct, {"right": Tally(case.correct, 1)})


def _metadata(old: Judgement, new: Judgement) -> CaseMetadata:
    """A report does not have the least that each total can be. The smaller of the two does as well."""
    return CaseMetadata(
        {s: min(t.total, new.sides[s].total) for s, t in old.sides.items() if s in new.sides}, {}
    )
