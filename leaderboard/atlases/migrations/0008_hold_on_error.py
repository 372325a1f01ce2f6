from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("atlases", "0007_people"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="atlasversion",
            name="hold_on_error",
            field=models.BooleanField(
                default=False, help_text="It becomes a draft if its audit finds an error. The pages set this."
            ),
        ),
        migrations.AlterField(
            model_name="atlas",
            name="organisers",
            field=models.ManyToManyField(
                blank=True,
                help_text="They see and can change everything here.",
                related_name="atlases",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
    ]
