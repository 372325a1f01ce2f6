"""Fetches the pip and npm packages that a program names, on the machine of whoever submits it.

No code of a package runs here. Only wheels are taken, npm's scripts are off, and both tools start in an empty
folder, so that they obey no project's files.
"""

import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BaseModel, Field

from scoring.errors import InputError
from scoring.inputs import Source, Tree, decode, listed, read_json, validate

MANIFEST, WHEELS, NODE_MODULES = "minrank.toml", "wheels", "node_modules"
_PIP = re.compile(r"([a-z\d][\w.-]*)(\[[\w,. -]+\])?( ?[<>=!~]=? ?[\w.*+!]+,?)*", re.ASCII | re.IGNORECASE)
_NPM = re.compile(
    r"((?:@[a-z\d][\w.-]*/)?[a-z\d][\w.-]*)(@[\w^~<>=*][\w.^~<>=*+| -]*)?", re.ASCII | re.IGNORECASE
)
_FETCH_SECONDS = 600
# Even with --only-binary, pip builds a dependency that a wheel names by its address. A build needs a process.
_PIP_WITHOUT_BUILDS = """
import runpy, sys
def refuse(event, arguments):
    if event == "subprocess.Popen":
        raise PermissionError("only wheels are fetched, and nothing is built")
sys.addaudithook(refuse)
runpy.run_module("pip", run_name="__main__")
"""


def _like(pattern: re.Pattern[str], example: str) -> AfterValidator:
    def check(text: str) -> str:
        if len(text) > 200 or not pattern.fullmatch(text):
            raise ValueError(f"Give a name in the registry and optionally a version, such as {example}")
        return text

    return AfterValidator(check)


