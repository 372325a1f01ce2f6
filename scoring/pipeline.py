"""The two pieces of work that are the same for every kind: preparing an atlas and scoring a submission."""

import os
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel

from scoring.errors import InputError
from scoring.inputs import Budget, Source
from scoring.inputs.selection import select
from scoring.kind import Context, Reading
from scoring.limits import MB, Limits
from scoring.outline import Outline, describe_groups
from scoring.packs import Pack, PackWriter
from scoring.registry import detect_kind, get_kind
from scoring.results import write_results
from scoring.totals import Totals, add_up, break_down, pair_up

Progress = Callable[[int], None]


class Summary(BaseModel, frozen=True):
    track: str
    totals: Totals
    breakdowns: dict[str, dict[str, Totals]]
    tiebreak: float
    read_as: str = ""
    entry_name: str = ""
    isolated: bool | None
    """None when no program ran."""
    self_reported: bool = False
    rules: dict[str, str] = {}
    """The atlas's rules, as they were for this run."""


class Prepare(BaseModel, frozen=True, extra="forbid"):
    """Reads the atlas at `path`, which messages call `name`, and writes it to `pack`."""

    path: Path
    name: str
    pack: Path
    limits: Limits
    kind: str = ""
    root: str = ""
    """The folder in the atlas to read, where not all of it is meant."""
    only: str = ""
    """A file in the atlas that lists the paths to keep, one a line."""
    only_file: Path | None = None
    """Such a list on this machine."""

    def __call__(self, progress: Progress | None = None) -> Outline:
        limits = self.limits
        with TemporaryDirectory(prefix="minrank-") as scratch:
            tree = Source(self.path, self.name, atlas_budget(limits), Path(scratch)).tree()
            tree, notes, warnings = select(tree, self.root, self.only, self.only_file)
            kind = get_kind(self.kind) if self.kind else detect_kind(tree)
            reading = kind.read_atlas(tree, limits)
            self._check(reading)
            cases = reading.cases
            sides = Counter(name for case in cases for name, least in case.sides.items() if least > 0)
            if not sides:
                raise InputError(f"{self.name} has nothing to score.")
            facets = kind.in_order(facet for case in cases for facet in case.groups)
            with closing(PackWriter(self.pack)) as writer:
                for case in cases:
                    writer.add(case, _on_disk(reading.files.get(case.id, {}), Path(scratch)))
                outline = Outline(
                    kind=kind.name,
                    digest=writer.digest,
                    cases=len(cases),
                    sides=[(name, sides[name]) for name in kind.in_order(sides)],
                    tracks=list(reading.tracks),
                    facets=facets,
                    groups=describe_groups(cases, facets[0]) if facets else [],
                    visibilities=Counter(case.visibility.value for case in cases if case.visibility),
                    notes=[*reading.notes, *notes],
                    warnings=[*warnings, *reading.warnings],
                    ceilings=dict(reading.ceilings),
                    caveats=list(reading.caveats),
                )
                writer.finish(outline, reading.prepared)
        return outline

    def _check(self, reading: Reading) -> None:
        limits = self.limits
        if (count := len(reading.cases)) > limits.cases:
            raise InputError(f"{self.name} has {count:,} cases, and the limit is {limits.cases:,}.")
        for case_id, count in Counter(case.id for case in reading.cases).most_common(1):
            if count > 1:
                raise InputError(f"{self.name}: {count} cases have the id {case_id!r}.")
        total = 0
        for case_id, files in reading.files.items():
            size = sum(
                len(each) if isinstance(each, bytes) else each.stat().st_size for each in files.values()
            )
            if size > limits.case_mb * MB:
                raise InputError(f"{self.name}: case {case_id!r} is over the limit of {limits.case_mb:,} MB.")
            # Cases may share a file, and each gets its own copy.
            if (total := total + size) > limits.atlas_unpacked_mb * MB:
                limit = f"{limits.atlas_unpacked_mb:,} MB"
                raise InputError(f"{self.name}: its cases add up to more than the limit of {limit}.")


class Score(BaseModel, frozen=True, extra="forbid"):
    """Judges the submission at `path`, which messages call `name`, against `pack`, and writes `results`."""

    path: Path
    name: str
    pack: Path
    asked: Path | None = None
    """The pack that the submission was made for, where that is another."""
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
            judgements = list(kind.judge(submission, atlas.cases(), context))
            judged = pair_up(atlas.profiles, write_results(self.results, judgements))
        totals = add_up(judged)
        self_reported = kind.self_reported(submission)
        return Summary(
            track=context.track,
            totals=totals,
            breakdowns=break_down(judged),
            tiebreak=kind.tiebreak(totals),
            read_as=kind.describe(submission),
            entry_name=kind.entry_name(submission),
            isolated=self.isolated if kind.runs_programs and not self_reported else None,
            self_reported=self_reported,
            rules=rules,
        )


def _on_disk(files: Mapping[str, Path | bytes], scratch: Path) -> dict[str, Path]:
    """One case's files. Those that are written out here last until the next call."""
    paths = {}
    for number, (name, content) in enumerate(files.items()):
        paths[name] = content if isinstance(content, Path) else scratch / f"file-{number}"
        if isinstance(content, bytes):
            paths[name].write_bytes(content)
    return paths


def choose_track(outline: Outline, wanted: str) -> str:
    if wanted and wanted not in outline.tracks:
        raise InputError(f"This atlas has no track {wanted!r}. It has: {', '.join(outline.tracks)}.")
    return wanted or outline.tracks[0]


def atlas_budget(limits: Limits) -> Budget:
    return Budget("an atlas", limits.atlas_mb, limits.atlas_unpacked_mb, limits.files)


def submission_budget(limits: Limits) -> Budget:
    return Budget("a submission", limits.submission_mb, limits.submission_unpacked_mb, limits.files)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
