"""Who may see what. Nothing else opens an atlas's cases or a run's results on a reader's behalf.

|        | content and answer | output, exit code and time | verdict |
| open   | anyone             | the upload's owner         | anyone  |
| closed | nobody             | nobody                     | anyone  |

Superusers and the atlas's organisers see everything.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from django.contrib.auth.models import AnonymousUser

from leaderboard.accounts.models import User
from leaderboard.atlases.files import local_path
from leaderboard.atlases.models import Atlas
from leaderboard.submissions.models import LAST_CASE, Run, Submission
from scoring.blocks import Block
from scoring.cases import Case, Judgement, Visibility
from scoring.packs import Pack
from scoring.results import read_results


@dataclass(frozen=True)
class ShownCase:
    id: str
    title: str
    notes: Mapping[str, str]
    groups: Mapping[str, str]
    open: bool
    judgement: Judgement
    blocks: list[Block]


def open_case_count(atlas: Atlas) -> int:
    outline = atlas.version.outline
    following = outline.cases - sum(outline.visibilities.values())
    return outline.visibilities.get(Visibility.OPEN, 0) + (
        following if atlas.visibility == Visibility.OPEN else 0
    )


def open_case_files(atlas: Atlas) -> Iterator[tuple[str, bytes]]:
    with atlas.version.open_pack() as pack:
        yield from atlas.kind.export(pack, (case for case in pack.cases() if _is_open(atlas, case)))


def _is_open(atlas: Atlas, case: Case) -> bool:
    return (case.visibility or atlas.visibility) == Visibility.OPEN


@dataclass(frozen=True)
class Reader:
    """Somebody looking at one atlas."""

    user: User | AnonymousUser
    atlas: Atlas

    @cached_property
    def manages(self) -> bool:
        return Atlas.objects.managed_by(self.user).filter(pk=self.atlas.pk).exists()

    def sees_upload(self, submission: Submission) -> bool:
        """The file, its name and options, and a refusal's reason, which may quote it."""
        return submission.owner_id == self.user.pk or self.manages

    def cases(
        self, run: Run, wanted: Callable[[Mapping[str, str], Judgement], bool], window: slice
    ) -> list[ShownCase]:
        """A stretch of the cases that are `wanted`: wrong ones first, and otherwise in atlas order."""
        with run.version.open_pack() as pack:
            chosen = (
                (case, judgement)
                for correct in (False, True)
                for case, judgement in zip(pack.cases(), read_results(local_path(run.results)), strict=True)
                if judgement.correct == correct and wanted(case.groups, _verdict_only(judgement))
            )
            return [self._show(pack, run, *pair) for pair in islice(chosen, window.start, window.stop)]

    def last_case(self, run: Run) -> ShownCase | None:
        """The case on which a refused run was stopped."""
        if not run.last_case_json:
            return None
        case_id, judgement = LAST_CASE.validate_python(run.last_case_json)
        with run.version.open_pack() as pack:
            return self._show(pack, run, pack.case(case_id), judgement)

    def _show(self, pack: Pack, run: Run, case: Case, judgement: Judgement) -> ShownCase:
        is_open = _is_open(self.atlas, case)
        sees_content = is_open or self.manages
        if not (sees_content and self.sees_upload(run.submission)):
            judgement = _verdict_only(judgement)
        blocks = self.atlas.kind.show_case(pack, case, judgement.evidence) if sees_content else []
        return ShownCase(case.id, case.title, case.notes, case.groups, is_open, judgement, blocks)


def _verdict_only(judgement: Judgement) -> Judgement:
    return replace(judgement, detail="", evidence={})
