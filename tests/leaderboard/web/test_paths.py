import csv
import io
import json
import re
from xml.etree import ElementTree

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from leaderboard.atlases.models import Atlas
from leaderboard.services.versions import import_version
from leaderboard.submissions.models import Run
from leaderboard.worker.process import WorkerProcess
from tests.leaderboard.web.case_pages import case_pages
from tests.support import GRID_ANSWERS, GRID_QUESTIONS, json_lines, soup, words

BOARD = "/atlases/suite/"


@pytest.fixture
def worker():
    """Answers need no sandbox."""
    return WorkerProcess()


@pytest.fixture
def grids(make_atlas):
    return lambda rows=GRID_QUESTIONS, **fields: make_atlas({"q.jsonl": json_lines(rows)}, **fields)


@pytest.fixture
def answer(score):
    return lambda atlas, answers, **fields: score(atlas, json.dumps(answers), file_name="a.json", **fields)


def test_five_real_runs_rank_under_their_own_names(reference_paths, as_user, owner, superuser, worker):
    runs = sorted((reference_paths / "runs").iterdir())
    import_version(Atlas(slug="suite", title="PPNL"), runs[0])
    client = as_user(owner)
    for run in runs:
        client.post(f"{BOARD}submit/", {"file": SimpleUploadedFile(run.name, run.read_bytes())})
    worker.work()
    board = client.get(BOARD)
    assert list(zip(words(board, "#board tbody bdi"), words(board, "#board .score data"), strict=True)) == [
        ("Qwen/Qwen3-8B, thinking", "0.8802"),
        ("openai/gpt-oss-120b", "0.7118"),
        ("Qwen/Qwen3-0.6B, thinking", "0.2427"),
        ("Qwen/Qwen3-8B", "0.0689"),
        ("Qwen/Qwen3-0.6B", "0.0287"),
    ]
    second = re.sub(r" \S+\u2013\S+", "", words(board, "#board tbody tr")[1])
    assert "0.9018 weakest 0.7118 0.9819 0.9859 0.9018 0.9859 n/a 0.9741" in second
    assert "463 of the 19,044 questions have no route." in words(board, "#caveats")[0]
    for sort, order in (("figure.distance", "2427 0287 8802"), ("-figure.distance", "0287 2427 8802")):
        scores = words(client.get(BOARD, {"sort": sort}), "#board .score data")
        assert " ".join(score[2:] for score in scores[:3]) == order
    address = Run.objects.order_by("-score")[1].submission.get_absolute_url()
    assert "Malformed 344" in words(client.get(address), "#verdict-counts div")
    page = as_user(superuser).get(address, {"show": "jump"})
    assert words(page, "#cases summary")[0] == "jump 4442"
    assert "Malformed 344" in words(page, "#cases .pills a")
    assert len(words(client.get(f"{BOARD}heatmap/"), "#heat td.cell")) == 5 * 3


def test_an_entrant_needs_only_the_download(grids, client, as_user, owner, worker):
    atlas = grids(visibility="open")
    download = client.get(f"{BOARD}questions/")
    assert download["Content-Disposition"] == 'attachment; filename="suite-v1-questions.jsonl"'
    rows = [json.loads(line) for line in download.getvalue().splitlines()]
    replies = json_lines({"q": row, "reply": GRID_ANSWERS[row["id"]]} for row in rows[:0:-1])
    file = SimpleUploadedFile("first try.jsonl", replies.encode())
    posted = as_user(owner).post(
        f"{BOARD}submit/", {"file": file, "id_field": "q.id", "answer_field": "reply"}
    )
    worker.work()
    page = client.get(posted.url)
    assert words(page, "h1") == ["first try"]
    [verdict] = words(page, ".verdict")
    for part in ("1 question has no answer", "read as lists of cells", "fewer than 30 questions"):
        assert part in verdict
    assert words(page, "#cases .case > summary") == [
        "malformed unanswered a",
        "hit obstacle b",
        "order violation d",
    ]
    assert "trusts that each entry came from the model" in words(client.get(BOARD), "#caveats")[0]
    by_goals = words(client.get(posted.url, {"by": "goal_count"}), "#breakdown tbody tr")
    assert by_goals == ["1 2 0/2 0.0000 1.0000 1", "2 1 0/1 0.0000 n/a 0"]
    assert atlas.submissions.get().name_settled


def test_the_example_works_and_always_giving_up_scores_0(grids, client, score, answer):
    atlas = grids()
    example = score(atlas, client.get(f"{BOARD}example/").getvalue(), file_name="answers.jsonl")
    assert example.score == 2 / 3
    assert answer(atlas, ["[]"] * 4).score == 0


