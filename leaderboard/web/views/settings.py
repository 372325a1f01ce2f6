"""Adding an atlas, and saving its settings from Manage or the admin."""

import re
from collections.abc import Iterator
from itertools import count

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.db import IntegrityError
from django.forms import BoundField
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import slugify
from django.views.decorators.cache import never_cache

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, AtlasVersion, Participant
from leaderboard.boards.models import Section, Standing
from leaderboard.services import editing, versions
from leaderboard.services.atlases import save_atlas, set_organisers
from leaderboard.services.previews import CHALLENGES_END
from leaderboard.submissions.admission import name_of_file
from leaderboard.submissions.permissions import signed_in
from leaderboard.web.atlas_form import AtlasForm, FileForm, form_class, sections
from leaderboard.web.confirmation import asking_first
from leaderboard.web.views.helpers import manage_context, managed_atlas
from scoring.core.cases import Pool, Visibility
from scoring.core.display import counted
from scoring.core.errors import InputError


@login_required
def add_atlas(request: HttpRequest) -> HttpResponse:
    if not (user := signed_in(request)).is_staff:
        raise PermissionDenied("Only staff can add an atlas. They can then name you as its organiser.")
    form = FileForm(request.POST, request.FILES) if request.method == "POST" else FileForm()
    if form.is_valid():
        file = form.cleaned_data["file"]
        try:
            return redirect(versions.upload_version(_suggested(file.name), file, draft=True, by=user))
        except IntegrityError:
            form.add_error("file", "Another atlas took its address just now. Choose the file again.")
    return render(request, "manage/add.html", {"form": form}, status=400 if form.is_bound else 200)


def _suggested(file_name: str) -> Atlas:
    """An atlas named after its file, with an address that is free."""
    name = re.sub(r"-(main|master)$", "", name_of_file(file_name))
    title = name.replace("_", " ").strip() or "Atlas"
    base = slugify(title)[:40].strip("-") or "atlas"
    slugs = (f"{base}-{number}" if number > 1 else base for number in count(1))
    return Atlas(
        title=title, slug=next(slug for slug in slugs if not Atlas.objects.filter(slug=slug).exists())
    )


@never_cache
@login_required
def settings(request: HttpRequest, slug: str) -> HttpResponse:
    atlas, data = managed_atlas(request, slug), request.POST if request.method == "POST" else None
    form = form_class(atlas, request)(data, instance=Atlas.objects.get(pk=atlas.pk))
    del form.fields["file"]
    form.fields["draft"].label = "If this makes a new version, keep it as a draft"
    form.fields["draft"].initial = False
    if form.is_valid():
        try:
            made = save_settings(request, form)
        except InputError as error:
            form.add_error(None, str(error))
        else:
            if not Atlas.objects.managed_by(request.user).filter(pk=atlas.pk).exists():
                return redirect("home")
            return redirect(made[0]) if made else redirect("manage_settings", form.instance.slug)
    parts: list[tuple[str, list[BoundField], str, bool]] = []
    for title, (names, text) in sections(atlas).items():
        fields = [form[name] for name in names if name not in ("file", "draft")]
        is_open = not parts or any(field.errors or field.name in form.retyped for field in fields)
        parts.append((title, fields, text, is_open or not set(names).isdisjoint(form.changed_data)))
    context = manage_context(request, atlas, "settings") | {"form": form, "parts": parts}
    return render(request, "manage/settings.html", context, status=400 if form.is_bound else 200)


