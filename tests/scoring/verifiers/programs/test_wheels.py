import pytest

from scoring.core.errors import InputError
from tests.support import PERFECT, zipped

MAIN = "import sys\nfrom rule import verify\ndef main(): return not verify(sys.argv[1])\n"
IMPORTS = "from rule import verify"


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


def test_a_package_is_loaded_from_its_bytecode_whatever_lies_beside_it(run):
    odd = {
        "broken.py": "def",
        "odd/a.py": "",
        "odd/__pycache__": "",
        f"{'n' * 252}.py": "",
        "folder.py/a": "",
    }
    program = f"""
import importlib.machinery
importlib.machinery.SourceFileLoader.source_to_code = None
{IMPORTS}
assert verify.__code__.co_filename.endswith("/.packages/rule.py")
"""
    scored = run({"verifier.py": program, "wheels/r.whl": wheel(files={"rule.py": PERFECT} | odd)}, "a.zip")
    assert scored.report["score"] == 1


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
