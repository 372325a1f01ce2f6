import tarfile
from pathlib import Path

import pytest

from scoring.atlas.options import ReadOptions
from scoring.atlas.pack import Pack
from scoring.core.cases import Pool
from scoring.core.limits import Limits
from scoring.evaluation.prepare import PrepareInMemoryTask
from scoring.evaluation.registry import get_kind
from scoring.evaluation.score import ScoreTask
from scoring.reports.local_run import LocalRun
from tests.support import folder, json_lines, write


class Loaded:
    """A key, read and scored in this process."""

    def __init__(self, scratch, path, rules, audit):
        self._scratch, self._rules = scratch, rules
        settings = {"limits": Limits(), "options": ReadOptions(), "rules": rules, "audit": audit}
        self.contents = PrepareInMemoryTask(path=path, name=path.name, scratch=None, **settings)()
        self.pack, self.outline = Pack(self.contents), self.contents.outline
        self.kind = get_kind(self.outline.kind).with_rules(self.outline.rules_in_force(rules))

    def score(self, content, name="mine.csv", *, pool=Pool.PUBLIC, local=True, made_for=None, **options):
        path = _saved(self._scratch, name, content)
        settings = {"rules": self._rules, "options": options, "local": local, "limits": Limits()}
        made_for = made_for and made_for.contents
        found = ScoreTask(path=path, name=path.name, pack=self.contents, made_for=made_for, **settings)()
        return LocalRun("key", path.name, self.pack, found, found.judgements, pool)

    @property
    def answers(self):
        [column] = (each[8:] for each in self.outline.features if each.startswith("answers:"))
        return {case.id: case.data[column] for case in self.pack.cases()}

    @property
    def downloads(self):
        files = self.kind.questions(self.pack)
        return {name: (each if isinstance(each, bytes) else b"".join(each)).decode() for name, each in files}

    @property
    def findings(self):
        return [(each.severity, each.code) for each in self.pack.findings() if each.code != "small_side"]


def _saved(scratch, name, content):
    """A list is JSON Lines, and a dict is a folder."""
    if isinstance(content, Path):
        return content
    place = scratch / str(len(list(scratch.iterdir())))
    if isinstance(content, dict):
        return folder(place, content)
    if isinstance(content, list):
        name, content = f"{name.partition('.')[0]}.jsonl", json_lines(content)
    return write(place / name, content)


@pytest.fixture
def load(tmp_path):
    def load(content, name="key.csv", *, audit=False, **rules):
        return Loaded(tmp_path, _saved(tmp_path, name, content), rules, audit)

    return load


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    """What make_keys.py made."""
    with tarfile.open(Path(__file__).parents[1] / "inputs/logs/recorded/keys.tar.gz") as archive:
        top = tmp_path_factory.mktemp("recorded")
        return folder(top, {each.name: archive.extractfile(each).read() for each in archive if each.isfile()})
