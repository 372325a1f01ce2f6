"""An atlas's description, which is Markdown, as HTML and as one line of text."""

from html import unescape

from django.utils.html import strip_tags
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt

# This preset has tables, and escapes raw HTML. Pages load nothing from elsewhere, so an image becomes a link.
_markdown = MarkdownIt("js-default", {"breaks": True}).disable("image")


def description(markdown: str) -> SafeString:
    tokens = _markdown.parse(markdown)
    for token in tokens:
        token.attrs.pop("style", None)  # A column's alignment, which the content security policy refuses.
        if token.type in ("heading_open", "heading_close"):
            token.tag = "h3" if token.tag in ("h1", "h2") else "h4"  # They stand under the page's own.
    return SafeString(_markdown.renderer.render(tokens, _markdown.options, {}))


def summary(markdown: str) -> str:
    """The first line of the first paragraph."""
    paragraph = description(markdown).partition("<p>")[2].partition("</p>")[0]
    return unescape(strip_tags(paragraph.partition("<br")[0]))
