"""A static site's script shows what the live site does, whichever links a reader follows."""

from collections import defaultdict
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from random import Random
from threading import Thread
from urllib.parse import urlencode, urljoin, urlsplit

import pytest
from bs4 import BeautifulSoup
from django.urls import resolve

from leaderboard.accounts.models import User
from leaderboard.publishing.export import export_site
from leaderboard.services import moderation, reveal, submissions
from scoring.core.cases import Judgement, Tally
from scoring.evaluation.results import write_results
from scoring.evaluation.score import summarise
from scoring.kind import SubmissionInfo
from tests.journeys.conftest import person  # noqa: F401
from tests.leaderboard.publishing.sites import check_links
from tests.leaderboard.web.test_closed_cases import paths
from tests.scoring.traces.documents import as_files, base, set_edge
from tests.support import indexed, json_lines, write, zipped

SHOWN = (
    "h1, h2:not(#verdicts h2), .tabs, .lead, .pills, table.data, .pager, .empty, .plot, "
    "#cases summary:not([data-copy]), #verdict-counts, #cases .rows code, #uncaught"
)
READING = ("board", "heat_map", "cases", "plots", "submission", "compare")
SMALL_PAGES = {
    "boards.queries.PAGE_ROWS": 4,
    "web.pages.board.LISTED_GROUPS": 4,
    "publishing.browser_data.LISTED_GROUPS": 4,
    "web.pages.cases._CASE_ROWS": 7,
    "web.pages.cases._ENTRY_COLUMNS": 7,
    "web.pages.heat_map._ROWS": 4,
    "web.pages.heat_map._COLUMNS": 4,
    "web.pages.result._GROUP_ROWS": 3,
    "web.pages.result._CASE_ROWS": 3,
    "web.pages.comparison._ROWS": 2,
}
VISIBLE = """() => {
  const main = document.querySelector("main").cloneNode(true);
  main.querySelectorAll("[hidden], noscript, template").forEach(each => each.remove());
  return main.outerHTML;
}"""
ODD = ["<b>&amp;</b>", "__proto__", "Straße $& 'x'", "a\u200bb", "_hidden", ".dot", "名前", "long" * 12]


def parts_of(html):
    """The text of what a choice may change, with its marks, and the links that make choices."""
    page = BeautifulSoup(html, "html.parser")
    for each in page.select("[href*='/submit/'], [href*='/challenges/'], .detail, #case"):
        each.decompose()
    for each in page.select("#sides .pills:has(a:nth-of-type(9))"):
        each.decompose()  # With so many sides, a static site plots only the first two.
    found = page.select(SHOWN)
    marks = [
        (each.text.split(), each.get("aria-sort"))
        for each in page.select("[aria-current], [aria-sort$=ending], .weakest, .uncaught, .heat-3")
    ]
    links = [
        link for each in (*found, *page.select("#board-hint, #compare, #rank, .crumb")) for link in each("a")
    ]
    return ["".join(each.text.split()) for each in found] + [str(marks).replace(" ", "")], links


def resolved(address, link):
    """As in a browser, a bare `?` takes the query away."""
    return urljoin(address.partition("?")[0] if link.startswith("?") else address, link)


def walk(client, steps):
    """Gives what each page shows, and how to leave it: by the link at a place, or by a search."""
    random, address, used, way = Random(1), "/atlases/suite/", defaultdict(int), []
    for _ in range(steps):
        reply = client.get(address)
        assert reply.status_code == 200, address
        shown, links = parts_of(reply.text)
        route, choices = resolve(urlsplit(address).path).view_name, []
        for place, link in enumerate(links):
            target = urlsplit(resolved(address, link["href"]))
            if (to := resolve(target.path).view_name) in READING and link.text not in ("another", "CSV"):
                part = link.find_parent(["nav", "thead", "tbody", "p"])
                choices.append(((route, to, part and part.get("aria-label", part.name)), place, target))
        if form := BeautifulSoup(reply.text, "html.parser").select_one("[role=search]"):
            typed = random.choice(["", "1", "E 2", "STRASSE" if route == "cases" else "entry", "nothing"])
            fields = {each["name"]: each["value"] for each in form("input")} | {"q": typed}
            choices.append(((route, "search"), typed, urlsplit(urljoin(address, f"?{urlencode(fields)}"))))
        # The sorts of link that have been followed least come first.
        sort, how, target = min(choices, key=lambda each: (used[each[0]], random.random()))
        used[sort] += 1 if sort[0] == sort[1] else 2
        way.append((address, shown, how))
        address = target.geturl()
    return way


def follow(page, start, way):
    page.goto(start)
    for address, shown, how in way:
        page.wait_for_selector("html[data-ready]", state="attached")
        seen, links = parts_of(page.evaluate(VISIBLE))
        assert seen == shown, (address, page.url)
        if isinstance(how, str):
            page.fill("[name=q]", how)
            with page.expect_navigation():
                page.keyboard.press("Enter")
        else:
            page.goto(resolved(page.url, links[how]["href"]))


