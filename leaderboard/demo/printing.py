"""Prints a plan as the page that an entrant traces, in white on blue."""

from collections.abc import Iterator

from leaderboard.demo.dungeons import ROCK, WATER, Plan
from leaderboard.demo.geometry import MARGIN_PIXELS, SQUARE_PIXELS, letter_between, middle
from scoring.traces.coordinates import Cell, Direction

_BLUE, _PALE = "#2a6db0", "#bcd9f2"
_MARGIN = MARGIN_PIXELS / SQUARE_PIXELS
_LEGEND = (("d", "door"), ("l", "locked"), ("s", "secret"))


def print_page(title: str, plan: Plan) -> str:
    width, height = plan.size
    wide, high = width + 2 * _MARGIN, height + 2 * _MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{wide * SQUARE_PIXELS:g}" '
        f'height="{high * SQUARE_PIXELS:g}" viewBox="{-_MARGIN} {-_MARGIN} {wide} {high}" '
        f'fill="{_BLUE}" stroke-linecap="square" font-family="sans-serif" font-size="10">',
        f'<rect x="{-_MARGIN}" y="{-_MARGIN}" width="{wide}" height="{high}" fill="white"/>',
        f'<rect width="{width}" height="{height}"/>',
        *_squares(plan),
        *_edges(plan),
        *_marks(plan),
        _text(0, -0.7, title, 0.6, "start"),
        _text(width, -0.7, f"N \N{UPWARDS ARROW}, one square is {plan.feet} feet", 0.42, "end"),
    ]
    for place, (letter, meaning) in enumerate(_LEGEND):
        x, y = 0.4 + 3 * place, height + 0.75
        parts += [_door(x, y, letter, "south"), _text(x + 0.55, y, meaning, 0.42, "start")]
    return "\n".join([*parts, "</svg>\n"])


def _squares(plan: Plan) -> Iterator[str]:
    for (x, y), letter in plan.squares():
        if letter != ROCK:
            fill = _PALE if letter == WATER else "white"
            yield f'<path d="M{x} {y}h1v1h-1z" fill="{fill}" stroke="{_BLUE}" stroke-width=".02"/>'
    for x, y in plan.partial:
        east, south = (int(plan.at(cell) == ROCK) for cell in ((x + 1, y), (x, y + 1)))
        yield f'<path d="M{x + east} {y + south}h{1 - 2 * east}L{x + east} {y + 1 - south}z"/>'


def _edges(plan: Plan) -> Iterator[str]:
    doors = []
    lines: tuple[tuple[Direction, Cell, str], ...] = (("east", (1, 0), "v1"), ("south", (0, 1), "h1"))
    for (x, y), _ in plan.squares():
        for side, (dx, dy), line in lines:
            if (letter := letter_between(plan, (x, y), side)) in "wdls":
                yield f'<path d="M{x + dx} {y + dy}{line}" stroke="{_BLUE}" stroke-width=".12"/>'
            if letter in "dls":
                doors.append(_door(x + 0.5 + dx / 2, y + 0.5 + dy / 2, letter, side))
    yield from doors


def _door(x: float, y: float, letter: str, side: Direction) -> str:
    if letter == "s":
        return f'<circle cx="{x}" cy="{y}" r=".26" fill="white"/>{_text(x, y, "S", 0.55)}'
    across, down = (0.17, 0.3) if side == "east" else (0.3, 0.17)
    box = f"M{x - across:g} {y - down:g}h{2 * across}v{2 * down}h{-2 * across}z"
    lock = f'<circle cx="{x}" cy="{y}" r=".09"/>' if letter == "l" else ""
    return f'<path d="{box}" fill="white" stroke="{_BLUE}" stroke-width=".06"/>{lock}'


def _marks(plan: Plan) -> Iterator[str]:
    words = [(middle(cells), name, 0.7) for name, cells in plan.rooms().items()]
    for cell, word in ((plan.entrance, "in"), (plan.up, "up"), (plan.down, "down")):
        if cell:
            words.append((cell, word, 0.34))
    for x, y in filter(None, (plan.up, plan.down)):
        steps = "".join(f"M{x + 0.15} {y + step}h.7" for step in (0.12, 0.26, 0.76, 0.9))
        yield f'<path d="{steps}" stroke="{_BLUE}" stroke-width=".05"/>'
    yield from (_text(x + 0.5, y + 0.5, word, size) for (x, y), word, size in words)


def _text(x: float, y: float, words: str, size: float, anchor: str = "middle") -> str:
    place = f"translate({x:g} {y:g}) scale({size / 10:g})"
    return f'<text transform="{place}" y="3.5" text-anchor="{anchor}">{words}</text>'
