"""Reads the settings of a problem package, in the format's versions legacy, 2023-07 and 2025-09.

Each setting is obeyed, or refused by name, or said in a note if no verdict depends on it.
"""

import re
from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from typing import Any

from scoring.core.errors import InputError
from scoring.core.limits import KB, Limits
from scoring.inputs import decode, joined, listed, parents
from scoring.verifiers.artifacts import CHECKER_FILE
from scoring.verifiers.suites.matching import SuiteFiles
from scoring.verifiers.suites.yaml_values import YamlReader

PROBLEM_FILE = "problem.yaml"
LIMIT_KEYS = {
    "time_limit": "program_seconds",
    "memory": "program_memory_mb",
    "output": "output_mb",
    "compilation_time": "build_seconds",
    "compilation_memory": "build_memory_mb",
}
_CHECKER_LIMIT_KEYS = {
    "validation_time": "program_seconds",
    "validation_memory": "program_memory_mb",
    "validation_output": "output_mb",
}
_TIMING_KEYS = ("time_multiplier", "time_multipliers", "time_safety_margin", "time_resolution")
_VERSIONS = re.compile(r"legacy(-icpc)?|(2023-07|2025-09)(-draft)?|draft")
_CREDIT_KEYS = ("author", "credits", "source", "rights_owner", "license")
_PROBLEM_KEYS = (
    *("problem_format_version", "name", "uuid", "version", "source_url", "keywords", *_CREDIT_KEYS),
    *("type", "validation", "validator_flags", "limits", "constants", "embargo_until", "scoring", "grading"),
)
_FLAG_KEYS = ("output_validator_args", "output_validator_flags")
_POINTS_KEYS = (
    *("on_reject", "grading", "grader_flags", "accept_score", "reject_score", "range", "scoring"),
    *("max_score", "score_aggregation", "require_pass"),
)
_UNUSED_KEYS = (
    *("input_validator_args", "input_validator_flags", "input_visualizer_args", "output_visualizer_args"),
    *("hint", "description"),
)
_NEEDS = {
    "languages": "a choice of languages",
    "libraries": "libraries",
    "allow_file_writing": "a working folder that a program can write to",
    "validation_passes": "a multi-pass problem",
    "args": "arguments for the program",
    "static_validation_score": "a static validator",
    "static_validator_args": "a static validator",
}
_FILES_NEED = {
    r"include/.*": "included files",
    r"graders?/.*": "a custom grader",
    r"static_validators?/.*": "a static validator",
    r"data/.*\.interaction": "an interactive or multi-pass problem",
    r"data/.*\.files/.*": "files for the program to open",
    r"data/.*\.args": "arguments for the program",
}
_IN_PLACE_OF_SAMPLE = re.compile(r"(data/sample/.*)\.(?:out|(?:in|ans)\.(?:statement|download))")
_LARGEST_FILE = 256 * KB
# The format's own tools read YAML 1.1, in which these words are booleans.
_TRUE, _FALSE = ("true", "yes", "on"), ("false", "no", "off")
_INI_FILE = "domjudge-problem.ini"


