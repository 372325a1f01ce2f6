"""Runs one entry on one proposed case."""

from scoring.atlas.challenges.cases import NewCase, Response
from scoring.evaluation.score import Progress, ScoreTask


class ChallengeTask(ScoreTask, frozen=True, extra="forbid"):
    """It loads the submission as scoring does, and writes no results."""

    case: NewCase

    def __call__(self, progress: Progress | None = None) -> Response:  # type: ignore[override]
        with self.load() as loaded:
            assert loaded.kind.challenges
            return loaded.kind.challenges.respond(loaded.value, self.case, loaded.context)
