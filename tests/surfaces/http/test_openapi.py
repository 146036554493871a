import subprocess
import sys
from pathlib import Path

import pytest

from oddsdesk.services.upkeep.config_file import store_setting
from tests.support import kalshi as k
from tests.support.gate import Gate
from tests.support.venues import TICKER

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance,ignored_auth,unsupported_method"
)
CONFIG = f"""
[dictionaries.events]
values = ["game-1"]
[dictionaries.markets]
values = ["{TICKER}"]
[parameters]
"query.event_id" = {{ dictionary = "events", probability = 0.8 }}
"query.market_id" = {{ dictionary = "markets", probability = 0.8 }}
# A wait that is asked for would outlast the client's patience.
[[operations]]
include-path = "/v1/watch_alerts"
parameters = {{ "query.wait_seconds" = 0 }}
"""


@pytest.mark.slow
def test_schemathesis_finds_no_server_error_and_no_schema_violation(
    served, desk, context, home, save, tmp_path
):
    gate = Gate(desk, context, tmp_path)
    gate.price()
    gate.publish(gate.approved())
    save({"events": [k.event() | {"markets": [k.market()]}], "cursor": ""})
    store_setting(home, "http_requests_per_minute", "1000000")
    key = served.key()
    (tmp_path / "schemathesis.toml").write_text(CONFIG)

    finished = subprocess.run(
        [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{served.url}/openapi.json",
            "--header",
            f"Authorization: Bearer {key}",
            "--checks",
            CHECKS,
            "--phases",
            "coverage,fuzzing",
            "--max-examples",
            "20",
            "--seed",
            "1",
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )

    assert finished.returncode == 0, finished.stdout[-6000:] + finished.stderr
    answered = {row["tool"] for row in served.ask(key, "get_usage")["data"]["tools"]}
    assert answered >= {"get_fair_price", "get_ticks", "get_market_context"}
