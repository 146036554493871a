"""Formats a market as a row of an answer."""

from typing_extensions import TypedDict

from oddsdesk.model.amounts import complement, number
from oddsdesk.model.contracts import ContractStatus, Listed, Venue
from oddsdesk.model.time import MINUTE, Instant, optional_time, seconds_since
from oddsdesk.venues.registry import url_of

STALE_AFTER = 15 * MINUTE


class OutcomeRow(TypedDict):
    name: str
    bid: float | None
    ask: float | None
    payout: float | None


class MarketRow(TypedDict):
    market_id: str
    event_id: str | None
    venue: Venue
    title: str
    label: str | None
    url: str | None
    status: ContractStatus
    closes_at: str | None
    ends_at: str | None
    """When a result is expected. A venue's close may be a legal deadline, days later."""
    volume: float | None
    volume_24h: float | None
    change_24h: float | None
    """The change in the first outcome's price, in dollars."""
    outcomes: list[OutcomeRow]
    age_seconds: int
    stale: bool


def is_stale(listed: Listed, now: Instant, max_age: int = STALE_AFTER) -> bool:
    """Whether an unsettled listing is older than `max_age`, or has since passed its close."""
    contract, seen_at = listed.contract, listed.evidence.at
    has_closed = contract.status == "open" and seen_at < (contract.closes_at or 0) <= now
    return contract.status != "settled" and (has_closed or now - seen_at > max_age)


def market_row(listed: Listed, now: Instant) -> MarketRow:
    contract = listed.contract
    first = contract.bid, contract.ask, contract.payout
    second = complement(contract.ask), complement(contract.bid), complement(contract.payout)
    return MarketRow(
        market_id=contract.market_id,
        event_id=contract.event_id,
        venue=contract.venue,
        title=listed.title,
        label=contract.label,
        url=url_of(listed),
        status=contract.status,
        closes_at=optional_time(contract.closes_at),
        ends_at=optional_time(contract.ends_at),
        volume=number(contract.volume),
        volume_24h=number(contract.volume_24h),
        change_24h=number(contract.change_24h),
        outcomes=[
            OutcomeRow(name=name, bid=number(bid), ask=number(ask), payout=number(payout))
            for name, (bid, ask, payout) in zip(contract.outcomes, (first, second), strict=True)
        ],
        age_seconds=seconds_since(listed.evidence.at, now),
        stale=is_stale(listed, now),
    )
