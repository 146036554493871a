"""Parses a saved or live scoreboard into listings, results, and opening and current prices."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import msgspec

from oddsdesk.feeds.espn import wire
from oddsdesk.feeds.espn.leagues import in_new_york, sport_of
from oddsdesk.feeds.espn.prices import WrittenPrice, book_of, quotes_of
from oddsdesk.feeds.formats.documents import Document
from oddsdesk.feeds.formats.wire_survey import decode
from oddsdesk.model.events import Listing, game_name
from oddsdesk.model.feeds import ESPN
from oddsdesk.model.markets import H2H, SPREADS, TOTALS
from oddsdesk.model.names import event_id_of, tidy
from oddsdesk.model.quotes import AWAY, DRAW, HOME, OVER, UNDER, OddsSnapshot, Timing
from oddsdesk.model.responses import (
    BadRow,
    Changed,
    ParsedResponse,
    ReadOptions,
    SportListing,
    Unreadable,
)
from oddsdesk.model.scopes import OPENING, regions_scope
from oddsdesk.model.sports import always_three_way, sport_names
from oddsdesk.model.time import CLOCK_SKEW, SECOND, Instant, end_of_day, parse_instant, rfc3339

_PLAYED_OUT = ("STATUS_FINAL", "STATUS_FULL_TIME")
_UNDECIDED = "TBD"
_NO_TIME = (
    "A scoreboard does not say when it was saved, so its prices have no time. "
    "Pass --captured-at if you know it."
)


@dataclass
class ScoreboardParser:
    options: ReadOptions

    def __call__(self, document: Document) -> ParsedResponse | None:
        if not document.body.lstrip().startswith(b"{"):
            return None
        outer = msgspec.json.decode(document.body, type=wire.Outer)
        if outer.items and b'"homeTeamOdds"' in document.body:
            raise Unreadable(
                "is one game's odds from ESPN, which name neither its teams nor its start. "
                "Import its scoreboard, or fetch the game with `oddsdesk sync --event-id`"
            )
        if not outer.leagues or not outer.events:
            return None
        try:
            sport = _sport(decode(outer.leagues, list[wire.League]))
            events = msgspec.json.decode(outer.events, type=list[msgspec.Raw])
        except msgspec.ValidationError as error:
            raise Changed(str(error)) from None
        parsed = self._begin(document, sport)
        for raw in events:
            try:
                _add_game(parsed, sport, decode(raw, wire.Event))
            except ValueError as error:
                parsed.bad_rows.append(BadRow(document.line_of(raw), f"a game: {error}"))
        if parsed.bad_rows and not parsed.listings:
            raise Changed(parsed.bad_rows[0].why)
        if parsed.time_is_guessed and parsed.snapshots:
            parsed.notes.append(_NO_TIME)
        return parsed

    def _begin(self, document: Document, sport: str) -> ParsedResponse:
        known = document.captured_at or self.options.captured_at
        if known and known > self.options.now + CLOCK_SKEW:
            raise Unreadable(f"claims to be captured in the future ({rfc3339(known)})")
        return ParsedResponse(
            raw=document.raw,
            feed=ESPN,
            captured_at=known or self.options.now,
            line=document.line,
            time_is_guessed=known is None,
            sports=[SportListing(sport, sport_names()[sport][0])],
        )


def _sport(listed: list[wire.League]) -> str:
    if len(listed) == 1 and (sport := sport_of(listed[0].slug)):
        return sport
    slugs = tidy(", ".join(league.slug for league in listed))[:60]
    raise Unreadable(f"is an ESPN scoreboard of a league that oddsdesk does not read ({slugs})")


def _add_game(parsed: ParsedResponse, sport: str, event: wire.Event) -> None:
    """Add a game's listing and prices. Prices that cannot be read leave the listing in place."""
    (game,) = event.competitions
    sides = {each.home_away: each for each in game.competitors}
    if len(game.competitors) != 2 or sides.keys() != {HOME, AWAY}:
        raise ValueError(f"{event.id} does not have one home side and one away side")
    home, away = (tidy(sides[side].team.display_name) for side in (HOME, AWAY))
    if _UNDECIDED in (home, away):
        return
    if not home or not away:
        raise ValueError(f"{event.id} has a side with no name")
    status, starts_at = event.status.type, _start(event, game)
    if status.state == "post" and not status.completed:
        parsed.notes.append(f"{game_name(home, away)} was postponed or called off.")
        return
    is_ahead, at = status.state == "pre", parsed.captured_at
    if is_ahead and parsed.time_is_guessed:
        at = min(at, starts_at - SECOND)
    if status.completed and game.time_valid and at < starts_at:
        raise ValueError(f"{event.id} has a result, but starts after the capture time")
    listing = Listing(
        event_id=event_id_of(ESPN, event.id),
        feed_key=event.id,
        known_at=at,
        sport=sport,
        name=game_name(home, away),
        home=home,
        away=away,
        starts_at=starts_at,
        start_is_date_only=not game.time_valid,
        completed=status.completed,
    )
    if status.completed and _settles_bets(sport, event.status, game):
        listing.home_score, listing.away_score = _score(sides[HOME]), _score(sides[AWAY])
    parsed.listings.append(listing)
    if is_ahead and at < starts_at:
        books = _books(game, sides[HOME].team)
        timing: Timing = "pre_closing" if parsed.time_is_guessed else "timed"
        parsed.snapshots += _snapshots(listing, books, "open", OPENING, "opening")
        parsed.snapshots += _snapshots(listing, books, "close", regions_scope(()), timing)


