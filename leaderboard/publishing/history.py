"""Each entry's earlier versions, as `history.json` keeps them in a static site.

No program or file of answers is published, so an earlier version cannot be scored again. Its step keeps what
a visitor could see of it, and names only the cases whose verdicts a visitor still sees.
"""

from collections.abc import Container, Iterator
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from leaderboard.boards.cases import CaseTable, verdicts_in
from leaderboard.boards.models import Standing
from leaderboard.publishing.fingerprints import fingerprint
from leaderboard.submissions.models import Run
from leaderboard.web.pages import history as page
from scoring.core.errors import InputError
from scoring.evaluation.comparison import Change

FILE = "history.json"


class Step(BaseModel):
    version: str
    uploaded_at: AwareDatetime
    score: float = Field(ge=0, le=1)
    atlas_version: int
    """The one on which it was last scored."""
    gain: float = 0
    counts: dict[Change, int] = {}
    """How many cases it fixed and broke. The first step has neither."""
    changes: dict[Change, dict[str, str]] = {}
    """Those that may be named, each with the wrong verdict that it had or has."""
    open_only: bool = False
    """Whether the counts leave out closed cases, on which the step before it had no verdicts to compare."""
    across_atlases: bool = False
    """Whether it was compared with verdicts on another version of the atlas."""

    @property
    def caveat(self) -> str:
        said = ["Closed cases were not compared."] * self.open_only
        return " ".join(said + ["The atlas changed too, which may be why."] * self.across_atlases)


class Flip(NamedTuple):
    """What one step did to one case."""

    anchor: str
    label: str
    change: Change
    verdict: str


class Entry(BaseModel):
    name: str
    track: str
    removed: bool = False
    """Whether the board no longer has it. Its name is then only a digest, by which it is known again."""
    steps: list[Step] = []
    """Oldest first. The other fields are of the last."""
    fingerprint: str = ""
    wrong: dict[str, str] = {}
    unjudged: list[str] = []
    """Cases that were listed only after it was last scored."""

    @property
    def key(self) -> tuple[str, str]:
        return self.name if self.removed else _digest(self.name), self.track

    def add(self, run: Run, before: Run | None, table: CaseTable) -> None:
        """`before` is the run of the last step on the same cases, if there is one."""
        was, unjudged = _wrong(before, table) if before else self.wrong, set(self.unjudged)
        last = self.steps[-1] if self.steps else None
        step = Step(version="", uploaded_at=run.submission.uploaded_at, score=0, atlas_version=0)
        self.steps.append(step)
        self.renew(run, table)
        self.fingerprint = ""
        if not last:
            return
        same_atlas = last.atlas_version == step.atlas_version
        step.gain = step.score - last.score if same_atlas else 0
        step.changes = {
            Change.FIXED: {c: v for c, v in was.items() if c not in self.wrong and c not in unjudged},
            Change.BROKEN: {c: v for c, v in self.wrong.items() if c not in was and c not in unjudged},
        }
        step.counts = {change: len(cases) for change, cases in step.changes.items()}
        if table.board.withheld and before:
            found = table.changes(before.results, run.results)
            step.counts = {change: count for change, (count, _) in found.items()}
        if not before:
            step.open_only = bool(table.board.withheld)
            step.across_atlases = not same_atlas and any(step.counts.values())

    def renew(self, run: Run, table: CaseTable) -> None:
        """Gives the last step its result on the atlas as it is."""
        step = self.steps[-1]
        step.version, step.score = run.submission.version, run.score_on(table.board.pool) or 0
        step.atlas_version = table.board.version.number
        self.wrong, self.unjudged = _wrong(run, table), []

    def rows(self, standing: Standing, atlas_version: int) -> list[page.Step]:
        """For its page, newest first. Only the step that is on the board has a page of its own."""
        submission = standing.submission_id
        return [
            page.Step(
                step.version or self.name,
                step.uploaded_at,
                step.score,
                step.gain,
                [
                    (change, count, list(step.changes.get(change, ())))
                    for change, count in step.counts.items()
                ],
                submission if step.uploaded_at == standing.uploaded_at else None,
                atlas_version=step.atlas_version if step.atlas_version != atlas_version else None,
                caveat=step.caveat,
                anchor=f"entry-{submission}-{number}",
            )
            for number, step in enumerate(self.steps, start=1)
        ][::-1]

    def flips(self, standing: Standing) -> Iterator[tuple[str, Flip]]:
        """With the id of each case, newest first."""
        for step, row in zip(reversed(self.steps), self.rows(standing, 0), strict=True):
            label = step.version or f"the version of {step.uploaded_at:%Y-%m-%d %H:%M} UTC"
            for change, cases in step.changes.items():
                yield from (
                    (case, Flip(row.anchor, label, change, verdict)) for case, verdict in cases.items()
                )


