"""Brings a site that has one atlas, and that nobody else uses, into line with a `board.toml`."""

import hashlib
import json
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import File
from django.db.models import QuerySet
from django.template import engines
from django.utils.text import slugify

import leaderboard
import scoring
from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.boards.standings import rebuild_standings
from leaderboard.datafolder import data_folder
from leaderboard.publishing.board_file import BoardFile, EntryTable
from leaderboard.services import moderation, submissions, versions
from leaderboard.services.atlases import apply_settings, save_atlas
from leaderboard.services.revisions import record_revisions
from leaderboard.submissions.admission import entry_name, entry_tags
from leaderboard.submissions.models import Run, Submission, Worker
from leaderboard.worker.process import WorkerProcess
from scoring.atlas.prepare import atlas_budget
from scoring.errors import InputError, ServerError
from scoring.evaluation.score import choose_track, submission_budget
from scoring.inputs import Source, name_of
from scoring.packages import Bundle, bundle, pack

_FETCHED_AT_ONCE = 4


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(facts: Any, files: Iterable[tuple[str, Path]] = ()) -> str:
    listing = sorted((name, file_digest(path)) for name, path in files)
    return hashlib.sha256(json.dumps([facts, listing], default=str, sort_keys=True).encode()).hexdigest()


def state_of(atlas: Atlas, more: Any) -> str:
    """Changes whenever the atlas's pages could, given that `more` holds the settings of the board."""
    folders = [Path(leaderboard.__path__[0]), Path(scoring.__path__[0]), *settings.STATICFILES_DIRS]
    folders += map(Path, engines["django"].template_dirs)
    code = [
        path for folder in folders for path in folder.rglob("*.*") if path.suffix != ".pyc" and path.is_file()
    ]
    runs = atlas.version.runs.order_by("pk").values_list("pk", "results", "submission__withdrawn")
    return fingerprint([more, atlas.live_version_id, list(runs)], ((path.name, path) for path in code))


