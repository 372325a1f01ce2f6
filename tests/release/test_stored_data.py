"""A release's site opens in today's code: on SQLite, or with TEST_DATABASE=postgresql on PostgreSQL."""

import gzip
import os
import shutil

from tests.release.comparing import api_losses, assert_none, losses
from tests.release.observing import ROOT

ON_POSTGRESQL = os.environ.get("TEST_DATABASE") == "postgresql"


def new_postgresql_database(request, dump=None):
    server = request.getfixturevalue("postgresql")
    database = server.new_database()
    if dump:
        server.query(dump, database)
    return server.url(database)


def replayed(site, steps):
    for step, answer in steps:
        yield from losses(answer, site.take(step), " ".join(map(str, step)) + " ")


def test_its_site_is_upgraded_in_place(release, expected, today, sandbox, request):
    """Then come its pages, routes, metrics and digests, which need such a site too."""
    shutil.unpack_archive(release / "site.zip", today.home / "site")
    if ON_POSTGRESQL:
        (today.home / "site/database/minrank.sqlite3").unlink()
        dump = gzip.decompress((release / "postgresql.sql.gz").read_bytes())
        today.env["DATABASE_URL"] = new_postgresql_database(request, dump)
        today.run(ROOT / "manage.py", "migrate", program="python")
    with today.serving("serve", tokens=expected["tokens"]) as site:
        assert_none(replayed(site, expected["stored"]))
        assert_none(api_losses(expected["openapi"], site.request("", "/api/v1/openapi.json").json()))
        assert_none(replayed(site, expected["surface"] + expected["imports"]))
    assert today.probe([["wsgi", "/atlases/sums/"]]) == [200]


def test_its_backup_is_restored(release, expected, today, sandbox, request):
    if ON_POSTGRESQL:
        today.env["DATABASE_URL"] = new_postgresql_database(request)
    today.run("restore", release / "backup.zip")
    with today.serving("serve", tokens=expected["tokens"]) as site:
        assert_none(replayed(site, expected["stored"]))
