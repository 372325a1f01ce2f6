import os
import shutil
from functools import cache
from pathlib import Path
from uuid import uuid4

import pytest
from hypothesis import settings

from scoring.sandbox import isolation_problem

pytest.register_assert_rewrite("tests.support")
from tests.support import need  # noqa: E402

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=100)
settings.load_profile("seeded")
_isolation_problem = cache(isolation_problem)


def _reference_folder(name):
    data = Path(os.environ.get("MINRANK_REFERENCE_DATA", "/nonexistent"), name).absolute()
    need(data.is_dir(), f"MINRANK_REFERENCE_DATA does not name a folder that holds {name}/")
    return data


@pytest.fixture(scope="session")
def reference():
    """The folder with cert-atlas and toml-test."""
    return _reference_folder("verifiers")


@pytest.fixture(scope="session")
def reference_paths():
    """The folder with PPNL's questions, GeoBenchLLM's runs and the figures expected of them."""
    return _reference_folder("paths")


@pytest.fixture(scope="session")
def reference_maps():
    """The folder with osr-forge's eleven keys."""
    return _reference_folder("tracing")


@pytest.fixture(scope="session")
def sandbox():
    need(_isolation_problem() is None, f"no sandbox: {_isolation_problem()}")


@pytest.fixture(scope="session")
def path_without_bubblewrap(tmp_path_factory):
    tools = tmp_path_factory.mktemp("tools")
    for name in ("sh", "cat", "grep", "sleep"):
        (tools / name).symlink_to(shutil.which(name))
    return str(tools)


@pytest.fixture
def marker():
    """A number that only this test's processes have on their command lines, fit to be slept for."""
    return f"300.{uuid4().int % 10**12}"
