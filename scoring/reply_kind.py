"""What the kinds share whose submissions are models' replies: options, samples, and tokens and cost."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol, TypeVar

from scoring.core.cases import Case, Judgement
from scoring.core.samples import SampleFigures
from scoring.core.totals import Totals
from scoring.inputs.logs import Replies
from scoring.inputs.logs.options import ANSWER_FIELD, COST, ID_FIELD, SAMPLES, LogOptions, required_samples
from scoring.kind import Context, Kind, SubmissionInfo, Term

SAMPLE_TERMS = (
    Term("samples", "samples", "The number of answers to each question, which are averaged."),
    Term("sample_sd", "spread", "The standard deviation of the scores that the samples get alone."),
)


class HoldsReplies(Protocol):
    @property
    def replies(self) -> Replies: ...

    def warning(self) -> str: ...


Submission = TypeVar("Submission", bound=HoldsReplies)


class ReplyKind(Kind[Submission]):
    options = (
        Term(ID_FIELD, "Id field", "Only if the rows have their id under another name. For example: doc.id"),
        Term(ANSWER_FIELD, "Answer field", "The same for the answer. For example: output.choices.0.text"),
        Term(
            SAMPLES, "Repeats are samples", "Averages the files of an archive, and the rows that share an id."
        ),
        Term(COST, "Cost", "Of all the answers, in US dollars. It is shown on the board as self-reported."),
    )
    switches = (SAMPLES,)
    rules: Sequence[Term] = (
        Term(
            SAMPLES,
            "Samples required",
            "A submission needs at least this many answers to each question. Left empty, one will do.",
        ),
    )
    optional_figures = tuple(term.name for term in SAMPLE_TERMS)
    shows_usage = True

    @abstractmethod
    def judge_all(self, submission: Submission, context: Context) -> Sequence[Judgement]:
        """One judgement for each of the atlas's cases, with the samples averaged."""

    def judge(self, submission: Submission, cases: Sequence[Case], context: Context) -> Iterable[Judgement]:
        judgements = self.judge_all(submission, context)
        if len(cases) == len(judgements):
            return judgements
        return [judgements[at] for case in cases if (at := context.atlas.position(case.id)) is not None]

    @property
    def samples_required(self) -> int:
        return required_samples(self.rules_in_force or {})

    def check_options(self, options: Mapping[str, str]) -> None:
        super().check_options(options)
        LogOptions.read(options)

    def check_rules(self, rules: Mapping[str, str]) -> None:
        super().check_rules(rules)
        required_samples(rules)

    def submission_info(self, submission: Submission) -> SubmissionInfo:
        replies = submission.replies
        return SubmissionInfo(
            replies.description, replies.entry_name, warning=submission.warning(), usage=replies.usage
        )

    def metrics(self, totals: Totals) -> dict[str, Any]:
        return sampled.as_metrics() if (sampled := SampleFigures.of(totals)) else {}

    def figures(self, totals: Totals) -> dict[str, float | None]:
        sampled = SampleFigures.of(totals)
        return {"samples": len(sampled.scores), "sample_sd": sampled.spread} if sampled else {}
