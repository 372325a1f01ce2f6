"""The product's settings, with a throwaway folder whatever the environment names.

With TEST_DATABASE=postgresql, the database is a throwaway PostgreSQL server instead of SQLite.
"""

import atexit
import os
import shutil
import tempfile

import pytest

for _name in list(os.environ):
    if _name in ("DATABASE_URL", "REDIS_URL") or (
        _name.startswith(("MINRANK_", "AWS_")) and _name != "MINRANK_REFERENCE_DATA"
    ):
        del os.environ[_name]
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ["MINRANK_DATA"] = _data = tempfile.mkdtemp(prefix="minrank-tests-")
atexit.register(shutil.rmtree, _data, ignore_errors=True)

from leaderboard.storage.datafolder import make_data_folder  # noqa: E402

make_data_folder()

if os.environ.get("TEST_DATABASE") == "postgresql":
    pytest.register_assert_rewrite("tests.support")
    from tests.services import PostgreSQL

    _server = PostgreSQL().__enter__()
    atexit.register(_server.__exit__)
    os.environ["DATABASE_URL"] = _server.url()

from leaderboard.config.settings import *  # noqa: E402, F403
from leaderboard.config.settings import DATABASES  # noqa: E402

if not os.environ.pop("DATABASE_URL", None):
    # On disk, because a worker's threads each have a connection.
    DATABASES["default"]["TEST"] = {"NAME": f"{_data}/database/test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Otherwise every test client would first read the headers of every static file.
WHITENOISE_AUTOREFRESH = True
