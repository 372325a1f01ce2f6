import pytest

from scoring.atlas.options import ReadOptions, TextFile
from scoring.core.errors import InputError
from tests.support import folder

RECIPE = 'files = "{label}/*"'


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (
            {"only": " list\n", "recipe": "toml-test:1.0.0"},
            ReadOptions(only=" list\n", recipe="toml-test:1.0.0"),
        ),
        (
            {"only": "a\r\nb", "recipe": RECIPE},
            ReadOptions(only_file=TextFile("only.txt", "a\r\nb"), recipe_text=RECIPE),
        ),
    ],
    ids=["names", "texts"],
)
def test_a_name_is_told_from_a_text_and_given_back_as_typed(typed, meant):
    assert ReadOptions.from_text(**typed) == meant
    assert typed.items() <= meant.as_text().items()


def test_the_files_that_flags_name_are_read_at_once(tmp_path):
    folder(tmp_path, {"list": "a", "recipe": RECIPE, "ids": "\ufeff a \r\n\r\nb"})
    options = ReadOptions.from_flags(tmp_path, only="list", recipe="recipe", private_cases="ids")
    assert (options.only, options.only_file) == ("", ("list", "a"))
    assert (options.recipe, options.recipe_text, options.split.ids) == ("", RECIPE, ("a", "b"))
    assert ReadOptions.from_flags(tmp_path, only="x" * 5000) == ReadOptions(only="x" * 5000)
    with pytest.raises(InputError, match="list is not a recipe"):
        ReadOptions.from_flags(tmp_path, recipe="list")
