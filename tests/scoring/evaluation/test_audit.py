import json
import random
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from scoring.atlas.options import ReadOptions
from scoring.atlas.pack import Pack
from scoring.core.cases import Judgement
from scoring.core.limits import Limits
from scoring.evaluation.audit import findings_to_read
from scoring.evaluation.prepare import PrepareTask
from scoring.paths.generator import GeneratorOptions, generate
from scoring.verifiers import audit, self_reported
from tests.in_process import minrank
from tests.scoring.paths.test_reference import REFERENCE_FAULTS
from tests.scoring.traces.documents import base, base_with
from tests.support import GRID_QUESTIONS, SUITE, folder, indexed, json_lines


@pytest.fixture
def audited(tmp_path):
    """The findings on a path or on {name: content}, with one code or else all but `small_side`."""
    numbers = count()

    def audited(atlas, code=None, limits=None, **more):
        work = tmp_path / str(next(numbers))
        work.mkdir()
        path = atlas if isinstance(atlas, Path) else folder(work / "atlas", atlas)
        PrepareTask(
            path=path, name=path.name, pack=work / "pack", limits=limits or Limits(), audit=True, **more
        )()
        with Pack(work / "pack") as pack:
            return [f for f in pack.findings() if (f.code == code if code else f.code != "small_side")]

    return audited


def brief(findings):
    return [(finding.code, finding.severity, sorted(finding.cases)) for finding in findings]


def suite(valid, invalid, suffix=".txt"):
    labelled = {"valid": valid, "invalid": invalid}
    return {f"{label}/{n}{suffix}": text for label, texts in labelled.items() for n, text in enumerate(texts)}


def numbered(valid, invalid):
    return suite([f"good {n}" for n in range(valid)], [f"bad {n}" for n in range(invalid)])


@pytest.mark.parametrize("name", ["cert-atlas.tar.gz", "cert-atlas-rows"])
def test_cert_atlas_leaks_in_its_five_seals(audited, reference, name):
    seals = ["altered_result", "moved_threshold", "repointed_bound_seal", "valid", "valid_bound"]
    assert brief(audited(reference / name)) == [("label_leak", "warning", [f"seal.{s}" for s in seals])]


def test_toml_test_has_nine_pairs_and_nothing_else(audited, reference):
    [finding] = audited(reference / "toml-test.tar.gz")
    assert (finding.code, len(finding.cases)) == ("duplicate", 18)
    assert finding.message.startswith("18 cases, in 9 sets,")


def test_bad_golds_are_those_of_an_independent_implementation(audited, reference_paths):
    files = json.loads((reference_paths / "expected.json").read_text())["files"]
    for name in (name for name in files if name.startswith("questions/")):
        findings = audited(reference_paths / name)
        assert {finding.code for finding in findings} <= {"bad_gold", "duplicate"}
        found = {
            fault: sum(len(f.cases) for f in findings if REFERENCE_FAULTS[fault] in f.message)
            for fault in REFERENCE_FAULTS
        }
        assert found == files[name]["gold_audit"]


def test_the_eleven_keys_pass_but_not_the_one_with_nothing_to_trace(audited, reference_maps):
    assert audited(reference_maps) == []
    [finding] = audited(reference_maps / "greyrock-country.json")
    assert finding.message == "The control entry “an empty trace” scores 0.5000, and should score 0."


def test_an_atlas_that_was_not_audited_has_no_findings(prepare):
    with Pack(prepare(SUITE)) as pack:
        assert pack.findings() == []


def test_a_side_is_small_below_thirty_cases(audited):
    assert audited(numbered(30, 30), "small_side") == []
    [finding] = audited(numbered(30, 29), "small_side")
    assert "detection rests on 29 cases." in finding.message
    assert set(finding.cases) == {f"invalid/{n}" for n in range(29)}


def test_each_pool_needs_thirty(audited):
    [finding] = audited(numbered(40, 120), "small_side", options=ReadOptions(private_share=0.25))
    assert "precision rests on 10 cases in the private pool" in finding.message
    assert len(finding.cases) == 10


def test_copies_and_contradictions(audited):
    assert brief(audited(suite(["a", "a", "b", "c"], ["b", "d"]))) == [
        ("contradiction", "error", ["invalid/0", "valid/2"]),
        ("duplicate", "warning", ["valid/0", "valid/1"]),
    ]


