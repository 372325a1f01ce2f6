import re

import pytest
from pydantic import ValidationError

from scoring import traces
from scoring.traces import FAMILIES, TraceScore, load_geometry_truth, score_trace
from scoring.traces.alignment import PreparedDocument, align_documents
from tests.scoring.traces.documents import (
    GONE,
    L1,
    L2,
    areas,
    at,
    base,
    base_with,
    changed,
    drawn,
    dungeon,
    fallback,
    full,
    grids,
    load,
    one_level,
    one_panel,
    placed,
    region,
    repair,
    score,
    set_edge,
)


def stored(result):
    """A result's stored fields, in order."""
    return tuple(result.model_dump().values())


def offset(trace, key, panel):
    return align_documents(PreparedDocument(load(trace)), PreparedDocument(load(key))).panels[panel].offset


def with_edge(edge, letter, places=("panels[0]", L1)):
    document = base()
    for place in places:
        set_edge(at(document, place), edge, letter)
    return document


def repaired(letter, places):
    trace = with_edge("4,2:south", "w")
    for place in places:
        set_edge(at(trace, place), "4,2:south", letter)
    return trace | {"before_repair": with_edge("4,2:south", "w"), "repairs": [repair("4,2:south", letter)]}


def without_partial_cell():
    trace = base_with({"panels[0].cells[3]": "...#.#"})
    for side, letter in (("south", "-"), ("west", "w"), ("east", "w")):
        set_edge(trace["panels"][0], f"3,3:{side}", letter)
    return trace


def one_column_east():
    def east(address):
        return re.sub(r"^\d+", lambda x: str(int(x[0]) + 1), address)

    trace = base()
    panel, level, entrance = at(trace, "panels[0]"), at(trace, L1), at(trace, "dungeons[0].entrance")
    for holder in (panel, level):
        holder["cells"] = [f"#{row}" for row in holder["cells"]]
        holder["edges"] = {axis: [f"-{row}" for row in rows] for axis, rows in holder["edges"].items()}
    for cells in (panel["partial"], panel["cave"], *(area["cells"] for area in level["areas"].values())):
        cells[:] = map(east, cells)
    for item in (entrance, *level["keys"], *level["transitions"], *level["passages"]):
        item["cell"] = east(item["cell"])
    for link in (*level["passages"], *at(trace, L2)["transitions"]):
        link["to_cell"] = east(link["to_cell"])
    level["panels"][1]["origin"] = [9, 0]
    return trace


BASE_FIGURES = {
    "floor": (15, 15, 15),
    "keys": (4, 4, ()),
    "joins": (1, 1, (), ()),
    "doors.door": (2, 2, 2),
    "doors.locked": (1, 1, 1),
    "doors.secret": (1, 1, 1),
    "edges.all": (42, 42, 0, 0),
    "edges.straight": (38, 38, 0, 0),
    "edges.cave": (4, 4, 0, 0),
    "reachability": (1, 1, ()),
    "entrance": (1, 1, 0, ()),
    "transitions": (2, 2, 0, ()),
    "passages": (2, 2, 0, ()),
    "halves": (1, 1),
    "verdicts": (3, 3, 2, 2, ()),
    "repairs": ({}, 0, 0),
    "areas.mean_overlap": 1,
}
JOINED = base_with({"half_pairs[0].joined": True, "half_pairs[0].columns": 8})
REFUSED = {"style": "hex", "verdict": "refused", "reason": "Hexes.", "registration": None}
RENAMED_PANEL = base_with({"panels[1].id": "other", f"{L1}.panels[1].panel": "other"})
ALL_FALLBACKS = base_with({L1: fallback(1), L2: fallback(2), "dungeons[0].entrance": GONE})
UNRELATED = {"dungeons": [dungeon("other", [fallback(1)])]}
SMALLER_AREA = base_with({f"{L1}.areas.1.cells[3]": GONE, f"{L1}.areas.9": {"cells": ["2,3"]}})

