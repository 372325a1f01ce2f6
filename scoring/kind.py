"""The contract between a kind of atlas and everything else.

A kind recognises and reads an atlas, reads a submission and judges cases. The rest has defaults. It
describes its pages as blocks, which the site escapes, so no kind has a template.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar, runtime_checkable

from scoring.atlas.challenges.cases import AcceptedCase, CaseType, NewCase, Response
from scoring.atlas.options import ReadOptions
from scoring.atlas.outline import Outline
from scoring.atlas.pack import Pack
from scoring.core.blocks import Block
from scoring.core.cases import Case, Judgement, Tally
from scoring.core.columns import Categorical
from scoring.core.display import an_atlas
from scoring.core.errors import InputError
from scoring.core.findings import Finding
from scoring.core.languages import Language
from scoring.core.limits import Limits
from scoring.core.totals import Totals
from scoring.core.usage import Usage
from scoring.inputs import Source, Tree
from scoring.inputs.given import write_rows

Submission = TypeVar("Submission")
COMMON_FIELDS = frozenset({"file", "name", "track", "version", "url", "tags", "notes", "baseline"})
"""The form fields of every submission. A kind's options must have other names."""
Content = bytes | Iterable[bytes]
"""A file's bytes, at once or in pieces."""


class Term(NamedTuple):
    """The title and explanation that pages give to a side, facet, verdict, flag, track or option."""

    name: str
    title: str
    meaning: str = ""


@dataclass(frozen=True)
class Reading:
    """What a kind found in an atlas's files."""

    cases: Sequence[Case]
    files: Mapping[str, Mapping[str, Path | bytes]] = field(default_factory=dict)
    """By case id, the files that belong to the case, by name."""
    tracks: Sequence[str] = ("default",)
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    prepared: bytes = b""
    """Whatever is worth working out once for all cases. `Pack.prepared` gives it back."""
    ceilings: Mapping[str, float] = field(default_factory=dict)
    """The best score that can be had, for each track where that is below 1."""
    caveats: Sequence[str] = ()
    """Sentences that anyone may read beside the board, so they tell of no case."""
    shared_files: Mapping[str, Path | bytes] = field(default_factory=dict)
    """Files that belong to every case, by name. `Pack.shared_files` gives them back."""
    features: Sequence[str] = ()
    """Names for what this atlas has and others of its kind may lack. The outline keeps them."""
    rules: Mapping[str, str] = field(default_factory=dict)
    """The rules that the files or their recipe state. An organiser's own override them."""
    built_in_recipe: str = ""
    """The name of the built-in recipe that read the files, if one did."""
    limits: Mapping[str, float] = field(default_factory=dict)
    """The fields of `Limits` that the files state. An organiser's own override them."""
    description: str = ""
    """In Markdown. Pages show it unless the organiser wrote one."""


@dataclass(frozen=True)
class Context:
    """The circumstances of one run."""

    atlas: Pack
    track: str
    options: Mapping[str, str]
    limits: Limits
    scratch: Path
    """A private folder that is removed after the run."""
    isolated: bool = True
    jobs: int = 1
    progress: Callable[[int], None] = lambda done: None
    """Takes the number of cases judged so far. A kind that runs programs counts the public ones alone."""
    rules: Mapping[str, str] = field(default_factory=dict)
    """Those of the kind's rules that are in force."""
    local: bool = False
    """Whether the submission's owner runs this machine, and so may be told its paths."""


class SubmissionInfo(NamedTuple):
    """What a submission's file says about itself."""

    read_as: str = ""
    """Tells the owner how the file was understood, where there was more than one way."""
    entry_name: str = ""
    """Used if the owner gave no name."""
    track: str = ""
    """Used if the owner chose no track."""
    self_reported: bool = False
    """The file only states its own results. It is listed apart, and never ranked."""
    warning: str = ""
    """A likely mistake in the file, which its owner is told before the score. It may quote the file."""
    usage: Usage | None = None


