import json
from collections import Counter
from random import Random

import pytest

from scoring.atlas.options import ReadOptions
from scoring.atlas.pack import Pack
from scoring.core.cases import Pool
from scoring.core.limits import Limits
from scoring.evaluation.prepare import PrepareTask
from scoring.traces import FAMILIES
from scoring.traces.metrics.sides import least_totals
from tests.scoring.traces.documents import (
    GONE,
    L1,
    L2,
    areas,
    as_files,
    at,
    base,
    base_with,
    changed,
    copied,
    drawn,
    fallback,
    one_level,
    one_panel,
    score,
    set_edge,
    sides,
)
from tests.scoring.traces.test_metrics import CASES
from tests.support import folder

SIDES = ("floor", "edges", "doors", "areas", "links", "verdicts", "keys", "connections")
TOTALS = dict(zip(SIDES, (15, 42, 4, 4, 5, 5, 4, 6), strict=True))
NOTHING = {side: (0, total) for side, total in TOTALS.items()}
UNNUMBERED = {f"{L1}.keys": [], f"{L2}.keys": []}
LOST_ROOM = {"floor": (14, 15), "edges": (38, 42), "areas": (3, 4), "keys": (3, 4)}


def values(trace, key):
    return {side: tally.value for side, tally in sides(trace, key).items() if tally.total}


def test_the_least_totals_are_the_keys_own():
    assert least_totals(score(base(), base()).after) == TOTALS


@pytest.mark.parametrize(
    ("case", "imperfect"),
    [
        ("base", {}),
        ("S2", {"doors": (3, 5)}),
        ("S9", {"links": (4, 6)}),
        ("S12", LOST_ROOM | {"links": (4, 5), "verdicts": (4, 5), "connections": (5, 6)}),
        ("S16", {"floor": (14, 15), "edges": (40, 42)}),
        ("S21", {"areas": (3.75, 5)}),
        ("S22", LOST_ROOM | {"links": (3, 7)}),
        ("S23", NOTHING | {"verdicts": (3, 5), "connections": (1, 6)}),
        ("S24", NOTHING),
    ],
)
def test_a_trace_cannot_shrink_its_totals(case, imperfect):
    assert sides(CASES[case][0], base()) == {side: (n, n) for side, n in TOTALS.items()} | imperfect


def test_floor_that_the_key_lacks_adds_to_the_total():
    assert sides(base(), CASES["S16"][0])["floor"] == (14, 15)


def test_a_level_that_was_given_up_is_compared_again_once_it_is_dropped():
    """Its panel then counts, as it would have all along. The totals stay the key's."""
    given_up = base_with({L2: fallback(2), f"{L1}.transitions": []})
    dropped = changed(given_up, {L2: GONE})
    assert [sides(trace, base())["floor"] for trace in (given_up, dropped)] == [(14, 15), (15, 15)]


def test_a_key_with_an_area_that_no_panel_covers_falls_short_of_itself():
    key = base_with({f"{L1}.panels[1].origin": [0, 0]})
    found = sides(key, key)
    assert (found["areas"], found["links"], found["floor"]) == ((3, 4), (3, 7), (15, 15))


def test_an_unplayable_trace_of_the_real_keys_scores_nothing(prepare, scored, reference_maps):
    traces = {path.name: json.loads(path.read_bytes()) for path in reference_maps.glob("*.json")}
    walls = str.maketrans("opndls", "wwwwww")
    for trace in traces.values():
        for level in (level for dungeon in trace["dungeons"] for level in dungeon["levels"]):
            if level.get("edges"):
                edges = {
                    axis: [row.translate(walls) for row in rows] for axis, rows in level["edges"].items()
                }
                level |= {"edges": edges, "keys": [], "locked_doors": []}
    report = scored(traces, pack=prepare(reference_maps)).report
    short = {name: (s["right"], s["total"]) for name, s in report["sides"].items() if s["value"] < 1}
    assert (report["score"], short) == (0, {"keys": (0, 44), "connections": (6, 70)})


def test_reaching_is_graded_by_area():
    key = one_level(drawn("......."), "0,0", areas=areas({"1": "0,0", "2": "2,0", "3": "4,0", "4": "6,0"}))
    for x, reached in ((0, 1), (2, 2), (4, 3)):
        trace = copied(key)
        set_edge(at(trace, L1), f"{x},0:east", "w")
        assert sides(trace, key)["connections"] == (reached, 4)


def sealed_room():
    """The base document, where the passage leads to a corridor beside a room that cannot be entered."""
    key = base_with({f"{L1}.keys[2].cell": "10,1", f"{L1}.areas.4.cells": ["10,1"]})
    level = at(key, L1)
    level["cells"][1] = "#....####.."
    for edge in ("north", "east", "south"):
        set_edge(level, f"10,1:{edge}", "w")
    return key


def test_dropping_the_way_to_a_wrong_opening_does_not_make_up_for_it():
    key, opened = sealed_room(), sealed_room()
    set_edge(at(opened, L1), "10,1:west", "o")
    traces = key, opened, changed(opened, {f"{L1}.passages[0]": GONE})
    assert [sides(trace, key)["connections"] for trace in traces] == [(6, 6), (5, 6), (5, 6)]


