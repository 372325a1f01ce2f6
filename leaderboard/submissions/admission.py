"""Whether somebody may submit now, and under which entry name."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from typing import Self

from django.conf import settings
from django.db.models import Q, QuerySet

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, Participant
from leaderboard.atlases.states import Action, NotAdmittedError
from leaderboard.atlases.times import format_time, zone
from leaderboard.submissions.models import FREE_CHECKER_FAILURES, NAME_LENGTH, Run, Submission, Worker
from leaderboard.submissions.permissions import AtlasPermissions
from scoring.core.display import counted
from scoring.core.errors import InputError
from scoring.core.languages import language_of


@dataclass(frozen=True)
class Quota:
    """A participant's attempts. None stands for no limit."""

    left_today: int | None
    left_in_all: int | None
    resets_at: datetime | None
    """When the day's count starts again. None if that is after the participant's deadline."""
    time_zone: str

    @classmethod
    def of(cls, participant: Participant, now: datetime) -> Self:
        atlas = participant.atlas
        # A day on which the clocks change is not 24 hours long.
        day = now.astimezone(local := zone(atlas.time_zone)).date()
        midnight, resets_at = (
            datetime.combine(each, time(), local).astimezone(UTC) for each in (day, day + timedelta(days=1))
        )

        def left(quota: int | None, within: Q) -> int | None:
            return (
                max(0, quota - attempts(atlas, participant.user_ids).filter(within).count())
                if quota
                else None
            )

        today = Q(uploaded_at__gte=midnight, uploaded_at__lt=resets_at)
        in_time = not participant.deadline or resets_at < participant.deadline
        left_today, left_in_all = left(atlas.daily_quota, today), left(atlas.total_quota, Q())
        return cls(left_today, left_in_all, resets_at if in_time else None, atlas.time_zone)

    def __str__(self) -> str:
        if self.left_in_all == 0 or (self.left_today == 0 and not self.resets_at):
            return "No attempts are left."
        left = {"today": self.left_today, "in all": self.left_in_all}
        text = ", and ".join(
            f"{counted(n, 'attempt')} left {when}" for when, n in left.items() if n is not None
        )
        if self.left_today is not None and self.resets_at:
            return f"{text}. The day's count starts again on {format_time(self.resets_at, self.time_zone)}."
        return f"{text}." if text else ""


def attempts(atlas: Atlas, user_ids: tuple[int, ...]) -> QuerySet[Submission]:
    """Submissions that cost an attempt: all but baselines, server faults, and refusals before any case.

    The first few on which a checker failed stay free even when they are scored. Only a few, since making it
    fail on some inputs and not on others tells about closed cases.
    """
    judged = Q(status=Run.Status.SCORED) | Q(status=Run.Status.REFUSED, cases_done__gt=0)
    # One that waits to be rescored has had its outcome, and that says whether it costs one.
    pending = Q(status__in=[Run.WAITING, Run.WORKING], rescoring=False)
    sent = atlas.submissions.filter(owner__in=user_ids, baseline=False)
    spent = Run.objects.filter(judged | pending, submission__in=sent, version__went_live_at__isnull=False)
    free = sent.filter(checker_failed=True).order_by("pk").values("pk")[:FREE_CHECKER_FAILURES]
    return sent.filter(Q(pk__in=spent.values("submission")) | Q(checker_failed=True)).exclude(pk__in=free)


def ban_reason(participant: Participant) -> str:
    """The reason for which the participant was banned from submitting, if it was."""
    banned = participant.atlas.members.filter(user__in=participant.user_ids).exclude(banned_for="")
    return banned.values_list("banned_for", flat=True).first() or ""


def check_entrant(atlas: Atlas, owner: User, now: datetime, *, baseline: bool = False) -> None:
    """Checks the roster, bans, dates and quota. To rely on the result, hold the atlas's lock."""
    permissions, participant = AtlasPermissions(owner, atlas), Participant.of(atlas, owner.pk)
    if not permissions.admitted:
        raise NotAdmittedError("not_invited", "This atlas is by invitation. Ask an organiser to add you.")
    if baseline:
        atlas.require(Action.CHANGE_BASELINES)
        if not permissions.manages:
            raise NotAdmittedError("not_an_organiser", "Only an organiser can submit a baseline.")
        return
    participant.require(Action.SUBMIT, now)
    who = "Your team has" if participant.team else "You have"
    if reason := ban_reason(participant):
        raise NotAdmittedError("disqualified", f"{who} been banned by an organiser: {reason}")
    quota = Quota.of(participant, now)
    if quota.left_in_all == 0:
        raise NotAdmittedError(
            "no_attempts_left", f"{who} used all {counted(atlas.total_quota or 0, 'attempt')}."
        )
    if quota.left_today == 0:
        used = f"{who} used today's {counted(atlas.daily_quota or 0, 'attempt')}."
        if not (again := quota.resets_at):
            raise NotAdmittedError("no_attempts_left", f"{used} None are left before the deadline.")
        raise NotAdmittedError("no_attempts_today", f"{used} Submit again from {atlas.when(again)}.", again)


