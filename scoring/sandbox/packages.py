"""Packs a submission, with the pip and npm packages that it names, on the machine of whoever submits it.

No code of a package runs here. Only wheels are taken, npm's scripts are off, and both tools start in an empty
folder, so that they obey no project's files.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BaseModel, Field

from scoring.core.errors import InputError
from scoring.inputs import Source, Tree, decode, listed, read_json, validate
from scoring.inputs.packing import write_zip

MANIFEST, WHEELS, NODE_MODULES = "minrank.toml", "wheels", "node_modules"
_PIP = re.compile(r"([a-z\d][\w.-]*)(\[[\w,. -]+\])?( ?[<>=!~]=? ?[\w.*+!]+,?)*", re.ASCII | re.IGNORECASE)
_NPM = re.compile(
    r"((?:@[a-z\d][\w.-]*/)?[a-z\d][\w.-]*)(@[\w^~<>=*][\w.^~<>=*+| -]*)?", re.ASCII | re.IGNORECASE
)
_WHEEL = re.compile(rf"(?:.*/)?{WHEELS}/([^/-]+)-([^/-]+)-[^/]*\.whl", re.IGNORECASE)
_UNPACKED_WHEEL = re.compile(r"(?:\.packages/)?([^/-]+)-([^/-]+)\.dist-info/METADATA")
_NODE_PACKAGE = re.compile(rf"(.*?/)??{NODE_MODULES}/((?:@[^/]+/)?[^/]+)/(.*)")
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
        return {each.name: each.version for each in self.among(files)}

    def pinned(self, versions: Mapping[str, str]) -> dict[str, list[str]]:
        """By tool, the requirements that fetch exactly these versions, as a manifest has them."""
        pins: dict[str, list[str]] = {}
        for each in self.among({}):
            extras = "".join(re.findall(r"\[.*\]", each.requirement))
            sign = "@" if each.tool == "npm" else "=="
            pins.setdefault(each.tool, []).append(f"{each.name}{extras}{sign}{versions[each.name]}")
        return pins

    def check_fetched(self, files: Mapping[str, Path]) -> None:
        found = list(self.among(files))
        advice = "A site fetches nothing: send the folder with minrank submit, which fetches on your machine."
        if missing := [each.name for each in found if not each.version]:
            raise InputError(f"{MANIFEST} names {listed(missing)}, which the upload lacks. {advice}")
        for each in found:
            for place, version in each.copies.items():
                if each.admits(version) is False:
                    raise InputError(
                        f"{each.requirement} is asked for, but {place} is version {version}. "
                        "Remove that, or change the pin."
                    )

    def among(self, files: Mapping[str, Path]) -> Iterator["_Found"]:
        paths = [path for path in files if path.lower().endswith((".whl", "/metadata", "/package.json"))]
        for requirement in self.pip:
            name, copies, version = re.split(r"[^\w.-]", requirement)[0], {}, ""
            for path in paths:
                match = _WHEEL.fullmatch(path) or _UNPACKED_WHEEL.fullmatch(path)
                if match and _project(match[1]) == _project(name):
                    copies[path.removesuffix("/METADATA")] = match[2]
                    version = match[2] if match.re is _WHEEL else version
            yield _Found("pip", requirement, name, version, copies)
        for requirement in self.npm:
            name, copies = re.split(r"(?<=.)@", requirement)[0], {}
            for path in paths:
                if (match := _NODE_PACKAGE.fullmatch(path)) and match.group(2, 3) == (name, "package.json"):
                    about = validate(_NodePackage, read_json(files[path].read_bytes(), path, 100), path)
                    copies[path.removesuffix("/package.json")] = about.version
            yield _Found("npm", requirement, name, copies.get(f"{NODE_MODULES}/{name}", ""), copies)


class _NodePackage(BaseModel):
    version: Annotated[str, Field(max_length=100)]


class _Found(NamedTuple):
    """What a program's files hold of one named package."""

    tool: str
    requirement: str
    name: str
    version: str
    """That of the copy which lies where a fetched one would."""
    copies: Mapping[str, str]
    """By its place, the version of each copy that the program could load."""

    def admits(self, version: str) -> bool | None:
        """None if only the registry can tell."""
        wanted = self.requirement[len(self.name) :].rpartition("]")[2].removeprefix("@")
        try:
            return not wanted or (_npm_admits if self.tool == "npm" else _pip_admits)(wanted, version)
        except ValueError:
            return False


def _pip_admits(wanted: str, version: str) -> bool:
    from packaging.specifiers import SpecifierSet  # It is slow to import.

    return SpecifierSet(wanted).contains(version, prereleases=True)


def _npm_admits(wanted: str, version: str) -> bool | None:
    """None if `wanted` is no range, but a tag such as `next`."""
    import nodesemver  # It is slow to import.

    if nodesemver.valid_range(wanted, loose=True) is None:
        return None
    return bool(nodesemver.satisfies(version, wanted, loose=True))


class Bundle(NamedTuple):
    """What to submit."""

    path: Path
    name: str
    versions: Mapping[str, str] = {}
    omissions: str = ""
    """A sentence that names what was left out of it."""
    hidden: tuple[str, ...] = ()
    """The hidden files and folders at its top, if it was packed here."""
    command: str = ""
    """The one that was given, or else its manifest's."""

    @property
    def packages(self) -> str:
        return ", ".join(f"{name} {version}" for name, version in self.versions.items())

    @property
    def version(self) -> str:
        """A label for the submission, which has room for 40 characters."""
        label = next(iter(self.versions.values())) if len(self.versions) == 1 else self.packages
        return label if len(label) <= 40 else f"{label[:39]}…"


