"""Brings the history of a `board.toml` up to date with the runs in its cache."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial

import numpy as np
from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.boards.cases import CaseTable
from leaderboard.publishing.fingerprints import fingerprint
from leaderboard.publishing.history import History
from leaderboard.storage.files import remove
from leaderboard.submissions.models import Run


def _atlas_fingerprint(version: AtlasVersion) -> str:
    return fingerprint([version.outline.digest, version.revision, dict(version.rules_in_force)])[:32]


def keep_numbering(version: AtlasVersion, published: History) -> None:
    """A new cache would count the atlas's versions from 1 again."""
    least = published.atlas_version + (published.atlas != _atlas_fingerprint(version))
    AtlasVersion.objects.filter(pk=version.pk, number__lt=least).update(number=least)


def record(table: CaseTable, ranked: Mapping[int, str], kept: History, published: History) -> None:
    """`kept`, the cache's history, gains the site's and every new run.

    `ranked` has the fingerprint of each submission on the board. Each gets the time of its step.
    """
    version, cases = table.board.version, [table.index.ids[at] for at in np.flatnonzero(table.seen)]
    kept.atlas_version, kept.atlas = version.number, _atlas_fingerprint(version)
    kept.list_only(cases)
    published.list_only(cases)
    by_entry = defaultdict(list)
    for run in (
        version.runs.filter(status=Run.Status.SCORED).select_related("submission").order_by("submission")
    ):
        by_entry[run.submission.name, run.submission.track].append(run)
    # The cache of an earlier release has its history only as submissions.
    for key, runs in by_entry.items():
        entry = kept.entry(*key)
        past = [each for each in runs if each.submission_id not in ranked]
        for before, run in zip([None, *past], past, strict=False):
            if not entry.steps or run.submission.uploaded_at > entry.steps[-1].uploaded_at:
                entry.add(run, before, table)
    kept.take_in(published)

    for key, (*earlier, run) in by_entry.items():
        entry, submission = kept.entry(*key), run.submission
        if not (own := ranked.get(submission.pk)):
            continue
        last = entry.steps[-1].uploaded_at if entry.steps else None
        if last and (own == entry.fingerprint or submission.uploaded_at == last):
            submission.uploaded_at = last
            entry.renew(run, table)
        else:
            if last and submission.uploaded_at < last:  # The site has gone on since this cache was kept.
                submission.uploaded_at = timezone.now()
            entry.add(
                run, next((each for each in earlier if each.submission.uploaded_at == last), None), table
            )
        entry.fingerprint = own
        submission.save(update_fields=["uploaded_at"])


@transaction.atomic
def forget_superseded(atlas: Atlas, kept: History) -> None:
    """Once they are in the history, they need not be scored again on each new version of the atlas."""
    latest = (
        atlas.submissions.values("name", "track").annotate(latest=Max("pk")).values_list("latest", flat=True)
    )
    recorded = {(entry.name, step.uploaded_at) for entry in kept.entries for step in entry.steps}
    for each in atlas.submissions.exclude(pk__in=list(latest)):
        if (each.name, each.uploaded_at) in recorded or not each.runs.exclude(
            status=Run.Status.REFUSED
        ).exists():
            transaction.on_commit(partial(remove, each.file, *each.runs.values_list("results", flat=True)))
            each.runs.all().delete()
            each.delete()
