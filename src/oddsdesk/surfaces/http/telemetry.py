"""Writes Prometheus metrics and JSON logs. Neither holds an argument, a query or a key."""

import json
import logging

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from oddsdesk.model.time import rfc3339
from oddsdesk.operations.table import OPERATIONS, REST_ONLY
from oddsdesk.proof.credentials import without_tokens

log = logging.getLogger("oddsdesk.http")


class Telemetry:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.open_requests = Gauge("oddsdesk_open_requests", "Streams included.", registry=registry)
        self._requests = Counter(
            "oddsdesk_requests", "HTTP requests.", ["route", "status"], registry=registry
        )
        self._calls = Counter(
            "oddsdesk_calls", "Tool calls.", ["tool", "outcome"], registry=registry
        )
        self._seconds = Histogram(
            "oddsdesk_call_seconds", "Their time.", ["tool"], registry=registry
        )

    def note_call(self, tool: str, outcome: str, seconds: float) -> None:
        tool = tool if tool in OPERATIONS or tool in REST_ONLY else "unknown"
        self._calls.labels(tool, outcome).inc()
        self._seconds.labels(tool).observe(seconds)

    def note_request(self, route: str, status: int, **fields: object) -> None:
        self._requests.labels(route, status).inc()
        log.info("request", extra={"fields": {"route": route, "status": status, **fields}})


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "at": rfc3339(round(record.created * 1000)),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": without_tokens(super().format(record)),
        }
        return json.dumps(entry | getattr(record, "fields", {}))
