import json

import pytest
from pydantic import ValidationError

from scoring.core.errors import InputError
from scoring.core.limits import MB, Limits
from scoring.traces import GeometryTruth, load_geometry_truth
from scoring.traces.document import read_geometry
from scoring.traces.document.schema import schema_text
from tests.scoring.traces.documents import (
    GONE,
    L1,
    L2,
    at,
    base,
    base_with,
    changed,
    drawn,
    dungeon,
    fallback,
    full,
    load,
    one_level,
    one_panel,
    placed,
    region,
    repair,
    score,
)
from tests.support import ROOT

P1, R1 = "panels[0]", "regions[0]"
HUGE = 10**99
WET = {f"{L1}.cells[3]": "~....######"}
OTHER = {"dungeons[1]": dungeon("other", [fallback(1)])}
UNPRINTED = {f"{R1}.compass.printed": False}
SIDEWAYS_HALF = {"regions[1].compass.north": "left", f"{L1}.panels[1].rotation": 90}


def bad(path, value, named=None, also=None):
    """A change to the full document, and the path that its refusal names if that is not the one changed."""
    return (also or {}) | {path: value}, named or path


REFUSALS = {
    "grids": [
        bad(f"{P1}.cells", []),
        bad(f"{P1}.cells", [""], f"{P1}.cells[0]"),
        bad(f"{P1}.cells[1]", "#...#"),
        bad(f"{P1}.cells[1]", "#..x.#"),
        bad(f"{P1}.cells[1]", "#..é.#"),
        bad(f"{P1}.edges.vertical[4]", GONE, f"{P1}.edges.vertical"),
        bad(f"{P1}.edges.horizontal[6]", "------", f"{P1}.edges.horizontal"),
        bad(f"{P1}.edges.vertical[1]", "-wolow"),
        bad(f"{P1}.edges.vertical[1]", "-woLow-"),
        bad(f"{P1}.edges.vertical[1]", "-w-low-"),
        bad(f"{P1}.edges.horizontal[0]", "w-----"),
        bad(f"{L2}.cells[2]", "##"),
        bad(f"{L2}.edges.horizontal[1]", "---"),
    ],
    "ids": [
        bad("regions[2].id", "r1"),
        bad("panels[1].id", "p1"),
        bad("dungeons[1]", dungeon("demo", [fallback(1)]), "dungeons[1].id"),
        bad(f"{L2}.number", 1),
    ],
    "region": [
        bad(f"{R1}.registration", GONE),
        bad(f"{R1}.reason", "Blurred."),
        bad(f"{R1}.verdict", "refused", f"{R1}.reason"),
        bad(f"{R1}.verdict", "unregistered", f"{R1}.registration", {f"{R1}.reason": "Blurred."}),
        bad(f"{R1}.rows", 4, f"{R1}.registration.corners"),
        bad(f"{R1}.registration.corners[2][6]", GONE, f"{R1}.registration.corners[2]"),
        bad(R1, region("r1", 0, 3), f"{R1}.registration.corners"),
        bad(R1, region("r1", 3, 0), f"{R1}.registration.corners"),
    ],
    "compass": [
        bad(f"{R1}.compass.printed", False, f"{R1}.compass.angle"),
        bad(f"{R1}.compass.angle", 360),
        bad(f"{R1}.compass.angle", -0.5),
        bad(f"{R1}.compass.angle", 45.5, f"{R1}.compass.north"),
        bad(f"{R1}.compass.angle", 315, f"{R1}.compass.north"),
    ],
    "panel": [
        bad(f"{P1}.regions[0].region", "nowhere"),
        bad(f"{P1}.outlines[0].dungeon", "nowhere"),
        bad(f"{P1}.outlines[0].level", 3),
        bad(f"{P1}.partial[0]", "6,0"),
        bad(f"{P1}.cave[0]", "0,5"),
        bad(f"{P1}.outlines[0].seeds[0]", "6,0"),
        bad(f"{P1}.marks[0].cell", "6,0", also={f"{P1}.marks[0].edge": None}),
        bad(f"{P1}.marks[0].leader_to", "6,0"),
        bad(f"{P1}.marks[0].edge", "3,1:west"),
        bad(f"{P1}.symbols[0].cells[0]", "6,0"),
        bad(f"{P1}.symbols[1].edge", "6,0:west"),
        bad(f"{P1}.symbols[0].cells", []),
        bad(f"{P1}.symbols[0].edge", "1,1:west"),
        bad(f"{P1}.symbols[1].cells", ["1,1"]),
        bad(f"{P1}.symbols[1].edge", GONE),
    ],
    "half pair": [
        bad("half_pairs[0].regions[1]", "nowhere"),
        bad("half_pairs[0].columns", 0),
        bad("half_pairs[0].joined", True, "half_pairs[0].columns"),
    ],
    "fallback level": [
        bad(f"{L2}.reason", GONE, also={L2: fallback(2)}),
        *(
            bad(f"{L2}.{field}", at(full(), L1)[field], also={L2: fallback(2)})
            for field in (
                "panels",
                "cells",
                "edges",
                "areas",
                "keys",
                "transitions",
                "passages",
                "locked_doors",
            )
        ),
    ],
    "traced level": [
        bad(f"{L2}.reason", "No map."),
        bad(f"{L2}.panels", []),
        bad(f"{L2}.cells", GONE),
        bad(f"{L2}.edges", None),
        bad(f"{L2}.areas.3.cells", ["1,1", "1,1", "0,0"], f"{L2}.areas.3.cells[2]"),
        bad(f"{L2}.areas.3.cells[0]", "3,1"),
        bad(f"{L2}.keys[0].cell", "0,0"),
        bad(f"{L2}.keys[0].area", "4"),
        bad(f"{L2}.transitions[0].cell", "1,3"),
        bad(f"{L1}.passages[1].cell", "8,1"),
        bad(f"{L1}.passages[0].side", "west"),
        bad(f"{L1}.locked_doors[0]", "1,1:north"),
        bad(f"{L1}.locked_doors[0]", f"{HUGE},1:north"),
    ],
    "placed panel": [
        bad(f"{L1}.panels[1].panel", "nowhere"),
        bad(f"{L1}.panels[1].rotation", 90),
        bad("regions[2].compass.north", "left", f"{L2}.panels[0].rotation"),
        bad("regions[2].compass", {"north": "right", "printed": False}, f"{L2}.panels[0].rotation"),
        bad(f"{R1}.compass.angle", None, f"{L1}.panels[0].rotation", UNPRINTED | SIDEWAYS_HALF),
    ],
    "entrance": [
        bad("dungeons[0].entrance", GONE),
        bad("dungeons[1].entrance", {"level": 1, "cell": "0,0"}, also=OTHER),
        bad("dungeons[0].entrance.level", 3),
        bad("dungeons[0].entrance.level", 2, also={L2: fallback(2)}),
        bad("dungeons[0].entrance.cell", "0,0"),
        bad("dungeons[0].entrance.cell", "0,3", also=WET),
    ],
    "destinations": [
        bad(f"{L1}.passages[1].to_level", 3),
        bad(f"{L1}.passages[1].to_level", 2, also={L2: fallback(2)}),
        bad(f"{L1}.passages[1].to_cell", "0,0"),
        bad(f"{L1}.passages[0].to_cell", "0,0"),
        bad(f"{L1}.passages[0].to_dungeon", "nowhere"),
        bad(f"{L1}.passages[0].to_dungeon", "other", f"{L1}.passages[0].to_level", OTHER),
        bad(f"{L1}.transitions[0].to_level", 3),
        bad(f"{L1}.transitions[0].to_cell", "2,1"),
        bad(f"{L1}.transitions[0].to_dungeon", "nowhere"),
        bad(f"{L1}.transitions[0].to_dungeon", ""),
    ],
    "before repair": [
        bad(f"before_repair.{L2}.keys[0].area", "4"),
        bad(f"before_repair.{L2}.panels[0].panel", "nowhere"),
        bad("before_repair.repairs", [repair("1,1:east", "o")]),
        bad("before_repair.before_repair", base()),
    ],
    "types": [
        *(bad(f"{L1}.number", value) for value in ("1", 1.0, True, 0, None, 10**100)),
        *(bad("schema_version", value) for value in (2, 0, 1.0, True, "1", None)),
        *(bad(f"{P1}.scale_feet", value) for value in (10.0, "10", 20)),
        *(bad(f"{L1}.panels[0].rotation", value) for value in (False, 0.0, 45, 10**40)),
        *(bad("repairs[0].cost", value) for value in (float("nan"), float("inf"), -1, True, "1", 10**400)),
        bad(f"{R1}.registration.corners[0][0][1]", float("-inf")),
        bad(f"{R1}.scale.printed", 1),
        bad(f"{R1}.id", 1),
        bad(f"{R1}.columns", -1),
        bad(f"{R1}.style", "sepia"),
        bad(f"{P1}.cells", "######"),
        bad(f"{P1}.regions", []),
        bad(f"{P1}.partial", None),
        bad(f"{P1}.outlines[0].rects[0]", [0, 0, 1, 1, 1]),
        bad(f"{L1}.panels[0].origin[0]", -(10**100)),
        bad(f"{L1}.areas", []),
        bad(f"{L1}.areas.1.cells", []),
        bad("dungeons", []),
        bad("dungeons", GONE),
        bad("dungeons[0].id", "x" * 257),
        bad(f"{L1}.areas.{'x' * 257}", {"cells": ["1,1"]}, f"{L1}.areas"),
        bad("dungeons[0].name", "\ud800"),
        bad("dungeons[0].id", "\ud800"),
        bad(f"{L1}.areas.\ud800", {"cells": ["1,1"]}, f"{L1}.areas"),
        bad("colour", "blue"),
        bad(f"{L1}.areas.1.colour", "blue"),
    ],
    "addresses": [
        *(
            bad("repairs[0].cells[0]", value)
            for value in (
                "1, 2",
                "-1,2",
                "+1,2",
                "1,2\n",
                "\u0661,2",
                "1_0,2",
                "1",
                "1,2,3",
                "1,2:east",
                [1, 2],
            )
        ),
        *(bad("repairs[0].edges[0].edge", value) for value in ("1,2", "1,2:top", "1,2:East", "1,2:east\n")),
        bad(f"{L2}.transitions[0].to_cell", "here"),
        bad(f"{L2}.transitions[0].to_cell", "9" * 5000 + ",1"),
        bad(f"{P1}.partial[0]", f"{HUGE},1"),
    ],
}


