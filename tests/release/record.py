"""Records what a release stores and gives, in a new folder under releases/, which the tests then find.

    git worktree add ../released COMMIT && ../released/scripts/setup
    .venv/bin/python -m tests.release.record ../released 0.2.0

It needs bubblewrap and PostgreSQL. Add what is new in the release to the lists below first. A folder that
has been committed is never recorded again or edited.

    inputs.zip          atlases, submissions, both plug-ins and programs that use the Python names
    site.zip            the data folder, on SQLite
    backup.zip          `minrank backup` of that site
    postgresql.sql.gz   `pg_dump` of the same site; its files are those in site.zip
    cache.zip           the cache of `minrank publish`, with two versions of an entry
    expected.json       each question that was put to the release, with its answer
"""

import gzip
import json
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tests import services, support
from tests.release.observing import API, PASSWORD, Installation, migration_hashes, read_help, unzipped
from tests.support import folder, json_lines, zipped

HERE = Path(__file__).parent

ATLASES = {
    "suite": "suite.zip --root tests --only kept --rule crash_is_wrong=true --rule reject_returncodes=1"
    " --visibility open",
    "notes": "notes.zip --title zznotes",
    "routes": "routes.jsonl --private-share 0.5 --seed zzsecretseed",
    "maps": "maps.zip --kind traces --visibility open",
    "labels": "labels.csv --private-share 0.5 --seed 7",
    "sums": "sums.csv --visibility open",
}
# Suites that a later reader, or a later recipe of the same name, could read or judge in another way.
SUITES = {
    "toml": "toml.zip --recipe toml-test:1.0.0 --visibility open",
    "mixed": "toml.zip",
    "parsing": "parsing.zip",
    "schemas": "schemas.zip --recipe json-schema:7",
    "endings": "endings.zip --visibility open",
    "records": "records.zip --recipe recipe.toml --rule output=json --private-share 0.5 --seed 3",
    "sampled": "routes.jsonl --rule samples=2 --visibility open",
}
COMPETITION = {
    "description": "zzdescription",
    "opens_at": "2020-01-02T03:04",
    "closes_at": "2120-05-06T07:08",
    "time_zone": "UTC-3",
    "daily_quota": "17",
    "total_quota": "41",
    "team_size": "3",
    "ranked_by": "latest",
    "organiser_names": "dee",
}
ABOUT = {"version": "zzversion", "url": "https://example.org/zzlink", "tags": "zztag", "notes": "zzremark"}
# Their ids count from 1.
SUBMISSIONS = [
    ("ada", "suite", "verifier.py", {"name": "zzentry", **ABOUT}),
    ("bob", "suite", "built.zip", {}),
    ("ada", "notes", "check.sh", {"command": "sh check.sh {path}"}),
    ("ada", "routes", "answers.json", {}),
    ("cy", "routes", "replies.jsonl", {"id_field": "doc.key", "answer_field": "out.0"}),
    ("ada", "maps", "traces.zip", {}),
    ("ada", "labels", "predictions.csv", {}),
    ("ada", "sums", "far.csv", {}),
    ("bob", "sums", "near.csv", {"offset": "1"}),  # It equals the one before, and wins the tiebreak.
    ("admin", "sums", "near.csv", {"baseline": "true"}),
    ("cy", "sums", "far.csv", {"name": "withdrawn"}),
    ("cy", "sums", "far.csv", {"name": "disqualified"}),
    ("cy", "sums", "refused.csv", {}),
    ("ada", "toml", "verifier.py", {}),
    ("ada", "mixed", "verifier.py", {}),
    ("ada", "parsing", "aborts.py", {}),
    ("ada", "schemas", "aborts.py", {}),
    ("ada", "endings", "ending.py", {}),
    ("ada", "records", "decoder.py", {}),
    ("ada", "sampled", "samples.jsonl", {"samples": "true"}),
]
# On the atlas "toml". The first is published, the second rejected, the third in a draft, and the last waits.
CHALLENGES = ["bad zzfirst", "bad zzsecond", "bad loud zzthird", "bad zzfourth"]
QUEUED = [("bob", "routes", "answers.json", {"name": "queued"}), ("cy", "suite", "function.zip", {})]
NEXT_ID = len(SUBMISSIONS + QUEUED) + 1
CASES = {
    1: ["invalid/quiet/1", "valid/plain/1"],
    3: ["missed-1", "open-1"],
    4: ["a0", "a1", "b0", "b1", "b2"],
    6: ["barrow"],
    7: ["1", "2", "3"],
    8: ["a", "b", "e"],
}
IMPORTS = [
    ("suite.zip", {"root": "tests", "only": "kept"}),
    *((name, {}) for name in ("suite.tar.gz", "prefixed.zip", "notes.zip", "routes.jsonl", "run.json")),
    *((name, {}) for name in ("numbered.jsonl", "maps.zip", "labels.csv", "sums.csv")),
    ("toml.zip", {"recipe": "toml-test:1.0.0"}),
    ("schemas.zip", {"recipe": "json-schema:7"}),
    ("parsing.zip", {"recipe": "json-test-suite"}),
]
SETTINGS = [
    ("MINRANK_DATA", "elsewhere", "MEDIA_ROOT"),
    ("DATABASE_URL", "postgres://user@127.0.0.1/zzdatabase", "DATABASES"),
    ("MINRANK_S3_BUCKET", "zzbucket", "STORAGES"),
    ("MINRANK_SECRET_KEY", "zzkey", "SECRET_KEY"),
    ("MINRANK_URL", "https://board.example.org", "CSRF_TRUSTED_ORIGINS"),
    ("MINRANK_HOSTS", "a.example.org,b.example.org", "ALLOWED_HOSTS"),
    ("MINRANK_PROXIES", "7", "ALLAUTH_TRUSTED_PROXY_COUNT"),
    *(
        (name, "faulty", "")
        for name in ("REDIS_URL", "MINRANK_CACHE_MB", "MINRANK_LOG_FORMAT", "MINRANK_LEASE_SECONDS")
    ),
]
# What docs/tasks/write-a-kind.md lists. "__call__" is the constructor.
PLUGIN_MEMBERS = {
    "Kind": "name title looks_like recognises read_atlas read_submission judge questions_name questions"
    " example_name example export guide show_case public_evidence options check_options glossary tiebreak"
    " metrics board_figures question_and_answer controls audit",
    "Case": "__call__ id data sides groups title notes visibility",
    "Judgement": "__call__ verdict correct sides flags counters detail evidence",
    "Reading": "__call__ cases files notes warnings",
    "Tally": "__call__ right total",
    "Visibility": "OPEN CLOSED PRIVATE",
    "Finding": "warning error",
    "Pack": "ids cases case files",
    "Source": "tree",
    "Tree": "name files",
    "Context": "atlas options limits scratch progress",
    "Totals": "sides values counts counters",
    "Outline": "cases",
    **dict.fromkeys(("Term", "Paragraph", "Listing", "Table", "Control"), "__call__"),
}


