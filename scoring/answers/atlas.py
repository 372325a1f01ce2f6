"""Reads an answer key as an atlas."""

import glob
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from scoring.answers import names
from scoring.answers.columns import (
    ANSWER,
    ID,
    ask,
    breakdowns,
    few_valued,
    find_layout,
    groups_in,
    named,
    question_cells,
)
from scoring.answers.inference import MATCH, TOLERANCE, Answers, read_answers
from scoring.answers.key import ACCURACY, CLASS, NONE, R_SQUARED, Ignored, Key, Layout
from scoring.answers.matches import CHOICE, LABEL, NUMBER, VALUE
from scoring.core.cases import CaseMetadata, Cases, Visibility
from scoring.core.columns import Categorical, records
from scoring.core.display import counted
from scoring.core.errors import InputError, RuleChoiceError
from scoring.core.limits import Limits
from scoring.inputs import Rows, Tree, listed, parents, plain_name
from scoring.inputs.columns import checked_ids, texts
from scoring.inputs.loose_rows import LINES, read_loose_rows
from scoring.inputs.rows import NOT_A_ROW
from scoring.inputs.tables import Table
from scoring.inputs.trees import as_bytes, size_of
from scoring.kind import Reading

KEY, SIDES, FILES = "key", "sides", "files"
COLUMN, GROUPING, ANSWERS_IN = "column:", "grouping:", "answers:"
SPARE_COLUMN, SPARE_FILE, KEY_FILE = "spare column:", "spare file:", "key file:"
"""What the outline's features begin with. They name the columns, for a form to offer."""
EXPORTED = "key.jsonl"
"""The name of the key in an export, which its atlas's rules must read too."""
MOST_SIDES, _LONGEST_SIDE = 1000, 200
_MOST_OFFERED, _FEW_FILES = 100, 20
_IGNORED = "ignored"
_USAGES = {
    "public": None,
    "publictest": None,
    "private": Visibility.PRIVATE,
    "privatetest": Visibility.PRIVATE,
}


def read_key(tree: Tree, rules: Mapping[str, str], limits: Limits) -> Reading:
    name = _key_file(tree, rules.get(KEY, ""))
    stated = [plain_name(rules[rule]) for rule in (ANSWER, ID) if rule in rules]
    whole = _as_table(read_loose_rows(tree.files[name], name, [*stated, *names.FIELDS], limits))
    has_answers = not {*names.ANSWERS, *names.OTHER_ANSWERS, names.USAGE}.isdisjoint(whole.names)
    # Beside a key of any other name, test.csv has only the questions.
    in_doubt = not (has_answers or names.is_named_as_key(name) or rules.keys() & {KEY, ANSWER})
    if in_doubt and len(tables := names.tables(tree)) > 1:
        raise _which_key(tree, "has several files that could be the key", tables)
    layout = find_layout(whole, rules)
    ids = _ids(whole, layout.id)
    question = {column: question_cells(whole, column) for column in layout.question}
    visibility, rows = _visibility(whole), whole
    ignored = [
        Ignored(at, ids[at], {column: cells[at] for column, cells in question.items()})
        for at in (visibility.where(lambda each: each == _IGNORED) if _IGNORED in visibility.distinct else ())
    ]
    if ignored:
        kept = visibility.where(lambda each: each != _IGNORED)
        rows, ids, visibility = _only(whole, kept), [ids[at] for at in kept], visibility.take(kept)
        question = {column: [cells[at] for at in kept] for column, cells in question.items()}
    if len(rows) < 2:
        raise InputError(f"{name} has {counted(len(rows), 'case')} to score, and a key needs two at least.")
    answers = read_answers(rows, layout, question, rules)
    if TOLERANCE in rules and answers.match != NUMBER:
        raise InputError(f"A tolerance goes with match={NUMBER}, and {name} has match={answers.match}.")

    free = [column for column in rows.names if column not in (layout.id, layout.answer)]
    candidates = few_valued(
        rows, [column for column in free if column not in (*names.QUESTIONS, *names.OPTIONS)]
    )
    sides = _sides(rows, layout, answers, rules.get(SIDES, ""))
    secrets = [visibility, answers.values or answers.cells]
    groups = {column: candidates[column] for column in breakdowns(candidates, secrets)}
    if sides == CLASS:
        groups[CLASS] = answers.cells.map(lambda some: some[0])
    elif sides != NONE:
        groups = {sides: groups_in(rows, sides)} | groups
    layout = layout._replace(breakdowns=[column for column in groups if column != CLASS])
    metadata = _metadata(visibility, groups, sides, R_SQUARED if answers.match == VALUE else ACCURACY)
    _check_sides(rows, metadata, sides, [NONE, *(each for each in candidates if each != sides)])

    key = Key(
        answers.match,
        rules.get(TOLERANCE, ""),
        layout,
        answers.cells,
        answers.values,
        answers.options,
        ignored,
    )
    attached, left = _attachments(tree, name, rules.get(FILES, ""))
    return Reading(
        Cases(ids, _data(layout, answers, question), metadata),
        notes=list(_notes(whole, key, attached)),
        warnings=list(_warnings(whole, left)),
        prepared=key.to_bytes(),
        shared_files=attached,
        features=[
            ANSWERS_IN + layout.answer,
            *(COLUMN + each for each in rows.names),
            *(GROUPING + each for each in candidates),
            *(SPARE_COLUMN + each for each in _kept_back(rows, layout)),
            *(SPARE_FILE + each for each in _as_patterns(left)),
            *(KEY_FILE + each for each in names.tables(tree)[:_MOST_OFFERED]),
        ],
        rules={MATCH: answers.match, SIDES: sides},
    )


