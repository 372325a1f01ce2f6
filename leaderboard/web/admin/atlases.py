from typing import Any

from django.conf import settings
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import redirect

from leaderboard.atlases.models import Atlas, Event
from leaderboard.atlases.models.import_settings import READ_FIELDS, SPLIT_FIELDS
from leaderboard.services import versions
from leaderboard.services.atlases import save_atlas
from leaderboard.submissions.permissions import signed_in
from leaderboard.web.admin.atlas_form import (
    COMPETITION,
    RULES,
    AtlasForm,
    organiser_names,
    rule_fields,
)
from leaderboard.web.views.versions import version_panel


@admin.register(Atlas)
class AtlasAdmin(admin.ModelAdmin[Atlas]):
    form = AtlasForm
    change_form_template = "admin/atlas.html"
    list_display = ("title", "slug", "kind_name", "state", "cases")
    list_filter = ("archived",)
    search_fields = ("title", "slug")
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
        """An atlas that has submissions can only be archived."""
        return request.user.is_staff and obj is not None and not obj.submissions.exists()

    def get_fieldsets(self, request: HttpRequest, obj: Atlas | None = None) -> Any:
        main = ["title", "slug", "file", "draft", "visibility", "description"]
        rules = list(RULES)
        if obj:
            main.append("archived")
        else:
            rules.append("kind_name")
        if obj and request.user.is_superuser:
            rules.append("organiser_names")
        limits = settings.LIMITS
        defaults = (
            f"Left empty, a case gets {limits.program_seconds:g} s and {limits.program_memory_mb:,} MB."
        )
        again = "A change here makes a new version from the newest file, and entries are rescored on it."
        parts = {
            "Reading and judging": ([*READ_FIELDS, *rule_fields(obj)], again),
            "Competition": (COMPETITION, "All are optional."),
            "Private cases": (SPLIT_FIELDS, again),
        }
        return [
            (None, {"fields": main}),
            ("Rules", {"fields": rules, "description": defaults}),
            *(
                (title, {"fields": fields, "description": text, "classes": ["collapse"]})
                for title, (fields, text) in parts.items()
            ),
        ]

    def get_form(
        self, request: HttpRequest, obj: Atlas | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        kwargs["form"] = type("AtlasForm", (AtlasForm,), rule_fields(obj))
        form = super().get_form(request, obj, change, **kwargs)
        if obj:
            del form.base_fields["kind_name"]
        if not (obj and request.user.is_superuser):
            del form.base_fields["organiser_names"]
        return form

    def get_prepopulated_fields(self, request: HttpRequest, obj: Atlas | None = None) -> dict[str, Any]:
        return {} if obj else {"slug": ["title"]}

    def view_on_site(self, obj: Atlas) -> str:
        return obj.get_absolute_url() if obj.current_id else ""

    @admin.display
    def state(self, atlas: Atlas) -> str:
        if not atlas.current:
            return "not live"
        return "archived" if atlas.archived else f"version {atlas.current.number} is live"

    @admin.display(ordering="visibility")
    def cases(self, atlas: Atlas) -> str:
        return atlas.visibility

    def save_model(self, request: HttpRequest, obj: Atlas, form: AtlasForm, change: bool) -> None:
        user, draft = signed_in(request), form.cleaned_data["draft"]
        save_atlas(obj, form.edited, user)
        if "organiser_names" in form.changed_data:
            obj.organisers.set(form.cleaned_data["organiser_names"])
            names = organiser_names(obj)
            Event.note(obj, user, f"Changed the organisers to {names or 'nobody'}.")
        if file := form.cleaned_data["file"]:
            versions.upload_version(obj, file, draft=draft, by=user)
        elif form.needs_reimport and (newest := obj.versions_in_order().last()):
            versions.reimport(newest, draft=draft, by=user)

    def response_add(self, request: HttpRequest, obj: Atlas, post_url_continue: str | None = None) -> Any:
        return self.response_change(request, obj)

    def response_change(self, request: HttpRequest, obj: Atlas) -> Any:
        """Stays with the atlas, and claims no success, since its file may yet be refused."""
        self.message_user(request, "The settings are saved.")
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
