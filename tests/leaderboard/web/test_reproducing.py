"""The commands of receipts, cases' pages and bug reports, run as they are printed."""

import json
import os
import re
import shlex
from itertools import takewhile
from pathlib import Path
from unittest import mock

import pytest
from markdown_it import MarkdownIt

from leaderboard.atlases.models import AtlasVersion
from leaderboard.atlases.models.version import _outline
from leaderboard.submissions.models import Run
from scoring.sandbox.packages import Packages
from tests.in_process import shell
from tests.leaderboard.web import contests
from tests.scoring.verifiers.programs.test_wheels import wheel
from tests.scoring.verifiers.suites.test_built_in_recipes import SUITES, TOML
from tests.support import (
    GRID_ANSWERS,
    GRID_QUESTIONS,
    MISSES_QUIET,
    PERFECT,
    SUITE,
    folder,
    indexed,
    json_lines,
    soup,
    write,
    zipped,
)

HOME, API = "/atlases/suite/", "/api/v1/atlases/suite/"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")


def run_it(command):
    limits = takewhile(lambda word: word != "minrank", shlex.split(command))
    with mock.patch.dict(os.environ, [each.split("=") for each in limits]):
        return json.loads(shell(f"{command.strip()} --json"))


def command_on(client, address, within):
    """With the files that it links to, under the names that it gives them."""
    page = soup(client.get(address)).select_one(within)
    for link in page.select("a[download]"):
        write(Path(link["download"]), client.get(link["href"]).getvalue())
    return page.select_one("#command").text


def reproduced(client, run):
    return run_it(command_on(client, run.submission.get_absolute_url(), "#receipt"))


def bug_report(client, run, case):
    """Its text and its command, once the files that it names are here."""
    page = soup(client.get(f"{HOME}case/", {"id": case, "track": run.track}))
    text = page.select_one(f"#entry-{run.submission_id} .bug-report pre").text
    for name, address in re.findall("^- `(.*)` is <(.*)>$", text, re.MULTILINE):
        write(Path(name), client.get(address).getvalue())
    return text, [token.content for token in MarkdownIt().parse(text) if token.type == "fence"][-1]


def verdict(command):
    [case] = run_it(command)["cases"]
    return case["verdict"]


def test_a_receipts_command_gives_both_scores_again(make_atlas, score, as_user, superuser):
    files = {f"tests/{name}": text for name, text in SUITE.items()} | {"valid/stray.txt": ""}
    fields = {"root": "tests", "only": "valid\ninvalid", "private_share": 0.5, "program_seconds": 7}
    atlas = make_atlas(files, rules={"reject_returncodes": "1"}, **fields)
    run = score(
        atlas, "grep -qv loud $1", file_name="-it's.sh", options={"command": 'sh "./-it\'s.sh" {path}'}
    )
    report = reproduced(as_user(superuser), run)
    assert (report["digest"], report["score"]) == (atlas.version.outline.digest, run.score)
    assert report["private"]["score"] == run.private_score != run.score


def test_a_receipt_covers_answers_made_for_an_older_version(
    make_atlas, add_version, score, worker, as_user, superuser
):
    atlas = make_atlas({"q.jsonl": json_lines(GRID_QUESTIONS)})
    score(atlas, json.dumps(list(GRID_ANSWERS.values())), file_name="answers.json")
    add_version(atlas, {"q.jsonl": json_lines(GRID_QUESTIONS[:0:-1][:2] + GRID_QUESTIONS[:1])})
    worker.work()
    run = Run.objects.live().get()
    assert reproduced(as_user(superuser), run)["score"] == run.score == 0.5


def test_a_receipt_keeps_the_rules_of_a_version_that_was_stored_before_recipes_had_any(
    make_atlas, score, as_user, superuser
):
    atlas = make_atlas(SUITES[TOML], rules={"output": "none"})
    run = score(atlas, PERFECT)
    stored = atlas.version.outline_json | {"revision": "1", "rules": {}}
    AtlasVersion.objects.update(outline_json=stored, rules={})
    _outline.cache_clear()
    assert reproduced(as_user(superuser), run)["score"] == run.score == 1


