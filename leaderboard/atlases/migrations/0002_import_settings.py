"""A version keeps its import settings in the same columns as its atlas, and two fields get plain names."""

from typing import Any

import django.core.validators
from django.db import migrations, models

import leaderboard.atlases.models.competition


def copy_splits(apps: Any, schema_editor: Any) -> None:
    versions = apps.get_model("atlases", "AtlasVersion").objects
    for pk, split, text in list(versions.values_list("pk", "split_json", "atlas__private_cases")):
        ids = split.get("ids", [])
        same_ids = ids == list(filter(None, map(str.strip, text.splitlines())))
        versions.filter(pk=pk).update(
            private_share=split.get("share") or None,
            private_seed=split.get("seed", ""),
            private_cases=text if same_ids else "\n".join(ids),
        )


class Migration(migrations.Migration):
    dependencies = [("atlases", "0001_initial")]

    operations = [
        migrations.RemoveConstraint("atlas", "the_best_or_the_latest_counts"),
        migrations.RenameField("atlas", "counts", "ranked_by"),
        migrations.RenameField("atlasversion", "attempts", "tries"),
        migrations.AddField(
            model_name="atlasversion",
            name="private_cases",
            field=models.TextField(blank=True, help_text="The ids of further private cases, one on a line."),
        ),
        migrations.AddField(
            model_name="atlasversion",
            name="private_seed",
            field=models.CharField(
                blank=True,
                default=leaderboard.atlases.models.competition.new_seed,
                help_text="Keep it secret.",
                max_length=50,
                verbose_name="seed for that share",
            ),
        ),
        migrations.AddField(
            model_name="atlasversion",
            name="private_share",
            field=models.FloatField(
                blank=True,
                help_text="Such as 0.5. They make the final board. Changing which are private makes a new version, and cannot hide what entrants have already seen.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(0.95),
                ],
                verbose_name="share of cases that are private",
            ),
        ),
        migrations.AlterField(
            model_name="atlas",
            name="archived",
            field=models.BooleanField(
                default=False, help_text="The board stays readable and takes no more submissions."
            ),
        ),
        migrations.AlterField(
            model_name="atlas",
            name="ranked_by",
            field=models.CharField(
                choices=[("best", "its best submission"), ("latest", "its latest submission")],
                default="best",
                max_length=10,
                verbose_name="an entry is ranked by",
            ),
        ),
        migrations.AddConstraint(
            model_name="atlas",
            constraint=models.CheckConstraint(
                condition=models.Q(("ranked_by__in", ["best", "latest"])),
                name="the_best_or_the_latest_counts",
            ),
        ),
        # Restoring a backup steps an empty database back to the backup's schema.
        migrations.RunPython(copy_splits, migrations.RunPython.noop),
        migrations.RemoveField("atlasversion", "split_json"),
    ]
