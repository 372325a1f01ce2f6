"""The Challenges tab, the page of one challenge, and their downloads."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.db.models import Prefetch, prefetch_related_objects
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.challenges import drafts, reviewing, sending
from leaderboard.challenges.forms import ChallengeForm, unpacked
from leaderboard.challenges.models import LONGEST_TEXT, Challenge, Trial
from leaderboard.submissions.models import Worker
from leaderboard.submissions.permissions import AtlasPermissions, is_open, signed_in
from leaderboard.web.pages.headers import AtlasHeader
from leaderboard.web.views.downloads import attachment
from leaderboard.web.views.helpers import page_of, post_param, run_action
from scoring.core.blocks import Listing
from scoring.core.display import as_text, counted
from scoring.core.errors import InputError
from scoring.inputs import Budget
from scoring.inputs.packing import stream_zip

_ROWS, _SHOWN_FILES, _NAMED_SKIPS = 25, 20, 5
_HUNT = Budget("a hunt's folder", 20, 50, 10_000)
_TRIALS = Prefetch(
    "trials",
    Trial.objects.filter(submission__withdrawn=False, submission__disqualified_for="").select_related(
        "submission__owner"
    ),
)


def _permissions(request: HttpRequest, slug: str) -> AtlasPermissions:
    """A competition may hide its cases and results, so earlier challenges are for finders and organisers."""
    permissions = AtlasPermissions.of_atlas(request.user, slug)
    if not permissions.atlas.kind.challenges or (
        _is_discreet(permissions) and not sending.visible_challenges(permissions).exists()
    ):
        raise Http404
    return permissions


def _is_discreet(permissions: AtlasPermissions) -> bool:
    """Whether they see only their own challenges, and nothing of the entries or of the atlas's cases."""
    return permissions.atlas.is_competition and not permissions.manages


def _managed(request: HttpRequest, slug: str) -> Atlas:
    if not (permissions := _permissions(request, slug)).manages:
        raise PermissionDenied
    return permissions.atlas


@never_cache
def challenges(request: HttpRequest, slug: str) -> HttpResponse:
    permissions = _permissions(request, slug)
    atlas, user = permissions.atlas, request.user
    if request.method != "POST":
        form = ChallengeForm(atlas)
    elif not isinstance(user, User):
        messages.warning(request, "You were signed out, so nothing was stored. Sign in and send it again.")
        return redirect_to_login(request.path)
    elif (form := ChallengeForm(atlas, request.POST, request.FILES)).is_valid():
        try:
            return redirect(sending.send_challenge(atlas, user, **form.as_arguments()))
        except InputError as error:
            form.add_error(None, str(error))
    own = sending.visible_challenges(permissions)
    listed = (own if _is_discreet(permissions) else atlas.challenges).filter(status=Challenge.Status.ACCEPTED)
    found = page_of(request, listed.order_by("-number"), _ROWS)
    others = own.exclude(status=Challenge.Status.ACCEPTED)
    other_page = page_of(request, others.order_by("-status", "-number"), _ROWS, "others")
    context = {
        "header": AtlasHeader(permissions, "challenges"),
        "form": form,
        "why_closed": sending.why_closed(atlas),
        "why_impossible": sending.why_impossible(atlas),
        "left": sending.challenges_left(atlas, user) if isinstance(user, User) else 0,
        "page": found,
        "found": _rows(permissions, list(found)),
        "other_page": other_page,
        "others": _rows(permissions, list(other_page)),
    }
    if permissions.manages:
        draft = atlas.challenge_draft()
        ready = atlas.waiting_files().filter(status=AtlasVersion.Status.READY)
        compared = [*ready] if draft and draft.status in ("preparing", "ready") else [atlas.version, *ready]
        context["draft"] = draft
        context["behind"] = [(each, how) for each in compared if (how := drafts.disagreement(each))]
    return render(request, "challenges/list.html", context, status=400 if form.is_bound else 200)


def _rows(permissions: AtlasPermissions, shown: Sequence[Challenge]) -> list[dict[str, Any]]:
    atlas, discreet = permissions.atlas, _is_discreet(permissions)
    prefetch_related_objects(shown, _TRIALS)
    rows = []
    for challenge, live in zip(shown, drafts.presences(atlas.version, shown), strict=True):
        is_readable = permissions.manages or challenge.finder_id == (permissions.user.pk or 0)
        is_accepted = challenge.status == Challenge.Status.ACCEPTED
        # That it repeats some other case is for organisers alone.
        is_told = permissions.manages or is_accepted or (live.is_own and live.change == "keeps")
        trials = [] if discreet else list(challenge.trials.all())
        rows.append(
            {
                "challenge": challenge,
                "is_readable": is_readable,
                # The reason may quote the case.
                "shows_why": is_readable or bool(live.case and is_open(atlas, live.case)),
                "live": live if is_told and not discreet else drafts.Presence(None),
                "discreet": discreet,
                "trials": trials,
                "fooled": [trial for trial in trials if trial.is_fooled],
                "busy": any(trial.unfinished for trial in trials),
            }
        )
    return rows


