"""Reads an atlas of any kind, once, into the pack that submissions are scored against."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel, model_validator

from scoring.atlas.challenges.source import split_source
from scoring.atlas.options import ReadOptions
from scoring.atlas.outline import Outline, describe_groups
from scoring.atlas.pack import Pack, PackWriter, add_findings
from scoring.atlas.split import by_pool
from scoring.core.cases import Case, Pool
from scoring.core.display import natural
from scoring.core.errors import InputError
from scoring.core.limits import MB, Limits
from scoring.evaluation.audit import audit
from scoring.evaluation.registry import detect_kind, get_kind, revision_of
from scoring.inputs import Budget, Source
from scoring.inputs.selection import select
from scoring.inputs.trees import size_of
from scoring.kind import Kind, Reading


class PrepareTask(BaseModel, frozen=True, extra="forbid"):
    """Reads the atlas at `path`, which messages call `name`, and writes it to `pack`."""

    path: Path
    name: str
    pack: Path
    limits: Limits
    options: ReadOptions = ReadOptions()
    rules: dict[str, str] = {}
    """The atlas is refused if it cannot be judged by these."""
    earlier: Path | None = None
    """A pack that was made with the same share and seed. Its cases keep their pools."""
    audit: bool = False
    """Whether to audit it too. `Pack.findings` gives the result."""

    @model_validator(mode="before")
    @classmethod
    def _gather_options(cls, given: dict[str, Any]) -> dict[str, Any]:
        """For the callers that do not pass `options` yet."""
        loose = {name: given.pop(name) for name in ("kind", "root", "only", "recipe") if name in given}
        if split := given.pop("split", None):
            loose |= {"private_share": split.share, "seed": split.seed, "private_cases": "\n".join(split.ids)}
        return {"options": ReadOptions.from_text(**loose), **given}

    def __call__(self, progress: Callable[[int], None] | None = None) -> Outline:
        # A check can take a few times as long as reading did, and must not run into the time limit.
        until = time.monotonic() + self.limits.run_seconds / 5
        outline = self._write()
        if self.audit:
            with Pack(self.pack) as atlas:
                findings = audit(get_kind(outline.kind), atlas, self.limits, until)
            add_findings(self.pack, findings)
        return outline

    def _write(self) -> Outline:
        limits, options = self.limits, self.options
        with TemporaryDirectory(prefix="minrank-") as scratch:
            source = Source(self.path, self.name, atlas_budget(limits), Path(scratch))
            own, accepted = split_source(source, tree := source.tree())
            tree = tree if own is source else own.tree()
            tree, notes, warnings = select(tree, options.root, options.only, options.only_file)
            recipe = options.recipe_text or options.recipe
            kind = get_kind(options.kind) if options.kind else detect_kind(tree, recipe)
            reading = kind.read_by_recipe(tree, recipe, limits) if recipe else kind.read_atlas(tree, limits)
            if accepted:
                if not kind.challenges:
                    raise InputError(f"{self.name} holds challenges, and a {kind.name} atlas takes none.")
                reading = kind.challenges.add(reading, accepted)
            self._check(reading)
            if not any(case.side_names for case in reading.cases):
                raise InputError(f"{self.name} has nothing to score.")
            cases = options.split.apply(
                reading.cases,
                next((f for f in _facets(kind, reading.cases) if f not in kind.optional_facets), ""),
                self._earlier(),
                kind.optional_sides,
            )
            pools = by_pool(cases)
            with closing(PackWriter(self.pack, reading.shared_files)) as writer:
                for case in cases:
                    writer.add(case, reading.files.get(case.id, {}))
                outline = Outline(
                    kind=kind.name,
                    revision=revision_of(kind.name),
                    digest=writer.digest,
                    tracks=list(reading.tracks),
                    notes=[*reading.notes, *notes],
                    warnings=[*warnings, *reading.warnings],
                    ceilings=dict(reading.ceilings),
                    caveats=list(reading.caveats),
                    features=list(reading.features),
                    rules=dict(reading.rules),
                    built_in_recipe=reading.built_in_recipe,
                    **_counts(kind, cases),
                )
                kind.check_rules(rules := outline.rules_in_force(self.rules))
                kind.check_rules_fit(rules, outline)
                # These describe all cases, so in one pool's outline they would reveal the other pool.
                cleared: dict[str, Any] = {"notes": [], "warnings": [], "ceilings": {}, "caveats": []}
                parts = {
                    pool: outline.model_copy(update=_counts(kind, some) | cleared)
                    for pool, some in pools.items()
                }
                outline = outline.model_copy(update={"pools": parts})
                writer.finish(outline, reading.prepared)
        return outline

    def _earlier(self) -> dict[str, bool]:
        if not self.earlier:
            return {}
        with Pack(self.earlier) as pack:
            return {case_id: pack.metadata[i].pool is Pool.PRIVATE for i, case_id in enumerate(pack.ids)}

    def _check(self, reading: Reading) -> None:
        limits = self.limits
        if (count := len(reading.cases)) > limits.cases:
            raise InputError(f"{self.name} has {count:,} cases, and the limit is {limits.cases:,}.")
        for case_id, count in Counter(case.id for case in reading.cases).most_common(1):
            if count > 1:
                raise InputError(f"{self.name}: {count} cases have the id {case_id!r}.")
        if sum(map(size_of, reading.shared_files.values())) > limits.case_mb * MB:
            raise InputError(f"{self.name}: the shared files are over the limit of {limits.case_mb:,} MB.")
        total = 0
        for case_id, files in reading.files.items():
            size = sum(map(size_of, files.values()))
            if size > limits.case_mb * MB:
                raise InputError(f"{self.name}: case {case_id!r} is over the limit of {limits.case_mb:,} MB.")
            # Cases may share a file, and each gets its own copy.
            if (total := total + size) > limits.atlas_unpacked_mb * MB:
                limit = f"{limits.atlas_unpacked_mb:,} MB"
                raise InputError(f"{self.name}: its cases add up to more than the limit of {limit}.")


def _facets(kind: Kind[Any], cases: Sequence[Case]) -> list[str]:
    return kind.in_order(facet for case in cases for facet in case.metadata.facets)


def _counts(kind: Kind[Any], cases: Sequence[Case]) -> dict[str, Any]:
    """The fields of an outline that depend on which cases it describes."""
    sides, facets = Counter(name for case in cases for name in case.side_names), _facets(kind, cases)
    # In the order in which they come, the first side would be the first case's.
    names = kind.in_order(sorted(sides, key=natural) if kind.verdict_tells_answer else sides)
    return {
        "cases": len(cases),
        "sides": [(name, sides[name]) for name in names],
        "facets": facets,
        "groups": describe_groups(cases, facets[0]) if facets else [],
        "visibilities": dict(Counter(case.visibility.value for case in cases if case.visibility)),
    }


def atlas_budget(limits: Limits) -> Budget:
    return Budget("an atlas", limits.atlas_mb, limits.atlas_unpacked_mb, limits.files)