@pytest.mark.parametrize(
    ("changes", "path"),
    [
        pytest.param(*case, id=f"{rule} {n}")
        for rule, cases in REFUSALS.items()
        for n, case in enumerate(cases)
    ],
)
def test_a_refusal_names_the_field(changes, path):
    with pytest.raises(InputError) as refusal:
        load(changed(full(), changes))
    assert str(refusal.value).startswith(f"map.json, at {path}: ")


ACCEPTED = {
    "a panel unlike its region": {R1: region("r1", 2, 2), f"{R1}.scale.feet": 5},
    "a panel that does not fit its level": {f"{L1}.panels[0].origin": [-4, 70]},
    "huge origins": {f"{L1}.panels[0].origin": [HUGE, -HUGE], f"{L1}.panels[1].origin": [2**63 - 1, 2**63]},
    "no rock border": {f"{L2}.{field}": value for field, value in drawn(".. ..").items()},
    "an opening into rock": {f"{L2}.edges.vertical[1]": "-od-"},
    "areas that overlap and are in pieces": {f"{L1}.areas.4.cells": ["9,1", "1,1"]},
    "a key outside its area": {f"{L1}.keys[0].cell": "0,3"},
    "a link with no way back": {f"{L1}.passages[1]": GONE, f"{L2}.transitions": []},
    "rectangles off the grid": {
        f"{P1}.scale_feet": 5,
        f"{P1}.outlines[0].rects": [[-HUGE, -HUGE, 9 * HUGE, 9 * HUGE]],
        f"{P1}.outlines[0].open_ground": [[-HUGE, -HUGE, 9 * HUGE, 9 * HUGE], [3, 3, -HUGE, 0]],
    },
    "a page that is not listed": {f"{R1}.page": 40},
    "a repair of nothing": {"repairs[1]": repair("7,7:east", "w", dungeon="nowhere", level=9)},
    "a repair far away": {"repairs[1]": repair(f"{HUGE},{2**63}:east", "w")},
    "a transition to nowhere in a named dungeon": {f"{L2}.transitions[0].to_level": HUGE},
    "a transition to a far cell in a named dungeon": {f"{L2}.transitions[0].to_cell": f"{HUGE},0"},
    "a transition to a fallback": {L2: fallback(2), f"{L1}.transitions[0].to_cell": "70,70"},
    "a mark on rock": {f"{P1}.marks[0]": {"text": "", "cell": "0,0", "leader_to": "5,4"}},
    "an area on water": WET | {"dungeons[0].entrance.cell": "1,3", f"{L1}.areas.4.cells": ["0,3"]},
    "leading zeros": {f"{P1}.marks[0].edge": "0" * 5000 + "2,01:east"},
    "north from the other half": UNPRINTED
    | SIDEWAYS_HALF
    | {f"{R1}.compass.angle": None, f"{L1}.panels[0].rotation": 90},
    "a printed north over the other half's": SIDEWAYS_HALF,
    "north from the first partner that has one": {
        "regions[1].compass": {"north": "bottom", "printed": False},
        "regions[3]": region("blank", compass={"north": "right", "printed": False}),
        "regions[4]": region("sideways", north="left"),
        "half_pairs": [
            {"regions": pair, "joined": False, "rows": 0}
            for pair in (["r1b", "blank"], ["sideways", "r1b"], ["r1", "r1b"])
        ],
        f"{L1}.panels[1].rotation": 90,
    },
    "empty repairs before repair": {"before_repair.repairs": [], "before_repair.before_repair": None},
}


