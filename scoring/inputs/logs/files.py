"""Finds the files of answers in a submission, among whatever else a tool saved beside them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any

from scoring.core.errors import InputError
from scoring.core.limits import Limits
from scoring.inputs import Rows, Source, Tree, only_file, read_rows, row_files
from scoring.inputs.logs.formats import INSPECT_FIELDS, marking_fields
from scoring.inputs.logs.inspect_logs import (
    DATE,
    INSPECT_LOG,
    eval_header,
    is_inspect,
    object_in,
    retried,
    solver_usage,
)
from scoring.inputs.logs.matching import Asked
from scoring.inputs.logs.names import harness_run
from scoring.inputs.logs.options import LogOptions
from scoring.inputs.logs.sets import set_named
from scoring.inputs.logs.usage import CALLS
from scoring.inputs.loose_rows import read_loose_rows
from scoring.inputs.rows import PACKED_SUFFIXES
from scoring.inputs.trees import size_of

_DEEPEST_ARCHIVE = 2
_INSPECT_SAMPLE = re.compile(r"samples/.+_epoch_[0-9]+\.json")
_INSPECT_SUMMARY = re.compile(r"(?:^|/)(?:logs|listing|eval-set)\.json$")
_HARNESS_SAMPLES = re.compile(rf"(?P<folder>(?:.*/)?)samples_(?P<task>[^/]+)_(?P<date>{DATE})\.jsonl")
_HARNESS_RESULTS = re.compile(rf"(?P<folder>(?:.*/)?)[^/]+_(?P<date>{DATE})\.json")
"""It is called results, unless --output_path names a JSON file."""


class LogReader:
    """Archives inside the submission share its budget."""

    def __init__(self, source: Source, options: LogOptions, limits: Limits, asked: Asked) -> None:
        self._source, self._options, self._limits = source, options, limits
        self._asked, self._sets = asked, asked.sets
        self._bytes = self._files = 0
        self.passed_over: list[str] = []
        """A sentence for each file that may hold answers, and was not read."""

    def read(self) -> list[Rows]:
        """The rows of each file of answers, by name. There are several only for samples or for sets."""
        files = self._read(self._source, 0)
        for rows in files:
            if is_inspect(rows.about) and not rows.items:
                raise InputError(
                    f"{rows.name} is an Inspect log with no samples. Run it again without --no-log-samples."
                )
        return files

    def _read(self, source: Source, depth: int) -> list[Rows]:
        tree = source.tree()
        self._bytes += sum(size_of(tree.content(name)) for name in tree.files)
        self._files += len(tree.files)
        self._source.budget.check_unpacked(self._source.name, self._bytes, self._files)
        if header := eval_header(tree, self._limits):
            members = filter(_INSPECT_SAMPLE.fullmatch, tree.files)
            samples = [self._sample(object_in(tree, name, self._limits), header) for name in members]
            return [Rows(tree.name, "an Inspect log", samples, about=header)]
        names = row_files(tree, PACKED_SUFFIXES)
        if self._asked.fields and not names:
            names = row_files(tree, (".txt",))
        results = self._harness_results(tree, names)
        names = [name for name in names if name not in results]
        if any(map(INSPECT_LOG.search, names)):
            names = [name for name in names if not _INSPECT_SUMMARY.search(name)]
        by_run = {_run(_HARNESS_RESULTS, name): found for name, found in results.items()}
        read = cache(partial(self._file, source, tree, by_run, depth))
        logs = [name for name in names if self._options.samples or INSPECT_LOG.search(name)]
        replaced = retried({name: read(name)[0].about for name in logs if len(read(name)) == 1})
        self.passed_over += (f"{old} was passed over for its retry, {new}." for old, new in replaced.items())
        chosen = self._chosen(tree, names := [name for name in names if name not in replaced])
        self.passed_over += (f"{name} was passed over." for name in sorted({*names} - {*chosen}))
        return [rows for name in chosen for rows in read(name)]

    def _file(
        self, source: Source, tree: Tree, results: Mapping[Any, dict[str, Any]], depth: int, name: str
    ) -> list[Rows]:
        path = tree.files[name]
        if name.lower().endswith(PACKED_SUFFIXES) and path != source.path and depth < _DEEPEST_ARCHIVE:
            budget = source.budget._replace(packed_mb=source.budget.unpacked_mb)
            return self._read(replace(source, path=path, name=name, budget=budget), depth + 1)
        shown = f"{tree.name}/{name}" if depth and not tree.name.startswith(name) else name
        fields = marking_fields(self._options)
        if more := self._asked.fields:
            rows = read_loose_rows(path, shown, [*fields, *more], self._limits, len(self._asked.ids))
        else:
            rows = read_rows(path, shown, fields, self._limits)
        if _is_harness_results(rows.about):
            raise InputError(f"{shown} has no answers. Run lm-evaluation-harness with --log_samples.")
        if is_inspect(about := rows.about):
            samples = [self._sample(each, about) for each in (rows.items if about.get("samples") else ())]
            return [replace(rows, items=samples, about={**about, "samples": None})]
        if (log := _HARNESS_SAMPLES.fullmatch(name)) and (run := results.get(_run(_HARNESS_SAMPLES, name))):
            return [replace(rows, about=harness_run(run, log["task"]))]
        return [rows]

    def _chosen(self, tree: Tree, names: list[str]) -> list[str]:
        sets = {set_named(name, self._sets) for name in names}
        if names and (self._options.samples or (len(sets) == len(names) and "" not in sets)):
            return names
        try:
            return [only_file(tree, names, "answers")]
        except InputError as error:
            if len(names) < 2:
                raise
            each_set = " or name each after its set," if self._sets else ""
            raise InputError(
                f"{str(error).removesuffix('.')},{each_set} or say that they are samples (--samples)."
            ) from None

    def _sample(self, sample: Any, header: Mapping[str, Any]) -> Any:
        """What is needed of a sample of Inspect's. Its events can be a hundred times the size of that."""
        if not isinstance(sample, dict):
            return sample
        stated = self._options.id_field, self._options.answer_field
        kept = {*INSPECT_FIELDS, *(path.partition(".")[0] for path in stated)}
        calls = solver_usage(sample, str(header["eval"].get("model")))
        return {name: value for name, value in sample.items() if name in kept} | {CALLS: calls}

    def _harness_results(self, tree: Tree, names: list[str]) -> dict[str, dict[str, Any]]:
        """By name, the files of results that lm-evaluation-harness wrote beside its samples."""
        if not (runs := {_run(_HARNESS_SAMPLES, name) for name in names} - {None}):
            return {}
        dated = {
            name: object_in(tree, name, self._limits) for name in filter(_HARNESS_RESULTS.fullmatch, names)
        }
        return {
            name: about
            for name, about in dated.items()
            if _run(_HARNESS_RESULTS, name) in runs or _is_harness_results(about)
        }


def _is_harness_results(about: Mapping[str, Any]) -> bool:
    return {"results", "configs"} <= about.keys()


def _run(pattern: re.Pattern[str], name: str) -> tuple[str, ...] | None:
    """The files of one run of the harness share a folder and a date."""
    return found.group("folder", "date") if (found := pattern.fullmatch(name)) else None
