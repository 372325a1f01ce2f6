"""The states of an atlas's competition, and the one table of what each allows."""

from datetime import datetime
from enum import StrEnum, auto

from scoring.core.errors import InputError


class NotAdmittedError(InputError):
    """This user may not do that now, whatever the request holds. The API gives the code."""

    def __init__(self, code: str, message: str, until: datetime | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.until = until


class State(StrEnum):
    NOT_OPEN = "not open"
    OPEN = "open"
    CLOSED = "closed"
    REVEALED = "revealed"
    ARCHIVED = "archived"

    @property
    def is_final(self) -> bool:
        """Whether the board is a published result, which only an organiser's confirmed act may change."""
        return self in (State.REVEALED, State.ARCHIVED)

    @property
    def allows(self) -> frozenset["Action"]:
        """A template asks with `{% if "submit" in state.allows %}`."""
        return frozenset(action for action, states in _ALLOWED.items() if self in states)


class Action(StrEnum):
    """What depends on the state. An organiser can moderate, add versions and edit the rest in any state."""

    SUBMIT = auto()
    PICK = auto()
    WITHDRAW = auto()
    CHANGE_TEAM = auto()
    CHANGE_BASELINES = auto()
    CHANGE_RULES = auto()
    """The times, extensions, quotas and size of teams, and whether results are hidden."""
    REVEAL = auto()


_ALLOWED = {
    Action.SUBMIT: {State.OPEN},
    Action.PICK: {State.NOT_OPEN, State.OPEN},
    Action.WITHDRAW: {State.NOT_OPEN, State.OPEN},
    Action.CHANGE_TEAM: {State.NOT_OPEN, State.OPEN},
    Action.CHANGE_BASELINES: {State.NOT_OPEN, State.OPEN, State.CLOSED, State.REVEALED},
    Action.CHANGE_RULES: {State.NOT_OPEN, State.OPEN, State.CLOSED},
    Action.REVEAL: {State.NOT_OPEN, State.OPEN, State.CLOSED, State.ARCHIVED},
}

# How a refusal ends, after it has named the state.
REFUSALS = {
    Action.SUBMIT: "",
    Action.PICK: "Final submissions are locked.",
    Action.WITHDRAW: "Nothing can be withdrawn.",
    Action.CHANGE_TEAM: "Teams cannot change.",
    Action.CHANGE_BASELINES: "Its baselines cannot change.",
    Action.CHANGE_RULES: "The competition's times and rules cannot change.",
    Action.REVEAL: "",
}
