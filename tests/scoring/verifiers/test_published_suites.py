"""Nine suites as downloaded. The figures come from calling each library directly, without minrank."""

import json
import subprocess
import sys

import pytest

from scoring.core.errors import RecipeChoiceError
from tests.in_process import minrank
from tests.support import folder, need

TOML, JSON, YAML = "toml-test-main.zip", "JSONTestSuite-master.zip", "yaml-test-suite-data.zip"
SCHEMA, CERT = "JSON-Schema-Test-Suite-main.zip", "cert-atlas-main.zip"
PATH, PATCH = "jsonpath-compliance-test-suite-main.zip", "json-patch-tests-master.zip"
MARKDOWN, MUSTACHE = "commonmark-spec.json", "mustache-spec-master.zip"
AS_TOML_TEST = "toml-test:1.0.0", [499, 210, 0], "caa239a3d58fc45b"
AS_JSON_TEST_SUITE = "json-test-suite", [188, 95, 35], "d70f9cf8a8bb78c8"

TOML_DECODER = """
import datetime, json
import {module}

def tagged(value):
    if isinstance(value, dict):
        return {{key: tagged(item) for key, item in value.items()}}
    if isinstance(value, list):
        return [tagged(item) for item in value]
    if isinstance(value, datetime.datetime):
        return {{"type": "datetime" if value.tzinfo else "datetime-local", "value": value.isoformat()}}
    names = {{str: "string", int: "integer", float: "float", bool: "bool"}}
    names |= {{datetime.date: "date-local", datetime.time: "time-local"}}
    return {{"type": names[type(value)], "value": str(value)}}

def verify(path):
    print(json.dumps(tagged({module}.loads(open(path, "rb").read().decode()))))
    return True
"""
YAML_EVENTS = r"""
import yaml

ESCAPES = str.maketrans({"\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r", "\b": "\\b"})
WORDS = {"Stream": "STR", "Document": "DOC", "Mapping": "MAP", "Sequence": "SEQ"}

def line(event):
    name = type(event).__name__.removesuffix("Event")
    if name == "Alias":
        return f"=ALI *{event.anchor}"
    if name == "Scalar":
        words = ["=VAL"]
    elif name.endswith("Start"):
        words = ["+" + WORDS[name.removesuffix("Start")]]
    else:
        words = ["-" + WORDS[name.removesuffix("End")]]
    if getattr(event, "explicit", False):
        words.append("---" if name == "DocumentStart" else "...")
    if getattr(event, "flow_style", False):
        words.append("{}" if name == "MappingStart" else "[]")
    if getattr(event, "anchor", None):
        words.append(f"&{event.anchor}")
    if getattr(event, "tag", None):
        words.append(f"<{event.tag}>")
    if name == "Scalar":
        words.append((event.style or ":") + event.value.translate(ESCAPES))
    return " ".join(words)

def verify(path):
    for event in yaml.parse(open(path, "rb").read().decode(), yaml.SafeLoader):
        print(line(event))
    return True
"""
JSON_LOADS = (
    "import json\ndef verify(path):\n    json.loads(open(path, 'rb').read().decode())\n    return True"
)
JSONSCHEMA = """
import json, pathlib
import jsonschema, referencing, referencing.jsonschema

def verify(path, case):
    def retrieve(uri):
        assert {remotes}
        text = pathlib.Path(case["fixtures"], uri.removeprefix("http://localhost:1234/")).read_text()
        return referencing.Resource.from_contents(json.loads(text), referencing.jsonschema.DRAFT{draft})

    test = json.load(open(path))
    registry = referencing.Registry(retrieve=retrieve)
    return jsonschema.Draft{draft}Validator(test["schema"], registry=registry).is_valid(test["data"])
"""
WRONG_OF_TOML = """comment/tricky datetime/datetime datetime/local-time inline-table/key-dotted-01
    key/dotted-01 key/escapes key/quoted-dots spec-1.0.0/local-time-0 utf8-bom-02"""