class Diagnosis(NamedTuple):
    """What a kind found out about a submission, apart from its score. It rests on public cases only."""

    hints: Sequence[str] = ()
    """Probable mistakes and their remedies. They may quote the submission, so they are for its owner."""
    nondeterministic: bool = False
    """Some case got another verdict when it was judged again."""


NOT_RUN = "not_run"
"""The verdict on a private case that a program was stopped before."""
UNJUDGED = "unjudged"
"""The verdict on a private case on which the atlas's checker failed. Failing the run would tell of it."""


def not_run(case: Case, why: str) -> Judgement:
    sides = {side: Tally(0, total) for side, total in case.sides.items()}
    return Judgement(NOT_RUN, False, sides, detail=f"The program was stopped before this case. {why}")


class Control(NamedTuple):
    """An entry whose score is known beforehand, by which the audit tests an atlas."""

    title: str
    submission: Any
    """As `read_submission` would give it."""
    right: bool = False
    """The right answers must score 1. Any other control is a trivial entry, and must score 0."""


class Challenges(ABC, Generic[Submission]):
    """What a kind needs so that people can propose cases for its atlases."""

    anchored_track = ""
    """If an atlas has this track, a new case may state an anchor."""

    @abstractmethod
    def case_types(self, atlas: Pack) -> list[CaseType]:
        """The types that a new case can have, the most common first."""

    @abstractmethod
    def describe(self, case: Case) -> tuple[CaseType, str | None]:
        """Its type and its anchor."""

    @abstractmethod
    def label(self, case: Case) -> bool | None:
        """Whether it is valid. None if either answer is right."""

    def why_not(self, outline: Outline) -> str:
        """A sentence, if this atlas can take no challenges."""
        return ""

    @abstractmethod
    def matches(self, atlas: Pack, cases: Sequence[NewCase]) -> list[list[Case]]:
        """For each new case, the atlas's cases that it repeats."""

    @abstractmethod
    def case_id(self, ids: Iterable[str], accepted: AcceptedCase) -> str:
        """An id in the style of the atlas's own, which is also a relative path."""

    @abstractmethod
    def add(self, reading: Reading, accepted: Sequence[AcceptedCase]) -> Reading:
        """It leaves out those that the atlas has already."""

    @abstractmethod
    def respond(self, submission: Submission, case: NewCase, context: Context) -> Response:
        """Runs the submission on the case."""


