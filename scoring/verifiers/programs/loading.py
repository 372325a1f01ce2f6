"""Works out what an uploaded verifier is, then installs and builds it."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from scoring.atlas.outline import EXERCISE
from scoring.core.errors import InputError
from scoring.core.languages import LANGUAGES, Language, language_of
from scoring.core.limits import KB
from scoring.inputs import Source, Tree, listed
from scoring.kind import Context
from scoring.sandbox import PACKAGES, PYTHON, Command, Function, Program, find_command, path_warning
from scoring.sandbox.packages import MANIFEST, NODE_MODULES, Packages, submitted_tree
from scoring.verifiers.artifacts import OUTPUTS_ONLY, AtlasFacts
from scoring.verifiers.programs.bytecode import compile_packages
from scoring.verifiers.programs.file_types import (
    check_platform,
    inspect_python,
    interpreter_of,
    is_executable,
)
from scoring.verifiers.programs.installing import find_wheels, install, normalise_files, run_build
from scoring.verifiers.programs.manifest import Manifest, read_manifest, split_command
from scoring.verifiers.programs.sources import build_source
from scoring.verifiers.rules.verdicts import VerifierCommand
from scoring.verifiers.self_reported import SelfReportedRecord, looks_like_record, read_record

_ENTRY = "verifier.py"
_ON_STDIN = "the case on standard input"


class Verifier(NamedTuple):
    program: Program
    form: str
    """How it is run, in a sentence or two for its owner."""
    script: str = ""
    """For a Python script, the path by which a command would name it. It may be run under another."""
    warning: str = ""
    """That its command runs another file than its owner probably meant."""


Submission = Verifier | SelfReportedRecord


class _Plan(NamedTuple):
    files: Mapping[str, Path]
    manifest: Manifest = Manifest()
    entry: str = ""
    """The main file, where neither a command nor the manifest says what to run."""
    name: str = ""
    """What its owner calls the main file."""
    top: str = ""
    """The folder of the upload that holds `files`."""
    lone: bool = False
    """Whether the main file is all that its owner wrote."""


def is_record(tree: Tree, command: str) -> bool:
    """Whether an upload states results, and has nothing to run."""
    return not command.strip() and len(tree.files) == 1 and looks_like_record(*next(iter(tree.files.items())))


def read_upload(source: Source, context: Context) -> Submission:
    command = context.options.get("command", "").strip()
    argv = split_command(command) if command else ()
    if is_record(tree := submitted_tree(source, command), command):
        [(name, path)] = tree.files.items()
        return read_record(name, path, context.limits)

    on_stdin = EXERCISE in context.atlas.outline.features
    plan, folder = _plan(tree, argv, "main.py" if on_stdin else _ENTRY), context.scratch / "program"
    if on_stdin:
        _check_size(plan, source.name, context)
    plan.manifest.check_fetched(plan.files)
    wheels = find_wheels(plan.files, plan.entry)
    own = {name: path for name, path in plan.files.items() if name not in wheels}
    install(own, folder, tree.within(plan.top).empty_folders)
    installed = []
    if wheels:
        from scoring.verifiers.programs.wheels import install_wheels  # `packaging` is slow to import.

        installed = install_wheels({name: plan.files[name] for name in wheels}, folder, source)
        compile_packages(folder / PACKAGES, context)
    normalise_files(folder)
    manifest = plan.manifest
    if manifest.command and not argv:
        argv = split_command(manifest.command)
    if manifest.build:
        run_build(folder, manifest.build, source, context)

    if language := _language(plan, folder, on_stdin=on_stdin):
        verifier = _compiled(language, plan, source, context, on_stdin=on_stdin)
    else:
        verifier = _verifier(plan, argv, folder, on_stdin=on_stdin)
    program, form, main_script, _ = _persistent(verifier.program) if manifest.persistent else verifier
    program = replace(program, reserves_freely=True) if on_stdin else program
    if OUTPUTS_ONLY in context.atlas.outline.features:
        form = re.sub(r" Exit code \d+ accepts\.|, and a true result accepts", "", form)
    runs = warning = ""
    if isinstance(program, Command):
        check_platform(program.argv[0], [folder, folder / PACKAGES / "bin"])
        if not (main_script or language):
            runs, warning = _what_runs(program, context)
    elif manifest.accept_returncode:
        raise InputError(f"{MANIFEST} sets accept_returncode, but a function has no exit code.")
    installed += map(" ".join, Packages(npm=manifest.npm).versions(plan.files).items())
    steps = [f"Installed {listed(installed)}." if installed else "", "Built." if manifest.build else ""]
    return Verifier(
        program, " ".join(filter(None, [*steps, form, runs, tree.omissions])), main_script, warning
    )


def _check_size(plan: _Plan, name: str, context: Context) -> None:
    most = AtlasFacts.read(context.atlas.prepared()).source_kb
    if 0 < most * KB < sum(plan.files[each].stat().st_size for each in _own_files(plan.files)):
        raise InputError(f"{name} is larger than this problem's limit of {most:,} KB for source code.")


def _what_runs(command: Command, context: Context) -> tuple[str, str]:
    """Names the machine's file that a command starts, and warns if its owner would expect another."""
    word, folder = command.argv[0], command.folder
    found = find_command(word, folder, isolated=context.isolated)
    if found and found.is_relative_to(folder) and (interpreter := interpreter_of(found)):
        word, found = interpreter, find_command(interpreter, folder, isolated=context.isolated)
    if not found or "/" in word or found.is_relative_to(folder):
        return "", ""
    if context.local or found.parent == Path("/usr/bin"):
        file = str(found)
    else:
        file = "the site's Python" if found == PYTHON else "from a toolchain of the site's"
    if (folder / word).is_file():
        warning = f"{word} is {file}, and not your file of that name. To run yours, write ./{word}"
    else:
        warning = path_warning(word, found) if context.local else ""
    return f"{word} is {file}.", warning


