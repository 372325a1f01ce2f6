"""The draft that is the live version under the organisers' decisions, and how any version stands to those."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.conf import settings
from django.db import transaction

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.challenges.models import Challenge
from leaderboard.challenges.sending import kind_challenges, lock_if_possible, matching_cases
from leaderboard.services import versions
from leaderboard.storage.files import local_copy
from scoring.atlas.challenges.cases import FOUND_BY, Decisions
from scoring.atlas.challenges.source import NAME_END, joined_source
from scoring.core.cases import Case
from scoring.core.display import counted
from scoring.core.errors import InputError
from scoring.core.scratch import scratch_folder
from scoring.evaluation.prepare import atlas_budget
from scoring.inputs import Source
from scoring.inputs.packing import stream_zip

Status = Challenge.Status


class Presence(NamedTuple):
    """A challenge in one version."""

    case: Case | None
    """The version's case that has its content, which may be a hidden one."""
    valid: bool | None = None
    """That case's label."""
    is_own: bool = False
    """Whether that case came from this challenge."""
    change: str = ""
    """What the decision asks of the version: "lacks", "mislabels" or "keeps". Empty if they agree."""


def presences(version: AtlasVersion, challenges: Sequence[Challenge]) -> list[Presence]:
    atlas, found = version.atlas, []
    wanted = set(atlas.challenges.filter(status=Status.ACCEPTED).values_list("digest", flat=True))
    for challenge, cases in zip(
        challenges, matching_cases(version, [each.case for each in challenges]), strict=True
    ):
        is_accepted = challenge.status == Status.ACCEPTED
        if not cases:
            found.append(Presence(None, change="lacks" if is_accepted else ""))
            continue
        # A case of the atlas's own file keeps its label, whatever is decided here.
        finder, valid = cases[0].notes.get(FOUND_BY), kind_challenges(atlas).label(cases[0])
        if is_accepted:
            change = "mislabels" if finder and valid != challenge.valid else ""
        else:
            is_unwanted = challenge.status == Status.REJECTED and challenge.digest not in wanted
            change = "keeps" if finder and is_unwanted else ""
        found.append(Presence(cases[0], valid, finder == challenge.credit, change))
    return found


def disagreement(version: AtlasVersion) -> str:
    """Completes "The version ...", for a ready one. Empty if it follows every decision."""
    decided = list(version.atlas.challenges.exclude(status=Status.WAITING))
    changes = [each.change for each in presences(version, decided)]
    nouns = {"lacks": "accepted case", "mislabels": "accepted case", "keeps": "rejected case"}
    return " and ".join(
        f"{change} {counted(changes.count(change), noun)}"
        for change, noun in nouns.items()
        if change in changes
    )


def _decided(atlas: Atlas) -> dict[str, bool | None]:
    """As `AtlasVersion.decisions` has them."""
    rows = atlas.challenges.exclude(status=Status.WAITING).order_by("number")
    return {
        str(number): valid if status == Status.ACCEPTED else None
        for number, status, valid in rows.values_list("number", "status", "valid")
    }


def follow_decisions(atlas: Atlas, by: User) -> AtlasVersion | None:
    """Makes the draft afresh, or removes it if the live version needs no change. The caller holds the lock.

    A newer file that was given the challenges gets these decisions too.
    """
    decided = _decided(atlas)
    for version in list(atlas.waiting_files()):
        if version.decisions not in ({}, decided):
            versions.replace_version(version, by, draft=True, decisions=decided)
    return versions.replace_challenge_draft(atlas, by, decided if disagreement(atlas.version) else None)


@transaction.atomic
def make_draft(atlas: Atlas, by: User, number: str) -> None:
    """Applies the decisions to the version of this number: to a newer file, or to a draft of the live one."""
    atlas = lock_if_possible(atlas)
    newer = {str(each.number): each for each in atlas.waiting_files()}
    if number in newer:
        versions.replace_version(newer[number], by, draft=True, decisions=_decided(atlas))
    elif number != str(atlas.version.number):
        raise InputError("Nothing was changed: that version has been replaced meanwhile.")
    elif not ((draft := atlas.challenge_draft()) and draft.status in ("preparing", "ready")):
        follow_decisions(atlas, by)


@transaction.atomic
def reimport(version: AtlasVersion, by: User) -> AtlasVersion:
    """A draft of its file, under the present settings and, if it had challenges, the present decisions."""
    atlas = Atlas.objects.lock(version.atlas_id)
    decided = _decided(atlas) if version.decisions or version.file_name.endswith(NAME_END) else {}
    file = {"file_name": version.file_name, "source": version.source}
    return versions.new_version(atlas, by, draft=True, decisions=decided, **file)


def decisions_of(version: AtlasVersion) -> Decisions:
    labels = {int(number): valid for number, valid in version.decisions.items()}
    decided = [each for each in version.atlas.challenges.order_by("number") if each.number in labels]
    return Decisions(
        accepted=[each.as_accepted(valid) for each in decided if (valid := labels[each.number]) is not None],
        digests={each.digest for each in decided},
    )


def source_zip(version: AtlasVersion) -> Iterator[bytes]:
    """Its file with its accepted cases, which commands read as the version."""
    decisions = decisions_of(version)

    def pieces() -> Iterator[bytes]:
        with local_copy(version.source) as path, scratch_folder() as scratch:
            source = Source(path, version.file_name, atlas_budget(settings.LIMITS), scratch)
            yield from stream_zip(joined_source(source, decisions))

    return pieces()
