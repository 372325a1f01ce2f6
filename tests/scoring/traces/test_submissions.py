import gzip
import json

import pytest

from scoring.atlas.options import ReadOptions
from scoring.atlas.pack import Pack
from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.evaluation.prepare import PrepareTask
from scoring.traces import FAMILIES
from scoring.traces.downloads import skeleton_of
from tests.scoring.traces.conftest import KIND
from tests.scoring.traces.documents import as_files, base, base_with, drawn, load, one_level, set_edge
from tests.scoring.traces.test_metrics import CASES
from tests.scoring.traces.test_sides import TOTALS
from tests.support import folder

TEXT = json.dumps(base(), indent=1)
SKELETON = skeleton_of(load(base()))
BROKEN = base_with({"panels[1].scale_feet": 7})


@pytest.fixture
def two(keys):
    return keys({"crypt.json": base(), "caf\u00e9.json": base()})


def test_traces_are_found_among_what_people_leave_in_an_archive(scored, two):
    files = {
        "run/out/CRYPT.json": b"\xef\xbb\xbf" + TEXT.replace("\n", "\r\n").encode(),
        "run/crypt/skeleton.json": SKELETON,
        "run/Cafe\u0301/geometry.json.gz": gzip.compress(TEXT.encode("utf-16")),
        "run/caf\u00e9.json": SKELETON,
        "run/.ipynb_checkpoints/crypt.json": BROKEN,
        "run/README.md": "Hello",
        "__MACOSX/run/._crypt.json": "x",
    }
    result = scored(files, pack=two)
    assert result.report["score"] == 1
    assert result.summary.read_as.endswith("run/.ipynb_checkpoints/crypt.json, run/README.md.")


@pytest.mark.parametrize(
    ("upload", "name"),
    [
        (TEXT.encode(), "anything.txt"),
        (gzip.compress(TEXT.encode()), "mine.json.gz"),
        ({"a/geometry.json": TEXT, "crypt/skeleton.json": SKELETON, "settings.json": '{"a": 1}'}, "a.zip"),
        ({"crypt/skeleton.json": TEXT, "crypt/r1.png": "x"}, "a.zip"),
        ({"crypt.json": TEXT, "draft.json": CASES["S2"][0]}, "a.zip"),
        ({"crypt.json": TEXT, "crypt/geometry.json": TEXT}, "a.zip"),
    ],
    ids=range(6),
)
def test_one_trace_matches_the_only_map(scored, upload, name):
    assert scored(upload, name).verdicts == {"crypt": "exact"}


def test_a_missing_or_invalid_trace_scores_nothing_and_stops_nothing(scored, keys):
    pack = keys({f"{name}.json": base() for name in "abc"})
    result = scored({"a.json": TEXT, "b.json": BROKEN, "see.json": TEXT}, pack=pack)
    assert result.verdicts == {"a": "exact", "b": "invalid", "c": "missing"}
    assert result.summary.totals.sides == {side: (total, 3 * total) for side, total in TOTALS.items()}
    assert result.summary.read_as.splitlines() == [
        "b.json, at panels[1].scale_feet: Input should be 5 or 10.",
        "Named after no map, and not scored: see.json.",
        "No trace was found for: c.",
    ]
    assert "panels[1].scale_feet" in result.judgements["b"].detail
    assert KIND.aspects(result.breakdowns["map"]["c"], "after_whole")["floor"] == (0, 14)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"crypt.json": BROKEN}, r"(?s)No map's trace could be read.*panels\[1\].scale_feet"),
        ({"tomb.json": TEXT}, r"(?s)called NAME.json.*not scored: tomb.json"),
        ({"crypt/skeleton.json": SKELETON, "crypt/r1.png": "x"}, "not been filled in: crypt/skeleton.json"),
        ({"crypt.json.gz": gzip.compress(TEXT.encode())[:90], "x": ""}, "crypt.json.gz is damaged"),
        ({"crypt.json.gz": gzip.compress(b" " * 2**21), "x": ""}, "larger than the limit of 1 MB"),
        (
            {"crypt.json": TEXT, "crypt/geometry.json": CASES["S2"][0]},
            "two traces of crypt: crypt.json and crypt/geometry.json",
        ),
    ],
)
def test_an_upload_that_cannot_be_scored_is_refused(scored, two, files, message):
    with pytest.raises(InputError, match=message):
        scored(files, pack=two, trace_mb=1)


