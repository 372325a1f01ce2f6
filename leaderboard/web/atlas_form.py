"""The forms for an atlas, which Manage and the admin share."""

from collections.abc import Container, Mapping
from tempfile import TemporaryFile
from typing import Any

from django import forms
from django.conf import settings
from django.core.files import File
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.atlases.models.import_settings import IMPORT_FIELDS, READ_FIELDS, SPLIT_FIELDS, as_settings
from leaderboard.atlases.settings import COMPETITION, RANKING
from leaderboard.atlases.states import Action
from leaderboard.atlases.times import from_local_time, to_local_time, zone_name
from leaderboard.services import atlases
from leaderboard.services.atlases import SETTINGS, TIMES
from leaderboard.submissions.forms import as_form_error
from leaderboard.web.edits import EditForm, typed
from scoring.core.display import natural
from scoring.core.errors import InputError
from scoring.evaluation.prepare import atlas_budget
from scoring.evaluation.registry import all_kinds
from scoring.inputs.packing import STORED, write_zip
from scoring.kind import ReadsByRecipe, Term

_COLUMNS = ("slug", *(name for name in SETTINGS if name != "rules"))
_MESSAGES = {"slug": {"invalid": Atlas._meta.get_field("slug").error_messages["invalid"]}}
_RULE, _LONGEST_RULE = "rule_", 2000


class AtlasFileField(forms.FileField):
    def __init__(self, **options: Any) -> None:
        cases = "The cases and their answers: a zip or tar archive, or one file of rows."
        super().__init__(max_length=255, **{"help_text": cases, **options})

    def validate(self, file: UploadedFile | None) -> None:
        super().validate(file)
        if file:
            with as_form_error():
                atlas_budget(settings.LIMITS).check_packed(str(file.name), file.size or 0)


class _SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class AtlasFilesField(AtlasFileField):
    """Several files become one zip."""

    widget = _SeveralFiles

    def clean(self, data: Any, initial: Any = None) -> "File[bytes]":
        if len(data) < 2:
            file: File[bytes] = super().clean(next(iter(data), None))
            return file
        files = {str(each.name): each for each in data}
        if len(files) < len(data):
            raise forms.ValidationError("Two of the files have the same name.")
        with as_form_error():
            atlas_budget(settings.LIMITS).check_packed("The upload", sum(each.size for each in data))
        packed = TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR)  # noqa: SIM115
        write_zip(packed, ((name, files[name].chunks()) for name in sorted(files)), STORED)
        packed.seek(0)
        return File(packed, "files.zip")


def _kind_field() -> forms.ChoiceField:
    return forms.ChoiceField(
        label="Kind",
        required=False,
        choices=lambda: [
            ("", "work it out from the file"),
            *((kind.name, kind.title) for kind in all_kinds()),
        ],
    )


def _local_time_field(label: str) -> forms.DateTimeField:
    widget = forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M")
    return forms.DateTimeField(label=label, required=False, widget=widget)


class FileForm(forms.Form):
    file = AtlasFilesField(
        help_text="The cases and their answers: a table such as solution.csv, or a zip or tar archive. "
        "With a table, choose at the same time any files for entrants, such as train.csv."
    )


class HandOutForm(forms.Form):
    """What entrants get beside the questions. It has no field if there is nothing to choose."""

    def __init__(self, version: AtlasVersion, data: Any = None) -> None:
        super().__init__(data)
        self._rules, kind = version.rules, version.kind
        for rule in (rule for rule in kind.rules if rule.name in kind.hand_out_rules):
            ticked = list(filter(None, map(str.strip, version.rules.get(rule.name, "").split(","))))
            if offered := sorted({*kind.rule_choices(rule.name, version.outline), *ticked}, key=natural):
                self.fields[rule.name] = forms.MultipleChoiceField(
                    label=rule.title,
                    choices=[(each, each) for each in offered],
                    initial=ticked,
                    required=False,
                    widget=forms.CheckboxSelectMultiple,
                )

    @property
    def rules(self) -> dict[str, str]:
        rules = self._rules | {name: ", ".join(ticked) for name, ticked in self.cleaned_data.items()}
        return {name: value for name, value in sorted(rules.items()) if value}


