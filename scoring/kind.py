"""The contract between a kind of atlas and everything else.

A kind recognises and reads an atlas, reads a submission and judges cases. The rest has defaults.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any, Generic, NamedTuple, TypeVar

from scoring.blocks import Block
from scoring.cases import Case, Judgement, Tally
from scoring.errors import InputError
from scoring.findings import Finding
from scoring.inputs import Source, Tree
from scoring.limits import Limits
from scoring.outline import Outline
from scoring.packs import Pack
from scoring.totals import Totals

Submission = TypeVar("Submission")
Content = bytes | Iterable[bytes]
"""A file's bytes, at once or in pieces."""
COMMON_FIELDS = frozenset({"file", "name", "track", "version", "url", "tags", "notes", "baseline"})
"""What any upload may state. A kind's options go beside these, and so need other names."""


class Term(NamedTuple):
    """How pages speak of a side, facet, verdict, flag, track or option."""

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


@dataclass(frozen=True)
class Context:
    """The circumstances of one run."""

    atlas: Pack
    track: str
    options: Mapping[str, str]
    limits: Limits
    scratch: Path
    """A private folder that is removed after the run."""
    isolated: bool
    jobs: int
    progress: Callable[[int], None]
    """Takes the number of cases judged so far."""
    rules: Mapping[str, str] = field(default_factory=dict)
    """Those of the kind's rules that the atlas sets."""


class Control(NamedTuple):
    """An entry whose score is known beforehand, by which the audit tests an atlas."""

    title: str
    submission: Any
    """As `read_submission` would give it."""
    right: bool = False
    """The right answers must score 1. Any other control is a trivial entry, and must score 0."""