@pytest.mark.parametrize(
    ("name", "choices", "recipe", "counts", "digest"),
    [
        (TOML, {"recipe": "toml-test:1.0.0"}, *AS_TOML_TEST),
        (TOML, {"root": "tests", "only": "files-toml-1.0.0"}, *AS_TOML_TEST),
        (JSON, {}, *AS_JSON_TEST_SUITE),
        (JSON, {"root": "test_parsing"}, *AS_JSON_TEST_SUITE),
        (JSON, {"recipe": "json-test-suite"}, *AS_JSON_TEST_SUITE),
        (YAML, {}, "yaml-test-suite", [94, 308, 0], "48e16accef6aaf99"),
        (SCHEMA, {"recipe": "json-schema:7"}, "json-schema:draft7", [377, 550, 0], "a9f98e12214e2efe"),
        (SCHEMA, {"recipe": "json-schema:draft4"}, "json-schema:draft4", [261, 357, 0], "3fab83c99843610d"),
        (PATH, {}, "jsonpath", [247, 456, 0], "d0c5a43018347ad4"),
        (PATCH, {}, "json-patch", [34, 74, 0], "38d254e2cf0fb72f"),
        (MARKDOWN, {}, "commonmark", [0, 655, 0], "bd107bead39a920f"),
        (MUSTACHE, {}, "mustache", [0, 184, 0], "509f0991004efb51"),
        (CERT, {}, "", [28, 8, 0], "f91c1056d838f311"),
    ],
)
def test_each_loads_as_it_is_downloaded_and_keeps_its_digest(
    load, reference_suites, name, choices, recipe, counts, digest
):
    _, outline, cases, _ = load(reference_suites / name, **choices)
    labels = [case.data["valid"] for case in cases.values()]
    assert [labels.count(each) for each in (False, True, None)] == counts
    assert (outline.built_in_recipe, bool(outline.rules)) == (recipe, bool(recipe))
    assert (outline.digest[:16], outline.warnings) == (digest, [])


@pytest.mark.parametrize(
    ("name", "recipes"),
    [(SCHEMA, ["json-schema:draft4", "json-schema:draft7"]), (TOML, ["toml-test:1.0.0", "toml-test:1.1.0"])],
)
def test_a_download_with_several_readings_is_refused_with_them(load, reference_suites, name, recipes):
    with pytest.raises(RecipeChoiceError, match=", ".join(recipes)) as refused:
        load(reference_suites / name)
    assert refused.value.recipes == recipes


def download(requirement, entry):
    argv = ["-m", "pip", "download", "--only-binary", ":all:", "--dest", entry / "wheels", requirement]
    got = subprocess.run([sys.executable, *argv], capture_output=True, text=True, check=False)
    need(got.returncode == 0, f"{requirement} could not be downloaded: {got.stderr}")


@pytest.fixture
def score(run, load, reference_suites, tmp_path):
    """Gives invalid cases rejected, valid cases accepted, and the ids of the wrong outputs."""

    def score(name, recipe, source, requirement=""):
        entry = folder(tmp_path / "entry", {"verifier.py": source})
        if requirement:
            download(requirement, entry)
        scored = run(entry, atlas=load(reference_suites / name, recipe=recipe), jobs=2)
        wrong = sorted(case for case, verdict in scored.verdicts.items() if verdict == "wrong_output")
        detection, precision = (side["right"] for side in scored.report["sides"].values())
        assert scored.report["isolated"]
        assert not scored.summary.nondeterministic
        return detection, precision + len(wrong), wrong

    return score


@pytest.mark.slow
@pytest.mark.parametrize(
    ("requirement", "rejected", "accepted", "wrong"),
    [("", 499, 208, ""), ("rtoml==0.14.0", 490, 210, ""), ("toml==0.10.2", 396, 187, WRONG_OF_TOML)],
    ids=["tomllib", "rtoml", "toml"],
)
def test_toml_decoders(score, requirement, rejected, accepted, wrong):
    source = TOML_DECODER.format(module=requirement.partition("=")[0] or "tomllib")
    found = score(TOML, "toml-test:1.0.0", source, requirement)
    assert found == (rejected, accepted, [f"valid/{name}" for name in wrong.split()])


