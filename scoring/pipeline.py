"""Scores a submission of any kind against a prepared atlas."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from pydantic import BaseModel

from scoring.cases import Judgement, Pool
from scoring.changes import Changes
from scoring.errors import InputError
from scoring.inputs import Budget, Source
from scoring.kind import Context, Kind
from scoring.limits import Limits
from scoring.marks import Marks
from scoring.outline import Outline
from scoring.packs import Pack
from scoring.registry import get_kind
from scoring.results import read_results, write_results
from scoring.totals import pair_up

Progress = Callable[[int], None]


class Summary(Marks, frozen=True):
    track: str
    private: Marks | None = None
    """The private pool's marks, if there is one. The summary's own are the public pool's."""
    read_as: str = ""
    entry_name: str = ""
    isolated: bool | None
    """None when no program ran."""
    self_reported: bool = False
    rules: dict[str, str] = {}
    """The atlas's rules, as they were for this run."""
    reused: int = 0
    """The cases whose judgements were taken from an earlier version."""


class Earlier(NamedTuple):
    """A run of the same submission, under the same conditions, on another version."""

    pack: Path
    results: Path


class Score(BaseModel, frozen=True, extra="forbid"):
    """Judges the submission at `path`, which messages call `name`, against `pack`, and writes `results`."""

    path: Path
    name: str
    pack: Path
    asked: Path | None = None
    """The pack that the submission was made for, where that is another."""
    earlier: Earlier | None = None
    results: Path
    limits: Limits
    track: str = ""
    options: dict[str, str] = {}
    rules: dict[str, str] = {}
    isolated: bool = True
    jobs: int = 1

    def __call__(self, progress: Progress | None = None) -> Summary:
        limits = self.limits
        with (
            Pack(self.pack) as atlas,
            Pack(self.asked or self.pack) as asked,
            TemporaryDirectory(prefix="minrank-") as scratch,
        ):
            kind = get_kind(atlas.outline.kind)
            kind.check_options(self.options)
            kind.check_rules(self.rules)
            rules = {name: value.strip() for name, value in self.rules.items() if value.strip()}
            context = Context(
                atlas=atlas,
                track=choose_track(atlas.outline, self.track),
                options=self.options,
                limits=limits,
                scratch=Path(scratch),
                isolated=self.isolated,
                jobs=self.jobs,
                progress=progress or (lambda done: None),
                rules=rules,
            )
            source = Source(self.path, self.name, submission_budget(limits), Path(scratch))
            submission = kind.read_submission(
                source, replace(context, atlas=asked) if self.asked else context
            )
            if not self.track and (stated := kind.stated_track(submission)) in atlas.outline.tracks:
                context = replace(context, track=stated)
            self_reported = kind.self_reported(submission)
            if self_reported and atlas.outline.pools:
                raise InputError("This atlas has private cases, so it takes no self-reported results.")
            known = {} if self_reported else self._known(atlas, kind, submission)
            judgements = _judge_all(kind, submission, context, known)
            judged = pair_up(atlas.profiles, write_results(self.results, judgements))
        private = [each for each in judged if each.case.pool is Pool.PRIVATE]
        public = [each for each in judged if each.case.pool is Pool.PUBLIC]
        return Summary(
            **dict(Marks.of(public, kind)),
            private=Marks.of(private, kind) if private else None,
            track=context.track,
            read_as=kind.describe(submission),
            entry_name=kind.entry_name(submission),
            isolated=self.isolated if kind.runs_programs and not self_reported else None,
            self_reported=self_reported,
            rules=rules,
            reused=len(known),
        )

    def _known(self, atlas: Pack, kind: Kind[Any], submission: Any) -> dict[int, Judgement]:
        """A case that changed its visibility is judged again, since its output may now be shown."""
        if not self.earlier:
            return {}
        with Pack(self.earlier.pack) as old:
            changes = Changes.between(old, atlas)
            same = set(old.ids) - {*changes.removed, *changes.corrected, *changes.moved}
            same -= set(kind.unsettled(submission, old, atlas))
            positions = {case_id: position for position, case_id in enumerate(atlas.ids)}
            judged = zip(old.ids, read_results(self.earlier.results), strict=True)
            return {positions[case_id]: judgement for case_id, judgement in judged if case_id in same}


def _judge_all(
    kind: Kind[Any], submission: Any, context: Context, known: dict[int, Judgement]
) -> list[Judgement]:
    """In atlas order. The cases at the positions in `known` are not judged again."""
    cases = context.atlas.cases()
    if not known:
        return list(kind.judge(submission, cases, context))
    wanted = [at for at in range(len(cases)) if at not in known]
    fresh = kind.judge(submission, [cases[at] for at in wanted], context) if wanted else []
    by_position = known | dict(zip(wanted, fresh, strict=True))
    return [by_position[at] for at in range(len(cases))]


def choose_track(outline: Outline, wanted: str) -> str:
    if wanted and wanted not in outline.tracks:
        raise InputError(f"This atlas has no track {wanted!r}. It has: {', '.join(outline.tracks)}.")
    return wanted or outline.tracks[0]


def submission_budget(limits: Limits) -> Budget:
    return Budget("a submission", limits.submission_mb, limits.submission_unpacked_mb, limits.files)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
