"""Each version gets the revision of its kind. Whatever the first release stored has revision 1."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("atlases", "0002_import_settings"),
    ]

    operations = [
        migrations.CreateModel(
            name="KindRevision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=50, unique=True)),
                ("revision", models.CharField(max_length=64)),
            ],
        ),
        migrations.AddField(
            model_name="atlas",
            name="last_number",
            field=models.PositiveIntegerField(
                default=0, help_text="The highest number of a discarded version, so that none is used again."
            ),
        ),
        migrations.AddField(
            model_name="atlasversion",
            name="copy_of",
            field=models.PositiveIntegerField(
                blank=True,
                help_text="If it was made from the live file, the number that brought that file.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="atlasversion",
            name="is_rescore",
            field=models.BooleanField(default=False, help_text="It reuses no earlier judgement."),
        ),
        migrations.AddField(
            model_name="atlasversion",
            name="revision",
            field=models.CharField(
                blank=True,
                default="1",
                help_text="Of the kind. Only a worker that has it scores this version.",
                max_length=64,
            ),
            preserve_default=False,
        ),
    ]
