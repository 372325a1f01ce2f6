import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0002_sent_requests"),
    ]

    operations = [
        migrations.AddField(
            model_name="token",
            name="last_used_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="token",
            name="prefix",
            field=models.CharField(
                blank=True, help_text="Enough of it to tell it from others.", max_length=12
            ),
        ),
        migrations.AddField(
            model_name="user",
            name="enrolled_by",
            field=models.ForeignKey(
                blank=True,
                help_text="The organiser whose roster made the account.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AlterField(
            model_name="user",
            name="username",
            field=models.CharField(
                error_messages={"unique": "A user with that username already exists."},
                help_text="Letters, digits and @ . + - _ ' only.",
                max_length=150,
                unique=True,
                validators=[
                    django.core.validators.RegexValidator(
                        "^[\\w.@+-][\\w.@+'-]*\\Z", "Use only letters, digits and @ . + - _ '."
                    )
                ],
            ),
        ),
    ]