@login_required
@require_POST
def manage(request: HttpRequest, slug: str) -> HttpResponse:
    atlas, user = _managed(request, slug), signed_in(request)
    actions = {
        "on": lambda: reviewing.set_challenges(atlas, user, on=True),
        "off": lambda: reviewing.set_challenges(atlas, user, on=False),
        "draft": lambda: drafts.make_draft(atlas, user, post_param(request, "version")),
        "hunt": lambda: _add_findings(request, atlas),
    }
    run_action(request, actions)
    return redirect("challenges", slug)


def _add_findings(request: HttpRequest, atlas: Atlas) -> None:
    if not (file := request.FILES.get("findings")):
        raise InputError("Choose an archive of the folder that the hunt wrote.")
    with unpacked(file, _HUNT) as tree:
        added, skipped = sending.add_findings(atlas, signed_in(request), tree)
    more = [f"So were {len(skipped) - _NAMED_SKIPS:,} more."] if skipped[_NAMED_SKIPS:] else []
    left_out = ["These were left out:", *skipped[:_NAMED_SKIPS], *more] if skipped else []
    messages.info(request, " ".join([f"Added {counted(added, 'finding')} for review.", *left_out]))


@never_cache
@login_required
def challenge(request: HttpRequest, slug: str, number: int) -> HttpResponse:
    permissions, chosen = _readable(request, slug, number)
    atlas = permissions.atlas
    if request.method == "POST":
        return _review(request, _managed(request, slug), chosen)
    [row] = _rows(permissions, [chosen])
    files = list(chosen.case.named_files.items())
    context = row | {
        "header": AtlasHeader(permissions, "challenges"),
        "blocks": [_listing(*each) for each in files[:_SHOWN_FILES]],
        "more_files": len(files[_SHOWN_FILES:]),
        "results": [_result(permissions, trial) for trial in row["trials"]],
        "has_tracks": len(atlas.version.outline.tracks) > 1,
        "no_worker": row["busy"] and not Worker.objects.ready().exists(),
        "awaits_release": row["busy"] and not chosen.trusted and Worker.objects.sandbox_missing(),
        "has_failed": any(trial.status == Trial.Status.FAILED for trial in row["trials"]),
        "why_impossible": sending.why_impossible(atlas),
    }
    if permissions.manages:
        context["draft"] = atlas.challenge_draft()
        context["twins"] = atlas.challenges.filter(digest=chosen.digest).exclude(pk=chosen.pk).order_by("pk")
    return render(request, "challenges/challenge.html", context)


def _readable(request: HttpRequest, slug: str, number: int) -> tuple[AtlasPermissions, Challenge]:
    permissions = _permissions(request, slug)
    return permissions, get_object_or_404(sending.visible_challenges(permissions), number=number)


def _listing(name: str, content: bytes) -> Listing:
    return Listing(name, as_text(content), counted(len(content), "byte"), PurePosixPath(name).suffix)


def _result(permissions: AtlasPermissions, trial: Trial) -> dict[str, Any]:
    kind, submission = permissions.atlas.kind, trial.submission
    refusal = trial.message if permissions.sees_file(submission) else ""
    return {
        "trial": trial,
        "verdict": kind.term(trial.verdict or trial.status),
        "track": kind.term(trial.track),
        "output": refusal or (trial.output if permissions.sees_output(submission) else ""),
    }


def _review(request: HttpRequest, atlas: Atlas, chosen: Challenge) -> HttpResponse:
    user, reason = signed_in(request), post_param(request, "reason").replace("\r\n", "\n")

    def decide(valid: bool | None) -> None:
        if len(reason) > LONGEST_TEXT:
            raise InputError(f"A reason can have {LONGEST_TEXT:,} characters at most.")
        draft = reviewing.decide(chosen, user, valid=valid, reason=reason, seen=post_param(request, "seen"))
        held = f" Version {draft.number} is a draft that follows your decisions." if draft else ""
        messages.info(request, f"Challenge {chosen.number} is {chosen.status}.{held}")

    actions = {
        "valid": lambda: decide(True),
        "invalid": lambda: decide(False),
        "reject": lambda: decide(None),
        "retry": lambda: reviewing.retry_trials(chosen),
    }
    then = "" if request.POST.get("do") == "retry" else reverse("challenges", args=[atlas.slug])
    return run_action(request, actions, then)


@login_required
@require_safe
def challenge_file(request: HttpRequest, slug: str, number: int) -> StreamingHttpResponse:
    case, stem = _readable(request, slug, number)[1].case, f"challenge-{number}"
    if case.type.suffix is None:
        return attachment(f"{stem}.zip", stream_zip(case.files.items()))
    return attachment(stem + case.type.suffix, iter([case.content]))


@login_required
@require_safe
def accepted_files(request: HttpRequest, slug: str) -> StreamingHttpResponse:
    return attachment(
        f"{slug}-challenges.zip", stream_zip(list(reviewing.upstream_files(_managed(request, slug))))
    )
