from typing import Any

from django import forms
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db.models import Count

from leaderboard.accounts.models import User
from leaderboard.accounts.services import find_user
from leaderboard.atlases.models import Atlas
from leaderboard.atlases.models.import_settings import IMPORT_FIELDS, READ_FIELDS, SPLIT_FIELDS
from leaderboard.atlases.times import from_local_time, to_local_time, zone_name
from leaderboard.services.atlases import check_opening
from leaderboard.submissions.forms import as_form_error
from scoring.atlas.prepare import atlas_budget
from scoring.display import counted
from scoring.errors import InputError
from scoring.registry import all_kinds

_TIMES = ("opens_at", "closes_at")
COMPETITION = (
    *_TIMES,
    "time_zone",
    "daily_quota",
    "total_quota",
    "team_size",
    "invitation_only",
    "results_hidden",
)
RULES = ("ranked_by", "intervals", "program_seconds", "program_memory_mb")
_EDITABLE = (
    "title",
    "slug",
    "visibility",
    "description",
    "archived",
    *RULES,
    *COMPETITION,
    *SPLIT_FIELDS,
    *READ_FIELDS,
)


def rule_fields(atlas: Atlas | None) -> dict[str, forms.Field]:
    """They can be set once the atlas's kind is known."""
    if not (atlas and atlas.kind_name):
        return {}
    return {
        f"rule_{rule.name}": forms.CharField(
            label=rule.title,
            help_text=rule.meaning,
            required=False,
            max_length=200,
            initial=atlas.rules.get(rule.name, ""),
        )
        for rule in atlas.kind.rules
    }


def organiser_names(atlas: Atlas) -> str:
    return ", ".join(atlas.organisers.order_by("username").values_list("username", flat=True))


def _local_time_field(label: str) -> forms.DateTimeField:
    widget = forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M")
    return forms.DateTimeField(label=label, required=False, widget=widget)


class AtlasForm(forms.ModelForm[Atlas]):
    file = forms.FileField(
        max_length=255, help_text="The cases and their answers: a zip or tar archive, or one file of rows."
    )
    draft = forms.BooleanField(
        required=False, help_text="See its audit, and what it changes, before it goes live."
    )
    kind_name = forms.ChoiceField(
        label="Kind",
        required=False,
        choices=lambda: [
            ("", "work it out from the file"),
            *((kind.name, kind.title) for kind in all_kinds()),
        ],
    )
    opens_at, closes_at = _local_time_field("Opens"), _local_time_field("Closes")
    organiser_names = forms.CharField(
        label="Organisers",
        required=False,
        widget=forms.TextInput({"class": "vTextField"}),
        help_text="Usernames, separated by commas. They see everything here, and staff can edit it too.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        atlas, self._rules = self.instance, list(rule_fields(self.instance))
        self.initial = {
            **self.initial,
            **{name: to_local_time(getattr(atlas, name), atlas.time_zone) for name in _TIMES},
        }
        for name in ("private_cases", "only", "recipe"):
            self.fields[name].widget.attrs["rows"] = 2
        if atlas.pk:
            file = self.fields["file"]
            file.required, file.label = False, "New version"
            file.help_text = "Entries are rescored on it, and then it replaces the current one."
            newest = atlas.versions_in_order().last()
            self.fields["draft"].initial = bool(newest and newest.draft)
            self.initial["organiser_names"] = organiser_names(atlas)
            # Only what this person changed is saved, so that an old tab cannot undo a newer edit.
            for name, field in self.fields.items():
                field.show_hidden_initial = name != "file"

    @property
    def edited(self) -> list[str]:
        """The atlas's fields that this form changes."""
        changed = set(self.changed_data)
        if "time_zone" in changed:
            changed |= set(_TIMES)
        return [name for name in _EDITABLE if name in changed] + ["rules"] * bool(changed & set(self._rules))

    @property
    def needs_reimport(self) -> bool:
        """Whether the edits change how the atlas's file is read or judged."""
        return not set(IMPORT_FIELDS).isdisjoint(self.edited)

    def clean_time_zone(self) -> str:
        return zone_name(self.cleaned_data["time_zone"])

    def clean_organiser_names(self) -> list[User]:
        """They are looked up only when edited, so that a switched-off account blocks no other edit."""
        if "organiser_names" not in self.changed_data:
            return []
        with as_form_error():
            return [
                find_user(name) for name in self.cleaned_data["organiser_names"].replace(",", " ").split()
            ]

    def clean_team_size(self) -> int | None:
        size: int | None = self.cleaned_data["team_size"]
        if self.instance.pk and "team_size" in self.changed_data:
            teams = self.instance.teams.annotate(size=Count("members"))
            if team := teams.filter(size__gt=size or 0).order_by("-size").first():
                raise forms.ValidationError(
                    f"The team {team.name} has {counted(team.size, 'member')} already."
                )
        return size

    def clean_file(self) -> UploadedFile | None:
        file: UploadedFile | None = self.cleaned_data["file"]
        if file:
            with as_form_error():
                atlas_budget(settings.LIMITS).check_packed(str(file.name), file.size or 0)
        return file

    def clean(self) -> None:
        super().clean()
        self._clean_times()
        self._clean_rules()
        data = self.cleaned_data
        if data.get("private_share") and not data.get("private_seed"):
            self.add_error("private_seed", "Without a seed, anyone could work out which cases are private.")
        makes_version = bool(data.get("file")) or self.needs_reimport
        if makes_version and "visibility" in self.changed_data:
            try:
                check_opening(self.instance, data.get("visibility", ""))
            except InputError as error:
                self.add_error("visibility", str(error))
        if not makes_version and self.instance.pk and data["draft"] and "draft" in self.changed_data:
            self.add_error("draft", "This applies to the file that it is sent with, and there is none.")

    def full_clean(self) -> None:
        """A browser forgets the file, and a form that is sent again without it would seem to have worked."""
        super().full_clean()
        if self.errors and self.cleaned_data.get("file"):
            self.add_error("file", "Nothing was saved, so choose the file again.")

    def _clean_times(self) -> None:
        data = self.cleaned_data
        for name in _TIMES:
            if data.get(name) and "time_zone" in data:
                try:
                    data[name] = from_local_time(data[name], data["time_zone"])
                except forms.ValidationError as error:
                    self.add_error(name, error)
        if data.get("opens_at") and data.get("closes_at") and data["closes_at"] <= data["opens_at"]:
            self.add_error("closes_at", "It must close after it opens.")

    def _clean_rules(self) -> None:
        rules = {}
        for field in self._rules:
            if value := self.cleaned_data.get(field):
                rules[name := field.removeprefix("rule_")] = value
                try:
                    self.instance.kind.check_rules({name: value})
                except InputError as error:
                    self.add_error(field, str(error))
        self.instance.rules = rules
