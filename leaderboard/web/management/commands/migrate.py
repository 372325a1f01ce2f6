"""Django's `migrate`, which also records the revisions of this machine's kinds as the site's."""

from typing import Any

from django.core.management.commands import migrate

from leaderboard.services.revisions import record_revisions
from scoring.core.display import printable


class Command(migrate.Command):
    typed = False
    """Other commands migrate in passing, and must not start a rescoring."""

    def run_from_argv(self, argv: list[str]) -> None:
        self.typed = True
        super().run_from_argv(argv)

    def handle(self, *args: Any, **options: Any) -> None:
        super().handle(*args, **options)
        if self.typed and not any(
            options[name] for name in ("app_label", "plan", "check_unapplied", "prune")
        ):
            for line in record_revisions():
                self.stdout.write(printable(line))
