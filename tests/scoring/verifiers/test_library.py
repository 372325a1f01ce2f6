import sys
from pathlib import Path

import pytest

from scoring.verifiers import command_verifier, format_report, load_index, score
from tests.support import eventually, folder, indexed, running


@pytest.fixture
def atlas(tmp_path):
    cases = [
        {"id": "fine", "valid": True},
        {"id": "torn", "valid": False, "defect": "tear", "severity": "high"},
        {"id": "sly", "valid": False, "text": "good, it says"},
        {"id": "blank", "valid": False, "family": "seals", "text": ""},
    ]
    return folder(tmp_path / "atlas", indexed(*cases))


def first_letter(path, case):
    return Path(path).read_text()[0] == "g"


@pytest.mark.parametrize("jobs", [1, 3])
def test_the_result_has_cert_atlass_keys(atlas, jobs):
    result = score(str(atlas), first_letter, jobs=jobs)
    rows = result.pop("rows")
    assert result == {
        "atlas_version": "1",
        "atlas_digest": None,
        "n_cases": 4,
        "detection": 0.6667,
        "precision": 1.0,
        "atlas_score": 0.6667,
        "sound": False,
        "missed": ["sly"],
        "false_alarms": [],
        "errors": [{"id": "blank", "error": "IndexError: string index out of range"}],
    }
    assert [row["id"] for row in rows] == ["fine", "torn", "sly", "blank"]
    assert rows[1] == {
        "id": "torn",
        "family": "notes",
        "should_accept": False,
        "accepted": False,
        "correct": True,
        "defect": "tear",
        "severity": "high",
    }


def test_a_side_with_no_cases_is_zero(atlas):
    result = score(atlas, first_letter, families=["seals"])
    assert (result["n_cases"], result["detection"], result["precision"], result["sound"]) == (
        1,
        1.0,
        0.0,
        True,
    )


def test_the_verifier_gets_a_copy_of_the_entry_and_cannot_change_the_labels(atlas):
    def relabel(path, case):
        assert case in load_index(atlas)["cases"]
        case["valid"] = True
        return True

    assert score(atlas, relabel)["missed"] == ["torn", "sly", "blank"]


@pytest.mark.parametrize("jobs", [1, 2])
def test_exiting_is_a_rejection_but_ctrl_c_stops_the_run(atlas, jobs):
    def interrupted(path, case):
        raise KeyboardInterrupt

    assert score(atlas, lambda path, case: sys.exit(0), jobs=jobs)["errors"][0]["error"] == "SystemExit: 0"
    with pytest.raises(KeyboardInterrupt):
        score(atlas, interrupted, jobs=jobs)


def test_a_missing_artifact_is_an_error_and_not_a_catch(atlas):
    (atlas / "cases/1.txt").unlink()
    with pytest.raises(ValueError, match=r"case 'torn' names 'cases/1\.txt'"):
        score(atlas, first_letter)


def test_a_command_gets_the_path_inside_an_argument_and_no_shell():
    argv = ["sh", "-c", r'printf "\377"; test "$0" = "--in=a b;{x}" && exit 7', "--in={path}"]
    assert command_verifier(argv, accept_returncode=7)("a b;{x}", {}) is True
    assert command_verifier(argv)("a b;{x}", {}) is False


def test_a_command_that_cannot_be_started_raises():
    with pytest.raises(FileNotFoundError):
        command_verifier(["/no/such/tool", "{path}"])("a", {})


def test_a_timeout_rejects_and_ends_the_whole_tree(marker, tmp_path):
    code = (
        "import subprocess, sys\n"
        f"child = subprocess.Popen(['sleep', '{marker}'], start_new_session=True)\n"
        "open(sys.argv[1], 'w'); child.wait()"
    )
    assert (
        command_verifier([sys.executable, "-S", "-c", code, "{path}"], timeout=1)(str(tmp_path / "began"), {})
        is False
    )
    assert (tmp_path / "began").exists()
    eventually(lambda: not running(marker))


def test_the_report_gives_the_figures_and_on_request_the_rows(atlas):
    result = score(atlas, first_letter)
    short = format_report(result, show_rows=False)
    assert " ".join(short.split()) == (
        "atlas 1, 4 cases detection 0.667 precision 1.000 atlas score 0.667 sound no "
        "missed sly false alarms none errors 1"
    )
    assert format_report(result).removeprefix(short).split("\n")[2:5] == [
        "right  accepted  fine",
        "right  rejected  torn",
        "WRONG  accepted  sly",
    ]


def test_a_pair_is_a_verdict_and_its_message(atlas):
    result = score(atlas, lambda path, case: (True, None) if case["valid"] else (False, "forged"))
    assert (result["atlas_score"], result["errors"]) == (1, [])
    assert "right  rejected  torn  forged" in format_report(result)
