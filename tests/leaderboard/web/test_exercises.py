import json
import re
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from leaderboard.services.reveal import ask_for_reveal, awaited
from leaderboard.services.submissions import retry
from leaderboard.submissions.admission import attempts
from leaderboard.submissions.models import Run, Submission, Worker
from scoring.core.cases import Pool
from scoring.core.languages import LANGUAGES, language_of
from scoring.evaluation.registry import installed_revisions
from tests.in_process import minrank
from tests.scoring.verifiers.helpers import system_tool
from tests.support import ROOT, folder, unzipped, words

SOLUTIONS = {language_of(path.name): path for path in (ROOT / "tests/scoring/verifiers/solutions").iterdir()}
EXERCISE = {
    "problem.yaml": "limits: {time_limit: 7}",
    "statement/problem.en.md": "Repeat the riddle.",
    "submissions/accepted/a.py": "hidden-solution",
    "data/sample/1.in": "shown-input",
    "data/sample/1.ans": "shown-answer",
    "data/secret/1.in": "hidden-input",
    "data/secret/1.ans": "hidden-answer",
    "checker.py": "def check(given, output, expected): return False, 'wanted ' + expected  # hidden-checker",
}
FAILS_ON_SECRET = EXERCISE | {
    "checker.py": "def check(a, output, c): return output == c or {'shown-input': output[:-1] == a}[a]"
}


@pytest.fixture
def send(as_user, owner, worker):
    def send(name, source):
        file = SimpleUploadedFile(name, source.encode())
        as_user(owner).post("/atlases/suite/submit/", {"file": file}, follow=True)
        worker.work()
        return Run.objects.latest("pk")

    return send


def all_that_is_shown(client, run, *, api=True):
    result, board = run.submission.get_absolute_url(), "/atlases/suite/"
    pages = ["/", result, board, *(board + tab for tab in ("cases/", "heatmap/", "submit/"))]
    with run.version.open_pack() as pack:
        pages += [f"{page}case/?id={case}" for page in (result, board) for case in pack.ids]
    if api:
        pages += [f"/api/v1/submissions/{run.submission_id}{end}" for end in ("", "/report", "/cases.json")]
        pages += [f"/api/v1/atlases/suite/{name}.json" for name in ("board", "cases", "submissions")]
    pages += [f"{page}{'&' if '?' in page else '?'}pool=private" for page in pages]
    return " ".join(client.get(page).getvalue().decode() for page in pages)


@pytest.mark.slow
@pytest.mark.parametrize("language", LANGUAGES, ids=lambda each: each.name)
def test_a_right_and_a_wrong_solution_through_the_form(make_atlas, send, reference_suites, language):
    system_tool(language.tool)
    make_atlas(reference_suites / "oddecho.zip", program_memory_mb=256)
    name, source = SOLUTIONS[language].name, SOLUTIONS[language].read_text()
    right, wrong = send(name, source), send(name, source.replace("% 2", "% 3").replace("1::2", "1::3"))
    assert (right.message, right.score) == ("", 1)
    # With one or two words, both solutions print the first alone.
    assert dict(wrong.report.totals.counts) == {"right_output": 2, "wrong_output": 16}


def test_an_entrant_sees_an_open_case_whole_and_nothing_of_a_closed_one(make_atlas, send, as_user, owner):
    make_atlas(EXERCISE)
    run, client = (
        send("a.py", "import sys; x = input(); print(x, 1); print(x, 2, file=sys.stderr)"),
        as_user(owner),
    )
    address = run.submission.get_absolute_url()
    sample = client.get(f"{address}case/", {"id": "sample/1"}).text
    for part in ("shown-input 1", "shown-input 2", "wanted shown-answer", "Difference", "Expected output"):
        assert part in sample
    pages = [address, f"{address}case/?id=secret/1", "/atlases/suite/", "/atlases/suite/submit/"]
    pages += [f"/api/v1/submissions/{run.submission_id}/report", "/atlases/suite/case/?id=secret/1"]
    for page in map(client.get, pages):
        assert (page.status_code, "hidden-" in page.text) == (200, False)
    files = unzipped(b"".join(client.get("/atlases/suite/open-cases/").streaming_content))
    assert files["sample/1.ans"] == b"shown-answer"
    assert b"hidden-" not in b"".join(files.values())
    assert run.conditions["limits"]["program_seconds"] == 7