@pytest.fixture
def under_a_path(tmp_path):
    class Quiet(SimpleHTTPRequestHandler):
        def translate_path(self, path):
            """As GitHub Pages does, it serves a page that is asked for without its extension."""
            found = super().translate_path(path)
            return f"{found}.html" if (tmp_path / f"{found}.html").is_file() else found

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}/my%20repo/"
        server.shutdown()


@pytest.fixture
def verifiers(make_atlas, upload, superuser, tmp_path):
    """Two tracks, both pools, a baseline, ties, and an entry that scores 0."""
    random = Random(2)
    cases = [
        {
            "id": f"{ODD[n % 8]}/{n}",
            "valid": n % 3 == 0,
            "family": ODD[n % 7],
            "anchor": "x",
            "title": f"Case {n}",
        }
        | ({"defect": f"d{n % 10}"} if n % 3 else {})
        | {"visibility": "private" if n > 29 else "open", "text": f"text {n}"}
        for n in range(38)
    ]
    atlas = make_atlas(indexed(*cases))
    for n in range(12):
        run = upload(
            atlas,
            name=[f"entry {n}", ODD[n % 8].replace("\u200b", "")][n % 2] + "!" * (n > 8),
            track="anchored" if n > 8 else "",
            tags=["C++", "fast"][: n % 3],
            version=f"1.{n}",
            owner=User.objects.create_user(f"user{n}"),
        )
        run.claim()
        with run.version.open_pack() as pack:
            sides = [(*case.sides, n != 4 and random.random() > n % 5 / 10) for case in pack.cases()]
            judged = [Judgement("caught" if ok else "missed", ok, {side: Tally(ok, 1)}) for side, ok in sides]
            outcomes = write_results(tmp_path / "results", judged)
            found = summarise(pack, outcomes, SubmissionInfo(track=run.track), rules={}, isolated=True)
        submissions.finish(run, found, tmp_path / "results", {"limits": atlas.limits.model_dump()})
        if n == 6:
            moderation.set_baseline(run.submission, superuser, baseline=True)
    reveal.ask_for_reveal(atlas, superuser, at_once=True)
    return 60


@pytest.fixture
def partly_closed(make_atlas, score, tmp_path):
    rows, answers = paths()
    atlas = make_atlas(write(tmp_path / "atlas.jsonl", json_lines(rows)))
    for name, some in zip("abc", (*answers, answers[0][::2] + answers[1][1::2]), strict=True):
        score(atlas, json_lines(some), file_name="a.jsonl", name=name)
    return 25


@pytest.fixture
def traces(make_atlas, score):
    atlas, trace = (
        make_atlas(as_files({"crypt.json": base(), "tomb.json": base()}), visibility="open"),
        base(),
    )
    set_edge(trace["panels"][0], "3,2:south", "o")
    for name, crypt in (
        ("plain", trace),
        ("repaired", base() | {"before_repair": trace}),
    ):
        score(
            atlas, zipped(as_files({"crypt.json": crypt, "tomb.json": base()})), file_name="a.zip", name=name
        )
    return 25


@pytest.fixture
def many_sides(make_atlas, score, tmp_path):
    def table(header, label):
        return header + "".join(f"q{n},class {label(n) % 10},{'ab'[n % 7 < 3]}\n" for n in range(60))

    key = write(tmp_path / "key.csv", table("id,answer,topic\n", int))
    atlas = make_atlas(key, visibility="open")
    for step in (7, 11):
        answers = table("id,prediction,note\n", lambda n, step=step: n + (n % step == 0))
        assert score(atlas, answers, file_name="a.csv", name=f"m{step}").score
    return 25


@pytest.mark.slow
@pytest.mark.parametrize("site", ["verifiers", "partly_closed", "traces", "many_sides"])
def test_every_choice_shows_what_it_does_on_the_live_site(
    site, client, request, tmp_path, monkeypatch, under_a_path
):
    for name, size in SMALL_PAGES.items():
        monkeypatch.setattr(f"leaderboard.{name}", size)
    steps = request.getfixturevalue(site)
    export_site("suite", folder := tmp_path / "my repo", print)
    check_links(folder)
    way = walk(client, steps)
    page = request.getfixturevalue("person")().page
    follow(page, under_a_path if site == "verifiers" else (folder / "index.html").as_uri(), way)
    if site != "verifiers":
        return

    page.goto(f"{under_a_path}cases-2?q=case+30")
    page.get_by_role("link", name="Case 30").click()
    page.wait_for_selector("html[data-ready]", state="attached")
    assert page.locator("#verdicts h2:visible").all_inner_texts() == ["Verdicts on the anchored track"]
    page.get_by_role("link", name="Heat map").click()
    page.wait_for_url(f"{under_a_path}heatmap-2.html")

    page = page.context.browser.new_page(java_script_enabled=False)
    page.goto((folder / "cases.html").as_uri())
    page.get_by_role("link", name="a plain list").click()
    page.get_by_role("link", name="__proto__/1", exact=True).click()
    assert (page.locator("#case pre").inner_text(), page.locator(".case:visible").count()) == ("text 1", 12)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.path().read_text() == "text 1"
    page.get_by_role("link", name="Board").click()
    assert page.locator("#board tbody tr:visible").count() == 8
