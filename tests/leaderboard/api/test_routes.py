import json
from xml.etree import ElementTree

import pytest

from leaderboard.accounts.models import Token
from leaderboard.accounts.services import make_token
from leaderboard.atlases.models import Atlas
from leaderboard.services import reveal
from leaderboard.submissions.models import Submission
from tests.leaderboard.services.test_finals import OVERFIT, PRIVATE
from tests.support import (
    GRID_ANSWERS,
    GRID_QUESTIONS,
    MISSES_QUIET,
    SUITE,
    confirm,
    json_lines,
    press,
    soup,
    words,
    zipped,
)


def code(reply):
    assert set(reply.json()) == {"code", "detail"}
    return reply.status_code, reply.json()["code"]


def test_from_an_atlas_to_a_report_and_the_board(api, organiser, owner, worker):
    admin, mine = api(organiser), api(owner)
    added = admin.send(
        "atlases", zipped(SUITE), "suite.zip", slug="suite", title="The suite", visibility="open"
    )
    assert (added.status_code, added.json()["status"]) == (202, "preparing")
    worker.work()
    version = admin.get("atlases/suite/versions/1").json()
    assert (version["live"], version["cases"], version["findings"][0]["code"]) == (True, 8, "small_side")
    [listed] = api().get("atlases").json()["items"]
    assert (listed["kind"], listed["digest"], listed["tracks"]) == (
        "verifiers",
        version["digest"],
        ["default"],
    )

    sent = mine.send(content=MISSES_QUIET, name="mine", tags="py")
    address = f"submissions/{sent.json()['id']}"
    assert (sent.status_code, sent.json()["status"], sent.json()["score"]) == (202, "queued", None)
    assert code(mine.get(f"{address}/report")) == (409, "not_scored")
    worker.work()
    scored, report = mine.get(address).json(), mine.get(f"{address}/report").json()
    assert (scored["score"], scored["rank"], scored["sides"]) == (0.75, 1, report["sides"])
    assert report["sides"]["detection"] == {"right": 3, "total": 4, "value": 0.75}
    [missed] = [case for case in report["cases"] if not case["correct"]]
    assert (missed["id"], bool(missed["detail"])) == ("invalid/quiet/1", True)
    assert not any(case["detail"] for case in api().get(f"{address}/report").json()["cases"])
    [row] = api().get("atlases/suite/board").json()["items"]
    assert (row["rank"], row["owner"], row["submission"], row["sides"]) == (
        1,
        "owner",
        scored["id"],
        scored["sides"],
    )

    assert code(admin.delete(address)) == (403, "not_yours")
    assert mine.delete(address).json()["withdrawn"]
    assert api().get("atlases/suite/board").json() == {"items": [], "count": 0}


def test_a_version_keeps_what_it_is_not_given(api, make_atlas, organiser, owner, worker):
    make_atlas(visibility="open").organisers.add(organiser)
    route, file = "atlases/suite/versions", (zipped(SUITE), "suite.zip")
    assert code(api(owner).send(route, *file)) == (403, "not_an_organiser")
    assert code(api(owner).send("atlases", *file, slug="new")) == (403, "not_staff")
    assert code(api(organiser).send("atlases", *file, slug="suite")) == (409, "slug_taken")
    for fields in (
        {"slug": "no good"},
        {"slug": "new", "kind": "riddles"},
        {"slug": "new", "private_share": 2},
    ):
        assert code(api(organiser).send("atlases", *file, **fields)) == (400, "refused")
    assert api(organiser).send(route, *file, draft="true", only="valid/plain/1.txt\ninvalid").json()["draft"]
    worker.work()
    atlas = Atlas.objects.get()
    assert (atlas.title, atlas.visibility, atlas.version.number) == ("The suite", "open", 1)
    assert api(organiser).get(f"{route}/2").json()["cases"] == 5


def test_each_refusal_has_its_own_code_and_stores_nothing(api, make_atlas, owner, rival, clock, stored):
    closing = clock("03-09 21:30")
    clock("03-01 23:00")
    make_atlas(daily_quota=1, total_quota=2, closes_at=closing)
    make_atlas(slug="club", invitation_only=True)
    mine, brief = api(owner), api(token=make_token(owner, "brief", days=1))
    assert mine.send().status_code == 202
    files, again = stored(), mine.send()
    assert code(again) == (429, "no_attempts_today")
    assert 3590 < int(again["Retry-After"]) <= 3600
    assert code(api().send()) == (401, "no_token")
    assert (
        code(api(token="minrank_guess").send()) == code(api(token="x").get("atlases")) == (401, "bad_token")
    )
    assert code(mine.send("atlases/nowhere/submissions")) == (404, "unknown_atlas")
    assert code(mine.send("atlases/club/submissions")) == (403, "not_invited")
    assert code(api().get("atlases/club")) == (404, "unknown_atlas")
    for fields in ({"track": "other"}, {"comand": "sh x"}, {"name": "\u200b"}):
        assert code(api(rival).send(**fields)) == (400, "refused")
    for fields in ({"url": "javascript:alert(1)"}, {"content": ""}, {"notes": "\0"}):
        assert code(api(rival).send(**fields)) == (400, "invalid")
    assert code(api(rival).send(baseline="true")) == (403, "not_an_organiser")
    assert code(mine.put("atlases")) == (405, "wrong_method")
    assert code(mine.post("nothing")) == code(mine.get("")) == (404, "unknown_route")
    assert stored() == files
    clock("03-03 12:00")
    assert code(brief.send()) == (401, "expired_token")
    assert mine.send().status_code == 202
    assert code(mine.send()) == (403, "no_attempts_left")
    clock("03-09 21:30:01")
    assert code(api(rival).send()) == (403, "closed")


