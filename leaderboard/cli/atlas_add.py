"""`minrank atlas add`, which has a flag for each setting of an atlas."""

from dataclasses import make_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from leaderboard.atlases.settings import COMPETITION, RANKING
from leaderboard.cli import flags, site
from scoring.atlas.options import FLAGS, Flag
from scoring.core.display import counted, printable
from scoring.core.named_values import named_values

if TYPE_CHECKING:
    from leaderboard.atlases.models import AtlasVersion

_READING = "Reading and judging"
_PANELS = {
    _READING: FLAGS | {"seed": (str, Flag("For that share. By default, a random one."))},
    "Ranking and limits": RANKING,
    "Competition": COMPETITION,
}


def _as_edit(panel: str, value_type: type, flag: Flag) -> Any:
    """A number is taken as text, so that an empty value can clear it."""
    given = bool if value_type is bool else str
    return Annotated[given | None, flags.described(panel, flag.metavar, flag.help)]


_Edits = make_dataclass(
    "_Edits",
    [(name, _as_edit(panel, *each), None) for panel, own in _PANELS.items() for name, each in own.items()],
)


@flags.grouped
def atlas_add(
    context: typer.Context,
    path: Annotated[Path, typer.Argument(help="A file, a folder or an archive.")],
    slug: Annotated[str, typer.Option(help="The atlas's name in its address.")],
    title: Annotated[str, typer.Option(help="By default, its address.")] = "",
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
    edits: _Edits,  # type: ignore[valid-type]
    rule: Annotated[
        list[str] | None, flags.described(_READING, "NAME=VALUE", "Such as crash_is_wrong=true.")
    ] = None,
    data: flags.Data = None,
) -> None:
    """Add an atlas, or a new version of the one that has this address.

    Flags that are left out stay as they were, and an empty value clears a setting.

    Exits with 1 if the version is held as a draft, as it is when its audit finds an error.
    """
    site.refuse_if_it_holds_the_site(path, data)
    site.open_site(data)
    from leaderboard.atlases.models import Atlas
    from leaderboard.services import atlases, versions

    settings: dict[str, Any] = {name: context.params.get(name) for name in atlases.SETTINGS} | {
        "title": title or None,
        "rules": named_values("--rule", list(filter(None, rule))) if rule else None,
        **atlases.settings_from_flags(Path(), {name: getattr(edits, name) for name in FLAGS}),
    }
    atlas = Atlas.objects.filter(slug=slug).first() or Atlas(slug=slug, title=slug)
    users = None if organisers is None else atlases.find_organisers(atlas, organisers)
    edited = atlases.apply_settings(atlas, **settings)
    version = versions.import_version(
        atlas, path, draft=draft, edited=edited, hold_on_error=not despite_audit
    )
    if users is not None:
        atlases.set_organisers(atlas, users, None)
    print(printable(_account_of(version)))
    if version.draft and not draft:
        raise typer.Exit(1)


def _account_of(version: "AtlasVersion") -> str:
    """What was read, and whether it is live."""
    from leaderboard.atlases.models import Atlas
    from leaderboard.services.versions import new_audit_errors
    from leaderboard.submissions.permissions import open_case_count
    from scoring.core.cases import Pool
    from scoring.evaluation.audit import findings_to_read

    atlas, outline = Atlas.objects.get(pk=version.atlas_id), version.outline
    if atlas.live_version == version:
        shown = counted(open_case_count(atlas), "case")
        state = f"It is live at {atlas.get_absolute_url()}, with {shown} open."
    elif version.draft:
        state = f"{version.message or 'It is a draft.'} It can be published at {version.get_absolute_url()}."
        if version.message and version.hold_on_error and new_audit_errors(atlas, version):
            state += " Mend the file and add it again, or give --despite-audit."
    else:
        state = "It becomes live when a worker has rescored the entries."
    with version.open_pack() as pack:
        findings = findings_to_read(pack)
    private = outline.pools.get(Pool.PRIVATE)
    return "\n".join(
        [
            f"Version {version.number} of {atlas.slug}: {outline.cases:,} cases ({version.kind_title}).",
            *outline.notes,
            *(f"Warning: {warning}" for warning in outline.warnings),
            *([f"Private cases: {private.cases:,}."] if private else []),
            *(f"Audit {each.severity}, {each.code}: {each.message}" for each in findings),
            *(f"Rule: {name}={value}" for name, value in version.rules_in_force.items()),
            f"Tracks: {', '.join(outline.tracks)}. Digest: {outline.digest}",
            state,
        ]
    )