def _start(event: wire.Event, game: wire.Competition) -> Instant:
    """Return the start. ESPN gives midnight for a game whose time is not yet fixed."""
    starts_at = parse_instant(event.date)
    local = in_new_york(starts_at)
    if game.time_valid or local.tzinfo is None:
        return starts_at
    return end_of_day(local.date(), local.tzinfo)


def _settles_bets(sport: str, status: wire.Status, game: wire.Competition) -> bool:
    """Whether books settle on this score: no forfeit, game cut short or extra time in soccer."""
    played, usual = status.period, game.format.regulation.periods
    if played and usual and (played < usual or (played > usual and always_three_way(sport))):
        return False
    return status.type.name in _PLAYED_OUT


def _score(side: wire.Competitor) -> int:
    text = str(side.score)
    if not text.isdecimal() or len(text) > 4:
        raise ValueError("a final score is not a whole number")
    return int(text)


def _books(game: wire.Competition, home: wire.Team) -> dict[str, wire.BoardOdds]:
    """Return each book's entry that has opening and current prices. An entry may be null."""
    entries = (decode(raw, wire.BoardOdds) for raw in game.odds or () if bytes(raw) != b"null")
    named = [(book, each) for each in entries if (book := book_of(each.provider))]
    books = {book: each for book, each in named if any(_markets(each).values())}
    if named and not books:
        raise ValueError(f"the odds of {home.display_name} have no moneyline, spread or total")
    if any(each.home_team_odds.team.id not in (None, home.id) for each in books.values()):
        raise ValueError(f"the odds of {home.display_name} name another home side")
    return books


def _markets(odds: wire.BoardOdds) -> dict[str, wire.BoardMarket | None]:
    return {H2H: odds.moneyline, SPREADS: odds.point_spread, TOTALS: odds.total}


def _snapshots(
    listing: Listing,
    books: dict[str, wire.BoardOdds],
    stage: Literal["open", "close"],
    scope: str,
    timing: Timing,
) -> Iterator[OddsSnapshot]:
    at = listing.known_at
    for name in (H2H, SPREADS, TOTALS):
        quotes = [
            quote
            for book, odds in books.items()
            for quote in quotes_of(
                listing.sport, name, book, _written(_markets(odds)[name], stage), at
            )
        ]
        if quotes:
            yield OddsSnapshot(listing.event_id, name, scope, at, timing, listing.home, quotes)


def _written(market: wire.BoardMarket | None, stage: str) -> Iterator[WrittenPrice]:
    for outcome in (HOME, DRAW, AWAY, OVER, UNDER):
        if price := getattr(getattr(market, outcome, None), stage, None):
            yield WrittenPrice(outcome, price.odds, price.line)