def test_a_private_case_with_a_public_copy_is_pointed_out(audited):
    [finding] = audited(suite("aab", "cd"), options=ReadOptions(private_cases="valid/0\ninvalid/0"))
    assert finding.message.endswith("In 1 set, a private case has a public copy.")


def test_an_anchor_tells_two_cases_apart(audited):
    cases = [
        {"id": str(valid), "valid": valid, "text": "same", "anchor": str(valid)} for valid in (True, False)
    ]
    assert audited(indexed(*cases)) == []


def test_an_extension_or_a_family_of_one_label_leaks(audited):
    files, keeping = SUITE | {"invalid/x.bad": "x"}, 'files = "{label}/**"\nkeep_extensions = true'
    assert brief(audited(files)) == []
    assert brief(audited(files | {"atlas.toml": keeping})) == [("label_leak", "warning", ["invalid/x.bad"])]
    cases = [{"id": "a", "valid": True}, {"id": "b", "valid": False}]
    [finding] = audited(indexed(*cases, {"id": "c", "valid": False, "family": "fakes"}))
    assert (finding.cases, finding.message[-18:]) == (["c"], "the family: fakes.")


@pytest.mark.parametrize(
    ("names", "leaking"),
    [
        (lambda n, valid: ["a"] if valid else ["a", "patch"], range(6, 12)),
        (lambda n, valid: ["a", "forged-7.txt"] if n == 7 else ["a"], [7]),
        (lambda n, valid: [f"{n}.txt"], []),
        (lambda n, valid: ["a"] if n in (7, 8) else ["a", "manifest"], []),
        (lambda n, valid: ["a", "extra"] if n in (7, 8) else ["a"], []),
    ],
    ids=["every invalid case", "spelt out", "each its own", "a missing file", "chance"],
)
def test_inner_file_names(audited, names, leaking):
    atlas = indexed(*({"id": str(n), "valid": n < 6, "path": f"c{n}", "text": None} for n in range(12)))
    atlas |= {f"c{n}/{name}": str(n) for n in range(12) for name in names(n, n < 6)}
    assert {int(case) for finding in audited(atlas) for case in finding.cases} == set(leaking)


