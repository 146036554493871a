"""Parses one finished game's odds, which keep its opening and closing prices."""

from oddsdesk.feeds.espn import wire
from oddsdesk.feeds.espn.prices import WrittenPrice, book_of, quotes_of
from oddsdesk.feeds.formats.wire_survey import decode
from oddsdesk.model.events import Event, Listing
from oddsdesk.model.feeds import ESPN
from oddsdesk.model.markets import H2H, SPREADS, TOTALS
from oddsdesk.model.quotes import AWAY, DRAW, HOME, OVER, UNDER, OddsSnapshot, Timing
from oddsdesk.model.responses import ParsedResponse
from oddsdesk.model.scopes import CLOSING, OPENING
from oddsdesk.model.time import Instant


def parse_game_odds(body: bytes, event: Event, received_at: Instant) -> ParsedResponse:
    """Parse the response for `event`, which the response itself does not name."""
    entries = decode(body, wire.GameOddsPage).items
    books = {book: each for each in entries if (book := book_of(each.provider))}
    listing = Listing(
        event.event_id,
        event.feed_key,
        received_at,
        event.sport,
        event.name,
        event.home,
        event.away,
        event.starts_at,
        event.start_is_date_only,
    )
    parsed = ParsedResponse(body, ESPN, received_at, listings=[listing])
    stages: list[tuple[str, str, Timing, Instant]] = [
        ("open", OPENING, "opening", received_at),
        ("close", CLOSING, "closing", event.starts_at),
    ]
    for stage, scope, timing, at in stages:
        for name in (H2H, SPREADS, TOTALS):
            quotes = [
                quote
                for book, odds in books.items()
                for quote in quotes_of(event.sport, name, book, _written(odds, stage)[name], at)
            ]
            if quotes:
                snapshot = OddsSnapshot(event.event_id, name, scope, at, timing, event.home, quotes)
                parsed.snapshots.append(snapshot)
    if not any(snapshot.timing == "closing" for snapshot in parsed.snapshots):
        parsed.notes.append(f"ESPN has no closing prices for {event.name}.")
    return parsed


def _written(odds: wire.GameOdds, stage: str) -> dict[str, list[WrittenPrice]]:
    game: wire.Figures = getattr(odds, stage)
    sides: dict[str, wire.Figures] = {
        HOME: getattr(odds.home_team_odds, stage),
        AWAY: getattr(odds.away_team_odds, stage),
    }
    return {
        H2H: [
            *(WrittenPrice(side, its.money_line.american) for side, its in sides.items()),
            WrittenPrice(DRAW, game.draw.american),
        ],
        SPREADS: [
            WrittenPrice(side, its.spread.american, its.point_spread.american)
            for side, its in sides.items()
        ],
        TOTALS: [
            WrittenPrice(OVER, game.over.american, game.total.american),
            WrittenPrice(UNDER, game.under.american, game.total.american),
        ],
    }
