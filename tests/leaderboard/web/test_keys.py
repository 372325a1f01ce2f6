"""Answer keys, as an organiser adds them and as the demo shows one."""

import json
import re
from statistics import pvariance

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from leaderboard.atlases.models import Atlas
from leaderboard.demo import triangles
from scoring.inputs.packing import zip_bytes
from tests.leaderboard.web.test_settings import reloaded
from tests.support import press, press_on, soup, unzipped, words

pytestmark = pytest.mark.usefixtures("transactional_db")
AMBIGUOUS = "id,text,hint,target\n" + "".join(
    f"h{n},House {n},near {n * 37},{n * 370 % 101}\n" for n in range(60)
)
TICKED, SETTINGS = "Hand out what is ticked", "/atlases/suite/manage/settings/"
VALUES = "id,shop,target\n" + "".join(f"{n},{'ab'[n % 2]},{n * 37 % 101}.5\n" for n in range(60))
LABELS = "id,label\n" + "".join(f"{n},{'cat' if n * 37 % 101 < 50 else 'dog'}\n" for n in range(60))


@pytest.fixture
def after_work(worker):
    def after_work(page):
        worker.work()
        return reloaded(page)

    return after_work


def chosen(files):
    return [SimpleUploadedFile(name, text.encode()) for name, text in files.items()]


def test_the_form_asks_how_to_match_and_shows_what_entrants_get(as_user, organiser, after_work):
    client, file = as_user(organiser), SimpleUploadedFile("key.csv", AMBIGUOUS.encode())
    asked = after_work(press(client, "/add-atlas/", "Read the file", file=file))
    assert words(asked, "#versions summary strong") == ["Version 1: needs a choice"]
    assert {"number", "value"} <= {each["value"] for each in soup(asked).select("#asked input")}
    assert "--rule" not in asked.text
    assert press_on(asked, "Go on").status_code == 400

    page = after_work(press_on(asked, "Go on", rule_match="value"))
    [handed_out] = words(page, "#handed-out .blocks")
    assert ("House 1" in handed_out, "near" in handed_out) == (True, False)
    page = after_work(press_on(page, TICKED, question="hint"))
    assert "near 37" in words(page, "#handed-out")[0]
    previewed = unzipped(client.get(soup(page).select_one("#handed-out a")["href"]).getvalue())

    press_on(page, "Publish")
    atlas = Atlas.objects.get()
    assert atlas.version.rules == atlas.rules == {"match": "value", "question": "hint"}
    assert unzipped(client.get(f"{atlas.get_absolute_url()}questions/").getvalue()) == previewed


def test_entrants_get_only_the_files_that_were_ticked(as_user, organiser, after_work, client):
    def download():
        return set(unzipped(client.get("/atlases/files/questions/").getvalue()))

    files = {"solution.csv": LABELS, "train.csv": "a\n1\n", "notes, v[2].md": "Hello", "secret.md": "Ours"}
    page = after_work(press(as_user(organiser), "/add-atlas/", "Read the file", file=chosen(files)))
    boxes = soup(page).select("#handed-out [type=checkbox]")
    assert [box.has_attr("checked") for box in boxes] == [False] * 3
    assert len(words(page, "#handed-out pre")) == 2
    assert ("--rule" in page.text, "␍" in page.text) == (False, False)
    assert "Publish" not in words(page.client.get("/atlases/files/manage/"), "#versions button")

    stale, page = page, after_work(press_on(page, TICKED, files=[boxes[0]["value"], "train.csv"]))
    assert "Hello" in words(page, "#handed-out pre")
    assert "was discarded" in press_on(stale, TICKED, files="secret.md").text
    assert "was discarded" in press_on(stale, "Publish").text
    press_on(page, "Publish")
    assert download() == {"questions.csv", "sample_submission.csv", "train.csv", "notes, v[2].md"}

    page = after_work(press(page.client, "/atlases/files/manage/", "Change what entrants get"))
    page = after_work(press_on(page, TICKED, files=None))
    assert "train.csv" in download()
    assert words(page, "#changed li") == []
    press_on(page, "Publish")
    assert download() == {"questions.csv", "sample_submission.csv"}


