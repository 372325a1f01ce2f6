import json
import re
from random import Random

import pytest

from scoring.core.blocks import Listing, Paragraph, Picture
from scoring.traces.coordinates import ROTATIONS, turn_cell, turn_size
from tests.scoring.traces.conftest import KIND
from tests.scoring.traces.documents import (
    L1,
    areas,
    base,
    base_with,
    changed,
    drawn,
    dungeon,
    fallback,
    one_level,
    one_panel,
    panel,
    placed,
    region,
    repair,
    score,
    set_edge,
    traced,
)
from tests.scoring.traces.generated import random_document, retraced
from tests.scoring.traces.test_metrics import CASES

WRONG = re.compile("missed|extra|read as|left out of|wrong")


def pictures(blocks):
    return [block for block in blocks if isinstance(block, Picture)]


def mistakes(picture):
    """Where each path of each mistake begins."""
    return {
        layer.meaning: re.findall(r"M(-?[\d.]+ -?[\d.]+)", layer.path)
        for layer in picture.layers
        if WRONG.search(layer.meaning)
    }


def lists(blocks):
    return {block.caption: " ".join(block.text.split()) for block in blocks if isinstance(block, Listing)}


@pytest.mark.parametrize(
    ("case", "drawn_wrong", "listed"),
    [
        ("base", {}, {}),
        ("S1", {"wall read as open": ["3 3"]}, {"Edges": "Walls read as open (1) on p1: 3,3:north"}),
        (
            "S2",
            {"door missed": ["2.5 3"], "extra secret door": ["2.5 3"]},
            {"Doors": "Plain doors missed (1) on p1: 2,3:north Secret doors extra (1) on p1: 2,3:north"},
        ),
        (
            "S9",
            {"stairs down missed": ["2.5 1.5"], "extra stairs down": ["1.5 1.5"]},
            {
                "Transitions": "Missed (1) demo/1/2,1 stairs down to demo/2/1,1 "
                "Extra, in the trace's own cells (1) demo/1/1,1 stairs down to demo/2/1,1"
            },
        ),
        (
            "S16",
            {"floor missed": ["3 3"], "open, read as blocked": ["3 3", "4 3"]},
            {
                "Floor": "Cells missed (1) on p1: 3,3",
                "Edges": "Open edges read as blocked (2) on p1: 3,3:west 4,3:west",
            },
        ),
        ("S17", {}, {}),
        (
            "S21",
            {"left out of its area": ["2.18 2.22"], "put in a wrong area": ["2.76 3.76"]},
            {
                "Areas": "Inexact (1) demo/1/1: 3 of 4 cells, 3 drawn Extra (1) demo/1/9",
                "Reachability": "Reached only in the trace (1) demo/1/9",
            },
        ),
    ],
)
def test_a_mistake_is_drawn_and_listed_where_it_was_made(scored, case, drawn_wrong, listed):
    blocks = scored({"crypt.json": CASES[case][0]}).shown()
    assert [mistakes(picture) for picture in pictures(blocks)] == [drawn_wrong, {}, {}]
    assert lists(blocks) == listed


@pytest.mark.parametrize("case", CASES)
def test_every_imperfect_family_has_a_list_and_no_two_marks_differ_by_colour_alone(scored, case):
    trace = CASES[case][0]
    result, sets = scored({"crypt.json": trace}), score(trace, base())
    for view in ("after", "after_whole", "before", "before_whole"):
        scores = getattr(sets, view) or getattr(sets, view.replace("before", "after"))
        blocks = result.shown(view=view)
        assert {name.lower() for name in lists(blocks)} - {"panels"} == set(scores.imperfect_families())
        for picture in pictures(blocks):
            looks = [(layer.fill, layer.width, layer.dashes, layer.sample) for layer in picture.layers]
            assert len(set(looks)) == len(looks)