def limits(checkout):
    """Each documented limit's variable, with a value that is the default of none."""
    table = (checkout / "docs/reference/configuration.md").read_text().partition("## Limits")[2]
    names = re.findall(r"`([A-Z_]+)`", "".join(re.findall(r"(?m)^\|[^|]*", table)))
    return {f"MINRANK_LIMIT_{n}": str((4001 if "MEMORY" in n else 701) + at) for at, n in enumerate(names)}


def commands(checkout):
    def line(text, env=None, saves=None):
        return [text.split(), env, saves]

    suite = "suite.zip built.zip --root tests --only kept --rule crash_is_wrong=true --timeout 20 --jobs 1"
    routes = "routes-2.jsonl replies.jsonl --id-field doc.key --answer-field out.0 --made-for routes.jsonl"
    return [
        line(f"score {suite} --json --min-score 1 --junit junit.xml"),
        line(f"score {routes} --private-share 0.5 --seed 7 --private --json"),
        line("score maps.zip traces.zip --json"),
        line("score labels.csv predictions.csv --json"),
        line("score sums.csv near.csv --option offset=1 --json --html report.html", limits(checkout)),
        line("score sums.csv near.csv --json", saves="today.json"),
        line("compare baseline.json today.json --json"),
        line("compare today.json baseline.json --fail-on significant"),
        line("score sums.csv refused.csv"),
        line("score notes verifier.py", {"MINRANK_TOOLCHAINS": "zzmissing"}),
        line("check faulty.csv --json"),
        line("table answers.json --atlas routes.jsonl --format csv"),
        line("score records.zip decoder.py --recipe recipe.toml --rule output=json --json --require-sandbox"),
        line("score routes.jsonl samples.jsonl --samples --json"),
        line("generate paths --seed 1 --count 4 --max-goals 3"),
    ]


