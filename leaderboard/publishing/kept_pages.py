"""The pages of a `board.toml`, which are kept in its cache until something on them changes.

Every page has the title, so they are drawn with a blank in its place, and a new title needs no drawing.
"""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.conf import settings
from django.template import engines
from markupsafe import escape

import leaderboard
import scoring
from leaderboard.atlases.models import Atlas
from leaderboard.publishing.board_file import BoardFile
from leaderboard.publishing.building import BoardBuilder
from leaderboard.publishing.fingerprints import code_in, fingerprint
from leaderboard.web.pages.badge import write_badges
from scoring.reports import markdown


def pages_of(
    atlas: Atlas, board: BoardFile, built: BoardBuilder, cache: Path, say: Callable[[str], None]
) -> tuple[Path, dict[str, str]]:
    """Their folder, and what fills each blank."""
    shown = [board.model_dump(exclude={"title"}), built.unscored, built.reasons, built.history.text()]
    # It is a digest of all that the pages hold, so none of that can contain it.
    state = _state_of(atlas, shown)[:32]
    kept, title, slug = cache / f"pages-{state}", f"title{state}", f"slug{state}"
    if not kept.exists():
        # It takes long to import, which a new title is spared.
        from leaderboard.publishing.export import Exporter, FromBoardFile, visitor_of

        unfinished = cache / "pages"
        for stale in sorted(cache.glob("pages*")):
            shutil.rmtree(stale.rename(unfinished))  # So that no kept folder is ever half removed.
        visitor = visitor_of(atlas.slug)
        visitor.atlas.title, visitor.atlas.slug = title, slug
        more = FromBoardFile(built.unscored, built.reasons, built.history)
        (exporter := Exporter(visitor, unfinished / "site", more)).run(say)
        (unfinished / "badges.json").write_text(json.dumps(exporter.badges()))
        unfinished.rename(kept)
    write_badges(kept / "site", atlas.title, json.loads((kept / "badges.json").read_text()))
    blanks = {markdown.code(title): markdown.code(atlas.title), title: atlas.title, slug: atlas.slug}
    return kept / "site", {blank: str(escape(text)) for blank, text in blanks.items()}


def _state_of(atlas: Atlas, more: Any) -> str:
    """Changes whenever the atlas's pages could, given that `more` holds the settings of the board."""
    code = code_in(
        *scoring.__path__, *leaderboard.__path__, *settings.STATICFILES_DIRS, *engines["jinja2"].template_dirs
    )
    runs = atlas.version.runs.filter(submission__withdrawn=False).order_by("pk")
    shown = runs.values_list("pk", "results", "submission__notes", "submission__packages")
    return fingerprint([more, atlas.live_version_id, atlas.limits, list(shown)], code)
