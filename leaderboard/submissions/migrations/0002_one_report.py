"""A scored run's figures become one stored `Report`, with the breakdowns in a table of their own.

Several fields also get plain names.
"""

import hashlib
import json
import struct
import zlib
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


def store_breakdown(apps: Any, run: Any, pool: str, facet: str, groups: dict[str, Any]) -> None:
    names, lines = list(groups), dict[str, int]()
    codes = [
        lines.setdefault(json.dumps(each, separators=(",", ":")), len(lines)) for each in groups.values()
    ]
    group_lists = apps.get_model("submissions", "GroupList").objects.only("pk")
    group_list, _ = group_lists.get_or_create(
        version_id=run.version_id,
        digest=hashlib.sha256(json.dumps(names).encode()).hexdigest(),
        defaults={"names": names},
    )
    apps.get_model("submissions", "Breakdown").objects.create(
        run_id=run.pk,
        pool=pool,
        facet=facet,
        groups=group_list,
        totals=zlib.compress("\n".join(lines).encode()),
        codes=zlib.compress(struct.pack(f"<{len(codes)}I", *codes)),
    )


def to_reports(apps: Any, schema_editor: Any) -> None:
    """A run's row may hold megabytes, so only one is in memory at a time."""
    runs = apps.get_model("submissions", "Run").objects.filter(status="scored")
    versions = apps.get_model("atlases", "AtlasVersion").objects
    for version_id in set(runs.values_list("version", flat=True)):
        version = versions.get(pk=version_id)
        outline = version.outline_json
        for pk in list(runs.filter(version=version).values_list("pk", flat=True)):
            run = runs.get(pk=pk)
            for pool, marks in run.report_json.items():
                for facet, groups in marks["breakdowns"].items():
                    store_breakdown(apps, run, pool, facet, groups)
            pools = {pool: pool_report(marks) for pool, marks in run.report_json.items()}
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
            run.save(update_fields=["report_json"])


class Migration(migrations.Migration):
    dependencies = [("submissions", "0001_initial")]

    operations = [
        migrations.CreateModel(
            "GroupList",
            [
                ("id", models.BigAutoField("ID", auto_created=True, primary_key=True, serialize=False)),
                ("digest", models.CharField(help_text="The SHA-256 of the names as JSON.", max_length=64)),
                ("names", leaderboard.atlases.fields.JSONText()),
                ("version", models.ForeignKey("atlases.atlasversion", models.CASCADE, related_name="+")),
            ],
        ),
        migrations.AddConstraint(
            "grouplist", models.UniqueConstraint(fields=("version", "digest"), name="one_group_list_a_digest")
        ),
        migrations.CreateModel(
            "Breakdown",
            [
                ("id", models.BigAutoField("ID", auto_created=True, primary_key=True, serialize=False)),
                ("pool", models.CharField(max_length=10)),
                ("facet", models.TextField()),
                (
                    "totals",
                    models.BinaryField(
                        help_text="Compressed: a line of JSON for each of the distinct totals."
                    ),
                ),
                (
                    "codes",
                    models.BinaryField(help_text="Compressed: each group's line number, in four bytes."),
                ),
                ("groups", models.ForeignKey("submissions.grouplist", models.CASCADE, related_name="+")),
                (
                    "run",
                    models.ForeignKey("submissions.run", models.CASCADE, related_name="+", db_index=False),
                ),
            ],
        ),
        migrations.AddConstraint(
            "breakdown",
            models.UniqueConstraint(fields=("run", "pool", "facet"), name="one_breakdown_a_facet"),
        ),
        # SQLite copies a table to add a column, so the rows are made small in place before any other change.
        migrations.RenameField("run", "marks_json", "report_json"),
        # Restoring a backup steps an empty database back to the backup's schema.
        migrations.RunPython(to_reports, migrations.RunPython.noop),
        migrations.AlterField(
            "run",
            "report_json",
            leaderboard.atlases.fields.JSONText(
                blank=True, default=dict, help_text="The report, without its cases."
            ),
        ),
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