def stored_steps():
    """For every way of opening the stored site: its data, and then the work that was left waiting."""
    steps = [["drain"], ["wait", "admin", f"{API}/atlases/waiting/versions/1", "status", ["preparing"]]]
    steps += [["get", "", f"{API}/atlases"], ["get", "bob", f"{API}/atlases/routes/submissions"]]
    steps += [["get", "dee", f"{API}/atlases/routes/people.json"]]
    for slug in ATLASES | SUITES:
        ends = ("board", "submissions.json", "versions/1")
        steps += [["get", "admin", f"{API}/atlases/{slug}/{end}"] for end in ends]
    for end in ("routes/board?pool=private", "labels/board?pool=public", "sums/board?section=baseline"):
        steps += [["get", who, f"{API}/atlases/{end}"] for who in ("admin", "")]
    steps += [["get", "admin", f"{API}/atlases/sums/submissions"]]
    steps += [
        ["get", "admin", f"{API}/submissions/{pk}/report"] for pk in (*range(1, 11), *range(14, NEXT_ID))
    ]
    steps += [["get", "admin", f"/atlases/toml/challenges/{n}/"] for n in range(1, len(CHALLENGES) + 1)]
    steps += [["download", "admin", f"/atlases/toml/challenges/{end}/"] for end in ("4/file", "accepted")]
    steps += [["get", "admin", f"{API}/atlases/toml/versions/{number}"] for number in (2, 3)]
    steps += [["get", "eve@example.org", "/atlases/notes/mine/"]]
    steps += [["get", "", f"{API}/submissions/{pk}/report"] for pk in (4, 7, 8)]
    for pk, ids in CASES.items():
        steps += [["download", "admin", f"/submissions/{pk}/file/"]]
        steps += [["get", "admin", f"/submissions/{pk}/case/?id={ids[0]}"]]
    steps += [["form", "admin", f"/admin/atlases/atlas/{pk}/change/"] for pk in (1, 2, 3)]
    steps += [["download", "admin", "/atlases/suite/versions/1/source"]]
    return [
        *steps,
        ["get", "admin", f"{API}/atlases/routes/versions/2"],
        ["post", "admin", "/atlases/routes/versions/2/", {"do": "publish"}],
        ["wait", "admin", f"{API}/atlases/routes/versions/2", "live", [False]],
        ["get", "admin", f"{API}/atlases/routes/board?version=1&pool=private"],
        ["get", "admin", f"{API}/submissions/5/report"],
        # A new version is read with the stored settings, and a new row gets the next id.
        ["upload", "admin", f"{API}/atlases/suite/versions", "suite.zip", {"draft": "true"}],
        ["wait", "admin", f"{API}/atlases/suite/versions/2", "status", ["preparing"]],
        ["get", "admin", f"{API}/atlases/suite/versions/2"],
        ["upload", "ada", f"{API}/atlases/sums/submissions", "near.csv", {"offset": "2"}],
        ["drain"],
        ["get", "ada", f"{API}/submissions/{NEXT_ID}/report"],
    ]


def rescored_steps():
    """Their answers hold after an upgrade has rescored the site, but for the version and the revision."""
    steps = [["get", "admin", f"{API}/atlases/{slug}{end}"] for slug in SUITES for end in ("", "/board")]
    sent = [(pk, each) for pk, each in enumerate(SUBMISSIONS, 1) if each[1] in SUITES]
    steps += [["get", "admin", f"{API}/submissions/{pk}/report"] for pk, _ in sent]
    steps += [["get", "admin", f"{API}/atlases/toml/versions/3"]]
    steps += [["upload", "bob", f"{API}/atlases/{slug}/submissions", *rest] for _, (_, slug, *rest) in sent]
    steps += [["drain"]]
    return steps + [["get", "admin", f"{API}/submissions/{NEXT_ID + n}/report"] for n in range(len(sent))]


