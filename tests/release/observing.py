"""Uses an installed minrank as people do, and reduces what it gives to what must not change.

record.py and the tests share this, so both see a release and today's code in the same way. Made-up data and
the plug-ins hold words that start with "zz", by which a page is checked without regard to its wording.
"""

import csv
import hashlib
import io
import json
import os
import re
import subprocess
import time
import zipfile
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path
from xml.etree import ElementTree

import httpx
from bs4 import BeautifulSoup
from prometheus_client.parser import text_string_to_metric_families

from tests.release.comparing import PROSE

ROOT = Path(__file__).parents[2]
API = "/api/v1"
PASSWORD = "a made-up phrase"
METRICS_TOKEN = "made-up-metrics-token"


class Installation:
    """Runs the commands in the folder `programs`, in a `home` that holds a release's inputs."""

    def __init__(self, programs, home):
        self.programs, self.home = Path(programs), home
        ours = ("MINRANK_", "DJANGO_", "PYTHONPATH", "PYTEST_", "DATABASE_URL", "REDIS_URL", "AWS_")
        colours = ("FORCE_COLOR", "PY_COLORS", "GITHUB_ACTIONS")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(ours + colours)}
        self.env |= {
            "PYTHONPATH": str(home / "plugins"),
            "MINRANK_DATA": str(home / "site"),
            "MINRANK_METRICS_TOKEN": METRICS_TOKEN,
            "OPENBLAS_NUM_THREADS": "1",
            "COLUMNS": "400",
        }

    def run(self, *arguments, program="minrank", env=None, status=0, stdin=""):
        done = subprocess.run(
            [self.programs / program, *arguments],
            cwd=self.home,
            env=self.env | (env or {}),
            input=stdin,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert status in (None, done.returncode), done.stdout + done.stderr
        return done

    def probe(self, questions):
        """Each question is the name of a function in probe.py, and its arguments."""
        script = Path(__file__).with_name("probe.py")
        return json.loads(self.run("-P", script, program="python", stdin=json.dumps(questions)).stdout)

    def command(self, arguments, env=None, saves=None):
        """The exit code, and the output if it is for programs to read. `saves` keeps that in a file."""
        done = self.run(*arguments, env=env, status=None)
        seen = {"exit": done.returncode, "words": _words(done.stdout + done.stderr)}
        if saves:
            (self.home / saves).write_text(done.stdout)
        if "--json" in arguments and done.stdout:
            seen["json"] = _without_prose(json.loads(done.stdout))
        elif "csv" in arguments:
            seen["rows"] = _rows(done.stdout)
        elif "generate" in arguments:
            seen["rows"] = [json.loads(line) for line in done.stdout.splitlines()]
        if "--junit" in arguments and done.stdout:
            junit = ElementTree.parse(self.home / arguments[arguments.index("--junit") + 1])
            seen["junit"] = {e.get("name"): e.find("failure") is None for e in junit.iter("testcase")}
            seen["properties"] = {e.get("name"): e.get("value") for e in junit.iter("property")}
        if "--html" in arguments and done.stdout:
            seen["html"] = _words((self.home / arguments[arguments.index("--html") + 1]).read_text())
        return seen

    def publish(self, board):
        """The board and its entry's history, as published with the cache in `home`."""
        self.run("publish", board, "--out", "published", "--cache", "cache")
        site = self.home / "published"
        [row] = json.loads((site / "board.json").read_text())["items"]
        return {
            "row": {key: row[key] for key in ("name", "version", "rank", "score")},
            "cases": [case["id"] for case in json.loads((site / "cases.json").read_text())["items"]],
            "history": _words((site / "history/zzentry.html").read_text()),
        }

    @contextmanager
    def serving(self, *arguments, tokens):
        log = self.home / "server.log"
        with log.open("w") as file, ExitStack() as stack:
            argv = [self.programs / "minrank", *arguments, "--port", "0"]
            process = subprocess.Popen(argv, cwd=self.home, env=self.env, stdout=file, stderr=file)
            stack.callback(process.wait, 60)
            stack.callback(process.terminate)

            def announced():
                assert process.poll() is None, log.read_text()
                return re.search(r"(http://127\.0\.0\.1:\d+)/\s", log.read_text())

            yield Site(self, eventually(announced, 300)[1], tokens, stack)


class Site:
    """A running site. `who` is a username, or "" for a visitor. The API gets a token; pages, a password."""

    def __init__(self, installation, url, tokens, stack):
        self.installation, self.url, self.tokens = installation, url, tokens
        self._stack, self._clients = stack, {}

    def client(self, who):
        if who not in self._clients:
            client = httpx.Client(base_url=self.url, follow_redirects=True, timeout=60, trust_env=False)
            self._clients[who] = self._stack.enter_context(client)
            if who:
                client.get("/accounts/login/")
                self.post(who, "/accounts/login/", {"login": who, "password": PASSWORD})
                assert "sessionid" in client.cookies, f"{who} cannot sign in"
        return self._clients[who]

    def request(self, who, address, method="GET", **more):
        if who and address.startswith("/api/"):
            headers = {"Authorization": f"Bearer {self.tokens[who]}"}
            return self.client("").request(method, address, headers=headers, **more)
        return self.client(who).request(method, address, **more)

    def _metrics(self):
        response = self.client("").get("/metrics", headers={"Authorization": f"Bearer {METRICS_TOKEN}"})
        return list(text_string_to_metric_families(response.raise_for_status().text))

    # Each method below is a step that expected.json can name.

    def get(self, who, address):
        response = self.request(who, address)
        seen, media = {"status": response.status_code}, response.headers.get("Content-Type", "")
        if "json" in media:
            return seen | {"json": _without_prose(response.json())}
        if "csv" in media:
            return seen | {"rows": _rows(response.text)}
        if "html" not in media:
            return seen | {"type": media.partition(";")[0]}
        words = _words(response.text)
        return seen | {
            "asks to sign in": "login" in response.url.path,
            "words": words,
            "secrets": [word for word in words if word.startswith("zzsecret")],
            "figures": dict.fromkeys(re.findall(r"\b\d\.\d{4}\b", re.sub(r"<[^>]*>", " ", response.text)), 1),
            **({"picture": True} if "/case/" in address and "<path" in response.text else {}),
        }

    def download(self, who, address):
        content = self.request(who, address).raise_for_status().content
        files = unzipped(content) if zipfile.is_zipfile(io.BytesIO(content)) else {"": content}
        return {name: hashlib.sha256(each).hexdigest()[:16] for name, each in files.items()}

    def form(self, who, address):
        """The values in a form, without the names of their fields, which are not public."""
        page = BeautifulSoup(self.request(who, address).raise_for_status().content, "html.parser")
        fields = page.select("input:not([type=hidden], [type=submit], [type=checkbox]), option[selected]")
        values = [each.get("value", "") for each in fields] + [each.text for each in page.select("textarea")]
        counts = Counter(" ".join(each.split()) for each in values if each.strip())
        return {f"{value} #{n}": 1 for value, count in counts.items() for n in range(count)}

    def post(self, who, address, fields):
        """It agrees, if the site asks first."""
        token = {"csrfmiddlewaretoken": self.client(who).cookies["csrftoken"]}
        response = self.request(who, address, "POST", data=fields | token)
        if asked := BeautifulSoup(response.content, "html.parser").select_one("#confirm [name=confirmed]"):
            response = self.request(who, address, "POST", data=fields | token | {"confirmed": asked["value"]})
        return response.status_code

    def upload(self, who, address, file, fields):
        files = {"file": (Path(file).name, (self.installation.home / file).read_bytes())}
        response = self.request(who, address, "POST", data=fields, files=files)
        kept = {key: value for key, value in response.json().items() if key in ("id", "number", "code")}
        return {"status": response.status_code, "words": _words(response.text), **kept}

    def delete(self, who, address):
        return self.request(who, address, "DELETE").status_code

    def wait(self, who, address, field, passing):
        """Until the field has none of the `passing` values."""
        eventually(lambda: self.request(who, address).raise_for_status().json()[field] not in passing)
        return self.request(who, address).json()[field]

    def drain(self):
        def empty():
            [runs] = [family for family in self._metrics() if family.name == "minrank_runs"]
            return not any(each.value for each in runs.samples if each.labels["status"] != "failed")

        return eventually(empty)

    def metrics(self):
        return {
            family.name: {
                "type": family.type,
                "series": {
                    " ".join([each.name, *(f"{k}={v}" for k, v in sorted(each.labels.items()))]): 1
                    for each in family.samples
                },
            }
            for family in self._metrics()
        }

    def submit(self, who, arguments):
        seen = self.installation.command(
            ["submit", self.url, *arguments], {"MINRANK_TOKEN": self.tokens[who]}
        )
        return json.loads(re.sub(r'"\d{4}-\d\d-\d\dT[^"]*"', f'"{PROSE}"', json.dumps(seen)))

    def take(self, step):
        name, *arguments = step
        return getattr(self, name)(*arguments)


def eventually(check, seconds=120):
    """The first true value that `check` gives."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.1)
    return value


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def _words(text):
    return dict.fromkeys(sorted(set(re.findall(r"\bzz[a-z]+\d*\b", text))), 1)


def _rows(text):
    def cell(value):
        return float(value) if re.fullmatch(r"-?\d+\.\d+", value) else value

    rows = csv.DictReader(io.StringIO(text.removeprefix("\ufeff")))
    return _without_prose([{key: cell(value) for key, value in row.items()} for row in rows])


def _without_prose(value, key=""):
    """Also without the site's address. Text that holds a made-up word is reduced to such words."""
    if isinstance(value, dict):
        return {name: _without_prose(each, name) for name, each in value.items()}
    if key in ("message", "detail", "note", "warnings", "tested") or (
        key == "notes" and isinstance(value, list)
    ):
        return _words(str(value)) or PROSE
    if key == "findings":
        return {each["code"]: _without_prose(each) for each in value}
    if isinstance(value, list):
        return [_without_prose(each) for each in value]
    return re.sub(r"^http://127\.0\.0\.1:\d+", "", value) if isinstance(value, str) else value


def read_help(text):
    """A command's subcommands, arguments and flags, from its help page."""
    page = {"commands": [], "arguments": [], "flags": {}}
    panel = ""
    for line in text.splitlines():
        if line.startswith("╭"):
            panel = line.strip("╭╮─ ")
        if not line.startswith("│"):
            continue
        row = line.strip("│ *")
        if found := re.match(r"((?:--?[\w-]+[ ,]+)+)(\S*)", row + " "):
            value = found[2]
            default = re.search(r"\[default: (.*?)\]", row)
            for flag in re.findall(r"--?[\w-]+", found[1]):
                page["flags"][flag] = {
                    "takes a value": value != "<bool>",
                    "required": "[required]" in row,
                    "choices": dict.fromkeys(value.strip("<>").split("|"), 1) if "|" in value else {},
                    **({"default": default[1]} if default else {}),
                }
        elif panel == "Arguments":
            page["arguments"].append("required" if "[required]" in row else "optional")
        elif found := re.match(r"│ (\w\S*)", line):
            page["commands"].append(found[1])
    return page


def migration_hashes(checkout):
    """By Django's label for the app and the file's name."""
    return {
        f"{path.parent.parent.name}/{path.name}": hashlib.sha256(path.read_bytes()).hexdigest()
        for path in sorted(Path(checkout, "leaderboard").rglob("migrations/[0-9]*.py"))
    }