@pytest.mark.slow
def test_pyyamls_events(score):
    found = score(YAML, "", YAML_EVENTS, "pyyaml==6.0.2")
    assert found == (80, 254, ["652Z", "HM87/01", "JEF9/02", "L24T/01", "Y2GN"])


@pytest.mark.slow
def test_pythons_json(score):
    assert score(JSON, "", JSON_LOADS) == (185, 95, [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("draft", "remotes", "rejected", "accepted"),
    [(7, True, 377, 550), (7, False, 366, 538), (4, True, 261, 357)],
)
def test_jsonschema(score, draft, remotes, rejected, accepted):
    """Without the remote schemas it raises on 11 invalid instances, which is no rejection here."""
    source = JSONSCHEMA.format(draft=draft, remotes=remotes)
    assert score(SCHEMA, f"json-schema:{draft}", source, "jsonschema==4.23.0") == (rejected, accepted, [])


@pytest.fixture
def printing(reference_suites, sandbox, tmp_path):
    """The report that the command gives for a persistent function that prints `result`."""

    def printing(name, requirement, module, result, *flags):
        source = (
            f"import json, {module}\n"
            "def verify(path):\n"
            "    text = open(path, newline='').read()\n"
            "    case = path.endswith('.json') and json.loads(text)\n"
            f"    try: print({result}, end='')\n"
            "    except Exception: return False\n"
            "    return True"
        )
        entry = folder(tmp_path / "entry", {"verifier.py": source, "minrank.toml": "persistent = true"})
        download(requirement, entry)
        report = json.loads(minrank("score", reference_suites / name, entry, "--json", *flags).stdout)
        assert report["isolated"]
        sides = {name: (side["right"], side["total"]) for name, side in report["sides"].items()}
        return sides, [case["id"] for case in report["cases"] if not case["correct"]]

    return printing


@pytest.mark.slow
def test_jsonpath(printing):
    result = "json.dumps(jsonpath_rfc9535.find(case['selector'], case['document']).values())"
    sides, _ = printing(PATH, "jsonpath-rfc9535==1.0.1", "jsonpath_rfc9535", result)
    assert sides == {"detection": (247, 247), "precision": (456, 456)}


@pytest.mark.slow
def test_json_patch(printing):
    result = "json.dumps(jsonpatch.apply_patch(case['doc'], case['patch']))"
    sides, _ = printing(PATCH, "jsonpatch==1.49", "jsonpatch", result)
    assert sides == {"detection": (34, 34), "precision": (74, 74)}


@pytest.mark.slow
def test_markdown_it(printing):
    found = printing(
        MARKDOWN, "markdown-it-py==4.4.0", "markdown_it", "markdown_it.MarkdownIt().render(text)"
    )
    assert found == ({"output": (652, 655)}, ["220", "241", "242"])


@pytest.mark.slow
def test_mistletoe(printing):
    sides, _ = printing(MARKDOWN, "mistletoe==1.6.0", "mistletoe", "mistletoe.markdown(text)")
    assert sides == {"output": (628, 655)}


@pytest.mark.slow
def test_chevron_by_module(printing):
    result = "chevron.render(case['template'], case['data'], partials_dict=case.get('partials', {}))"
    sides, _ = printing(MUSTACHE, "chevron==0.14.0", "chevron", result, "--rule", "sides=family")
    assert sides == {
        "comments": (12, 12),
        "delimiters": (14, 14),
        "interpolation": (41, 42),
        "inverted": (22, 22),
        "partials": (12, 12),
        "sections": (34, 34),
        "~dynamic-names": (5, 21),
        "~inheritance": (0, 27),
    }
