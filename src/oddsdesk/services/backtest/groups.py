"""Finds the markets of a whole event or series, for a rule or a strategy to run on."""

from oddsdesk.model.refusal import Refusal
from oddsdesk.services.markets.finding import held_event, look_up, renew_event
from oddsdesk.services.markets.series_markets import fetch_series
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.venues.registry import references_in

MAX_MARKETS = 200


def markets_in(
    session: VenueSession, event: str | None, series: str | None, *, is_taped: bool
) -> list[str]:
    """Return the ids of the markets, or of the latest ones if they are too many for a run."""
    context = session.context
    if series:
        event_ids = fetch_series(session, series, is_asked=not is_taped)
    else:
        if (held := held_event(context, event or "")) is None:
            look_up(session, [it._replace(is_event=True) for it in references_in(event or "")])
        elif held.event.markets_listed is None and not is_taped:
            renew_event(session, held.event)
        event_ids = [held.event.event_id] if (held := held_event(context, event or "")) else []
    with context.store.read() as db:
        markets = [it.contract for it, _ in db.contracts.of_events(event_ids)]
        taped = set(db.tapes.market_ids()) if is_taped else None
    markets = [it for it in markets if not it.is_combo and (taped is None or it.market_id in taped)]
    if not markets:
        what = f"No market of this {'series' if series else 'event'}"
        advice = "has a tape here. Pass data=candles or data=trades" if is_taped else "is known"
        raise Refusal("not_found", f"{what} {advice}.", missing=session.missing)
    markets.sort(key=lambda it: (it.has_ended, it.closes_at or 0), reverse=True)
    if (more := len(markets) - MAX_MARKETS) > 0:
        why = f"A run takes {MAX_MARKETS}: the latest that have ended, and then open ones."
        session.note(f"{more:,} more markets", why)
    return sorted(it.market_id for it in markets[:MAX_MARKETS])
