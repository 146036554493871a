"""Runs queries in a process of its own, which holds no secret and can be killed at any time.

It reads one job a line, and answers each with one line. It imports nothing of the desk, so that
it starts quickly.
"""

import json
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import duckdb

_TABLE_FUNCTIONS = {"range", "generate_series", "unnest", "json_each", "json_tree"}
_HIDDEN_FUNCTIONS = {"current_setting", "getenv", "write_log", "json_serialize_plan"}
_OF_INFORMATION_SCHEMA = {"tables", "columns"}
_ROOM_BESIDE_QUERIES = 768 * 2**20
_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",
}


class Refused(Exception):
    pass


def main() -> None:
    threading.Thread(target=_end_with_the_desk, daemon=True).start()
    for line in sys.stdin:
        job = json.loads(line)
        try:
            reply = _run(job)
        except (duckdb.OutOfMemoryException, MemoryError):
            reply = {"fault": "memory"}
        except Exception as error:
            reply = {"fault": "query", "message": str(error)[:1000]}
        print(json.dumps(reply, default=str), flush=True)


def _end_with_the_desk() -> None:
    parent, pause = os.getppid(), threading.Event()
    while os.getppid() == parent:
        pause.wait(1)
    os._exit(1)


def _run(job: dict[str, Any]) -> dict[str, Any]:
    with suppress(ImportError, ValueError, OSError):  # Not every system has this limit.
        import resource

        most = 2 * job["bytes"] + _ROOM_BESIDE_QUERIES
        resource.setrlimit(
            resource.RLIMIT_DATA, (most, resource.getrlimit(resource.RLIMIT_DATA)[1])
        )
    limits: dict[str, Any] = {
        "memory_limit": f"{job['bytes']}B",
        "threads": min(os.cpu_count() or 1, 4),
    }
    with duckdb.connect(config=_SETTINGS | limits) as database:
        database.execute(job["setup"])
        _check(database, job["sql"], set(job["tables"]))
        sql = job["sql"]
        if job["out"]:
            database.sql(sql).write_parquet(job["out"], use_tmp_file=False)
            sql = f"FROM read_parquet({_quoted(job['out'])})"
        found = database.sql(sql)
        names = found.columns
        cells = (_as_json(at, str(kind)) for at, kind in enumerate(found.types, 1))
        limited = f"FROM query({_quoted(sql)}) LIMIT {job['rows'] + 1}"
        rows = database.execute(f"SELECT json_array({', '.join(cells)}) {limited}")
        kept, size = list[str](), 0
        while (row := rows.fetchone()) and len(kept) < job["rows"]:
            if (size := size + len(row[0].encode())) > job["answer_bytes"]:
                break
            kept.append(row[0])
    shown = [json.loads(each, parse_constant=lambda name: None) for each in kept]
    return {"columns": names, "rows": shown, "truncated": row is not None}


def _quoted(text: str) -> str:
    return "'{}'".format(text.replace("'", "''"))


def _as_json(position: int, kind: str) -> str:
    if kind.startswith("TIMESTAMP") and not kind.endswith("]"):
        text = f"strftime(CAST(#{position} AS TIMESTAMP), '%Y-%m-%dT%H:%M:%S.%gZ')"
        return f"replace({text}, '.000Z', 'Z')"
    return f"#{position}"


def _check(database: duckdb.DuckDBPyConnection, sql: str, tables: set[str]) -> None:
    """Refuse anything but one SELECT on the tables. The engine's own locks stand behind this."""
    ((text,),) = database.execute(f"SELECT json_serialize_sql({_quoted(sql)})").fetchall()
    parsed = json.loads(text)
    if parsed.get("error_type") == "parser":
        raise Refused(parsed["error_message"])
    if parsed["error"] or len(parsed["statements"]) != 1:
        raise Refused("Only one SELECT statement can be run, and a PIVOT needs its IN list")
    nodes = list(_nodes(parsed))
    own = {each["key"].lower() for node in nodes for each in node.get("cte_map", {}).get("map", ())}
    for node in nodes:
        if node.get("type") == "TABLE_FUNCTION":
            if (name := node["function"].get("function_name", "")).lower() not in _TABLE_FUNCTIONS:
                raise Refused(f"The function {name} is not allowed")
        elif node.get("type") == "BASE_TABLE":
            schema, name = node.get("schema_name", "").lower(), node["table_name"].lower()
            known = _OF_INFORMATION_SCHEMA if schema == "information_schema" else tables
            if name not in known and not (name in own and _is_plain(name)):
                raise Refused(f"There is no table {name}. There are {', '.join(sorted(tables))}")
        elif (name := str(node.get("function_name")).lower()) in _HIDDEN_FUNCTIONS:
            raise Refused(f"The function {name} is not allowed")


def _is_plain(name: str) -> bool:
    """Whether a subquery's name could not also be taken for a file or one of the engine's views."""
    return not name.startswith(("duckdb_", "pragma_", "sqlite_", "pg_")) and "." not in name


def _nodes(value: object) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for each in value if isinstance(value, list) else ():
        yield from _nodes(each)


if __name__ == "__main__":
    main()