class Kind(ABC, Generic[Submission]):
    name: str
    title: str
    looks_like: str
    """Completes "An atlas of this kind has ...", for when nothing is recognised."""
    revision = 1
    """Raise it whenever the same atlas and submission can get another judgement or score."""
    keeps_cases_of: Sequence[str] = ()
    """The earlier revisions whose prepared atlases this one judges as they are. Any other's file is read
    again when it is rescored."""
    optional_sides: Sequence[str] = ()
    """Sides that never affect or refuse a private split, such as those that a later revision adds. If one
    pool lacks such a side, each of its cases gets a total of 1 there, which `judge` gives to any answer."""
    board_facet = ""
    """If this is the atlas's first facet, each of its groups gets a column on the board and in tables.
    It never affects a private split, which is stratified by the first of the other facets."""
    runs_programs = False
    languages: Sequence[Language] = ()
    """Those in which a lone source file, with no option, is a submission."""
    verdict_tells_answer = True
    """Whether a verdict beside a case's id gives the answer away, as it does where entrants answer by id."""
    glossary: Sequence[Term] = ()
    """Pages list sides, facets, verdicts and flags in this order."""
    options: Sequence[Term] = ()
    """What an entrant may state beside the file."""
    switches: Sequence[str] = ()
    """The names of the options that are either "true" or empty."""
    rules: Sequence[Term] = ()
    """What an organiser may set on an atlas, as text. Empty text leaves a rule unset."""
    default_rules: Mapping[str, str] = {}
    """What each rule is when nothing sets it, for those that an atlas's files may state."""
    reading_rules: Sequence[str] = ()
    """The names of the rules that decide what the cases are. When one changes, the file is read again."""
    hand_out_rules: Sequence[str] = ()
    """Those of the reading rules that list, with commas, what else entrants get. A draft's page has a box to
    tick for each of their `rule_choices`."""
    rules_in_force: Mapping[str, str] | None = None
    """An atlas's rules, in the copy that `with_rules` gives. While an atlas is read, it has those of
    `reading_rules` that the organiser set."""
    challenges: Challenges[Submission] | None = None

    # What pages show. None of it can change a score.

    flags: Sequence[str] = ()
    """The flags that get a column in breakdowns."""
    board_figures: Sequence[str] = ()
    """The unranked metrics that get a column on the board."""
    optional_figures: Sequence[str] = ()
    """Further keys of `figures`, which get a column on a board only if some entry has them."""
    shows_usage = False
    """Whether boards and exports show the tokens and cost that submissions report."""
    ratios: Sequence[str] = ()
    """The metrics for which the integer 0 means that there was nothing to divide by."""
    higher_is_better: Sequence[str] = ()
    """The metrics whose highest value a table sets in bold, as it does for sides."""
    lower_is_better: Sequence[str] = ()
    unanswered = ""
    """The verdict or flag of a case that the submission left out, which a table says in a footnote."""
    counts_wrong = True
    """Whether pages count wrong, fixed and broken cases. An estimate is neither right nor wrong."""
    heat_side: str | None = None
    """The side on which an entry catches a group of the first facet. With one, the heat map has a column for
    each side of a group, and lists the groups that no entry catches."""
    heat_measure = "cases right"
    """Says what the heat map shows."""
    views: Sequence[Term] = ()
    """Alternative views of one result, which its page switches between. The first is the ranked one."""
    questions_name = ""
    """The file name of the entrants' download. It must end in .zip to hold several files."""
    example_name = ""
    """The file name of the example submission."""

    def with_rules(self, rules: Mapping[str, str]) -> Self:
        """A copy whose pages and downloads follow an atlas's rules."""
        bound = copy(self)
        bound.rules_in_force = rules
        return bound

    def for_atlas(self, outline: Outline) -> Self:
        """A copy with another title, glossary or the like, where this atlas needs its own words."""
        return self

    # Scoring

    @abstractmethod
    def recognises(self, tree: Tree) -> bool:
        """Whether these files are meant as an atlas of this kind, even a faulty one."""

    @abstractmethod
    def read_atlas(self, tree: Tree, limits: Limits) -> Reading:
        """Raises InputError, naming the file and the cause."""

    @abstractmethod
    def read_submission(self, source: Source, context: Context) -> Submission:
        """Raises InputError, naming the file and the cause.

        The context's atlas is the version that was live at upload. Bind answers to its ids, because
        `judge` may get a later version, with cases added and removed.
        """

    @abstractmethod
    def judge(self, submission: Submission, cases: Sequence[Case], context: Context) -> Iterable[Judgement]:
        """One judgement a case, in order. An InputError refuses the submission, and must quote no case."""

    def is_program(self, source: Source, options: Mapping[str, str]) -> bool:
        """Whether reading or judging this submission could run any of it, so that it needs a sandbox."""
        return self.runs_programs

    def check_options(self, options: Mapping[str, str]) -> None:
        """Raises InputError for what can be refused without reading the file."""
        known = {option.name for option in self.options}
        if others := [
            name.replace("_", " ") for name, value in options.items() if value and name not in known
        ]:
            raise InputError(f"A submission to {an_atlas(self.name)} takes no {others[0]}.")

    def check_rules(self, rules: Mapping[str, str]) -> None:
        """Raises InputError for a rule that the kind does not have, or a value that it cannot use."""
        known = [rule.name for rule in self.rules]
        if others := [name for name, value in rules.items() if value.strip() and name not in known]:
            offered = f"It has: {', '.join(known)}." if known else "It has none."
            raise InputError(f"{an_atlas(self.name, capital=True)} has no rule {others[0]!r}. {offered}")

    def check_rules_fit(self, rules: Mapping[str, str], outline: Outline) -> None:
        """Raises InputError for a rule that this atlas cannot be judged by."""
        return

    def rule_choices(self, name: str, outline: Outline) -> Sequence[str]:
        """The values that a form suggests for a rule on this atlas."""
        return ()

    def diagnose(
        self, submission: Submission, judgements: Sequence[Judgement], context: Context
    ) -> Diagnosis:
        """Gets the public cases' judgements, in atlas order. An InputError refuses the submission."""
        return Diagnosis()

    def submission_info(self, submission: Submission) -> SubmissionInfo:
        return SubmissionInfo()

    def stale_cases(self, submission: Submission, old: Pack, new: Pack) -> Iterable[str]:
        """The ids of cases that must be judged again on `new`, although they are the same as on `old`."""
        return ()

    def tiebreak(self, totals: Totals) -> float:
        return fmean(totals.values.values())

    def metrics(self, totals: Totals) -> dict[str, Any]:
        """The kind's other figures, for the report."""
        return {}

    # From Python

    def write_answers(self, answers: Mapping[str, Any], folder: Path) -> Path:
        """Writes answers by case id as a submission in an empty folder, and returns its path.

        By default that is a table with an `id` and an `answer`. `read_table` takes the answer for the one
        column that it is asked for, and an answer that is a dict for the whole row.
        """
        if self.runs_programs:
            raise InputError(
                f"{an_atlas(self.name, capital=True)} judges programs. Give one as a pathlib.Path."
            )
        return write_rows(answers, folder)

    def ignored_ids(self, atlas: Pack) -> Sequence[str]:
        """Those that a submission may answer, though they are no case's."""
        return ()

    def answer_judge(self, atlas: Pack, limits: Limits) -> Callable[[int, Any], Judgement] | None:
        """A quick way to judge one answer, from its case's position, just as `judge` would in a submission.

        It is asked for once, of the copy that `with_rules` gives, and threads share it. The answer is any
        Python value, and one that cannot be read is wrong. With None, each goes through `write_answers`.
        """
        return None

    # The audit

    def question_and_answer(self, atlas: Pack, case: Case) -> tuple[Any, Any]:
        """Both as JSON values, without the id. Cases with one question are duplicates or contradictions."""
        return [case.data, atlas.hashes(case)], None

    def cases_to_compare(self, atlas: Pack) -> Iterable[int]:
        """The positions of the cases whose question may be another's too."""
        return range(atlas.outline.cases)

    def controls(self, context: Context) -> Iterable[Control]:
        """None of them may run a program."""
        return ()

    def audit(self, atlas: Pack) -> Iterable[Finding]:
        """The faults that only this kind of atlas can have."""
        return ()

    # Boards and results

    def figures(self, totals: Totals) -> dict[str, float | None]:
        """The values of `board_figures`, with None for one that does not apply."""
        metrics = self.metrics(totals) if self.board_figures else {}
        return {name: metrics[name] for name in self.board_figures}

    def remarks(self, totals: Totals) -> list[str]:
        """Sentences to show beside a score."""
        return []

    def side_in_words(self, totals: Totals, side: str) -> str:
        """Replaces "3 of 4", for a side whose tally is not a count of anything."""
        return ""

    def hints(self, totals: Totals) -> list[str]:
        """Why the submission probably failed. With a hint, its owner is shown the first wrong case too."""
        return []

    def caveats(self, outline: Outline) -> list[str]:
        """Sentences to show beside the board."""
        return list(outline.caveats)

    def heat_cell(self, totals: Totals) -> tuple[Tally, str]:
        """One group's cell in the board's heat map: the tally that shades it, and an optional label."""
        return totals.share(self.heat_side), ""

    def aspects(self, totals: Totals, view: str) -> dict[str, Tally]:
        """One group's row in the heat map on a result's page: a tally for each column, such as `doors`.

        Every row has the same columns, and `term` gives their titles.
        """
        return {}

    def guide(self, outline: Outline, limits: Limits) -> list[Block]:
        """Tells entrants what to submit."""
        return []

    def show_results(self, outcomes: Categorical[Judgement]) -> list[Block]:
        """Pictures of a whole result, from those cases alone whose answer and output the reader may see."""
        return []

    def view(self, wanted: str = "") -> str:
        """The name of the wanted view if there is one, or else of the first."""
        names = [view.name for view in self.views] or [""]
        return wanted if wanted in names else names[0]

    # Cases

    def show_verdict(self, judgement: Judgement, view: str) -> list[Block]:
        """What anyone may see of one case, even a closed one. The judgement has no detail or evidence."""
        return []

    def show_case(self, atlas: Pack, case: Case, evidence: Mapping[str, Any], view: str) -> list[Block]:
        """One case, for a reader who may see its answer. `evidence` may be only the public part."""
        return []

    def show_answer(self, atlas: Pack, case: Case) -> list[Block]:
        """One case and its right answer, apart from any submission."""
        return self.show_case(atlas, case, {}, self.view())

    def public_evidence(self, case: Case, evidence: Mapping[str, Any]) -> Mapping[str, Any]:
        """The evidence for a reader who may see the case but not the submission, which it must not quote."""
        return {}

    def answer_as_read(self, judgement: Judgement) -> Any:
        """The entrant's answer as it was understood, as a JSON value. None if there was none."""
        return None

    # Downloads

    def questions(self, atlas: Pack) -> Iterator[tuple[str, Content]]:
        """The files of `questions_name`: what every case asks, with no sign of its answer or visibility."""
        return iter(())

    def example(self, atlas: Pack) -> Content:
        """The file `example_name`: a submission that works on this atlas and reveals none of its answers."""
        return b""

    def export(self, atlas: Pack, cases: Iterable[Case]) -> Iterator[tuple[str, Content]]:
        """The given cases, with their answers, as the files of an atlas."""
        return iter(())

    def case_files(self, atlas: Pack, case: Case) -> Iterable[tuple[str, Content]]:
        """The download on a case's page."""
        return self.export(atlas, [case])

    # The glossary

    def rule_in_words(self, name: str, value: str) -> str:
        """What the board says of a rule in force, after its title. With nothing, it leaves the rule out."""
        return value

    def term(self, name: str) -> Term:
        return next((t for t in self.glossary if t.name == name), None) or Term(name, name.replace("_", " "))

    def in_order(self, names: Iterable[str]) -> list[str]:
        """Without repeats: the glossary's names in its order, then the others as they came."""
        places = {term.name: place for place, term in enumerate(self.glossary)}
        return sorted(dict.fromkeys(names), key=lambda name: places.get(name, len(places)))


@runtime_checkable
class ReadsByRecipe(Protocol):
    """A kind that has these takes `--recipe`."""

    def fitting_recipes(self, tree: Tree) -> list[str]:
        """The names of the recipes by which this kind could read these files."""

    def read_by_recipe(self, tree: Tree, options: ReadOptions, limits: Limits) -> Reading:
        """By `options.recipe` or `options.recipe_text`, one of which is set."""


@runtime_checkable
class JudgesInSlices(Protocol):
    """A kind that has these has its long runs cut into slices, which any worker can judge."""

    def judge_until(
        self, submission: Any, cases: Sequence[Case], context: Context, stop: Callable[[int], bool]
    ) -> Mapping[str, Judgement] | None:
        """Judgements by case id, or None if `judge` should get every case at once.

        After each case it calls `stop` with the number judged, and may leave the rest once that returns True.
        """

    def save_submission(self, submission: Any, path: Path) -> None:
        """Writes a file from which `restore_submission` makes the same submission on another machine."""

    def restore_submission(self, path: Path, context: Context) -> Any: ...
