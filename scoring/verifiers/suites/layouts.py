"""Layouts are the built-in recipes for shapes that many suites have. This is all that sets them apart.

Nobody wrote a layout for the suite at hand. So it states no rules, compares no output and says what it
doubts. Its atlas names no recipe either, since the cases may be anyone's, and need not be public.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from scoring.core.limits import Limits
from scoring.inputs import Tree, composed, joined, listed
from scoring.kind import Reading
from scoring.verifiers.artifacts import suffix_of
from scoring.verifiers.suites.drafts import Drafter
from scoring.verifiers.suites.matching import Match, SuiteFiles
from scoring.verifiers.suites.reader import NO_FAMILY, RecipeReader
from scoring.verifiers.suites.recipe import Recipe, read_built_in
from scoring.verifiers.suites.templates import Origin

_NOT_COMPARED = "accept or reject only; output is not compared"
NOT_COMPARED = f"The suite has expected outputs, but here it is {_NOT_COMPARED}."


class Layout(Recipe, frozen=True):
    """A recipe whose `files` start with the label. Its further keys are not for users' recipes."""

    name: str
    """Completes "... matched 8 files"."""
    marks: list[re.Pattern[str]]
    """A folder has this layout if each of these matches a name in it. A folder's name ends with /.

    Only what is so marked can be a case. What `files` does not match of that is skipped.
    """
    family_in_path: re.Pattern[str]
    why_skipped: str


@cache
def layouts() -> list[Layout]:
    return list(read_built_in(Layout, "recipes/layouts").values())


class _LayoutDrafter(Drafter):
    def __init__(self, suite: SuiteFiles, layout: Layout) -> None:
        super().__init__(suite)
        self._layout = layout

    def _id(self, origin: Origin) -> str:
        return _id_of(origin.match)

    def _family(self, origin: Origin) -> str:
        found = self._layout.family_in_path.match(origin.match.path)
        return found[1] if found else NO_FAMILY


class LayoutReader(RecipeReader):
    _if_ids_clash = "Keep one, or give a list of the files to read."
    _no_mention = ()

    def __init__(self, tree: Tree, top: str, layout: Layout, marked: Sequence[str], limits: Limits) -> None:
        """`marked` are the paths of the files and folders in `top` that have the layout's marks."""
        suite = SuiteFiles(tree, top, layout, layout.name)
        names, spellings = {path.rpartition("/")[2] for path in marked}, list(suite.whole.under(top))
        # Two names that differ only in how an accent is spelt both stay, and are refused for their one id.
        suite.candidates = [composed(path) for path in spellings if path.partition("/")[0] in names]
        known = {*suite.candidates, *suite.skipped}
        suite.skipped = known - {match.path for match in suite.matches}
        super().__init__(suite, _LayoutDrafter(suite, layout), limits)
        self._labels, self._why_skipped = layout.labels, layout.why_skipped
        self._twins: set[str] = set()
        self._unmarked = sorted(
            tree.files.keys() - {joined(top, path) for path in spellings if composed(path) in known}
        )

    def read(self) -> Reading:
        return replace(super().read(), features=(), caveats=[NOT_COMPARED] if self._twins else [])

    def _case_files(self, matches: list[Match]) -> list[Match]:
        """A twin lies beside a valid case of the same name, with an extension that no invalid case has."""
        matches = super()._case_files(matches)
        of_cases = self._extensions(matches, valid=False)
        if others := [match for match in matches if match.suffix not in of_cases]:
            ids = {_id_of(each) for each in matches if self._is_valid(each) and each.suffix in of_cases}
            self._twins = {match.path for match in others if _id_of(match) in ids}
        self._note(f"Expected outputs are not cases, so it is {_NOT_COMPARED}", sorted(self._twins))
        return [match for match in matches if match.path not in self._twins]

    def _doubts(self, matches: list[Match], unread: list[str]) -> Iterator[str]:
        suite = self._suite
        lists = [path for path in self._unmarked if path.rpartition("/")[2].lower().startswith("files-")]
        if lists and not suite.tree.whole:
            yield (
                f"Every case was read, though the suite has lists that may tell its versions apart: "
                f"{listed(lists)}. To read one version, give its list (--only)."
            )
        counts = (self._extensions(matches, valid=valid) for valid in (True, False))
        usual = {suffix for each in counts for suffix, _ in each.most_common(1)}
        if strays := [suite.paths[match.path] for match in matches if match.suffix not in usual]:
            yield (
                f"These were read as cases, though their extension is not the usual one: {listed(strays)}. "
                "Remove those that are not cases: if an extension has one label only, "
                "every case loses its own."
            )
        if alike := [path for path in self._unmarked if suffix_of(path) in usual and path not in lists]:
            yield f"These look like cases, but are outside the layout and were not read: {listed(alike)}."

    def _is_valid(self, match: Match) -> bool:
        return bool(self._labels[match.values["label"]])

    def _extensions(self, matches: list[Match], *, valid: bool) -> Counter[str]:
        kept = filter(self._suite.is_kept, matches)
        return Counter(match.suffix for match in kept if self._is_valid(match) is valid)


def _id_of(match: Match) -> str:
    """The whole path, with the label in lower case and no extension. The export relies on that."""
    label = match.values["label"]
    return label + match.path[len(label) :].removesuffix(match.suffix)
