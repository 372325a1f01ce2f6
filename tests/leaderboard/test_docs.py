"""The tables of the manual's reference agree with the code."""

import re

import pytest
from typer.main import get_command

from leaderboard.api.urls import api
from leaderboard.cli.main import make_app
from scoring.core.limits import Limits
from tests.support import ROOT

COMMANDS, CONFIGURATION, API = (
    (ROOT / f"docs/reference/{name}.md").read_text() for name in ("commands", "configuration", "api")
)


@pytest.fixture(autouse=True)
def _fresh_site():
    """None of these needs one."""


def rows(page, heading):
    """The cells of the table under a heading."""
    section = page.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return [line.strip("| ").split(" | ") for line in section.splitlines() if line.startswith("| ")][1:]


def quoted(text):
    return re.findall("`(.+?)`", text)


def test_each_command_takes_the_flags_that_are_shown():
    usages = [usage for first, _ in rows(COMMANDS, "Commands for a site") for usage in quoted(first)]
    assert len(usages) == 10
    for usage in usages:
        command = get_command(make_app())
        for word in re.match("minrank ([a-z ]+)", usage)[1].split():
            command = command.commands[word]
        flags = {flag for parameter in command.params for flag in parameter.opts}
        assert {"--data", *re.findall("--[a-z-]+", usage)} <= flags


def test_every_limit_is_shown_with_its_default():
    shown = {
        name.lower(): float(default.replace(",", ""))
        for names, defaults, _ in rows(CONFIGURATION, "Limits")
        for name, default in zip(quoted(names), defaults.split(", "), strict=True)
    }
    assert shown == Limits().model_dump()


def test_every_route_is_listed_and_has_a_name_that_can_stay():
    listed = {route for first, *_ in rows(API, "Routes") for route in quoted(first)}
    listed |= {f"GET {quoted(first)[0]}.{{form}}" for first, *_ in rows(API, "Exports")}
    operations = {
        f"{method.upper()} {path.removeprefix('/api/v1/')}": operation["operationId"]
        for path, methods in api.get_openapi_schema()["paths"].items()
        for method, operation in methods.items()
    }
    fillers = {"slug": "SLUG", "pk": "ID", "number": "N", "form": "{form}"}
    assert {route.format(**fillers) for route in operations} == listed
    assert operations["GET atlases"] == "list_atlases"
