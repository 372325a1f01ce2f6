"""Recipes, expected outputs, hints and the mark for random verdicts, on the site."""

import pytest

from leaderboard.atlases.models import Atlas
from tests.scoring.verifiers.test_diagnosis import MANY
from tests.support import accepting, confirm, form_at, soup, words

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
    address = score(atlas, accepting("(False, 'why')")).submission.get_absolute_url()
    assert ["of type tuple" in words(as_user(user).get(address))[0] for user in (owner, rival)] == [
        True,
        False,
    ]


def test_random_verdicts_are_marked_on_the_board_and_the_page(make_atlas, score, client):
    atlas = make_atlas(MANY)
    run = score(atlas, "import os\ndef verify(path): return os.urandom(1)[0] < 128")
    for address in (atlas.get_absolute_url(), run.submission.get_absolute_url()):
        assert "nondeterministic" in words(client.get(address), ".chip")
