"""How an atlas is read. Every command's help is made from this module, so it imports little at first."""

import os
import re
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Self, get_args

from scoring.core.errors import InputError

if TYPE_CHECKING:
    from scoring.atlas.split import Split

PATH_LIST = "only.txt"
"""The name of a list of paths that came with none."""


@dataclass(frozen=True)
class Flag:
    """Marks a field that a person sets. It becomes a flag of the commands, and a key of `board.toml`."""

    help: str
    metavar: str | None = None
    from_file: bool = False
    """The flag names a file, and the field holds that file's text."""


class TextFile(NamedTuple):
    name: str
    text: str


@dataclass(frozen=True)
class ReadOptions:
    """Which of an atlas's files are read, as what, and which of its cases are private.

    It refers to nothing on this machine, so it can be stored, and used on another.
    """

    kind: Annotated[str, Flag("The atlas's kind. By default, worked out from its files.")] = ""
    root: Annotated[str, Flag("The folder in the atlas to read.", "FOLDER")] = ""
    only: Annotated[str, Flag("A list of the paths to keep, in the atlas or on disk.", "FILE")] = ""
    """The path of such a list in the atlas."""
    only_file: TextFile | None = None
    """Such a list from outside the atlas."""
    recipe: Annotated[
        str,
        Flag(
            "How to read a test suite: a built-in recipe, such as toml-test:1.0.0, or a recipe file.",
            "NAME|FILE",
        ),
    ] = ""
    """The name of a built-in recipe."""
    recipe_text: str = ""
    private_share: Annotated[
        float | None, Flag("Make this share of the cases private, such as 0.3.", "X")
    ] = 0
    seed: Annotated[str, Flag("Any text. It decides which cases that share falls on.")] = ""
    private_cases: Annotated[
        str, Flag("The ids of cases to make private, one on a line.", "FILE", from_file=True)
    ] = ""

    @classmethod
    def from_text(cls, *, only: str = "", recipe: str = "", **others: Any) -> Self:
        """From what a person typed, where `only` and `recipe` each hold either a name or a whole text."""
        lists_paths, is_recipe = "\n" in only.strip(), "=" in recipe or "\n" in recipe.strip()
        return cls(
            only="" if lists_paths else only,
            only_file=TextFile(PATH_LIST, only) if lists_paths else None,
            recipe="" if is_recipe else recipe,
            recipe_text=recipe if is_recipe else "",
            **others,
        )

    @classmethod
    def from_flags(
        cls, folder: Path = Path(), /, *, private_cases: Path | str | None = None, **flags: Any
    ) -> Self:
        """As `from_text`, but `only` and `recipe` may also name files, whose paths start from `folder`."""
        from scoring.atlas.split import MOST_PRIVATE

        options = cls.from_text(**flags)
        if not 0 <= (options.private_share or 0) <= MOST_PRIVATE:
            raise InputError(f"--private-share must be from 0 to {MOST_PRIVATE}.")
        if private_cases:
            options = replace(options, private_cases=_read(folder / private_cases).text)
        if os.path.isfile(path := folder / options.only):  # noqa: PTH113 (Path's raises on a long name)
            options = replace(options, only="", only_file=_read(path))
        if os.path.isfile(path := folder / flags.get("recipe", "")):  # noqa: PTH113
            if "=" not in (text := _read(path).text):
                raise InputError(
                    f'{path} is not a recipe, which has lines such as files = "{{label}}/*.txt".'
                )
            options = replace(options, recipe="", recipe_text=text)
        return options

    def as_text(self) -> dict[str, Any]:
        """What `from_text` takes."""
        only, recipe = self.only_file.text if self.only_file else self.only, self.recipe_text or self.recipe
        return {name: getattr(self, name) for name in FLAGS} | {"only": only, "recipe": recipe}

    @property
    def split(self) -> "Split":
        from scoring.atlas.split import Split

        ids = filter(None, map(str.strip, re.split(r"[\r\n]", self.private_cases)))
        return Split(ids=tuple(ids), share=self.private_share or 0, seed=self.seed)

    def without_split(self) -> Self:
        return replace(self, private_share=0, seed="", private_cases="")


FLAGS: dict[str, tuple[Any, Flag]] = {
    field.name: (parts[0], parts[1])
    for field in fields(ReadOptions)
    if (parts := get_args(field.type)) and isinstance(parts[-1], Flag)
}
"""The type and the description of each field that a person sets."""


def _read(path: Path) -> TextFile:
    from scoring.inputs import decode, read_file

    return TextFile(path.name, decode(read_file(path), path.name))