class ReadingForm(forms.ModelForm[Atlas]):
    """How to read a stored file again."""

    kind_name = _kind_field()
    field_order = ("kind_name",)

    class Meta:
        model = Atlas
        fields = READ_FIELDS
        widgets = dict.fromkeys(("only", "recipe"), forms.Textarea({"rows": 2}))

    def __init__(self, version: AtlasVersion, data: Any = None) -> None:
        super().__init__(data, initial=as_settings(version.options) | {"kind_name": version.atlas.kind_name})
        self._version = version
        if version.atlas.live_version_id:
            del self.fields["kind_name"]
        rules = _rule_fields(version.atlas, version.rules, version)
        for name, choices in version.rule_choices.items():
            rules[_RULE + name] = forms.ChoiceField(
                label=f"Choose the rule “{name}”",
                choices=[(each, each) for each in choices],
                widget=forms.RadioSelect,
            )
        self.fields.update(rules)
        self.asked = [self[_RULE + name] for name in version.rule_choices]
        self.rule_fields = [
            self[name] for name in rules if name.removeprefix(_RULE) not in version.rule_choices
        ]
        self.others = [field for field in self if field.name not in rules]

    def clean(self) -> dict[str, Any]:
        """Gives what `read_again` takes."""
        super().clean()
        data = self.cleaned_data
        rules = _edited_rules(self, self._version.atlas, self._version.rules, self.data)
        return {name: data.get(name) for name in ("kind_name", *READ_FIELDS)} | {"rules": rules}


class NamingForm(EditForm[Atlas]):
    """What to settle before an atlas first goes live."""

    class Meta:
        model = Atlas
        fields = ("title", "slug", "visibility")
        error_messages = _MESSAGES
        help_texts = {"visibility": "For the cases that do not state their own."}


def _rule_fields(
    atlas: Atlas, chosen: Mapping[str, str], version: AtlasVersion | None
) -> dict[str, forms.Field]:
    """Each shows what the version's file gives it. With no kind yet, there are only the chosen ones."""
    outline = version.outline if version and version.pack else None
    kind = atlas.kind if atlas.kind_name else None
    kind = kind.with_rules(chosen).for_atlas(outline) if kind and outline else kind
    fields: dict[str, forms.Field] = {}
    for rule in kind.rules if kind else [Term(name, name) for name in chosen]:
        if kind and outline and rule.name in kind.hand_out_rules:
            continue  # They are ticked on a draft's page, which shows what entrants then get.
        value = chosen.get(rule.name, "")
        field = forms.CharField(
            label=rule.title, help_text=rule.meaning, required=False, max_length=_LONGEST_RULE, initial=value
        )
        if kind and outline:
            unset = {**kind.default_rules, **outline.rules}.get(rule.name)
            # What the kind states beside a chosen value may only repeat that value.
            default = f"default: {unset}" if unset and unset != value else "default" if value else "not set"
            if choices := kind.rule_choices(rule.name, outline):
                offered = dict.fromkeys(filter(None, (*choices, value)))
                field.widget = forms.Select(choices=[("", default), *((each, each) for each in offered)])
            else:
                field.widget.attrs["placeholder"] = default
        fields[_RULE + rule.name] = field
    return fields


def _edited_rules(
    form: forms.BaseForm, atlas: Atlas, rules: Mapping[str, str], edited: Container[str]
) -> dict[str, str]:
    """The rules, with the values of those of the form's fields that are in `edited`."""
    rules = dict(rules)
    for field, value in list(form.cleaned_data.items()):
        if field.startswith(_RULE) and field in edited:
            rules[name := field.removeprefix(_RULE)] = value
            try:
                if value and atlas.kind_name:
                    atlas.kind.check_rules({name: value})
            except InputError as error:
                form.add_error(field, str(error))
    return {name: value for name, value in sorted(rules.items()) if value}


def _atlas_rule_fields(atlas: Atlas | None) -> dict[str, forms.Field]:
    return _rule_fields(atlas, atlas.rules, atlas.settings_version()) if atlas and atlas.pk else {}


def form_class(atlas: Atlas | None, request: HttpRequest) -> type["AtlasForm"]:
    return type("AtlasForm", (AtlasForm,), {**_atlas_rule_fields(atlas), "typed": typed(request)})


def sections(atlas: Atlas | None) -> dict[str, tuple[list[str], str]]:
    """The fields of `AtlasForm` under each heading, and what to say about them."""
    limits, newest = settings.LIMITS, atlas.newest_version() if atlas else None
    defaults = f"Left empty, a case gets {limits.program_seconds:g} s and {limits.program_memory_mb:,} MB"
    defaults += ", or what a problem package states."
    again = "A change here makes a new version, on which entries are rescored."
    fixed = atlas and Action.CHANGE_RULES not in atlas.state().allows
    reading = f"These apply to the newest file, {newest.file_name}. {again}" if newest else ""
    kind = atlas.kind if atlas and atlas.kind_name else None
    unused: list[str] = []
    if kind and not kind.runs_programs:
        unused, defaults = ["program_seconds", "program_memory_mb"], ""
    if atlas and atlas.live_version_id and not isinstance(kind, ReadsByRecipe):
        unused.append("recipe")
    found = {
        "About": (["title", "slug", "file", "draft", "visibility", "description"], ""),
        "Competition": (
            list(COMPETITION),
            f"The atlas is {atlas.state()}, so its times and rules are fixed."
            if atlas and fixed
            else "All are optional.",
        ),
        "Ranking and limits": (list(RANKING), defaults),
        "Judging": (list(_atlas_rule_fields(atlas)), again),
        "Private cases": (list(SPLIT_FIELDS), again),
        "Reading the file": (["kind_name", *READ_FIELDS], reading),
        "Organisers and archiving": (["organiser_names", "archived"] if atlas else [], ""),
    }
    return {
        title: ([name for name in names if name not in unused], text)
        for title, (names, text) in found.items()
        if names
    }


