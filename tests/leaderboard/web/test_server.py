"""The web server's own limits, with a small site behind it on loopback."""

import http.client
import socket
import threading
from contextlib import ExitStack, closing
from itertools import repeat

import pytest
from django.http import HttpResponse, StreamingHttpResponse
from django.template import engines
from django.utils import timezone
from waitress import wasyncore

from leaderboard.submissions.arrivals import UploadBacklog
from leaderboard.web import server
from tests.services import HOST
from tests.support import eventually


class Site:
    """`/endless` is a download, and a POST waits until `storing` is set."""

    def __init__(self, stack):
        self.stack, self.storing = stack, threading.Event()
        self.server = server.WebServer(self.answer, socket.create_server((HOST, 0)))
        self.server.adj.cleanup_interval, self.server.adj.asyncore_loop_timeout = 0, 0.05
        self.thread = threading.Thread(target=self.server.run)

    def answer(self, environ, start_response):
        if environ["REQUEST_METHOD"] == "POST":
            self.storing.wait(60)
        if environ["PATH_INFO"] == "/endless":
            start_response("200 OK", [])
            return StreamingHttpResponse(repeat(b"x" * 65_536))
        start_response("200 OK", [("Content-Length", "2")])
        return HttpResponse(b"ok")

    def send(self, *request, **options):
        link = http.client.HTTPConnection(HOST, self.server.effective_port, timeout=30)
        self.stack.enter_context(closing(link)).request(*request, **options)
        return link

    def stop(self):
        self.storing.set()
        self.server.trigger.pull_trigger(lambda: wasyncore.close_all(self.server._map))
        self.thread.join()
        self.server.task_dispatcher.shutdown()


@pytest.fixture
def site(transactional_db, monkeypatch):
    monkeypatch.setattr(server, "_REPORT_SECONDS", 0.02)
    with ExitStack() as stack:
        (site := Site(stack)).thread.start()
        stack.callback(site.stop)
        yield site


def test_the_longest_idle_connection_makes_room_for_a_new_one(site):
    site.server.most_connections = 3
    busy, idle = site.send("POST", "/", b"x"), []
    for _ in range(3):
        idle.append(site.send("GET", "/"))
        assert idle[-1].getresponse().read() == b"ok"
        # A connection counts as idle only once its thread has finished, which is after the answer is sent.
        eventually(lambda: site.server.task_dispatcher.active_count == 1)
    assert idle[0].sock.recv(1) == b""
    idle[1].request("GET", "/")
    site.storing.set()
    assert [each.getresponse().read() for each in (busy, idle[1])] == [b"ok", b"ok"]


def test_downloads_are_limited_and_one_that_is_not_read_gives_up_its_place(site, monkeypatch):
    monkeypatch.setattr(server, "MOST_DOWNLOADS", 2)
    replies = [site.send("GET", "/endless").getresponse() for _ in range(3)]
    assert [each.status for each in replies] == [200, 200, 503]
    monkeypatch.setattr(server, "_STALLED_SECONDS", 0.1)
    eventually(lambda: len(site.server.task_dispatcher.threads) == server.THREADS)
    assert site.send("GET", "/endless").getresponse().status == 200


def test_a_waiting_upload_is_on_record_until_it_is_answered(site):
    before = timezone.now()
    upload = site.send("POST", "/", b"x", headers={"Content-Type": "multipart/form-data; boundary=b"})
    eventually(lambda: UploadBacklog.any_received_by(timezone.now()))
    assert not UploadBacklog.any_received_by(before)
    site.storing.set()
    assert upload.getresponse().status == 200
    eventually(lambda: not UploadBacklog.objects.exists())


def test_every_template_is_compiled_before_a_visitor_asks_for_it(request):
    pages = engines["jinja2"].env
    pages.cache.clear()
    request.getfixturevalue("site")
    eventually(lambda: {name for _, name in pages.cache.keys()} == set(pages.list_templates()))  # noqa: SIM118
