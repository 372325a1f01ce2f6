"""The checks that every kind must pass. Subclass `KindContract` in a test file; pytest runs the rest."""

import json
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import pytest

from scoring.atlas.options import ReadOptions
from scoring.atlas.pack import Pack
from scoring.core.blocks import Block
from scoring.core.cases import Case, Judgement, Visibility
from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.core.totals import Totals, add_up, pair_up
from scoring.evaluation.prepare import PrepareTask, atlas_budget
from scoring.evaluation.registry import get_kind
from scoring.evaluation.results import outcomes_of
from scoring.evaluation.score import submission_budget
from scoring.inputs import Source
from scoring.inputs.packing import write_zip
from scoring.kind import Content, Context, Kind
from scoring.sandbox import isolation_problem

_RUBBISH = {
    "notes.txt": b"Nothing to see.\n",
    "rows.json": b'[{"id": []}, 7]',
    "data.csv": b"\xff\x00\xfe\x01",
}


class _Runner:
    """Prepares atlases and judges uploads of one kind, in this process."""

    def __init__(self, kind: Kind[Any], scratch: Path, stack: ExitStack) -> None:
        self.kind, self._scratch, self._stack = kind, scratch, stack
        self._isolated = kind.runs_programs and isolation_problem() is None

    def folder(self, files: Iterable[tuple[str, Content]] = ()) -> Path:
        folder = Path(mkdtemp(dir=self._scratch))
        for name, content in files:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(_whole(content))
        return folder

    def prepare(self, path: Path, *, detect: bool = False, audit: bool = False, share: float = 0) -> Pack:
        pack = self.folder() / "pack"
        options = ReadOptions(kind="" if detect else self.kind.name, private_share=share)
        PrepareTask(path=path, name=path.name, pack=pack, limits=Limits(), options=options, audit=audit)()
        return self._stack.enter_context(Pack(pack))

    def read(self, path: Path, atlas: Pack) -> Any:
        source = Source(path, path.name, submission_budget(Limits()), self.folder())
        return self.kind.read_submission(source, self._context(atlas))

    def judge(
        self, submission: Any, atlas: Pack, cases: Sequence[Case] | None = None
    ) -> dict[str, Judgement]:
        cases = atlas.cases() if cases is None else cases
        judgements = list(self.kind.judge(submission, cases, self._context(atlas)))
        assert len(judgements) == len(cases), (
            f"judge gave {len(judgements)} judgements for {len(cases)} cases"
        )
        return {case.id: judgement for case, judgement in zip(cases, judgements, strict=True)}

    def totals(self, path: Path, atlas: Pack) -> Totals:
        return _totals(atlas, self.judge(self.read(path, atlas), atlas))

    def downloads(self, atlas: Pack) -> dict[str, bytes]:
        files = [
            *self.kind.questions(atlas),
            (f"the example, {self.kind.example_name}", self.kind.example(atlas)),
        ]
        return {name: _unzipped(_whole(content)) for name, content in files}

    def _context(self, atlas: Pack) -> Context:
        track = atlas.outline.tracks[0]
        return Context(atlas, track, {}, Limits(), self.folder(), self._isolated)


def _whole(content: Content) -> bytes:
    return content if isinstance(content, bytes) else b"".join(content)


def _totals(atlas: Pack, judgements: Mapping[str, Judgement]) -> Totals:
    return add_up(pair_up(atlas.metadata, outcomes_of(judgements.values())))


def _files(path: Path) -> dict[str, bytes]:
    if path.is_file():
        return {path.name: path.read_bytes()}
    return {
        each.relative_to(path).as_posix(): each.read_bytes() for each in path.rglob("*") if each.is_file()
    }


def _assert_alike(found: Mapping[str, Judgement], expected: Mapping[str, Judgement], when: str) -> None:
    for case_id, judgement in found.items():
        one, other = judgement.verdict_only(), expected[case_id].verdict_only()
        assert one == other, f"case {case_id!r} is judged otherwise {when}: {one}, and not {other}"