def submitted_tree(source: Source, command: str = "") -> Tree:
    """The files that are packed, and that a program runs among.

    A wheel stays whole. So does an archive that the command names, such as a jar.
    """
    whole = source.name.lower().endswith(".whl")
    with suppress(ValueError):
        whole |= source.name in {PurePosixPath(word).name for word in shlex.split(command)}
    return source.tree(unpacked=not whole, personal=False)


def pack(source: Source, command: str = "", more: Packages | None = None, *, to_send: bool = True) -> Bundle:
    """One file that holds the submission, and the packages that its manifest or `more` names.

    A file that needs no change is left as it is. So is a folder, unless it is `to_send`.
    """
    more, as_it_is = more or Packages(), Bundle(source.path, source.name)
    try:
        tree = submitted_tree(source, command)
    except InputError:
        if more.pip or more.npm or (to_send and source.path.is_dir()):
            raise
        return as_it_is  # Scoring it will say what is wrong, if anything is.
    top, stated = _manifest(tree)
    command, named = command or stated.command, Packages(pip=stated.pip + more.pip, npm=stated.npm + more.npm)
    if not (named.pip or named.npm or (to_send and (tree.left_out or source.path.is_dir()))):
        return as_it_is._replace(omissions=tree.omissions, command=command)
    own = tree.within(top if named.pip or named.npm else "")
    stem = source.name if source.path.is_dir() else PurePosixPath(source.name).stem
    made = bundle(own.files, named, f"{stem}.zip", source.scratch, own.empty_folders)
    hidden = {name.partition("/")[0] for name in own.files if name.startswith(".")}
    return made._replace(omissions=tree.omissions, hidden=tuple(sorted(hidden)), command=command)


class _Stated(Packages, frozen=True):
    command: str = ""


def _manifest(tree: Tree) -> tuple[str, _Stated]:
    """Its folder, and what it states. Scoring says what is wrong with one that cannot be read."""
    for top in tree.wrappers():
        files = tree.under(top)
        if manifest := next((name for name in files if name.lower() == MANIFEST), None):
            with suppress(InputError):
                return top, validate(_Stated, manifest_document(files[manifest]), MANIFEST)
            break
    return "", _Stated()


def manifest_document(path: Path) -> dict[str, Any]:
    text = decode(path.read_bytes(), MANIFEST)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{MANIFEST} is not valid TOML: {error}.") from None


def bundle(
    files: Mapping[str, Path], packages: Packages, name: str, scratch: Path, empty_folders: Iterable[str] = ()
) -> Bundle:
    """The same files always give the same bytes. A tool is not run if they hold all that it would fetch."""
    folder = Path(mkdtemp(dir=scratch))
    tools = {each.tool for each in packages.among(files) if not (each.version and each.admits(each.version))}
    if tools:
        files = _replacing(files, _fetch(packages, tools, folder))
    packages.check_fetched(files)
    contents = ((each, files[each].read_bytes()) for each in sorted(files))
    write_zip(folder / "bundle", chain(contents, ((f"{each}/", b"") for each in empty_folders)))
    return Bundle(folder / "bundle", name, packages.versions(files))


def _replacing(files: Mapping[str, Path], fetched: dict[str, Path]) -> dict[str, Path]:
    """A fetched package takes the place of the program's own copy, and of its wheels of another version."""
    wheels = {_project(match[1]): match[2] for match in map(_WHEEL.fullmatch, fetched) if match}
    modules = {match[2] for match in map(_NODE_PACKAGE.fullmatch, fetched) if match}

    def replaced(name: str) -> bool:
        if match := _NODE_PACKAGE.fullmatch(name):
            # npm's .bin has copies of the commands of the packages that were there.
            return bool(modules) and not match[1] and match[2] in {*modules, ".bin"}
        match = _WHEEL.fullmatch(name)
        return bool(match and wheels.get(_project(match[1]), match[2]) != match[2])

    return {name: files[name] for name in files if not replaced(name)} | fetched


def _fetch(packages: Packages, tools: set[str], folder: Path) -> dict[str, Path]:
    if "pip" in tools:
        pip = sys.executable, "-I", "-c", _PIP_WITHOUT_BUILDS
        quiet = "--quiet", "--no-input", "--disable-pip-version-check"
        download = "download", "--only-binary=:all:", "--dest", WHEELS
        _run("pip", [*pip, *download, *quiet, *packages.pip], folder)
    if "npm" in tools:
        if not (npm := shutil.which("npm")):
            raise InputError(f"npm is needed to fetch {listed(packages.npm)}, and is not installed.")
        # A dependency that lies in a git repository would have its scripts run all the same.
        flags = "--ignore-scripts", "--git=false", "--no-bin-links", "--no-audit", "--no-fund", "--no-save"
        # This makes it the project's folder. --prefix would too, but npm then drops its global configuration.
        (folder / "package.json").write_text("{}")
        here = "--workspaces=false", "--global=false", "--location=project"
        _run("npm", [npm, "install", *flags, *here, "--loglevel=error", *packages.npm], folder)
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
        errors = [line for line in lines if "complete log" not in line]
        reason = " ".join(errors[:3] or said.splitlines()[-1:])
        raise InputError(f"{tool} could not fetch the packages. {reason[:500]}")
