"""The site as several processes, on PostgreSQL and Redis."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.journeys.clients import add_suite, client_of, report, slowly
from tests.journeys.conftest import MINRANK, PASSWORD
from tests.services import HOST, PostgreSQL, Redis, free_port, program
from tests.support import MISSES_QUIET, ROOT, blocks, eventually, running, write

SECRET_KEY = "only for tests: 0123456789 abcdefghijklmnopqrstuvwxyz"
STARTING, COMPOSING, _, BACKING_UP, _ = blocks((ROOT / "docs/tasks/run-a-site.md").read_text(), "sh")


def documented(block):
    """The arguments of each line."""
    lines = [shlex.split(line, comments=True) for line in block.splitlines()]
    assert {line[0] for line in lines} == {"minrank"}
    return [line[1:] for line in lines]


def send(client, source=MISSES_QUIET, **form):
    response = client.post("atlases/suite/submissions", data=form, files={"file": ("a.py", source.encode())})
    assert response.status_code == 202, response.text
    return f"submissions/{response.json()['id']}"


@pytest.fixture
def compose(tmp_path):
    """Gives the services of docker-compose.yml as Compose reads them, with any variables as its .env."""
    tool = program("docker-compose", Path(sys.prefix, "compose/bin"))
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)

    def compose(**variables):
        if variables:
            write(tmp_path / ".env", "".join(f"{name}='{value}'\n" for name, value in variables.items()))
        argv = [tool, "--project-name", "minrank", "config", "--format", "json"]
        done = subprocess.run(argv, cwd=tmp_path, env={"HOME": tmp_path}, capture_output=True, text=True)
        return json.loads(done.stdout)["services"] if done.returncode == 0 else done.stderr

    return compose


def test_compose_has_no_default_secret_and_opens_no_more_than_it_needs(compose, tmp_path):
    assert "POSTGRES_PASSWORD is missing" in compose(MINRANK_SECRET_KEY=SECRET_KEY)
    assert "MINRANK_SECRET_KEY is missing" in compose(POSTGRES_PASSWORD="x")
    subprocess.run(["sh", "-ec", COMPOSING.partition("docker compose")[0]], cwd=tmp_path, check=True)
    services = compose()
    assert len(services["web"]["environment"]["MINRANK_SECRET_KEY"]) >= 50

    def having(key):
        return {name for name, service in services.items() if key in service}

    assert [(port["host_ip"], name) for name in having("ports") for port in services[name]["ports"]] == [
        ("127.0.0.1", "web")
    ]
    assert having("privileged") | having("cap_add") | having("container_name") == set()
    assert having("healthcheck") == set(services) - {"migrate"}
    assert having("cap_drop") == having("build") == {"migrate", "web", "worker"}
    assert {volume["type"] for name in having("volumes") for volume in services[name]["volumes"]} == {
        "volume"
    }
    assert {name for name in services if "unconfined" in str(services[name])} == {"worker"}


def test_compose_builds_in_the_packages_that_are_asked_for(compose):
    services = compose(POSTGRES_PASSWORD="x", MINRANK_SECRET_KEY=SECRET_KEY, MINRANK_PACKAGES="gcc nodejs")
    assert services["worker"]["build"]["args"] == {"MINRANK_PACKAGES": "gcc nodejs"}


def test_compose_runs_the_commands_that_the_page_shows(compose):
    services = compose(POSTGRES_PASSWORD="x", MINRANK_SECRET_KEY=SECRET_KEY)
    for name, arguments in zip(("migrate", "web", "worker"), documented(STARTING), strict=False):
        assert services[name]["command"][: len(arguments) + 1] == [Path(MINRANK).name, *arguments]


class Composed:
    """Compose's services as plain processes. Only a container's own network and disk are replaced."""

    def __init__(self, services, machine, postgresql, redis):
        self.services, self.machine, self.postgresql, self.redis = services, machine, postgresql, redis
        port, self.heartbeat = free_port(), machine.home / "heartbeat"
        self.url = f"http://{HOST}:{port}"
        self._here = {
            "@postgres/": f"@{HOST}:{postgresql.port}/",
            "//redis": f"//{HOST}:{redis.port}",
            "0.0.0.0": HOST,
            "8000": str(port),
            "/data": str(machine.home / "data"),
            "/tmp/heartbeat": str(self.heartbeat),
        }

    def _local(self, text):
        return re.sub("|".join(map(re.escape, self._here)), lambda match: self._here[match[0]], text)

    def command(self, name):
        """Its arguments. Later commands on the machine get its environment."""
        service = self.services[name]
        self.machine.env |= {key: self._local(value) for key, value in service["environment"].items()}
        return map(self._local, service["command"][1:])

    def healthy(self, name):
        how, *argv = map(self._local, self.services[name]["healthcheck"]["test"])
        path = {"PATH": f"{Path(sys.executable).parent}:{self.machine.env['PATH']}"}
        return subprocess.run(argv, shell=how == "CMD-SHELL", env=path, capture_output=True).returncode == 0

    def query(self, sql):
        return self.postgresql.query(sql, self.services["postgres"]["environment"]["POSTGRES_USER"])


@pytest.fixture
def composed(compose, machine):
    services = compose(
        POSTGRES_PASSWORD=PostgreSQL.PASSWORD, MINRANK_SECRET_KEY=SECRET_KEY, MINRANK_METRICS_TOKEN="metrics"
    )
    postgresql = PostgreSQL(*services["postgres"]["command"][1:])
    with postgresql, Redis(*services["redis"]["command"][1:]) as redis:
        postgresql.new_database(services["postgres"]["environment"]["POSTGRES_USER"])
        yield Composed(services, machine, postgresql, redis)


def what_people_see(client, address):
    site = str(client.base_url).removesuffix("api/v1/")
    pages = (address, f"{address}/report", "atlases/suite/board.csv")
    return [client.get(page).raise_for_status().text.replace(site, "") for page in pages]


@pytest.mark.slow
def test_an_embedded_site_moves_to_the_services_that_compose_declares(composed, machine, sandbox, marker):
    """One journey, since each of its steps would otherwise have to start a site of its own."""
    backup, restore = documented(BACKING_UP)
    token = machine.run("token", "root", "--admin").stdout.strip()
    old = machine.serve("serve")
    with client_of(old.url, token) as client:
        add_suite(client, "suite")
        first = report(client, address := send(client))
        before = what_people_see(client, address)
    assert first["score"] == 0.75
    assert "and 4 files" in machine.run(*backup).stdout
    machine.stop(old)
    shutil.rmtree(machine.home / "minrank-data")

    machine.run(*composed.command("migrate"))
    assert (composed.healthy("web"), composed.healthy("worker")) == (False, False)
    web = machine.start(*composed.command("web"))
    workers = [machine.start(*composed.command("worker")) for _ in range(2)]
    eventually(lambda: "running at" in web.log.read_text() and composed.heartbeat.exists())
    assert (composed.healthy("web"), composed.healthy("worker")) == (True, True)
    machine.run(*restore)
    with client_of(composed.url, token) as client:
        assert what_people_see(client, address) == before
        assert report(client, send(client)) == first
        check_monitoring(composed, workers)
        check_stopping_without_redis(composed, workers, client, marker)
    check_losing_the_database(composed)


def check_monitoring(composed, workers):
    # The old site's worker came with the backup, and counts until its last word is a lease old.
    pids = "|".join(str(worker.pid) for worker in workers)
    composed.query(f"DELETE FROM submissions_worker WHERE name !~ ':({pids})$'")
    with client_of(composed.url, "metrics") as client:
        slowly(lambda: 'minrank_workers{state="ready"} 2.0' in client.get(f"{composed.url}/metrics").text)

    lost, _ = composed.machine.home.glob("data/files/submissions/*")
    unused = lost.rename(lost.with_name(f"{'0' * 64}-{'0' * 16}"))
    os.utime(unused, (0, 0))
    examined = composed.machine.run(*documented(STARTING)[-1], status=1).stdout
    for part in (
        "broker    Redis",
        "2 running, 2 with a sandbox",
        f"1 file missing, to be copied back from a backup:\n    submissions/{lost.name}\n",
        f"that this database does not use:\n    submissions/{unused.name}\n",
    ):
        assert part in examined


def check_stopping_without_redis(composed, workers, client, marker):
    composed.redis.stop()
    send(client, command=f"sleep {marker}")
    slowly(lambda: running(marker))
    for worker in workers:
        worker.send_signal(signal.SIGTERM)
    assert [worker.wait(60) for worker in workers] == [0, 0]
    runs = composed.query("SELECT status, tries FROM submissions_run ORDER BY id")
    assert runs == [("scored", 1), ("scored", 1), ("queued", 0)]
    # Celery's one line on standard output is not part of the log.
    logged = "".join(re.sub(r"\nworker: Warm shutdown.*\n", "", each.log.read_text()) for each in workers)
    [line] = [line for line in map(json.loads, logged.splitlines()) if line.get("run") == 2]
    assert {"level": "INFO", "submission": 2, "outcome": "done"}.items() <= line.items()


def check_losing_the_database(composed):
    composed.postgresql.stop()
    assert not composed.healthy("web")
    assert [httpx.get(composed.url + page).status_code for page in ("/", "/api/v1/atlases")] == [503, 503]
    composed.heartbeat.unlink()
    early = composed.machine.start(*composed.command("worker"))
    eventually(lambda: "Waiting for up to" in early.log.read_text())
    composed.postgresql.start()
    eventually(composed.heartbeat.exists)
    assert (composed.healthy("web"), composed.healthy("worker")) == (True, True)


@pytest.mark.slow
def test_behind_a_tls_proxy_limits_hold_across_processes_and_follow_the_real_address(machine, ready_made):
    machine.env |= {"MINRANK_URL": "https://board.example", "REDIS_URL": f"redis://{HOST}:{free_port()}"}
    machine.env |= {"MINRANK_SIGN_UPS_A_MINUTE": "4", "MINRANK_SIGN_INS_A_MINUTE": "6"}
    shutil.copytree(ready_made(demo=False), machine.home / "minrank-data")
    machine.run("manage", "check", "--deploy", "--fail-level", "WARNING")
    sites = [machine.serve("web"), machine.serve("web")]
    assert sites[0].setup.startswith("https://board.example/setup/")
    assert httpx.get(sites[0].url).headers["location"] == "https://board.example/"
    proxied = {"Host": "board.example", "X-Forwarded-Proto": "https", "Origin": "https://board.example"}

    with httpx.Client(headers=proxied | {"X-Forwarded-For": "192.0.2.1"}, timeout=60) as client:
        page = client.get(f"{sites[0].url}/accounts/signup/")
        assert "Secure" in page.headers["set-cookie"]
        assert page.headers["strict-transport-security"] == "max-age=15552000"
        assert client.get(sites[0].url, headers={"Host": "other.example"}).status_code == 400
        csrf = page.cookies["csrftoken"]

        def post(page, turn, address, **form):
            """The client writes the first address, and the proxy adds the one that it saw."""
            headers = {"X-Forwarded-For": f"198.51.100.{turn}, {address}", "Cookie": f"csrftoken={csrf}"}
            headers["Host"] = f"board.example:{1000 + turn}"
            form["csrfmiddlewaretoken"] = csrf
            return client.post(f"{sites[turn % 2].url}/accounts/{page}/", data=form, headers=headers)

        for page, limit in (("signup", 4), ("login", 6)):
            statuses = [post(page, turn, "192.0.2.1").status_code for turn in range(limit + 2)]
            assert statuses == [200] * limit + [429] * 2
        form = {"username": "ann", "password1": PASSWORD, "password2": PASSWORD}
        assert post("signup", 0, "192.0.2.2", **form).status_code == 302
        for turn in range(5):
            post("login", turn, f"192.0.2.{10 + turn}", login="ann", password="a wrong guess")
        assert "Too many failed" in post("login", 5, "192.0.2.20", login="ann", password=PASSWORD).text


def test_a_setting_that_cannot_be_read_stops_a_command_with_its_name(machine):
    machine.env["MINRANK_CACHE_MB"] = "8GB"
    assert machine.run("worker", status=2).stderr.startswith("MINRANK_CACHE_MB must")


@pytest.mark.slow
def test_a_redis_certificate_and_its_host_name_are_checked(machine):
    key, certificate, port = machine.home / "key.pem", machine.home / "ca.pem", free_port()
    making = f"req -x509 -newkey ed25519 -nodes -subj /CN=redis -addext subjectAltName=IP:{HOST}".split()
    subprocess.run([program("openssl"), *making, "-keyout", key, "-out", certificate], check=True)
    tls = ["--tls-port", str(port), "--tls-cert-file", certificate, "--tls-key-file", key]
    machine.run("token", "admin")
    with Redis(*tls, "--tls-auth-clients", "no"):
        for host, query, level, cause in (
            (HOST, "", "error", "certificate verify failed"),
            (HOST, f"?ssl_ca_certs={certificate}", "ok", ""),
            ("localhost", f"?ssl_ca_certs={certificate}", "error", "Hostname mismatch"),
            (HOST, "?ssl_cert_reqs=none", "warning", "certificate"),
        ):
            machine.env["REDIS_URL"] = f"rediss://{host}:{port}{query}"
            said = machine.run("doctor", status=int(level == "error")).stdout
            assert cause in said.split(f"{level:<8}broker")[1]
