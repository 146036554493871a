"""Keeps mention markets' prices current, and seconds old while their event is live."""

from collections.abc import Collection, Iterable
from functools import partial
from threading import Thread
from typing import NamedTuple

from typing_extensions import TypedDict

from oddsdesk.model.amounts import number
from oddsdesk.model.contracts import Listed
from oddsdesk.model.speech import MentionMarket, Transcript
from oddsdesk.model.time import HOUR, MINUTE, SECOND, Instant, seconds_since
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.jobs import wait_for
from oddsdesk.services.markets.finding import start_renewals
from oddsdesk.services.markets.rows import STALE_AFTER, is_stale
from oddsdesk.services.markets.session import FIRST_WAIT_SECONDS, VenueSession
from oddsdesk.services.mentions.linking import markets_of

_LIVE_AGE, _USUAL_AGE = 2 * SECOND, MINUTE
"""How old a price may be before its venue is asked again."""
_LIVE_STALE_AFTER = 15 * SECOND
_LIVE_WAIT_SECONDS = 1.0


class Price(TypedDict):
    bid: float | None
    ask: float | None
    price_age_seconds: int | None
    price_stale: bool | None


class _Renewal(NamedTuple):
    at: Instant
    session: VenueSession
    threads: list[Thread]


def is_live(transcript: Transcript | None, now: Instant) -> bool:
    """Whether a listener has been heard from lately. Prices go on moving after the last word."""
    return bool(transcript and transcript.heard_at and now - transcript.heard_at <= HOUR)


def listings_of(db: Transaction, market_ids: Iterable[str]) -> dict[str, Listed]:
    listed = db.contracts.by_ids(db.mention_markets.row_ids(set(market_ids)))
    return {each.contract.market_id: each for each in listed}


def price_of(listed: Listed | None, now: Instant, *, live: bool) -> Price:
    if listed is None:
        return Price(bid=None, ask=None, price_age_seconds=None, price_stale=None)
    return Price(
        bid=number(listed.contract.bid),
        ask=number(listed.contract.ask),
        price_age_seconds=seconds_since(listed.evidence.at, now),
        price_stale=is_stale(listed, now, _LIVE_STALE_AFTER if live else STALE_AFTER),
    )


def renew_prices(session: VenueSession, markets: Collection[MentionMarket], *, live: bool) -> bool:
    """Read the old listings again, waiting only briefly. Return whether a venue was asked."""
    context, max_age = session.context, _LIVE_AGE if live else _USUAL_AGE
    if context.settings.offline or not markets:
        return False
    now, asked = context.clock(), ("prices asked", frozenset(m.market_id for m in markets))
    with context.store.read() as db:
        held = listings_of(db, asked[1]).values()
    old = [e.contract for e in held if not e.contract.has_ended and now - e.evidence.at > max_age]
    if not old:
        return False
    # Callers share a renewal, so a venue that is down is not asked at every call either.
    with context.jobs.lock_for("mention prices"):
        last = context.recall(asked)
        if not isinstance(last, _Renewal) or now - last.at > max_age:
            own = VenueSession(context)
            last = _Renewal(now, own, start_renewals(own, old))
            context.remember(asked, last, size=200 * len(markets))
    threads = last.threads
    wait_for(threads, _LIVE_WAIT_SECONDS if live else FIRST_WAIT_SECONDS)
    session.missing += last.session.missing
    if any(thread.is_alive() for thread in threads):
        session.note("current prices", "They are still being read. Go by each price's age.")
    return bool(threads)


def keep_prices_live(context: Context, transcript: Transcript) -> None:
    """Renew a live event's prices in the background, so that pushed detections have them too."""
    operator, name, now = context.as_operator(), f"prices of {transcript.id}", context.clock()
    last = operator.recall(name)
    if not context.settings.offline and not (isinstance(last, int) and now - last <= _LIVE_AGE):
        operator.remember(name, now, size=100)
        context.jobs.start(name, partial(_renew_linked, operator, transcript))


def _renew_linked(context: Context, transcript: Transcript) -> None:
    with context.store.read() as db:
        markets = markets_of(db, transcript)
    renew_prices(VenueSession(context), markets, live=True)