class AtlasForm(EditForm[Atlas]):
    """Every setting. `form_class` adds the rules of the atlas's kind."""

    file = AtlasFileField()
    draft = forms.BooleanField(
        required=False, help_text="See its audit, and what it changes, before it goes live."
    )
    kind_name = _kind_field()
    opens_at, closes_at = _local_time_field("Opens"), _local_time_field("Closes")
    organiser_names = forms.CharField(
        label="Organisers",
        required=False,
        widget=forms.TextInput({"class": "vTextField"}),
        help_text="Usernames, separated by commas. They see and can change everything here.",
    )
    read_with = {"time_zone": TIMES, **dict.fromkeys(TIMES, ("time_zone",))}
    unstored = ("draft",)

    class Meta:
        model = Atlas
        fields = _COLUMNS
        error_messages = _MESSAGES
        help_texts = {"description": "Markdown. Say what the task is."}
        widgets = {
            "description": forms.Textarea({"rows": 6}),
            **dict.fromkeys(("private_cases", "only", "recipe"), forms.Textarea({"rows": 2})),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        atlas = self.instance
        self.initial = {
            **self.initial,
            **{name: to_local_time(getattr(atlas, name), atlas.time_zone) for name in TIMES},
        }
        if not atlas.pk:
            del self.fields["organiser_names"]
            return
        file = self.fields["file"]
        file.required, file.label = False, "New version"
        file.help_text = "Entries are rescored on it, and then it replaces the live one."
        newest = atlas.newest_version()
        self.fields["draft"].initial = bool(newest and newest.draft)
        self.initial["organiser_names"] = ", ".join(atlases.organiser_names(atlas))
        if atlas.live_version_id:
            kind = self.fields["kind_name"]
            kind.disabled, kind.help_text = True, "It is fixed once a version has been live."

    @property
    def edited(self) -> list[str]:
        """The atlas's fields that this form changes."""
        changed = set(self.changed_data)
        if "time_zone" in changed:
            changed |= set(TIMES)
        new_rules = any(name.startswith(_RULE) or name == "kind_name" for name in changed)
        return [name for name in _COLUMNS if name in changed] + ["rules"] * new_rules

    def clean_time_zone(self) -> str:
        return zone_name(self.cleaned_data["time_zone"])

    def clean_organiser_names(self) -> set[User] | None:
        if "organiser_names" not in self.changed_data:
            return None
        with as_form_error():
            return set(atlases.find_organisers(self.instance, self.cleaned_data["organiser_names"]))

    def clean(self) -> None:
        super().clean()
        self._clean_times()
        self._clean_rules()
        data = self.cleaned_data
        makes_version = bool(data.get("file")) or not {*IMPORT_FIELDS, "kind_name"}.isdisjoint(self.edited)
        if makes_version and "visibility" in self.changed_data:
            try:
                atlases.check_opening(self.instance, data.get("visibility", ""))
            except InputError as error:
                self.add_error("visibility", str(error))
        if not makes_version and self.instance.pk and data["draft"] and "draft" in self.changed_data:
            self.add_error("draft", "This applies to a new version, and these changes make none.")

    def full_clean(self) -> None:
        super().full_clean()
        if self.is_bound and not self.errors:
            edited = self.edited if self.instance.pk else _COLUMNS
            for field, problem in atlases.problems(self.stored, self.instance, edited):
                self.add_error(field, problem)
        # A browser forgets the file, and a form that is sent again without it would seem to have worked.
        if self.errors and self.cleaned_data.get("file"):
            self.add_error("file", "Nothing was saved, so choose the file again.")

    def _clean_times(self) -> None:
        data = self.cleaned_data
        for name in TIMES:
            if name not in self.edited:
                data[name] = getattr(self.stored, name)
            elif data.get(name) and "time_zone" in data:
                try:
                    data[name] = from_local_time(data[name], data["time_zone"])
                except forms.ValidationError as error:
                    self.add_error(name, error)

    def _clean_rules(self) -> None:
        rules = _edited_rules(self, self.instance, self.instance.rules, self.changed_data)
        self.instance.rules = {} if "kind_name" in self.changed_data else rules
