from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("boards", "0004_change_marker")]

    operations = [
        migrations.RemoveConstraint("standing", "one_standing_an_entry"),
        migrations.RenameField("standing", "entry", "row_id"),
        migrations.AlterField(
            "standing",
            "row_id",
            models.CharField(
                help_text="Whose row it is, such as 'team 3', 'user 7' or '7:name'.", max_length=110
            ),
        ),
        migrations.AddConstraint(
            "standing",
            models.UniqueConstraint(
                fields=("version", "track", "pool", "section", "row_id"), name="one_standing_an_entry"
            ),
        ),
    ]
