"""The OpenAPI document as a page, which needs no script and no other site."""

from collections.abc import Iterator
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from ninja import NinjaAPI


@require_safe
def docs_page(request: HttpRequest, api: NinjaAPI) -> HttpResponse:
    document = api.get_openapi_schema()
    shapes = document["components"]["schemas"]
    routes = [
        {
            "tag": operation["tags"][0],
            "method": method.upper(),
            "path": path,
            "text": operation["description"],
            "takes": list(_takes(operation)),
            "gives": _gives(operation),
        }
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    ]
    given = _reachable(
        [each["responses"] for methods in document["paths"].values() for each in methods.values()], shapes
    )
    context = {
        "routes": routes,
        "shapes": [
            (name, shapes[name].get("description", ""), list(_fields(shapes[name]))) for name in sorted(given)
        ],
    }
    return render(request, "api.html", context)


def _takes(operation: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for parameter in operation["parameters"]:
        if parameter["in"] != "path":
            yield _field(parameter["name"], parameter["schema"], required=False)
    for body in operation.get("requestBody", {}).get("content", {}).values():
        yield from _fields(body["schema"])


def _gives(operation: dict[str, Any]) -> str:
    status, reply = next(iter(operation["responses"].items()))
    forms = ("CSV" if "csv" in name else _type(each["schema"]) for name, each in reply["content"].items())
    return f"{status}: {' or '.join(forms)}"


def _fields(schema: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for name, field in schema.get("properties", {}).items():
        yield _field(name, field, required=name in schema.get("required", ()))


def _field(name: str, schema: dict[str, Any], *, required: bool) -> dict[str, Any]:
    return {"name": name, "type": _type(schema), "text": schema.get("description", ""), "required": required}


def _type(schema: Any) -> str:
    match schema:
        case {"$ref": str(reference)}:
            return reference.rpartition("/")[2]
        case {"anyOf": options}:
            return " or ".join(map(_type, options))
        case {"enum": values}:
            return ", ".join(filter(None, values))
        case {"items": item}:
            return f"list of {_type(item)}"
        case {"additionalProperties": dict(value)}:
            return f"{_type(value)} by name"
        case {"format": "binary"}:
            return "file"
    return str(schema.get("format") or schema.get("type", "any"))


def _reachable(value: Any, shapes: dict[str, Any]) -> set[str]:
    """The names of the shapes that are referred to from here."""
    if isinstance(value, dict) and "$ref" in value:
        return {_type(value), *_reachable(shapes[_type(value)], shapes)}
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return {name for part in parts for name in _reachable(part, shapes)}
