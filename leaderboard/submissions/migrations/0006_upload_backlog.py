import uuid

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("submissions", "0005_people"),
    ]

    operations = [
        migrations.CreateModel(
            name="UploadBacklog",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("oldest", models.DateTimeField(help_text="When the oldest of them was received.")),
                ("lease_until", models.DateTimeField()),
            ],
        ),
    ]
