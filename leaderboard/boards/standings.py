"""Keeps the standings in step with the runs. The caller holds the atlas's lock."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from django.db.models import F

from leaderboard.atlases.models import Atlas, AtlasVersion, Participant
from leaderboard.boards.figures import figures_of
from leaderboard.boards.models import ChangeMarker, Coverage, Section, Standing
from leaderboard.submissions.models import Run, Submission
from scoring.core.cases import Pool, Tally

MOST_PICKS = 2
_BATCH = 500


class _Candidate(NamedTuple):
    """The fields of a scored run that are needed to choose an entry's best."""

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


_COLUMNS = ("pk", *_Candidate._fields[1:8], *(f"submission__{name}" for name in _Candidate._fields[8:]))


class RowKey(NamedTuple):
    """The row that a run competes for, in either pool."""

    track: str
    section: str
    row_id: str
    team_id: int | None = None


def row_key(participant: Participant, version: AtlasVersion, run: Run) -> RowKey:
    sent = run.submission
    section = _section(baseline=sent.baseline, self_reported=run.self_reported)
    return _row_key(participant, version, run.track, section, sent.owner_id, sent.name)


def _section(*, baseline: bool, self_reported: bool) -> str:
    return (
        Section.SELF_REPORTED if self_reported else Section.BASELINE if baseline else Section.RANKED
    ).value


def _row_key(
    participant: Participant, version: AtlasVersion, track: str, section: str, owner: int, name: str
) -> RowKey:
    if section != Section.RANKED or not participant.atlas.ranks_participants(version):
        return RowKey(track, section, f"{owner}:{name}")
    if team := participant.team:
        return RowKey(track, section, f"team {team.pk}", team.pk)
    return RowKey(track, section, f"user {owner}")


def update_standings(participant: Participant, version: AtlasVersion) -> None:
    """Gives the participant the standings that its scored runs earn, and no others."""
    atlas, wanted = participant.atlas, dict(_earned(participant, version))
    for old in Standing.objects.filter(version=version, owner__in=participant.user_ids).annotate(
        stated=F("submission__version"), tagged=F("submission__tags"), sent_at=F("submission__uploaded_at")
    ):
        key = RowKey(old.track, old.section, old.row_id, old.team_id), Pool(old.pool)
        copied = (old.entry_version, old.tags, old.uploaded_at) == (
            old.stated,
            _tags(old.tagged),
            old.sent_at,
        )
        if wanted.get(key) == old.run_id and copied:
            del wanted[key]
        else:
            _update_coverage(atlas, version, old, -1)
            old.delete()
            ChangeMarker.replace(version.pk)
    for (where, pool), run_id in wanted.items():
        run = Run.objects.select_related("submission").get(pk=run_id)
        result, submission = run.report.pool(pool), run.submission
        new = Standing.objects.create(
            **where._asdict(),
            version=version,
            pool=pool,
            owner_id=submission.owner_id,
            name=submission.name,
            entry_version=submission.version,
            submission=submission,
            run=run,
            score=result.score,
            tiebreak=result.tiebreak,
            uploaded_at=submission.uploaded_at,
            sides={name: side.model_dump() for name, side in result.sides.items()},
            values=[result.totals.sides[side].value for side in version.outline.side_names],
            intervals=result.intervals.model_dump(),
            figures=figures_of(version, run, pool),
            tags=_tags(submission.tags),
            wrong=result.totals.wrong,
            isolated=run.isolated,
            nondeterministic=run.report.nondeterministic,
        )
        _update_coverage(atlas, version, new, +1)
        ChangeMarker.replace(version.pk)


def _tags(tags: list[str]) -> str:
    return ",".join(["", *tags, ""]).lower()


def update_all_standings(participant: Participant) -> None:
    """On every version, so that an old board and a draft's preview follow too."""
    for version in participant.atlas.versions.filter(status=AtlasVersion.Status.READY):
        update_standings(participant, version)


def rebuild_standings(atlas: Atlas) -> None:
    for owner in set(Submission.objects.filter(atlas=atlas).values_list("owner", flat=True)):
        update_all_standings(Participant.of(atlas, owner))


def _earned(participant: Participant, version: AtlasVersion) -> Iterator[tuple[tuple[RowKey, Pool], int]]:
    runs = Run.objects.counted().filter(version=version, status=Run.Status.SCORED)
    runs = runs.filter(submission__atlas=participant.atlas, submission__owner__in=participant.user_ids)
    rivals: defaultdict[RowKey, list[_Candidate]] = defaultdict(list)
    for each in sorted(map(_Candidate._make, runs.values_list(*_COLUMNS)), key=lambda each: each.age):
        section = _section(baseline=each.baseline, self_reported=each.self_reported)
        rivals[_row_key(participant, version, each.track, section, each.owner, each.name)].append(each)
    for where, candidates in rivals.items():
        # The sort is stable, so the earliest of equals comes first.
        best, *_ = in_order = sorted(candidates, key=lambda each: (-each.score, -each.tiebreak))
        public = candidates[-1] if participant.atlas.ranked_by == Atlas.RankedBy.LATEST else best
        yield (where, Pool.PUBLIC), public.run
        if version.outline.has_private_cases and where.section != Section.SELF_REPORTED:
            # A version that merges tracks can bring more picks together than may count.
            picks = [each for each in in_order if each.picked][:MOST_PICKS]
            finals = sorted(picks, key=lambda each: each.age) or [best]
            yield (where, Pool.PRIVATE), max(finals, key=lambda c: (c.private_score, c.private_tiebreak)).run


def heat(atlas: Atlas, run: Run, pool: Pool, facet: str) -> dict[str, Tally]:
    """Each group's tally on the kind's `heat_side`, or its share of correct cases."""
    return {group: totals.share(atlas.kind.heat_side) for group, totals in run.breakdown(pool, facet).items()}


def _update_coverage(atlas: Atlas, version: AtlasVersion, standing: Standing, change: int) -> None:
    pool = Pool(standing.pool)
    facets = version.outline.of(pool).facets
    if not (standing.score and standing.section == Section.RANKED and facets and atlas.kind.heat_side):
        return
    groups = [name for name, tally in heat(atlas, standing.run, pool, facets[0]).items() if tally.value == 1]
    board = {"version": version, "track": standing.track, "pool": pool}
    for start in range(0, len(groups), _BATCH):
        batch = groups[start : start + _BATCH]
        Coverage.objects.bulk_create(
            [Coverage(**board, group=group) for group in batch], ignore_conflicts=True
        )
        Coverage.objects.filter(**board, group__in=batch).update(entries=F("entries") + change)