def surface_steps():
    """These follow the stored steps, on one site. None may show the time of a submission that those made."""
    addresses = ["/", "/submissions/", "/healthz", f"{API}/docs"]
    tabs = "heatmap/ plots/ submit/ mine/ manage/ manage/uploads/ manage/people/ manage/log/ versions/1/"
    addresses += [f"/atlases/{slug}/{tab}" for slug in ("routes", "sums") for tab in tabs.split()]
    for slug in ATLASES:
        addresses += [f"/atlases/{slug}/{end}" for end in ("", "example/", "questions/", "open-cases/")]
    addresses += ["/atlases/routes/?pool=private&version=1", "/atlases/routes/versions/1/private-cases.txt"]
    addresses += [f"/submissions/{pk}/" for pk in (*CASES, 12, 13)]
    addresses += [
        f"/submissions/10/{end}" for end in ("compare/?to=8", "badge.svg", "withdraw/", "moderate/")
    ]
    cases = [f"/submissions/{pk}/case/?id={each}" for pk, ids in CASES.items() for each in ids]
    exports = ("atlases/suite/board.csv", "atlases/labels/board.json", "atlases/routes/people.csv")
    exports += ("submissions/8/cases.csv", "submissions/1/cases.json", "atlases/maps/submissions.csv")
    addresses += [*cases, *(f"{API}/{end}" for end in (*exports, "atlases/routes", "submissions/4"))]
    visited = "/ /metrics /setup/spent/ /welcome/MQ/spent/ /atlases/routes/ /atlases/sums/ /submissions/8/"
    errors = ("nothing", "atlases/nothing", "submissions/99", "submissions/13/report", "atlases?limit=0")
    errors += ("atlases/sums/board?track=none", "atlases/sums/versions/1", "atlases/sums/board?version=9")
    steps = [["get", "admin", address] for address in addresses]
    steps += [["get", "", address] for address in (*visited.split(), *cases)]
    steps += [["get", "cy", f"{API}/{end}"] for end in errors]
    for slug in ("labels", "sums"):
        steps += [["download", "", f"/atlases/{slug}/{end}"] for end in ("example/", "questions/")]
    return [
        *steps,
        ["download", "", "/atlases/sums/open-cases/"],
        ["metrics"],
        ["upload", "ada", f"{API}/atlases/sums/submissions", "near.csv", {"offset": "x"}],
        ["upload", "ada", f"{API}/atlases/sums/submissions", "near.csv", {"unknown": "1"}],
        ["upload", "", f"{API}/atlases/sums/submissions", "near.csv", {}],
        ["upload", "ada", f"{API}/atlases/labels/submissions", "predictions.csv", {}],
        ["submit", "ada", ["sums", "near.csv", "--option", "offset=1", "--min-score", "1", "--json"]],
        ["delete", "ada", f"{API}/submissions/{NEXT_ID}"],
    ]


def import_steps():
    """Every input is read afresh. A digest covers the ids of the cases."""
    steps = []
    for number, (file, fields) in enumerate(IMPORTS):
        version = f"{API}/atlases/fresh-{number}/versions/1"
        steps += [
            ["upload", "admin", f"{API}/atlases", file, {"slug": f"fresh-{number}", **fields}],
            ["wait", "admin", version, "status", ["preparing"]],
            ["get", "admin", version],
        ]
    return steps


