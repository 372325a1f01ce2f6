"""Running one entry on one challenge."""

from pathlib import Path

from django.db.models import QuerySet

from leaderboard.challenges.models import Trial
from leaderboard.worker.capacity import Capacity
from leaderboard.worker.metrics import JobOutcome
from leaderboard.worker.work import Work
from scoring.core.errors import InputError
from scoring.evaluation.child import in_child
from scoring.evaluation.trial import ChallengeTask


class TrialWork(Work[Trial]):
    model = Trial
    priority = 2
    own_slots = 1  # So that challenges never hold up a submission.

    @classmethod
    def claimable(cls, capacity: Capacity) -> QuerySet[Trial]:
        """People's challenges come before a hunt's findings, and take turns from the top entry down.

        Without a sandbox, the case must be trusted as well as the program, since a case can exploit it.
        """
        if capacity.leaves_programs:
            return Trial.objects.none()
        trials = Trial.due().filter(challenge__atlas__live_version__in=capacity.scorable_versions)
        if not capacity.isolating:
            trials = trials.filter(challenge__trusted=True, submission__trusted=True)
        return trials.order_by("challenge__from_hunt", "rank", "pk")

    def do(self, scratch: Path) -> JobOutcome:
        trial, submission = self.job, self.job.submission
        version = submission.atlas.version
        task = ChallengeTask(
            case=trial.challenge.case,
            path=self.fetch(submission.file),
            name=submission.file_name,
            pack=self.fetch(version.pack),
            results=scratch / "results",
            limits=submission.atlas.limits,
            track=trial.track,
            rules=version.rules,
            options=submission.options,
            isolated=self.capacity.isolating,
            revision=version.revision,
        )
        with self.refusable():
            response = in_child(task, wanted=self.wanted)
        self.record(lambda: trial.end(Trial.Status.DONE, **dict(response)))
        return JobOutcome.DONE

    def refuse(self, error: InputError) -> None:
        self.job.end(Trial.Status.REFUSED, message=str(error))

    @property
    def ids(self) -> dict[str, int]:
        return {"trial": self.job.pk}
