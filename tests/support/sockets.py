"""Stand-ins for the venues' WebSockets. Each keeps its books in its venue's REST stand-in."""

import json
import socket
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from decimal import Decimal
from http import HTTPStatus

import pytest
from cryptography.hazmat.primitives.asymmetric import ed25519
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support import streams
from tests.support.clock import from_now
from tests.support.kalshi_keys import KEY_ID, is_signed, write_key
from tests.support.venues import SLUG, TICKER

NOTICES = ("NO NEW ASSETS", "", "ALREADY SUBSCRIBED", "INVALID OPERATION")
"""The plain text that Polymarket sends among its JSON frames."""
KALSHI_PATH = "/trade-api/ws/v2"


def eventually(condition, seconds=30):
    """For what another process or a recorder's own timer brings about."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.03)
    return value


class Peer:
    def __init__(self, connection):
        self.connection, self.wants, self.numbers = connection, set(), Counter()
        self.is_frozen = self.yes_prices = False

    def send(self, frame):
        if not self.is_frozen:
            with suppress(ConnectionClosed):
                self.connection.send(json.dumps(frame))


class SocketServer:
    PATH = ""

    def __init__(self, rest):
        self.rest, self.peers, self.connections, self.heard = rest, [], 0, []
        self.lock = threading.RLock()

    def __enter__(self):
        self._server = serve(self._serve, "127.0.0.1", 0, process_request=self.admit)
        self.url = f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}{self.PATH}"
        self._thread = threading.Thread(target=self._server.serve_forever)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._thread.join()

    def admit(self, connection, request):
        return None

    def wait_for(self, key):
        eventually(lambda: self.following(key))

    def following(self, key):
        with self.lock:
            return [peer for peer in self.peers if key in peer.wants]

    def freeze(self):
        """The connections that are open go on answering pings, and send no more data."""
        for peer in self.peers:
            peer.is_frozen = True

    def drop(self, *, cleanly=False):
        for peer in list(self.peers):
            peer.wants.clear()
            if cleanly:
                peer.connection.close(1001)
            else:
                peer.connection.socket.shutdown(socket.SHUT_RDWR)

    def _serve(self, connection):
        peer = Peer(connection)
        with self.lock:
            self.peers.append(peer)
            self.connections += 1
        with suppress(ConnectionClosed):
            for message in connection:
                with self.lock:
                    self.heard.append(message)
                    self.answer(peer, message)
        with self.lock:
            self.peers.remove(peer)


class KalshiSocket(SocketServer):
    PATH = KALSHI_PATH
    public_key = None

    def admit(self, connection, request):
        if not is_signed(request.headers, "GET", request.path, self.public_key):
            return connection.respond(HTTPStatus.UNAUTHORIZED, "")
        return None

    def answer(self, peer, message):
        command = json.loads(message)
        params = command["params"]
        peer.yes_prices |= params.get("use_yes_price", False)
        for channel in params["channels"]:
            sid = ["orderbook_delta", "trade", "market_lifecycle_v2"].index(channel) + 1
            if sid in peer.numbers:
                self._send(peer, {"type": "ok", "id": command["id"], "sid": sid, "msg": {}})
            else:
                peer.numbers[sid] = 0
                facts = {"channel": channel, "sid": sid}
                peer.send({"type": "subscribed", "id": command["id"], "msg": facts})
        for ticker in params.get("market_tickers", ()):
            peer.wants.add(ticker)
            sides = self._sides(ticker)
            no = [(self._quoted(peer, "no", price), size) for price, size in sides["no"].items()]
            self._send(peer, streams.snapshot(sides["yes"].items(), no, ticker))

    def set_level(self, side, price, total, ticker=TICKER, *, is_lost=False):
        """At the side's own price. A lost frame still uses up its number."""
        with self.lock:
            sides = self._sides(ticker)
            change = str(Decimal(total) - Decimal(sides[side].pop(price, 0)))
            sides[side] |= {price: total} if Decimal(total) else {}
            self.rest.books[ticker] = k.book(sides["yes"].items(), sides["no"].items())
            for peer in self.following(ticker):
                peer.numbers[1] += is_lost
                if not is_lost:
                    quoted = self._quoted(peer, side, price)
                    self._send(peer, streams.delta(side, quoted, change, ticker))

    def announce(self, frame):
        with self.lock:
            for peer in self.following(frame["msg"]["market_ticker"]):
                self._send(peer, frame)

    def _sides(self, ticker):
        held = self.rest.books.get(ticker, k.book())["orderbook_fp"]
        return {side: dict(held[f"{side}_dollars"]) for side in ("yes", "no")}

    def _quoted(self, peer, side, price):
        return str(1 - Decimal(price)) if side == "no" and peer.yes_prices else price

    def _send(self, peer, frame):
        peer.numbers[frame["sid"]] += 1
        peer.send(frame | {"seq": peer.numbers[frame["sid"]]})


