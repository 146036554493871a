"""What lies between the desk and a server: proxies and certificates."""

import gc
import ssl
from contextlib import closing

import httpx2
import pytest
from websockets.asyncio.server import serve

from oddsdesk.model.refusal import Refusal
from oddsdesk.net.http import Http, NotSent
from oddsdesk.net.sockets import open_socket
from tests.support.certificates import self_signed
from tests.support.loopback import Reply, StandIn
from tests.support.programs import run_json
from tests.support.socks import SocksProxy

ELSEWHERE = "stand-in.test"
"""A name that only the proxy knows."""


class Answering(StandIn):
    def reply(self, request):
        return Reply()

    def speak(self, tls):
        self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)


@pytest.fixture
def server():
    with Answering() as started:
        yield started


@pytest.fixture
def proxy(monkeypatch):
    with Answering() as started:
        for name in ("http_proxy", "https_proxy", "all_proxy"):
            monkeypatch.setenv(name, started.url)
        yield started


def fetch(url):
    with closing(Http()) as http:
        return http.request("A desk", "GET", url, headers={"authorization": "Bearer secret"})


def test_plain_http_to_this_machine_is_not_shown_to_a_proxy(server, proxy):
    with closing(Http()) as http:
        fetch(server.url)
        http.post_json("A facilitator", server.url, b"{}")
    httpx2.get(f"{server.url}/as-other-programs-do")

    assert len(server.requests) == 2
    assert [each.path for each in proxy.requests] == ["/as-other-programs-do"]


@pytest.mark.anyio
async def test_nor_is_a_socket_to_this_machine(proxy):
    async with serve(lambda peer: peer.send("direct"), "127.0.0.1", 0) as listening:
        _, port = listening.sockets[0].getsockname()
        async with await open_socket("A desk", f"ws://127.0.0.1:{port}", {}) as socket:
            assert await socket.recv() == "direct"


def test_a_certificate_that_does_not_verify_is_named_and_can_be_trusted(
    server, tmp_path, monkeypatch
):
    key, certificate = self_signed(tmp_path)
    tls, url = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), server.url.replace("http", "https")
    tls.load_cert_chain(certificate, key)
    server.speak(tls)

    with pytest.raises(NotSent) as refused:
        fetch(url)
    assert "SSL_CERT_FILE" in refused.value.cause
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))

    assert (fetch(url).status, len(server.requests)) == (200, 1)


@pytest.fixture
def socks(monkeypatch):
    with SocksProxy() as started:
        monkeypatch.setenv("ALL_PROXY", started.url)
        yield started


def test_a_request_goes_through_a_socks_proxy(server, socks):
    assert fetch(server.url.replace("127.0.0.1", ELSEWHERE)).status == 200
    assert (socks.hosts, len(server.requests)) == ([ELSEWHERE], 1)


@pytest.mark.anyio
async def test_so_does_a_socket(socks):
    async with serve(lambda peer: peer.send("relayed"), "127.0.0.1", 0) as listening:
        _, port = listening.sockets[0].getsockname()
        async with await open_socket("A desk", f"ws://{ELSEWHERE}:{port}", {}) as socket:
            assert (await socket.recv(), socks.hosts) == ("relayed", [ELSEWHERE])


@pytest.mark.anyio
@pytest.mark.parametrize(
    "address", ["socks://user:private@127.0.0.1:1", "socks5://user:private@127.0.0.1:port"]
)
async def test_a_proxy_that_cannot_be_used_is_named_without_its_password(monkeypatch, address):
    monkeypatch.setenv("ALL_PROXY", address)

    with pytest.raises(Refusal) as request:
        fetch(f"https://{ELSEWHERE}")
    with pytest.raises(Refusal) as socket:
        await open_socket("A desk", f"wss://{ELSEWHERE}", {})

    for refusal in (request.value, socket.value):
        assert ("ALL_PROXY" in refusal.message, "private" in refusal.message) == (True, False)


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_a_proxy_that_does_not_speak_socks_cannot_be_reached(monkeypatch):
    with SocksProxy() as deaf:
        deaf.finish_request = lambda caller, _: caller.recv(9) and caller.sendall(b"HTTP/1.1 400")
        monkeypatch.setenv("ALL_PROXY", deaf.url)

        with pytest.raises(NotSent):
            fetch(f"https://{ELSEWHERE}")
    gc.collect()  # httpx leaves that socket for the collector to close.


@pytest.mark.parametrize("scheme", ["socks5h", "socks"])
def test_doctor_reports_on_a_venue_behind_a_socks_proxy(desk, kalshi, socks, monkeypatch, scheme):
    url = kalshi.environment["ODDSDESK_KALSHI_URL"]
    monkeypatch.setenv("ODDSDESK_KALSHI_URL", url.replace("127.0.0.1", ELSEWHERE))
    monkeypatch.setenv("ALL_PROXY", socks.url.replace("socks5h", scheme))

    checks = [check for check in run_json("doctor")["data"] if "kalshi" in check["check"].lower()]

    assert {check["status"] == "ok" for check in checks} == {scheme == "socks5h"}
    assert ("ALL_PROXY" in str(checks)) == (scheme == "socks")
