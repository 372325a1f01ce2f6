"""Gives a reader the cases' content and a run's output, as far as their permissions go.

Boards read only ids, titles, groups and verdicts, through `Board.reader`. Manage checks its own permissions,
and so do challenges, in `challenges/sending.py` and `web/views/challenges.py`.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.submissions.models import LAST_CASE, Run
from leaderboard.submissions.permissions import AtlasPermissions, is_open, metadata_in
from scoring.atlas.challenges.cases import FOUND_BY
from scoring.atlas.pack import Pack
from scoring.core.blocks import Block
from scoring.core.cases import Case, CaseMetadata, Judgement, Pool
from scoring.core.report import Report
from scoring.core.totals import Totals, add_up, pair_up
from scoring.evaluation.comparison import Change, Comparison, compare
from scoring.kind import Content
from scoring.reports.result import ShownCase

_FEWEST_AT_ONCE, _PASSES = 200, 20
"""`every_case` holds the judgements of some cases at a time, and has one file of results open."""


@dataclass(frozen=True)
class ShownAnswer:
    """A case apart from any submission."""

    id: str
    position: int
    title: str
    notes: Mapping[str, str]
    metadata: CaseMetadata
    open: bool
    blocks: list[Block] | None
    """Its content and right answer, or None if the user may not see them."""


def public_notes(notes: Mapping[str, str]) -> dict[str, str]:
    """A stored version never changes, and may name a case's finder by their email address."""
    return {
        heading: re.sub(r"^\S*@[^\s,]*", "an entrant", text) if heading == FOUND_BY else text
        for heading, text in notes.items()
    }


def open_case_files(atlas: Atlas) -> Iterator[tuple[str, Content]]:
    with atlas.version.open_pack() as pack:
        yield from atlas.version.kind.export(pack, (case for case in pack.cases() if is_open(atlas, case)))


def question_files(version: AtlasVersion) -> Iterator[tuple[str, Content]]:
    with version.open_pack() as pack:
        yield from version.kind.questions(pack)


def example_files(version: AtlasVersion) -> Iterator[tuple[str, Content]]:
    with version.open_pack() as pack:
        yield version.kind.example_name, version.kind.example(pack)