class PolymarketSocket(SocketServer):
    PATH = "/ws/market"

    def answer(self, peer, message):
        if message == "PING":
            peer.connection.send("PONG")
            return
        asked = json.loads(message)
        assert asked.get("operation") == "subscribe" if peer.wants else asked["type"] == "market"
        books = [
            p.book(slug, *self.rest.books.get(slug, ((), ())), outcome) | {"event_type": "book"}
            for slug in self.rest.markets
            for outcome, asset in enumerate(p.assets(slug))
            if asset in asked["assets_ids"]
        ]
        peer.wants |= {book["market"] for book in books}
        peer.send(books)
        self.on_subscribing()
        for notice in () if peer.is_frozen else NOTICES:
            peer.connection.send(notice)

    def on_subscribing(self):
        """Runs before any other frame can follow the books."""

    def set_level(self, side, price, total, slug=SLUG):
        with self.lock:
            sides = [dict(each) for each in self.rest.books.get(slug, ((), ()))]
            sides[side == "SELL"][price] = total
            self.rest.books[slug] = [[x for x in each.items() if Decimal(x[1])] for each in sides]
            self.announce(streams.change((side, price, total), slug=slug))

    def announce(self, frame):
        with self.lock:
            for peer in self.following(frame["market"]):
                peer.send(frame)


@pytest.fixture
def open_kalshi(kalshi):
    """Its market is open by the real clock, and has a book."""
    kalshi.add(k.event(), k.market(close_time=from_now(600)))
    kalshi.books[TICKER] = k.book([("0.40", "20")], [("0.53", "30"), ("0.55", "10")])
    return kalshi


@pytest.fixture
def kalshi_socket(open_kalshi, monkeypatch, tmp_path):
    with KalshiSocket(open_kalshi) as server:
        server.public_key = write_key(tmp_path / "key.pem", ed25519.Ed25519PrivateKey.generate())
        open_kalshi.public_key = server.public_key
        monkeypatch.setenv("ODDSDESK_KALSHI_WS_URL", server.url)
        monkeypatch.setenv("ODDSDESK_KALSHI_KEY_ID", KEY_ID)
        monkeypatch.setenv("ODDSDESK_KALSHI_KEY_FILE", str(tmp_path / "key.pem"))
        yield server


@pytest.fixture
def polymarket_socket(polymarket, monkeypatch):
    polymarket.books[SLUG] = [("0.48", "10")], [("0.52", "10")]
    with PolymarketSocket(polymarket) as server:
        monkeypatch.setenv("ODDSDESK_POLYMARKET_WS_URL", server.url)
        yield server


@contextmanager
def in_a_thread(work):
    """Runs `work(stop)` meanwhile, and raises what it raised."""
    stop, failures = threading.Event(), []

    def run():
        try:
            work(stop)
        except Exception as error:
            failures.append(error)

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield stop
    finally:
        stop.set()
        thread.join()
    if failures:
        raise failures[0]
