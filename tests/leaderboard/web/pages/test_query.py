import pytest
from django.http import QueryDict

from leaderboard.web.pages.query import Query


@pytest.mark.parametrize(
    ("address", "changes", "link"),
    [
        ("", {"page": None}, ""),
        ("page=2", {"page": None}, "?"),
        ("page=2&sort=name", {"page": 3}, "?sort=name&page=3"),
        ("by=defect&group=&show=", {"self-reported": 2}, "?by=defect&group=&self-reported=2"),
        ("q=+a%00%26b+&pages=1&unknown=1", {}, "?q=a%26b"),
    ],
)
def test_a_link_keeps_the_choices_that_it_does_not_change(address, changes, link):
    assert Query.of(QueryDict(address)).link(**changes) == link


def test_a_heading_turns_its_own_order_round_and_starts_figures_with_the_most():
    keys = ("name", "score", "wrong")
    for sort, clicks in (("", ["name", "score", "-wrong"]), ("name", ["-name", "-score", "-wrong"])):
        assert list(map(Query(sort=sort).sorting(keys, "-score").on_click, keys)) == clicks