class KindContract:
    kind: str
    """The name under which it is installed."""
    atlas: Path
    """A small atlas, as a plain file or a folder, with several cases on each side and no private one."""
    submission: Path
    """It gets some of the cases right, and some wrong."""
    answer_marker: str
    """Text in the atlas that only a reader of its answers may see."""
    upload_marker: str
    """Text in one of the submission's answers, or in its output, that only its owner may see."""

    def setup_method(self) -> None:
        self._stack = ExitStack()

    def teardown_method(self) -> None:
        self._stack.close()

    @cached_property
    def _kind(self) -> Kind[Any]:
        return get_kind(self.kind)

    @cached_property
    def _runner(self) -> _Runner:
        return _Runner(self._kind, Path(self._stack.enter_context(TemporaryDirectory())), self._stack)

    @cached_property
    def _pack(self) -> Pack:
        return self._runner.prepare(self.atlas)

    def _judged(self, cases: Sequence[Case] | None = None) -> dict[str, Judgement]:
        return self._runner.judge(self._runner.read(self.submission, self._pack), self._pack, cases)

    def _exported(self, cases: Iterable[Case]) -> Pack:
        if not (files := [(name, _whole(each)) for name, each in self._kind.export(self._pack, cases)]):
            pytest.skip("the kind has no export")
        return self._runner.prepare(self._runner.folder(files))

    def test_the_atlas_is_recognised_and_reads_the_same_from_an_archive(self) -> None:
        path = self._runner.folder() / "atlas.zip"
        files = _files(self.atlas) | {".DS_Store": b"x"}
        write_zip(path, [(f"wrapped/{name}", content) for name, content in files.items()])
        tree = Source(path, path.name, atlas_budget(Limits()), self._runner.folder()).tree()
        assert self._kind.recognises(tree), "the kind does not recognise its atlas"
        outline = self._runner.prepare(path, detect=True).outline
        assert outline.kind == self.kind, f"the atlas is taken for one of the kind {outline.kind}"
        assert outline.digest == self._pack.outline.digest, "the same files gave other cases"

    def test_rubbish_is_refused_or_scores_nothing(self) -> None:
        for name, content in _RUBBISH.items():
            path = self._runner.folder([(name, content)]) / name
            with pytest.raises(InputError):
                self._runner.prepare(path)
            with suppress(InputError):
                assert self._runner.totals(path, self._pack).score == 0, f"{content!r} scores above 0"

    def test_judgements_add_up_and_can_be_stored(self) -> None:
        judged = self._judged()
        for case_id, judgement in judged.items():
            assert isinstance(judgement.correct, bool), f"`correct` is not a bool for case {case_id!r}"
            json.dumps([judgement.sides, judgement.counters, judgement.evidence], allow_nan=False)
        totals = _totals(self._pack, judged)
        assert 0 < totals.correct < totals.cases, "the submission must get some cases right and some wrong"
        assert totals.score < 1, "a case is wrong, and no side's tally shows it"
        assert any(totals.values.values()), "a case is right, and no side's tally shows it"
        figures = self._kind.figures(totals)
        assert list(figures) == list(self._kind.board_figures), "`figures` must follow `board_figures`"
        json.dumps([self._kind.tiebreak(totals), self._kind.metrics(totals), figures], allow_nan=False)

    def test_a_case_is_judged_alike_in_any_company(self) -> None:
        """Only the cases that changed are judged again on a new version."""
        whole, cases = self._judged(), list(self._pack.cases())
        for some in (cases[1::2], cases[2::2]):
            _assert_alike(self._judged(some), whole, "among fewer cases")

    def test_descriptions_and_visibility_do_not_change_a_judgement(self) -> None:
        """A case whose description changes is not judged again."""
        bare = [
            replace(case, title="", notes={}, groups={}, visibility=Visibility.PRIVATE)
            for case in self._pack.cases()
        ]
        _assert_alike(
            self._judged(bare), self._judged(), "when it is private and has no title, notes or groups"
        )

    def test_exported_cases_read_back_as_they_were(self) -> None:
        again = self._exported(self._pack.cases())
        assert again.outline.digest == self._pack.outline.digest, "the export reads back as other cases"

    def test_answers_follow_their_ids_to_a_later_version(self) -> None:
        later = self._exported(self._pack.cases()[1:])
        assert self._pack.ids[0] not in later.ids, "the export holds a case that it was not given"
        submission = self._runner.read(self.submission, self._pack)
        stale = set(self._kind.stale_cases(submission, self._pack, later))
        kept = [case for case in later.cases() if case.id not in stale]
        _assert_alike(
            self._runner.judge(submission, later, kept), self._judged(), "once the first case is gone"
        )

    def test_the_controls_score_as_they_should(self) -> None:
        findings = self._runner.prepare(self.atlas, audit=True).findings()
        faults = [finding.message for finding in findings if finding.code in ("control", "unchecked")]
        assert not faults, " ".join(faults)

    def test_the_example_is_accepted_and_is_not_the_answers(self) -> None:
        if not (name := self._kind.example_name):
            pytest.skip("the kind has no example")
        path = self._runner.folder([(name, self._kind.example(self._pack))]) / name
        assert self._runner.totals(path, self._pack).score < 1, "the example gives the answers away"

    def test_downloads_do_not_tell_which_cases_are_private(self) -> None:
        split = self._runner.prepare(self.atlas, share=0.5)
        plain, found = (self._runner.downloads(pack) for pack in (self._pack, split))
        assert list(found.items()) == list(plain.items()), "a download changes when cases are made private"

    def test_no_answer_shows_to_an_entrant(self) -> None:
        kind, outline, marker = self._kind, self._pack.outline, self.answer_marker
        assert marker.encode() in b"".join(_files(self.atlas).values()), "`answer_marker` is not in the atlas"
        shown = self._runner.downloads(self._pack)
        shown["the guide or a caveat"] = repr([kind.guide(outline, Limits()), kind.caveats(outline)]).encode()
        shown["an id"] = repr(self._pack.ids).encode()
        if not kind.verdict_tells_answer:
            for case in self._pack.cases():
                shown[f"the description of case {case.id!r}"] = repr(replace(case, data={})).encode()
            shown |= self._verdicts(self._judged())
        for where, content in shown.items():
            assert marker.encode() not in content, f"{marker!r} shows in {where}"

    def test_no_upload_shows_to_a_rival(self) -> None:
        kind, marker, judged = self._kind, self.upload_marker, self._judged()
        assert marker.encode() in b"".join(_files(self.submission).values()), (
            "`upload_marker` is not in the submission"
        )
        shown = self._verdicts(judged)
        for case in self._pack.cases():
            evidence = kind.public_evidence(case, judged[case.id].evidence)
            shown[f"the public evidence of case {case.id!r}"] = repr(evidence).encode()
        for where, content in shown.items():
            assert marker.encode() not in content, f"{marker!r} shows in {where}"

    def test_every_case_can_be_shown_to_every_reader(self) -> None:
        kind, judged = self._kind, self._judged()
        blocks = [*kind.guide(self._pack.outline, Limits())]
        for case in self._pack.cases():
            evidence = json.loads(json.dumps(judged[case.id].evidence))
            for view in self._views():
                blocks += kind.show_verdict(judged[case.id].verdict_only(), view)
                blocks += kind.show_case(self._pack, case, evidence, view)
                blocks += kind.show_case(self._pack, case, kind.public_evidence(case, evidence), view)
        assert all(isinstance(block, Block) for block in blocks), "a page holds something that is not a block"

    def _views(self) -> list[str]:
        return [view.name for view in self._kind.views] or [""]

    def _verdicts(self, judged: Mapping[str, Judgement]) -> dict[str, bytes]:
        """What anyone may see of each judgement, unless its case is withheld."""
        shown = {}
        for case_id, judgement in judged.items():
            bare = judgement.verdict_only()
            blocks = [self._kind.show_verdict(bare, view) for view in self._views()]
            shown[f"the verdict on case {case_id!r}"] = repr([bare, blocks]).encode()
        return shown


def _unzipped(content: bytes) -> bytes:
    if not zipfile.is_zipfile(file := BytesIO(content)):
        return content
    with zipfile.ZipFile(file) as archive:
        return b"\n".join(name.encode() + archive.read(name) for name in archive.namelist())
