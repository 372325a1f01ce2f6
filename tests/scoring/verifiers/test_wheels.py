import json
import subprocess
import sys
import zipfile

import pytest

from scoring.errors import InputError
from scoring.ranking import Merit, ranks
from tests.scoring.verifiers.helpers import verdict
from tests.support import PERFECT, folder, need, zipped

MAIN = "import sys\nfrom rule import verify\ndef main(): return not verify(sys.argv[1])\n"
IMPORTS = "from rule import verify"
PARSER = """
import {module}

def verify(path):
    with open(path, "rb") as file:
        {module}.loads(file.read().decode())
    return True
"""
DIRECTLY = """
import json, pathlib, verifier

def accepts(path):
    try:
        return verifier.verify(path)
    except Exception:
        return False

print(json.dumps({str(path): accepts(path) for path in pathlib.Path().glob("*valid/**/*.toml")}))
"""


def wheel(name="rule", files=None, *, version="1.0", tag="py3-none-any", metadata="", points=None):
    info = f"{name}-{version}.dist-info"
    return zipped(
        {f"{info}/WHEEL": f"Wheel-Version: 1.0\nTag: {tag}\n"}
        | {f"{info}/METADATA": f"Name: {name}\nVersion: {version}\n{metadata}"}
        | ({f"{info}/entry_points.txt": f"[console_scripts]\n{points}"} if points else {})
        | ({"rule.py": PERFECT} if files is None else files)
    )


TOOL = wheel(
    "tool",
    {"tool.py": MAIN + "if __name__ == '__main__': sys.exit(main())"},
    metadata="Requires-Dist: Rule>=1\nRequires-Dist: absent; extra == 'more'\n",
    points="Check-It = tool:main",
)
SCRIPTS = {
    "rule-1.0.data/purelib/rule.py": PERFECT,
    "rule-1.0.data/scripts/c": f"#!python\n{MAIN}exit(main())",
}
FORMS = {
    "beside verifier.py": (
        {"p/verifier.py": IMPORTS, "p/README": "", "p/wheels/r.whl": wheel()},
        "a.zip",
        "",
    ),
    "beside one file": ({"check.py": IMPORTS, "wheels/r.whl": wheel()}, "a.zip", ""),
    "a function in a wheel": ({"minrank.toml": 'function = "rule"', "wheels/r.whl": wheel()}, "a.zip", ""),
    "a console script": ({"wheels/t.whl": TOOL, "wheels/r.whl": wheel()}, "a.zip", "Check-It {path}"),
    "a module": ({"t.whl": TOOL, "r.whl": wheel()}, "a.zip", "python3 -m tool {path}"),
    "a lone wheel": (wheel(files=SCRIPTS), "rule-1.0-py3-none-any (1).whl", "c {path}"),
    "one for each platform": (
        {
            "verifier.py": IMPORTS,
            "wheels/a.whl": wheel(files={}, tag="py3-none-win32"),
            "wheels/b.whl": wheel(),
        },
        "a.zip",
        "",
    ),
}


@pytest.mark.parametrize(("upload", "name", "command"), FORMS.values(), ids=FORMS)
def test_wheels_are_installed(run, upload, name, command):
    scored = run(upload, name, command=command)
    assert scored.report["score"] == 1
    assert "rule 1.0" in scored.summary.read_as


def test_wheels_are_installed_without_isolation_too(run):
    assert run({"verifier.py": IMPORTS, "wheels/r.whl": wheel()}, isolated=False).report["score"] == 1


def test_no_package_runs_before_the_limits_are_set(run):
    early = "import os, resource\nos.environ['SEEN'] = str(resource.getrlimit(resource.RLIMIT_DATA))"
    source = "import os\ndef verify(path): print(os.environ.get('SEEN'))"
    upload = {"verifier.py": source, "wheels/r.whl": wheel(files={"sitecustomize.py": early})}
    assert set(run(upload).outputs) == {"None\n"}


@pytest.mark.parametrize(
    ("wheels", "message"),
    [
        ({"r.whl": wheel(tag="cp27-cp27m-win32")}, "r.whl is for cp27-cp27m-win32, and this machine has"),
        ({"r.whl": wheel(metadata="Requires-Python: <3")}, "r.whl needs Python <3"),
        ({"t.whl": TOOL}, "t.whl needs Rule>=1, which is not among the wheels"),
        ({"t.whl": TOOL, "r.whl": wheel(version="0.9")}, "t.whl needs Rule>=1"),
        (
            {"t.whl": TOOL, "r.whl": wheel(metadata="Requires-Dist: tool[more]")},
            "t.whl needs absent, which is not",
        ),
        ({"a.whl": wheel(), "b.whl": wheel(version="2")}, "more than one version of rule: a.whl, b.whl"),
        ({"r.whl": "text"}, "r.whl is not a wheel"),
        ({"r.whl": wheel(version="new")}, "r.whl has faulty metadata"),
        ({"r.whl": wheel(files={"../rule.py": ""})}, "is a path that leads outside it"),
        ({"r.whl": wheel(points="../c = rule:verify")}, "r.whl has a faulty console script"),
        ({"rule-1.0.tar.gz": "x"}, "wheels/rule-1.0.tar.gz is not a wheel"),
    ],
    ids=range(11),
)
def test_a_wheel_that_cannot_be_installed_is_refused_by_name(run, wheels, message):
    with pytest.raises(InputError) as refusal:
        run({"verifier.py": IMPORTS} | {f"wheels/{name}": content for name, content in wheels.items()})
    assert message in str(refusal.value)


def test_a_lone_wheel_needs_a_command(run):
    with pytest.raises(InputError, match=r"r\.whl has packages and nothing that says how to run them"):
        run(wheel(), "r.whl")


def test_real_toml_parsers_rank_with_the_verdicts_that_they_give_directly(run, load, toml_test, tmp_path):
    wanted = ["tomli==2.2.1", "tomlkit==0.13.2"]
    argv = [sys.executable, "-m", "pip", "download", "-q", "--only-binary", ":all:", "-d", tmp_path, *wanted]
    argv += ["--no-deps", "--disable-pip-version-check"]
    fetched = subprocess.run(argv, capture_output=True, text=True, check=False)
    need(fetched.returncode == 0, f"the wheels could not be downloaded: {fetched.stderr}")
    suite = folder(tmp_path / "suite", toml_test)
    atlas, merits = load(suite), {}
    for module in ("tomllib", "tomli", "tomlkit"):
        upload = {"verifier.py": PARSER.format(module=module)}
        home = folder(tmp_path / module, upload)
        for path in tmp_path.glob(f"{module}-*.whl"):
            upload[f"wheels/{path.name}"] = path.read_bytes()
            with zipfile.ZipFile(path) as archive:
                archive.extractall(home)
        program = f"import sys; sys.path.insert(0, {str(home)!r})\n{DIRECTLY}"
        direct = json.loads(subprocess.check_output([sys.executable, "-S", "-B", "-c", program], cwd=suite))
        scored = run(upload, atlas=atlas, jobs=2)
        assert scored.verdicts == {
            name.removesuffix(".toml"): verdict(name.startswith("valid"), accepted)
            for name, accepted in direct.items()
        }
        merits[module] = Merit(scored.summary.totals.score, scored.summary.tiebreak)
    assert [merit.score for merit in merits.values()] == [208 / 210, 208 / 210, 473 / 499]
    assert ranks(list(merits.values())) == [1, 1, 3]
