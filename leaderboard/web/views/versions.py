"""An atlas's versions, for its organisers: the list, and each version's page and files."""

from collections.abc import Container
from contextlib import suppress
from copy import copy
from io import BytesIO
from itertools import chain, islice
from typing import Any
from zipfile import BadZipFile, ZipFile

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.boards.queries import Board
from leaderboard.challenges import drafts
from leaderboard.services import editing, previews, submissions, versions
from leaderboard.services.atlases import save_atlas
from leaderboard.submissions.models import Run, Worker
from leaderboard.submissions.permissions import AtlasPermissions, signed_in
from leaderboard.submissions.reproduction import PATH_LIST, PRIVATE_LIST, RECIPE
from leaderboard.submissions.visible_results import example_files, question_files
from leaderboard.submissions.waiting import why_import_waits, why_rescoring_waits
from leaderboard.web.atlas_form import HandOutForm, NamingForm, ReadingForm
from leaderboard.web.confirmation import asking_first
from leaderboard.web.edits import back_to_form, typed
from leaderboard.web.views.downloads import attachment, questions_of, stored_file
from leaderboard.web.views.helpers import page_of, post_param, query_param, run_action
from scoring.core.blocks import Block, Listing, Paragraph
from scoring.core.cases import Pool
from scoring.core.errors import InputError
from scoring.evaluation.audit import findings_to_read
from scoring.evaluation.registry import get_kind
from scoring.inputs import listed
from scoring.kind import Content

_ROWS, _COMING = 50, ("draft", "rescoring")
_FILES, _LINES, _BYTES = 6, 6, 1500
"""How much of the entrants' files a version's page shows."""


def version_panel(atlas: Atlas, only: AtlasVersion | None = None) -> dict[str, Any]:
    coming, shown = set(atlas.ready_later_versions()), []
    for version in [only] if only else atlas.versions.order_by("-number"):
        state = _state(atlas, version, coming)
        summary: dict[str, Any] = {"version": version, "state": state}
        if state in _COMING:
            summary |= _rescoring(atlas, version)
        elif version.unfinished:
            summary |= {"busy": True, "why_waiting": why_import_waits(version)}
        if state in ("live", *_COMING) or (only and only.pack):
            with version.open_pack() as pack:
                summary |= {"audited": True, "findings": findings_to_read(pack)}
            summary["sides"] = [term.title for term in map(version.kind.term, version.outline.side_names)]
            summary["hands_out"] = bool(HandOutForm(version).fields)
        shown.append(summary)
    return {
        "panel": shown,
        "busy": any(each.get("busy") for each in shown),
        "no_worker": not Worker.objects.alive().exists(),
    }


def _rescoring(atlas: Atlas, version: AtlasVersion) -> dict[str, Any]:
    runs, unfinished = version.runs.count(), version.runs.unfinished().count()
    failed = version.runs.filter(status=Run.Status.FAILED).count()
    return {
        "busy": unfinished > 0,
        "why_waiting": why_rescoring_waits(version) if unfinished else "",
        "runs": runs,
        "rescored": runs - unfinished - failed,
        "failed": failed,
        "losing": versions.scored_before(atlas, version).filter(status=Run.Status.REFUSED).count(),
        "unchanged": atlas.live_version and atlas.live_version.outline.digest == version.outline.digest,
    }


def _state(atlas: Atlas, version: AtlasVersion, coming: Container[AtlasVersion]) -> str:
    if version in coming:
        return "draft" if version.draft else "rescoring"
    if version.status != AtlasVersion.Status.READY:
        return version.status
    if version == atlas.live_version:
        return "live"
    return "replaced" if version.went_live_at else "superseded"


