"""A release's site opens in today's code: on SQLite, or with TEST_DATABASE=postgresql on PostgreSQL."""

import gzip
import os
import re
import shutil

import httpx
import pytest

from tests.release.changes import api_as_meant, as_meant
from tests.release.comparing import api_losses, assert_none, losses
from tests.release.conftest import RELEASES
from tests.release.observing import API, ROOT

ON_POSTGRESQL = os.environ.get("TEST_DATABASE") == "postgresql"
# A changed scorer rightly changes boards. With this, every recorded answer can be asked for again.
AS_IF_NO_SCORER_HAD_CHANGED = """
from django.core.management import call_command
from scoring.evaluation.registry import installed_revisions
call_command("migrate", verbosity=0)
for kind, revision in installed_revisions().items():
    AtlasVersion.objects.filter(atlas__kind_name=kind).update(revision=revision)
"""


def new_postgresql_database(request, dump=None):
    server = request.getfixturevalue("postgresql")
    database = server.new_database()
    if dump:
        server.query(dump, database)
    return server.url(database)


def replayed(site, steps):
    for step, answer in steps:
        seen = site.take(step)
        if step[0] == "get" and step[2] == "/atlases/sums/":
            # A kind's instructions, which this plug-in marks, have moved from the board to Submit.
            seen["words"] |= site.get(step[1], "/atlases/sums/submit/")["words"]
        yield from losses(as_meant(step, answer, seen), seen, " ".join(map(str, step)) + " ")


def unpack_site(release, today, request):
    shutil.unpack_archive(release / "site.zip", today.home / "site")
    if ON_POSTGRESQL:
        (today.home / "site/database/minrank.sqlite3").unlink()
        dump = gzip.decompress((release / "postgresql.sql.gz").read_bytes())
        today.env["DATABASE_URL"] = new_postgresql_database(request, dump)


def without(names, value):
    if isinstance(value, list):
        return [without(names, each) for each in value]
    if isinstance(value, dict):
        return {key: without(names, each) for key, each in value.items() if key not in names}
    return value


def finish_rescoring(site, said):
    """Agrees to each rescoring that waits for an organiser. `said` is what the upgrade printed."""
    for slug, how, number in re.findall(r"(?m)^(\w+): .*(publishing|rescored as) version (\d+)", said):
        version = f"{API}/atlases/{slug}/versions/{number}"
        site.wait("admin", version, "status", ["preparing"])
        if how == "publishing":
            assert not site.request("admin", version).json()["live"]
            site.request("admin", f"{version}/publish", "POST").raise_for_status()
        site.wait("admin", version, "live", [False])
    site.drain()


@pytest.mark.slow
def test_rescoring_keeps_its_boards_cases_and_rules(release, expected, today, sandbox, request):
    def rows(board):
        return {row["submission"]: row for row in board["items"]}

    def as_saved(board):
        """What was queued when the site was saved gets no score on an old revision, so the ranks close up."""
        kept = {pk: row for pk, row in rows(board).items() if row["name"] not in ("queued", "function")}
        return kept if kept == rows(board) else without(("rank",), kept)

    unpack_site(release, today, request)
    said = today.run(ROOT / "manage.py", "migrate", program="python").stdout
    assert re.search(r"(?m)^suite: .* rescored as version", said)
    assert re.search(r"(?m)^routes: .* An organiser must confirm", said)
    answers = [(step, old["json"]) for step, old in expected["stored"] if step[0] == "get" and "json" in old]
    atlases = {each["slug"]: each for each in answers[0][1]["items"]}
    boards = [(step, old) for step, old in answers if "/board" in step[2] and "items" in old]
    assert len(boards) > 6
    with today.serving("serve", tokens=expected["tokens"]) as site:
        finish_rescoring(site, said)
        for slug, old in atlases.items():
            new = site.request("admin", f"{API}/atlases/{slug}").json()
            assert (slug, new["digest"], new["cases"]) == (slug, old["digest"], old["cases"])
        for (_, who, address), old in boards:
            number = atlases[address.split("/")[4]]["version"]
            stored = str(httpx.URL(address).copy_set_param("version", number))
            assert_none(losses(as_saved(old), rows(site.get(who, stored)["json"]), stored))
        report = site.request("admin", f"{API}/submissions/6/report").json()
        assert {"keys", "connections"} < report["sides"].keys()
        for step, answer in expected.get("rescored", ()):
            seen = site.take(step)
            old, new = (without(("version", "revision"), e) for e in (as_meant(step, answer, seen), seen))
            assert_none(losses(old, new, f"{step} "))
            if str(step[-1]).endswith("/report"):
                assert new["json"].get("rules") == old["json"].get("rules")


@pytest.mark.slow
@pytest.mark.parametrize("release", [each for each in RELEASES if (each / "cache.zip").exists()])
def test_its_cache_of_a_published_board_keeps_the_history(release, expected, today, sandbox):
    shutil.unpack_archive(release / "cache.zip", today.home / "cache")
    for board, answer in expected["published"]:
        assert_none(losses(answer, today.publish(board), board))


def test_its_site_is_upgraded_in_place(release, expected, today, sandbox, request):
    """Then come its pages, routes, metrics and digests, which need such a site too."""
    unpack_site(release, today, request)
    today.run("manage", "shell", "-c", AS_IF_NO_SCORER_HAD_CHANGED)
    with today.serving("serve", tokens=expected["tokens"]) as site:
        assert_none(replayed(site, expected["stored"]))
        assert_none(
            api_losses(api_as_meant(expected["openapi"]), site.request("", "/api/v1/openapi.json").json())
        )
        documented = [
            each for each in expected["surface"] if not re.search("'/(admin|accounts)/", str(each[0]))
        ]
        assert_none(replayed(site, documented + expected["imports"]))
    assert today.probe([["wsgi", "/atlases/sums/"]]) == [200]


@pytest.mark.slow
def test_its_backup_is_restored(release, expected, today, sandbox, request):
    if ON_POSTGRESQL:
        today.env["DATABASE_URL"] = new_postgresql_database(request)
    today.run("restore", release / "backup.zip")
    today.run("manage", "shell", "-c", AS_IF_NO_SCORER_HAD_CHANGED)
    with today.serving("serve", tokens=expected["tokens"]) as site:
        assert_none(replayed(site, expected["stored"]))
