"""The columns of `Atlas` that say how it is ranked, and that make it a competition, in the form's order.

The form, the API and `minrank atlas add` follow these. The command's help reads them, so nothing here
may load Django.
"""

from scoring.atlas.options import Flag

RANKING = {
    "ranked_by": (str, Flag("Which submission counts.", "best|latest")),
    "intervals": (bool, Flag("Show intervals and p-values.")),
    "program_seconds": (float, Flag("Seconds for a case.", "X")),
    "program_memory_mb": (int, Flag("Memory for a case.", "N")),
}
COMPETITION = {
    "opens_at": (str, Flag("Such as 2031-03-01T09:00.", "TIME")),
    "closes_at": (str, Flag("Such as 2031-03-15T18:30.", "TIME")),
    "time_zone": (str, Flag("Such as Europe/Paris or UTC-3.", "ZONE")),
    "daily_quota": (int, Flag("Attempts a day.", "N")),
    "total_quota": (int, Flag("Attempts in all.", "N")),
    "team_size": (int, Flag("The most people in a team.", "N")),
    "results_hidden": (bool, Flag("Hide all until the reveal.")),
    "invitation_only": (bool, Flag("Only its roster sees it.")),
}
