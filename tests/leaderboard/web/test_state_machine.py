"""An organiser and four entrants press buttons at random, on fresh pages, on stale ones and twice over.

After each step the boards and the marks must equal those worked out from scratch, and whatever was revealed,
published or deleted must go back to something that was confirmed. `TEST_SEEDS=9` plays nine longer games of
each sort, and `TEST_DATABASE=postgresql` plays on PostgreSQL.
"""

import hashlib
import json
import os
import random
import zlib
from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import pytest
from bs4 import BeautifulSoup, SoupStrainer
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas
from leaderboard.boards.models import Standing
from leaderboard.services import reveal, teams
from leaderboard.storage.files import digest_of
from leaderboard.submissions.models import Run
from scoring.core.cases import Pool
from scoring.evaluation.registry import get_kind
from scoring.kind import Diagnosis, SubmissionInfo
from scoring.verifiers.artifacts import Artifact
from scoring.verifiers.rules.verdicts import Ending, Rules
from tests.leaderboard.web.from_scratch import Contest, Sent
from tests.support import form_values, soup, words, write, zipped

HOME, API = "/atlases/suite/", "/api/v1/atlases/suite/"
PEOPLE = ("ann", "bob", "cy", "di")
CASES = {f"{word} {n}": word == "good" for word in ("good", "bad") for n in range(8)}
ENDS_IT = ("reveal", "reveal-now")
WEIGHTS = dict.fromkeys(("join", "publish", "publish-listed"), 6) | dict.fromkeys(
    ("invite", "pick", "add"), 2
)
WEIGHTS |= dict.fromkeys(("off", "ban", "Cancel"), 0.3) | {"hunt": 0}
SEEDS = range(int(os.environ.get("TEST_SEEDS", "1")))
STEPS = 60 if len(SEEDS) == 1 else 120


class Program(NamedTuple):
    """It is wrong on some texts and crashes on others, by their hashes."""

    salt: int
    faults: int

    def __call__(self, text):
        if (lot := zlib.crc32(f"{self.salt}{text}".encode()) % 13) < self.faults and lot % 2:
            raise ValueError
        return text.startswith("good") != (lot < self.faults)


@pytest.fixture(autouse=True)
def _programs_in_this_process(monkeypatch):
    """A sandbox would take most of the time. The rest of a worker's job is real, reused results included."""
    kind = type(get_kind("verifiers"))
    judge_controls = kind.judge

    def ending(program, text):
        try:
            return Ending.ACCEPTED if program(text) else Ending.REJECTED
        except ValueError:
            return Ending.CRASHED

    def judge(self, program, cases, context):
        if not isinstance(program, Program):
            return judge_controls(self, program, cases, context)
        return [Rules.read(context.rules).judge(c, ending(program, text_of(context.atlas, c))) for c in cases]

    monkeypatch.setattr(kind, "judge", judge)
    monkeypatch.setattr(
        kind, "read_submission", lambda _, sent, __: Program(*json.loads(sent.path.read_text()))
    )
    monkeypatch.setattr(kind, "judge_until", lambda *_: None)
    monkeypatch.setattr(kind, "diagnose", lambda *_: Diagnosis())
    monkeypatch.setattr(kind, "submission_info", lambda *_: SubmissionInfo())
    for module in (
        "worker.jobs.runs",
        "worker.jobs.imports",
        "worker.jobs.trials",
        "services.versions.importing",
    ):
        monkeypatch.setattr(f"leaderboard.{module}.in_child", lambda task, *_, **__: task(lambda done: None))


def text_of(pack, case):
    return pack.read(case, Artifact.of(case).name).decode()


def cases_of(version):
    """Each text's label, and the private texts."""
    with version.open_pack() as pack:
        cases = {text_of(pack, case): case for case in pack.cases()}
    labels = {text: Artifact.of(case).valid for text, case in cases.items()}
    return labels, {text for text, case in cases.items() if case.pool is Pool.PRIVATE}


