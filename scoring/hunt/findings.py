"""What the programs made of one input, and how inputs are grouped by their probable cause."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from scoring.hunt.corpus import Sample
from scoring.hunt.mutations import tokens_of
from scoring.hunt.shrinking import simplicity
from scoring.verifiers.rules.verdicts import NO_ANSWER, Ending

_QUOTED = re.compile(r"""(["'`])[^\n]{0,200}?\1|\S{0,200}/\S*""")


class Outcome(NamedTuple):
    """The part of a program's answer that is compared with the others'."""

    verdict: Ending
    output_group: int = 0
    """Under an output rule, programs that accept with equal output have the same number, from 1."""


class Observation(NamedTuple):
    """Each tuple has one item for each program."""

    sample: Sample
    outcomes: tuple[Outcome, ...]
    messages: tuple[str, ...]

    @property
    def is_finding(self) -> bool:
        return len(set(self.outcomes)) > 1 or self.outcomes[0].verdict in NO_ANSWER


class Section(Enum):
    """The parts of a report, with their headings."""

    FINDINGS = "Disagreements that the atlas does not show"
    KNOWN = "Disagreements that the atlas already shows"
    SHARED_FAILURES = "Inputs on which every program fails"


def message_words(message: str, data: bytes) -> frozenset[str]:
    """What is left of a message without its numbers, its paths and what it quotes from the input."""
    words = re.findall(r"[A-Za-z]{3,}", _QUOTED.sub(" ", message))
    return frozenset(word for word in words if word.encode() not in data)


@dataclass
class Finding:
    seen: Observation
    errors: tuple[frozenset[str], ...]
    """The words of each program's error, or none if it gave no telling one."""
    in_atlas: bool

    @cached_property
    def shape(self) -> bytes:
        """The input, with one stand-in for all numbers, all single letters and all unusual characters."""

        def generalised(token: bytes) -> bytes:
            if token.isdigit() or (token.isalpha() and len(token) == 1):
                return b"0"
            if not token.isascii():
                return b"\x80"
            return token.lower() if token.decode().isprintable() or token in b"\t\n\r" else b"\0"

        return b"".join(map(generalised, tokens_of(self.seen.sample.data)))

    def resembles(self, simpler: "Finding") -> bool:
        """The outcomes are the same, and so are the errors or else this input contains the other's shape."""
        if self.seen.outcomes != simpler.seen.outcomes:
            return False
        if any(self.errors) and self.errors == simpler.errors:
            return True
        return simpler.shape in self.shape if simpler.shape else not self.shape


def grouped(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Each group starts with its simplest input, which the others resemble."""
    groups: list[list[Finding]] = []
    for finding in sorted(findings, key=lambda each: simplicity(each.seen.sample.data)):
        if group := next((each for each in groups if finding.resembles(each[0])), None):
            group.append(finding)
        else:
            groups.append([finding])
    return groups


def section_of(group: Sequence[Finding]) -> Section:
    if len(set(group[0].seen.outcomes)) == 1:
        return Section.SHARED_FAILURES
    return Section.KNOWN if any(each.in_atlas for each in group) else Section.FINDINGS
