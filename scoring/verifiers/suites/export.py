"""Writes cases as a suite that reads back as the same cases, and tells a verifier the same facts."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from scoring.atlas.outline import BY_RECIPE, EXERCISE
from scoring.atlas.pack import Pack
from scoring.core.cases import Case
from scoring.verifiers.artifacts import (
    EXPECTED,
    REQUIRES_ANCHOR,
    Artifact,
    AtlasFacts,
    expected_names,
    suffix_of,
)
from scoring.verifiers.rules.verdicts import NO_OUTPUT, OUTPUT
from scoring.verifiers.suites.case_fields import NOTES
from scoring.verifiers.suites.problem_package import LIMIT_KEYS, PROBLEM_FILE
from scoring.verifiers.suites.recipe import RECIPE_FILE

_Files = Iterator[tuple[str, bytes]]
_PLAIN_ID = re.compile(r"(\w[\w -]*/)*\w[\w.-]*", re.ASCII)


def export(atlas: Pack, cases: Iterable[Case], rules: Mapping[str, str]) -> _Files:
    """Entrants' scripts read these downloads, so each keeps the shape in which its atlas came."""
    if BY_RECIPE in atlas.outline.features:
        return _with_recipe(atlas, cases, atlas.outline.rules_in_force(rules))
    tells_family = Artifact.of(atlas.cases()[0]).family is not None
    return _with_index(atlas, cases) if tells_family else (_under_its_id(atlas, case) for case in cases)


def _under_its_id(atlas: Pack, case: Case) -> tuple[str, bytes]:
    """In a layout, the id is a path that gives the label and the family."""
    artifact = Artifact.of(case)
    # Without an extension, the end of such an id would be read back as one. This one is hidden again.
    stand_in = (".valid" if artifact.valid else ".invalid") if suffix_of(case.id) else ""
    return case.id + (artifact.suffix or stand_in), atlas.read(case, artifact.name)


def _with_recipe(atlas: Pack, cases: Iterable[Case], rules: Mapping[str, str]) -> _Files:
    """The cases, their expected outputs and the shared files, with a recipe that has these rules."""
    rows, most_outputs = [], 0
    for number, case in enumerate(cases, start=1):
        artifact, files = Artifact.of(case), atlas.files(case)
        stem, output = f"cases/{number}", f"outputs/{number}"
        if EXERCISE in case.data and _PLAIN_ID.fullmatch(case.id):
            stem, output = case.id, f"{case.id}.ans"
        row = {"id": case.id, "valid": artifact.valid, "input": f"{stem}{artifact.suffix}"}
        yield f"{stem}{artifact.suffix}", files[artifact.name]
        if (flags := case.data.get(EXERCISE, {}).get("flags")) is not None:
            yield f"{stem}.yaml", json.dumps({"output_validator_args": flags.split()}).encode()
        if names := artifact.output_names(files):
            row["output"], most_outputs = output, max(most_outputs, len(names))
            yield from ((output + name.removeprefix(EXPECTED), files[name]) for name in names)
        rows.append(json.dumps({**row, **case.groups, "title": case.title, "tags": case.tags}) + "\n")
    shared = atlas.shared_files()
    yield from ((f"fixtures/{name}", content) for name, content in shared.items())
    recipe: dict[str, Any] = {"files": "cases.jsonl", "input_file": "{input}", "label": "{valid}"}
    recipe |= {key: f"{{{key}}}" for key in ("id", "title", "tags")} | {"keep_extensions": True}
    outputs = [name.replace(EXPECTED, "{output}") for name in expected_names(most_outputs)]
    recipe |= {"output_file": outputs if outputs[1:] else outputs[0]} if outputs else {}
    recipe |= {"fixtures": "fixtures"} if shared else {}
    if EXERCISE in atlas.outline.features:
        recipe["exercise"] = True
        stated = {key: atlas.outline.limits.get(name) for key, name in LIMIT_KEYS.items()}
        yield PROBLEM_FILE, json.dumps({"limits": stated}, indent=1).encode()
    recipe |= {f"rules.{name}": value for name, value in rules.items() if name != OUTPUT.name}
    if outputs:
        recipe[f"rules.{OUTPUT.name}"] = rules.get(OUTPUT.name, NO_OUTPUT)
    yield "cases.jsonl", "".join(rows).encode()
    yield RECIPE_FILE, "".join(f"{key} = {json.dumps(value)}\n" for key, value in recipe.items()).encode()


def _with_index(atlas: Pack, cases: Iterable[Case]) -> _Files:
    """As cert-atlas's index, for cases that came in one or in rows."""
    entries, tagged = [], set(AtlasFacts.read(atlas.prepared()).requires_anchor)
    for number, case in enumerate(cases, start=1):
        artifact = Artifact.of(case)
        path = f"cases/{number}{artifact.suffix or ''}"
        if artifact.suffix is None:
            yield f"{path}/", b""
        for name in atlas.sizes(case):
            yield f"{path}/{name}" if artifact.suffix is None else path, atlas.read(case, name)
        entry: dict[str, Any] = {
            "id": case.id,
            "valid": artifact.valid,
            "path": path,
            **case.groups,
            "title": case.title,
            **{key: case.notes.get(heading) for key, heading in NOTES.items()},
            "anchor": artifact.anchor,
            "tags": [*case.tags, REQUIRES_ANCHOR] if case.id in tagged else case.tags or None,
        }
        entries.append({key: value for key, value in entry.items() if value not in (None, "")})
    yield "index.json", json.dumps({"cases": entries}, indent=1, ensure_ascii=False).encode()
