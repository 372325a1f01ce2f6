"""Answer keys, as a kind."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from typing import Any, Self

from scoring.answers import audit, downloads, judging, names, pages
from scoring.answers.atlas import (
    ANSWERS_IN,
    COLUMN,
    FILES,
    GROUPING,
    KEY,
    KEY_FILE,
    SIDES,
    SPARE_COLUMN,
    SPARE_FILE,
    read_key,
)
from scoring.answers.columns import ANSWER, ID, QUESTION
from scoring.answers.inference import MATCH, OPTION_FORMS, OPTIONS, TOLERANCE
from scoring.answers.key import CLASS, NONE, Key
from scoring.answers.matches import CHOICE, HEDGED, LABEL, MATCHES, NUMBER, UNANSWERED, UNREADABLE, VALUE
from scoring.answers.numbers import PLAIN, Tolerance
from scoring.answers.pictures import pictures
from scoring.answers.submissions import Predictions, read_predictions
from scoring.atlas.outline import Outline
from scoring.atlas.pack import Pack
from scoring.core.blocks import Block
from scoring.core.cases import Case, Judgement, Tally
from scoring.core.columns import Categorical
from scoring.core.display import figure
from scoring.core.errors import InputError
from scoring.core.findings import Finding
from scoring.core.limits import Limits
from scoring.core.totals import SQUARED_ERROR, Totals
from scoring.inputs import Source, Tree
from scoring.inputs.logs.options import required_samples
from scoring.kind import Content, Context, Control, Reading, Term
from scoring.reply_kind import ReplyKind

_FIGURES = {LABEL: ("accuracy", "balanced_accuracy", "macro_f1"), VALUE: ("rmse", "mae")}


class Answers(ReplyKind[Predictions]):
    name = "answers"
    title = "Answer key"
    looks_like = "a table with a column of right answers, or a text file with one label on each line"
    glossary = pages.GLOSSARY
    rules: Sequence[Term] = (*pages.READING_RULES, *ReplyKind.rules)
    reading_rules = tuple(rule.name for rule in pages.READING_RULES)
    hand_out_rules = (QUESTION, FILES)
    flags = (UNANSWERED, UNREADABLE, HEDGED, judging.CUT_OFF)
    unanswered = UNANSWERED
    board_figures: Sequence[str] = _FIGURES[LABEL]
    higher_is_better = _FIGURES[LABEL]
    lower_is_better = _FIGURES[VALUE]
    questions_name = "questions.zip"
    example_name = downloads.EXAMPLE

    def term(self, name: str) -> Term:
        """A side that is only a number is titled as "class 0" is."""
        sides = (self.rules_in_force or {}).get(SIDES)
        return Term(name, f"{sides} {name}") if sides and PLAIN.fullmatch(name) else super().term(name)

    def with_rules(self, rules: Mapping[str, str]) -> Self:
        bound, match = super().with_rules(rules), rules.get(MATCH, LABEL).lower()
        bound.board_figures = _FIGURES.get(
            match, () if rules.get(SIDES, "").lower() == NONE else ("accuracy",)
        )
        if match == VALUE:
            bound.counts_wrong, bound.heat_measure = False, "R²"
        return bound

    def for_atlas(self, outline: Outline) -> Self:
        """Forms leave out the rules that could do nothing here."""
        bound, match = copy(self), outline.rules[MATCH]
        applies = {
            TOLERANCE: match in (NUMBER, VALUE),
            OPTIONS: match == CHOICE,
            KEY: len(self.rule_choices(KEY, outline)) > 1,
        }
        stated = self.rules_in_force or {}
        bound.rules = [rule for rule in self.rules if rule.name in stated or applies.get(rule.name, True)]
        return bound

    def rule_in_words(self, name: str, value: str) -> str:
        """The sides and the guide say what the others mean for entrants."""
        return "" if name in self.reading_rules and name != TOLERANCE else value

    def check_rules(self, rules: Mapping[str, str]) -> None:
        super().check_rules(rules)
        Tolerance.read(rules.get(TOLERANCE, "").strip())
        for rule, choices in ((MATCH, MATCHES), (OPTIONS, OPTION_FORMS)):
            if (value := rules.get(rule, "").strip()).lower() not in ("", *choices):
                raise InputError(f"{rule} must be one of {', '.join(choices)}, and it is {value[:40]!r}.")

    def rule_choices(self, name: str, outline: Outline) -> Sequence[str]:
        def listed(sort: str) -> list[str]:
            return [each.removeprefix(sort) for each in outline.features if each.startswith(sort)]

        classes = [CLASS] * (outline.rules[MATCH] in (LABEL, CHOICE))
        choices: dict[str, Sequence[str]] = {
            MATCH: MATCHES,
            SIDES: [NONE, *classes, *listed(GROUPING)],
            ANSWER: listed(COLUMN),
            ID: [*listed(COLUMN), NONE],
            OPTIONS: OPTION_FORMS,
            QUESTION: listed(SPARE_COLUMN),
            FILES: listed(SPARE_FILE),
            KEY: listed(KEY_FILE),
        }
        return choices.get(name, ())

    def recognises(self, tree: Tree) -> bool:
        return names.holds_key(tree)

    def read_atlas(self, tree: Tree, limits: Limits) -> Reading:
        return read_key(tree, self.rules_in_force or {}, limits)

    def read_submission(self, source: Source, context: Context) -> Predictions:
        return read_predictions(source, context)

    def judge_all(self, submission: Predictions, context: Context) -> Sequence[Judgement]:
        return judging.judge_all(submission, context.atlas)

    def stale_cases(self, submission: Predictions, old: Pack, new: Pack) -> Iterable[str]:
        """How a text is read depends on the whole key, and to judge all costs less than to pick some."""
        return new.ids

    def ignored_ids(self, atlas: Pack) -> Sequence[str]:
        return [each.id for each in Key.from_bytes(atlas.prepared()).ignored]

    def answer_judge(self, atlas: Pack, limits: Limits) -> Callable[[int, Any], Judgement]:
        return judging.single_judge(atlas)

    def tiebreak(self, totals: Totals) -> float:
        return (
            -judging.figures(totals)["rmse"] if SQUARED_ERROR in totals.counters else super().tiebreak(totals)
        )

    def metrics(self, totals: Totals) -> dict[str, Any]:
        return judging.figures(totals) | super().metrics(totals)

    def cases_to_compare(self, atlas: Pack) -> Iterable[int]:
        if (questions := audit.questions_asked(atlas)) is None:
            return ()
        asked = Categorical.of(questions)
        return asked.where({question for question, times in asked.counted() if times > 1}.__contains__)

    def question_and_answer(self, atlas: Pack, case: Case) -> tuple[Any, Any]:
        column = _answer_column(atlas.outline)
        return {name: value for name, value in case.data.items() if name != column} or case.id, case.data[
            column
        ]

    def controls(self, context: Context) -> Iterable[Control]:
        return audit.controls(context.atlas)

    def audit(self, atlas: Pack) -> Iterable[Finding]:
        return audit.leaks(atlas)

    def figures(self, totals: Totals) -> dict[str, float | None]:
        found = judging.figures(totals)
        if self.rules_in_force is not None:
            found = {name: found[name] for name in self.board_figures if name in found}
        return found | super().figures(totals)

    def remarks(self, totals: Totals) -> list[str]:
        return pages.remarks(totals)

    def side_in_words(self, totals: Totals, side: str) -> str:
        return f"on {totals.share(side).total:,.0f} cases" if SQUARED_ERROR in totals.counters else ""

    def heat_cell(self, totals: Totals) -> tuple[Tally, str]:
        if SQUARED_ERROR in totals.counters:
            return Tally(totals.score, 1), figure(totals.score)
        return super().heat_cell(totals)

    def guide(self, outline: Outline, limits: Limits) -> list[Block]:
        rules = outline.rules_in_force(self.rules_in_force or {})
        return pages.guide(outline, rules, required_samples(rules))

    def show_results(self, outcomes: Categorical[Judgement]) -> list[Block]:
        return pictures(outcomes)

    def show_case(self, atlas: Pack, case: Case, evidence: Mapping[str, Any], view: str) -> list[Block]:
        return list(pages.show_case(case, _answer_column(atlas.outline), evidence))

    def answer_as_read(self, judgement: Judgement) -> Any:
        return judgement.evidence.get(judging.READ)

    def questions(self, atlas: Pack) -> Iterator[tuple[str, Content]]:
        return downloads.questions(atlas, self.samples_required)

    def example(self, atlas: Pack) -> Content:
        return downloads.example(atlas, self.samples_required)

    def export(self, atlas: Pack, cases: Iterable[Case]) -> Iterator[tuple[str, Content]]:
        yield from downloads.export(atlas, cases)
        yield from atlas.shared_files().items()

    def case_files(self, atlas: Pack, case: Case) -> Iterable[tuple[str, Content]]:
        return downloads.export(atlas, [case])


def _answer_column(outline: Outline) -> str:
    return next(each for each in outline.features if each.startswith(ANSWERS_IN)).removeprefix(ANSWERS_IN)
