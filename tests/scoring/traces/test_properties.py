import json
from collections import Counter
from random import Random

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from scoring.core.errors import InputError
from scoring.traces import TraceScore, convert_five_foot, score_trace
from scoring.traces.alignment.levels import first_containing
from scoring.traces.document import grid_of
from scoring.traces.grids import floor_groups
from scoring.traces.metrics.sides import least_totals
from tests.scoring.traces import plain
from tests.scoring.traces.documents import (
    GONE,
    at,
    changed,
    copied,
    drawn,
    full,
    load,
    one_panel,
    panel,
    placed,
    region,
    score,
    sides,
)
from tests.scoring.traces.generated import ROTATIONS, cells_of, random_document, random_grids, retraced

RANDOMS = st.integers(0, 2**32).map(Random)


def levels_of(document):
    return [level for dungeon in document["dungeons"] for level in dungeon["levels"]]


def random_key(rng):
    """As in a real key, each level lies wholly on a panel, and each placed key lies in its area."""
    key = random_document(rng) | {"repairs": []}
    for index, level in enumerate(levels_of(key)):
        if "cells" in level:
            name, north = f"under {index}", rng.choice(list(ROTATIONS))
            key["regions"].append(region(name, north=north))
            key["panels"].append(panel(name, name, random_grids(rng, 6, 5)))
            level["panels"].insert(0, placed(name, -1, 0, rotation=ROTATIONS[north]))
            for one in level["keys"]:
                level["areas"][one["area"]]["cells"].append(one["cell"])
    return key


@settings(max_examples=40)
@given(RANDOMS)
def test_a_key_scores_one_against_itself(rng):
    key = random_key(rng)
    result = score(key, key)
    assert result.after.imperfect_families() == result.after_whole.imperfect_families() == ()
    assert {tally.value for tally in sides(key, key).values() if tally.total} == {1}


def padded(grid, dx, dy):
    def pad(rows, filler):
        return [filler * (dx + len(rows[0]))] * dy + [filler * dx + row for row in rows]

    return {
        "cells": pad(grid["cells"], "#"),
        "edges": {axis: pad(r, "-") for axis, r in grid["edges"].items()},
    }


@given(RANDOMS, st.integers(-4, 4), st.integers(-4, 4))
def test_a_shift_of_three_cells_is_forgiven_and_one_of_four_is_not(rng, dx, dy):
    grid = random_grids(rng, rng.randint(1, 8), rng.randint(1, 8))
    assume(cells_of(grid, "."))
    after = score(one_panel(padded(grid, 4 + dx, 4 + dy)), one_panel(padded(grid, 4, 4))).after
    if max(abs(dx), abs(dy)) <= 3:
        assert after.imperfect_families() == ()
    else:
        assert not after.floor.perfect


def without(document, panel_id=None, level_id=None):
    """Drops a panel or a level, and then whatever would be left naming it."""
    dungeons = []
    for dungeon in copied(document["dungeons"]):
        for level in dungeon["levels"]:
            level["panels"] = [one for one in level.get("panels", []) if one["panel"] != panel_id]
        dungeon["levels"] = [
            level
            for level in dungeon["levels"]
            if (dungeon["id"], level["number"]) != level_id and (level["panels"] or "cells" not in level)
        ]
        traced = {level["number"]: level for level in dungeon["levels"] if "cells" in level}
        if dungeon["entrance"] and dungeon["entrance"]["level"] not in traced:
            ways_in = ({"level": number, "cell": cells_of(level, ".")[0]} for number, level in traced.items())
            dungeon["entrance"] = next(ways_in, None)
        dungeons += [dungeon] if dungeon["levels"] else []
    left = {(dungeon["id"], level["number"]) for dungeon in dungeons for level in dungeon["levels"]}
    for dungeon in dungeons:
        for level in dungeon["levels"]:
            for field in ("transitions", "passages"):
                links = level.get(field, [])
                level[field] = [
                    one for one in links if (one["to_dungeon"] or dungeon["id"], one["to_level"]) in left
                ]
    return document | {
        "dungeons": dungeons,
        "panels": [one for one in document["panels"] if one["id"] != panel_id],
    }


@settings(max_examples=30)
@given(RANDOMS)
def test_dropping_a_panel_or_a_level_gains_nothing(rng):
    key = random_key(rng)
    trace, own = retraced(rng, key), score(key, key).after
    intact = sides(trace, key)
    dungeon = rng.choice(trace["dungeons"])
    for less in (
        without(trace, panel_id=rng.choice(trace["panels"])["id"]),
        without(trace, level_id=(dungeon["id"], rng.choice(dungeon["levels"])["number"])),
    ):
        if less["dungeons"]:
            dropped = sides(less, key)
            assert all(dropped[side].total >= least for side, least in least_totals(own).items())
            assert all(
                dropped[side].right <= intact[side].right for side in ("floor", "edges", "connections")
            )


