"""What the site says about verifier atlases and their cases."""

import sys
from collections.abc import Iterator, Mapping
from importlib import resources
from typing import Any

from scoring.atlas.outline import EXERCISE, Outline
from scoring.atlas.pack import Pack
from scoring.core.blocks import Block, Listing, Paragraph, Table
from scoring.core.cases import Case
from scoring.core.display import as_text, counted, figure
from scoring.core.limits import KB, Limits
from scoring.verifiers.artifacts import (
    ANCHORED,
    CHECKER_FILE,
    FIELDS,
    FIXTURES,
    OUTPUTS_ONLY,
    Artifact,
    suffix_of,
)
from scoring.verifiers.rules.outputs import Comparison
from scoring.verifiers.rules.verdicts import Rules

_SHOWN_BYTES = 8 * KB
_SHOWN_FILES = 8
_WHEELS = (
    "An archive with a `wheels/` folder, or one wheel with a command",
    "The wheels are installed first. There is no network, so include those that they need.",
)
_WAYS_TO_SUBMIT = (
    (
        "A `.py` file that defines `verify(path, case)` or `verify(path)`",
        "It is imported once and called for each case. True accepts. It may add a message, as in "
        '`(False, "why")`.',
    ),
    (
        "Any other `.py` file, a script that starts with `#!`, or an executable",
        "It gets the case's path as its argument. Exit code 0 accepts.",
    ),
    (
        "A zip or tar archive that holds `verifier.py`",
        "That file runs as above, and can import the files beside it.",
    ),
    (
        "Any file or archive, with a command",
        "The command starts among your files, without a shell, and exit code 0 accepts. It may use `{path}`, "
        "`{family}` and `{anchor}`. With no `{path}`, the case arrives on standard input.",
    ),
    (
        "An archive that holds `minrank.toml`",
        'By its `command` or `function`. A `build`, such as `build = "cc -o check check.c"`, runs once '
        "before any case, and `accept_returncode` changes the exit code that accepts. With "
        "`persistent = true`, one process takes every case: a command reads a line of JSON with `id` and "
        '`path`, and writes and flushes a line with the same id, such as `{"id": "5e1f", "accept": true}`.',
    ),
    _WHEELS,
    (
        "A `cert-atlas-submission/1` record",
        "It is not run. It is listed apart as self-reported, and never ranked.",
    ),
)
_WAYS_TO_PRINT = (
    (
        "A `.py` file that defines `verify(path)`",
        "It is imported once and called for each case, and prints the output.",
    ),
    ("Any other program, or an archive with `verifier.py`", "It gets the case's path as its argument."),
    (
        "Any file or archive, with a command",
        "The command starts among your files, without a shell. With no `{path}` in it, the case arrives on "
        "standard input.",
    ),
    (
        "An archive that holds `minrank.toml`",
        'By its `command` or `function`, after any `build`, such as `build = "cc -o run run.c"`. With '
        "`persistent = true`, one process takes every case: a command reads a line of JSON with `id` and "
        '`path`, and writes and flushes one such as `{"id": "5e1f", "accept": true, "output": "42"}`.',
    ),
    _WHEELS,
)
_PRINTED = {
    "bytes": "its result, which must match the expected output byte for byte, to the last newline",
    "text": "its result, which must match the expected text exactly, apart from the kind of line end",
    "tokens": "its result, which is compared word by word",
    "json": "its result as one JSON value, in any spacing and order of keys",
    "json-stream": "its results as JSON values, one after another, in any spacing and order of keys",
    "toml-test": "it as toml-test's tagged JSON, in which `a = 1` becomes "
    '`{"a": {"type": "integer", "value": "1"}}`',
}
_OPTIONS = {
    "ignore-case": "The letters A to Z may be in either case.",
    "exact-space": "White space must match too.",
    "extra-keys": "An object may have more keys at its top level than are expected.",
}
_TASKS = {
    "commonmark": "Each case is a Markdown document, and its result is the HTML.",
    "mustache": "Its result is the `template`, rendered with the `data` and any `partials`.",
    "jsonpath": "It is valid if the `selector` is, and its result is the list of values selected in the "
    "`document`.",
    "json-patch": "It is valid if the `patch` can be applied to the `doc`, and its result is the patched "
    "document.",
}
_EXAMPLES = {
    "toml-test": "toml_decoder.py",
    "commonmark": "commonmark.py",
    "mustache": "mustache.py",
    "jsonpath": "jsonpath.py",
    "json-patch": "json_patch.py",
}
"""By built-in recipe, or else by the way in which output is compared."""


