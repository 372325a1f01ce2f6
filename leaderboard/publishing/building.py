"""Brings a site that has one atlas, and that nobody else uses, into line with a `board.toml`."""

import json
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import File
from django.db import transaction

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.boards.cases import CaseTable, verdicts_in
from leaderboard.boards.queries import Board
from leaderboard.boards.standings import rebuild_standings
from leaderboard.publishing.board_file import BoardFile, EntryTable, existing
from leaderboard.publishing.fetched import Fetched
from leaderboard.publishing.fingerprints import entry_fingerprint, file_digest, fingerprint
from leaderboard.publishing.history import FILE, History
from leaderboard.publishing.reading import read_atlas
from leaderboard.publishing.recording import forget_superseded, keep_numbering, record
from leaderboard.publishing.toolchains import command_stamp, machine_stamps
from leaderboard.publishing.working import work
from leaderboard.services import moderation, submissions, versions
from leaderboard.services.atlases import save_atlas
from leaderboard.services.revisions import record_revisions
from leaderboard.storage.datafolder import data_folder
from leaderboard.storage.files import full_disk, remove
from leaderboard.submissions.admission import entry_name, entry_tags
from leaderboard.submissions.models import Run, Submission, Worker
from leaderboard.submissions.permissions import is_open
from leaderboard.submissions.queue import enqueue
from scoring.core.cases import Pool
from scoring.core.display import counted
from scoring.core.errors import InputError, ServerError
from scoring.evaluation.score import choose_track, submission_budget
from scoring.inputs import Source, listed, name_of
from scoring.kind import Kind
from scoring.reports.known_failures import read_known_failures
from scoring.sandbox.packages import Bundle, bundle, pack
from scoring.sandbox.probes import isolation_problem, no_sandbox

_FETCHED_AT_ONCE = 4
_RAN_WITH = "ran-with.json"


