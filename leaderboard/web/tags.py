"""Filters and tags that every template has."""

from typing import Any, get_args

from django import template
from django.core.paginator import Page
from django.template.defaulttags import querystring
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from scoring import display
from scoring.blocks import Ink, Picture

_CELL_PIXELS, _WIDEST_PICTURE = 46, 1100

register = template.Library()
register.filter(display.amount)
register.filter(display.figure)
register.filter(display.metric)


@register.filter
def printable(text: str) -> str:
    return display.printable(text.replace("\r\n", "␍\n"))


@register.filter
def with_code(text: str) -> SafeString:
    """Sets the words between backticks as code."""
    parts = text.split("`")
    return mark_safe(
        "".join(format_html("<code>{}</code>", p) if i % 2 else escape(p) for i, p in enumerate(parts))
    )


@register.filter
def coordinates(numbers: float | tuple[float, ...]) -> str:
    """For an attribute of a picture, where no number may be localised."""
    return " ".join(f"{number:.8g}" for number in (numbers if isinstance(numbers, tuple) else [numbers]))


@register.filter
def natural_width(picture: Picture) -> int:
    """In pixels. A small grid gets large cells, and a large one all the room that there is."""
    return round(min(picture.box[2] * _CELL_PIXELS, _WIDEST_PICTURE))


@register.simple_tag
def inks() -> tuple[str, ...]:
    return get_args(Ink)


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
