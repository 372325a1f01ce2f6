"""Who may see what. Nothing else opens an atlas's cases or a run's results on a reader's behalf.

|         | content and answer | the upload's output or text on it | verdict, and a question to be answered |
| open    | anyone             | the upload's owner                | anyone                                 |
| closed  | nobody             | nobody                            | anyone                                 |
| private | nobody             | nobody                            | anyone; the verdict after the reveal   |

An atlas may also hide every result until the reveal, or all of itself from those who are not on its roster.
Superusers and the atlas's organisers see everything.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Self

from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, AtlasVersion, Party
from leaderboard.submissions.models import LAST_CASE, Run, Submission
from scoring.blocks import Block
from scoring.cases import Case, Judgement, Pool, Profile, Visibility
from scoring.comparison import Comparison, compare
from scoring.kind import Content
from scoring.packs import Pack
from scoring.report import Report, build_report

# Past so many characters of exhibits, a list only names its cases.
_LISTED_SIZE = 200_000


class NotFoundError(Http404):
    """It is not there, or the reader may not know that it is."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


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


def open_case_count(atlas: Atlas) -> int:
    outline = atlas.version.outline
    following = outline.cases - sum(outline.visibilities.values())
    return outline.visibilities.get(Visibility.OPEN, 0) + (
        following if atlas.visibility == Visibility.OPEN else 0
    )


def open_case_files(atlas: Atlas) -> Iterator[tuple[str, Content]]:
    with atlas.version.open_pack() as pack:
        yield from atlas.kind.export(pack, (case for case in pack.cases() if _is_open(atlas, case)))


def question_files(atlas: Atlas) -> Iterator[tuple[str, Content]]:
    with atlas.version.open_pack() as pack:
        yield from atlas.kind.questions(pack)


def example_files(atlas: Atlas) -> Iterator[tuple[str, Content]]:
    with atlas.version.open_pack() as pack:
        yield atlas.kind.example_name, atlas.kind.example(pack)


def _is_open(atlas: Atlas, case: Case | Profile) -> bool:
    return (case.visibility or atlas.visibility) == Visibility.OPEN


