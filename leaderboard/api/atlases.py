"""Atlases and their versions."""

from django.db import IntegrityError
from django.http import HttpRequest, HttpResponse
from ninja import File, Form, Query, Router, Status, UploadedFile

from leaderboard.accounts.models import SentRequest
from leaderboard.api import schemas
from leaderboard.api.errors import ApiError, replies
from leaderboard.api.idempotency import DOCUMENTED, once
from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.services.atlases import apply_settings
from leaderboard.services.versions import upload_version
from leaderboard.submissions.permissions import AtlasPermissions, NotFoundError, signed_in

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


@router.post("atlases", response=replies(202, schemas.Version, 409, 422), openapi_extra=DOCUMENTED)
def add_atlas(
    request: HttpRequest, response: HttpResponse, file: File[UploadedFile], given: Form[schemas.NewAtlas]
) -> Status[schemas.Version]:
    """For staff. It goes live when a worker has read the file."""
    if not signed_in(request).is_staff:
        raise ApiError(403, "not_staff", "Only staff can add an atlas. Ask a superuser to make you staff.")
    taken = ApiError(409, "slug_taken", "An atlas has that slug already. Choose another, or add a version.")

    def add() -> AtlasVersion:
        if Atlas.objects.with_slug(given.slug).exists():
            raise taken
        return _upload(request, Atlas(slug=given.slug, title=given.slug), file, given)

    try:
        return Status(202, _version(request, once(request, response, AtlasVersion, add)))
    except IntegrityError:
        raise taken from None


@router.post("atlases/{slug}/versions", response=replies(202, schemas.Version, 422), openapi_extra=DOCUMENTED)
def add_version(
    request: HttpRequest,
    response: HttpResponse,
    slug: str,
    file: File[UploadedFile],
    given: Form[schemas.NewVersion],
) -> Status[schemas.Version]:
    """For its organisers who are staff. Fields that are left out stay as they were."""
    atlas = _managed(request, slug)
    if not signed_in(request).is_staff:
        raise ApiError(403, "not_staff", "Only staff can change an atlas. Ask a superuser to make you staff.")
    version = once(request, response, AtlasVersion, lambda: _upload(request, atlas, file, given))
    return Status(202, _version(request, version))


@router.get("atlases/{slug}/versions/{number}", response=replies(200, schemas.Version))
def get_version(request: HttpRequest, slug: str, number: int) -> schemas.Version:
    """For its organisers: whether the file could be read, and what the audit found."""
    if not (version := _managed(request, slug).versions.filter(number=number).first()):
        raise NotFoundError("unknown_version", "This atlas has no such version.")
    return _version(request, version)


def _managed(request: HttpRequest, slug: str) -> Atlas:
    if atlas := Atlas.objects.managed_by(request.user).with_slug(slug).first():
        return atlas
    AtlasPermissions.of_atlas(request.user, slug)  # For its 404, where they may not know of the atlas.
    raise ApiError(403, "not_an_organiser", "Only an organiser of this atlas can do that.")


def _upload(
    request: HttpRequest, atlas: Atlas, file: UploadedFile, given: schemas.NewVersion
) -> AtlasVersion:
    fields = given.model_dump(exclude={"slug", "draft", "kind"}) | {"title": given.title or None}
    edited = apply_settings(atlas, kind_name=given.kind or None, **fields)
    return upload_version(atlas, file, draft=given.draft, by=signed_in(request), edited=edited)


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
        description=atlas.description,
        opens_at=atlas.opens_at,
        closes_at=atlas.closes_at,
        state=permissions.state,
        deadline=permissions.deadline,
        upload_mb=atlas.limits.submission_mb,
        idempotency_hours=SentRequest.KEPT_HOURS,
        url=request.build_absolute_uri(atlas.get_absolute_url()),
    )


def _version(request: HttpRequest, version: AtlasVersion) -> schemas.Version:
    fields = {
        name: getattr(version, name) for name in ("number", "status", "message", "fitting_recipes", "draft")
    }
    if version.pack:
        with version.open_pack() as pack:
            fields |= {"findings": pack.findings()}
        fields |= version.outline.model_dump(include={"digest", "cases", "notes", "warnings"})
    return schemas.Version(
        slug=version.atlas.slug,
        live=version.atlas.current_id == version.pk,
        url=request.build_absolute_uri(version.get_absolute_url()),
        **fields,
    )
