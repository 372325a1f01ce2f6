import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("atlases", "0010_plain_names"),
        ("submissions", "0007_slices"),
    ]

    operations = [
        migrations.AlterField(
            model_name="run",
            name="rescoring",
            field=models.BooleanField(
                default=False,
                help_text="Nobody waits for it, since it was queued for a version that was not live.",
            ),
        ),
        migrations.AlterField(
            model_name="submission",
            name="made_for",
            field=models.ForeignKey(
                help_text="The version that was live when it was submitted.",
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="atlases.atlasversion",
            ),
        ),
    ]
