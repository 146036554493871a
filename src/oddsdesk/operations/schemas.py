"""Builds JSON Schemas in the plain form that every MCP host accepts: no `$ref` and no unions."""

from typing import Any, get_args

import msgspec
from pydantic import TypeAdapter

from oddsdesk.model.refusal import Code
from oddsdesk.operations.operation import Operation
from oddsdesk.services.answers import MAX_LIMIT

Schema = dict[str, Any]

_TEXT, _OBJECTS = {"type": "string"}, {"type": "array", "items": {"type": "object"}}
_REFUSAL: Schema = {
    "ok": {"type": "boolean"},
    "error": {"type": "string", "enum": list(get_args(Code))},
    "message": _TEXT,
    "alternatives": _OBJECTS,
    "missing": _OBJECTS,
    "meta": {"type": "object"},
}
REFUSAL_SCHEMA = {"type": "object", "properties": _REFUSAL, "required": ["ok", "error", "message"]}


def input_schema(operation: Operation) -> Schema:
    if written := operation.signature:
        return msgspec.json.decode(written.input, type=Schema)
    schema = operation.arguments.model_json_schema()
    schema.pop("description", None)
    flat = _flat(schema, schema.get("$defs", {}), keep_null=False)
    required = flat.get("required", [])
    flat["properties"] = dict(
        sorted(flat["properties"].items(), key=lambda item: item[0] not in required)
    )
    return flat


def output_schema(operation: Operation) -> Schema:
    """Return one schema for answers and refusals, since some clients check both against it."""
    if written := operation.signature:
        return msgspec.json.decode(written.output, type=Schema)
    data = TypeAdapter(operation.data_type).json_schema(mode="serialization")
    answer = {
        "as_of": _TEXT,
        "data": _flat(data, data.get("$defs", {}), keep_null=True),
        "page": {"type": "object", "properties": {"next_cursor": _TEXT}},
        "evidence": _OBJECTS,
    }
    return {"type": "object", "properties": _REFUSAL | answer, "required": ["ok"]}


def _flat(schema: Schema, definitions: Schema, *, keep_null: bool) -> Schema:
    """Inline a schema's references and remove its unions.

    An optional argument is one that `required` omits. In an answer, null is a second type.
    """
    rest = {key: value for key, value in schema.items() if key not in ("$defs", "title")}
    if rest.get("default", ...) is None or rest.get("default") is False:
        del rest["default"]
    if reference := rest.pop("$ref", None):
        return _flat(
            definitions[reference.rpartition("/")[2]] | rest, definitions, keep_null=keep_null
        )
    if choices := rest.pop("anyOf", None):
        (choice,) = (choice for choice in choices if choice != {"type": "null"})
        flat = _flat(choice | rest, definitions, keep_null=keep_null)
        if keep_null:
            flat["type"] = [flat["type"], "null"]
            flat |= {"enum": [*flat["enum"], None]} if "enum" in flat else {}
        return flat
    for key in ("items", "additionalProperties"):
        if isinstance(rest.get(key), dict):
            rest[key] = _flat(rest[key], definitions, keep_null=keep_null)
    if "properties" in rest:
        rest["properties"] = {
            name: _flat(field, definitions, keep_null=keep_null)
            for name, field in rest["properties"].items()
        }
    # Limits on length are enforced, but they would cost every model tokens and help none.
    return {key: value for key, value in rest.items() if key not in ("maxLength", "maxItems")}


def for_a_model(schema: Schema) -> Schema:
    """Return an input schema without the keywords that a model would keep to anyway."""
    lean = {key: value for key, value in schema.items() if not _goes_without_saying(key, value)}
    if "items" in lean:
        lean["items"] = for_a_model(lean["items"])
    if "properties" in lean:
        lean["properties"] = {name: for_a_model(its) for name, its in lean["properties"].items()}
    return lean


def _goes_without_saying(key: str, value: Any) -> bool:
    return (
        (key == "default" and value == [])
        or (key == "additionalProperties" and value is False)
        or (key in ("minimum", "exclusiveMinimum") and (value in (0, 1) or value <= -MAX_LIMIT))
        or (key == "maximum" and value >= MAX_LIMIT)
    )
