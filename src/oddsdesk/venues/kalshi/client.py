"""Builds the requests to Kalshi's public routes, none of which needs a key."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from urllib.parse import quote

from oddsdesk.model.contracts import Contract, Listed, Terms
from oddsdesk.model.references import MarketReference
from oddsdesk.model.responses import ResponseSubject
from oddsdesk.model.time import DAY, HOUR, MINUTE, Instant, seconds
from oddsdesk.model.trading import ResponseKind
from oddsdesk.venues.kalshi import shapes
from oddsdesk.venues.kalshi.catalogue import catalogue_requests as catalogue_requests
from oddsdesk.venues.requests import Ask, Page, VenueRequest, if_found, pages, spans

HISTORY_STEPS: tuple[int, ...] = (MINUTE, HOUR, DAY)

_MOST_PAGES_OF_AN_EVENT = 5
_MOST_PERIODS = 4999  # The limit is 5,000, and both ends count.
_NESTED = {"with_nested_markets": "true", "with_milestones": "true"}


def _get(
    kind: ResponseKind, *path: str, subject: ResponseSubject | None = None, **query: str | int
) -> VenueRequest:
    return VenueRequest(
        kind, "kalshi_url", "".join(f"/{quote(p, safe='')}" for p in path), query, subject
    )


def _listing(*path: str, **query: str | int) -> VenueRequest:
    return _get("catalogue", *path, subject=None, **query)


_CUTOFF = _get("cutoff", "historical", "cutoff")


def look_up(ask: Ask, named: MarketReference) -> Page | None:
    """Fetch a market or event. One that settled before the cut-off is on the historical routes."""
    if not named.is_event:
        for route in (("markets",), ("historical", "markets")):
            if page := if_found(ask, _listing(*route, named.key)):
                return page
    page = if_found(ask, _listing("events", named.key, with_nested_markets="true"))
    if page:  # It nests no archived market, and does not say whether it has any.
        archived = _listing("historical", "markets", event_ticker=named.key, limit=1000)
        if (first := if_found(ask, archived)) and first.facts.cursor:
            list(islice(pages(ask, archived, first.facts.cursor), _MOST_PAGES_OF_AN_EVENT))
    return page


def event(key: str) -> VenueRequest:
    return _listing("events", key, exclude_markets="true")


def series(key: str) -> VenueRequest:
    return _listing("series", key)


def refresh(ask: Ask, contracts: Sequence[Contract]) -> None:
    tickers = ",".join(contract.key for contract in contracts)
    ask(replace(_listing("markets", tickers=tickers), trim=shapes.MARKETS))


def book(contract: Contract) -> VenueRequest:
    return _get(
        "book", "markets", contract.key, "orderbook", subject=ResponseSubject(contract.market_id)
    )


def books(contracts: Sequence[Contract]) -> VenueRequest:
    """Return the request for up to 100 books. An unknown ticker comes back as an empty book."""
    tickers = [contract.key for contract in contracts]
    return VenueRequest("book", "kalshi_url", "/markets/orderbooks", {"tickers": tickers})


def fee_changes() -> list[VenueRequest]:
    """Return the lists of announced changes. Past ones matter to a schedule read before them."""
    return [
        _get("fee_changes", "series", "fee_changes", show_historical="true"),
        _get("fee_changes", "events", "fee_changes", limit=1000),
    ]


def open_events_of(series_key: str) -> VenueRequest:
    return _listing("events", series_ticker=series_key, status="open", with_nested_markets="true")


def markets_of(series_key: str) -> list[VenueRequest]:
    """Return the lists of a series' markets. Events nest none that settled before the cut-off."""
    return [
        _listing("events", series_ticker=series_key, with_nested_markets="true"),
        _listing("historical", "markets", series_ticker=series_key, limit=1000),
    ]


def history(
    ask: Ask, listed: Listed, terms: Terms, start: Instant, end: Instant, step: int
) -> list[VenueRequest]:
    contract, route = listed.contract, ["markets"]
    settled_at = terms.settled_at or contract.closes_at or 0
    if contract.status == "settled" and settled_at < ask(_CUTOFF).facts.cutoffs[0]:
        route.insert(0, "historical")
    else:
        route[:0] = "series", (listed.event and listed.event.series) or _series_of(contract)
    return [
        _candles(route, contract, *span, step) for span in spans(start, end, _MOST_PERIODS * step)
    ]


def trades(
    ask: Ask, contract: Contract, start: Instant | None, end: Instant, limit: int
) -> Iterator[Page]:
    """Yield pages of trades, newest first, from the live route and then the historical one."""
    query: dict[str, str | int] = {
        "ticker": contract.key,
        "limit": limit,
        "max_ts": seconds(end) + 1,
    }
    query |= {} if start is None else {"min_ts": seconds(start) - 1}
    yield from pages(ask, _get("trades", "markets", "trades", subject=None, **query))
    if start is None or start < ask(_CUTOFF).facts.cutoffs[1]:
        yield from pages(ask, _get("trades", "historical", "trades", subject=None, **query))


def probes(sample: Contract | None, now: Instant) -> dict[str, VenueRequest]:
    if sample is None:
        return {
            "events": _listing("events", status="open", limit=5, **_NESTED),
            "markets": _listing(
                "markets", min_updated_ts=seconds(now - HOUR), mve_filter="exclude", limit=1
            ),
            "trades": _get("trades", "markets", "trades", limit=1),
            "cutoff": _CUTOFF,
            **dict(zip(("series fee changes", "event fee changes"), fee_changes(), strict=True)),
            "historical markets": _listing("historical", "markets", limit=1),
            "historical trades": _get("trades", "historical", "trades", limit=1),
        }
    route = ["series", _series_of(sample), "markets"]
    return {
        "market": _listing("markets", sample.key),
        "series": series(_series_of(sample)),
        "book": book(sample),
        "candles": _candles(route, sample, now - DAY, now, HOUR),
    }


def _series_of(contract: Contract) -> str:
    return contract.key.partition("-")[0]


def _candles(
    route: list[str], contract: Contract, start: Instant, end: Instant, step: int
) -> VenueRequest:
    return _get(
        "history",
        *route,
        contract.key,
        "candlesticks",
        subject=ResponseSubject(contract.market_id, step=step),
        start_ts=seconds(start),
        end_ts=seconds(end),
        period_interval=step // MINUTE,
    )
