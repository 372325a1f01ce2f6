"""The Jinja environment of the site's pages. It adds to the one that reports have."""

import re
import threading
from datetime import datetime
from typing import Any, cast

from django import template
from django.core.paginator import Page as Paged
from django.http import HttpRequest
from django.template import defaultfilters, engines
from django.template.backends.jinja2 import Jinja2
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.urls import reverse
from django_htmx.jinja import htmx_script
from jinja2 import BaseLoader, ChainableUndefined, ChoiceLoader, Environment, PackageLoader, PrefixLoader
from markupsafe import Markup

from leaderboard.web import descriptions
from leaderboard.web.confirmation import state_field
from leaderboard.web.pages.links import href
from leaderboard.web.pages.query import Query
from scoring.core import display
from scoring.reports import markup

_FIRST_PAUSE_MS, _BACKOFF, _LONGEST_PAUSE_MS, _MOST_POLLS = 700, 1.3, 15_000, 130
_MS_A_PLACE = 100
_IN_EVERY_PAGE = ("base.html", "macros.html", "reports/result.html")


def environment(loader: BaseLoader, **options: Any) -> Environment:
    """A variable that a view leaves out is empty, and so are its attributes."""
    shared = PrefixLoader({"reports": PackageLoader("scoring.reports")})
    options["undefined"] = ChainableUndefined
    pages = Environment(loader=ChoiceLoader([loader, shared]), **options)
    pages.globals.update(
        markup.templates.globals,
        href=href,
        htmx_script=htmx_script,
        polling=polling,
        state_field=state_field,
        static=static,
        url=url,
    )
    pages.filters.update(
        markup.templates.filters,
        description=descriptions.description,
        filesizeformat=defaultfilters.filesizeformat,
        gain=gain,
        linebreaksbr=defaultfilters.linebreaksbr,
        moment=moment,
        move=move,
        neighbours=neighbours,
        pluralize=defaultfilters.pluralize,
        summary=descriptions.summary,
        truncatechars=defaultfilters.truncatechars,
        without_flags=without_flags,
    )
    return pages


def compile_templates() -> None:
    """Starts a thread that compiles them all, which Jinja would do only when a visitor first needed each."""
    pages = cast(Jinja2, engines["jinja2"]).env

    def compile_all() -> None:
        for name in (*_IN_EVERY_PAGE, *pages.list_templates()):
            pages.get_template(name)
        markup.blocks_html(())
        markup.patterns_html()

    threading.Thread(target=compile_all, name="templates", daemon=True).start()


def request_context(request: HttpRequest) -> dict[str, Any]:
    """A page that is drawn with no request is not `served`, and leaves out what needs a server."""
    return {"query": Query.of(request.GET), "served": True}


def origin(request: HttpRequest) -> str:
    """The server's own address."""
    return f"{request.scheme}://{request.get_host()}"


def url(route: str, *arguments: object, **query: object) -> str:
    """A parameter that is None is left out."""
    return reverse(route, args=arguments, query={name: v for name, v in query.items() if v is not None})


def neighbours(page: "Paged[Any]") -> list[tuple[str, int, str]]:
    """The label, number and `rel` of each page that a pager links to."""
    last = page.paginator.num_pages
    links = [
        ("First", 1, "first", page.number > 2),
        ("Previous", page.number - 1, "prev", page.number > 1),
        ("Next", page.number + 1, "next", page.number < last),
        ("Last", last, "last", page.number < last - 1),
    ]
    return [(label, number, relation) for label, number, relation, shown in links if shown]


def polling(request: HttpRequest, place: int = 0) -> Markup:
    """The htmx attributes with which an element asks for its page again, less often each time.

    The request counts the polls so far. After about half an hour this is empty, and the page stops asking.
    A page that has a late `place` in a queue asks seldom from the start, so that a rush makes few requests.
    """
    text = request.headers.get("X-Polls", "")
    polls = int(text) if re.fullmatch("[0-9]{1,4}", text) else 0
    if polls >= _MOST_POLLS:
        return Markup()
    pause = min(max(round(_FIRST_PAUSE_MS * _BACKOFF**polls), place * _MS_A_PLACE), _LONGEST_PAUSE_MS)
    attributes = """ hx-get="{}" hx-trigger="every {}ms" hx-swap="outerHTML" hx-headers='{{"X-Polls": {}}}'"""
    return Markup(attributes).format(request.get_full_path(), pause, polls + 1)


def without_flags(message: str) -> str:
    """Drops each sentence after the first that advises a `--rule`, for a page whose form sets the rules."""
    first, *rest = re.split(r"(?<=\.) (?=[A-Z])", message)
    return " ".join([first, *(sentence for sentence in rest if "--rule " not in sentence)])


def moment(at: datetime) -> Markup:
    return Markup(f'<time datetime="{at.isoformat()}">{at:%Y-%m-%d %H:%M}</time>')


def gain(difference: float) -> str:
    sign = "+" if difference > 0 else "\u2212" if difference < 0 else ""
    return sign + display.figure(abs(difference))


def move(places: int) -> Markup:
    """A change of rank. Up is positive."""
    if not places:
        return Markup('<span class="muted">same</span>')
    way, arrow = ("up", "▲") if places > 0 else ("down", "▼")
    return Markup(f'<span class="{way}">{arrow} {abs(places):,}<span class="unseen"> {way}</span></span>')


# The tags by which the admin's Django templates hold parts of the site.
register = template.Library()
register.simple_tag(state_field)


@register.simple_tag(takes_context=True)
def site_part(context: template.RequestContext, name: str) -> Markup:
    return Markup(render_to_string(name, {str(k): v for k, v in context.flatten().items()}, context.request))
