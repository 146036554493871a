"""Tidepool's responses. A pool is a market on whether the host wins a game."""

from decimal import Decimal

from msgspec import Struct

from oddsdesk.model.contracts import Contract, FeeSchedule, Terms, VenueEvent
from oddsdesk.model.names import event_id_of
from oddsdesk.model.trading import BookSnapshot, Level
from oddsdesk.pricing.books import book_of
from oddsdesk.venues.requests import RowReader, decode, first_row, rows_in

TIDEPOOL = "tidepool"
CENT, CONTRACT = 10_000, 1_000_000


class Pool(Struct):
    pool: str
    league: str
    visitor: str
    host: str
    tipoff: int
    cents: tuple[int, int]
    levy: Decimal
    small_print: str


class Ladder(Struct):
    ladder: str
    buy: list[tuple[int, int]]
    sell: list[tuple[int, int]]


def recognise(body):
    fields = first_row(body)
    return "catalogue" if "pools" in fields else "book" if "ladder" in fields else None


def parse(kind, document, subject):
    rows = RowReader(document)
    if kind == "book":
        ladder = decode(document.body, Ladder)
        book = book_of(_levels(ladder.buy), _levels(ladder.sell))
        rows.facts.records.append(BookSnapshot(f"{TIDEPOOL}:{ladder.ladder}", book))
    else:
        rows.each("pool", rows_in(document.body, "pools"), Pool, lambda pool: _add(rows, pool))
    return rows.done()


def _levels(rungs):
    return [Level(cents * CENT, size * CONTRACT) for cents, size in rungs]


def _add(rows, pool):
    event = VenueEvent(
        event_id=event_id_of(TIDEPOOL, pool.pool),
        venue=TIDEPOOL,
        key=pool.pool,
        slug=pool.pool,
        title=f"{pool.visitor} at {pool.host}",
        sport=pool.league,
        starts_at=pool.tipoff * 1000,
    )
    contract = Contract(
        market_id=f"{TIDEPOOL}:{pool.pool}",
        venue=TIDEPOOL,
        status="open",
        event_id=event.event_id,
        label=pool.host,
        bid=pool.cents[0] * CENT,
        ask=pool.cents[1] * CENT,
    )
    rows.facts.events.append(event)
    terms = Terms(pool.small_print, fee=FeeSchedule(TIDEPOOL, pool.levy))
    rows.facts.contracts.append((contract, terms))
