"""Writes the tools' signatures and snapshots, and the reference pages that follow from the code."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from oddsdesk.model.settings import Settings
from oddsdesk.model.venues import VENUES
from oddsdesk.operations import functions, signatures
from oddsdesk.operations.operation import Operation
from oddsdesk.operations.schemas import input_schema, output_schema
from oddsdesk.operations.table import OPERATIONS, REST_ONLY, TOOLSETS
from oddsdesk.services.research.sql import described_tables
from oddsdesk.surfaces.mcp import tool_of

ROOT = Path(__file__).resolve().parents[1]
SNAPSHOTS = ROOT / "tests" / "surfaces" / "snapshots"
REFERENCE = ROOT / "docs" / "reference"
GENERATED = "`make generated` writes this page from the code; do not edit it.\n"


def generated_files() -> dict[Path, str]:
    loaded = {
        name: replace(operation, service=getattr(functions, name))
        for name, operation in (OPERATIONS | REST_ONLY).items()
    }
    tools = {
        name: tool_of(loaded[name]).model_dump(mode="json", by_alias=True, exclude_unset=True)
        for name in OPERATIONS
    }
    files = {
        SNAPSHOTS / f"{name}.json": json.dumps(tool, indent=1) + "\n"
        for name, tool in tools.items()
    }
    files[signatures.FILE] = _signatures(loaded)
    pages = {"tools": _tools_page(tools), "settings": _settings_page(), "tables": _tables_page()}
    return files | {
        REFERENCE / f"{name}.md": "\n".join(lines) + "\n" for name, lines in pages.items()
    }


def _signatures(operations: dict[str, Operation]) -> str:
    """Give each tool a line, so that a change to one touches no other's."""

    def line(operation: Operation) -> str:
        schemas = {"input": input_schema(operation), "output": output_schema(operation)}
        signature = {"module": operation.run.__module__, **schemas}
        return f'"{operation.name}":{json.dumps(signature, separators=(",", ":"))}'

    lines = ",\n".join(map(line, operations.values()))
    return f'{{"venues":{json.dumps(list(VENUES))},"tools":{{\n{lines}\n}}}}\n'


def _tools_page(tools: dict[str, Any]) -> Iterator[str]:
    yield f"# Tools\n\n{GENERATED}"
    yield "Run any tool with `oddsdesk call TOOL NAME=VALUE`. [Answers](answers.md) explains the"
    yield "fields around `data`, and the arguments `cursor`, `limit`, `verbose` and `odds_format`."
    for toolset in TOOLSETS:
        yield f"\n## Toolset `{toolset}`"
        for name, tool in tools.items():
            if OPERATIONS[name].toolset == toolset:
                yield from _tool(tool)


def _tables_page() -> Iterator[str]:
    yield f"# Research tables\n\n{GENERATED}"
    yield "These are the tables that [SQL](research.md#sql) reads. Times are in UTC."
    for table, column, kind, meaning in described_tables()["rows"]:
        if column is None:
            yield f"\n## `{table}`\n\n{meaning}\n\n| Column | Kind | Meaning |\n|---|---|---|"
        else:
            yield f"| `{column}` | {kind} | {meaning} |"


def _settings_page() -> Iterator[str]:
    yield f"# Settings\n\n{GENERATED}"
    yield "Change one with [`oddsdesk config set NAME VALUE`](upkeep.md#settings), or set the"
    yield "environment variable `ODDSDESK_` followed by its name in capitals.\n"
    yield "| Name | Default | Meaning |\n|---|---|---|"
    for name, field in Settings.model_fields.items():
        default = (
            "" if field.default in (None, []) else f"`{json.dumps(field.default, default=float)}`"
        )
        yield f"| `{name}` | {default} | {field.description} |"


def _tool(tool: dict[str, Any]) -> Iterator[str]:
    yield f"\n### `{tool['name']}`\n\n{tool['description']}\n"
    yield "| Argument | Type | Default | Meaning |\n|---|---|---|---|"
    schema = tool["inputSchema"]
    for name, field in schema["properties"].items():
        kind = ", ".join(f"`{value}`" for value in field.get("enum", ())) or field["type"]
        default = f"`{json.dumps(field['default'])}`" if "default" in field else ""
        default = "required" if name in schema.get("required", ()) else default
        yield f"| `{name}` | {kind} | {default} | {field.get('description', '')} |"
    yield f"\n`data`: `{_shape(tool['outputSchema']['properties']['data'])}`"


def _shape(schema: dict[str, Any]) -> str:
    if "items" in schema:
        return f"[{_shape(schema['items'])}]"
    fields = (
        f"{name} {_shape(field)}".strip() for name, field in schema.get("properties", {}).items()
    )
    return f"{{{', '.join(fields)}}}" if "properties" in schema else ""


if __name__ == "__main__":
    SNAPSHOTS.mkdir(exist_ok=True, parents=True)
    for path, text in generated_files().items():
        path.write_text(text, encoding="utf-8")
