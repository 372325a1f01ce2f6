import pytest

from leaderboard.config import environment
from scoring.errors import InputError


@pytest.mark.parametrize(
    ("name", "value", "read"),
    [
        ("MINRANK_URL", "board.example", environment.public_address),
        ("MINRANK_URL", "https://example.org/board", environment.public_address),
        ("DATABASE_URL", "postgres://a:b/c@d/e", lambda: environment.database("unused")),
        ("REDIS_URL", "localhost:6379", lambda: environment.broker("unused")),
    ],
)
def test_a_setting_that_cannot_be_read_is_named(monkeypatch, name, value, read):
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=f"^{name} must"):
        read()
