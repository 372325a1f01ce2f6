"""Reading an uploaded file into a version of an atlas."""

from pathlib import Path

from django.db.models import QuerySet

from leaderboard.atlases.models import AtlasVersion
from leaderboard.challenges.drafts import decisions_of
from leaderboard.services import versions
from leaderboard.worker.capacity import Capacity
from leaderboard.worker.metrics import JobOutcome
from leaderboard.worker.work import Work
from scoring.core.errors import InputError
from scoring.evaluation.child import in_child


class ImportWork(Work[AtlasVersion]):
    model = AtlasVersion
    priority = 0

    @classmethod
    def claimable(cls, capacity: Capacity) -> QuerySet[AtlasVersion]:
        """To detect a file's kind takes every kind of the site, or a plug-in's could be read as another."""
        usable = capacity.kinds
        kinds = [*usable, ""] if usable.keys() >= capacity.site_kinds.keys() else list(usable)
        return AtlasVersion.due().filter(atlas__kind_name__in=kinds).order_by("pk")

    def do(self, scratch: Path) -> JobOutcome:
        version, pack = self.job, scratch / "pack"
        source, decisions = self.fetch(version.source), decisions_of(version)
        task = self.held.enter_context(versions.preparing(version, source, pack, decisions))
        with self.refusable():
            outline = in_child(task, wanted=self.wanted)
            self.record(lambda: versions.accept_version(version, outline, pack))
        return JobOutcome.DONE

    def refuse(self, error: InputError) -> None:
        versions.refuse_version(self.job, error)

    @property
    def ids(self) -> dict[str, int]:
        return {"version": self.job.pk}