@dataclass(frozen=True)
class Reader:
    """Somebody looking at one atlas."""

    user: User | AnonymousUser
    atlas: Atlas

    @classmethod
    def of_atlas(cls, user: User | AnonymousUser, slug: str) -> Self:
        atlas = Atlas.objects.published().with_slug(slug).first()
        if not (atlas and (reader := cls(user, atlas)).admitted):
            raise NotFoundError(
                "unknown_atlas", "No such atlas is live. Check its slug, or ask for an invitation."
            )
        return reader

    @classmethod
    def of_submission(cls, user: User | AnonymousUser, pk: int) -> tuple[Self, Run]:
        """With its run on the current version."""
        runs = Run.objects.current().select_related("submission__atlas", "submission__owner", "version")
        if run := runs.filter(submission=pk).first() if 0 < pk < 2**63 else None:
            atlas = run.version.atlas = run.submission.atlas
            atlas.current = run.version
            if (reader := cls(user, atlas)).admitted and reader.sees_submission(run.submission):
                return reader, run
        raise NotFoundError("unknown_submission", "There is no such submission, or it is not public.")

    @cached_property
    def manages(self) -> bool:
        return Atlas.objects.managed_by(self.user).filter(pk=self.atlas.pk).exists()

    @cached_property
    def admitted(self) -> bool:
        """Whether they may see anything of the atlas."""
        if not self.atlas.invitation_only:
            return True
        return Atlas.objects.listed_for(self.user).filter(pk=self.atlas.pk).exists()

    @cached_property
    def party(self) -> Party | None:
        return Party.of(self.atlas, self.user.pk) if self.user.pk else None

    @property
    def sees_questions(self) -> bool:
        """Before the opening, a download or an open case would be a head start."""
        return not self.atlas.opens_at or self.atlas.opens_at <= timezone.now() or self.manages

    def pools(self, version: AtlasVersion) -> list[Pool]:
        """Those whose results they may see. The first is the one to show unasked."""
        private = [Pool.PRIVATE] if version.outline.pools else []
        if self.atlas.revealed_at:
            return [*private, Pool.PUBLIC]
        if self.manages:
            return [Pool.PUBLIC, *private]
        return [] if self.atlas.results_hidden else [Pool.PUBLIC]

    def pool(self, version: AtlasVersion, wanted: str = "") -> Pool:
        pools = self.pools(version)
        if not pools or wanted not in ("", *pools):
            raise PermissionDenied("Those results are hidden until the reveal, or there are none.")
        return Pool(wanted or pools[0])

    def versions(self) -> QuerySet[AtlasVersion]:
        """Those whose boards they may read, newest first. Of an old one, they see no case."""
        ready = self.atlas.versions.filter(status=AtlasVersion.Status.READY).order_by("-number")
        return ready if self.manages else ready.filter(published_at__isnull=False)

    def version(self, number: str) -> AtlasVersion:
        if not number:
            return self.atlas.version
        if not (
            found := re.fullmatch("[0-9]{1,9}", number) and self.versions().filter(number=number).first()
        ):
            raise NotFoundError("unknown_version", "This atlas has no such version.")
        return found

    def owns(self, submission: Submission) -> bool:
        return self.party is not None and submission.owner_id in self.party.user_ids

    def sees_upload(self, submission: Submission) -> bool:
        """The file, its name and options, and a refusal's reason, which may quote it."""
        return self.owns(submission) or self.manages

    def sees_submission(self, submission: Submission) -> bool:
        return submission.counts or self.sees_upload(submission)

    def compare(self, before: Run, after: Run, pool: Pool, facet: str) -> tuple[Comparison, list[str]]:
        """Two runs on one version, with the ids of its cases. Only the ids of changes may be shown."""
        self.pool(after.version, pool)
        with (
            after.version.open_pack() as pack,
            before.open_results() as old,
            after.open_results() as new,
        ):
            return compare(pack.profiles, old.outcomes, new.outcomes, pool, facet), pack.ids

    def verdicts(self, run: Run, pool: Pool) -> Iterator[tuple[str, Profile, Judgement]]:
        """Each case of the pool, in atlas order, with its detail where they may see that."""
        self.pool(run.version, pool)
        detailed = self.sees_upload(run.submission) and self.sees_questions
        with run.version.open_pack() as pack, run.open_results() as results:
            for position, case_id in enumerate(pack.ids):
                if (profile := pack.profiles[position]).pool is pool:
                    shown = detailed and (self.manages or _is_open(self.atlas, profile))
                    yield case_id, profile, results[position] if shown else results.outcomes[position]

    def report(self, run: Run) -> Report:
        """What `minrank score` would give, less what they may not see."""
        self.pool(run.version)
        cases = {
            pool: ((case_id, judgement) for case_id, _, judgement in self.verdicts(run, pool))
            for pool in self.pools(run.version)
        }
        return build_report(run.version.outline, run.summary(), cases[Pool.PUBLIC], cases.get(Pool.PRIVATE))

    def runs(self) -> QuerySet[Run]:
        """The current runs of the uploads that they see."""
        runs = Run.objects.filter(version=self.atlas.version)
        return (
            runs
            if self.manages
            else runs.filter(submission__owner__in=self.party.user_ids if self.party else ())
        )

    def first_output(self, run: Run) -> ShownCase | None:
        """The first wrong case on which they may see what the upload did."""
        if not (self.sees_upload(run.submission) and self.sees_questions and self.pools(run.version)):
            return None
        with run.version.open_pack() as pack, run.open_results() as results:
            for position in range(run.version.outline.cases):
                shown = self.manages or _is_open(self.atlas, pack.profiles[position])
                if shown and not results.outcomes[position].correct:
                    view = self.atlas.kind.view("")
                    return self._show(pack, run, pack.cases()[position], results[position], view)
        return None

    def cases(
        self,
        run: Run,
        pool: Pool,
        wanted: Callable[[Mapping[str, str], Judgement], bool],
        window: slice,
        view: str,
    ) -> list[ShownCase]:
        """A stretch of the cases that are `wanted`: wrong ones first, and otherwise in atlas order."""
        self.pool(run.version, pool)
        with run.version.open_pack() as pack, run.open_results() as results:
            profiles, outcomes = pack.profiles, results.outcomes
            pairs = list(zip(profiles.codes, outcomes.codes, strict=True))
            chosen = {
                (p, o): outcomes.distinct[o].correct
                for p, o in set(pairs)
                if profiles.distinct[p].pool is pool
                and wanted(profiles.distinct[p].groups, outcomes.distinct[o])
            }
            positions = (
                position
                for correct in (False, True)
                for position, pair in enumerate(pairs)
                if chosen.get(pair) == correct
            )
            shown, room = [], _LISTED_SIZE
            for position in islice(positions, window.start, window.stop):
                case = pack.cases()[position]
                if room > 0:
                    shown.append(self._show(pack, run, case, results[position], view))
                    room -= len(repr(shown[-1].blocks))
                else:
                    shown.append(self._named(case, outcomes[position]))
            return shown

    def case(self, run: Run, case_id: str, view: str) -> ShownCase | None:
        with run.version.open_pack() as pack, run.open_results() as results:
            position = pack.position(case_id)
            if position is None or pack.profiles[position].pool not in self.pools(run.version):
                return None
            return self._show(pack, run, pack.cases()[position], results[position], view)

    def last_case(self, run: Run) -> ShownCase | None:
        """The case on which a refused run was stopped."""
        if not run.last_case_json:
            return None
        case_id, judgement = LAST_CASE.validate_python(run.last_case_json)
        with run.version.open_pack() as pack:
            case = pack.case(case_id)
            if case.pool is Pool.PRIVATE and not self.manages:
                return None
            return self._show(pack, run, case, judgement, self.atlas.kind.view(""))

    def _named(self, case: Case, judgement: Judgement) -> ShownCase:
        is_open = _is_open(self.atlas, case) and self.sees_questions
        return ShownCase(
            case.id, case.title, case.notes, case.groups, is_open, judgement.verdict_only(), None
        )

    def _show(self, pack: Pack, run: Run, case: Case, judgement: Judgement, view: str) -> ShownCase:
        kind, shown = self.atlas.kind, self._named(case, judgement)
        blocks = kind.show_verdict(shown.judgement, view)
        if not (shown.open or self.manages):
            return replace(shown, blocks=blocks)
        if self.sees_upload(run.submission):
            shown, evidence = replace(shown, judgement=judgement), judgement.evidence
        else:
            evidence = kind.public_evidence(case, judgement.evidence)
        return replace(shown, blocks=kind.show_case(pack, case, evidence, view) + blocks)
