"""The templates and filters that the site's pages and a report share. `site.css` styles what they write."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from math import ceil, floor
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from scoring.core import display
from scoring.core.blocks import Block, Ink, Layer, Picture

if TYPE_CHECKING:
    from pygments.lexer import Lexer

_TOKEN_CLASSES = {
    "Comment": "muted",
    **dict.fromkeys(("Keyword", "Tag", "Inserted"), "up"),
    **dict.fromkeys(("Literal", "Deleted"), "down"),
}
_CELL_PIXELS, _WIDEST_PICTURE = 46, 1100
_HEAT_LEVELS = ("all right", "⅔ right or more", "⅓ or more", "under ⅓", "all wrong")


def blocks_html(blocks: Iterable[Block] | None) -> Markup:
    return Markup(templates.get_template("blocks.html").render(blocks=blocks or ()))


@cache
def patterns_html() -> Markup:
    """The fills that pictures share. A page with pictures holds this once."""
    return Markup(templates.get_template("patterns.html").render(inks=get_args(Ink)))


def style_sheet() -> str:
    """A clone has `static` at its top, and a wheel has it inside the package `leaderboard`."""
    here = Path(__file__).resolve().parent
    top = here.parents[1]
    static = next(folder for folder in (top / "leaderboard/static", top / "static") if folder.is_dir())
    return "".join(
        path.read_text("utf-8") for path in (static / "minrank/site.css", here / "templates/report.css")
    )


def picture_styles() -> Markup:
    """The style sheet's rules for pictures, each of which has a line, kept to what is within `.minrank`."""
    rules = re.findall(r"^(\.(?:drawing|picture|legend|unseen)\b[^{]*)(\{.*\})$", style_sheet(), re.MULTILINE)
    return Markup("".join(f".minrank :is({selector}){body}" for selector, body in rules))


def capfirst(text: str) -> str:
    return text[:1].upper() + text[1:]


def few(names: Sequence[str], most: int = 3) -> str:
    """As in "a and b", and "a, b, c and 17 more"."""
    parts = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most + 1 else names
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def exact(value: float) -> Markup:
    """A figure, with its full value at hand."""
    return Markup(f'<data value="{float(value)!r}" title="{float(value)!r}">{display.figure(value)}</data>')


def interval(bounds: Sequence[float]) -> str:
    """Rounded outward, so that it still holds the figure beside it."""
    low, high = bounds
    return f"{floor(low * 1000) / 1000:.3f}\u2013{ceil(high * 1000) / 1000:.3f}"


def highlighted(text: str, extension: str) -> str:
    """Marks comments, strings and the like with the classes that `site.css` colours."""
    if not (lexer := _lexer(extension) if extension else None):
        return text
    tokens = [(kind, part) for _, kind, part in lexer.get_tokens_unprocessed(text)]
    # A lexer may drop or change what it does not expect, and a case is often such a text.
    if "".join(part for _, part in tokens) != text:
        return text
    span = Markup('<span class="{}">{}</span>')
    classes = (
        next((_TOKEN_CLASSES[name] for name in reversed(kind) if name in _TOKEN_CLASSES), "")
        for kind, _ in tokens
    )
    return Markup().join(
        span.format(name, part) if name else part for name, (_, part) in zip(classes, tokens, strict=True)
    )


@lru_cache(maxsize=64)
def _lexer(extension: str) -> "Lexer | None":
    from pygments.lexers import find_lexer_class_for_filename

    found = find_lexer_class_for_filename(f"case{extension}")
    return found() if found else None


def with_code(text: str) -> Markup:
    """Sets the words between backticks as code."""
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(part) if i % 2 else part for i, part in enumerate(text.split("`")))


@lru_cache(maxsize=1024)
def coordinates(numbers: float | tuple[float, ...]) -> str:
    return " ".join(f"{number:.8g}" for number in (numbers if isinstance(numbers, tuple) else [numbers]))


def style(layer: Layer) -> Markup:
    """The attributes with which its paths are drawn."""
    return _style(layer.ink, layer.fill, layer.width, layer.dashes)


@lru_cache(maxsize=256)
def _style(ink: str, fill: str, width: float, dashes: tuple[float, ...]) -> Markup:
    attributes = {"class": f"{ink} {fill}", "stroke-width": coordinates(width)}
    if dashes:
        attributes["stroke-dasharray"] = coordinates(dashes)
    if fill in ("hatched", "dotted"):
        attributes["fill"] = f"url(#{ink}-{fill})"
    return Markup(" ").join(Markup('{}="{}"').format(*pair) for pair in attributes.items())


def natural_width(picture: Picture) -> int:
    """In pixels. A small grid gets large cells, and a large one all the room that there is."""
    return round(min(picture.box[2] * _CELL_PIXELS, _WIDEST_PICTURE))


def heat_level(share: float) -> int:
    """Its place in `_HEAT_LEVELS`."""
    return 0 if share == 1 else 4 if share == 0 else 3 - int(share * 3)


templates = Environment(
    loader=PackageLoader("scoring.reports"), autoescape=True, undefined=StrictUndefined, auto_reload=False
)
templates.globals.update(
    heat_levels=_HEAT_LEVELS,
    many_sides=display.MANY_SIDES,
    patterns_html=patterns_html,
    picture_styles=picture_styles,
)
templates.filters.update(
    amount=display.amount,
    blocks_html=blocks_html,
    capfirst=capfirst,
    coordinates=coordinates,
    counted=display.counted,
    exact=exact,
    few=few,
    figure=display.figure,
    heat_level=heat_level,
    highlighted=highlighted,
    interval=interval,
    metric=display.metric,
    natural_width=natural_width,
    style=style,
    verbatim=display.verbatim,
    with_code=with_code,
)
