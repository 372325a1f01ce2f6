"""A version keeps how it was read as one `ReadOptions`, with a field for each meaning."""

from typing import Any

from django.db import migrations

import leaderboard.atlases.fields

_COLUMNS = ("root", "only", "recipe", "private_share", "private_seed", "private_cases")


def gather_options(apps: Any, schema_editor: Any) -> None:
    versions = apps.get_model("atlases", "AtlasVersion").objects
    for pk, root, only, recipe, share, seed, cases in list(versions.values_list("pk", *_COLUMNS)):
        lists_paths, is_recipe = "\n" in only.strip(), "=" in recipe or "\n" in recipe.strip()
        options = {
            "root": root,
            "only": "" if lists_paths else only,
            "only_file": ["only.txt", only] if lists_paths else None,
            "recipe": "" if is_recipe else recipe,
            "recipe_text": recipe if is_recipe else "",
            "private_share": share,
            "seed": seed,
            "private_cases": cases,
        }
        versions.filter(pk=pk).update(options_json=options)


class Migration(migrations.Migration):
    dependencies = [("atlases", "0011_safe_defaults")]

    operations = [
        migrations.AddField(
            "atlasversion", "options_json", leaderboard.atlases.fields.JSONText(default=dict)
        ),
        # Restoring a backup steps an empty database back to the backup's schema.
        migrations.RunPython(gather_options, migrations.RunPython.noop),
        *(migrations.RemoveField("atlasversion", column) for column in _COLUMNS),
    ]
