"""Atlases and their versions."""

from typing import Any, Literal

from django.db import IntegrityError
from django.http import HttpRequest, HttpResponse
from ninja import File, Form, Query, Router, Status, UploadedFile

from leaderboard.api import schemas
from leaderboard.api.errors import ApiError, replies
from leaderboard.api.idempotency import IDEMPOTENCY_KEY_OPENAPI, create_idempotently
from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.boards.queries import Board
from leaderboard.services import previews, reveal, versions
from leaderboard.services.atlases import (
    SETTINGS,
    apply_settings,
    find_organisers,
    organiser_names,
    set_organisers,
)
from leaderboard.services.editing import edit_atlas
from leaderboard.submissions.permissions import AtlasPermissions, NotFoundError, signed_in
from scoring.core.display import counted
from scoring.core.errors import InputError
from scoring.core.named_values import named_values
from scoring.inputs import listed

router = Router(tags=["Atlases"])


@router.get("atlases", response=replies(200, schemas.Atlases))
def list_atlases(request: HttpRequest, paging: Query[schemas.Paging]) -> schemas.Atlases:
    """The live atlases, newest first."""
    atlases = Atlas.objects.listed_for(request.user).published().order_by("-pk")
    return schemas.Atlases(
        items=[_atlas(request, each) for each in atlases[paging.window]], count=atlases.count()
    )


@router.get("atlases/{slug}", response=replies(200, schemas.Atlas))
def get_atlas(request: HttpRequest, slug: str) -> schemas.Atlas:
    """One live atlas."""
    return _atlas(request, AtlasPermissions.of_atlas(request.user, slug).atlas)


@router.post(
    "atlases", response=replies(202, schemas.Version, 409, 422), openapi_extra=IDEMPOTENCY_KEY_OPENAPI
)
def add_atlas(
    request: HttpRequest, response: HttpResponse, file: File[UploadedFile], given: Form[schemas.NewAtlas]
) -> Status[schemas.Version]:
    """For staff. It goes live when a worker has read the file, unless its audit finds an error."""
    if not signed_in(request).is_staff:
        raise ApiError(403, "not_staff", "Only staff can add an atlas. Ask a superuser to make you staff.")
    taken = ApiError(
        409, "slug_taken", "An atlas has that address already. Choose another, or add a version."
    )

    def add() -> AtlasVersion:
        if Atlas.objects.with_slug(given.slug).exists():
            raise taken
        return _upload(request, Atlas(slug=given.slug, title=given.slug), file, given)

    try:
        return Status(202, _version(request, create_idempotently(request, response, AtlasVersion, add)))
    except IntegrityError:
        raise taken from None


@router.post(
    "atlases/{slug}/versions",
    response=replies(202, schemas.Version, 422),
    openapi_extra=IDEMPOTENCY_KEY_OPENAPI,
)
def add_version(
    request: HttpRequest,
    response: HttpResponse,
    slug: str,
    file: File[UploadedFile],
    given: Form[schemas.NewVersion],
) -> Status[schemas.Version]:
    """For its organisers. Fields that are left out stay as they were."""
    atlas = _managed(request, slug)
    version = create_idempotently(
        request, response, AtlasVersion, lambda: _upload(request, atlas, file, given)
    )
    return Status(202, _version(request, version))


@router.get("atlases/{slug}/versions/{number}", response=replies(200, schemas.Version))
def get_version(request: HttpRequest, slug: str, number: int) -> schemas.Version:
    """For its organisers: whether the file could be read, and what the audit found."""
    return _version(request, _numbered(request, slug, number))


@router.get("atlases/{slug}/versions/{number}/preview", response=replies(200, schemas.Preview, 409))
def preview_version(
    request: HttpRequest, slug: str, number: int, track: str = "", pool: Literal["", "public", "private"] = ""
) -> schemas.Preview:
    """For its organisers: what publishing a draft would change."""
    atlas = (version := _numbered(request, slug, number)).atlas
    if version not in atlas.ready_later_versions():
        raise ApiError(
            409, "not_a_draft", f"Version {number} is not ready, or is no newer than the live one."
        )
    cases, moved = {}, list[previews.Move]()
    if atlas.live_version:
        board = Board.seen_by(
            AtlasPermissions(request.user, atlas), track=track, pool=pool, version=str(number)
        )
        assert board
        cases = versions.differences(atlas.live_version, version).cases
        moved = previews.moves(atlas, board)[0]
    return schemas.Preview(
        warnings=previews.hazards(atlas, version),
        cases=cases,
        unscored=version.runs.unfinished().count(),
        moves=[{key: place and place._asdict() for key, place in move._asdict().items()} for move in moved],
    )


@router.post("atlases/{slug}/versions/{number}/publish", response=replies(200, schemas.Version, 409))
def publish_version(
    request: HttpRequest, slug: str, number: int, given: Form[schemas.Publishing]
) -> schemas.Version:
    """For its organisers. A draft goes live once every submission is rescored on it."""
    atlas = (version := _numbered(request, slug, number)).atlas
    if version.draft and version in atlas.ready_later_versions():
        if not given.despite_audit and (errors := versions.new_audit_errors(atlas, version)):
            remedy = "To publish it all the same, send despite_audit=true."
            raise ApiError(409, "audit_error", f"Its audit found an error: {errors[0].message} {remedy}")
        if not given.expose_private_cases and (ids := versions.exposed_by(atlas, version)):
            exposed = f"It makes {counted(len(ids), 'private case')} public."
            raise ApiError(
                409, "exposes_cases", f"{exposed} If that is meant, send expose_private_cases=true."
            )
    if not version.went_live_at:
        versions.publish(version, signed_in(request))
    return _version(request, _numbered(request, slug, number))


