from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from leaderboard.atlases.models import Atlas
from leaderboard.submissions.models import Run, Worker
from leaderboard.submissions.queue import why_waiting
from leaderboard.web.actions import signed_in
from leaderboard.workflows import uploads
from scoring.display import figure


class ReadOnlyAdmin(admin.ModelAdmin[Any]):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Run)
class RunAdmin(ReadOnlyAdmin):
    list_display = ("id", "upload", "owner", "version", "status", "result")
    list_filter = ("status",)
    search_fields = ("submission__name", "submission__owner__username", "version__atlas__slug")
    actions = ("release", "retry")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Run]:
        runs = Run.objects.filter(version__atlas__in=Atlas.objects.managed_by(request.user))
        runs = runs.select_related("submission__owner", "version__atlas")
        return runs.defer("marks_json", "version__outline_json").order_by("-pk")

    def get_fields(self, request: HttpRequest, obj: Run | None = None) -> Any:
        fault = ("fault",) if request.user.is_superuser else ()
        return (
            "upload",
            "owner",
            "version",
            "track",
            "status",
            "result",
            "message",
            "attempts",
            *fault,
            "finished_at",
        )

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_staff

    def has_view_permission(self, request: HttpRequest, obj: Run | None = None) -> bool:
        return request.user.is_staff

    def has_release_permission(self, request: HttpRequest) -> bool:
        return request.user.is_superuser

    @admin.display(ordering="submission__name")
    def upload(self, run: Run) -> str:
        return format_html('<a href="{}">{}</a>', run.submission.get_absolute_url(), run.submission.name)

    @admin.display(ordering="submission__owner__username")
    def owner(self, run: Run) -> str:
        return run.submission.owner.username

    @admin.display
    def result(self, run: Run) -> str:
        if run.status == Run.Status.SCORED:
            return figure(run.score) + (", not isolated" if run.isolated is False else "")
        return why_waiting(run) if run.unfinished and not run.in_hand else run.message.partition("\n")[0]

    @admin.action(
        description="Release: run without isolation, with full access to this server", permissions=["release"]
    )
    def release(self, request: HttpRequest, runs: QuerySet[Run]) -> None:
        waiting = list(runs.filter(status=Run.Status.QUEUED))
        released = uploads.release({run.submission for run in waiting}, signed_in(request))
        self.message_user(request, f"Released {released}.")

    @admin.action(description="Retry those that failed")
    def retry(self, request: HttpRequest, runs: QuerySet[Run]) -> None:
        self.message_user(request, f"Queued {uploads.retry(runs, signed_in(request))} again.")


@admin.register(Worker)
class WorkerAdmin(ReadOnlyAdmin):
    list_display = ("name", "sandbox", "platform", "seen_at")
    list_display_links = None

    def get_queryset(self, request: HttpRequest) -> QuerySet[Worker]:
        return Worker.objects.alive().order_by("name")

    @admin.display
    def sandbox(self, worker: Worker) -> str:
        return f"none: {worker.isolation_problem}" if worker.isolation_problem else "bubblewrap"
