"""Why a run or an import is still waiting, in words."""

from collections.abc import Mapping, Sequence

from leaderboard.atlases.models import AtlasVersion, KindRevision
from leaderboard.submissions.models import Run, Worker


def missing_scorer(needed: Mapping[str, str]) -> str:
    """Empty if a running worker has all these kinds, each in the revision given. An empty one means any."""
    workers = list(Worker.objects.alive().values_list("revisions", flat=True))
    for kind, revision in needed.items():
        if not any(kind in each for each in workers):
            return f"No worker has the plug-in for the kind {kind}. It waits for one that does."
        workers = [each for each in workers if kind in each and revision in ("", each[kind])]
        if not workers:
            return (
                f"No worker has revision {revision} of the scorer for the kind {kind}. It waits for one that "
                "does, or for the site's operator to run minrank manage migrate."
            )
    return ""


def why_import_waits(version: AtlasVersion) -> str:
    if version.is_leased:
        return "A worker is reading the file."
    if not Worker.objects.alive().exists():
        return "No worker is running. The file will be read when one starts."
    kind, recorded = version.atlas.kind_name, KindRevision.recorded()
    missing = missing_scorer({kind: recorded.get(kind, "")} if kind else recorded)
    return missing or "It is waiting for a free worker."


def why_rescoring_waits(version: AtlasVersion) -> str:
    """Empty unless something stands in its way."""
    held = version.runs.waiting_programs().filter(submission__trusted=False)
    if Worker.objects.sandbox_missing() and held.exists():
        return (
            "No worker has a sandbox, so its programs wait until one has, or a superuser releases them: "
            "each from its page, or together under Runs in the admin."
        )
    return missing_scorer({version.atlas.kind_name: version.revision})


def _why_outdated(version: AtlasVersion) -> str:
    going_live = version.atlas.later_versions().filter(draft=False)
    if successor := going_live.filter(status__in=[AtlasVersion.WAITING, AtlasVersion.Status.READY]).first():
        return (
            f"The scorer has changed, so the atlas is being rescored as version {successor.number}. "
            "This submission is scored there, and its result appears when that version goes live."
        )
    return (
        "The scorer has changed. This submission is safe, and its result appears when an organiser "
        "publishes a version that uses the new scorer."
    )


def why_waiting(run: Run) -> str:
    return reasons_to_wait([run])[run.pk]


def reasons_to_wait(runs: Sequence[Run]) -> dict[int, str]:
    """By run id, for runs on one version. More runs take no more queries."""
    if not runs:
        return {}
    if obstacle := _why_none_is_scored(runs[0].version):
        return {run.pk: obstacle for run in runs}
    lanes = {run.lane for run in runs} - {""}
    busy = set(Run.objects.filter(status=Run.WORKING, lane__in=lanes).values_list("lane", flat=True))
    no_sandbox = bool(lanes) and Worker.objects.sandbox_missing()
    return {run.pk: _own_reason(run, no_sandbox=no_sandbox, lane_busy=run.lane in busy) for run in runs}


def _why_none_is_scored(version: AtlasVersion) -> str:
    kind, revision = version.atlas.kind_name, version.revision
    if (recorded := KindRevision.recorded().get(kind, revision)) != revision:
        return f"{_why_outdated(version)} {_why_no_worker_can(kind, recorded)}".rstrip()
    return _why_no_worker_can(kind, revision)


def _why_no_worker_can(kind: str, revision: str) -> str:
    if not Worker.objects.alive().exists():
        return "No worker is running. The submission is safe, and will be scored when one starts."
    if not Worker.objects.alive().filter(storage_problem="").exists():
        return "No worker can use the file storage just now. The submission will be scored when one can."
    return missing_scorer({kind: revision})


def _own_reason(run: Run, *, no_sandbox: bool, lane_busy: bool) -> str:
    if run.is_sliced:
        return f"{run.cases_done:,} of its cases are judged. It takes turns with other submissions."
    if no_sandbox and run.runs_a_program and not run.submission.trusted:
        return (
            "No worker has a sandbox, so this program cannot be isolated. It waits until bubblewrap is "
            "installed on a worker, or a superuser releases it from its page."
        )
    if run.tries or run.fault:
        return "The server had a fault while scoring it, and will try again. The submission is not to blame."
    if lane_busy:
        return "Another of its owner's programs is running on this atlas, and they run one at a time."
    return "It is waiting for a free worker."