def verifier_inputs():
    suite = support.SUITE | {"invalid/quiet/1.txt": "bad quiet zzsecretquiet"}
    kept = "\n".join(name for name in suite if name != "valid/plain/4.txt")
    notes = support.indexed(
        {"id": "real-1", "valid": True, "text": "good one"},
        {"id": "open-1", "valid": True, "text": "good zzopen", "visibility": "open"},
        {"id": "caught-1", "valid": False, "defect": "loud", "text": "bad loud"},
        {"id": "missed-1", "valid": False, "defect": "quiet", "text": "not good zzsecretnote"},
    )
    manifest = 'build = "cp source.sh check.sh"\ncommand = "sh check.sh {path}"\naccept_returncode = 5\n'
    return {
        "suite.zip": zipped({f"tests/{k}": v for k, v in (suite | {"kept": kept}).items()} | {"a.md": "a"}),
        "suite.tar.gz": support.tarred(suite),
        "prefixed.zip": zipped({"y_a.json": "[]", "y_b.json": "{}", "n_a.json": "[", "i_a.json": "1e999"}),
        "notes.zip": zipped(notes),
        **{f"notes/{name}": text for name, text in notes.items()},
        "verifier.py": support.MISSES_QUIET,
        "check.sh": 'grep -q good "$1"\n',
        "built.zip": zipped({"minrank.toml": manifest, "source.sh": 'grep -q loud "$1" && exit 1\nexit 5\n'}),
        "function.zip": zipped(
            {
                "minrank.toml": 'function = "a.py:accepts"',
                "a.py": support.PERFECT.replace("verify", "accepts"),
            }
        ),
    }


def suite_inputs():
    toml = {f"{name[:-4]}.toml": text for name, text in support.SUITE.items()}
    toml |= {name.replace(".toml", ".json"): "{}" for name in toml if name.startswith("valid/")}
    later = {"valid/plain/later.toml": "good later", "valid/plain/later.json": "{}"}
    lists = {"files-toml-1.0.0": "\n".join(toml), "files-toml-1.1.0": "\n".join(toml | later)}
    parsing = {"y_array_a.json": "good", "y_array_b.json": "good b", "n_array_a.json": "bad", "i_a.json": "?"}
    examples = [
        {"description": f"example {n}", "data": f"{'bad' if n % 2 else 'good'} {n}", "valid": not n % 2}
        for n in range(8)
    ]
    groups = json.dumps([{"description": "words", "schema": {}, "tests": examples}])
    records = [each | {"parsed": each["data"].split()} for each in examples]
    endings = {f"valid/{n}.yes": f"good {n}" for n in (1, 2)} | {
        f"invalid/{n}.no": f"bad {n}" for n in (1, 2)
    }
    board = 'title = "zzboard"\n[atlas]\npath = "suite.tar.gz"\nvisibility = "open"\n'
    board += '[[entries]]\nname = "zzentry"'
    return {
        "toml.zip": zipped({f"toml-test/tests/{k}": v for k, v in (toml | later | lists).items()}),
        "parsing.zip": zipped({f"JSONTestSuite/test_parsing/{k}": v for k, v in parsing.items()}),
        "schemas.zip": zipped({"tests/draft7/type.json": groups, "remotes/integer.json": "{}"}),
        "endings.zip": zipped(endings | {"valid/README.md": "Cases that are valid."}),
        "records.zip": zipped({"records.json": json.dumps(records), "shared/words.txt": "good"}),
        "recipe.toml": 'files = "*.json"\nfields = ["data"]\nlabel = "{valid}"\noutput_json = "parsed"\n'
        'fixtures = "shared"\n',
        "aborts.py": "import os\n" + support.accepting("'good' in text or os.abort()"),
        "ending.py": "def verify(path):\n    return not str(path).endswith('.no')\n",
        "decoder.py": "import json\n"
        + support.accepting("print(json.dumps(json.loads(text)['data'].split())) or 'good' in text"),
        "perfect.py": support.PERFECT,
        "board-1.toml": f'{board}\npath = "verifier.py"\nversion = "zzolder"\n',
        "board-2.toml": f'{board}\npath = "perfect.py"\nversion = "zznewer"\n',
    }


