"""One desk, served by a process of its own, on which every venue lists the same game.

At each, the Lakers' book has 1,000 bid at 0.59, and 100 offered at 0.60 and 1,000 at 0.62.
"""

import json
import shutil
import sys
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path

import pytest

from oddsdesk import Desk
from oddsdesk.matching.matchups import NEW_YORK
from oddsdesk.services.context import Context
from tests.support import games
from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support import polymarket_us as us
from tests.support.clock import from_now
from tests.support.programs import running
from tests.support.served import serving_process
from tests.support.sockets import PolymarketSocket
from tests.support.stores import on_one_machine
from tests.venues.tidepool_server import Tidepool

WITH_TIDEPOOL = [sys.executable, str(Path(__file__).with_name("with_tidepool.py"))]


def _kalshi(server, start):
    event = f"KXNBAGAME-{start.astimezone(NEW_YORK):%y%b%d%H%M}BOSLAL".upper()
    ticker = f"{event}-LAL"
    market = games.kalshi_market(ticker, "Los Angeles L", close_time=from_now(600))
    server.add(k.event(event, "Boston at Los Angeles L"), market)
    server.books[ticker] = k.book([("0.59", "1000")], [("0.40", "100"), ("0.38", "1000")])
    return f"kalshi:{ticker}"


def _polymarket(server, start):
    slug = f"nba-bos-lal-{start:%Y-%m-%d}"
    market = games.polymarket_market(
        slug, outcomes=("Lakers", "Celtics"), bestBid=0.59, bestAsk=0.6, endDate=from_now(600)
    )
    server.add(p.event(slug, "Celtics vs. Lakers", startTime=start.isoformat()), market)
    server.books[slug] = [("0.59", "1000")], [("0.60", "100"), ("0.62", "1000")]
    return p.market_id(slug)


def _polymarket_us(server, start):
    slug = f"nba-bos-lal-{start:%Y-%m-%d}"
    market = us.winner(slug, us.LAKERS, us.CELTICS, endDate=from_now(600))
    server.add(us.event(slug, startTime=start.isoformat()), market)
    server.books[market["slug"]] = [("0.59", "1000")], [("0.60", "100"), ("0.62", "1000")]
    return f"polymarket_us:{market['slug']}"


def _tidepool(server, start):
    name = "lakers-harbourfront-celtics"
    sides = {"league": "hoops", "visitor": games.AWAY, "host": games.HOME}
    terms = {"levy": "0.033", "small_print": games.POLYMARKET_RULES}
    server.pools.append(
        {"pool": name, "tipoff": int(start.timestamp()), "cents": [59, 60]} | sides | terms
    )
    server.ladders[name] = {"buy": [[59, 1000]], "sell": [[60, 100], [62, 1000]]}
    return f"tidepool:{name}"


@contextmanager
def _set(environment):
    """Only while a process starts, since this one lacks the made-up venue and refuses its name."""
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        yield


@contextmanager
def _running(environment, *arguments):
    with ExitStack() as stack:
        with _set(environment):
            process = stack.enter_context(running(*arguments, command=WITH_TIDEPOOL))
        yield process


@pytest.fixture(scope="module")
def all_venues(tmp_path_factory, migrated_home):
    """The served desk, with each venue's market in `market_ids` and the operator's key in `own`."""
    folder, starts = tmp_path_factory.mktemp("venues"), from_now(300)
    home, odds = shutil.copytree(migrated_home, folder / "home"), folder / "odds.json"
    odds.write_text(json.dumps([games.at_books(starts=starts)]))
    with ExitStack() as stack:
        stack.enter_context(on_one_machine())
        with Desk(home) as desk:
            assert desk.import_file(odds, captured_at=from_now(0))["ok"]
        context = stack.enter_context(closing(Context(home)))
        kalshi, polymarket, polymarket_us, tidepool = map(
            stack.enter_context, (k.Kalshi(), p.Polymarket(), us.PolymarketUs(), Tidepool())
        )
        start = datetime.fromisoformat(starts)
        market_ids = {
            "kalshi": _kalshi(kalshi, start),
            "polymarket": _polymarket(polymarket, start),
            "polymarket_us": _polymarket_us(polymarket_us, start),
            "tidepool": _tidepool(tidepool, start),
        }
        environment = (
            kalshi.environment
            | polymarket.environment
            | polymarket_us.environment
            | tidepool.environment
            | {
                "ODDSDESK_POLYMARKET_WS_URL": stack.enter_context(PolymarketSocket(polymarket)).url,
                "ODDSDESK_HOME": str(home),
                "ODDSDESK_OFFLINE": "0",
                "ODDSDESK_VENUES": ",".join(market_ids),
                "ODDSDESK_TAPE_POLL_SECONDS": "0.1",
            }
        )
        with _set(environment):
            served = stack.enter_context(serving_process(context, command=WITH_TIDEPOOL))
        served.market_ids, served.own = market_ids, served.key()
        served.running = partial(_running, environment)
        yield served