def test_uploads_are_paced_over_all_atlases(api, atlas, make_atlas, owner, rival, settings, clock):
    settings.LIMITS = settings.LIMITS.but(uploads_a_minute=2)
    make_atlas(slug="other")
    for time in ("12:00:00", "12:00:30"):
        clock(f"03-01 {time}")
        api(owner).send()
    refused = api(owner).send("atlases/other/submissions")
    assert code(refused) == (429, "too_fast")
    assert 20 < int(refused["Retry-After"]) < 40
    assert api(rival).send().status_code == 202
    clock("03-01 12:01:10")
    assert api(owner).send().status_code == 202


def test_a_session_can_read_but_never_write(atlas, upload, as_user, owner):
    address, browser = f"/api/v1/submissions/{upload(atlas).submission_id}", as_user(owner)
    assert browser.get("/api/v1/atlases/suite/submissions").json()["count"] == 1
    assert code(browser.delete(address)) == (401, "no_token")
    assert not Submission.objects.get().withdrawn


def test_a_kinds_own_options_are_fields(api, make_atlas, owner, worker):
    make_atlas({"q.jsonl": json_lines(GRID_QUESTIONS)})
    rows = json_lines({"k": key, "out": {"text": text}} for key, text in GRID_ANSWERS.items())
    sent = api(owner).send(content=rows, file_name="a.jsonl", id_field="k", answer_field="out.text").json()
    worker.work()
    assert api().get(f"submissions/{sent['id']}").json()["score"] == pytest.approx(1 / 3)
    assert api(owner).send(content=rows, file_name="a.jsonl", options="id_field=k").status_code == 400


def test_private_results_join_the_report_at_the_reveal(api, make_atlas, score, owner, superuser):
    atlas = make_atlas(private_cases=PRIVATE)
    address = f"submissions/{score(atlas, OVERFIT).submission_id}"
    report = api(owner).get(f"{address}/report").json()
    assert (len(report["cases"]), "private" in report, api(owner).get(address).json()["private"]) == (
        4,
        False,
        None,
    )
    assert code(api(owner).get("atlases/suite/board?pool=private")) == (403, "hidden")
    reveal.ask_for_reveal(atlas, superuser)
    assert api().get(f"{address}/report").json()["private"]["score"] == 0
    assert [
        api().get(f"atlases/suite/board?pool={pool}").json()["items"][0]["score"] for pool in ("", "public")
    ] == [0, 1]


def test_a_page_of_the_board_carries_its_ranks_over(api, atlas, upload, settle):
    for name, missed in zip("abcd", (0, 1, 1, 2), strict=True):
        settle(upload(atlas, name=name), missed)
    page = api().get("atlases/suite/board?limit=2&offset=2").json()
    assert ([(row["rank"], row["name"]) for row in page["items"]], page["count"]) == ([(2, "c"), (4, "d")], 4)


def test_a_token_is_shown_once_stored_hashed_and_revoked(api, as_user, owner):
    browser = as_user(owner)
    secret = words(press(browser, "/accounts/", "Make a token", name="CI"), "#secret")[0].partition("=")[2]
    assert secret not in browser.get("/accounts/").text + json.dumps(
        list(Token.objects.values()), default=str
    )
    assert api(token=secret).get("atlases").status_code == 200
    confirm(press(browser, "/accounts/", "Revoke CI"))
    assert code(api(token=secret).get("atlases")) == (401, "bad_token")


def test_the_docs_page_lists_every_route_and_loads_nothing_from_elsewhere(api):
    document, page = api().get("openapi.json").json(), soup(api().get("docs"))
    assert {code.text for code in page.select("summary code")} == set(document["paths"])
    assert all(
        (each.get("src") or each["href"]).startswith(("/", "#")) for each in page.select("[src], [href]")
    )


def test_a_badge_follows_its_entry(make_atlas, upload, settle, rival, client):
    atlas = make_atlas(title="<R&D>")
    first = settle(upload(atlas), missed=2)
    settle(upload(atlas, owner=rival), missed=1)
    address = f"{first.submission.get_absolute_url()}badge.svg"

    def said():
        return ElementTree.fromstring(client.get(address).content).find("{*}title").text

    assert said() == "<R&D>: 0.5000 · rank 2 of 2"
    settle(upload(atlas))
    assert said() == "<R&D>: 1.0000 · rank 1 of 2"
