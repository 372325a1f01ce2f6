import pytest

from tests.in_process import minrank
from tests.support import write

START = 'title = "T"\n[atlas]\npath = "suite"\n'
ENTRY = '[[entries]]\nname = "a"\npath = "a.py"\n'


@pytest.mark.parametrize(
    ("board", "flags", "reason"),
    [
        ("title = ", (), "board.toml is not valid TOML"),
        (f'{START}recipie = "x"', (), "at atlas.recipie: Extra inputs"),
        (f"{START}private_share = 0.5", (), "private_share needs a seed"),
        (START + ENTRY * 2, (), "2 entries are named 'a'"),
        (f'{START}{ENTRY}url = "javascript:alert(1)"', (), "at entries[0].url"),
        (f'{START}{ENTRY}pip = ["./local"]', (), "at entries[0].pip[0]: Give a name in the registry"),
        (f'{START}[[entries]]\nname = "a"', (), "Give a path, or packages"),
        (START, ("--out", "."), "minrank did not write it"),
        (START, ("--out", "suite/site"), "would be inside suite"),
        (START, ("--cache", "site/cache"), "would be inside site"),
        (START, ("--against", "nothing"), "nothing has no board.json"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(board, flags, reason, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "board.toml", board)
    assert reason in minrank("publish", "board.toml", "--out", "site", *flags, status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["board.toml"]
