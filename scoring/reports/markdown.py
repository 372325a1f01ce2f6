"""Blocks as Markdown, for an issue tracker or a pull request. People's text is always set as code."""

import re
from collections.abc import Iterable, Iterator

from scoring.core.blocks import Block, Listing, Paragraph, Picture
from scoring.core.display import MARKS, printable, verbatim


def code(text: str) -> str:
    """Inline code on one line."""
    text = " ".join(verbatim(text).split())
    ticks = _backticks(text, 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text or ' '}`"


def cell(text: str) -> str:
    """Inline code for a table, where a bar would end the cell even in code."""
    return code(text).replace("|", r"\|")


def fenced(text: str) -> str:
    ticks = _backticks(text, 3)
    shown = verbatim(text).removesuffix("\n")
    return f"{ticks}\n{shown}\n{ticks}"


def _backticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def document(parts: Iterable[str]) -> str:
    """The parts that are not empty, and then the meaning of each mark that they hold."""
    text = "\n\n".join(filter(None, parts))
    legend = " ".join(meaning for mark, meaning in MARKS.items() if re.search(mark, text))
    return f"{text}\n\n{legend}".rstrip()


def paragraphs(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        if isinstance(block, Paragraph):
            yield printable(block.text)
        elif isinstance(block, Listing):
            yield f"{code(block.caption)} {printable(block.note)}".strip() + f"\n{fenced(block.text)}"
        elif isinstance(block, Picture):
            yield fenced(f"{block.description}\n{block.caption}")
        else:
            yield fenced("\n".join([block.caption, *map("\t".join, [block.header, *block.rows])]))
