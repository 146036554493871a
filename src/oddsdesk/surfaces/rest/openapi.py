"""Builds the OpenAPI document."""

from collections.abc import Iterable
from typing import Any

from oddsdesk.model.settings import Settings
from oddsdesk.model.version import VERSION
from oddsdesk.operations.operation import Operation
from oddsdesk.operations.schemas import REFUSAL_SCHEMA, Schema, input_schema, output_schema
from oddsdesk.surfaces.rest.responses import STATUSES

_GUARD_STATUSES = {
    408: "the body came too slowly",
    413: "too large",
    421: "an unknown Host",
    503: "not ready",
}


def document(operations: Iterable[Operation], settings: Settings) -> dict[str, Any]:
    refusal = _json({"$ref": "#/components/schemas/Refusal"})
    causes = _GUARD_STATUSES | {
        status: ", ".join(code for code in STATUSES if STATUSES[code] == status)
        for status in STATUSES.values()
    }
    refusals = {
        str(status): {"description": causes[status], **refusal} for status in sorted(causes)
    }
    references = {status: {"$ref": f"#/components/responses/{status}"} for status in refusals}
    return {
        "openapi": "3.1.0",
        "info": {"title": "oddsdesk", "version": VERSION},
        "security": [{"key": []}],
        "paths": {
            operation.route: {operation.method.lower(): _described(operation, settings, references)}
            for operation in operations
        },
        "components": {
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
            "schemas": {"Refusal": REFUSAL_SCHEMA},
            "responses": refusals,
        },
    }


def _described(operation: Operation, settings: Settings, refusals: Schema) -> Schema:
    arguments, tariff = input_schema(operation), operation.tariff(settings)
    described = {
        "operationId": operation.name,
        "description": operation.description,
        "tags": [operation.toolset],
        "x-credits": tariff.credits,
        **({"x-per-call-usd": float(tariff.usd)} if tariff.usd else {}),
        "responses": {
            "200": {"description": "An answer", **_json(output_schema(operation))},
            **refusals,
        },
    }
    if operation.writes:
        return described | {"requestBody": {"required": True, **_json(arguments)}}
    required = arguments.get("required", ())
    parameters = [
        {"name": name, "in": "query", "required": name in required, "schema": schema}
        for name, schema in arguments["properties"].items()
    ]
    return described | {"parameters": parameters}


def _json(schema: Schema) -> Schema:
    return {"content": {"application/json": {"schema": schema}}}