@never_cache
@login_required
def version(request: HttpRequest, slug: str, number: int) -> HttpResponse:
    atlas = get_object_or_404(Atlas.objects.managed_by(request.user), slug=slug)
    if not (chosen := atlas.versions.filter(number=number).first()):
        if not 0 < number <= atlas.highest_version_number():
            raise Http404
        messages.error(request, f"Version {number} was discarded, so nothing was done with it.")
        return redirect(_back(request, atlas))
    action, state = post_param(request, "do"), _state(atlas, chosen, set(atlas.ready_later_versions()))
    naming = NamingForm(request.POST if action == "go-live" else None, instance=copy(atlas))
    naming.typed = typed(request)
    reading = ReadingForm(chosen, request.POST if action == "read" else None)
    handing_out = HandOutForm(chosen, request.POST if action == "hand-out" else None) if chosen.pack else None
    try:
        if handing_out and handing_out.is_valid():
            made = editing.read_again(chosen, signed_in(request), None, handing_out.rules)
            return redirect(f"{made.get_absolute_url()}#handed-out")
        if action == "redraft":
            return redirect(f"{drafts.reimport(chosen, signed_in(request)).get_absolute_url()}#handed-out")
        if naming.is_valid():
            return _go_live(request, chosen, naming)
        if reading.is_valid():
            return redirect(editing.read_again(chosen, signed_in(request), **reading.cleaned_data))
    except InputError as error:
        messages.error(request, str(error))
        return back_to_form(request)
    if request.method == "POST" and not (naming.is_bound or reading.is_bound):
        return _act(request, atlas, chosen)
    context = {"atlas": atlas, "version": chosen, "alone": True} | version_panel(atlas, chosen)
    if naming.is_bound or (state == "draft" and not atlas.live_version):
        context["naming"] = naming
    if state in ("draft", "refused") and not chosen.file_from_version:
        context |= {"reading": reading, "handing_out": handing_out}
    if chosen.pack:
        context["samples"] = _samples(chosen)
        context["handed_out"] = [] if context["busy"] else _handed_out(chosen)
    if atlas.live_version and state in _COMING:
        context |= _preview(request, atlas, chosen)
    status = 400 if naming.is_bound or reading.is_bound else 200
    return render(request, "manage/version.html", context, status=status)


def _back(request: HttpRequest, atlas: Atlas) -> str:
    if request.user.is_staff and query_param(request, "from") == "admin":
        return reverse("admin:atlases_atlas_change", args=[atlas.pk])
    return reverse("manage", args=[atlas.slug])


def _act(request: HttpRequest, atlas: Atlas, chosen: AtlasVersion) -> HttpResponse:
    user, number = signed_in(request), chosen.number
    kept = "A version that has been live cannot be deleted."

    def discard() -> None:
        lost = f"{chosen.file_name} and the results on it are deleted, unless another version uses them."
        with asking_first(request, atlas, f"Discard version {number}?", lost, button="Discard"):
            versions.discard(chosen, user)

    actions = {
        # A version's own page has said what publishing does. The list of versions has not.
        "publish": lambda: _publish(request, chosen),
        "publish-listed": lambda: _publish(
            request, chosen, f"{chosen.file_name} goes live once every submission is rescored on it. {kept}"
        ),
        "publish-now": lambda: _publish(
            request,
            chosen,
            f"It goes live at once. Entries that wait to be rescored leave the board until then. {kept}",
            at_once=True,
        ),
        "again": lambda: drafts.reimport(chosen, user),
        "discard": discard,
        "retry": asking_first(request, atlas, "Try again?")(
            lambda: submissions.retry([chosen, *chosen.runs.filter(status=Run.Status.FAILED)], user)
        ),
    }
    return run_action(request, actions, _back(request, atlas))


def _publish(request: HttpRequest, version: AtlasVersion, *told: str, at_once: bool = False) -> None:
    question = f"Publish version {version.number}?"
    with asking_first(request, version.atlas, question, *told, button="Publish") as consequences:
        atlas = Atlas.objects.get(pk=version.atlas_id)
        if version in atlas.ready_later_versions():
            consequences += previews.hazards(atlas, version)
            if how := drafts.disagreement(version):
                consequences.append(f"Beside the decisions on challenges, it {how}.")
        versions.publish(version, signed_in(request), at_once=at_once)


def _go_live(request: HttpRequest, version: AtlasVersion, form: NamingForm) -> HttpResponse:
    atlas = form.instance
    with asking_first(request, atlas, f"Publish version {version.number}?"):
        if (locked := Atlas.objects.get(pk=atlas.pk)).live_version_id:
            raise InputError("Nothing was changed: the atlas has gone live since that page was opened.")
        form.refuse_if_overtaken(locked, form.changed_data)
        save_atlas(atlas, form.changed_data, signed_in(request))
        _publish(request, version)
    messages.info(request, "The atlas is live. Its description and the rules of a competition are in Manage.")
    return redirect(atlas)


