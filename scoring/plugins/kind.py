"""The base class of a plug-in, which has its scoring and its presentation in one class."""

from collections.abc import Iterable

from scoring import kind
from scoring.atlas.pack import Pack
from scoring.core.limits import Limits
from scoring.core.totals import Totals
from scoring.inputs import Tree
from scoring.kind import Submission, SubmissionInfo


class Kind(kind.Kind[Submission]):
    def figures(self, totals: Totals) -> dict[str, float | None]:
        metrics = self.metrics(totals)
        return {name: metrics[name] for name in self.board_figures}

    def submission_info(self, submission: Submission) -> SubmissionInfo:
        return SubmissionInfo(
            self.describe(submission),
            self.entry_name(submission),
            self.stated_track(submission),
            self.self_reported(submission),
        )

    def stale_cases(self, submission: Submission, old: Pack, new: Pack) -> Iterable[str]:
        return self.unsettled(submission, old, new)

    def hints(self, totals: Totals) -> list[str]:
        return ["The submission may have failed before it did any work."] if self.looks_broken(totals) else []

    # A plug-in may override these in place of the three methods above.

    def unsettled(self, submission: Submission, old: Pack, new: Pack) -> Iterable[str]:
        return ()

    def looks_broken(self, totals: Totals) -> bool:
        return False

    def describe(self, submission: Submission) -> str:
        return ""

    def entry_name(self, submission: Submission) -> str:
        return ""

    def stated_track(self, submission: Submission) -> str:
        return ""

    def self_reported(self, submission: Submission) -> bool:
        return False

    def carried_questions(self, tree: Tree, limits: Limits) -> str | None:
        """For `minrank table`: the name of the question set, if these files hold questions and answers."""
        return None
