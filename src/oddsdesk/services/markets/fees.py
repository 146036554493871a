"""Finds a market's fee schedule, or says why it is not known."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from oddsdesk.model.contracts import FeeSchedule, Listed, Terms
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.refusal import Missing
from oddsdesk.model.time import HOUR, Instant, rfc3339
from oddsdesk.services.markets.fee_changes import FeeChanges, refresh_fee_changes
from oddsdesk.services.markets.finding import NO_LISTING, has_listing
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.venues.base import SeriesClient
from oddsdesk.venues.registry import adapter_of

if TYPE_CHECKING:
    from oddsdesk.store.home import Transaction

_READ_AGAIN_AFTER = HOUR


class Fee(NamedTuple):
    schedule: FeeSchedule | None
    evidence: list[Evidence]
    missing: Sequence[Missing] = ()


class StoredFees:
    """Reads the fee schedules of any number of markets in a few statements, and calls no venue."""

    def __init__(self, db: "Transaction", markets: Iterable[Listed], now: Instant) -> None:
        ids = {each.event.event_id for each in markets if each.event and _series_client(each)}
        self._now = now
        self.events = db.contracts.events_of(ids, now) if ids else {}
        self.series = db.contracts.cited_series([held.event for held in self.events.values()])
        venues = {held.event.venue for held in self.events.values()}
        self._changes = {venue: FeeChanges(db.venues.announced_fees(venue)) for venue in venues}

    def of(
        self, listed: Listed, terms: Terms, as_of: Instant | None, *, is_listed: bool = True
    ) -> Fee:
        """Return a market's fee schedule. Where there is none, its `missing` says why."""
        if _series_client(listed):
            fee, why = self._from_series(listed, self._now if as_of is None else as_of)
        else:
            fee = Fee(terms.fee, [listed.evidence])
            why = "The listing held states no fee schedule." if is_listed else NO_LISTING
        if fee.schedule and as_of is not None and any(seen.at > as_of for seen in fee.evidence):
            fee = fee._replace(schedule=None)
            why = "The schedule held was read after as_of, and schedules change."
        if fee.schedule is None:
            note = Missing(what="the fee", why=f"{why} The fee is unknown, not zero.")
            return Fee(None, [], [*fee.missing, note])
        until = terms.fee_waived_until
        if until and until > (self._now if as_of is None else as_of):
            why = f"The venue states that it is waived until {rfc3339(until)}."
            return Fee(
                replace(fee.schedule, rate=Decimal(0)),
                [*fee.evidence, listed.evidence],
                [*fee.missing, Missing(what="the usual fee", why=why)],
            )
        return fee

    def _from_series(self, listed: Listed, at: Instant) -> tuple[Fee, str]:
        if listed.event is None or (held := self.events.get(listed.event.event_id)) is None:
            return Fee(None, []), "The market's series is not known."
        changes, series, missing = self._changes[held.event.venue], None, []
        read_at = 0 if held.event.is_implied else held.evidence.at
        event, evidence = changes.applied(held.event, read_at, at)
        why = f"Its series, {event.series}, is not held."
        if cited := self.series.get(event.event_id):
            series, announcement = changes.applied(cited[0], cited[1].at, at)
            evidence += [cited[1], *announcement]
            stated = event.fee_type or series.fee_type
            why = f"Its fee type ({stated}) or its multiplier is not one that this version knows."
        schedule = adapter_of(event.venue).series_fee(series, event)
        if not event.is_implied:
            evidence.append(held.evidence)
        elif schedule:
            unheld = "The event is not held. It could override its series."
            missing.append(Missing(what="the event's own fee", why=unheld))
        return Fee(schedule, evidence, missing), why


def fee_of(
    session: VenueSession, listed: Listed, terms: Terms, as_of: Instant | None = None
) -> Fee:
    """Refresh and return one market's fee schedule, and add its notes to the session's."""
    context = session.context
    if as_of is None:
        refresh_fee(session, listed)
    is_listed = bool(terms.fee or _series_client(listed)) or has_listing(context, listed.contract)
    with context.store.read() as db:
        fee = StoredFees(db, [listed], context.clock()).of(
            listed, terms, as_of, is_listed=is_listed
        )
    session.missing += fee.missing
    return fee


def refresh_fee(session: VenueSession, listed: Listed) -> None:
    """Read a market's event and series again, where they state its fee and have grown old."""
    if listed.event is None or (client := _series_client(listed)) is None:
        return
    context, event_id, ask = (
        session.context,
        listed.event.event_id,
        session.asker(listed.event.venue),
    )
    with context.jobs.lock_for(f"fee of {listed.event.series}"):
        now = context.clock()
        with context.store.read() as db:
            stored = StoredFees(db, [listed], now)
        if (held := stored.events.get(event_id)) is None:
            return
        series = stored.series.get(event_id)
        with session.or_from_store("the current fee schedule"):
            if now - held.evidence.at > _READ_AGAIN_AFTER:
                ask(client.event(held.event.key))
            if series is None or now - series[1].at > _READ_AGAIN_AFTER:
                ask(client.series(held.event.series or ""))
    refresh_fee_changes(session, listed.event.venue, client.fee_changes())


def _series_client(listed: Listed) -> SeriesClient | None:
    return adapter_of(listed.contract.venue).series_client
