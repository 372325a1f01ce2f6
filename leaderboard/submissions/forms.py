"""The submission form, which the pages and the API both validate with."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms

from leaderboard.submissions.admission import check_language, entry_tags
from leaderboard.submissions.models import Submission
from leaderboard.submissions.permissions import AtlasPermissions
from scoring.core.errors import InputError


@contextmanager
def as_form_error() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise forms.ValidationError(str(error)) from None


def _like(column: str, **options: Any) -> Any:
    """A field with the limits of that column of a submission."""
    return getattr(Submission, column).field.formfield(**options)


class SubmissionForm(forms.Form):
    """Its fields are named as the submit service's arguments are."""

    file = forms.FileField(max_length=255)
    name = _like(
        "name",
        label="Entry name",
        required=False,
        help_text="Submit under one name again to improve an entry. By default, the file gives the name.",
    )
    version = _like("version")
    notes = _like("notes", widget=forms.Textarea(attrs={"rows": 3}))
    url = _like("url", assume_scheme="https")
    tags = forms.CharField(required=False, help_text="Separated by commas.")

    _MAIN = ("file", "name", "track", "baseline")
    refusal = ""
    """Why the submission that this one follows was refused."""

    def __init__(self, permissions: AtlasPermissions, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        atlas = self._atlas = permissions.atlas
        kind, tracks = atlas.kind, atlas.version.outline.tracks
        self._options = [option.name for option in kind.options]
        self.fields["file"].help_text = f"Up to {atlas.limits.submission_mb:,} MB."
        if len(tracks) > 1:
            self.fields["track"] = forms.ChoiceField(
                choices=[(track, kind.term(track).title.capitalize()) for track in tracks],
                required=False,
            )
        for option in kind.options:
            self.fields[option.name] = forms.CharField(
                label=option.title, help_text=option.meaning, required=False, max_length=2000
            )
        for name in kind.switches:
            self.fields[name].widget = forms.Select(choices=[("", "No"), ("true", "Yes")])

        if permissions.manages:
            self.fields["baseline"] = forms.BooleanField(
                label="A baseline",
                required=False,
                initial=permissions.sends_baselines,
                help_text="Shown beside the board, with no rank or quota.",
            )

    def main_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name in self._MAIN]

    def rare_fields(self) -> list[forms.BoundField]:
        """The page folds these away, unless one has a value or a refusal asks for it."""
        return [field for field in self if field.name not in self._MAIN]

    def shows_rare_fields(self) -> bool:
        said = " ".join([self.refusal, *map(str, self.non_field_errors())]).lower()
        asked = any(self[name].label.lower() in said for name in self._options)
        return asked or any(field.value() or field.errors for field in self.rare_fields())

    def clean_tags(self) -> list[str]:
        with as_form_error():
            return entry_tags([self.cleaned_data["tags"]])

    def clean(self) -> None:
        if (file := self.cleaned_data.get("file")) and not any(map(self.cleaned_data.get, self._options)):
            with as_form_error():
                check_language(self._atlas, file.name)

    def as_arguments(self) -> dict[str, Any]:
        """What the submit service takes."""
        data = dict(self.cleaned_data)
        options = {name: data.pop(name) for name in self._options}
        return data | {"options": options}