def test_a_ticked_column_with_a_comma_in_its_name_hands_out_no_other(as_user, organiser, after_work):
    rows = "".join(f"{n},wanted,kept,kept,{'ab'[n % 2]}\n" for n in range(4))
    files = chosen({"key.csv": f'id,"Price, USD",Price,USD,answer\n{rows}'})
    page = after_work(press(as_user(organiser), "/add-atlas/", "Read the file", file=files))
    [box] = soup(page).select("#handed-out [value^=price][value$=usd]")
    [handed_out] = words(after_work(press_on(page, TICKED, question=box["value"])), "#handed-out .blocks")
    assert ("wanted" in handed_out, "kept" in handed_out) == (True, False)


def test_a_zip_for_entrants_shows_what_it_holds(as_user, organiser, after_work):
    files = [*chosen({"key.csv": LABELS}), SimpleUploadedFile("all.zip", zip_bytes([("marks.txt", b"A")]))]
    page = after_work(press(as_user(organiser), "/add-atlas/", "Read the file", file=files))
    page = after_work(press_on(page, TICKED, files="all.zip"))
    assert "all.zip, which holds marks.txt." in words(page, "#handed-out")[0]


def test_test_features_are_not_taken_for_the_key(as_user, organiser, after_work):
    files = {"pets.csv": LABELS, "test.csv": "id,legs\n" + "".join(f"{n},{n % 3}\n" for n in range(60))}
    page = after_work(press(as_user(organiser), "/add-atlas/", "Read the file", file=chosen(files)))
    assert words(page, "#asked label")[1:] == ["pets.csv", "test.csv"]
    page = after_work(press_on(page, "Go on", rule_key="pets.csv"))
    assert words(page, "#handed-out .choice") == ["test.csv"]


def test_two_files_of_one_name_are_refused(as_user, organiser):
    twins = chosen({"key.csv": LABELS}) + chosen({"key.csv": VALUES})
    page = press(as_user(organiser), "/add-atlas/", "Read the file", file=twins)
    assert words(page, ".error") == ["Two of the files have the same name."]


def test_settings_offer_only_what_bears_on_the_key(make_atlas, as_user, organiser):
    make_atlas({"key.csv": LABELS}).organisers.add(organiser)
    fields = {each["name"] for each in soup(as_user(organiser).get(SETTINGS)).select("form [name]")}
    assert {"rule_match", "rule_sides"} <= fields
    assert fields.isdisjoint({"rule_tolerance", "rule_key", "rule_files", "recipe", "program_seconds"})


def test_a_regressions_pages_count_nothing_as_right_or_wrong(make_atlas, score, as_user, owner):
    atlas, client = make_atlas({"key.csv": VALUES}), as_user(owner)
    first, second = (
        score(
            atlas,
            "id,target\n" + "".join(f"{n},{n * 37 % 101 + off}\n" for n in range(60)),
            file_name="a.csv",
        )
        for off in (20, 10)
    )
    result = f"/submissions/{second.submission_id}/"
    heat_map = "/atlases/suite/heatmap/"
    for page in (
        "/atlases/suite/",
        heat_map,
        result,
        f"{result}history/",
        f"{result}compare/?to={first.submission_id}",
    ):
        [text] = words(client.get(page), "main")
        assert not re.search("Wrong|all right|Fixed|Broken|weakest|held back", text), page
    shop = [n * 37 % 101 for n in range(0, 60, 2)]
    r_squared = 1 - 9.5**2 / pvariance(shop)
    assert words(client.get(heat_map), "#heat .cell")[0] == f"{r_squared:.4f}"
    exported = client.get("/api/v1/atlases/suite/submissions.json").getvalue()
    assert json.loads(exported)[1]["shop:a"] == pytest.approx(r_squared)


def test_the_demo_has_an_entry_that_is_more_accurate_than_a_better_one(make_atlas, score, tmp_path):
    triangles.ATLAS.write_atlas(tmp_path / "demo")
    atlas = make_atlas({"key.csv": (tmp_path / "demo/key.csv").read_bytes()})
    runs = {
        entry.name: score(atlas, entry.content, file_name=entry.file_name, name=entry.name)
        for entry in triangles.ATLAS.entries()
    }
    lazy, rough = runs["Never says right"], runs["Pythagoras, to within 15%"]
    assert lazy.report.totals.correct > rough.report.totals.correct
    assert lazy.score == 0 < rough.score
