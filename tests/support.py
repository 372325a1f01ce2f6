"""Builds the files that tests hand to the product."""

import io
import json
import os
import re
import subprocess
import sys
import tarfile
import time
import zipfile
from pathlib import Path
from textwrap import dedent

import psutil
import pytest
from bs4 import BeautifulSoup

ROOT = Path(__file__).parent.parent
_PATH = os.environ["PATH"]

TOMLLIB_VERIFIER = """\
import tomllib

def verify(path):
    with open(path, "rb") as file:
        try:
            tomllib.load(file)
        except ValueError as error:
            print(error)
            return False
    return True
"""

# Four valid cases and four invalid ones, told apart by their first word.
SUITE = {
    **{f"valid/plain/{n}.txt": f"good {n}" for n in range(1, 5)},
    **{f"invalid/loud/{n}.txt": f"bad loud {n}" for n in range(1, 4)},
    "invalid/quiet/1.txt": "bad quiet 1",
}


def accepting(condition):
    """A verifier that accepts when `condition` holds for the case's `text`."""
    return f"def verify(path):\n    text = open(path).read()\n    return {condition}\n"


PERFECT = accepting("text.startswith('good')")
MISSES_QUIET = accepting("'loud' not in text")


def need(present, why):
    """Skips a test that lacks something. In CI nothing may be lacking."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(why)


def need_sandbox_if_refused(done, path):
    """Skips a test whose command was refused for want of a sandbox, unless its own `path` took that away."""
    refusal = re.search(r"there is (no sandbox: .*?)\. ", done.stderr)
    need(not (refusal and path.endswith(_PATH)), refusal and refusal[1])


def as_bytes(content):
    return dedent(content).encode() if isinstance(content, str) else content


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(as_bytes(content))
    return path


def folder(path, files):
    for name, content in files.items():
        write(path / name, content)
    return path


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return buffer.getvalue()


def tarred(files, links=None, compression="gz", link_type=tarfile.SYMTYPE):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(as_bytes(content))
            archive.addfile(member, io.BytesIO(as_bytes(content)))
        for name, target in (links or {}).items():
            member = tarfile.TarInfo(name)
            member.type, member.linkname = link_type, target
            archive.addfile(member)
    return buffer.getvalue()


def indexed(*cases, **top):
    """An indexed atlas's files. A case's `text` is its content, and what it leaves out is filled in."""
    files, entries = {}, []
    for case in cases:
        entry = {"family": "notes", "path": f"cases/{len(entries)}.txt", **case}
        if (text := entry.pop("text", "good" if entry.get("valid") else "bad")) is not None:
            files[entry["path"]] = text
        entries.append(entry)
    return {"index.json": json.dumps({"atlas_version": "1", **top, "cases": entries}, indent=1), **files}


def perfect_record(digest):
    """A self-reported record, for the atlas with this digest."""
    record = {"format": "cert-atlas-submission/1", "atlas_digest": digest, "missed": [], "false_alarms": []}
    return json.dumps(record | dict.fromkeys(("detection", "precision", "atlas_score"), 1))


def eventually(check, seconds=60):
    """The first true value that `check` gives."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.05)
    return value


def running(marker):
    """The live processes whose command line holds `marker`."""
    return [p for p in psutil.process_iter(["cmdline"]) if marker in " ".join(p.info["cmdline"] or ())]


def soup(response):
    return BeautifulSoup(response.content, "html.parser")


def words(response, selector="main"):
    """The text of each element that matches, with its white space folded."""
    return [" ".join(element.get_text(" ").split()) for element in soup(response).select(selector)]


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


# Three questions with a route and one without, and answers that get four different verdicts.
GRID_QUESTIONS = [
    {"id": "a", "n": 3, "start": [0, 0], "goals": [[0, 2]], "obstacles": []},
    {"id": "b", "n": 3, "start": [0, 0], "goals": [[2, 0]], "obstacles": [[1, 0]]},
    {"id": "c", "n": 2, "start": [0, 0], "goals": [[1, 1]], "obstacles": [[0, 1], [1, 0]]},
    {"id": "d", "n": 3, "start": [1, 1], "goals": [[1, 0], [1, 2]], "obstacles": [], "visit_first": [[1, 2]]},
]
GRID_ANSWERS = {
    "a": "[(0, 0), (0, 1), (0, 2)]",
    "b": 'Straight "down";\nso: [(0, 0), (1, 0), (2, 0)]',
    "c": "[]",
    "d": "[(1, 1), (1, 0), (1, 1), (1, 2)]",
}
GRID_VERDICTS = ["optimal", "hit_obstacle", "correct_unreachable", "order_violation"]


def press(client, address, label, within="body", **typed):
    """Sends the form of the button with that label as a browser would, and gives the page that follows."""
    return press_on(client.get(address), label, within, **typed)


def press_on(page, label, within="body", **typed):
    """As `press`, on a page that may have been open for a while."""
    buttons = soup(page).select(f"{within} button")
    [button] = [each for each in buttons if " ".join(each.text.split()) == label]
    return send(page, button, **typed)


def send(page, button, **typed):
    """A value of None in `typed` unticks a box."""
    form = button.find_parent("form")
    data = form_values(form) | ({button["name"]: button["value"]} if button.get("name") else {})
    assert set(typed) <= {field.get("name") for field in form.select("input, textarea, select")}
    data = {name: value for name, value in (data | typed).items() if value is not None}
    return page.client.post(form.get("action") or page.wsgi_request.get_full_path(), data, follow=True)


def confirm(page):
    """Agrees to what a page asks first, and gives the page that follows."""
    form = soup(page).select_one("#confirm form")
    assert form, f"Nothing was asked: {words(page, '.notice, .errorlist')}"
    data = {}
    for field in form.select("input[type=hidden]"):
        data.setdefault(field["name"], []).append(field["value"])
    return page.client.post(page.wsgi_request.get_full_path(), data, follow=True)


def form_at(client, address):
    """What a browser would send from an atlas's page in the admin, as it is now."""
    return form_values(soup(client.get(address)).select_one("#atlas_form"))


def form_values(form):
    data = {}
    for field in form.select(
        "input:not([type=submit], [type=file], [type=checkbox], [type=radio]), input[checked]"
    ):
        data[field["name"]] = field.get("value", "on" if field.get("type") == "checkbox" else "")
    data |= {field["name"]: field.text.removeprefix("\n") for field in form.select("textarea")}
    return data | {option.parent["name"]: option["value"] for option in form.select("option[selected]")}


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def run_file(dataset, model, ids, wrong=""):
    """Some of those questions with their answers, as GeoBenchLLM saves them. The `wrong` ones get garbage."""
    questions = {row["id"]: row for row in GRID_QUESTIONS}
    rows = [
        {"generated_answer": "?" if key in wrong else GRID_ANSWERS[key], "n": row["n"], "start": row["start"]}
        | {"end": row["goals"], "obs": row["obstacles"]}
        for key in ids
        for row in [questions[key]]
    ]
    return json.dumps({"dataset_name": dataset, "model_name": model, "generations": rows})


def blocks(page, language):
    """The fenced examples in the text of a Markdown page."""
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.MULTILINE | re.DOTALL)


def installed(package, packages):
    """Installs it in a folder of its own, so that the site which `scripts/serve` starts does not have it."""
    install = ["pip", "install", "--quiet", "--offline", "--no-cache", "--no-deps", "--no-build-isolation"]
    places = ["--python", sys.executable, "--target", packages, package]
    subprocess.run([sys.executable, "-m", "uv", *install, *places], check=True)
    return packages
