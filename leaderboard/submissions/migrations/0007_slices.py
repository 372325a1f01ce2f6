"""A long run is judged in slices."""

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import leaderboard.atlases.fields


class Migration(migrations.Migration):
    dependencies = [
        ("atlases", "0004_recipes"),
        ("submissions", "0006_upload_backlog"),
    ]

    operations = [
        migrations.CreateModel(
            name="Slice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("message", models.TextField(blank=True, help_text="Why it was refused or cancelled.")),
                ("fault", models.TextField(blank=True, help_text="What last went wrong on our side.")),
                ("token", models.PositiveIntegerField(default=0)),
                ("tries", models.PositiveIntegerField(default=0)),
                ("lease_until", models.DateTimeField(blank=True, null=True)),
                ("not_before", models.DateTimeField(default=django.utils.timezone.now)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                (
                    "worker",
                    models.CharField(blank=True, help_text="The last one that took it.", max_length=200),
                ),
                (
                    "positions",
                    leaderboard.atlases.fields.JSONText(
                        help_text="Of its cases in the atlas. Once it is done, of those in its results."
                    ),
                ),
                ("results", leaderboard.atlases.fields.StoredName(blank=True, max_length=100)),
                (
                    "program",
                    leaderboard.atlases.fields.StoredName(
                        blank=True, help_text="The first slice keeps the built submission.", max_length=100
                    ),
                ),
                (
                    "reused",
                    models.PositiveIntegerField(
                        default=0, help_text="How many results came from an earlier run."
                    ),
                ),
                (
                    "seconds",
                    models.FloatField(default=0, help_text="What it counts toward the run's time limit."),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.RemoveConstraint(
            model_name="run",
            name="only_running_has_a_lease",
        ),
        migrations.AddField(
            model_name="run",
            name="platform",
            field=models.TextField(
                blank=True,
                help_text="Set while it is judged in slices. Only workers of this platform take them.",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("lease_until__isnull", False), ("status", "running")),
                    models.Q(("status", "running"), models.Q(("platform", ""), _negated=True)),
                    models.Q(
                        ("lease_until__isnull", True),
                        ("status__in", ["queued", "scored", "refused", "failed"]),
                    ),
                    _connector="OR",
                ),
                name="only_running_has_a_lease",
            ),
        ),
        migrations.AddField(
            model_name="slice",
            name="run",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="slices", to="submissions.run"
            ),
        ),
    ]
