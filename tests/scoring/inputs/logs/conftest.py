import pytest

from scoring.core.limits import Limits
from scoring.inputs import Budget, Source, unboxed
from scoring.inputs.logs import Asked, LogOptions, read_replies
from tests.scoring.paths.conftest import as_file, four_questions, marked, questions

__all__ = ["as_file", "four_questions", "marked", "questions"]


@pytest.fixture
def replies(as_file):
    """Reads a file for a kind whose answers are text."""

    def replies(content, name="answers.json", *, ids="abcd", **options):
        path = as_file(content, name)
        source = Source(path, name, Budget("a test", 9, 9, 99), path.parent)
        asked = Asked(list(ids), lambda value: isinstance(unboxed(value), str), "cat")
        return read_replies(source, asked, LogOptions.read(options), Limits())

    return replies
