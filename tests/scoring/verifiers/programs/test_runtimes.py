"""Programs in other languages get the verdicts that running them directly gives."""

import json
import runpy
import shlex
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from leaderboard.demo.receipts import write_atlas
from scoring.core.errors import InputError
from tests.in_process import minrank
from tests.scoring.verifiers.helpers import system_tool, verdict
from tests.support import ROOT, blocks

EXAMPLES = ROOT / "examples/verifiers"
RUST = """
fn main() {
    let path = std::env::args().nth(1).unwrap();
    let text = std::thread::spawn(|| std::fs::read_to_string(path).unwrap()).join().unwrap();
    let count = format!("\\"count\\": {},", text.matches("\\"hash\\"").count());
    std::process::exit(if text.contains(&count) { 0 } else { 1 });
}
"""
# The exit code for each file. To start Node.js for each takes seconds.
EACH_IN_ONE_NODE = """
const [script, ...paths] = process.argv.slice(1);
const run = new Function("require", "process", fs.readFileSync(script, "utf8").replace(/^#!.*/, ""));
console.log(JSON.stringify(paths.map((path) => {
  try { run(require, { argv: [0, script, path], exit(code) { throw code; } }); }
  catch (code) { return code === 0 ? 0 : 1; }
})));
"""


@pytest.fixture(scope="module")
def receipts(tmp_path_factory):
    write_atlas(folder := tmp_path_factory.mktemp("demo") / "receipts")
    return folder


def assert_as_counted(report, receipts, accepts, caught):
    cases = json.loads((receipts / "index.json").read_text())["cases"]
    with ThreadPoolExecutor(2) as pool:
        answers = pool.map(accepts, (receipts / case["path"] for case in cases))
    counted = {
        case["id"]: verdict(case["valid"], answer) for case, answer in zip(cases, answers, strict=True)
    }
    assert {case["id"]: case["verdict"] for case in report["cases"]} == counted
    assert [list(counted.values()).count(name) for name in ("caught", "passed")] == [caught, 24]
    assert (report["score"], report["isolated"]) == (caught / 45, True)
    assert report["metrics"]["crashed"] == 0


def exits_with_0(*argv):
    return lambda path: subprocess.run([*argv, path], capture_output=True, check=False).returncode == 0


def test_the_python_example(run, receipts):
    verify = runpy.run_path(EXAMPLES / "python/verifier.py")["verify"]
    scored = run(EXAMPLES / "python/verifier.py", atlas=receipts)
    assert_as_counted(scored.report, receipts, lambda path: verify(path, {}), 27)
    assert run(EXAMPLES / "python/verifier.py", atlas=receipts, track="anchored").report["score"] == 42 / 45


def test_the_shell_example(run, receipts):
    script = EXAMPLES / "shell/verify.sh"
    assert_as_counted(run(script, atlas=receipts).report, receipts, exits_with_0("sh", script), 24)


def test_the_c_example_is_built_in_the_sandbox_as_its_page_says(sandbox, tmp_path, monkeypatch):
    subprocess.run([system_tool("cc"), "-o", tmp_path / "direct", EXAMPLES / "c/verify.c"], check=True)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(EXAMPLES.parent)
    [script] = blocks((EXAMPLES / "README.md").read_text(), "sh")
    (_, _, writing), (_, *scoring) = map(shlex.split, script.splitlines())
    exec(writing, {})
    report = json.loads(minrank(*scoring, "--json").stdout)
    assert_as_counted(report, tmp_path / "receipts", exits_with_0(tmp_path / "direct"), 21)


def test_the_javascript_example(run, receipts):
    node, script = system_tool("node"), EXAMPLES / "javascript/verify.js"
    scored = run(script, atlas=receipts, jobs=2, limits={"program_memory_mb": 256})
    paths = [path for path in receipts.rglob("*") if path.is_file()]
    codes = json.loads(subprocess.check_output([node, "-e", EACH_IN_ONE_NODE, script, *paths]))
    assert_as_counted(scored.report, receipts, lambda path: codes[paths.index(path)] == 0, 27)


@pytest.mark.parametrize(
    ("name", "tool", "twin"),
    [("python", "sh", "shell/verify.sh"), ("javascript", "node", "python/verifier.py"), ("c", "cc", "c")],
)
def test_a_persistent_example_agrees_with_the_one_that_makes_the_same_checks(run, receipts, name, tool, twin):
    system_tool(tool)
    ours, theirs = (run(EXAMPLES / path, atlas=receipts) for path in (f"persistent/{name}", twin))
    assert "persistent" in ours.summary.read_as
    assert [
        name for name, each in ours.judgements.items() if each.correct != theirs.judgements[name].correct
    ] == []
    assert ours.report["metrics"]["crashed"] == 0


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ('command = "python3 a.py {path}"', "a command with no {path}"),
        ('command = "python3 a.py"\naccept_returncode = 3', "has no accept_returncode"),
        ('command = "python3 a.py"', "No module named 'absent'"),
    ],
)
def test_a_persistent_command_that_cannot_work_is_refused(run, manifest, message):
    with pytest.raises(InputError, match=message):
        run({"minrank.toml": f"persistent = true\n{manifest}", "a.py": "import absent"})


def test_a_rust_binary_from_a_zip_that_has_no_execute_bits(run, receipts, tmp_path):
    binary = tmp_path / "check"
    subprocess.run(
        [system_tool("rustc"), "-Cstrip=symbols", "-o", binary, "-"], input=RUST.encode(), check=True
    )
    scored = run({"release/check": binary.read_bytes()}, atlas=receipts)
    assert_as_counted(scored.report, receipts, exits_with_0(binary), 9)


def test_a_compilers_error_is_shown(run):
    system_tool("cc")
    with pytest.raises(InputError, match=r"(?s)The build exited with code 1.*verify\.c:1:.*error"):
        run({"minrank.toml": (EXAMPLES / "c/minrank.toml").read_bytes(), "verify.c": "int main( {"})


def test_a_missing_node_module_is_refused(run):
    system_tool("node")
    with pytest.raises(InputError, match="Cannot find module 'absent'"):
        run("require('absent')", "a.js", command="node a.js {path}", jobs=2)


def elf(system, machine):
    return b"\x7fELF\2\1\1" + struct.pack("<B8xHH", system, 2, machine) + bytes(64)


@pytest.mark.parametrize(
    ("content", "target"),
    [
        (elf(0, 243), "Linux on RISC-V"),
        (elf(9, 62), "FreeBSD on x86-64"),
        (b"\xcf\xfa\xed\xfe\x0c\0\0\1" + bytes(64), "macOS on Arm64"),
        (b"\xca\xfe\xba\xbe\0\0\0\2" + bytes(64), "macOS"),
        (b"MZ" + struct.pack("<58xI", 64) + b"PE\0\0\x64\x86", "Windows on x86-64"),
    ],
    ids=range(5),
)
def test_a_binary_for_another_platform_is_refused_by_name(run, content, target):
    for upload, command in ((content, ""), ({"bin/check": content, "README": ""}, "bin/check {path}")):
        with pytest.raises(
            InputError, match=f"^check is a program for {target}, and this machine is Linux on"
        ):
            run(upload, "a.zip" if command else "check", command=command)


def test_so_is_one_that_a_script_starts(run):
    with pytest.raises(InputError, match="Exec format error"):
        run({"check": elf(0, 243), "run.sh": './check "$1"'}, command="sh run.sh {path}")
