"""What organisers are told of each of an atlas's versions."""

from typing import Any

from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.services.versions import scored_before
from leaderboard.submissions.models import Run, Worker


def version_panel(atlas: Atlas, only: AtlasVersion | None = None) -> dict[str, Any]:
    coming, versions = set(atlas.coming_versions()), [only] if only else atlas.versions.order_by("-number")
    shown = [_account(atlas, version, version in coming) for version in versions]
    for each in shown:
        if each["state"] in ("live", "draft", "rescoring") or (only and only.pack):
            with each["version"].open_pack() as pack:
                each |= {"audited": True, "findings": pack.findings()}
    return {
        "panel": shown,
        "busy": any(each["busy"] for each in shown),
        "no_worker": not Worker.objects.alive().exists(),
    }


def _account(atlas: Atlas, version: AtlasVersion, coming: bool) -> dict[str, Any]:
    if not coming:
        return {"version": version, "state": _settled_state(atlas, version), "busy": version.unfinished}
    runs, unfinished = version.runs.count(), version.runs.unfinished().count()
    failed = version.runs.filter(status=Run.Status.FAILED).count()
    return {
        "version": version,
        "state": "draft" if version.draft else "rescoring",
        "busy": unfinished > 0,
        "runs": runs,
        "rescored": runs - unfinished - failed,
        "failed": failed,
        "losing": scored_before(atlas, version).filter(status=Run.Status.REFUSED).count(),
        "unchanged": atlas.current and atlas.current.outline.digest == version.outline.digest,
    }


def _settled_state(atlas: Atlas, version: AtlasVersion) -> str:
    if version.status != AtlasVersion.Status.READY:
        return version.status
    if version == atlas.current:
        return "live"
    return "replaced" if version.published_at else "overtaken"
