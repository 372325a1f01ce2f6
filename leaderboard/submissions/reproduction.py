"""The command and the files that reproduce a result, for a receipt, a case's page and a bug report."""

import json
import shlex

from django.urls import reverse

from leaderboard.atlases.models import AtlasVersion
from leaderboard.submissions.models import Run, Submission
from leaderboard.submissions.permissions import AtlasPermissions, is_open, metadata_in, open_case_count
from scoring.core.cases import Pool
from scoring.core.limits import Limits
from scoring.evaluation.registry import revision_of
from scoring.sandbox.packages import MANIFEST

PRIVATE_LIST, PATH_LIST, RECIPE = "private-cases.txt", "only.txt", "recipe.toml"
_STAND_IN = "SUBMISSION"
_QUOTAS = ("uploads_a_minute", "waiting_uploads", "entry_names", "challenge_kb", "challenges_a_day")
"""A site's limits that have no bearing on a result."""


def open_cases_name(version: AtlasVersion) -> str:
    return f"{version.atlas.slug}-v{version.number}.zip"


class Reproduction:
    """Judges a run again, or its `case` alone. With no run, it judges the reader's own file on that case.

    It names a submission's file and options only to those who may see them.
    """

    def __init__(
        self,
        permissions: AtlasPermissions,
        version: AtlasVersion,
        track: str,
        run: Run | None = None,
        case: str = "",
    ) -> None:
        self._permissions, self._version, self._run, self._case = permissions, version, run, case
        self.files: dict[str, str] = {}
        """The address of each file in the command that the reader can have."""
        self.advice: list[str] = []
        """Sentences that say what the command lacks. Words between backticks are code."""
        entry, options = self._entry(run.submission if run else None)
        atlas, flags = self._atlas_file()
        flags |= {"track": track if len(version.outline.tracks) > 1 else "", "case": case}
        limits, limit_flags = self._limits()
        flags |= limit_flags
        words = [
            "minrank",
            "score",
            *(f"./{name}" if name.startswith("-") else name for name in (atlas, entry)),
        ]
        if not case and Pool.PRIVATE in permissions.pools(version):
            words.append("--private")
        for name, value in flags.items():
            words += [f"--{name.replace('_', '-')}", value] if value else []
        for flag, values in (("--option", options), ("--rule", self._rules())):
            for name, value in values.items():
                words += [flag, f"{name}={value}"]
        self.command = " ".join([*limits, shlex.join(words)])

    def _entry(self, submission: Submission | None) -> tuple[str, dict[str, str]]:
        """The name of its file, and its options."""
        if submission and self._permissions.sees_file(submission):
            self.files[submission.file_name] = reverse("submission_file", args=[submission.pk])
            return submission.file_name, submission.options
        whose = "the entry\u2019s" if submission else "your"
        self.advice.append(f"Put {whose} file in place of `{_STAND_IN}`.")
        if submission and submission.packages:
            lines = " and ".join(
                f"`{tool} = {json.dumps(pins)}`" for tool, pins in submission.packages.items()
            )
            self.advice.append(f"It ran with packages, so make that a folder whose `{MANIFEST}` has {lines}.")
        if submission and submission.options:
            flags = " ".join(f"--option {name}=…" for name in submission.options)
            self.advice.append(f"Add `{flags}` as the entry had it, which only its owner sees.")
        return _STAND_IN, {}

    def _atlas_file(self) -> tuple[str, dict[str, str]]:
        """Its name, and the flags that have it read as the site read it."""
        version, run, atlas = self._version, self._run, self._permissions.atlas
        # Answers belong to the cases for which they were written. A program takes any.
        older = None
        if run and run.submission.made_for_id != version.pk and not atlas.kind.runs_programs:
            older = run.submission.made_for
        if open_case_count(atlas) == version.outline.cases and not older:
            return self._open_cases(), {}
        if self._case and atlas.kind.runs_programs and self._each_side_is_open():
            return self._open_cases(), {}
        if self._case and not atlas.kind.runs_programs and not (run and self._permissions.manages):
            self.advice.append("The file must answer the open cases alone, each by its id.")
            return self._open_cases(), {}

        if not self._permissions.manages:
            self.advice.append("Only the organisers have the atlas\u2019s files.")
        if version.outline.revision != version.revision:
            self.advice.append(
                "An earlier release of minrank read this atlas, and this one may read other cases."
            )
        source, options = self._source(version), version.options
        flags = options.without_split().as_text()
        for flag, name, needed in (
            ("only", PATH_LIST, options.only_file),
            ("recipe", RECIPE, options.recipe_text),
            ("private_cases", PRIVATE_LIST, version.outline.has_private_cases and not self._case),
        ):
            if needed:
                flags[flag] = self._kept(version, name, name)
        return source, flags | {"made_for": self._source(older) if older else ""}

    def _each_side_is_open(self) -> bool:
        """If not, the open cases may be refused as an atlas."""
        cases, atlas = metadata_in(self._version.pack).distinct, self._permissions.atlas
        sides = {side for case in cases if is_open(atlas, case) for side in case.side_names}
        return sides >= set(self._version.outline.side_names)

    def _open_cases(self) -> str:
        name = open_cases_name(self._version)
        self.files[name] = reverse("open_cases", args=[self._permissions.atlas.slug])
        return name

    def _source(self, version: AtlasVersion) -> str:
        return self._kept(version, "source", version.source_name)

    def _kept(self, version: AtlasVersion, part: str, name: str) -> str:
        if self._permissions.manages:
            self.files[name] = reverse(
                "version_file", args=[self._permissions.atlas.slug, version.number, part]
            )
        return name

    def _rules(self) -> dict[str, str]:
        version = self._version
        if version.outline.revision == revision_of(version.outline.kind):
            # From the open answers alone, a kind might infer other rules.
            is_part = (
                open_cases_name(version) in self.files and not self._permissions.atlas.kind.runs_programs
            )
            return dict(version.rules_in_force if is_part else version.rules)
        # Read again today, its file might bring rules that this version never had.
        return {**self._permissions.atlas.kind.default_rules, **version.rules_in_force}

    def _limits(self) -> tuple[list[str], dict[str, str]]:
        """Variables, and the flags that it takes to override a limit that the atlas states."""
        outline, today = self._version.outline, self._permissions.atlas.limits
        had = self._run.conditions["limits"] if self._run else outline.limits_in_force(today).model_dump()
        usual = outline.limits_in_force(Limits()).model_dump()
        changed = {
            name: str(value)
            for name, value in had.items()
            if value != usual.get(name) and name not in _QUOTAS
        }
        named = {"program_seconds": "timeout", "program_memory_mb": "memory"}
        flags = {flag: changed.pop(name, "") for name, flag in named.items() if name in outline.limits}
        return [f"MINRANK_LIMIT_{name.upper()}={value}" for name, value in changed.items()], flags
