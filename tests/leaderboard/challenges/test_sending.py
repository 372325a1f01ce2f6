import json
import threading

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connections

from leaderboard.challenges.models import Challenge, Trial
from leaderboard.services import moderation
from leaderboard.worker.process import WorkerProcess
from tests.leaderboard.challenges.conftest import TAB
from tests.leaderboard.walking import everything_seen, never_seen
from tests.support import (
    GRID_QUESTIONS,
    MISSES_QUIET,
    accepting,
    confirm,
    eventually,
    json_lines,
    press,
    soup,
    zipped,
)

FOLDERS = {
    "index.json": json.dumps(
        {
            "cases": [
                {"id": "a", "family": "pair", "valid": True, "path": "a", "anchor": "7"},
                {"id": "b", "family": "single", "valid": False, "path": "b.json"},
            ]
        }
    ),
    "a/x.txt": "good",
    "a/in/y.txt": "7",
    "b.json": "bad",
}


def verdicts(client, number=1):
    rows = soup(client.get(f"{TAB}{number}/")).select("#trials .entry")
    return {row.a.text: [chip.text for chip in row.select(".chip")] for row in rows}


def test_a_challenge_shows_which_entries_it_fools(challenged, score, send, worker, as_user, rival):
    atlas = challenged()
    score(atlas, name="strict"), score(atlas, MISSES_QUIET, name="lax")
    score(atlas, accepting("text.startswith('good') or 1 / 0"), name="raises")
    assert "So far it has fooled 0 of 3" in send("bad\r\nand quiet ").text
    worker.work()
    assert Challenge.objects.get().case.content == b"bad\nand quiet "
    assert verdicts(as_user(rival)) == {
        "strict": ["rejected"],
        "raises": ["crashed"],
        "lax": ["accepted", "fooled"],
    }


def test_a_crash_fools_an_entry_where_the_rules_make_it_wrong(
    challenged, score, send, worker, as_user, rival
):
    score(challenged(rules={"crash_is_wrong": "true"}), accepting("1 / 0"))
    send("bad"), worker.work()
    assert verdicts(as_user(rival)) == {"mine": ["crashed", "fooled"]}


def test_only_the_top_ten_are_run(challenged, upload, settle, send):
    atlas = challenged()
    for number in range(12):
        settle(upload(atlas, name=f"{number}"), missed=2 if number < 2 else 0)
    send("bad")
    assert [trial.submission.name for trial in Trial.objects.all()] == [f"{n}" for n in range(2, 12)]


def test_a_folder_reaches_the_program_with_its_family_and_anchor(challenged, score, send, worker):
    source = "def verify(path, case): print(open(path + '/in/y.txt').read(), case['family'], case['anchor'])"
    score(challenged(FOLDERS), source, track="anchored")
    archive = SimpleUploadedFile("case.zip", zipped({"top/x.txt": "good", "top/in/y.txt": "8"}))
    assert "upload an archive" in send("good", type="pair: a folder").text
    send(file=archive, type="pair: a folder", anchor="9"), worker.work()
    assert Trial.objects.get().output.endswith("8 pair 9")


def test_refusals(challenged, send, settings, rival):
    settings.LIMITS = settings.LIMITS.but(challenge_kb=1, challenges_a_day=2)
    atlas = challenged()
    assert "Either paste the case or upload it" in send().text
    assert "Either paste" in send("x", file=SimpleUploadedFile("x", b"x")).text
    assert "is required" in send("x", why=" ").text
    assert "larger than the limit of 1 KB" in send(file=SimpleUploadedFile("x", b"x" * 1025)).text
    assert "in the atlas already, as valid/plain/1" in send("good 1").text
    assert "signed out" in send("x", user=None).text
    assert not Challenge.objects.exists()
    assert "0 bytes" in send(file=SimpleUploadedFile("empty", b"")).text
    assert "sent already, as challenge 1" in send(file=SimpleUploadedFile("empty", b"")).text
    assert "⟨\\x00⟩⟨0xff⟩" in send(file=SimpleUploadedFile("x", b"\0\xff" * 512)).text
    assert "2 challenges here in 24 hours" in send("third").text
    atlas.members.create(user=rival, banned_for="Spam.")
    assert "banned by an organiser: Spam." in send("third").text


@pytest.mark.parametrize(
    ("change", "status", "message"),
    [
        ({"takes_challenges": False}, 400, "have not turned challenges on"),
        ({"archived": True}, 400, "archived"),
        ({"daily_quota": 3}, 404, ""),
        ({"results_hidden": True}, 404, ""),
        ({"team_size": 2}, 404, ""),
    ],
)
def test_a_stale_form_is_refused_when_challenges_are_off(challenged, as_user, rival, change, status, message):
    atlas = challenged()
    type(atlas).objects.update(**change)
    reply = as_user(rival).post(TAB, {"text": "x", "label": "valid", "why": "y"})
    assert (reply.status_code, message in reply.text, Challenge.objects.count()) == (status, True, 0)


def test_they_are_off_until_an_organiser_turns_them_on(make_atlas, as_user, rival, superuser):
    atlas = make_atlas()
    assert TAB not in as_user(rival).get("/atlases/suite/").text
    assert as_user(rival).post(f"{TAB}manage/", {"do": "on"}).status_code == 403
    as_user(superuser).post(f"{TAB}manage/", {"do": "on"})
    assert TAB in as_user(rival).get("/atlases/suite/").text
    type(atlas).objects.update(takes_challenges=False, total_quota=1)
    assert "a competition" in as_user(superuser).post(f"{TAB}manage/", {"do": "on"}, follow=True).text
    make_atlas({"q.jsonl": json_lines(GRID_QUESTIONS)}, slug="grids")
    assert as_user(superuser).get("/atlases/grids/challenges/").status_code == 404


