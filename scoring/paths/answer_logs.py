"""Finds the files of answers in a submission, among whatever else a tool saved beside them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from scoring.errors import InputError
from scoring.inputs import Rows, Source, Tree, only_file, read_json, read_rows, row_files
from scoring.inputs.rows import PACKED_SUFFIXES
from scoring.inputs.trees import as_bytes, size_of
from scoring.limits import Limits
from scoring.paths.answer_formats import INSPECT_FIELDS, is_inspect, marking_fields, stated_fields
from scoring.paths.sets import set_named

_DEEPEST_ARCHIVE = 2
_INSPECT_HEADERS = ("header.json", "_journal/start.json")
_INSPECT_SAMPLE = re.compile(r"samples/.+_epoch_[0-9]+\.json")
_DATE = r"([0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9.+-]+)"
_INSPECT_LOG = re.compile(rf"\.eval$|(?:^|/){_DATE}_[^/]+\.json$")
_HARNESS_SAMPLES = re.compile(rf"samples_[^/]+_{_DATE}\.jsonl$")
_SUMMARIES = {
    _INSPECT_LOG: re.compile(r"(?:^|/)(?:logs|listing|eval-set)\.json$"),
    _HARNESS_SAMPLES: re.compile(rf"(?:^|/)results_{_DATE}\.json$"),
}
"""The files that each tool writes beside its logs."""


class LogReader:
    """Archives inside the submission share its budget."""

    def __init__(
        self, source: Source, options: Mapping[str, str], limits: Limits, sets: list[str], *, samples: bool
    ) -> None:
        self._source, self._options, self._limits = source, options, limits
        self._sets, self._samples = sets, samples
        self._bytes = self._files = 0

    def read(self) -> Iterator[Rows]:
        """The rows of each file of answers, by name. There are several only for samples or for sets."""
        return self._read(self._source, 0)

    def _read(self, source: Source, depth: int) -> Iterator[Rows]:
        tree = source.tree()
        self._bytes += sum(size_of(tree.content(name)) for name in tree.files)
        self._files += len(tree.files)
        self._source.budget.check_unpacked(self._source.name, self._bytes, self._files)
        if log := self._inspect_log(tree):
            yield log
            return
        for name in self._answer_files(tree):
            path = tree.files[name]
            if name.lower().endswith(PACKED_SUFFIXES) and path != source.path and depth < _DEEPEST_ARCHIVE:
                budget = source.budget._replace(packed_mb=source.budget.unpacked_mb)
                yield from self._read(replace(source, path=path, name=name, budget=budget), depth + 1)
                continue
            shown = f"{tree.name}/{name}" if depth and not tree.name.startswith(name) else name
            rows = read_rows(path, shown, marking_fields(self._options), self._limits)
            if is_inspect(rows.about) and not rows.about.get("samples"):
                raise _no_samples(shown)
            if {"results", "configs", "n_shot"} <= rows.about.keys():
                raise InputError(f"{shown} has no answers. Run lm-evaluation-harness with --log_samples.")
            yield replace(rows, about={**self._harness_model(tree, name), **rows.about})

    def _answer_files(self, tree: Tree) -> list[str]:
        names = row_files(tree, PACKED_SUFFIXES)
        for log, summary in _SUMMARIES.items():
            if any(map(log.search, names)):
                names = [name for name in names if not summary.search(name)]
        sets = {set_named(name, self._sets) for name in names}
        if names and (self._samples or (len(sets) == len(names) and "" not in sets)):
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

    def _inspect_log(self, tree: Tree) -> Rows | None:
        """An .eval log is a zip file with a member for each sample. An unfinished one has no header.json."""
        header = next((name for name in _INSPECT_HEADERS if name in tree.files), None)
        if not header or not is_inspect(about := self._object(tree, header)):
            return None
        # A sample's events can be a hundred times the size of its answer.
        kept = {*INSPECT_FIELDS, *(path.partition(".")[0] for path in stated_fields(self._options))}
        if not (names := list(filter(_INSPECT_SAMPLE.fullmatch, tree.files))):
            raise _no_samples(tree.name)
        samples = [{k: v for k, v in self._object(tree, name).items() if k in kept} for name in names]
        return Rows(tree.name, "an Inspect log", samples, about=about)

    def _harness_model(self, tree: Tree, samples: str) -> dict[str, Any]:
        """The harness names the model in the file of results that has the same date."""
        results = _HARNESS_SAMPLES.sub(r"results_\1.json", samples)
        if results == samples or results not in tree.files:
            return {}
        return {"model_name": self._object(tree, results).get("model_name")}

    def _object(self, tree: Tree, name: str) -> dict[str, Any]:
        found = read_json(as_bytes(tree.content(name)), f"{tree.name}: {name}", self._limits.json_depth)
        return found if isinstance(found, dict) else {}


def _no_samples(name: str) -> InputError:
    return InputError(f"{name} is an Inspect log with no samples. Run it again without --no-log-samples.")
