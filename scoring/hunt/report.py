"""Writes a hunt's inputs and its report into a folder."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from scoring.core.display import counted, printable
from scoring.hunt.corpus import LARGEST_CASE_KB, Sample
from scoring.hunt.findings import Finding, Section, grouped, section_of
from scoring.hunt.search import Hunt
from scoring.verifiers.rules.verdicts import Ending

_MOST_SIMILAR, _SHOWN_BYTES, _SHOWN_WIDTH, _SHOWN_LINES = 4, 120, 160, 3


def write_report(hunt: Hunt, folder: Path) -> tuple[dict[str, Any], str]:
    """Returns what it wrote as report.json, and a text without the messages that report.txt has."""
    sections: dict[Section, list[dict[str, Any]]] = {section: [] for section in Section}
    for group in grouped(hunt.findings):
        entries = sections[section := section_of(group)]
        stem = f"{section.name.lower()}/{len(entries) + 1:03}"
        entries.append(_write_group(group, hunt.names, folder, stem))
    report = {
        "digest": hunt.context.atlas.outline.digest,
        "track": hunt.context.track,
        "rules": dict(hunt.context.rules),
        "programs": hunt.names,
        "isolated": hunt.context.isolated,
        "seed": hunt.seed,
        "mutants": hunt.mutants_run,
        "interrupted": hunt.interrupted.is_set(),
        **{section.name.lower(): entries for section, entries in sections.items()},
    }
    summary = list(_summary(hunt, sections))
    whole = [line for section in Section for line in _lines(section, sections[section], messages=True)]
    brief = list(_lines(Section.FINDINGS, sections[Section.FINDINGS], messages=False))
    (folder / "report.json").write_text(json.dumps(report, indent=2) + "\n", "utf-8")
    (folder / "report.txt").write_text(printable("\n".join([*whole, *summary, ""])), "utf-8")
    return report, printable("\n".join([*brief, *summary]))


def _write_group(group: Sequence[Finding], names: Sequence[str], folder: Path, stem: str) -> dict[str, Any]:
    first, *others = (each.seen for each in group)
    verdicts = {name: outcome.verdict for name, outcome in zip(names, first.outcomes, strict=True)}
    return {
        "file": _write(first.sample, folder, stem),
        "accepted_by": [name for name in names if verdicts[name] is Ending.ACCEPTED],
        "rejected_by": [name for name in names if verdicts[name] is not Ending.ACCEPTED],
        "answers": {
            name: {"verdict": outcome.verdict.value, "message": message}
            | ({"output_group": outcome.output_group} if outcome.output_group else {})
            for name, outcome, message in zip(names, first.outcomes, first.messages, strict=True)
        },
        "preview": _preview(first.sample),
        "origin": first.sample.origin,
        "cases": [each.seen.sample.origin for each in group if each.in_atlas],
        "similar": [
            _write(each.sample, folder, f"{stem}-{number}")
            for number, each in enumerate(others[:_MOST_SIMILAR], start=2)
        ],
    }


def _write(sample: Sample, folder: Path, stem: str) -> str:
    name, content = stem + sample.input.name.removeprefix("case"), sample.input.content
    files = {name: content} if isinstance(content, bytes) else {f"{name}/{k}": v for k, v in content.items()}
    for path, data in files.items():
        (folder / path.rpartition("/")[0]).mkdir(parents=True, exist_ok=True)
        if not path.endswith("/"):
            (folder / path).write_bytes(data)
    return name


def _preview(sample: Sample) -> str:
    """The start of the edited file, on one line."""
    text = repr(sample.data[:_SHOWN_BYTES])[1:] + ("…" if len(sample.data) > _SHOWN_BYTES else "")
    return text if isinstance(sample.input.content, bytes) else f"{sample.file}: {text}"


def _lines(section: Section, entries: Sequence[dict[str, Any]], *, messages: bool) -> Iterator[str]:
    if entries:
        yield f"{section.value}\n"
    for entry in entries:
        yield f"{entry['file']}  {entry['preview']}"
        answers = entry["answers"]
        outputs_differ = any(answer.get("output_group", 0) > 1 for answer in answers.values())
        for name, answer in answers.items():
            group = outputs_differ and answer.get("output_group")
            output = f", output {group}" if group else ""
            yield f"    {name}: {answer['verdict'].replace('_', ' ')}{output}"
            if messages:
                cause, *said = answer["message"].splitlines()
                yield from (f"        {line[:_SHOWN_WIDTH]}" for line in [cause, *said[-_SHOWN_LINES:]])
        yield ""


def _summary(hunt: Hunt, sections: dict[Section, list[dict[str, Any]]]) -> Iterator[str]:
    ran = f"{counted(hunt.cases_run, 'case')} and {counted(hunt.mutants_run, 'mutant')}"
    stopped = " before it was interrupted" if hunt.interrupted.is_set() else ""
    yield f"The hunt ran {ran} with seed {hunt.seed}{stopped}."
    yield f"Mutants with a disagreement, a crash or a timeout: {hunt.mutants_found:,}."
    if left_out := hunt.context.atlas.outline.cases - len(hunt.corpus.cases):
        yield f"Cases left out, as private, without a file or over {LARGEST_CASE_KB} KB: {left_out:,}."
    if hunt.unconfirmed:
        yield f"Inputs dropped because a fresh run had another result: {hunt.unconfirmed:,}."
    for section, entries in sections.items():
        if entries or section is Section.FINDINGS:
            yield f"{section.value}: {counted(len(entries), 'group')}."
    if sections[Section.FINDINGS]:
        yield "A majority is only a hint. Label each input by the format's specification."