class ProblemPackage:
    """Any of its files may be missing, so a plain folder is a package that states nothing."""

    def __init__(self, suite: SuiteFiles, limits: Limits) -> None:
        self._suite, self._documents = suite, dict[str, dict[str, Any]]()
        self._depth = limits.json_depth
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self.files_read: set[str] = set()
        self.constants: dict[str, str] = {}
        self._problem = problem = self._yaml(PROBLEM_FILE, _PROBLEM_KEYS)
        self.constants = {k: _text(v) for k, v in self._table(problem, "constants").items()}
        self._check_what_it_needs()
        self._warn_of_unused_files()
        stated = self._table(problem, "limits")
        self._check_keys(PROBLEM_FILE, stated, [*LIMIT_KEYS, *_CHECKER_LIMIT_KEYS, *_TIMING_KEYS, "code"])
        stated = self._judges_time_limit() | {k: v for k, v in stated.items() if v is not None}
        self.limits = self._limits(stated, LIMIT_KEYS, limits)
        self.checker_limits = self._limits(stated, _CHECKER_LIMIT_KEYS, limits)
        self.source_kb = int(self._limits(stated, {"code": "submission_mb"}, None).get("submission_mb", 0))
        if "time_limit" not in stated:
            self.notes.append(
                "No time limit is stated in the files, so the atlas's seconds for a case apply, or --timeout."
            )
        if timing := [key for key in _TIMING_KEYS if key in stated]:
            self.notes.append(f"No solution is timed, so these are not applied: {listed(timing)}.")
        if (until := _text(problem.get("embargo_until"))) > datetime.now(UTC).isoformat():
            self.warnings.append(f"{PROBLEM_FILE} has embargo_until {until[:30]}. Open the atlas no sooner.")

    @property
    def name(self) -> str:
        name = self._problem.get("name")
        return _text(name.get("en", next(iter(name.values()), "")) if isinstance(name, dict) else name)

    @property
    def credits(self) -> str:
        """Without email addresses."""
        found = ((key, re.sub(r" ?<[^<>]*>", "", _names(self._problem.get(key)))) for key in _CREDIT_KEYS)
        return " ".join(f"{key.replace('_', ' ').capitalize()}: {text}." for key, text in found if text)

    @property
    def has_points(self) -> bool:
        return "scoring" in _text(self._problem.get("type"))

    def flags(self, path: str) -> str | None:
        """The output validator's, for the input at this path. None if nothing states any."""
        stated = [self._problem.get("validator_flags"), self._setting(path, _FLAG_KEYS)]
        if any(isinstance(each, dict) for each in stated):
            raise self._unsupported(path, "a choice among output validators")
        return None if stated == [None, None] else _text(stated).strip()

    def has_full_feedback(self, path: str) -> bool:
        return _is_true(self._setting(path, ["full_feedback"]))

    def settings_not_applied(self) -> list[str]:
        """Among the files that were read so far."""
        keys = {key for document in self._documents.values() for key in document}
        return [key for key in (*_POINTS_KEYS, *_UNUSED_KEYS) if key in keys]

    def text(self, path: str) -> str:
        """With the package's constants in their places. Empty if there is no such file."""
        if path not in self._suite.paths:
            return ""
        self.files_read.add(path)
        if len(content := self._suite.read(path)) > _LARGEST_FILE:
            raise InputError(f"{self._suite.where(path)} is over the limit of {_LARGEST_FILE // KB} KB.")
        text = decode(content, self._suite.where(path))
        return re.sub(r"\{\{(\w+)\}\}", lambda found: self.constants.get(found[1], found[0]), text)

    def _setting(self, path: str, keys: Collection[str]) -> Any:
        """The case's own, or else that of the nearest group that has one."""
        folders = sorted({"", *parents(path)}, key=len)
        files = [joined(folder, name) for folder in folders for name in ("testdata.yaml", "test_group.yaml")]
        known = (*_FLAG_KEYS, *_POINTS_KEYS, *_UNUSED_KEYS, "full_feedback")
        documents = [self._yaml(each, known) for each in (*files, f"{path.rpartition('.')[0]}.yaml")]
        return next((each[key] for each in reversed(documents) for key in keys if key in each), None)

    def _yaml(self, path: str, known: Collection[str]) -> dict[str, Any]:
        if path in self._suite.paths and path not in self._documents:
            where = self._suite.where(path)
            document, *others = YamlReader(self.text(path), where, self._depth).documents() or [{}]
            if others:
                raise InputError(f"{where} has more than one document.")
            document = self._documents[path] = self._table({path: document}, path)
            self._check_keys(path, document, known)
            if document.get("grading") == "custom":
                raise self._unsupported(f"{path} has grading: custom, so it", "a custom grader")
        return self._documents.get(path, {})

    def _table(self, document: Mapping[str, Any], key: str) -> dict[str, Any]:
        if not isinstance(table := document.get(key) or {}, dict):
            raise InputError(f"{self._suite.tree.name}: {key} must have keys and values.")
        return table

    def _check_keys(self, path: str, document: Mapping[str, Any], known: Collection[str]) -> None:
        for key, value in document.items():
            if key in _NEEDS and value and _text(value).lower() not in ("all", *_FALSE):
                raise self._unsupported(f"{path} has {key}, so it", _NEEDS[key])
            if key not in known and key not in _NEEDS:
                raise InputError(f"{self._suite.where(path)} has the unknown key {key[:80]!r}.")

    def _unsupported(self, subject: str, what: str) -> InputError:
        return InputError(f"{self._suite.tree.name}: {subject} needs {what}, which minrank does not support.")

    def _check_what_it_needs(self) -> None:
        problem, paths = self._problem, self._suite.paths
        if not _VERSIONS.fullmatch(version := _text(problem.get("problem_format_version")) or "legacy"):
            raise self._unsupported(PROBLEM_FILE, f"the problem_format_version {version[:40]}")
        for key, known in (("type", ("pass-fail", "scoring")), ("validation", ("default", "custom"))):
            if others := [word for word in _words(problem.get(key)) if word not in known]:
                raise self._unsupported(PROBLEM_FILE, f"the {key} {others[0][:40]}")
        if any(self._table(problem, key).get("objective") == "min" for key in ("scoring", "grading")):
            raise self._unsupported(PROBLEM_FILE, "the objective min")
        is_package = PROBLEM_FILE in paths or any(path.startswith("data/secret/") for path in paths)
        for pattern, what in _FILES_NEED.items() if is_package else ():
            if found := [path for path in paths if re.fullmatch(pattern, path) and "/." not in path]:
                raise self._unsupported(f"It holds {found[0]}, so it", what)
        custom = ["validation: custom"] if "custom" in _words(problem.get("validation")) else []
        if self._ini("special_run") not in ("", "run"):
            raise self._unsupported(f"{_INI_FILE} has special_run, so it", "a script that runs the program")
        if self._ini("special_compare") not in ("", "compare"):
            custom.append(f"special_compare in {_INI_FILE}")
        # In the legacy version, a validator is used only if problem.yaml says so.
        pattern = r"output_validator/[^.]" if version.startswith("legacy") else r"output_validators?/[^.]"
        custom += [path for path in paths if re.match(rf"{pattern}|(check|checker)\.(cpp|cc|pas)$", path)]
        if custom and CHECKER_FILE not in paths:
            raise InputError(
                f"{self._suite.tree.name} has a custom output validator ({custom[0]}), which minrank does "
                f"not run. Put a {CHECKER_FILE} that does its work in the top folder."
            )
        if custom:
            self.notes.append(f"{CHECKER_FILE} takes the place of the output validator: {listed(custom)}.")

    def _warn_of_unused_files(self) -> None:
        paths = self._suite.paths
        if attached := [path for path in paths if path.startswith("attachments/")]:
            self.warnings.append(f"Attachments are not handed out, so link to them: {listed(attached)}.")
        matches = filter(None, map(_IN_PLACE_OF_SAMPLE.fullmatch, paths))
        if found := [each[0] for each in matches if f"{each[1]}.ans" in paths]:
            self.warnings.append(f"Samples are shown as judged, so these are not used: {listed(found)}.")

    def _judges_time_limit(self) -> dict[str, Any]:
        """The legacy version cannot state one, so DOMjudge and BAPCtools keep it in files of their own."""
        seconds = self.text(".timelimit").strip() or self._ini("timelimit")
        return {"time_limit": seconds} if seconds else {}

    def _ini(self, key: str) -> str:
        """Empty if DOMjudge's file has no value for it."""
        found = re.search(rf"^[ \t]*+{key}[ \t]*=([^;\n]*)", self.text(_INI_FILE), re.MULTILINE)
        return found[1].strip(" \t'\"") if found else ""

    def _limits(
        self, stated: Mapping[str, Any], keys: Mapping[str, str], site: Limits | None
    ) -> dict[str, float]:
        """By their names in `Limits`. Those that an organiser cannot set are at most the site's."""
        found = {}
        for key in filter(stated.__contains__, keys):
            try:
                value = getattr(Limits.model_validate({keys[key]: _text(stated[key])}), keys[key])
            except ValueError:
                what = f"{_text(stated[key])[:40]!r} cannot be the limit {key}"
                raise InputError(f"{self._suite.tree.name}: {what}.") from None
            if site and not keys[key].startswith("program_") and value > getattr(site, keys[key]):
                value = getattr(site, keys[key])
                self.warnings.append(
                    f"The limit {key} is cut to {value:g}: MINRANK_LIMIT_{keys[key].upper()}."
                )
            found[keys[key]] = value
        return found


def _text(value: Any) -> str:
    """A value, or a list's items."""
    if isinstance(value, list):
        return " ".join(map(_text, value))
    if isinstance(value, bytes):
        return value.decode()
    return "" if value is None or isinstance(value, dict) else str(value)


def _is_true(value: Any) -> bool:
    return _text(value).lower() in _TRUE


def _words(value: Any) -> list[str]:
    """Those of a text or a list, or a mapping's keys that are true."""
    if isinstance(value, dict):
        return [word for word in value if _is_true(value[word])]
    return _text(value).split()


def _names(value: Any) -> str:
    """Of one person or source, or of several."""
    value = value.get("authors", value) if isinstance(value, dict) else value
    several = value if isinstance(value, list) else [value]
    return ", ".join(_text(each.get("name") if isinstance(each, dict) else each) for each in several)
