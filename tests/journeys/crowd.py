"""Many people at one site, each with a connection that stays open as a browser's does.

The tests use small numbers, and `benchmarks.crowd` large ones.
"""

import http.client
import json
import random
import re
import socket
import sqlite3
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import httpx

from tests.services import HOST, Nginx
from tests.support import GRID_ANSWERS, GRID_QUESTIONS, ROOT, folder, json_lines, write

BOARD, SUBMIT, DOWNLOAD = "/atlases/grid/", "/atlases/grid/submit/", "/atlases/large/open-cases/"
ANSWERS = json_lines({"id": key, "answer": answer} for key, answer in GRID_ANSWERS.items()).encode()
NO_ANSWER = (OSError, http.client.HTTPException)


def seed(people, entries, megabytes):
    """Runs in the site's own process. Makes a board, a queued submission each and an atlas to download."""
    from django.core.files.base import ContentFile
    from django.test import Client

    from leaderboard.accounts.models import User
    from leaderboard.atlases.models import Atlas
    from leaderboard.services.submissions import submit
    from leaderboard.services.versions import import_version
    from leaderboard.worker.process import worker

    noise, sides = random.Random(1).randbytes, ("valid", "invalid")
    cases = {f"{sides[n % 2]}/cases/{n}.bin": noise(1 << 18) for n in range(4 * megabytes)}
    with TemporaryDirectory() as scratch:
        import_version(
            Atlas(slug="large", title="Large", visibility="open"), folder(Path(scratch, "a"), cases)
        )
        import_version(
            Atlas(slug="grid", title="Grid"), write(Path(scratch, "q.jsonl"), json_lines(GRID_QUESTIONS))
        )
    atlas, sessions, queued = Atlas.objects.get(slug="grid"), [], []
    users = [User.objects.create_user(f"entrant{n}") for n in range(people)]
    for user in users[:entries]:
        submit(atlas=atlas, owner=user, file=ContentFile(ANSWERS, "answers.jsonl"))
    worker.work()
    for user in users:
        queued.append(submit(atlas=atlas, owner=user, file=ContentFile(ANSWERS, "answers.jsonl")))
        (client := Client()).force_login(user)
        sessions.append(client.cookies["sessionid"].value)
    print(json.dumps({"sessions": sessions, "queued": [each.get_absolute_url() for each in queued]}))


class Browser:
    def __init__(self, url, tls=None, session=None, timeout=120):
        self.url, self.cookies, port = url, {"sessionid": session} if session else {}, httpx.URL(url).port
        if tls:
            self.connection = http.client.HTTPSConnection(HOST, port, timeout=timeout, context=tls)
        else:
            self.connection = http.client.HTTPConnection(HOST, port, timeout=timeout)

    def send(self, address, body=None, headers=()):
        cookies = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        headers = {"Cookie": cookies, "Origin": self.url, **dict(headers)}
        self.connection.request("GET" if body is None else "POST", address, body, headers)

    def reply(self):
        reply = self.connection.getresponse()
        self.cookies |= (
            re.match("(.+?)=([^;]*)", each).groups() for each in reply.headers.get_all("Set-Cookie", ())
        )
        reply.text = reply.read().decode()
        return reply

    def ask(self, *request):
        self.send(*request)
        return self.reply()

    def fill_in(self, address, files=None, **fields):
        """Opens a page, and gives the request that its form would make."""
        token = re.search('name="csrfmiddlewaretoken" value="(.+?)"', self.ask(address).text)[1]
        form = httpx.Request("POST", self.url, data={"csrfmiddlewaretoken": token, **fields}, files=files)
        return address, form.read(), {"Content-Type": form.headers["Content-Type"]}

    def close(self):
        self.connection.close()


class Upload(NamedTuple):
    sent: float
    """When its last byte left."""
    answered: float
    address: str | None
    """Of its submission, if it was accepted."""


