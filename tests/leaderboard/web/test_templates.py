from pathlib import Path

from django.template import engines

ROOT = Path(__file__).parents[3]
FOLDERS = ("templates", "scoring/reports/templates", "leaderboard/web/admin/templates")


def test_no_line_of_a_template_is_too_long_to_read():
    """Break a line where white space does no harm, or take the break out again with `{%-` or `{{-`."""
    paths = [path for folder in FOLDERS for path in (ROOT / folder).rglob("*.*")]
    lines = [
        (f"{path}:{at}", line) for path in paths for at, line in enumerate(path.read_text().split("\n"), 1)
    ]
    assert lines
    assert [place for place, line in lines if len(line) > 130] == []


def test_every_template_compiles():
    environment = engines["jinja2"].env
    assert "board.html" in [environment.get_template(name).name for name in environment.list_templates()]
