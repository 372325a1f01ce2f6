from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.submissions.models import Run
from leaderboard.web.admin.atlas_form import EDITABLE, AtlasForm
from leaderboard.web.admin.version_panel import version_panel
from leaderboard.web.downloads import stored_file
from leaderboard.workflows import uploads, versions
from scoring.errors import InputError

_STEPS: dict[str, Callable[[AtlasVersion], object]] = {
    "publish": versions.publish,
    "publish-now": lambda version: versions.publish(version, at_once=True),
    "discard": versions.discard,
    "retry": lambda version: uploads.retry([version, *version.runs.filter(status=Run.Status.FAILED)]),
}


@admin.register(Atlas)
class AtlasAdmin(admin.ModelAdmin[Atlas]):
    form = AtlasForm
    change_form_template = "admin/atlas.html"
    list_display = ("title", "slug", "kind_name", "state", "visibility", "archived")
    list_filter = ("archived",)
    search_fields = ("title", "slug")
    autocomplete_fields = ("organisers",)
    actions = None

    def get_queryset(self, request: HttpRequest) -> QuerySet[Atlas]:
        return Atlas.objects.managed_by(request.user).select_related("current").order_by("-pk")

    # Staff may create atlases, and get_queryset keeps them to those that they organise.
    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_staff

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.is_staff

    def has_change_permission(self, request: HttpRequest, obj: Atlas | None = None) -> bool:
        return request.user.is_staff

    def has_view_permission(self, request: HttpRequest, obj: Atlas | None = None) -> bool:
        return request.user.is_staff

    def has_delete_permission(self, request: HttpRequest, obj: Atlas | None = None) -> bool:
        """An atlas that has uploads can only be archived."""
        return request.user.is_staff and obj is not None and not obj.submissions.exists()

    def get_fieldsets(self, request: HttpRequest, obj: Atlas | None = None) -> Any:
        main = ["title", "slug", "file", "draft", "visibility", "description"]
        rules = ["counts", "program_seconds", "program_memory_mb"]
        if obj:
            main.append("archived")
        else:
            rules.append("kind_name")
        if obj and request.user.is_superuser:
            rules.append("organisers")
        limits = settings.LIMITS
        defaults = (
            f"Left empty, a case gets {limits.program_seconds:g} s and {limits.program_memory_mb:,} MB."
        )
        return [(None, {"fields": main}), ("Rules", {"fields": rules, "description": defaults})]

    def get_form(
        self, request: HttpRequest, obj: Atlas | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        if obj:
            del form.base_fields["kind_name"]
        return form

    def get_prepopulated_fields(self, request: HttpRequest, obj: Atlas | None = None) -> dict[str, Any]:
        return {} if obj else {"slug": ["title"]}

    def view_on_site(self, obj: Atlas) -> str:
        return obj.get_absolute_url() if obj.current_id else ""

    @admin.display
    def state(self, atlas: Atlas) -> str:
        return f"version {atlas.current.number} is live" if atlas.current else "not live"

    def save_model(self, request: HttpRequest, obj: Atlas, form: AtlasForm, change: bool) -> None:
        versions.save_atlas(obj, [field for field in form.changed_data if field in EDITABLE])
        if not change and not request.user.is_superuser:
            obj.organisers.add(request.user.pk or 0)
        if file := form.cleaned_data["file"]:
            versions.upload_version(obj, file, draft=form.cleaned_data["draft"])

    def response_post_save_add(self, request: HttpRequest, obj: Atlas) -> Any:
        """Stays with the atlas, where what was read from it appears."""
        return redirect("admin:atlases_atlas_change", obj.pk)

    response_post_save_change = response_post_save_add

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        return [f"{atlas}, with all its versions" for atlas in objs], {}, set(), []

    def delete_model(self, request: HttpRequest, obj: Atlas) -> None:
        versions.delete_atlas(obj)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        if atlas := kwargs.get("obj"):
            context |= version_panel(atlas)
        return super().render_change_form(request, context, *args, **kwargs)

    def get_urls(self) -> list[URLPattern]:
        guard = self.admin_site.admin_view
        return [
            path("versions/<int:pk>/file/", guard(self.download), name="atlas_version_file"),
            path(
                "versions/<int:pk>/<slug:step>/",
                guard(require_POST(self.take_step)),
                name="atlas_version_step",
            ),
            *super().get_urls(),
        ]

    def download(self, request: HttpRequest, pk: int) -> Any:
        version = get_object_or_404(self._versions(request).exclude(source=""), pk=pk)
        return stored_file(version.source, version.file_name)

    def take_step(self, request: HttpRequest, pk: int, step: str) -> HttpResponse:
        version = get_object_or_404(self._versions(request), pk=pk)
        if step not in _STEPS:
            raise Http404
        try:
            _STEPS[step](version)
            self.log_change(request, version.atlas, f"{step}: version {version.number}")
        except InputError as error:
            messages.error(request, str(error))
        return redirect("admin:atlases_atlas_change", version.atlas_id)

    def _versions(self, request: HttpRequest) -> QuerySet[AtlasVersion]:
        return AtlasVersion.objects.filter(atlas__in=Atlas.objects.managed_by(request.user))