def path_inputs():
    rows = [q | {"id": f"{q['id']}{k}", "n": q["n"] + k} for k in range(3) for q in support.GRID_QUESTIONS]
    answers = {row["id"]: support.GRID_ANSWERS[row["id"][0]] for row in rows}
    replies = [{"doc": {"key": key}, "out": ["[]" if key == "a1" else text]} for key, text in answers.items()]
    return {
        "routes.jsonl": json_lines(rows),
        "routes-2.jsonl": json_lines([*rows[:-1], rows[0] | {"id": "new", "n": 9}]),
        "numbered.jsonl": json_lines({k: v for k, v in row.items() if k != "id"} for row in rows),
        "run.json": support.run_file("grids", "model", "abc"),
        "answers.json": json.dumps(answers),
        "replies.jsonl": json_lines(replies),
        "samples.jsonl": json_lines({"id": k, "answer": a} for k, v in answers.items() for a in (v, "[]")),
    }


def trace_inputs(release):
    """Two of the demo's maps, and an entry's traces of them."""
    data = ("--data", "demo")
    tokens = {"admin": release.run("token", "admin", "--admin", *data).stdout.strip()}
    set_passwords(release, *data)
    with release.serving("serve", "--demo", *data, tokens=tokens) as site:
        site.drain()
        entry = site.request("", f"{API}/atlases/demo-maps/board").json()["items"][-1]["submission"]
        maps, traces = (
            {
                k: v
                for k, v in unzipped(site.request("admin", a).content).items()
                if re.search("barrow|keep", k)
            }
            for a in ("/atlases/demo-maps/open-cases/", f"/submissions/{entry}/file/")
        )
    shutil.rmtree(release.home / "demo")
    [key] = [content for name, content in maps.items() if re.search(r"keep.*\.json", name)]
    panel = json.loads(key)["panels"][0]
    return {
        "maps.zip": zipped(maps),
        "traces.zip": zipped(traces),
        "key.json": key,
        "trace.json": traces["river-keep.json"],
        "panel.json": json.dumps(panel | {"scale_feet": 5}),
    }


def plugin_inputs():
    example = HERE.parent / "labels_plugin"
    sums = "id,terms,total,visibility\na,1+2,3,\nb,2+3,5,\nc,2+2,4,\nd,3+3,6,\ne,4+4,8,closed\n"
    files = {
        "plugins/minrank_labels.py": (example / "minrank_labels.py").read_bytes(),
        "plugins/minrank_sums.py": (HERE / "material/minrank_sums.py").read_bytes(),
        "calls.py": (HERE / "material/calls.py").read_bytes(),
        "labels.csv": (example / "sample/atlas.csv").read_bytes(),
        "predictions.csv": (example / "sample/predictions.csv").read_bytes(),
        "sums.csv": sums,
        "faulty.csv": sums + "faulty,1+2,4,\n",
        "far.csv": "id,answer\na,3\nb,50\nc,4\nd,6\ne,none\n",
        "near.csv": "id,answer\na,2\nb,5\nc,3\nd,5\ne,8\n",
        "refused.csv": "id,answer\na,refuse\n",
    }
    for name in ("sample/atlas.csv", "sample/predictions.csv", "tests/test_contract.py"):
        files[f"example/{name}"] = (example / name).read_bytes()
    for name in ("labels", "sums"):
        info = f"plugins/minrank_{name}-1.0.0.dist-info"
        files[f"{info}/METADATA"] = f"Metadata-Version: 2.1\nName: minrank-{name}\nVersion: 1.0.0\n"
        files[f"{info}/entry_points.txt"] = f"[minrank.kinds]\n{name} = minrank_{name}:{name.title()}\n"
    return files


def set_passwords(release, *data):
    code = "from django.contrib.auth import get_user_model as model\n"
    code += f"for user in model().objects.all(): user.set_password({PASSWORD!r}); user.save()"
    release.run("manage", *data, "shell", "-c", code)


def send_challenges(site):
    tab = "/atlases/toml/challenges/"

    def decide(number, action):
        seen = support.soup(site.request("admin", f"{tab}{number}/")).select_one("[name=seen]")["value"]
        site.post("admin", f"{tab}{number}/", {"seen": seen, "do": action, "reason": "zzdecision"})

    site.post("admin", f"{tab}manage/", {"do": "on"})
    for text in CHALLENGES:
        assert site.post("bob", tab, {"text": text, "label": "invalid", "why": "zzwhy"}) == 200
    for number, action in ((1, "invalid"), (2, "reject"), (3, "invalid")):
        decide(number, action)
        if action != "reject":
            site.wait("admin", f"{API}/atlases/toml/versions/{2 + number // 3}", "status", ["preparing"])
        if number == 1:
            site.request("admin", f"{API}/atlases/toml/versions/2/publish", "POST").raise_for_status()
            site.wait("admin", f"{API}/atlases/toml/versions/2", "live", [False])
    site.drain()


