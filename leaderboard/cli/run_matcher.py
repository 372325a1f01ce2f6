"""Works out which question set each run is for, and scores it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from leaderboard.cli.table_columns import (
    answered_columns,
    atlas_headings,
    report_heading,
    saved_columns,
    scored_columns,
)
from scoring.atlas.contents import Contents
from scoring.atlas.options import ReadOptions
from scoring.atlas.pack import Pack
from scoring.core.cases import Pool, StoppedError
from scoring.core.errors import InputError, NoSandboxError
from scoring.core.report import Report
from scoring.core.scratch import scratch_folder
from scoring.evaluation.local import LocalRunner, Scored
from scoring.evaluation.registry import get_kind
from scoring.evaluation.score import submission_budget
from scoring.inputs import Source, is_clutter, name_of
from scoring.inputs.logs.inspect_logs import INSPECT_LOG, eval_header, object_in, retried
from scoring.reports.saved import Carried, carried_by, is_report, read_report
from scoring.reports.score_table import Heading, Result

_SUFFIXES = re.compile(r"(?<=.)(\.tar|\.(jsonl?|ndjson|[ct]sv))?\.[a-z][a-z0-9]{0,5}$", re.IGNORECASE)
_JOINS = " _.-"
_RUN_NUMBER = re.compile(
    rf"^[0-9]+$|(?:^|[{_JOINS}]+)(?:seed|run|trial)[ _.=-]?[0-9]+(?![^{_JOINS}])", re.IGNORECASE
)
_SETTING = re.compile(r", \w+=[\w.+-]+")


class RunMatcher:
    def __init__(
        self, runner: LocalRunner, atlases: Sequence[Path], options: ReadOptions, *, means: bool = False
    ) -> None:
        """With `means`, a run's number in a file's name is not part of the entry's name."""
        self._means = means
        self._reported: dict[str, Heading] = {}
        """By digest, the questions that are known only from saved reports."""
        self._runner, self._atlas_paths = runner, _distinct(atlases)
        self._given = {
            name: runner.prepare(path, options) for name, path in _named(self._atlas_paths).items()
        }
        self._carried: dict[str, tuple[Contents, Path]] = {}
        self._prepared: list[tuple[Carried, Contents]] = []
        self._apart: dict[str, dict[str, None]] = {}
        """For each column, those that hold the runs which were judged under other conditions."""
        self.found: list[Result] = []
        self.warnings: list[str] = []
        for name, atlas in self._given.items():
            self._warn(name, atlas.outline.warnings)

    @property
    def _atlases(self) -> dict[str, Contents]:
        return self._given | {name: atlas for name, (atlas, _) in self._carried.items()}

    @property
    def headings(self) -> list[Heading]:
        known = [
            each for name, atlas in self._atlases.items() for each in atlas_headings(name, atlas.outline)
        ]
        return [
            heading
            for each in (*known, *self._reported.values())
            for heading in (each, *(each._replace(name=name) for name in self._apart.get(each.name, ())))
        ]

    def add_all(self, runs: Sequence[Path]) -> None:
        """With no atlas, a folder can only be meant as the run files in it."""
        for path in runs:
            name_of(path)
        files = [file for path in runs for file in ([path] if self._given else _files_in(path))]
        atlases = {path.resolve() for path in self._atlas_paths}
        reports, files = [], _distinct(files)
        logs = [path for path in files if INSPECT_LOG.search(path.name) and path.is_file()]
        replaced = retried({path: self._inspect_header(path) for path in logs if len(logs) > 1})
        for path in files:
            if path in replaced:
                self.warnings.append(f"Skipped {path}: its retry is {replaced[path]}.")
            elif path.resolve() in atlases:
                self.warnings.append(f"Skipped {path}: it is one of the atlases.")
            elif path.is_file() and not path.stat().st_size:
                self.warnings.append(f"Skipped {path}: it is empty.")
            elif re.search(r"[\ud800-\udfff]", str(path)):
                raise InputError(f"The name of {path} is not valid UTF-8.")
            elif is_report(path):
                reports.append(path)
            else:
                self._add(path)
        for path in reports:
            self._add_report(path, read_report(path))
        self._set_apart_other_conditions()
        names = _without_shared_settings({each.entry for each in self.found})
        self.found = [each._replace(entry=names[each.entry]) for each in self.found]

    def _inspect_header(self, path: Path) -> dict[str, Any]:
        """Empty for a damaged file, which is reported when it is scored."""
        limits = self._runner.limits
        with suppress(InputError), scratch_folder() as scratch:
            tree = Source(path, name_of(path), submission_budget(limits), scratch).tree()
            if list(tree.files) == [path.name]:
                return object_in(tree, path.name, limits) | {"samples": None}
            return eval_header(tree, limits)
        return {}

    def _add_report(self, path: Path, report: Report) -> None:
        """It goes by its digest, so it comes after the runs that bring their questions."""
        same = [name for name, atlas in self._atlases.items() if atlas.outline.digest == report.digest]
        if (named := self._named_by(path, None)) and named not in same:
            raise InputError(f"{path} is a report on other questions than those of {named}.")
        if name := named or next(iter(same), ""):
            with Pack(self._atlases[name]) as pack:
                cases = set(pack.ids_in(Pool.PUBLIC))
            fits = cases == {case.id for case in report.cases}
        else:
            heading = report_heading(f"questions {report.digest[:8]}", report)
            name, fits = (
                heading.name,
                self._reported.setdefault(report.digest, heading).cases == heading.cases,
            )
        if not fits:
            raise InputError(f"{path} is a report on {name}, but with other cases private.")
        self._keep_columns(path, name, "", saved_columns(name, self._atlases.get(name), report))

    def _set_apart_other_conditions(self) -> None:
        """Scores under another revision, track or rules do not compare, so they get a column of their own."""
        firsts: dict[str, Report] = {}
        for index, each in enumerate(self.found):
            first = firsts.setdefault(each.question_set, each.report)
            pairs = zip(_conditions(each.report), _conditions(first), strict=True)
            if others := [own for own, usual in pairs if own != usual]:
                name = f"{each.question_set}, {', '.join(others)}"
                self._apart.setdefault(each.question_set, {})[name] = None
                self.found[index] = each._replace(question_set=name)

    def _add(self, path: Path) -> None:
        carried = carried_by(path, self._runner.limits)
        if name := carried.name if carried and carried.name in self._given else self._named_by(path, carried):
            self._keep(path, name, self._score(path, name, self._given[name]))
            return
        fits, refusals, not_run = {}, [], None
        for name, atlas in self._given.items():
            try:
                fits[name] = self._runner.score(atlas, path)
            except StoppedError as error:
                raise InputError(f"{path}, on {name}: {error}") from None
            except InputError as error:
                refusals.append((name, f"On {name}: {error}"))
            except NoSandboxError as error:
                not_run = error
        if not_run and not (fits or carried):  # Answers to another atlas need no sandbox.
            raise not_run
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

    def _add_with_its_questions(self, path: Path, carried: Carried) -> None:
        if not (atlas := next((atlas for same, atlas in self._prepared if same == carried), None)):
            atlas = self._runner.prepare(path, ReadOptions(kind=carried.kind))
            self._prepared.append((carried, atlas))
        digest = atlas.outline.digest
        twins = (name for name, known in self._atlases.items() if known.outline.digest == digest)
        name = carried.name or next(twins, f"questions {digest[:8]}")
        first, first_path = self._carried.setdefault(name, (atlas, path))
        if first.outline.digest != digest:
            raise InputError(
                f"{first_path} and {path} are both runs of {name}, but their questions differ. "
                f"They have {first.outline.cases:,} and {atlas.outline.cases:,}."
            )
        self._warn(name, atlas.outline.warnings)
        self._keep(path, name, self._score(path, name, first))

    def _named_by(self, path: Path, carried: Carried | None) -> str:
        """The longest name wins, so that "easy-2" is not taken for "easy". A run's own word comes first."""
        for label in () if carried and carried.name else (_stem(path), path.parent.name):
            if names := [name for name in self._given if _as_word(name).search(label)]:
                return max(names, key=len)
        return ""

    def _runs_programs(self, name: str) -> bool:
        return get_kind(self._given[name].outline.kind).runs_programs

    def _score(self, path: Path, name: str, atlas: Contents) -> Scored:
        try:
            return self._runner.score(atlas, path)
        except InputError as error:
            raise InputError(f"{path}, on {name}: {error}") from None

    def _keep(self, path: Path, name: str, scored: Scored) -> None:
        entry = scored.evaluation.report.entry_name
        self._keep_columns(path, name, entry, scored_columns(name, self._atlases[name], scored))
        self._warn(str(path), scored.warnings)

    def _keep_columns(self, path: Path, name: str, entry: str, columns: Iterable[tuple[str, Report]]) -> None:
        answered = dict(answered_columns(list(columns)))
        from_file = _as_word(name).sub("", _stem(path), count=1).strip(_JOINS)
        if name not in answered:
            self._warn(
                name, ["A run that leaves out a set has no figure on the whole. Give its sets as one folder."]
            )
            for column in answered:
                from_file = (
                    _as_word(column.removeprefix(f"{name}/")).sub("", from_file, count=1).strip(_JOINS)
                )
        if self._means:
            from_file = _RUN_NUMBER.sub("", from_file).strip(_JOINS)
        entry = entry or from_file or _folder(path)
        self.found += (Result(entry, column, str(path), report) for column, report in answered.items())

    def _warn(self, about: str, warnings: Sequence[str]) -> None:
        self.warnings += [line for each in warnings if (line := f"{about}: {each}") not in self.warnings]


def _conditions(report: Report) -> tuple[str, ...]:
    rules = " ".join(f"{name}={value}" for name, value in sorted(report.rules.items()))
    return f"revision {report.revision}", f"track {report.track}", rules or "no rules"


def _without_shared_settings(entries: set[str]) -> dict[str, str]:
    """Each name, less the settings, such as ", temperature=0", that all the entries of its model share."""
    shared: dict[str, set[str]] = {}
    for entry in entries:
        settings = set(_SETTING.findall(entry))
        shared.setdefault(_SETTING.sub("", entry), settings).intersection_update(settings)
    return {
        entry: (model := _SETTING.sub("", entry))
        + "".join(each for each in _SETTING.findall(entry) if each not in shared[model])
        for entry in entries
    }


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
