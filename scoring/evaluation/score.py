"""Scores a submission of any kind against a prepared atlas, in three steps that can be called apart.

with task.load() as submission:          # reads the file, and builds it if it is a program
    judgements = submission.judge(cases)  # any of the atlas's cases, as often as needed
summarise(...)                           # adds up; needs the judgements, but not the submission
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, GetPydanticSchema
from pydantic_core.core_schema import is_instance_schema

from scoring.atlas.contents import Contents
from scoring.atlas.outline import Outline
from scoring.atlas.pack import Changes, Pack
from scoring.core.cases import Case, Judgement, Judgements, Pool, positions_in
from scoring.core.columns import Categorical
from scoring.core.errors import InputError, ServerError
from scoring.core.limits import Limits
from scoring.core.report import PoolReport, Report, Side
from scoring.core.statistics import intervals
from scoring.core.totals import Breakdowns, Judged, add_up, break_down, pair_up
from scoring.evaluation.registry import get_kind, revision_of
from scoring.evaluation.results import as_stored, read_results, write_results
from scoring.inputs import Budget, Source
from scoring.kind import Context, Diagnosis, JudgesInSlices, Kind, SubmissionInfo, not_run

Progress = Callable[[int], None]
_AS_IT_IS = GetPydanticSchema(lambda type_, _: is_instance_schema(type_))
"""For a large value, which pydantic should not look inside."""
_Atlas = Path | Annotated[Contents, _AS_IT_IS]


class Evaluation(BaseModel, frozen=True):
    """What scoring returns."""

    report: Report
    breakdowns: dict[Pool, Breakdowns]
    judgements: Annotated[Judgements, _AS_IT_IS] | None = None
    """Every case's, in atlas order, unless they were written to a file."""


class EarlierRun(NamedTuple):
    """A run of the same submission, under the same conditions, on another version of the atlas."""

    pack: Path
    results: Path


@dataclass(frozen=True)
class LoadedSubmission:
    kind: Kind[Any]
    value: Any
    """What the kind's `read_submission` returned."""
    info: SubmissionInfo
    context: Context

    @property
    def public_first(self) -> bool:
        """Whether the private cases must wait until the public ones are judged and diagnosed."""
        return self.kind.runs_programs and self.context.atlas.outline.has_private_cases

    def judge(self, cases: Sequence[Case]) -> Judgements:
        found = Judgements.of(self.kind.judge(self.value, cases, self.context) if cases else ())
        return replace(found, outcomes=found.outcomes.merged(Judgement.key))

    def judge_until(
        self, cases: Sequence[Case], stop: Callable[[int], bool]
    ) -> Mapping[str, Judgement] | None:
        """None if `judge` must get every case at once."""
        if not isinstance(self.kind, JudgesInSlices):
            return None
        return self.kind.judge_until(self.value, cases, self.context, stop)

    def diagnose(self, known: Mapping[int, Judgement]) -> Diagnosis:
        """`known` has every public case's judgement, by position.

        Call it before a program gets a private case, or it could say here how long it took over those.
        """
        metadata = self.context.atlas.metadata
        public = [known[at] for at in sorted(known) if metadata[at].pool is Pool.PUBLIC]
        return self.kind.diagnose(self.value, public, self.context)


