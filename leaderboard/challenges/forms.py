"""The form that sends a challenge."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from leaderboard.atlases.models import Atlas
from leaderboard.challenges.models import LONGEST_TEXT
from leaderboard.challenges.sending import case_types, kind_challenges
from scoring.atlas.challenges.cases import NewCase
from scoring.core.errors import InputError
from scoring.core.limits import KB
from scoring.core.scratch import scratch_folder
from scoring.inputs import Budget, Source, Tree

_FOLDER = Budget("a challenge", 2, 2, 1000)


@contextmanager
def unpacked(file: UploadedFile, budget: Budget) -> Iterator[Tree]:
    budget.check_packed(str(file.name), file.size or 0)
    with scratch_folder() as scratch:
        (path := scratch / "upload").write_bytes(file.read())
        yield Source(path, str(file.name), budget, scratch).tree()


class ChallengeForm(forms.Form):
    type = forms.ChoiceField(label="Type of case")
    text = forms.CharField(
        label="Paste the case",
        required=False,
        strip=False,
        widget=forms.Textarea(attrs={"rows": 6, "spellcheck": "false", "class": "code"}),
        help_text="It is saved as UTF-8, with LF at the ends of lines. For other bytes, upload a file.",
    )
    file = forms.FileField(label="Or upload it", required=False, allow_empty_file=True)
    anchor = forms.CharField(
        required=False, max_length=10_000, help_text="Optional. Entries on the anchored track are given it."
    )
    label = forms.ChoiceField(
        label="The case is",
        choices=[
            ("", "choose one"),
            ("invalid", "invalid: it must be rejected"),
            ("valid", "valid: it must be accepted"),
        ],
    )
    why = forms.CharField(
        label="Why",
        max_length=LONGEST_TEXT,
        widget=forms.Textarea(attrs={"rows": 2}),
        help_text="Name the rule that decides it. An accepted case is published with your name.",
    )

    def __init__(self, atlas: Atlas, *args: Any) -> None:
        super().__init__(*args)
        self._most_kb = atlas.limits.challenge_kb
        self._types = {str(each): each for each in case_types(atlas.version)}
        self.fields["type"].choices = [(name, name) for name in self._types]  # type: ignore[attr-defined]
        if len(self._types) == 1:
            del self.fields["type"]
        if kind_challenges(atlas).anchored_track not in atlas.version.outline.tracks:
            del self.fields["anchor"]
        has_folders = any(each.suffix is None for each in self._types.values())
        folders = " Send a folder as a zip or tar archive of its files." if has_folders else ""
        self.fields["file"].help_text = f"A case can have {self._most_kb:,} KB at most.{folders}"

    def as_arguments(self) -> dict[str, Any]:
        """For `send_challenge`. Raises InputError if the case cannot be read."""
        given = self.cleaned_data
        return {"case": self._case(), "valid": given["label"] == "valid", "why": given["why"]}

    def _case(self) -> NewCase:
        given = self.cleaned_data
        case_type = self._types[given.get("type") or next(iter(self._types))]
        text, file, anchor = given["text"], given["file"], given.get("anchor") or None
        if bool(text) == bool(file):
            raise InputError("Either paste the case or upload it.")
        if case_type.suffix is not None:
            # One byte past the limit is enough to be refused for it.
            content = file.read(self._most_kb * KB + 1) if file else text.replace("\r\n", "\n").encode()
            return NewCase(type=case_type, content=content, anchor=anchor)
        if not file:
            raise InputError("This type of case is a folder, so upload an archive of its files.")
        with unpacked(file, _FOLDER) as tree:
            files = {name: path.read_bytes() for name, path in tree.under(tree.wrappers()[-1]).items()}
        return NewCase(type=case_type, files=files, anchor=anchor)