def _key_file(tree: Tree, stated: str) -> str:
    if stated and names.key_files(tree) != [EXPORTED]:
        found = [name for name in tree.files if f"/{name}".endswith(f"/{stated}")]
    elif not (found := names.key_files(tree)):
        raise InputError(f"{tree.name} holds no table of answers. It holds: {listed(sorted(tree.files))}.")
    if len(found) == 1:
        return found[0]
    problem = "has several files that could be the key" if found else f"has no file called {stated[:200]!r}"
    raise _which_key(tree, problem, found or names.key_files(tree))


def _which_key(tree: Tree, problem: str, files: list[str]) -> RuleChoiceError:
    choices = files[:_MOST_OFFERED]
    offered = listed([f"--rule {KEY}={each}" for each in choices])
    return RuleChoiceError(f"{tree.name} {problem}. Say which: {offered}.", KEY, choices)


def _as_table(rows: Rows) -> Rows:
    """JSON may be a list of bare answers, or an object from id to answer."""
    if isinstance(rows.items, Table):
        return rows
    are_rows = [isinstance(item, dict) for item in rows.items]
    if not any(are_rows):
        return replace(rows, items=Table({ANSWER: rows.items}, len(rows)))
    if not all(are_rows):
        raise rows.fault(are_rows.index(False), NOT_A_ROW)
    return replace(rows, items=Table({name: rows.column(name) for name in rows.names}, len(rows)))


def _only(rows: Rows, kept: Sequence[int]) -> Rows:
    def some(column: Sequence[Any]) -> list[Any]:
        return list(map(column.__getitem__, kept))

    table = Table({name: some(rows.column(name)) for name in rows.names}, len(kept))
    lines = some(rows.lines or range(1, len(rows) + 1))
    return replace(rows, items=table, lines=lines, keys=rows.keys and some(rows.keys))


def _ids(rows: Rows, column: str) -> list[str]:
    if not column and rows.keys is None:
        return list(map(str, range(len(rows))))
    ids = checked_ids(rows, texts(rows, column) if column else [key.strip() for key in rows.keys or ()])
    if len(set(ids)) < len(ids):
        firsts: dict[str, int] = {}
        at = next(at for at, case_id in enumerate(ids) if firsts.setdefault(case_id, at) != at)
        fault = rows.fault(at, f"it repeats the id {ids[at]!r} of {rows.place(firsts[ids[at]])}")
        if column in ("", ID):
            raise fault
        raise RuleChoiceError(f"{fault} If {column} holds no ids, say --rule {ID}={NONE}.", ID, [NONE])
    return ids