def enrol(site, slug, name):
    """As a class list that has only addresses would."""
    address = f"/atlases/{slug}/manage/people/"
    fields = {"do": "add-one", "name": name, "csrfmiddlewaretoken": site.client("admin").cookies["csrftoken"]}
    preview = support.soup(site.request("admin", address, "POST", data=fields))
    chosen = {each["name"]: each["value"] for each in preview.select("#roster input[type=hidden]")}
    chosen |= {each.parent["name"]: each["value"] for each in preview.select("#roster option[selected]")}
    site.post("admin", address, chosen | {"do": "enrol"})
    assert name in site.request("admin", address).text


def make_site(release):
    """Gives each user's token."""
    tokens = {"admin": release.run("token", "admin", "--admin").stdout.strip()}
    tokens |= {name: release.run("token", name).stdout.strip() for name in ("ada", "bob", "cy", "dee")}
    set_passwords(release)
    for slug, arguments in (ATLASES | SUITES).items():
        release.run("atlas", "add", *arguments.split(), "--slug", slug)

    def submit(site, submissions):
        for who, slug, file, fields in submissions:
            reply = site.upload(who, f"{API}/atlases/{slug}/submissions", file, fields)
            assert reply["status"] == 202, (file, reply)

    def edit(site, pk, fields):
        address = f"/admin/atlases/atlas/{pk}/change/"
        site.post("admin", address, support.form_at(site.client("admin"), address) | fields)
        assert not (lost := fields.items() - support.form_at(site.client("admin"), address).items()), lost

    with release.serving("serve", tokens=tokens) as site:
        edit(site, 2, {"program_seconds": "12.5", "program_memory_mb": "777"})
        edit(site, 3, COMPETITION)
        for who, action, name in (
            ("ada", "found", "zzteam"),
            ("ada", "invite", "bob"),
            ("bob", "join", "zzteam"),
        ):
            site.post(who, "/atlases/routes/mine/", {"do": action, "name": name})
        submit(site, SUBMISSIONS)
        site.drain()
        site.post("ada", "/atlases/routes/mine/", {"do": "pick", "upload": "4"})
        extension = {"do": "extend", "name": "cy", "until": "2121-01-01T00:00"}
        site.post("admin", "/atlases/routes/manage/people/", extension)
        site.post("admin", "/atlases/labels/manage/", {"do": "reveal-now"})
        site.delete("cy", f"{API}/submissions/11")
        site.post("admin", "/submissions/12/moderate/", {"do": "disqualify", "reason": "zzreason"})
        release.run("atlas", "add", "routes-2.jsonl", "--slug", "routes", "--draft")
        site.drain()
        assert "zzteam" in site.request("", "/atlases/routes/").text
        send_challenges(site)
        enrol(site, "notes", "eve@example.org")
    set_passwords(release)
    with release.serving("web", tokens=tokens) as site:
        submit(site, QUEUED)
        site.upload("admin", f"{API}/atlases", "prefixed.zip", {"slug": "waiting"})
    return tokens


def zip_folder(path):
    files = (each for each in sorted(path.rglob("*")) if each.is_file())
    return zipped({each.relative_to(path).as_posix(): each.read_bytes() for each in files})


def save_cache(release, target):
    """Gives what publishing from it again shows."""
    for board in ("board-1.toml", "board-2.toml"):
        release.publish(board)
    (target / "cache.zip").write_bytes(zip_folder(release.home / "cache"))
    return [[board, release.publish(board)] for board in ("board-2.toml", "board-1.toml")]


