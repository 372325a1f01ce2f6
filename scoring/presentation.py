"""What a kind puts on pages and offers for download. Nothing here can change a score."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

from scoring.atlas.outline import Outline
from scoring.atlas.pack import Pack
from scoring.core.blocks import Block
from scoring.core.cases import Case, Judgement, Tally
from scoring.core.limits import Limits
from scoring.core.totals import Totals

Content = bytes | Iterable[bytes]
"""A file's bytes, at once or in pieces."""


class Term(NamedTuple):
    """The title and explanation that pages give to a side, facet, verdict, flag, track or option."""

    name: str
    title: str
    meaning: str = ""


class Presentation:
    """Every member is optional. Pages are described as blocks, which the site escapes."""

    flags: Sequence[str] = ()
    """The flags that get a column in breakdowns."""
    board_figures: Sequence[str] = ()
    """The unranked metrics that get a column on the board."""
    sum_of_flags = ""
    """The figure that only adds up flags, which is left out where they are listed."""
    board_facet = ""
    """If this is the atlas's first facet, each of its groups gets a column on the board and in tables."""
    optional_figures: Sequence[str] = ()
    """Further keys of `figures`, which get a column on a board only if some entry has them."""
    shows_usage = False
    """Whether boards and exports show the tokens and cost that submissions report."""
    ratios: Sequence[str] = ()
    """The metrics for which the integer 0 means that there was nothing to divide by."""
    higher_is_better: Sequence[str] = ()
    """The metrics whose highest value a table sets in bold, as it does for sides."""
    unanswered = ""
    """The verdict or flag of a case that the submission left out, which a table says in a footnote."""
    heat_side: str | None = None
    """The side that the heat map shows. None shows the share of correct cases."""
    heat_by_side = False
    """Whether the heat map shows the other sides too, each in a column of its own."""
    heat_measure = ""
    """Says what the heat map shows, if `heat_cell` is overridden."""
    lists_uncaught = False
    """Whether the heat map lists the groups of the first facet that no entry gets right."""
    views: Sequence[Term] = ()
    """Alternative views of one result, which its page switches between. The first is the ranked one."""
    questions_name = ""
    """The file name of the entrants' download. It must end in .zip to hold several files."""
    example_name = ""
    """The file name of the example submission."""

    def with_rules(self, rules: Mapping[str, str]) -> Self:
        """The presentation of an atlas with these rules, which may add to `flags` and `board_figures`."""
        return self

    def rule_in_words(self, name: str, value: str) -> str:
        """What the board says of a rule in force, after its title."""
        return value

    # Boards and results

    def figures(self, totals: Totals) -> dict[str, float | None]:
        """The values of `board_figures`, with None for one that does not apply."""
        return {}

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