def check_rate_limit(owner: User, now: datetime) -> None:
    """Counts the owner's submissions to all atlases."""
    most, minute = settings.LIMITS.uploads_a_minute, timedelta(minutes=1)
    recent = owner.submissions.filter(uploaded_at__gt=now - minute).order_by("-uploaded_at")
    if oldest := recent.values_list("uploaded_at", flat=True)[most - 1 :].first():
        message = (
            f"You have made {counted(most, 'submission')} in a minute, which is the limit. Wait a moment."
        )
        raise NotAdmittedError("too_fast", message, oldest + minute)


def check_language(atlas: Atlas, file_name: str) -> None:
    """Refuses a source file that none of the running workers could build."""
    if (language := language_of(file_name)) and language.build and language in atlas.kind.languages:
        platforms = set(Worker.objects.alive().values_list("platform", flat=True))
        if platforms and all(platforms) and not language.versions(platforms):
            raise InputError(
                f"This site cannot run {language.name}, since none of its workers has {language.tool}. "
                "Ask an organiser, or use another language. This cost no attempt."
            )


def check_room(atlas: Atlas, owner: User, name: str) -> None:
    limits = atlas.limits
    runs = Run.objects.filter(version=atlas.version, submission__atlas=atlas, submission__owner=owner)
    # After a change of scorer, a run waits on the live version although the next version has scored it.
    waiting = runs.unfinished().filter(rescoring=False).exclude(submission__runs__status=Run.Status.SCORED)
    if waiting.count() >= limits.waiting_uploads:
        raise NotAdmittedError(
            "too_many_waiting",
            f"You have {limits.waiting_uploads} submissions waiting here, which is the limit. "
            "Try again when one has been scored.",
        )
    if not has_room_for(atlas, owner.pk, name):
        raise NotAdmittedError(
            "too_many_names",
            f"You have {limits.entry_names} entry names here, which is the limit. Submit under one of them.",
        )


_MOST_TAGS, _LONGEST_TAG = 10, 30
# Joiners, which Persian and emoji need, and letters that print as blanks. None makes a name on its own.
_INVISIBLE = dict.fromkeys(map(ord, "\u200c\u200d\u115f\u1160\u2800\u3164\uffa0"))
_EXTENSIONS = re.compile(r"(\.[a-z][a-z0-9]{0,5})?(\.(gz|bz2|xz|zip))?$", re.IGNORECASE)


def entry_name(text: str, what: str = "An entry") -> str:
    if not (name := _usable(text)):
        raise InputError(f"{what} needs a name of up to {NAME_LENGTH} characters that can be seen.")
    return name


def entry_tags(texts: Iterable[str]) -> list[str]:
    """Each text may hold several, separated by commas."""
    tags = list(dict.fromkeys(filter(None, (tag.strip() for text in texts for tag in text.split(",")))))
    if len(tags) > _MOST_TAGS or any(len(tag) > _LONGEST_TAG or not _usable(tag) for tag in tags):
        raise InputError(f"Give up to {_MOST_TAGS} tags of up to {_LONGEST_TAG} characters that can be seen.")
    return tags


def name_of_file(file_name: str) -> str:
    """Without an email address, since an entry's name is public and its file's is not."""
    stem = re.sub(r"[^\s@]*@[^\s@]*\.[^\s@]*", "", _EXTENSIONS.sub("", file_name, count=1))
    return _usable(stem[:NAME_LENGTH]) or "unnamed"


def has_room_for(atlas: Atlas, owner_id: int, name: str, *, but: Submission | None = None) -> bool:
    runs = Run.objects.filter(version=atlas.version, submission__atlas=atlas, submission__owner=owner_id)
    runs = runs.exclude(status=Run.Status.REFUSED).exclude(submission=but.pk if but else 0)
    names = set(runs.values_list("submission__name", flat=True))
    return name in names or len(names) < atlas.limits.entry_names


def adopt_name(atlas: Atlas, submission: Submission, own_name: str) -> None:
    """Settles the name before the first standing. The caller holds the atlas's lock."""
    submission.refresh_from_db(fields=["name", "name_settled"])
    if submission.name_settled:
        return
    # The end of a long name is what tells one model from another.
    name = _usable(own_name[-NAME_LENGTH:])
    if name and has_room_for(atlas, submission.owner_id, name, but=submission):
        submission.name = name
    submission.name_settled = True
    submission.save(update_fields=["name", "name_settled"])


def _usable(text: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", text).split())
    visible = name.translate(_INVISIBLE).strip()
    return name if visible and visible.isprintable() and len(name) <= NAME_LENGTH else ""