def test_a_broken_checker_costs_nothing_and_a_mended_one_judges_again(
    make_atlas, add_version, send, worker, as_user, owner, superuser
):
    atlas = make_atlas(EXERCISE | {"checker.py": "def check(a, output, c): return {c: True}[output]"})
    run = send("a.py", "print(input())")
    assert (run.status, run.score, attempts(atlas, (owner.pk,)).count()) == ("failed", None, 0)
    mine, theirs = (as_user(user).get(run.submission.get_absolute_url()).text for user in (owner, superuser))
    assert "checker.py failed" in mine
    assert ("KeyError" in mine, "KeyError" in theirs) == (False, True)
    for score, right in enumerate(("output == c", "output[:-1] == a")):
        add_version(atlas, EXERCISE | {"checker.py": f"def check(a, output, c): return {right}"})
        worker.work()
        assert Run.objects.live().get().score == score


def test_only_the_first_checker_failures_are_free_and_they_stay_so(
    make_atlas, add_version, send, worker, as_user, owner, monkeypatch
):
    monkeypatch.setattr("leaderboard.submissions.admission.FREE_CHECKER_FAILURES", 1)
    atlas = make_atlas(FAILS_ON_SECRET, total_quota=1)
    free, paid, refused = (send("a.py", f"print({n})") for n in range(3))
    assert (free.status, paid.status, refused) == ("failed", "failed", paid)
    assert "and later ones do" in as_user(owner).get(free.submission.get_absolute_url()).text
    add_version(atlas, EXERCISE)
    worker.work()
    assert Run.objects.live().filter(status="scored").count() == 2
    assert list(attempts(atlas, (owner.pk,))) == [paid.submission]


def test_a_checker_failure_stays_free_when_it_is_tried_again(make_atlas, send, owner, superuser):
    atlas = make_atlas(FAILS_ON_SECRET)
    assert retry([send("a.py", "print(1)")], superuser) == 1
    assert not attempts(atlas, (owner.pk,))


def test_only_organisers_learn_that_a_checker_failed_on_a_private_case(
    make_atlas, add_version, send, worker, as_user, owner, superuser
):
    atlas = make_atlas(FAILS_ON_SECRET, private_cases="secret/1")
    run, organiser = send("a.py", "print(input())"), as_user(superuser)
    assert (run.status, run.score, run.private_score) == ("scored", 1, 0)
    assert not re.search("unjudged|not judged|hidden-|KeyError", all_that_is_shown(as_user(owner), run))
    address = f"{run.submission.get_absolute_url()}?pool=private"
    assert address in organiser.get("/atlases/suite/manage/").text
    assert re.findall("KeyError|It failed on every case", organiser.get(address).text) == ["KeyError"]
    atlas.refresh_from_db()
    assert "a mended checker" in awaited(atlas)[0]
    add_version(atlas, EXERCISE | {"checker.py": "def check(a, b, c): return b in (a + '\\n', c)"})
    worker.work()
    atlas.refresh_from_db()
    assert (Run.objects.live().get().private_score, awaited(atlas)) == (1, [])


def test_marks_are_not_final_while_a_checker_has_failed_on_a_private_case(
    make_atlas, send, as_user, superuser
):
    atlas = make_atlas(FAILS_ON_SECRET, private_cases="secret/1")
    send("a.py", "print(input())")
    ask_for_reveal(atlas, superuser, at_once=True)
    [row] = json.loads(as_user(superuser).get("/api/v1/atlases/suite/marks.json").getvalue())
    assert (row["state"], row["basis"]) == ("scoring failed", "provisional, on private cases")


@pytest.mark.parametrize("ending", ["exit(77)", "pass"])
def test_nothing_but_its_verdict_is_shown_of_a_closed_or_private_case(
    make_atlas, send, as_user, owner, superuser, ending
):
    """With no sample, so that the first wrong case, which follows a hint, is a closed one."""
    files = {name.replace("sample/1", "secret/2"): text for name, text in EXERCISE.items()}
    atlas = make_atlas({k: v.replace("shown", "hidden") for k, v in files.items()}, private_cases="secret/2")
    run = send("a.py", f"import sys; x = input(); print(x); print(x, file=sys.stderr); {ending}")
    secret = r"hidden-(?:input|answer)|code 77|bytes in \d|\"seconds\": ?[\d.]"
    assert re.search(secret, all_that_is_shown(as_user(superuser), run))
    assert not re.findall(secret, all_that_is_shown(as_user(owner), run))
    ask_for_reveal(atlas, superuser, at_once=True)
    assert not re.findall(secret, all_that_is_shown(as_user(owner), run))


