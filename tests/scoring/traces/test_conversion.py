from random import Random

import pytest

from scoring.core.errors import InputError
from scoring.traces import convert_five_foot, load_geometry_truth
from tests.scoring.traces.documents import drawn, grids, load, one_panel
from tests.scoring.traces.generated import random_panel
from tests.scoring.traces.plain_conversion import Converter


def outline(**more):
    return {"dungeon": "demo", "level": 1, "rects": [[0, 0, 1, 1]], "seeds": ["0,0"]} | more


def yard(*rect):
    return {"outlines": [outline(open_ground=[rect])]}


def convert(grid, **more):
    return convert_five_foot(load(one_panel(grid, scale_feet=5, **more)).panels[0])


# Cells, vertical segments and horizontal segments.
INPUTS = {
    "C1": grids(".... ....", "wodow wowow", "wwww oooo wwww"),
    "C2": grids(".... ....", "wooww wooww", "wwww oooo wwww"),
    "C3": grids("..#..# ..#..#", "wowwow- wowwow-", "ww-ww- oo-oo- ww-ww-"),
    "C4": grids("## .. .. ##", "--- wow wow ---", "-- ww oo ww --"),
    "C5": grids("#### ...# ##.# ##.#", "----- woow- --ww- --ww-", "---- www- wwo- --o- --w-")
    | {"cave": ["2,3"]},
    "C6": grids(".~ #.", "wlw -wd", "ww dp -w") | {"partial": ["0,1"]},
    "C7": grids("#. ..", "-ww wdw", "-n wn ww") | {"partial": ["0,0", "1,1"]},
    "C8": grids("...# ....", "woow- doown", "wnw- opow wwww") | {"partial": ["0,0", "2,1"]},
    "C9": grids(".. .. ..", "wod wpw wow", "ww so od ww"),
    "C10": grids(".. ..", "nsw wnn", "ww lw ww") | {"partial": ["0,1", "1,0", "1,1"]} | yard(0, 0, 1, 1),
    "C11": grids("..# ...", "wdw- wsow", "dw- swn dww") | {"partial": ["0,0", "0,1"]},
    "C12": grids(".. ~.", "www wlw", "ww wp dw") | {"cave": ["0,1", "1,0"]} | yard(1, 0, 1, 2),
    "C13": grids(".... ....", "wowow wooow", "wwww oooo wwww"),
    "C14": grids("..~~ ..~#", "wooow woow-", "wwww ooow www-"),
}
# Moves, cells, vertical edges, horizontal edges and partial cells.
OUTPUTS = {
    "C1": ([], "..", "wdw", "ww ww", ""),
    "C2": (["v 3>2 [0,2)"], "..", "www", "ww ww", ""),
    "C3": ([], "...", "wwow", "www www", "1,0 2,0"),
    "C4": ([], "# . #", "-- ww --", "- w w -", ""),
    "C5": ([], ".. #.", "wow -ww", "ww wo -w", "0,0 1,0 1,1"),
    "C6": ([], ".", "wd", "w w", "0,0"),
    "C7": (["h 1>2 [1,2)", "v 1>0 [1,2)"], ".", "dw", "n n", "0,0"),
    "C8": (["v 3>2 [1,2)"], "..", "dwn", "nw ww", "0,0 1,0"),
    "C9": (["h 1>2 [0,1)"], ". .", "wd ww", "w s w", "0,1"),
    "C10": (["h 1>2 [0,2)", "v 1>0 [0,2)"], ".", "sn", "w l", "0,0"),
    "C11": (["h 1>2 [0,2)", "v 1>0 [0,2)"], "..", "sow", "dw sw", "0,0 1,0"),
    "C12": (["v 1>2 [0,1)"], ".", "ww", "w d", "0,0"),
    "C13": ([], "..", "wow", "ww ww", ""),
    "C14": ([], ".~", "wow", "ww ww", "1,0"),
}


@pytest.mark.parametrize("case", INPUTS)
def test_worked_case(case):
    result = convert(INPUTS[case])
    panel = result.panel
    rows = (panel.cells, panel.edges.vertical, panel.edges.horizontal, panel.partial)
    moves = [f"{m.axis[0]} {m.line}>{m.moved_to} [{m.start},{m.end})" for m in result.moves]
    assert (moves, *map(" ".join, rows)) == OUTPUTS[case]
    assert result.phase == ((0, 1) if case == "C4" else (0, 0))
    assert panel.cave == {"C5": ("1,1",), "C12": ("0,0",)}.get(case, ())
    assert (panel.id, panel.scale_feet) == ("p", 10)


