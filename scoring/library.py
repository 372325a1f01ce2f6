"""Scoring from Python. The commands `score` and `compare` go through this module too."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, Self, runtime_checkable

from scoring.atlas.contents import Contents
from scoring.atlas.options import ReadOptions
from scoring.atlas.pack import Pack
from scoring.core.cases import Case, Judgement, Pool, StoppedError
from scoring.core.display import counted, printable
from scoring.core.errors import InputError, NoSandboxError, SetupError
from scoring.core.scratch import scratch_folder
from scoring.evaluation.local import LocalRunner, local_limits
from scoring.evaluation.registry import get_kind
from scoring.inputs import IdIndex, as_id, name_of
from scoring.inputs.fields import as_python
from scoring.inputs.given import DATA_FRAME, MAPPING, as_one, write_frame
from scoring.inputs.ids import may_be_row_numbers
from scoring.kind import Kind
from scoring.reports.local_run import LocalRun as Report
from scoring.reports.local_run import excerpts

__all__ = ["Atlas", "InputError", "Judgement", "NoSandboxError", "Report", "load"]

AnyPath = str | os.PathLike[str]
Setting = str | float | bool
_MOST_IDS_SEARCHED = 20_000


@runtime_checkable
class Answers(Protocol):
    """From id to answer, such as a dict or a pandas Series. A DataFrame is read as a table is."""

    def items(self) -> Any: ...


def load(
    path: AnyPath,
    *,
    kind: str = "",
    root: AnyPath = "",
    only: AnyPath = "",
    recipe: AnyPath = "",
    private_share: float = 0,
    seed: str | int = "",
    private_cases: AnyPath = "",
    track: str = "",
    rules: Mapping[str, Setting] | None = None,
    timeout: float | None = None,
    memory: int | None = None,
    jobs: int | None = None,
    require_sandbox: bool = True,
) -> "Atlas":
    """Reads an atlas of any kind from a file, a folder or an archive.

    The keywords are the flags of `minrank score`, and `rules={"sides": "subject"}` is `--rule sides=subject`.
    Raises InputError, with the cause, if the atlas is refused.
    """
    reading = ReadOptions.from_flags(
        kind=kind,
        root=os.fspath(root),
        only=os.fspath(only),
        recipe=os.fspath(recipe),
        private_share=private_share,
        seed=str(seed),
        private_cases=os.fspath(private_cases),
    )
    if jobs is not None and jobs < 1:
        raise InputError("jobs must be 1 or more.")
    runner = LocalRunner(local_limits(timeout, memory), track, _as_text(rules or {}), jobs, require_sandbox)
    # The atlas refers to its files, and must find them from any folder.
    atlas = Atlas.read(Path(path).expanduser().absolute(), reading, runner)
    _warn(atlas.contents.outline.warnings)
    return atlas


@dataclass(frozen=True, repr=False, eq=False)
class Atlas:
    """What `load` gives. It holds nothing open: threads may share it, and it can be pickled."""

    name: str
    contents: Contents
    runner: LocalRunner

    @classmethod
    def read(cls, path: Path, reading: ReadOptions, runner: LocalRunner) -> Self:
        return cls(name_of(path), runner.prepare(path, reading), runner)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name, self.contents, self.runner)

    def __repr__(self) -> str:
        return f"<Atlas {self.name}: {self.kind}, {counted(len(self.contents.ids), 'case')}>"

    @property
    def kind(self) -> str:
        return self.contents.outline.kind

    @property
    def ids(self) -> list[str]:
        """Of all its cases, in order."""
        return list(self.contents.ids)

    @property
    def rules(self) -> dict[str, str]:
        """Those that were given, and those that its files state or imply."""
        return self.contents.outline.rules_in_force(self.runner.rules)

    def score(
        self,
        submission: AnyPath | Answers | Iterable[Any],
        *,
        private: bool = False,
        made_for: "Atlas | None" = None,
        **options: Setting,
    ) -> Report:
        """Scores a file or a folder, as `minrank score` does, or answers by id or in the order of `ids`.

        `options` are the kind's, such as `command`, `id_field`, `answer_field` and `samples=True`, with which
        several paths may be given. A case with no answer is wrong. Raises InputError if the submission is
        refused, and NoSandboxError if it is a program that cannot be isolated.
        """
        given = _as_text(options)
        if isinstance(submission, Set | bytes) or not isinstance(
            submission, os.PathLike | Answers | Iterable
        ):
            raise InputError(
                f"Give a path, a mapping, a list or a data frame, and not a {type(submission).__name__}."
            )
        if not (isinstance(submission, str | os.PathLike | Answers) or given.get("samples") == "true"):
            submission = (made_for or self)._by_position(list(submission))
        if isinstance(submission, Answers):
            with (made_for or self)._as_file(submission) as path:
                report = self.run([path], given, private=private, made_for=made_for)
            if report.submission_name != DATA_FRAME:
                report = replace(report, submission_name=MAPPING)
        else:
            paths = [submission] if isinstance(submission, str | os.PathLike) else list(submission)
            if not all(isinstance(path, str | os.PathLike) for path in paths):
                raise InputError("With samples=True, give paths, or a mapping from id to a list of answers.")
            files = [Path(path).expanduser() for path in paths]
            report = self.run(files, given, private=private, made_for=made_for)
        _warn(report.warnings)
        return report

    def judge(self, case_id: str | int, answer: Any) -> Judgement:
        """One answer to one case, by the rules of `score`. See its `correct`, `verdict` and `detail`.

        An answer that hedges or cannot be read is wrong, and an unknown id raises InputError. A `Path` stands
        for a whole submission, such as a program, which is judged on this case alone.
        """
        if type(answer) is not str and isinstance(answer, os.PathLike):
            return self.judge_cases([Path(answer)], [case_id], {})[0][0][1]
        position = self._position(case_id)
        if self._answer_judge:
            return self._answer_judge(position, answer)
        with self._as_file({case_id: answer}) as path:
            return self.judge(case_id, path)

    def run(
        self,
        paths: Sequence[Path],
        options: dict[str, str],
        *,
        private: bool = False,
        made_for: "Atlas | None" = None,
    ) -> Report:
        """`score`, for a command, which shows the warnings itself."""
        if private and not self.contents.outline.has_private_cases:
            raise InputError(f"{self.name} has no private case. Add --private-share or --private-cases.")
        pack, name = Pack(self.contents), ", ".join(map(name_of, paths))
        with _submitted(paths, options) as path:
            try:
                scored = self.runner.score(
                    self.contents, path, options, made_for.contents if made_for else None
                )
            except StoppedError as error:
                shown = excerpts(pack, pack.case(error.last_case.id), error.last_case.judgement)
                raise InputError("\n".join([str(error), *shown])) from None
        pool = Pool.PRIVATE if private else Pool.PUBLIC
        return Report(self.name, name, pack, scored.evaluation, scored.judgements, pool, scored.warnings)

    def judge_cases(
        self,
        paths: Sequence[Path],
        ids: Sequence[str | int],
        options: dict[str, str],
        made_for: "Atlas | None" = None,
    ) -> tuple[list[tuple[Case, Judgement]], list[str]]:
        """A submission on some cases alone, with warnings."""
        cases = [self.contents.cases[at] for at in dict.fromkeys(map(self._position, ids))]
        with (
            _submitted(paths, options) as path,
            self.runner.task(self.contents, path, options, made_for.contents if made_for else None) as (
                task,
                said,
            ),
            task.load() as loaded,
        ):
            return list(zip(cases, loaded.judge(cases), strict=True)), [loaded.info.warning, *said]

    @cached_property
    def _kind(self) -> Kind[Any]:
        return get_kind(self.kind).with_rules(self.rules)

    @cached_property
    def _answer_judge(self) -> Callable[[int, Any], Judgement] | None:
        return self._kind.answer_judge(Pack(self.contents), self.runner.limits)

    @cached_property
    def _index(self) -> IdIndex:
        return IdIndex(self.contents.ids)

    def _position(self, case_id: Any) -> int:
        if (position := self._index.find(wanted := _as_id(case_id))) is None:
            close = get_close_matches(wanted, self.contents.ids[:_MOST_IDS_SEARCHED], 1)
            hint = "".join(f" Did you mean {each!r}?" for each in close)
            raise InputError(f"{self.name} has no case {wanted!r}.{hint}")
        return position

    def _by_position(self, answers: Sequence[Any]) -> dict[str, Any]:
        if len(answers) != len(ids := self.contents.ids):
            raise InputError(
                f"The list has {counted(len(answers), 'item')}, and {self.name} has "
                f"{counted(len(ids), 'case')}. Give an answer for each, a mapping from id to answer, "
                "or paths with samples=True."
            )
        return dict(zip(ids, answers, strict=True))

    @contextmanager
    def _as_file(self, answers: Answers) -> Iterator[Path]:
        with scratch_folder() as folder:
            if hasattr(answers, "columns"):
                yield write_frame(answers, folder)
            else:
                yield self._kind.write_answers(self._by_id(answers), folder)

    def _by_id(self, answers: Answers) -> dict[str, Any]:
        ids, others, by_id = self.contents.ids, self._kind.ignored_ids(Pack(self.contents)), {}
        index: Any = getattr(answers, "index", None)
        ignored = IdIndex(others)
        is_unnamed = getattr(index, "inferred_type", "") == "integer" and index.name is None
        if is_unnamed and may_be_row_numbers(index, ids, others):
            raise InputError(
                "The index of the Series may hold either ids or row numbers. For ids, give "
                "series.to_dict(), and for an answer to each case in order, series.tolist()."
            )
        for given, answer in answers.items():
            if self._index.find(case_id := _as_id(given)) is None and ignored.find(case_id) is not None:
                continue
            if (case_id := ids[self._position(case_id)]) in by_id:
                raise InputError(f"The mapping answers {case_id!r} twice.")
            by_id[case_id] = as_python(answer)
        if not by_id:
            raise InputError("The mapping has no answers.")
        return by_id


@contextmanager
def _submitted(paths: Sequence[Path], options: Mapping[str, str]) -> Iterator[Path]:
    with as_one(paths, samples=options.get("samples") == "true") as path:
        try:
            yield path
        except SetupError as error:
            error.add_note(error.details)  # Whoever has the atlas may see why its checker failed.
            raise


def _as_id(given: Any) -> str:
    try:
        return given if type(given) is str else as_id(as_python(given))
    except InputError:
        raise InputError(f"{given!r:.80} is not an id, which is text or a whole number.") from None


def _as_text(settings: Mapping[str, Setting]) -> dict[str, str]:
    return {
        name: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in settings.items()
        if value is not None
    }


def _warn(lines: Sequence[str]) -> None:
    for line in lines:
        warnings.warn(printable(line), stacklevel=3)
