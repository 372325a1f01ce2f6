"""Every sort of page, as a screen reader, a phone and a keyboard meet it."""

import httpx
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support import MISSES_QUIET, SUITE, folder, write

BOARD, CUP = "/atlases/demo-receipts/", "/atlases/cup/"
AXE = Axe().axe_script
# The rules that another width or another set of colours can break.
BY_LOOKS = {"runOnly": ["color-contrast", "link-in-text-block", "scrollable-region-focusable", "target-size"]}


def faults(page, options=None):
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE)
    # Only a violation's elements are named, since naming all the others takes most of the time.
    run = "async options => (await axe.run({resultTypes: ['violations'], ...options})).violations"
    return [(page.url, each["id"], each["nodes"][0]["html"][:150]) for each in page.evaluate(run, options)]


def test_no_page_breaks_a_rule_of_access_or_scrolls_sideways(machine, person):
    suite = folder(machine.home / "suite", SUITE)
    machine.run("atlas", "add", suite, "--slug", "cup", "--private-share", "0.5")
    machine.run("atlas", "add", suite, "--slug", "empty")
    site, admin = machine.serve("serve", "--demo"), person()
    page, found = admin.page, []
    page.set_content("<input>")
    assert "label" in [rule for _, rule, _ in faults(page)]
    for address in ("/accounts/signup/", "/accounts/login/", site.setup.removeprefix(site.url)):
        page.goto(site.url + address)
        found += faults(page)
    admin.register("admin")
    machine.env["MINRANK_TOKEN"] = machine.run("token", "admin").stdout
    machine.run(
        "submit", site.url, "cup", write(machine.home / "a.py", MISSES_QUIET), "--tags", "py", "--wait"
    )
    machine.run("submit", site.url, "cup", write(machine.home / "b.py", "def verify(:"), "--wait", status=2)
    machine.run("atlas", "add", suite, "--slug", "cup", "--draft", "--only", "valid\ninvalid/loud")
    firsts = "SELECT min(id) FROM submissions_submission GROUP BY atlas_id ORDER BY 1"
    *shown, mine = (pk for (pk,) in machine.query(firsts))
    for address in (
        *("/", "/accounts/", "/api/v1/docs", "/atlases/empty/", "/atlases/demo-routes/"),
        *(BOARD + part for part in ("", "heatmap/", "plots/", "submit/")),
        *(
            CUP + part
            for part in ("?pool=private", "mine/", "manage/", "manage/people/", "manage/log/", "versions/2/")
        ),
        *(f"/submissions/{pk + 2}/" for pk in shown),
        f"/submissions/{shown[1]}/compare/?to={shown[1] + 1}",
        *(f"/submissions/{part}" for part in (f"{mine}/moderate/", f"{mine + 1}/")),
    ):
        page.emulate_media(color_scheme="light")
        page.set_viewport_size({"width": 1280, "height": 800})
        assert page.goto(site.url + address).ok, address
        found += faults(page)
        page.emulate_media(color_scheme="dark")
        page.set_viewport_size({"width": 360, "height": 740})
        found += faults(page, BY_LOOKS)
        if page.evaluate("document.documentElement.scrollWidth") != 360:
            found.append((address, "scrolls sideways"))
        if page.locator("#board").count():
            score = page.locator("#board .score data").first.bounding_box()
            assert score["x"] + score["width"] < 346, address
    assert found == []
    for address, status in (("/nothing/", 404), (f"{CUP}?pool=private", 403)):
        reply = httpx.get(site.url + address)
        assert (reply.status_code, "Go to the atlases" in reply.text) == (status, True)

    # From the board to a case that the leader missed, by keyboard alone.
    page.goto(site.url + BOARD)
    for wanted in (".lead a", ".case:not([open]) summary"):
        expect(page.locator(wanted).first).to_be_visible()
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.locator(f"{wanted}:focus").count():
                break
        page.keyboard.press("Enter")
    expect(page.locator(".case[open]")).to_have_count(2)
