"""One side against another, and the best score over time. Positions are in the drawing's own units."""

from datetime import datetime, timedelta
from math import floor
from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from leaderboard.boards.queries import Board
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.web.frames import asked_board, atlas_frame, board_frame
from scoring.kind import Kind

_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 416, 16, 376
_MOST_POINTS, _MOST_LABELS, _LABEL_ROOM = 200, 10, 16


class _Scale(NamedTuple):
    """From `low` up to 1, in five steps."""

    low: float

    @classmethod
    def holding(cls, values: list[float]) -> "_Scale":
        return cls(next(low for low in (0.95, 0.9, 0.75, 0.5, 0) if low <= min(values)))

    def x(self, value: float) -> float:
        return round(_LEFT + (value - self.low) / (1 - self.low) * (_RIGHT - _LEFT), 1)

    def y(self, value: float) -> float:
        return round(_BOTTOM - (value - self.low) / (1 - self.low) * (_BOTTOM - _TOP), 1)

    @property
    def ticks(self) -> list[dict[str, Any]]:
        values = [self.low + (1 - self.low) * step / 5 for step in range(6)]
        return [{"text": f"{value:.2f}", "x": self.x(value), "y": self.y(value)} for value in values]


@require_safe
def plots(request: HttpRequest, slug: str) -> HttpResponse:
    permissions = AtlasPermissions.of_atlas(request.user, slug)
    context = atlas_frame(request, permissions, "plots")
    if shown := asked_board(request, permissions):
        end = min(timezone.now(), permissions.atlas.deadline() or timezone.now())
        context |= board_frame(permissions, shown)
        context |= {
            "scatter": _scatter(request, permissions.atlas.kind, shown),
            "history": _history(shown, end),
        }
    return render(request, "plots.html", context)


def _scatter(request: HttpRequest, kind: Kind[Any], shown: Board) -> dict[str, Any] | None:
    names, standings = shown.outline.side_names, list(shown.standings[:_MOST_POINTS])
    if not standings or len(names) < 2:
        return None
    x, y = (
        asked if (asked := request.GET.get(axis, "")) in names else names[place]
        for place, axis in enumerate("xy")
    )
    scale = _Scale.holding([each.value(name) for each in standings for name in (x, y)])
    points: list[dict[str, Any]] = []
    labelled: list[tuple[float, float]] = []
    for rank, each in zip(shown.ranks_of_stretch(standings, 0), standings, strict=True):
        at = scale.x(each.value(x)), scale.y(each.value(y))
        clear = all(max(abs(at[0] - a), abs(at[1] - b)) > _LABEL_ROOM for a, b in labelled)
        if label := clear and len(points) < _MOST_LABELS:
            labelled.append(at)
        values = {"across": each.value(x), "up": each.value(y)}
        points.append({"x": at[0], "y": at[1], "rank": rank, "standing": each, "label": label, **values})
    return {"x": kind.term(x), "y": kind.term(y), "ticks": scale.ticks, "points": points}


def _history(shown: Board, end: datetime) -> dict[str, Any] | None:
    if not (records := shown.records()):
        return None
    start = records[0][0]
    span = max(max(end, records[-1][0]) - start, timedelta(minutes=2))
    scale = _Scale.holding([score for _, score, _ in records])
    points = [
        {"x": floor(_LEFT + (at - start) / span * (_RIGHT - _LEFT)), "y": scale.y(score)}
        | {"at": at, "score": score, "submission": pk}
        for at, score, pk in records
    ]
    pattern = "%Y-%m-%d" if span > timedelta(days=4) else "%m-%d %H:%M"
    return {
        "ticks": scale.ticks,
        "times": [
            {"text": f"{start + span * part:{pattern}}", "x": _LEFT + (_RIGHT - _LEFT) * part}
            for part in (0, 0.5, 1)
        ],
        "line": f"M{_LEFT} {points[0]['y']}" + "".join(f"H{p['x']}V{p['y']}" for p in points) + f"H{_RIGHT}",
        "points": points,
    }
