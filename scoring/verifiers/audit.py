"""Audits a verifier atlas: duplicate cases, control entries and leaked labels."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from math import comb
from typing import Any, NamedTuple

from scoring.atlas.pack import Pack
from scoring.core.cases import Case, Pool
from scoring.core.display import counted, figure, printable
from scoring.core.errors import SetupError
from scoring.core.findings import Finding
from scoring.core.limits import KB, MB
from scoring.inputs import listed, plain_name
from scoring.kind import Control
from scoring.verifiers.artifacts import ANCHORED, CHECKER_FILE, EXPECTED, OUTPUTS_ONLY, PRECISION, Artifact
from scoring.verifiers.checker import open_checker
from scoring.verifiers.judging import acceptable_outputs, judge_output
from scoring.verifiers.rules.outputs import Comparison
from scoring.verifiers.self_reported import Claims, SelfReportedRecord


def question_and_answer(atlas: Pack, case: Case) -> tuple[Any, Any]:
    """Cases that differ only in their family or their anchor can be told apart, at least on one track."""
    artifact = Artifact.of(case)
    question = [artifact.suffix, artifact.facts(ANCHORED), artifact.input_files(atlas.hashes(case))]
    # A case for which either answer is right contradicts no other.
    return [*question, artifact.valid is None], artifact.valid


def controls(atlas: Pack) -> Iterator[Control]:
    """The controls are self-reported records, so that no program has to run."""
    ids: dict[bool, list[str]] = {False: [], True: []}
    for position, case_id in enumerate(atlas.ids):
        if sides := atlas.metadata[position].sides:
            ids[PRECISION in sides].append(case_id)

    def record(missed: list[str], false_alarms: list[str]) -> SelfReportedRecord:
        detection, precision = 1 - len(missed) / len(ids[False]), 1 - len(false_alarms) / len(ids[True])
        claims = Claims.model_construct(
            atlas_digest=atlas.outline.digest,
            detection=detection,
            precision=precision,
            atlas_score=min(detection, precision),
            missed=missed,
            false_alarms=false_alarms,
        )
        return SelfReportedRecord("The control", claims)

    yield Control("accept all", record(ids[False], []))
    yield Control("reject all", record([], ids[True]))
    yield Control("the labels", record([], []), right=True)


def findings(atlas: Pack, how: Comparison | None) -> Iterator[Finding]:
    if CHECKER_FILE in atlas.outline.features:
        yield from _try_checker(atlas)
    elif how:
        yield from _find_conflicting_outputs(atlas, how)
    if how and OUTPUTS_ONLY in atlas.outline.features:
        yield from _try_trivial_programs(atlas, how)
    else:
        yield from find_leaks(atlas)


_TRIVIAL_PROGRAMS: dict[str, Callable[[bytes], bytes]] = {
    "prints nothing": lambda _: b"",
    "echoes its input": lambda given: given,
}
_LITTLE, _MOST = 0.1, 0.5


def _try_trivial_programs(atlas: Pack, how: Comparison) -> Iterator[Finding]:
    """The controls of a suite of outputs. Some outputs are rightly empty, so these may score a little."""
    right: dict[str, list[Case]] = {name: [] for name in _TRIVIAL_PROGRAMS}
    with open_checker(atlas) as check:
        try:
            for case in filter(lambda each: each.sides, atlas.cases()):
                given = atlas.read(case, (artifact := Artifact.of(case)).name)
                is_compared = artifact.output_names(atlas.sizes(case))
                for name, program in _TRIVIAL_PROGRAMS.items():
                    if not is_compared or judge_output(case, program(given), how, atlas, check)[0]:
                        right[name].append(case)
        except SetupError as error:
            message = f"{CHECKER_FILE} fails on a program that {name}, which would get no score."
            yield Finding.warning("checker", f"{message} {_in_brief(error)}", [case.id])
    for name, cases in right.items():
        for pool in atlas.outline.pools or [Pool.PUBLIC]:
            some = [case for case in cases if case.pool is pool]
            by_side = Counter(side for case in some for side in case.sides)
            score = min(by_side[side] / total for side, total in atlas.outline.of(pool).sides)
            if score > _LITTLE:
                where = f" in the {pool} pool" if atlas.outline.pools else ""
                message = f"A program that {name} scores {figure(score)}{where}, and should gain little."
                finding = Finding.error if score > _MOST else Finding.warning
                yield finding("control", message, (case.id for case in some))


def _try_checker(atlas: Pack) -> Iterator[Finding]:
    """It should accept the expected outputs. An empty one only fills the place of an answer."""
    rejected = []
    with open_checker(atlas) as check:
        assert check
        for case in atlas.cases():
            try:
                if (expected := atlas.read(case, EXPECTED)) and not check(case, expected).right:
                    rejected.append(case.id)
            except SetupError as error:
                message = f"{CHECKER_FILE} fails on an expected output. {_in_brief(error)}"
                yield Finding.error("checker", message, [case.id])
                return
    if rejected:
        message = f"{CHECKER_FILE} rejects the expected output of {counted(len(rejected), 'case')}."
        yield Finding.warning("checker", message, rejected)


def _in_brief(error: SetupError) -> str:
    """How the checker ended, and the last line of its traceback."""
    lines = error.details.splitlines()
    return printable(" ".join(dict.fromkeys(line[:300] for line in (lines[0], lines[-1]))))


def _find_conflicting_outputs(atlas: Pack, how: Comparison) -> Iterator[Finding]:
    """Cases with one input, on which no output is right for all."""
    alike = defaultdict(list)
    for case in atlas.cases():
        if (artifact := Artifact.of(case)).output_names(hashes := atlas.hashes(case)):
            alike[artifact.name, hashes[artifact.name]].append(case)
    ids: list[str] = []
    for cases in (cases for cases in alike.values() if len(cases) > 1):
        tried = acceptable_outputs(atlas, cases[0]) + acceptable_outputs(atlas, cases[-1])
        if not any(all(judge_output(case, each, how, atlas, None)[0] for case in cases) for each in tried):
            ids += (case.id for case in cases)
    if ids:
        message = (
            f"{counted(len(ids), 'case')} share an input and expect other outputs, so some must be wrong."
        )
        yield Finding.error("contradiction", message, ids)


_BY_CHANCE = 0.05
_LARGEST_JSON = 16 * MB
_LABELS = {
    **dict.fromkeys(("valid", "good", "ok", "genuine", "pass", "accept", "accepted", "true", "yes"), True),
    **dict.fromkeys(("invalid", "bad", "forged", "fail", "reject", "rejected", "false", "no"), False),
}
_NAMES_OF_LABELS = {
    *_LABELS,
    "answer",
    "expect",
    "expected",
    "label",
    "result",
    "should",
    "status",
    "verdict",
}
_BEFORE_JSON = b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"


class _Sighting(NamedTuple):
    """A case that shows some clue."""

    id: str
    valid: bool
    says: bool | None = None
    """The label that the clue spells, if any."""


_Clues = Mapping[str, Sequence[_Sighting]]


def find_leaks(atlas: Pack) -> Iterator[Finding]:
    extensions, families, names, fields = (defaultdict[str, list[_Sighting]](list) for _ in range(4))
    by_family: defaultdict[str, defaultdict[str, list[_Sighting]]] = defaultdict(lambda: defaultdict(list))
    folders = {False: 0, True: 0}
    for case in atlas.cases():
        if (artifact := Artifact.of(case)).valid is None:
            continue
        sizes = artifact.input_files(atlas.sizes(case))
        seen = _Sighting(case.id, artifact.valid)
        extensions["(a folder)" if artifact.suffix is None else artifact.suffix or "(none)"].append(seen)
        if artifact.family is not None:
            families[artifact.family].append(seen)
        if artifact.suffix is None:
            folders[artifact.valid] += 1
            for name in sizes:
                names[name].append(seen._replace(says=_label_in_name(name)))
        for field, says in _fields(atlas, case, sizes):
            for clues in (fields, by_family[artifact.family or ""]):
                clues[field].append(seen._replace(says=says))
    yield from _finding("the extension", _of_one_label(extensions))
    yield from _finding("the family", _of_one_label(families))
    yield from _finding("an inner file's name", _telling_names(names, folders))
    yield from _finding(
        "a top-level JSON field",
        [found for some in (fields, *by_family.values()) for found in _telling_fields(some)],
    )


def _of_one_label(clues: _Clues) -> list[tuple[str, Sequence[_Sighting]]]:
    return [(clue, cases) for clue, cases in clues.items() if len({case.valid for case in cases}) == 1]


def _telling_names(names: _Clues, folders: Mapping[bool, int]) -> Iterator[tuple[str, Sequence[_Sighting]]]:
    """A name that few cases have tells nothing, unless it spells the label."""
    for name, cases in _of_one_label(names):
        first, count = cases[0], len(cases)
        share = folders[first.valid] / sum(folders.values())
        usual = share < 1 and count >= max(2, folders[first.valid] / 2)
        if first.says == first.valid or usual or share**count * len(names) < _BY_CHANCE:
            yield name, cases


def _telling_fields(fields: _Clues) -> Iterator[tuple[str, Sequence[_Sighting]]]:
    """The fields that always give the label, or always its opposite, by name or too often for chance."""
    for field, cases in fields.items():
        agreement = {None if case.says is None else case.says == case.valid for case in cases}
        if agreement not in ({True}, {False}):
            continue
        words = set(plain_name(field.rpartition(" in ")[0] or field).split("_"))
        valid = sum(case.valid for case in cases)
        if rarer := min(valid, len(cases) - valid):
            # Of all the ways to deal these values out to these cases, two at most fit the labels.
            chance = 2 * len(fields) / comb(len(cases), min(rarer, 20))
            leaks = chance < _BY_CHANCE or not words.isdisjoint(_NAMES_OF_LABELS)
        else:
            leaks = ("valid" if agreement == {True} else "invalid") in words
        if leaks:
            yield field, cases


def _fields(atlas: Pack, case: Case, sizes: Mapping[str, int]) -> Iterator[tuple[str, bool | None]]:
    """Each top-level field of the case's JSON files, with the label that its value spells."""
    for name, size in sizes.items():
        if size > _LARGEST_JSON or not atlas.read(case, name, KB).lstrip(_BEFORE_JSON).startswith(b"{"):
            continue
        try:
            document = json.loads(atlas.read(case, name))
        except (ValueError, RecursionError):
            continue
        where = f" in {name}" if Artifact.of(case).suffix is None else ""
        yield from ((field + where, _label_in_value(value)) for field, value in document.items())


def _label_in_value(value: Any) -> bool | None:
    if isinstance(value, str):
        return _LABELS.get(value.strip().lower())
    return bool(value) if value in (0, 1) else None


def _label_in_name(name: str) -> bool | None:
    labels = {_LABELS[word] for word in re.findall("[a-z]+", name.lower()) if word in _LABELS}
    return labels.pop() if len(labels) == 1 else None


def _finding(what: str, leaks: Iterable[tuple[str, Sequence[_Sighting]]]) -> Iterator[Finding]:
    if leaks := list(leaks):
        clues = listed([printable(clue[:80]) for clue in dict.fromkeys(clue for clue, _ in leaks)])
        ids = dict.fromkeys(case.id for _, cases in leaks for case in cases)
        message = f"A verifier can tell the label of {counted(len(ids), 'case')} from {what}: {clues}."
        yield Finding.warning("label_leak", message, ids)
