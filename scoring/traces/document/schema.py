"""Prints the format's JSON Schema, which is kept as docs/reference/geometry.schema.json."""

import json

from pydantic.json_schema import GenerateJsonSchema

from scoring.traces.document.geometry import GeometryTruth


class _WithoutFieldTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def schema_text() -> str:
    header = {
        "$schema": GenerateJsonSchema.schema_dialect,
        "$comment": "Generated from minrank's models. A document must also be consistent with itself, "
        "which a schema cannot say: scoring.traces.load_geometry_truth checks that.",
    }
    schema = GeometryTruth.model_json_schema(schema_generator=_WithoutFieldTitles)
    return json.dumps(header | schema, indent=2) + "\n"


if __name__ == "__main__":
    print(schema_text(), end="")
