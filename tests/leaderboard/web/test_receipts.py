"""A receipt's command, run as it is printed."""

import json
import os
import subprocess
import sys
from pathlib import Path

from leaderboard.atlases.models import AtlasVersion
from leaderboard.atlases.models.version import _outline
from leaderboard.submissions.models import Run
from tests.scoring.verifiers.suites.test_built_in_recipes import SUITES, TOML
from tests.support import GRID_ANSWERS, GRID_QUESTIONS, MISSES_QUIET, PERFECT, SUITE, json_lines, soup


def reproduced(client, run, folder):
    """The report of the receipt's command, run on what the site's own links give."""
    page = soup(client.get(run.submission.get_absolute_url()))
    for link in page.select("#receipt a[download]"):
        reply = client.get(link["href"])
        (path := Path(folder, link["download"])).parent.mkdir(exist_ok=True)
        path.write_bytes(reply.getvalue())
    command = page.select_one("#command").text + " --json"
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    done = subprocess.run(
        command, shell=True, cwd=folder, capture_output=True, env=os.environ | {"PATH": path}
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_receipts_command_gives_both_scores_again(make_atlas, score, as_user, superuser, tmp_path):
    files = {f"tests/{name}": text for name, text in SUITE.items()} | {"valid/stray.txt": ""}
    fields = {"root": "tests", "only": "valid\ninvalid", "private_share": 0.5, "program_seconds": 7}
    atlas = make_atlas(files, rules={"reject_returncodes": "1"}, **fields)
    run = score(
        atlas, "grep -qv loud $1", file_name="-it's.sh", options={"command": 'sh "./-it\'s.sh" {path}'}
    )
    report = reproduced(as_user(superuser), run, tmp_path)
    assert (report["digest"], report["score"]) == (atlas.version.outline.digest, run.score)
    assert report["private"]["score"] == run.private_score != run.score


def test_a_receipt_covers_answers_made_for_an_older_version(
    make_atlas, add_version, score, worker, as_user, superuser, tmp_path
):
    atlas = make_atlas({"q.jsonl": json_lines(GRID_QUESTIONS)})
    score(atlas, json.dumps(list(GRID_ANSWERS.values())), file_name="answers.json")
    add_version(atlas, {"q.jsonl": json_lines(GRID_QUESTIONS[:0:-1][:2] + GRID_QUESTIONS[:1])})
    worker.work()
    run = Run.objects.live().get()
    assert reproduced(as_user(superuser), run, tmp_path)["score"] == run.score == 0.5


def test_a_receipt_keeps_the_rules_of_a_version_that_was_stored_before_recipes_had_any(
    make_atlas, score, as_user, superuser, tmp_path
):
    atlas = make_atlas(SUITES[TOML], rules={"output": "none"})
    run = score(atlas, PERFECT)
    stored = atlas.version.outline_json | {"revision": "1", "rules": {}}
    AtlasVersion.objects.update(outline_json=stored, rules={})
    _outline.cache_clear()
    assert reproduced(as_user(superuser), run, tmp_path)["score"] == run.score == 1


def test_an_entrant_reproduces_an_open_books_score(make_atlas, score, as_user, owner, tmp_path):
    run = score(make_atlas(visibility="open"), MISSES_QUIET)
    assert reproduced(as_user(owner), run, tmp_path)["score"] == 0.75
