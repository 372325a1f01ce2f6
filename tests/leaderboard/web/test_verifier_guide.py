import pytest
from django.urls import reverse

from tests.leaderboard.web.test_recipes import FILES, RECIPE
from tests.support import accepting, words

pytestmark = pytest.mark.usefixtures("transactional_db")


@pytest.mark.parametrize(
    ("rules", "said", "unsaid"),
    [
        ({}, ["a code other than 0", "counts as a rejection"], "Standard output"),
        ({"output": "text", "crash_is_wrong": "true"}, ["expected text", "verify() is a crash"], "JSON, in"),
        ({"reject_returncodes": "2", "crash_is_wrong": "unless-exception"}, ["with code 2."], "not a crash"),
    ],
)
def test_the_guide_states_the_rules_in_force(make_atlas, as_user, owner, rules, said, unsaid):
    atlas = make_atlas(FILES, recipe=RECIPE, rules={"output": "none"} | rules)
    [guide] = words(as_user(owner).get(reverse("submit", args=[atlas.slug])), "#how")
    assert [each for each in [*said, unsaid] if each in guide] == said


def test_the_board_and_the_hint_put_the_rules_in_words(make_atlas, score, as_user, owner):
    rules = {"reject_returncodes": "1-3, 255", "crash_is_wrong": "unless-exception", "output": "none"}
    atlas, client = make_atlas(FILES, recipe=RECIPE, rules=rules), as_user(owner)
    page = client.get(score(atlas, accepting("True")).submission.get_absolute_url())
    assert "exit a command with code 1 to 3 or 255." in page.text
    [about] = words(client.get(atlas.get_absolute_url()), "#about")
    assert "An exception from verify() is not a crash" in about
    assert "unless-exception" not in about


def test_the_example_prints_where_output_is_compared(make_atlas, score, client):
    files = {"valid/a.txt": "same", "valid/a.out": "same", "invalid/a.txt": b"\xff", "either/a.txt": "?"}
    atlas = make_atlas(files, recipe=RECIPE, rules={"output": "text"})
    assert score(atlas, client.get(reverse("example", args=[atlas.slug])).getvalue().decode()).score == 1
