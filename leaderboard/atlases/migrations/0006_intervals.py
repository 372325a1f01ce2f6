from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("atlases", "0005_markdown_descriptions"),
    ]

    operations = [
        migrations.AddField(
            model_name="atlas",
            name="intervals",
            field=models.BooleanField(
                default=True,
                help_text="Turn it off for a public suite, which is not a sample. The open-book caveat goes too.",
                verbose_name="show intervals and p-values",
            ),
        ),
    ]