@dataclass(frozen=True)
class VisibleResults:
    """A run's results, without what the user may not see."""

    permissions: AtlasPermissions

    def compare(
        self, before: Run, after: Run, pool: Pool, facet: str
    ) -> tuple[Comparison, Counter[Change], list[str]]:
        """Two runs on one version, how many of all its cases changed, and the ids by position.

        Only the ids of the comparison's `changes` may be shown.
        """
        self.permissions.pool(after.version, pool)
        with (
            after.version.open_pack() as pack,
            before.open_results() as old,
            after.open_results() as new,
        ):
            found = compare(pack.metadata, old.verdicts_only, new.verdicts_only, pool, facet)
            changes = {at: each for at, each in found.changes.items() if self._lists(pack.metadata[at], pool)}
            groups = self.permissions.groups(after.version, pool, facet, found.by_group)
            shown = replace(found, changes=changes, by_group={name: found.by_group[name] for name in groups})
            return shown, Counter(found.changes.values()), pack.ids

    def groups(self, run: Run, pool: Pool, facet: str) -> list[str]:
        """In natural order."""
        self.permissions.pool(run.version, pool)
        return self.permissions.groups(run.version, pool, facet, run.groups(pool, facet))

    def breakdown(self, run: Run, pool: Pool, facet: str, names: Iterable[str]) -> dict[str, Totals]:
        """The totals of those of the groups that exist, and that they may see."""
        self.permissions.pool(run.version, pool)
        return run.breakdown(pool, facet, self.permissions.groups(run.version, pool, facet, names))

    def listed_totals(self, run: Run, pool: Pool, wanted: Callable[[CaseMetadata], bool]) -> Totals:
        """Of the `wanted` cases that are not withheld."""
        if self.permissions.withheld(run.version, pool) == run.version.outline.of(pool).cases:
            return add_up([])
        with run.open_results() as results:
            judged = pair_up(metadata_in(run.version.pack), results.verdicts_only)
        return add_up([each for each in judged if self._lists(each.case, pool) and wanted(each.case)])

    def verdicts(self, run: Run, pool: Pool) -> Iterator[tuple[str, CaseMetadata, Judgement]]:
        """The pool's cases that are not withheld, in atlas order, with the details that they may see."""
        self.permissions.pool(run.version, pool)
        detailed = self.permissions.sees_output(run.submission)
        with run.version.open_pack() as pack, run.open_results() as results:
            for position, case_id in enumerate(pack.ids):
                if self._lists(metadata := pack.metadata[position], pool):
                    shown = detailed and self.permissions.sees_content(metadata)
                    yield (
                        case_id,
                        metadata,
                        results[position] if shown else results.verdicts_only[position],
                    )

    def report(self, run: Run) -> Report:
        """What `minrank score` would give, less what they may not see."""
        self.permissions.pool(run.version)
        cases = {pool: self.verdicts(run, pool) for pool in self.permissions.pools(run.version)}
        # A fingerprint lets a guess at a case be checked, so it is as secret as the content.
        with run.version.open_pack() as pack:
            fingerprints = {
                case_id: fingerprint
                for at, (case_id, fingerprint) in enumerate(pack.fingerprints().items())
                if self.permissions.sees_content(pack.metadata[at])
            }
        report = run.report.with_cases(run.version.kind, cases, fingerprints)
        for result in filter(lambda each: each.withheld, map(report.pool, cases)):
            # With a sample for each case, a list of the samples' scores would be one of verdicts.
            for name in [name for name, value in result.metrics.items() if isinstance(value, list)]:
                del result.metrics[name]
        return report

    def pictures(self, run: Run, pool: Pool) -> list[Block]:
        """Of the cases whose answers they see. A picture of all would tell of the closed ones."""
        permissions = self.permissions
        if not permissions.sees_output(run.submission):
            return []
        metadata = metadata_in(run.version.pack)
        if not (seen := metadata.where(lambda case: case.pool is pool and permissions.sees_content(case))):
            return []
        with run.open_results() as results:
            return run.version.kind.show_results(results.verdicts_only.take(seen))

    def first_output(self, run: Run) -> ShownCase | None:
        """The first wrong case on which they may see what the submission did."""
        if not (self.permissions.sees_file(run.submission) and self.permissions.pools(run.version)):
            return None
        with run.version.open_pack() as pack, run.open_results() as results:
            metadata = metadata_in(run.version.pack)
            for position in range(run.version.outline.cases):
                shown = self.permissions.sees_content(metadata[position])
                if shown and not results.verdicts_only[position].correct:
                    view = self.permissions.atlas.kind.view()
                    return self._show(pack, run, pack.cases()[position], results[position], view)
        return None

    def cases(
        self,
        run: Run,
        pool: Pool,
        wanted: Callable[[CaseMetadata, Judgement], bool],
        window: slice,
        view: str,
    ) -> list[ShownCase]:
        """A page of the cases that are `wanted`: wrong ones first, and otherwise in atlas order.

        Blocks are slow to make, so only the first case has them, and only if it is wrong.
        """
        self.permissions.pool(run.version, pool)
        with run.version.open_pack() as pack, run.open_results() as results:
            metadata, outcomes = metadata_in(run.version.pack), results.verdicts_only
            # Each distinct pair of metadata and judgement is looked at once.
            width = len(outcomes.distinct)
            pairs, codes = np.unique(np.array(metadata.codes) * width + outcomes.codes, return_inverse=True)
            chosen, right = np.zeros((2, pairs.size), bool)
            for at, pair in enumerate(map(int, pairs)):
                about, judgement = metadata.distinct[pair // width], outcomes.distinct[pair % width]
                chosen[at], right[at] = (
                    self._lists(about, pool) and wanted(about, judgement),
                    judgement.correct,
                )
            positions = [np.flatnonzero(some[codes]) for some in (chosen & ~right, chosen & right)]
            shown: list[ShownCase] = []
            for position in np.concatenate(positions)[window].tolist():
                case = pack.cases()[position]
                if shown or outcomes[position].correct:
                    shown.append(self._named(case, outcomes[position]))
                else:
                    shown.append(self._show(pack, run, case, results[position], view))
            return shown

    def case(self, run: Run, case_id: str, view: str) -> ShownCase | None:
        with run.version.open_pack() as pack, run.open_results() as results:
            position = pack.position(case_id)
            if position is None or not self._has_page(case := pack.case(case_id), run.version):
                return None
            return self._show(pack, run, case, results[position], view)

    def answer(self, case_id: str) -> ShownAnswer | None:
        """None if the live version has no such case, or its results are hidden from the user."""
        version = self.permissions.atlas.version
        with version.open_pack() as pack:
            position = pack.position(case_id)
            if position is None or not self._has_page(case := pack.cases()[position], version):
                return None
            return self._answer(pack, case, position)

    def case_files(self, case_id: str) -> list[tuple[str, bytes]]:
        """Empty unless the user may see the case's content and answer."""
        with self.permissions.atlas.version.open_pack() as pack:
            return [] if pack.position(case_id) is None else self._files(pack, pack.case(case_id))

    def every_case(
        self, pool: Pool, runs: Sequence[Run]
    ) -> Iterator[tuple[ShownAnswer, list[tuple[str, bytes]], dict[Run, ShownCase]]]:
        """Each of the live pool's cases that has a page, with its files and the runs that are wrong on it."""
        version, view = self.permissions.atlas.version, self.permissions.atlas.kind.view()
        self.permissions.pool(version, pool)
        with version.open_pack() as pack:
            listed = pack.metadata.where(lambda case: self._lists(case, pool))
            step = max(_FEWEST_AT_ONCE, len(listed) // _PASSES)
            for start in range(0, len(listed), step):
                wrong: dict[int, dict[Run, Judgement]] = {at: {} for at in listed[start : start + step]}
                for run in runs:
                    with run.open_results() as results:
                        for at, found in wrong.items():
                            if not results.verdicts_only[at].correct:
                                found[run] = results[at]
                for at, found in wrong.items():
                    case = pack.cases()[at]
                    shown = {run: self._show(pack, run, case, each, view) for run, each in found.items()}
                    yield self._answer(pack, case, at), self._files(pack, case), shown

    def last_case(self, run: Run) -> ShownCase | None:
        """The case on which a refused run was stopped."""
        if not run.last_case_json:
            return None
        case_id, judgement = LAST_CASE.validate_python(run.last_case_json)
        with run.version.open_pack() as pack:
            case = pack.case(case_id)
            if not (self.permissions.manages or self._lists(case.metadata, Pool.PUBLIC)):
                return None
            return self._show(pack, run, case, judgement, self.permissions.atlas.kind.view())

    def _answer(self, pack: Pack, case: Case, position: int) -> ShownAnswer:
        kind, opened = self.permissions.atlas.kind, self.permissions.sees_as_open(case)
        blocks = kind.show_answer(pack, case) if self.permissions.sees_content(case) else None
        return ShownAnswer(
            case.id, position, case.title, public_notes(case.notes), case.metadata, opened, blocks
        )

    def _files(self, pack: Pack, case: Case) -> list[tuple[str, bytes]]:
        files = (
            self.permissions.atlas.kind.case_files(pack, case) if self.permissions.sees_content(case) else ()
        )
        return [(name, each if isinstance(each, bytes) else b"".join(each)) for name, each in files]

    def _lists(self, case: CaseMetadata, pool: Pool) -> bool:
        return case.pool is pool and self.permissions.sees_verdict(case)

    def _has_page(self, case: Case, version: AtlasVersion) -> bool:
        return case.pool in self.permissions.pools(version) and self.permissions.sees_verdict(case)

    def _named(self, case: Case, judgement: Judgement) -> ShownCase:
        shown = ShownCase.of(self.permissions.atlas.kind, case, judgement.verdict_only())
        return replace(shown, notes=public_notes(case.notes), open=self.permissions.sees_as_open(case))

    def _show(self, pack: Pack, run: Run, case: Case, judgement: Judgement, view: str) -> ShownCase:
        kind, shown = self.permissions.atlas.kind, self._named(case, judgement)
        blocks = kind.show_verdict(shown.judgement, view)
        if not self.permissions.sees_content(case):
            return replace(shown, blocks=blocks)
        if self.permissions.sees_output(run.submission):
            shown, evidence = replace(shown, judgement=judgement), judgement.evidence
        else:
            evidence = kind.public_evidence(case, judgement.evidence)
        return replace(shown, blocks=kind.show_case(pack, case, evidence, view) + blocks)
