"""Computes the fair price that a boost is measured against. The caller has no say in it."""

from dataclasses import dataclass, replace
from decimal import Decimal
from statistics import median
from typing import NamedTuple

from oddsdesk.feeds.base import FeedRequest, LiveFeed
from oddsdesk.feeds.registry import configured_feeds
from oddsdesk.model.events import Event
from oddsdesk.model.markets import market_key
from oddsdesk.model.proposals import BoostTerms, PriceBefore
from oddsdesk.model.quotes import CurrentQuote, Evidence, StoredSnapshot, own_line
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.scopes import regions_scope
from oddsdesk.model.settings import Settings
from oddsdesk.model.sources import source_named, source_of
from oddsdesk.model.time import SECOND, Instant, in_words, rfc3339
from oddsdesk.pricing.consensus import MIN_REFERENCE_SOURCES
from oddsdesk.services.collect.fetch import fetch
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.games import Linker
from oddsdesk.services.lookup import at_the_books, live_events, outcome_name, own_event
from oddsdesk.services.odds.choosing import find_type, narrow, only_market
from oddsdesk.services.odds.lines import (
    MarketLine,
    contradiction_in,
    lines_of,
    price_lines,
    suspect_notes,
)
from oddsdesk.services.odds.slate import SlateLoader
from oddsdesk.services.odds.source_names import is_named
from oddsdesk.services.odds.view import View, validated
from oddsdesk.services.odds.wording import as_odds

_STILL_OFFERED = (None, "incomplete", "one_sided")
"""A quote with one of these faults gives no fair price, but its odds can be bet."""


class BoostSelection(NamedTuple):
    event_id: str
    market_type: str
    subject: str | None
    outcome: str
    line: float | None


@dataclass(frozen=True)
class GateReference:
    event: Event
    selection: BoostSelection
    """The selection, with every name spelled as the store has it."""
    fair_odds: Decimal
    price_before: PriceBefore
    books: list[str]
    evidence: list[Evidence]
    missing: list[Missing]
    elsewhere: set[str]
    """The books that count and now quote other lines, but not this one."""


def selection_of(terms: BoostTerms) -> BoostSelection:
    return BoostSelection(
        terms.event_id, terms.market_type, terms.subject, terms.outcome, terms.line
    )


def open_event(db: Transaction, event_id: str, now: Instant) -> Event:
    """Return an event that has not begun, under its own id and names so no link renames a boost."""
    event = at_the_books(Linker(db, now).linked(own_event(db, event_id, now), as_named=True))
    first_start = min([event.starts_at, *(link.starts_at for link in event.links)])
    if event.start_is_date_only:
        cause = "This event's start has no time of day, so the boost could not end at it"
    elif event.status == "vanished":
        cause = "The feed no longer lists this event"
    elif event.status != "upcoming" or first_start <= now:
        cause = f"This event began at {rfc3339(first_start)}"
    else:
        return event
    raise Refusal("outside_envelope", f"{cause}. Only an event that has not begun can be boosted.")


def can_refresh(db: Transaction, settings: Settings, event_id: str, now: Instant) -> bool:
    """Whether the gate fetches this event's prices itself, before it proposes or publishes."""
    return bool(_live_feeds(settings) and _live_listings(db, settings, event_id, now))


def _live_listings(
    db: Transaction, settings: Settings, event_id: str, now: Instant
) -> dict[LiveFeed, Event]:
    events = live_events(db, open_event(db, event_id, now), now)
    return {feed: events[feed] for feed in _live_feeds(settings) if feed in events}


def refresh(context: Context, selection: BoostSelection) -> None:
    """Fetch from each live feed of the event. A failure refuses: an old price may hide a move."""
    settings, market_types = context.settings, [market_key(selection.market_type)]
    with context.store.read() as db:
        events = _live_listings(db, settings, selection.event_id, context.clock())
    try:
        for feed, event in events.items():
            regions = _regions(feed, settings)
            request = FeedRequest(feed, "odds", event.sport, market_types, regions, event)
            fetch(context.as_operator(), request, "gate")
    except Refusal as refusal:
        raise Refusal(
            "invalid_argument" if refusal.code == "invalid_argument" else "stale_reference",
            f"The reference could not be refreshed. {refusal.message}",
        ) from None


