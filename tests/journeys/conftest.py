"""Real processes and a real browser, as people meet them."""

import fcntl
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import eventually, need, need_sandbox_if_refused

MINRANK = str(Path(sys.executable).with_name("minrank"))
PASSWORD = "a long phrase"
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
expect.set_options(timeout=60_000)


class Machine:
    """Runs commands in an empty folder, with none of the test run's own settings."""

    def __init__(self, home, stack, ready_made=None):
        self._ready_made = ready_made
        self.home, self._stack, self._numbers = home, stack, count()
        ours = ("MINRANK_", "DJANGO_", "PYTHONPATH", "VIRTUAL_ENV")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}

    def run(self, *arguments, status=0, program=MINRANK):
        argv = [program, *map(str, arguments)]
        self._spare_the_first_start(argv)
        done = subprocess.run(argv, cwd=self.home, env=self.env, capture_output=True, text=True, timeout=300)
        need_sandbox_if_refused(done, self.env["PATH"])
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def start(self, *arguments, program=MINRANK):
        self._spare_the_first_start([program, *arguments])
        log = self.home / f"log{next(self._numbers)}"
        with log.open("w") as file:
            process = subprocess.Popen(
                [program, *arguments], cwd=self.home, env=self.env, stdout=file, stderr=file
            )
        process.log = log
        self._stack.callback(self.stop, process)
        return process

    def _spare_the_first_start(self, argv):
        """A site in the usual place starts as a copy. The installs, and sites elsewhere, start afresh."""
        site, usual = (
            self.home / "minrank-data",
            not {"--data", "DATABASE_URL", "MINRANK_DATA"} & {*argv, *self.env},
        )
        opens = argv[0] == MINRANK and argv[1:2] in (["serve"], ["token"], ["atlas"])
        if self._ready_made and usual and opens and not site.exists():
            shutil.copytree(self._ready_made(demo="--demo" in argv), site)

    def serve(self, *arguments, **options):
        """Starts a server, and gives it the `url` and the `setup` link that it prints."""
        process = self.start(*arguments, "--port", "0", **options)

        def announced():
            assert process.poll() is None, process.log.read_text()
            return re.search(r"running at (\S+)/\n(?:.* open (\S+))?", process.log.read_text())

        process.url, process.setup = eventually(announced, 300).groups()
        return process

    def stop(self, process):
        process.send_signal(signal.SIGTERM)
        return process.wait(60)

    def use(self, postgresql=None, redis=None, s3=None):
        """Has later commands work on a new, empty site on those servers."""
        if postgresql:
            self._postgresql, self._database = postgresql, postgresql.new_database()
            self.env["DATABASE_URL"] = postgresql.url(self._database)
        if redis:
            self.env["REDIS_URL"] = redis.url
        if s3:
            self.env |= s3.new_bucket()

    def query(self, sql):
        if "DATABASE_URL" in self.env:
            return self._postgresql.query(sql, self._database)
        with closing(sqlite3.connect(self.home / "minrank-data/database/minrank.sqlite3")) as database:
            return database.execute(sql).fetchall()


@pytest.fixture(scope="session")
def ready_made(tmp_path_factory, worker_id):
    """Gives the folder of a site, empty or with the demo, which one of the test run's processes has made."""
    own = tmp_path_factory.getbasetemp()
    shared = own if worker_id == "master" else own.parent

    def ready_made(demo):
        home = shared / ("with-demo" if demo else "empty")
        with home.with_suffix(".lock").open("w") as lock, ExitStack() as stack:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (home / "made").exists():
                home.mkdir(exist_ok=True)
                maker = Machine(home, stack)
                if demo:
                    maker.stop(maker.serve("serve", "--demo"))
                else:
                    maker.run("manage", "migrate", "--skip-checks")
                (home / "made").touch()
        return home / "minrank-data"

    return ready_made


@pytest.fixture
def machine(tmp_path, ready_made):
    (tmp_path / "home").mkdir()
    with ExitStack() as stack:
        yield Machine(tmp_path / "home", stack, ready_made)


class Person:
    """Somebody with a browser of their own."""

    def __init__(self, page):
        self.page = page

    def register(self, username):
        for name, value in (("username", username), ("password1", PASSWORD), ("password2", PASSWORD)):
            self.page.fill(f"[name={name}]", value)
        self.page.click("main button")

    def sign_up_to_enter(self, board, username):
        self.page.goto(board)
        self.page.get_by_role("link", name="Submit", exact=True).first.click()
        self.page.get_by_role("link", name="Create an account").click()
        self.register(username)

    def upload(self, path, name):
        self.page.get_by_label("File").set_input_files(path)
        self.page.get_by_label("Entry name").fill(name)
        self.page.get_by_role("button", name="Submit and score").click()


@pytest.fixture
def person():
    """Gives a new person at each call. An error in a browser, such as a blocked script, fails the test."""
    chromium = next(filter(None, map(shutil.which, BROWSERS)), None)
    need(chromium, "Chromium is not on PATH")
    errors = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])

        def person():
            page = browser.new_page()
            page.on("console", lambda message: message.type == "error" and errors.append(message.text))
            page.on("pageerror", errors.append)
            return Person(page)

        yield person
        browser.close()
    assert errors == []
