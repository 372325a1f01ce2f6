"""Gives a reader the cases' content and a run's output, as far as their permissions go.

Boards read only ids, titles, groups and verdicts. Manage checks its own permissions, and so do challenges,
in `challenges/sending.py` and `web/views/challenges.py`.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from leaderboard.atlases.models import Atlas
from leaderboard.storage.files import local_copy
from leaderboard.submissions.models import LAST_CASE, Run
from leaderboard.submissions.permissions import AtlasPermissions, is_open
from scoring.atlas.cases import Case, CaseMetadata, Categorical, Judgement, Pool
from scoring.atlas.pack import Pack
from scoring.evaluation.comparison import Comparison, compare
from scoring.presentation import Content
from scoring.reports.blocks import Block
from scoring.reports.model import Report


@dataclass(frozen=True)
class ShownCase:
    id: str
    title: str
    notes: Mapping[str, str]
    groups: Mapping[str, str]
    open: bool
    judgement: Judgement
    blocks: list[Block] | None
    """None when they are left to the case's own page."""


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


def open_case_files(atlas: Atlas) -> Iterator[tuple[str, Content]]:
    with atlas.version.open_pack() as pack:
        yield from atlas.kind.presentation.export(
            pack, (case for case in pack.cases() if is_open(atlas, case))
        )


def question_files(atlas: Atlas) -> Iterator[tuple[str, Content]]:
    with atlas.version.open_pack() as pack:
        yield from atlas.kind.presentation.questions(pack)


def example_files(atlas: Atlas) -> Iterator[tuple[str, Content]]:
    with atlas.version.open_pack() as pack:
        yield atlas.kind.presentation.example_name, atlas.version.presentation.example(pack)


@lru_cache(maxsize=16)
def _metadata_in(stored_pack: str) -> Categorical[CaseMetadata]:
    with local_copy(stored_pack) as path, Pack(path) as pack:
        return pack.metadata


@dataclass(frozen=True)
class VisibleResults:
    """A run's results, without what the user may not see."""

    permissions: AtlasPermissions

    def compare(self, before: Run, after: Run, pool: Pool, facet: str) -> tuple[Comparison, list[str]]:
        """Two runs on one version, with the ids of its cases. Only the ids of changes may be shown."""
        self.permissions.pool(after.version, pool)
        with (
            after.version.open_pack() as pack,
            before.open_results() as old,
            after.open_results() as new,
        ):
            return compare(pack.metadata, old.verdicts_only, new.verdicts_only, pool, facet), pack.ids

    def verdicts(self, run: Run, pool: Pool) -> Iterator[tuple[str, CaseMetadata, Judgement]]:
        """Each case of the pool, in atlas order, with its detail where they may see that."""
        self.permissions.pool(run.version, pool)
        detailed = self.permissions.sees_output(run.submission)
        with run.version.open_pack() as pack, run.open_results() as results:
            for position, case_id in enumerate(pack.ids):
                if (metadata := pack.metadata[position]).pool is pool:
                    shown = detailed and self.permissions.sees_content(metadata)
                    yield (
                        case_id,
                        metadata,
                        results[position] if shown else results.verdicts_only[position],
                    )

    def report(self, run: Run) -> Report:
        """What `minrank score` would give, less what they may not see."""
        self.permissions.pool(run.version)
        cases = {
            pool: ((case_id, judgement) for case_id, _, judgement in self.verdicts(run, pool))
            for pool in self.permissions.pools(run.version)
        }
        return run.report.with_cases(self.permissions.atlas.kind, cases)

    def first_output(self, run: Run) -> ShownCase | None:
        """The first wrong case on which they may see what the submission did."""
        if not (self.permissions.sees_file(run.submission) and self.permissions.pools(run.version)):
            return None
        with run.version.open_pack() as pack, run.open_results() as results:
            metadata = _metadata_in(run.version.pack)
            for position in range(run.version.outline.cases):
                shown = self.permissions.sees_content(metadata[position])
                if shown and not results.verdicts_only[position].correct:
                    view = self.permissions.atlas.kind.presentation.view()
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
            metadata, outcomes = _metadata_in(run.version.pack), results.verdicts_only
            # Each distinct pair of metadata and judgement is looked at once.
            width = len(outcomes.distinct)
            pairs, codes = np.unique(np.array(metadata.codes) * width + outcomes.codes, return_inverse=True)
            chosen, right = np.zeros((2, pairs.size), bool)
            for at, pair in enumerate(map(int, pairs)):
                about, judgement = metadata.distinct[pair // width], outcomes.distinct[pair % width]
                chosen[at], right[at] = about.pool is pool and wanted(about, judgement), judgement.correct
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
            if position is None or (case := pack.case(case_id)).pool not in self.permissions.pools(
                run.version
            ):
                return None
            return self._show(pack, run, case, results[position], view)

    def answer(self, case_id: str) -> ShownAnswer | None:
        """None if the live version has no such case, or its results are hidden from the user."""
        atlas = self.permissions.atlas
        with atlas.version.open_pack() as pack:
            position = pack.position(case_id)
            if position is None or (case := pack.cases()[position]).pool not in self.permissions.pools(
                atlas.version
            ):
                return None
            opened = self.permissions.sees_as_open(case)
            blocks = (
                atlas.kind.presentation.show_answer(pack, case)
                if self.permissions.sees_content(case)
                else None
            )
            return ShownAnswer(case.id, position, case.title, case.notes, case.metadata, opened, blocks)

    def case_files(self, case_id: str) -> list[tuple[str, bytes]]:
        """Empty unless the user may see the case's content and answer."""
        atlas = self.permissions.atlas
        with atlas.version.open_pack() as pack:
            if pack.position(case_id) is None:
                return []
            if not self.permissions.sees_content(case := pack.case(case_id)):
                return []
            files = atlas.kind.presentation.case_files(pack, case)
            return [(name, each if isinstance(each, bytes) else b"".join(each)) for name, each in files]

    def last_case(self, run: Run) -> ShownCase | None:
        """The case on which a refused run was stopped."""
        if not run.last_case_json:
            return None
        case_id, judgement = LAST_CASE.validate_python(run.last_case_json)
        with run.version.open_pack() as pack:
            case = pack.case(case_id)
            if case.pool is Pool.PRIVATE and not self.permissions.manages:
                return None
            return self._show(pack, run, case, judgement, self.permissions.atlas.kind.presentation.view())

    def _named(self, case: Case, judgement: Judgement) -> ShownCase:
        opened = self.permissions.sees_as_open(case)
        return ShownCase(
            case.id, case.title, case.notes, case.metadata.labels, opened, judgement.verdict_only(), None
        )

    def _show(self, pack: Pack, run: Run, case: Case, judgement: Judgement, view: str) -> ShownCase:
        kind, shown = self.permissions.atlas.kind, self._named(case, judgement)
        blocks = kind.presentation.show_verdict(shown.judgement, view)
        if not self.permissions.sees_content(case):
            return replace(shown, blocks=blocks)
        if self.permissions.sees_output(run.submission):
            shown, evidence = replace(shown, judgement=judgement), judgement.evidence
        else:
            evidence = kind.presentation.public_evidence(case, judgement.evidence)
        return replace(shown, blocks=kind.presentation.show_case(pack, case, evidence, view) + blocks)
