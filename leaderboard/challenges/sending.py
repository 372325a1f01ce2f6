"""Taking a person's challenge or a hunt's findings, and queueing the top entries' trials."""

from collections.abc import Sequence
from datetime import timedelta
from functools import lru_cache
from typing import Any

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, AtlasVersion, Event, Participant
from leaderboard.boards.queries import Board
from leaderboard.challenges.models import LONGEST_TEXT, Challenge, Trial
from leaderboard.queueing.notify import notify_workers
from leaderboard.storage.files import local_copy
from leaderboard.submissions.admission import ban_reason
from leaderboard.submissions.permissions import AtlasPermissions, is_open
from scoring.atlas.challenges.cases import CaseType, NewCase
from scoring.atlas.challenges.findings import HuntFinding, read_findings
from scoring.atlas.pack import Pack
from scoring.core.cases import Case, Pool
from scoring.core.display import counted, printable
from scoring.core.errors import InputError
from scoring.core.limits import KB
from scoring.evaluation.registry import get_kind
from scoring.inputs import Tree
from scoring.kind import Challenges

TOP_ENTRIES, MOST_FINDINGS = 10, 200


def kind_challenges(atlas: Atlas) -> Challenges[Any]:
    """Only for an atlas whose kind is known to take challenges."""
    assert atlas.kind.challenges
    return atlas.kind.challenges


def why_impossible(atlas: Atlas) -> str:
    """Empty if the atlas can have challenges, whether or not they are turned on."""
    if atlas.archived:
        return "This atlas is archived, so it takes no challenges."
    if atlas.is_competition:
        return "This atlas is a competition, so it takes no challenges."
    return kind_challenges(atlas).why_not(atlas.version.outline)


def lock_if_possible(atlas: Atlas) -> Atlas:
    if why := why_impossible(atlas := Atlas.objects.lock(atlas.pk)):
        raise InputError(why)
    return atlas


def why_closed(atlas: Atlas) -> str:
    off = "" if atlas.takes_challenges else "The organisers have not turned challenges on."
    return why_impossible(atlas) or off


def case_types(version: AtlasVersion) -> list[CaseType]:
    return _case_types(version.outline.kind, version.pack)


@lru_cache(maxsize=32)
def _case_types(kind: str, pack_name: str) -> list[CaseType]:
    """It reads every case, and a pack never changes."""
    challenges = get_kind(kind).challenges
    with local_copy(pack_name) as path, Pack(path) as pack:
        return challenges.case_types(pack) if challenges else []


def matching_cases(version: AtlasVersion, cases: Sequence[NewCase]) -> list[list[Case]]:
    """For each, the version's cases that it repeats. Some may be hidden from the reader."""
    if not cases:
        return []
    with version.open_pack() as pack:
        return kind_challenges(version.atlas).matches(pack, cases)


def visible_challenges(permissions: AtlasPermissions) -> QuerySet[Challenge]:
    """Those whose pages the user may read."""
    every = permissions.atlas.challenges.all()
    return every if permissions.manages else every.filter(finder=permissions.user.pk or 0)


def challenges_left(atlas: Atlas, user: User) -> int:
    since = timezone.now() - timedelta(days=1)
    used = atlas.challenges.filter(finder=user, from_hunt=False, created_at__gt=since).count()
    return max(0, atlas.limits.challenges_a_day - used)


def send_challenge(
    atlas: Atlas, finder: User, case: NewCase, *, valid: bool, why: str, trusted: bool = False
) -> Challenge:
    [matches] = matching_cases(atlas.version, [case])
    with transaction.atomic():
        atlas = _lock_open(atlas)
        if reason := ban_reason(Participant.of(atlas, finder.pk)):
            raise InputError(f"You have been banned by an organiser: {reason}")
        if not challenges_left(atlas, finder):
            most = counted(atlas.limits.challenges_a_day, "challenge")
            raise InputError(f"You have sent {most} here in 24 hours, which is the limit.")
        if problem := _problem(AtlasPermissions(finder, atlas), case, matches):
            raise InputError(f"That case {problem}.")
        notify_workers()
        return _create(atlas, finder, case, valid=valid, claimed_valid=valid, why=why, trusted=trusted)


def add_findings(atlas: Atlas, by: User, tree: Tree) -> tuple[int, list[str]]:
    """Returns how many were added, and a sentence for each that was left out."""
    findings = read_findings(tree, atlas.limits, MOST_FINDINGS)
    with atlas.version.open_pack() as pack:
        cases = [_case_of(finding, atlas, pack) for finding in findings]
    matches, skipped = matching_cases(atlas.version, cases), []
    with transaction.atomic():
        permissions = AtlasPermissions(by, atlas := _lock_open(atlas))
        for finding, case, alike in zip(findings, cases, matches, strict=True):
            if problem := _problem(permissions, case, alike):
                skipped.append(f"{printable(finding.name)} {problem}.")
            else:
                why = printable(finding.summary)[:LONGEST_TEXT]
                _create(atlas, by, case, why=why, from_hunt=True)
        if added := len(findings) - len(skipped):
            Event.note(atlas, by, f"Added {counted(added, 'finding')} of a hunt for review.")
            notify_workers()
    return added, skipped


def _case_of(finding: HuntFinding, atlas: Atlas, pack: Pack) -> NewCase:
    """It has the type and anchor of the case that it was made from, or else the first type that fits."""
    options: list[tuple[CaseType, str | None]] = [(each, None) for each in case_types(atlas.version)]
    if pack.position(finding.origin) is not None:
        options.insert(0, kind_challenges(atlas).describe(pack.case(finding.origin)))
    for case_type, anchor in options:
        if case := finding.as_case(case_type, anchor):
            return case
    raise InputError(f"{printable(finding.name)} is unlike every case here. Was the hunt on another atlas?")


def _lock_open(atlas: Atlas) -> Atlas:
    if why := why_closed(atlas := Atlas.objects.lock(atlas.pk)):
        raise InputError(why)
    return atlas


def _problem(permissions: AtlasPermissions, case: NewCase, matches: Sequence[Case]) -> str:
    """Completes "That case ...". It never depends on anything that is hidden from the user."""
    atlas = permissions.atlas
    if case.size > atlas.limits.challenge_kb * KB:
        return f"is larger than the limit of {atlas.limits.challenge_kb:,} KB"
    if seen := [each for each in matches if permissions.manages or is_open(atlas, each)]:
        return f"is in the atlas already, as {printable(seen[0].id)}"
    earlier = visible_challenges(permissions).filter(digest=case.digest).first()
    return f"has been sent already, as {earlier}" if earlier else ""


def _create(atlas: Atlas, finder: User, case: NewCase, **fields: Any) -> Challenge:
    """The caller holds the atlas's lock."""
    challenge = atlas.challenges.create(
        number=1 + (atlas.challenges.aggregate(last=Max("number"))["last"] or 0),
        finder=finder,
        finder_name=finder.username,
        case_json=case.model_dump_json(),
        digest=case.digest,
        **fields,
    )
    for track in atlas.version.outline.tracks:
        board = Board(atlas.version, track, Pool.PUBLIC)
        Trial.objects.bulk_create(
            Trial(challenge=challenge, submission_id=row.submission_id, track=track, rank=rank)
            for rank, row in board.rows()[:TOP_ENTRIES]
            if rank
        )
    return challenge
