"""The product's settings, with a throwaway folder whatever the environment names."""

import atexit
import os
import shutil
import tempfile

for _name in list(os.environ):
    if _name in ("DATABASE_URL", "REDIS_URL") or (
        _name.startswith("MINRANK_") and _name != "MINRANK_REFERENCE_DATA"
    ):
        del os.environ[_name]
os.environ["MINRANK_DATA"] = _data = tempfile.mkdtemp(prefix="minrank-tests-")
atexit.register(shutil.rmtree, _data, ignore_errors=True)

from leaderboard.datafolder import make_data_folder  # noqa: E402

make_data_folder()

from leaderboard.config.settings import *  # noqa: E402, F403
from leaderboard.config.settings import DATABASES  # noqa: E402

# On disk, because a worker's threads each have a connection.
DATABASES["default"]["TEST"] = {"NAME": f"{_data}/database/test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