class Kind(ABC, Generic[Submission]):
    name: str
    title: str
    looks_like: str
    """Completes "An atlas of this kind has ...", for when nothing is recognised."""
    runs_programs = False
    glossary: Sequence[Term] = ()
    """Pages list sides, facets, verdicts and flags in this order."""
    options: Sequence[Term] = ()
    """What an entrant may state beside the file."""
    rules: Sequence[Term] = ()
    """What an organiser may set on an atlas, as text. Empty text leaves a rule unset."""
    flags: Sequence[str] = ()
    board_figures: Sequence[str] = ()
    """The metrics that get a column on the board."""
    heat_side: str | None = None
    """The side that the heat map shows for each group. None shows the cases right."""
    lists_uncaught = False
    """Whether the first facet's groups are things to catch, so that it is news when nobody does."""
    views: Sequence[Term] = ()
    """Ways of looking at one result, between which its page can switch. The first is the one that ranks."""
    questions_name = ""
    """What entrants download to answer, if anything. Only a name that ends in .zip can hold several files."""
    example_name = ""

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

        The context's atlas is the version that was current at upload. Bind answers to its ids, because
        `judge` may get a later version, with cases added and removed.
        """

    @abstractmethod
    def judge(self, submission: Submission, cases: Sequence[Case], context: Context) -> Iterable[Judgement]:
        """One judgement a case, in order. An InputError refuses the submission, and must quote no case."""

    def check_options(self, options: Mapping[str, str]) -> None:
        """Raises InputError for what can be refused without reading the file."""
        known = {option.name for option in self.options}
        if others := [
            name.replace("_", " ") for name, value in options.items() if value and name not in known
        ]:
            raise InputError(f"A submission to a {self.name} atlas takes no {others[0]}.")

    def check_rules(self, rules: Mapping[str, str]) -> None:
        """Raises InputError for a rule that the kind does not have, or a value that it cannot use."""
        known = [rule.name for rule in self.rules]
        if others := [name for name, value in rules.items() if value.strip() and name not in known]:
            offered = f"It has: {', '.join(known)}." if known else "It has none."
            raise InputError(f"A {self.name} atlas has no rule {others[0]!r}. {offered}")

    def unsettled(self, submission: Submission, old: Pack, new: Pack) -> Iterable[str]:
        """The ids of cases that may be judged otherwise on `new` even if they are as they were on `old`."""
        return ()

    def self_reported(self, submission: Submission) -> bool:
        """Whether it only states its own results. Such a one is listed apart, and never ranked."""
        return False

    def stated_track(self, submission: Submission) -> str:
        """The track that the submission says it is for, which is used when none was asked for."""
        return ""

    def describe(self, submission: Submission) -> str:
        """How the submission was understood, for its owner, where there was more than one way."""
        return ""

    def entry_name(self, submission: Submission) -> str:
        """What the submission calls itself, for an owner who gave no name."""
        return ""

    def carried_questions(self, tree: Tree, limits: Limits) -> str | None:
        """Where a submission is also its own atlas, what it calls that question set. It may be empty."""
        return None

    def tiebreak(self, totals: Totals) -> float:
        return fmean(totals.values.values())

    def metrics(self, totals: Totals) -> dict[str, Any]:
        """The kind's other figures, for the report."""
        return {}

    # The audit

    def question_and_answer(self, atlas: Pack, case: Case) -> tuple[Any, Any]:
        """Both as JSON values, without the id. Cases with one question are duplicates or contradictions."""
        return [case.data, atlas.hashes(case)], None

    def controls(self, context: Context) -> Iterable[Control]:
        """None of them may run a program."""
        return ()

    def audit(self, atlas: Pack) -> Iterable[Finding]:
        """The faults that only this kind of atlas can have."""
        return ()

    # Pages

    def figures(self, totals: Totals) -> dict[str, float | None]:
        """The values of `board_figures`, with None for one that does not apply."""
        metrics = self.metrics(totals)
        return {name: metrics[name] for name in self.board_figures}

    def remarks(self, totals: Totals) -> list[str]:
        """Sentences that belong beside the score."""
        return []

    def looks_broken(self, totals: Totals) -> bool:
        """Whether it may never have got to work, so that its owner should be shown a case's output."""
        return False

    def caveats(self, outline: Outline) -> list[str]:
        """Sentences that belong beside the board."""
        return list(outline.caveats)

    def aspects(self, totals: Totals, view: str) -> dict[str, Tally]:
        """A row of a result's own heat map, which has one for each group. Every row has the same keys."""
        return {}

    def guide(self, outline: Outline, limits: Limits) -> list[Block]:
        """Tells entrants what to upload."""
        return []

    def show_verdict(self, judgement: Judgement, view: str) -> list[Block]:
        """What anyone may see of one case, even a closed one. The judgement has no detail or evidence."""
        return []

    def show_case(self, atlas: Pack, case: Case, evidence: Mapping[str, Any], view: str) -> list[Block]:
        """One case, for a reader who may see its answer. Only some may see all of the evidence."""
        return []

    def public_evidence(self, case: Case, evidence: Mapping[str, Any]) -> Mapping[str, Any]:
        """The evidence for a reader who may see the case but not the upload, whose text it must not hold."""
        return {}

    # Downloads

    def questions(self, atlas: Pack) -> Iterator[tuple[str, Content]]:
        """The files of `questions_name`: what every case asks, with no sign of its answer or visibility."""
        return iter(())

    def example(self, atlas: Pack) -> Content:
        """The file `example_name`: a submission that works on this atlas, and gives none of it away."""
        return b""

    def export(self, atlas: Pack, cases: Iterable[Case]) -> Iterator[tuple[str, Content]]:
        """The given cases, with their answers, as the files of an atlas."""
        return iter(())

    # Words

    def term(self, name: str) -> Term:
        return next((t for t in self.glossary if t.name == name), None) or Term(name, name.replace("_", " "))

    def view(self, wanted: str) -> str:
        """The view of that name, or else the first."""
        names = [view.name for view in self.views] or [""]
        return wanted if wanted in names else names[0]

    def in_order(self, names: Iterable[str]) -> list[str]:
        """Without repeats: the glossary's names in its order, then the others as they came."""
        places = {term.name: place for place, term in enumerate(self.glossary)}
        return sorted(dict.fromkeys(names), key=lambda name: places.get(name, len(places)))
