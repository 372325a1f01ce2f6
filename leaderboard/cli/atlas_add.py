"""The flags of `minrank atlas add`. There is one for each setting of an atlas."""

from dataclasses import make_dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from leaderboard.cli import flags
from leaderboard.cli.flags import described
from scoring.atlas.options import FLAGS, Flag
from scoring.core.display import printable
from scoring.core.named_values import named_values

_READING, _RANKING, _COMPETITION = "Reading and judging", "Ranking and limits", "Competition"
_OWN_HELP = {"seed": "For that share. By default, a random one."}


def _as_edit(name: str, flag: Flag) -> tuple[str, Any, None]:
    """It is text, so that an empty value can clear a number."""
    return (
        name,
        Annotated[str | None, described(_READING, flag.metavar, _OWN_HELP.get(name, flag.help))],
        None,
    )


_Reading = make_dataclass("_Reading", [_as_edit(name, flag) for name, (_, flag) in FLAGS.items()])


@flags.grouped
def atlas_add(
    context: typer.Context,
    path: Annotated[Path, typer.Argument(help="A file, a folder or an archive.")],
    slug: Annotated[str, typer.Option(help="The atlas's name in its address.")],
    title: Annotated[str, typer.Option(help="By default, the slug.")] = "",
    description: Annotated[str | None, typer.Option(help="In Markdown.")] = None,
    visibility: Annotated[
        Literal["open", "closed", "private"] | None, typer.Option(help="A new atlas is closed by default.")
    ] = None,
    draft: Annotated[bool, typer.Option("--draft", help="Leave it for an organiser to publish.")] = False,
    despite_audit: Annotated[
        bool, typer.Option("--despite-audit", help="Publish it even if its audit finds an error.")
    ] = False,
    organisers: Annotated[str | None, typer.Option(help="Usernames, separated by commas.")] = None,
    archived: Annotated[bool | None, typer.Option(help="Take no more submissions.")] = None,
    *,
    reading: _Reading,  # type: ignore[valid-type]
    rule: Annotated[
        list[str] | None, described(_READING, "NAME=VALUE", "Such as crash_is_wrong=true.")
    ] = None,
    ranked_by: Annotated[str | None, described(_RANKING, "best|latest", "Which submission counts.")] = None,
    intervals: Annotated[bool | None, described(_RANKING, None, "Show intervals and p-values.")] = None,
    program_seconds: Annotated[str | None, described(_RANKING, "X", "Seconds for a case.")] = None,
    program_memory_mb: Annotated[str | None, described(_RANKING, "N", "Memory for a case.")] = None,
    opens_at: Annotated[str | None, described(_COMPETITION, "TIME", "Such as 2031-03-01T09:00.")] = None,
    closes_at: Annotated[str | None, described(_COMPETITION, "TIME", "Such as 2031-03-15T18:30.")] = None,
    time_zone: Annotated[
        str | None, described(_COMPETITION, "ZONE", "Such as Europe/Paris or UTC-3.")
    ] = None,
    daily_quota: Annotated[str | None, described(_COMPETITION, "N", "Attempts a day.")] = None,
    total_quota: Annotated[str | None, described(_COMPETITION, "N", "Attempts in all.")] = None,
    team_size: Annotated[str | None, described(_COMPETITION, "N", "The most people in a team.")] = None,
    invitation_only: Annotated[bool | None, described(_COMPETITION, None, "Only its roster sees it.")] = None,
    results_hidden: Annotated[
        bool | None, described(_COMPETITION, None, "Hide all until the reveal.")
    ] = None,
    data: flags.Data = None,
) -> None:
    """Add an atlas, or a new version of the one that has this slug.

    Flags that are left out stay as they were, and an empty value clears a setting.

    Exits with 1 if the version is held as a draft, as it is when its audit finds an error.
    """
    from leaderboard.cli.site import open_site, refuse_if_it_holds_the_site

    refuse_if_it_holds_the_site(path, data)
    open_site(data)
    from leaderboard.cli.atlases import account_of, add_atlas
    from leaderboard.services.atlases import SETTINGS, settings_from_flags

    settings = {name: context.params.get(name) for name in SETTINGS} | {
        "title": title or None,
        "rules": named_values("--rule", list(filter(None, rule))) if rule else None,
        **settings_from_flags(Path(), vars(reading)),
    }
    version = add_atlas(
        path, slug, draft=draft, despite_audit=despite_audit, organisers=organisers, **settings
    )
    print(printable(account_of(version)))
    if version.draft and not draft:
        raise typer.Exit(1)
