"""The web server: waitress, extended for a crowd.

One thread reads every connection, and hands each whole request to a pool of threads. So an idle connection
or a slow upload costs no thread, and the time of an upload's last byte is known however long it then queues.
"""

import logging
import resource
import shutil
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from typing import Any
from wsgiref.types import WSGIApplication

from django.conf import settings
from django.db import Error, connection
from django.http import FileResponse, StreamingHttpResponse
from django.utils import timezone
from waitress.adjustments import Adjustments
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import TcpWSGIServer
from waitress.task import ThreadedTaskDispatcher, WSGITask

from leaderboard.storage.files import LEAST_FREE_MB
from leaderboard.submissions.arrivals import NO_ROOM, RECEIVED_AT, UploadBacklog
from leaderboard.web.templating import compile_templates
from scoring.core.limits import MB

THREADS, MOST_DOWNLOADS = 8, 200
# macOS allows no more. A connection needs up to three: its socket, a buffer on disk and a stored file.
_OPEN_FILES, _FILES_A_CONNECTION = 10_240, 3
_STALLED_SECONDS, _REPORT_SECONDS, _TURN_SECONDS = 600, 1, 3
logger = logging.getLogger(__name__)


class _Body(OverflowableBuffer):
    """A body that the disk cannot hold is read to its end and dropped, so that the client gets an answer."""

    dropped = False

    def append(self, s: bytes) -> None:
        if not self.dropped:
            try:
                super().append(s)
            except OSError:
                self.drop()

    def drop(self) -> None:
        with suppress(OSError):
            self.close()
        self.dropped, self.buf, self.strbuf = True, None, b""


class _Request(HTTPRequestParser):
    body: _Body | None = None
    received_at: datetime

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is None:
            return
        self.body = self.body_rcv.buf = _Body(self.adj.inbuf_overflow)
        # Filling the disk first would stop the database and the workers too.
        on_disk = self.content_length >= self.adj.inbuf_overflow
        if (
            on_disk
            and self.content_length + LEAST_FREE_MB * MB > shutil.disk_usage(tempfile.gettempdir()).free
        ):
            self.body.drop()

    def received(self, data: bytes) -> int:
        self.received_at = timezone.now()
        return super().received(data)


class _Task(WSGITask):
    def get_environment(self) -> Any:
        request: Any = self.request
        dropped = request.body is not None and request.body.dropped
        return {**super().get_environment(), RECEIVED_AT: request.received_at, NO_ROOM: dropped}


class _Channel(HTTPChannel):
    parser_class, task_class = _Request, _Task


class _Pool(ThreadedTaskDispatcher):
    """A download keeps its thread for as long as the client takes, so the pool gains one for that time."""

    def __init__(self) -> None:
        super().__init__()
        self._downloads, self._resizing = 0, threading.Lock()
        self.set_thread_count(THREADS)

    @contextmanager
    def extra_thread(self) -> Iterator[bool]:
        """Gives False if there are too many downloads already."""
        try:
            yield self._resize(1) <= MOST_DOWNLOADS
        finally:
            self._resize(-1)

    def _resize(self, change: int) -> int:
        with self._resizing:
            self._downloads += change
            self.set_thread_count(THREADS + self._downloads)
            return self._downloads

    def handler_thread(self, thread_no: int) -> None:
        super().handler_thread(thread_no)
        connection.close()