# The trace, its imperfect families, some of its figures, and the key if that is not the base.
CASES = {
    "base": (base(), "", BASE_FIGURES),
    "S1": (
        with_edge("3,2:south", "o"),
        "edges",
        {"edges.all": (42, 41, 1, 0), "edges.straight": (38, 37, 1, 0)},
    ),
    "S2": (
        with_edge("2,2:south", "s"),
        "doors",
        {
            "doors.door": (2, 1, 1),
            "doors.door.recall": 0.5,
            "doors.secret": (1, 2, 1),
            "doors.secret.precision": 0.5,
        },
    ),
    "S3": (with_edge("1,2:south", "w"), "doors", {"doors.secret": (1, 0, 0), "doors.secret.precision": None}),
    "S4": (
        with_edge("2,1:east", "w"),
        "joins doors",
        {"joins": (1, 0, ("demo/1/1~2",), ()), "doors.locked": (1, 0, 0)},
    ),
    "S5": (with_edge("1,3:east", "d"), "doors edges", {"doors.door": (2, 3, 2), "edges.all": (42, 41, 0, 1)}),
    "S6": (with_edge("1,1:east", "p"), "", BASE_FIGURES),
    "S7": (
        with_edge("4,3:west", "w"),
        "edges",
        {"edges.cave": (4, 3, 0, 1), "edges.cave.accuracy": 0.75, "edges.straight": (38, 38, 0, 0)},
    ),
    "S8": (base_with({f"{L1}.keys[1].cell": "4,3"}), "keys", {"keys": (4, 3, ("demo/1/2",))}),
    "S9": (
        base_with({f"{L1}.transitions[0].cell": "1,1"}),
        "transitions",
        {"transitions": (2, 1, 1, ("demo/1/2,1",))},
    ),
    "S10": (
        base_with({f"{L1}.passages[0].cell": "4,2"}),
        "passages",
        {"passages": (2, 1, 1, ("demo/1/4,1",))},
    ),
    "S11": (
        base_with({f"{L1}.passages": []}),
        "reachability passages",
        {"reachability": (1, 0, ("demo: missing 1/4",)), "passages": (2, 0, 0, ("demo/1/4,1", "demo/1/9,1"))},
    ),
    "S12": (
        base_with({L2: fallback(2)}),
        "verdicts",
        {
            "verdicts": (3, 3, 2, 1, ("level demo/2: verdict",)),
            "floor": (14, 14, 14),
            "edges.all.total": 38,
            "keys": (3, 3, ()),
            "transitions": (1, 1, 0, ()),
        },
    ),
    "S13": (
        base(),
        "verdicts",
        {
            "verdicts": (3, 2, 2, 1, ("region r2: verdict, style", "level demo/2: verdict")),
            "transitions": (1, 1, 0, ()),
        },
        base_with({"regions[2]": region("r2", **REFUSED), "panels[2]": GONE, L2: fallback(2)}),
    ),
    "S14, joined elsewhere": (
        changed(JOINED, {"half_pairs[0].columns": 9}),
        "halves",
        {"halves": (1, 0)},
        JOINED,
    ),
    "S14, left apart": (base(), "halves", {"halves": (1, 0)}, JOINED),
    "S15": (
        base_with({"regions[0].scale.printed": False}),
        "verdicts",
        {"verdicts": (3, 2, 2, 2, ("region r1: scale",))},
    ),
    "S16": (
        without_partial_cell(),
        "floor edges",
        {"floor": (15, 14, 14), "floor.overlap": 14 / 15, "edges.all": (42, 40, 0, 2)},
    ),
    "S17": (one_column_east(), "", BASE_FIGURES),
    "S17, swapped": (base(), "", BASE_FIGURES, one_column_east()),
    "S18": (repaired("d", [L1]), "doors", {"doors.door": (2, 1, 1), "repairs": ({"demo/1": 1}, 1, 1)}),
    "S19": (repaired("d", [L1, "panels[0]"]), "", {"repairs": ({"demo/1": 1}, 1, 1)}),
    "S20": (
        repaired("s", [L1, "panels[0]"]),
        "doors repairs",
        {"doors.secret": (1, 2, 1), "repairs": ({"demo/1": 1}, 1, 0)},
    ),
    "S21": (
        SMALLER_AREA,
        "areas reachability",
        {
            "areas.areas.0": ("demo", 1, "1", 4, 3, 3),
            "areas.mean_overlap": 0.9375,
            "areas.extra": ("demo/1/9",),
            "reachability.wrong": ("demo: extra 1/9",),
        },
    ),
    "S22": (
        RENAMED_PANEL,
        "areas keys passages",
        {
            "floor": (14, 14, 14),
            "areas.areas.2": ("demo", 1, "4", 1, 1, 0),
            "keys": (4, 3, ("demo/1/4",)),
            "passages": (2, 0, 2, ("demo/1/4,1", "demo/1/9,1")),
        },
    ),
    "S23": (
        ALL_FALLBACKS,
        "verdicts",
        {
            "verdicts": (3, 3, 2, 0, ("level demo/1: verdict", "level demo/2: verdict")),
            "halves": (1, 1),
            "areas": ((), ()),
            "areas.mean_overlap": None,
            "floor.overlap": None,
            "joins": (0, 0, (), ()),
            "edges.all": (0, 0, 0, 0),
            **dict.fromkeys(["floor", "doors.door", "doors.locked", "doors.secret"], (0, 0, 0)),
            **dict.fromkeys(["keys", "reachability"], (0, 0, ())),
            **dict.fromkeys(["entrance", "transitions", "passages"], (0, 0, 0, ())),
        },
    ),
    "S24": (
        UNRELATED,
        "areas keys joins reachability entrance transitions passages halves verdicts",
        {
            "floor": (0, 0, 0),
            "areas.mean_overlap": 0,
            "keys": (4, 0, ("demo/1/1", "demo/1/2", "demo/1/4", "demo/2/3")),
            "verdicts": (
                *(3, 0, 2, 0),
                tuple(
                    f"{one}: missing"
                    for one in ("region r1", "region r1b", "region r2", "level demo/1", "level demo/2")
                ),
            ),
        },
    ),
    "leading zeros": (
        base_with({f"{L1}.areas.1.cells[4]": "01,001", f"{L1}.keys[0].cell": "1,01"}),
        "",
        BASE_FIGURES,
    ),
    "a second copy of a link": (
        base_with({f"{L1}.passages[2]": at(base(), f"{L1}.passages[0]")}),
        "",
        BASE_FIGURES,
    ),
    "a link that names its own dungeon": (
        base_with({f"{L1}.passages[0].to_dungeon": "demo"}),
        "",
        BASE_FIGURES,
    ),
    "the trace's own partial and cave cells": (
        base_with({"panels[0].partial": [], "panels[0].cave": ["1,1"]}),
        "",
        BASE_FIGURES,
    ),
    "the last of a repeated half pair": (
        changed(JOINED, {"half_pairs[1]": base()["half_pairs"][0] | {"columns": None}}),
        "",
        {"halves": (1, 1)},
    ),
    "halves in the other order": (
        base_with({"half_pairs[0].regions": ["r1b", "r1"]}),
        "halves",
        {"halves": (1, 0)},
    ),
    "facts that are not scored": (
        changed(full(), {"regions[0].legend.printed": True, "regions[0].legend.from_page": None}),
        "",
        {},
    ),
    "every fact of a region": (
        base_with(
            {
                "regions[1]": region("r1b", **REFUSED, scale={"printed": True}),
                "regions[1].compass.printed": False,
                "regions[1].legend.from_page": 1,
            }
        ),
        "verdicts",
        {"verdicts.wrong": ("region r1b: verdict, style, scale, compass, legend",)},
    ),
    "rooms both missing and extra": (
        base_with({f"{L1}.passages": [], f"{L1}.transitions": [], f"{L1}.areas.9": {"cells": ["2,3"]}}),
        "areas joins reachability transitions passages",
        {"reachability.wrong": ("demo: missing 1/4, 2/3; extra 1/9",)},
    ),
}


