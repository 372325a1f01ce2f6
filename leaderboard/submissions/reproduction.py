"""The command and the files that reproduce a run's result."""

import shlex

from django.urls import reverse

from leaderboard.atlases.models import AtlasVersion
from leaderboard.submissions.models import Run
from leaderboard.submissions.permissions import AtlasPermissions, open_case_count
from scoring.core.cases import Pool
from scoring.core.limits import Limits
from scoring.evaluation.registry import revision_of

PRIVATE_LIST, PATH_LIST, RECIPE = "private-cases.txt", "only.txt", "recipe.toml"


def open_cases_name(version: AtlasVersion) -> str:
    return f"{version.atlas.slug}-v{version.number}.zip"


def case_command(version: AtlasVersion, track: str, case_id: str) -> str:
    """Judges one open case again, from the download of the open cases."""
    words = ["minrank", "score", _as_path(open_cases_name(version)), "SUBMISSION", "--case", case_id]
    if track != version.outline.tracks[0]:
        words += ["--track", track]
    for name, value in version.rules.items():
        words += ["--rule", f"{name}={value}"]
    return shlex.join(words)


def _as_path(name: str) -> str:
    return f"./{name}" if name.startswith("-") else name


class Reproduction:
    """Its command names the submission's file and options, so that is for those who see the submission."""

    def __init__(self, run: Run, permissions: AtlasPermissions) -> None:
        self.isolation = {None: "no program ran", True: "bubblewrap", False: "none"}[run.isolated]
        self.files: dict[str, str] = {}
        """The address of each file in the command that the reader can have."""
        self.kept_cases = run.version.outline.revision != run.version.revision
        """Whether an earlier release read the version's file, in which the command may find other cases."""
        self._permissions = permissions
        self.command = self._command(run) if permissions.sees_file(run.submission) else ""

    def _command(self, run: Run) -> str:
        version, submission = run.version, run.submission
        self.files[submission.file_name] = reverse("submission_file", args=[submission.pk])
        source, flags = self._atlas_file(run)
        flags["track"] = run.track if len(version.outline.tracks) > 1 else ""
        words = ["minrank", "score"]
        words += map(_as_path, (source, submission.file_name))
        if Pool.PRIVATE in self._permissions.pools(version):
            words.append("--private")
        for name, value in flags.items():
            if value:
                words += [f"--{name.replace('_', '-')}", value]
        rules = version.rules
        if version.outline.revision != revision_of(version.outline.kind):
            # Read again today, its file might bring rules that this version never had.
            rules = {**self._permissions.atlas.kind.default_rules, **version.rules_in_force}
        for flag, values in (("--option", submission.options), ("--rule", rules)):
            for name, value in values.items():
                words += [flag, f"{name}={value}"]
        usual = Limits().model_dump()
        limits = [
            f"MINRANK_LIMIT_{name.upper()}={value}"
            for name, value in run.conditions["limits"].items()
            if value != usual.get(name)
        ]
        return " ".join([*limits, shlex.join(words)])

    def _atlas_file(self, run: Run) -> tuple[str, dict[str, str]]:
        """Its name, and the flags that have it read as the site read it."""
        version, made_for, atlas = run.version, run.submission.made_for_id, self._permissions.atlas
        rebound = made_for != version.pk and not atlas.kind.runs_programs
        if open_case_count(atlas) == version.outline.cases and not rebound:
            name = open_cases_name(version)
            self.files[name] = reverse("open_cases", args=[atlas.slug])
            return name, {}
        source, options = self._source(version), version.options
        flags = options.without_split().as_text()
        for flag, name, needed in (
            ("only", PATH_LIST, options.only_file),
            ("recipe", RECIPE, options.recipe_text),
            ("private_cases", PRIVATE_LIST, version.outline.has_private_cases),
        ):
            if needed:
                flags[flag] = self._kept(version, name, name)
        return source, flags | {"made_for": self._source(run.submission.made_for) if rebound else ""}

    def _source(self, version: AtlasVersion) -> str:
        return self._kept(version, "source", f"v{version.number}-{version.file_name}")

    def _kept(self, version: AtlasVersion, part: str, name: str) -> str:
        if self._permissions.manages:
            self.files[name] = reverse(
                "version_file", args=[self._permissions.atlas.slug, version.number, part]
            )
        return name
