"""Lists what a release gave that is gone or has changed. Additions are allowed."""

import math

PROSE = "<prose>"
"""Stands for a value whose wording may change. Its key must stay."""
_SCHEMA_PROSE = {"title", "description", "summary", "tags", "examples"}


def losses(old, new, at=""):
    """An object may gain keys. A list keeps its length and its order."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            yield from losses(value, new[key], f"{at}/{key}") if key in new else [f"{at}/{key} is gone"]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for place, pair in enumerate(zip(old, new, strict=True)):
            yield from losses(*pair, f"{at}/{place}")
    elif isinstance(old, float) and type(new) in (int, float):
        if not math.isclose(old, new, rel_tol=1e-9, abs_tol=1e-12):
            yield f"{at} was {old}, and is {new}"
    elif old != PROSE and (old != new or isinstance(old, bool) != isinstance(new, bool)):
        yield f"{at} was {old!r:.300}, and is {new!r:.300}"


def signature_losses(old, new, at):
    """Each is a list of a parameter's name, kind and default."""
    places = {name: place for place, (name, _, _) in enumerate(new)}
    for place, (name, kind, default) in enumerate(old):
        if name not in places:
            yield f"{at} no longer takes {name}"
            continue
        _, new_kind, new_default = new[places[name]]
        if new_kind not in (kind, "POSITIONAL_OR_KEYWORD") or (
            "POSITIONAL" in kind and places[name] != place
        ):
            yield f"{at} takes {name} in another way or place"
        if default not in ("required", new_default):
            yield f"{at}: the default of {name} was {default}, and is {new_default}"
    known = {name for name, _, _ in old}
    for name, kind, default in new:
        if name not in known and default == "required" and not kind.startswith("VAR_"):
            yield f"{at} now requires {name}"


def api_losses(old, new):
    """Both are OpenAPI documents."""
    before, after = _operations(old), _operations(new)
    yield from losses(before, after)
    for name in before.keys() & after.keys():
        if added := after[name]["requires"].keys() - before[name]["requires"].keys():
            yield f"{name} now requires {sorted(added)}"


def _operations(document):
    operations = {}
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            takes = {each["name"]: _shape(each["schema"], document) for each in operation["parameters"]}
            requires = [each["name"] for each in operation["parameters"] if each.get("required")]
            for media, body in operation.get("requestBody", {}).get("content", {}).items():
                takes[media] = _shape(body["schema"], document)
                requires += takes[media].pop("required", ())
            gives = {
                status: {media: _shape(body["schema"], document) for media, body in reply["content"].items()}
                for status, reply in operation["responses"].items()
            }
            operations[f"{method} {path}"] = {
                "id": operation["operationId"],
                "takes": takes,
                "requires": dict.fromkeys(requires, True),
                "gives": gives,
            }
    return operations


def _shape(schema, document):
    """A schema without prose or references, and with its sets as objects, so that they may grow."""
    if not isinstance(schema, dict):
        return schema
    shape = {}
    for key, value in schema.items():
        if key == "$ref":
            shape |= _shape(document["components"]["schemas"][value.rpartition("/")[2]], document)
        elif key == "allOf" and len(value) == 1:
            shape |= _shape(value[0], document)
        elif key == "properties":
            shape[key] = {name: _shape(each, document) for name, each in value.items()}
        elif key in ("required", "enum"):
            shape[key] = dict.fromkeys(value, True)
        elif key in ("anyOf", "allOf", "oneOf"):
            shapes = [_shape(each, document) for each in value]
            shape[key] = {each.get("type"): each for each in shapes}
        elif key not in _SCHEMA_PROSE:
            shape[key] = _shape(value, document)
    return shape


def assert_none(found):
    found = list(found)
    assert not found, "\n".join([f"{len(found)} things differ from the release:", *found[:60]])
