"""An organiser's decisions, and the draft version that holds the accepted cases."""

from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, AtlasVersion, Event
from leaderboard.challenges.models import Challenge, Trial
from leaderboard.challenges.sending import kind_challenges, matching_cases, why_impossible
from leaderboard.queueing.notify import notify_workers
from leaderboard.services import versions
from leaderboard.services.atlases import save_atlas
from leaderboard.storage.files import local_copy, storing
from scoring.atlas.challenges.cases import FOUND_BY
from scoring.atlas.challenges.source import NAME_END, read_parts, write_source
from scoring.core.display import printable
from scoring.core.errors import InputError
from scoring.core.scratch import scratch_folder
from scoring.evaluation.prepare import atlas_budget
from scoring.inputs import Source

Status = Challenge.Status


def accepted(atlas: Atlas) -> QuerySet[Challenge]:
    return atlas.challenges.filter(status=Status.ACCEPTED).order_by("number")


def missing_from(version: AtlasVersion) -> list[Challenge]:
    """The accepted challenges whose cases a ready version lacks."""
    challenges = list(accepted(version.atlas))
    matches = matching_cases(version, [each.case for each in challenges])
    return [challenge for challenge, cases in zip(challenges, matches, strict=True) if not cases]


def newest_version(atlas: Atlas) -> AtlasVersion:
    """The one that accepted cases are added to, so that a later upload is not undone."""
    usable = [AtlasVersion.Status.PREPARING, AtlasVersion.Status.READY]
    return atlas.later_versions().filter(status__in=usable).last() or atlas.version


@transaction.atomic
def set_challenges(atlas: Atlas, by: User, *, on: bool) -> None:
    atlas = _lock(atlas) if on else atlas
    atlas.takes_challenges = on
    save_atlas(atlas, ["takes_challenges"], by)


def decide(
    challenge: Challenge, by: User, *, valid: bool | None, reason: str, seen: str
) -> AtlasVersion | None:
    """Accepts it with a label, or rejects it if `valid` is None. `seen` is the decision that the page showed.

    Returns the new draft, if the accepted cases have changed.
    """
    if valid is not None:
        # A case with a finder came from a challenge, such as this one before it was relabelled.
        [matches] = matching_cases(challenge.atlas.version, [challenge.case])
        if challenge.status != Status.ACCEPTED and (old := [m for m in matches if FOUND_BY not in m.notes]):
            raise InputError(f"That case is in the atlas already, as {printable(old[0].id)}.")
    with transaction.atomic():
        atlas = _lock(challenge.atlas)
        challenge.refresh_from_db()
        if (before := challenge.decision) != seen:
            raise InputError(f"Nothing was changed, since {challenge} has been {challenge.status} meanwhile.")
        was_accepted = challenge.status == Status.ACCEPTED
        twin = accepted(atlas).filter(digest=challenge.digest).exclude(pk=challenge.pk).first()
        if twin and valid is not None:
            raise InputError(f"That case has been accepted already, as {twin}.")
        if not reason and (valid is None or challenge.claimed_valid not in (None, valid)):
            raise InputError("Give a reason for a rejection or a new label. The finder will read it.")
        challenge.reason = reason
        if valid is None:
            challenge.status = Status.REJECTED
        else:
            challenge.status, challenge.valid = Status.ACCEPTED, valid
        challenge.save()
        label = "" if valid is None else f" as {challenge.label}"
        Event.note(atlas, by, f"{challenge.status.capitalize()} {challenge}{label}. {reason}".strip())
    changed = challenge.decision != before and (was_accepted or valid is not None)
    return make_draft(atlas, by) if changed else None


def retry_trials(challenge: Challenge) -> None:
    for trial in challenge.trials.filter(status=Trial.Status.FAILED):
        trial.retry()
    notify_workers()


@transaction.atomic
def release_challenge(challenge: Challenge, by: User) -> None:
    """Lets released programs run on it without isolation."""
    if Challenge.objects.filter(pk=challenge.pk, trusted=False).update(trusted=True):
        Event.note(challenge.atlas, by, f"Released {challenge} to run without isolation.")
    notify_workers()


def make_draft(atlas: Atlas, by: User) -> AtlasVersion:
    """Adds the accepted cases to the newest file. A draft that was made in this way is replaced."""
    state = _state(atlas := Atlas.objects.get(pk=atlas.pk))
    base, challenges = newest_version(atlas), list(accepted(atlas))
    reviewed = set(atlas.challenges.exclude(status=Status.WAITING).values_list("digest", flat=True))
    # A large file takes a while to copy, so the atlas is not locked until that is done.
    with local_copy(base.source, check=True) as path, scratch_folder() as scratch:
        own, old = read_parts(Source(path, base.file_name, atlas_budget(settings.LIMITS), scratch))
        # The file may have come from another site, with the cases that were accepted there.
        cases = [each for each in old if each.case.digest not in reviewed]
        name = write_source(own, cases + [each.as_accepted() for each in challenges], scratch / "source")
        with storing("atlases", scratch / "source") as source, transaction.atomic():
            if _state(atlas := _lock(atlas)) != state:
                raise InputError("The atlas changed while its draft was being made. Make the draft again.")
            if base.draft and base.file_name.endswith(NAME_END) and base.file_from_version is None:
                return versions.replace_version(base, by, source=source)
            fields: dict[str, Any] = base.import_settings | {"file_name": name, "source": source}
            return versions.new_version(atlas, by, draft=True, why="It adds accepted challenges.", **fields)


def upstream_files(atlas: Atlas) -> Iterator[tuple[str, bytes]]:
    """Each accepted case under its id, and a text that says who found it and why it has its label."""
    with atlas.version.open_pack() as pack:
        ids = pack.ids
    lines = []
    for challenge in accepted(atlas):
        stem = kind_challenges(atlas).case_id(ids, challenge.as_accepted())
        yield from challenge.case.files_called(stem).items()
        facts = {
            "Label": challenge.label,
            FOUND_BY: challenge.credit,
            "Family": challenge.case.type.family,
            "Anchor": challenge.case.anchor,
            "The finder says": challenge.why,
            "The organiser says": challenge.reason,
        }
        lines += [stem, *(f"    {heading}: {text}" for heading, text in facts.items() if text), ""]
    yield "challenges.txt", "\n".join(lines).encode()


def _state(atlas: Atlas) -> tuple[object, ...]:
    """All that a draft depends on."""
    base = newest_version(atlas)
    return base.pk, base.draft, list(accepted(atlas).values_list("number", "valid"))


def _lock(atlas: Atlas) -> Atlas:
    if why := why_impossible(atlas := Atlas.objects.lock(atlas.pk)):
        raise InputError(why)
    return atlas
