"""A first converter. It knows only paragraphs, headings and rules, so put your own in `to_html`."""

import html
import re
import sys
from pathlib import Path


def to_html(markdown: str) -> str:
    blocks = []
    for block in filter(None, map(str.strip, re.split(r"\n\s*\n", markdown))):
        text = html.escape(re.sub(r" *\n *", "\n", block)).replace("&#x27;", "'")
        if heading := re.fullmatch("(#{1,6}) +(.*)", text):
            blocks.append(f"<h{len(heading[1])}>{heading[2]}</h{len(heading[1])}>\n")
        else:
            blocks.append("<hr />\n" if re.fullmatch(r"([-*_])( *\1){2,}", text) else f"<p>{text}</p>\n")
    return "".join(blocks)


def verify(path: str) -> bool:
    sys.stdout.write(to_html(Path(path).read_bytes().decode()))  # Not print(), which adds a newline.
    return True
