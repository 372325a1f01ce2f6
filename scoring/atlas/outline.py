"""A summary of an atlas, with no case's content or answer."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from pydantic import BaseModel

from scoring.core.cases import CaseMetadata, Cases, Description, Pool
from scoring.core.limits import MOST_SECONDS, Limits

BY_RECIPE = "recipe"
"""The feature of an atlas that was read by a recipe."""
EXERCISE = "exercise"
"""The feature of an atlas whose cases arrive on standard input, and are all run however slow a program is."""


class Group(BaseModel, frozen=True):
    """A group of cases, with the title and notes that they share."""

    name: str
    cases: int
    sides: list[str]
    title: str
    notes: dict[str, str]
    labels: list[str]
    """Its groups in the other facets, such as its severity, where those tell cases apart."""


class Outline(BaseModel, frozen=True):
    kind: str
    revision: str = "1"
    """The revision of the kind that read the atlas."""
    digest: str
    cases: int
    sides: list[tuple[str, int]]
    """Each side, with the number of cases that count toward it."""
    tracks: list[str]
    """The first is the default."""
    facets: list[str]
    groups: list[Group]
    """The groups of the first facet."""
    visibilities: dict[str, int]
    """Cases by the visibility that they state. Those that follow the atlas are not counted."""
    notes: list[str]
    """What was read, for the organiser."""
    warnings: list[str]
    """Likely mistakes, for the organiser."""
    ceilings: dict[str, float] = {}
    """The best score that can be had, for each track where that is below 1."""
    caveats: list[str] = []
    """Sentences that anyone may read beside the board."""
    features: list[str] = []
    """The kind's names for what this atlas has and others may lack, such as expected outputs."""
    rules: dict[str, str] = {}
    """The rules that the atlas's files or their recipe state."""
    built_in_recipe: str = ""
    """The name of the built-in recipe that read the atlas, if one did."""
    limits: dict[str, float] = {}
    """The fields of `Limits` that the atlas's files state."""
    description: str = ""
    """The one that the atlas's files bring, in Markdown."""
    pools: dict[Pool, "Outline"] = {}
    """Empty unless some cases are private. The rest describes all cases, so pages must use `of`."""

    def of(self, pool: Pool) -> "Outline":
        return self.pools.get(pool, self)

    def rules_in_force(self, chosen: Mapping[str, str]) -> dict[str, str]:
        """The atlas's own rules, overridden by those that its organiser chose. Empty text chooses nothing."""
        return self.rules | {name: value.strip() for name, value in chosen.items() if value.strip()}

    def limits_in_force(self, limits: Limits) -> Limits:
        """The atlas's own limits take the place of defaults, and not of those that somebody chose."""
        chosen = limits.model_fields_set
        limits = limits.but(**{name: value for name, value in self.limits.items() if name not in chosen})
        if EXERCISE not in self.features or "run_seconds" in chosen:
            return limits
        slowest = limits.build_seconds + 2 * self.cases * limits.program_seconds
        return limits.but(run_seconds=min(max(limits.run_seconds, slowest), MOST_SECONDS))

    @property
    def has_private_cases(self) -> bool:
        return Pool.PRIVATE in self.pools

    @property
    def side_names(self) -> list[str]:
        return [name for name, _ in self.sides]


def describe_groups(cases: Cases, facet: str) -> list[Group]:
    members: defaultdict[str, list[tuple[CaseMetadata, Description, int]]] = defaultdict(list)
    everywhere = set(cases.metadata[0].groups.items())
    for (metadata, description), times in cases.metadata.pair(cases.descriptions).counted():
        everywhere &= metadata.groups.items()
        if facet in metadata.facets:
            for group in metadata.groups_in(facet):
                members[group].append((metadata, description, times))

    def describe(name: str) -> Group:
        metadata, descriptions, times = zip(*members[name], strict=True)
        return Group(
            name=name,
            cases=sum(times),
            sides=sorted({side for each in metadata for side in each.side_names}),
            title=_shared_items([{"title": each.title} for each in descriptions]).get("title", ""),
            notes=_shared_items([each.notes for each in descriptions]),
            labels=[
                label
                for other, label in _shared_items([each.groups for each in metadata]).items()
                if label != name and (other, label) not in everywhere
            ],
        )

    return list(map(describe, members))


def _shared_items(mappings: Sequence[Mapping[str, str]]) -> dict[str, str]:
    """The items whose key has the same value in every mapping that gives it one."""
    values: defaultdict[str, set[str]] = defaultdict(set)
    for mapping in mappings:
        for key, value in mapping.items():
            if value:
                values[key].add(value)
    return {key: found.pop() for key, found in values.items() if len(found) == 1}