def figure(scores, path):
    for name in path.split("."):
        scores = scores[int(name)] if name.isdigit() else getattr(scores, name)
    return stored(scores) if hasattr(scores, "model_dump") else scores


@pytest.mark.parametrize("case", CASES)
def test_worked_case(case):
    trace, imperfect, figures, *key = CASES[case]
    after = score(trace, key[0] if key else base()).after
    assert " ".join(after.imperfect_families()) == imperfect
    assert {path: figure(after, path) for path in figures} == figures


def test_the_base_lists_areas_in_file_order_and_masks_its_partial_cell():
    result = score(base(), base())
    whole = result.after_whole
    assert [area.key for area in result.after.areas.areas] == ["1", "2", "4", "3"]
    assert (result.before, result.before_whole, whole.imperfect_families()) == (None, None, ())
    assert stored(whole.floor) == (14, 14, 14)
    assert (whole.edges.all.total, whole.edges.straight.total, whole.edges.cave.total) == (38, 35, 3)
    assert [name for name in FAMILIES if getattr(whole, name) != getattr(result.after, name)] == [
        "floor",
        "edges",
    ]


def test_a_mistake_on_a_partial_cell_is_masked():
    assert score(without_partial_cell(), base()).after_whole.imperfect_families() == ()


def test_the_offset_leads_from_the_trace_to_the_key():
    assert offset(one_column_east(), base(), "p1") == (-1, 0)
    assert offset(base(), one_column_east(), "p1") == (1, 0)


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("... ... ...", (0, 0)),
        ("#.# .#. #.#", (0, -1)),
        ("### .#. #.#", (-1, 0)),
        (".## ##. #.#", (1, 0)),
        ("###", (0, 0)),
    ],
)
def test_ties_in_alignment_go_to_the_nearest_then_north_then_west(key, expected):
    assert offset(one_panel(drawn("### #.# ###")), one_panel(drawn(key)), "p") == expected


