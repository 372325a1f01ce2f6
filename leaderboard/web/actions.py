"""Pages whose buttons each do one thing and then show the page again."""

from collections.abc import Callable, Mapping

from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from leaderboard.accounts.models import User
from scoring.errors import InputError


def act(request: HttpRequest, actions: Mapping[str, Callable[[], object]], then: str = "") -> HttpResponse:
    """Does what the button named "do" asks for."""
    if not (action := actions.get(request.POST.get("do", ""))):
        raise BadRequest
    try:
        action()
    except InputError as error:
        messages.error(request, str(error))
        then = ""
    return redirect(then or request.get_full_path())


def signed_in(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise PermissionDenied
    return request.user


def posted(request: HttpRequest, name: str) -> str:
    return request.POST.get(name, "").replace("\0", "").strip()


def asked(request: HttpRequest, name: str) -> str:
    """Text from the address, in a form that any database takes."""
    return request.GET.get(name, "").replace("\0", "").strip()[:100]


def number(text: str) -> int:
    """0 for anything that is not a row's id."""
    return int(text) if text.isascii() and text.isdigit() and len(text) < 19 else 0