def test_subtasks_are_sides_in_both_pools_and_samples_are_none(make_atlas, send, as_user, owner, tmp_path):
    files = {f"{n}.{end}": "1" for n in ("sample1", "a/1", "a/2", "b/1", "b/2") for end in ("in", "out")}
    files = {name: text * number for number, (name, text) in enumerate(files.items(), start=1)}
    atlas = make_atlas(files, rules={"sides": "family"}, private_share=0.5)
    assert atlas.version.outline.of(Pool.PRIVATE).sides == [("a", 1), ("b", 1)]
    run, client = send("a.py", "x = input(); print(x + '1' * (x != '1'))"), as_user(owner)
    assert (run.score, run.private_score, run.report.totals.counts["wrong_output"]) == (1, 1, 1)
    assert not re.findall(r"(?i)verifier|\b(?:in)?valid\b|\bsound", all_that_is_shown(client, run, api=False))
    assert "solution.py" in client.get("/atlases/suite/example/")["Content-Disposition"]
    samples = unzipped(b"".join(client.get("/atlases/suite/open-cases/").streaming_content))
    assert minrank("check", folder(tmp_path / "samples", samples)).stdout


def test_the_command_that_reproduces_a_run_has_the_organisers_limit(make_atlas, send, as_user, owner):
    make_atlas(EXERCISE, program_seconds=30)
    page = as_user(owner).get(send("a.py", "print(1)").submission.get_absolute_url())
    assert "--timeout 30" in words(page, "#receipt")[0]


def test_organisers_read_that_it_is_an_exercise(make_atlas, as_user, superuser):
    [shown] = words(as_user(superuser).get(make_atlas(EXERCISE).version.get_absolute_url()))
    assert ("Exercise, at revision" in shown, "verifiers" in shown.lower()) == (True, False)


def test_a_compile_error_is_for_its_owner_and_costs_no_attempt(make_atlas, send, as_user, owner, client):
    system_tool("gcc")
    atlas, run = make_atlas(EXERCISE), send("a.c", "int main() { return my_secret; }")
    assert "my_secret" in as_user(owner).get(run.submission.get_absolute_url()).text
    assert "my_secret" not in client.get(run.submission.get_absolute_url()).text
    assert not attempts(atlas, (owner.pk,))


def test_a_compiler_is_wanted_on_the_workers(make_atlas, as_user, owner, worker, upload):
    atlas, client = make_atlas(EXERCISE), as_user(owner)
    worker.platform = "Linux on x86_64, with Python 3.11.2"
    worker.poll()
    assert "Go .go Not installed on this site." in words(client.get("/atlases/suite/submit/"))[0]
    refused = client.post("/atlases/suite/submit/", {"file": SimpleUploadedFile("a.go", b"package main")})
    assert "This site cannot run Go" in refused.text
    assert not Submission.objects.exists()
    Worker.objects.create(
        name="other", platform="Linux, with Go 1.22", revisions=installed_revisions(), seen_at=timezone.now()
    )
    assert "Go .go Go 1.22: go build" in words(client.get("/atlases/suite/submit/"))[0]
    upload(atlas, "package main", file_name="a.go")
    assert worker.claim() is None


def test_the_statement_is_the_description_once_the_atlas_opens_unless_it_has_its_own(make_atlas, client):
    atlas = make_atlas(EXERCISE)

    def shown(**fields):
        type(atlas).objects.update(**fields)
        pages = ("/", "/atlases/suite/", "/atlases/suite/submit/", "/api/v1/atlases/suite")
        return ["Repeat the riddle." in client.get(page).text for page in pages]

    assert all(shown(description=""))
    assert "you have 7 s" in client.get("/atlases/suite/submit/").text
    assert not any(shown(description="My own"))
    assert not any(shown(description="", opens_at=timezone.now() + timedelta(days=1)))