class Facts(NamedTuple):
    final: bool
    revealed: bool
    last_deadline: Any
    may_submit_until: dict[str, Any]
    live: int
    drafts: dict[int, bool]
    """For each version's number, whether it is a draft."""
    files: dict[int, str]
    been_live: set[int]
    submissions: dict[int, str]
    unscored: set[int]
    accepted: dict[str, bool]
    challenges: int
    board: set[tuple]
    events: int

    @classmethod
    def now(cls):
        atlas = Atlas.objects.get()
        versions, members = list(atlas.versions.all()), list(atlas.members.select_related("user"))
        rows = Standing.objects.filter(version=atlas.live_version_id, section="ranked")
        final, until = bool(atlas.archived or atlas.revealed_at), {}
        closing = atlas.closes_at or atlas.reveal_asked_at or datetime.max.replace(tzinfo=UTC)
        for name in PEOPLE:
            own = [each for each in members if each.user.username == name]
            own += [each for each in members if own and own[0].team_id and each.team_id == own[0].team_id]
            if not (final or any(each.banned_for for each in own)):
                until[name] = max([closing, *(each.extension for each in own if each.extension)])
        extensions = [each.extension for each in members if each.extension]
        return cls(
            final=final,
            revealed=bool(atlas.revealed_at),
            last_deadline=atlas.closes_at and max([atlas.closes_at, *extensions]),
            may_submit_until=until,
            live=atlas.version.number,
            drafts={each.number: each.draft for each in versions},
            files={each.number: each.source for each in versions},
            been_live={each.number for each in versions if each.went_live_at},
            submissions=dict(atlas.submissions.values_list("pk", "owner__username")),
            unscored=set(Run.objects.live().unfinished().values_list("submission", flat=True)),
            accepted={c.case.content.decode(): c.valid for c in atlas.challenges.filter(status="accepted")},
            challenges=atlas.challenges.count(),
            board=set(rows.values_list("pool", "submission", "team", "score")),
            events=atlas.events.count(),
        )


class Files:
    """Makes the files that are uploaded, and knows each by its digest."""

    def __init__(self, chance):
        self.random, self.known = chance, {}

    def _noted(self, content, meaning):
        self.known[hashlib.sha256(content).hexdigest()] = meaning
        return content

    def suite(self, labels):
        """A case keeps its id when its text changes, and not when its label does."""
        paths = {
            f"{'valid' if labels[t] else 'invalid'}/a/{t.split('.')[0].replace(' ', '')}.txt": t
            for t in labels
        }
        return self._noted(zipped(paths), labels)

    def next_suite(self, accepted):
        labels, text = dict(CASES), self.random.choice(list(CASES))
        valid, n = labels.pop(text), self.random.randrange(100)
        changes = [
            {},
            {text: not valid},
            {f"{text}.{n}": valid},
            {text: valid, f"good {n + 10}": True},
            accepted,
        ]
        return self.suite(labels | self.random.choice(changes)) if n > 12 else zipped({"a": ""})

    def program(self):
        program = Program(self.random.randrange(40), self.random.randrange(7))
        return self._noted(json.dumps(program).encode(), program)


