"""Links between an atlas's pages. Each keeps the track, pool and version of the page that it is on."""

from jinja2 import pass_context
from jinja2.runtime import Context

from leaderboard.atlases.models import AtlasVersion
from leaderboard.submissions.permissions import AtlasPermissions

_OF_A_BOARD = ("track", "pool", "version")
_KEPT = {
    **dict.fromkeys(("board", "heat_map", "plots", "plot_file", "api:board_file"), _OF_A_BOARD),
    # Only the live version shows cases. A case decides its own pool, and a submission its own track.
    **dict.fromkeys(("cases", "api:atlas_cases_file"), ("track", "pool")),
    "atlas_case": ("track",),
    **dict.fromkeys(("submission", "history", "compare", "case", "api:cases_file"), ("pool",)),
}


def scope_of(permissions: AtlasPermissions, version: AtlasVersion, track: str, pool: str) -> dict[str, str]:
    """The parameters that choose this board. What is the default anyway is left out."""
    pools = permissions.pools(version)
    chosen = {
        "track": track != version.outline.tracks[0] and track,
        "pool": pool in pools[1:] and str(pool),
        "version": version.pk != permissions.atlas.live_version_id and str(version.number),
    }
    return {name: value for name, value in chosen.items() if value}


@pass_context
def href(page: Context, route: str, /, *arguments: object, **choices: object) -> str:
    """As `url`, with as much of `header.scope` as the route takes. A static site brings its own `url`."""
    kept = {name: value for name in _KEPT.get(route, ()) if (value := page["header"].scope.get(name))}
    return str(page["url"](route, *arguments, **kept | choices))
