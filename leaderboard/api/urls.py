from collections.abc import Callable
from functools import wraps
from importlib.metadata import version
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.urls import URLPattern, path, re_path
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI
from ninja.errors import ValidationError
from ninja.openapi.schema import OpenAPISchema
from ninja.operation import Operation

from leaderboard.api import atlases, boards, submissions
from leaderboard.api.auth import Token
from leaderboard.api.docs import docs_page
from leaderboard.api.errors import explain, problem


class _Api(NinjaAPI):
    _document: OpenAPISchema | None = None

    def get_openapi_schema(self, **options: Any) -> OpenAPISchema:
        """Made once, since that takes longer than any other reply."""
        self._document = self._document or super().get_openapi_schema(**options)
        return self._document

    def get_openapi_operation_id(self, operation: Operation) -> str:
        """Generated clients name their methods after it, so it must not hold the module's name."""
        return operation.view_func.__name__


api = _Api(title="minrank", version=version("minrank"), urls_namespace="api", docs_url=None, auth=Token())
for _module in (atlases, submissions, boards):
    api.add_router("", _module.router)
for _error in (Exception, Http404, ValidationError):
    api.add_exception_handler(_error, explain)


def _in_json(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """django-ninja answers a wrong method in plain text."""

    @wraps(view)
    def wrapped(request: HttpRequest, **parameters: Any) -> HttpResponseBase:
        response = view(request, **parameters)
        if response.status_code == 405:
            allowed = response["Allow"]
            response = problem(405, "wrong_method", f"This route takes {allowed}.")
            response["Allow"] = allowed
        return response

    return wrapped


@csrf_exempt
def _no_route(request: HttpRequest) -> HttpResponse:
    return problem(404, "unknown_route", "The API has no such route. They are listed at /api/v1/docs.")


_routes = api.urls
for _route in _routes[0]:
    assert isinstance(_route, URLPattern)
    _route.callback = _in_json(_route.callback)
urlpatterns = [
    path("docs", docs_page, {"api": api}, name="api_docs"),
    path("", _no_route),
    path("", _routes),
    re_path(r"", _no_route),
]
