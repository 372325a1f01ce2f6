"""An entrant's own submissions, team and final picks."""

from typing import Any

from django.contrib.auth.decorators import login_required
from django.core.paginator import Page
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.views.decorators.http import require_safe

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, Participant
from leaderboard.boards.models import Standing
from leaderboard.boards.standings import MOST_PICKS
from leaderboard.services import moderation, teams
from leaderboard.submissions.admission import Quota
from leaderboard.submissions.models import Run, RunQuerySet
from leaderboard.submissions.permissions import AtlasPermissions, signed_in
from leaderboard.web.confirmation import asking_first
from leaderboard.web.edits import Facts
from leaderboard.web.pages.headers import AtlasHeader
from leaderboard.web.pages.query import number
from leaderboard.web.views.helpers import page_of, post_param, run_action
from scoring.core.cases import Pool
from scoring.core.display import counted


@login_required
@require_safe
def on_all_atlases(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    runs = Run.objects.filter(submission__owner=user, submission__atlas__in=Atlas.objects.listed_for(user))
    return render(request, "my_submissions.html", submission_list(request, runs))


def submission_list(request: HttpRequest, runs: RunQuerySet) -> dict[str, Any]:
    """A page of submissions, newest first, with the scores that the reader may see."""
    runs = runs.live().select_related("submission__owner").defer("conditions")
    page: Page[Run] = page_of(request, runs.order_by("-submission"), 50)
    atlases = Atlas.objects.published().in_bulk({run.submission.atlas_id for run in page})
    pools = {pk: AtlasPermissions(request.user, atlas).pools(atlas.version) for pk, atlas in atlases.items()}
    standings = set(Standing.objects.filter(run__in=[run.pk for run in page]).values_list("run", "pool"))
    rows = [
        {
            "run": run,
            "atlas": atlases[pk := run.submission.atlas_id],
            **{pool.value: run.score_on(pool) for pool in pools[pk]},
            "counts": [pool.value for pool in pools[pk] if (run.pk, pool.value) in standings],
        }
        for run in page
    ]
    return {
        "page": page,
        "uploads": rows,
        "finals": any(Pool.PRIVATE in each for each in pools.values()),
        "tracked": any(len(atlas.version.outline.tracks) > 1 for atlas in atlases.values()),
    }


@login_required
def on_one_atlas(request: HttpRequest, slug: str) -> HttpResponse:
    permissions = AtlasPermissions.of_atlas(user := signed_in(request), slug)
    atlas, participant = permissions.atlas, permissions.participant
    assert participant
    if request.method == "POST":
        return _change(request, atlas, user)
    runs = Run.objects.filter(submission__atlas=atlas, submission__owner__in=participant.user_ids)
    context = submission_list(request, runs) | {
        "header": AtlasHeader(permissions, "mine"),
        "quota": str(Quota.of(participant, timezone.now())),
        "team": participant.team,
        "facts": _facts(atlas, user),
        "can_leave": teams.can_leave(participant),
        "has_room": len(participant.user_ids) < (atlas.team_size or 0),
        "picking": atlas.version.outline.has_private_cases,
        "most_picks": MOST_PICKS,
    }
    return render(request, "my_attempts.html", context)


def _facts(atlas: Atlas, user: User) -> Facts:
    return Facts(atlas, lambda atlas: {"your team": str(Participant.of(atlas, user.pk).team or "")})


def _change(request: HttpRequest, atlas: Atlas, user: User) -> HttpResponse:
    name = post_param(request, "name")

    def pick(picked: bool) -> None:
        submission = get_object_or_404(atlas.submissions, pk=number(post_param(request, "upload")))
        moderation.pick(submission, user, picked=picked)

    def join() -> None:
        lasting = "Once the team has a submission, only an organiser can take you out of it."
        with asking_first(request, atlas, f"Join the team {name}?", lasting, button="Join") as consequences:
            own = atlas.submissions.filter(owner=user)
            if count := own.count():
                consequences.append(
                    f"The team will see your {counted(count, 'submission')}, and you will share one row."
                )
            if picks := own.filter(picked=True).count():
                consequences.append(f"You lose your {counted(picks, 'pick')} for the final board.")
            teams.answer(atlas, user, name, accept=True)

    actions = {
        "pick": lambda: pick(True),
        "drop": lambda: pick(False),
        "found": lambda: teams.create(atlas, user, name),
        "invite": lambda: teams.invite(atlas, user, name),
        "uninvite": lambda: teams.uninvite(atlas, user, name),
        "join": join,
        "decline": lambda: teams.answer(atlas, user, name, accept=False),
        "leave": lambda: teams.leave(atlas, user),
    }
    return run_action(request, actions, facts=_facts(atlas, user))