def save_site(release, target):
    site = release.home / "site"
    release.run("backup", target / "backup.zip")
    with closing(sqlite3.connect(site / "database/minrank.sqlite3")) as database:
        database.execute("VACUUM")
    (target / "site.zip").write_bytes(zip_folder(site))
    with services.PostgreSQL() as server:
        url = server.url(server.new_database())
        release.run("restore", target / "backup.zip", "--data", "other", env={"DATABASE_URL": url})
        argv = [server.tools / "pg_dump", "--inserts", "--no-owner", "--no-privileges", url]
        dump = subprocess.run(argv, check=True, capture_output=True).stdout
    # Without psql's own commands it is plain SQL, which any client can send.
    dump = re.sub(rb"(?m)^\\(un)?restrict .*\n", b"", dump)
    (target / "postgresql.sql.gz").write_bytes(gzip.compress(dump, mtime=0))


def help_pages(release, command=()):
    page = read_help(release.probe([["command", [*command, "--help"]]])[0][1])
    pages = {" ".join(command): page}
    for name in page["commands"]:
        if name != "manage":  # Its flags are Django's.
            pages |= help_pages(release, (*command, name))
    return pages


def python_names(release, checkout):
    modules = [f"scoring.{name}" for name in ("verifiers", "paths", "traces", "plugins")]
    documented = set(re.findall(r"`(\w+)(?:\(\))?`", (checkout / "docs/reference/traces.md").read_text()))
    contract = ("", ".kind", ".atlas", ".submission", ".answer_marker", ".upload_marker")
    paths = [f"scoring.plugins.testing:KindContract{member}" for member in contract]
    paths += [f"scoring.plugins:Limits.{n.removeprefix('MINRANK_LIMIT_').lower()}" for n in limits(checkout)]
    for module, names in zip(modules, release.probe([["exported", each] for each in modules]), strict=True):
        for name, members in names.items():
            listed = PLUGIN_MEMBERS.get(name, "").split()
            if module == "scoring.traces":
                listed = sorted((documented - {"model_validate"}).intersection(members))
            paths += [f"{module}:{name}", *(f"{module}:{name}.{member}" for member in listed)]
    described = dict(zip(paths, release.probe([["describe", path] for path in paths]), strict=True))
    assert None not in described.values(), described
    return described


def record(checkout, target, home):
    release = Installation(checkout / ".venv/bin", home)
    inputs = verifier_inputs() | suite_inputs() | path_inputs()
    inputs |= plugin_inputs() | trace_inputs(release)
    folder(home, inputs)
    inputs["baseline.json"] = release.run("score", "sums.csv", "far.csv", "--json").stdout.encode()
    folder(home, inputs)
    (target / "inputs.zip").write_bytes(zipped(inputs))
    settings = [["setting", *each] for each in SETTINGS]
    assert all(answers := release.probe(settings)), answers
    expected = {
        "migrations": migration_hashes(checkout),
        "settings": settings,
        "help": help_pages(release),
        "names": python_names(release, checkout),
        "calls": release.probe([["calls", "calls.py"]])[0],
        "commands": [[each, release.command(*each)] for each in commands(checkout)],
        "published": save_cache(release, target),
        "tokens": make_site(release),
    }
    save_site(release, target)
    shutil.copytree(home / "site", home / "copy")
    with release.serving("serve", "--data", "copy", tokens=expected["tokens"]) as site:
        expected["rescored"] = [[step, site.take(step)] for step in rescored_steps()]
    with release.serving("serve", tokens=expected["tokens"]) as site:
        expected["openapi"] = site.request("", f"{API}/openapi.json").json()
        for name, steps in (("stored", stored_steps), ("surface", surface_steps), ("imports", import_steps)):
            expected[name] = [[step, site.take(step)] for step in steps()]
    (target / "expected.json").write_text(as_lines(expected))


def as_lines(expected):
    """JSON with a line for each question."""

    def section(value):
        if isinstance(value, list):
            return "[\n" + ",\n".join(map(json.dumps, value)) + "\n]"
        return "{\n" + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in value.items()) + "\n}"

    return "{\n" + ",\n".join(f'"{name}": {section(value)}' for name, value in expected.items()) + "\n}\n"


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    (new := HERE.absolute() / "releases" / sys.argv[2]).mkdir(parents=True)
    with TemporaryDirectory() as scratch:
        record(Path(sys.argv[1]).resolve(), new, Path(scratch))
