"""A whole submission's answers, read in one form."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from scoring.limits import KB, Limits
from scoring.paths.grids import Bools, Grids, Ints
from scoring.paths.reading import Form, Gist, Said, final_texts, read
from scoring.paths.routes import Routes

ROUTE = 0


@dataclass(frozen=True)
class Answers:
    form: Form
    gists: list[Gist]
    routes: Routes
    said: Ints
    """Each answer's `Said`, or ROUTE."""

    @classmethod
    def read(cls, answers: Sequence[Any], grids: Grids, limits: Limits, form: Form | None = None) -> Self:
        """Without a form, in the one that most answers have.

        An answer that reads both ways counts as cells if its list begins at the start. Otherwise the list is
        taken for reasoning, such as the obstacles said again.
        """
        texts = final_texts(answers, limits.path_answer_kb * KB)
        if form:
            return cls.in_form(texts, grids, form)
        cells = cls.in_form(texts, grids, Form.CELLS)
        surely_cells = cells.routes.begin_at_the_start(grids)
        # Moves that follow a list must follow a colon too, so most lists need not be tried as moves.
        surely_cells |= cells.compliant & np.array(
            [not (isinstance(t, str) and ":" in t) for t in texts], bool
        )
        if 2 * surely_cells.sum() >= len(texts):
            return cells
        actions = cls.in_form(texts, grids, Form.ACTIONS)
        moves = (actions.said == ROUTE) & ~surely_cells
        return actions if moves.sum() > (cells.compliant & ~moves).sum() else cells

    @classmethod
    def in_form(cls, texts: Sequence[Gist], grids: Grids, form: Form) -> Self:
        gists = read(texts, form)
        said = np.array([ROUTE if isinstance(gist, str) else gist for gist in gists], np.int64)
        return cls(form, gists, Routes.read(gists, form, grids), said)

    @property
    def declared(self) -> Bools:
        return np.isin(self.said, (Said.EMPTY_LIST, Said.PHRASE))

    @property
    def compliant(self) -> Bools:
        """In cells, the bare phrase is understood, but it is not what the prompt asked for."""
        asked_for = Said.EMPTY_LIST if self.form is Form.CELLS else Said.PHRASE
        return np.isin(self.said, (ROUTE, asked_for))
