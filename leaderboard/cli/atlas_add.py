"""The flags of `minrank atlas add`. There is one for each setting of an atlas."""

from pathlib import Path
from typing import Annotated, Any

import typer

from leaderboard.cli import flags
from scoring.atlas.options import ReadOptions
from scoring.core.cases import Visibility
from scoring.core.display import printable
from scoring.core.named_values import named_values

_READING, _RANKING, _COMPETITION = "Reading and judging", "Ranking and limits", "Competition"


def _flag(panel: str, metavar: str | None, text: str) -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel=panel)


def atlas_add(
    context: typer.Context,
    path: Annotated[Path, typer.Argument(help="A file, a folder or an archive.")],
    slug: Annotated[str, typer.Option(help="The atlas's name in its address.")],
    title: Annotated[str, typer.Option(help="By default, the slug.")] = "",
    description: Annotated[str | None, typer.Option(help="In Markdown.")] = None,
    visibility: Annotated[Visibility | None, typer.Option(help="A new atlas is closed by default.")] = None,
    draft: Annotated[bool, typer.Option("--draft", help="Leave it for an organiser to publish.")] = False,
    despite_audit: Annotated[
        bool, typer.Option("--despite-audit", help="Publish it even if its audit finds an error.")
    ] = False,
    organisers: Annotated[str | None, typer.Option(help="Usernames, separated by commas.")] = None,
    archived: Annotated[bool | None, typer.Option(help="Take no more submissions.")] = None,
    kind: Annotated[str, _flag(_READING, None, "By default, worked out from the files.")] = "",
    root: Annotated[str | None, _flag(_READING, "FOLDER", "The folder in the atlas to read.")] = None,
    only: Annotated[
        str | None, _flag(_READING, "FILE", "A list of the paths to keep, in the atlas or on disk.")
    ] = None,
    recipe: Annotated[
        str | None, _flag(_READING, "NAME|FILE", "A built-in recipe, such as toml-test:1.0.0, or a file.")
    ] = None,
    rule: Annotated[list[str] | None, _flag(_READING, "NAME=VALUE", "Such as crash_is_wrong=true.")] = None,
    private_share: Annotated[str | None, _flag(_READING, "X", "The share of cases to make private.")] = None,
    seed: Annotated[str | None, _flag(_READING, None, "For that share. By default, a random one.")] = None,
    private_cases: Annotated[
        str | None, _flag(_READING, "FILE", "The ids of cases to make private, one on a line.")
    ] = None,
    ranked_by: Annotated[str | None, _flag(_RANKING, "best|latest", "Which submission counts.")] = None,
    intervals: Annotated[bool | None, _flag(_RANKING, None, "Show intervals and p-values.")] = None,
    program_seconds: Annotated[str | None, _flag(_RANKING, "X", "Seconds for a case.")] = None,
    program_memory_mb: Annotated[str | None, _flag(_RANKING, "N", "Memory for a case.")] = None,
    opens_at: Annotated[str | None, _flag(_COMPETITION, "TIME", "Such as 2031-03-01T09:00.")] = None,
    closes_at: Annotated[str | None, _flag(_COMPETITION, "TIME", "Such as 2031-03-15T18:30.")] = None,
    time_zone: Annotated[str | None, _flag(_COMPETITION, "ZONE", "Such as Europe/Paris or UTC-3.")] = None,
    daily_quota: Annotated[str | None, _flag(_COMPETITION, "N", "Attempts a day.")] = None,
    total_quota: Annotated[str | None, _flag(_COMPETITION, "N", "Attempts in all.")] = None,
    team_size: Annotated[str | None, _flag(_COMPETITION, "N", "The most people in a team.")] = None,
    invitation_only: Annotated[bool | None, _flag(_COMPETITION, None, "Only its roster sees it.")] = None,
    results_hidden: Annotated[bool | None, _flag(_COMPETITION, None, "Hide all until the reveal.")] = None,
    data: flags.Data = None,
) -> None:
    """Add an atlas, or a new version of the one that has this slug.

    Flags that are left out stay as they were, and an empty value clears a setting.

    Exits with 1 if the version is held as a draft, as it is when its audit finds an error.
    """
    from leaderboard.cli.site import open_site, refuse_if_it_holds_the_site

    refuse_if_it_holds_the_site(path, data)
    open_site(data)
    from leaderboard.cli.atlases import account_of, add_atlas, as_text
    from leaderboard.services.atlases import SETTINGS

    listing = Path(private_cases) if private_cases else None
    reading = ReadOptions.from_flags(only=only or "", recipe=recipe or "", private_cases=listing)
    settings = {name: context.params.get(name) for name in SETTINGS} | {
        "title": title or None,
        "kind_name": kind or None,
        "visibility": visibility and visibility.value,
        "only": only and as_text(reading)["only"],
        "recipe": recipe and as_text(reading)["recipe"],
        "rules": named_values("--rule", list(filter(None, rule))) if rule else None,
        "private_seed": seed or None,
        "private_cases": private_cases and "\n".join(reading.split.ids),
    }
    version = add_atlas(
        path, slug, draft=draft, despite_audit=despite_audit, organisers=organisers, **settings
    )
    print(printable(account_of(version)))
    if version.draft and not draft:
        raise typer.Exit(1)
