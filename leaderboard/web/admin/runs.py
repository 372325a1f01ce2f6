from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html, format_html_join

from leaderboard.atlases.models import Atlas
from leaderboard.services import submissions
from leaderboard.submissions.models import Run, Worker
from leaderboard.submissions.permissions import signed_in
from leaderboard.submissions.waiting import reasons_to_wait, why_waiting
from leaderboard.web.confirmation import ask_first
from leaderboard.web.views.releasing import release_programs
from scoring.core.display import figure


class ReadOnlyAdmin(admin.ModelAdmin[Any]):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Run)
class RunAdmin(ReadOnlyAdmin):
    list_display = ("id", "entry", "owner", "version", "status", "result")
    list_filter = ("status", "rescoring")
    search_fields = ("submission__name", "submission__owner__username", "version__atlas__slug")
    actions = ("release", "retry", "cancel")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Run]:
        runs = Run.objects.filter(version__atlas__in=Atlas.objects.managed_by(request.user))
        runs = runs.select_related("submission__owner", "version__atlas")
        return runs.defer("version__outline_json").order_by("-pk")

    def get_changelist_instance(self, request: HttpRequest) -> ChangeList:
        """Finds why the page's runs wait, with no query for each row."""
        page = super().get_changelist_instance(request)
        unfinished = [run for run in page.result_list if run.unfinished]
        for version in {run.version_id for run in unfinished}:
            reasons = reasons_to_wait(runs := [run for run in unfinished if run.version_id == version])
            for run in runs:
                run.reason_to_wait = reasons[run.pk]
        return page

    def get_fields(self, request: HttpRequest, obj: Run | None = None) -> Any:
        fault = ("worker", "fault") if request.user.is_superuser else ()
        outcome = ("status", "result", "message", "tries", *fault, "finished_at")
        return ("entry", "owner", "version", "track", *outcome)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_staff

    def has_view_permission(self, request: HttpRequest, obj: Run | None = None) -> bool:
        return request.user.is_staff

    def has_release_permission(self, request: HttpRequest) -> bool:
        return request.user.is_superuser

    @admin.display(ordering="submission__name")
    def entry(self, run: Run) -> str:
        return format_html('<a href="{}">{}</a>', run.submission.get_absolute_url(), run.submission.name)

    @admin.display(ordering="submission__owner__username")
    def owner(self, run: Run) -> str:
        return run.submission.owner.username

    @admin.display
    def result(self, run: Run) -> str:
        if run.status == Run.Status.SCORED:
            return figure(run.score) + (", not isolated" if run.isolated is False else "")
        if run.unfinished and not run.is_leased:
            return getattr(run, "reason_to_wait", "") or why_waiting(run)
        return run.message.partition("\n")[0]

    @admin.action(
        description="Release: run without isolation, with full access to this server", permissions=["release"]
    )
    def release(self, request: HttpRequest, runs: QuerySet[Run]) -> None:
        waiting = {run.submission for run in runs.filter(status=Run.Status.QUEUED)}
        self.message_user(request, f"Released {release_programs(request, waiting)}.")

    @admin.action(description="Retry those that failed")
    def retry(self, request: HttpRequest, runs: QuerySet[Run]) -> None:
        atlases = Atlas.objects.filter(pk__in=runs.filter(status=Run.Status.FAILED).values("version__atlas"))
        changes = [
            f"{atlas} is {atlas.state()}, and its published board can change."
            for atlas in atlases.order_by("pk")
            if atlas.state().is_final
        ]
        ask_first(request, None, "Score them again?", *changes)
        self.message_user(request, f"Queued {submissions.retry(runs, signed_in(request))} again.")

    @admin.action(description="Cancel those that are queued or running")
    def cancel(self, request: HttpRequest, runs: QuerySet[Run]) -> None:
        self.message_user(request, f"Cancelled {submissions.cancel(runs, signed_in(request))}.")


@admin.register(Worker)
class WorkerAdmin(ReadOnlyAdmin):
    list_display = ("name", "slots", "running", "sandbox", "storage", "kinds", "platform", "seen_at")
    list_display_links = None

    def get_queryset(self, request: HttpRequest) -> QuerySet[Worker]:
        return Worker.objects.alive().order_by("name")

    @admin.display
    def running(self, worker: Worker) -> str:
        whole = Q(worker=worker.name, lease_until__isnull=False)
        in_part = Q(slices__worker=worker.name, slices__lease_until__isnull=False)
        runs = Run.objects.filter(whole | in_part, status=Run.WORKING).distinct().order_by("pk")
        links = [
            (reverse("admin:submissions_run_change", args=[pk]), pk)
            for pk in runs.values_list("pk", flat=True)
        ]
        return format_html_join(", ", '<a href="{}">run {}</a>', links) or "nothing"

    @admin.display(description="Kinds and revisions")
    def kinds(self, worker: Worker) -> str:
        return ", ".join(f"{kind} {revision}" for kind, revision in worker.revisions.items())

    @admin.display
    def storage(self, worker: Worker) -> str:
        return worker.storage_problem or "ok"

    @admin.display
    def sandbox(self, worker: Worker) -> str:
        return f"none: {worker.isolation_problem}" if worker.isolation_problem else "bubblewrap"
