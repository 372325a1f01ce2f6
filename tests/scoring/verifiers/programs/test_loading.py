import shutil
from pathlib import Path

import pytest

from scoring.core.errors import InputError
from tests.support import PERFECT, accepting, indexed, need, tarred, zipped

SCRIPT = "import sys\nsys.exit(not open(sys.argv[1]).read().startswith('good'))\n"
SHELL = '#!/bin/sh\ngrep -q ^good "$1"\n'
DECORATOR = "def logged(f):\n    def wrapper(*a, **k): return f(*a, **k)\n    return wrapper\n@logged\n"
POOL = "import concurrent.futures as f\npool = f.ThreadPoolExecutor(1)\npool.submit(int).result()\n"
READS_DATA = "def verify(path): return open('data/word').read() in open(path).read()"
FORMS = {
    "decorated, with one parameter": (DECORATOR + PERFECT, "check.py", ""),
    "decorated, with two": (DECORATOR + PERFECT.replace("(path):", "(path, case):"), "check.py", ""),
    "any arguments": ("def verify(*a): return 'good' in open(a[1]['path']).read()", "check.py", ""),
    "threads from the import": (
        POOL + accepting("pool.submit(text.count, 'good').result(5)"),
        "check.py",
        "",
    ),
    "a star import": (zipped({"verifier.py": "from rule import *", "rule.py": PERFECT}), "a.zip", ""),
    "files above verifier.py": (
        zipped({"p/src/verifier.py": READS_DATA, "p/data/word": "good"}),
        "a.zip",
        "",
    ),
    "verifier.py in a package": (
        zipped({"p/__init__.py": "", "p/verifier.py": "from p.rule import verify", "p/rule.py": PERFECT}),
        "a.zip",
        "",
    ),
    "mixed line ends, not UTF-8": (b'#!/bin/sh\n# \xe9\r\ngrep -q ^good "$1"\r\n', "a.sh", ""),
    "the user's name": ("import getpass\ngetpass.getuser()\n" + PERFECT, "check.py", ""),
    "verify(path)": (PERFECT, "check.py", ""),
    "verify(path, case)": ("def verify(p, c): return 'good' in open(c['path']).read()", "check.py", ""),
    "a lambda": ("verify = lambda path: 'good' in open(path).read()", "check.py", ""),
    "a truthy result": (accepting("text.count('good')"), "check.py", ""),
    "named as a module it uses": ("import csv\ncsv.reader\n" + PERFECT, "csv.py", ""),
    "a Python script": (SCRIPT, "check.py", ""),
    "a shell script": (SHELL, "my check", ""),
    "python3 by its #! line": ("#!/usr/bin/env python3\n" + SCRIPT, "check", ""),
    "a file and a command": (SHELL, "check.sh", "sh check.sh {path}"),
    "a file's bare name": (SHELL, "check.sh", "check.sh {path}"),
    "standard input": ("^good", "my words", "grep -q -f 'my words'"),
    "a zip": (zipped({"verifier.py": "from lib.rule import verify", "lib/rule.py": PERFECT}), "a.zip", ""),
    "a zipped folder": (zipped({"run1/verifier.py": PERFECT, "run1/x": "", ".DS_Store": "x"}), "a.zip", ""),
    "a zip of one file": (zipped({"run1/check.py": SCRIPT, "__MACOSX/run1/._check.py": "x"}), "a.zip", ""),
    "a command in a wrapped folder": (tarred({"run1/bin/c": SHELL}), "a.tgz", "./bin/c {path}"),
    "a command that names the folder": (tarred({"bin/c": SHELL}), "a.tgz", "bin/c {path}"),
    "a package": (
        zipped({"pkg/__main__.py": SCRIPT, "pkg/__init__.py": ""}),
        "a.zip",
        "python3 -m pkg {path}",
    ),
    "an archive that is the program": (zipped({"__main__.py": SCRIPT}), "a.pyz", "python3 a.pyz {path}"),
}


@pytest.mark.parametrize(("content", "name", "command"), FORMS.values(), ids=FORMS)
def test_each_form_is_run_as_its_author_meant(report, content, name, command):
    assert report(content, name, command=command)["score"] == 1


