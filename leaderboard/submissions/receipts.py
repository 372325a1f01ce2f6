"""What it takes to get a run's result again."""

import shlex

from django.urls import reverse

from leaderboard.atlases.models import AtlasVersion
from leaderboard.submissions.models import Run
from leaderboard.submissions.visibility import Reader, open_case_count
from scoring.cases import Pool
from scoring.limits import Limits

PRIVATE_LIST, PATH_LIST = "private-cases.txt", "only.txt"


def open_cases_name(version: AtlasVersion) -> str:
    return f"{version.atlas.slug}-v{version.number}.zip"


class Receipt:
    """Its command names the upload's file and options, so that is for those who see the upload."""

    def __init__(self, run: Run, reader: Reader) -> None:
        self.isolation = {None: "no program ran", True: "bubblewrap", False: "none"}[run.isolated]
        self.files: dict[str, str] = {}
        """The address of each file in the command that the reader can have."""
        self._reader = reader
        self.command = self._command(run) if reader.sees_upload(run.submission) else ""

    def _command(self, run: Run) -> str:
        version, upload, atlas = run.version, run.submission, self._reader.atlas
        self.files[upload.file_name] = reverse("submission_file", args=[upload.pk])
        flags = {"track": run.track if len(version.outline.tracks) > 1 else ""} | upload.options
        rebound = upload.asked_id != version.pk and not atlas.kind.runs_programs
        if open_case_count(atlas) == version.outline.cases and not rebound:
            source = open_cases_name(version)
            self.files[source] = reverse("open_cases", args=[atlas.slug])
        else:
            source = self._source(version)
            flags |= {
                "root": version.root,
                "only": self._kept(version, PATH_LIST, PATH_LIST) if version.lists_paths else version.only,
                "private_cases": self._kept(version, PRIVATE_LIST, PRIVATE_LIST)
                if version.outline.pools
                else "",
                "made_for": self._source(upload.asked) if rebound else "",
            }
        usual = Limits().model_dump()
        limits = {name: value for name, value in run.conditions["limits"].items() if value != usual.get(name)}
        paths = [f"./{name}" if name.startswith("-") else name for name in (source, upload.file_name)]
        return " ".join(
            [
                *(f"MINRANK_LIMIT_{name.upper()}={value}" for name, value in limits.items()),
                shlex.join(["minrank", "score", *paths]),
                *(["--private"] if Pool.PRIVATE in self._reader.pools(version) else []),
                *(
                    f"--{name.replace('_', '-')} {shlex.quote(value)}"
                    for name, value in flags.items()
                    if value
                ),
                *(f"--rule {shlex.quote(f'{name}={value}')}" for name, value in version.rules.items()),
            ]
        )

    def _source(self, version: AtlasVersion) -> str:
        return self._kept(version, "source", f"v{version.number}-{version.file_name}")

    def _kept(self, version: AtlasVersion, part: str, name: str) -> str:
        if self._reader.manages:
            self.files[name] = reverse("version_file", args=[self._reader.atlas.slug, version.number, part])
        return name
