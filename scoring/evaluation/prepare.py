"""Reads an atlas of any kind, once, into the pack that submissions are scored against."""

import json
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel

from scoring.atlas.challenges.cases import FOUND_BY, AcceptedCase, Decisions
from scoring.atlas.challenges.source import split_source
from scoring.atlas.contents import Contents, File, Hashes
from scoring.atlas.options import ReadOptions
from scoring.atlas.outline import Outline, describe_groups
from scoring.atlas.pack import Pack
from scoring.atlas.pack_file import write_pack
from scoring.atlas.split import by_pool
from scoring.core.cases import CaseMetadata, Cases, Description, Pool, Visibility
from scoring.core.columns import encoded
from scoring.core.display import an_atlas, counted, natural
from scoring.core.errors import InputError
from scoring.core.limits import MB, Limits
from scoring.evaluation.audit import audit
from scoring.evaluation.registry import detect_kind, get_kind, revision_of
from scoring.inputs import Budget, Source, listed
from scoring.inputs.selection import select
from scoring.inputs.trees import size_of
from scoring.kind import Kind, Reading, ReadsByRecipe

_OnKind = Callable[[str], None]

_ADDED = "Accepted challenges add"


class AtlasTask(BaseModel, frozen=True, extra="forbid"):
    """Reads the atlas at `path`, which messages call `name`."""

    path: Path
    name: str
    limits: Limits
    options: ReadOptions = ReadOptions()
    rules: dict[str, str] = {}
    """The atlas is refused if it cannot be judged by these."""
    earlier: Path | None = None
    """A pack that was made with the same share and seed. Its cases keep their pools."""
    decisions: Decisions = Decisions()
    as_read: Path | None = None
    """A pack of the same file. Its cases are kept, apart from challenges', and the file is not read again."""
    audit: bool = False
    """Whether to audit it too. `Pack.findings` gives the result."""

    def _prepare(
        self, scratch: Path, on_kind: _OnKind = lambda name: None, *, lasts: bool = True
    ) -> Contents:
        """The result may refer to files that are unpacked in `scratch`, if that lasts."""
        # A check can take a few times as long as reading did, and must not run into the time limit.
        until = time.monotonic() + self.limits.run_seconds / 5
        atlas = self._build(
            *self._read(scratch, on_kind), lasting=[self.path, self.path.resolve(), *[scratch] * lasts]
        )
        if not self.audit:
            return atlas
        kind = get_kind(atlas.outline.kind).with_rules(atlas.outline.rules_in_force(self.rules))
        return replace(atlas, findings=audit(kind, Pack(atlas), self.limits, until))

    def _read(self, scratch: Path, on_kind: _OnKind) -> tuple[Kind[Any], Reading]:
        limits, options = self.limits, self.options
        source = Source(self.path, self.name, atlas_budget(limits), scratch)
        tree, accepted = split_source(source, self.decisions)
        if self.as_read:
            with Pack(self.as_read) as pack:
                kind = get_kind(pack.outline.kind)
                return kind, self._with_challenges(kind, _without_challenges(pack), accepted)
        tree, notes, warnings = select(tree, options.root, options.only, options.only_file)
        recipe = options.recipe_text or options.recipe
        on_kind(name := options.kind or detect_kind(tree, recipe))
        kind = get_kind(name)
        chosen = {name: value for name in kind.reading_rules if (value := self.rules.get(name, "").strip())}
        kind.check_rules(chosen)
        kind = kind.with_rules(chosen)
        if not recipe:
            reading = kind.read_atlas(tree, limits)
        elif isinstance(kind, ReadsByRecipe):
            reading = kind.read_by_recipe(tree, options, limits)
        else:
            raise InputError(f"{an_atlas(kind.name, capital=True)} takes no recipe.")
        if accepted:
            reading = self._with_challenges(kind, reading, accepted)
        cases = Cases.of(reading.cases)  # Here already, so that the objects of single cases are freed.
        for at, case_id in enumerate(cases.ids if tree.marked_hidden else ()):
            if case_id in tree.marked_hidden and cases.metadata[at].visibility is None:
                raise InputError(
                    f"{self.name} marks the case {case_id!r} as closed or private, and the kind {kind.name} "
                    "ignores that. The plug-in must give each Case its row's visibility."
                )
        return kind, replace(
            reading,
            cases=cases,
            notes=[*reading.notes, *notes],
            warnings=[*warnings, *reading.warnings],
        )

    def _with_challenges(
        self, kind: Kind[Any], reading: Reading, accepted: Sequence[AcceptedCase]
    ) -> Reading:
        if not kind.challenges:
            raise InputError(f"{self.name} holds challenges, and {an_atlas(kind.name)} takes none.")
        more = kind.challenges.add(reading, accepted)
        added = len(more.cases) - len(reading.cases)
        return (
            replace(more, notes=[*more.notes, f"{_ADDED} {counted(added, 'case')} to those."])
            if added
            else more
        )

    def _revision(self, kind: Kind[Any]) -> str:
        """Of the kind that read the file."""
        if not self.as_read:
            return revision_of(kind.name)
        with Pack(self.as_read) as pack:
            return pack.outline.revision

    def _build(self, kind: Kind[Any], reading: Reading, lasting: list[Path]) -> Contents:
        def kept(files: Mapping[str, Path | bytes]) -> dict[str, File]:
            return {name: File.of(content, lasting) for name, content in files.items()}

        cases = Cases.of(reading.cases)
        self._check(cases, reading)
        if reading.description:
            self._check_none_is_quoted(cases)
        facet = next((each for each in _facets(kind, cases) if each != kind.board_facet), "")
        cases = self.options.split.apply(cases, facet, self._earlier(), kind.optional_sides)
        pools = by_pool(cases)
        files = {id_: kept(reading.files[id_]) for id_ in filter(reading.files.__contains__, cases.ids)}
        hashes = Hashes.of(cases, files, shared := kept(reading.shared_files))
        outline = _outline(kind, self._revision(kind), reading, hashes.whole, cases, pools)
        kind.check_rules(rules := outline.rules_in_force(self.rules))
        kind.check_rules_fit(rules, outline)
        metadata = cases.metadata.merged(CaseMetadata.key)
        return Contents(
            outline=outline,
            ids=list(cases.ids),
            data=encoded(cases.data),
            metadata=metadata.map(lambda case: CaseMetadata(*json.loads(json.dumps(case)))),
            descriptions=cases.descriptions.map(lambda each: Description(*json.loads(json.dumps(each)))),
            digests=hashes.digests,
            fingerprints=hashes.fingerprints,
            prepared=bytes(reading.prepared),
            own_files=files,
            shared=shared,
        )

    def _earlier(self) -> dict[str, bool]:
        if not self.earlier:
            return {}
        with Pack(self.earlier) as pack:
            return {case_id: pack.metadata[i].pool is Pool.PRIVATE for i, case_id in enumerate(pack.ids)}

    def _check_none_is_quoted(self, cases: Cases) -> None:
        """A description that comes from the atlas's files quotes their open cases."""
        shown = cases.metadata.where(lambda case: case.visibility is Visibility.OPEN)
        if both := sorted({cases.ids[at] for at in shown}.intersection(self.options.split.ids)):
            raise InputError(f"The statement shows the samples, so these cannot be private: {listed(both)}.")

    def _check(self, cases: Cases, reading: Reading) -> None:
        limits = self.limits
        if (count := len(cases)) > limits.cases:
            raise InputError(f"{self.name} has {count:,} cases, and the limit is {limits.cases:,}.")
        if len(set(cases.ids)) < count:
            [(case_id, count)] = Counter(cases.ids).most_common(1)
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
        if not any(case.side_names for case, _ in cases.metadata.counted()):
            raise InputError(f"{self.name} has nothing to score.")