class BoardBuilder:
    def __init__(
        self,
        board: BoardFile,
        folder: Path,
        scratch: Path,
        say: Callable[[str], None],
        published: History | None = None,
    ) -> None:
        """Paths in `board` are relative to `folder`. `published` is the history that the site has."""
        self._published = published or History.empty()
        self._fetched = Fetched(data_folder() / "fetched", board.model_dump())
        self._board, self._folder, self._scratch, self._say = board, folder, scratch, say
        # It has no name, since the entries are the work of others.
        self._owner = User.objects.get_or_create(username="", defaults={"is_superuser": True})[0]
        self._sandbox_problem: str | None = None
        self._unisolated = False
        """Whether programs are to run with no sandbox."""
        self._ran_with: dict[str, list[str]] = {}
        """By submission, the fingerprints of the machine and of the command that gave all its results."""
        self._machine = ""
        self.unscored: list[tuple[str, str]] = []
        """The name of each entry that is not on the board, and the reason."""
        self.reasons: dict[int, dict[str, str]] = {}
        """By submission and open case, why its failure there is known."""
        self.history = History.empty()
        """That of the board's entries, for its site."""

    def build(self, *, require_sandbox: bool, despite_audit: bool) -> Atlas:
        record_revisions()
        # A killed command leaves its worker, its claims and its draft behind.
        Worker.objects.all().delete()
        submissions.cancel(Run.objects.unfinished(), self._owner)
        for draft in AtlasVersion.objects.filter(went_live_at=None):
            versions.discard(draft)

        kept = History.read(data_folder())
        # So that a mistake is met before the long work.
        for name in filter(None, (entry.known_failures for entry in self._board.entries)):
            read_known_failures(existing(self._folder, name))
        version = read_atlas(self._board, self._folder, self._scratch, self._say)
        if not despite_audit and (errors := versions.audit_errors(version)):
            reasons = [f"{each.message} {listed(each.cases)}".strip() for each in errors]
            advice = "Mend the atlas, or add --despite-audit."
            raise InputError(
                "\n".join([f"The audit of {self._board.atlas.path} found an error.", *reasons, advice])
            )
        if (kind := Atlas.objects.get().kind).runs_programs:
            self._prepare_to_run(kind, require_sandbox=require_sandbox)
        # Not a first try that was interrupted, since a program that hangs may be why.
        submissions.retry(version.runs.filter(status=Run.Status.FAILED, rescoring=True), self._owner)
        work(self._owner, self._say)
        if not version.went_live_at:
            versions.publish(version, at_once=True)

        keep_numbering(version, self._published)
        atlas, chosen = Atlas.objects.get(), self._board.atlas.visibility
        atlas.visibility = chosen or ("open" if version.outline.built_in_recipe else "closed")
        save_atlas(atlas, ["visibility"])
        if not (chosen or version.outline.built_in_recipe):
            self._say('The atlas is closed. To publish its cases and answers, set visibility = "open".')
        self._score_entries(atlas, kept)
        return atlas

    def _prepare_to_run(self, kind: Kind[Any], *, require_sandbox: bool) -> None:
        """Raises NoSandboxError before anything of a program is fetched, built or run."""
        problem = self._sandbox_problem = isolation_problem()
        if problem:
            if not require_sandbox:
                self._unisolated = True
                self._say(f"Programs are not isolated: {problem}.")
            elif any(self._is_program(kind, entry) for entry in self._board.entries):
                raise no_sandbox(problem)
        # What an earlier command allowed does not hold for this one, which rescores the history too.
        Submission.objects.update(trusted=self._unisolated)
        Submission.objects.filter(runs__self_reported=True).update(trusted=True)
        self._machine = fingerprint([self._unisolated, machine_stamps(isolated=not self._unisolated)])
        with suppress(FileNotFoundError, ValueError):
            stored = json.loads((data_folder() / _RAN_WITH).read_text())
            self._ran_with = {pk: each for pk, each in stored.items() if each[0] == self._machine}
        self._save_ran_with()

    def _save_ran_with(self) -> None:
        (data_folder() / _RAN_WITH).write_text(json.dumps(self._ran_with))

    def _is_program(self, kind: Kind[Any], entry: EntryTable) -> bool:
        try:
            return bool(entry.pip or entry.npm) or kind.is_program(self._source(entry), entry.all_options)
        except InputError:
            return (self._folder / entry.path).exists()  # What cannot be read is not known to be harmless.

    def _score_entries(self, atlas: Atlas, kept: History) -> None:
        with ThreadPoolExecutor(_FETCHED_AT_ONCE) as pool:
            fetching = [(entry, pool.submit(self._bundle, entry)) for entry in self._board.entries]
        if reused := self._fetched.finish():
            self._say(reused)
        ranked, scored, taken = {}, {}, set()
        for entry, fetched in fetching:
            try:
                if (
                    row := (entry_name(entry.name), choose_track(atlas.version.outline, entry.track))
                ) in taken:
                    raise InputError("An earlier entry has this name on this track.")
                taken.add(row)
                submission = self._score(atlas, entry, made := fetched.result(), *row)
                ranked[submission.pk] = entry_fingerprint(made.path, entry.all_options)
                scored[submission] = entry
            except InputError as error:
                if problem := full_disk():
                    raise ServerError(problem) from None
                self.unscored.append((entry.name, str(error)))
        self._share_output(scored)
        atlas.submissions.update(withdrawn=True)
        atlas.submissions.filter(pk__in=ranked).update(withdrawn=False)
        table = CaseTable(Board(atlas.version, atlas.version.outline.tracks[0], Pool.PUBLIC))
        record(table, ranked, kept, self._published)
        rebuild_standings(atlas)
        # An entry that is gone keeps its history in the cache, for when it comes back.
        (draft := data_folder() / "history.part").write_text(kept.text(), "utf-8")
        draft.replace(data_folder() / FILE)
        forget_superseded(atlas, kept)
        self.history = kept.of(self._names(), self._published)
        self.reasons = {
            each.pk: self._known(table, each, entry.known_failures)
            for each, entry in scored.items()
            if entry.known_failures
        }

    def _share_output(self, scored: Mapping[Submission, EntryTable]) -> None:
        """The choice covers a name on every track, so all who have that name must agree."""
        hiding = {each.name for each, entry in scored.items() if not entry.share_output}
        for each, entry in scored.items():
            moderation.share_output(each, shared=each.name not in hiding)
            if entry.share_output and each.name in hiding:
                self._say(f"{each.name}: its output is not shown until it has share_output on every track.")

    def _names(self) -> set[str]:
        names = set()
        for entry in self._board.entries:
            with suppress(InputError):
                names.add(entry_name(entry.name))
        return names

    def _known(self, table: CaseTable, submission: Submission, name: str) -> dict[str, str]:
        atlas, index = table.board.version.atlas, table.index
        places = {case: place for place, case in enumerate(index.ids)}
        reasons = read_known_failures(existing(self._folder, name), places)
        wrong = verdicts_in(submission.runs.get(version=atlas.version).results).wrong
        failing = {case: why for case, why in reasons.items() if case in places and wrong[places[case]]}
        shown = {case: why for case, why in failing.items() if is_open(atlas, index.metadata[places[case]])}
        if stale := [case for case in reasons if case not in failing]:
            self._say(
                f"{submission.name}: {name} lists cases that pass, or that the atlas lacks: {listed(stale)}."
            )
        if hidden := len(failing) - len(shown):
            self._say(
                f"{submission.name}: no reason is shown for {counted(hidden, 'closed or private case')}."
            )
        return shown

    def _source(self, entry: EntryTable) -> Source:
        path = existing(self._folder, entry.path)
        return Source(path, name_of(path), submission_budget(settings.LIMITS), self._scratch)

    def _bundle(self, entry: EntryTable) -> Bundle:
        command, source = entry.all_options.get("command", ""), self._source(entry) if entry.path else None

        def make() -> Bundle:
            if source:
                return pack(source, command, entry)
            return bundle({}, entry, "packages.zip", self._scratch)._replace(command=command)

        return self._fetched.bundle(entry.model_dump(), source, make)

    def _score(self, atlas: Atlas, entry: EntryTable, made: Bundle, name: str, track: str) -> Submission:
        fields: dict[str, Any] = {
            "version": entry.version or made.version,
            "url": entry.url,
            "notes": f"{entry.notes}\n{made.packages and f'Packages: {made.packages}.'}".strip(),
            "packages": entry.pinned(made.versions),
            "tags": entry_tags(entry.tags),
            # A worker with no sandbox takes nothing else, not even a record.
            "trusted": self._unisolated
            or bool(self._sandbox_problem and not self._is_program(atlas.kind, entry)),
        }
        stamp, other_on_path = command_stamp(made.command, isolated=not self._unisolated)
        ran_with = [self._machine, fingerprint(stamp)]
        submission = atlas.submissions.filter(name=name, track=track).order_by("pk").last()
        now = (file_digest(made.path), made.name, entry.all_options)
        same = submission and (submission.sha256, submission.file_name, submission.options) == now
        if submission and same and self._still_holds(atlas, submission, ran_with):
            Submission.objects.filter(pk=submission.pk).update(**fields)
        else:
            self._say(f"Scoring {name}.")
            if submission and same and submission.version == fields["version"]:
                self._queue_again(atlas, submission, fields)
            else:
                submission = self._submit(atlas, entry, made, fields)
            self._ran_with[str(submission.pk)] = ran_with
            self._save_ran_with()
            work(self._owner, self._say)
        run = submission.runs.get(version=atlas.version)
        if run.status == Run.Status.FAILED:
            why = run.fault.strip().rpartition("\n")[2] or isolation_problem() or "It could not be started"
            raise ServerError(f"{name} could not be scored. {why}")
        if run.status == Run.Status.REFUSED:
            raise InputError(run.message)
        for remark in filter(None, (made.omissions, other_on_path, run.report.warning, *run.report.hints)):
            self._say(f"{name}: {remark}")
        return submission

    def _submit(self, atlas: Atlas, entry: EntryTable, made: Bundle, fields: dict[str, Any]) -> Submission:
        with made.path.open("rb") as file:
            return submissions.submit(
                atlas=atlas,
                owner=self._owner,
                file=File(file, made.name),
                name=entry.name,
                track=entry.track,
                options=entry.all_options,
                **fields,
            )

    @transaction.atomic
    def _queue_again(self, atlas: Atlas, submission: Submission, fields: dict[str, Any]) -> None:
        """Its history gains no row, since the entry is the same. No earlier result is left to be reused."""
        transaction.on_commit(partial(remove, *submission.runs.values_list("results", flat=True)))
        submission.runs.all().delete()
        Submission.objects.filter(pk=submission.pk).update(made_for=atlas.version, **fields)
        enqueue([submission], atlas.version, rescoring=False)

    def _still_holds(self, atlas: Atlas, submission: Submission, ran_with: list[str]) -> bool:
        """Whether its result is the one that it would get if it were submitted now."""
        run = submission.runs.filter(version=atlas.version, status=Run.Status.SCORED).first()
        limits = atlas.version.outline.limits_in_force(atlas.limits)
        if not run or run.conditions["limits"] != limits.model_dump():
            return False
        if run.isolated is None:
            # Answers are bound to the version for which they were submitted.
            return submission.made_for_id == atlas.live_version_id
        return run.isolated != self._unisolated and self._ran_with.get(str(submission.pk)) == ran_with
