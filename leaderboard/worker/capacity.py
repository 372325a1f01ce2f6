"""What a worker can take on, at the moment when it looks for a job."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from django.db.models import Q, QuerySet

from leaderboard.atlases.models import AtlasVersion, KindRevision
from leaderboard.queueing.models import Job
from leaderboard.submissions.models import Worker
from scoring.evaluation.registry import installed_revisions


@dataclass(frozen=True)
class Capacity:
    worker: str
    slots: int
    jobs: Sequence[Job]
    """Those that it is doing."""
    isolating: bool
    platform: str
    """Empty until the worker has found it out. `find_platform` does that at once, which takes a moment."""
    find_platform: Callable[[], str]
    stopping: threading.Event = field(repr=False)

    @cached_property
    def leaves_programs(self) -> bool:
        """Even a released program is better isolated, if any other worker can do that."""
        return not self.isolating and Worker.objects.ready().exclude(name=self.worker).exists()

    @cached_property
    def site_kinds(self) -> dict[str, str]:
        """The revision that the site has recorded for each kind."""
        return KindRevision.recorded()

    @property
    def kinds(self) -> dict[str, str]:
        """Those that it may work on: all of its own but those recorded with another revision."""
        own = installed_revisions().items()
        return {kind: revision for kind, revision in own if self.site_kinds.get(kind, revision) == revision}

    @property
    def scorable_versions(self) -> QuerySet[AtlasVersion]:
        matches = Q(pk=None)
        for kind, revision in self.kinds.items():
            matches |= Q(atlas__kind_name=kind, revision=revision)
        return AtlasVersion.objects.filter(matches)
