"""Groups a table's prices, once they are sorted, into odds snapshots and listings."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import cast

from msgspec.structs import replace

from oddsdesk.feeds.tables.observations import PLACES_IN_A_LINE, Observation
from oddsdesk.model.events import Listing
from oddsdesk.model.names import fold
from oddsdesk.model.quotes import OddsSnapshot, Quote, Timing
from oddsdesk.model.responses import TableFact
from oddsdesk.model.scopes import OPENING, source_scope
from oddsdesk.model.time import MINUTE, Instant
from oddsdesk.pricing.assembly import Price, assemble

ONE_LOOK = MINUTE
"""A source's rows this close together form one snapshot, timed by the last of them."""


def facts_of(games: Sequence[Listing], prices: Iterable[Observation]) -> Iterator[TableFact]:
    """Yield each snapshot with its game's listing at that moment, and each game with no price."""
    unpriced = set(range(len(games)))
    for number, of_game in groupby(prices, key=itemgetter(0)):
        unpriced.discard(number)
        game, listed_at = games[number], set[Instant]()
        for (market_type, *_, timing), of_source in groupby(of_game, key=itemgetter(1, 2, 3, 4)):
            for look in _looks(of_source, is_ladder="alternate" in market_type):
                at = look[-1].at
                listing = replace(game, known_at=at)
                line = look[0].place // PLACES_IN_A_LINE
                yield TableFact(listing, at not in listed_at, _snapshot(game, look), line)
                listed_at.add(at)
                if timing == "opening":  # A log repeats the opening price in every later row.
                    break
    for number in sorted(unpriced):
        if games[number].completed:
            yield TableFact(games[number], True, None, 0)


def _looks(prices: Iterable[Observation], *, is_ladder: bool) -> Iterator[list[Observation]]:
    """Group a source's rows into snapshots.

    A snapshot ends after a minute, or when a side that it already has is priced again later.

    On a ladder, the same side at another line is one more rung and not a move.
    """
    look: list[Observation] = []
    priced_at: dict[tuple[str, float | None], Instant] = {}
    for price in prices:
        at, side = price.at, (price.outcome, price.line if is_ladder else None)
        if look and (at - look[0].at > ONE_LOOK or priced_at.get(side, at) < at):
            yield look
            look, priced_at = [], {}
        look.append(price)
        priced_at[side] = at
    yield look


def _snapshot(game: Listing, look: list[Observation]) -> OddsSnapshot:
    _, market_type, source, subject, timing, at, *_ = look[-1]
    markets = assemble(
        game.sport,
        market_type,
        source,
        [Price(each.outcome, each.odds, each.line, subject or None) for each in look],
        has_draw=any(each.names_a_draw for each in look),
    )
    quotes = [Quote(source, at, *market) for market in markets]
    scope = OPENING if timing == "opening" else source_scope(source, fold(subject))
    return OddsSnapshot(
        game.event_id, market_type, scope, at, cast(Timing, timing), game.home, quotes
    )
