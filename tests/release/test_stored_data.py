"""A release's site opens in today's code: on SQLite, or with TEST_DATABASE=postgresql on PostgreSQL."""

import gzip
import os
import shutil

import pytest

from tests.release.comparing import api_losses, assert_none, losses
from tests.release.observing import ROOT

ON_POSTGRESQL = os.environ.get("TEST_DATABASE") == "postgresql"
# A changed scorer rightly changes boards. With this, every recorded answer can be asked for again.
AS_IF_NO_SCORER_HAD_CHANGED = """
from django.core.management import call_command
from scoring.registry import installed_revisions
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
        if step == ["get", "admin", "/atlases/sums/versions/1/"]:
            # An organiser's page of a version now shows sample cases, with their answers.
            answer = answer | {"secrets": ["zzsecrettotal3", "zzsecrettotal4", "zzsecrettotal8"]}
        yield from losses(answer, seen, " ".join(map(str, step)) + " ")


def unpack_site(release, today, request):
    shutil.unpack_archive(release / "site.zip", today.home / "site")
    if ON_POSTGRESQL:
        (today.home / "site/database/minrank.sqlite3").unlink()
        dump = gzip.decompress((release / "postgresql.sql.gz").read_bytes())
        today.env["DATABASE_URL"] = new_postgresql_database(request, dump)


@pytest.mark.slow
def test_its_boards_are_kept_and_changed_kinds_are_rescored(release, expected, today, sandbox, request):
    def rows(board):
        """Submission 14 was still queued when the site was saved, so it gets no score on an old revision."""
        return {row["submission"]: row for row in board["items"] if row["submission"] != 14}

    unpack_site(release, today, request)
    said = today.run(ROOT / "manage.py", "migrate", program="python").stdout
    assert ("maps: " in said, "suite: " in said) == (True, False)
    with today.serving("serve", tokens=expected["tokens"]) as site:
        for slug in ("maps", "sums"):
            site.wait("admin", f"/api/v1/atlases/{slug}/versions/2", "live", [False])
        site.wait("admin", "/api/v1/submissions/15", "status", ["queued", "running"])
        boards = [
            (step, old) for step, old in expected["stored"] if "/board" in str(step) and old["status"] == 200
        ]
        assert len(boards) > 6
        for (_, who, address), old in boards:
            first = (
                address if "version=" in address else f"{address}{'&' if '?' in address else '?'}version=1"
            )
            assert_none(losses(rows(old["json"]), rows(site.get(who, first)["json"]), first))
        report = site.request("admin", "/api/v1/submissions/6/report").json()
        assert int(report["revision"]) > 1
        assert {"keys", "connections"} < report["sides"].keys()
        for competition in ("routes", "labels"):
            assert site.request("admin", f"/api/v1/atlases/{competition}/versions/1").json()["live"]


def test_its_site_is_upgraded_in_place(release, expected, today, sandbox, request):
    """Then come its pages, routes, metrics and digests, which need such a site too."""
    unpack_site(release, today, request)
    today.run("manage", "shell", "-c", AS_IF_NO_SCORER_HAD_CHANGED)
    with today.serving("serve", tokens=expected["tokens"]) as site:
        assert_none(replayed(site, expected["stored"]))
        assert_none(api_losses(expected["openapi"], site.request("", "/api/v1/openapi.json").json()))
        assert_none(replayed(site, expected["surface"] + expected["imports"]))
    assert today.probe([["wsgi", "/atlases/sums/"]]) == [200]


@pytest.mark.slow
def test_its_backup_is_restored(release, expected, today, sandbox, request):
    if ON_POSTGRESQL:
        today.env["DATABASE_URL"] = new_postgresql_database(request)
    today.run("restore", release / "backup.zip")
    today.run("manage", "shell", "-c", AS_IF_NO_SCORER_HAD_CHANGED)
    with today.serving("serve", tokens=expected["tokens"]) as site:
        assert_none(replayed(site, expected["stored"]))