class WebServer(TcpWSGIServer):
    channel_class = _Channel
    active_channels: Any

    def __init__(self, site: WSGIApplication, listener: socket.socket) -> None:
        self._site, self._pool, self._stopped = site, _Pool(), threading.Event()
        self._turn = threading.Lock()
        self.most_connections = _allow_open_files() // _FILES_A_CONNECTION
        adjustments = Adjustments(
            asyncore_use_poll=True,
            # At `most_connections` an idle one is closed. This limit is reached only if none is idle.
            connection_limit=self.most_connections + 10,
            # The reading thread waits for the interpreter's lock after each read, so it takes all it can.
            recv_bytes=4 * MB,
            # A download is made no further ahead of its client than this.
            outbuf_high_watermark=MB // 2,
            # The settings decide whether a proxy's headers are believed.
            clear_untrusted_proxy_headers=False,
            # A little over the limits, so that the form can name the one that was passed.
            max_request_body_size=(max(settings.LIMITS.atlas_mb, settings.LIMITS.submission_mb) + 64) * MB,
        )
        address: Any = (listener.family, listener.type, listener.proto, listener.getsockname())
        super().__init__(
            self._answer,
            _sock=listener,
            dispatcher=self._pool,
            adj=adjustments,
            sockinfo=address,
            bind_socket=False,
        )

    def run(self) -> None:
        compile_templates()
        threading.Thread(target=self._report_backlog, name="backlog", daemon=True).start()
        # The reading thread waits for the interpreter's lock after every system call. At Python's 5 ms
        # a turn, it falls seconds behind in a rush, and on-time uploads turn late.
        usual = sys.getswitchinterval()
        sys.setswitchinterval(0.0005)
        try:
            super().run()
        finally:
            sys.setswitchinterval(usual)
            self._stopped.set()

    def handle_accept(self) -> None:
        """Takes every waiting connection. Waitress takes one in each round, which delays a rush."""
        while len(self.active_channels) < self.adj.connection_limit:
            before = len(self.active_channels)
            super().handle_accept()
            if len(self.active_channels) == before:
                break
        if (excess := len(self.active_channels) - self.most_connections) > 0:
            idle = (c for c in self.active_channels.values() if not (c.request or c.requests or c.writable()))
            for channel in sorted(idle, key=lambda channel: channel.last_activity)[:excess]:
                channel.will_close = True

    def maintenance(self, now: int) -> None:
        """Waitress closes idle connections, but would wait for ever for a client that stopped reading."""
        super().maintenance(now)
        for channel in list(self.active_channels.values()):
            if channel.total_outbufs_len and now - channel.last_activity > _STALLED_SECONDS:
                with suppress(OSError):
                    channel.socket.shutdown(socket.SHUT_RDWR)

    def _answer(self, environ: Any, start_response: Any) -> Any:
        started: list[Any] = []
        response = self._site(environ, lambda *arguments: started.extend(arguments))  # type: ignore[arg-type]
        # The reading thread sends files, so they need no thread of the pool.
        if isinstance(response, StreamingHttpResponse) and not isinstance(response, FileResponse):
            return self._stream(response, start_response, started)
        start_response(*started)
        return response

    def _stream(self, response: Any, start_response: Any, started: list[Any]) -> Iterator[bytes]:
        with closing(response), self._pool.extra_thread() as admitted:
            if not admitted:
                start_response(
                    "503 Service Unavailable", [("Content-Type", "text/plain"), ("Retry-After", "60")]
                )
                yield b"Too many downloads are under way. Try again in a minute.\n"
                return
            connection.close()  # An export opens another. Other downloads need none.
            start_response(*started)
            pieces = iter(response)
            while (piece := self._next_in_turn(pieces)) is not None:
                yield piece

    def _next_in_turn(self, pieces: Iterator[bytes]) -> bytes | None:
        """Downloads are made one piece at a time, or fifty would leave the pages a fiftieth of the processor.

        One that waits for its storage holds up the others for only a few seconds.
        """
        held = self._turn.acquire(timeout=_TURN_SECONDS)
        try:
            return next(pieces, None)
        finally:
            if held:
                self._turn.release()

    def _report_backlog(self) -> None:
        """Keeps a row for as long as uploads wait here, so that no reveal happens before they are stored."""
        backlog = UploadBacklog()
        while not self._stopped.wait(_REPORT_SECONDS):
            requests = (
                each for channel in self.active_channels.copy().values() for each in channel.requests[:]
            )
            uploads = (
                each for each in requests if "multipart" in each.headers.get("CONTENT_TYPE", "").lower()
            )
            try:
                backlog.report(min((each.received_at for each in uploads), default=None))
            except Error as error:
                logger.warning("Waiting uploads could not be recorded (%s).", error)
            finally:
                connection.close()


def _allow_open_files() -> int:
    """Many systems start a process with a limit of 256 or 1,024, and let it raise that."""
    soft, hard = (
        _OPEN_FILES if n == resource.RLIM_INFINITY else n for n in resource.getrlimit(resource.RLIMIT_NOFILE)
    )
    allowed = min(hard, _OPEN_FILES)
    if soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    return allowed
