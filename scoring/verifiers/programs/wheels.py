"""Chooses among a program's wheels, checks their requirements and unpacks them."""

import configparser
import platform
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from email import message_from_bytes
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.tags import Tag, parse_tag, sys_tags
from packaging.utils import canonicalize_name
from packaging.version import Version

from scoring.core.errors import InputError
from scoring.inputs import Source, Tree, listed
from scoring.inputs.trees import size_of
from scoring.sandbox import PACKAGES
from scoring.verifiers.programs.installing import copy_files

_SCHEMES = {"purelib": "", "platlib": "", "data": "", "scripts": "bin/"}
_FIRST_LINE = b"#!/usr/bin/env python3\n"


class _Wheel(NamedTuple):
    tree: Tree
    info: str
    """Its .dist-info folder."""
    project: str
    version: Version
    tags: frozenset[Tag]
    python: SpecifierSet
    requires: Sequence[Requirement]


def install_wheels(files: Mapping[str, Path], folder: Path, upload: Source) -> list[str]:
    """Gives the name and version of each project. Of a project's wheels, the one that fits best is used."""
    projects = defaultdict(list)
    size = count = 0
    for name, path in sorted(files.items()):
        tree = replace(upload, path=path, name=PurePosixPath(name).name).tree()
        size, count = size + sum(map(size_of, map(tree.content, tree.files))), count + len(tree.files)
        upload.budget.check_unpacked(upload.name, size, count)
        wheel = _read(tree)
        projects[wheel.project].append(wheel)
    tags = list(sys_tags())
    chosen = {project: _choose(wheels, tags) for project, wheels in projects.items()}
    for wheel in chosen.values():
        _check_requirements(wheel, chosen, "", set())
        try:
            _unpack(wheel, folder / PACKAGES)
        except (FileExistsError, IsADirectoryError, NotADirectoryError):
            raise InputError(f"{wheel.tree.name} has a file where there is already a folder.") from None
    return [f"{wheel.project} {wheel.version}" for wheel in chosen.values()]


def _read(tree: Tree) -> _Wheel:
    """Reads the metadata inside, since a browser may have changed the file's name."""
    infos = [name.partition("/")[0] for name in tree.files if re.fullmatch(r"[^/]+\.dist-info/WHEEL", name)]
    if len(infos) != 1 or f"{infos[0]}/METADATA" not in tree.files:
        raise InputError(f"{tree.name} is not a wheel, which has one .dist-info with WHEEL and METADATA.")
    built, about = (
        message_from_bytes(tree.files[f"{infos[0]}/{name}"].read_bytes()) for name in ("WHEEL", "METADATA")
    )
    try:
        return _Wheel(
            tree=tree,
            info=infos[0],
            project=canonicalize_name(str(about.get("Name", "")), validate=True),
            version=Version(str(about.get("Version", ""))),
            tags=frozenset(tag for text in built.get_all("Tag", []) for tag in parse_tag(str(text).strip())),
            python=SpecifierSet(str(about.get("Requires-Python", ""))),
            requires=[Requirement(str(text)) for text in about.get_all("Requires-Dist", [])],
        )
    except ValueError as error:
        raise InputError(f"{tree.name} has faulty metadata: {error}") from None


def _choose(wheels: Sequence[_Wheel], tags: Sequence[Tag]) -> _Wheel:
    names, python = listed([wheel.tree.name for wheel in wheels]), platform.python_version()
    if len({wheel.version for wheel in wheels}) > 1:
        raise InputError(f"There is more than one version of {wheels[0].project}: {names}. Keep one.")
    best = next((wheel for tag in tags for wheel in wheels if tag in wheel.tags), None)
    if best is None:
        theirs = listed(sorted({str(tag) for wheel in wheels for tag in wheel.tags}))
        raise InputError(
            f"{names} is for {theirs or 'no platform'}, and this machine has Python {python} on "
            f"{platform.system()} {platform.machine()}. Upload a wheel for that, or one for any platform."
        )
    if not best.python.contains(python.rstrip("+"), prereleases=True):
        raise InputError(f"{best.tree.name} needs Python {best.python}, and this machine has {python}.")
    return best


def _check_requirements(
    wheel: _Wheel, chosen: Mapping[str, _Wheel], extra: str, seen: set[tuple[str, str]]
) -> None:
    """Refuses a missing dependency, since a failed import would look like a rejection."""
    seen.add((wheel.project, extra))
    for need in wheel.requires:
        try:
            if need.marker and not need.marker.evaluate({"extra": extra}):
                continue
        except (ValueError, KeyError) as error:
            raise InputError(f"{wheel.tree.name} has faulty metadata: {error}") from None
        found = chosen.get(canonicalize_name(need.name))
        if not (found and need.specifier.contains(found.version, prereleases=True)):
            raise InputError(
                f"{wheel.tree.name} needs {need.name}{need.specifier}, which is not among the wheels. "
                "There is no network, so put every wheel in the wheels/ folder of an archive."
            )
        for wanted in need.extras:
            if (found.project, wanted) not in seen:
                _check_requirements(found, chosen, wanted, seen)


def _unpack(wheel: _Wheel, packages: Path) -> None:
    data, files = f"{wheel.info.removesuffix('.dist-info')}.data", {}
    for name in wheel.tree.files:
        match name.split("/", 2):
            case [top, scheme, inner] if top == data:
                if scheme in _SCHEMES:
                    files[_SCHEMES[scheme] + inner] = wheel.tree.content(name)
            case _:
                files[name] = wheel.tree.content(name)
    copy_files(files, packages)
    for script in (packages / name for name in files if name.startswith("bin/")):
        if (content := script.read_bytes()).startswith(b"#!python"):
            script.write_bytes(_FIRST_LINE + content.partition(b"\n")[2])
    for name, source in _console_scripts(wheel):
        (packages / "bin").mkdir(exist_ok=True)
        (packages / "bin" / name).write_bytes(_FIRST_LINE + source.encode())


def _console_scripts(wheel: _Wheel) -> Iterator[tuple[str, str]]:
    """The name and the source of each console script."""
    if not (path := wheel.tree.files.get(f"{wheel.info}/entry_points.txt")):
        return
    points = configparser.ConfigParser(delimiters="=", interpolation=None, strict=False)
    points.optionxform = str  # type: ignore[assignment, method-assign]
    try:
        points.read_string(path.read_text("utf-8", "replace"))
    except configparser.Error:
        raise InputError(f"{wheel.tree.name} has an entry_points.txt that cannot be read.") from None
    for name, value in points.items("console_scripts") if points.has_section("console_scripts") else ():
        target = re.match(r"([\w.]+)\s*:\s*(\w+)([\w.]*)", value)
        if not (target and re.fullmatch(r"\w[\w.+-]{0,60}", name)):
            raise InputError(f"{wheel.tree.name} has a faulty console script, {name[:80]!r}.")
        module, first, rest = target.groups()
        yield name, f"import sys\nfrom {module} import {first} as entry\nsys.exit(entry{rest}())\n"
