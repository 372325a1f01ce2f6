from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("boards", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="standing",
            name="nondeterministic",
            field=models.BooleanField(default=False),
        ),
    ]