@pytest.mark.parametrize("case", ["S18", "S19", "S20"])
def test_the_unrepaired_trace_is_scored_too(case):
    result = score(CASES[case][0], base())
    for before in (result.before, result.before_whole):
        assert before.imperfect_families() == ("doors",)
        assert (stored(before.doors.door), stored(before.repairs)) == ((2, 1, 1), ({}, 0, 0))
    assert (result.before.floor.both, result.before_whole.floor.both) == (15, 14)


def test_the_unrepaired_trace_is_aligned_afresh():
    assert score(base() | {"before_repair": one_column_east()}, base()).before.imperfect_families() == ()


def test_a_keys_repairs_are_ignored():
    assert score(base(), CASES["S19"][0]) == score(base(), base())


def turned(panel_grid, level_grid, cells, key_cell):
    keys = [{"label": "1", "cell": key_cell, "area": "1"}]
    document = one_level(level_grid, cells.split()[0], areas=areas({"1": cells}), keys=keys)
    changes = {f"panels[0].{field}": value for field, value in panel_grid.items()}
    return changed(
        document,
        changes | {"regions[0].compass.north": "left", f"{L1}.panels": [placed("p", 1, 1, rotation=90)]},
    )


def test_s25_a_turned_panel_with_one_more_column():
    key = turned(
        grids("..# .##", "wow- ww--", "ww- ow- w--"),
        grids("#### #..# ##.# #### ####", "----- -wow- --ww- ----- -----", "---- -ww- -wo- --w- ---- ----"),
        "1,1 2,1 2,2",
        "2,1",
    )
    trace = turned(
        grids("#..# #.##", "-wow- -ww--", "-ww- -ow- -w--"),
        grids(
            "#### #### #..# ##.# #### ####",
            "----- ----- -wow- --ww- ----- -----",
            "---- ---- -ww- -wo- --w- ---- ----",
        ),
        "1,2 2,2 2,3",
        "2,2",
    )
    assert offset(trace, key, "p") == (-1, 0)
    for after in (score(trace, key).after, score(key, trace).after):
        assert after.imperfect_families() == ()
        assert (stored(after.floor), after.edges.all.total, stored(after.keys)) == ((3, 3, 3), 10, (1, 1, ()))


def test_s26_mixed_scales():
    ten = one_level(grids("..", "wdw", "ww ww"), "0,0", areas=areas({"1": "0,0", "2": "1,0"}))
    five = changed(ten, {"panels[0].scale_feet": 5})
    five["panels"][0] |= grids(".... ....", "wodow wowow", "wwww oooo wwww")
    for after in (score(five, ten).after, score(ten, five).after):
        assert (after.imperfect_families(), after.edges.all.total) == ((), 7)


def test_water_stops_the_walk_but_not_a_join():
    dry, wet = (
        one_level(drawn(row), "0,0", areas=areas({"a": "0,0 1,0", "b": "2,0"})) for row in ("...", ".~.")
    )
    after = score(wet, dry).after
    assert (after.reachability.wrong, after.joins.matched) == (("demo: missing 1/b",), 1)


def test_a_result_is_frozen_and_survives_json():
    result = score(CASES["S20"][0], SMALLER_AREA)
    assert TraceScore.model_validate_json(result.model_dump_json()) == result
    with pytest.raises(ValidationError, match="frozen"):
        result.after.floor.both = 0


