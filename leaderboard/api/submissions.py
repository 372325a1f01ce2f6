"""Submissions and their results."""

from collections import defaultdict
from itertools import product

from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja import File, Form, Query, Router, Status, UploadedFile

from leaderboard.api import schemas
from leaderboard.api.errors import ApiError, replies
from leaderboard.api.idempotency import IDEMPOTENCY_KEY_OPENAPI, create_idempotently
from leaderboard.boards.queries import Board
from leaderboard.services import moderation, submissions
from leaderboard.submissions.arrivals import received_at
from leaderboard.submissions.forms import SubmissionForm
from leaderboard.submissions.models import Run, Submission
from leaderboard.submissions.permissions import AtlasPermissions, signed_in
from leaderboard.submissions.queue import places_in_queue
from leaderboard.submissions.visible_results import VisibleResults
from leaderboard.submissions.waiting import reasons_to_wait
from scoring.core.cases import Pool
from scoring.core.report import Report

router = Router(tags=["Submissions"])


@router.post(
    "atlases/{slug}/submissions",
    response=replies(202, schemas.Submission, 422, 429),
    openapi_extra=IDEMPOTENCY_KEY_OPENAPI,
)
def submit(
    request: HttpRequest,
    response: HttpResponse,
    slug: str,
    file: File[UploadedFile],
    given: Form[schemas.NewSubmission],
) -> Status[schemas.Submission]:
    """Stores and queues a submission. Ask for the submission until it is no longer queued or running."""
    permissions, user = AtlasPermissions.of_atlas(request.user, slug), signed_in(request)
    form = SubmissionForm(permissions, request.POST, request.FILES)
    form.fields.pop("track", None)
    if not form.is_valid():
        raise ApiError(400, "invalid", " ".join(f"{name}: {each[0]}" for name, each in form.errors.items()))
    arguments = form.as_arguments()
    baseline = given.baseline if "baseline" in request.POST else permissions.sends_baselines
    arguments.update(track=given.track, baseline=baseline, received=received_at(request))
    # The kind refuses those that are not its options, so that no mistyped field is passed over.
    others = request.POST.keys() - form.fields.keys() - {"track", "baseline"}
    arguments["options"] |= {name: request.POST[name] for name in sorted(others)}
    stored = create_idempotently(
        request,
        response,
        Submission,
        lambda: submissions.submit(atlas=permissions.atlas, owner=user, **arguments),
    )
    return Status(202, _submission(request, *AtlasPermissions.of_submission(user, stored.pk)))


@router.get("atlases/{slug}/submissions", response=replies(200, schemas.Submissions))
def list_submissions(request: HttpRequest, slug: str, paging: Query[schemas.Paging]) -> schemas.Submissions:
    """Yours and your team's, newest first. An organiser gets everyone's."""
    permissions = AtlasPermissions.of_atlas(request.user, slug)
    runs = permissions.runs().select_related("submission__owner").order_by("-submission")
    items = _submissions(request, permissions, list(runs[paging.window]))
    return schemas.Submissions(items=items, count=runs.count())


@router.get("submissions/{pk}", response=replies(200, schemas.Submission))
def get_submission(request: HttpRequest, pk: int) -> schemas.Submission:
    """Its status, and its score and rank when it has them."""
    return _submission(request, *AtlasPermissions.of_submission(request.user, pk))


@router.delete("submissions/{pk}", response=replies(200, schemas.Submission))
def withdraw(request: HttpRequest, pk: int) -> schemas.Submission:
    """Takes it off the board. The attempt stays spent."""
    permissions, run = AtlasPermissions.of_submission(request.user, pk)
    moderation.withdraw(run.submission, signed_in(request))
    return _submission(request, permissions, run)


@router.get("submissions/{pk}/report", response=replies(200, Report, 409))
def get_report(request: HttpRequest, pk: int) -> JsonResponse:
    """What minrank score gives, less what you may not see."""
    permissions, run = scored_run(request, pk)
    return JsonResponse(VisibleResults(permissions).report(run).public_json())


def scored_run(request: HttpRequest, pk: int) -> tuple[AtlasPermissions, Run]:
    permissions, run = AtlasPermissions.of_submission(request.user, pk)
    if run.status != Run.Status.SCORED:
        raise ApiError(
            409, "not_scored", f"This submission has no results, since its status is {run.status}."
        )
    return permissions, run


def _submission(request: HttpRequest, permissions: AtlasPermissions, run: Run) -> schemas.Submission:
    return _submissions(request, permissions, [run])[0]


def _submissions(
    request: HttpRequest, permissions: AtlasPermissions, runs: list[Run]
) -> list[schemas.Submission]:
    """More runs take no more queries."""
    version = permissions.atlas.version
    for run in runs:
        run.submission.atlas, run.version = permissions.atlas, version
    results: defaultdict[int, dict[Pool, schemas.Result]] = defaultdict(dict)
    for pool, track in product(permissions.pools(version), {run.track for run in runs}):
        scored = [run for run in runs if run.status == Run.Status.SCORED and run.track == track]
        ranks = Board(version, track, pool).ranks_of_runs(
            [run for run in scored if run.submission.is_eligible]
        )
        for run in scored:
            result = run.report.pool(pool)
            results[run.pk][pool] = schemas.Result(
                score=result.score, sides=result.sides, rank=ranks.get(run.pk)
            )
    queued = [run for run in runs if run.is_waiting]
    reasons, places = reasons_to_wait(queued), places_in_queue(queued)
    waits = {pk: f"{why} It is number {places[pk]:,} in the queue." for pk, why in reasons.items()}
    return [_described(request, permissions, run, results[run.pk], waits.get(run.pk, "")) for run in runs]


def _described(
    request: HttpRequest,
    permissions: AtlasPermissions,
    run: Run,
    results: dict[Pool, schemas.Result],
    wait: str,
) -> schemas.Submission:
    upload = run.submission
    return schemas.Submission(
        **dict(results.get(Pool.PUBLIC, ())),
        private=results.get(Pool.PRIVATE),
        id=upload.pk,
        name=upload.name,
        owner=upload.owner.username,
        atlas=permissions.atlas.slug,
        atlas_version=run.version.number,
        track=run.track,
        status=run.status,
        message=wait if run.unfinished else _message(permissions, run),
        cases_done=run.cases_done,
        withdrawn=upload.withdrawn,
        disqualified=bool(upload.disqualified_for),
        uploaded_at=upload.uploaded_at,
        url=request.build_absolute_uri(upload.get_absolute_url()),
    )


def _message(permissions: AtlasPermissions, run: Run) -> str:
    if run.status == Run.Status.REFUSED:
        return run.message if permissions.sees_file(run.submission) else "Its owner can see why."
    if run.status == Run.Status.FAILED:
        cause = run.message or "The fault is the server's."
        return f"{cause} {run.after_failure}"
    return run.submission.disqualified_for or (
        "" if permissions.pools(run.version) else "Results are hidden until the reveal."
    )
