"""How often intervals hold the truth, and how often the paired test tells two entries apart.

    .venv/bin/python -m benchmarks.intervals

It is seeded, so every run prints the same.
"""

from tests.scoring.simulation import F1, Maps, Plain, alarms, coverage

TRIALS = 2000
ENTRIES = [
    Plain(8, (0.7, 0.9)),
    Plain(200, (0.7, 0.9)),
    Plain(200, (0.8, 0.8)),
    Plain(200, (0.99, 0.99)),
    Plain(100, (0.8,) * 6),
    F1(8, 0.7, 0.01),
    F1(30, 0.7, 0.01),
    Maps(11, (0.7, 0.9)),
    Maps(11, (0.8,) * 6),
    Maps(50, (0.7, 0.9)),
]
PAIRS = [
    (Plain(100, (0.8,)),) * 2,
    (Plain(100, (0.8, 0.95)), Plain(100, (0.95, 0.8))),
    (Plain(100, (0.8,) * 6), Plain(100, (0.8, *[0.99] * 5))),
    (F1(30, 0.7, 0.01),) * 2,
    (Maps(11, (0.8,)),) * 2,
    (Maps(11, (0.8,) * 6), Maps(11, (0.8, *[0.99] * 5))),
    (Maps(11, (0.8,) * 6),) * 2,
    (Maps(11, (0.8, 0.95)), Maps(11, (0.95, 0.8))),
    (Plain(200, (0.8, 0.95)), Plain(200, (0.9, 0.95))),
    (Maps(11, (0.6,)), Maps(11, (0.9,))),
    (Maps(11, (0.6,) * 6), Maps(11, (0.9,) * 6)),
]

if __name__ == "__main__":
    for entry in ENTRIES:
        side, score = coverage(entry, TRIALS)
        print(f"{entry}: side {side:.1%}, score {score:.1%}", flush=True)
    for one, other in PAIRS:
        print(f"{one} against {other}: p < 0.05 in {alarms(one, other, TRIALS):.1%}", flush=True)