def _visibility(rows: Rows) -> Categorical[str | None]:
    """Kaggle's Public is the public pool, whose answers are as closed as the atlas is."""

    def read(usage: str, stated: str) -> str | None:
        word, visibility = usage.lower().replace(" ", ""), Visibility.read(stated)
        if word not in (*_USAGES, _IGNORED):
            raise InputError(f"its Usage is {usage[:40]!r}, and must be Public, Private or Ignored")
        return _IGNORED if word == _IGNORED else _USAGES[word] or visibility

    defaults = {names.USAGE: "public", names.VISIBILITY: ""}
    if defaults.keys().isdisjoint(rows.names):
        return Categorical.repeat(None, len(rows))
    columns = (
        texts(rows, name) if name in rows.names else [each] * len(rows) for name, each in defaults.items()
    )
    cells, found = Categorical.of(zip(*columns, strict=True)), []
    for code, pair in enumerate(cells.distinct):
        try:
            found.append(read(*pair))
        except InputError as error:
            raise rows.fault(cells.codes.index(code), error) from None
    return Categorical(found, cells.codes)


def _sides(rows: Rows, layout: Layout, answers: Answers, stated: str) -> str:
    """`none`, `class` or a column."""
    if not (sides := plain_name(stated)) or sides == NONE:
        return sides or (CLASS if answers.match == LABEL else NONE)
    if sides not in (CLASS, layout.answer):
        if (column := named(rows, SIDES, stated)) in (names.USAGE, names.VISIBILITY, layout.id):
            raise InputError(f"{rows.name}: the column {column} cannot give the sides, which anyone may see.")
        return column
    if answers.match not in (LABEL, CHOICE):
        raise InputError(
            f"sides={CLASS} goes with labels or choices, and {rows.name} has match={answers.match}."
        )
    return CLASS


def _metadata(
    visibility: Categorical[str | None], groups: Mapping[str, Categorical[str]], sides: str, only_side: str
) -> Categorical[CaseMetadata]:
    def of(visible: str | None, own: Mapping[str, str]) -> CaseMetadata:
        side = only_side if sides == NONE else own[sides]
        return CaseMetadata({side: 1}, {facet: group for facet, group in own.items() if group}, visible)

    found: Categorical[tuple[Any, ...]] = visibility.map(lambda each: (each,))
    for column in groups.values():
        found = found.pair(column).map(lambda pair: (*pair[0], pair[1]))
    return found.map(lambda row: of(row[0], dict(zip(groups, row[1:], strict=True))))


def _check_sides(rows: Rows, metadata: Categorical[CaseMetadata], sides: str, others: Sequence[str]) -> None:
    found = {(case.pool, side) for case, _ in metadata.counted() for side in case.sides}
    pools, all_sides = (set(each) for each in zip(*found, strict=True))
    if unfit := {side for side in all_sides if not (0 < len(side) <= _LONGEST_SIDE and side.isprintable())}:
        at = metadata.where(lambda case: not unfit.isdisjoint(case.sides))[0]
        raise rows.fault(
            at, f"its {sides} is a side, so it must be 1 to {_LONGEST_SIDE} characters that can be seen"
        )
    if len(all_sides) > MOST_SIDES:
        problem = f"has {len(all_sides):,} sides by {sides}, and the limit is {MOST_SIDES:,}"
    elif lacking := sorted((pool, side) for pool in pools for side in all_sides if (pool, side) not in found):
        problem = "has no {} row whose {sides} is {!r}, and both pools need every side".format(
            *lacking[0], sides=sides
        )
    else:
        return
    raise ask(rows, f"{problem}. It can be ranked otherwise", SIDES, others)