def what_to_print(how: Comparison) -> str:
    """Sentences that go on from "For each case,"."""
    absolute, relative = how.tolerance or (None, None)
    errors = [f"{float(absolute):g}"] if absolute is not None else []
    errors += [f"{float(relative):g} times the expected one"] if relative is not None else []
    return " ".join(
        [
            f"print {_PRINTED[how.mode]}.",
            *(_OPTIONS[option] for option in sorted(how.options)),
            *([f"A number may be off by {' or by '.join(errors)}."] if errors else []),
            "Standard output is compared, so send any other message to standard error.",
        ]
    )


def _task(outline: Outline, rules: Rules) -> Iterator[Block]:
    of_outputs = OUTPUTS_ONLY in outline.features
    yield Paragraph(
        "Upload a program that reads one case and prints its output."
        if of_outputs
        else "Upload a program that looks at one artifact and accepts or rejects it."
    )
    keys = [f"`{each.removeprefix(FIELDS)}`" for each in outline.features if each.startswith(FIELDS)]
    holds = f"Each case is a JSON object, whose keys are among these: {', '.join(keys)}." if keys else ""
    if about := f"{holds} {_TASKS.get(outline.built_in_recipe, '')}".strip():
        yield Paragraph(about)
    if rules.output:
        yield Paragraph(f"For {'each' if of_outputs else 'a valid'} case, {what_to_print(rules.output)}")
    if of_outputs:
        yield Paragraph("An exception, a failing exit code or a timeout is wrong, whatever was printed.")
        yield Table("Ways to upload a program", ("You upload", "How it runs"), _WAYS_TO_PRINT)
        return
    others = " Any other failing code is a crash." if rules.reject_codes else ""
    yield Paragraph(
        f"To reject a case, return False from a function, or exit a command with {rules.codes_in_words()}."
        f"{others} {rules.crashes_in_words()}"
    )
    yield Table("Ways to upload a verifier", ("You upload", "How it runs"), _WAYS_TO_SUBMIT)


def _exercise_guide(outline: Outline, limits: Limits, how: Comparison) -> list[Block]:
    to_print = "print a right answer. Several may be, and a checker decides."
    return [
        Paragraph(
            "Upload one source file, under any name. It is run once for each case, reads the case from "
            "standard input, and must exit with code 0. Print no prompt, such as “Enter a number”."
        ),
        Paragraph(f"For each case, {to_print if CHECKER_FILE in outline.features else what_to_print(how)}"),
        Paragraph(
            f"For each case you have {limits.program_seconds:g} s of processor time, "
            f"{limits.program_memory_mb:,} MB of memory and {limits.output_mb:,} MB of output, "
            "with your language's standard library and no network. "
            "A file that does not compile costs no attempt. For several files, upload an archive with a "
            '`main.py`, or with a `minrank.toml`, such as `build = "cc -o run *.c"` and `command = "./run"`.'
        ),
    ]


