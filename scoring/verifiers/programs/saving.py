"""Saves a built verifier as a zip file, so that another machine can run it without building it again."""

import zipfile
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from scoring.inputs.packing import write_zip
from scoring.sandbox import Function
from scoring.verifiers.programs.installing import normalise_files
from scoring.verifiers.programs.loading import Verifier
from scoring.verifiers.rules.verdicts import VerifierCommand

_DESCRIPTION = TypeAdapter(tuple[Function | VerifierCommand, list[str]])
_FOLDER, _ABOUT = "program", "about.json"


def save_verifier(verifier: Verifier, path: Path) -> None:
    program, *rest = verifier
    assert isinstance(program, Function | VerifierCommand)
    files: dict[str, bytes | Path] = {_ABOUT: _DESCRIPTION.dump_json((program, rest))}
    for each in (program.folder, *program.folder.rglob("*")):
        name = str(_FOLDER / each.relative_to(program.folder))
        files |= {f"{name}/": b""} if each.is_dir() else {name: each}
    write_zip(path, files.items())


def restore_verifier(path: Path, scratch: Path) -> Verifier:
    with zipfile.ZipFile(path) as archive:
        archive.extractall(scratch)
    normalise_files(scratch / _FOLDER)
    program, rest = _DESCRIPTION.validate_json((scratch / _ABOUT).read_bytes())
    return Verifier(replace(program, folder=scratch / _FOLDER), *rest)