class Play:
    """The pages that are open, and what the organiser has agreed to."""

    def __init__(self, files, organiser, entrants, worker, time_machine):
        self.made, self.random, self.organiser, self.entrants = files, files.random, organiser, entrants
        self.worker, self.time_machine, self.visitor = worker, time_machine, Client()
        self.tabs, self.seen, self.facts, self.steps = [], Counter(), Facts.now(), 0
        self.files, self.live = dict(self.facts.files), Atlas.objects.get().version
        self.labels, self.private = cases_of(self.live)
        self.is_late = False
        """Until then, nobody does what would end the game."""
        self.reveal_from, self.may_go_live, self.may_replace_final, self.may_be_scored = (
            None,
            {1},
            set(),
            set(),
        )

    def wander(self, steps):
        for _ in range(steps):
            self.step()

    def insist(self, page, action, client=None, **typed):
        """A step that chance might never take. It presses and confirms, and the worker finishes."""
        self.press((client or self.organiser).get(HOME + page), action, **typed)
        self.work(100)
        self.check_boards(Atlas.objects.get())

    @property
    def takes_challenges(self):
        return Atlas.objects.get().takes_challenges and not Atlas.objects.get().is_competition

    def step(self):
        self.steps += 1
        steps = {self.organise: 9, self.enter: 7, self.use_stale_tab: 2, self.work: 5, self.wait: 1}
        before, act = self.facts, self.random.choices(list(steps), list(steps.values()))[0]
        act()
        if self.facts != before or act in (self.work, self.wait):
            self.check_boards(Atlas.objects.get())

    def organise(self):
        pages = [*["manage/", "manage/settings/"] * 2, f"manage/people/?name={self.someone()}"]
        waiting = sorted(self.facts.files.keys() - self.facts.been_live)
        pages += [f"versions/{number}/" for number in waiting[-2:]]
        if self.facts.challenges and self.takes_challenges:
            pages += ["challenges/", *[f"challenges/{self.random.randint(1, self.facts.challenges)}/"] * 5]
        moderating = self.of_a_submission("moderate") * (5 if self.facts.final else 1)
        self.visit(self.organiser, [HOME + page for page in pages] + moderating)

    def enter(self):
        name, sends = self.someone(), self.facts.challenges < 5 and self.takes_challenges
        pages = ["submit/"] * 3 + (["challenges/"] if sends else ["mine/"] * 5)
        self.visit(self.entrants[name], [HOME + page for page in pages] + self.of_a_submission("withdraw"))

    def someone(self):
        return self.random.choice(PEOPLE)

    def of_a_submission(self, page):
        found = sorted(self.facts.submissions)
        return [f"/submissions/{self.random.choice(found)}/{page}/"] if found else []

    def visit(self, client, addresses):
        page = client.get(self.random.choice(addresses))
        assert page.status_code < 500
        if page.status_code == 200:
            self.tabs.append(page)
            self.press(page)

    def use_stale_tab(self):
        if self.tabs:
            self.press(self.random.choice(self.tabs))

    def press(self, page, insisted=None, **typed):
        buttons = soup(page).select("main form[method=post] button")
        weights = WEIGHTS | dict.fromkeys(ENDS_IT, 10 * self.is_late)
        if insisted is not None:
            buttons = [each for each in buttons if each.get("value", "") == insisted][:1]
            weights = {}
        if not sum(
            chances := [
                weights.get(each.text if each.text == "Cancel" else each.get("value"), 1) for each in buttons
            ]
        ):
            return
        [button] = self.random.choices(buttons, chances)
        form, action = button.find_parent("form"), button.get("value")
        data = form_values(form) | ({button["name"]: action} if action else {})
        asked = button.text != "Cancel" and button.find_parent(id="confirm")
        agreed = " ".join(asked.get_text(" ").split()) if asked else ""
        if not agreed:
            data |= typed or self.typed(
                {field["name"] for field in form.select("[name]:not([type=hidden], button)")}
            )
        if self.random.random() < 0.3:
            data.pop("atlas_state", None)  # The services must refuse by themselves too.
        address = form.get("action") or page.wsgi_request.get_full_path()
        if action == "publish":  # Only a version's own page has this button, and says there what it does.
            agreed = words(page, "#versions")[0]
        reply = self.send(page.client, address, data)
        self.check(f"{button.text.strip()} on {address}: {agreed[:300]}", agreed, by_request=True)
        if self.random.random() < 0.25:
            self.send(page.client, address, data)
            assert Facts.now() == self.facts, "A repeat changed something."
        if 'id="confirm"' in reply.text:
            self.tabs.append(reply)
            if insisted is not None:
                self.press(reply, "")
            elif self.random.random() < 0.8:
                self.press(reply)

    def send(self, client, address, data):
        files = {"file": SimpleUploadedFile(*data["file"])} if data.get("file") else {}
        reply = client.post(
            address, {key: value for key, value in (data | files).items() if value is not None}
        )
        assert reply.status_code < 500
        return reply

    def typed(self, fields):
        choice = self.random.choice
        moment = f"{timezone.now() + timedelta(hours=self.random.randint(-2, 24)):%Y-%m-%dT%H:%M}"
        if "title" in fields:
            options = {
                "ranked_by": ["best", "latest"],
                "rule_crash_is_wrong": ["", "true", "true"],
                "rule_output": ["json"],  # Refused at once.
                "private_cases": ["no/such/case"],  # Refused by the worker.
                "draft": ["on"],
            }
            if self.is_late or not self.takes_challenges:
                options |= {"closes_at": [moment, ""], "results_hidden": ["on", None]}
                options |= {"team_size": ["", "3"], "private_share": ["", "0.25", "0.5"]}
            if self.is_late:
                options["archived"] = ["on", None, None]
            names = self.random.sample(sorted(options), choice([1, 1, 2]))
            names += ["rule_crash_is_wrong"] * ("draft" in names or self.random.random() < 0.2)
            return {name: choice(options[name]) for name in names}
        if "notes" in fields:
            return {"file": ("check.py", self.made.program()), "name": choice("ab")}
        if "why" in fields:
            text = f"{choice(['good', 'bad'])} found{self.facts.challenges}"
            return {"text": text, "label": choice(["valid", "invalid"]), "why": "So."}
        typed = {"name": self.someone(), "until": moment, "reason": "So."}
        typed |= {"scope": choice(["upload", "upload", "entry", "owner"])}
        if "file" in fields:
            typed["file"] = "suite.zip", self.made.next_suite(self.facts.accepted)
        return {name: value for name, value in typed.items() if name in fields}

    def work(self, jobs=0):
        for _ in range(jobs or self.random.choice([1, 3, 30])):
            if not (work := self.worker.claim()):
                return
            self.worker.do(work)
            self.check(f"The worker does {work.job}.")

    def wait(self):
        self.time_machine.shift(timedelta(hours=self.random.randint(1, 30 if self.is_late else 4)))
        self.check("Time passes.")

    def check(self, what, agreed="", *, by_request=False):
        """`agreed` is the text that the organiser has just confirmed."""
        print(what)  # Pytest shows these steps after a failure.
        reveal.reveal_due_atlases()
        before, self.facts = self.facts, Facts.now()
        self.check_confirmed(before, self.facts, agreed, by_request)
        for pk in self.facts.submissions.keys() - before.submissions.keys():
            assert before.may_submit_until[self.facts.submissions[pk]] > timezone.now() - timedelta(seconds=5)
        self.check_versions(Atlas.objects.get())

    def check_versions(self, atlas):
        live, accepted = atlas.version, self.facts.accepted
        own = self.made.known[digest_of(live.source)]
        assert not atlas.versions.filter(status="failed").exists()
        if live != self.live:
            labels, self.private = cases_of(live)
            if live.from_challenges:
                self.seen["challenges published"] += 1
                assert labels == accepted | own
            else:
                assert labels in (accepted | own, self.labels if live.file_from_version else own)
            assert bool(self.private) == bool(live.options.private_share)
            self.live, self.labels = live, labels
        assert set(atlas.versions.filter(from_challenges=True, went_live_at=None)) <= set(
            atlas.later_versions()
        )
        later = list(atlas.later_versions().exclude(status="refused"))
        for draft in (each for each in later if each.from_challenges):
            assert (draft.rules, draft.options) == (live.rules, live.options)
            assert not draft.pack or cases_of(draft)[0] == accepted | own != self.labels
        if not atlas.waiting_files().exists():
            newest = [live, *(each for each in later if not each.from_challenges)][-1]
            assert (atlas.rules, atlas.options) == (newest.rules, newest.options)
        assert "output" not in atlas.rules or any(each.unfinished for each in later)

    def check_boards(self, atlas):
        self.seen["boards checked"] += 1
        statuses = dict(atlas.version.runs.values_list("submission", "status"))
        assert statuses.keys() == self.facts.submissions.keys()
        assert set(statuses.values()) <= {"queued", "scored"}
        fields = "pk", "owner__username", "name", "uploaded_at", "baseline", "picked", "withdrawn"
        members = list(atlas.members.values_list("user__username", "team__name", "banned_for"))
        contest = Contest(
            labels=self.labels,
            private=self.private,
            crash_is_wrong=atlas.version.rules.get("crash_is_wrong") == "true",
            by_latest=atlas.ranked_by == "latest",
            one_row_each=bool(self.private or atlas.closes_at or atlas.team_size),
            teams={name: team for name, team, _ in members if team},
            banned={name for name, _, ban in members if ban},
            sent=[
                Sent(*row, statuses[row[0]] == "scored", self.made.known[digest])
                for *row, digest in atlas.submissions.values_list(*fields, "disqualified_for", "sha256")
            ],
        )
        self.seen["team of two"] += len(set(contest.teams.values())) < len(contest.teams)
        self.seen["pick"] += any(each.picked for each in contest.sent)
        for pool in ["public", "private"][: 1 + bool(self.private)]:
            for section in ["ranked", "baseline"][: 1 + any(each.baseline for each in contest.sent)]:
                rows = self.organiser.get(f"{API}board", {"pool": pool, "section": section}).json()["items"]
                shown = [(row["rank"], row["submission"], row["score"]) for row in rows]
                assert shown == contest.board(pool, baselines=section == "baseline")

        # A visitor's page comes from a cache.
        page = self.visitor.get(HOME).text
        table = BeautifulSoup(page, "html.parser", parse_only=SoupStrainer(id="board"))
        shown = [float(each["value"]) for each in table.select(".score data")]
        rows = contest.board("private" if self.private and atlas.revealed_at else "public")
        assert shown == ([] if atlas.results_hidden and not atlas.revealed_at else [row[2] for row in rows])

        rows = json.loads(self.organiser.get(f"{API}marks.json").getvalue())
        marks = {
            row["username"]: (row["state"], row["rank"], row["submission"], row["score"]) for row in rows
        }
        entered = {each.owner for each in contest.sent if not each.baseline} | set(contest.teams)
        assert (len(rows), marks) == (len(marks), contest.marks(entered | set(marks)))

    def check_confirmed(self, before, after, agreed, by_request):
        released = {number for number, draft in after.drafts.items() if not draft}
        if agreed and after != before:
            self.note_agreement(agreed, after, released)
        # What waits is made again under another number when the live version changes.
        if after.live != before.live and (before.drafts.keys() - after.drafts.keys()) & self.may_go_live:
            self.may_go_live |= released - before.drafts.keys()

        if after.revealed and not before.revealed:
            self.seen["revealed"] += 1
            assert self.reveal_from
            assert timezone.now() >= self.reveal_from
            assert "reveal" in agreed or not by_request
        assert after.revealed >= before.revealed
        assert released <= self.may_go_live
        assert after.been_live <= self.may_go_live
        self.seen["published"] += after.live != before.live

        # A number stands for one file for good, and a file is deleted only by a confirmed Discard.
        assert all(self.files.setdefault(number, file) == file for number, file in after.files.items())
        if set(before.files.values()) - set(after.files.values()):
            self.seen["deleted"] += 1
            assert "are deleted" in agreed
        assert before.submissions.keys() <= after.submissions.keys()
        assert before.been_live <= after.been_live

        if before.final and after.final and before.board != after.board:
            self.seen["final board changed"] += 1
            assert (
                "published board" in agreed
                or (after.live != before.live and after.live in self.may_replace_final)
                or (not by_request and (before.unscored - after.unscored) & self.may_be_scored)
            )

    def note_agreement(self, text, after, released):
        if "reveal cannot be undone" in text:
            waits = "at once" not in text and after.last_deadline
            self.reveal_from = waits or timezone.now()
        if any(said in text for said in ("Publish", "goes live by itself")):
            self.may_go_live |= released
            if "replaces its published board" in text:
                self.may_replace_final |= released
        if "can change the published board later" in text:
            self.may_be_scored |= after.unscored