@pytest.mark.parametrize("north", ROTATIONS)
def test_what_is_on_a_turned_level_is_drawn_on_the_page(scored, keys, north):
    rotation = ROTATIONS[north]

    def document(entrance):
        width, height = turn_size((4, 3), rotation)
        x, y = turn_cell(entrance, (4, 3), rotation)
        grid = drawn(["." * (width + 2)] * (height + 1))
        level = traced(1, [placed("p", 2, 1, rotation=rotation)], grid)
        return one_panel(drawn(".... .... ....")) | {
            "regions": [region("r", north=north)],
            "dungeons": [dungeon("demo", [level], f"{x + 2},{y + 1}")],
        }

    result = scored({"crypt.json": document((3, 0))}, pack=keys({"crypt.json": document((1, 2))}))
    assert mistakes(*pictures(result.shown())) == {
        "entrance missed": ["1.5 2.5"],
        "extra entrance": ["3.5 0.5"],
    }


def test_floor_beyond_the_keys_grid_is_drawn_and_listed(scored, keys):
    key, trace = one_panel(drawn(".. .#")), one_panel(drawn(".... ##.#"))
    blocks = scored({"crypt.json": trace}, pack=keys({"crypt.json": key})).shown()
    assert "shifted by -2, 0" in blocks[0].caption
    assert mistakes(blocks[0])["extra floor"] == ["0 0"]
    assert lists(blocks)["Floor"] == "Cells extra (2) on p: -2,0 -1,0"


def test_a_panel_that_the_trace_lacks_is_shown_as_missed(scored):
    result = scored({"crypt.json": CASES["S22"][0]})
    assert mistakes(pictures(result.shown())[1])["floor missed"] == ["1 1"]
    assert lists(result.shown(public=True))["Panels"] == "Not in the trace (1) p1b Not in the key (1) ?"
    assert (
        "counts as missed, in: floor, edges" in KIND.show_verdict(result.judgements["crypt"], "after")[1].text
    )


def test_the_counts_say_what_the_repairs_gained_and_cost(scored):
    def shown(case, view):
        table, words = KIND.show_verdict(scored({"crypt.json": CASES[case][0]}).judgements["crypt"], view)
        return {row[0]: row[1:] for row in table.rows}, words.text

    rows, words = shown("S19", "before")
    assert rows["Doors"] == ("0.7500", "+0.2500", "3", "1", "0")
    assert "raised doors and lowered none" in words
    rows, words = shown("S20", "after")
    assert rows["Doors"] == ("0.6000", "\N{MINUS SIGN}0.1500", "3", "1", "1")
    assert rows["Repairs"] == ("0.0000", "", "0", "0", "1")
    assert "raised no family and lowered doors" in words
    rows, words = shown("S16", "before_whole")
    assert rows["Floor"] == ("1.0000", "14", "0", "0")
    assert "no `before_repair`" in words


def test_a_wrong_verdict_gives_the_keys_value_and_the_traces(scored):
    changes = {"regions[0].scale": {"feet": 5, "printed": False}, "regions[1].legend.from_page": 777777}
    result = scored({"crypt.json": base_with(changes | {"dungeons[0].levels[1]": fallback(2)})})
    assert lists(result.shown(public=True))["Verdicts"] == (
        "Differing (3) region r1, scale: key 10 feet, printed; trace 5 feet, not printed "
        "region r1b, legend: key not borrowed, printed; trace from page ?, printed "
        "level demo/2, verdict: key traced; trace fallback"
    )
    assert "from page 777777" in lists(result.shown())["Verdicts"]
    assert "feet" not in repr(result.judgements["crypt"].verdict_only())


def test_counters_do_not_depend_on_where_a_mistake_is(scored, keys):
    pack, judged = keys({"crypt.json": one_level(drawn("....."), "0,0")}), []
    for edge in ("1,0:east", "3,0:east"):
        trace = one_level(drawn("....."), "0,0")
        set_edge(trace["panels"][0], edge, "d")
        judged.append(scored({"crypt.json": trace}, pack=pack).judgements["crypt"])
    assert judged[0] != judged[1]
    assert judged[0].verdict_only() == judged[1].verdict_only()


