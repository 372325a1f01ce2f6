"""Fresh questions. The same options always give the same ones."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.inputs import json_lines
from scoring.paths.question_formats import prompt, question_fields
from scoring.paths.questions import NONE, Cell, Grids, Question
from scoring.paths.solver import shortest_lengths

_ROUNDS, _FEWEST_DRAWN, _WIDEST_RING = 100, 50, 3


@dataclass(frozen=True)
class GeneratorOptions:
    seed: int
    count: int = 500
    min_size: int = 5
    max_size: int = 10
    max_goals: int = 1
    density: float = 0.3
    """The most that obstacles cover of a grid. Each question has from a third of that to all of it."""
    unreachable: float = 0.1
    ordered: float = 0.5
    """The share of the questions of several goals that have a visiting order."""

    def check(self, limits: Limits) -> None:
        for holds, rule in (
            (1 <= self.count <= limits.cases, f"The count must be from 1 to {limits.cases:,}."),
            (
                3 <= self.min_size <= self.max_size <= limits.path_side,
                f"Grid sizes must be from 3 to {limits.path_side:,}, and the least no more than the most.",
            ),
            (
                1 <= self.max_goals <= min(limits.path_goals, self.min_size**2 // 2),
                f"Goals must be from 1 to {limits.path_goals}, and cover half of the smallest grid at most.",
            ),
            (0 <= self.density <= 0.5, "The density must be from 0 to 0.5."),
            (0 <= self.unreachable <= 1 and 0 <= self.ordered <= 1, "A share must be from 0 to 1."),
            (
                self.count * self.max_size**2 * self.max_goals <= limits.path_work,
                f"Questions times cells times goals could pass the limit of {limits.path_work:,}.",
            ),
        ):
            if not holds:
                raise InputError(rule)


def generate(options: GeneratorOptions, limits: Limits, *, prompts: bool = False) -> Iterator[bytes]:
    """An atlas as JSON Lines. Ids come from the questions, so those of two sets cannot be mixed up."""
    options.check(limits)
    rng = Random(options.seed)
    unreachable = round(options.count * options.unreachable)
    questions = [
        *_distinct(rng, options, options.count - unreachable, reachable=True),
        *_distinct(rng, options, unreachable, reachable=False),
    ]
    rng.shuffle(questions)
    return json_lines(
        question_fields(_id(q), q) | ({"prompt": prompt(q)} if prompts else {}) for q in questions
    )


def _id(question: Question) -> str:
    return "q" + hashlib.sha256(json.dumps(question).encode()).hexdigest()[:14]


def _distinct(rng: Random, options: GeneratorOptions, count: int, *, reachable: bool) -> list[Question]:
    found: dict[Question, None] = {}
    for _ in range(_ROUNDS):
        wanted = count - len(found)
        drawn = [
            _draw(rng, options, walled=not reachable) for _ in range(max(wanted, min(count, _FEWEST_DRAWN)))
        ]
        lengths = shortest_lengths(Grids.of(drawn)).tolist()
        found |= {q: None for q, moves in zip(drawn, lengths, strict=True) if (moves != NONE) == reachable}
        if len(found) >= count:
            return list(found)[:count]
    raise InputError(
        f"Only {len(found):,} of {count:,} different {'' if reachable else 'un'}reachable questions were "
        "found. Ask for fewer, for larger grids or for fewer obstacles."
    )


def _draw(rng: Random, options: GeneratorOptions, *, walled: bool) -> Question:
    """`walled` usually shuts the start or a goal in. The wall counts toward the obstacles."""
    n = rng.randint(options.min_size, options.max_size)
    stops = [divmod(cell, n) for cell in rng.sample(range(n * n), 1 + rng.randint(1, options.max_goals))]
    obstacles = set(_ring(rng.choice(stops), rng.randint(1, _WIDEST_RING), n) if walled else ()) - set(stops)
    wanted = min(round(n * n * options.density * rng.uniform(1 / 3, 1)), n * n - len(stops))
    while len(obstacles) < wanted:
        if (cell := divmod(rng.randrange(n * n), n)) not in stops:
            obstacles.add(cell)
    start, *goals = stops
    ordered = len(goals) > 1 and rng.random() < options.ordered
    first = goals[: rng.randrange(1, len(goals))] if ordered else []
    return Question(n, start, tuple(sorted(goals)), tuple(sorted(obstacles)), tuple(sorted(first)))


def _ring(centre: Cell, radius: int, n: int) -> Iterator[Cell]:
    for down in range(-radius, radius + 1):
        for right in {radius - abs(down), abs(down) - radius}:
            if 0 <= centre[0] + down < n and 0 <= centre[1] + right < n:
                yield centre[0] + down, centre[1] + right
