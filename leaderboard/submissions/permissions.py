"""Who may see what.

|         | content and answer | a submission's output on it | verdict, and a question to be answered |
| open    | anyone             | the submission's owner      | anyone                                 |
| closed  | nobody             | nobody                      | anyone                                 |
| private | nobody             | nobody                      | anyone; the verdict after the reveal   |

Where entrants answer by id (`Kind.verdict_tells_answer`), a closed or private case is withheld: nobody sees
its verdict, flags, sides or groups, nor the total of a group from which its verdict could be worked out.

An owner may show an entry's output on open cases to anyone. Without that, others get only the kind's
`public_evidence`: a route or a trace is drawn, but no text is quoted.
An atlas may also hide every result until the reveal, or all of itself from those who are not on its roster.
Superusers and the atlas's organisers see everything.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Self

from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, AtlasVersion, Participant
from leaderboard.atlases.states import State
from leaderboard.storage.files import local_copy
from leaderboard.submissions.models import Run, Submission
from scoring.atlas.disclosure import telling_groups
from scoring.atlas.outline import Group
from scoring.atlas.pack import Pack
from scoring.core.cases import Case, CaseMetadata, Pool, Visibility
from scoring.core.columns import Categorical
from scoring.core.display import natural


class NotFoundError(Http404):
    """The object does not exist, or is hidden from this user."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def open_case_count(atlas: Atlas, version: AtlasVersion | None = None) -> int:
    outline = (version or atlas.version).outline
    stated_open = outline.visibilities.get(Visibility.OPEN, 0)
    unstated = outline.cases - sum(outline.visibilities.values())
    return stated_open + unstated if atlas.visibility == Visibility.OPEN else stated_open


def is_open(atlas: Atlas, case: Case | CaseMetadata) -> bool:
    return (case.visibility or atlas.visibility) == Visibility.OPEN


@lru_cache(maxsize=16)
def metadata_in(stored_pack: str) -> Categorical[CaseMetadata]:
    with local_copy(stored_pack) as path, Pack(path) as pack:
        return pack.metadata


@lru_cache(maxsize=64)
def _telling_groups(
    stored_pack: str, pool: Pool, facets: tuple[str, ...], seen: frozenset[Visibility | None]
) -> set[tuple[str, str]]:
    metadata = metadata_in(stored_pack)
    cases = ((metadata.distinct[code], count) for code, count in Counter(metadata.codes).items())
    return telling_groups(
        [(c, count) for c, count in cases if c.pool is pool and c.visibility not in seen], facets
    )


