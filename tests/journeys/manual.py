"""Typing in what a page of the manual shows."""

import re
from pathlib import Path

from tests.journeys.conftest import MINRANK
from tests.support import ROOT


def page(name):
    return (ROOT / "docs" / name).read_text()


def follow(text, shell):
    """Runs the `sh` and `console` blocks in one shell. A console's output must match, with … for any text."""
    steps = []
    for language, block in re.findall(r"^```(sh|console)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "sh":
            steps.append((block, "…"))
        else:
            steps += [each.split("\n", 1) for each in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]]
    assert steps
    outputs = shell("\nprintf '\\f'\n".join(command for command, _ in steps)).split("\f")
    for (_, shown), printed in zip(steps, outputs, strict=True):
        assert re.fullmatch(".*".join(map(re.escape, re.split("…\n?", shown))), printed, re.DOTALL), printed
    return "".join(outputs)


def shell_on(machine, site=None):
    """A shell that has the installed command, in which the manual's address stands for `site`."""

    def shell(script):
        script = script.replace("http://127.0.0.1:8000", site.url) if site else script
        return machine.run("-ec", f'PATH="$0:$PATH"\n{script}', Path(MINRANK).parent, program="sh").stdout

    return shell
