import gc
import importlib
import os
import shutil
import signal
from collections import Counter
from functools import cache
from itertools import islice
from pathlib import Path
from uuid import uuid4

import pytest
from hypothesis import settings

from scoring.evaluation import registry
from scoring.sandbox import isolation_problem

pytest.register_assert_rewrite("tests.support", "tests.journeys.fault_injection")
from tests import services  # noqa: E402
from tests.support import ROOT, installed, need  # noqa: E402

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=100)
settings.register_profile("thorough", derandomize=False, database=None, deadline=None, max_examples=4000)
settings.load_profile("seeded")
# A shell starts a background job with Ctrl-C ignored, and the tests' processes would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests that are marked slow")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not item.config.getoption("slow"):
        need(False, "marked slow; add --slow to run them")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """Each process gets an equal run of the list. Each starts with long tests, so none is left last."""
    processes = getattr(config, "workerinput", {}).get("workercount", 1)
    is_long = {item: item.get_closest_marker("slow") or "journeys" in item.path.parts for item in items}
    long, short = [item for item in items if is_long[item]], (item for item in items if not is_long[item])
    ordered = []
    for left in range(processes, 0, -1):
        size, own = (len(items) - len(ordered)) // left, long[processes - left :: processes]
        ordered += [*own, *islice(short, max(size - len(own), 0))]
    if processes > 1:
        items[:] = [*ordered, *short]


def pytest_collection_finish():
    """What has been imported and collected stays, so the garbage collector need not go through it again."""
    gc.freeze()
    gc.set_threshold(50_000)


def pytest_terminal_summary(terminalreporter):
    """One line for each reason to skip, where pytest would give one for each test."""
    skipped = terminalreporter.stats.get("skipped", ())
    for reason, count in Counter(each.longrepr[2].removeprefix("Skipped: ") for each in skipped).items():
        terminalreporter.write_line(f"{count} skipped: {reason}")


def _reference_folder(name):
    need(
        "MINRANK_REFERENCE_DATA" in os.environ,
        "MINRANK_REFERENCE_DATA is not set (docs/tasks/develop-minrank.md)",
    )
    data = Path(os.environ["MINRANK_REFERENCE_DATA"], name).absolute()
    need(data.is_dir(), f"MINRANK_REFERENCE_DATA holds no folder {name}/")
    return data


@pytest.fixture(scope="session")
def reference():
    """The folder with cert-atlas and toml-test."""
    return _reference_folder("verifiers")


@pytest.fixture(scope="session")
def reference_suites():
    """The folder with five conformance suites, as they are downloaded."""
    return _reference_folder("suites")


@pytest.fixture(scope="session")
def reference_paths():
    """The folder with PPNL's questions, GeoBenchLLM's runs and the figures expected of them."""
    return _reference_folder("paths")


@pytest.fixture(scope="session")
def reference_keys():
    """The folder with four benchmarks' answer keys, and real predictions for them."""
    return _reference_folder("keys")


@pytest.fixture(scope="session")
def reference_maps():
    """The folder with osr-forge's eleven keys."""
    return _reference_folder("tracing")


@pytest.fixture(autouse=True, scope="session")
def sandbox_problem():
    """Each worker and each command would start a sandbox to find this out. Here, one for each PATH does."""
    on_path = cache(lambda path: isolation_problem())

    def sandbox_problem():
        return on_path(os.environ["PATH"])

    with pytest.MonkeyPatch.context() as patch:
        for module in (
            "leaderboard.worker.process",
            "scoring.evaluation.local",
            "leaderboard.publishing.building",
        ):
            patch.setattr(f"{module}.isolation_problem", sandbox_problem)
        yield sandbox_problem


@pytest.fixture(scope="session")
def sandbox(sandbox_problem):
    need(sandbox_problem() is None, f"no sandbox: {sandbox_problem()}")


@pytest.fixture(scope="session")
def postgresql():
    with services.PostgreSQL() as server:
        yield server


@pytest.fixture(scope="session")
def _s3():
    with services.S3() as server:
        yield server


@pytest.fixture
def s3(_s3):
    yield _s3
    _s3.failing = False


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


@pytest.fixture(autouse=True, scope="session")
def _plug_in_folder(tmp_path_factory):
    """It is on the path from the start, because a change of PYTHONPATH restarts the fork server."""
    packages = tmp_path_factory.mktemp("plug-ins")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(packages)
        patch.setenv("PYTHONPATH", str(packages), prepend=os.pathsep)
        yield packages


@pytest.fixture
def plug_in(_plug_in_folder):
    """Copies installed packages to where this process and its children find them, for one test."""

    def forget():
        importlib.invalidate_caches()
        registry._plugins.cache_clear()
        registry.get_kind.cache_clear()

    def plug_in(packages):
        shutil.copytree(packages, _plug_in_folder, dirs_exist_ok=True)
        _plug_in_folder.touch()  # Python lists a folder again only if its time has changed.
        forget()
        return _plug_in_folder

    yield plug_in
    shutil.rmtree(_plug_in_folder)
    _plug_in_folder.mkdir()
    forget()


@pytest.fixture(scope="session")
def installed_labels(tmp_path_factory):
    return installed(ROOT / "tests/labels_plugin", tmp_path_factory.mktemp("packages"))


@pytest.fixture
def labels_kind(plug_in, installed_labels):
    """A plug-in, as the kind `labels`. `tests.labels` has an atlas and answers for it."""
    plug_in(installed_labels)
    return registry.get_kind("labels")
