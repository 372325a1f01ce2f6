"""Uploads to a site on PostgreSQL, Redis and S3 while its parts are broken in a seeded order.

Every process has a folder of its own. Each entrant's quota is exactly the uploads that they mean to make,
so an attempt that was wrongly charged turns their last one away.
"""

import json
import random
import signal
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count

import httpx
import psycopg

from scoring.evaluation.score import usable_cores
from tests.in_process import minrank
from tests.services import HOST, free_port
from tests.support import (
    GRID_ANSWERS,
    GRID_QUESTIONS,
    accepting,
    eventually,
    folder,
    json_lines,
    write,
)

# Eight cases for each core, since a worker judges that many at once.
SUITE = {
    f"{group}/{number}.txt": f"{text} {number}"
    for group, text in (
        ("valid/a", "good"),
        ("valid/b", "good b"),
        ("invalid/a", "loud"),
        ("invalid/b", "quiet"),
    )
    for number in range(2 * usable_cores())
}
_SLOWLY = "import time\n" + accepting("time.sleep(0.04) or {}")
# Leases last 5 s here, so a run is sliced if it would take more than 1.7 s.
_LONG = "import time\n" + accepting("time.sleep(0.35) or {}")
FILES = {
    "perfect.py": ("suite", _SLOWLY.format("'good' in text")),
    "careless.py": ("suite", _LONG.format("'loud' not in text")),
    "answers.jsonl": ("grids", json_lines({"id": key, "answer": text} for key, text in GRID_ANSWERS.items())),
}
_SET_UP = """
import json, pathlib
from django.core.management import call_command
from leaderboard.accounts.services import issue_token
from leaderboard.atlases.models import Atlas
from leaderboard.services.versions import import_version
call_command("migrate", verbosity=0)
for slug, path, visibility in (("suite", "suite", "closed"), ("grids", "grids.jsonl", "open")):
    import_version(Atlas(slug=slug, title=slug, visibility=visibility), pathlib.Path(path))
print(json.dumps({name: issue_token(name, admin=False) for name in %r}))
"""
_NOTE_EVERY_SCORING = """
CREATE TABLE scorings (submission bigint);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN INSERT INTO scorings VALUES (NEW.submission_id); RETURN NULL; END';
CREATE TRIGGER note AFTER UPDATE ON submissions_run FOR EACH ROW
    WHEN (NEW.status = 'scored') EXECUTE FUNCTION note();
CREATE TABLE judged (run bigint, positions text, token integer);
CREATE FUNCTION note_slice() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN INSERT INTO judged VALUES (NEW.run_id, NEW.positions, NEW.token); RETURN NULL; END';
CREATE TRIGGER note AFTER INSERT OR UPDATE ON submissions_slice FOR EACH ROW
    WHEN (NEW.status = 'done') EXECUTE FUNCTION note_slice();
"""
_IN_A_RUN = "SELECT worker FROM submissions_run WHERE lease_until IS NOT NULL AND lane <> ''"
_IN_A_SLICE = "SELECT worker FROM submissions_slice WHERE status = 'running'"
BATCH = 3


@dataclass
class Figures:
    faults: Counter = field(default_factory=Counter)
    replies: Counter = field(default_factory=Counter)
    seconds_without_redis: list = field(default_factory=list)
    """To accept each upload."""
    arrived_unanswered: int = 0
    taken_again: int = 0
    sliced: int = 0
    slices_taken_again: int = 0