@pytest.mark.parametrize("case", ACCEPTED)
def test_what_is_not_checked_loads_and_is_scored(case):
    document = changed(full(), ACCEPTED[case])
    assert score(document, full()).after.verdicts.levels == 2
    assert score(full(), document).after.verdicts.levels == 2
    assert score(document, document).after.floor.perfect


@pytest.mark.parametrize(
    ("north", "angles"),
    [("top", [0, 45, 315.5]), ("right", [45.5, 135]), ("bottom", [135.5, 225]), ("left", [225.5, 315])],
)
def test_an_angle_belongs_to_the_nearest_side(north, angles):
    for angle in angles:
        document = changed(
            one_panel(drawn(".")), {f"{R1}.compass.north": north, f"{R1}.compass.angle": angle}
        )
        assert load(document).regions[0].compass.angle == angle


def test_huge_origins_are_exact():
    key = one_level(drawn("..."), "0,0")
    far = changed(key, {f"{L1}.panels[1]": placed("p", HUGE, 0)})
    repairs = [repair(f"{HUGE + x},0:east", "w") for x in (1, 2)]
    assert score(far | {"repairs": repairs}, key).after.repairs.edges_matching == 1
    wrapped = changed(key, {f"{L1}.panels[0].origin": [2**64, 0]})
    assert score(wrapped, key).after.entrance.right == score(key, wrapped).after.entrance.right == 0


