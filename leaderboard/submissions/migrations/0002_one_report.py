"""A scored run's figures become one stored `Report`, with the breakdowns in a column of their own.

Several fields also get plain names.
"""

from typing import Any

import django.db.models.deletion
from django.db import migrations, models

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
        migrations.RemoveConstraint("submission", "a_bar_has_a_reason"),
        migrations.RenameField("run", "attempts", "tries"),
        migrations.RenameField("submission", "asked", "made_for"),
        migrations.RenameField("submission", "bars_party", "bans_participant"),
        migrations.RenameField("submission", "named", "name_settled"),
        migrations.RenameField("submission", "track_asked", "track_given"),
        migrations.RenameModel("Meter", "HistogramBucket"),
        migrations.AlterField(
            model_name="histogrambucket",
            name="bucket",
            field=models.PositiveSmallIntegerField(help_text="An index into worker.metrics.BOUNDS."),
        ),
        migrations.AlterField(
            model_name="submission",
            name="bans_participant",
            field=models.BooleanField(
                default=False,
                help_text="Its owner and their team were disqualified with it, and cannot submit.",
            ),
        ),
        migrations.AlterField(
            model_name="submission",
            name="made_for",
            field=models.ForeignKey(
                help_text="The version that was current when it was submitted.",
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="atlases.atlasversion",
            ),
        ),
        migrations.AlterField(
            model_name="submission",
            name="name_settled",
            field=models.BooleanField(
                default=True,
                help_text="If not, a name stated inside the file replaces the one taken from the file name.",
            ),
        ),
        migrations.AlterField(
            model_name="submission",
            name="picked",
            field=models.BooleanField(default=False, help_text="Picked for the final board."),
        ),
        migrations.AlterField(
            model_name="submission",
            name="track_given",
            field=models.BooleanField(
                default=True, help_text="If the entrant chose no track, the file may state one."
            ),
        ),
        migrations.AddConstraint(
            model_name="submission",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("bans_participant", False),
                    models.Q(("disqualified_for", ""), _negated=True),
                    _connector="OR",
                ),
                name="a_bar_has_a_reason",
            ),
        ),
    ]