def test_the_picture_shows_the_route_the_bad_step_and_a_shortest_route(grids, answer, as_user, owner):
    address = answer(grids(visibility="open"), GRID_ANSWERS).submission.get_absolute_url()
    page = as_user(owner).get(f"{address}case/", {"id": "b"})
    paths = [path["d"] for path in soup(page).select("#case .picture > svg path")]
    drawn = dict(zip(words(page, ".picture .legend li"), paths[1:], strict=True))
    assert drawn["the answer's route"] == "M0.39 0.39L0.39 1.39"
    assert drawn["its first bad step"].startswith("M0.5 1.5m")
    assert drawn["a shortest route"] == "M0.61 0.61L1.61 0.61L1.61 1.61L1.61 2.61L0.61 2.61"
    assert soup(page).select_one("pre").text.strip() == GRID_ANSWERS["b"]
    assert as_user(owner).get(f"{address}case/", {"id": "nothing"}).status_code == 404


def test_a_route_that_doubles_back_has_arrows_both_ways_and_move_numbers(grids, answer, as_user, owner):
    answers = {"a": "[(0, 0), (0, 1), (0, 0), (0, 1), (0, 2)]", "b": "[]", "c": "[]"}
    address = answer(grids(visibility="open"), answers).submission.get_absolute_url()
    page = as_user(owner).get(f"{address}case/", {"id": "a"})
    paths = [path["d"] for path in soup(page).select("#case .picture > svg path")]
    arrows = dict(zip(words(page, ".picture .legend li"), paths[1:], strict=True))["its direction"]
    assert (arrows.count("m.78 0"), arrows.count("m-.78 0")) == (2, 1)
    assert words(page, ".picture text")[-5:] == ["2", "0", "3", "1", "4"]
    # Lines and markers take the middle of a cell, and each number has a corner to itself.
    moves = [each["transform"] for each in soup(page).select(".picture text")[-5:]]
    places = {tuple(move.removeprefix("translate(").partition(")")[0].split()) for move in moves}
    assert len(places) == 5
    assert all(abs(float(at) % 1 - 0.5) > 0.35 for place in places for at in place)
    said = words(as_user(owner).get(address), ".side .hint")[1]
    assert said.startswith("“no route” on 1 of the 1 question with none, and on 1 with one")


def test_an_atlas_that_requires_samples_offers_an_example_that_has_them(grids, client, score):
    atlas = grids(rules={"samples": "3"})
    example = client.get(f"{BOARD}example/").getvalue()
    assert score(atlas, example, file_name="a.jsonl").report.totals.counters["averaged_samples"] == 3 * 4
    assert "requires 3 samples" in score(atlas, json.dumps(GRID_ANSWERS), file_name="a.json").message


def test_a_large_grid_is_drawn_around_the_bad_step(grids, answer, as_user, owner):
    obstacles = [[row, column] for row in range(1, 300, 2) for column in range(299)]
    atlas = grids(
        [{"n": 300, "start": [0, 0], "goals": [[298, 0]], "obstacles": obstacles}], visibility="open"
    )
    page = as_user(owner).get(answer(atlas, ["right " * 200 + "down"]).submission.get_absolute_url())
    assert words(page, ".picture figcaption") == [
        "A shortest route takes 896 moves (a part of the 300 by 300 grid)"
    ]
    assert "200" in words(page, ".picture text")
    assert len(page.content) < 60_000


def test_who_sees_a_shortest_route_and_who_an_answers_text(grids, answer, as_user, owner, rival, superuser):
    rows = [GRID_QUESTIONS[0] | {"visibility": "open"}, GRID_QUESTIONS[1] | {"gold": [[0, 0], [987654, 0]]}]
    run = answer(grids(rows), {"a": "OPEN-MARK [(0,0),(1,1)]", "b": "CLOSED-MARK [(0,0),(1,1)]"})
    for user, marks, pictures in ((rival, [], 1), (owner, ["OPEN"], 1), (superuser, ["OPEN", "CLOSED"], 2)):
        client = as_user(user)
        page = client.get(run.submission.get_absolute_url())
        cases = case_pages(page)
        seen = "".join(each.text for each in (page, *cases))
        assert [mark for mark in ("OPEN", "CLOSED") if f"{mark}-MARK" in seen] == marks
        assert sum(words(each, ".picture li").count("its first bad step") for each in cases) == pictures
    for route in ("questions", "example"):
        assert b"987654" not in as_user(rival).get(f"{BOARD}{route}/").getvalue()