def test_others_see_the_mistakes_without_the_uploads_names(scored):
    far = {"cell": "1,1", "kind": "chute", "to_dungeon": "MARK", "to_level": 777, "to_cell": f"{'777' * 9},1"}
    level = traced(777, [placed("p2")], drawn("..."), areas=areas({"MARK": "0,0", "1": "1,0"}))
    trace = base_with(
        {
            f"{L1}.areas.MARK": {"cells": ["2,3"]},
            f"{L1}.transitions[1]": far,
            "dungeons[1]": dungeon("MARK", [level], "0,0"),
            "repairs": [repair(f"{'777' * 9},1:east", "d", dungeon="MARK")],
        }
    )
    result = scored({"crypt.json": trace | {"before_repair": changed(trace, {"repairs": []})}})
    for view in ("after", "before"):
        own, public = result.shown(view=view), result.shown(view=view, public=True)
        assert all("MARK" in text for text in lists(own).values())
        assert not re.search("MARK|777", repr(public))
        assert (lists(public).keys(), pictures(public)) == (lists(own).keys(), pictures(own))
        assert lists(public)["Joins"] == "Extra (2) demo/1/1~? ?/?~?"


@pytest.mark.parametrize("seed", range(25))
def test_the_lists_and_pictures_agree_with_the_scores(scored, keys, seed):
    rng = Random(seed)
    key = random_document(rng)
    trace = retraced(rng, key) if seed % 2 else random_document(rng)
    result, scores = scored({"crypt.json": trace}, pack=keys({"crypt.json": key})), score(trace, key)
    for view in ("after", "after_whole"):
        expected, blocks = getattr(scores, view), result.shown(view=view)
        assert {name.lower() for name in lists(blocks)} - {"panels"} == set(expected.imperfect_families())
        text = " ".join(lists(blocks).values())
        drawn_too = [layer for picture in pictures(blocks) for layer in picture.layers]
        for words, number in {
            "Cells missed": expected.floor.key_cells - expected.floor.both,
            "Cells extra": expected.floor.trace_cells - expected.floor.both,
            "Walls read as open": expected.edges.all.walls_read_as_open,
            "Open edges read as blocked": expected.edges.all.open_read_as_blocked,
            "Locked doors extra": expected.doors.locked.trace - expected.doors.locked.matched,
        }.items():
            assert f"{words} ({number})" in text if number else words not in text
        opened = "".join(layer.path for layer in drawn_too if layer.meaning == "wall read as open")
        assert sum(map(int, re.findall(r"[hv](\d+)", opened))) == expected.edges.all.walls_read_as_open


def noise(width, seed):
    rng = Random(seed)
    return one_panel(drawn(["." * width] * width, lambda *_: rng.choice("oowdls")))


def test_a_large_map_is_drawn_whole_with_a_close_up_of_its_mistake(scored, keys):
    key, trace = (one_panel(drawn(["." * 200] * 200)) for _ in range(2))
    set_edge(trace["panels"][0], "150,90:west", "w")
    blocks = scored({"crypt.json": trace}, pack=keys({"crypt.json": key})).shown()
    assert [mistakes(picture) for picture in pictures(blocks)] == [
        {"open, read as blocked": ["150 90"]},
        {"open, read as blocked": ["12 12"]},
    ]
    assert len(repr(blocks)) < 20_000


def test_a_huge_and_hopeless_map_is_cut_and_says_so(scored, keys):
    result = scored({"crypt.json": noise(320, 1)}, pack=keys({"crypt.json": noise(320, 2)}))
    blocks = result.shown()
    assert "(a part: the key's is 320 by 320) (too crowded" in blocks[0].caption
    assert re.search(r"and [\d,]+ more$", lists(blocks)["Edges"])
    assert len(repr(blocks)) < 2_500_000
    assert len(json.dumps(result.judgements["crypt"].evidence)) < 250_000


def test_of_many_panels_those_with_mistakes_are_drawn(scored, keys):
    def document(last):
        grids = [drawn("..")] * 29 + [drawn(last)]
        return {
            "regions": [region("r")],
            "panels": [panel(f"p{number}", "r", grid) for number, grid in enumerate(grids)],
            "dungeons": [dungeon("demo", [fallback(1)])],
        }

    blocks = scored({"crypt.json": document(".#")}, pack=keys({"crypt.json": document("..")})).shown()
    assert (len(pictures(blocks)), blocks[0].caption) == (12, "Panel p29")
    assert Paragraph("Only 12 of the key's 30 panels are drawn.") in blocks