def _samples(version: AtlasVersion) -> list[dict[str, Any]]:
    """The first, the middle and the last case."""
    kind, count = get_kind(version.outline.kind), version.outline.cases
    view = kind.view()
    with version.open_pack() as pack:
        return [
            {
                "id": case.id,
                "sides": [kind.term(name).title for name in case.side_names],
                "groups": [
                    (kind.term(name).title, case.metadata.labels[name])
                    for name in kind.in_order(case.metadata.labels)
                ],
                "blocks": version.kind.show_case(pack, case, {}, view),
            }
            for case in (pack.cases()[position] for position in sorted({0, count // 2, count - 1}))
        ]


def _handed_out(version: AtlasVersion) -> list[Block]:
    """The start of each file that entrants can download."""
    files = chain(question_files(version), example_files(version) if version.kind.example_name else ())
    shown: list[Block] = []
    more = []
    for number, (name, content) in enumerate(files):
        if number < _FILES:
            if (opening := _opening(name, content)) not in shown:
                shown.append(opening)
        elif name != version.kind.example_name:
            more.append(name)
    return [*shown, Paragraph(f"Also {listed(more, _ROWS)}.")] if more else shown


def _opening(name: str, content: Content) -> Block:
    if isinstance(content, bytes) and name.lower().endswith(".zip"):
        with suppress(BadZipFile), ZipFile(BytesIO(content)) as archive:
            return Paragraph(f"{name}, which holds {listed(archive.namelist(), _ROWS)}.")
    pieces = [content] if isinstance(content, bytes) else content
    start = bytes(islice(chain.from_iterable(pieces), _BYTES + 1))
    if b"\0" in start:
        return Paragraph(f"{name}, which is not text.")
    text = "".join(start[:_BYTES].decode(errors="ignore").splitlines(keepends=True)[:_LINES])
    return Listing(name, text.replace("\r\n", "\n"), "its start" if len(text.encode()) < len(start) else "")


def _preview(request: HttpRequest, atlas: Atlas, coming: AtlasVersion) -> dict[str, Any]:
    permissions, live = AtlasPermissions(request.user, atlas), atlas.version
    track, pool = query_param(request, "track"), query_param(request, "pool")
    board = Board.seen_by(permissions, track=track, pool=pool, version=str(coming.number))
    assert board
    moved, still = previews.moves(atlas, board)
    changes = versions.differences(live, coming).cases
    rows = [(case_id, change) for change, ids in changes.items() for case_id in ids]
    return {
        "board": board,
        "page": page_of(request, moved, _ROWS),
        "still": still,
        "changed": {change: len(ids) for change, ids in changes.items()},
        "case_page": page_of(request, rows, _ROWS, "cases"),
        "exposed": len(versions.exposed_by(atlas, coming)),
        "lacks_challenges": drafts.disagreement(coming),
        "new_rules": versions.changed_rules(live.rules_in_force, coming.rules_in_force),
        "new_revision": live.revision != coming.revision,
    }


@login_required
@require_safe
def version_file(request: HttpRequest, slug: str, number: int, name: str) -> HttpResponseBase:
    """Downloads what entrants would get, or a file that is needed to reproduce a result."""
    atlas = get_object_or_404(Atlas.objects.managed_by(request.user), slug=slug)
    chosen = get_object_or_404(atlas.versions, number=number)
    if name == "source":
        if chosen.decisions:
            return attachment(chosen.source_name, drafts.source_zip(chosen))
        return stored_file(chosen.source, chosen.source_name)
    if name == "questions" and chosen.pack:
        return questions_of(chosen)
    if name == PATH_LIST and (paths := chosen.options.only_file):
        return attachment(name, iter([paths.text.encode()]))
    if name == RECIPE and (recipe := chosen.options.recipe_text):
        return attachment(name, iter([recipe.encode()]))
    if name == PRIVATE_LIST and chosen.pack:
        with chosen.open_pack() as pack:
            private = pack.ids_in(Pool.PRIVATE)
        return attachment(name, (f"{id_}\n".encode() for id_ in private))
    raise Http404
