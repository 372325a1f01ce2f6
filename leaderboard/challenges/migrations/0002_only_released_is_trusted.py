"""A superuser's programs and challenges were trusted unasked. Only what somebody released stays so."""

import re
from typing import Any

from django.db import migrations

# The demo's account, and the nameless one of `minrank publish`.
_OUR_OWN = ("minrank-demo", "")


def withdraw_trust(apps: Any, _: Any) -> None:
    """An atlas's log has a line for each release."""
    lines = apps.get_model("atlases", "Event").objects.filter(text__startswith="Released ")
    found = (re.match(r"Released (?:upload|submission) (\d+) \(", each.text) for each in lines)
    released = [int(match[1]) for match in found if match]
    programs = apps.get_model("submissions", "Submission").objects.filter(trusted=True)
    programs.exclude(owner__username__in=_OUR_OWN).exclude(pk__in=released).update(trusted=False)
    apps.get_model("challenges", "Challenge").objects.exclude(finder_name__in=_OUR_OWN).update(trusted=False)


class Migration(migrations.Migration):
    dependencies = [("challenges", "0001_initial"), ("submissions", "0009_private_slices")]

    operations = [migrations.RunPython(withdraw_trust, migrations.RunPython.noop)]
