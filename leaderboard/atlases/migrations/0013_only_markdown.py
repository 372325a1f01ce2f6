"""A description that was shown as plain text becomes Markdown that looks the same."""

import re
from typing import Any

from django.db import migrations

# What is markup anywhere, and what is markup at the start of a line.
_MARKUP = re.compile(r"[\\`*_~|<\[]|&(?=#?\w+;)|^[#>+=:-]")
_ITEM_NUMBER = re.compile(r"^(\d+)([.)])(?!\S)")


def as_markdown(text: str) -> str:
    # A line of spaces did not end a paragraph, and in Markdown it would.
    lines = (line and (line.strip() or "\N{NO-BREAK SPACE}") for line in re.split(r"\r\n?|\n", text.strip()))
    return "\n".join(_ITEM_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", line)) for line in lines)


def convert(apps: Any, schema_editor: Any) -> None:
    atlases = apps.get_model("atlases", "Atlas").objects
    for pk, text, plain in list(atlases.values_list("pk", "description", "plain_description")):
        if text.split() == plain.split():
            atlases.filter(pk=pk).update(description=as_markdown(plain))


class Migration(migrations.Migration):
    dependencies = [("atlases", "0012_read_options")]

    operations = [
        migrations.RunPython(convert, migrations.RunPython.noop),
        migrations.RemoveField("atlas", "plain_description"),
    ]
