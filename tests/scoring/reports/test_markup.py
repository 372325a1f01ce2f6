from bs4 import BeautifulSoup

from scoring.core.blocks import Label, Layer, Listing, Paragraph, Picture, Table
from scoring.reports.markup import blocks_html, patterns_html

TEXT = '"><script>\x1b'


def test_every_word_of_every_block_stays_text():
    html = blocks_html(
        [
            Paragraph(f"{TEXT} `{TEXT}`"),
            Listing(TEXT, TEXT, TEXT),
            Table(TEXT, (TEXT,), ((TEXT,),), numeric=(0,)),
            Picture(TEXT, TEXT, (0, 0, 2, 2), (Layer(TEXT, '"><script>'),), (Label(1, 1, TEXT),)),
        ]
    )
    page = BeautifulSoup(html, "html.parser")
    assert not page.select("script")
    assert "\x1b" not in html
    assert page.get_text().count('"><script>⟨\\x1b⟩') == 11
    assert page.select_one("p code").text == page.select_one("[role=img]")["aria-label"]


def test_a_picture_lists_only_what_it_draws_and_its_fills_exist():
    layers = (Layer("wall", "M0 0h1", "blue", "hatched"), Layer("door", ""), Layer("", "M0 0v1"))
    html = patterns_html() + blocks_html([Picture("Map", "A map", (0, 0, 2.5, 2), layers)])
    page = BeautifulSoup(html, "html.parser")
    wall, _ = page.select("[role=img] path")
    assert [item.text for item in page.select(".legend li")] == ["wall"]
    assert page.select_one(wall["fill"].removeprefix("url(").removesuffix(")")).name == "pattern"
