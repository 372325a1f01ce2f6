"""Boards and marks as the manual describes them, worked out with none of the product's code."""

from collections import defaultdict
from datetime import datetime
from typing import Any, NamedTuple


class Sent(NamedTuple):
    """What is known of a submission without judging it."""

    pk: int
    owner: str
    name: str
    uploaded_at: datetime
    baseline: bool
    picked: bool
    withdrawn: bool
    disqualified: str
    is_scored: bool
    verify: Any
    """Its function, of a case's text."""


class Contest(NamedTuple):
    labels: dict[str, bool]
    """By each case's text, whether it is valid."""
    private: set[str]
    crash_is_wrong: bool
    by_latest: bool
    one_row_each: bool
    teams: dict[str, str]
    """By username."""
    banned: set[str]
    sent: list[Sent]

    def entrant(self, username):
        return f"team {self.teams[username]}" if username in self.teams else username

    def result(self, sent, pool):
        """The score, and the tie-break."""
        right = {True: [], False: []}
        for text, valid in self.labels.items():
            if (text in self.private) == (pool == "private"):
                try:
                    right[valid].append(sent.verify(text) == valid)
                except ValueError:
                    right[valid].append(not valid and not self.crash_is_wrong)
        precision, detection = (sum(right[valid]) / len(right[valid]) for valid in (True, False))
        return min(precision, detection), detection

    def board(self, pool, *, baselines=False):
        """Each row's rank, submission and score."""
        entries = defaultdict(list)
        for each in sorted(self.sent, key=lambda each: (each.uploaded_at, each.pk)):
            if each.is_scored and not (each.withdrawn or each.disqualified) and each.baseline == baselines:
                whole = self.one_row_each and not baselines
                entries[self.entrant(each.owner) if whole else (each.owner, each.name)].append(each)
        shown = [self._counted(own, pool) for own in entries.values()]
        results = {each.pk: self.result(each, pool) for each in shown}
        shown.sort(key=lambda each: ([-value for value in results[each.pk]], each.uploaded_at, each.pk))
        ranks = {pk: 1 + sum(other > own for other in results.values()) for pk, own in results.items()}
        return [(None if baselines else ranks[each.pk], each.pk, results[each.pk][0]) for each in shown]

    def _counted(self, own, pool):
        """Of equals, `max` gives the earliest."""
        best = max(own, key=lambda each: self.result(each, "public"))
        if pool == "public":
            return own[-1] if self.by_latest else best
        return max([each for each in own if each.picked] or [best], key=lambda each: self.result(each, pool))

    def marks(self, usernames):
        """By username: the state, and the rank, submission and score of their best row on the final board."""
        owners, rows = {each.pk: each.owner for each in self.sent}, {}
        for row in self.board("private" if self.private else "public"):
            rows.setdefault(self.entrant(owners[row[1]]), row)
        marks = {}
        for name in usernames:
            who = self.entrant(name)
            own = [each for each in self.sent if self.entrant(each.owner) == who and not each.baseline]
            states = {
                "banned": who in map(self.entrant, self.banned),
                "waiting": any(not (each.is_scored or each.withdrawn or each.disqualified) for each in own),
                "ranked": who in rows,
                "disqualified": any(each.disqualified for each in own),
                "withdrawn": own,
                "no submission": True,
            }
            marks[name] = (next(filter(states.get, states)), *rows.get(who, [None] * 3))
        return marks
