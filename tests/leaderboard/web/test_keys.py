"""Answer keys, as an organiser adds them and as the demo shows one."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from leaderboard.atlases.models import Atlas
from leaderboard.demo import triangles
from tests.leaderboard.web.test_settings import reloaded
from tests.support import press, press_on, soup, unzipped, words

pytestmark = pytest.mark.usefixtures("transactional_db")
AMBIGUOUS = "id,text,hint,target\n" + "".join(
    f"h{n},House {n},near {n * 37},{n * 370 % 101}\n" for n in range(60)
)


def test_the_form_asks_how_to_match_and_shows_what_entrants_get(as_user, organiser, worker):
    def after_work(page):
        worker.work()
        return reloaded(page)

    client, file = as_user(organiser), SimpleUploadedFile("key.csv", AMBIGUOUS.encode())
    asked = after_work(press(client, "/add-atlas/", "Read the file", file=file))
    assert words(asked, "#versions summary strong") == ["Version 1: needs a choice"]
    assert {"number", "value"} <= {each["value"] for each in soup(asked).select("#asked input")}
    assert press_on(asked, "Go on").status_code == 400

    page = after_work(press_on(asked, "Go on", rule_match="value"))
    [handed_out] = words(page, "#handed-out")
    assert ("House 1" in handed_out, "near" in handed_out) == (True, False)
    page = after_work(press_on(page, "Read it again", rule_question="text, hint"))
    assert "near 37" in words(page, "#handed-out")[0]
    previewed = unzipped(client.get(soup(page).select_one("#handed-out a")["href"]).getvalue())

    press_on(page, "Publish")
    atlas = Atlas.objects.get()
    assert atlas.version.rules == atlas.rules == {"match": "value", "question": "text, hint"}
    assert unzipped(client.get(f"{atlas.get_absolute_url()}questions/").getvalue()) == previewed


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
