"""What a site says of an atlas whose outputs are compared."""

import re

import pytest
from django.urls import reverse

from tests.scoring.verifiers.test_output_suites import DOUBLER, DOUBLES, RECIPE
from tests.support import soup, words

OUTPUTS = DOUBLES | {"atlas.toml": RECIPE}


@pytest.mark.parametrize("rules", [{}, {"sides": "family"}])
def test_no_page_of_a_suite_of_outputs_speaks_of_verifying(make_atlas, score, as_user, owner, rules):
    atlas = make_atlas(OUTPUTS, visibility="open", rules=rules)
    run, client = score(atlas, DOUBLER), as_user(owner)
    assert run.score == (0.5 if rules else 5 / 7)
    result = run.submission.get_absolute_url()
    addresses = [reverse(name, args=[atlas.slug]) for name in ("board", "heat_map", "cases", "submit")]
    links = [a["href"] for page in (result, addresses[2]) for a in soup(client.get(page)).select("a[href]")]
    cases = [link for link in links if re.search("case.*precision.*60", link)]
    assert cases
    for address in (*addresses, result, *cases):
        [text] = words(client.get(address), "main")
        assert not re.findall(
            r"(?i)(?:detect|sound|reject|accepts|accepted|artifact|\bvalid|catch|caught).*", text
        )


def test_the_heading_says_that_a_valid_case_needs_the_right_output(make_atlas, score, client):
    files = {"valid/a.txt": "good", "valid/a.out": "", "invalid/a.txt": "bad"}
    atlas = make_atlas(files | {"atlas.toml": 'files = "{label}/*.txt"\noutput_file = "{folder}/{stem}.out"'})
    score(atlas)
    headings = words(client.get(atlas.get_absolute_url()), "th small")
    assert "valid cases accepted with the right output" in headings
    assert "valid cases accepted" not in headings


def test_a_suite_of_outputs_takes_no_challenges(make_atlas, as_user, owner):
    atlas = make_atlas(OUTPUTS, takes_challenges=True)
    page = as_user(owner).get(reverse("challenges", args=[atlas.slug]))
    assert "takes none" in words(page, "main")[0]
    assert not soup(page).select("main input[type=file], main textarea")
