"""Every sort of page, as a screen reader, a phone and a keyboard meet it."""

from itertools import combinations
from random import Random

import httpx
import pytest
from axe_playwright_python.sync_playwright import Axe
from django.template.loader import render_to_string
from playwright.sync_api import expect

from leaderboard.web.pages.plotting import Axis, Plot, Point
from tests.support import MISSES_QUIET, SUITE, eventually, zipped

BOARD, CUP = "/atlases/demo-receipts/", "/atlases/cup/"
AXE = Axe().axe_script
# The rules that another width or another set of colours can break.
BY_LOOKS = {"runOnly": ["color-contrast", "link-in-text-block", "scrollable-region-focusable", "target-size"]}
# Only a violation's elements are named, since naming all the others takes most of the time. Preloading
# serves rules about sound and screen rotation, by inline styles that the site's policy blocks.
RUN = "async more => (await axe.run({resultTypes: ['violations'], preload: false, ...more})).violations"

# What a phone must show without scrolling a table: Pick and Drop, Moved, the log, a comparison's gap,
# and the first entry's verdicts.
IN_VIEW = ".control button, td.move, #log td, #scores td, .matrix td:nth-child(3)"
CUT_OFF = "all => all.filter(each => each.getBoundingClientRect().right > 360).map(each => each.outerHTML)"
SCROLLS = "all => all.map(each => each.scrollWidth > each.clientWidth)"
IN_A_BOX = "all => all.filter(each => each.scrollHeight > each.clientHeight + 1).map(each => each.ariaLabel)"


def faults(page, options=None):
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE)
    return [(page.url, each["id"], each["nodes"][0]["html"][:150]) for each in page.evaluate(RUN, options)]


def faults_wide_and_narrow(page, address):
    """Leaves the page narrow and dark."""
    page.emulate_media(color_scheme="light")
    page.set_viewport_size({"width": 1280, "height": 800})
    assert page.goto(address).ok, address
    found = faults(page)
    found += [(address, "too wide")] * any(page.locator("#breakdown .scroll").evaluate_all(SCROLLS))
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 360, "height": 740})
    found += faults(page, BY_LOOKS)
    if page.evaluate("document.documentElement.scrollWidth") != 360:
        found.append((address, "scrolls sideways"))
    found += [(address, "cut off", each) for each in page.locator(IN_VIEW).evaluate_all(CUT_OFF)]
    found += [(address, "scrolls in a box", each) for each in page.locator(".scroll").evaluate_all(IN_A_BOX)]
    if page.locator("#board").count():
        score = page.locator("#board .score data").first.bounding_box()
        assert score["x"] + score["width"] < 346, address
    return found


def faults_when_served(page, address, html):
    """A browser logs a status of failure as an error, so a page that has one is handed to it as a success."""
    page.route(
        lambda url: url == address, lambda route: route.fulfill(body=html, content_type="text/html"), times=1
    )
    page.goto(address)
    return faults(page)


def add_a_cup(site, token):
    """A competition with a scored upload, a refused one and a draft, and an atlas with no submissions."""

    def send(route, name, content, **fields):
        return api.post(route, data=fields, files={"file": (name, content)}).raise_for_status().json()

    def add(route, **fields):
        sent = send(route, "suite.zip", zipped(SUITE), **fields)
        wait(f"atlases/{sent['slug']}/versions/{sent['number']}", "ready")

    def wait(route, status):
        eventually(lambda: api.get(route).json()["status"] == status)

    with httpx.Client(base_url=f"{site.url}/api/v1/", headers={"Authorization": f"Bearer {token}"}) as api:
        add("atlases", slug="cup", private_share="0.5")
        add("atlases", slug="empty")
        for source, status in ((MISSES_QUIET, "scored"), ("def verify(:", "refused")):
            sent = send("atlases/cup/submissions", "a.py", source, tags="py", baseline="false")
            wait(f"submissions/{sent['id']}", status)
        add("atlases/cup/versions", draft="true", only="valid\ninvalid/loud")


def press_by_keyboard(page, wanted):
    expect(page.locator(wanted).first).to_be_visible()
    for _ in range(60):
        page.keyboard.press("Tab")
        if page.locator(f"{wanted}:focus").count():
            break
    page.keyboard.press("Enter")


