"""Works out which question set each run is for, and scores it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable

from leaderboard.cli.local import LocalRunner, Prepared, Scored, Selection
from scoring.atlas.cases import StoppedError
from scoring.atlas.outline import Outline
from scoring.atlas.split import Split
from scoring.errors import InputError
from scoring.evaluation.score import submission_budget
from scoring.inputs import Source, Tree, is_clutter, name_of
from scoring.limits import Limits
from scoring.registry import all_kinds, get_kind
from scoring.reports.tables import Result
from scoring.scratch import scratch_folder

_SUFFIXES = re.compile(r"(?<=.)(\.tar|\.(jsonl?|ndjson|[ct]sv))?\.[a-z][a-z0-9]{0,5}$", re.IGNORECASE)
_JOINS = " _.-"


@runtime_checkable
class ReadsRunFiles(Protocol):
    """A kind in which one file can hold both the questions and a model's answers."""

    def carried_questions(self, tree: Tree, limits: Limits) -> str | None: ...


class _Carried(NamedTuple):
    kind: str
    name: str


class RunMatcher:
    def __init__(
        self,
        runner: LocalRunner,
        atlases: Sequence[Path],
        selection: Selection,
        split: Split,
        rules: Mapping[str, str],
    ) -> None:
        self._rules = rules
        self._runner, self._atlas_paths = runner, _distinct(atlases)
        self._given = {
            name: runner.prepare(path, selection, split, rules=rules)
            for name, path in _named(self._atlas_paths).items()
        }
        self._carried: dict[str, tuple[Prepared, Path]] = {}
        self.found: list[Result] = []
        self.warnings: list[str] = []
        for name, atlas in self._given.items():
            self._warn(name, atlas.outline.warnings)

    @property
    def sets(self) -> dict[str, Outline]:
        atlases = self._given | {name: atlas for name, (atlas, _) in self._carried.items()}
        return {name: atlas.outline for name, atlas in atlases.items()}

    def add_all(self, runs: Sequence[Path]) -> None:
        """With no atlas, a folder can only be meant as the run files in it."""
        for path in runs:
            name_of(path)
        files = [file for path in runs for file in ([path] if self._given else _files_in(path))]
        atlases = {path.resolve() for path in self._atlas_paths}
        for path in _distinct(files):
            if path.resolve() in atlases:
                self.warnings.append(f"Skipped {path}: it is one of the atlases.")
            elif path.is_file() and not path.stat().st_size:
                self.warnings.append(f"Skipped {path}: it is empty.")
            elif re.search(r"[\ud800-\udfff]", str(path)):
                raise InputError(f"The name of {path} is not valid UTF-8.")
            else:
                self._add(path)

    def _add(self, path: Path) -> None:
        carried = self._carried_by(path)
        if name := carried.name if carried and carried.name in self._given else self._named_by(path, carried):
            self._keep(path, name, self._score(path, name, self._given[name]))
            return
        fits, refusals = {}, []
        for name, atlas in self._given.items():
            try:
                fits[name] = self._runner.score(atlas, path, rules=self._rules)
            except StoppedError as error:
                raise InputError(f"{path}, on {name}: {error}") from None
            except InputError as error:
                refusals.append((name, f"On {name}: {error}"))
        if len(fits) > 1 and not all(map(self._runs_programs, fits)):
            raise InputError(
                f"The answers in {path} could be for {' or '.join(fits)}. "
                "Put the atlas's name in the name of the file or of its folder."
            )
        for name, scored in fits.items():
            self._keep(path, name, scored)
        if any(map(self._runs_programs, fits)):
            self._warn(f"Skipped {path}", [why for name, why in refusals if self._runs_programs(name)])
        elif carried and not fits:
            self._add_with_its_questions(path, carried)
        elif not fits:
            alone = "it is not a run that carries questions which minrank scores, and no --atlas is given."
            self._warn(f"Skipped {path}", [why for _, why in refusals] or [alone])

    def _add_with_its_questions(self, path: Path, carried: _Carried) -> None:
        atlas = self._runner.prepare(path, Selection(carried.kind))
        digest = atlas.outline.digest
        twins = (name for name, outline in self.sets.items() if outline.digest == digest)
        name = carried.name or next(twins, f"questions {digest[:8]}")
        first, first_path = self._carried.setdefault(name, (atlas, path))
        if first.outline.digest != digest:
            raise InputError(
                f"{first_path} and {path} are both runs of {name}, but their questions differ. "
                f"They have {first.outline.cases:,} and {atlas.outline.cases:,}."
            )
        self._warn(name, atlas.outline.warnings)
        self._keep(path, name, self._score(path, name, first))

    def _carried_by(self, path: Path) -> _Carried | None:
        limits = self._runner.limits
        with scratch_folder() as scratch:
            tree = Source(path, name_of(path), submission_budget(limits), scratch).tree()
            for kind in all_kinds():
                if (
                    isinstance(kind, ReadsRunFiles)
                    and (name := kind.carried_questions(tree, limits)) is not None
                ):
                    return _Carried(kind.name, name)
        return None

    def _named_by(self, path: Path, carried: _Carried | None) -> str:
        """The longest name wins, so that "easy-2" is not taken for "easy". A run's own word comes first."""
        for label in () if carried and carried.name else (_stem(path), path.parent.name):
            if names := [name for name in self._given if _as_word(name).search(label)]:
                return max(names, key=len)
        return ""

    def _runs_programs(self, name: str) -> bool:
        return get_kind(self._given[name].outline.kind).runs_programs

    def _score(self, path: Path, name: str, atlas: Prepared) -> Scored:
        try:
            return self._runner.score(atlas, path, rules=self._rules)
        except InputError as error:
            raise InputError(f"{path}, on {name}: {error}") from None

    def _keep(self, path: Path, name: str, scored: Scored) -> None:
        from_file = _as_word(name).sub("", _stem(path), count=1).strip(_JOINS) or _folder(path)
        report = scored.evaluation.report
        self.found.append(Result(report.entry_name or from_file, name, str(path), report))
        self._warn(str(path), scored.warnings)

    def _warn(self, about: str, warnings: Sequence[str]) -> None:
        self.warnings += [line for each in warnings if (line := f"{about}: {each}") not in self.warnings]


def _named(atlases: Sequence[Path]) -> dict[str, Path]:
    """Each by its file's name, or by its folder's where that is shared."""
    stems = [_stem(path) for path in atlases]
    named: dict[str, Path] = {}
    for path, stem in zip(atlases, stems, strict=True):
        name = stem if stems.count(stem) == 1 else _folder(path)
        if named.setdefault(name, path) != path:
            raise InputError(f"{named[name]} and {path} would both head a column {name}. Rename one.")
    return named


def _distinct(paths: Sequence[Path]) -> list[Path]:
    return list({path.resolve(): path for path in paths}.values())


def _files_in(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    else:
        yield from (
            f for f in sorted(path.rglob("*")) if f.is_file() and not is_clutter(str(f.relative_to(path)))
        )


def _stem(path: Path) -> str:
    return name_of(path) if path.is_dir() else _SUFFIXES.sub("", name_of(path))


def _folder(path: Path) -> str:
    return path.absolute().parent.resolve().name


def _as_word(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|[{_JOINS}]){re.escape(name)}(?![^{_JOINS}])", re.IGNORECASE)
