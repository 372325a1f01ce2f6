"""Reading a request: parameters, action buttons and paging."""

from collections.abc import Callable, Mapping
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.core.paginator import Page as Paged
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from leaderboard.web.pages.query import Query, search_text
from scoring.core.errors import InputError


def run_action(
    request: HttpRequest, actions: Mapping[str, Callable[[], object]], then: str = ""
) -> HttpResponse:
    """Does what the button named "do" asks for."""
    if not (action := actions.get(request.POST.get("do", ""))):
        raise BadRequest
    try:
        action()
    except InputError as error:
        messages.error(request, str(error))
        then = ""
    return redirect(then or request.get_full_path())


def post_param(request: HttpRequest, name: str) -> str:
    return request.POST.get(name, "").replace("\0", "").strip()


def query_param(request: HttpRequest, name: str) -> str:
    return search_text(request.GET.get(name, ""))


def page_of(request: HttpRequest, rows: Any, size: int, parameter: str = "page") -> "Paged[Any]":
    return Query.of(request.GET).paged(rows, size, parameter)
