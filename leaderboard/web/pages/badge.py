"""An entry's score and rank, as a picture for its README."""

from collections.abc import Mapping
from pathlib import Path

from django.template.loader import render_to_string
from django.utils.text import Truncator

from leaderboard.boards.models import Standing
from scoring.core.display import figure, printable

_LETTER, _MARGIN = 6.4, 14


def badge_words(standing: Standing, rank: int | None, entries: int) -> str:
    return f"{figure(standing.score)} · {f'rank {rank:,} of {entries:,}' if rank else standing.section}"


def draw_badge(title: str, words: str) -> str:
    parts, left = [], 0
    for text in (printable(Truncator(title).chars(40)), words):
        length = round(len(text) * _LETTER)
        parts.append({"text": text, "left": left, "start": left + _MARGIN // 2, "length": length})
        left += length + _MARGIN
    return render_to_string("badge.svg", {"parts": parts, "width": left})


def write_badges(folder: Path, title: str, words: Mapping[str, str]) -> None:
    """`words` are by file."""
    for name, each in words.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(draw_badge(title, each), "utf-8")