@pytest.fixture
def play(make_atlas, clock, as_user, upload, worker, time_machine, tmp_path, transactional_db):
    games = []

    def play(seed, *, takes_challenges=False, **settings):
        clock("03-01 06:00")
        files = Files(random.Random(seed))
        atlas = make_atlas(write(tmp_path / "suite.zip", files.suite(CASES)), private_seed="a", **settings)
        Atlas.objects.update(takes_challenges=takes_challenges)
        organiser, *users = map(User.objects.create_user, ("organiser", *PEOPLE))
        atlas.organisers.add(organiser)
        for user in users[:3]:
            upload(atlas, files.program(), owner=user)
        worker.work()
        if atlas.team_size:
            teams.create(atlas, users[0], "Some")
            for name in PEOPLE[1:]:
                teams.invite(atlas, users[0], name)
        entrants = {user.username: as_user(user) for user in users}
        games.append(Play(files, as_user(organiser), entrants, worker, time_machine))
        return games[0]

    yield play
    print(*(f"{game.steps} steps: {dict(+game.seen)}" for game in games))


@pytest.mark.parametrize("seed", SEEDS)
def test_an_open_board_with_challenges(play, seed):
    game = play(seed, takes_challenges=True, visibility="open")
    for number, name in enumerate(PEOPLE[:2], start=1):
        game.insist("challenges/", "", game.entrants[name])
        game.insist(f"challenges/{number}/", "invalid")
    game.insist("challenges/1/", "reject")
    game.insist("manage/settings/", "", rule_crash_is_wrong="true")
    game.insist("manage/settings/", "", private_cases="no/such/case")
    game.wander(STEPS // 2)
    game.work(100)
    if draft := Atlas.objects.get().challenge_draft():
        game.insist(f"versions/{draft.number}/", "publish")
    game.wander(STEPS // 4)
    game.is_late = True
    game.wander(STEPS // 4)
    assert game.seen["published"]


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_a_contest(play, seed):
    game = play(seed, closes_at="2031-03-02T06:00", private_share=0.5, team_size=3)
    game.insist("mine/", "join", game.entrants["bob"])
    game.insist("mine/", "pick", game.entrants["bob"])
    game.wander(STEPS * 2 // 3)
    game.is_late = True
    game.insist("manage/", "reveal")
    game.wander(STEPS // 6)
    game.insist("manage/", "reveal-now")
    game.wander(STEPS // 6)
    if not game.seen["revealed"]:  # Chance called it off, or left the deadline ahead.
        game.time_machine.shift(timedelta(days=10))
        game.check("Time passes.")
        game.insist("manage/", "reveal")
    assert {"team of two", "pick", "revealed"} <= set(+game.seen)
