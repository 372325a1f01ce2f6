"""An organiser and three entrants press buttons at random, on fresh pages, on stale ones and twice over.

After each step, whatever was revealed, published or deleted must go back to something that was confirmed.
`TEST_DATABASE=postgresql` plays the same seeds on PostgreSQL.
"""

import random
from collections import Counter
from datetime import timedelta
from typing import Any, NamedTuple

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import Max
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.boards.models import Standing
from leaderboard.services import reveal
from leaderboard.submissions.models import Run
from tests.support import PERFECT, SUITE, form_values, soup, words, zipped

HOME = "/atlases/suite/"


class Facts(NamedTuple):
    final: bool
    revealed: bool
    last_deadline: Any
    live: int
    drafts: dict[int, bool]
    """For each version's number, whether it is a draft."""
    files: dict[int, str]
    been_live: set[int]
    submissions: set[int]
    unscored: set[int]
    board: set[tuple]
    events: int

    @classmethod
    def now(cls):
        atlas = Atlas.objects.get()
        versions, times = list(atlas.versions.all()), atlas.members.aggregate(last=Max("extension"))
        rows = Standing.objects.filter(version=atlas.live_version_id, section="ranked")
        return cls(
            final=bool(atlas.archived or atlas.revealed_at),
            revealed=bool(atlas.revealed_at),
            last_deadline=atlas.closes_at and max(atlas.closes_at, times["last"] or atlas.closes_at),
            live=atlas.version.number,
            drafts={each.number: each.draft for each in versions},
            files={each.number: each.source for each in versions},
            been_live={each.number for each in versions if each.went_live_at},
            submissions=set(atlas.submissions.values_list("pk", flat=True)),
            unscored=set(Run.objects.live().unfinished().values_list("submission", flat=True)),
            board=set(rows.values_list("pool", "submission", "team", "score")),
            events=atlas.events.count(),
        )