class ScoreTask(BaseModel, frozen=True, extra="forbid"):
    """Judges the submission at `path`, which messages call `name`, against `pack`."""

    path: Path
    name: str
    pack: _Atlas
    made_for: _Atlas | None = None
    """The pack of the version that the submission was made for, if that is not `pack`."""
    earlier: EarlierRun | None = None
    results: Path | None = None
    """The file to write the judgements to. With none, they are in the evaluation."""
    limits: Limits
    track: str = ""
    options: dict[str, str] = {}
    rules: dict[str, str] = {}
    isolated: bool = True
    local: bool = False
    """Whether the submission's owner runs this machine, and so may be told its paths."""
    jobs: int = 1
    revision: str = ""
    """If given, the revision that the kind must have in the process that runs this task."""
    private_clock: Path | None = None
    """A file that the task makes as it starts on private cases. Whoever times it writes there to stop it."""

    def __call__(self, progress: Progress | None = None) -> Evaluation:
        with self.load(progress) as submission:
            atlas, reused = submission.context.atlas, self.reusable(submission)
            cases, public_first = atlas.cases(), submission.public_first
            if not (reused or public_first):
                return self.evaluate(submission, submission.judge(cases), 0)
            rest = [at for at in range(len(cases)) if at not in reused]
            first = [at for at in rest if atlas.metadata[at].pool is Pool.PUBLIC] if public_first else rest
            known = reused | dict(zip(first, submission.judge([cases[at] for at in first]), strict=True))
            diagnosis = submission.diagnose(known)
            if private := [at for at in rest if at not in known]:
                known |= zip(
                    private, self._judge_private(submission, [cases[at] for at in private]), strict=True
                )
            return self.evaluate(submission, [known[at] for at in range(len(cases))], len(reused), diagnosis)

    def _judge_private(self, submission: LoadedSubmission, cases: Sequence[Case]) -> Sequence[Judgement]:
        """They have a time limit of their own, and those that are left when it passes are wrong."""
        clock = self.private_clock or submission.context.scratch / "clock"
        clock.touch()
        if (found := submission.judge_until(cases, lambda _: clock.stat().st_size > 0)) is None:
            return submission.judge(cases)
        why = f"The private cases were not finished within the limit of {self.limits.run_seconds:g} seconds."
        return [found.get(case.id) or not_run(case, why) for case in cases]

    def reusable(self, submission: LoadedSubmission) -> dict[int, Judgement]:
        """The earlier run's judgements that still hold, by position in this atlas.

        A case whose visibility changed is judged again, since its output may now be shown.
        """
        if not self.earlier or submission.info.self_reported:
            return {}
        atlas = submission.context.atlas
        with Pack(self.earlier.pack) as old:
            changes = Changes.between(old, atlas)
            same = set(old.ids) - {*changes.removed, *changes.corrected, *changes.visibility_changed}
            same -= set(submission.kind.stale_cases(submission.value, old, atlas))
            positions = {case_id: position for position, case_id in enumerate(atlas.ids)}
            judged = zip(old.ids, read_results(self.earlier.results), strict=True)
            return {positions[case_id]: judgement for case_id, judgement in judged if case_id in same}

    def evaluate(
        self,
        submission: LoadedSubmission,
        judgements: Sequence[Judgement],
        reused: int,
        diagnosis: Diagnosis | None = None,
    ) -> Evaluation:
        """Adds up the judgements, and keeps them. There is one for each case, in atlas order."""
        context, columns = submission.context, Judgements.of(judgements)
        if diagnosis is None:
            public = columns
            if context.atlas.outline.has_private_cases:
                public = columns.take(positions_in(context.atlas.metadata, Pool.PUBLIC))
            diagnosis = submission.kind.diagnose(submission.value, public, context)
        evaluation = summarise(
            context.atlas,
            columns.outcomes,
            submission.info,
            rules=context.rules,
            isolated=self.isolated,
            cases_reused=reused,
            diagnosis=diagnosis,
        )
        if self.results is None:
            return evaluation.model_copy(update={"judgements": as_stored(columns)})
        write_results(self.results, columns)
        return evaluation

    def read(self, kind: Kind[Any], source: Source, context: Context) -> Any:
        return kind.read_submission(source, context)

    @contextmanager
    def load(self, progress: Progress | None = None) -> Iterator[LoadedSubmission]:
        """The submission's files, and a program's build, last until the block ends."""
        with (
            Pack(self.pack) as atlas,
            Pack(self.made_for or self.pack) as made_for,
            TemporaryDirectory(prefix="minrank-") as scratch,
        ):
            kind = get_kind(atlas.outline.kind)
            if self.revision and (found := revision_of(kind.name)) != self.revision:
                raise ServerError(f"The kind {kind.name} has revision {found} here, not {self.revision}.")
            kind.check_options(self.options)
            kind.check_rules(rules := atlas.outline.rules_in_force(self.rules))
            kind.check_rules_fit(rules, atlas.outline)
            context = Context(
                atlas=atlas,
                track=choose_track(atlas.outline, self.track),
                options=self.options,
                limits=self.limits,
                scratch=Path(scratch),
                isolated=self.isolated,
                jobs=self.jobs,
                progress=progress or (lambda done: None),
                rules=rules,
                local=self.local,
            )
            source = Source(self.path, self.name, submission_budget(self.limits), Path(scratch))
            value = self.read(kind, source, replace(context, atlas=made_for) if self.made_for else context)
            info = kind.submission_info(value)
            if info.self_reported and atlas.outline.has_private_cases:
                raise InputError("This atlas has private cases, so it takes no self-reported results.")
            track = info.track if not self.track and info.track in atlas.outline.tracks else context.track
            yield LoadedSubmission(kind, value, info._replace(track=track), replace(context, track=track))


def summarise(
    atlas: Pack,
    outcomes: Categorical[Judgement],
    info: SubmissionInfo,
    *,
    rules: Mapping[str, str],
    isolated: bool,
    cases_reused: int = 0,
    diagnosis: Diagnosis | None = None,
) -> Evaluation:
    """Adds up one judgement for each of the atlas's cases."""
    outline, judged = atlas.outline, pair_up(atlas.metadata, outcomes)
    kind = get_kind(outline.kind)
    pools = {pool: some for pool in Pool if (some := [each for each in judged if each.case.pool is pool])}
    reports = {pool: pool_report(kind, outline.side_names, some) for pool, some in pools.items()}
    report = Report(
        **dict(reports[Pool.PUBLIC]),
        private=reports.get(Pool.PRIVATE),
        kind=outline.kind,
        revision=revision_of(outline.kind),
        digest=outline.digest,
        track=info.track,
        isolated=isolated if kind.runs_programs and not info.self_reported else None,
        self_reported=info.self_reported,
        rules=dict(rules),
        usage=info.usage,
        read_as=info.read_as,
        warning=info.warning,
        entry_name=info.entry_name,
        cases_reused=cases_reused,
        **(diagnosis or Diagnosis())._asdict(),
    )
    return Evaluation(report=report, breakdowns={pool: break_down(some) for pool, some in pools.items()})


def pool_report(kind: Kind[Any], sides: Sequence[str], judged: Sequence[Judged]) -> PoolReport:
    totals = add_up(judged)
    return PoolReport(
        score=totals.score,
        sides={name: Side(**totals.sides[name]._asdict()) for name in sides},
        intervals=intervals(judged, sides),
        tiebreak=kind.tiebreak(totals),
        totals=totals,
    )


def choose_track(outline: Outline, wanted: str) -> str:
    if wanted and wanted not in outline.tracks:
        raise InputError(f"This atlas has no track {wanted!r}. It has: {', '.join(outline.tracks)}.")
    return wanted or outline.tracks[0]


def submission_budget(limits: Limits) -> Budget:
    return Budget("a submission", limits.submission_mb, limits.submission_unpacked_mb, limits.files)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