def test_a_match_with_a_hidden_case_is_told_to_organisers_alone(
    challenged, send, review, as_user, owner, organiser
):
    challenged(visibility="closed")
    assert not send("bad loud 1").select(".notice")
    assert not send("bad loud 1", user=owner).select(".notice")
    assert "repeats" not in as_user(owner).get(TAB).text
    page = soup(as_user(organiser).get(f"{TAB}1/"))
    assert "invalid/loud/1" in page.select_one("#repeat").text
    assert "challenge 2" in page.select_one("#twins").text
    assert "in the atlas already" in review(1, "invalid").text


@pytest.mark.slow
def test_the_walk_shows_each_reader_only_what_they_may(
    challenged, score, send, review, worker, as_user, owner, rival, organiser
):
    atlas = challenged(visibility="closed")
    run = score(atlas, accepting("print('output-mark'.upper()) or True"))
    send("TAKEN-MARK", why="TAKEN-WHY-MARK"), send("WAITING-MARK", why="WAITING-WHY-MARK")
    review(1, "invalid", "REASON-MARK"), worker.work()
    as_user(organiser).post("/atlases/suite/versions/2/", {"do": "publish"})
    queries = [{"id": "invalid/challenges/1"}]
    finders = {"TAKEN-MARK", "TAKEN-WHY-MARK", "WAITING-MARK", "WAITING-WHY-MARK", "REASON-MARK"}

    def seen(user):
        text = everything_seen(as_user(user), queries)
        assert "invalid/challenges/1" in text
        return {mark for mark in (*finders, "OUTPUT-MARK") if mark in text}

    assert (seen(None), seen(owner), seen(rival)) == (set(), set(), finders)
    assert never_seen(as_user(organiser), {*finders, "OUTPUT-MARK"}) == set()
    moderation.share_output(run.submission, shared=True)
    assert "OUTPUT-MARK" in as_user(rival).get(f"{TAB}2/").text
    type(atlas).objects.update(visibility="open")
    assert seen(None) == {"TAKEN-MARK", "TAKEN-WHY-MARK", "OUTPUT-MARK"}


def test_peoples_text_stays_text(challenged, score, send, review, worker, as_user, organiser):
    text = '"><x-planted y="</pre></textarea>'
    score(challenged(), accepting("print(text) or True"), name=text)
    send(text, why=text), review(1, "valid", text), worker.work()
    for address in (TAB, f"{TAB}1/"):
        page = soup(as_user(organiser).get(address))
        assert (text in page.text, page.select("x-planted")) == (True, [])


def test_without_a_sandbox_a_case_waits_until_it_is_released(
    challenged, upload, settle, send, superuser, as_user
):
    settle(upload(challenged(), trusted=True))
    (bare := WorkerProcess()).poll()
    assert "No worker with a sandbox" in send("bad").text
    send("worse", user=superuser), bare.work()
    assert [trial.status for trial in Trial.objects.all()] == ["queued", "queued"]
    first, second = Challenge.objects.order_by("pk")
    assert as_user(first.finder).post(f"{first.get_absolute_url()}release/").status_code == 403
    confirm(press(as_user(superuser), second.get_absolute_url(), "Run it without a sandbox"))
    bare.work()
    assert [trial.status for trial in Trial.objects.all()] == ["queued", "done"]


def test_a_trial_takes_no_slot_from_submissions(
    transactional_db, challenged, upload, settle, score, send, worker
):
    atlas = challenged()
    settle(upload(atlas, accepting("__import__('time').sleep(20)")))
    send("one"), send("two")
    (thread := threading.Thread(target=lambda: (worker.work(), connections.close_all()))).start()
    try:
        eventually(Trial.objects.filter(status="running").exists)
        assert score(atlas).status == "scored"
        assert [trial.status for trial in Trial.objects.all()] == ["running", "queued"]
    finally:
        worker.stopping.set()
        thread.join()
    assert [trial.status for trial in Trial.objects.all()] == ["queued", "queued"]


def test_a_hunts_findings_join_the_list_unlabelled(challenged, as_user, organiser, rival, review):
    challenged(FOLDERS)
    answers = {"accepted_by": ["one"], "rejected_by": ["other"]}
    findings = [{"file": "f/1", "origin": "a"}, {"file": "f/2.json"}, {"file": "f/3.json"}]
    files = {"f/1/x.txt": "odd", "f/2.json": "new", "f/3.json": "bad"}

    def upload(files, findings, user=organiser):
        report = {"report.json": json.dumps({"findings": [each | answers for each in findings]})}
        archive = zipped(
            {f"found/{name}": text for name, text in (files | (report if findings else {})).items()}
        )
        form = {"do": "hunt", "findings": SimpleUploadedFile("found.zip", archive)}
        return as_user(user).post(f"{TAB}manage/", form, follow=True)

    assert upload(files, findings, rival).status_code == 403
    assert "has no report.json" in upload(files, []).text
    assert "lacks" in upload(files, [*findings, {"file": "../../etc/passwd"}]).text
    assert "another atlas" in upload(files | {"x.toml": ""}, [*findings, {"file": "x.toml"}]).text
    assert (
        "2 findings for review. These were left out: f/3.json is in the atlas" in upload(files, findings).text
    )
    assert "Added 0 findings" in upload(files, findings).text
    folder, file = Challenge.objects.order_by("number")
    assert (folder.label, folder.case.files, folder.case.anchor) == ("unlabelled", {"x.txt": b"odd"}, "7")
    assert (file.case.type, "accepted by one" in file.why) == ((".json", "single"), True)
    assert "by organiser, with minrank hunt" in review(2, "valid").select_one("#accepted").text