def save_settings(request: HttpRequest, form: AtlasForm) -> list[AtlasVersion]:
    """Asks first where it must, says what was done, and returns the versions that it made."""
    atlas, user, file = form.instance, signed_in(request), form.cleaned_data.get("file")
    draft, made = form.cleaned_data["draft"], []
    if atlas.pk:
        with asking_first(request, atlas, "Save these settings?", button="Save") as consequences:
            form.refuse_if_overtaken(before := Atlas.objects.get(pk=atlas.pk), form.edited)
            rows = _ranked_rows(before)
            if file:
                save_atlas(atlas, form.edited, user)
                draft = draft or editing.must_be_draft(before, atlas)
            else:
                made = editing.edit_atlas(atlas, form.edited, user, draft=draft)
            consequences += _consequences(before, atlas, made)
            if (left := _ranked_rows(before)) < rows:
                consequences.append(
                    f"The board will have one row for each entrant or team, so {counted(rows - left, 'row')} "
                    "will leave it. No submission is deleted."
                )
            if (organisers := form.cleaned_data["organiser_names"]) is not None:
                consequences += _organiser_consequences(atlas, organisers, user)
                set_organisers(atlas, organisers, user)
    if file:
        made = [versions.upload_version(atlas, file, draft=draft, by=user)]
    messages.info(request, " ".join(["The settings are saved.", *map(_coming, made)]))
    return made


def _ranked_rows(atlas: Atlas) -> int:
    rows = Standing.objects.filter(version=atlas.live_version_id or 0)
    return rows.filter(pool=Pool.PUBLIC, section=Section.RANKED).count()


def _coming(version: AtlasVersion) -> str:
    if version.atlas.live_version == version:
        return f"Those for reading and judging are in version {version.number}, which is live."
    when = "when you publish that draft" if version.draft else "when that goes live"
    return f"Those for reading and judging are in version {version.number}, and apply {when}."


def _consequences(before: Atlas, after: Atlas, made: list[AtlasVersion]) -> Iterator[str]:
    if not before.live_version:
        return
    if (was := before.state()) != (now := after.state()):
        yield f"The atlas is {was} now, and will be {now}."
    if before.time_zone != after.time_zone:
        for verb, old, new in (
            ("open", before.opens_at, after.opens_at),
            ("close", before.closes_at, after.closes_at),
        ):
            if old and new and old != new:
                yield f"It will {verb} on {after.when(new)}, and not on {before.when(old)}."
    if before.closes_at != after.closes_at and (late := _late_submissions(after)):
        yield f"What arrived after the new deadline still counts: {counted(late, 'submission')}."
    if before.visibility != after.visibility == Visibility.OPEN:
        yield "Everyone will see its cases and their answers, apart from those that state otherwise."
    if before.results_hidden and not after.results_hidden:
        yield "Everyone will see the public results at once."
    if before.invitation_only and not after.invitation_only:
        yield "People who are not on the roster will see the atlas and its board."
    becomes_competition = after.is_competition or after.private_share or after.private_cases
    if before.takes_challenges and becomes_competition and not before.is_competition:
        yield CHALLENGES_END
    if before.slug != after.slug:
        yield f"Links to {before.get_absolute_url()}, and scripts that name {before.slug}, will stop working."
    for version in made:
        if not version.draft:
            yield (
                f"This makes version {version.number} from {version.file_name}. Every submission is rescored "
                "on it, and then it goes live by itself."
            )


def _late_submissions(atlas: Atlas) -> int:
    """How many arrived after their entrant's deadline, as happens when the closing time is moved back."""
    if not atlas.closes_at:
        return 0
    later = atlas.submissions.filter(uploaded_at__gt=atlas.closes_at, baseline=False)
    deadlines = {
        owner: Participant.of(atlas, owner).deadline or atlas.closes_at
        for owner in set(later.values_list("owner", flat=True))
    }
    return sum(at > deadlines[owner] for owner, at in later.values_list("owner", "uploaded_at"))


def _organiser_consequences(atlas: Atlas, organisers: set[User], user: User) -> Iterator[str]:
    present = set(atlas.organisers.all())
    for added in sorted(organisers - present, key=str):
        yield f"{added} will see every case, answer and submission, and can change everything here."
        if not added.has_usable_password():
            yield (
                f"{added} has no password yet. Any link for choosing one stops working, because someone else "
                "may hold it. Let them use it first, or ask a superuser to make a new one in the admin."
            )
    for removed in sorted(present - organisers - {user}, key=str):
        yield f"{removed} will no longer be an organiser."
    if user in present - organisers and not user.is_superuser:
        yield "You will no longer be an organiser, and cannot undo that yourself."