@dataclass(frozen=True)
class AtlasPermissions:
    """What one user may see and do on one atlas."""

    user: User | AnonymousUser
    atlas: Atlas

    @classmethod
    def of_atlas(cls, user: User | AnonymousUser, slug: str) -> Self:
        atlas = Atlas.objects.published().with_slug(slug).first()
        if atlas and (permissions := cls(user, atlas)).admitted:
            atlas.version.atlas = atlas  # Spares a query.
            return permissions
        if atlas and user.is_authenticated:
            raise NotFoundError("not_invited", "This atlas is by invitation. Ask an organiser to add you.")
        raise NotFoundError("unknown_atlas", "No such atlas is live. Check its address.")

    @classmethod
    def of_submission(
        cls, user: User | AnonymousUser, pk: int, *, or_removed: bool = False
    ) -> tuple[Self, Run]:
        """With its run on the live version. `or_removed` also finds one that is hidden from the user."""
        runs = Run.objects.live().select_related("submission__atlas", "submission__owner", "version")
        runs = runs.defer("version__outline_json")
        if 0 < pk < 2**63 and (run := runs.filter(submission=pk).first()):
            atlas = run.version.atlas = run.submission.atlas
            atlas.live_version = run.version
            permissions = cls(user, atlas)
            if permissions.admitted and (or_removed or permissions.sees_submission(run.submission)):
                return permissions, run
        raise NotFoundError("unknown_submission", "There is no such submission, or it is not public.")

    @cached_property
    def manages(self) -> bool:
        return Atlas.objects.managed_by(self.user).filter(pk=self.atlas.pk).exists()

    @property
    def sends_baselines(self) -> bool:
        """Whether their submissions are baselines unless they say otherwise. They can see every answer."""
        return self.manages and self.atlas.is_competition

    @cached_property
    def admitted(self) -> bool:
        """Whether they may see anything of the atlas."""
        if not self.atlas.invitation_only:
            return True
        return Atlas.objects.listed_for(self.user).filter(pk=self.atlas.pk).exists()

    @cached_property
    def participant(self) -> Participant | None:
        return Participant.of(self.atlas, self.user.pk) if self.user.pk else None

    @property
    def state(self) -> State:
        """The competition's state for this user, who may have an extension."""
        return self.participant.state() if self.participant else self.atlas.state()

    @property
    def deadline(self) -> datetime | None:
        return self.participant.deadline if self.participant else self.atlas.deadline()

    @property
    def sees_questions(self) -> bool:
        """Before the opening, a download or an open case would be a head start."""
        return not self.atlas.opens_at or self.atlas.opens_at <= timezone.now() or self.manages

    @property
    def description(self) -> str:
        """The organiser's, or else the statement that came with the cases, which is one of the questions."""
        atlas = self.atlas
        has_statement = self.sees_questions and atlas.live_version
        return atlas.description or (atlas.version.outline.description if has_statement else "")

    def sees_as_open(self, case: Case | CaseMetadata) -> bool:
        return is_open(self.atlas, case) and self.sees_questions

    def sees_content(self, case: Case | CaseMetadata) -> bool:
        """The case's content and its right answer."""
        return self.sees_as_open(case) or self.manages

    def sees_verdict(self, case: Case | CaseMetadata) -> bool:
        """In a pool that they see: a case's verdicts, flags, sides, groups and description, by its id."""
        return not self.atlas.kind.verdict_tells_answer or self.sees_content(case)

    def withheld(self, version: AtlasVersion, pool: Pool) -> int:
        """The number of the pool's cases whose verdicts they do not see."""
        if not self.atlas.kind.verdict_tells_answer or self.manages:
            return 0
        seen = open_case_count(self.atlas, version) if pool is Pool.PUBLIC and self.sees_questions else 0
        return version.outline.of(pool).cases - seen

    def groups(self, version: AtlasVersion, pool: Pool, facet: str, names: Iterable[str]) -> list[str]:
        """Those of a facet's groups whose names and totals they may see."""
        if not (names := list(names)) or not self.withheld(version, pool):
            return names
        seen = frozenset(
            each for each in (None, *Visibility) if self.sees_verdict(CaseMetadata({}, {}, each))
        )
        telling = _telling_groups(version.pack, pool, tuple(version.outline.of(pool).facets), seen)
        return [name for name in names if (facet, name) not in telling]

    def described_groups(self, version: AtlasVersion, pool: Pool) -> list[Group]:
        """The outline's groups that they see. Their descriptions and their order come from single cases."""
        outline = version.outline.of(pool)
        if not (outline.groups and self.withheld(version, pool)):
            return outline.groups
        groups = {each.name: each for each in outline.groups}
        shown = self.groups(version, pool, outline.facets[0], sorted(groups, key=natural))
        bare = {"title": "", "notes": {}, "labels": []}
        return [groups[name].model_copy(update=bare) for name in shown]

    def pools(self, version: AtlasVersion) -> list[Pool]:
        """The pools whose results the user may see. The first is the default."""
        private = [Pool.PRIVATE] if version.outline.has_private_cases else []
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
        """The versions whose boards the user may read, newest first. An old one shows no cases."""
        ready = self.atlas.versions.filter(status=AtlasVersion.Status.READY).order_by("-number")
        return ready if self.manages else ready.filter(went_live_at__isnull=False)

    def version(self, number: str) -> AtlasVersion:
        if not number:
            return self.atlas.version
        if re.fullmatch("[0-9]{1,9}", number) and (found := self.versions().filter(number=number).first()):
            return found
        raise NotFoundError("unknown_version", "This atlas has no such version.")

    def owns(self, submission: Submission) -> bool:
        return self.participant is not None and submission.owner_id in self.participant.user_ids

    def sees_file(self, submission: Submission) -> bool:
        """The file, its name and options, and a refusal's reason, which may quote it."""
        return self.owns(submission) or self.manages

    def sees_output(self, submission: Submission) -> bool:
        """What it did on the cases that the user may see."""
        return self.sees_file(submission) or submission.shares_output

    def sees_submission(self, submission: Submission) -> bool:
        return submission.is_eligible or self.sees_file(submission)

    def runs(self) -> QuerySet[Run]:
        """The live runs of the submissions that they see."""
        runs = Run.objects.filter(version=self.atlas.version)
        if self.manages:
            return runs
        return runs.filter(submission__owner__in=self.participant.user_ids if self.participant else ())


def signed_in(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise PermissionDenied
    return request.user
