"""Builds the requests to Polymarket US's public routes, none of which needs a key."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from urllib.parse import quote

from oddsdesk.model.contracts import CataloguePass, Contract, Listed, Terms
from oddsdesk.model.markets import H2H, SPREADS, TOTALS
from oddsdesk.model.references import MarketReference
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.responses import ResponseSubject
from oddsdesk.model.time import DAY, HOUR, MINUTE, SECOND, Instant, rfc3339, seconds
from oddsdesk.model.trading import ResponseKind
from oddsdesk.venues.polymarket_us import shapes
from oddsdesk.venues.polymarket_us.ids import game_types
from oddsdesk.venues.requests import Ask, Page, VenueRequest, if_found, spans

COARSE_STEP = 3 * HOUR
HISTORY_STEPS: tuple[int, ...] = (MINUTE, 5 * MINUTE, COARSE_STEP)

_URL = "polymarket_us_url"
_WHOLE_EVENTS_A_PAGE = 10  # One football game nests over 800 markets, in about 4 MB.
_MARKETS_SAMPLED, _LINES_SAMPLED = 1000, 5000
_EVENTS_FOUND = 3
_GAME_IN_SLUG = re.compile(r"[a-z]+-(.+?-\d{4}-\d\d-\d\d)")


def _get(kind: ResponseKind, *path: str, **query: str | int | list[str]) -> VenueRequest:
    route = "".join(f"/{quote(part, safe='')}" for part in path)
    return VenueRequest(kind, _URL, route, query, trim=shapes.LISTS if "limit" in query else None)


def _open_events(limit: int, **query: str | list[str]) -> VenueRequest:
    """List open events. Without `closed`, a list begins with the oldest closed ones."""
    request = _get("catalogue", "events", closed="false", limit=limit, **query)
    return replace(request, cursor_name="offset", pages_by_offset=True)


def _games(limit: int, now: Instant, *market_types: str) -> VenueRequest:
    """List the coming games. The filter on types also leaves out an event's other markets."""
    return _open_events(
        limit,
        sportsMarketTypes=[name for name, kind in game_types().items() if kind in market_types],
        startTimeMin=rfc3339(now - 6 * HOUR),
        startTimeMax=rfc3339(now + 2 * DAY),
    )


def _markets(slugs: list[str]) -> VenueRequest:
    return _get("catalogue", "markets", slug=slugs, limit=len(slugs))


def catalogue_requests(walk: CataloguePass) -> list[VenueRequest]:
    """Return a sync's requests. No filter asks for changes, so between passes games are read."""
    games = replace(_games(100, walk.began_at, H2H), is_awaited=True)
    events = replace(_open_events(_WHOLE_EVENTS_A_PAGE), covers="open")
    if walk.is_full:
        return [games, events]
    if not walk.is_broad:
        return [games]
    lines = _games(_WHOLE_EVENTS_A_PAGE, walk.began_at, SPREADS, TOTALS)
    return [
        games,
        replace(events, most_markets=_MARKETS_SAMPLED),
        replace(lines, most_markets=_LINES_SAMPLED, is_sample=True),
    ]


def search(query: str, *, open_only: bool) -> VenueRequest:
    return _get("catalogue", "search", query=query, limit=_EVENTS_FOUND)


def look_up(ask: Ask, named: MarketReference) -> Page | None:
    page = None if named.is_event else if_found(ask, _get("catalogue", "market", "slug", named.key))
    if page is None:
        return if_found(ask, _get("catalogue", "events", "slug", named.key))
    # A market does not name its event. Its slug suggests one, which counts if it lists the market.
    is_on_game = any(terms.strike.get("type") in game_types() for _, terms in page.facts.contracts)
    if is_on_game and (game := _GAME_IN_SLUG.match(named.key)):
        ask(_get("catalogue", "events", slug=game[1], limit=1, sportsMarketTypes=[*game_types()]))
    return page


def refresh(ask: Ask, contracts: Sequence[Contract]) -> None:
    ask(_markets(sorted(contract.key for contract in contracts)))


def resolution(contract: Contract) -> VenueRequest:
    return _get("resolution", "markets", contract.key, "settlement")


def book(contract: Contract) -> VenueRequest:
    return _get("book", "markets", contract.key, "book")


def history(
    ask: Ask, listed: Listed, terms: Terms, start: Instant, end: Instant, step: int
) -> list[VenueRequest]:
    """Return the requests for a span. A range covers a day at most, and the rest end at now."""
    contract = listed.contract
    if step < COARSE_STEP:
        return [_range(contract, step, *span) for span in spans(start, end + SECOND, DAY)]
    is_recent = not contract.has_ended and start > listed.evidence.at - 29 * DAY
    return [_interval(contract, "INTERVAL_1M" if is_recent else "INTERVAL_ALL")]


def trades(
    ask: Ask, contract: Contract, start: Instant | None, end: Instant, limit: int
) -> Iterator[Page]:
    raise Refusal(
        "not_found",
        "Polymarket US has no public route for trades. get_market_history has its past quotes.",
    )


def probes(sample: Contract | None, now: Instant) -> dict[str, VenueRequest]:
    if sample is None:
        return {
            "events": _games(5, now, H2H),
            "spreads": _games(1, now, SPREADS),
            "closed markets": _get("catalogue", "markets", closed="true", limit=1),
            "search": search("election", open_only=True),
        }
    return {
        "market": _get("catalogue", "market", "slug", sample.key),
        "markets": _markets([sample.key]),
        "book": book(sample),
        "history": _interval(sample, "INTERVAL_ALL"),
    }


def _range(contract: Contract, step: int, start: Instant, end: Instant) -> VenueRequest:
    span = {"timestamp.startTimestamp": seconds(start), "timestamp.endTimestamp": seconds(end)}
    return _prices(contract, step, fidelity=1, **span)


def _interval(contract: Contract, name: str) -> VenueRequest:
    return _prices(contract, COARSE_STEP, fidelity=COARSE_STEP // MINUTE, fixedInterval=name)


def _prices(contract: Contract, step: int, **query: str | int) -> VenueRequest:
    request = _get("history", "price-history", symbol=contract.key, **query)
    return replace(request, subject=ResponseSubject(contract.market_id, step=step))