def reference_of(
    db: Transaction, settings: Settings, selection: BoostSelection, now: Instant
) -> GateReference:
    event = open_event(db, selection.event_id, now)
    view = _own_view(db, settings, event, selection.market_type, now)
    named, outcome = narrow(
        event,
        lines_of(view),
        subject=selection.subject,
        outcome=selection.outcome,
        line=selection.line,
        main_line=False,
    )
    market = only_market(named, outcome)
    verdicts = [(item, _why_barred(item, settings)) for item in view.quotes]
    counted = [item for item, why in verdicts if why is None]
    fresh = [item for item in counted if _is_fresh(item, settings, now)]
    (priced,) = price_lines([_among(view, fresh, market)], settings.gate_devig, ["books"])
    here = {item.quote.source for item in market.quotes}
    missing = [
        Missing(what=i.quote.source, why=why)
        for i, why in verdicts
        if why and i.quote.source in here
    ]
    too_old = [item for item in market.quotes if item in counted and item not in fresh]
    window = in_words(settings.gate_reference_seconds * SECOND)
    missing += [
        Missing(what=item.quote.source, why=f"not seen in the last {window}") for item in too_old
    ]
    missing += priced.missing + suspect_notes(view)
    if outcome not in priced.fair:
        would_do = (
            len(priced.reference_quotes) + sum(item.quote.fault is None for item in too_old)
            >= MIN_REFERENCE_SOURCES
        )
        raise Refusal(
            "stale_reference" if too_old and would_do else "insufficient_reference",
            contradiction_in(priced.market.quotes)
            or f"The gate needs {MIN_REFERENCE_SOURCES} books that count, each seen in the last "
            f"{window}, and "
            f"has {len(priced.reference_quotes)}. Import or fetch newer odds.",
            missing=missing,
        )
    house = [i for i in market.quotes if _is_house(i, settings) and _is_fresh(i, settings, now)]
    return GateReference(
        event=event,
        selection=BoostSelection(
            event.event_id,
            view.market_type,
            market.subject,
            outcome_name(event, outcome),
            own_line(outcome, market.line),
        ),
        fair_odds=Decimal(str(as_odds(1 / priced.fair[outcome]))),
        price_before=_price_before(house, priced.reference_quotes, outcome),
        books=priced.reference,
        evidence=priced.evidence,
        missing=missing,
        elsewhere={item.quote.source for item in fresh if item.quote.subject == market.subject}
        - here,
    )


def _price_before(
    house: list[CurrentQuote], reference_quotes: list[CurrentQuote], outcome: str
) -> PriceBefore:
    """Return the house's best price for the outcome, or else the median of the reference books'.

    The best of the books would let one slow book forbid every boost. An exchange's price is before
    commission, so it counts only where no bookmaker has one.
    """
    believed = [i for i in house if i.quote.fault in _STILL_OFFERED and i.reason != "suspect"]
    if own := _odds_by_source(believed, outcome):
        best = max(own, key=own.__getitem__)
        return PriceBefore(odds=own[best], basis="house", sources=(best,))
    offered = _odds_by_source(reference_quotes, outcome)
    books = {key: odds for key, odds in offered.items() if source_of(key).kind == "book"} or offered
    return PriceBefore(odds=median(books.values()), basis="books", sources=tuple(sorted(books)))


def _odds_by_source(items: list[CurrentQuote], outcome: str) -> dict[str, Decimal]:
    return {
        item.quote.source: Decimal(str(as_odds(odds)))
        for item in items
        for name, odds in zip(item.quote.outcomes, item.quote.odds, strict=True)
        if name == outcome
    }


def check_house_sources(context: Context) -> None:
    """Refuse an unknown house source, since a misspelling would let its prices count as fair."""
    named = [source_named(name) for name in context.settings.gate_house_sources]
    if unlisted := [source for source in named if not source.is_known]:
        with context.as_operator().store.read() as db:
            held = {source_of(totals.source).operator for totals in db.captures.source_totals()}
        if unknown := [source.key for source in unlisted if source.operator not in held]:
            raise Refusal(
                "not_configured",
                f"gate_house_sources names {min(unknown)}, which is no known book and has no "
                "prices here. The operator must correct it; see list_sources.",
            )


def _live_feeds(settings: Settings) -> list[LiveFeed]:
    return [] if settings.offline else configured_feeds(settings)


def _regions(feed: LiveFeed, settings: Settings) -> list[str]:
    usual = feed.options(settings).regions
    named = (source_named(name).regions for name in settings.gate_reference_books)
    return sorted(set(usual).union(*named)) if usual else []


def _own_view(
    db: Transaction, settings: Settings, event: Event, typed: str | None, now: Instant
) -> View:
    """Return the view from only the regions the gate refreshes, since an agent can fetch others."""
    scopes = {feed.key: regions_scope(_regions(feed, settings)) for feed in _live_feeds(settings)}

    def is_refreshed(snapshot: StoredSnapshot) -> bool:
        return scopes.get(snapshot.evidence.feed) in (None, snapshot.scope)

    slate = SlateLoader(Linker(db, now), counts=is_refreshed)
    market_type = find_type(slate.market_types([event])[0], typed, now)
    return slate.views_at([(event, market_type, now)])[0]


def _is_house(item: CurrentQuote, settings: Settings) -> bool:
    house = {source_named(name).operator for name in settings.gate_house_sources}
    return source_of(item.quote.source).operator in house


def _why_barred(item: CurrentQuote, settings: Settings) -> str | None:
    source = item.quote.source
    if _is_house(item, settings):
        return "the house's own prices never count"
    if not is_named(source, ["books"]) or not is_named(
        source, settings.gate_reference_books or ["books"]
    ):
        return "not one of the books that the gate counts"
    return None


def _is_fresh(item: CurrentQuote, settings: Settings, now: Instant) -> bool:
    is_timed = item.snapshot.timing == "timed"
    return is_timed and now - item.quote.seen_at <= settings.gate_reference_seconds * SECOND


def _among(view: View, quotes: list[CurrentQuote], market: MarketLine) -> MarketLine:
    """Validate the market again among the counted quotes, so others cannot make them look stale.

    A quote that the wider market contradicts stays out, but the wider market breaks no tie.
    """
    again = zip(quotes, validated(quotes, view.event, view.market_type), strict=True)
    own = replace(view, quotes=[old if old.reason == "suspect" else new for old, new in again])
    same = (
        line for line in lines_of(own) if (line.subject, line.line) == (market.subject, market.line)
    )
    return next(same, MarketLine(own, market.subject, market.line, [], []))
