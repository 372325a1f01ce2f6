"""What a version would change, beside the live one."""

from collections.abc import Mapping
from functools import lru_cache

from leaderboard.atlases.models import Atlas, AtlasVersion
from leaderboard.storage.files import local_copy
from scoring.atlas.pack import Pack
from scoring.core.cases import Pool
from scoring.core.findings import Finding, Severity
from scoring.evaluation.differences import Differences
from scoring.evaluation.registry import get_kind


def differences(old: AtlasVersion, new: AtlasVersion) -> Differences:
    return _differences(new.outline.kind, old.pack, new.pack)


@lru_cache(maxsize=2)
def _differences(kind: str, old_pack: str, new_pack: str) -> Differences:
    """A stored pack never changes, and a preview asks each second while it is being rescored."""
    with local_copy(old_pack) as old, local_copy(new_pack) as new, Pack(old) as before, Pack(new) as after:
        return Differences.between(get_kind(kind), before, after)


def exposed_by(atlas: Atlas, version: AtlasVersion) -> set[str]:
    """The live ids of the cases whose results are still hidden, and that the version would make public."""
    if atlas.revealed_at or not (private := private_ids(atlas.live_version)):
        return set()
    new_ids = differences(atlas.version, version).new_ids
    with version.open_pack() as pack:
        public = set(pack.ids_in(Pool.PUBLIC))
    return {case_id for case_id in private if new_ids.get(case_id) in public}


def private_ids(version: AtlasVersion | None) -> set[str]:
    if not (version and version.outline.has_private_cases):
        return set()
    with version.open_pack() as pack:
        return set(pack.ids_in(Pool.PRIVATE))


def audit_errors(version: AtlasVersion | None) -> list[Finding]:
    if not version:
        return []
    with version.open_pack() as pack:
        return [each for each in pack.findings() if each.severity is Severity.ERROR]


def new_audit_errors(atlas: Atlas, version: AtlasVersion) -> list[Finding]:
    """Without those of the live version, which were agreed to."""
    agreed = [(each.code, each.cases) for each in audit_errors(atlas.live_version)]
    return [each for each in audit_errors(version) if (each.code, each.cases) not in agreed]


def changed_rules(old: Mapping[str, str], new: Mapping[str, str]) -> str:
    """Such as "output=json". Empty if there is no change."""
    return ", ".join(
        f"{name}={new.get(name, '')}" for name in {**old, **new} if old.get(name) != new.get(name)
    )