def test_marks_rectangles_and_seeds_follow_their_squares():
    panel = convert(
        INPUTS["C1"],
        marks=[{"text": "1", "cell": "2,0", "leader_to": "3,1"}],
        outlines=[outline(rects=[[1, 0, 2, 2]], seeds=["3,1"])],
    ).panel
    assert (panel.marks[0].cell, panel.marks[0].leader_to) == ("1,0", "1,0")
    assert (panel.outlines[0].rects, panel.outlines[0].seeds) == (((0, 0, 2, 1),), ("1,0",))


@pytest.mark.parametrize(
    ("case", "written", "rewritten"),
    [
        ("C6", "1,0:west", "0,0:east"),
        ("C7", "1,1:west", "0,0:west"),
        ("C7", "0,1:east", "0,0:west"),
        ("C9", "0,1:north", "0,0:south"),
        ("C9", "0,0:west", "0,0:west"),
        ("C12", "1,1:west", "0,0:west"),
        ("C4", "0,2:south", "0,1:south"),
        ("C14", "3,1:east", "1,0:east"),
        ("C14", "2,0:east", None),
    ],
)
def test_the_edge_of_a_mark_or_a_cave_mouth_is_rewritten(case, written, rewritten):
    mark = {"text": "S", "cell": written.split(":")[0], "edge": written}
    panel = convert(INPUTS[case], marks=[mark], symbols=[{"kind": "cave_mouth", "edge": written}]).panel
    assert [mark.edge for mark in panel.marks] == [rewritten]
    assert [symbol.edge for symbol in panel.symbols] == ([rewritten] if rewritten else [])


def test_the_phase_shifts_origins_rectangles_and_lists_and_repeats_are_dropped():
    panel = convert(
        INPUTS["C4"],
        regions=[{"region": "r", "origin": [-3, 1]}],
        outlines=[outline(seeds=["0,3", "0,1", "1,2"], rects=[[0, 1, 2, 2]], open_ground=[[-1, 0, 2, 2]])],
        symbols=[{"kind": "pool", "cells": ["1,2", "0,0", "0,1"], "direction": "up"}],
    ).panel
    assert panel.regions[0].origin == (-2, 1)
    assert panel.outlines[0].seeds == ("0,2", "0,1")
    assert (panel.outlines[0].rects, panel.outlines[0].open_ground) == (((0, 1, 1, 1),), ((-1, 0, 2, 2),))
    assert (panel.symbols[0].cells, panel.symbols[0].direction) == (("0,1", "0,0"), "up")


def test_a_leader_into_rock_goes_to_the_first_occupied_cell_nearby_or_is_dropped():
    grid = drawn(["##~~####", "##~~####", "..######", "..######"])
    marks = [{"text": "1", "cell": "0,0", "leader_to": end} for end in ("0,0", "0,2", "7,3")]
    assert [mark.leader_to for mark in convert(grid, marks=marks).panel.marks] == ["1,0", "0,1", None]


@pytest.mark.parametrize(
    ("yards", "moved_to"),
    [
        ({}, 0),
        (yard(1, 0, 10**30, 10**30), 2),
        (yard(0, 1, 2, 1), 0),
        (yard(2, 0, -1, 2), 0),
    ],
    ids=["no yard", "a huge yard", "a tie goes to the first space", "a yard with no area"],
)
def test_a_room_keeps_its_last_cell_unless_it_is_open_ground(yards, moved_to):
    # The west space leaks through the frame, so only the east one can be a room.
    grid = grids(".. ..", "oww www", "ww pp ww")
    assert convert(grid, **yards).moves[0].moved_to == moved_to


def test_a_ten_foot_panel_is_not_converted():
    with pytest.raises(InputError, match="5-foot"):
        convert_five_foot(load(one_panel(INPUTS["C1"])).panels[0])


def test_a_real_panel_converts_to_the_level_that_was_built_from_it(reference_maps):
    key = load_geometry_truth(reference_maps / "cellars.json")
    panel, level = convert_five_foot(key.panels[0]).panel, key.dungeons[0].levels[0]
    assert panel.cells == level.cells[:-1]
    assert panel.edges.vertical == level.edges.vertical[:-1]
    assert panel.edges.horizontal == level.edges.horizontal[:-1]


def test_random_panels_convert_as_they_do_in_plain_loops():
    moves = 0
    for seed in range(500):
        rng = Random(seed)
        rects = [[rng.randint(-2, 6) for _ in range(4)] for _ in range(rng.randint(0, 3))]
        panel = random_panel(rng, "r", 5, most=9) | {"outlines": [outline(open_ground=rects)]}
        result, plain = convert(panel).model_dump(mode="json"), Converter(panel)
        assert (tuple(result["phase"]), result["moves"]) == (plain.phase, plain.moves), seed
        expected = plain.grids()
        assert {field: result["panel"][field] for field in expected} == expected, seed
        moves += len(plain.moves)
    assert moves > 1000