def test_the_public_names():
    names = """
        score_trace FAMILIES ALIGNMENT_SEARCH GeometryTruth load_geometry_truth
        convert_five_foot Panel Conversion WallMove
        TraceScore ScoreSet FloorScore AreasScore AreaOverlap KeysScore JoinsScore DoorsScore DoorTally
        EdgesScore EdgeTally ReachabilityScore PlacementScore HalvesScore VerdictsScore RepairsScore
    """
    assert set(traces.__all__) == set(names.split())
    assert traces.ALIGNMENT_SEARCH == 3
    assert " ".join(FAMILIES) == (
        "floor areas keys joins doors edges reachability "
        "entrance transitions passages halves verdicts repairs"
    )


# Floor and edges, each counted and masked; cave edges; the three kinds of door; then areas, keys, joins,
# entrances, transitions, passages, halves, regions and levels.
SAMPLES = {
    "cave-entrance": (113, 113, 269, 269, 0, 2, 1, 1, 4, 3, 2, 1, 0, 0, 0, 1, 1),
    "cellars": (30, 25, 76, 58, 0, 3, 0, 0, 4, 4, 3, 1, 0, 0, 0, 1, 1),
    "gatehouse-apart": (125, 125, 294, 294, 0, 5, 0, 0, 5, 5, 3, 1, 0, 18, 1, 2, 1),
    "gatehouse-joined": (136, 136, 307, 307, 0, 5, 0, 0, 5, 5, 4, 1, 0, 0, 1, 2, 1),
    "greyrock-country": (0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 6, 6),
    "manor": (136, 136, 304, 304, 0, 7, 0, 0, 7, 7, 3, 1, 0, 0, 0, 1, 1),
    "old-stair": (162, 162, 395, 395, 0, 7, 0, 0, 6, 6, 1, 2, 4, 4, 0, 2, 3),
    "sideways-keep": (86, 86, 198, 198, 0, 3, 0, 0, 3, 3, 2, 1, 0, 0, 0, 1, 1),
    "sunken-temple": (144, 144, 349, 349, 0, 1, 1, 0, 4, 4, 2, 1, 2, 0, 0, 2, 2),
    "sunken-vaults": (95, 95, 216, 216, 0, 3, 0, 1, 4, 4, 1, 1, 0, 4, 0, 1, 2),
    "wyrm-caves": (87, 75, 218, 162, 141, 1, 0, 0, 3, 3, 1, 1, 0, 0, 0, 1, 1),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_real_key_is_perfect_against_itself(reference_maps, name):
    key = load_geometry_truth(reference_maps / f"{name}.json")
    result = score_trace(key, key)
    after, whole = result.after, result.after_whole
    assert after.imperfect_families() == whole.imperfect_families() == ()
    assert SAMPLES[name] == (
        *(
            after.floor.both,
            whole.floor.both,
            after.edges.all.total,
            whole.edges.all.total,
            after.edges.cave.total,
        ),
        *(after.doors.door.key, after.doors.locked.key, after.doors.secret.key),
        *(len(after.areas.areas), after.keys.total, after.joins.key_joins),
        *(after.entrance.total, after.transitions.total, after.passages.total, after.halves.total),
        *(after.verdicts.regions, after.verdicts.levels),
    )
    assert load(key.model_dump(mode="json")) == key


def test_halves_left_apart_share_no_panel_with_halves_joined(reference_maps):
    apart, joined = (
        load_geometry_truth(reference_maps / f"gatehouse-{how}.json") for how in ("apart", "joined")
    )
    renamed = apart.model_dump_json()
    for field in ("id", "dungeon"):
        old, new = (f'"{field}":"{one.dungeons[0].id}"' for one in (apart, joined))
        renamed = renamed.replace(f'{old},"name"', f'{new},"name"').replace(
            f'{old},"level"', f'{new},"level"'
        )
    after = score_trace(apart.model_validate_json(renamed), joined).after
    assert (stored(after.floor), after.edges.all.total, stored(after.doors.door)) == ((0, 0, 0), 0, (0, 0, 0))
    assert all(family.perfect for family in (after.floor, after.edges, after.doors))
    assert [area.overlap for area in after.areas.areas] == [0] * 5
    assert (stored(after.keys)[:2], stored(after.joins)[:2]) == ((5, 0), (4, 3))
    assert (stored(after.reachability), stored(after.halves)) == ((1, 1, ()), (1, 0))
    assert (stored(after.entrance)[:3], stored(after.passages)[:3]) == ((1, 0, 1), (0, 0, 18))
