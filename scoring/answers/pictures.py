"""A confusion matrix, and a plot of a regression's errors."""

from collections import defaultdict

from scoring.answers.judging import IS, SAID, by_class
from scoring.core.blocks import Block, Label, Layer, Picture
from scoring.core.cases import Estimated, Judgement
from scoring.core.columns import Categorical
from scoring.core.display import amount, counted, natural

_MOST_CLASSES, _LONGEST_NAME = 20, 14
_OTHER, _NONE = "\nother", "\nnone"
_WIDTH, _HEIGHT, _DOTS_IN_A_CELL = 12, 7, 10


def pictures(outcomes: Categorical[Judgement]) -> list[Block]:
    if not outcomes:
        return []
    return [_errors(outcomes)] if isinstance(outcomes, Estimated) else _confusion(outcomes)


def _confusion(outcomes: Categorical[Judgement]) -> list[Block]:
    pairs: dict[tuple[str, str], float] = defaultdict(float)
    for each, times in outcomes.counted():
        said = by_class(each.counters, SAID)
        for actual in by_class(each.counters, IS):
            for label, share in {**said, _NONE: round(1 - sum(said.values()), 9)}.items():
                pairs[actual, label] += share * times
    if not pairs:
        return []
    wrong: dict[str, float] = defaultdict(float)
    for (actual, label), count in pairs.items():
        wrong[actual] += count * (label != actual)
        wrong[label] += 0
    known = [name for name in wrong if not name.startswith("\n")]
    classes = sorted(
        sorted(known, key=lambda name: (-wrong[name], natural(name)))[:_MOST_CLASSES], key=natural
    )
    cells: dict[tuple[str, str], float] = defaultdict(float)
    for (actual, label), count in pairs.items():
        if actual in classes and count:
            cells[actual, label if label in (*classes, _NONE) else _OTHER] += count
    columns = [*classes, *(name for name in (_OTHER, _NONE) if any(label == name for _, label in cells))]
    squares, labels = {True: "", False: ""}, []
    for y, actual in enumerate(classes):
        total = sum(cells[actual, label] for label in columns)
        for x, label in enumerate(columns):
            if count := cells[actual, label]:
                side = 0.92 * (count / total) ** 0.5
                squares[label == actual] += (
                    f"M{x + 0.5 - side / 2:.3f} {y + 0.5 - side / 2:.3f}h{side:.3f}v{side:.3f}h-{side:.3f}z"
                )
                labels.append(Label(x + 0.5, y + 0.5, text := amount(count), size=min(0.3, 1.5 / len(text))))
    is_short = max(map(len, classes)) <= 5
    for at, name in enumerate(columns):
        labels.append(
            Label(at + 0.5, -0.3, name.strip() if is_short or at >= len(classes) else str(at + 1), size=0.3)
        )
    margin = 1.2 if is_short else 3.2
    for at, name in enumerate(classes):
        shown = name if is_short else f"{at + 1}. {name[:_LONGEST_NAME]}{'…' * (len(name) > _LONGEST_NAME)}"
        labels.append(Label(-margin / 2, at + 0.5, shown, size=0.3))
    width, height = len(columns), len(classes)
    grid = "".join(f"M0 {y}h{width}" for y in range(height + 1)) + "".join(
        f"M{x} 0v{height}" for x in range(width + 1)
    )
    layers = (
        Layer("", grid, "faint", width=0.02),
        Layer("right; the area is the share of the row", squares[True], "blue", "tint"),
        Layer("wrong", squares[False], "orange", "tint", 0.02),
    )
    some = f", for the {_MOST_CLASSES} with the most mistakes" * (len(known) > _MOST_CLASSES)
    worst = sorted(
        (pair for pair in cells if pair[0] != pair[1] and cells[pair]), key=lambda pair: (-cells[pair], pair)
    )[:3]
    mistakes = "; ".join(
        f"{actual} taken for {label.strip()}, {amount(cells[actual, label])}" for actual, label in worst
    )
    return [
        Picture(
            f"Confusion matrix of {counted(len(outcomes), 'case')}: a row for each right answer{some}, "
            "and a column for each prediction",
            f"A confusion matrix. Its commonest mistakes: {mistakes or 'none'}.",
            (-margin, -0.7, width + margin + 0.1, height + 0.8),
            layers,
            tuple(labels),
        )
    ]


def _errors(outcomes: Estimated) -> Picture:
    """Dots that would overlap are drawn once, so its size does not grow with the cases."""
    given = outcomes.map(lambda each: each.correct)
    points = [
        (y, said - y)
        for y, said, is_given in zip(outcomes.actual, outcomes.predicted, given, strict=True)
        if is_given
    ]
    low, high = min(outcomes.actual), max(outcomes.actual)
    most = max((abs(error) for _, error in points), default=0) or 1
    across, up = _WIDTH * _DOTS_IN_A_CELL / (high - low or 1), _HEIGHT * _DOTS_IN_A_CELL / 2 / most
    dots = sorted({(round((y - low) * across), round(error * up)) for y, error in points})
    path = "".join(
        f"M{x / _DOTS_IN_A_CELL - 0.05:.2f} {-y / _DOTS_IN_A_CELL - 0.05:.2f}h.1v.1h-.1z" for x, y in dots
    )
    top = _HEIGHT / 2
    ticks = [
        (-1, -top, f"+{most:.4g}"),
        (-1, 0, "0"),
        (-1, top, f"-{most:.4g}"),
        (0, top + 0.5, f"{low:.10g}"),
        (_WIDTH, top + 0.5, f"{high:.10g}"),
    ]
    return Picture(
        f"Errors on {counted(len(points), 'case')}: the prediction less the answer, against the answer",
        f"The answers go from {low:.10g} to {high:.10g}, and the largest error is {most:.4g}.",
        (-1.9, -top - 0.4, _WIDTH + 3, _HEIGHT + 1.2),
        (
            Layer("", f"M-.1 {-top - 0.1}h{_WIDTH + 0.2}v{_HEIGHT + 0.2}H-.1z", "faint", width=0.02),
            Layer("no error", f"M0 0h{_WIDTH}", width=0.03, dashes=(0.15, 0.1)),
            Layer("a case, or several alike", path, "blue", "solid", sample="M.35 .35h.3v.3h-.3z"),
        ),
        tuple(Label(x, y, text, size=0.35) for x, y, text in ticks),
    )
