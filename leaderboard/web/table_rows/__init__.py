"""The rows of the long tables. They are most of their pages, and Jinja writes them several times as fast."""

from typing import Any

from django.urls import reverse
from jinja2 import PackageLoader
from markupsafe import Markup

from leaderboard.web import tags
from scoring.reports import markup

_templates = markup.templates.overlay(loader=PackageLoader(__name__, "."))
_templates.filters = markup.templates.filters | tags.register.filters
_templates.filters["submission_url"] = lambda pk: reverse("submission", args=[pk])


def rows_html(template: str, **context: Any) -> Markup:
    return Markup(_templates.get_template(template).render(context))