class BoardBuilder:
    def __init__(self, board: BoardFile, folder: Path, scratch: Path, say: Callable[[str], None]) -> None:
        """Paths in `board` are relative to `folder`."""
        self._board, self._folder, self._scratch, self._say = board, folder, scratch, say
        # It has no name, since the entries are the work of others.
        self._owner = User.objects.get_or_create(username="", defaults={"is_superuser": True})[0]
        self.unscored: list[tuple[str, str]] = []
        """The name of each entry that is not on the board, and the reason."""

    def load_atlas(self, **read_options: str) -> Atlas:
        """`read_options` are those of the table's that may name a file, with that file's text."""
        board, table = self._board, self._board.atlas
        atlas = Atlas.objects.first() or Atlas()
        shown: dict[str, Any] = {
            "title": board.title,
            "slug": slugify(board.title)[:50] or "atlas",
            "description": board.description,
            "intervals": board.intervals if table.intervals is None else table.intervals,
            "ranked_by": Atlas.RankedBy.LATEST,
        }
        importing: dict[str, Any] = read_options | {
            "root": table.root,
            "rules": {name: v if isinstance(v, str) else json.dumps(v) for name, v in table.rules.items()},
            "private_share": table.private_share or 0,
            "private_seed": str(table.seed) or None,
        }
        # These can go back to none, and opening an atlas along with a new file harms no live board here.
        direct = {
            "program_seconds": table.timeout,
            "program_memory_mb": table.memory,
            "visibility": table.visibility,
        }
        for name, value in direct.items():
            setattr(atlas, name, value)
        edited = [*direct, *apply_settings(atlas, kind_name=table.kind or None, **shown, **importing)]
        path = self._existing(table.path)
        source = Source(path, name_of(path), atlas_budget(settings.LIMITS), self._scratch)
        read = fingerprint(importing, source.tree(unpacked=False).files.items())
        last_read = data_folder() / "atlas-fingerprint"
        if atlas.pk and last_read.exists() and last_read.read_text() == read:
            save_atlas(atlas, edited)
        else:
            self._say(f"Reading {table.path}.")
            last_read.unlink(missing_ok=True)
            version = versions.import_version(atlas, path, edited=edited)
            for warning in version.outline.warnings:
                self._say(warning)
            last_read.write_text(read)
        record_revisions()
        return self._make_newest_live()

    def _make_newest_live(self) -> Atlas:
        submissions.retry(Run.objects.filter(status=Run.Status.FAILED), self._owner)
        self._work()
        if newest := Atlas.objects.get().ready_later_versions().order_by("number").last():
            versions.publish(newest, at_once=True)
        return Atlas.objects.get()

    def score_entries(self, atlas: Atlas) -> None:
        with ThreadPoolExecutor(_FETCHED_AT_ONCE) as pool:
            fetching = [(entry, pool.submit(self._bundle, entry)) for entry in self._board.entries]
        ranked = []
        for entry, fetched in fetching:
            try:
                ranked.append(self._score(atlas, entry, fetched.result()))
            except InputError as error:
                self.unscored.append((entry.name, str(error)))
        # An entry that is gone or broken keeps its history, for when it comes back.
        atlas.submissions.update(withdrawn=True)
        for each in ranked:
            self._history(atlas, each.name, each.track).filter(pk__lte=each.pk).update(withdrawn=False)
        rebuild_standings(atlas)

    def _bundle(self, entry: EntryTable) -> Bundle:
        if not entry.path:
            return bundle({}, entry, "packages.zip", self._scratch)
        path = self._existing(entry.path)
        source = Source(path, name_of(path), submission_budget(settings.LIMITS), self._scratch)
        return pack(source, entry.options.get("command", entry.command), entry)

    def _score(self, atlas: Atlas, entry: EntryTable, made: Bundle) -> Submission:
        name, track = entry_name(entry.name), choose_track(atlas.version.outline, entry.track)
        options = {key: value for key, value in ({"command": entry.command} | entry.options).items() if value}
        labels: dict[str, Any] = {
            "version": entry.version or made.version,
            "url": entry.url,
            "notes": f"{entry.notes}\n{made.packages and f'Packages: {made.packages}.'}".strip(),
            "tags": entry_tags(entry.tags),
        }
        submission = self._history(atlas, name, track).order_by("pk").last()
        same = submission and (submission.sha256, submission.file_name, submission.options) == (
            file_digest(made.path),
            made.name,
            options,
        )
        if submission and same and self._still_holds(atlas, submission):
            Submission.objects.filter(pk=submission.pk).update(**labels)
        else:
            self._say(f"Scoring {name}.")
            with made.path.open("rb") as file:
                submission = submissions.submit(
                    atlas=atlas,
                    owner=self._owner,
                    file=File(file, made.name),
                    name=name,
                    track=entry.track,
                    options=options,
                    **labels,
                )
            self._work()
        run = submission.runs.get(version=atlas.version)
        if run.status == Run.Status.FAILED:
            raise ServerError(f"{name} could not be scored. {run.fault}")
        if run.status == Run.Status.REFUSED:
            raise InputError(run.message)
        for remark in filter(None, (run.report.warning, *run.report.hints)):
            self._say(f"{name}: {remark}")
        moderation.share_output(submission, shared=entry.share_output)
        return submission

    def _still_holds(self, atlas: Atlas, submission: Submission) -> bool:
        """Whether its result is the one that it would get if it were submitted now."""
        run = submission.runs.filter(version=atlas.version, status=Run.Status.SCORED).first()
        if not run or run.conditions["limits"] != atlas.limits.model_dump():
            return False
        # Answers are bound to the version for which they were submitted.
        return run.isolated is not None or submission.made_for_id == atlas.live_version_id

    def _history(self, atlas: Atlas, name: str, track: str) -> QuerySet[Submission]:
        return atlas.submissions.filter(name=name, track=track)

    def _work(self) -> None:
        """Polls too, for a run that an interrupted command left behind or that is to be tried again."""
        worker = WorkerProcess()
        while (
            Run.objects.unfinished().exists()
            or AtlasVersion.objects.filter(status__in=[AtlasVersion.WAITING, AtlasVersion.WORKING]).exists()
        ):
            worker.recheck()
            if not worker.poll():
                if problem := Worker.objects.get(name=worker.name).storage_problem:
                    raise ServerError(problem)
                time.sleep(0.2)
            worker.work()
        worker.sign_off()

    def _existing(self, name: str) -> Path:
        if not (path := self._folder / name).exists():
            raise InputError(f"There is no {name}.")
        return path
