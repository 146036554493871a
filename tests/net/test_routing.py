"""What lies between the desk and a server: proxies and certificates."""

import ssl
from contextlib import closing

import httpx2
import pytest
from websockets.asyncio.server import serve

from oddsdesk.net.http import Http, NotSent
from oddsdesk.net.sockets import open_socket
from tests.support.certificates import self_signed
from tests.support.loopback import Reply, StandIn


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
