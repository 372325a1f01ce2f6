"""PostgreSQL, Redis, nginx and an S3 server, each started on loopback for one test run and gone after it."""

import os
import pwd
import re
import select
import shutil
import signal
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from tests.support import ROOT, blocks, eventually, need

HOST = "127.0.0.1"


def free_port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


def program(name, *folders):
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    need(found, f"{name} is not installed")
    return found


class Server:
    """Keeps its port and its folder when it is stopped and started again."""

    STOP = signal.SIGTERM

    def __init__(self, *arguments):
        self.arguments = arguments
        self.port, self.process, self.options = free_port(), None, {}

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="minrank-server-"))
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                [*self.argv(), *self.arguments], cwd=self.folder, stdout=log, stderr=log, **self.options
            )

        def ready():
            assert self.process.poll() is None, (self.folder / "log").read_text()
            return self.answers()

        eventually(ready)

    def stop(self):
        if self.process:
            self.process.send_signal(signal.SIGCONT)
            self.process.send_signal(self.STOP)
            self.process.wait(60)

    def answers(self):
        with suppress(OSError), socket.create_connection((HOST, self.port)):
            return True


class PostgreSQL(Server):
    STOP = signal.SIGQUIT  # No checkpoint and no goodbye, so the next start recovers as after a crash.
    PASSWORD = "only4tests"

    def prepare(self):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self.tools = Path(program("initdb", *debian)).resolve().parent
        (self.folder / "password").write_text(self.PASSWORD)
        if os.geteuid() == 0:  # It refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self.options = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (self.folder, self.folder / "password"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        how = "data --username=minrank --pwfile=password --auth=scram-sha-256 --no-sync -E UTF8 --no-locale"
        argv = [self.tools / "initdb", *how.split()]
        subprocess.run(argv, cwd=self.folder, check=True, capture_output=True, **self.options)

    def argv(self):
        # What it has written outlives it without fsync. Only the machine's own crash would lose that.
        return [self.tools / "postgres", "-D", "data", "-h", HOST, "-p", str(self.port), "-k", "", "-F"]

    def url(self, database="postgres"):
        return f"postgres://minrank:{self.PASSWORD}@{HOST}:{self.port}/{database}"

    def answers(self):
        import psycopg

        with suppress(psycopg.OperationalError), psycopg.connect(self.url()):
            return True

    def query(self, sql, database="postgres"):
        import psycopg

        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None

    def new_database(self, name=None):
        name = name or f"site_{uuid4().hex}"
        self.query(f"CREATE DATABASE {name}")
        return name


class Redis(Server):
    STOP = signal.SIGKILL

    def argv(self):
        return [program("redis-server"), "--bind", HOST, "--port", str(self.port), "--save", ""]

    @property
    def url(self):
        return f"redis://{HOST}:{self.port}"

    def flush(self):
        import redis

        with redis.Redis(HOST, self.port) as client:
            client.flushall()


class Nginx(Server):
    """With the manual's settings. Set `upstream` to the port behind it before it starts."""

    def __init__(self, *, inner=False):
        super().__init__()
        self.inner, self.upstream = inner, None

    def prepare(self):
        self.folder.chmod(0o755)  # Under root, its workers run as another user.
        location, limits, inner_header = blocks((ROOT / "docs/tasks/run-a-site.md").read_text(), "nginx")
        location = location.replace(":8000", f":{self.upstream}")
        if self.inner:
            location = re.sub("proxy_set_header X-Forwarded-Proto .*", inner_header, location)
            listen = f"listen {HOST}:{self.port};"
        else:
            making = (
                "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out ca.pem"
            )
            names = f"-subj /CN=nginx -addext subjectAltName=IP:{HOST}"
            argv = [program("openssl"), *making.split(), *names.split()]
            subprocess.run(argv, cwd=self.folder, check=True, capture_output=True)
            listen = f"listen {HOST}:{self.port} ssl; ssl_certificate ca.pem; ssl_certificate_key key.pem;"
        paths = " ".join(
            f"{name}_temp_path {name};" for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (self.folder / "nginx.conf").write_text(
            f"daemon off; pid pid; worker_processes auto; {limits}"
            f"http {{ access_log off; sendfile on; gzip on; {paths} server {{ {listen} {location} }} }}"
        )

    def argv(self):
        return [program("nginx", "/usr/sbin"), "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]


class S3(Server):
    """moto's server, which keeps files in memory. So it is a relay in front of it that is made to fail."""

    def __enter__(self):
        super().__enter__()
        self.failing = False
        self._relay = socketserver.ThreadingTCPServer((HOST, 0), self._pass_on)
        self._relay.daemon_threads = True
        threading.Thread(target=self._relay.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        if hasattr(self, "_relay"):
            self._relay.shutdown()
            self._relay.server_close()
        super().__exit__()

    def argv(self):
        return [program("moto_server", Path(sys.prefix, "moto/bin")), "-H", HOST, "-p", str(self.port)]

    def _pass_on(self, client, *_):
        """While it is failing, it cuts every connection, even in the middle of a file."""
        with suppress(OSError), socket.create_connection((HOST, self.port)) as server:
            other = {client: server, server: client}
            while True:
                for source in select.select(other, [], [])[0]:
                    if not (data := source.recv(1 << 16)) or self.failing:
                        return
                    other[source].sendall(data)

    def new_bucket(self):
        """The environment that names it, and leaves boto3 nowhere else to look for credentials."""
        import httpx

        name = f"site-{uuid4().hex}"
        httpx.put(f"http://{HOST}:{self.port}/{name}", timeout=60, trust_env=False).raise_for_status()
        return {
            "MINRANK_S3_BUCKET": name,
            "AWS_ENDPOINT_URL": f"http://{HOST}:{self._relay.server_address[1]}",
            "AWS_ACCESS_KEY_ID": "tests",
            "AWS_SECRET_ACCESS_KEY": "only4tests",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