class PrepareTask(AtlasTask, frozen=True, extra="forbid"):
    """Writes the prepared atlas to `pack`, for a site to keep."""

    pack: Path

    def __call__(self, progress: Callable[[int], None] | None = None) -> Outline:
        with TemporaryDirectory(prefix="minrank-") as scratch:
            write_pack(self.pack, atlas := self._prepare(Path(scratch)))
        return atlas.outline


class PrepareInMemoryTask(AtlasTask, frozen=True, extra="forbid"):
    """Gives the prepared atlas itself, for a command."""

    scratch: Path | None
    """An empty folder for an archive's files, which must last as long as the atlas is used. With none, they
    are kept in memory."""

    def __call__(
        self, progress: Callable[[int], None] | None = None, on_kind: _OnKind = lambda name: None
    ) -> Contents:
        if self.scratch:
            return self._prepare(self.scratch, on_kind)
        with TemporaryDirectory(prefix="minrank-") as scratch:
            return self._prepare(Path(scratch), on_kind, lasts=False)


def _without_challenges(pack: Pack) -> Reading:
    """What the kind found in the atlas's own files."""
    cases = [case for case in pack.cases() if FOUND_BY not in case.notes]
    stated = pack.outline.model_dump(include={each.name for each in fields(Reading)} - {"cases"})
    stated["notes"] = [note for note in pack.outline.notes if not note.startswith(_ADDED)]
    files = {case.id: pack.files(case) for case in cases}
    return Reading(cases, files, prepared=pack.prepared(), shared_files=pack.shared_files(), **stated)


def _outline(
    kind: Kind[Any], revision: str, reading: Reading, digest: str, cases: Cases, pools: Mapping[Pool, Cases]
) -> Outline:
    outline = Outline(
        kind=kind.name,
        revision=revision,
        digest=digest,
        tracks=list(reading.tracks),
        notes=list(reading.notes),
        warnings=list(reading.warnings),
        ceilings=dict(reading.ceilings),
        caveats=list(reading.caveats),
        features=list(reading.features),
        rules=dict(reading.rules),
        built_in_recipe=reading.built_in_recipe,
        limits=dict(reading.limits),
        description=reading.description,
        **_counts(kind, cases),
    )
    # These describe all cases, so in one pool's outline they would reveal the other pool.
    cleared: dict[str, Any] = {"notes": [], "warnings": [], "ceilings": {}, "caveats": [], "description": ""}
    parts = {pool: outline.model_copy(update=_counts(kind, some) | cleared) for pool, some in pools.items()}
    return outline.model_copy(update={"pools": parts})


def _facets(kind: Kind[Any], cases: Cases) -> list[str]:
    return kind.in_order(facet for case, _ in cases.metadata.counted() for facet in case.facets)


def _counts(kind: Kind[Any], cases: Cases) -> dict[str, Any]:
    """The fields of an outline that depend on which cases it describes."""
    sides: Counter[str] = Counter()
    visibilities: Counter[str] = Counter()
    for case, times in cases.metadata.counted():
        sides.update(dict.fromkeys(case.side_names, times))
        if case.visibility:
            visibilities[str(case.visibility)] += times
    facets = _facets(kind, cases)
    # In the order in which they come, the first side would be the first case's.
    names = kind.in_order(sorted(sides, key=natural) if kind.verdict_tells_answer else sides)
    return {
        "cases": len(cases),
        "sides": [(name, sides[name]) for name in names],
        "facets": facets,
        "groups": describe_groups(cases, facets[0]) if facets else [],
        "visibilities": dict(visibilities),
    }


def atlas_budget(limits: Limits) -> Budget:
    return Budget("an atlas", limits.atlas_mb, limits.atlas_unpacked_mb, limits.files)
