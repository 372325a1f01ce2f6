"""Where entrants answer by id, a site looks the same whichever closed case has which answer."""

import json
import re
from datetime import UTC, datetime

import pytest
from django.apps import apps
from django.core.management.color import no_style
from django.db import connection, transaction

from leaderboard.cli.submit import _result_text
from leaderboard.publishing.export import export_site
from leaderboard.services import reveal
from leaderboard.worker.process import WorkerProcess
from tests.in_process import minrank
from tests.leaderboard.walking import replies_by_address
from tests.support import json_lines, soup, words, write

BOARD = "/atlases/suite/"
# From (0, 0) to (0, 2) on a grid of any size.
WALLS = {"none": [[0, 1], [1, 0]], "straight": [[1, 0], [1, 1]], "around": [[0, 1], [2, 2]]}
STRAIGHT = "[(0, 0), (0, 1), (0, 2)]"


@pytest.fixture
def worker():
    """Answers need no sandbox."""
    return WorkerProcess()


def numbered(**pools):
    return [
        {"id": f"{visibility}-{number:02}", "visibility": visibility, **row}
        for visibility, rows in pools.items()
        for number, row in enumerate(rows)
    ]


def paths(twin=False):
    """The twin has each set's hidden questions in reverse, and `lone` changes answers with one of `few`."""

    def questions(name, size, *routes):
        grid = {"set": name, "n": size, "start": [0, 0], "goals": [[0, 2]]}
        return [grid | {"obstacles": WALLS[route]} for route in routes]

    routes, lone, other = ([*WALLS][::-1], "straight", "none") if twin else ([*WALLS], "none", "straight")
    rows = numbered(
        closed=[
            *questions("many", 3, *routes * 4),
            *questions("lone", 7, lone),
            *questions("few", 4, other, *routes * 2),
        ],
        open=[*questions("many", 3, "none", "around"), *questions("lone", 7, "straight")],
        private=questions("many", 3, *routes * 2),
    )
    return rows, [[{"id": row["id"], "answer": answer} for row in rows] for answer in ("[]", STRAIGHT)]


def labels(twin=False):
    """The twin has the hidden cases' labels and groups in reverse."""

    def cases(*counts):
        kinds = [{"group": group, "label": label} for group in ("north", "south") for label in ("yes", "no")]
        return [each for each, count in zip(kinds, counts, strict=True) for _ in range(count)]

    step = -1 if twin else 1
    rows = numbered(
        closed=cases(3, 2, 4, 1)[::step], open=cases(1, 0, 0, 1), private=cases(2, 1, 1, 2)[::step]
    )
    rows = [row | {"text": f"About {row['id']}"} for row in rows]
    return rows, [[{"id": row["id"], "prediction": label} for row in rows] for label in ("yes", "no")]


def key(twin=False, answers=("yes", "no")):
    """The same as an answer key, with columns that tell the answer."""
    rows, _ = labels(twin)
    rows = [
        {name: row[name] for name in ("id", "visibility", "text")}
        | {"topic": row["group"], "target": answers[row["label"] == "no"], "mood": row["label"][0]}
        | {"explanation": f"It is {row['label']}."}
        for row in rows
    ]
    return rows, [[{"id": row["id"], "prediction": each} for row in rows] for each in answers]


def regression(twin=False):
    """A twin's values have changed places, as its labels do."""
    rows, submissions = key(twin, (1.5, 4.0))
    hidden = [row for row in rows if row["visibility"] == "closed"]
    for step, row in enumerate(hidden[::-1] if twin else hidden):
        row["target"] += step * 7 % 10 / 8
    return rows, submissions


@pytest.fixture
def build(labels_kind, make_atlas, score, tmp_path):
    """An atlas, and two submissions of one entry that each give every case the same answer."""

    def build(rows, submissions):
        atlas = make_atlas(write(tmp_path / "atlas.jsonl", json_lines(rows)))
        return atlas, [score(atlas, json_lines(each), file_name="a.jsonl") for each in submissions]

    return build


def differences(look, build, kind):
    """The keys at which `look(atlas)` differs between a site and its twin."""
    seen = []
    for twin in (False, True):
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), apps.get_models()):
                cursor.execute(statement)
        with transaction.atomic():
            atlas, _ = build(*kind(twin))
            noise = re.compile(
                rf'{atlas.version.outline.digest}|\b[A-Za-z0-9]{{64}}(?=")'
            )  # And CSRF tokens.
            seen.append({key: noise.sub("", text) for key, text in look(atlas).items()})
            transaction.set_rollback(True)
    return sorted(key for key in seen[0] | seen[1] if seen[0].get(key) != seen[1].get(key))


