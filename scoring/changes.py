"""What differs between two versions of an atlas."""

from typing import Any, NamedTuple, Self

from scoring.packs import Pack


class Changes(NamedTuple):
    """Each is a list of ids."""

    added: list[str]
    removed: list[str]
    corrected: list[str]
    """Their question, answer, files or sides differ."""
    moved: list[str]
    """Their stated visibility differs."""

    @classmethod
    def between(cls, old: Pack, new: Pack) -> Self:
        before, after = _states(old), _states(new)
        kept = [case_id for case_id in after if case_id in before]
        return cls(
            added=[case_id for case_id in after if case_id not in before],
            removed=[case_id for case_id in before if case_id not in after],
            corrected=[case_id for case_id in kept if before[case_id][0] != after[case_id][0]],
            moved=[case_id for case_id in kept if before[case_id][1] != after[case_id][1]],
        )


def _states(pack: Pack) -> dict[str, tuple[Any, str | None]]:
    profiles = pack.profiles
    return {
        case_id: ((digest, profiles[position].sides), profiles[position].visibility)
        for position, (case_id, digest) in enumerate(zip(pack.ids, pack.digests(), strict=True))
    }