def _data(
    layout: Layout, answers: Answers, question: Mapping[str, Sequence[Any]]
) -> Categorical[Mapping[str, Any]]:
    """Each case's row, as an export writes it."""
    answer: Categorical[Any] = answers.cells.map(lambda some: some[0] if len(some) == 1 else some)
    if answers.match == VALUE:
        answer = Categorical.each(answers.values)
    return records(
        {layout.answer: answer, **{name: Categorical.each(cells) for name, cells in question.items()}}
    )


def _attachments(tree: Tree, key_file: str, stated: str) -> tuple[dict[str, Path | bytes], list[str]]:
    """The files that entrants get, and the names of the others."""
    top, key = tree.wrappers()[-1], tree.content(key_file)
    files = {name.removeprefix(top).lstrip("/"): name for name in tree.files if name != key_file}
    chosen = {name for name in files if name.lower().startswith(f"{names.ATTACHMENTS}/")}
    for pattern in filter(None, (each.strip().strip("/") for each in stated.split(","))):
        found = [
            name
            for name in files
            if name == pattern or any(fnmatchcase(each, pattern) for each in (name, *parents(name)) if each)
        ]
        if not found:
            others = listed(sorted(files)) or "nothing"
            raise InputError(
                f"{tree.name} has no file {pattern[:200]!r} to hand out. Beside the key, it holds: {others}. "
                f"Give that file along with the key, or take it out of the rule {FILES}."
            )
        chosen.update(found)
    attached = {name: tree.content(files[name]) for name in sorted(chosen)}
    for name, content in attached.items():
        if size_of(content) == size_of(key) and as_bytes(content) == as_bytes(key):
            raise InputError(f"{tree.name}: {name} is a copy of the key, so entrants cannot get it.")
    return attached, sorted(files.keys() - chosen)


def _kept_back(rows: Rows, layout: Layout) -> list[str]:
    """The columns that entrants could get, and do not, as the rule `question` would name each."""
    used = (layout.id, layout.answer, names.USAGE, names.VISIBILITY, *layout.question)
    return [name.replace(",", "?") for name in rows.names if name not in used]


def _as_patterns(files: Sequence[str]) -> list[str]:
    """How the rule `files` would name each, or its folder if that has many."""
    in_folder = Counter(name.partition("/")[0] for name in files)
    shown = (top if in_folder[top := name.partition("/")[0]] > _FEW_FILES else name for name in files)
    return [glob.escape(name).replace(",", "?") for name in list(dict.fromkeys(shown))[:_MOST_OFFERED]]


def _notes(rows: Rows, key: Key, attached: Mapping[str, object]) -> Iterator[str]:
    layout = key.layout
    ids = (
        f"ids in {layout.id}"
        if layout.id
        else "no ids, so rows go by position"
        if rows.keys is None
        else "ids as keys"
    )
    read_as = LINES if rows.form == LINES else f"{rows.form} with answers in {layout.answer}"
    yield f"{rows.name} was read as {read_as}, and has {ids}."
    if key.ignored:
        yield f"Rows whose Usage is Ignored, which count nowhere: {len(key.ignored):,}."
    if (
        several := sum(times for some, times in key.answers.counted() if len(some) > 1)
        if max(map(len, key.answers.distinct)) > 1
        else 0
    ):
        yield f"Cases with several answers, of which any one is right: {several:,}."
    yield f"Entrants get: {listed(['the ids', *layout.question, *attached], 20)}."
    if kept := _kept_back(rows, layout):
        yield f"They do not get {listed(kept, 20)}. To hand a column out: --rule question=COLUMN."


def _warnings(rows: Rows, left: Sequence[str]) -> Iterator[str]:
    if left:
        yield (
            f"Beside {rows.name}, these files are neither read nor handed out: {listed(left)}. "
            f"To hand one out, put it in {names.ATTACHMENTS}/, or name it with --rule {FILES}=NAME."
        )
    if rows.form == LINES and (blank := rows.lines[-1] - len(rows)):
        yield f"{rows.name} has {counted(blank, 'blank line')} among its answers. A blank line is no case."
