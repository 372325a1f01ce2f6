import json
import os
import re
import threading
import zipfile
from io import BytesIO

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.backups import archive as backup_archive
from leaderboard.backups import tables
from leaderboard.backups.archive import back_up, restore
from leaderboard.services import versions
from leaderboard.storage.files import open_stored, put
from leaderboard.submissions.models import Submission
from scoring.core.errors import InputError
from tests.support import PERFECT, ROOT, blocks, unzipped, write, zipped

pytestmark = pytest.mark.usefixtures("transactional_db")


@pytest.fixture
def site(atlas, upload, settle, rival, organiser):
    atlas.organisers.add(organiser)
    settle(upload(atlas, tags=["naïve"], notes='A "quote",\na line and a \\.'), missed=1)
    settle(upload(atlas, owner=rival))
    upload(atlas)
    return atlas


@pytest.fixture
def start_again(stored):
    def start_again():
        call_command("flush", interactive=False, verbosity=0)
        for path in stored():
            path.unlink()

    return start_again


@pytest.fixture
def path(tmp_path):
    (tmp_path / "backups").mkdir()
    return tmp_path / "backups/site.zip"


def every_row():
    found = apps.get_models(include_auto_created=True)
    return {model._meta.db_table: repr(list(model._base_manager.order_by("pk").values())) for model in found}


def test_every_row_and_file_comes_back(site, path, start_again, stored, upload):
    before = every_row(), {file: file.read_bytes() for file in stored()}
    manifest = back_up(path)
    assert set(manifest.tables) == set(connection.introspection.table_names()) - {"django_migrations"}
    assert (list(path.parent.iterdir()), path.stat().st_mode & 0o077) == ([path], 0)
    start_again()
    restore(path)
    assert (every_row(), {file: file.read_bytes() for file in stored()}) == before
    newest = max(Submission.objects.values_list("pk", flat=True))
    assert upload(Atlas.objects.get()).submission_id > newest


def test_a_site_moves_from_a_folder_into_a_bucket(site, path, start_again, stored, worker, client, request):
    scored, _, waiting = (f"/api/v1/submissions/{each.pk}/report" for each in site.submissions.order_by("pk"))
    before = client.get(scored).json()
    back_up(path)
    start_again()
    request.getfixturevalue("bucket")
    [documented] = [
        each for each in blocks((ROOT / "docs/tasks/run-a-site.md").read_text(), "sh") if "S3" in each
    ]
    assert set(re.findall(r"(\w+)=", documented)) <= set(os.environ)
    restore(path)
    worker.work()
    assert (client.get(scored).json(), before["score"]) == (before, 0.75)
    assert (client.get(waiting).json()["score"], stored()) == (1, [])


def test_a_backup_from_an_older_release_is_migrated(site, path, start_again):
    later = [("sessions", "0001_initial"), max(key for key in tables.known_migrations() if key[0] == "admin")]
    try:
        tables.migrate_back_to(tables.known_migrations() - set(later))
        manifest = back_up(path)
    finally:
        call_command("migrate", verbosity=0)
    assert "django_session" not in manifest.tables
    before = every_row()
    start_again()
    restore(path)
    assert every_row() == before


def test_the_rows_are_of_one_moment_and_writers_do_not_wait(site, path, upload, monkeypatch, start_again):
    dump = tables.dump

    def meanwhile():
        upload(site, owner=User.objects.create_user("latecomer"))
        connection.close()

    def dump_and_let_a_writer_in(model):
        yield from dump(model)
        if model._meta.db_table == "accounts_user":
            (writer := threading.Thread(target=meanwhile)).start()
            writer.join()

    monkeypatch.setattr(tables, "dump", dump_and_let_a_writer_in)
    manifest = back_up(path)
    assert (manifest.tables["submissions_submission"].rows, Submission.objects.count()) == (3, 4)
    start_again()
    restore(path)
    assert Submission.objects.count() == 3


def test_a_draft_that_is_discarded_meanwhile_is_not_a_lost_file(atlas, add_version, path, monkeypatch):
    add_version(atlas, draft=True)
    write_file = backup_archive._write_file

    def discard_first(*arguments):
        for draft in AtlasVersion.objects.filter(draft=True):
            versions.discard(draft)
        return write_file(*arguments)

    monkeypatch.setattr(backup_archive, "_write_file", discard_first)
    manifest = back_up(path)
    assert (manifest.lost, len(manifest.files), manifest.tables["atlases_atlasversion"].rows) == ([], 2, 1)


def test_lost_files_are_named_and_the_rest_is_saved(site, path, start_again):
    missing, damaged, sound = Submission.objects.values_list("file", flat=True)
    default_storage.delete(missing)
    put(damaged, ContentFile(b"something else"))
    assert back_up(path).lost == sorted([missing, damaged])
    start_again()
    restore(path)
    with open_stored(sound) as file:
        assert file.read() == PERFECT.encode()


def test_nothing_is_overwritten(site, path):
    back_up(path)
    with pytest.raises(InputError, match="exists already"):
        back_up(path)
    with pytest.raises(InputError, match="already has accounts or atlases"):
        restore(path)


def test_a_damaged_backup_is_refused_before_anything_is_stored(site, path, start_again, stored):
    back_up(path)
    start_again()
    whole = path.read_bytes()
    members = unzipped(whole)
    manifest = json.loads(members["manifest.json"])
    last_file, users = f"files/{manifest['files'][-1]}", "tables/accounts_user.jsonl"
    with zipfile.ZipFile(BytesIO(whole)) as archive:
        inside = archive.getinfo(last_file).header_offset + 30 + len(last_file) + 30

    def with_manifest(**changes):
        return zipped(members | {"manifest.json": json.dumps(manifest | changes)})

    for content, message in [
        (whole[:-100], "cut short"),
        (whole[:inside] + bytes([whole[inside] ^ 1]) + whole[inside + 1 :], last_file),
        (zipped({"notes.txt": "hello"}), "not a minrank backup"),
        (zipped(members | {last_file: b"changed"}), f"{last_file} is missing or does not match"),
        (zipped({name: each for name, each in members.items() if name != users}), users),
        (zipped(members | {users: members[users].replace(b"rival", b"rebel")}), users),
        (with_manifest(files=["../outside"]), "outside"),
        (with_manifest(tables={}), "not those that its migrations make"),
        (with_manifest(format="minrank-backup/2"), "format minrank-backup/2"),
        (with_manifest(release="9.0", migrations=[["atlases", "0099_later"]]), "from minrank 9.0"),
    ]:
        with pytest.raises(InputError, match=message):
            restore(write(path, content))
        assert (stored(), User.objects.count()) == ([], 0)
