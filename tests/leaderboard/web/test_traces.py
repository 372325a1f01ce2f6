import io
import json
import re
import zipfile

from leaderboard.demo import maps
from tests.leaderboard.walking import everything_seen
from tests.leaderboard.web.case_pages import case_pages
from tests.scoring.traces.documents import L1, as_files, base, base_with, set_edge
from tests.support import soup, words, zipped

# Every route gets each map and each view. A map's own page, which reads both, gets every pair of them.
QUERIES = [
    {"show": "all", "id": "crypt", "view": "before_whole"},
    {"show": "all", "id": "tomb", "view": "after"},
]
OTHER_PAIRS = [{"id": "crypt", "view": "after"}, {"id": "tomb", "view": "before_whole"}]


def test_each_reader_sees_exactly_what_they_may(make_atlas, score, as_user, owner, rival, superuser):
    key = base_with({"dungeons[0].name": "NAME-MARK", f"{L1}.areas.ROOM-MARK": {"cells": ["1,3"]}})
    files = {"crypt/geometry.json": key, "crypt/copy.txt": key, "crypt/r1.png": "PAGE-MARK", "tomb.json": key}
    atlas = make_atlas(as_files(files), visibility="closed")
    trace = base_with({f"{L1}.areas.TRACE-MARK": {"cells": ["2,3"]}})
    set_edge(trace["panels"][0], "3,2:south", "o")
    upload = {
        "crypt.json": trace | {"before_repair": trace},
        "tomb.json": base_with({"panels[1].FIELD-MARK": 1}),
        "STRAY-MARK.json": base(),
    }
    submission = score(atlas, zipped(as_files(upload)), file_name="FILE-MARK.zip").submission

    def sees(user):
        client = as_user(user)
        pages = [client.get(f"{submission.get_absolute_url()}case/", query) for query in OTHER_PAIRS]
        assert [page.status_code for page in pages] == [200, 200]
        seen = everything_seen(client, QUERIES) + "".join(page.text for page in pages)
        places = {"places"} if re.search(r'3,3:north|<figure class="picture', seen) else set()
        return set(re.findall(r"([A-Z]+)-MARK", seen)) | places

    own, answers = {"TRACE", "FIELD", "STRAY", "FILE"}, {"ROOM", "places"}
    assert sees(None) == sees(rival) == {"PAGE"}
    assert sees(owner) == {"PAGE"} | own
    assert sees(superuser) == {"PAGE", "NAME"} | own | answers
    page = as_user(owner).get(submission.get_absolute_url())
    assert "tomb.json, at panels[1].FIELD-MARK: The format has no such field" in words(page)[0]
    assert "It read 1 wall as open" in words(page, "#cases")[0]

    atlas.visibility = "open"
    atlas.save()
    assert sees(rival) == {"PAGE", "NAME"} | answers
    assert sees(owner) == {"PAGE", "NAME"} | own | answers


def test_the_real_keys_score_one(make_atlas, score, client, reference_maps):
    files = {path.name: path.read_bytes() for path in reference_maps.iterdir()}
    run = score(make_atlas(files, visibility="open"), zipped(files), file_name="keys.zip")
    assert words(client.get("/atlases/suite/"), "#board tbody data") == ["1.0000"] * 9
    assert set(words(client.get("/atlases/suite/heatmap/"), "#heat .cell small")) == {"sides"}
    page = soup(reply := client.get(run.submission.get_absolute_url()))
    assert [len(row.select("td")) for row in page.select("#aspects tbody tr")] == [13] * 11
    assert not page.select("#aspects td:not(.heat-0, .muted)")
    assert sum(len(soup(each).select(".picture")) for each in case_pages(reply)) == 13


def test_the_demos_tracers_make_the_mistakes_that_they_are_named_for(make_atlas, score, client, tmp_path):
    maps.ATLAS.write_atlas(folder := tmp_path / "maps")
    files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.glob("*/*")}
    atlas = make_atlas(files, visibility="open")
    assert atlas.version.outline.warnings == []
    questions = zipfile.ZipFile(io.BytesIO(client.get("/atlases/suite/questions/").getvalue()))
    assert set(questions.namelist()) == {name.replace("geometry", "skeleton") for name in files}
    assert json.loads(files["wine-cellar/geometry.json"])["panels"][0]["scale_feet"] == 5

    secret, repairing, cornering, hurried = (
        score(atlas, entry.content, file_name=entry.file_name, name=entry.name)
        for entry in maps.ATLAS.entries()
    )

    def shown(run, map_id, view, selector):
        return words(
            client.get(f"{run.submission.get_absolute_url()}case/", {"id": map_id, "view": view}), selector
        )

    assert [side for side, value in secret.report.totals.values.items() if value < 1] == [
        "doors",
        "connections",
    ]
    assert cornering.score > secret.score > repairing.score > hurried.score
    cells = words(client.get("/atlases/suite/heatmap/"), "#heat tbody tr:nth-child(2) .cell")
    assert cells == ["4/5 connections", "5/6 doors", "10/12 doors", "3/4 doors"]
    assert "secret door missed" in shown(secret, "barrow", "after", ".legend li")
    assert "Reachability" in shown(repairing, "barrow", "before", ".listing figcaption")
    assert shown(repairing, "barrow", "after", ".listing figcaption") == ["Doors", "Repairs"]
    assert "floor missed" in shown(cornering, "barrow", "after", ".legend li")
    assert "floor missed" not in shown(cornering, "barrow", "after_whole", ".legend li")
    assert "extra stairs down" in shown(hurried, "river-keep", "after", ".legend li")
    assert "Not in the trace (1) page-2" in shown(hurried, "river-keep", "after", "pre")
