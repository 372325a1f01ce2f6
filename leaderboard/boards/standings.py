"""Keeps the standings in step with the runs. The caller holds the atlas's lock."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from django.db.models import F

from leaderboard.atlases.models import Atlas, AtlasVersion, Party, Team
from leaderboard.boards.models import Coverage, Section, Standing
from leaderboard.submissions.marks import StoredMarks
from leaderboard.submissions.models import Run, Submission
from scoring.cases import Pool, Tally
from scoring.report import side_figures

MOST_PICKS = 2
_BATCH = 500


class _Candidate(NamedTuple):
    """As much of a scored run as choosing among them takes."""

    run: int
    track: str
    score: float
    tiebreak: float
    private_score: float
    private_tiebreak: float
    self_reported: bool
    submission: int
    owner: int
    name: str
    uploaded_at: datetime
    baseline: bool
    picked: bool

    @property
    def age(self) -> tuple[datetime, int]:
        return self.uploaded_at, self.submission


_COLUMNS = (
    "pk",
    *_Candidate._fields[1:8],
    *(f"submission__{name}" for name in _Candidate._fields[8:]),
)


class Seat(NamedTuple):
    """The row that a run competes for, in either pool."""

    track: str
    section: str
    entry: str


def seat(party: Party, version: AtlasVersion, run: Run) -> Seat:
    upload = run.submission
    return _seat(party, version, run.track, upload.owner_id, upload.name, upload.baseline, run.self_reported)


def _seat(
    party: Party,
    version: AtlasVersion,
    track: str,
    owner: int,
    name: str,
    baseline: bool,
    self_reported: bool,
) -> Seat:
    section = Section.SELF_REPORTED if self_reported else Section.BASELINE if baseline else Section.RANKED
    if section == Section.RANKED and party.atlas.competes(version):
        return Seat(track, section.value, f"team {party.team.pk}" if party.team else f"user {owner}")
    return Seat(track, section.value, f"{owner}:{name}")


def place(party: Party, version: AtlasVersion) -> None:
    """Gives the party the standings that its scored runs earn, and no others."""
    atlas, wanted = party.atlas, dict(_earned(party, version))
    for old in Standing.objects.filter(version=version, owner__in=party.user_ids):
        key = Seat(old.track, old.section, old.entry), Pool(old.pool)
        if wanted.get(key) == old.run_id and old.team == _team(party, version, old.section):
            del wanted[key]
        else:
            _cover(atlas, version, old, -1)
            old.delete()
    for (where, pool), run_id in wanted.items():
        run = Run.objects.select_related("submission").get(pk=run_id)
        marks, upload = run.marks(pool), run.submission
        figures = atlas.kind.figures(marks.totals)
        new = Standing.objects.create(
            **where._asdict(),
            version=version,
            pool=pool,
            owner_id=upload.owner_id,
            team=_team(party, version, where.section),
            name=upload.name,
            submission=upload,
            run=run,
            score=marks.totals.score,
            tiebreak=marks.tiebreak,
            uploaded_at=upload.uploaded_at,
            sides=side_figures(version.outline.side_names, marks.totals),
            values=[marks.totals.values[side] for side in version.outline.side_names],
            intervals=marks.intervals._asdict(),
            figures={name: value for name, value in figures.items() if value is not None},
            tags=",".join(["", *upload.tags, ""]).lower(),
            wrong=marks.totals.wrong,
            isolated=run.isolated,
        )
        _cover(atlas, version, new, +1)


def place_everywhere(party: Party) -> None:
    """On every version, so that an old board and a draft's preview follow too."""
    for version in party.atlas.versions.filter(status=AtlasVersion.Status.READY):
        place(party, version)


def place_everyone(atlas: Atlas) -> None:
    for owner in set(Submission.objects.filter(atlas=atlas).values_list("owner", flat=True)):
        place_everywhere(Party.of(atlas, owner))


def _team(party: Party, version: AtlasVersion, section: str) -> Team | None:
    return party.team if section == Section.RANKED and party.atlas.competes(version) else None


def _earned(party: Party, version: AtlasVersion) -> Iterator[tuple[tuple[Seat, Pool], int]]:
    runs = Run.objects.counted().filter(version=version, status=Run.Status.SCORED)
    runs = runs.filter(submission__atlas=party.atlas, submission__owner__in=party.user_ids)
    rivals: defaultdict[Seat, list[_Candidate]] = defaultdict(list)
    for each in sorted(map(_Candidate._make, runs.values_list(*_COLUMNS)), key=lambda each: each.age):
        where = _seat(party, version, each.track, each.owner, each.name, each.baseline, each.self_reported)
        rivals[where].append(each)
    for where, candidates in rivals.items():
        # The sort is stable, so the earliest of equals comes first.
        best, *_ = in_order = sorted(candidates, key=lambda each: (-each.score, -each.tiebreak))
        yield (
            (where, Pool.PUBLIC),
            (candidates[-1] if party.atlas.counts == Atlas.Counts.LATEST else best).run,
        )
        if version.outline.pools and where.section != Section.SELF_REPORTED:
            # A version that merges tracks can bring more picks together than may count.
            picks = [each for each in in_order if each.picked][:MOST_PICKS]
            finals = sorted(picks, key=lambda each: each.age) or [best]
            yield (where, Pool.PRIVATE), max(finals, key=lambda c: (c.private_score, c.private_tiebreak)).run


def heat(atlas: Atlas, marks: StoredMarks, facet: str, only: Iterable[str] | None = None) -> dict[str, Tally]:
    """A row of the heat map."""
    return {
        group: totals.share(atlas.kind.heat_side) for group, totals in marks.breakdown(facet, only).items()
    }


def _cover(atlas: Atlas, version: AtlasVersion, standing: Standing, change: int) -> None:
    pool = Pool(standing.pool)
    facets = version.outline.of(pool).facets
    if not (standing.score and standing.section == Section.RANKED and facets and atlas.kind.lists_uncaught):
        return
    groups = [
        name for name, tally in heat(atlas, standing.run.marks(pool), facets[0]).items() if tally.value == 1
    ]
    board = {"version": version, "track": standing.track, "pool": pool}
    for start in range(0, len(groups), _BATCH):
        batch = groups[start : start + _BATCH]
        Coverage.objects.bulk_create(
            [Coverage(**board, group=group) for group in batch], ignore_conflicts=True
        )
        Coverage.objects.filter(**board, group__in=batch).update(entries=F("entries") + change)
