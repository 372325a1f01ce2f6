from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import redirect

from leaderboard.atlases.models import Atlas
from leaderboard.services import versions
from leaderboard.web.atlas_form import AtlasForm, form_class, sections
from leaderboard.web.edits import SEEN, back_to_form
from leaderboard.web.views.settings import save_settings
from leaderboard.web.views.versions import version_panel
from scoring.core.errors import InputError


@admin.register(Atlas)
class AtlasAdmin(admin.ModelAdmin[Atlas]):
    form = AtlasForm
    change_form_template = "admin/atlas.html"
    list_display = ("title", "slug", "kind_name", "state", "cases")
    list_filter = ("archived",)
    search_fields = ("title", "slug")
    actions = None

    def get_queryset(self, request: HttpRequest) -> QuerySet[Atlas]:
        return Atlas.objects.managed_by(request.user).with_version().order_by("-pk")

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
        """An atlas that has submissions can only be archived."""
        return request.user.is_staff and obj is not None and not obj.submissions.exists()

    def get_fieldsets(self, request: HttpRequest, obj: Atlas | None = None) -> Any:
        first, *rest = sections(obj).items()
        folded = ("Judging", "Competition", "Private cases", "Reading the file")
        return [
            (None, {"fields": [*first[1][0], SEEN]}),
            *(
                (title, {"fields": fields, "description": text, "classes": ["collapse"] * (title in folded)})
                for title, (fields, text) in rest
            ),
        ]

    def get_form(
        self, request: HttpRequest, obj: Atlas | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        return super().get_form(request, obj, change, **kwargs | {"form": form_class(obj, request)})

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        """The services check again under the atlas's lock, and may refuse what the form accepted."""
        try:
            return super().changeform_view(request, *args, **kwargs)
        except InputError as error:
            if request.method != "POST":
                raise
            self.message_user(request, f"Nothing was saved. {error}", "error")
            return back_to_form(request)

    def get_prepopulated_fields(self, request: HttpRequest, obj: Atlas | None = None) -> dict[str, Any]:
        return {} if obj else {"slug": ["title"]}

    def view_on_site(self, obj: Atlas) -> str:
        return obj.get_absolute_url() if obj.live_version_id else ""

    @admin.display
    def state(self, atlas: Atlas) -> str:
        if not atlas.live_version:
            return "not live"
        return "archived" if atlas.archived else f"version {atlas.live_version.number} is live"

    @admin.display(ordering="visibility")
    def cases(self, atlas: Atlas) -> str:
        return atlas.visibility

    def save_model(self, request: HttpRequest, obj: Atlas, form: AtlasForm, change: bool) -> None:
        save_settings(request, form)

    def response_add(self, request: HttpRequest, obj: Atlas, post_url_continue: str | None = None) -> Any:
        return self.response_change(request, obj)

    def response_change(self, request: HttpRequest, obj: Atlas) -> Any:
        """Stays with the atlas. `save_settings` has said what was done."""
        if not self.get_queryset(request).filter(pk=obj.pk).exists():
            return redirect("home")
        return redirect("admin:atlases_atlas_change", obj.pk)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        return [f"{atlas}, with all its versions" for atlas in objs], {}, set(), []

    def delete_model(self, request: HttpRequest, obj: Atlas) -> None:
        versions.delete_atlas(obj)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        context |= {"show_save_and_add_another": False, "show_save_and_continue": False}
        if atlas := kwargs.get("obj"):
            context |= version_panel(atlas) | {"atlas": atlas, "back": "?from=admin"}
        return super().render_change_form(request, context, *args, **kwargs)