QUERIES = [
    {"id": "closed-00", "pool": "public", "show": "all", "q": "closed", "filter": "disputed"},
    {"id": "private-00", "pool": "private", "show": "fixed", "by": "route_length", "group": "no route"},
    {"id": "open-00", "pool": "public", "by": "set", "group": "lone", "sort": "figure.set_1"},
]


@pytest.mark.parametrize("kind", [paths, labels, key, regression])
def test_no_route_link_or_static_page_tells_which_closed_case_has_which_answer(
    kind, build, as_user, owner, superuser, time_machine, tmp_path_factory
):
    def look(atlas):
        seen = {("visitor", *each) for each in replies_by_address(as_user(None), QUERIES[:1]).items()}
        export_site("suite", folder := tmp_path_factory.mktemp("site"), print)
        seen |= {
            ("static", each.relative_to(folder).as_posix(), each.read_text("latin-1"))
            for each in folder.rglob("*.*")
            if each.suffix != ".zip"
        }
        reveal.ask_for_reveal(atlas, superuser, at_once=True)
        seen |= {
            ("owner", *each) for each in replies_by_address(as_user(owner), QUERIES, follow=True).items()
        }
        report = f"/api/v1/submissions/{atlas.submissions.first().pk}/report"
        seen.add(("organiser", "report", as_user(superuser).get(report).text))
        return {(reader, address): text for reader, address, text in seen}

    time_machine.move_to(datetime(2031, 3, 1, tzinfo=UTC), tick=False)
    # A route follows from its question, so there the twin's questions have to differ too.
    asked = [
        (reader, f"{BOARD}{page}/") for reader in ("owner", "visitor") for page in ("example", "questions")
    ]
    assert differences(look, build, kind) == [("organiser", "report"), *(asked if kind is paths else [])]


def test_pages_keep_totals_and_open_cases_and_say_what_is_left_out(build, as_user, owner, superuser):
    _, (first, second) = build(*paths())
    client, address = as_user(owner), first.submission.get_absolute_url()
    page = client.get(address)
    assert words(page, "#verdict-counts div") == ["False unreachable 15", "Correct unreachable 8"]
    assert words(page, "#cases .pills a")[0] == "Needs a look 2"
    assert words(page, "#cases summary code") == ["open-01", "open-02"]
    assert "The 20 closed ones count in the totals" in words(page, "#withheld")[0]
    # The whole less `many` and `few` would be `lone`. Nor does a row say that its cases share a grid size.
    assert words(page, "#breakdown tbody th") == ["many"]
    assert words(client.get(address, {"by": "route_length"}), "#breakdown tbody th") == ["2", "4", "no route"]
    assert len(words(as_user(superuser).get(address), "#breakdown tbody th")) == 3
    assert [each for each in words(client.get(BOARD), "#board thead th") if "Set" in each] == ["Set many"]
    assert client.get(BOARD, {"by": "set", "group": "lone"}).status_code == 404
    assert words(client.get(f"{BOARD}cases/"), "#cases tbody th") == ["open-00", "open-01", "open-02"]
    links = soup(client.get(f"{BOARD}case/", {"id": "open-02"})).select("#case dd a")
    assert {client.get(link["href"]).status_code for link in links} == {200}
    compared = client.get(f"{address}compare/", {"to": second.submission_id})
    assert words(compared, "#cases .figures div") == ["Fixed 8", "Broken 8", "Worse 7"]
    assert words(compared, "#cases code") == ["open-02"]
    assert words(client.get(f"{address}history/"), "#history td.text") == [
        "8 fixed open-02",
        "8 broken open-00",
    ]


def test_a_report_has_answers_only_for_those_who_may_see_them(build, as_user, owner, superuser):
    rows, submissions = paths()
    _, (_, run) = build(rows, submissions)

    def seen(user, field):
        cases = as_user(user).get(f"/api/v1/submissions/{run.submission_id}/report").json()["cases"]
        return {case["id"]: case[field] for case in cases if field in case}

    opened = ["open-00", "open-01", "open-02"]
    assert (list(seen(None, "groups")), seen(None, "answer")) == (opened, {})
    assert seen(owner, "answer") == dict.fromkeys(opened, STRAIGHT)
    assert seen(superuser, "answer")["closed-00"] == STRAIGHT