@pytest.mark.parametrize(("text", "name"), [(PERFECT, "a.py"), (SHELL, "a.sh"), (SHELL, "a")])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_script_saved_on_windows_scores_the_same(report, text, name, encoding):
    assert report(text.replace("\n", "\r\n").encode(encoding), name)["score"] == 1


def test_an_executable_is_run(report):
    sides = report(Path(shutil.which("true")).read_bytes(), "true")["sides"]
    assert (sides["detection"]["value"], sides["precision"]["value"]) == (0, 1)


def test_a_second_parameter_with_another_purpose_keeps_its_default(report):
    source = "def verify(path, lenient=False): return lenient or 'good' in open(path).read()"
    assert report(source)["score"] == 1


@pytest.mark.parametrize(
    ("content", "name", "command", "message"),
    [
        ("def verify(path)\n", "a.py", "", "a.py, line 1, is not valid Python: expected ':'"),
        ("# é\n\n\n# é".encode("cp1252"), "a.py", "", "a.py is not valid"),
        ("import no_such_module\n" + PERFECT, "a.py", "", "No module named 'no_such_module'"),
        ("import sys; sys.exit(0)\n" + PERFECT, "a.py", "", "a.py could not be imported"),
        ("import os; os._exit(0)\n" + PERFECT, "a.py", "", "a.py could not be imported"),
        ("verify = 3", "a.py", "", "It defines no function called verify"),
        (PERFECT.replace("verify", "check"), "a.py", "", "It defines no function called verify"),
        ("import no_such_module\n" + SCRIPT, "a.py", "", "No module named 'no_such_module'"),
        (
            "#!/usr/bin/env no-such-language\n",
            "a",
            "",
            "could not start. On an empty file it exited with code 127",
        ),
        (
            "#!/bin/sh\nno-such-tool $1\n",
            "a",
            "",
            "could not start. On an empty file it exited with code 127",
        ),
        (SCRIPT, "a.py", "python3 typo.py {path}", "can't open file"),
        (SCRIPT, "a.py", "python3 a.py {file}", "{file} stands for nothing"),
        ("def verify(): pass", "a.py", "", "verify() must take (path) or (path, case)"),
        ("async def verify(path): pass", "a.py", "", "cannot be async"),
        (
            "just words",
            "a.txt",
            "",
            "a.txt is not a source file (.py, .c, .cpp, .java, .js, .rs, .go), a script that starts with #!",
        ),
        ("#!/no/such/shell\n", "a.sh", "", "./a.sh could not be started: it, or the interpreter that"),
        (SHELL, "a.sh", "no-such-tool {path}", "no-such-tool could not be started"),
        (SHELL, "a.sh", "sh\xa0a.sh", "has a no-break space"),
        (SHELL, "a.sh", "sh 'a.sh", "cannot be split into words: no closing quotation"),
        (SHELL, "a.sh", "cat {path} | sh a.sh", "runs without a shell, so | would be passed on"),
        (
            zipped({"a.py": PERFECT, "b.py": PERFECT}),
            "a.zip",
            "",
            "a.zip holds no verifier.py, only a.py, b.py",
        ),
        (
            zipped({"a/verifier.py": "", "b/verifier.py": ""}),
            "a.zip",
            "",
            "both a/verifier.py and b/verifier.py",
        ),
    ],
    ids=range(22),
)
def test_a_program_that_cannot_run_is_refused_with_the_cause(report, content, name, command, message):
    with pytest.raises(InputError) as refusal:
        report(content, name, command=command)
    assert message in str(refusal.value)


def test_a_folder_cannot_be_standard_input(report):
    atlas = indexed({"id": "a", "valid": True}, {"id": "b", "valid": False, "path": "b", "text": None})
    with pytest.raises(InputError, match=r"Put \{path\} in the command"):
        report("unused", command="cat", atlas=atlas | {"b/inner": ""})


def test_perl_has_its_standard_library(report):
    need(Path("/usr/share/perl").is_dir(), "Perl's modules are not installed in /usr/share/perl")
    source = "#!/usr/bin/perl\nuse JSON::PP;\nexit(<> !~ /^good/);\n"
    assert report(source, "check.pl")["score"] == 1