def test_an_entrant_reproduces_an_open_books_score(make_atlas, score, as_user, owner):
    run = score(make_atlas(visibility="open"), MISSES_QUIET)
    assert reproduced(as_user(owner), run)["score"] == 0.75


CHECK = """
import sys, time
text = open(sys.argv[1]).read()
if text == "slow":
    time.sleep(5)
sys.exit({"odd": 3, "good": 0, "slow": 0}.get(text, 0 if sys.argv[2:] == ["lax"] else 1))
"""
ON_TWO_TRACKS = indexed(
    *({"id": text, "valid": True, "text": text, "visibility": "open"} for text in ("good", "slow")),
    *({"id": text, "valid": False, "text": text, "visibility": "open"} for text in ("bad", "odd")),
    {"id": "anchored", "valid": False, "text": "other", "anchor": "lax", "visibility": "open"},
    {"id": "closed", "valid": False, "text": "secret"},
)


def test_a_bug_report_has_the_entrys_command_and_track_and_the_atlass_limits_and_rules(
    make_atlas, score, as_user, owner, client
):
    rules = {"reject_returncodes": "1", "crash_is_wrong": "true"}
    atlas, command = (
        make_atlas(ON_TWO_TRACKS, program_seconds=1, rules=rules),
        "python3 check.py {path} {anchor}",
    )
    run = score(atlas, CHECK, options={"command": command}, track="anchored")
    for case, wrong in (("slow", "false_alarm"), ("odd", "missed"), ("anchored", "missed")):
        assert verdict(bug_report(as_user(owner), run, case)[1]) == wrong

    text, theirs = bug_report(client, run, "anchored")
    assert "check.py" not in text
    assert "Add `--option command=…` as the entry had it" in text
    assert f"{HOME}case/?track=anchored&id=anchored>" in text
    mended = (
        f"{theirs.strip().replace('SUBMISSION', 'check.py')} --option {shlex.quote(f'command={command}')}"
    )
    assert verdict(mended) == "missed"


def test_a_bug_report_has_the_entrys_packages_and_the_recipes_rules(
    make_atlas, score, as_user, owner, client, monkeypatch
):
    atlas, entry = make_atlas(SUITES[TOML], visibility="open"), {"check.py": "from rule import verify"}
    wheels = {
        f"wheels/rule-{number}-py3-none-any.whl": wheel(
            files={"rule.py": f"def verify(path): return {accepts}"},
            version=number,
            metadata="Metadata-Version: 2.1\n",
        )
        for number, accepts in (("1.0", True), ("2.0", False))
    }
    pins = Packages(pip=["rule"]).pinned({"rule": "1.0"})
    run = score(atlas, zipped(entry | dict([*wheels.items()][:1])), file_name="a.zip", packages=pins)
    case = next(
        each["id"] for each in client.get(f"{API}cases").json()["items"] if "invalid" not in each["id"]
    )
    assert verdict(bug_report(as_user(owner), run, case)[1]) == "wrong_output"

    text, command = bug_report(client, run, case)
    folder(Path("SUBMISSION"), entry | {"minrank.toml": re.findall("`(pip = .*?)`", text)[0]})
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder(Path.cwd(), wheels) / "wheels"))
    assert verdict(command) == "wrong_output"


def test_open_cases_that_make_no_atlas_are_not_offered_as_one(make_atlas, score, as_user, superuser, client):
    cases = {"id": "a", "valid": False, "text": "quiet", "visibility": "open"}, {"id": "b", "valid": True}
    run = score(make_atlas(indexed(*cases)), MISSES_QUIET)
    assert verdict(bug_report(as_user(superuser), run, "a")[1]) == "missed"
    assert "Only the organisers have the atlas" in bug_report(client, run, "a")[0]


