"""Recipes, expected outputs, hints and the mark for random verdicts, on the site."""

import io
import tomllib
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from leaderboard.atlases.models import Atlas
from tests.leaderboard.web.test_settings import reloaded
from tests.scoring.verifiers.suites.test_built_in_recipes import SUITES, TOML, function
from tests.scoring.verifiers.test_diagnosis import MANY
from tests.support import accepting, confirm, form_at, press, press_on, soup, words

pytestmark = pytest.mark.usefixtures("transactional_db")

RECIPE = 'files = "{label}/*.txt"\noutput_file = "{folder}/{stem}.out"'
FILES = {"valid/a.txt": "good", "valid/a.out": "the answer", "invalid/a.txt": "bad", "either/a.txt": "?"}
PRINTS = accepting("print('a guess') or text == 'good'")


@pytest.mark.parametrize("visibility", ["open", "closed"])
def test_a_wrong_output_has_a_column_and_its_diff_is_as_hidden_as_the_case(
    make_atlas, score, as_user, owner, visibility
):
    atlas = make_atlas(FILES, recipe=RECIPE, rules={"output": "text"}, visibility=visibility)
    run, client = score(atlas, PRINTS), as_user(owner)
    assert any("wrong output" in each.lower() for each in words(client.get(atlas.get_absolute_url()), "th"))
    page = client.get(run.submission.get_absolute_url())
    assert "wrong output" in words(page)[0].lower()
    links = {a for a in hrefs(page) if "/cases" in a}
    links |= {a for link in links for a in hrefs(client.get(link)) if "/cases" in a}
    shown = b"".join(client.get(link).getvalue() for link in links) + page.content
    shown += client.get(f"/api/v1/submissions/{run.submission_id}").content
    assert links
    assert [b"-the answer" in shown, b"the answer" in shown] == [visibility == "open"] * 2


@pytest.mark.parametrize(("output", "result"), [("", 0), ("none", 1)])
def test_the_site_judges_by_the_recipe_unless_the_organiser_says_otherwise(
    make_atlas, score, client, output, result
):
    atlas = make_atlas(SUITES[TOML], rules={"output": output} if output else {}, visibility="open")
    run = score(atlas, function("raise ValueError").replace("bool", "garbage"))
    assert run.score == result
    assert ("output is not compared" in words(client.get(atlas.get_absolute_url()))[0]) == bool(output)
    page = words(client.get(run.submission.get_absolute_url()))[0]
    assert ("valid cases accepted with the right output" in page) != bool(output)
    download = client.get(reverse("open_cases", args=[atlas.slug])).getvalue()
    recipe = zipfile.ZipFile(io.BytesIO(download)).read("atlas.toml").decode()
    assert tomllib.loads(recipe)["rules"] == atlas.version.rules_in_force


def test_the_form_offers_each_version_of_toml_test(reference_suites, as_user, organiser, worker):
    def after_work(page):
        worker.work()
        return reloaded(page)

    file = SimpleUploadedFile("toml-test.zip", (reference_suites / "toml-test-main.zip").read_bytes())
    page = after_work(press(as_user(organiser), "/add-atlas/", "Read the file", file=file))
    assert words(page, ".recipes button") == ["Read it as toml-test:1.0.0", "Read it as toml-test:1.1.0"]
    press_on(after_work(press_on(page, "Read it as toml-test:1.0.0")), "Publish")
    version = Atlas.objects.get().version
    assert (version.outline.cases, version.rules_in_force["output"]) == (709, "toml-test")


def hrefs(page):
    is_page = "html" in page["Content-Type"]
    return [a["href"] for a in soup(page).select("a[href^='/']")] if is_page else []


def test_the_form_takes_a_recipe_and_makes_a_version(make_atlas, as_user, superuser, worker):
    atlas, client = make_atlas(FILES), as_user(superuser)
    address = f"/admin/atlases/atlas/{atlas.pk}/change/"
    confirm(client.post(address, form_at(client, address) | {"recipe": RECIPE.replace("\n", "\r\n")}))
    worker.work()
    version = Atlas.objects.get().version
    assert (version.number, version.outline.cases) == (2, 3)
    assert b"output_file" in client.get(f"{version.get_absolute_url()}recipe.toml").getvalue()


def test_a_hint_is_for_the_owner(atlas, score, as_user, owner, rival):
    address = score(atlas, accepting("'invalid'")).submission.get_absolute_url()
    assert ["of type str" in words(as_user(user).get(address))[0] for user in (owner, rival)] == [
        True,
        False,
    ]


def test_random_verdicts_are_marked_on_the_board_and_the_page(make_atlas, score, client):
    atlas = make_atlas(MANY)
    run = score(atlas, "import os\ndef verify(path): return os.urandom(1)[0] < 128")
    for address in (atlas.get_absolute_url(), run.submission.get_absolute_url()):
        assert "nondeterministic" in words(client.get(address), ".chip")
