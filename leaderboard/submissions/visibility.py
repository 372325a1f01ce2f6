"""Who may see what. Nothing else opens an atlas's cases or a run's results on a reader's behalf.

|        | content and answer | the upload's output or text on it | verdict, and a question to be answered |
| open   | anyone             | the upload's owner                | anyone                                 |
| closed | nobody             | nobody                            | anyone                                 |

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
from scoring.kind import Content
from scoring.packs import Pack
from scoring.results import Results

# Past so many characters of exhibits, a list only names its cases.
_LISTED_SIZE = 200_000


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
        self, run: Run, wanted: Callable[[Mapping[str, str], Judgement], bool], window: slice, view: str
    ) -> list[ShownCase]:
        """A stretch of the cases that are `wanted`: wrong ones first, and otherwise in atlas order."""
        with run.version.open_pack() as pack, Results(local_path(run.results)) as results:
            profiles, outcomes = pack.profiles, results.outcomes
            pairs = list(zip(profiles.codes, outcomes.codes, strict=True))
            chosen = {
                (p, o): outcomes.distinct[o].correct
                for p, o in set(pairs)
                if wanted(profiles.distinct[p].groups, outcomes.distinct[o])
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
        with run.version.open_pack() as pack, Results(local_path(run.results)) as results:
            if (position := pack.position(case_id)) is None:
                return None
            return self._show(pack, run, pack.cases()[position], results[position], view)

    def last_case(self, run: Run) -> ShownCase | None:
        """The case on which a refused run was stopped."""
        if not run.last_case_json:
            return None
        case_id, judgement = LAST_CASE.validate_python(run.last_case_json)
        with run.version.open_pack() as pack:
            return self._show(pack, run, pack.case(case_id), judgement, self.atlas.kind.view(""))

    def _named(self, case: Case, judgement: Judgement) -> ShownCase:
        is_open = _is_open(self.atlas, case)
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
