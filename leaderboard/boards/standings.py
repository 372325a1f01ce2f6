"""Keeps the standings in step with the runs. The caller holds the atlas's lock."""

from collections.abc import Iterable

from django.db.models import F

from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.boards.models import Coverage, Standing
from leaderboard.submissions.models import Run
from scoring.cases import Tally

_BATCH = 500
_PREFERENCE = {
    Atlas.Counts.BEST.value: ("-score", "-tiebreak", "submission__uploaded_at", "submission_id"),
    Atlas.Counts.LATEST.value: ("-submission__uploaded_at", "-submission_id"),
}


def place_entry(atlas: Atlas, version: AtlasVersion, track: str, owner_id: int, name: str) -> None:
    """Gives the entry the standing that its scored runs earn."""
    entry = {"version": version, "track": track, "owner_id": owner_id, "name": name}
    old = Standing.objects.filter(**entry).select_related("run").first()
    new = (
        Run.objects.filter(version=version, track=track, status=Run.Status.SCORED)
        .filter(submission__atlas=atlas, submission__owner_id=owner_id, submission__name=name)
        .select_related("submission")
        .order_by(*_PREFERENCE[atlas.counts])
        .first()
    )
    if old and old.run == new:
        return
    if old:
        _cover(atlas, version, old.run, -1)
        old.delete()
    if new:
        _cover(atlas, version, new, +1)
        Standing.objects.create(
            **entry,
            submission=new.submission,
            run=new,
            score=new.totals.score,
            tiebreak=new.tiebreak or 0,
            uploaded_at=new.submission.uploaded_at,
            sides=new.totals.values,
            figures={
                name: value for name, value in atlas.kind.figures(new.totals).items() if value is not None
            },
            wrong=new.totals.wrong,
            isolated=new.isolated,
        )


def place_all_entries(atlas: Atlas) -> None:
    for standing in Standing.objects.filter(version__atlas=atlas).prefetch_related("version"):
        place_entry(atlas, standing.version, standing.track, standing.owner_id, standing.name)


def heat(atlas: Atlas, run: Run, facet: str, only: Iterable[str] | None = None) -> dict[str, Tally]:
    """The run's row of the heat map."""
    return {group: totals.share(atlas.kind.heat_side) for group, totals in run.breakdown(facet, only).items()}


def _cover(atlas: Atlas, version: AtlasVersion, run: Run, change: int) -> None:
    facets = version.outline.facets
    if not (run.score and facets and atlas.kind.lists_uncaught):
        return
    groups = [group for group, tally in heat(atlas, run, facets[0]).items() if tally.value == 1]
    for start in range(0, len(groups), _BATCH):
        batch = groups[start : start + _BATCH]
        rows = [Coverage(version=version, track=run.track, group=group) for group in batch]
        Coverage.objects.bulk_create(rows, ignore_conflicts=True)
        covered = Coverage.objects.filter(version=version, track=run.track, group__in=batch)
        covered.update(entries=F("entries") + change)
