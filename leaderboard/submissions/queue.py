"""The order in which runs wait."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from operator import attrgetter

from django.db.models import Max, Min, Q

from leaderboard.atlases.models import AtlasVersion
from leaderboard.submissions.models import Run, Submission

ORDER = ("rescoring", "turn", "id")


def enqueue(submissions: Iterable[Submission], version: AtlasVersion, *, rescoring: bool) -> None:
    """Owners take turns: a run goes in the round being served, or in the one after its owner's last."""
    waiting = Run.objects.unfinished().filter(rescoring=rescoring)
    now_serving = waiting.aggregate(turn=Min("turn"))["turn"] or 0
    last_turns = waiting.values_list("submission__owner").annotate(Max("turn"))
    next_turns = Counter({owner: turn + 1 for owner, turn in last_turns})
    tracks, programs = version.outline.tracks, version.atlas.kind.runs_programs
    runs = []
    for submission in submissions:
        turn = max(now_serving, next_turns[submission.owner_id])
        next_turns[submission.owner_id] = turn + 1
        runs.append(
            Run(
                submission=submission,
                version=version,
                track=submission.track if submission.track in tracks else tracks[0],
                rescoring=rescoring,
                turn=turn,
                lane=f"{version.atlas_id}:{submission.owner_id}" if programs else "",
            )
        )
    Run.objects.bulk_create(runs, batch_size=500)


def place_in_queue(run: Run) -> int:
    """Counts from 1. One owner's first submission can still move ahead of another's fifth."""
    return 1 + Run.objects.filter(_ahead_of(run), status=Run.WAITING).count()


def places_in_queue(runs: Sequence[Run]) -> dict[int, int]:
    """By run id, in two queries."""
    if not runs:
        return {}
    order = attrgetter(*ORDER)
    first, last = min(runs, key=order), max(runs, key=order)
    between = Run.objects.filter(_ahead_of(last), ~_ahead_of(first), status=Run.WAITING)
    start, keys = place_in_queue(first), sorted(between.values_list(*ORDER))
    return {run.pk: start + bisect_left(keys, order(run)) for run in runs}


def _ahead_of(run: Run) -> Q:
    alike = Q(rescoring=run.rescoring) & (Q(turn__lt=run.turn) | Q(turn=run.turn, pk__lt=run.pk))
    return alike | Q(rescoring__lt=run.rescoring)
