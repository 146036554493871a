"""`get_event` returns all the markets of a venue's event, and how their prices fit together."""

from typing import Any, Self

from pydantic import Field, model_validator
from typing_extensions import TypedDict

from oddsdesk.matching.event_structure import structure_of
from oddsdesk.model.contracts import Listed, ListedEvent, Venue
from oddsdesk.model.refusal import Missing, Refusal, each_once
from oddsdesk.model.time import MINUTE, seconds_since
from oddsdesk.services.answers import MAX_LIMIT, Answer, Item, Paged, Pager
from oddsdesk.services.context import Context
from oddsdesk.services.games import Linker
from oddsdesk.services.markets.event_rows import LadderRow, columns_of, id_prefix, rows_of
from oddsdesk.services.markets.event_sums import (
    Contradiction,
    Sums,
    contradictions_in,
    prices_of,
    sums_of,
)
from oddsdesk.services.markets.fees import StoredFees, refresh_fee
from oddsdesk.services.markets.finding import find_market, held_event, renew_event
from oddsdesk.services.markets.rows import is_stale
from oddsdesk.services.markets.session import VenueSession, why_not_called

_READ_AGAIN_AFTER = MINUTE
_MOST_SHOWN = 6


class EventQuery(Paged):
    event_id: str | None = Field(None, max_length=1000, description="An id, ticker, slug or URL.")
    market_id: str | None = Field(None, max_length=1000, description="Or any of its markets.")
    limit: int = Field(MAX_LIMIT, ge=1, le=MAX_LIMIT)

    @model_validator(mode="after")
    def _names_one_event(self) -> Self:
        if bool(self.event_id) == bool(self.market_id):
            raise ValueError("give event_id or market_id")
        return self


class WholeEvent(TypedDict):
    event_id: str
    venue: Venue
    title: str
    age_seconds: int
    """The age of the oldest listing."""
    stale: bool
    exclusive: bool | None
    """Whether at most one market can pay. It is null where that is not known."""
    exhaustive: bool
    """Whether the rules show that one of them must."""
    sums: Sums | None
    ladders: list[LadderRow]
    contradictions: list[Contradiction]
    id_prefix: str
    """A row's `market_id` is this followed by its `id`."""
    columns: list[str]
    markets: list[list[Any]]


def get_event(context: Context, query: EventQuery) -> Answer[WholeEvent]:
    session = VenueSession(context)
    event = _find_event(session, query.event_id or query.market_id or "").event
    if not query.cursor and not why_not_called(context, event.venue):
        _refresh(session, event.event_id)
    pager = Pager(query, context.clock())
    with context.store.read() as db:
        held = [
            it for it in db.contracts.of_events([event.event_id]) if not it[0].contract.is_combo
        ]
        stored_fees = StoredFees(db, [listed for listed, _ in held], pager.now)
    if not held:
        raise session.nothing_held("market of this event")
    event = held[0][0].event or event
    markets = {listed.contract.market_id: listed for listed, _ in held}
    structure = structure_of(event, [(listed.contract, terms) for listed, terms in held])
    fees = {it.contract.market_id: stored_fees.of(it, terms, None) for it, terms in held}
    prices = prices_of(
        {key: listed.contract for key, listed in markets.items()},
        {key: fee.schedule for key, fee in fees.items()},
        whole_cents=context.settings.kalshi_whole_cents,
    )
    rows, ladders = rows_of(markets, structure)
    prefix, columns = id_prefix(rows), columns_of(rows)
    cells = ([row["id"].removeprefix(prefix), *(row[name] for name in columns[1:])] for row in rows)
    page = pager.answer(map(Item, cells), pager.now)
    shown = range(pager.offset, pager.offset + len(page.data))
    found = contradictions_in(structure, prices)
    current = [markets[key] for key in prices.asks] or list(markets.values())
    data = WholeEvent(
        event_id=event.event_id,
        venue=event.venue,
        title=event.title,
        age_seconds=seconds_since(min(each.evidence.at for each in current), pager.now),
        stale=any(is_stale(each, pager.now) for each in current),
        exclusive=structure.is_exclusive,
        exhaustive=bool(structure.why_exhaustive),
        sums=sums_of(prices) if structure.is_exclusive and prices.asks else None,
        ladders=[ladder for ladder in ladders if ladder["first_row"] in shown],
        contradictions=found[:_MOST_SHOWN],
        id_prefix=prefix,
        columns=columns,
        markets=page.data,
    )
    missing = [each for each in session.missing if each.get("reason") != "not_configured"]
    if data["sums"] or found:
        missing += [note for key in prices.asks for note in fees[key].missing]
    if more := len(found[_MOST_SHOWN:]):
        missing.append(Missing(what=f"{more} more contradictions", why="See find_arbitrage."))
    if not structure.why_exhaustive and len(held) < (event.markets_listed or len(held) + 1):
        why = "The event has not been read whole, so it may have markets that are not held."
        missing.append(Missing(what="other markets", why=why))
    evidence = [each.evidence for each in markets.values()]
    evidence += [seen for fee in fees.values() for seen in fee.evidence]
    return Answer(data, pager.now, each_once(missing), evidence, {"total": len(rows)}, page.page)


def _find_event(session: VenueSession, typed: str) -> ListedEvent:
    context = session.context
    if held := held_event(context, typed):
        return held
    with context.store.read() as db:
        game = Linker(db, context.clock()).find(typed)
    if game:
        raise Refusal(
            "invalid_argument",
            "This is a game at the books. get_board has its prices; here, name a venue's event.",
            alternatives=[{"event_id": key} for key in game.venue_events],
        )
    try:
        listed: Listed = find_market(session, typed)
    except Refusal:
        if held := held_event(context, typed):
            return held
        raise
    if held := held_event(context, listed.contract.event_id or ""):
        return held
    raise Refusal(
        "not_found",
        "This market's listing names no event. get_market_context describes it.",
        missing=session.missing,
    )


def _refresh(session: VenueSession, event_id: str) -> None:
    context = session.context
    with context.store.read() as db:
        held = [listed for listed, _ in db.contracts.of_events([event_id])]
        listed = db.contracts.event(event_id, context.clock())
    if listed is None:
        return
    is_old = any(is_stale(each, context.clock(), _READ_AGAIN_AFTER) for each in held)
    if is_old or len(held) < (listed.event.markets_listed or len(held) + 1):
        renew_event(session, listed.event)
    for each in held[:1]:
        refresh_fee(session, each)