def test_an_atlas_with_no_open_case_has_no_list_and_says_why(build, client):
    rows, submissions = labels()
    _, (run, _) = build([row | {"visibility": ""} for row in rows], submissions)
    address = run.submission.get_absolute_url()
    for page in (address, f"{address}compare/?to={run.submission_id + 1}", f"{BOARD}cases/"):
        assert "would give its answer away" in words(client.get(page), "#withheld")[0]
    assert (
        words(client.get(address), "#breakdown tbody tr")
        == ["north 3 6/9 0.6667 n/a", "south 4 n/a 5/9 0.5556"][::-1]
    )
    assert client.get("/api/v1/atlases/suite/cases").json() == {"items": [], "count": 0, "withheld": 18}


@pytest.mark.parametrize("kind", [key, regression])
def test_a_picture_of_a_result_has_only_the_cases_that_the_reader_may_see(
    kind, build, as_user, owner, superuser
):
    _, (run, _) = build(*kind())
    captions = [
        words(as_user(user).get(run.submission.get_absolute_url()), "#pictures figcaption")
        for user in (None, owner, superuser)
    ]
    assert [re.findall(r"\d+ cases", "".join(each)) for each in captions] == [[], ["2 cases"], ["12 cases"]]


def test_a_plug_in_whose_verdicts_tell_nothing_keeps_its_cases(build, labels_kind, client, monkeypatch):
    monkeypatch.setattr(labels_kind, "verdict_tells_answer", False)

    def look(atlas):
        return {page: client.get(f"{BOARD}{page}/").text for page in ("cases", "heatmap")}

    assert differences(look, build, labels) == ["cases"]


def test_a_sites_report_can_be_printed_and_compared(build, as_user, owner, superuser, tmp_path):
    rows, submissions = labels()
    _, runs = build([row | {"visibility": ""} for row in rows], submissions)
    files = []
    for user, run in ((owner, runs[0]), (owner, runs[1]), (superuser, runs[0])):
        files.append(tmp_path / f"{len(files)}.json")
        files[-1].write_text(as_user(user).get(f"/api/v1/submissions/{run.submission_id}/report").text)
    better, worse, whole = files
    sent = as_user(owner).get(f"/api/v1/submissions/{runs[0].submission_id}").json()
    printed = _result_text(sent, json.loads(better.read_text()))
    assert "Only organisers see the verdicts on 18 closed cases.\n\n18 cases" in printed
    assert "withheld 18 closed cases" in minrank("compare", better, worse, status=1).stderr
    found = json.loads(minrank("compare", worse, whole, "--json").stdout)
    assert (found["score"], found["p_value"]) == ({"before": 3 / 9, "after": 5 / 9}, None)
    refusal = minrank("compare", better, worse, "--fail-on", "significant", status=2)
    assert "A paired test needs every case" in refusal.stderr
    assert "lacks the closed cases" in minrank("table", better, status=2).stderr


def test_the_questions_name_their_sets_unless_one_has_no_routes(build, add_version, client):
    rows, _ = paths()
    atlas, _ = build(rows, [])
    assert json.loads(client.get(f"{BOARD}questions/").getvalue().splitlines()[0])["set"] == "many"
    version = add_version(atlas, {"atlas.jsonl": json_lines(row for row in rows if row["id"] != "open-02")})
    assert b'"set"' not in client.get(f"{BOARD}questions/").getvalue()
    assert any("No question has a route in the set lone" in each for each in version.outline.warnings)


def test_a_narrowed_board_has_null_for_intervals(build, client):
    build(*labels())
    whole, narrowed = (
        client.get("/api/v1/atlases/suite/board", query).json()["items"][0]
        for query in ({}, {"group": "north"})
    )
    assert 0 < whole["intervals"]["score"][0] < whole["score"]
    assert narrowed["intervals"] is None


def test_samples_cannot_each_ask_about_one_closed_case(build, as_user, owner, superuser):
    rows, _ = paths()
    asked = [row["id"] for row in rows[:3]]
    samples = [
        {"id": row["id"], "generations": ["[]" if row["id"] == each else STRAIGHT for each in asked]}
        for row in rows
    ]
    _, [run] = build(rows, [samples])
    own, whole = (
        as_user(user).get(f"/api/v1/submissions/{run.submission_id}/report").json()["metrics"]
        for user in (owner, superuser)
    )
    assert [score > 0 for score in whole.pop("sample_scores")] == [True, False, False]
    assert own == whole
