"""Uploads and their results."""

from django.http import HttpRequest, JsonResponse
from ninja import File, Form, Query, Router, Status, UploadedFile

from leaderboard.api import schemas
from leaderboard.api.errors import ApiError, replies
from leaderboard.boards.models import Section
from leaderboard.boards.queries import Board
from leaderboard.submissions.disclosure import Disclosure
from leaderboard.submissions.models import Run
from leaderboard.submissions.queue import place_in_queue, why_waiting
from leaderboard.submissions.visibility import Reader
from leaderboard.web.actions import signed_in
from leaderboard.web.forms import UploadForm
from leaderboard.workflows import moderation, uploads
from scoring.cases import Pool
from scoring.report import side_figures

router = Router(tags=["Submissions"])


@router.post("atlases/{slug}/submissions", response=replies(202, schemas.Submission, 429))
def submit(
    request: HttpRequest, slug: str, file: File[UploadedFile], given: Form[schemas.NewSubmission]
) -> Status[schemas.Submission]:
    """Stores and queues an upload. Ask for the submission until it is no longer queued or running."""
    reader, user = Reader.of_atlas(request.user, slug), signed_in(request)
    form = UploadForm(reader, request.POST, request.FILES)
    form.fields.pop("track", None)
    if not form.is_valid():
        raise ApiError(400, "invalid", " ".join(f"{name}: {each[0]}" for name, each in form.errors.items()))
    arguments = form.as_arguments()
    arguments.update(track=given.track, baseline=given.baseline)
    # The kind refuses those that are not its options, so that no mistyped field is passed over.
    others = request.POST.keys() - form.fields.keys() - {"track", "baseline"}
    arguments["options"] |= {name: request.POST[name] for name in sorted(others)}
    stored = uploads.submit(atlas=reader.atlas, owner=user, **arguments)
    return Status(202, _submission(request, *Reader.of_submission(user, stored.pk)))


@router.get("atlases/{slug}/submissions", response=replies(200, schemas.Submissions))
def list_submissions(request: HttpRequest, slug: str, paging: Query[schemas.Paging]) -> schemas.Submissions:
    """Yours and your team's, newest first. An organiser gets everyone's."""
    reader = Reader.of_atlas(request.user, slug)
    runs = reader.runs().select_related("submission__owner").order_by("-submission")
    items = [_submission(request, reader, run) for run in runs[paging.window]]
    return schemas.Submissions(items=items, count=runs.count())


@router.get("submissions/{pk}", response=replies(200, schemas.Submission))
def get_submission(request: HttpRequest, pk: int) -> schemas.Submission:
    """Its status, and its score and rank when it has them."""
    return _submission(request, *Reader.of_submission(request.user, pk))


@router.delete("submissions/{pk}", response=replies(200, schemas.Submission))
def withdraw(request: HttpRequest, pk: int) -> schemas.Submission:
    """Takes it off the board. The attempt stays spent."""
    reader, run = Reader.of_submission(request.user, pk)
    moderation.withdraw(run.submission, signed_in(request))
    return _submission(request, reader, run)


@router.get("submissions/{pk}/report", response=replies(200, schemas.Report, 409))
def get_report(request: HttpRequest, pk: int) -> JsonResponse:
    """What minrank score gives, less what you may not see."""
    reader, run = scored_run(request, pk)
    return JsonResponse(Disclosure(reader).report(run))


def scored_run(request: HttpRequest, pk: int) -> tuple[Reader, Run]:
    reader, run = Reader.of_submission(request.user, pk)
    if run.status != Run.Status.SCORED:
        raise ApiError(
            409, "not_scored", f"This submission has no results, since its status is {run.status}."
        )
    return reader, run


def _submission(request: HttpRequest, reader: Reader, run: Run) -> schemas.Submission:
    upload, version = run.submission, reader.atlas.version
    upload.atlas, run.version = reader.atlas, version
    pools = reader.pools(version) if run.status == Run.Status.SCORED else []
    results = {pool: _result(run, pool) for pool in pools}
    return schemas.Submission(
        **dict(results.get(Pool.PUBLIC, ())),
        private=results.get(Pool.PRIVATE),
        id=upload.pk,
        name=upload.name,
        owner=upload.owner.username,
        atlas=reader.atlas.slug,
        atlas_version=version.number,
        track=run.track,
        status=run.status,
        message=_message(reader, run),
        cases_done=run.cases_done,
        withdrawn=upload.withdrawn,
        disqualified=bool(upload.disqualified_for),
        uploaded_at=upload.uploaded_at,
        url=request.build_absolute_uri(upload.get_absolute_url()),
    )


def _result(run: Run, pool: Pool) -> schemas.Result:
    board, totals = Board(run.version, run.track, pool), run.marks(pool).totals
    standing = board.standing_for(run) if run.submission.counts else None
    return schemas.Result(
        score=totals.score,
        sides=side_figures(board.outline.side_names, totals),
        rank=board.rank_of(standing) if standing and standing.section == Section.RANKED else None,
    )


def _message(reader: Reader, run: Run) -> str:
    if run.unfinished:
        return "" if run.in_hand else f"{why_waiting(run)} It is number {place_in_queue(run):,} in the queue."
    if run.status == Run.Status.REFUSED:
        return run.message if reader.sees_upload(run.submission) else "Its owner can see why."
    if run.status == Run.Status.FAILED:
        return "The fault is the server's, and it costs no attempt. An organiser can queue it again."
    return run.submission.disqualified_for or (
        "" if reader.pools(run.version) else "Results are hidden until the reveal."
    )
