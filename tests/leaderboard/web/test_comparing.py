"""Intervals, comparisons, plots, tags and what a page says of programs."""

import os

from leaderboard.submissions.models import Worker
from scoring.sandbox import describe_platform
from tests.support import (
    MISSES_QUIET,
    accepting,
    soup,
    words,
)


def test_each_figure_has_its_interval(atlas, upload, settle, client):
    run = settle(upload(atlas), missed=1)
    # Wilson's, for 3 of 4 and for 4 of 4.
    wanted = ["0.300\u20130.955", "0.300\u20130.955", "0.510\u20131.000"]
    assert words(client.get("/atlases/suite/"), "#board td small") == wanted
    assert wanted[2] in words(client.get(run.submission.get_absolute_url()), ".side")[1]


def test_a_page_links_to_the_previous_upload_and_the_leader(atlas, score, rival, client):
    leader, first = score(atlas, owner=rival), score(atlas, MISSES_QUIET)
    second = score(atlas, accepting("text.startswith('good') and '4' not in text"))
    links = {
        a.text: a["href"] for a in soup(client.get(second.submission.get_absolute_url())).select("#compare a")
    }
    assert links["the leader"].endswith(f"?to={leader.submission_id}")
    assert links["the previous submission"].endswith(f"?to={first.submission_id}")
    page = client.get(links["the previous submission"])
    assert words(page, "#breakdown tbody tr") == ["(no defect) 0 1", "quiet 1 0"]
    assert words(page, "#cases li code") == ["valid/plain/4"]
    assert words(page, "#scores td:last-child") == ["0.0000", "+0.2500", "\u22120.2500"]
    assert "could be chance" in words(page, "#chance")[0]


def test_a_comparisons_heading_is_in_the_order_of_its_columns(atlas, upload, settle, client):
    old, new = (settle(upload(atlas, name=name)).submission for name in ("old", "new"))
    page = client.get(f"{new.get_absolute_url()}compare/", {"to": old.pk})
    assert words(page, "h1 bdi") == words(page, "#scores thead bdi") == ["old", "new"]


def test_a_wide_gap_is_not_put_down_to_chance(make_atlas, atlas, upload, settle, client):
    large = make_atlas(
        {f"{side}/{n}.txt": f"{side} {n}" for side in ("valid", "invalid") for n in range(30)}, slug="large"
    )
    poor, good, elsewhere = settle(upload(large), missed=15), settle(upload(large)), settle(upload(atlas))
    address = f"{good.submission.get_absolute_url()}compare/"
    assert "unlikely to be chance" in words(client.get(address, {"to": poor.submission_id}), "#chance")[0]
    for other in (elsewhere.submission_id, "x", 10**30):
        assert client.get(address, {"to": other}).status_code == 404


def test_the_plot_places_entries_by_their_sides(atlas, upload, settle, client, clock):
    for day, name, missed, false_alarms in ((1, "a", 2, 0), (2, "b", 0, 4), (3, "c", 0, 1)):
        clock(f"03-0{day} 12:00")
        settle(upload(atlas, name=name), missed, false_alarms)
    clock("03-05 12:00")
    page = soup(client.get("/atlases/suite/plots/"))

    def dots(plot):
        return [(float(dot["cx"]), float(dot["cy"])) for dot in page.select(f"#{plot} circle")]

    assert dots("sides") == [(416, 376), (236, 16), (416, 106)]


def test_the_board_filters_by_tag_and_keeps_ranks(atlas, upload, settle, client):
    settle(upload(atlas, name="a", tags=["C++"]))
    settle(upload(atlas, name="b", tags=["C, fast"]), missed=1)
    links = {a.text: a["href"] for a in soup(client.get("/atlases/suite/")).select(".tags a")}
    assert words(client.get(f"/atlases/suite/{links['c']}"), "#board tbody .name") == ["2 b owner"]
    assert words(client.get(f"/atlases/suite/{links['c++']}"), "#board tbody .name") == ["1 a owner"]


def test_records_are_listed_apart_on_their_own_tracks(make_atlas, score, reference, client):
    folder = reference / "cert-atlas-records"
    atlas = make_atlas(reference / "cert-atlas.tar.gz")
    for track in ("artifact-only", "anchored"):
        score(atlas, (folder / f"reference-{track}.json").read_bytes(), file_name="record.json", name=track)
        page = client.get("/atlases/suite/", {"track": track})
        assert words(page, "#self-reported tbody .name") == [f"{track} owner"]
        assert not words(page, "#board")


def test_a_program_that_accepts_nothing_shows_its_first_error(
    make_atlas, atlas, score, as_user, owner, client
):
    source = "def verify(path):\n    import nowhere_to_be_found\n"
    address = score(make_atlas(slug="open", visibility="open"), source).submission.get_absolute_url()
    assert "No module named 'nowhere_to_be_found'" in words(as_user(owner).get(address), ".verdict")[0]
    assert "nowhere_to_be_found" not in client.get(address).text
    telling = "def verify(path):\n    __import__('no_' + open(path).read().split()[0])\n"
    closed = as_user(owner).get(score(atlas, telling).submission.get_absolute_url())
    assert "It accepted no case at all" in closed.text
    assert "no_good" not in closed.text
    assert "no_bad" not in closed.text


def test_the_form_says_what_programs_run_on(atlas, worker, client):
    worker.platform = describe_platform()
    worker.poll()
    [said] = words(client.get("/atlases/suite/submit/"), ".platform")
    assert f"on {os.uname().machine}, with Python 3." in said
    assert Worker.objects.get().platform in said


def test_a_side_is_not_plotted_against_itself(make_atlas, score, client):
    atlas = make_atlas(
        {"q.json": '[{"id": "a", "n": 2, "start": [0, 0], "goals": [[0, 1]], "obstacles": []}]'}
    )
    score(atlas, '{"a": "[(0, 0), (0, 1)]"}', file_name="a.json")
    page = client.get("/atlases/suite/plots/")
    assert not soup(page).select("svg.plot")
    assert "The atlas has one side" in page.text