def _project(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


class Packages(BaseModel, frozen=True, strict=True):
    pip: Annotated[list[Annotated[str, _like(_PIP, "tomlkit==0.13.2")]], Field(max_length=100)] = []
    npm: Annotated[list[Annotated[str, _like(_NPM, "smol-toml@1.3.1")]], Field(max_length=100)] = []

    def versions(self, files: Mapping[str, Path]) -> dict[str, str]:
        """The version of each named package among a program's files. It is empty for one that is missing."""
        wheels = (PurePosixPath(name).name.split("-") for name in files if name.lower().endswith(".whl"))
        found = {_project(parts[0]): parts[1] for parts in wheels if len(parts) > 1}
        versions = {name: found.get(_project(name), "") for name in _names(_PIP, self.pip)}
        for name in _names(_NPM, self.npm):
            about = files.get(place := f"{NODE_MODULES}/{name}/package.json")
            stated = about and validate(_NodePackage, read_json(about.read_bytes(), place, 100), place)
            versions[name] = stated.version if stated else ""
        return versions

    def check_fetched(self, files: Mapping[str, Path]) -> None:
        if missing := [name for name, version in self.versions(files).items() if not version]:
            raise InputError(
                f"{MANIFEST} names {listed(missing)}, which the upload lacks. A site fetches nothing: "
                "send the folder with minrank submit, which fetches the packages on your machine."
            )


class _NodePackage(BaseModel):
    version: Annotated[str, Field(max_length=100)]


def _names(pattern: re.Pattern[str], requirements: Collection[str]) -> list[str]:
    return [match[1] for each in requirements if (match := pattern.match(each))]


class Bundle(NamedTuple):
    """What to submit."""

    path: Path
    name: str
    versions: Mapping[str, str] = {}

    @property
    def packages(self) -> str:
        return ", ".join(f"{name} {version}" for name, version in self.versions.items())

    @property
    def version(self) -> str:
        """A label for the submission, which has room for 40 characters."""
        label = next(iter(self.versions.values())) if len(self.versions) == 1 else self.packages
        return label if len(label) <= 40 else f"{label[:39]}…"


def with_packages(source: Source, more: Packages | None = None) -> Bundle:
    """The program with the packages that its manifest or `more` names. With none, it is left as it is."""
    try:
        files, named = _program(source.tree())
    except InputError:
        if more and (more.pip or more.npm):
            raise
        return Bundle(source.path, source.name)  # Scoring it will say what is wrong, if anything is.
    if more:
        named = Packages(pip=named.pip + more.pip, npm=named.npm + more.npm)
    return bundle(files, named, source) or Bundle(source.path, source.name)


def _program(tree: Tree) -> tuple[Mapping[str, Path], Packages]:
    for top in tree.wrappers():
        files = tree.under(top)
        if manifest := next((name for name in files if name.lower() == MANIFEST), None):
            return files, validate(Packages, manifest_document(files[manifest]), MANIFEST)
    return tree.files, Packages()


def manifest_document(path: Path) -> dict[str, Any]:
    text = decode(path.read_bytes(), MANIFEST)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{MANIFEST} is not valid TOML: {error}.") from None


def bundle(files: Mapping[str, Path], packages: Packages, source: Source) -> Bundle | None:
    """None if no package is named. Packages that are all among the files already are not fetched again."""
    if not (versions := packages.versions(files)):
        return None
    if not all(versions.values()):
        own = {name: path for name, path in files.items() if not name.startswith(f"{NODE_MODULES}/")}
        files = (own if packages.npm else dict(files)) | _fetch(packages, Path(mkdtemp(dir=source.scratch)))
    path = write_zip(files, Path(mkdtemp(dir=source.scratch), "bundle"))
    return Bundle(path, f"{PurePosixPath(source.name).stem}.zip", packages.versions(files))


def _fetch(packages: Packages, folder: Path) -> dict[str, Path]:
    if packages.pip:
        flags = (
            "--only-binary=:all:",
            "--quiet",
            "--no-input",
            "--disable-pip-version-check",
            "--dest",
            WHEELS,
        )
        pip = sys.executable, "-I", "-c", _PIP_WITHOUT_BUILDS
        _run("pip", [*pip, "download", *flags, *packages.pip], folder)
    if packages.npm:
        if not (npm := shutil.which("npm")):
            raise InputError(f"npm is needed to fetch {listed(packages.npm)}, and is not installed.")
        # A dependency that lies in a git repository would have its scripts run all the same.
        flags = "--ignore-scripts", "--git=false", "--no-bin-links", "--no-audit", "--no-fund", "--no-save"
        _run("npm", [npm, "install", *flags, "--loglevel=error", f"--prefix={folder}", *packages.npm], folder)
    found = (path for top in (WHEELS, NODE_MODULES) for path in (folder / top).rglob("*"))
    return {
        path.relative_to(folder).as_posix(): path
        for path in found
        if path.is_file() and not path.is_symlink()
    }


def _run(tool: str, argv: list[str], folder: Path) -> None:
    try:
        done = subprocess.run(
            argv,
            cwd=folder,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_FETCH_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"{tool} did not fetch the packages within {_FETCH_SECONDS} seconds.") from None
    if done.returncode:
        # The reason may be published, and the address of a private registry should not be.
        said = re.sub(r"\w+://\S+", "…", done.stderr).replace(os.fspath(folder), ".")
        lines = [line.strip() for line in said.splitlines() if re.match("ERROR|npm (error|ERR!) ", line)]
        reason = " ".join(
            [line for line in lines if "complete log" not in line][:3] or said.splitlines()[-1:]
        )
        raise InputError(f"{tool} could not fetch the packages. {reason[:500]}")


def write_zip(files: Mapping[str, Path], path: Path) -> Path:
    """The same files always give the same bytes. Hidden files, which may hold secrets, are left out."""
    with zipfile.ZipFile(path, "w") as archive:
        for name in sorted(files):
            if "/." not in f"/{name}":
                archive.writestr(zipfile.ZipInfo(name), files[name].read_bytes(), zipfile.ZIP_DEFLATED, 1)
    return path
