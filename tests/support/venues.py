"""Fixtures that start the stand-ins of the venues and point the desk at them."""

import json
import os

import pytest

from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support.polymarket_us import PolymarketUs

TICKER, SLUG = "KXGULLS-25-GUL", "lighthouse-stays"
QUICK = 1000
"""The requests a second to which a stand-in's limit and the desk's pace are both raised."""


def _serving(server, monkeypatch, name):
    """A venue is called only once its stand-in is running."""
    named = {*os.environ["ODDSDESK_VENUES"].split(","), name} - {"none"}
    settings = {
        "OFFLINE": "0",
        "VENUES": ",".join(named),
        f"{name.upper()}_REQUESTS_PER_SECOND": str(QUICK),
    }
    server.requests_per_second = QUICK
    with server:
        for key, value in (
            server.environment | {f"ODDSDESK_{n}": v for n, v in settings.items()}
        ).items():
            monkeypatch.setenv(key, value)
        yield server


@pytest.fixture
def kalshi(monkeypatch):
    """With one open market, `TICKER`."""
    server = k.Kalshi()
    server.add(k.event(), k.market())
    yield from _serving(server, monkeypatch, "kalshi")


@pytest.fixture
def polymarket(monkeypatch):
    """With one open market, `SLUG`."""
    server = p.Polymarket()
    server.add(p.event(), p.market())
    yield from _serving(server, monkeypatch, "polymarket")


@pytest.fixture
def polymarket_us(monkeypatch):
    """With no market."""
    yield from _serving(PolymarketUs(), monkeypatch, "polymarket_us")


@pytest.fixture
def save(desk, tmp_path):
    """Imports a response as a saved file."""

    def save(response, **options):
        path = tmp_path / "response.json"
        path.write_text(json.dumps(response, indent=1))
        return desk.import_file(path, **options)

    return save


def ids(answer):
    return [row["market_id"] for row in answer["data"]]


def notes(answer):
    return " | ".join(f"{entry['what']}: {entry['why']}" for entry in answer.get("missing", ()))


def every_page(desk, tool, **arguments):
    answers = [desk.call(tool, **arguments)]
    while cursor := answers[-1]["page"].get("next_cursor"):
        answers.append(desk.call(tool, **arguments, cursor=cursor))
    return answers