class FaultInjection:
    def __init__(self, machine, postgresql, redis, s3, *, seed, seconds):
        self.machine, self.postgresql, self.redis, self.s3 = machine, postgresql, redis, s3
        self.random, self.deadline = random.Random(seed), time.monotonic() + seconds
        self.figures, self.accepted = Figures(), {}
        self.port, self.folders = free_port(), count()
        self.faults = [
            self.kill_worker,
            self.kill_worker_in_a_slice,
            self.kill_web,
            self.flush_and_stop_redis,
            self.freeze_redis,
            self.crash_postgresql,
            self.fail_storage,
        ]

    def run(self, uploads):
        """Each batch of uploads meets one fault, and every fault comes once before any comes again."""
        self.set_up(uploads)
        schedule = []
        with ThreadPoolExecutor(BATCH) as self.pool:
            for start in range(0, uploads, BATCH):
                schedule = schedule or self.random.sample(self.faults, len(self.faults))
                self.batch, self.sending = range(start, min(start + BATCH, uploads)), []
                (fault := schedule.pop())()
                self.await_batch()
                self.figures.faults[fault.__name__] += 1
        self.until(self.all_finished)
        self.check()
        self.database.close()
        return self.figures

    def set_up(self, uploads):
        machine = self.machine
        machine.use(self.postgresql, self.redis, self.s3)
        machine.env |= {"MINRANK_LEASE_SECONDS": "5", "MINRANK_SECRET_KEY": "only for tests"}
        folder(machine.home / "suite", SUITE)
        write(machine.home / "grids.jsonl", json_lines(GRID_QUESTIONS))
        # Each entrant uploads every file in turn, and each batch has every file once.
        entrants = [f"entrant{number}" for number in range(max(2, uploads // 20))]
        self.plan = [(entrants[n // BATCH % len(entrants)], list(FILES)[n % BATCH]) for n in range(uploads)]
        self.tokens = json.loads(machine.run("manage", "shell", "-v0", "-c", _SET_UP % entrants).stdout)
        self.web, self.workers = self.start_web(), [self.start("worker") for _ in range(2)]
        self.connect()
        machine.query(_NOTE_EVERY_SCORING)
        for slug in ("suite", "grids"):
            most = max(Counter(who for who, name in self.plan if FILES[name][0] == slug).values())
            machine.query(f"UPDATE atlases_atlas SET total_quota = {most} WHERE slug = '{slug}'")
        self.expected = {}
        for name, (slug, content) in FILES.items():
            atlas = machine.home / ("suite" if slug == "suite" else "grids.jsonl")
            printed = minrank("score", atlas, write(machine.home / name, content), "--json").stdout
            self.expected[name] = json.loads(printed)
        self.await_web()
        self.until(lambda: len(self.query("SELECT 1 FROM submissions_worker")) == len(self.workers))

    def connect(self):
        """One connection for all the watching, since making one takes far longer than a query."""
        self.database = psycopg.connect(self.machine.env["DATABASE_URL"], autocommit=True)

    def query(self, sql):
        return self.database.execute(sql).fetchall()

    def start(self, *arguments):
        return self.machine.start(*arguments, "--data", f"data{next(self.folders)}")

    def start_web(self):
        return self.start("web", "--port", str(self.port))

    def until(self, check):
        return eventually(check, max(0, round(self.deadline - time.monotonic())))

    def ask(self, method, address, entrant=None, **options):
        """None if there is no answer."""
        headers = {"Authorization": f"Bearer {self.tokens[entrant]}"} if entrant else {}
        with suppress(httpx.TransportError):
            url = f"http://{HOST}:{self.port}{address}"
            return httpx.request(method, url, headers=headers, timeout=60, verify=False, **options)

    def await_web(self):
        self.until(lambda: (response := self.ask("GET", "/healthz")) and response.is_success)

    def send_batch(self, within=0.0):
        delays = [self.random.uniform(0, within) for _ in self.batch]
        self.sending = [self.pool.submit(self.send, *each) for each in zip(self.batch, delays, strict=True)]

    def await_batch(self):
        return [each.result() for each in self.sending]

    def send(self, number, delay):
        """As the 503 advises: after a fault, it looks whether the upload arrived before sending it again."""
        time.sleep(delay)
        (entrant, name), entry, began = self.plan[number], f"upload {number}", time.monotonic()
        slug, content = FILES[name]
        address = f"/api/v1/atlases/{slug}/submissions"

        def listed():
            response = self.ask("GET", address, entrant, params={"limit": 100})
            return response and response.is_success and response.json()

        while True:
            response = self.ask(
                "POST", address, entrant, data={"name": entry}, files={"file": (name, content)}
            )
            self.figures.replies[status := response.status_code if response else "none"] += 1
            if status == 202:
                self.accepted[number] = response.json()["id"]
                return time.monotonic() - began
            assert status in ("none", 503), response.text
            assert time.monotonic() < self.deadline, f"{entry} was never accepted"
            time.sleep(0.5)
            if arrived := [each["id"] for each in self.until(listed)["items"] if each["name"] == entry]:
                [self.accepted[number]] = arrived
                self.figures.arrived_unanswered += 1
                return None

    def all_finished(self):
        sent = all(each.done() for each in self.sending)
        return sent and not self.query("SELECT 1 FROM submissions_run WHERE finished_at IS NULL")

    def await_running(self, sql=f"{_IN_A_RUN} UNION {_IN_A_SLICE}"):
        """A worker that is running a program, for the fault to hit. Any worker, if the chance has gone."""
        alive = {str(worker.pid): worker for worker in self.workers}

        def busy():
            pids = [name.rpartition(":")[2] for [name] in self.query(sql)]
            found = next((alive[pid] for pid in pids if pid in alive), None)
            return found or (self.all_finished() and self.workers[0])

        return self.until(busy)

    def kill_worker(self):
        self.send_batch()
        self.replace(self.await_running())

    def kill_worker_in_a_slice(self):
        self.send_batch()
        self.replace(self.await_running(_IN_A_SLICE))

    def replace(self, victim):
        victim.kill()
        self.workers[self.workers.index(victim)] = self.start("worker")

    def kill_web(self):
        self.send_batch(within=0.2)
        time.sleep(self.random.uniform(0.1, 0.3))
        self.web.kill()
        self.web.wait()
        self.web = self.start_web()
        self.await_web()

    def flush_and_stop_redis(self):
        self.redis.flush()
        self.redis.stop()
        self.send_batch(within=0.5)
        self.figures.seconds_without_redis += self.await_batch()
        ids = ", ".join(str(self.accepted[number]) for number in self.batch)
        scored = f"SELECT 1 FROM scorings WHERE submission IN ({ids})"
        self.until(lambda: self.query(scored))
        self.redis.start()

    def freeze_redis(self):
        self.redis.process.send_signal(signal.SIGSTOP)
        self.send_batch(within=0.5)
        self.figures.seconds_without_redis += self.await_batch()
        self.redis.process.send_signal(signal.SIGCONT)

    def crash_postgresql(self):
        self.meet_midway()
        self.postgresql.stop()
        self.database.close()
        time.sleep(self.random.uniform(0.5, 2))
        self.postgresql.start()
        self.connect()

    def fail_storage(self):
        refused = self.figures.replies[503]
        self.meet_midway()
        self.s3.failing = True
        self.until(lambda: self.figures.replies[503] > refused or all(each.done() for each in self.sending))
        time.sleep(self.random.uniform(0.5, 2))
        self.s3.failing = False

    def meet_midway(self):
        """Has the batch's first program running, and the rest of it on the way."""
        first, *self.batch = self.batch
        self.send(first, 0)
        self.await_running()
        self.send_batch(within=0.5)
        time.sleep(self.random.uniform(0, 0.1))

    def check(self):
        query, ids = self.query, sorted(self.accepted.values())
        assert len(set(ids)) == len(self.plan)
        assert query("SELECT submission_id, status FROM submissions_run ORDER BY 1") == [
            (each, "scored") for each in ids
        ]
        assert query("SELECT submission FROM scorings ORDER BY 1") == [(each,) for each in ids]
        ranked = dict(query("SELECT submission_id, score FROM boards_standing"))
        for number, submission in self.accepted.items():
            entrant, name = self.plan[number]
            found = self.ask("GET", f"/api/v1/submissions/{submission}/report", entrant).json()
            assert _essence(found) == _essence(self.expected[name])
            assert ranked[submission] == self.expected[name]["score"]
        assert list(self.machine.home.glob("*/files/*")) == []
        assert [process.poll() for process in (self.web, *self.workers)] == [None] * 3
        judged = defaultdict(list)
        for run, positions, token in query("SELECT * FROM judged"):
            judged[run] += json.loads(positions)
            self.figures.slices_taken_again += token > 1
        assert judged
        assert all(sorted(positions) == list(range(len(SUITE))) for positions in judged.values())
        assert query("SELECT 1 FROM submissions_slice") == []
        self.figures.sliced = len(judged)
        # A sliced run is taken a second time to be added up.
        tokens = query("SELECT id, token FROM submissions_run")
        self.figures.taken_again = sum(token > 1 + (run in judged) for run, token in tokens)


def _essence(report):
    verdicts = [(case["id"], case["verdict"]) for case in report["cases"]]
    return report["digest"], report["score"], report["sides"], report["metrics"], verdicts