def test_traces_stay_with_the_maps_that_they_were_uploaded_for(scored, keys, two):
    first = keys({"crypt.json": base()})
    later = scored(TEXT.encode(), "caf\u00e9.json", pack=two, made_for=first)
    assert later.verdicts == {"caf\u00e9": "missing", "crypt": "exact"}
    replaced = scored({"crypt.json": TEXT}, pack=keys({"tomb.json": base()}), made_for=first)
    assert replaced.verdicts == {"tomb": "missing"}


def test_an_extra_door_counts_even_if_the_atlas_has_no_doors(scored, keys):
    hall, with_door = (one_level(drawn("..."), "0,0") for _ in range(2))
    set_edge(with_door["panels"][0], "0,0:west", "d")
    files = {"crypt.json": base(), "hall.json": with_door}
    mixed = scored(files, pack=keys({"crypt.json": base(), "hall.json": hall}))
    assert (mixed.summary.totals.sides["doors"], mixed.verdicts["hall"]) == ((4, 5), "inexact")
    alone = scored(files, pack=keys({"hall.json": hall}))
    assert (alone.report["score"], alone.verdicts["hall"]) == (0.5, "inexact")


@pytest.mark.parametrize("case", ["S2", "S9", "S12", "S16", "S21", "S22", "S23", "S24"])
def test_the_families_add_up_to_the_sides(scored, case):
    totals = scored({"crypt.json": CASES[case][0]}).summary.totals
    families = KIND.aspects(totals, "after")
    links = [families[name] for name in ("entrance", "transitions", "passages")]
    families["links"] = tuple(map(sum, zip(*links, strict=True)))
    assert all(totals.sides[side] == families[side] for side in TOTALS.keys() - {"connections"})


def test_the_report_has_every_family_in_every_set(scored, two):
    metrics = scored({"crypt.json": CASES["S19"][0], "caf\u00e9.json": CASES["S16"][0]}, pack=two).report[
        "metrics"
    ]
    maps, *sets = metrics.values()
    assert [tuple(each) for each in sets] == [FAMILIES] * 4
    assert (maps["exact"], maps["inexact"], maps["with_before_repair"]) == (1, 1, 1)
    assert [(each["floor"]["right"], each["floor"]["total"]) for each in sets] == [
        (29, 30),
        (28, 28),
        (15, 15),
        (14, 14),
    ]
    assert (metrics["before"]["doors"]["value"], metrics["after"]["doors"]["value"]) == (0.75, 1)
    assert metrics["after"]["edges"]["counts"]["all.open_read_as_blocked"] == 2
    assert metrics["after"]["repairs"]["counts"] == {"records": 1, "edges": 1, "edges_matching": 1}
    assert scored({"crypt.json": TEXT}).report["metrics"]["before"] is None


@pytest.mark.parametrize(("added", "reused"), [("cell", 1), ("crypt", 0)])
def test_rescoring_in_part_gives_what_scoring_afresh_does(scored, keys, added, reused):
    """The crypt brings the first doors, which makes the hall's extra one count."""
    hall, with_door = (one_level(drawn("..."), "0,0") for _ in range(2))
    set_edge(with_door["panels"][0], "0,0:west", "d")
    upload, old = {"hall.json": with_door}, keys({"hall.json": hall})
    new = keys({"hall.json": hall, f"{added}.json": base() if added == "crypt" else hall})
    runs = (None, scored(upload, pack=old).run)
    whole, part = (scored(upload, pack=new, made_for=old, earlier=run) for run in runs)
    assert (part.judgements, part.summary.cases_reused) == (whole.judgements, reused)


def test_nothing_that_entrants_get_marks_the_private_maps_or_depends_on_a_key(tmp_path, scored):
    def seen(key, private):
        atlas = folder(tmp_path / str(len(private)), as_files({f"{name}.json": key for name in "abcd"}))
        pack = atlas.with_suffix(".pack")
        PrepareTask(
            path=atlas,
            name="maps",
            pack=pack,
            limits=Limits(),
            options=ReadOptions(private_cases="\n".join(private)),
        )()
        with Pack(pack) as prepared:
            downloads = list(KIND.questions(prepared)), KIND.example(prepared)
        return downloads, scored({"a.json": TEXT, "b.json": BROKEN}, pack=pack).summary.read_as

    assert seen(base(), ()) == seen(CASES["S2"][0], ("a", "b", "c"))