class Crowd:
    def __init__(self, machine, stack, *, people, entries, megabytes):
        self.machine, self.stack, self.tls = machine, stack, None
        machine.run("token", "admin")
        seeding = f"import sys; sys.path.append({str(ROOT)!r}); from tests.journeys.crowd import seed; "
        seeded = machine.run(
            "manage", "shell", "-v0", "-c", f"{seeding}seed({people}, {entries}, {megabytes})"
        )
        self.sessions, self.queued = json.loads(seeded.stdout).values()

    def open_site(self, start, proxies=0):
        """`start` starts the server, and gives its port. The outermost proxy speaks TLS."""
        chain = [Nginx(inner=n < proxies - 1) for n in range(proxies)]
        if chain:
            self.url = f"https://{HOST}:{chain[-1].port}"
            self.machine.env |= {"MINRANK_URL": self.url, "MINRANK_PROXIES": str(proxies)}
        port = start()
        for proxy in chain:
            proxy.upstream, port = port, proxy.port
            self.stack.enter_context(proxy)
        if chain:
            self.tls = ssl.create_default_context(cafile=chain[-1].folder / "ca.pem")
        else:
            self.url = f"http://{HOST}:{port}"

    def browser(self, session=None, **options):
        return self.stack.enter_context(closing(Browser(self.url, self.tls, session, **options)))

    def database(self):
        path = self.machine.home / "minrank-data/database/minrank.sqlite3"
        return closing(sqlite3.connect(path, timeout=60, isolation_level=None))

    def close_at(self, moment, database):
        text = datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%d %H:%M:%S.%f")
        database.execute("UPDATE atlases_atlas SET closes_at = ? WHERE slug = 'grid'", [text])

    def idle(self, count, **options):
        """Each has fetched one page."""
        browsers = [self.browser(**options) for _ in range(count)]
        assert all(browser.ask("/healthz").status == 200 for browser in browsers)
        return browsers

    def download(self):
        """Starts one, through a small window as on a slow link. The caller reads it."""
        browser = self.browser()
        browser.connection.connect()
        browser.connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
        browser.send(DOWNLOAD)
        return browser.connection

    @contextmanager
    def waiting_and_downloading(self, pages, downloads, opened_in):
        """Gives the statuses of the polls, and the bytes that each download has read at 160 kB a second."""
        over, polls, read = threading.Event(), [], [0] * downloads

        def wait(number):
            browser, headers, pause = self.browser(self.sessions[number]), {}, opened_in * number / pages
            while not over.wait(pause):
                try:
                    polls.append((page := browser.ask(self.queued[number], None, headers)).status)
                except NO_ANSWER:
                    return polls.append(None)
                pause = int(re.search(r"every (\d+)ms", page.text)[1]) / 1000
                headers = {"HX-Request": "true", "X-Polls": re.search(r'"X-Polls": (\d+)', page.text)[1]}
            return None

        def download(number):
            with suppress(*NO_ANSWER), closing(self.download()) as connection:
                reply = connection.getresponse()
                while reply.status == 200 and not over.wait(0.2):
                    read[number] += len(reply.read(1 << 15))

        for work, count in ((download, downloads), (wait, pages)):
            for number in range(count):
                threading.Thread(target=work, args=(number,), daemon=True).start()
        try:
            time.sleep(opened_in)
            yield polls, read
        finally:
            over.set()

    def forms(self, padding=0):
        """Everyone has the Submit page open, with a file chosen."""
        browsers, files = map(self.browser, self.sessions), {"file": ("a.jsonl", ANSWERS + b" " * padding)}
        return [(browser, browser.fill_in(SUBMIT, files)) for browser in browsers]

    def rush(self, seconds, padding):
        """All upload at seeded times in the last `seconds`, and the last of them 1 s before the deadline."""
        forms, draw = self.forms(padding), random.Random(1).uniform
        with self.database() as database:
            self.close_at(deadline := time.time() + seconds + 1, database)

        def upload(form, moment):
            browser, request = form
            time.sleep(max(0, moment - time.time()))
            sent = None
            with suppress(*NO_ANSWER):
                browser.send(*request)
                sent = time.time()
                address = browser.reply().headers.get("Location")
                return Upload(sent, time.time(), address)
            return Upload(sent or time.time(), time.time(), None)

        with ThreadPoolExecutor(len(forms)) as pool:
            return list(pool.map(upload, forms, [deadline - draw(1, seconds) for _ in forms]))

    def together(self, address, forms):
        """Sends the forms at one moment, each from a new browser. Gives the statuses."""
        browsers = [self.browser() for _ in forms]
        requests = [browser.fill_in(address, **form) for browser, form in zip(browsers, forms, strict=True)]
        for browser, request in zip(browsers, requests, strict=True):
            browser.send(*request)
        return [browser.reply().status for browser in browsers]