def _plan(tree: Tree, argv: tuple[str, ...], main: str) -> _Plan:
    """Which files the program has, and what is known of how to run it before it is built.

    `main` is the name of the file that runs, among several.
    """
    tops = tree.wrappers()
    manifests = [name for name in tree.files if PurePosixPath(name).name.lower() == MANIFEST]
    at_top = next((name for name in manifests if name.rpartition("/")[0] in tops), None)
    # One that lies deeper may belong to something else, so it only counts when nothing else says what to do.
    if path := at_top or (manifests and not argv and not tree.find(main) and tree.find(MANIFEST)):
        manifest, files = read_manifest(tree.files[path]), tree.under(top := path.rpartition("/")[0])
        if argv or manifest.command or manifest.function:
            return _Plan(files, manifest, top=top)
        if entry := Tree(tree.name, files).find(main):
            return _Plan(files, manifest, entry, entry, top)
        lone = _lone({name: each for name, each in files.items() if name.lower() != MANIFEST})
        if lone and not manifest.build:
            return lone._replace(manifest=manifest, top=top)
        raise InputError(f"{MANIFEST} has neither a command nor a function, and there is no {main}.")
    if argv:
        return _Plan(tree.under(top := _starting_folder(tree, argv)), top=top)

    files = tree.under(tops[-1])
    if not _own_files(files):
        raise InputError(
            f"{tree.name} has packages and nothing that says how to run them. "
            "Give a command, such as: python3 -m the_package {path}"
        )
    if lone := _lone(files):
        return lone
    if name := tree.find(main) or "":
        # A package is not a mere wrapper: its modules import each other by its name.
        home = next(top for top in reversed(tops) if not top or f"{top}/__init__.py" not in tree.files)
        return _Plan(tree.under(home), entry=name.removeprefix(home).lstrip("/"), name=name, top=home)
    raise InputError(
        f"{tree.name} holds no {main}, only {listed(sorted(tree.files))}. "
        f"Name the main file {main}, add a {MANIFEST}, or give the command that runs it."
    )


def _own_files(files: Mapping[str, Path]) -> list[str]:
    wheels = find_wheels(files, "")
    return [name for name in files if name not in wheels and not name.startswith(f"{NODE_MODULES}/")]


def _lone(files: Mapping[str, Path]) -> _Plan | None:
    """None unless there is one file, apart from packages and hidden files."""
    own = _own_files(files)
    if len(visible := [name for name in own if "/." not in f"/{name}"] or own) != 1:
        return None
    [name] = visible
    # Under its own name, a file called json.py would be imported in place of the module that it wants.
    entry = _ENTRY if name.lower().endswith(".py") else PurePosixPath(name).name
    kept = {entry if each == name else each: path for each, path in files.items()}
    return _Plan(kept, entry=entry, name=name, lone=True)