class Play:
    """The pages that are open, and what the organiser has agreed to."""

    def __init__(self, seed, organiser, entrants, worker, settle, time_machine):
        self.random, self.organiser, self.entrants = random.Random(seed), organiser, entrants
        self.worker, self.settle, self.time_machine = worker, settle, time_machine
        self.tabs, self.seen, self.facts = [], Counter(), Facts.now()
        self.files = dict(self.facts.files)
        self.reveal_from, self.may_go_live, self.may_replace_final, self.may_be_scored = (
            None,
            {1},
            set(),
            set(),
        )

    def step(self):
        steps = {self.organise: 9, self.enter: 6, self.use_stale_tab: 3, self.work: 4, self.wait: 1}
        self.random.choices(list(steps), list(steps.values()))[0]()

    def organise(self):
        pages = ["manage/", *["manage/settings/"] * 2, f"manage/people/?name={self.someone()}"]
        pages += [f"versions/{number}/" for number in sorted(self.facts.files.keys() - self.facts.been_live)]
        self.visit(self.organiser, [HOME + page for page in pages] + self.of_a_submission("moderate"))

    def enter(self):
        client = self.entrants[self.someone()]
        self.visit(client, [f"{HOME}submit/", f"{HOME}mine/"] * 2 + self.of_a_submission("withdraw"))

    def someone(self):
        return self.random.choice(list(self.entrants))

    def of_a_submission(self, page):
        found = sorted(self.facts.submissions)
        return [f"/submissions/{self.random.choice(found)}/{page}/"] if found else []

    def visit(self, client, addresses):
        page = client.get(self.random.choice(addresses))
        if page.status_code == 200 and soup(page).select("main form[method=post] button"):
            self.tabs.append(page)
            self.press(page)

    def use_stale_tab(self):
        if self.tabs:
            self.press(self.random.choice(self.tabs))

    def press(self, page):
        button = self.random.choice(soup(page).select("main form[method=post] button"))
        form, action = button.find_parent("form"), button.get("value")
        data = form_values(form) | ({button["name"]: action} if action else {})
        agreed = " ".join(words(page, "#confirm"))
        if not agreed:
            data |= self.typed({field["name"] for field in form.select("[name]:not([type=hidden], button)")})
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
        if soup(reply).select("#confirm"):
            self.tabs.append(reply)
            if self.random.random() < 0.6:
                self.press(reply)

    def send(self, client, address, data):
        files = {"file": SimpleUploadedFile(*data["file"])} if "file" in data else {}
        reply = client.post(
            address, {key: value for key, value in (data | files).items() if value is not None}
        )
        assert reply.status_code < 500
        return reply

    def typed(self, fields):
        choice = self.random.choice
        moment = f"{timezone.now() + timedelta(hours=self.random.randint(-2, 12)):%Y-%m-%dT%H:%M}"
        if "title" in fields:
            options = {
                "closes_at": [moment, ""],
                "archived": ["on", None],
                "results_hidden": ["on", None],
                "ranked_by": ["best", "latest"],
                "team_size": ["", "3"],
                "private_share": ["", "0.25", "0.5"],
                "rule_crash_is_wrong": ["", "true"],
            }
            return {
                name: choice(options[name]) for name in self.random.sample(sorted(options), choice([1, 2]))
            }
        if "notes" in fields:
            return {"file": ("check.py", PERFECT.encode()), "name": choice("ab")}
        files = choice([SUITE | {f"valid/plain/{len(self.tabs)}0.txt": "good"}] * 2 + [{"a": ""}])
        typed = {
            "file": ("suite.zip", zipped(files)),
            "name": self.someone(),
            "until": moment,
            "reason": "So.",
        }
        return {name: value for name, value in typed.items() if name in fields}

    def work(self):
        while AtlasVersion.due().exists():
            self.worker.do(work := self.worker.claim())
            self.check(f"The worker reads {work.job}.")
        for _ in range(self.random.randint(0, 6)):
            if run := Run.objects.unfinished().order_by("pk").first():
                self.settle(run, self.random.randint(0, 3))
                self.check(f"The worker scores {run}.")

    def wait(self):
        self.time_machine.shift(timedelta(hours=self.random.randint(1, 4)))
        self.check("Time passes.")

    def check(self, what, agreed="", *, by_request=False):
        """`agreed` is the text that the organiser has just confirmed."""
        print(what)  # Pytest shows these steps after a failure.
        reveal.reveal_due_atlases()
        before, self.facts = self.facts, (after := Facts.now())
        if agreed and after != before:
            self.note_agreement(agreed, before, after)

        if after.revealed and not before.revealed:
            self.seen["revealed"] += 1
            assert self.reveal_from
            assert timezone.now() >= self.reveal_from
            assert "reveal" in agreed or not by_request
        assert after.revealed >= before.revealed
        assert {number for number, draft in after.drafts.items() if not draft} <= self.may_go_live
        assert after.been_live <= self.may_go_live
        self.seen["published"] += after.live != before.live

        # A number stands for one file for good, and a file is deleted only by a confirmed Discard.
        assert all(self.files.setdefault(number, file) == file for number, file in after.files.items())
        if set(before.files.values()) - set(after.files.values()):
            self.seen["deleted"] += 1
            assert "are deleted" in agreed
        assert before.submissions <= after.submissions
        assert before.been_live <= after.been_live

        if before.final and after.final and before.board != after.board:
            self.seen["final board changed"] += 1
            assert (
                "published board" in agreed
                or (after.live != before.live and after.live in self.may_replace_final)
                or (not by_request and (before.unscored - after.unscored) & self.may_be_scored)
            )

    def note_agreement(self, text, before, after):
        if "reveal cannot be undone" in text:
            waits = "at once" not in text and after.last_deadline
            self.reveal_from = waits or timezone.now()
        if any(said in text for said in ("Publish", "goes live by itself")):
            released = {number for number, draft in after.drafts.items() if not draft}
            self.may_go_live |= released
            if "replaces its published board" in text:
                self.may_replace_final |= released
        if "can change the published board later" in text:
            self.may_be_scored |= after.unscored


@pytest.fixture
def play(make_atlas, clock, as_user, upload, owner, rival, mate, worker, settle, time_machine):
    def play(seed):
        closing = clock("03-01 06:00") + timedelta(hours=9)
        atlas = make_atlas(closes_at=closing, private_share=0.5, private_seed="a")
        atlas.organisers.add(organiser := User.objects.create_user("organiser"))
        for user in (owner, rival):
            settle(upload(atlas, owner=user), missed=1)
        entrants = {user.username: as_user(user) for user in (owner, rival, mate)}
        return Play(seed, as_user(organiser), entrants, worker, settle, time_machine)

    return play


@pytest.mark.slow
@pytest.mark.usefixtures("transactional_db")
@pytest.mark.parametrize("seed", [2, 8, 9])  # These soon meet every kind of lasting change.
def test_nothing_lasting_happens_unconfirmed(play, seed):
    game = play(seed)
    for step in range(1000):
        game.step()
        if step >= 100 and len(+game.seen) == 4:
            break
    assert set(+game.seen) == {"revealed", "published", "deleted", "final board changed"}