def test_rescoring_keeps_answers_bound_to_the_version_that_they_were_made_for(
    grids, answer, add_version, worker
):
    atlas = grids()
    run = answer(atlas, list(GRID_ANSWERS.values()))
    for rows, score in ((GRID_QUESTIONS[2::-1], 1 / 2), ([GRID_QUESTIONS[0], GRID_QUESTIONS[2]], 1)):
        add_version(atlas, {"q.jsonl": json_lines(rows)})
        worker.work()
        assert Run.objects.live().get(submission=run.submission).score == score


def test_a_files_own_name_cannot_pass_the_limit_on_names(grids, answer, settings):
    settings.LIMITS = settings.LIMITS.but(entry_names=1)
    atlas, answers = grids(), list(GRID_ANSWERS.values())
    names = [
        answer(atlas, {"model_name": model, "generations": answers}, name="").submission.name
        for model in ("\u200c", "another")
    ]
    assert names == ["a", "a"]


@pytest.fixture
def priced(grids, answer):
    """Four entries on two sets. Three report tokens, and of those `dear` is beaten by a cheaper one."""
    atlas = grids(
        [q | {"set": name} for q, name in zip(GRID_QUESTIONS, ['e"1', 'e"1', "2", "2"], strict=True)],
        visibility="open",
    )
    best = GRID_ANSWERS | {"b": "[(0,0),(0,1),(1,1),(2,1),(2,0)]"}
    for name, answers, tokens in (
        ("best", best, 900),
        ("<cheap> & =co", GRID_ANSWERS, 100),
        ("dear", GRID_ANSWERS, 4000),
        ("silent", GRID_ANSWERS, None),
    ):
        rows = [{"id": key, "answer": text, "output_tokens": tokens} for key, text in answers.items()]
        answer(atlas, rows, name=name, options={"cost": "0.5"} if name == "best" else {})
    return atlas


def table_of(response):
    return list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"))))


def test_the_board_and_its_exports_have_the_sets_and_what_entries_report(priced, client):
    headings = " | ".join(words(client.get(BOARD), "#board thead th"))
    assert 'Set e"1 | Set 2 | Self-reported mean tokens | Self-reported US$' in headings
    assert "Samples" not in headings
    by_tokens = words(client.get(BOARD, {"sort": "figure.tokens"}), "#board tbody bdi")
    assert by_tokens == ["<cheap> & =co", "best", "dear", "silent"]
    rows = table_of(client.get("/api/v1/atlases/suite/board.csv"))
    assert [row["self_reported_tokens_per_answer"] for row in rows] == ["900", "100", "4000", ""]
    assert float(rows[0]["self_reported_usd_per_1000"]) == 125
    for name in ('e"1', "2"):
        narrowed = client.get("/api/v1/atlases/suite/board", {"by": "set", "group": name}).json()["items"]
        assert {row["name"]: row["score"] for row in narrowed} == {
            r["name"]: float(r[f"set:{name}"]) for r in rows
        }
        assert narrowed[0]["figures"]["self_reported_tokens_per_answer"] == 900


def test_every_plot_downloads_with_its_points_named(priced, client):
    links = [link["href"] for link in soup(client.get(f"{BOARD}plots/")).select(".hint a")]
    assert links == [
        f"{BOARD}plots/{key}.{form}" for key in ("sides", "tokens", "cost") for form in ("svg", "csv")
    ]
    points = table_of(client.get(f"{BOARD}plots/tokens.csv"))
    assert [(row["name"], row["on_frontier"].lower()) for row in points] == [
        ("best", "true"),
        ("<cheap> & =co", "true"),
        ("dear", "false"),
    ]
    picture = ElementTree.fromstring(client.get(f"{BOARD}plots/sides.svg").content)
    names = {each.text: (each.get("x"), each.get("y")) for each in picture.iterfind("{*}g/{*}text")}
    assert names.keys() == {"best", "<cheap> & =co", "dear", "silent"}
    assert len(set(names.values())) == 4
    assert client.get(f"{BOARD}plots/tokens.png").status_code == 404


def test_hidden_results_have_no_plot_files(priced, client):
    Atlas.objects.update(results_hidden=True)
    assert {client.get(f"{BOARD}plots/tokens.{form}").status_code for form in ("svg", "csv")} == {403}


def test_samples_have_their_spread_on_a_board_narrowed_to_a_group_with_one_side(grids, answer, client):
    rows = [{"id": key, "generations": [text, "[]"]} for key, text in GRID_ANSWERS.items()]
    answer(grids(visibility="open"), rows)
    [row] = client.get("/api/v1/atlases/suite/board", {"by": "route_length", "group": "2"}).json()["items"]
    borrowed = row["sides"]["unreachable_f1"]["value"]
    assert (row["figures"]["samples"], borrowed) == (2, 4 / 7)
    assert row["figures"]["sample_sd"] == pytest.approx(borrowed / 2**0.5)