def _language(plan: _Plan, folder: Path, *, on_stdin: bool) -> Language | None:
    """That of a lone source file. Where cases come by path, Python and #! have their own ways."""
    language = language_of(plan.entry) if plan.lone else None
    is_built = language and language.build and not is_executable(folder / plan.entry)
    return language if on_stdin or is_built else None


def _compiled(
    language: Language, plan: _Plan, upload: Source, context: Context, *, on_stdin: bool
) -> Verifier:
    folder = context.scratch / "program"
    argv = build_source(language, folder / plan.entry, plan.name, upload, context)
    argv, code = argv if on_stdin else [*argv, "{path}"], plan.manifest.accept_returncode
    given = _ON_STDIN if on_stdin else f"the case's path as its argument. Exit code {code} accepts"
    # A runtime's stacks and heap are mostly never touched, and an allocation that fails looks like a crash.
    command = VerifierCommand(folder, tuple(argv), code, reserves_freely=True)
    return Verifier(command, f"Run as {language.name}, with {given}.")


def _verifier(plan: _Plan, argv: tuple[str, ...], folder: Path, *, on_stdin: bool) -> Verifier:
    entry, name, code = plan.entry, plan.name, plan.manifest.accept_returncode
    if argv:
        command = VerifierCommand(folder, argv, code)
        given = "the case's path" if command.takes_path else _ON_STDIN
        return Verifier(command, f"Run by its command, with {given}. Exit code {code} accepts.")
    as_function = "Run as a function: {} gets the case's path, and a true result accepts."
    if plan.manifest.function:
        function = plan.manifest.find_function(folder, _ENTRY)
        return Verifier(function, as_function.format(function.attribute))

    as_script = f"Run as a script, with the case's path as its argument. Exit code {code} accepts."
    if not (folder / entry).is_file():
        raise InputError(f"The build removed {name}.")
    if on_stdin and (entry.lower().endswith(".py") or is_executable(folder / entry)):
        argv = ("python3", entry) if entry.lower().endswith(".py") else (f"./{entry}",)
        return Verifier(VerifierCommand(folder, argv, code), f"Run as a script, with {_ON_STDIN}.")
    if entry.lower().endswith(".py"):
        found = inspect_python(folder / entry, name)
        script = entry if name.endswith(entry) else name
        if not found.is_function:
            return Verifier(VerifierCommand(folder, ("python3", entry, "{path}"), code), as_script, script)
        form = as_function.format("verify")
        if found.has_main:
            form += (
                f" To run it as a script instead, give the command: python3 {shlex.quote(script)} {{path}}"
            )
        return Verifier(Function(folder, entry, name), form)
    if is_executable(folder / entry):
        return Verifier(VerifierCommand(folder, (f"./{entry}", "{path}"), code), as_script)
    extensions = ", ".join(each.extensions[0] for each in LANGUAGES)
    raise InputError(
        f"{name} is not a source file ({extensions}), a script that starts with #!, or an executable. "
        f"Give the command that runs it, or put it in an archive with a {MANIFEST} that builds it."
    )


def _persistent(program: Program) -> Verifier:
    program = replace(program, persistent=True)
    if isinstance(program, Function):
        form = f"{program.attribute} gets each case's path in one process, and a true result accepts."
        return Verifier(program, f"Run as a persistent function: {form}")
    if any(f"{{{name}}}" in word for name in ("path", "family", "anchor") for word in program.argv):
        raise InputError(
            f"{MANIFEST} sets persistent, so the program starts once and reads each case from standard input "
            "as a line of JSON. Give a function, or a command with no {path}, {family} or {anchor}."
        )
    return Verifier(program, "Run as a persistent command, which answers a line of JSON for each case.")


def _starting_folder(tree: Tree, argv: tuple[str, ...]) -> str:
    """A folder that merely wraps the files is stepped into, unless the command's words count on it."""
    wrappers = tree.wrappers()
    words = {str(PurePosixPath(word)) for word in argv}
    packages = {word.partition(".")[0] for word in argv}
    for names, known in ((words, tree.files), (words | packages, tree.folders)):
        for wrapper in reversed(wrappers):
            if any(f"{wrapper}/{name}".lstrip("/") in known for name in names):
                return wrapper
    return wrappers[-1]
