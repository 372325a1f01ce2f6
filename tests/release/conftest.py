import json
import shutil
import sys
from pathlib import Path

import pytest

from tests.release.observing import Installation

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("releases/*/expected.json"))
assert RELEASES


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


@pytest.fixture
def expected(release):
    return json.loads((release / "expected.json").read_text())


@pytest.fixture
def today(release, tmp_path):
    """Today's code, with the release's inputs and plug-ins."""
    shutil.unpack_archive(release / "inputs.zip", tmp_path)
    return Installation(Path(sys.executable).parent, tmp_path)