def in_ten_foot_cells(document):
    panels = [convert_five_foot(one).panel if one.scale_feet == 5 else one for one in document.panels]
    return document.model_copy(update={"panels": tuple(panels)}).model_dump(mode="json")


def test_random_documents_score_as_they_do_in_plain_loops():
    seen = Counter()
    for seed in range(200):
        rng = Random(seed)
        key = random_document(rng)
        trace, key = load(retraced(rng, key) if seed % 3 == 0 else random_document(rng)), load(key)
        result = score_trace(trace, key)
        reference = plain.Scorer(in_ten_foot_cells(trace), in_ten_foot_cells(key))
        for scores, whole in ((result.after, False), (result.after_whole, True)):
            expected = reference.families(whole)
            assert scores.model_dump(mode="json", include=set(expected)) == expected, seed
        after = result.after
        seen.update(
            {name: getattr(after, name).right for name in ("keys", "entrance", "transitions", "passages")}
        )
        seen.update(
            joins=after.joins.matched, repairs=after.repairs.edges_matching, doors=after.doors.door.matched
        )
    assert min(seen.values()) > 20, seen


@pytest.mark.parametrize("shift", [0, 10**30])
def test_the_first_of_many_boxes_is_found(shift):
    rng = np.random.default_rng(0)
    corners, cells = rng.integers(-5, 100, (600, 2)), rng.integers(0, 100, (5000, 2))
    boxes = np.hstack([corners, corners + rng.choice([1, 1, 2, 3, 30], (600, 2))])
    inside = ((boxes[:, :2] <= cells[:, None]) & (cells[:, None] < boxes[:, 2:])).all(axis=2)
    if shift:
        boxes, cells = boxes.astype(object) + shift, cells.astype(object) + shift
    assert (
        first_containing(boxes, cells).tolist()
        == np.where(inside.any(axis=1), inside.argmax(axis=1), -1).tolist()
    )


def test_floor_is_grouped_as_a_flood_fill_groups_it():
    rng = Random(0)
    grid = drawn(["." * 60] * 60, lambda *_: rng.choice("ow"))
    expected, groups = np.zeros((60, 60), int), 0
    for y, x in np.ndindex(60, 60):
        groups += not expected[y, x]
        pending = [(x, y)]
        while pending:
            cell = pending.pop()
            if plain.letter(grid["cells"], *cell, "#") == "." and not expected[cell[::-1]]:
                expected[cell[::-1]] = groups
                pending += [
                    plain.step(cell, side) for side in plain.SIDES if plain.edge_at(grid, cell, side) == "o"
                ]
    printed = load(one_panel(grid)).panels[0]
    assert floor_groups(grid_of(printed.cells, printed.edges), "o").tolist() == expected.tolist()


ODDITIES = [
    *(
        GONE,
        None,
        True,
        False,
        0,
        1,
        2,
        5,
        -1,
        90,
        2**31,
        2**63,
        -(2**63),
        10**99,
        10**400,
        1.5,
        float("nan"),
    ),
    *(
        "",
        "demo",
        "p1",
        "p2",
        "r2",
        "0,0",
        "1,1",
        "1,1:west",
        f"{2**64},1",
        f"{2**64},1:south",
        "9" * 5000 + ",1",
    ),
    *("\ud800", "\x00", "{x}", "fallback", "left", "-", [], [[]], [None], {}, {"\udfff": 1}, ["1,1"], [0, 0]),
]


def paths_in(value, path=()):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for step, child in children:
        yield (*path, step)
        if step != "corners":
            yield from paths_in(child, (*path, step))


def test_a_mangled_document_is_refused_in_our_words_or_is_scored():
    rng, outcomes, key = Random(0), Counter(), load(full())
    originals = [full(), changed(full(), {"panels[0].scale_feet": 5, "before_repair": GONE})]
    paths = [list(paths_in(original)) for original in originals]
    originals_loaded = [load(original) for original in originals]
    for attempt in range(700):
        original, path = originals[attempt % 2], rng.choice(paths[attempt % 2])
        choices = [*ODDITIES, *(at(original, other) for other in rng.sample(paths[attempt % 2], 20))]
        alike = [value for value in choices if type(value) is type(at(original, path))]
        try:
            document = load(changed(original, {path: rng.choice(rng.choice([choices, alike]))}))
        except InputError as error:
            outcomes["refused"] += str(error).startswith("map.json") and str(error).isprintable()
            continue
        if document == originals_loaded[attempt % 2]:
            outcomes["scored"] += 1
            continue
        for result in (score_trace(document, key), score_trace(key, document)):
            assert TraceScore.model_validate_json(result.model_dump_json()) == result
        assert load(json.loads(document.model_dump_json())) == document
        assert in_ten_foot_cells(document)["dungeons"]
        outcomes["scored"] += 1
    assert outcomes.total() == 700
    assert min(outcomes.values()) > 80, outcomes