class History(BaseModel):
    format: Literal["minrank-history/1"]
    atlas_version: int = 0
    atlas: str = ""
    """A digest of that version's own digest, revision and rules."""
    cases: list[str] = []
    entries: list[Entry] = []

    @classmethod
    def empty(cls) -> Self:
        return cls(format="minrank-history/1")

    @classmethod
    def read(cls, *folders: Path) -> Self:
        """That of the first folder which has one."""
        for path in (folder / FILE for folder in folders if (folder / FILE).exists()):
            try:
                return cls.model_validate_json(path.read_bytes())
            except ValidationError as error:
                raise InputError(
                    f"{path} is not a history that this release can read ({error.errors()[0]['msg']}). "
                    "Put back the published one, or delete it to do without."
                ) from None
        return cls.empty()

    def entry(self, name: str, track: str) -> Entry:
        found = self._like(Entry(name=name, track=track))
        found.name, found.removed = name, False
        return found

    def _like(self, other: Entry) -> Entry:
        if not (found := next((each for each in self.entries if each.key == other.key), None)):
            self.entries.append(found := Entry(name=other.name, track=other.track, removed=other.removed))
        return found

    def list_only(self, cases: list[str]) -> None:
        """Forgets every case but these."""
        kept, known = set(cases), set(self.cases)
        added = [case for case in cases if case not in known]
        for entry in self.entries:
            entry.unjudged = [case for case in entry.unjudged if case in kept] + added
            entry.wrong = _among(entry.wrong, kept)
            for step in entry.steps:
                step.changes = {change: _among(some, kept) for change, some in step.changes.items()}
        self.cases = cases

    def take_in(self, other: "History") -> None:
        """Gains the steps that only the other has. Both list the same cases."""
        for theirs in other.entries:
            ours = self._like(theirs)
            older, newer = sorted(
                (ours, theirs), key=lambda e: [(s.uploaded_at, s.atlas_version) for s in e.steps[-1:]]
            )
            times = {step.uploaded_at for step in newer.steps}
            steps = [*(step for step in older.steps if step.uploaded_at not in times), *newer.steps]
            ours.steps = sorted(steps, key=lambda step: step.uploaded_at)
            ours.fingerprint, ours.wrong, ours.unjudged = newer.fingerprint, newer.wrong, newer.unjudged

    def of(self, names: Container[str], published: "History") -> Self:
        """With only these entries, and those that the site had, unnamed."""
        had = {each.key for each in published.entries}
        entries = [
            each if each.name in names else each.model_copy(update={"name": each.key[0], "removed": True})
            for each in self.entries
            if each.steps and (each.name in names or each.key in had)
        ]
        shown = self.model_copy(update={"entries": sorted(entries, key=lambda each: (each.name, each.track))})
        # A closed case is only ever named beside a verdict.
        never = set(self.cases).intersection(*(each.unjudged for each in entries))
        shown = shown.model_copy(deep=True)
        shown.list_only([case for case in self.cases if case not in never])
        return shown

    def text(self) -> str:
        return self.model_dump_json(exclude_defaults=True)


@cache
def _digest(name: str) -> str:
    return fingerprint(name)[:32]


def _wrong(run: Run, table: CaseTable) -> dict[str, str]:
    """By case, each wrong verdict that a visitor sees."""
    verdicts = verdicts_in(run.results)
    wrong = np.flatnonzero(table.seen & verdicts.wrong).tolist()
    return {table.index.ids[at]: verdicts.at(at).verdict for at in wrong}


def _among(verdicts: dict[str, str], cases: Container[str]) -> dict[str, str]:
    return {case: verdict for case, verdict in verdicts.items() if case in cases}