@pytest.mark.slow
def test_no_page_breaks_a_rule_of_access_or_scrolls_sideways(machine, person):
    site, admin = machine.serve("serve", "--demo"), person()
    page, found = admin.page, []
    page.set_content("<input>")
    assert "label" in [rule for _, rule, _ in faults(page)]
    for address in ("/accounts/signup/", "/accounts/login/", site.setup.removeprefix(site.url)):
        page.goto(site.url + address)
        found += faults(page)
    admin.register("admin")
    page.goto(f"{site.url}/accounts/")
    page.get_by_label("What it is for").fill("a test")
    page.keyboard.press("Enter")
    add_a_cup(site, page.locator("#secret").inner_text().partition("=")[2])

    found += faults_when_served(page, site.url + "/", render_to_string("500.html"))
    for address, status in (("/nothing/", 404), (f"{CUP}?pool=private", 403)):
        reply = httpx.get(site.url + address)
        assert (reply.status_code, "Go to the atlases" in reply.text) == (status, True)
        found += faults_when_served(page, site.url + address, reply.text)

    firsts = "SELECT min(id) FROM submissions_submission GROUP BY atlas_id ORDER BY 1"
    *shown, mine = (pk for (pk,) in machine.query(firsts))
    [(cup,)] = machine.query("SELECT id FROM atlases_atlas WHERE slug = 'cup'")
    for address in (
        *("/", "/accounts/", "/api/v1/docs", "/atlases/empty/", "/atlases/demo-routes/"),
        "/atlases/demo-maps/cases/",
        *(
            BOARD + part
            for part in ("", "heatmap/", "cases/", "plots/", "submit/", "challenges/", "challenges/1/")
        ),
        *(
            CUP + part
            for part in ("?pool=private", "mine/", "manage/", "manage/people/", "manage/log/", "versions/2/")
        ),
        *(f"/submissions/{pk + 2}/" for pk in shown),
        f"/submissions/{shown[1]}/compare/?to={shown[1] + 1}",
        *(f"/submissions/{part}" for part in (f"{mine}/moderate/", f"{mine + 1}/")),
        *(f"/admin/{part}" for part in (f"atlases/atlas/{cup}/change/", "submissions/run/?q=cup")),
    ):
        found += faults_wide_and_narrow(page, site.url + address)
    assert found == [], "\n".join(map(str, found))

    # From the board to a case that the leader missed, by keyboard alone.
    page.goto(site.url + BOARD)
    press_by_keyboard(page, ".lead a")
    press_by_keyboard(page, ".case:not([open]) summary")
    expect(page.locator(".case[open]:has(.listing)")).to_have_count(2)


NAMES = (
    "asmith",
    "team The Parsers",
    "QWEN2.5-72B-AWQ",
    "MMMU SWARM WOW",
    "gemma-2-mamba-mem",
    "解析器 第二版",
    "x" * 90,
)
BOXES = (
    "all => all.map(each => each.getBBox()).map(box => [box.x, box.y, box.x + box.width, box.y + box.height])"
)


def overlap(one, other):
    """Lines of text may share a pixel, since a line's box is taller than its letters."""
    across, up = (min(one[n + 2], other[n + 2]) - max(one[n], other[n]) for n in (0, 1))
    return across > 0 and up > 1


def test_a_plots_names_cover_no_name_or_point_and_stay_inside_it(person):
    page, rng = person().page, Random(1)
    for spread in (0, 0.02, 0.2, 0.5, 1, 1, 1):
        pairs = [(1 - spread * rng.random(), 1 - spread * rng.random()) for _ in range(20)]
        points = [Point(rng.choice(NAMES), rank, rank, *pair) for rank, pair in enumerate(pairs, 1)]
        axis = Axis.of_shares("side", [0])
        plot = Plot("sides", "Sides", axis, axis, points, ("across", "up"))
        svg = render_to_string("plot.svg", {"plot": plot, "standalone": True})
        page.set_content(f"{svg}<style>svg {{ font-family: system-ui }}</style>")
        names, dots = (page.locator(f"g > {tag}").evaluate_all(BOXES) for tag in ("text", "circle"))
        assert len(names) >= 10  # The others have no room.
        assert [name for name in names if name[0] < 56 or name[2] > 450] == []
        assert [pair for pair in combinations(names, 2) if overlap(*pair)] == []
        assert [name for name in names for dot in dots if overlap(name, dot)] == []
