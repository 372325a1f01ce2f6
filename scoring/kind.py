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
from scoring.cases import Case, Judgement
from scoring.inputs import Source, Tree
from scoring.limits import Limits
from scoring.outline import Outline
from scoring.packs import Pack
from scoring.totals import Totals

Submission = TypeVar("Submission")


class Term(NamedTuple):
    """How pages speak of a side, facet, verdict, flag, track or option."""

    name: str
    title: str
    meaning: str = ""


@dataclass(frozen=True)
class Reading:
    """What a kind found in an atlas's files."""

    cases: Sequence[Case]
    files: Mapping[str, Mapping[str, Path]] = field(default_factory=dict)
    """By case id, the files that belong to the case, by name."""
    tracks: Sequence[str] = ("default",)
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()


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
    flags: Sequence[str] = ()
    heat_side: str | None = None
    """The side that the heat map shows for each group of the first facet. None shows the cases right."""

    @abstractmethod
    def recognises(self, tree: Tree) -> bool:
        """Whether these files are meant as an atlas of this kind, even a faulty one."""

    @abstractmethod
    def read_atlas(self, tree: Tree, limits: Limits) -> Reading:
        """Raises InputError, naming the file and the cause."""

    @abstractmethod
    def read_submission(self, source: Source, context: Context) -> Submission:
        """Raises InputError, naming the file and the cause."""

    @abstractmethod
    def judge(self, submission: Submission, cases: Sequence[Case], context: Context) -> Iterable[Judgement]:
        """One judgement a case, in order. An InputError refuses the submission, and must quote no case."""

    def check_options(self, options: Mapping[str, str]) -> None:
        """Raises InputError for what can be refused without reading the file."""

    def describe(self, submission: Submission) -> str:
        """How the submission was understood, for its owner, where there was more than one way."""
        return ""

    def tiebreak(self, totals: Totals) -> float:
        return fmean(totals.values.values())

    def metrics(self, totals: Totals) -> dict[str, Any]:
        """The kind's other figures."""
        return {}

    def remarks(self, totals: Totals) -> list[str]:
        """Sentences that belong beside the score."""
        return []

    def guide(self, outline: Outline, limits: Limits) -> list[Block]:
        """Tells entrants what to upload."""
        return []

    def example(self) -> tuple[str, bytes] | None:
        """A submission that works on any atlas of this kind: its file name and content."""
        return None

    def export(self, atlas: Pack, cases: Iterable[Case]) -> Iterator[tuple[str, bytes]]:
        """The given cases, with their answers, as the files of an atlas."""
        return iter(())

    def show_case(self, atlas: Pack, case: Case, evidence: Mapping[str, Any]) -> list[Block]:
        """One case, for a reader who may see it. `evidence` is empty unless they may see that too."""
        return []

    def term(self, name: str) -> Term:
        return next((t for t in self.glossary if t.name == name), None) or Term(name, name.replace("_", " "))

    def in_order(self, names: Iterable[str]) -> list[str]:
        """Without repeats: the glossary's names in its order, then the others as they came."""
        places = {term.name: place for place, term in enumerate(self.glossary)}
        return sorted(dict.fromkeys(names), key=lambda name: places.get(name, len(places)))
