from typing import Any

from django import forms
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from leaderboard.atlases.models import Atlas
from leaderboard.workflows.versions import check_opening
from scoring.errors import InputError
from scoring.preparing import atlas_budget
from scoring.registry import all_kinds

EDITABLE = (
    "title",
    "slug",
    "visibility",
    "description",
    "archived",
    "counts",
    "program_seconds",
    "program_memory_mb",
)


class AtlasForm(forms.ModelForm[Atlas]):
    file = forms.FileField(max_length=255, help_text="A zip or tar archive of the cases and their answers.")
    draft = forms.BooleanField(required=False, help_text="Look at what was read before it goes live.")
    kind_name = forms.ChoiceField(
        label="Kind",
        required=False,
        choices=lambda: [
            ("", "work it out from the file"),
            *((kind.name, kind.title) for kind in all_kinds()),
        ],
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.fields["file"].required = False
            self.fields["file"].label = "New version"
            self.fields[
                "file"
            ].help_text = "Entries are rescored on it, and then it replaces the current one."
            newest = self.instance.versions.order_by("number").last()
            self.fields["draft"].initial = bool(newest and newest.draft)
            # Only what this person changed is saved, so that an old tab cannot undo a newer edit.
            for name in (*EDITABLE, "draft"):
                self.fields[name].show_hidden_initial = True

    def clean(self) -> None:
        super().clean()
        if self.cleaned_data.get("file"):
            try:
                if "visibility" in self.changed_data:
                    check_opening(self.instance, self.cleaned_data.get("visibility", ""))
            except InputError as error:
                self.add_error("visibility", str(error))
        elif self.instance.pk and self.cleaned_data["draft"] and "draft" in self.changed_data:
            self.add_error("draft", "This applies to the file that it is sent with, and there is none.")

    def clean_file(self) -> UploadedFile | None:
        file: UploadedFile | None = self.cleaned_data["file"]
        if file:
            try:
                atlas_budget(settings.LIMITS).check_packed(str(file.name), file.size or 0)
            except InputError as error:
                raise forms.ValidationError(str(error)) from None
        return file
