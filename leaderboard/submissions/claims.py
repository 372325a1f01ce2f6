"""Which jobs a worker may take."""

from collections.abc import Mapping
from contextlib import suppress

from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from leaderboard.atlases.models import AtlasVersion, KindRevision
from leaderboard.submissions.models import Run, Slice
from leaderboard.submissions.queue import ORDER
from scoring.evaluation.registry import installed_revisions


def _usable(revisions: Mapping[str, str], recorded: Mapping[str, str]) -> dict[str, str]:
    """Those of a worker's kinds that it may work on: all but those recorded with another revision."""
    return {
        kind: revision for kind, revision in revisions.items() if recorded.get(kind, revision) == revision
    }


def claimable_imports() -> QuerySet[AtlasVersion]:
    """To detect a file's kind takes every kind of the site, or a plug-in's file could be read as another."""
    recorded = KindRevision.recorded()
    usable = _usable(installed_revisions(), recorded)
    kinds = [*usable, ""] if usable.keys() >= recorded.keys() else list(usable)
    return AtlasVersion.due().filter(atlas__kind_name__in=kinds).order_by("pk")


def scorable_versions() -> QuerySet[AtlasVersion]:
    matches = Q(pk=None)
    for kind, revision in _usable(installed_revisions(), KindRevision.recorded()).items():
        matches |= Q(atlas__kind_name=kind, revision=revision)
    return AtlasVersion.objects.filter(matches)


def claimable_runs(
    *, isolating: bool, programs: bool = True, rescoring: bool = True, platform: str = ""
) -> QuerySet[Run]:
    """What a worker could start now, in order. Without a sandbox it runs only trusted programs."""
    busy_lanes = Run.objects.filter(status=Run.WORKING).exclude(lane="").values("lane")
    runs = Run.due().filter(version__in=scorable_versions(), platform__in=["", platform])
    runs = runs.filter(Q(status=Run.WORKING) | ~Q(lane__in=busy_lanes))
    if not programs:
        runs = runs.filter(lane="")
    elif not isolating:
        runs = runs.filter(Q(lane="") | Q(submission__trusted=True))
    if not rescoring:
        runs = runs.filter(rescoring=False)
    return runs.order_by(*ORDER)


def claimable_slices(*, programs: bool = True, rescoring: bool = True, platform: str = "") -> QuerySet[Slice]:
    """Sliced runs take turns: the one that was served longest ago comes first."""
    if not (programs and platform and Slice.objects.exists()):
        return Slice.objects.none()
    slices = Slice.due().filter(run__platform=platform, run__version__in=scorable_versions())
    if not rescoring:
        slices = slices.filter(run__rescoring=False)
    return slices.select_related("run").order_by("run__rescoring", "run__not_before", "id")


def claim_run(
    *, isolating: bool, programs: bool = True, rescoring: bool = True, platform: str = "", worker: str = ""
) -> Run | Slice | None:
    """The next run or the next slice, whichever has waited longer."""
    while True:
        run = claimable_runs(
            isolating=isolating, programs=programs, rescoring=rescoring, platform=platform
        ).first()
        part = claimable_slices(programs=programs, rescoring=rescoring, platform=platform).first()
        if part and not (run and (run.rescoring, run.not_before) < (part.run.rescoring, part.run.not_before)):
            if part.claim(worker=worker):
                Run.objects.filter(pk=part.run_id).update(not_before=timezone.now())
                return part
        elif not run:
            return None
        else:
            # Another worker may just have started a run in the same lane.
            with suppress(IntegrityError), transaction.atomic():
                if run.claim(worker=worker):
                    return run