@pytest.mark.parametrize(
    ("valid", "invalid", "leaking"),
    [
        ([{"isValid": True}], [{"isValid": False}], 2),
        ([{"expected": "Accept"}], [{"expected": "Reject"}], 2),
        ([{"forged": 0}], [{"forged": 1}], 2),
        ([{}], [{"valid": False}], 1),
        ([{"x": True}] * 6, [{"x": False}] * 6, 12),
        ([{"x": True}], [{"x": False}], 0),
        ([{"x": True}] * 9, [{}], 0),
        ([{}], [{"valid": True}], 0),
        ([{"valid": True}] * 6, [{"valid": False}] * 5 + [{"valid": True}], 0),
        ([{"inner": {"valid": True}}], [{"inner": {"valid": False}}], 0),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_fields(audited, valid, invalid, leaking, encoding):
    texts = ([json.dumps(each).encode(encoding) for each in side] for side in (valid, invalid))
    assert sum(len(f.cases) for f in audited(suite(*texts, ".json"), "label_leak")) == leaking


def test_random_fields_and_broken_json_raise_no_alarm(audited):
    rng = random.Random(0)
    texts = [json.dumps({f"f{rng.randrange(200)}": rng.random() < 0.5 for _ in range(8)}) for _ in range(100)]
    broken = ['{"a":' * 100_000, "{", b'{"\xff": 1}', '{"\\ud800": 1e999}', "{} {}"]
    assert audited(suite(texts[:50], texts[50:] + broken, ".json")) == []


def test_paths_with_no_route_anywhere_let_a_trivial_entry_win(audited):
    [finding] = audited({"q.jsonl": json_lines(GRID_QUESTIONS[2:3])})
    assert (finding.code, finding.severity, finding.cases) == ("control", "error", ["c"])
    assert "“always []” scores 1.0000" in finding.message


def test_a_route_that_no_answer_can_hold_fails_the_control(audited):
    far = {"id": "far", "n": 200, "start": [0, 0], "goals": [[199, 199]], "obstacles": []}
    findings = audited({"q.jsonl": json_lines([*GRID_QUESTIONS, far])}, limits=Limits(path_answer_kb=1))
    assert brief(findings) == [("control", "error", ["far"])]


def test_computed_answers_are_right_with_many_goals_and_orders(audited):
    questions = b"".join(generate(GeneratorOptions(1, 300, 4, 7, 5, 0.3, 0.1, 0.5), Limits()))
    assert audited({"q.jsonl": questions}) == []


def test_questions_that_differ_only_in_the_order_of_their_goals_are_copies(audited):
    again = GRID_QUESTIONS[3] | {"id": "e", "goals": GRID_QUESTIONS[3]["goals"][::-1]}
    findings = audited({"q.jsonl": json_lines([*GRID_QUESTIONS, again])})
    assert brief(findings) == [("duplicate", "warning", ["d", "e"])]


def test_a_key_that_cannot_match_itself_and_a_copied_key(audited):
    key = base()
    assert brief(audited({"a.json": json.dumps(key), "b.json": json.dumps(key, indent=1)})) == [
        ("duplicate", "warning", ["a", "b"])
    ]
    key["dungeons"][0]["levels"][0]["panels"][0]["origin"] = [40, 40]
    assert brief(audited({"a.json": json.dumps(key)})) == [("control", "error", ["a"])]


def test_one_image_with_two_keys_is_a_contradiction(audited):
    keys = {"a": base(), "b": base_with({"panels[0].cave": []})}
    atlas = {f"{name}/geometry.json": json.dumps(key) for name, key in keys.items()}
    assert audited(atlas) == []
    assert audited(atlas | {"a/page.png": "one", "b/page.png": "another"}) == []
    findings = audited(atlas | {"a/page.png": "one", "b/page.png": "one"})
    assert brief(findings) == [("contradiction", "error", ["a", "b"])]


def test_verifier_controls_catch_faulty_judging(audited, monkeypatch):
    assert audited(SUITE) == []
    monkeypatch.setattr(self_reported, "judged", lambda valid, sides, correct: Judgement("x", correct, {}))
    [finding] = audited(SUITE)
    assert "“the labels” scores 0.0000, and should score 1" in finding.message


def test_a_check_that_fails_or_has_no_time_costs_only_itself(audited, monkeypatch):
    def fail(atlas):
        raise MemoryError

    monkeypatch.setattr(audit, "find_leaks", fail)
    assert [finding.code for finding in audited(suite("aa", "b"))] == ["duplicate", "unchecked"]
    findings = audited(SUITE, limits=Limits(run_seconds=1e-6))
    assert [finding.code for finding in findings] == ["unchecked"] * 4


def check(*arguments):
    program = "from leaderboard.cli.main import main; import sys; sys.modules['django'] = None; main()"
    command = [sys.executable, "-c", program, "check", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_the_command(tmp_path):
    files = {f"v1/{name}": text for name, text in suite("ab", "bc").items()}
    atlas = folder(tmp_path, files | {"v1/list": "valid/0.txt\ninvalid/0.txt", "v2/index.json": "{}"})
    failed = check(atlas, "--root", "v1", "--json")
    first = json.loads(failed.stdout)["findings"][0]
    assert failed.returncode == 1
    assert list(first) == ["code", "severity", "message", "cases"]
    assert (first["code"], first["severity"]) == ("contradiction", "error")
    passed = minrank("check", atlas, "--root", "v1", "--only", "list")
    assert passed.stdout.endswith("0 errors and 1 warning in a verifiers atlas of 2 cases.\n")
    refused = minrank("check", atlas, "--kind", "poems", status=2)
    assert refused.stdout == ""
    assert refused.stderr.startswith("There is no kind called 'poems'.")


def test_small_sides_are_one_warning_to_read_and_one_each_for_programs(tmp_path):
    path = folder(tmp_path / "atlas", numbered(8, 8))
    PrepareTask(path=path, name="atlas", pack=tmp_path / "pack", limits=Limits(), audit=True)()
    with Pack(tmp_path / "pack") as pack:
        stored, shown = (
            [each for each in findings if each.code == "small_side"]
            for findings in (pack.findings(), findings_to_read(pack))
        )
    assert [len(each.cases) for each in stored + shown] == [8, 8, 16]
    assert "detection, precision on 8 cases" in shown[0].message