@router.delete("atlases/{slug}/versions/{number}", response=replies(200, schemas.Version))
def discard_version(request: HttpRequest, slug: str, number: int) -> schemas.Version:
    """For its organisers. Deletes a version that has never been live, and gives it as it was."""
    reply = _version(request, version := _numbered(request, slug, number))
    with reveal.refusing_earlier_reveal(version.atlas):
        versions.discard(version, signed_in(request))
    return reply


@router.get("atlases/{slug}/settings", response=replies(200, schemas.Settings))
def get_settings(request: HttpRequest, slug: str) -> schemas.Settings:
    """For its organisers, whether or not the atlas is live."""
    return _settings(_managed(request, slug))


@router.post("atlases/{slug}/settings", response=replies(200, schemas.Settings))
def change_settings(request: HttpRequest, slug: str, given: Form[schemas.NewSettings]) -> schemas.Settings:
    """For its organisers. A change to how the file is read or judged makes a new version of it."""
    atlas, user = _managed(request, slug), signed_in(request)
    with reveal.refusing_earlier_reveal(atlas) as atlas:
        edited = apply_settings(atlas, with_file=False, slug=given.slug, **_fields(request, given))
        made = edit_atlas(atlas, edited, user, draft=given.draft, hold_on_error=not given.despite_audit)
        if given.organisers is not None:
            set_organisers(atlas, find_organisers(atlas, given.organisers), user)
    held = [f"Version {each.number}: {each.message}" for each in made if each.message]
    return _settings(atlas, versions=[each.number for each in made], warnings=held)


def _numbered(request: HttpRequest, slug: str, number: int) -> AtlasVersion:
    if not (version := _managed(request, slug).versions.filter(number=number).first()):
        raise NotFoundError("unknown_version", "This atlas has no such version.")
    return version


def _managed(request: HttpRequest, slug: str) -> Atlas:
    if atlas := Atlas.objects.managed_by(request.user).with_slug(slug).first():
        return atlas
    AtlasPermissions.of_atlas(request.user, slug)  # For its 404, where they may not know of the atlas.
    raise ApiError(403, "not_an_organiser", "Only an organiser of this atlas can do that.")


def _upload(
    request: HttpRequest, atlas: Atlas, file: UploadedFile, given: schemas.NewVersion
) -> AtlasVersion:
    edited, user = apply_settings(atlas, **_fields(request, given)), signed_in(request)
    organisers = None if given.organisers is None else find_organisers(atlas, given.organisers)
    if organisers == [] and not user.is_superuser:
        raise InputError("Name at least one organiser.")
    version = versions.upload_version(
        atlas, file, draft=given.draft, by=user, edited=edited, hold_on_error=not given.despite_audit
    )
    if organisers is not None:
        set_organisers(atlas, organisers, user)
    return version


def _fields(request: HttpRequest, given: schemas.NewVersion) -> dict[str, Any]:
    """What `apply_settings` takes. A misspelt `draft` or `private_share` must not pass unnoticed."""
    files = request.FILES.keys() - {"" if isinstance(given, schemas.NewSettings) else "file"}
    if unknown := sorted({*request.GET, *files, *(request.POST.keys() - type(given).model_fields.keys())}):
        names = listed([repr(name[:80]) for name in unknown])
        raise ApiError(400, "invalid", f"These fields are unknown here, or are not in the body: {names}.")
    rules = named_values("rule", list(filter(None, given.rule))) if given.rule else None
    named = {"title": given.title or None, "kind_name": given.kind or None, "rules": rules}
    return {**given.model_dump(include=set(SETTINGS)), **named}


def _settings(atlas: Atlas, **more: Any) -> schemas.Settings:
    fields = {name: getattr(atlas, name) for name in (*SETTINGS, "slug")}
    return schemas.Settings(kind=fields.pop("kind_name"), organisers=organiser_names(atlas), **fields, **more)


def _atlas(request: HttpRequest, atlas: Atlas) -> schemas.Atlas:
    outline, permissions = atlas.version.outline, AtlasPermissions(request.user, atlas)
    return schemas.Atlas(
        slug=atlas.slug,
        title=atlas.title,
        kind=outline.kind,
        digest=outline.digest,
        tracks=outline.tracks,
        version=atlas.version.number,
        cases=outline.cases,
        description=permissions.description,
        opens_at=atlas.opens_at,
        closes_at=atlas.closes_at,
        state=permissions.state,
        deadline=permissions.deadline,
        upload_mb=atlas.limits.submission_mb,
        url=request.build_absolute_uri(atlas.get_absolute_url()),
    )


def _version(request: HttpRequest, version: AtlasVersion) -> schemas.Version:
    names = ("number", "status", "message", "fitting_recipes", "rule_choices", "draft")
    fields = {name: getattr(version, name) for name in names}
    if version.pack:
        with version.open_pack() as pack:
            fields |= {"findings": pack.findings()}
        fields |= version.outline.model_dump(include={"digest", "cases", "notes", "warnings"})
    return schemas.Version(
        slug=version.atlas.slug,
        live=version.atlas.live_version_id == version.pk,
        url=request.build_absolute_uri(version.get_absolute_url()),
        **fields,
    )