def guide(outline: Outline, limits: Limits, rules: Rules) -> list[Block]:
    if EXERCISE in outline.features and rules.output:
        return _exercise_guide(outline, limits, rules.output)
    told = ' Beside the path you get `case["family"]`, which is `None` where it would give the defect away.'
    told = "" if OUTPUTS_ONLY in outline.features else told
    if ANCHORED in outline.tracks:
        told += f' On the {ANCHORED} track there is also `case["anchor"]`, a trusted fact about the artifact.'
    if FIXTURES in outline.features:
        told += (
            ' Files that all cases share are in the folder `case["fixtures"]`, or `{fixtures}` in a command.'
        )
    return [
        *_task(outline, rules),
        Paragraph(
            f"Runs are blind. Cases come one at a time, in random order, under a name that keeps only the "
            f"extension.{told}"
        ),
        Paragraph(
            f"For each case you have {limits.program_seconds:g} s, {limits.program_memory_mb:,} MB of "
            f"memory, {limits.program_processes} processes and {limits.program_scratch_mb:,} MB in `/tmp`, "
            "and no network. "
            f"Python is {sys.version_info.major}.{sys.version_info.minor} with its standard library. "
            f"A build has {limits.build_seconds:g} s."
        ),
    ]


def example(outline: Outline, rules: Rules) -> bytes:
    name = "verdict.py"
    if EXERCISE in outline.features:
        name = "solution.py"
    elif output := rules.output:
        name = _EXAMPLES.get(outline.built_in_recipe) or _EXAMPLES.get(output.mode, "output.py")
    return resources.files("scoring.verifiers.examples").joinpath(name).read_bytes()


def ceilings(outline: Outline) -> list[str]:
    return [
        f"The ceiling{f' of the {track} track' if len(outline.tracks) > 1 else ''} is {figure(ceiling)}: "
        "not every case can be decided from what a verifier is given."
        for track, ceiling in outline.ceilings.items()
    ]


def right_answer(atlas: Pack, case: Case) -> list[Paragraph]:
    if OUTPUTS_ONLY in atlas.outline.features and Artifact.of(case).valid:
        return []
    answers = {
        True: "The case is valid, so the right answer is to accept it.",
        False: "The case is invalid, so the right answer is to reject it.",
        None: "Either answer is right.",
    }
    return [Paragraph(answers[Artifact.of(case).valid])]


def show_case(atlas: Pack, case: Case, evidence: Mapping[str, Any]) -> list[Block]:
    stored = atlas.sizes(case)
    sizes = Artifact.of(case).input_files(stored)
    given = "Input" if OUTPUTS_ONLY in atlas.outline.features else "Artifact"
    blocks: list[Block] = [
        _listing(f"{given}: {name}", atlas, case, name, size)
        for name, size in list(sizes.items())[:_SHOWN_FILES]
    ]
    if len(sizes) > _SHOWN_FILES:
        blocks.append(Paragraph(f"The case has {len(sizes) - _SHOWN_FILES:,} more files."))
    if evidence.get("diff"):
        blocks.append(Listing("Difference", evidence["diff"], "- expected, + printed", ".diff"))
    outputs = Artifact.of(case).output_names(stored)
    for number, name in enumerate(outputs[:_SHOWN_FILES], start=1):
        caption = f"Acceptable output {number} of {len(outputs)}" if outputs[1:] else "Expected output"
        blocks.append(_listing(caption, atlas, case, name, stored[name]))
    if evidence:
        note = f"{counted(evidence['bytes'], 'byte')} in {evidence['seconds']:.3f} s"
        if evidence["bytes"] > len(evidence["output"].encode()):
            note = f"the start of {note}"
        blocks.append(Listing("Output", evidence["output"], note))
    if evidence.get("errors"):
        blocks.append(Listing("Standard error", evidence["errors"], "not compared"))
    return blocks


def _listing(caption: str, atlas: Pack, case: Case, name: str, size: int) -> Listing:
    start = atlas.read(case, name, _SHOWN_BYTES)
    text = as_text(start, whole=size == len(start))
    note = counted(size, "byte") if size == len(start) else f"the first {len(start):,} of {size:,} bytes"
    return Listing(caption, text, note, suffix_of(name))
