"""Builds the requests to Polymarket's public routes, none of which needs a key."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from urllib.parse import quote

from oddsdesk.model.contracts import Contract, Listed, Terms
from oddsdesk.model.references import MarketReference
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.responses import ResponseSubject
from oddsdesk.model.time import DAY, HOUR, MINUTE, SECOND, Instant, seconds
from oddsdesk.venues.polymarket.catalogue import GAMMA, keyset, search
from oddsdesk.venues.polymarket.catalogue import catalogue_requests as catalogue_requests
from oddsdesk.venues.polymarket.ids import is_asset, is_condition
from oddsdesk.venues.requests import Ask, Page, VenueRequest, if_found, pages, spans

HISTORY_STEPS: tuple[int, ...] = (MINUTE, 5 * MINUTE, 30 * MINUTE, 3 * HOUR, 12 * HOUR)
"""The widths that the venue stores. Any other may come back empty."""
HISTORY_KEPT_FOR = {MINUTE: 7 * DAY, 5 * MINUTE: 60 * DAY, 30 * MINUTE: 90 * DAY}

_CLOB, _DATA = "polymarket_clob_url", "polymarket_data_url"
_LONGEST_SPAN = 15 * DAY


def _one(*path: str) -> VenueRequest:
    return VenueRequest("catalogue", GAMMA, "".join(f"/{quote(part, safe='')}" for part in path))


def look_up(ask: Ask, named: MarketReference) -> Page | None:
    key = named.key
    if named.is_event:
        return if_found(ask, _one("events", "slug", key))
    if is_condition(key):
        return _first_with(ask, key, "condition_ids")
    if is_asset(key):
        return _first_with(ask, key, "clob_token_ids", "position_ids")
    return if_found(ask, _one("markets", "slug", key)) or if_found(ask, _one("events", "slug", key))


def refresh(ask: Ask, contracts: Sequence[Contract]) -> None:
    keys = {contract.key for contract in contracts}
    for closed in (False, True):
        if keys:
            page = ask(keyset("markets", closed, condition_ids=sorted(keys)))
            keys -= {contract.key for contract, _ in page.facts.contracts}


def resolution(contract: Contract) -> VenueRequest:
    return VenueRequest("resolution", _DATA, "/v2/resolutions", {"condition_id": contract.key})


def book(contract: Contract) -> VenueRequest:
    """Return the request for the first outcome's book, which the second's mirrors."""
    return VenueRequest("book", _CLOB, "/book", {"token_id": _asset(contract)})


def history(
    ask: Ask, listed: Listed, terms: Terms, start: Instant, end: Instant, step: int
) -> list[VenueRequest]:
    if step not in HISTORY_KEPT_FOR:  # With any other width, `max` covers only 30 days.
        return [_prices(listed.contract, step, interval="max")]
    after_end = end + SECOND  # The venue's end is exclusive.
    return [
        _prices(listed.contract, step, start=seconds(first), end=seconds(last))
        for first, last in spans(start, after_end, _LONGEST_SPAN)
    ]


def trades(
    ask: Ask, contract: Contract, start: Instant | None, end: Instant, limit: int
) -> Iterator[Page]:
    """Yield pages of trades, newest first. The venue takes no dates, so it is paged to `start`."""
    return pages(ask, replace(_trades(contract, limit), until=start))


def probes(sample: Contract | None, now: Instant) -> dict[str, VenueRequest]:
    if sample is None:
        return {
            "events": keyset("events", False, limit=5, order="volume24hr", ascending="false"),
            "markets": keyset("markets", True, limit=1, order="updatedAt", ascending="false"),
            "search": search("election", open_only=True),
        }
    by_slug = {"market": _one("markets", "slug", sample.slug)} if sample.slug else {}
    return by_slug | {
        "book": book(sample),
        "history": _prices(sample, 30 * MINUTE, interval="1d"),
        "trades": _trades(sample, 1),
        "resolutions": resolution(sample),
    }


def _first_with(ask: Ask, key: str, *filters: str) -> Page | None:
    """Return the first page that lists the key. A filter that the venue ignores still gets 200."""
    for name in filters:
        for closed in (False, True):
            page = ask(keyset("markets", closed, **{name: key}))
            if any(key in (each.key, *each.assets) for each, _ in page.facts.contracts):
                return page
    return None


def _asset(contract: Contract) -> str:
    if not contract.assets:
        raise Refusal(
            "not_found", "Polymarket lists no asset ids of a known protocol for this market."
        )
    return contract.assets[0]


def _prices(contract: Contract, step: int, **span: str | int) -> VenueRequest:
    query: dict[str, str | int] = {
        "token_id": _asset(contract),
        "bucket_seconds": seconds(step),
        "limit": 10_000,
    }
    subject = ResponseSubject(contract.market_id, step=step)
    return VenueRequest("history", _DATA, "/v2/prices-history", query | span, subject)


def _trades(contract: Contract, limit: int) -> VenueRequest:
    query: dict[str, str | int] = {
        "condition_id": contract.key,
        "taker_only": "true",
        "limit": limit,
    }
    return VenueRequest("trades", _DATA, "/v2/trades", query)
