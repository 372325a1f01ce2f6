"""What a judgement keeps of an answer, for its page."""

from collections.abc import Mapping
from typing import Any

from scoring.display import counted
from scoring.paths.grids import NONE, Grids
from scoring.paths.questions import Cell, Question
from scoring.paths.reading import Form, Gist
from scoring.paths.routes import Routes

_KEPT_CHARACTERS, _LONGEST_DRAWN = 4000, 60_000


def evidence_of(answer: Any, gist: Gist, form: str, bad_step: int) -> dict[str, Any]:
    """The answer, abridged if it is long. The route is kept apart only if it is not the whole answer."""
    if not isinstance(answer, str):
        return {}
    evidence: dict[str, Any] = {"answer": answer, "form": form}
    if bad_step != NONE:
        evidence["bad_step"] = bad_step
    if answer == gist and len(answer) <= _KEPT_CHARACTERS:
        return evidence
    evidence["route"] = gist if isinstance(gist, str) and len(gist) <= _LONGEST_DRAWN else ""
    if (left_out := len(answer) - _KEPT_CHARACTERS) > 0:
        half = _KEPT_CHARACTERS // 2
        evidence["answer"] = f"{answer[:half]}\n[{counted(left_out, 'character')} left out]\n{answer[-half:]}"
    return evidence


def without_text(evidence: Mapping[str, Any]) -> dict[str, Any]:
    """What is needed to draw the answer. The route is empty if there is none."""
    return {
        "route": evidence.get("route", evidence.get("answer", "")),
        "form": evidence.get("form", Form.CELLS.value),
        "bad_step": evidence.get("bad_step"),
    }


def route_in(evidence: Mapping[str, Any], question: Question) -> tuple[list[Cell], int | None]:
    """The route to draw, and the place in it of the first illegal step if there is one."""
    kept = without_text(evidence)
    if not kept["route"]:
        return [], None
    routes = Routes.read([kept["route"]], Form(kept["form"]), Grids.of([question._replace(obstacles=())]))
    return list(zip(routes.rows.tolist(), routes.columns.tolist(), strict=True)), kept["bad_step"]
