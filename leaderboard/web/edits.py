"""A form saves only what its sender changed, and never overwrites a change that they have not seen.

Its hidden field `seen` has a digest of each value that the page showed. `EditForm` checks it for a model's
fields, and `Facts` for buttons. What was typed outlasts a refusal, and a confirmation that is cancelled.
"""

import hashlib
import json
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, TypeVar, cast

from django import forms
from django.conf import settings
from django.core.exceptions import BadRequest
from django.db import models, transaction
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.text import Truncator

from leaderboard.atlases.models import Atlas
from scoring.core.errors import InputError

SEEN = "seen"
_KEPT = "typed"
_Model = TypeVar("_Model", bound=models.Model)


def _digests(texts: Mapping[str, str]) -> dict[str, str]:
    return {name: hashlib.sha256(ascii(text).encode()).hexdigest()[:12] for name, text in texts.items()}


def _seen_in(data: Mapping[str, Any]) -> dict[str, str]:
    """A script sends none, and so changes whatever it names."""
    try:
        return dict(json.loads(data.get(SEEN) or "{}"))
    except (ValueError, TypeError, RecursionError):
        raise BadRequest from None


def _stale(seen: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return [name for name, digest in _digests(now).items() if seen.get(name, digest) != digest]


def _changed_to(text: str) -> str:
    value = f"“{Truncator(text).chars(300)}”" if text else "nothing"
    return f"was changed to {value} after you opened the page."


def back_to_form(request: HttpRequest) -> HttpResponse:
    """Redirects to the page of a form that did nothing, where `request.typed` has what was sent."""
    if request.user.is_authenticated:
        sent = request.POST.copy()
        sent.pop("csrfmiddlewaretoken", None)
        request.session[_KEPT] = request.path, sent.urlencode()
    return redirect(request.get_full_path())


def recall_typed(request: HttpRequest) -> None:
    if (
        settings.SESSION_COOKIE_NAME in request.COOKIES
        and request.session.get(_KEPT, [""])[0] == request.path
    ):
        vars(request)[_KEPT] = QueryDict(request.session.pop(_KEPT)[1])


def typed(request: HttpRequest) -> QueryDict | None:
    return vars(request).get(_KEPT)


@dataclass(frozen=True)
class Facts:
    """What a page's buttons depend on, as texts by their names, such as "their team"."""

    atlas: Atlas
    read: Callable[[Atlas], Mapping[str, str]]

    @cached_property
    def _shown(self) -> Mapping[str, str]:
        return self.read(self.atlas)

    def field(self, *names: str) -> SafeString:
        """Put it in a form, and the form is refused once one of these has changed."""
        value = json.dumps(_digests({name: self._shown[name] for name in names}))
        return format_html('<input type="hidden" name="{}" value="{}">', SEEN, value)

    @contextmanager
    def unchanged(self, request: HttpRequest) -> Iterator[None]:
        """Holds the atlas's lock, or raises InputError."""
        with transaction.atomic():
            now = self.read(Atlas.objects.lock(self.atlas.pk))
            if stale := _stale(_seen_in(request.POST), now):
                changes = " ".join(f"{name.capitalize()} {_changed_to(now[name])}" for name in stale)
                raise InputError(f"Nothing was changed. {changes}")
            yield


class EditForm(forms.ModelForm[_Model]):
    """A field that its sender left alone takes today's value. After a refusal, saving again overwrites."""

    seen = forms.CharField(required=False, widget=forms.HiddenInput)

    read_with: ClassVar[Mapping[str, Collection[str]]] = {}
    """For a field, the others that change what it means."""
    unstored: ClassVar[Collection[str]] = ()
    """Fields that say how to save, and so cannot be out of date."""
    typed: QueryDict | None = None
    """What `back_to_form` kept, for an unbound form to show again."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.stored, self._changed = copy(self.instance), list[str]()

    @property
    def changed_data(self) -> list[str]:
        return self._changed

    @cached_property
    def retyped(self) -> dict[str, str]:
        """The changes that an unbound form shows again."""
        return self._touched(self.typed) if self.typed and SEEN in self.typed else {}

    def get_initial_for_field(self, field: forms.Field, name: str) -> Any:
        if name == SEEN:
            earlier = _seen_in(self.typed or {})
            return json.dumps(_digests(self._now) | {n: earlier[n] for n in self.retyped if n in earlier})
        if name in self.retyped:
            return self._sent(self.retyped[name], name)
        return super().get_initial_for_field(field, name)

    def full_clean(self) -> None:
        conflicts = self._merge() if self.is_bound else {}
        super().full_clean()
        for name, advice in conflicts.items():
            self.add_error(name, f"This {_changed_to(self._now[name])} {advice}")

    def refuse_if_overtaken(self, locked: _Model, fields: Collection[str]) -> None:
        """For a change that came between this form's checks and the lock."""
        if any(getattr(locked, name) != getattr(self.stored, name) for name in fields):
            raise InputError("Somebody else changed the same thing at that moment. Check it, and save again.")

    def _merge(self) -> dict[str, str]:
        """Brings the data up to date, and returns what to do about each field that is in conflict."""
        now, touched, seen = self._now, self._touched(self.data), _seen_in(self.data)
        self._changed = [name for name in touched if name in self.unstored or touched[name] != now[name]]
        if not self.instance.pk:
            return {}
        stale = set(_stale(seen, now)).difference(self.unstored)
        needed = (other for name in self._changed for other in self.read_with.get(name, ()))
        conflicts = {name: "Check it, and save again." for name in needed if name in stale}
        conflicts |= {name: "Save again to replace that." for name in self._changed if name in stale}
        self.data = data = cast(QueryDict, self.data).copy()
        for name in now.keys() - touched.keys() - set(self.unstored):
            data[name] = self._sent(now[name], name)
        data[SEEN] = json.dumps(_digests(now) | {name: seen[name] for name in self.unstored if name in seen})
        return conflicts

    @cached_property
    def _now(self) -> dict[str, str]:
        initial = super().get_initial_for_field
        return {
            name: self._text(initial(field, name), name)
            for name, field in self.fields.items()
            if not (name == SEEN or field.disabled or isinstance(field, forms.FileField))
        }

    def _touched(self, data: Any) -> dict[str, str]:
        """The texts that differ from what the sender was shown."""
        seen = _seen_in(data)
        widgets = {name: self.fields[name].widget for name in self._now}
        # A page may leave a field out, and a browser leaves out a box that is not ticked.
        sent = {
            name: self._text(widget.value_from_datadict(data, {}, name), name)
            for name, widget in widgets.items()
            if name in data or (name in seen and not widget.value_omitted_from_data(data, {}, name))
        }
        shown = _digests(self._now) | seen
        return {name: sent[name] for name, digest in _digests(sent).items() if digest != shown[name]}

    def _text(self, value: Any, name: str) -> str:
        """A value as a browser sends it."""
        if isinstance(field := self.fields[name], forms.BooleanField):
            return "yes" if value else "no"
        return (
            "".join(field.widget.format_value(field.prepare_value(value)) or "").replace("\r\n", "\n").strip()
        )

    def _sent(self, text: str, name: str) -> Any:
        return text == "yes" if isinstance(self.fields[name], forms.BooleanField) else text
