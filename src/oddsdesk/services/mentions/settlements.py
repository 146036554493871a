"""Finds how a series' earlier markets on a phrase settled, and what they cost beforehand."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

from oddsdesk.model.amounts import ONE, Micros
from oddsdesk.model.contracts import Listed, Terms
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.speech import MentionMarket, Phrase
from oddsdesk.model.time import DAY, HOUR, MINUTE, Instant
from oddsdesk.model.trading import Point
from oddsdesk.services.context import Transaction
from oddsdesk.services.jobs import wait_for
from oddsdesk.services.markets.series import SeriesReader
from oddsdesk.services.markets.series_markets import fetch_series, is_read
from oddsdesk.services.markets.session import VenueSession, why_not_called
from oddsdesk.speech.markets import NO_EVENT
from oddsdesk.speech.phrases import terms_of
from oddsdesk.venues.registry import adapters

_READ_AGAIN_AFTER = 6 * HOUR
_PRICED_WITHIN = 3 * DAY
_WIDEST_SPREAD = ONE // 5
"""Between a bid and an ask that are further apart, the middle is no price."""


class Settled(NamedTuple):
    market: MentionMarket
    listed: Listed
    terms: Terms
    known_at: Instant
    """When the last of its event's markets was decided."""
    first_close: Instant

    @property
    def is_yes(self) -> bool:
        return self.listed.contract.payout == ONE


class PriceBefore(NamedTuple):
    price: Micros
    at: Instant
    evidence: list[Evidence]


def phrase_key(phrase: Phrase) -> Hashable:
    return frozenset(terms_of(phrase)), phrase.required


def read_series(session: VenueSession, series: Collection[str], wait_seconds: float) -> None:
    """Read the series that are due in the background, and note any that are not done in time."""
    context = session.context
    venues = [a for a in adapters() if a.series_client and not why_not_called(context, a.name)]

    def due() -> list[str]:
        return [
            key
            for key in series
            if any(
                not is_read(context, a.name, a.reference(key).key, _READ_AGAIN_AFTER)
                for a in venues
            )
        ]

    if not (keys := due()):
        return
    name, now = f"settlements of {' '.join(sorted(keys))}", context.clock()
    last = context.recall(name)
    if not isinstance(last, tuple) or now - last[0] > MINUTE:  # A failure is not retried at once.
        last = now, VenueSession(context)
        context.remember(name, last, size=1000)
        context.jobs.start(name, partial(_read_each, last[1], keys))
    if thread := context.jobs.running(name):
        wait_for([thread], wait_seconds)
    session.missing += last[1].missing
    if thread and thread.is_alive():
        why = "They are still being read from the venue. Ask again in a moment."
        session.note(f"the settled markets of {len(due())} series", why)


def _read_each(session: VenueSession, keys: Sequence[str]) -> None:
    for key in keys:
        if session.failure is None and not session.context.jobs.stopping.is_set():
            fetch_series(session, key, is_asked=True, max_age=_READ_AGAIN_AFTER)


def settled_among(db: Transaction, markets: Sequence[MentionMarket]) -> list[Settled]:
    """Return the markets that settled Yes or No at an event that was held and is over."""
    by_id = {market.market_id: market for market in markets}
    held = db.contracts.of_events({market.event_id for market in markets if market.event_id})
    held.sort(key=lambda each: each[0].contract.event_id or "")
    events = groupby(held, key=lambda each: each[0].contract.event_id)
    found = [each for _, its in events for each in _of_one_event(list(its), by_id)]
    return sorted(found, key=lambda each: (-each.known_at, each.market.market_id))


def _of_one_event(
    held: Sequence[tuple[Listed, Terms]], markets: dict[str, MentionMarket]
) -> Iterator[Settled]:
    contracts = [listed.contract for listed, _ in held]
    was_not_held = any(c.payout == ONE and NO_EVENT.search(c.label or "") for c in contracts)
    # A market closes as soon as its phrase is said, so an unfinished event shows only its Yeses.
    if was_not_held or any(c.status in ("open", "paused") for c in contracts):
        return
    ends = [
        terms.settled_at or listed.contract.closes_at or listed.evidence.at
        for listed, terms in held
        if listed.contract.status == "settled"
    ]
    closes = [each.closes_at for each in contracts if each.closes_at]
    for listed, terms in held:
        market = markets.get(listed.contract.market_id)
        if market and listed.contract.status == "settled" and listed.contract.payout in (0, ONE):
            yield Settled(market, listed, terms, max(ends), min(closes or ends))


def price_before(session: VenueSession, settled: Settled, *, may_ask: bool) -> PriceBefore | None:
    """Return the market's last price from before its event can have begun."""
    market, listed = settled.market, settled.listed
    end = settled.first_close - settled.first_close % DAY - DAY
    if market.scope == "period":  # Its period begins when it opens.
        end = min((settled.terms.opens_at or 0) + HOUR, settled.first_close)
    elif market.not_before and not market.is_next:
        end = market.not_before if market.day else min(end, market.not_before)
    reader = SeriesReader(session, listed, settled.terms, end - _PRICED_WITHIN, end)
    series = reader.stored(None)
    is_due = may_ask and not series.points and (settled.terms.opens_at or 0) < end
    if is_due and not why_not_called(session.context, market.venue):
        try:
            series = reader.read(HOUR, or_coarser=False)
        except Refusal as refusal:
            if refusal.code != "upstream_changed":
                raise
            session.note("earlier prices", refusal.message)
    priced = ((_price_at(point), point.at) for point in reversed(series.points))
    return next((PriceBefore(p, at, series.evidence) for p, at in priced if p is not None), None)


def _price_at(point: Point) -> Micros | None:
    if point.bid and point.ask and point.ask - point.bid <= _WIDEST_SPREAD:
        return (point.bid + point.ask) // 2
    return point.price
