"""What every layout and recipe makes of file names: which are not cases, and which would tell the label."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from scoring.kind import Reading
from scoring.verifiers.artifacts import Artifact, suffix_of

NOT_CASES = "Left out, since they describe or build the suite and are not cases"
EXTENSIONS_HIDDEN = (
    "Extensions would tell the label, so programs get each case without one. "
    "A recipe's extension or keep_extensions can say otherwise."
)
_HOUSEKEEPING = re.compile(
    r"(?P<stem>read_?me([-_.][a-z]{2}([-_][a-z]{2})?)?|(un)?licen[cs]e(-mit|-apache)?|copying|copyright|notice"
    r"|authors|contributors|contributing|changelog|changes|todo|codeowners|(gnu)?makefile|cmakelists|__init__)"
    r"(\.(md|markdown|txt|rst|adoc|org|html|py|am|in))?",
    re.IGNORECASE,
)


def housekeeping_files(paths: Collection[str]) -> set[str]:
    """Those such as README.md. Where most files have such names, they are what the suite tests."""
    stems = {p: match["stem"] for p in paths if (match := _HOUSEKEEPING.fullmatch(p.rpartition("/")[2]))}
    if not stems or 2 * sum(path in stems for path in paths) > len(paths):
        return set()
    # Among .txt cases, notice.txt is one more, and NOTICE.txt is not.
    usual = {suffix_of(path) for path in paths if path not in stems}
    return {
        path
        for path, stem in stems.items()
        if suffix_of(path) not in usual or not stem.islower() or stem.startswith(("read", "_"))
    }


def hide_telling_extensions(reading: Reading) -> Reading:
    """Drops all extensions if one occurs with one label only, or if they mostly follow the label."""
    counts = Counter((case.data["valid"], case.data["suffix"]) for case in reading.cases)
    valid, invalid = (
        Counter({suffix: n for (label, suffix), n in counts.items() if label is side and suffix is not None})
        for side in (True, False)
    )
    if not (valid and invalid):
        return reading
    overlap = sum(min(valid[each] / valid.total(), invalid[each] / invalid.total()) for each in valid)
    if valid.keys() == invalid.keys() and overlap >= 0.5:
        return reading
    cases, files = [], dict(reading.files)
    for case in reading.cases:
        old = Artifact.of(case)
        new = old._replace(suffix=old.suffix and "")
        cases.append(replace(case, data=new._asdict()))
        if old.suffix:
            files[case.id] = {new.name if name == old.name else name: f for name, f in files[case.id].items()}
    return replace(reading, cases=cases, files=files, notes=[*reading.notes, EXTENSIONS_HIDDEN])
