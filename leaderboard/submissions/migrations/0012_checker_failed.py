from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("submissions", "0011_packages"),
    ]

    operations = [
        migrations.AddField(
            model_name="submission",
            name="checker_failed",
            field=models.BooleanField(
                default=False,
                help_text="A checker failed on it while its owner waited, so it may cost no attempt.",
            ),
        ),
    ]