def test_a_dump_is_a_document_that_loads_again():
    document = load(full())
    assert read_geometry(document.model_dump_json().encode(), "dump", Limits()) == document
    assert load(document.model_dump(mode="json")) == document
    assert GeometryTruth.model_validate_json(document.model_dump_json()) == document
    assert document.model_dump(mode="json", exclude_unset=True) == full()


def test_the_model_is_frozen_and_checks_itself():
    with pytest.raises(ValidationError, match="frozen"):
        load(base()).panels[0].id = "other"
    with pytest.raises(ValidationError, match="There is no panel"):
        GeometryTruth.model_validate(base_with({"panels[2]": GONE}))
    with pytest.raises(ValidationError, match="may not have repairs"):
        GeometryTruth(**base(), before_repair=load(full()))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_however_it_was_saved(tmp_path, encoding):
    path = tmp_path / "map.json"
    path.write_bytes(json.dumps(base(), indent=1).replace("\n", "\r\n").encode(encoding))
    assert load_geometry_truth(path) == load_geometry_truth(str(path)) == load(base())


def test_a_repeated_key_is_refused_only_if_its_values_differ():
    text = json.dumps(base())
    same, other = (text.replace('"number": 2', f'"number": {n}, "number": 2').encode() for n in (2, 3))
    assert read_geometry(same, "map.json", Limits()) == load(base())
    with pytest.raises(InputError, match="'number' two values"):
        read_geometry(other, "map.json", Limits())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"{", "not valid JSON"),
        (b"\xff\xff\xff", "not valid UTF-8"),
        (b"[]", "should be an object"),
        (b'{"dungeons": {}}', "at dungeons: Input should be a list"),
        (b'{"dungeons": []}', "at least 1 item, not 0"),
        (b'{"schema_version": ' + b"9" * 5000 + b"}", "too long"),
        (b'{"before_repair":' * 5000 + b"{}" + b"}" * 5000, "nested more deeply"),
    ],
    ids=range(8),
)
def test_a_file_that_is_no_document_is_refused(tmp_path, content, message):
    (tmp_path / "map.json").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_geometry_truth(tmp_path / "map.json")