@pytest.mark.parametrize("contest", [contests.Verifiers, contests.Paths, contests.Traces, contests.Labels])
def test_every_kinds_bug_report_and_case_page_give_the_verdict(
    contest, request, make_atlas, score, client, as_user, owner, tmp_path
):
    if contest is contests.Labels:
        request.getfixturevalue("labels_kind")
    contest = contest()
    name, content = contest.atlas(corrected=True)
    atlas = make_atlas(write(tmp_path / name, content), visibility="open")
    name, content = contest.answers(client.get(f"{HOME}{contest.download}/").getvalue(), well=False)
    run = score(atlas, content, file_name=name)
    case = client.get(f"{API}cases").json()["items"][0]
    given, address = case["verdicts"][str(run.submission_id)], f"{HOME}case/?id={case['id']}"
    page = soup(client.get(address))
    assert page.select("#case :is(pre, .picture)")
    assert client.get(page.find("a", string="Download")["href"]).getvalue()
    assert verdict(bug_report(as_user(owner), run, case["id"])[1]) == given
    assert verdict(command_on(client, address, "#reproduce").replace("SUBMISSION", name)) == given


def test_answers_to_closed_cases_are_judged_on_the_whole_atlas_or_left_out(
    make_atlas, score, as_user, superuser, client
):
    rows = [row | ({"visibility": "open"} if row["id"] == "b" else {}) for row in GRID_QUESTIONS]
    run = score(make_atlas({"q.jsonl": json_lines(rows)}), json.dumps(GRID_ANSWERS), file_name="a.json")
    assert verdict(bug_report(as_user(superuser), run, "b")[1]) == "hit_obstacle"
    text, command = bug_report(client, run, "b")
    assert "must answer the open cases alone" in text
    write(Path("b.json"), json.dumps({"b": GRID_ANSWERS["b"]}))
    assert verdict(command.replace("SUBMISSION", "b.json")) == "hit_obstacle"


def test_every_entry_has_a_bug_report_and_its_escapes_are_marked(make_atlas, upload, settle, client):
    cases = {"id": "a", "valid": False, "text": "nul \0, typed \\x00"}, {"id": "b", "valid": True}
    atlas = make_atlas(indexed(*cases), visibility="open")
    for number in range(7):
        settle(upload(atlas, name=f"entry {number}"), missed=1)
    reports = soup(client.get(f"{HOME}case/?id=a")).select(".bug-report pre")
    assert len(reports) == 7
    assert "nul ⟨\\x00⟩, typed \\x00" in reports[-1].text
    assert reports[-1].text.endswith("stands for one character that cannot be shown.")


def test_open_cases_are_judged_by_the_rules_that_were_inferred_from_the_whole_key(
    make_atlas, score, as_user, superuser, client
):
    """Alone, the open answers would be read as labels."""
    rows = [{"id": f"q{n}", "problem": f"Weigh {n}.", "answer": 100 + 7 * n} for n in range(60)]
    rows[:2] = [row | {"answer": 5, "visibility": "open"} for row in rows[:2]]
    atlas, given = make_atlas({"key.jsonl": json_lines(rows)}), {"q0": "5 kg", "q1": "6"}
    run = score(atlas, json.dumps({row["id"]: "1" for row in rows} | given), file_name="a.json")
    assert verdict(bug_report(as_user(superuser), run, "q1")[1]) == "wrong"
    write(Path("b.json"), json.dumps(given))
    command = command_on(client, f"{HOME}case/?id=q0", "#reproduce")
    assert verdict(command.replace("SUBMISSION", "b.json")) == "right"


def test_an_exercises_sample_gives_its_verdict_without_the_closed_cases(make_atlas, score, as_user, owner):
    files = {"problem.yaml": "name: Double\n"}
    for name, number in (("sample/1", 1), ("secret/2", 2)):
        files |= {f"data/{name}.in": f"{number}\n", f"data/{name}.ans": f"{2 * number}\n"}
    run = score(make_atlas(files), "print(int(input()) ** 2)", file_name="square.py")
    assert verdict(bug_report(as_user(owner), run, "sample/1")[1]) == "wrong_output"
