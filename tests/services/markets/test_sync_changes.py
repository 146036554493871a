"""A venue's list that has changed its form, or never ends, is refused."""

import gzip
import itertools
import json

import pytest

from oddsdesk.feeds.formats.documents import Document
from oddsdesk.model.refusal import Refusal
from oddsdesk.services.markets import sync as syncing
from oddsdesk.venues.kalshi import shapes as kalshi_shapes
from oddsdesk.venues.polymarket import shapes as polymarket_shapes
from oddsdesk.venues.registry import adapter_of
from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support.paths import PRIVATE_DATA
from tests.support.programs import run_json
from tests.support.stores import raw_captures
from tests.support.venues import SLUG


def renamed(value, old, new):
    """With no new name, the field is dropped."""
    if isinstance(value, list):
        return [renamed(each, old, new) for each in value]
    if not isinstance(value, dict):
        return value
    names = {name: new if name == old else name for name in value}
    return {names[name]: renamed(its, old, new) for name, its in value.items() if names[name]}


@pytest.fixture
def venues(kalshi, polymarket):
    kalshi.page_size = polymarket.page_size = 2
    for n in range(3):
        kalshi.add(k.event(f"KXGULLS-{n}X"), k.market(f"KXGULLS-{n}X-A"))
        polymarket.add(p.event(f"e{n}"), p.market(f"m{n}"))
    return {"kalshi": kalshi, "polymarket": polymarket}


@pytest.mark.parametrize(
    ("venue", "old", "new"),
    [
        ("kalshi", "cursor", "more"),
        ("kalshi", "markets", "contracts"),
        ("kalshi", "close_time", "closes"),
        ("kalshi", "rules_primary", None),
        ("polymarket", "next_cursor", "nextCursor"),
        ("polymarket", "next_cursor", "more"),
        ("polymarket", "next_cursor", None),
        ("polymarket", "markets", "contracts"),
        ("polymarket", "bestBid", "top"),
        ("polymarket", "bestAsk", None),
        ("polymarket", "clobTokenIds", "tokenIds"),
    ],
)
def test_a_renamed_or_dropped_field_stops_the_sync(sync, venues, venue, old, new):
    venues[venue].override("events", lambda usual: renamed(usual(), old, new))

    with pytest.raises(Refusal, match="cursor" if "cursor" in old else old) as refused:
        sync(venue)

    assert refused.value.code == "upstream_changed"


def test_the_command_fails_on_a_renamed_bid_and_keeps_the_prices_it_had(desk, sync, polymarket):
    sync("polymarket")
    polymarket.override("keyset", lambda usual: renamed(usual(), "bestBid", "best_bid"))

    assert run_json("sync", "--full")["error"] == "upstream_changed"
    assert desk.call("search_markets")["data"][0]["outcomes"][0]["bid"] == 0.48


def test_statuses_in_new_words_stop_the_sync(sync, kalshi):
    kalshi.ignored = {"status"}
    kalshi.add(k.event(), k.market(status="trading"))

    with pytest.raises(Refusal, match="status"):
        sync("kalshi")


def test_a_market_with_no_bid_and_a_new_field_in_the_envelope_are_no_change(desk, sync, polymarket):
    del polymarket.markets[SLUG]["bestBid"]
    polymarket.markets[SLUG]["spread"] = 0.52
    polymarket.override("keyset", lambda usual: usual() | {"$schema": "made up", "total": 1})

    assert sync("polymarket")["complete"]
    (yes, _) = desk.call("search_markets")["data"][0]["outcomes"]
    assert (yes["bid"], yes["ask"]) == (None, 0.52)


@pytest.mark.parametrize(("has_rows", "said"), [(False, "empty pages"), (True, "no end")])
def test_endless_pages_are_given_up(sync, kalshi, monkeypatch, has_rows, said):
    monkeypatch.setattr(syncing, "_MOST_PAGES", 5 if has_rows else 300)
    numbers = itertools.count()

    def another(_):
        n = next(numbers)
        event = k.event(f"KXA-{n}", markets=[k.market(f"KXA-{n}-A")])
        return {"events": [event] if has_rows else [], "cursor": f"page-{n}"}

    kalshi.override("/events", another)

    with pytest.raises(Refusal, match=said) as refused:
        sync("kalshi")

    assert refused.value.code == "upstream_changed"


def test_a_page_is_kept_without_the_fields_that_are_not_read(desk, home, sync, polymarket):
    polymarket.markets[SLUG]["image"] = "x" * 5000
    sync("polymarket")

    (cited,) = desk.call("search_markets")["evidence"]
    page = json.loads(raw_captures(home)[cited["capture"].removeprefix("sha256:")])
    (market,) = page["events"][0]["markets"]
    assert (market["bestBid"], "image" in market) == (0.48, False)


@pytest.mark.private_data
@pytest.mark.parametrize(
    ("venue", "rows", "name"),
    [
        ("polymarket", "events", "gamma/events_nba_50.json.gz"),
        ("polymarket", "events", "gamma/events_2026_07.json"),
        ("polymarket", "markets", "gamma/markets_600_open_and_closed.json.gz"),
        ("polymarket", "markets", "gamma/markets_200_open.json.gz"),
        ("kalshi", "events", "current/events_sports_nested.json.gz"),
        ("kalshi", "events", "current/events_nfl_games.json"),
        ("kalshi", "markets", "current/markets_settled.json"),
        ("kalshi", "markets", "current/markets_sports_many_leagues.json.gz"),
    ],
)
def test_a_real_page_passes_whole_and_row_by_row_and_reads_the_same_trimmed(venue, rows, name):
    raw = (PRIVATE_DATA / venue / name).read_bytes()
    saved = json.loads(gzip.decompress(raw) if name.endswith(".gz") else raw)
    listed = saved if isinstance(saved, list) else saved[rows]
    of_kalshi = {"events": kalshi_shapes.OPEN_EVENTS, "markets": kalshi_shapes.MARKETS}
    trim = (of_kalshi if venue == "kalshi" else polymarket_shapes.LISTS)[rows]
    body, *singles = (
        json.dumps({rows: each, "cursor": ""}).encode() for each in (listed, *([r] for r in listed))
    )

    whole, trimmed = (
        adapter_of(venue).parse("catalogue", Document(each, each), None)
        for each in (body, trim(body))
    )

    assert (trimmed.contracts, trimmed.events) == (whole.contracts, whole.events)
    assert trimmed.contracts
    assert all(len(trim(each)) < len(each) for each in singles)
