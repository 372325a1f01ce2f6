"""What `minrank publish` scores, and when it scores it again."""

import os
import tomllib

import pytest

from leaderboard.boards.models import Standing
from leaderboard.publishing.board_file import BoardFile
from leaderboard.publishing.building import BoardBuilder
from leaderboard.publishing.export import export_site
from leaderboard.submissions.models import Run, Submission
from scoring.core.errors import InputError, NoSandboxError
from tests.leaderboard.publishing.sites import all_text
from tests.support import PERFECT, SUITE, folder, indexed, perfect_record, write

START = 'title = "T"\n[atlas]\npath = "suite"\n'
ENTRY = '[[entries]]\nname = "a"\npath = "a.py"\n'


@pytest.fixture
def repo(tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    monkeypatch.setenv("MINRANK_DATA", str(tmp_path / "data"))
    return folder(tmp_path / "repo", {"a.py": PERFECT} | {f"suite/{name}": t for name, t in SUITE.items()})


@pytest.fixture
def build(repo, tmp_path):
    def build(text, *, require_sandbox=True, despite_audit=False, unscored=()):
        board, build.said = BoardFile.model_validate(tomllib.loads(text)), []
        builder = BoardBuilder(board, repo, tmp_path, build.said.append)
        atlas = builder.build(require_sandbox=require_sandbox, despite_audit=despite_audit)
        assert builder.unscored == list(unscored)
        return atlas

    return build


def board():
    return [(each.run.score, each.run.isolated) for each in Standing.objects.all()]


def test_an_atlas_is_closed_unless_it_says_so_or_a_built_in_recipe_read_it(build, repo):
    folder(repo / "json/test_parsing", {"y_a.json": "[1]", "n_a.json": "[1"})
    public = START.replace("suite", "json") + 'recipe = "json-test-suite"\n'
    boards = (f'{START}visibility = "open"', START, public, f'{public}visibility = "closed"', public, START)
    assert [build(each).visibility for each in boards] == ["open", "closed"] * 3
    assert any('set visibility = "open"' in line for line in build.said)


def test_a_static_site_has_only_an_exercises_samples(build, repo, sandbox, tmp_path):
    kept = ["data/secret/1.in", "data/secret/1.ans", "submissions/accepted/a.py", "solution/solution.en.md"]
    files = {name: f"kept-back {number}" for number, name in enumerate(kept)}
    files |= {"data/sample/1.in": "1", "data/sample/1.ans": "shown-answer", "statement/problem.md": "Add."}
    files["checker.py"] = "def check(_, output, expected): return output == expected, expected # kept-back"
    folder(repo / "package", files)
    write(repo / "a.py", "import sys; x = input(); print(x, 1); print(x, file=sys.stderr)")
    atlas = build(f"{START.replace('suite', 'package')}{ENTRY}share_output = true")
    export_site(atlas.slug, tmp_path / "site", print)
    shown = all_text(tmp_path / "site")
    assert ("shown-answer" in shown, "kept-back" in shown) == (True, False)


def test_an_error_in_the_audit_is_refused_each_time_unless_it_is_agreed_to(build, repo):
    write(repo / "suite/invalid/same.txt", SUITE["valid/plain/1.txt"])
    for _ in range(2):
        with pytest.raises(InputError, match=r"(?s)audit of suite .*invalid/same.*--despite-audit"):
            build(START)
        assert build(START, despite_audit=True).version.outline.cases == 9


def test_entries_of_one_name_take_nothing_from_each_other(build, repo, sandbox):
    cases = [{"id": f"c{n}", "valid": n == 0, "anchor": "x", "text": f"case {n}"} for n in range(2)]
    folder(repo / "cases", indexed(*cases))
    write(repo / "b.py", "def verify(path): return True")
    text = START.replace("suite", "cases") + ENTRY
    twin = ENTRY.replace('"a"', '"a "').replace("a.py", "b.py")
    first_track = build(f'{text}{ENTRY}track = "anchored"\nshare_output = true').version.outline.tracks[0]
    assert [each.shares_output for each in Submission.objects.all()] == [False, False]
    assert "a: its output is not shown" in build.said[-1]
    refused = [("a", "An earlier entry has this name on this track.")]
    build(f'{text}share_output = true\n{twin}track = "{first_track}"', unscored=refused)
    [ranked] = Submission.objects.filter(withdrawn=False)
    assert (ranked.file_name, ranked.shares_output) == ("a.py", True)


def test_another_release_reads_the_atlas_again_and_only_a_change_makes_a_version(
    build, repo, monkeypatch, tmp_path
):
    def read_as():
        return build(START).version.number, "Reading suite." in build.said

    assert [read_as(), read_as()] == [(1, True), (1, False)]
    monkeypatch.setattr("scoring.__path__", [str(folder(tmp_path / "scoring", {"reader.py": "# New."}))])
    assert [read_as(), read_as()] == [(1, True), (1, False)]
    write(repo / "suite/valid/more.txt", "good, and new")
    assert read_as() == (2, True)


def test_an_entry_is_run_again_when_a_toolchain_changes(build, repo, tmp_path, monkeypatch, sandbox):
    """Its script calls the tool, and the change keeps the file's size and time."""
    tool = write(tmp_path / "tools/bin/judge", '#!/bin/sh\ngrep -q good "$1"\n')
    tool.chmod(0o755)
    monkeypatch.setenv("MINRANK_TOOLCHAINS", str(tmp_path / "tools"))
    write(repo / "a.sh", '#!/bin/sh\njudge "$1"\n')
    text = START + ENTRY.replace("a.py", "a.sh")
    build(text)
    build(text)
    assert (board(), "Scoring a." in build.said) == ([(1, True)], False)

    before = tool.stat()
    tool.write_text(tool.read_text().replace("good", "loud"))
    os.utime(tool, ns=(before.st_atime_ns, before.st_mtime_ns))
    write(repo / "suite/valid/more.txt", "good, and no earlier verdict may be reused beside it")
    build(text)
    assert (board(), Submission.objects.count()) == ([(0, True)], 1)


def test_a_result_with_no_sandbox_needs_the_flag_and_never_passes_for_isolated(
    build, repo, monkeypatch, path_without_bubblewrap, sandbox
):
    write(
        repo / "a.py",
        f"import contextlib\nwith contextlib.suppress(OSError): open('{repo}/ran', 'w')\n{PERFECT}",
    )
    with monkeypatch.context() as patch:
        patch.setenv("PATH", path_without_bubblewrap)
        with pytest.raises(NoSandboxError):
            build(f'{START}{ENTRY}pip = ["not-fetched"]')
        assert not (repo / "ran").exists()
        build(START + ENTRY, require_sandbox=False)
        assert board() == [(1, False)]
        (repo / "ran").unlink()
        write(repo / "suite/valid/more.txt", "good, and a reason to rescore")
        with pytest.raises(NoSandboxError):
            build(START + ENTRY)
        assert not (repo / "ran").exists()
    build(START + ENTRY)
    assert board() == [(1, True)]


def test_a_record_needs_no_sandbox_and_waits_for_no_program_in_the_history(
    build, repo, monkeypatch, path_without_bubblewrap
):
    monkeypatch.setenv("PATH", path_without_bubblewrap)
    write(repo / "a.py", f"open('{repo}/ran', 'w')\n{PERFECT}")
    digest = build(START + ENTRY, require_sandbox=False).version.outline.digest
    (repo / "ran").unlink()

    write(repo / "b.json", perfect_record(digest))
    atlas = build(f'{START}rules.crash_is_wrong = true\n[[entries]]\nname = "b"\npath = "b.json"')
    assert Run.objects.get(version=atlas.version, submission__name="b").score == 1
    assert not (repo / "ran").exists()
