"""Filters and tags that every template has."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from math import ceil, floor
from typing import Any

from django import template
from django.core.paginator import Page
from django.template.defaulttags import querystring
from django.utils.html import format_html
from django.utils.safestring import SafeString

from leaderboard.atlases.models import Atlas
from leaderboard.web import descriptions
from leaderboard.web.confirmation import state_field
from scoring.atlas.challenges.cases import FOUND_BY
from scoring.core import display
from scoring.reports import markup

_FIRST_PAUSE_MS, _BACKOFF, _LONGEST_PAUSE_MS, _MOST_POLLS = 700, 1.3, 15_000, 130
_MS_A_PLACE = 100

register = template.Library()
register.filter(descriptions.description)
register.filter(descriptions.summary)
register.filter(display.amount)
register.filter(display.figure)
register.filter(display.metric)
register.filter(markup.printable)
register.filter(markup.with_code)
register.filter(markup.blocks_html)
register.simple_tag(markup.patterns_html)


@register.filter
def neighbours(page: "Page[Any]") -> list[tuple[str, int, str]]:
    """The label, number and `rel` of each page that a pager links to."""
    last = page.paginator.num_pages
    links = [
        ("First", 1, "first", page.number > 2),
        ("Previous", page.number - 1, "prev", page.number > 1),
        ("Next", page.number + 1, "next", page.number < last),
        ("Last", last, "last", page.number < last - 1),
    ]
    return [(label, number, relation) for label, number, relation, shown in links if shown]


@register.simple_tag(takes_context=True)
def page_link(context: template.RequestContext, parameter: str, number: int) -> str:
    return querystring(context, None, **{parameter or "page": number})


@register.simple_tag(takes_context=True)
def atlas_state_field(context: template.RequestContext, atlas: Atlas) -> SafeString:
    """Put it in a form, and the form is refused once the atlas's state has changed."""
    return state_field(context.request, atlas)


@register.simple_tag(takes_context=True)
def polling(context: template.RequestContext, place: int = 0) -> SafeString:
    """The htmx attributes with which an element asks for its page again, less often each time.

    The request counts the polls so far. After about half an hour this is empty, and the page stops asking.
    A page that has a late `place` in a queue asks seldom from the start, so that a rush makes few requests.
    """
    text = context.request.headers.get("X-Polls", "")
    polls = int(text) if re.fullmatch("[0-9]{1,4}", text) else 0
    if polls >= _MOST_POLLS:
        return SafeString()
    return format_html(
        """ hx-get="{}" hx-trigger="every {}ms" hx-swap="outerHTML" hx-headers='{{"X-Polls": {}}}'""",
        context.request.get_full_path(),
        min(max(round(_FIRST_PAUSE_MS * _BACKOFF**polls), place * _MS_A_PLACE), _LONGEST_PAUSE_MS),
        polls + 1,
    )


@register.filter
def exact(value: float) -> SafeString:
    """A figure, with its full value at hand."""
    return SafeString(
        f'<data value="{float(value)!r}" title="{float(value)!r}">{display.figure(value)}</data>'
    )


@register.filter
def public_notes(notes: Mapping[str, str]) -> list[tuple[str, str]]:
    """A stored version never changes, and may name a case's finder by their email address."""
    return [
        (heading, re.sub(r"^\S*@[^\s,]*", "an entrant", text) if heading == FOUND_BY else text)
        for heading, text in notes.items()
    ]


@register.filter
def moment(at: datetime) -> SafeString:
    return SafeString(f'<time datetime="{at.isoformat()}">{at:%Y-%m-%d %H:%M}</time>')


@register.filter
def interval(bounds: Sequence[float]) -> str:
    """Rounded outward, so that it still holds the figure beside it."""
    low, high = bounds
    return f"{floor(low * 1000) / 1000:.3f}\u2013{ceil(high * 1000) / 1000:.3f}"


@register.filter
def gain(difference: float) -> str:
    return {1: "+", 0: "", -1: "\u2212"}[(difference > 0) - (difference < 0)] + display.figure(
        abs(difference)
    )


@register.filter
def move(places: int) -> SafeString:
    """A change of rank. Up is positive."""
    if not places:
        return SafeString('<span class="muted">same</span>')
    way, arrow = ("up", "▲") if places > 0 else ("down", "▼")
    return SafeString(f'<span class="{way}">{arrow} {abs(places):,}<span class="unseen"> {way}</span></span>')
