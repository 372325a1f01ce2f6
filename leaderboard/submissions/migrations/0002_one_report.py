"""A scored run's figures become one stored `Report`, with the breakdowns in a column of their own."""

from typing import Any

from django.db import migrations

import leaderboard.atlases.fields


def pool_report(marks: dict[str, Any]) -> dict[str, Any]:
    totals, (score_interval, side_intervals) = marks["totals"], marks["intervals"]
    return {
        "score": min(right / total for right, total in totals["sides"].values()),
        "sides": {side: {"right": right, "total": total} for side, (right, total) in totals["sides"].items()},
        "intervals": {"score": score_interval, "sides": side_intervals},
        "tiebreak": marks["tiebreak"],
        "totals": totals,
    }


def to_reports(apps: Any, schema_editor: Any) -> None:
    runs = apps.get_model("submissions", "Run").objects.filter(status="scored")
    for version in apps.get_model("atlases", "AtlasVersion").objects.filter(pk__in=runs.values("version")):
        outline = version.outline_json
        for pk in list(runs.filter(version=version).values_list("pk", flat=True)):
            run = runs.get(pk=pk)
            pools = {pool: pool_report(marks) for pool, marks in run.marks_json.items()}
            for report in pools.values():
                report["sides"] = {side: report["sides"][side] for side, _ in outline["sides"]}
            run.report_json = pools["public"] | {
                "private": pools.get("private"),
                "kind": outline["kind"],
                "digest": outline["digest"],
                "track": run.track,
                "isolated": run.isolated,
                "self_reported": run.self_reported,
                "rules": version.rules,
                "read_as": run.read_as,
                "cases_reused": run.cases_reused,
            }
            run.breakdowns_json = {pool: marks["breakdowns"] for pool, marks in run.marks_json.items()}
            run.save(update_fields=["report_json", "breakdowns_json"])


class Migration(migrations.Migration):
    dependencies = [("submissions", "0001_initial")]

    operations = [
        migrations.AddField(
            "run",
            "report_json",
            leaderboard.atlases.fields.JSONText(
                blank=True, default=dict, help_text="The report, without its cases."
            ),
        ),
        migrations.AddField(
            "run",
            "breakdowns_json",
            leaderboard.atlases.fields.JSONText(
                blank=True, default=dict, help_text="Totals by pool, facet and group."
            ),
        ),
        # Restoring a backup steps an empty database back to the backup's schema.
        migrations.RunPython(to_reports, migrations.RunPython.noop),
        migrations.RemoveField("run", "marks_json"),
        migrations.RemoveField("run", "read_as"),
        migrations.RemoveField("run", "cases_reused"),
    ]
