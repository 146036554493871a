import socket

import stamina

from oddsdesk.model.access import METRICS
from oddsdesk.services.account import keys
from tests.support.served import bearer
from tests.support.speech import BRIEFING


def test_a_caller_who_hangs_up_ends_the_wait_and_pays_nothing(served):
    key, watcher = served.key(credits=5), bearer(served.key(toolsets=[METRICS]))

    @stamina.retry(on=AssertionError, attempts=None, timeout=30, wait_initial=0.02, wait_max=0.2)
    def metrics_show(line):
        assert line in served.http.get("/metrics", headers=watcher).text

    with socket.create_connection(("127.0.0.1", served.port)) as caller:
        caller.sendall(
            f"GET /v1/watch_event?event_id={BRIEFING}&wait_seconds=55 HTTP/1.1\r\n"
            f"host: localhost\r\nauthorization: Bearer {key}\r\n\r\n".encode()
        )
        metrics_show("oddsdesk_open_requests 2.0")
    metrics_show('oddsdesk_requests_total{route="/v1/watch_event",status="499"} 1.0')

    assert keys.authenticate(served.context, key).credits == 5