def misread(rng, key):
    """A copy with one small change to an edge, a room number, an area or a half pair."""
    trace = copied(key)
    level, choice = at(trace, L1), rng.randrange(7)
    if choice < 4:
        holder = trace["panels"][0] if choice == 0 else level
        rows = holder["edges"][rng.choice(["vertical", "horizontal"])]
        walled = {(x, 1) for x in (5, 9)} if level["passages"] else set()  # A passage needs its wall.
        edges = [(x, y) for y, row in enumerate(rows) for x, letter in enumerate(row) if letter != "-"]
        x, y = rng.choice([edge for edge in edges if edge not in walled])
        rows[y] = rows[y][:x] + rng.choice("owwd") + rows[y][x + 1 :]
    elif choice == 4 and level["keys"]:
        rng.choice(level["keys"])["label"] = "99"
    elif choice == 5:
        level["areas"]["extra"] = {"cells": [level["transitions"][0]["cell"] if level["keys"] else "0,0"]}
    elif trace.get("half_pairs"):
        trace["half_pairs"][0]["rows"] += 1
    return trace


def bare():
    return one_level(drawn("... ..."), "0,0", keys=[], passages=[], areas={})


def test_a_trace_scores_one_only_if_every_family_is_perfect():
    """Even if its map is the whole atlas, which then ranks only the sides that the key has."""
    rng, seen = Random(0), Counter()
    for key in (base(), sealed_room(), bare()):
        ranked = values(key, key).keys()
        for _ in range(50):
            trace = misread(rng, key)
            imperfect, found = score(trace, key).after.imperfect_families(), values(trace, key)
            assert (min(found[side] for side in ranked) == 1) == (not imperfect), trace
            seen.update(imperfect or ["none"])
    assert seen.keys() >= {"none", "keys", "joins", "halves", "reachability", "doors", "areas"}


@pytest.mark.parametrize("case", CASES)
def test_only_repairs_can_be_imperfect_at_a_score_of_one(case):
    imperfect = set(score(CASES[case][0], base()).after.imperfect_families())
    assert (min(values(CASES[case][0], base()).values()) == 1) == imperfect.isdisjoint(FAMILIES[:-1])


DROPS = [
    {f"{L1}.keys[0]": GONE},
    {f"{L1}.transitions[0]": GONE},
    {f"{L1}.passages[0]": GONE},
    {f"{L1}.passages[1]": GONE},
    {f"{L2}.keys": [], f"{L2}.areas": {}},
    {"half_pairs": []},
    {L2: fallback(2)},
    {L2: GONE, f"{L1}.transitions": []},
    {L2: fallback(2), "panels[2]": GONE},
]


@pytest.mark.parametrize("seed", range(10))
def test_dropping_or_giving_up_on_something_right_raises_no_side(seed):
    rng, key = Random(seed), sealed_room() if seed % 2 else base()
    trace = misread(rng, misread(rng, misread(rng, key)))
    intact = values(trace, key)
    for drop in DROPS:
        dropped = values(changed(trace, drop), key)
        assert all(dropped[side] <= value for side, value in intact.items()), drop


def test_the_keys_side_is_left_out_if_no_map_has_a_room_number(keys):
    with Pack(keys({"hall.json": bare()})) as atlas:
        assert atlas.outline.side_names == ["floor", "edges", "links", "verdicts", "connections"]


@pytest.mark.parametrize(
    "split",
    [ReadOptions(private_share=0.4, seed="s"), ReadOptions(private_cases="m0\nm3")],
    ids=["share", "list"],
)
def test_room_numbers_and_connections_do_not_affect_the_private_maps(tmp_path, scored, split):
    """The digest and the pools are those that revision 1 gave. Only one map has room numbers."""
    unnumbered = base_with(UNNUMBERED)
    maps = [bare(), base(), unnumbered, unnumbered, unnumbered, one_panel(drawn("..")), bare(), unnumbered]
    files = {f"m{number}.json": key for number, key in enumerate(maps)}
    atlas, pack = folder(tmp_path / "maps", as_files(files)), tmp_path / "pack"
    outline = PrepareTask(path=atlas, name="maps", pack=pack, limits=Limits(), options=split)()
    with Pack(pack) as prepared:
        assert (outline.digest[:12], prepared.ids_in(Pool.PRIVATE)) == (
            "eaf9d3771f53",
            list(split.private_cases.split() or ["m2", "m4", "m6"]),
        )
    report = scored(files, pack=pack).summary
    assert [(report.pool(pool).score, tuple(report.pool(pool).sides)) for pool in Pool] == [(1, SIDES)] * 2


def test_pools_are_carried_over_although_one_has_no_room_numbers(tmp_path):
    atlas = folder(tmp_path / "maps", as_files({"a.json": base(), "b.json": base_with(UNNUMBERED)}))
    task = PrepareTask(
        path=atlas,
        name="maps",
        pack=tmp_path / "old",
        limits=Limits(),
        options=ReadOptions(private_cases="b"),
    )
    task()
    later = {
        "pack": tmp_path / "new",
        "earlier": task.pack,
        "options": ReadOptions(private_share=0.5, seed="s"),
    }
    task.model_copy(update=later)()
    with Pack(later["pack"]) as prepared:
        assert prepared.ids_in(Pool.PRIVATE) == ["b"]
        assert [case.sides["keys"] for case in prepared.cases()] == [4, 1]
