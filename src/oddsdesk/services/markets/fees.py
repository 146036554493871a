"""A market's own fee schedule, or why it is not known."""

from decimal import Decimal
from typing import NamedTuple

from msgspec.structs import replace

from oddsdesk.model.contracts import FeeSchedule, Listed, Terms
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.time import HOUR, Instant, rfc3339
from oddsdesk.services.markets.finding import NO_LISTING, has_listing
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.venues.base import SeriesClient
from oddsdesk.venues.registry import adapter_of

_READ_AGAIN_AFTER = HOUR


class Fee(NamedTuple):
    schedule: FeeSchedule | None
    evidence: list[Evidence]


def fee_of(
    session: VenueSession, listed: Listed, terms: Terms, as_of: Instant | None = None
) -> Fee:
    """Return a market's fee schedule. Where there is none, the session's `missing` says why."""
    if client := adapter_of(listed.contract.venue).series_client:
        fee, why = _from_series(session, client, listed, is_current=as_of is None)
    else:
        fee, why = Fee(terms.fee, [listed.evidence]), "The listing held states no fee schedule."
        if terms.fee is None and not has_listing(session.context, listed.contract):
            why = NO_LISTING
    moment = session.context.clock() if as_of is None else as_of
    if fee.schedule and as_of is not None and any(seen.at > as_of for seen in fee.evidence):
        fee, why = Fee(None, []), "The schedule held was read after as_of, and schedules change."
    if fee.schedule is None:
        session.note("the fee", f"{why} The fee is unknown, not zero.")
        return Fee(None, [])
    if terms.fee_waived_until and terms.fee_waived_until > moment:
        until = rfc3339(terms.fee_waived_until)
        session.note("the usual fee", f"The venue states that it is waived until {until}.")
        return Fee(replace(fee.schedule, rate=Decimal(0)), [*fee.evidence, listed.evidence])
    return fee


def _from_series(
    session: VenueSession, client: SeriesClient, listed: Listed, *, is_current: bool
) -> tuple[Fee, str]:
    if listed.event is None:
        return Fee(None, []), "The market's series is not known."
    context, event_id = session.context, listed.event.event_id
    with context.jobs.lock_for(f"fee of {listed.event.series}"):
        if is_current:
            _read_again(session, client, event_id)
        with context.store.read() as db:
            held = db.contracts.event(event_id, context.clock())
            series = db.contracts.series(held.event) if held else None
    if held is None:
        return Fee(None, []), "The market's series is not known."
    schedule = adapter_of(held.event.venue).series_fee(series[0] if series else None, held.event)
    if schedule and held.event.is_implied:
        session.note("the event's own fee", "The event is not held. It could override its series.")
    why = f"Its series, {held.event.series}, is not held."
    if series:
        stated = held.event.fee_type or series[0].fee_type
        why = f"Its fee type ({stated}) or its multiplier is not one that this version knows."
    evidence = ([series[1]] if series else []) + ([] if held.event.is_implied else [held.evidence])
    return Fee(schedule, evidence), why


def _read_again(session: VenueSession, client: SeriesClient, event_id: str) -> None:
    now = session.context.clock()
    with session.context.store.read() as db:
        held = db.contracts.event(event_id, now)
        series = db.contracts.series(held.event) if held else None
    if held is None:
        return
    with session.or_from_store("the current fee schedule"):
        if now - held.evidence.at > _READ_AGAIN_AFTER:
            session.asker(held.event.venue)(client.event(held.event.key))
        if series is None or now - series[1].at > _READ_AGAIN_AFTER:
            session.asker(held.event.venue)(client.series(held.event.series or ""))