def test_a_nest_of_unrepaired_traces_is_refused_at_the_top():
    document = base()
    for _ in range(80):
        document = base() | {"before_repair": document}
    with pytest.raises(InputError, match=r"at before_repair\.before_repair: "):
        load(document)


@pytest.mark.parametrize(
    "field", ["x" * 100_000, "\ud800", "a\nb\x00"], ids=["long", "surrogate", "controls"]
)
def test_a_refusal_is_one_short_printable_line(field):
    with pytest.raises(InputError) as refusal:
        load(base() | {field: 1})
    assert str(refusal.value).isprintable()
    assert len(str(refusal.value)) < 1100


def test_the_size_limit_comes_before_parsing(tmp_path, monkeypatch):
    monkeypatch.setenv("MINRANK_LIMIT_TRACE_MB", "1")
    path = tmp_path / "map.json"
    path.write_text(json.dumps(base()).ljust(MB))
    assert load_geometry_truth(path) == load(base())
    path.write_text("{" * (MB + 1))
    with pytest.raises(InputError, match=r"limit of 1 MB \(trace_mb\)"):
        load_geometry_truth(path)


def test_the_cell_limit_counts_every_grid_and_comes_before_the_checks():
    cells = 2 * (30 + 9 + 9 + 55 + 9)
    assert load(full(), trace_cells=cells).before_repair
    with pytest.raises(InputError, match=rf"limit of {cells - 1} cells \(trace_cells\)"):
        load(full() | {"schema_version": 2}, trace_cells=cells - 1)


def test_overlapping_yards_are_limited_but_repeats_are_free():
    def with_yards(rects):
        outline = {
            "dungeon": "demo",
            "level": 1,
            "rects": [[0, 0, 1, 1]],
            "seeds": ["0,0"],
            "open_ground": rects,
        }
        return one_panel(drawn(["." * 100]), scale_feet=5, outlines=[outline])

    assert load(with_yards([[0, 0, 100 + n, 1] for n in range(50)]), trace_cells=100).panels
    with pytest.raises(InputError, match="limit of 1,600 squares"):
        load(with_yards([[0, 0, 100 - n, 1] for n in range(50)]), trace_cells=100)


def test_the_published_schema_is_up_to_date():
    command = "python -m scoring.traces.document.schema > docs/reference/geometry.schema.json"
    assert (ROOT / "docs/reference/geometry.schema.json").read_text() == schema_text(), (
        f"Regenerate it: {command}"
    )
