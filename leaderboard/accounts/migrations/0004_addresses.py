from django.db import migrations, models
from django.db.models.functions import Lower


class Migration(migrations.Migration):
    dependencies = [("accounts", "0003_people")]

    operations = [
        migrations.AddField(
            model_name="user",
            name="address",
            field=models.CharField(
                blank=True,
                help_text="They can sign in with it. Only they and their organisers see it.",
                max_length=150,
                verbose_name="email address",
            ),
        ),
        migrations.AddConstraint(
            model_name="user",
            constraint=models.UniqueConstraint(
                Lower("address"), condition=~models.Q(address=""), name="one_user_an_address"
            ),
        ),
    ]
